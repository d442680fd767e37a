//! Which events or entries a step looks at.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::math::random::Seed;

/// Goes through all items once an epoch, in a new random order each time.
#[derive(Debug)]
pub(super) struct Shuffled {
    order: Vec<u32>,
    epoch: Option<usize>,
    pub batches: usize,
    seed: Seed,
}

impl Shuffled {
    pub fn new(items: usize, batch: usize, seed: Seed) -> Self {
        Self { order: vec![0; items], epoch: None, batches: items.div_ceil(batch), seed: seed.of("shuffle") }
    }

    /// A step's items, and the weight that scales their sum up to that of all items.
    pub fn batch(&mut self, step: usize) -> (&[u32], f64) {
        let epoch = step / self.batches;
        let batch = step % self.batches;
        let items = self.order.len();
        if self.epoch.replace(epoch) != Some(epoch) {
            self.order.iter_mut().zip(0..).for_each(|(item, index)| *item = index);
            self.order.shuffle(&mut self.seed.at(epoch).rng());
        }
        let chosen = &self.order[batch * items / self.batches..(batch + 1) * items / self.batches];
        (chosen, items as f64 / chosen.len() as f64)
    }
}

/// Takes one short run of consecutive events from each of many equal stretches of the log.
///
/// The events of a run share nearly all their parents, which are then fetched once. Every period is
/// in every batch, and golden-ratio steps within a stretch come round to all its runs evenly.
#[derive(Debug)]
pub(super) struct Stratified {
    events: usize,
    run_length: usize,
    phases: Vec<f64>,
}

impl Stratified {
    pub fn new(events: usize, batch: usize, run_length: usize, seed: Seed) -> Self {
        let mut rng = seed.of("strata").rng();
        let strata = (batch / run_length).min(events.div_ceil(run_length));
        Self { events, run_length, phases: (0..strata).map(|_| rng.random()).collect() }
    }

    /// Writes a step's runs, and gives the weight that scales their sum up to that of all events.
    pub fn batch(&self, step: usize, runs: &mut Vec<Range<usize>>) -> f64 {
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let all_runs = self.events.div_ceil(self.run_length);
        let weight = all_runs as f64 / self.phases.len() as f64;
        runs.clear();
        runs.extend(self.phases.iter().enumerate().map(|(stratum, phase)| {
            let position = stratum as f64 + (phase + step as f64 * GOLDEN).fract();
            let first = ((position * weight) as usize).min(all_runs - 1) * self.run_length;
            first..(first + self.run_length).min(self.events)
        }));
        weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_sees_every_item_once() {
        let mut shuffled = Shuffled::new(23, 5, Seed::new(1));
        let mut seen: Vec<u32> = (5..10).flat_map(|step| shuffled.batch(step).0.to_vec()).collect();
        seen.sort_unstable();
        assert_eq!(seen, (0..23).collect::<Vec<_>>());
    }

    #[test]
    fn every_event_has_a_mean_weight_of_one_in_stratified_batches() {
        let batches = Stratified::new(1003, 64, 4, Seed::new(2));
        let mut runs = Vec::new();
        let mut weights = [0.0; 1003];
        for step in 0..4000 {
            let weight = batches.batch(step, &mut runs);
            runs.iter().cloned().flatten().for_each(|event| weights[event] += weight / 4000.0);
        }
        assert!(weights.iter().all(|weight| (weight - 1.0).abs() < 0.02));
    }
}
