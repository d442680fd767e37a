use std::sync::Arc;

use super::Question;
use crate::analysis::follow_ups::FollowUps;
use crate::events::{Clock, EventLog, Selection};

use crate::model::hawkes::grid;
use crate::model::sample_runs;
use crate::model::testing::{Planted, log_of, rows, with_replies};
use crate::progress::Progress;
use crate::train::{self, Fit, Settings};

fn fit(log: Arc<EventLog>) -> Fit {
    train::fit(log, &Settings { epochs: Some(2), ..Settings::default() }, &Progress::default()).unwrap()
}

/// Under the model that has seen no held-out event.
fn rates(fit: &Fit, questions: &[Question]) -> Vec<f64> {
    let memory = fit.memory.as_ref().unwrap();
    fit.at_score().rates_ahead(memory, &fit.all_events, questions, &Progress::default()).unwrap().unwrap()
}

fn at_own_events(fit: &Fit, events: impl Iterator<Item = usize>) -> Vec<Question> {
    let all = &fit.all_events;
    events.map(|event| (all.times()[event], all.entities(event).iter().copied().map(Some).collect())).collect()
}

/// A small log with follow-ups, in which a label of the first mode starts among the held-out events.
fn small(sizes: &[usize], has_roles: bool) -> Arc<EventLog> {
    let mut events = rows(&Planted { sizes: sizes.into(), events: 600, follow_ups: 0.4, ..Planted::default() }.log());
    events[540..].iter_mut().step_by(7).for_each(|event| event.1[0] = sizes[0] as u32);
    let mut log = EventLog::clone(&log_of(Clock::Calendar, events));
    log.same = has_roles.then_some([0, 1]);
    log.into()
}

#[test]
fn changing_every_later_event_moves_no_earlier_rate_or_score() {
    let events = rows(&Planted { events: 2000, follow_ups: 0.3, ..Planted::default() }.log());
    // The held-out events start at 1,600, and each fifth of them has a score.
    let cut = 1850;
    let mut changed = events.clone();
    for (number, event) in changed[cut..].iter_mut().enumerate() {
        *event = (events[cut].0 + 7.0 * (number + 1) as f64, vec![number as u32 % 2, 4]);
    }
    let [one, other] = [events, changed].map(|events| fit(log_of(Clock::Calendar, events)));
    let mut questions = at_own_events(&one, 0..cut);
    questions.extend(one.all_events.times()[1500..cut].iter().map(|&time| (time, vec![None, Some(1)])));
    assert_eq!(rates(&one, &questions), rates(&other, &questions));

    let scores = |fit: &Fit| {
        let evaluation = fit.evaluation.clone().unwrap();
        let memory = evaluation.memory.unwrap();
        [evaluation.score.segments, memory.recent_counts.segments, memory.all.segments]
    };
    for (one, other) in scores(&one).iter().zip(scores(&other)) {
        assert_eq!(one[..3], other[..3]);
        assert_ne!(one[4], other[4]);
    }
}

#[test]
fn the_rate_integrates_to_the_integral_in_the_score() {
    for has_roles in [false, true] {
        let fit = fit(small(&[3, 3], has_roles));
        let times = &fit.all_events.times()[fit.boundary.events - 1..];
        // The midpoint rule on cubes, which crowd the points where the rate falls fastest.
        const POINTS: usize = 150;
        let mut points = Vec::new();
        for gap in times.windows(2) {
            let edge = |point: usize| gap[0] + (gap[1] - gap[0]) * (point as f64 / POINTS as f64).powi(3);
            points.extend(
                (0..POINTS).map(|point| ((edge(point) + edge(point + 1)) / 2.0, edge(point + 1) - edge(point))),
            );
        }
        let integral = |pattern: Vec<Option<u32>>| {
            let questions: Vec<Question> = points.iter().map(|point| (point.0, pattern.clone())).collect();
            rates(&fit, &questions).iter().zip(&points).map(|(rate, point)| rate * point.1).sum::<f64>()
        };
        let of_known: f64 =
            grid(&[3, 3]).into_iter().map(|entry| integral(entry.into_iter().map(Some).collect())).sum();
        let known = (fit.boundary.events..600).filter(|&event| fit.all_events.entities(event)[0] < 3);
        let logs: f64 = rates(&fit, &at_own_events(&fit, known)).iter().map(|rate| rate.ln()).sum();
        let evaluation = fit.evaluation.as_ref().unwrap();
        let in_score = logs - evaluation.score.total();
        assert!((in_score / of_known - 1.0).abs() < 2e-3, "{in_score} against {of_known}");

        // The score over all events reads a new label as any new label, as the predictor does.
        let predictor = fit.predictor_at_score().unwrap();
        let progress = Progress::default();
        let runs = sample_runs(fit.boundary.events..600, usize::MAX);
        let logs =
            predictor.causes(&fit.all_events, &runs, &progress, |sum: &mut f64, causes| *sum += causes.total().ln());
        let in_score = logs.unwrap().iter().sum::<f64>() - evaluation.memory.as_ref().unwrap().all.total();
        let of_all = integral(vec![None, None]);
        assert!((in_score / of_all - 1.0).abs() < 2e-3, "{in_score} against {of_all}");
        assert!(of_all > 1.01 * of_known);

        let curve = predictor.curve(&fit.all_events, &Selection::only(&[1, 2]), &progress).unwrap();
        let on_curve = (curve.cumulative(times[times.len() - 1]) - curve.cumulative(times[0])).total();
        assert!((on_curve / integral(vec![Some(1), Some(2)]) - 1.0).abs() < 2e-3);
    }
}

#[test]
fn a_blank_is_the_sum_over_its_labels_and_a_little_for_new_ones() {
    for (sizes, has_roles) in [(&[4, 3, 2][..], false), (&[3, 3, 2], true), (&[5], false)] {
        let fit = fit(small(sizes, has_roles));
        let time = fit.all_events.times()[500] + 0.01;
        let entries = grid(sizes);
        let questions: Vec<Question> =
            entries.iter().map(|entry| (time, entry.iter().copied().map(Some).collect())).collect();
        let each = rates(&fit, &questions);
        for given in 0..(1 << sizes.len()) - 1 {
            let pattern: Vec<Option<u32>> =
                (0..sizes.len()).map(|mode| (given >> mode & 1 == 1).then_some(1)).collect();
            let agrees =
                |entry: &[u32]| entry.iter().zip(&pattern).all(|(&own, given)| given.is_none_or(|given| given == own));
            let sum: f64 = entries.iter().zip(&each).filter(|(entry, _)| agrees(entry)).map(|(_, rate)| rate).sum();
            let blank = rates(&fit, &[(time, pattern.clone())])[0];
            assert!((1.0..1.02).contains(&(blank / sum)), "{pattern:?}: {blank} against {sum}");
        }
    }
}

#[test]
fn a_new_label_has_a_rate_before_its_first_event_and_memory_after() {
    let fit = fit(small(&[3, 3], false));
    let first = fit.all_events.times()[540];
    let [before, after] = rates(&fit, &[first, first + 0.01].map(|time| (time, vec![Some(3), None])))[..] else {
        panic!()
    };
    assert!(before > 0.0 && after > 20.0 * before, "{before} and then {after}");
}

#[test]
fn replies_are_foreseen_where_two_modes_share_their_entities() {
    let shared = with_replies(&Planted { sizes: vec![30, 30], events: 1500, ..Planted::default() }.log(), 0.5);
    let apart = EventLog { same: None, ..EventLog::clone(&shared) }.into();
    let [apart, shared] = [apart, shared].map(|log| fit(log).evaluation.unwrap().score.per_event());
    // A third of the events are replies, and each of those is one entry of 900.
    assert!(shared > apart + 1.2, "{shared} against {apart}");
}

#[test]
fn planted_replies_are_told_as_follow_ups_and_none_are_made_up() {
    let unanswered = Planted { sizes: vec![12, 12], events: 2000, ..Planted::default() }.log();
    let told = |log: Arc<EventLog>| FollowUps::new(&fit(log), &Progress::default()).unwrap();
    let log = with_replies(&unanswered, 0.4);
    let planted = 1.0 - 2000.0 / log.event_count() as f64;
    let found = told(log);
    let replies = found.replies.unwrap();
    assert!((replies.share - planted).abs() < 0.03 && (found.share - planted).abs() < 0.05, "{}", found.summary);
    assert!((120.0..190.0).contains(&replies.delay_seconds), "{}", replies.delay_seconds);
    assert!(told(with_replies(&unanswered, 0.0)).replies.is_none());
}
