//! A control variate for the slots' levels.
//!
//! Their slopes mostly count the batch's events in each slot, which is noisy. Levels that jitter make
//! the background a poor guide, and follow-ups then take over its job. The true counts are known, so
//! the batch's error in them can be taken out without changing the bound's mean.

use super::batch_part::BatchPart;

pub(super) struct CountControlVariate {
    /// A running mean of the background's share in earlier steps: how much an event counts for.
    share: f64,
    /// The latest step with its own share, which would bias that step.
    latest: Option<(usize, f64)>,
}

impl CountControlVariate {
    pub fn new() -> Self {
        Self { share: 0.7, latest: None }
    }

    /// A term with mean 0 to add to the bound. Adds its slopes to those of the whole `batch`.
    pub fn control(&mut self, batch: &mut BatchPart, in_slot: &[f64], slot_levels: &[f64], step: usize) -> f64 {
        let share = batch.d_slot.iter().sum::<f64>() / batch.in_slot.iter().sum::<f64>();
        if let Some((_, earlier)) =
            self.latest.replace((step, share)).filter(|latest| latest.0 != step && latest.1.is_finite())
        {
            self.share += 0.05 * (earlier - self.share);
        }
        let slots = in_slot.iter().zip(&batch.in_slot).zip(slot_levels).zip(&mut batch.d_slot);
        let terms = slots.map(|(((all, sampled), level), slope)| {
            *slope += self.share * (all - sampled);
            self.share * (all - sampled) * level.ln()
        });
        terms.sum()
    }
}
