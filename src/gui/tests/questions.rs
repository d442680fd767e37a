//! Follow-ups, unusual times, the forecast and the fit.

use std::fmt::Write;

use super::Window;
use crate::events::Clock;
use crate::gui::action::Action;
use crate::model::testing::{MONDAY, Planted};
use crate::text::{DAY, HOUR};
use crate::{Project, Settings};

/// Sixty days in which smoke tends to follow an alarm, with a burst on the tenth.
fn planted_log() -> String {
    const KINDS: [&str; 6] = ["call", "visit", "alarm", "leak", "fall", "smoke"];
    let log = Planted { sizes: vec![6], events: 3000, per_hour: 2.0, ..Planted::default() }.log();
    let mut csv = String::from("time,kind\n");
    let mut row = |time: f64, kind: &str| writeln!(csv, "{},{kind}", Clock::Calendar.iso(time)).unwrap();
    for (event, &time) in log.times.iter().enumerate() {
        let kind = KINDS[log.entry_name(log.entities(event)).parse::<usize>().unwrap()];
        row(time, kind);
        if kind == "alarm" && event % 2 == 0 {
            row(time + 20.0 + (event % 200) as f64, "smoke");
        }
    }
    (0..150).for_each(|i| row(MONDAY + 9.0 * DAY + 9.0 * HOUR + f64::from(i * 97), "leak"));
    csv
}

#[test]
fn each_question_is_answered_and_leads_on_to_the_other_views() {
    let mut window = Window::new();
    let csv = window.path("log.csv");
    let saved = window.path("log.eventlens");
    std::fs::write(&csv, planted_log()).unwrap();
    let project =
        Project::fit(&csv, &Default::default(), &Settings { epochs: Some(4), ..Settings::default() }).unwrap();
    project.save(&saved).unwrap();
    window.act(Action::Open(saved));

    window.click("Changes");
    window.click("Unusual times");
    let row = window.labels().into_iter().find(|label| label.starts_with("Wed 10 January 2024"));
    window.click(&row.unwrap());
    let [from, to] = window.session().focus.marked.unwrap().map(|time| (time - MONDAY - 9.0 * DAY) / HOUR);
    assert!((from - 9.0).abs() < 1.0 && (to - 13.0).abs() < 1.0, "{from} to {to}");

    window.click("Follow-ups");
    assert!(window.shows("follow within about") && window.shows("such as the weather"));
    window.click("alarm  →  smoke");
    assert_eq!(window.session().name(0, &window.session().focus.selected), "alarm");
    assert!(window.shows("Arrows point to"));

    window.click("Forecast");
    window.click("Next day");
    let forecast = project.forecast(DAY, &["kind=alarm"]).unwrap();
    assert!(window.shows(&forecast.summary) && window.shows("the range held in"));

    window.click("Fit");
    let checks = project.findings(&[]).unwrap().checks;
    assert!(
        [checks.gaps.verdict, checks.by_time.verdict, checks.by_entry.verdict]
            .iter()
            .all(|verdict| window.shows(&verdict.summary))
    );
    window.click("Other models");
    window.click("Compare models");
    assert!(window.shows("CPT-PTF, rank 2") && window.shows("Beats the count table") && window.shows("Does not"));
}
