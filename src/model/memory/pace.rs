//! Time as memory feels it: fast in busy hours, slow at night, and still where nothing was observed.

use std::fmt;

use std::sync::Arc;

use crate::model::term::TermCurve;
use crate::model::unobserved::observed_only;

/// A multiple of a curve, which is 0 in the spans that were not observed.
pub(crate) struct ObservedCurve {
    curve: Box<dyn TermCurve>,
    factor: f64,
}

/// A rate with the mean 1. Its integral is paced time.
pub(crate) type Pace = ObservedCurve;

impl ObservedCurve {
    pub(super) fn new(curve: Box<dyn TermCurve>, factor: f64, unobserved: &[[f64; 2]]) -> Self {
        Self { curve: observed_only(curve, &Arc::from(unobserved)), factor }
    }

    /// The curve over its mean from time 0 to `end`.
    pub(super) fn with_mean_one(curve: Box<dyn TermCurve>, end: f64, unobserved: &[[f64; 2]]) -> Self {
        let unscaled = Self::new(curve, 1.0, unobserved);
        let missed: f64 = unobserved.iter().map(|span| span[1].clamp(0.0, end) - span[0].clamp(0.0, end)).sum();
        let factor = (end - missed) / unscaled.between(0.0, end);
        Self { factor: if factor.is_normal() { factor } else { 1.0 }, ..unscaled }
    }

    /// What the curve was multiplied by.
    pub(super) fn factor(&self) -> f64 {
        self.factor
    }

    pub fn at(&self, time: f64) -> f64 {
        self.factor * self.curve.rate(time)
    }

    pub fn cumulative(&self, time: f64) -> f64 {
        self.factor * self.curve.cumulative(time)
    }

    pub fn between(&self, start: f64, end: f64) -> f64 {
        self.cumulative(end) - self.cumulative(start)
    }
}

impl fmt::Debug for ObservedCurve {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("ObservedCurve").field("factor", &self.factor).finish_non_exhaustive()
    }
}
