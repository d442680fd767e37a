//! Keeps the spans that were not observed out of every integral.

use std::sync::Arc;

use super::term::{HeldLevel, OffspringSum, TermCurve};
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

    fn foreseen(&self, edges: &[f64], level: HeldLevel) -> Vec<f64> {
        let observed_share = |span: &[f64]| {
            let whole = self.curve.cumulative(span[1]) - self.curve.cumulative(span[0]);
            if whole > 0.0 { (self.cumulative(span[1]) - self.cumulative(span[0])) / whole } else { 0.0 }
        };
        let foreseen = self.curve.foreseen(edges, level);
        foreseen.iter().zip(edges.windows(2)).map(|(count, span)| count * observed_share(span)).collect()
    }

    fn add_offspring(&self, event: usize, scales: &mut [OffspringSum]) {
        self.curve.add_offspring(event, scales);
    }

    fn pending(&self, time: f64, scales: &mut [f64]) {
        self.curve.pending(time, scales);
    }
}
