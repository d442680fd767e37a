//! Keeps the spans that were not observed out of every integral.

use std::sync::Arc;

use super::term::TermCurve;
use crate::math::stats::running_totals;

/// The same curve, but 0 within `spans`, which are in order.
pub(super) fn observed_only(curve: Box<dyn TermCurve>, spans: &Arc<[[f64; 2]]>) -> Box<dyn TermCurve> {
    if spans.is_empty() {
        return curve;
    }
    let skipped = running_totals(spans.iter().map(|&[start, end]| curve.cumulative(end) - curve.cumulative(start)));
    Box::new(Observed { curve, spans: spans.clone(), skipped })
}

struct Observed {
    curve: Box<dyn TermCurve>,
    spans: Arc<[[f64; 2]]>,
    /// The curve's integral over the first so many spans.
    skipped: Vec<f64>,
}

impl Observed {
    /// The number of spans that end before `time`, and the start of the one that holds it.
    fn place(&self, time: f64) -> (usize, Option<f64>) {
        let passed = self.spans.partition_point(|span| span[1] <= time);
        (passed, self.spans.get(passed).map(|span| span[0]).filter(|&start| start < time))
    }
}

impl TermCurve for Observed {
    fn rate(&self, time: f64) -> f64 {
        if self.place(time).1.is_some() { 0.0 } else { self.curve.rate(time) }
    }

    fn cumulative(&self, time: f64) -> f64 {
        let (passed, stopped) = self.place(time);
        self.curve.cumulative(stopped.unwrap_or(time)) - self.skipped[passed]
    }
}
