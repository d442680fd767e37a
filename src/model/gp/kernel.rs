//! The ARD covariance `c(x, b) = σ exp(−½ Σ_d (x_d − b_d)² / l_d)` between points and pseudo inputs.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::GpGradient;
use crate::math::columns::Columns;
use crate::math::lanes::{add_to, exp, load, splat, vectorised};

#[derive(Debug, Clone)]
pub(crate) struct Kernel {
    /// The pseudo inputs `B`, one after another.
    pub pseudo: Vec<f64>,
    /// `1 / l_d`
    pub precision: Vec<f64>,
    pub sigma: f64,
}

impl Kernel {
    /// Fills `covariance` (points × pseudo inputs).
    pub fn covariance(&self, points: &Columns, covariance: &mut Columns) {
        covariance.reshape(points.rows(), self.pseudo.len() / self.precision.len());
        vectorised!(fill(self, points, covariance));
    }

    /// Takes the slopes with respect to each log covariance back to the points and to the kernel.
    pub fn backpropagate(&self, points: &Columns, slopes: &Columns, d_points: &mut Columns, to: &mut GpGradient) {
        vectorised!(backpropagate(self, points, slopes, d_points, to));
    }
}

#[simd]
fn fill<S: Simd>(simd: S, kernel: &Kernel, points: &Columns, covariance: &mut Columns) {
    for (input, pseudo) in kernel.pseudo.chunks_exact(kernel.precision.len()).enumerate() {
        let column = covariance.blocks_mut(input);
        column.fill(Default::default());
        for (dimension, (&centre, &precision)) in pseudo.iter().zip(&kernel.precision).enumerate() {
            for (exponent, x) in column.iter_mut().zip(points.blocks(dimension)) {
                let gap = load(simd, x) - centre;
                *exponent = (gap * gap).mul_add(-0.5 * precision, load(simd, exponent)).to_array();
            }
        }
        for block in column {
            *block = (exp(simd, load(simd, block)) * kernel.sigma).to_array();
        }
    }
}

#[simd]
fn backpropagate<S: Simd>(
    simd: S,
    kernel: &Kernel,
    points: &Columns,
    slopes: &Columns,
    d_points: &mut Columns,
    to: &mut GpGradient,
) {
    let dimensions = kernel.precision.len();
    for (dimension, &precision) in kernel.precision.iter().enumerate() {
        let mut d_length = splat(simd, 0.0);
        let x = points.blocks(dimension);
        let d_x = d_points.blocks_mut(dimension);
        for input in 0..slopes.width() {
            let centre = kernel.pseudo[input * dimensions + dimension];
            let mut d_centre = splat(simd, 0.0);
            let mut stretch = splat(simd, 0.0);
            for ((x, d_x), slope) in x.iter().zip(&mut *d_x).zip(slopes.blocks(input)) {
                let gap = load(simd, x) - centre;
                let pull = load(simd, slope) * gap * precision;
                add_to(simd, d_x, -pull);
                d_centre += pull;
                stretch += pull * gap;
            }
            to.pseudo[input * dimensions + dimension] += d_centre.reduce_sum();
            d_length += stretch;
        }
        to.log_lengths[dimension] += 0.5 * d_length.reduce_sum();
    }
    let mut d_sigma = splat(simd, 0.0);
    for input in 0..slopes.width() {
        for slope in slopes.blocks(input) {
            d_sigma += load(simd, slope);
        }
    }
    to.log_sigma += d_sigma.reduce_sum();
}
