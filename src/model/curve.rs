//! The intensity of a selection over time. The timeline draws it, and the score integrates it.

use super::FittedModel;
use super::term::{Precision, Scope, TermCurve};
use super::unobserved::observed_only;
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::progress::Progress;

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

/// The sum of the terms' curves.
#[derive(Default)]
pub(crate) struct Curve {
    background: Vec<Box<dyn TermCurve>>,
    follow_ups: Vec<Box<dyn TermCurve>>,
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
            if term.decay_times().is_empty() {
                curve.background.push(part);
            } else {
                curve.follow_ups.push(part);
            }
        }
        Ok(curve)
    }
}

impl Curve {
    fn sum(&self, of_term: impl Fn(&dyn TermCurve) -> f64) -> Split {
        Split {
            background: self.background.iter().fold(0.0, |sum, part| sum + of_term(&**part)),
            follow_ups: self.follow_ups.iter().fold(0.0, |sum, part| sum + of_term(&**part)),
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
}
