//! How format 1 spreads tied times. A file holds only the seed, so these draws are part of the format,
//! and no crate's update may move them.

use super::Clock;
use crate::events::delayed_in_order;

/// A log's events in the order of their model times.
pub struct Spread {
    pub times: Vec<f64>,
    /// Each event's place in the log.
    pub source: Vec<u32>,
}

/// Moves each of the sorted `recorded` times to a uniform place within its step of the clock. The first
/// `boundary` events stay the first.
pub fn spread(recorded: &[f64], clock: Clock, resolution: f64, boundary: usize, seed: u64) -> Spread {
    let unit = if clock == Clock::Unitless { 1.0 } else { 3600.0 };
    let step = resolution / unit;
    let seed = b"spread".iter().fold(seed, |seed, &byte| Xoshiro::new(seed).draw().wrapping_add(byte.into()));
    let mut stream = Xoshiro::new(seed);
    let recorded = recorded.iter().map(|time| (time - recorded[0]) / unit);
    let (times, source) = delayed_in_order(recorded, || step * stream.uniform(), boundary);
    Spread { times, source }
}

/// Blackman and Vigna's xoshiro256++, seeded by SplitMix64.
struct Xoshiro([u64; 4]);

impl Xoshiro {
    fn new(mut seed: u64) -> Self {
        Self([(); 4].map(|()| {
            seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            mixed ^ (mixed >> 31)
        }))
    }

    fn draw(&mut self) -> u64 {
        let state = &mut self.0;
        let drawn = state[0].wrapping_add(state[3]).rotate_left(23).wrapping_add(state[0]);
        let shifted = state[1] << 17;
        state[2] ^= state[0];
        state[3] ^= state[1];
        state[1] ^= state[2];
        state[0] ^= state[3];
        state[2] ^= shifted;
        state[3] = state[3].rotate_left(45);
        drawn
    }

    /// On [0, 1), from the top 53 bits.
    fn uniform(&mut self) -> f64 {
        (self.draw() >> 11) as f64 / (1u64 << 53) as f64
    }
}
