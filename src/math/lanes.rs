//! Eight numbers at a time, on the widest instructions that the processor turns out to have.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use fearless_simd_macros::simd;

pub const LANES: usize = 8;

/// Eight numbers in memory.
pub type Block = [f64; LANES];

/// Calls a function whose first argument is a SIMD token, with the best token there is.
macro_rules! vectorised {
    ($function:ident($($argument:expr),* $(,)?)) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => $function(simd, $($argument),*))
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub fn load<S: Simd>(simd: S, block: &Block) -> f64x8<S> {
    f64x8::load_array_ref(simd, block)
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> f64x8<S> {
    f64x8::splat(simd, value)
}

/// `block += value`
#[inline(always)]
pub fn add_to<S: Simd>(simd: S, block: &mut Block, value: f64x8<S>) {
    *block = (load(simd, block) + value).to_array();
}

/// `e^x` to 14 digits. It is 0 below −600, which keeps slow subnormal numbers out of later products.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    // Adding this rounds to a whole number n, and leaves the biased exponent of 2^n in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 12] = {
        let mut terms = [1.0; 12];
        let mut power = 1;
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let rounded = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let rest = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    // Even and odd powers apart, so that two chains of multiplications run side by side.
    let square = rest * rest;
    let mut even = splat(simd, TAYLOR[10]);
    let mut odd = splat(simd, TAYLOR[11]);
    for power in [8, 6, 4, 2, 0] {
        even = even.mul_add(square, TAYLOR[power]);
        odd = odd.mul_add(square, TAYLOR[power + 1]);
    }
    let value = odd.mul_add(rest, even) * f64x8::from_bits(rounded.to_bits() << 52u32);
    let value = x.simd_gt(700.0).select(splat(simd, f64::INFINITY), value);
    x.simd_lt(-600.0).select(splat(simd, 0.0), value)
}

/// Replaces each value by its exponential.
pub fn exp_in_place(values: &mut [f64]) {
    dispatch!(Level::new(), simd => exp_each(simd, values));
}

#[simd]
fn exp_each<S: Simd>(simd: S, values: &mut [f64]) {
    let (blocks, rest) = values.as_chunks_mut::<LANES>();
    for block in blocks {
        *block = exp(simd, load(simd, block)).to_array();
    }
    if rest.is_empty() {
        return;
    }
    let mut last = [0.0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    rest.copy_from_slice(&exp(simd, load(simd, &last)).as_slice()[..rest.len()]);
}

/// `sum += weight · values`
pub fn add_scaled(sum: &mut [f64], weight: f64, values: &[f64]) {
    vectorised!(add_scaled_each(sum, weight, values));
}

#[simd]
fn add_scaled_each<S: Simd>(_: S, sum: &mut [f64], weight: f64, values: &[f64]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

/// The inner product of two equally long lists.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised!(dot_each(a, b))
}

#[simd]
fn dot_each<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (b, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let (a, a_rest) = a.as_chunks::<LANES>();
    let mut sum = splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sum = load(simd, a).mul_add(load(simd, b), sum);
    }
    sum.reduce_sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn vector_exp_matches_the_scalar_one_on_the_best_and_the_plainest_instructions() {
        let mut rng = Seed::new(1).rng();
        for level in [Level::new(), Level::baseline()] {
            for (length, range) in (0..200).zip([1e-3, 1.0, 30.0, 599.0].into_iter().cycle()) {
                let inputs: Vec<f64> = (0..length).map(|_| rng.random_range(-range..range)).collect();
                let mut outputs = inputs.clone();
                dispatch!(level, simd => exp_each(simd, &mut outputs));
                for (x, y) in inputs.iter().zip(outputs) {
                    assert!((y / x.exp() - 1.0).abs() < 2e-14, "exp({x}) = {y}");
                }
            }
        }
    }

    #[test]
    fn vector_exp_keeps_the_edges() {
        let mut values = [f64::NEG_INFINITY, -1e300, 0.0, 1e300, f64::INFINITY, f64::NAN];
        exp_in_place(&mut values);
        assert_eq!(values[..5], [0.0, 0.0, 1.0, f64::INFINITY, f64::INFINITY]);
        assert!(values[5].is_nan());
    }

    #[test]
    fn dot_matches_a_plain_loop_at_any_length() {
        for length in 0..40 {
            let a: Vec<f64> = (0..length).map(f64::from).collect();
            assert_eq!(dot(&a, &a), a.iter().map(|a| a * a).sum::<f64>());
        }
    }
}
