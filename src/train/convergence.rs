//! When the steps at the full rate have done what they can.
//!
//! The bound then only jitters. What is left to gain comes from letting the steps shrink, so that begins at once.

use crate::math::stats::mean;

/// The bound is compared between two stretches of so many epochs, since one epoch's is noisy.
const STRETCH: usize = 2;
/// In nats per event, from one stretch to the next.
const LEAST_GAIN: f64 = 0.01;
/// An epoch sees under half of so many events, and their rarer entities need longer to settle.
const MANY_EVENTS: usize = 100_000;

/// Follows the bound of the training events. The held-out ones have no say.
pub(super) struct Convergence {
    events: usize,
    this_epoch: Vec<f64>,
    epochs: Vec<f64>,
}

impl Convergence {
    pub fn new(events: usize) -> Self {
        Self { events, this_epoch: Vec::new(), epochs: Vec::new() }
    }

    /// How long the rest of the schedule takes, once the bound has converged.
    pub fn cooling_epochs(&self) -> usize {
        if self.events < MANY_EVENTS { 8 } else { 11 }
    }

    /// Takes a step's bound, and says whether this ends an epoch after which the bound has stopped rising.
    pub fn has_come(&mut self, bound: f64, ends_epoch: bool) -> bool {
        self.this_epoch.push(bound / self.events as f64);
        if !ends_epoch {
            return false;
        }
        self.epochs.push(mean(&std::mem::take(&mut self.this_epoch)));
        // The first epoch only eases in.
        let Some(latest) = self.epochs[1..].last_chunk::<{ 2 * STRETCH }>() else { return false };
        mean(&latest[STRETCH..]) - mean(&latest[..STRETCH]) < LEAST_GAIN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn epochs_until_converged(bound: impl Fn(f64) -> f64) -> Option<u32> {
        let mut convergence = Convergence::new(1000);
        (1..=2500)
            .find(|step| convergence.has_come(1000.0 * bound(f64::from(*step) / 100.0), step % 100 == 0))
            .map(|step| step / 100)
    }

    #[test]
    fn a_bound_converges_once_it_stops_rising() {
        assert_eq!(epochs_until_converged(|_| -5.0), Some(5));
        assert_eq!(epochs_until_converged(|epoch| 0.1 * epoch.min(8.0)), Some(12));
        assert_eq!(epochs_until_converged(|epoch| 0.01 * epoch), None);
    }
}
