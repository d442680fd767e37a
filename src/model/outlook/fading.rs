//! The fading counts of some events, at any moment.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::math::lanes::{LANES, exp, load, splat, vectorised};
use crate::model::memory::{ByScale, Ladder};

/// The counts are kept at every this many events.
const CHECKPOINT: usize = 16;

pub(super) struct Fading {
    ladder: Ladder,
    /// Paced, and in order.
    pub times: Vec<f64>,
    /// Just after the first event of each stretch.
    checkpoints: Vec<ByScale>,
}

impl Fading {
    pub fn new(ladder: Ladder, times: Vec<f64>) -> Self {
        Self { checkpoints: vectorised!(checkpoints(ladder.rates, &times)), ladder, times }
    }

    /// The counts of the first so many `events`, at a `time` after them.
    pub fn of_first(&self, events: usize, time: f64) -> ByScale {
        let Some(last) = events.checked_sub(1) else { return ByScale::default() };
        let since = &self.times[last - last % CHECKPOINT..events];
        let add = |counts: ByScale, pair: &[f64]| counts.faded(self.ladder.decay(pair[1] - pair[0])) + 1.0;
        let counts = since.windows(2).fold(self.checkpoints[last / CHECKPOINT], add);
        counts.faded(self.ladder.decay(time - self.times[last]))
    }
}

#[simd]
fn checkpoints<S: Simd>(simd: S, rates: ByScale, times: &[f64]) -> Vec<ByScale> {
    let rates = rates.0.as_chunks::<LANES>().0;
    let mut counts = [splat(simd, 0.0); 2];
    let mut checkpoints = Vec::with_capacity(times.len().div_ceil(CHECKPOINT));
    for (event, &time) in times.iter().enumerate() {
        let gap = time - times[event.saturating_sub(1)];
        for (counts, rates) in counts.iter_mut().zip(rates) {
            *counts = counts.mul_add(exp(simd, load(simd, rates) * -gap), 1.0);
        }
        if event.is_multiple_of(CHECKPOINT) {
            let halves = [counts[0].to_array(), counts[1].to_array()];
            checkpoints.push(ByScale(std::array::from_fn(|scale| halves[scale / LANES][scale % LANES])));
        }
    }
    checkpoints
}
