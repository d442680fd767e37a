//! Changes and effects in the window.

use super::jobs::made_up;
use super::*;
use crate::gui::session::Tab;
use crate::model::testing::MONDAY;
use crate::text::{self, DAY};
use crate::train::Model;

const STATIONS: [&str; 10] = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine"];

fn delays(station: impl Fn(f64, &'static str) -> Option<&'static str>) -> String {
    made_up("station,code", 0..140, 50, |day, [a, b]| {
        Some(format!("{},C{}", station(day, STATIONS[a as usize % 10])?, b % 6))
    })
}

#[test]
fn find_which_stations_changed_and_read_the_rows() {
    let csv = with_two_stopped();
    let mut window = Window::trained_on(csv.clone());
    window.follow("(station) stopped");
    assert_eq!((window.session().focus.tab, window.selected_labels().len()), (Tab::Changes, 2));
    assert!(["Elm", "Oak"].iter().all(|label| window.selected_labels().contains(label)));
    let [_, stop] = window.session().focus.marked.unwrap();
    assert!((stop - MONDAY - 80.0 * DAY).abs() < DAY && window.shows("Levels over time"));
    window.click("Read the rows");
    let rows = csv.lines().filter(|row| row.contains("Elm") || row.contains("Oak")).count();
    assert!(window.shows(&format!("{} in the marked span", text::counted(rows, "event"))), "{:?}", window.labels());

    window.click("Change 1");
    assert_eq!(window.session().focus.tab, Tab::Changes, "its flag on the timeline leads back");
    window.fill("Filter the changes", "birch");
    assert!(window.shows("No change has that"));
    let folder = window.path("export");
    window.session().project().unwrap().export_to(&folder).unwrap();
    let strips = std::fs::read_to_string(folder.join("changes.svg")).unwrap();
    assert!(strips.contains(">Elm<") && !strips.contains(">Birch<"));
    assert!(std::fs::read_to_string(folder.join("report.html")).unwrap().contains(&strips));
}

#[test]
fn a_rename_is_merged_and_a_gap_excluded_with_a_click_each() {
    let mut window = Window::trained_on(delays(|day, station| match station {
        _ if (30.0..36.0).contains(&day) => None,
        "Elm" if day > 80.0 => Some("Elm Street"),
        _ => Some(station),
    }));
    window.click("Changes");
    window.click("Merge them, and refit");
    assert!(!window.shows("Merge them, and refit") && !window.session().log().modes[1].labels.contains(&"Elm".into()));
    window.click("Exclude the gap, and refit");
    let observed = window.session().log().context.observed_length([30.0, 36.0].map(|day| MONDAY + day * DAY));
    assert!(observed < 0.1 * DAY && window.shows("No change stands out"), "{:?}", window.labels());
    window.assert_options_make_the_log();
}

#[test]
fn holidays_are_chosen_in_the_window_and_become_an_effect() {
    let is_off = |day: f64| day as u32 % 19 == 5;
    let mut window =
        Window::trained_on(delays(|day, station| (!is_off(day) || day * 1e4 % 1.0 < 0.4).then_some(station)));
    let date = |day: u32| crate::events::Clock::Calendar.iso(MONDAY + f64::from(day) * DAY)[..10].to_owned();
    let days: String = (0..140).filter(|&day| is_off(day.into())).map(|day| date(day) + ",Strike\n").collect();
    std::fs::write(window.path("days.csv"), format!("date,name\n{days}")).unwrap();
    window.click("Changes");
    window.click("Calendar and series");
    window.click("Holidays…");
    window.click("From a file…");
    window.enter("Path", &window.path("days.csv").display().to_string());
    assert!(window.shows("Effects on the rate"));
    window.follow("Strike: 0.");
    assert!(is_off((window.session().focus.marked.unwrap()[0] - MONDAY) / DAY));
}

fn with_two_stopped() -> String {
    delays(|day, station| (day < 80.0 || !["Elm", "Oak"].contains(&station)).then_some(station))
}

impl Window {
    /// Clicks without waiting for training, which may be paused.
    fn click_until(&mut self, label: &str, shown: &str) {
        self.harness.query_all_by_label(label).last().unwrap().click();
        self.wait_until(|window| window.shows(shown));
    }

    fn assert_counts_are_shown(&mut self) {
        let dataset = self.session().data.dataset();
        let last_day = dataset.check_last(crate::Length::Seconds(DAY), None, &Default::default(), &Default::default());
        self.click_until("Changes", &dataset.changes().unwrap().changes[0].summary);
        self.click_until("Forecast", "Next day");
        self.click_until("Next day", &dataset.query().forecast(DAY).unwrap().summary);
        self.click_until("Check", &last_day.unwrap().summary);
        assert!(!self.shows("efit"), "{:?}", self.labels());
    }
}

#[test]
fn changes_forecast_and_check_show_before_and_during_training() {
    let mut window = Window::new();
    std::fs::write(window.path("log.csv"), with_two_stopped()).unwrap();
    window.act(Action::Open(window.path("log.csv")));
    window.click("Open without training");
    window.assert_counts_are_shown();

    window.act(Action::Open(window.path("log.csv")));
    window.click_until("Train", "Pause");
    window.harness.state_mut().apply(Edit::Tell(crate::gui::training::Order::Pause).into());
    window.assert_counts_are_shown();
    assert!(window.session().run.is_some() && window.session().project().is_none());
}

#[test]
fn they_show_for_a_model_of_the_paper() {
    let mut window = Window::new();
    std::fs::write(window.path("log.csv"), with_two_stopped()).unwrap();
    let settings = Settings { model: Model::CpPtf, ..quick() };
    let project = Project::fit(window.path("log.csv"), &ReadOptions::default(), &settings);
    project.unwrap().save(window.path("log.eventlens")).unwrap();
    window.act(Action::Open(window.path("log.eventlens")));
    window.assert_counts_are_shown();
}
