//! The ARD covariance `c(x, b) = σ exp(−½ Σ_d (x_d − b_d)² / l_d)` between points and pseudo inputs.
//!
//! The square is multiplied out, so that all that joins a point and an input is a product of matrices.

use faer::{Mat, MatRef};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::GpGradient;
use crate::math::columns::Columns;
use crate::math::lanes::{Block, dot, exp, exp_in_place, load, splat, vectorised};
use crate::math::linear::{multiply, product};

#[derive(Debug, Clone)]
pub(crate) struct Kernel {
    /// The pseudo inputs `B`, one after another.
    pub pseudo: Vec<f64>,
    /// `1 / l_d`
    pub precision: Vec<f64>,
    pub sigma: f64,
}

impl Kernel {
    /// Dimensions × pseudo inputs.
    fn inputs(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.pseudo, self.precision.len(), self.pseudo.len() / self.precision.len())
    }

    /// Fills `covariance` (points × pseudo inputs).
    pub fn covariance(&self, points: &Columns, covariance: &mut Columns) {
        let (dimensions, inputs) = self.inputs().shape();
        let weighted: Vec<f64> = self.pseudo.iter().zip(self.precision.iter().cycle()).map(|(b, p)| b * p).collect();
        covariance.reshape(points.rows(), inputs);
        multiply(
            covariance.matrix_mut(),
            points.matrix(),
            MatRef::from_column_major_slice(&weighted, dimensions, inputs),
        );
        vectorised!(from_products(self, &weighted, points, covariance));
    }

    /// The same where the points are the pseudo `inputs` themselves. This matrix is inverted and nearly singular, so it
    /// cannot bear the rounding of a square that is multiplied out.
    pub fn among_inputs(&self, inputs: &Columns, covariance: &mut Columns) {
        covariance.reset(inputs.rows(), inputs.rows());
        for (input, pseudo) in self.pseudo.chunks_exact(self.precision.len()).enumerate() {
            for (dimension, (centre, precision)) in pseudo.iter().zip(&self.precision).enumerate() {
                let terms = covariance.column_mut(input).iter_mut().zip(inputs.column(dimension));
                terms.for_each(|(exponent, x)| *exponent -= 0.5 * precision * (x - centre) * (x - centre));
            }
        }
        exp_in_place(covariance.numbers_mut());
        covariance.numbers_mut().iter_mut().for_each(|value| *value *= self.sigma);
    }

    /// Takes the slopes with respect to each log covariance back to the points and to the kernel.
    pub fn backpropagate(&self, points: &Columns, slopes: &Columns, d_points: &mut Columns, to: &mut GpGradient) {
        let (count, inputs) = (points.rows(), self.inputs());
        let [x, by_pair] = [points, slopes].map(|table| table.matrix().subrows(0, count));
        let on_points: Mat<f64> = product(by_pair, inputs.transpose());
        let on_inputs: Mat<f64> = product(by_pair.transpose(), x);
        let (mut by_point, ones) = (Vec::new(), vec![1.0; count]);
        slopes.row_totals(&mut by_point);
        let by_input: Vec<f64> = (0..slopes.width()).map(|input| dot(slopes.column(input), &ones)).collect();
        let mut pulls = ones;
        for (dimension, &precision) in self.precision.iter().enumerate() {
            let x = points.column(dimension);
            let terms = on_points.col_as_slice(dimension).iter().zip(x).zip(&by_point);
            pulls.iter_mut().zip(terms).for_each(|(pull, ((sum, x), total))| *pull = precision * (sum - total * x));
            d_points.column_mut(dimension).iter_mut().zip(&pulls).for_each(|(slope, pull)| *slope += pull);
            // Stretching a length is shrinking all points and inputs along it.
            let mut stretch = dot(&pulls, x);
            for (input, (sum, total)) in on_inputs.col_as_slice(dimension).iter().zip(&by_input).enumerate() {
                let centre = inputs[(dimension, input)];
                let pull = precision * (sum - total * centre);
                to.pseudo[input * self.precision.len() + dimension] += pull;
                stretch += pull * centre;
            }
            to.log_lengths[dimension] -= 0.5 * stretch;
        }
        to.log_sigma += by_input.iter().sum::<f64>();
    }
}

/// Turns the products of the points and the `weighted` inputs into covariances.
#[simd]
fn from_products<S: Simd>(simd: S, kernel: &Kernel, weighted: &[f64], points: &Columns, products: &mut Columns) {
    let mut halves = vec![Block::default(); products.blocks(0).len()];
    for (dimension, &precision) in kernel.precision.iter().enumerate() {
        for (half, x) in halves.iter_mut().zip(points.blocks(dimension)) {
            *half = (load(simd, x) * (0.5 * precision)).mul_add(load(simd, x), load(simd, half)).to_array();
        }
    }
    let [inputs, weighted] = [&kernel.pseudo, weighted].map(|all| all.chunks_exact(kernel.precision.len()));
    for (input, (pseudo, weighted)) in inputs.zip(weighted).enumerate() {
        let own = 0.5 * pseudo.iter().zip(weighted).map(|(a, b)| a * b).sum::<f64>();
        for (block, half) in products.blocks_mut(input).iter_mut().zip(&halves) {
            let exponent = load(simd, block) - load(simd, half) - splat(simd, own);
            *block = (exp(simd, exponent) * kernel.sigma).to_array();
        }
    }
}
