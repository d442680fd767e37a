//! Known answers, on simulated logs that no model has seen.

use super::*;
use crate::counts::{CheckOptions, Direction};
use crate::events::Clock;
use crate::model::testing::{MONDAY, Planted, log_of, rows};
use crate::text::{DAY, HOUR, YEAR};

/// A daily cycle and 30% follow-ups, over 125 days.
fn ordinary(seed: u64) -> Vec<(f64, Vec<u32>)> {
    rows(&Planted { events: 30_000, per_hour: 10.0, follow_ups: 0.3, seed, ..Planted::default() }.log())
}

fn dataset(events: Vec<(f64, Vec<u32>)>) -> Dataset {
    Arc::unwrap_or_clone(log_of(Clock::Calendar, events)).into()
}

#[test]
fn a_burst_and_an_outage_are_the_unusual_times_of_those_whom_they_touch() {
    let [burst, outage] = [(30.0, 9.0), (70.0, 6.0)].map(|(day, hour)| MONDAY + day * DAY + hour * HOUR);
    let mut events = ordinary(1);
    events.retain(|(time, _)| !(outage..outage + 18.0 * HOUR).contains(time));
    events.extend((0..200).map(|i| (burst + f64::from(i * 35), vec![3, i % 5])));
    let dataset = dataset(events.clone());
    let (table, found) = (Table::of(&dataset.log), dataset.changes().unwrap());
    let [days, hours] = &UnusualTimes::among(&table, &found, &LabelFilter::default())[..] else { panic!() };
    let ([lull], [peak]) = (&days.times[..], &hours.times[..]) else { panic!("{days:#?} {hours:#?}") };
    assert!((lull.span[0] - outage).abs() < HOUR && lull.score < 0.0 && (peak.span[0] - burst).abs() < HOUR);
    assert_eq!(peak.observed, events.iter().filter(|(time, _)| (peak.span[0]..peak.span[1]).contains(time)).count());
    assert_eq!((peak.contributors[0].mode.as_str(), peak.contributors[0].label.as_str()), ("a", "3"));
    let elsewhere = UnusualTimes::among(&table, &found, &LabelFilter::default().with("a", ["0"]));
    assert_eq!([0, 1].map(|grain| elsewhere[grain].found), [1, 0]);

    let listed = |query: Query<Dataset>, from: f64| query.changes_during(Time::from(from)..).unwrap().changes.len();
    let of_other = dataset.query().only("a", ["0"]).unwrap();
    assert_eq!(
        [listed(dataset.query(), MONDAY), listed(dataset.query(), burst + DAY), listed(of_other, MONDAY)],
        [2, 1, 1]
    );
}

#[test]
fn forecasts_of_the_parts_add_up_to_the_planted_rate() {
    let dataset = dataset(ordinary(0));
    let whole = dataset.query().forecast(7.0 * DAY).unwrap();
    assert!((whole.expected / (10.0 * 168.0) - 1.0).abs() < 0.08, "{}", whole.expected);
    assert!((whole.steps.iter().map(|step| step.expected).sum::<f64>() - whole.expected).abs() < 1e-6);
    let parts = ["b=0", "b=1", "b=2", "b=3", "b=4"]
        .map(|term| dataset.query().matching(&[term]).unwrap().forecast(7.0 * DAY).unwrap().expected);
    assert!((parts.iter().sum::<f64>() / whole.expected - 1.0).abs() < 0.03);
    for horizon in [0.0, f64::NAN, -1.0, YEAR] {
        assert_eq!(dataset.query().forecast(horizon).unwrap_err().kind(), ErrorKind::InvalidSetting);
    }
}

#[test]
fn a_surge_on_the_last_day_alerts_unless_it_is_not_wanted() {
    let mut events = ordinary(2);
    let end = events[events.len() - 1].0;
    events.extend((0..200).map(|i| (end - 6.0 * HOUR + f64::from(i * 35), vec![3, i % 5])));
    let dataset = dataset(events);
    let check = |last: f64, options| dataset.check_last(Length::Seconds(last), None, &options, &Progress::new());
    let alerts = |options| check(DAY, options).unwrap().has_new_alert();
    let all = CheckOptions::default;
    assert!(alerts(all()) && alerts(CheckOptions { at_least: 100.0, mute: vec!["a=none yet".into()], ..all() }));
    assert!(!alerts(CheckOptions { direction: Some(Direction::Down), ..all() }));
    assert!(!alerts(CheckOptions { at_least: 500.0, ..all() }));
    assert!(!alerts(CheckOptions { mute: vec!["a=3".into()], ..all() }));
    assert!([0.0, f64::NAN, 100.0 * DAY].into_iter().all(|last| check(last, all()).is_err()));
    assert!(check(DAY, CheckOptions { mute: (0..5).map(|label| format!("b={label}")).collect(), ..all() }).is_err());
}

#[test]
fn every_clock_gives_finite_answers_at_any_thread_count() {
    let events = rows(&Planted { events: 400, follow_ups: 0.3, ..Planted::default() }.log());
    let retimed = |clock, time: fn(f64) -> f64| {
        log_of(clock, events.iter().map(|(at, entities)| (time(at - MONDAY), entities.clone())))
    };
    for log in [
        retimed(Clock::Calendar, |time| (time * 20.0 / DAY).floor() * DAY),
        retimed(Clock::Calendar, |time| time * 10_000.0),
        retimed(Clock::Elapsed, |time| time / 1e5),
        retimed(Clock::Unitless, |time| (time / 5000.0).floor()),
        log_of(Clock::Unitless, events[..30].iter().map(|(time, _)| (time.sqrt(), vec![0]))),
    ] {
        let dataset = Dataset::from(Arc::unwrap_or_clone(log));
        let horizon = Forecast::horizons(&Table::of(&dataset.log)).pop().unwrap();
        let answers = |threads: usize| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let check = dataset.check_last(Length::Seconds(horizon), None, &Default::default(), &Progress::new());
                let forecast = dataset.query().matching(&["a=0"]).unwrap().forecast(horizon).unwrap();
                format!("{:?} {forecast:?} {:?}", dataset.changes().unwrap(), check.unwrap())
            })
        };
        let text = answers(1);
        assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
        assert_eq!(text, answers(3));
    }
}
