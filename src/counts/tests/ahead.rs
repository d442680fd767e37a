//! Forecasts and checks.

use rand::RngExt;
use rand_distr::Gamma;
use rayon::prelude::*;

use super::world::{Event, Log, NEW_KIND, ORIGIN, SITES, USUAL, World, labels, random, recount, sentences};
use crate::counts::ahead::Length;
use crate::counts::ahead::check::{Check, CheckOptions, Direction};
use crate::counts::ahead::forecast::{Forecast, ForecastOptions};
use crate::counts::changes::ChangeKind;
use crate::counts::{Amounts, Column};
use crate::error::Result;
use crate::events::Holiday;
use crate::progress::Progress;
use crate::text::{DAY, WEEK};

const BUSY: World = World { per_day: 200.0, ..USUAL };

fn forecast(log: &Log, day: f64, horizon: f64) -> Result<Forecast> {
    let table = log.table_until(day);
    let options = ForecastOptions::new(Length::Seconds(horizon));
    Forecast::new(&table, &Amounts::events(&table), table.all(), &options, Some(1), &Progress::new())
}

fn of_site(forecast: &Forecast, site: &str) -> f64 {
    forecast.by.iter().find(|row| row.label == site).unwrap().expected
}

fn check_with(log: &Log, [from, to]: [f64; 2], options: &CheckOptions) -> Check {
    let origin = log.table_until(from).period[1];
    let mut table = log.table_until(to);
    table.period[1] = ORIGIN + to * DAY;
    let check = Check::new(&table, &Amounts::events(&table), [origin; 2], options, &Progress::new()).unwrap();
    check.alerts.iter().for_each(|alert| recount(&table, alert));
    check
}

/// One day against those before it.
fn night(log: &Log, day: u32) -> Check {
    check_with(log, [f64::from(day), f64::from(day + 1)], &CheckOptions::default())
}

pub(super) fn assert_sound_ahead(log: &Log, seed: u64) {
    let [first, end] = log.table().period.map(|time| (time - ORIGIN) / DAY);
    if let Ok(said) = forecast(log, f64::INFINITY, (end - first) * DAY / [1.0, 5.0, 300.0][seed as usize % 3]) {
        let rows = said.by.iter().map(|row| [row.low, row.expected, row.high]);
        let steps = said.steps.iter().map(|step| [step.low, step.expected, step.high]);
        let is_sound = |[low, expected, high]: [f64; 3]| 0.0 <= low && low <= high && (expected + high).is_finite();
        assert!(rows.chain(steps).chain([[said.low, said.expected, said.high]]).all(is_sound), "seed {seed}: {said:?}");
    }
    let check = check_with(log, [log.events[log.events.len() / 2].day() + 1e-9, end], &CheckOptions::default());
    assert!((check.expected + check.high).is_finite(), "seed {seed}: {check:?}");
}

#[test]
fn ranges_hold_about_nine_times_in_ten_with_follow_ups_or_weather() {
    for (follow_ups, shape) in [(0.0, 1e6), (0.6, 1e6), (0.0, 12.0)] {
        let held = |seed: u64| {
            let mut random = random(seed);
            let weather: Vec<f64> = (0..200).map(|_| random.sample(Gamma::new(shape, 1.0 / shape).unwrap())).collect();
            let log = World { days: 200.0, follow_ups, seed, ..USUAL }
                .log(|event| event.usual() * weather[event.day() as usize]);
            let holds = |&day: &u32| {
                let (day, said) = (f64::from(day), forecast(&log, f64::from(day), WEEK).unwrap());
                let came = log.events.iter().filter(|event| (day..day + 7.0).contains(&event.day())).count() as f64;
                (said.low..=said.high).contains(&came)
            };
            (120..190).step_by(7).filter(holds).count()
        };
        let held: usize = (0..20).into_par_iter().map(held).sum();
        assert!((168..=192).contains(&held), "{follow_ups}, {shape}: {held} of 200");
    }
}

#[test]
fn a_forecast_follows_steps_and_stops_but_not_a_flood_or_an_outage() {
    let flood =
        (0..3000).map(|number| Event { hour: 74.4 * 24.0 + f64::from(number) / 180_000.0, kind: 0, site: number % 9 });
    let outage = BUSY.log(|event| event.usual() * f64::from(!(70.0..79.0).contains(&event.day())));
    for log in [BUSY.log(Event::usual).and(flood), outage] {
        let said = forecast(&log, 84.0, WEEK).unwrap();
        assert!((said.expected / 1400.0 - 1.0).abs() < 0.06, "{}", said.summary);
    }
    let factors = [0.0, 3.0, 1.0];
    let log =
        BUSY.log(|event| event.usual() * if event.day() < 66.0 { 1.0 } else { factors[event.site.min(2) as usize] });
    let said = forecast(&log, 84.0, WEEK).unwrap();
    for (site, factor) in ["s0", "s1", "s2"].into_iter().zip(factors) {
        assert!((of_site(&said, site) / (1400.0 / 9.0) - factor).abs() < 0.1 + 0.12 * factor, "{site}: {:?}", said.by);
    }
}

#[test]
fn about_one_ordinary_night_in_a_hundred_alerts() {
    for follow_ups in [0.0, 0.6] {
        let alerts = |seed: u64| {
            let log = World { follow_ups, seed, ..BUSY }.log(Event::usual);
            (59..84).filter_map(|day| night(&log, day).alerts.into_iter().next()).collect::<Vec<_>>()
        };
        let alerts: Vec<_> = (0..6).into_par_iter().flat_map(alerts).collect();
        assert!(alerts.len() <= 3, "{}", sentences(&alerts));
    }
}

#[test]
fn the_ordinary_chains_of_many_users_seldom_alert() {
    let log = World { days: 40.0, per_day: 3000.0, ..USUAL }.log(Event::usual);
    let (mut random, mut users) = (random(1), vec![0]);
    while users.len() < log.events.len() {
        // A fifth of the events are by one of the last few users, and each has other labels.
        let recent = users[users.len().saturating_sub(random.random_range(1..8))];
        users.push(if random.random_bool(0.2) { recent } else { random.random_range(0..2000) });
    }
    let alerts = |day: u32| {
        let mut table = log.table_until(f64::from(day + 1));
        let labels: Vec<String> = (0..2000).map(|user| user.to_string()).collect();
        table.columns.push(Column::new("user", labels, &users[..table.times.len()]));
        table.modes += 1;
        let origin = [ORIGIN + f64::from(day) * DAY; 2];
        Check::new(&table, &Amounts::events(&table), origin, &CheckOptions::default(), &Progress::new()).unwrap().alerts
    };
    let alerts: Vec<_> = (30..40).into_par_iter().flat_map(alerts).collect();
    assert!(alerts.len() <= 1, "{}", sentences(&alerts));
}

#[test]
fn a_job_alerts_when_it_does_not_run() {
    let job = |number: u32| Event {
        hour: f64::from(number / 60 * 24 + 3) + f64::from(number % 60) / 720.0,
        kind: 1,
        site: SITES,
    };
    let log = BUSY.log(Event::usual).and((0..71 * 60).map(job));
    assert_eq!(sentences(&night(&log, 70).alerts), "");
    let missed = night(&log, 71);
    assert!(matches!(&missed.alerts[..], [alert] if labels(alert) == ["s9"] && !alert.continuing), "{missed}");
    assert!(!night(&log, 72).has_new_alert());
}

#[test]
fn a_lasting_move_alerts_once_and_is_then_continuing() {
    let log = BUSY.log(|event| event.usual() * if event.site == 1 && event.day() >= 56.0 { 4.0 } else { 1.0 });
    let nights: Vec<Check> = (56..66).map(|day| night(&log, day)).collect();
    assert!(nights[0].has_new_alert() && labels(&nights[0].alerts[0]) == ["s1"], "{}", nights[0]);
    assert!(nights[1].alerts[0].continuing && !nights[1..].iter().any(Check::has_new_alert), "{nights:#?}");
    let with = |direction, at_least| {
        check_with(&log, [56.0, 57.0], &CheckOptions { direction, at_least, ..Default::default() })
    };
    let alerts = [with(Some(Direction::Up), 20.0), with(Some(Direction::Down), 0.0), with(None, 200.0)]
        .map(|check| check.alerts.len());
    assert_eq!(alerts, [1, 0, 0]);
}

#[test]
fn an_empty_day_of_totals_is_a_gap() {
    let log = World { days: 56.0, ..BUSY }.log(Event::usual).daily_totals(1.0);
    assert_eq!(sentences(&night(&log, 55).alerts), "");
    assert!(matches!(&night(&log, 56).alerts[..], [alert] if alert.kind == ChangeKind::Gap && !alert.continuing));
}

#[test]
fn one_accident_logged_six_times_is_no_alert_and_a_new_kind_of_error_is() {
    let log = BUSY.log(Event::usual);
    let copies: Vec<Event> = log.events.iter().step_by(150).flat_map(|&event| [event; 5]).collect();
    let errors = (0..40).map(|number| Event {
        hour: 70.0 * 24.0 + 3.2 + f64::from(number) / 2.0,
        kind: NEW_KIND,
        site: number % 9,
    });
    let log = log.and(copies).and(errors);
    assert!((60..70).all(|day| night(&log, day).alerts.is_empty()));
    let check = night(&log, 70);
    assert!(
        matches!(&check.alerts[..], [alert] if alert.kind == ChangeKind::Start && labels(alert) == ["k6"]),
        "{check}"
    );
}

#[test]
fn observed_and_first_holidays_are_as_holidays_are() {
    let holidays =
        [("A", vec![10, 103]), ("B", vec![31]), ("C", vec![52]), ("A (observed)", vec![102]), ("Christmas", vec![108])];
    let is_off = |day: u32| day % 7 > 4 || holidays.iter().any(|holiday| holiday.1.contains(&day));
    let mut log =
        World { days: 110.0, ..BUSY }.log(|event| event.usual() * if is_off(event.day() as u32) { 0.15 } else { 1.0 });
    let midnights = |days: &[u32]| days.iter().map(|&day| ORIGIN + f64::from(day) * DAY).collect();
    log.context.holidays =
        holidays.iter().map(|(name, days)| Holiday { name: name.to_string(), days: midnights(days) }).collect();
    for day in [102, 103, 108] {
        let check = night(&log, day);
        assert!(check.alerts.is_empty() && (20.0..45.0).contains(&check.expected), "{check}");
    }
}
