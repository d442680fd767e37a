//! The mean and variance of `f` at a batch of points, and the way back from their slopes.

use faer::{MatMut, MatRef};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Gp;
use crate::math::columns::Columns;
use crate::math::lanes::{add_scaled, add_to, load, splat, vectorised};
use crate::math::linear::{multiply, multiply_add};

const MEAN: usize = 0;
const VARIANCE: usize = 1;

/// Slopes with respect to each part of a [`Gp`].
#[derive(Debug, Clone, Default)]
pub(crate) struct GpGradient {
    pub pseudo: Vec<f64>,
    pub log_lengths: Vec<f64>,
    pub log_sigma: f64,
    pub log_noise: f64,
    pub alpha: Vec<f64>,
    pub variance_form: Vec<f64>,
}

impl GpGradient {
    pub fn reset(&mut self, gp: &Gp) {
        let sizes = [gp.kernel.pseudo.len(), gp.kernel.precision.len(), gp.size(), gp.size() * gp.size()];
        let parts = [&mut self.pseudo, &mut self.log_lengths, &mut self.alpha, &mut self.variance_form];
        for (part, size) in parts.into_iter().zip(sizes) {
            part.clear();
            part.resize(size, 0.0);
        }
        (self.log_sigma, self.log_noise) = (0.0, 0.0);
    }

    pub fn add(&mut self, other: &Self) {
        add_scaled(&mut self.pseudo, 1.0, &other.pseudo);
        add_scaled(&mut self.log_lengths, 1.0, &other.log_lengths);
        add_scaled(&mut self.alpha, 1.0, &other.alpha);
        add_scaled(&mut self.variance_form, 1.0, &other.variance_form);
        self.log_sigma += other.log_sigma;
        self.log_noise += other.log_noise;
    }
}

/// A batch of points with its working memory. Without a process, `f` is 0 everywhere.
#[derive(Debug, Clone, Default)]
pub(crate) struct Points {
    /// Points × dimensions; the caller fills it.
    pub x: Columns,
    /// The slopes with respect to `x`, after [`Points::backpropagate`].
    pub d_x: Columns,
    moments: Columns,
    slopes: Columns,
    covariance: Columns,
    /// `k Q` on the way forward, and the slopes of `log k` on the way back.
    product: Columns,
    weighted: Columns,
    has_variance: bool,
}

impl Points {
    /// Works out the means alone, which needs no matrix product.
    pub fn predict_means(&mut self, gp: Option<&Gp>) {
        self.has_variance = false;
        self.moments.reset(self.x.rows(), 2);
        self.slopes.reset(self.x.rows(), 2);
        let Some(gp) = gp else { return };
        gp.kernel.covariance(&self.x, &mut self.covariance);
        self.product.reshape(self.x.rows(), gp.size());
        vectorised!(means(gp, self));
    }

    /// Works out the means and the variances.
    pub fn predict(&mut self, gp: Option<&Gp>) {
        self.predict_means(gp);
        let Some(gp) = gp else { return };
        self.has_variance = true;
        let form = MatRef::from_column_major_slice(&gp.variance_form, gp.size(), gp.size());
        multiply(self.product.matrix_mut(), self.covariance.matrix(), form);
        vectorised!(variances(gp, self));
    }

    #[inline]
    pub fn mean(&self, point: usize) -> f64 {
        self.moments[(point, MEAN)]
    }

    /// `log E exp f = m + v/2`
    #[inline]
    pub fn log_expectation(&self, point: usize) -> f64 {
        self.mean(point) + 0.5 * self.moments[(point, VARIANCE)]
    }

    /// Records the objective's slopes with respect to a point's [`Points::mean`] and [`Points::log_expectation`].
    #[inline]
    pub fn set_slopes(&mut self, point: usize, d_mean: f64, d_log_expectation: f64) {
        self.slopes.set_row(point, MEAN, &[d_mean + d_log_expectation, 0.5 * d_log_expectation]);
    }

    pub fn backpropagate(&mut self, gp: Option<&Gp>, to: &mut GpGradient) {
        self.d_x.reset(self.x.rows(), self.x.width());
        let Some(gp) = gp else { return };
        self.weighted.reshape(self.x.rows(), gp.size());
        vectorised!(covariance_slopes(gp, self, to));
        if self.has_variance {
            let form = MatMut::from_column_major_slice_mut(&mut to.variance_form, gp.size(), gp.size());
            multiply_add(form, self.covariance.matrix().transpose(), self.weighted.matrix());
            let d_variance: f64 = self.slopes.column(VARIANCE).iter().sum();
            to.log_sigma += d_variance * gp.kernel.sigma;
            to.log_noise += d_variance * gp.noise;
        }
        gp.kernel.backpropagate(&self.x, &self.product, &mut self.d_x, to);
    }
}

#[simd]
fn means<S: Simd>(simd: S, gp: &Gp, points: &mut Points) {
    let means = points.moments.blocks_mut(MEAN);
    for (input, &alpha) in gp.alpha.iter().enumerate() {
        for (mean, k) in means.iter_mut().zip(points.covariance.blocks(input)) {
            add_to(simd, mean, load(simd, k) * alpha);
        }
    }
}

#[simd]
fn variances<S: Simd>(simd: S, gp: &Gp, points: &mut Points) {
    let variances = points.moments.blocks_mut(VARIANCE);
    variances.as_flattened_mut().fill(gp.kernel.sigma + gp.noise);
    for input in 0..gp.size() {
        let terms = points.covariance.blocks(input).iter().zip(points.product.blocks(input));
        for (variance, (k, kq)) in variances.iter_mut().zip(terms) {
            add_to(simd, variance, load(simd, k) * load(simd, kq));
        }
    }
}

#[simd]
fn covariance_slopes<S: Simd>(simd: S, gp: &Gp, points: &mut Points, to: &mut GpGradient) {
    let slopes = points.slopes.blocks(MEAN).iter().zip(points.slopes.blocks(VARIANCE));
    for (input, &alpha) in gp.alpha.iter().enumerate() {
        let mut d_alpha = splat(simd, 0.0);
        let outputs = points.product.blocks_mut(input).iter_mut().zip(points.weighted.blocks_mut(input));
        for ((k, (d_mean, d_variance)), (product, weighted)) in
            points.covariance.blocks(input).iter().zip(slopes.clone()).zip(outputs)
        {
            let through_mean = load(simd, k) * load(simd, d_mean);
            d_alpha += through_mean;
            let mut slope = through_mean * alpha;
            if points.has_variance {
                let through_variance = load(simd, k) * load(simd, d_variance);
                *weighted = through_variance.to_array();
                slope += through_variance * load(simd, product) * 2.0;
            }
            *product = slope.to_array();
        }
        to.alpha[input] += d_alpha.reduce_sum();
    }
}
