//! The map's terms as they are mixed with memory: without levels, and blind to labels that they never saw.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::pace::{ObservedCurve, Pace};
use super::weights::MAP_TERMS;
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::model::FittedModel;
use crate::model::background::Background;
use crate::model::term::{Precision, Scope, Support, Term};
use crate::progress::Progress;

/// Runs of events that one thread reads in a row.
const RUNS_PER_TASK: usize = 16;

#[derive(Debug)]
pub(super) struct MapTerms {
    /// The background, and then the follow-ups.
    terms: [Arc<dyn Term>; MAP_TERMS],
    background: Arc<Background>,
    /// The entities that the map knows in each mode.
    pub sizes: Vec<usize>,
    pub pace: Arc<Pace>,
    unobserved: Arc<[[f64; 2]]>,
}

/// The events whose entities the map knows.
pub(super) struct KnownEvents {
    pub events: Tensor,
    /// For each of all the events and for their end, how many known ones come before.
    before: Vec<u32>,
}

impl KnownEvents {
    pub fn has(&self, event: usize) -> bool {
        self.before[event + 1] > self.before[event]
    }

    pub fn before(&self, event: usize) -> usize {
        self.before[event] as usize
    }
}

impl MapTerms {
    /// `None` unless `model` is the extended one.
    pub fn of(model: &FittedModel, events: &Tensor, paced_until: f64) -> Option<Self> {
        let unobserved = events.schema.unobserved.clone();
        let (background, triggering) = model.steady_terms()?;
        let pace = pace(&background, events, paced_until, &unobserved).into();
        let background = Arc::new(background);
        Some(Self {
            terms: [background.clone(), Arc::new(triggering)],
            background,
            sizes: model.sizes(),
            pace,
            unobserved,
        })
    }

    /// The `rates` at a training event of an `entry`, had the entry's correction not counted that event.
    pub fn left_out(&self, [background, follow_ups]: [f64; MAP_TERMS], entry: u32) -> [f64; MAP_TERMS] {
        let chance = background / (background + follow_ups).max(1e-300);
        [background * self.background.without_one(entry, chance), follow_ups]
    }

    pub fn known(&self, events: &Tensor) -> KnownEvents {
        let mut before = Vec::with_capacity(events.len() + 1);
        before.push(0);
        for event in 0..events.len() {
            let known = events.entities(event).iter().zip(&self.sizes).all(|(&id, &size)| (id as usize) < size);
            before.push(before[event] + u32::from(known));
        }
        KnownEvents { events: events.known_to(&self.sizes), before }
    }

    /// What each term's own rate is multiplied by, under these weights.
    pub fn factors(&self, weights: [f64; MAP_TERMS]) -> [f64; MAP_TERMS] {
        [weights[0] * self.pace.factor(), weights[1]]
    }

    /// Each term's rate at each event of `runs`, for weights of 1.
    pub fn rates(&self, known: &KnownEvents, runs: &[Range<usize>]) -> Vec<[f64; MAP_TERMS]> {
        let factors = self.factors([1.0; MAP_TERMS]);
        let task = |runs: &[Range<usize>]| {
            let mut readers = self.terms.each_ref().map(|term| term.at_events(&known.events));
            let mut rates = Vec::new();
            for run in runs {
                let inner = known.before(run.start)..known.before(run.end);
                if !inner.is_empty() {
                    readers.iter_mut().for_each(|reader| reader.load(inner.clone()));
                }
                rates.extend(run.clone().map(|event| match known.has(event) {
                    true => std::array::from_fn(|term| factors[term] * readers[term].rate(known.before(event))),
                    false => [0.0; MAP_TERMS],
                }));
            }
            rates
        };
        runs.par_chunks(RUNS_PER_TASK).map(task).collect::<Vec<_>>().concat()
    }

    /// Each term's curve, for weights of 1. `known` may name no entity that the map lacks.
    pub fn curves(
        &self,
        known: &Tensor,
        selection: &Selection,
        progress: &Progress,
    ) -> Result<[ObservedCurve; MAP_TERMS]> {
        let scope = Scope { events: known, selection, support: &Support::All, precision: Precision::Full };
        let factors = self.factors([1.0; MAP_TERMS]);
        let curve = |term: usize| -> Result<_> {
            Ok(ObservedCurve::new(self.terms[term].curve(scope, progress)?, factors[term], &self.unobserved))
        };
        Ok([curve(0)?, curve(1)?])
    }

    /// The first of those curves alone.
    pub fn background(&self, known: &Tensor, selection: &Selection, progress: &Progress) -> Result<ObservedCurve> {
        let scope = Scope { events: known, selection, support: &Support::All, precision: Precision::Full };
        Ok(ObservedCurve::new(self.terms[0].curve(scope, progress)?, self.pace.factor(), &self.unobserved))
    }

    /// The events that the weighted terms expect of each of `entries`, which must be known ones.
    pub fn expected_by_entry(
        &self,
        weights: [f64; MAP_TERMS],
        known: &Tensor,
        entries: &[u32],
        period: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; entries.len()];
        for (term, factor) in self.terms.iter().zip(self.factors(weights)) {
            for part in known.schema.observed(period) {
                let expected = term.expected_by_entry(known, entries, part, progress)?;
                sums.iter_mut().zip(expected).for_each(|(sum, count)| *sum += factor * count);
            }
        }
        Ok(sums)
    }
}

pub(super) fn pace(background: &dyn Term, events: &Tensor, until: f64, unobserved: &[[f64; 2]]) -> Pace {
    let selection = &Selection::all(events.modes());
    let scope = Scope { events, selection, support: &Support::All, precision: Precision::Quick };
    let curve = background.curve(scope, &Progress::default()).expect("only cancelling fails a background's curve");
    Pace::with_mean_one(curve, until, unobserved)
}
