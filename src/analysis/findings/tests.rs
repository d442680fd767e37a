//! Known answers, on simulated logs.

use std::sync::{Arc, LazyLock};

use rand::RngExt;

use super::*;
use crate::analysis::checks::Grade;
use crate::events::{Clock, EventLog, Selection};
use crate::math::random::{Seed, exponential};
use crate::model::testing::{ConstantRate, MONDAY, Planted, log_from, log_of, rows};
use crate::text::{DAY, HOUR};
use crate::train::{Holdout, Model, Settings, fit};

type Row = (f64, Vec<u32>);

/// A daily cycle and 30% follow-ups, and nothing else, over 125 days.
static ORDINARY: LazyLock<Fit> = LazyLock::new(|| train_fully(ordinary(0)));

pub(super) fn ordinary(seed: u64) -> Arc<EventLog> {
    Planted { events: 30_000, per_hour: 10.0, follow_ups: 0.3, seed, ..Planted::default() }.log()
}

pub(super) fn train_fully(log: Arc<EventLog>) -> Fit {
    fit(log, &Settings::default(), &Progress::default()).unwrap()
}

fn train(log: Arc<EventLog>, model: Model) -> Fit {
    fit(log, &Settings { model, epochs: Some(6), ..Settings::default() }, &Progress::default()).unwrap()
}

fn everything(fit: &Fit) -> Selection {
    Selection::all(fit.events.modes())
}

fn only(fit: &Fit, mode: usize, label: &str) -> Selection {
    let entity = fit.log.modes[mode].labels.iter().position(|other| other == label).unwrap();
    everything(fit).with(mode, &[entity as u32])
}

pub(super) fn findings(fit: &Fit) -> Findings {
    Findings::new(fit, Vec::new(), &Progress::default()).unwrap()
}

#[test]
fn planted_directed_pairs_head_the_ranking() {
    let mut events = rows(&Planted { sizes: vec![10, 4], ..Planted::default() }.log());
    let mut rng = Seed::new(1).rng();
    for (time, entities) in events.clone() {
        let follower = [(2, 7), (8, 4)].into_iter().find(|pair| pair.0 == entities[0]).filter(|_| rng.random_bool(0.4));
        events.extend(
            follower.map(|(_, next)| (time + (300.0 * exponential(&mut rng)).round(), vec![next, entities[1]])),
        );
    }
    let found = findings(&train(log_of(Clock::Calendar, events), Model::Extended)).follow_ups;
    let pairs = &found.modes[0].pairs;
    let names: Vec<_> = pairs.iter().map(|pair| (pair.from.as_str(), pair.to.as_str())).collect();
    assert_eq!(names[..2], [("2", "7"), ("8", "4")], "{pairs:#?}");
    // The geometric mean of an exponential delay is 0.56 of its mean.
    assert!(pairs[0].lift > 3.0 && (120.0..300.0).contains(&pairs[0].delay_seconds), "{:?}", pairs[0]);
    assert!(
        found.scales.iter().any(|scale| scale.summary.contains("nearly always with the same b")),
        "{:#?}",
        found.scales
    );
}

#[test]
fn shares_and_delays_are_those_of_the_full_e_step_and_of_the_truth() {
    // With one mode, the planted process is one that the model can express.
    let fit = train_fully(Planted { sizes: vec![8], events: 20_000, follow_ups: 0.3, ..Planted::default() }.log());
    let found = findings(&fit).follow_ups;
    assert!((found.share - fit.follow_ups.iter().map(|scale| scale.share).sum::<f64>()).abs() < 1e-3);
    let main = found.scales.iter().max_by(|a, b| a.share.total_cmp(&b.share)).unwrap();
    assert!((main.share - 0.3).abs() < 0.05 && (main.delay_seconds / 1200.0 - 1.0).abs() < 0.3, "{:#?}", found.scales);
    let [delay, later] = *found.decay.iter().find(|point| point[0] > 1200.0).unwrap();
    assert!((later - 0.3 * (-delay / 1200.0).exp()).abs() < 0.04);
    assert!(found.modes.iter().all(|mode| mode.pairs.is_empty()), "{:#?}", found.modes);
    assert!(found.duplicates.is_none());
}

#[test]
fn records_entered_twice_are_pointed_out() {
    let mut events = rows(&Planted { events: 2000, ..Planted::default() }.log());
    let twice: Vec<Row> = events.iter().step_by(20).map(|(time, entities)| (time + 1.0, entities.clone())).collect();
    events.extend(twice);
    let duplicates = findings(&train(log_of(Clock::Calendar, events), Model::CpPtf)).follow_ups.duplicates.unwrap();
    assert!((100..106).contains(&duplicates.events) && duplicates.by_chance < 6, "{duplicates:?}");
}

#[test]
fn the_checks_pass_on_a_log_drawn_from_the_model_and_fail_a_constant_rate() {
    let checks = findings(&train_fully(log_from(&ORDINARY.model, &ORDINARY.events, 2))).checks;
    for verdict in [&checks.gaps.verdict, &checks.by_time.verdict, &checks.by_entry.verdict] {
        assert_eq!(verdict.grade, Grade::Good, "{verdict:?}");
    }
    let bursty = Planted { swing: 0.0, follow_ups: 0.6, delay: 0.05, ..Planted::default() }.log();
    let gaps = findings(&train(bursty, Model::CpPtf)).checks.gaps;
    assert!(gaps.verdict.grade == Grade::Poor && gaps.verdict.summary.contains("bursts"), "{gaps:?}");
    assert_eq!(findings(&train(ordinary(0), Model::CpPtf)).checks.by_time.verdict.grade, Grade::Poor);
}

#[test]
fn an_entrys_expected_count_is_the_integral_of_its_timeline() {
    let cells = findings(&ORDINARY).checks.by_entry.cells;
    let earlier = ORDINARY.predictor_at_score().unwrap();
    let integral = |label: &str| {
        let entry = (0..30)
            .map(|entry| ORDINARY.log.entries().get(entry))
            .find(|entry| ORDINARY.log.entry_name(entry) == label)
            .unwrap();
        let selection = everything(&ORDINARY).with(0, &entry[..1]).with(1, &entry[1..]);
        let curve = earlier.curve(&ORDINARY.events, &selection, &Progress::default()).unwrap();
        curve.expected(&[ORDINARY.held_out_from().unwrap(), ORDINARY.events.end()])[0].total()
    };
    let scale = cells[0].expected / integral(&cells[0].label);
    for cell in &cells {
        // For many entries at once, the trust in the map is taken at its mean.
        let ratio = cell.expected / integral(&cell.label) / scale;
        assert!((ratio - 1.0).abs() < 0.005, "{}: {ratio}", cell.label);
    }
}

#[test]
fn few_events_coarse_clocks_and_unscored_events_are_warned_of() {
    let mut events =
        rows(&Planted { events: 600, follow_ups: 0.5, delay: 0.01, per_hour: 1.0, ..Planted::default() }.log());
    events.iter_mut().for_each(|(time, _)| *time = (*time / HOUR).floor() * HOUR);
    events[599].1[0] = 6;
    let warnings = findings(&train(log_of(Clock::Calendar, events), Model::Extended)).checks.warnings.join("\n");
    for words in ["only 479 events", "clock's step of 1 h", "1 held-out event (0.8%) could not be scored"] {
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[test]
fn every_model_and_clock_gives_finite_answers_at_any_thread_count() {
    let events = rows(&Planted { events: 400, follow_ups: 0.3, ..Planted::default() }.log());
    let retimed = |clock, time: fn(f64) -> f64| {
        log_of(clock, events.iter().map(|(at, entities)| (time(at - MONDAY), entities.clone())))
    };
    let logs = [
        retimed(Clock::Calendar, |time| (time * 20.0 / DAY).floor() * DAY),
        retimed(Clock::Calendar, |time| time * 10_000.0),
        retimed(Clock::Elapsed, |time| time / 1e5),
        retimed(Clock::Unitless, |time| (time / 5000.0).floor()),
        log_of(Clock::Unitless, events[..30].iter().map(|(time, _)| (time.sqrt(), vec![0]))),
    ];
    for (index, log) in logs.iter().enumerate() {
        for (model, rank) in Model::ALL.map(|model| (model, 2)).into_iter().chain([(Model::Extended, 0)]) {
            let holdout = Holdout::Share(if (index + rank / 2) % 2 == 0 { 0.2 } else { 0.0 });
            let settings = Settings { model, rank, holdout, epochs: Some(1), ..Settings::default() };
            let fit = fit(log.clone(), &settings, &Progress::default()).unwrap();
            let answers = |threads: usize| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
                pool.build().unwrap().install(|| format!("{:?}", findings(&fit)))
            };
            let text = answers(1);
            assert!(
                !text.contains("NaN") && !text.contains("inf") && !text.contains('–'),
                "{model:?} on log {index}: {text}"
            );
            assert_eq!(text, answers(3));
        }
    }
}

#[test]
fn a_steady_stream_of_new_labels_is_not_told_as_a_miss() {
    let mut events = rows(&Planted { events: 10_000, follow_ups: 0.0, ..Planted::default() }.log());
    let mut rng = Seed::new(2).rng();
    // Half of the events are of visitors, who each stay for a short while.
    events.iter_mut().zip(2000..).filter(|_| rng.random_bool(0.5)).for_each(|(event, place)| event.1[0] = place / 20);
    let checks = findings(&train(log_of(Clock::Calendar, events), Model::Extended)).checks;
    assert!(checks.counts_held_out && !checks.warnings.concat().contains("model expects"), "{:?}", checks.warnings);
}

#[test]
fn a_new_kind_of_term_shows_in_timelines_and_checks() {
    let settings = Settings { model: Model::CpPtf, holdout: Holdout::Count(0), ..Settings::default() };
    let log = Planted { swing: 0.0, events: 3000, ..Planted::default() }.log();
    let plain = fit(log.clone(), &settings, &Progress::default()).unwrap();
    let mut raised = fit(log, &settings, &Progress::default()).unwrap();
    // Over 30 entries, that is 6 more events an hour.
    raised.model = raised.model.clone().with(ConstantRate::new(0.2, &raised.model));
    let fits = [plain, raised].map(Arc::new);

    let [before, after] = fits.each_ref().map(|fit| {
        let series = crate::analysis::timeline::Series::new(fit, &only(fit, 0, "0"), &Progress::default()).unwrap();
        series.expected(&[MONDAY + DAY, MONDAY + 2.0 * DAY])[0].background
    });
    assert!((after - before - 0.2 * 5.0 * 24.0).abs() < 1e-6);
    let [before, after] = fits.each_ref().map(|fit| findings(fit).checks);
    assert_eq!([before.gaps.verdict.grade, after.gaps.verdict.grade], [Grade::Good, Grade::Poor]);
    assert!(after.by_entry.excess_error > before.by_entry.excess_error + 0.2);
    assert!(after.warnings.iter().any(|warning| warning.contains("where the model expects")));
}
