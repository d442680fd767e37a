//! The time-rescaling check: on a clock that runs at the model's rate, the waits between events are
//! independent exponentials with mean 1.

use rayon::prelude::*;
use serde::Serialize;

use super::{Grade, Verdict};
use crate::events::Tensor;
use crate::model::{Curve, sample_runs};
use crate::text;

const MOST_GAPS: usize = 50_000;
/// The 95th percentile of Kolmogorov's distribution.
const KOLMOGOROV_95: f64 = 1.358;
/// Enough events show any model to be wrong. Up to this distance it is not wrong by much.
const CLOSE: f64 = 0.03;
const POINTS: usize = 100;

/// The waits between events, against those that the model expects.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GapCheck {
    /// The result.
    pub verdict: Verdict,
    /// How many waits were looked at.
    pub gaps: usize,
    /// The Kolmogorov–Smirnov distance of the rescaled waits from the exponential distribution.
    pub distance: f64,
    /// The distance that a true model exceeds one time in twenty.
    pub limit: f64,
    /// The QQ plot: uniform quantiles, each with that of `1 − exp(−wait)`. Its band is `± limit`.
    pub quantiles: Vec<[f64; 2]>,
}

impl GapCheck {
    pub(super) fn new(curve: &Curve, events: &Tensor) -> Self {
        let rescaled = |run: std::ops::Range<usize>| {
            let waits = curve.expected(&events.times()[run.start - 1..run.end]);
            waits.into_iter().map(|wait| wait.total().max(0.0))
        };
        let mut gaps: Vec<f64> =
            sample_runs(1..events.len(), MOST_GAPS).into_par_iter().flat_map_iter(rescaled).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let count = gaps.len() as f64;
        let mut surplus = 0.0f64;
        let mut lack = 0.0f64;
        for (shorter, gap) in gaps.iter().enumerate() {
            let expected = -(-gap).exp_m1();
            surplus = surplus.max((shorter + 1) as f64 / count - expected);
            lack = lack.max(expected - shorter as f64 / count);
        }
        // Stephens's correction for small samples.
        let distance = surplus.max(lack);
        let limit = KOLMOGOROV_95 / (count.sqrt() + 0.12 + 0.11 / count.sqrt());
        let off = text::percent(distance);
        let verdict = match distance {
            _ if distance <= limit => Verdict::new(Grade::Good, "The waits between events are as the model expects."),
            ..=CLOSE => Verdict::new(
                Grade::Fair,
                format!("The waits leave the band, but by little: at most {off} of them are out of place."),
            ),
            _ if surplus > lack => Verdict::new(
                Grade::Poor,
                format!("Events come in bursts that the model misses: {off} of the waits are too short."),
            ),
            _ => Verdict::new(
                Grade::Poor,
                format!("Events are spaced more evenly than the model expects: {off} of the waits are too long."),
            ),
        };
        let point = |point: usize| {
            let rank = point * (gaps.len() - 1) / POINTS;
            [(rank as f64 + 0.5) / count, -(-gaps[rank]).exp_m1()]
        };
        let quantiles = (0..=POINTS).map(point).collect();
        Self { verdict, gaps: gaps.len(), distance, limit, quantiles }
    }
}
