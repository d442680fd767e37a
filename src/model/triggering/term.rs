//! The triggering as a term of a model's rate.

use std::ops::Range;

use rayon::prelude::*;

use super::pairs::ParentEntries;
use super::{OffspringSums, PairBatch, SCALES, Triggering};
use crate::error::Result;
use crate::events::{Tensor, Window};
use crate::math::lanes::{dot, exp_in_place};
use crate::math::random::{Categorical, Seed};
use crate::math::stats::running_totals;
use crate::model::FittedModel;
use crate::model::term::{EventRates, Parent, ScaleRate, Scope, Term, TermCurve};
use crate::progress::Progress;

/// A running total of the integral is kept at every this many events.
const CHECKPOINT: usize = 16;
/// With more entries than this among the parents, an entry's expected count samples them.
const MOST_PARENT_ENTRIES: usize = 10_000;

/// The share of a scale's follow-ups that come between two delays.
pub(in crate::model) fn arriving(from: f64, to: f64, decay: f64) -> f64 {
    let left = |delay: f64| match delay / decay {
        0.0 => 1.0,
        // So little is left that it is not worth an exponential.
        40.0.. => 0.0,
        decays => (-decays).exp(),
    };
    (left(from) - left(to)).max(0.0)
}

impl Term for Triggering {
    fn at_events<'a>(&'a self, events: &'a Tensor) -> Box<dyn EventRates + 'a> {
        Box::new(FollowUpRates { triggering: self, events, pairs: PairBatch::default() })
    }

    fn curve(&self, scope: Scope, progress: &Progress) -> Result<Box<dyn TermCurve>> {
        let sums = OffspringSums::new(self, scope, progress)?;
        let offspring = move |parents: &Tensor, event: usize| sums.of(parents, event);
        Ok(Box::new(FollowUpCurve::new(scope.events, self.window, self.decay_times(), offspring)))
    }

    fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        period: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let (parents, arrived): (Vec<u32>, Vec<_>) = self.parent_entries(events, period).into_iter().unzip();
        let expected = |parents: &mut ParentEntries, &child: &u32| {
            progress.check()?;
            let by_parent = parents.offspring(self, events.entries.get(child)).zip(&arrived);
            Ok(by_parent.map(|(offspring, &arrived)| super::times(offspring, arrived).iter().sum::<f64>()).sum())
        };
        entries.par_iter().map_with(ParentEntries::new(self, events, &parents), expected).collect()
    }

    fn decay_times(&self) -> &[f64] {
        let used = self.masses.iter().rposition(|&mass| mass > 0.0).map_or(1, |last| last + 1);
        &self.decays[..used]
    }

    fn window(&self) -> Option<Window> {
        Some(self.window)
    }

    fn history_length(&self) -> usize {
        self.window.max_parents
    }
}

impl Triggering {
    /// Entries, each with the sum over its events of the share of their offspring that falls in a period.
    fn parent_entries(&self, events: &Tensor, [start, end]: [f64; 2]) -> Vec<(u32, [f64; SCALES])> {
        let times = events.times();
        let inside = events.between(start, end);
        let active = self.window.first_parent(times, inside.start, start)..inside.end;
        let of_event = |event: usize| {
            let waited = (start - times[event]).max(0.0);
            let lasts = self.window.influence(times, event, end);
            (events.entry()[event], self.decays.map(|decay| arriving(waited, lasts, decay)))
        };
        let mut parents: Vec<(u32, [f64; SCALES])> = active.into_par_iter().map(of_event).collect();
        parents.sort_by_key(|parent| parent.0);
        parents.dedup_by(|next, sum| {
            let is_same = next.0 == sum.0;
            sum.1.iter_mut().zip(next.1).filter(|_| is_same).for_each(|(sum, arrived)| *sum += arrived);
            is_same
        });
        let weight = |parent: &(u32, [f64; SCALES])| parent.1.iter().sum::<f64>();
        parents.retain(|parent| weight(parent) > 0.0);
        if parents.len() <= MOST_PARENT_ENTRIES {
            return parents;
        }
        // The busiest are kept whole, since an entry is its own likeliest parent.
        let draws = MOST_PARENT_ENTRIES / 2;
        parents.select_nth_unstable_by(draws, |a, b| weight(b).total_cmp(&weight(a)));
        let rest = parents.split_off(draws);
        let sampler = Categorical::new(rest.iter().map(weight));
        parents.extend(sampler.draw_evenly(draws, &mut Seed::new(0).rng()).map(|drawn| {
            let stands_for = sampler.total() / draws as f64 / weight(&rest[drawn]);
            (rest[drawn].0, rest[drawn].1.map(|sum| sum * stands_for))
        }));
        parents
    }
}

impl FittedModel {
    /// The extended model's rate of follow-ups to the `events` before `time`, in the entries that have the
    /// given entities. Each `P` sums to 1, so a mode with none drops out.
    pub(in crate::model) fn follow_up_rate(&self, events: &Tensor, time: f64, entities: &[Option<u32>]) -> f64 {
        let Some(Triggering { window, masses, decays, modes, .. }) = self.term() else { return 0.0 };
        let before = events.times().partition_point(|&parent| parent < time);
        let from_parent = |parent: usize| {
            let pairs = modes.iter().zip(events.entities(parent)).zip(entities);
            let chances = pairs.filter_map(|((mode, &from), &to)| Some(mode.chance(from as usize, to? as usize)));
            let delay = time - events.times()[parent];
            let scales = chances.fold(*masses, super::times).into_iter().zip(decays);
            scales.map(|(children, decay)| children / decay * (-delay / decay).exp()).sum::<f64>()
        };
        (window.first_parent(events.times(), before, time)..before).map(from_parent).sum()
    }
}

struct FollowUpRates<'a> {
    triggering: &'a Triggering,
    events: &'a Tensor,
    pairs: PairBatch,
}

impl EventRates for FollowUpRates<'_> {
    fn load(&mut self, run: Range<usize>) {
        self.pairs.gather(self.triggering, self.events, run, |_, entity| entity as usize);
    }

    fn rate(&mut self, event: usize) -> f64 {
        self.pairs.rates(self.triggering, self.events.times(), event).iter().sum()
    }

    fn by_scale(&self, scales: &mut [ScaleRate]) {
        scales.iter_mut().zip(self.pairs.by_scale()).for_each(|(scale, found)| *scale = found);
    }

    fn parents(&self, parents: &mut Vec<Parent>) {
        let scales = self.triggering.decay_times().len();
        for (event, rates) in self.pairs.parents() {
            parents.extend((0..scales).map(|scale| Parent { event, scale, rate: rates[scale] }));
        }
    }
}

pub(super) struct FollowUpCurve<F> {
    parents: Tensor,
    window: Window,
    decays: Vec<f64>,
    /// The children of one of the parents, by scale.
    offspring: F,
    /// The whole influence of all events before each checkpoint.
    spent: Vec<f64>,
}

impl<F: Fn(&Tensor, usize) -> [f64; SCALES] + Sync> FollowUpCurve<F> {
    pub fn new(parents: &Tensor, window: Window, decays: &[f64], offspring: F) -> Self {
        let curve = Self { parents: parents.clone(), window, decays: decays.into(), offspring, spent: Vec::new() };
        let stretches: Vec<f64> = (0..parents.len() / CHECKPOINT)
            .into_par_iter()
            .map(|i| curve.children(i * CHECKPOINT..(i + 1) * CHECKPOINT, f64::INFINITY))
            .collect();
        Self { spent: running_totals(stretches), ..curve }
    }

    /// An event's children within the scope were there no window, and their decay time, by scale.
    fn scales(&self, event: usize) -> impl Iterator<Item = (f64, f64)> {
        (self.offspring)(&self.parents, event).into_iter().zip(self.decays.iter().copied())
    }

    /// The expected children of `events` by the time `end`.
    fn children(&self, events: Range<usize>, end: f64) -> f64 {
        let fading: [f64; SCALES] =
            std::array::from_fn(|scale| self.decays.get(scale).map_or(0.0, |decay| -1.0 / decay));
        let of_some = |first: usize| {
            let [mut masses, mut left] = [[[0.0; SCALES]; CHECKPOINT]; 2];
            for ((event, masses), left) in (first..events.end).zip(&mut masses).zip(&mut left) {
                let lasted = self.window.influence(self.parents.times(), event, end).max(0.0);
                *masses = (self.offspring)(&self.parents, event);
                *left = fading.map(|fading| if lasted > 0.0 && fading < 0.0 { lasted * fading } else { 0.0 });
            }
            exp_in_place(left.as_flattened_mut());
            left.as_flattened_mut().iter_mut().for_each(|left| *left = 1.0 - *left);
            dot(masses.as_flattened(), left.as_flattened())
        };
        events.clone().step_by(CHECKPOINT).map(of_some).sum()
    }

    /// The events whose influence is still felt at `time`.
    fn active(&self, time: f64) -> Range<usize> {
        let before = self.parents.times().partition_point(|&parent| parent < time);
        self.window.first_parent(self.parents.times(), before, time)..before
    }
}

impl<F: Fn(&Tensor, usize) -> [f64; SCALES] + Send + Sync> TermCurve for FollowUpCurve<F> {
    fn rate(&self, time: f64) -> f64 {
        let of_event = |event: usize| {
            let delay = time - self.parents.times()[event];
            self.scales(event).map(move |(mass, decay)| mass / decay * (-delay / decay).exp())
        };
        self.active(time).flat_map(of_event).sum()
    }

    fn cumulative(&self, time: f64) -> f64 {
        let active = self.active(time);
        let checkpoint = active.start / CHECKPOINT;
        self.spent[checkpoint] + self.children(checkpoint * CHECKPOINT..active.end, time)
    }
}
