//! How far the map is trusted, as learned from events that it was not fitted to.
//!
//! The map's weights come from its own training events, which flatter it. So the rate is a blend of
//! memory with the map and memory alone, which held-out events move once they have been scored.

/// The blend is judged anew after this many events, or after a quarter more than it has seen.
const LEAST_BLOCK: usize = 8;
/// It is judged by the last so many.
const RECALLED: usize = 20_000;

/// The weight of memory with the map. The rest goes to memory alone.
#[derive(Debug, Clone, Default)]
pub(crate) struct Trust {
    /// Times in order, each with the weight that holds after it. Before the first it is a half.
    pub steps: Vec<[f64; 2]>,
}

impl Trust {
    /// How many steps were taken before `time`.
    pub(super) fn steps_before(&self, time: f64) -> usize {
        self.steps.partition_point(|step| step[0] < time)
    }

    pub(super) fn after(&self, steps: usize) -> f64 {
        steps.checked_sub(1).map_or(0.5, |last| self.steps[last][1])
    }

    pub(super) fn at(&self, time: f64) -> f64 {
        self.after(self.steps_before(time))
    }

    /// The mean weight over a period.
    pub(super) fn mean(&self, [start, end]: [f64; 2]) -> f64 {
        (0..1000).map(|part| self.at(start + (end - start) * (f64::from(part) + 0.5) / 1000.0)).sum::<f64>() / 1000.0
    }
}

#[derive(Default)]
pub(super) struct OnlineMixtureWeight {
    pub trust: Trust,
    /// For each event: the log-likelihood's slope by the weight, as the two rates and the difference of their integrals.
    seen: Vec<[f64; 3]>,
    judged: usize,
}

impl OnlineMixtureWeight {
    /// Takes an event's `rates`, with the map and without, and their `integrals` since the event before.
    pub fn learn(&mut self, time: f64, rates: [f64; 2], integrals: [f64; 2]) {
        self.seen.push([rates[0], rates[1], integrals[0] - integrals[1]]);
        if self.seen.len() < self.judged + LEAST_BLOCK.max(self.judged / 4) {
            return;
        }
        self.judged = self.seen.len();
        let recalled = &self.seen[self.judged.saturating_sub(RECALLED)..];
        let [mut low, mut high] = [0.0, 1.0];
        for _ in 0..12 {
            let weight: f64 = (low + high) / 2.0;
            let slope = |&[with, without, cost]: &[f64; 3]| {
                (with - without) / (without + weight * (with - without)).max(1e-300) - cost
            };
            // The prior is one event on either side.
            let rises = recalled.iter().map(slope).sum::<f64>() + 1.0 / weight > 1.0 / (1.0 - weight);
            *(if rises { &mut low } else { &mut high }) = weight;
        }
        self.trust.steps.push([time, (low + high) / 2.0]);
    }
}
