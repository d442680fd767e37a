//! Forecasts, and newer files in the window.

use eventlens::{ForecastOptions, Length};

use super::*;

fn repairs(days: std::ops::Range<u32>, site: impl Fn(u32) -> Option<u32>) -> String {
    made_up("site,kind", days, 80, |_, [a, b]| Some(format!("S{},K{}", site(a % 9 % 8)?, b % 5)))
}

impl Window {
    fn drop_file(&mut self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
        self.act(self.app().on_drop(vec![self.path(name)]));
    }
}

#[test]
fn each_label_is_forecast_as_the_library_does_it_and_a_week_by_the_day() {
    let mut window = Window::exploring(&repairs(0..160, Some));
    window.click("Forecast");
    let explorer = window.session().explorer().unwrap().unwrap().0;
    let (week, _) =
        explorer.forecast(&[], &ForecastOptions::new(Length::Seconds(7.0 * DAY)), &Default::default()).unwrap();
    assert!(window.shows(&week.summary) && (7..=8).contains(&week.steps.len()));

    window.click("Next month");
    let mut options = ForecastOptions::new(Length::Months(1));
    options.by = Some("site".into());
    let forecast = window.session().data.dataset.query().forecast_with(&options).unwrap();
    assert!(window.shows(&forecast.summary) && forecast.by[0].label == "S0");
    window.click("Copy");
    assert!(window.copied.as_ref().unwrap().contains(&format!("S0\t{:.3}\t", forecast.by[0].expected)));
    window.click("S3");
    window.enter("Another horizon", "2w");
    assert!(window.shows("S3 (site): Expect about") && window.shows("in the next 14 days"), "{:?}", window.labels());
    window.enter("Another horizon", "90y");
    assert!(!window.shows("Expect about") && window.shows("horizon"));
}

#[test]
fn a_dropped_file_is_checked_and_taken_in_and_that_is_undone() {
    let mut window = Window::exploring(&repairs(0..42, Some));
    window.click("Train");
    window.act(Edit::Rename(0, "Mine".into()));
    let events = |window: &Window| window.session().data.dataset.log().event_count();
    let before = events(&window);
    window.drop_file("other.csv", "when,who\n2030-01-01,a\n");
    assert!(window.session().focus.tab == Tab::Newer && window.shows("Open as a new log") && window.shows("\"who\""));

    let week = repairs(42..49, |site| (site != 3).then_some(site)) + "2024-02-18T12:00:00,S99,K1\n";
    window.drop_file("week.csv", &week);
    assert!(window.shows("S99 (site, 1 event)"), "{:?}", window.labels());
    window.follow("S3");
    assert_eq!(window.picked(), ["S3"]);

    std::fs::write(window.path("ask.csv"), "time,site\n2024-02-18T13:00:00,S99\n").unwrap();
    window.act(Command::ExportRates);
    window.type_path("ask.csv");
    window.type_path("rates.csv");
    let rates = std::fs::read_to_string(window.path("rates.csv")).unwrap();
    assert!(rates.contains(r#"13:00:00","S99","","#), "{rates}");

    window.click("Take in, and refit");
    assert_eq!(events(&window), before + week.lines().count() - 1);
    window.click("Map");
    assert!(window.shows("Mine"));
    (0..2).for_each(|_| window.act(Command::Undo));
    assert_eq!(events(&window), before);
}
