//! The intensity of a selection over time. The timeline draws it, and the score integrates it.

use std::ops::Range;

use super::FittedModel;
use super::term::{HeldLevel, OffspringSum, Precision, Scope, TermCurve};
use super::unobserved::observed_only;
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::progress::Progress;

/// Offspring are averaged over this many of the latest events.
const RECENT_EVENTS: usize = 20_000;

/// A rate or an expected count, in its two parts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Split {
    pub background: f64,
    pub follow_ups: f64,
}

impl Split {
    pub fn total(self) -> f64 {
        self.background + self.follow_ups
    }
}

impl std::ops::Sub for Split {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { background: self.background - other.background, follow_ups: self.follow_ups - other.follow_ups }
    }
}

/// An average event's follow-ups at one delay scale, as far as the window lets them come.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Offspring {
    pub children: f64,
    pub mean_delay: f64,
}

impl Offspring {
    /// The children that fall in their parent's own stretch of time, if it is `width` long.
    pub fn within(&self, width: f64) -> f64 {
        let delays = width / self.mean_delay;
        self.children * (1.0 + (-delays).exp_m1() / delays)
    }

    /// Those of these follow-ups that are not among `part` of them.
    pub(super) fn without(self, part: Self) -> Self {
        let children = self.children - part.children;
        let delays = self.children * self.mean_delay - part.children * part.mean_delay;
        if children > 0.0 { Self { children, mean_delay: delays.max(0.0) / children } } else { Self::default() }
    }
}

/// The sum of the terms' curves.
#[derive(Default)]
pub(crate) struct Curve {
    background: Vec<Box<dyn TermCurve>>,
    /// Each with its place among the model's delay scales.
    follow_ups: Vec<(Box<dyn TermCurve>, Range<usize>)>,
    scales: usize,
}

impl FittedModel {
    /// The intensity of a selection, given `events`, over the entries that the model was trained to explain.
    pub fn curve(&self, events: &Tensor, selection: &Selection, progress: &Progress) -> Result<Curve> {
        self.curve_in(Scope { events, selection, support: self.support(), precision: Precision::Full }, progress)
    }

    pub fn curve_in(&self, scope: Scope, progress: &Progress) -> Result<Curve> {
        let mut curve = Curve::default();
        for term in self.terms() {
            let part = observed_only(term.curve(scope, progress)?, &scope.events.schema.unobserved);
            let scales = curve.scales..curve.scales + term.decay_times().len();
            curve.scales = scales.end;
            if scales.is_empty() {
                curve.background.push(part);
            } else {
                curve.follow_ups.push((part, scales));
            }
        }
        Ok(curve)
    }
}

impl Curve {
    fn sum(&self, of_term: impl Fn(&dyn TermCurve) -> f64) -> Split {
        Split {
            background: self.background.iter().fold(0.0, |sum, part| sum + of_term(&**part)),
            follow_ups: self.follow_ups.iter().fold(0.0, |sum, (part, _)| sum + of_term(&**part)),
        }
    }

    /// The rate just before `time`.
    pub fn rate(&self, time: f64) -> Split {
        self.sum(|part| part.rate(time))
    }

    /// The integral of the rate up to `time`. Only differences of it have a meaning.
    pub fn cumulative(&self, time: f64) -> Split {
        self.sum(|part| part.cumulative(time))
    }

    /// The background of [`Curve::cumulative`] alone, which costs less.
    pub fn cumulative_background(&self, time: f64) -> f64 {
        self.background.iter().map(|part| part.cumulative(time)).sum()
    }

    /// The expected events between each two neighbouring `edges`.
    pub fn expected(&self, edges: &[f64]) -> Vec<Split> {
        let totals: Vec<Split> = edges.iter().map(|&edge| self.cumulative(edge)).collect();
        totals.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    /// The background events between neighbouring `edges`, as foreseen at the first edge.
    pub fn foreseen(&self, edges: &[f64], level: HeldLevel) -> Vec<f64> {
        let mut sums = vec![0.0; edges.len() - 1];
        for part in &self.background {
            sums.iter_mut().zip(part.foreseen(edges, level)).for_each(|(sum, count)| *sum += count);
        }
        sums
    }

    /// The follow-ups that the events before `time` still hold in store, at each delay scale.
    pub fn pending(&self, time: f64) -> Vec<f64> {
        let mut pending = vec![0.0; self.scales];
        self.follow_ups.iter().for_each(|(part, scales)| part.pending(time, &mut pending[scales.clone()]));
        pending
    }

    /// The follow-ups within the selection at each delay scale, on average over the last of `parents`.
    pub fn mean_offspring(&self, parents: impl DoubleEndedIterator<Item = usize>) -> Vec<Offspring> {
        let mut sums = vec![OffspringSum::default(); self.scales];
        let mut count = 0.0;
        for event in parents.rev().take(RECENT_EVENTS) {
            self.follow_ups.iter().for_each(|(part, scales)| part.add_offspring(event, &mut sums[scales.clone()]));
            count += 1.0;
        }
        let mean = |sum: &OffspringSum| match sum.children {
            children if children > 0.0 => Offspring { children: children / count, mean_delay: sum.delays / children },
            _ => Offspring::default(),
        };
        sums.iter().map(mean).collect()
    }
}
