//! What every kind of term must get right. Add a model to [`models`] for each new kind.

use std::sync::{Arc, LazyLock};

use super::hawkes::grid;
use super::testing::{ConstantRate, Planted, with_replies};
use super::triggering::Triggering;
use super::{FittedModel, HeldOut, Precision, Protocol, Scope, Support, count_table, sample_runs};
use crate::events::{EventLog, Selection, Tensor};
use crate::progress::Progress;
use crate::train::{Holdout, Model, Settings, fit};

struct Case {
    name: String,
    model: FittedModel,
    events: Tensor,
}

const MOVING: &str = "levels that move";

static CASES: LazyLock<Vec<Case>> = LazyLock::new(models);

fn log() -> Arc<EventLog> {
    Planted { sizes: vec![4, 3], events: 700, per_hour: 1.0, follow_ups: 0.3, ..Planted::default() }.log()
}

fn models() -> Vec<Case> {
    let trained = |model: Model, log: Arc<EventLog>| {
        let settings = Settings {
            model,
            epochs: Some(2),
            max_parents: Some(20),
            holdout: Holdout::Count(0),
            ..Settings::default()
        };
        let fit = fit(log, &settings, &Progress::default()).unwrap();
        Case { name: model.title(), model: fit.model, events: fit.events }
    };
    let mut cases: Vec<Case> = Model::ALL.map(|model| trained(model, log())).into();
    let moving =
        Planted { sizes: vec![4, 3], events: 1500, per_hour: 2.0, follow_ups: 0.3, ..Planted::default() }.moving_log();
    cases.push(Case { name: MOVING.into(), ..trained(Model::Extended, moving) });
    assert!(cases[5].model.history().unwrap().entities.list.len() >= 2);
    cases.push(Case { name: "replies".into(), ..trained(Model::Extended, with_replies(&log(), 0.25)) });
    assert!(!cases[6].model.reply_scales().is_empty());
    let events = cases[0].events.clone();
    let table = count_table(&events, &events.tally());
    let with_constant = cases[0].model.clone().with(ConstantRate::new(0.05, &cases[0].model));
    cases.push(Case { name: "count table".into(), model: table, events: events.clone() });
    cases.push(Case { name: "constant rate".into(), model: with_constant, events });
    cases
}

impl Case {
    fn curve(&self, selection: &Selection) -> super::Curve {
        let scope = Scope { events: &self.events, selection, support: &Support::All, precision: Precision::Full };
        self.model.curve_in(scope, &Progress::default()).unwrap()
    }

    /// From early in the log until after its end.
    fn period(&self) -> [f64; 2] {
        [0.3 * self.events.end(), 1.01 * self.events.end()]
    }

    #[track_caller]
    fn agree(&self, found: f64, expected: f64, tolerance: f64) {
        assert!(
            (found - expected).abs() <= tolerance * expected.abs() + 1e-12,
            "{}: {found} against {expected}",
            self.name
        );
    }
}

#[test]
fn the_integral_is_that_of_the_rate() {
    for case in CASES.iter() {
        let curve = case.curve(&Selection::all(2).with(0, &[0, 2]));
        let [start, end] = case.period();
        let mut knots: Vec<f64> = case.events.times().iter().map(|time| time.clamp(start, end)).chain([end]).collect();
        knots.dedup();
        // Points crowd in just after each event, where the rate is steepest.
        let points = (0..300).map(|point| (f64::from(point) + 0.5) / 300.0);
        let mut background = 0.0;
        let mut follow_ups = 0.0;
        for span in knots.windows(2) {
            for u in points.clone() {
                let rate = curve.rate(span[0] + (span[1] - span[0]) * u.powi(3));
                let weight = (span[1] - span[0]) * 3.0 * u * u / 300.0;
                background += weight * rate.background;
                follow_ups += weight * rate.follow_ups;
            }
        }
        let integral = curve.expected(&[start, end])[0];
        case.agree(background, integral.background, 1e-3);
        case.agree(follow_ups, integral.follow_ups, 1e-3);
    }
}

#[test]
fn a_selections_parts_add_up_to_the_whole() {
    for case in CASES.iter() {
        let expected = |selection: Selection| case.curve(&selection).expected(&case.period())[0].total();
        let by_entry: f64 = grid(&case.model.sizes()).iter().map(|entry| expected(Selection::only(entry))).sum();
        let entities = 0..case.model.sizes()[1] as u32;
        let by_entity: f64 = entities.map(|entity| expected(Selection::all(2).with(1, &[entity]))).sum();
        case.agree(by_entry, expected(Selection::all(2)), 1e-9);
        case.agree(by_entity, expected(Selection::all(2)), 1e-9);

        let entries = case.events.distinct_entries();
        let at_once = case.model.expected_by_entry(&case.events, &entries, case.period(), &Progress::default());
        for (&entry, found) in entries.iter().zip(at_once.unwrap()) {
            case.agree(found, expected(Selection::only(case.events.entries.get(entry))), 1e-9);
        }
    }
}

#[test]
fn an_events_causes_sum_to_one_and_to_its_entrys_rate() {
    for case in CASES.iter() {
        let entries = 0..case.events.entries.len() as u32;
        let curves: Vec<_> =
            entries.map(|entry| case.curve(&Selection::only(case.events.entries.get(entry)))).collect();
        let runs = sample_runs(0..case.events.len(), usize::MAX);
        let visited = case.model.causes(&case.events, &runs, &Progress::default(), |count: &mut usize, causes| {
            let time = case.events.times()[causes.event];
            let rate = curves[case.events.entry()[causes.event] as usize].rate(time);
            case.agree(causes.background, rate.background, 1e-9);
            case.agree(causes.follow_ups, rate.follow_ups, 1e-9);
            case.agree(
                causes.background / causes.total() + causes.parent_chances().map(|parent| parent.1).sum::<f64>(),
                1.0,
                1e-9,
            );

            let delays = causes.parents().iter().map(|parent| parent.rate * (time - case.events.times()[parent.event]));
            let delays: f64 = delays.sum();
            case.agree(causes.by_scale().iter().map(|scale| scale.rate).sum(), rate.follow_ups, 1e-9);
            case.agree(causes.by_scale().iter().map(|scale| scale.weighted_delay).sum(), delays, 1e-9);
            *count += 1;
        });
        assert_eq!(visited.unwrap().iter().sum::<usize>(), case.events.len());
    }
}

#[test]
fn no_rate_depends_on_more_history_than_its_model_asks_for() {
    for case in CASES.iter() {
        let last_rate = |events: &Tensor| {
            let runs = sample_runs(events.len() - 1..events.len(), 1);
            case.model
                .causes(events, &runs, &Progress::default(), |rate: &mut f64, causes| *rate = causes.total())
                .unwrap()[0]
        };
        let first = (case.events.len() - 1).saturating_sub(case.model.history_length());
        case.agree(last_rate(&case.events.slice(first..case.events.len())), last_rate(&case.events), 1e-12);
    }
}

#[test]
fn a_held_out_score_takes_as_much_history_as_the_model_can_use() {
    let Case { model, events, .. } = &CASES[0];
    let mut far_reaching = model.term::<Triggering>().unwrap().clone();
    far_reaching.window = crate::events::Window { length: 1e4, max_parents: 500 };
    far_reaching.set_scales([0.2; 3], [300.0; 3]);
    let model = model.clone().with(far_reaching);

    let progress = Progress::default();
    let score = HeldOut::new(events, 600, &model.sizes(), Protocol::Standard).unwrap().score(&model, &progress);
    let logs = model
        .causes(events, &sample_runs(600..700, 100), &progress, |sum: &mut f64, causes| *sum += causes.total().ln());
    let curve = model.curve(events, &Selection::all(2), &progress).unwrap();
    let integral = curve.expected(&[events.times()[599], events.end()])[0].total();
    CASES[0].agree(score.unwrap().unwrap().total(), logs.unwrap().iter().sum::<f64>() - integral, 1e-9);
}
