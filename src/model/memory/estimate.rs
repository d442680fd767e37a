//! Fits the weights by expectation maximisation, on a sample of events.

use std::ops::Range;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::counts::{ModeSet, STATES};
use super::ladder::ByScale;
use super::reading::{DRAWS, KeyReading, PARTNER_SCALES, Reading, SHARES, SOURCES};
use super::weights::{MAP_TERMS, Mixture, StateWeights};
use crate::events::MAX_MODES;
use crate::math::lanes::vectorised;

/// The sample is always cut into this many parts, so that sums do not depend on the thread count.
const PARTS: usize = 2;
pub(super) const ROUNDS: usize = 40;
const LEAST_BATCH: usize = 3000;
/// A state's weights are shrunk towards those of all states as if by this many events.
const PRIOR_EVENTS: f64 = 1.0;
const PRIOR_DRAWS: f64 = 10.0;
/// No weight falls to 0, from where it could never return.
const LEAST_EVENTS: f64 = 0.01;

/// Readings at some events, in single precision, since they are read many times.
pub(super) struct Sample {
    modes: usize,
    keys: Vec<KeyReading<f32>>,
    shares: Vec<ByScale<f32>>,
    map: Vec<[f32; MAP_TERMS]>,
}

/// Numbers so small that a product of them would be subnormal, and slow, become 0.
fn single(value: f64) -> f32 {
    if value > 1e-12 { value as f32 } else { 0.0 }
}

fn padded(shares: &[f64; SHARES]) -> ByScale<f32> {
    ByScale(std::array::from_fn(|share| shares.get(share).map_or(0.0, |&share| single(share))))
}

impl Sample {
    pub fn new(modes: usize, events: usize) -> Self {
        let keys = Vec::with_capacity(events * ModeSet::list(modes).len());
        Self { modes, keys, shares: Vec::with_capacity(events * modes), map: Vec::with_capacity(events) }
    }

    pub fn modes(&self) -> usize {
        self.modes
    }

    /// Adds an event, with the rates of the map's terms in paced time.
    pub fn push(&mut self, reading: &Reading, map: [f64; MAP_TERMS]) {
        // Only ratios of rates matter to the E step. Against a rough guess of the rate they fit single precision.
        let shares = reading.shares.iter().map(|shares| shares.iter().sum::<f64>() / SHARES as f64);
        let entry = reading.keys[reading.keys.len() - 1].sources[1].sum();
        let unit = 1e3 / (reading.keys[0].sources[1].sum() * shares.product::<f64>() + entry).max(1e-200);
        self.keys.extend(reading.keys.iter().map(|key| KeyReading {
            state: key.state,
            sources: key.sources.map(|source| source.map(|rate| single((rate * unit).min(1e25)))),
            copied: key.copied.map(single),
            open: key.open.map(single),
        }));
        self.shares.extend(reading.shares.iter().map(padded));
        self.map.push(map.map(|rate| single((rate * unit).min(1e25))));
    }

    pub fn len(&self) -> usize {
        self.map.len()
    }
}

/// The weights in single precision, or the slopes of the sample's log-likelihood by them.
#[derive(Clone)]
struct Packed {
    states: Vec<StateWeights<f32>>,
    blends: Vec<ByScale<f32>>,
    map: [f32; MAP_TERMS],
}

impl Packed {
    fn new(mixture: &Mixture) -> Self {
        let sets = &mixture.memory.sets;
        let state = |state: &StateWeights| StateWeights {
            sources: state.sources.map(|weights| weights.map(single)),
            draws: state.draws.map(|weights| weights.map(single)),
        };
        Self {
            states: sets.iter().flat_map(|set| &set.states).map(state).collect(),
            blends: sets.iter().flat_map(|set| &set.blends).map(padded).collect(),
            map: mixture.map.map(single),
        }
    }

    fn zeroed(&self) -> Self {
        Self {
            states: vec![StateWeights::default(); self.states.len()],
            blends: vec![ByScale::default(); self.blends.len()],
            map: [0.0; MAP_TERMS],
        }
    }

    fn plus(mut self, other: Self) -> Self {
        for (own, other) in self.states.iter_mut().zip(other.states) {
            own.sources.iter_mut().zip(other.sources).for_each(|(own, other)| *own += other);
            own.draws.iter_mut().zip(other.draws).for_each(|(own, other)| *own += other);
        }
        self.blends.iter_mut().zip(other.blends).for_each(|(own, other)| *own += other);
        self.map.iter_mut().zip(other.map).for_each(|(own, other)| *own += other);
        self
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, numbers: &ByScale<f32>) -> f32x16<S> {
    f32x16::load_array_ref(simd, &numbers.0)
}

/// `sum += a · b`
#[inline(always)]
fn add_product<S: Simd>(simd: S, sum: &mut ByScale<f32>, a: f32x16<S>, b: f32x16<S>) {
    sum.0 = a.mul_add(b, load(simd, sum)).to_array();
}

/// The E step: the rate and its slopes, at each of `events`.
#[simd]
fn add_slopes<S: Simd>(simd: S, evidence: &Evidence, events: &[usize], at: &Packed, to: &mut Packed) {
    let Evidence { sets, sample, channels, .. } = evidence;
    let modes = at.blends.len() / sets.len();
    let sources = SOURCES.min(1 + channels);
    let draws = DRAWS.min(1 + channels * PARTNER_SCALES.len());
    let zero = f32x16::splat(simd, 0.0);
    let mut parts = vec![([zero; 3], 0.0, [0.0; MAX_MODES]); sets.len()];
    for &event in events {
        let keys = &sample.keys[event * sets.len()..][..sets.len()];
        let shares = &sample.shares[event * modes..][..modes];
        let mut rates = zero;
        for (table, (key, (sums, by_mode, blended))) in keys.iter().zip(&mut parts).enumerate() {
            *by_mode = 1.0;
            for mode in 0..modes {
                if !sets[table].has(mode) {
                    blended[mode] =
                        (load(simd, &at.blends[table * modes + mode]) * load(simd, &shares[mode])).reduce_sum();
                    *by_mode *= blended[mode];
                }
            }
            let weights = &at.states[table * STATES + key.state];
            let [mut rate, mut copied, mut open] = [zero; 3];
            for source in 0..sources {
                rate = load(simd, &weights.sources[source]).mul_add(load(simd, &key.sources[source]), rate);
            }
            for draw in 0..draws {
                copied = load(simd, &weights.draws[draw]).mul_add(key.copied[draw], copied);
                open = load(simd, &weights.draws[draw]).mul_add(key.open[draw], open);
            }
            let chance = open.mul_add(*by_mode, copied);
            rates = rate.mul_add(chance, rates);
            *sums = [rate, chance, open];
        }
        let map = sample.map[event];
        let rate = rates.reduce_sum() + at.map[0] * map[0] + at.map[1] * map[1];
        if rate < 1e-12 {
            continue;
        }
        let slope = 1.0 / rate;
        to.map = [to.map[0] + map[0] * slope, to.map[1] + map[1] * slope];
        for (table, (key, &([rate, chance, open], by_mode, blended))) in keys.iter().zip(&parts).enumerate() {
            let state = &mut to.states[table * STATES + key.state];
            let d_chance = rate * slope;
            for source in 0..sources {
                add_product(simd, &mut state.sources[source], load(simd, &key.sources[source]), chance * slope);
            }
            if table + 1 == sets.len() {
                // A whole entry leaves no label open.
                break;
            }
            for draw in 0..draws {
                let chance = f32x16::splat(simd, key.copied[draw] + key.open[draw] * by_mode);
                add_product(simd, &mut state.draws[draw], d_chance, chance);
            }
            let drawn = (d_chance * open).reduce_sum() * by_mode;
            for mode in 0..modes {
                if !sets[table].has(mode) && drawn > 1e-12 {
                    let slope = f32x16::splat(simd, drawn / blended[mode]);
                    add_product(simd, &mut to.blends[table * modes + mode], load(simd, &shares[mode]), slope);
                }
            }
        }
    }
}

/// What the weights are fitted to.
pub(super) struct Evidence {
    pub sets: Vec<ModeSet>,
    pub channels: usize,
    pub sample: Sample,
    /// The events of the period that the sample stands for.
    pub events: f64,
    /// The integral of each source over that period, by table and state.
    pub exposure: Vec<[[ByScale; SOURCES]; STATES]>,
    pub map_exposure: [f64; MAP_TERMS],
}

impl Evidence {
    /// Takes some of the [`ROUNDS`] from `mixture`. Early ones see a part of the sample, and momentum hurries them on.
    pub fn climb(&self, mut mixture: Mixture, rounds: Range<usize>) -> Mixture {
        let mut previous = mixture.clone();
        for round in rounds.clone() {
            let stride = (self.sample.len() / LEAST_BATCH).clamp(1, (ROUNDS - round).div_ceil(2));
            let events: Vec<usize> = (round % stride..self.sample.len()).step_by(stride).collect();
            let at = Packed::new(&mixture);
            let part = |events: &[usize]| {
                let mut slopes = at.zeroed();
                vectorised!(add_slopes(self, events, &at, &mut slopes));
                slopes
            };
            let parts: Vec<Packed> = events.par_chunks(events.len().div_ceil(PARTS).max(1)).map(part).collect();
            let slopes = parts.into_iter().fold(at.zeroed(), Packed::plus);
            self.maximise(&mut mixture, &slopes, events.len() as f64 / self.events);
            let earlier = std::mem::replace(&mut previous, mixture.clone());
            if (rounds.start + 1..ROUNDS - 2).contains(&round) {
                mixture.go_on_from(&earlier);
            }
        }
        mixture
    }

    /// The M step, from the slopes at a `sampled` share of the events. Each state is shrunk towards all together.
    fn maximise(&self, mixture: &mut Mixture, slopes: &Packed, sampled: f64) {
        for term in 0..MAP_TERMS {
            let events =
                mixture.map[term] * f64::from(slopes.map[term]) + LEAST_EVENTS * f64::from(mixture.map[term] > 0.0);
            mixture.map[term] = events / (sampled * self.map_exposure[term]);
        }
        let modes = slopes.blends.len() / self.sets.len();
        for (table, set) in mixture.memory.sets.iter_mut().enumerate() {
            let state_slopes = &slopes.states[table * STATES..][..STATES];
            for source in 0..=self.channels {
                let events: [ByScale; STATES] = std::array::from_fn(|state| {
                    set.states[state].sources[source] * state_slopes[state].sources[source].map(f64::from)
                });
                let exposure = self.exposure[table].map(|state| state[source] * sampled);
                let pooled =
                    (total(&events) + LEAST_EVENTS).zip(total(&exposure) + 1.0, |events, exposure| events / exposure);
                for (state, weights) in set.states.iter_mut().enumerate() {
                    let expected = exposure[state] * pooled + PRIOR_EVENTS;
                    weights.sources[source] = pooled * (events[state] + PRIOR_EVENTS).zip(expected, |a, b| a / b);
                }
            }
            let events: [[ByScale; DRAWS]; STATES] = std::array::from_fn(|state| {
                std::array::from_fn(|draw| {
                    set.states[state].draws[draw] * state_slopes[state].draws[draw].map(f64::from)
                })
            });
            let pooled: [ByScale; DRAWS] = std::array::from_fn(|draw| total(&events.map(|state| state[draw])));
            let is_used = |draw: usize| draw <= self.channels * PARTNER_SCALES.len();
            let overall: [f64; DRAWS] = std::array::from_fn(|draw| pooled[draw].sum() + f64::from(is_used(draw)));
            let sum: f64 = overall.iter().sum();
            let pooled = normalised(std::array::from_fn(|draw| pooled[draw] + overall[draw] / sum));
            for (weights, events) in set.states.iter_mut().zip(events) {
                weights.draws = normalised(std::array::from_fn(|draw| events[draw] + pooled[draw] * PRIOR_DRAWS));
            }
            for (blend, slopes) in set.blends.iter_mut().zip(&slopes.blends[table * modes..]) {
                let events = |share: usize| {
                    blend[share] * f64::from(slopes.0[share]) + LEAST_EVENTS * f64::from(blend[share] > 0.0)
                };
                *blend = std::array::from_fn(events);
                *blend = blend.map(|events| events / blend.iter().sum::<f64>());
            }
        }
    }
}

impl Mixture {
    /// Repeats seven eighths of the step from `earlier`, on the scale of logs.
    fn go_on_from(&mut self, earlier: &Self) {
        let on = |now: f64, earlier: f64| {
            let step = (now / earlier.max(1e-300)).clamp(0.3, 3.0) as f32;
            now * f64::from(step / step.sqrt().sqrt().sqrt())
        };
        self.map = std::array::from_fn(|term| on(self.map[term], earlier.map[term]));
        for (set, earlier) in self.memory.sets.iter_mut().zip(&earlier.memory.sets) {
            for (state, earlier) in set.states.iter_mut().zip(&earlier.states) {
                state.sources = std::array::from_fn(|source| state.sources[source].zip(earlier.sources[source], on));
                state.draws = normalised(std::array::from_fn(|draw| state.draws[draw].zip(earlier.draws[draw], on)));
            }
            for (blend, earlier) in set.blends.iter_mut().zip(&earlier.blends) {
                *blend = std::array::from_fn(|share| on(blend[share], earlier[share]));
                *blend = blend.map(|weight| weight / blend.iter().sum::<f64>());
            }
        }
    }
}

fn total(parts: &[ByScale]) -> ByScale {
    parts.iter().fold(ByScale::default(), |sum, &part| sum + part)
}

fn normalised(draws: [ByScale; DRAWS]) -> [ByScale; DRAWS] {
    let per_total = total(&draws).map(f64::recip);
    draws.map(|draw| draw * per_total)
}
