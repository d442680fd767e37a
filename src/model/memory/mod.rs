//! Looking ahead: fading memory of earlier events, mixed with the map. `docs/methods/memory.md` has the mathematics.

mod counts;
mod estimate;
mod exposure;
mod identities;
mod ladder;
mod learn;
mod map;
mod pace;
mod pending;
mod rates;
mod reading;
mod term;
#[cfg(test)]
mod tests;
mod trust;
mod walk;
mod weights;

use std::sync::Arc;

use self::counts::ModeSet;
pub(crate) use self::ladder::Ladder;
pub(crate) use self::learn::AheadScores;
use self::map::MapTerms;
pub(crate) use self::rates::{Question, by_pattern, selection_of};
use self::reading::Reading;
use self::term::Predictor;
pub(crate) use self::trust::Trust;
use self::weights::{MAP_TERMS, Mixture, Weights};
use super::{FittedModel, Support};
use crate::events::{EventLog, Tensor};

/// Memory keeps counts for every key, which for more events than this takes minutes and gigabytes.
const MOST_RECALLED: usize = 750_000;
const LEAST_RECALLED: usize = 120_000;

/// How far memory goes back before the events that it is asked about, in a log with so many `training` events. A larger
/// log needs the room for itself, and has a surer map.
pub(crate) fn recalled_events(training: usize) -> usize {
    (MOST_RECALLED as u64 * MOST_RECALLED as u64 / training.max(MOST_RECALLED) as u64).max(LEAST_RECALLED as u64)
        as usize
}

/// What is fitted of memory. It holds no counts, so it suits any map of the same log, and any events.
#[derive(Debug, Clone)]
pub(crate) struct Memory {
    pub ladder: Ladder,
    /// The two modes that share their entities.
    roles: Option<[usize; 2]>,
    /// The pace has the mean 1 from time 0 to this.
    pub paced_until: f64,
    mixture: Mixture,
    /// The weights of memory without a map.
    alone: Weights,
    pub trust: Trust,
}

impl Memory {
    /// How many numbers [`Memory::weights`] gives.
    pub fn weight_count(modes: usize) -> usize {
        2 * Weights::even(modes, 1).numbers().count() + MAP_TERMS
    }

    /// Every weight, in a fixed order.
    pub fn weights(&self) -> Vec<f64> {
        self.mixture
            .memory
            .clone()
            .numbers()
            .chain(self.alone.clone().numbers())
            .map(|weight| *weight)
            .chain(self.mixture.map)
            .collect()
    }

    /// The inverse of [`Memory::weights`].
    pub fn restore(
        log: &EventLog,
        [shortest, longest]: [f64; 2],
        paced_until: f64,
        weights: &[f64],
        trust: Trust,
    ) -> Self {
        let mut mixture = Mixture { memory: Weights::even(log.modes.len(), 1), map: [0.0; MAP_TERMS] };
        let mut alone = mixture.memory.clone();
        mixture
            .memory
            .numbers()
            .chain(alone.numbers())
            .chain(&mut mixture.map)
            .zip(weights)
            .for_each(|(weight, saved)| *weight = *saved);
        Self { ladder: Ladder::new(shortest, longest), roles: log.same, paced_until, mixture, alone, trust }
    }

    /// Memory's part of the rate at `time`, in paced time.
    fn rate(&self, sets: &[ModeSet], reading: &Reading, time: f64) -> f64 {
        let trust = self.trust.at(time);
        trust * self.mixture.memory.rate(sets, reading) + (1.0 - trust) * self.alone.rate(sets, reading)
    }

    /// The weights of the map's terms at `time`.
    fn map_weights(&self, time: f64) -> [f64; MAP_TERMS] {
        self.mixture.map.map(|weight| weight * self.trust.at(time))
    }
}

impl FittedModel {
    /// The model whose rate uses only earlier events, and which takes events with new labels.
    /// `None` for the paper's models.
    pub fn looking_ahead(&self, memory: &Arc<Memory>, events: &Tensor) -> Option<Self> {
        let map = MapTerms::of(self, events, memory.paced_until)?;
        let predictor = Predictor::new(memory.clone(), map);
        Some(Self::new(self.schema.clone(), self.factors.clone(), Support::All).with(predictor))
    }
}
