//! An analyst's jobs, each from a made-up log to its answer, by clicks alone.

use super::*;

#[test]
fn open_a_csv_train_and_list_a_clusters_members_in_three_clicks() {
    let mut window = Window::new();
    std::fs::write(
        window.path("log.csv"),
        made_up("sender,receiver", 0..30, 60, |_, [a, b]| {
            // Three circles of eight people, who write mostly within their circle.
            let sender = a % 24;
            let receiver = if b < 800 { sender / 8 * 8 + (sender + 1 + b % 7) % 8 } else { b % 24 };
            Some(format!("U{sender:02},U{receiver:02}"))
        }),
    )
    .unwrap();
    window.click("Open a log…");
    window.type_path("log.csv");
    window.harness.get_by_label("Train").click();
    window.wait_until(|window| window.shows("ELBO") && window.app().views.map.frame.is_some());
    window.settle();
    assert!(!window.shows("ELBO"), "the curves step aside");

    let first = window.session().labels().iter().position(|label| label == "U00").unwrap();
    window.click(&window.cluster_name(window.session().cluster_of(first as u32).unwrap()));
    let circle: Vec<String> = (0..8).map(|i| format!("U{i:02}")).collect();
    let listed = |label: &str| window.harness.query_by_role_and_label(Role::ListItem, label).is_some();
    assert!(circle.iter().all(|member| listed(member)) && !listed("U08"));
    window.click("receiver");
    assert_eq!(window.picked(), circle, "the selection moves to the other role");
}

#[test]
fn find_the_worst_day_of_the_calls_and_who_made_it_in_one_click() {
    let usual = made_up("title,township", 0..84, 60, |_, [a, b]| Some(format!("Call {},Town {}", a % 12, b % 8)));
    let storm =
        made_up("title,township", 40..41, 150, |_, [_, b]| Some(format!("Disabled vehicle,Town {}", 2 + b % 2)));
    let mut window = Window::exploring(&(usual + storm.split_once('\n').unwrap().1));
    window.follow("Busiest day");
    assert_eq!((window.session().focus.tab, window.days()), (Tab::Why, [40.0, 41.0]));
    assert!(window.labels().contains(&"10 February 2024".into()), "one day is titled as one");
    assert_eq!(window.bars("title")[0], "Disabled vehicle");
    assert!(window.bars("township")[..2].iter().all(|town| ["Town 2", "Town 3"].contains(&town.as_str())));
    assert!(window.shows("Disabled vehicle (title)"), "{:?}", window.labels());
}

#[test]
fn find_the_codes_that_cost_the_subway_most_and_read_their_rows() {
    // The costliest code is one of the rarest.
    let csv = made_up("line,station,code,minutes", 0..60, 40, |_, [a, b]| {
        let (code, minutes) = if a % 20 == 0 { ("TRACK".into(), 60 + b % 30) } else { (format!("C{}", a % 7), b % 9) };
        Some(format!("L{},Station {},{code},{minutes}", b % 3, b % 20))
    });
    let mut window = Window::exploring(&csv);
    window.click("Why");
    assert_ne!(window.bars("code")[0], "TRACK");
    window.click("Choose the measure");
    window.click("Sum of minutes");
    assert_eq!(window.bars("code")[0], "TRACK");
    window.follow("TRACK in code");
    window.click("Read the rows");
    let rows: Vec<&str> = csv.lines().filter(|row| row.contains("TRACK")).collect();
    assert!(window.shows(&text::counted(rows.len(), "row")));
    window.click("Copy");
    let copied = window.copied.clone().unwrap();
    let header: Vec<&str> = copied.lines().next().unwrap().split('\t').collect();
    assert!(
        ["line", "station", "code", "minutes", "row in file"].iter().all(|name| header.contains(name)),
        "{header:?}"
    );
    assert!(copied.lines().skip(1).zip(rows).all(|(ours, theirs)| ours[..19] == theirs[..19]));
}

#[test]
fn find_whose_share_of_late_flights_rose_and_send_the_report() {
    let csv = made_up("carrier,origin,delay", 0..84, 100, |day, [a, b]| {
        let is_late = b < if a % 6 == 4 && day >= 49.0 { 500 } else { 120 };
        Some(format!("<C{}>,O{},{}", a % 6, a / 6 % 3, if is_late { 15 + b % 70 } else { b % 15 }))
    });
    let mut window = Window::exploring(&csv);
    window.click("Choose the measure");
    window.enter("Value to test", "15");
    window.click("Changes");
    window.follow("<C4> (carrier) rose");
    assert_eq!(window.selection().picks, [Pick::label("carrier", "<C4>")]);
    assert!((window.days()[0] - 49.0).abs() <= 2.0);

    let headline = window.labels().into_iter().find(|label| label.starts_with("The share with delay>=15 for")).unwrap();
    window.click("Export report…");
    window.type_path("report");
    let html = std::fs::read_to_string(window.path("report.html")).unwrap();
    assert!(html.contains(&headline.replace('<', "&lt;").replace('>', "&gt;")), "it has the comparison in view");
    assert!(html.contains("class=\"change\"") && !html.contains("<C4>") && !html.contains("<script"));
}

#[test]
fn find_the_bad_release_of_the_sample_with_its_region_and_its_new_message() {
    let mut window = Window::new();
    window.click("A release goes wrong");
    window.follow("change");
    // Each is either what the change is of, or the first bar of its column.
    let named = |column: &str| {
        let picked = window.selection().picks.iter().find_map(|pick| pick.labels_in(column)?.first().cloned());
        picked.unwrap_or_else(|| window.bars(column).remove(0))
    };
    assert_eq!([named("release"), named("region")], ["v2.8.0", "eu-west"]);
    assert!(named("template").starts_with("connection pool exhausted"));
    assert!(window.shows("v2.8.0 (release)") && window.shows("eu-west (region)"), "the sentences name them too");
}
