//! Which columns are chosen when the user chooses none.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

#[test]
fn a_wide_export_gives_its_start_time_and_its_labels() {
    let header = "Key,Closed Date,Created Date,Weekday,Year,Code,Type,Latitude,Location,Fare,Comment,Rare,Borough";
    let text = lines(header, 400, |row| {
        let (kind, borough, latitude) = (row % 11, row * row % 7, 40.0 + (row % 50) as f64 / 97.0 + 0.001);
        let weekday = ["Monday", "Tuesday"][row / 200];
        let rare = if row % 9 == 0 { format!("r{}", row % 4) } else { String::new() };
        format!(
            "{row},{},{},{weekday},{},{kind},type {kind},{latitude},\
             \"({latitude}, -73.9)\",{},seen by unit {row},{rare},b{borough}",
            minute(row + 5),
            minute(row),
            2023 + row / 200,
            row % 13
        )
    });
    let shown = look(text, "");
    assert_eq!([shown.time.join(","), shown.modes.join(",")], ["Created Date", "Type,Borough"]);
    let reasons: Vec<_> = shown.columns.iter().map(|column| column.unsuitable.unwrap_or("-")).collect();
    let expected = "an id,a time,a time,part of a time,part of a time,-,-,a coordinate,a coordinate,a measurement,\
                    free text,mostly blank,-";
    assert_eq!(reasons.join(","), expected);
    assert_eq!((shown.columns[6].name.as_str(), shown.columns[6].distinct), ("Type", 11));
    assert_eq!((shown.rows.len(), shown.sampled_rows, shown.complete, shown.is_text), (50, 400, true, true));
}

#[test]
fn a_file_sorted_by_a_label_still_has_that_mode() {
    let text = lines("time,city,kind", 14_000, |row| format!("{},c{},k{}", minute(row), row / 7000, row % 5));
    assert_eq!(import(text, "").options.modes, ["city", "kind"]);
}

#[test]
fn many_users_are_not_taken_for_ids() {
    let user = |row: usize| (row as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29) % 1500;
    let text = lines("time,id,user,kind", 5000, |row| format!("{},{row},u{},k{}", minute(row), user(row), row % 5));
    assert_eq!(import(text, "").options.modes, ["user", "kind"]);
}

#[test]
fn a_preview_needs_no_time_and_no_modes() {
    let shown = look(case("no-time.csv"), "--modes absent");
    assert_eq!((shown.rows[0].join("|"), shown.time.len(), shown.modes.len()), ("Fall|Northfield".into(), 0, 0));
    assert_eq!(refusal(case("no-time.csv"), "", &["--time"]), Some(Setting::Time));
    let no_labels = lines("time,flag", 30, |row| format!("{},on", minute(row)));
    let one_stream = import(no_labels, "");
    assert!(one_stream.notes("(\"flag\" is constant), so all events are one stream. Choose some with --modes"));
    assert_eq!(one_stream.entries(), ["all"; 30]);
}

#[test]
fn the_flight_sample_opens_with_no_option() {
    let import = import(include_bytes!("../../../sample-data/flight-delays.csv"), "");
    assert_eq!(
        (import.log.event_count(), import.options.modes.join(",")),
        (27_059, "airline,origin,destination".into())
    );
}

#[test]
fn a_guess_of_modes_costs_at_most_a_fiftieth_of_the_rows() {
    let log = |rows: usize, is_blank: &dyn Fn(usize) -> bool| {
        let zip = |row: usize| if is_blank(row) { String::new() } else { format!("z{}", row * row % 37) };
        lines("time,zip,kind,town", rows, |row| format!("{},{},k{},t{}", minute(row), zip(row), row % 5, row % 3))
    };
    let often = import(log(1000, &|row| row % 8 == 0), "");
    assert_eq!((often.options.modes.join(","), often.log.event_count()), ("kind,town".into(), 1000));
    assert!(often.notes("\"zip\" was not taken as a mode") && often.notes("--blank keep"));
    assert_eq!(import(log(1000, &|row| row % 100 == 0), "").options.modes, ["zip", "kind", "town"]);
    // The head gives no sign of these.
    let late = import(log(7000, &|row| row > 6000), "");
    assert_eq!((late.options.modes.join(","), late.log.event_count()), ("kind,town".into(), 7000));

    let kept = import(log(1000, &|row| row % 8 == 0), "--blank keep");
    assert_eq!((kept.entries()[0].as_str(), kept.log.event_count()), ("(blank) × k0 × t0", 1000));
    let only = import(lines("time,kind", 100, |row| format!("{},{}", minute(row), ["a", "b", "c", ""][row % 4])), "");
    assert_eq!((only.log.event_count(), only.options.blank), (100, Some(Blank::Keep)));
}

#[test]
fn cases_measurements_and_the_hour_are_no_modes() {
    let text = lines("time,ref,wait,slot,__index_level_0__,kind", 900, |row| {
        let hour = (row * 7 / 60 + 5) % 24;
        format!("{},R{},{} ms,{hour},{},k{}", minute(row), row / 3, row * row % 41, row % 300, row % 5)
    });
    let reasons: Vec<_> = look(text, "").columns.iter().map(|column| column.unsuitable.unwrap_or("-")).collect();
    assert_eq!(reasons, ["a time", "a case number", "a measurement", "part of a time", "a row number", "-"]);
    let by_label =
        lines("time,shop,kind", 900, |row| format!("{},s{},k{}", minute(row % 30 * 30 + row / 30), row / 30, row % 7));
    assert_eq!(import(by_label, "").options.modes, ["shop", "kind"]);
}

#[test]
fn whole_numbers_are_measurements_or_codes_by_how_they_are_spread() {
    for seed in 0..5 {
        let random = std::cell::RefCell::new(Xoshiro256PlusPlus::seed_from_u64(seed));
        let even = || random.borrow_mut().random::<f64>();
        let skewed = |scale: f64| (scale * (even().powf(-0.4) - 1.0)) as usize;
        let text = lines("time,skewed,bell,scattered,even", 3000, |row| {
            let bell = 40.0 + 10.0 * (0..6).map(|_| even()).sum::<f64>();
            let code = (skewed(9.0).min(60) as u64 + seed + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
            format!("{},{},{bell:.0},{code},{:.0}", minute(row), skewed(6.0), 100.0 + 40.0 * even())
        });
        let reasons: Vec<_> = look(text, "").columns.iter().map(|column| column.unsuitable.unwrap_or("-")).collect();
        assert_eq!(reasons, ["a time", "a measurement", "a measurement", "-", "-"], "{seed}");
    }
}

#[test]
fn the_hour_is_no_mode_in_office_hours_in_another_zone_or_as_words() {
    let text = lines("time,slot,local,pickup_hour,team", 2000, |row| {
        let (day, hour) = (row / 20, 9 + row * row % 19 % 8);
        let time = crate::events::Clock::Calendar.iso(1_709_251_200.0 + (day * 86_400 + hour * 3600 + row % 20) as f64);
        format!("{time},{hour}h,{},{} to {},t{}", hour - 5 + row % 3 / 2, row % 12, row % 12 + 1, day % 9)
    });
    assert_eq!(import(text, "").options.modes, ["team"]);
    let one_hour = lines("time,server", 600, |row| format!("2024-03-02 16:{:02},{}", row / 10, row * row % 13));
    assert_eq!(import(one_hour, "").options.modes, ["server"]);
}

#[test]
fn a_kind_of_rider_comes_before_a_bicycles_number_and_the_rest_are_named() {
    let random = std::cell::RefCell::new(Xoshiro256PlusPlus::seed_from_u64(1));
    let below = |end: u8| random.borrow_mut().random_range(0..end);
    let station = || char::from(b'A' + below(26));
    let text = lines("time,bike,start,end,rider,half,fare", 3000, |row| {
        let (start, rider) = (station(), if below(10) == 0 { "guest" } else { "member" });
        format!("{},b{},{start},{},{rider},{},{}", minute(row), below(250), station(), start < 'M', below(9))
    });
    let read = import(text, "");
    assert_eq!(read.options.modes, ["start", "end", "rider"]);
    assert!(["\"bike\" (", "\"half\" (", "\"fare\" ("].iter().all(|column| read.notes(column)));
}
