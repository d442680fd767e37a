//! What time does to the background, held fixed between two rounds of fitting the levels.

use rayon::prelude::*;

use crate::events::Tensor;
use crate::model::background::Exposure;
use crate::model::levels::Estimate;

pub(super) struct Timing {
    pub estimate: Estimate,
    /// For each event: the factor on its background, and its slot.
    pub factors: Vec<f32>,
    pub slots: Vec<u8>,
    /// For each slot: its events, and the integral of the shared factor.
    pub in_slot: Vec<f64>,
    pub exposure: Vec<f64>,
}

impl Timing {
    pub fn new(estimate: Estimate, events: &Tensor) -> Self {
        let at_events = (0..events.len()).into_par_iter().map(|event| estimate.at(events, event));
        let (factors, slots): (Vec<f32>, Vec<u8>) = at_events.map(|(factor, slot)| (factor as f32, slot as u8)).unzip();
        let exposure = Exposure::new(&estimate.time_levels).between([events.start(), events.end()]);
        let mut in_slot = vec![0.0; exposure.len()];
        slots.iter().for_each(|&slot| in_slot[usize::from(slot)] += 1.0);
        Self { estimate, factors, slots, in_slot, exposure }
    }
}
