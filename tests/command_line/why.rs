//! `why`, `totals` and the measures, against plain sums of the rows.

use super::*;

struct Order {
    day: usize,
    shop: &'static str,
    weight: usize,
    /// Blank for some, and negative for others.
    minutes: Option<f64>,
}

/// 200 orders a day for 28 days. From the 22nd, the heavy ones of `north` take 30 minutes longer.
fn orders(desk: &Desk) -> Vec<Order> {
    let mut state = 1_u64;
    let mut draw = |below: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state >> 33) % below) as usize
    };
    let mut csv = String::from("time,shop,weight,minutes,seconds,speed,week,none\n");
    let mut order = |number: usize| {
        let (day, shop, weight) = (1 + number / 200, ["north", "south", "east", "=west"][draw(4)], draw(1000));
        let later = if day >= 22 && shop == "north" && weight >= 500 { 30.0 } else { 0.0 };
        let minutes = (draw(20) > 0).then(|| draw(40) as f64 - 5.0 + later);
        let [own, seconds] =
            [1.0, 60.0].map(|times| minutes.map_or(String::new(), |minutes| (times * minutes).to_string()));
        let speed = minutes.map_or("", |minutes| if minutes < 20.0 { "quick" } else { "slow" });
        let (minute, week) = (number % 200 * 7, (day - 1) / 7);
        let time = format!("2024-02-{day:02} {:02}:{:02}", minute / 60, minute % 60);
        csv += &format!("{time},{shop},{weight},{own},{seconds},{speed},w{week},0\n");
        Order { day, shop, weight, minutes }
    };
    let orders = (0..5600).map(&mut order).collect();
    std::fs::write(desk.path("orders.csv"), csv).unwrap();
    orders
}

fn is_close(value: &Value, plain: f64) -> bool {
    (value.as_f64().unwrap() - plain).abs() < 1e-9 * plain.abs().max(1.0)
}

#[test]
fn why_names_a_label_and_a_range_and_no_column_that_restates() {
    let desk = Desk::new();
    let orders = orders(&desk);
    let mean = |is_counted: &dyn Fn(&Order) -> bool| {
        let minutes: Vec<f64> =
            orders.iter().filter(|order| is_counted(order)).filter_map(|order| order.minutes).collect();
        minutes.iter().sum::<f64>() / minutes.len() as f64
    };
    let why =
        desk.json("why orders.csv --modes shop --mean minutes --during 2024-02-22..2024-03-31 --against ..2024-02-21");
    assert!(
        is_close(&why["before"], mean(&|order| order.day < 22))
            && is_close(&why["after"], mean(&|order| order.day >= 22))
    );
    let [driver] = &why["drivers"].as_array().unwrap()[..] else { panic!("{why}") };
    assert_eq!(driver["labels"], serde_json::json!({ "shop": "north", "weight": "500 or more" }));
    assert!(is_close(&driver["after"], mean(&|order| order.day >= 22 && order.shop == "north" && order.weight >= 500)));
    let columns: Vec<&Value> = why["columns"].as_array().unwrap().iter().map(|column| &column["column"]).collect();
    assert_eq!(columns, ["shop", "weight"]);

    let changes = desk.json("changes orders.csv --modes shop --share minutes>=35");
    assert_eq!(changes["changes"][0]["members"][0]["labels"]["shop"], "north", "{changes}");
    assert_eq!(
        desk.json("why orders.csv --modes shop --sum minutes --during 2024-02-10 --against 2024-02-03")["drivers"],
        serde_json::json!([])
    );
    let two = desk.json("why orders.csv --modes shop --mean minutes --entry shop=north --against-entry shop=east");
    assert!(is_close(&two["before"], mean(&|order| order.shop == "east")));
}

#[test]
fn a_share_owns_up_to_its_blanks_and_a_check_speaks_of_its_measure() {
    let desk = Desk::new();
    let orders = orders(&desk);
    let why = desk.text("why orders.csv --modes shop --share minutes>=20 --during 2024-02-22.. --against ..2024-02-21");
    let blanks = orders.iter().filter(|order| order.minutes.is_none()).count();
    let tested: Vec<f64> = orders.iter().filter(|order| order.day >= 22).filter_map(|order| order.minutes).collect();
    let late = tested.iter().filter(|&&minutes| minutes >= 20.0).count() as f64 / tested.len() as f64;
    assert!(why.contains(&format!("{blanks} events")) && why.contains(&format!("is {:.0}%", 100.0 * late)), "{why}");

    let check = desk.json("check orders.csv --modes shop --sum weight --last 1d --until 2024-02-20");
    let weight: usize = orders.iter().filter(|order| order.day == 20).map(|order| order.weight).sum();
    let summary = check["summary"].as_str().unwrap().replace(',', "");
    assert!(summary.contains(&format!("weight was {weight} ")), "{summary}");
}

#[test]
fn totals_are_plain_sums_and_bad_measures_are_refused() {
    let desk = Desk::new();
    let orders = orders(&desk);
    let north = || orders.iter().filter(|order| order.shop == "north" && order.day >= 22);
    let [events, minutes] = [north().count() as f64, north().filter_map(|order| order.minutes).sum()];
    let weight: usize = north().filter(|order| order.minutes.is_some()).map(|order| order.weight).sum();
    let late = north().filter(|order| order.minutes >= Some(35.0)).count() as f64;
    for (measure, plain) in [
        ("--sum minutes", minutes),
        ("--share minutes>=35", late / events),
        ("--ratio minutes/weight", minutes / weight as f64),
    ] {
        let totals = desk.json(&format!("totals orders.csv --modes shop --by shop --from 2024-02-22 {measure}"));
        let first = &totals["rows"][0];
        assert!(is_close(&first["value"], plain) && is_close(&first["events"], events), "{measure}: {first}");
    }
    let csv = desk.text("totals orders.csv --modes shop --by week,shop");
    assert!(column(&csv, "shop").contains(&"'=west".into()) && column(&csv, "first").len() == 16);

    desk.refuses("totals orders.csv --by shop --sum shop", 1, "line 2");
    desk.refuses("changes orders.csv --ratio minutes/none", 1, "zero");
    desk.refuses("changes orders.csv --ratio weight/minutes", 1, "negative");
    desk.refuses("changes orders.csv --share shop>3", 1, "no numbers");
    desk.refuses("why orders.csv --during 2025-01-01", 1, "runs from");
    desk.refuses("why orders.csv --during 2024-02-10 --sum minutes --mean minutes", 2, "--mean");
}
