//! The weights that turn fading counts into a rate.

use std::ops::{Add, Mul};

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::counts::{ModeSet, STATES};
use super::ladder::{ByScale, SCALES};
use super::reading::{DRAWS, KeyReading, Reading, SHARES, SOURCES};
use crate::math::lanes::vectorised;

/// The map's background and its follow-ups.
pub(super) const MAP_TERMS: usize = 2;

/// The weights of memory, and of the map's terms beside it.
#[derive(Debug, Clone)]
pub(crate) struct Mixture {
    pub memory: Weights,
    /// The background's mean rate, and the factor on the follow-ups.
    pub map: [f64; MAP_TERMS],
}

/// The weights of the keys that are in one state.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct StateWeights<T = f64> {
    /// The events that one count of each source is expected to bring.
    pub sources: [ByScale<T>; SOURCES],
    /// How those events draw their open labels. At each scale these sum to 1.
    pub draws: [ByScale<T>; DRAWS],
}

/// A key's rate at each scale, and the chances that an event of it is copied or drawn mode by mode.
#[derive(Clone, Copy, Default)]
pub(super) struct KeyRate<T = f64> {
    pub rate: ByScale<T>,
    pub copied: ByScale<T>,
    pub open: ByScale<T>,
}

impl<T: Copy + Default + Add<Output = T> + Mul<Output = T>> StateWeights<T> {
    #[inline(always)]
    pub(super) fn apply(&self, key: &KeyReading<T>) -> KeyRate<T> {
        let mut sums = KeyRate::default();
        for source in 0..SOURCES {
            sums.rate += self.sources[source] * key.sources[source];
        }
        for draw in 0..DRAWS {
            sums.copied += self.draws[draw] * key.copied[draw];
            sums.open += self.draws[draw] * key.open[draw];
        }
        sums
    }
}

/// The weights of the keys of one set of modes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SetWeights {
    pub states: [StateWeights; STATES],
    /// For each mode, the blend of its fading shares by which an open label is drawn. Each sums to 1.
    pub blends: Vec<[f64; SHARES]>,
}

impl SetWeights {
    /// The chance that the labels which `set` leaves open are among those with these `shares`.
    pub(super) fn by_mode(&self, set: ModeSet, shares: &[[f64; SHARES]]) -> f64 {
        let open = self.blends.iter().zip(shares).enumerate().filter(|&(mode, _)| !set.has(mode));
        open.map(|(_, (blend, shares))| blend.iter().zip(shares).map(|(a, b)| a * b).sum::<f64>()).product()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Weights {
    /// In the order of [`ModeSet::list`].
    pub sets: Vec<SetWeights>,
}

impl Weights {
    /// Even weights, under which each event brings one more.
    pub(super) fn even(modes: usize, channels: usize) -> Self {
        let sets = ModeSet::list(modes).len();
        let even = |count: usize, place: usize| if place < count { 1.0 / count as f64 } else { 0.0 };
        let draws = 1 + (DRAWS - 1) * channels / (SOURCES - 1);
        let state = StateWeights {
            sources: std::array::from_fn(|source| ByScale::all(even(1 + channels, source) / (sets * SCALES) as f64)),
            draws: std::array::from_fn(|draw| {
                ByScale::all(if draw == 0 { 0.3 } else { 0.7 * even(draws - 1, draw - 1) })
            }),
        };
        let blend = std::array::from_fn(|share| even(SHARES * channels / (SOURCES - 1), share));
        Self { sets: vec![SetWeights { states: [state; STATES], blends: vec![blend; modes] }; sets] }
    }

    pub(super) fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.sets.iter_mut().flat_map(|set| {
            let by_scale = set.states.iter_mut().flat_map(|state| state.sources.iter_mut().chain(&mut state.draws));
            by_scale.flat_map(|weights| &mut weights.0).chain(set.blends.iter_mut().flatten())
        })
    }

    /// The rate in paced time. `sets` is [`ModeSet::list`].
    pub(super) fn rate(&self, sets: &[ModeSet], reading: &Reading) -> f64 {
        vectorised!(rate(self, sets, reading))
    }
}

#[simd]
fn rate<S: Simd>(_: S, weights: &Weights, sets: &[ModeSet], reading: &Reading) -> f64 {
    let mut total = ByScale::default();
    for ((weights, &set), key) in weights.sets.iter().zip(sets).zip(&reading.keys) {
        let sums = weights.states[key.state].apply(key);
        total += sums.rate * (sums.copied + sums.open * weights.by_mode(set, &reading.shares));
    }
    total.sum()
}
