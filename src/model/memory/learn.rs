//! Fits memory's weights to the training events, and scores the held-out ones in the same walk.

use std::ops::Range;

use super::Memory;
use super::counts::ModeSet;
use super::estimate::{Evidence, ROUNDS, Sample};
use super::exposure::Exposure;
use super::ladder::{ByScale, Ladder};
use super::map::{KnownEvents, MapTerms};
use super::pace::ObservedCurve;
use super::pending::Pending;
use super::reading::Reading;
use super::trust::OnlineMixtureWeight;
use super::walk::Walk;
use super::weights::{MAP_TERMS, Mixture, Weights};
use crate::error::Result;
use crate::events::{EventLog, Selection, Tensor};
use crate::math::lanes::dot;
use crate::model::{FittedModel, Score, sample_runs};
use crate::progress::Progress;

/// The weights are fitted to the last two thirds of the training events, or to this many, or to an eighth.
const FITTED_EVENTS: usize = 50_000;
/// Of those, the likelihood is read at this many, in short runs.
const SAMPLED_EVENTS: usize = 20_000;
const RUN_LENGTH: usize = 8;
const EVENTS_PER_WARM_UP: usize = 256;
/// The map's terms join at this round, with this share of the events each.
const MAP_JOINS: usize = ROUNDS / 2;
const MAP_START: f64 = 0.15;

/// Held-out scores of a model that looks ahead.
pub(crate) struct AheadScores {
    /// Of the events whose entities training saw, against every combination of those.
    pub known: Score,
    /// The same for memory alone.
    pub recent_counts: Score,
    /// Of all events. A label not seen before stands for any such label.
    pub all: Score,
}

impl Memory {
    /// Fits memory beside `model`, which was trained on the first `training` of `events`, and scores the rest
    /// if any can be. `None` for the paper's models.
    pub fn learn(
        model: &FittedModel,
        log: &EventLog,
        events: &Tensor,
        training: usize,
        progress: &Progress,
    ) -> Result<Option<(Self, Option<AheadScores>)>> {
        let times = events.times();
        let roles = log.same;
        let paced_until = times[training - 1];
        let Some(map) = MapTerms::of(model, events, paced_until) else { return Ok(None) };
        let span = map.pace.between(times[0], paced_until).max(events.scale.resolution).max(1e-9);
        let shortest = (events.scale.resolution / 2.0).clamp(1e-4 * span / training as f64, span / 16.0);
        let ladder = Ladder::new(shortest, span);
        let fitted = (2 * training / 3).max(1).min(FITTED_EVENTS.max(training / 8));

        let known = map.known(events);
        let mut walk = Walk::new(events, &map.pace, ladder, roles, progress);
        let (curves, walked) = rayon::join(
            || map.curves(&known.events, &Selection::all(events.modes()), progress),
            || walk.skip_to(training - fitted),
        );
        let mut training_pass = TrainingPass { map: &map, known, curves: walked.and(curves)?, walk };
        let [mixture, alone] = fit(&training_pass.evidence(training - fitted..training)?);
        let mut mixture_weight = OnlineMixtureWeight::default();
        let scores = training_pass.score(&mixture, &alone.memory, &mut mixture_weight)?;
        Ok(Some((
            Self { ladder, roles, paced_until, mixture, alone: alone.memory, trust: mixture_weight.trust },
            scores,
        )))
    }
}

/// The mixture, and memory alone.
fn fit(evidence: &Evidence) -> [Mixture; 2] {
    let even = Weights::even(evidence.sample.modes(), evidence.channels);
    let early = evidence.climb(Mixture { memory: even, map: [0.0; MAP_TERMS] }, 0..MAP_JOINS);
    let map = evidence.map_exposure.map(|exposure| MAP_START * evidence.events / exposure);
    let with_map = Mixture { map, ..early.clone() };
    rayon::join(|| evidence.climb(with_map, MAP_JOINS..ROUNDS), || evidence.climb(early, MAP_JOINS..ROUNDS)).into()
}

/// Short runs, evenly spread, of at most [`SAMPLED_EVENTS`] in all.
fn sampled_runs(events: Range<usize>) -> Vec<Range<usize>> {
    let runs = events.len().min(SAMPLED_EVENTS).div_ceil(RUN_LENGTH);
    let start = |run: usize| events.start + run * events.len() / runs;
    (0..runs).map(|run| start(run)..start(run + 1).min(start(run) + RUN_LENGTH)).collect()
}

struct TrainingPass<'a> {
    map: &'a MapTerms,
    known: KnownEvents,
    curves: [ObservedCurve; MAP_TERMS],
    walk: Walk<'a>,
}

impl TrainingPass<'_> {
    /// Walks through the events that are `fitted`.
    fn evidence(&mut self, fitted: Range<usize>) -> Result<Evidence> {
        let events = self.walk.events;
        let times = events.times();
        let runs = sampled_runs(fitted.clone());
        let mut sampled = runs.iter().cloned().flatten().zip(self.map.rates(&self.known, &runs)).peekable();
        let [background, follow_ups] =
            self.curves.each_ref().map(|curve| curve.between(times[fitted.start - 1], times[fitted.end - 1]));
        // One is a length of time, and the other a number of events. Each gets one event's worth, so that neither is 0.
        let map_exposure = [background + (times[fitted.end - 1] - times[0]) / fitted.end as f64, follow_ups + 1.0];
        let walk = &mut self.walk;
        let mut exposure = Exposure::new(&walk.counts, walk.last_time());
        let mut sample = Sample::new(events.modes(), fitted.len().min(SAMPLED_EVENTS));
        let mut reading = Reading::default();
        for event in fitted.clone() {
            if let Some((_, rates)) = sampled.next_if(|&(sampled, _)| sampled == event) {
                walk.read(|_| true, &mut reading);
                // The map was fitted to this very event, but could not have known a new label.
                let per_pace = f64::from(!reading.has_new_label) / self.map.pace.at(times[event]).max(1e-100);
                sample.push(&reading, self.map.left_out(rates, events.entry()[event]).map(|rate| rate * per_pace));
            }
            walk.step(|touch| exposure.watch(touch))?;
            if event.is_multiple_of(EVENTS_PER_WARM_UP) || event + 1 == fitted.end {
                exposure.advance(&walk.counts, walk.last_time());
            }
        }
        Ok(Evidence {
            sets: ModeSet::list(events.modes()),
            channels: walk.counts.channels(),
            sample,
            events: fitted.len() as f64,
            exposure: exposure.integrals(),
            map_exposure,
        })
    }

    /// Walks on to the end.
    fn score(
        &mut self,
        mixture: &Mixture,
        alone: &Weights,
        mixture_weight: &mut OnlineMixtureWeight,
    ) -> Result<Option<AheadScores>> {
        let events = self.walk.events;
        let times = events.times();
        let held_out = self.walk.next..events.len();
        let scored: Vec<usize> = held_out.clone().filter(|&event| self.known.has(event)).collect();
        if scored.is_empty() {
            return Ok(None);
        }
        let map_rates = self.map.rates(&self.known, &sample_runs(held_out.clone(), usize::MAX));
        let sets = ModeSet::list(events.modes());
        let members = self.walk.identities.members(&Selection::all(events.modes()), &self.map.sizes);
        let mut pending = Pending::new([&mixture.memory, alone], &members, &self.walk.counts);
        let mut reading = Reading::default();
        let mut segments: [Vec<(usize, f64)>; 3] = Default::default();
        let mut map_integral =
            dot(&mixture.map, &self.curves.each_ref().map(|curve| curve.cumulative(times[held_out.start - 1])));
        let parts = Score::SEGMENTS.min(scored.len());
        for part in 0..parts {
            let [first, last] = [part, part + 1].map(|edge| edge * scored.len() / parts);
            let part = self.walk.next..if part + 1 == parts { events.len() } else { scored[last - 1] + 1 };
            let [mut known, mut recent_counts, mut all] = [0.0; 3];
            for event in part.clone() {
                let trust = mixture_weight.trust.at(times[event]);
                let blend = |[with, without]: [f64; 2]| trust * with + (1.0 - trust) * without;
                let spent = ByScale::all(1.0) - self.walk.decay();
                let [mixed, plain] = pending.in_store(&self.walk.counts);
                let until_now = dot(&mixture.map, &self.curves.each_ref().map(|curve| curve.cumulative(times[event])));
                let from_map = until_now - std::mem::replace(&mut map_integral, until_now);
                let of_known = [(mixed.selected * spent).sum() + from_map, (plain.selected * spent).sum()];
                let of_all = [(mixed.all * spent).sum() + from_map, (plain.all * spent).sum()];

                self.walk.read(|_| true, &mut reading);
                let pace = self.map.pace.at(times[event]);
                let from_map = dot(&map_rates[event - held_out.start], &mixture.map);
                let rates =
                    [pace * mixture.memory.rate(&sets, &reading) + from_map, pace * alone.rate(&sets, &reading)];
                let log = |rate: f64| rate.max(f64::MIN_POSITIVE).ln();
                let is_known = f64::from(self.known.has(event));
                all += log(blend(rates)) - blend(of_all);
                known += is_known * log(blend(rates)) - blend(of_known);
                recent_counts += is_known * log(rates[1]) - of_known[1];
                mixture_weight.learn(times[event], rates, of_all);
                self.walk.step_with(&mut pending)?;
            }
            let sums = [(last - first, known), (last - first, recent_counts), (part.len(), all)];
            segments.iter_mut().zip(sums).for_each(|(segments, sum)| segments.push(sum));
        }
        let [known, recent_counts, all] = segments.map(|segments| Score { segments });
        Ok(Some(AheadScores { known, recent_counts, all }).filter(|scores| scores.all.total().abs() < 1e100))
    }
}
