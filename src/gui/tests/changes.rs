//! Changes and effects in the window.

use super::*;
use crate::gui::training::Order;

const STATIONS: [&str; 10] = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine"];

fn delays(station: impl Fn(f64, &'static str) -> Option<&'static str>) -> String {
    made_up("station,code", 0..140, 50, |day, [a, b]| {
        Some(format!("{},C{}", station(day, STATIONS[a as usize % 10])?, b % 6))
    })
}

fn with_two_stopped() -> String {
    delays(|day, station| (day < 80.0 || !["Elm", "Oak"].contains(&station)).then_some(station))
}

#[test]
fn find_which_stations_stopped_and_read_their_last_rows() {
    let csv = with_two_stopped();
    let mut window = Window::exploring(&csv);
    window.click("Changes");
    window.follow("(station) stopped");
    assert_eq!(
        (window.session().focus.tab, &window.selection().picks[..]),
        (Tab::Why, &[Pick::labels("station", ["Elm", "Oak"])][..])
    );
    assert!((window.days()[0] - 80.0).abs() < 1.0);
    window.click("Read the rows");
    window.click("Show the last rows before it");
    let rows = csv.lines().filter(|row| row.contains("Elm") || row.contains("Oak")).count();
    assert!(window.shows(&text::counted(rows, "row")), "{:?}", window.labels());
    window.click("Change 1");
    assert_eq!(window.session().focus.tab, Tab::Why, "its flag on the timeline leads back");
    window.click("Changes");
    window.fill("Filter the changes", "birch");
    assert!(window.shows("No change has that"));
}

#[test]
fn a_rename_is_merged_and_a_gap_excluded_with_a_click_each() {
    let mut window = Window::exploring(&delays(|day, station| match station {
        _ if (30.0..36.0).contains(&day) => None,
        "Elm" if day > 80.0 => Some("Elm Street"),
        _ => Some(station),
    }));
    window.click("Changes");
    window.click("Merge the two names");
    assert!(
        !window.shows("Merge the two names")
            && !window.session().data.dataset.labels("station").contains(&"Elm".into())
    );
    window.click("Exclude the gap");
    assert!(window.shows("No change stands out"), "{:?}", window.labels());
    window.assert_options_make_the_log();
}

#[test]
fn holidays_are_chosen_in_the_window_and_become_an_effect() {
    let is_off = |day: f64| day as u32 % 19 == 5;
    let mut window =
        Window::exploring(&delays(|day, station| (!is_off(day) || day * 1e4 % 1.0 < 0.4).then_some(station)));
    let date = |day: u32| Time::from_unix(MONDAY + f64::from(day) * DAY).to_string()[..10].to_owned();
    let days: String = (0..140).filter(|&day| is_off(day.into())).map(|day| date(day) + ",Strike\n").collect();
    std::fs::write(window.path("days.csv"), format!("date,name\n{days}")).unwrap();
    window.click("Changes");
    window.click("Calendar and series");
    window.click("Holidays…");
    window.click("From a file…");
    window.type_path("days.csv");
    assert!(window.shows("Effects on the rate"));
    window.follow("Strike: 0.");
    assert!(is_off(window.days()[0]));
}

#[test]
fn the_overview_the_changes_the_forecast_and_the_check_show_during_training() {
    let mut window = Window::exploring(&with_two_stopped());
    let dataset = window.session().data.dataset.clone();
    window.harness.state_mut().apply(Command::Train.into());
    window.harness.state_mut().apply(Edit::Tell(Order::Pause).into());
    let last_day = dataset.check_last(eventlens::Length::Seconds(DAY), None, &Default::default(), &Default::default());
    let steps = [
        ("Overview", "Busiest day".into()),
        ("Changes", dataset.changes().unwrap().changes[0].summary.clone()),
        ("Forecast", "Next day".into()),
        ("Next day", dataset.query().forecast(DAY).unwrap().summary),
        ("Check", last_day.unwrap().summary),
    ];
    // The paused run keeps its thread, so the window never settles.
    for (label, shown) in steps {
        window.step();
        window.harness.query_all_by_label(label).last().unwrap().click();
        window.wait_until(|window| window.shows(&shown));
    }
    assert!(window.session().run.is_some() && window.session().project().is_none());
}
