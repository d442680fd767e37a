//! Holidays, days of the month, seasons, outside series and summer time.

use jiff::civil::{Weekday, date};
use rand::RngExt;

use super::world::{Event, ORIGIN, USUAL, World, random, sentences};
use crate::counts::changes::Changes;
use crate::events::{Holiday, OutsideSeries};
use crate::text::DAY;

const YEAR: World = World { days: 366.0, per_day: 40.0, ..USUAL };

/// There is no change, and the effect's range is narrow and holds what was planted.
#[track_caller]
fn assert_holds(found: &Changes, name: &str, planted: f64, width: f64) {
    assert!(found.changes.is_empty(), "{}", sentences(&found.changes));
    let effect =
        found.effects.iter().find(|effect| effect.name == name).unwrap_or_else(|| panic!("{:?}", found.effects));
    assert!(effect.low < planted && planted < effect.high && effect.high < width * effect.low, "{}", effect.summary);
}

#[test]
fn the_turn_of_the_month_is_an_effect() {
    let is_turn = |event: Event| [1, event.time().days_in_month()].contains(&event.time().day());
    let found = YEAR.log(|event| event.usual() * if is_turn(event) { 4.0 } else { 1.0 }).changes();
    assert_holds(&found, "Day 1 of the month", 4.0, 1.6);
    assert_holds(&found, "Last day of the month", 4.0, 1.6);
}

#[test]
fn a_season_that_comes_back_is_an_effect() {
    let season = |event: Event| (0.5 * (std::f64::consts::TAU * (event.day() - 196.0) / 365.25).cos()).exp();
    let found = World { days: 1100.0, ..YEAR }.log(|event| event.usual() * season(event)).changes();
    assert_holds(&found, "July", 0.5_f64.exp(), 1.3);
}

#[test]
fn the_season_is_that_of_the_latest_years() {
    // For twenty years, every report with no date was filed under June.
    let factor = |event: Event| match (event.day() < 20.0 * 365.0, event.time().month()) {
        (true, 6) => 1.0,
        (true, _) => 0.3,
        (false, month) => 2.0 + f64::from(month == 9),
    };
    let found =
        World { days: 31.0 * 365.0, per_day: 2.0, ..USUAL }.log(|event| event.usual() * factor(event)).changes();
    let highest = found.effects.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)).unwrap();
    assert!(highest.name == "September" && (highest.low..highest.high).contains(&1.45), "{:?}", found.effects);
}

/// A year with three closed days at 0.3 times the rate, and 1.3 times for each deviation of a daily series.
fn with_holidays_and_rain(seed: u64) -> Changes {
    let mut random = random(100 + seed);
    let rain: Vec<f64> = (0..366).map(|_| if random.random() { 1.0 } else { -1.0 }).collect();
    let closed = [45, 160, 290];
    let mut log = World { seed, ..YEAR }.log(|event| {
        let day = event.day() as usize;
        event.usual() * 1.3_f64.powf(rain[day]) * if closed.contains(&day) { 0.3 } else { 1.0 }
    });
    let midnight = |day: usize| ORIGIN + day as f64 * DAY;
    log.context.holidays = vec![Holiday { name: "Closed".into(), days: closed.map(midnight).into() }];
    let (edges, values) = ((0..=366).map(midnight).collect(), rain.into_iter().map(Some).collect());
    log.context.series = vec![OutsideSeries { name: "rain".into(), edges, values }];
    log.changes()
}

#[test]
fn a_holiday_and_a_series_lie_in_their_ranges_and_are_no_changes() {
    let years: Vec<Changes> = (0..20).map(with_holidays_and_rain).collect();
    assert!(years.iter().filter(|year| !year.changes.is_empty()).count() <= 1);
    for (name, planted, width) in [("rain", 1.3, 1.1), ("Closed", 0.3, 2.2)] {
        let effects = years.iter().flat_map(|year| &year.effects).filter(|effect| effect.name == name);
        let held =
            effects.filter(|effect| effect.low < planted && planted < effect.high && effect.high < width * effect.low);
        assert!(held.count() >= 15, "{name}");
    }
}

#[test]
fn an_office_logged_in_utc_is_told_to_give_its_time_zone() {
    let is_open = |event: Event| {
        let time = event.time();
        let is_summer = (date(2024, 3, 31)..date(2024, 10, 27)).contains(&time.date());
        (9..17).contains(&(time.hour() + i8::from(is_summer)))
            && !matches!(time.weekday(), Weekday::Saturday | Weekday::Sunday)
    };
    let found = World { swing: 0.0, ..YEAR }.log(|event| event.usual() * 3.0 * f64::from(is_open(event))).changes();
    assert!(found.changes.is_empty(), "{}", sentences(&found.changes));
    assert!(found.notes[0].contains("--time-zone"), "{:?}", found.notes);
}

#[test]
fn the_hours_that_the_clocks_skip_and_repeat_are_no_changes() {
    let is_at =
        |event: Event, month: i8, day: i8| event.time().date() == date(2024, month, day) && event.time().hour() == 2;
    let factor = |event: Event| 1.0 + f64::from(is_at(event, 10, 27)) - f64::from(is_at(event, 3, 31));
    let log = World { days: 310.0, per_day: 1500.0, swing: 0.0, ..USUAL }.log(|event| event.usual() * factor(event));
    assert_eq!(sentences(&log.changes().changes), "");
}
