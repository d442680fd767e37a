//! What time does to the background, held fixed between two rounds of fitting the levels.

use rayon::prelude::*;

use crate::events::Tensor;
use crate::math::lanes::add_scaled;
use crate::model::background::Exposure;
use crate::model::levels::Estimate;

const EVENTS_PER_TASK: usize = 1 << 14;

pub(super) struct Timing {
    pub estimate: Estimate,
    /// For each slot: its events, and the integral of the shared factor.
    pub in_slot: Vec<f64>,
    pub exposure: Vec<f64>,
}

impl Timing {
    pub fn new(estimate: Estimate, events: &Tensor) -> Self {
        let levels = &estimate.time_levels;
        let exposure = Exposure::new(levels).between([events.start(), events.end()]);
        let count = |times: &[f64]| {
            let mut counts = vec![0.0; exposure.len()];
            times.iter().for_each(|&time| counts[levels.slot(0, levels.position(time).0.cell)] += 1.0);
            counts
        };
        let parts: Vec<Vec<f64>> = events.times().par_chunks(EVENTS_PER_TASK).map(count).collect();
        let mut in_slot = vec![0.0; exposure.len()];
        parts.iter().for_each(|part| add_scaled(&mut in_slot, 1.0, part));
        Self { estimate, in_slot, exposure }
    }
}
