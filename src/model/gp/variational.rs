//! The parameters of `q(g)`: from them to a [`Gp`] and its KL term, and back.
//!
//! Below, `K = c(B, B)`, `W` is the inverse of its Cholesky factor, `A = K⁻¹ = Wᵀ W`, and `G` is the
//! slope with respect to `Q`. Both forms have `α = T μ`, `V = T L` and `Q = V Vᵀ − A`, where `T` is
//! `A` in the plain form and `Wᵀ` in the whitened one.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use ndarray::Array2;

use super::{Gp, GpGradient, Kernel};
use crate::math::columns::Columns;
use crate::math::kmeans::KMeans;
use crate::math::lanes::{add_scaled, dot};
use crate::math::linear::{InverseRoot, multiply, squared_distance};
use crate::math::random::Seed;
use crate::math::stats::median;
use crate::model::objectives::Layout;

/// σ₀ at the start, and its fixed ratio to σ in the whitened form.
const NOISE: f64 = 1e-3;
const JITTER: f64 = 1e-10;

/// What `N(μ, L Lᵀ)` is the posterior of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// The pseudo targets `g`, as in the paper.
    Plain,
    /// `W g`, whose prior is N(0, I) whatever the kernel does.
    Whitened,
}

#[derive(Debug, Clone)]
pub(crate) struct Blocks {
    pub pseudo: Range<usize>,
    pub log_lengths: Range<usize>,
    pub log_sigma: Range<usize>,
    /// Empty in the whitened form.
    pub log_noise: Range<usize>,
    pub mu: Range<usize>,
    /// The lower triangle of `L`, column after column.
    pub root: Range<usize>,
}

/// A sparse process in training, with its working memory.
pub(crate) struct SparseGp {
    form: Form,
    pub blocks: Blocks,
    pub gp: Gp,
    inputs: Columns,
    d_inputs: Columns,
    covariance: Columns,
    whitener: InverseRoot,
    precision: Mat<f64>,
    root: Mat<f64>,
    v: Mat<f64>,
    work: [Mat<f64>; 3],
}

fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

fn lower_triangle(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |j| (j..size).map(move |i| (i, j)))
}

impl SparseGp {
    pub fn new(layout: &mut Layout, form: Form, size: usize, dimensions: usize) -> Self {
        let blocks = Blocks {
            pseudo: layout.add("pseudo inputs", size * dimensions),
            log_lengths: layout.add("log lengths", dimensions),
            log_sigma: layout.add("log sigma", 1),
            log_noise: layout.add("log sigma0", usize::from(form == Form::Plain)),
            mu: layout.add("mu", size),
            root: layout.add("L", size * (size + 1) / 2),
        };
        Self::with_blocks(form, blocks)
    }

    fn with_blocks(form: Form, blocks: Blocks) -> Self {
        let size = blocks.mu.len();
        let dimensions = blocks.log_lengths.len();
        let kernel = Kernel { pseudo: vec![0.0; size * dimensions], precision: vec![0.0; dimensions], sigma: 0.0 };
        let square = || Mat::zeros(size, size);
        Self {
            form,
            blocks,
            gp: Gp { kernel, noise: 0.0, alpha: vec![0.0; size], variance_form: vec![0.0; size * size] },
            inputs: Columns::zeros(size, dimensions),
            d_inputs: Columns::default(),
            covariance: Columns::default(),
            whitener: InverseRoot::new(size),
            precision: square(),
            root: square(),
            v: square(),
            work: [square(), square(), square()],
        }
    }

    /// The span of all of its parameters.
    pub fn block(&self) -> Range<usize> {
        self.blocks.pseudo.start..self.blocks.root.end
    }

    /// Puts the pseudo inputs among `points`, and the rest at their starting values.
    pub fn start(&self, parameters: &mut [f64], points: &Columns, seed: Seed) {
        let size = self.gp.size();
        let dimensions = points.width();
        let points = Array2::from_shape_fn((points.rows(), dimensions), |place| points[place]);
        let pseudo = KMeans::fit(&points, size, &mut seed.of("pseudo inputs").rng()).centres.flatten().to_vec();
        let input = |i: usize| &pseudo[i * dimensions..][..dimensions];
        let gaps = lower_triangle(size).map(|(i, j)| squared_distance(input(i), input(j))).filter(|&gap| gap > 0.0);
        let (length, sigma, spread) = match self.form {
            Form::Plain => (Some(median(gaps)).filter(|&gap| gap > 0.0).unwrap_or(1.0), 1.0, 1.0),
            Form::Whitened => (1.0, 0.3, 0.1),
        };
        parameters[self.blocks.pseudo.clone()].copy_from_slice(&pseudo);
        parameters[self.blocks.log_lengths.clone()].fill(length.ln());
        parameters[self.blocks.log_sigma.clone()].fill(f64::ln(sigma));
        parameters[self.blocks.log_noise.clone()].fill(NOISE.ln());
        for (value, (i, j)) in parameters[self.blocks.root.clone()].iter_mut().zip(lower_triangle(size)) {
            *value = if i == j { spread } else { 0.0 };
        }
    }

    /// The process that these parameters stand for, leaving the working memory alone.
    pub fn posterior(&self, parameters: &[f64]) -> Option<Gp> {
        let mut fresh = Self::with_blocks(self.form, self.blocks.clone());
        fresh.update(parameters).map(|_| fresh.gp)
    }

    /// Brings `self.gp` up to date and gives `KL(q(g) ‖ p(g))`, unless `K` cannot be factored.
    pub fn update(&mut self, parameters: &[f64]) -> Option<f64> {
        let Self { blocks, gp, whitener, precision, root, v, .. } = self;
        let size = gp.size();
        let mu = &parameters[blocks.mu.clone()];
        let kernel = &mut gp.kernel;
        kernel.pseudo.copy_from_slice(&parameters[blocks.pseudo.clone()]);
        for (precision, log_length) in kernel.precision.iter_mut().zip(&parameters[blocks.log_lengths.clone()]) {
            *precision = (-log_length).exp();
        }
        kernel.sigma = parameters[blocks.log_sigma.start].exp();
        gp.noise = parameters[blocks.log_noise.clone()].first().map_or(NOISE * kernel.sigma, |log| log.exp());
        for (input, pseudo) in kernel.pseudo.chunks_exact(kernel.precision.len()).enumerate() {
            self.inputs.set_row(input, 0, pseudo);
        }
        kernel.among_inputs(&self.inputs, &mut self.covariance);
        let log_det_prior = whitener.factor(self.covariance.matrix().subrows(0, size), gp.noise + JITTER)?;
        let mut packed = &parameters[blocks.root.clone()];
        for j in 0..size {
            root.col_as_slice_mut(j)[j..].copy_from_slice(packed.split_off(..size - j)?);
        }

        let w = whitener.inverse.as_ref();
        multiply(precision.as_mut(), w.transpose(), w);
        let transform = if self.form == Form::Plain { precision.as_ref() } else { w.transpose() };
        multiply(MatMut::from_column_major_slice_mut(&mut gp.alpha, size, 1), transform, column(mu));
        multiply(v.as_mut(), transform, root.as_ref());
        multiply(MatMut::from_column_major_slice_mut(&mut gp.variance_form, size, size), v.as_ref(), v.transpose());
        for (j, form) in gp.variance_form.chunks_exact_mut(size).enumerate() {
            add_scaled(form, -1.0, precision.col_as_slice(j));
        }

        let inner = |a: &Mat<f64>| (0..size).map(|j| dot(a.col_as_slice(j), root.col_as_slice(j))).sum::<f64>();
        let log_det_posterior: f64 = (0..size).map(|i| 2.0 * root[(i, i)].abs().ln()).sum();
        let against_prior = match self.form {
            Form::Plain => inner(v) + dot(mu, &gp.alpha) + log_det_prior,
            Form::Whitened => inner(root) + dot(mu, mu),
        };
        Some(0.5 * (against_prior - size as f64 - log_det_posterior))
    }

    /// Adds the gradient of (an objective with these `slopes`) − KL. `gradient` is [`SparseGp::block`].
    pub fn backpropagate(&mut self, parameters: &[f64], slopes: &mut GpGradient, gradient: &mut [f64]) {
        let size = self.gp.size();
        let blocks = self.blocks.clone();
        let local = |block: &Range<usize>| block.start - blocks.pseudo.start..block.end - blocks.pseudo.start;
        let mu = &parameters[blocks.mu.clone()];
        let d_mu = &mut gradient[local(&blocks.mu)];
        let g = MatRef::from_column_major_slice(&slopes.variance_form, size, size);
        let back = if self.form == Form::Plain { self.precision.as_ref() } else { self.whitener.inverse.as_ref() };
        multiply(MatMut::from_column_major_slice_mut(d_mu, size, 1), back, column(&slopes.alpha));
        let [back_g, d_root, _] = &mut self.work;
        multiply(back_g.as_mut(), back, g);
        multiply(d_root.as_mut(), back_g.as_ref(), self.v.as_ref());
        let prior_pull = if self.form == Form::Plain { &self.v } else { &self.root };
        let mut packed = &mut gradient[local(&blocks.root)];
        for j in 0..size {
            let lower = packed.split_off_mut(..size - j).unwrap_or_default();
            add_scaled(lower, 2.0, &d_root.col_as_slice(j)[j..]);
            add_scaled(lower, -1.0, &prior_pull.col_as_slice(j)[j..]);
            lower[0] += 1.0 / self.root[(j, j)];
        }

        let d_mu = &mut gradient[local(&blocks.mu)];
        match self.form {
            Form::Plain => self.plain_covariance_slopes(d_mu),
            Form::Whitened => self.whitened_covariance_slopes(mu, d_mu),
        }
        add_scaled(d_mu, -1.0, if self.form == Form::Plain { &self.gp.alpha } else { mu });
        self.through_kernel(slopes);

        add_scaled(&mut gradient[local(&blocks.pseudo)], 1.0, &slopes.pseudo);
        add_scaled(&mut gradient[local(&blocks.log_lengths)], 1.0, &slopes.log_lengths);
        gradient[local(&blocks.log_sigma)][0] += slopes.log_sigma;
        let noise_owner = if self.form == Form::Plain { &blocks.log_noise } else { &blocks.log_sigma };
        gradient[local(noise_owner)][0] += slopes.log_noise;
    }

    /// `∂K = −A G (A + 2Q) + Q/2 + (α/2 − A ∂α) αᵀ` into `work[1]`, given `A G` in `work[0]`.
    fn plain_covariance_slopes(&mut self, a_by_alpha: &[f64]) {
        let [a_g, d_k, right] = &mut self.work;
        let forms = self.gp.variance_form.chunks_exact(self.gp.size()).enumerate();
        for (j, form) in forms.clone() {
            let terms = right.col_as_slice_mut(j).iter_mut().zip(self.precision.col_as_slice(j)).zip(form);
            terms.for_each(|((right, a), q)| *right = -a - 2.0 * q);
        }
        multiply(d_k.as_mut(), a_g.as_ref(), right.as_ref());
        for (j, form) in forms {
            let d_k = d_k.col_as_slice_mut(j);
            let alpha = &self.gp.alpha;
            add_scaled(d_k, 0.5, form);
            add_scaled(d_k, 0.5 * alpha[j], alpha);
            add_scaled(d_k, -alpha[j], a_by_alpha);
        }
    }

    /// `∂K = −Wᵀ Φ(μ (W ∂α)ᵀ + 2 (L Lᵀ − I) W G Wᵀ) W` into `work[1]`, given `W G` in `work[0]` and
    /// `W G V` in `work[1]`. `Φ` keeps the lower triangle and half the diagonal.
    fn whitened_covariance_slopes(&mut self, mu: &[f64], w_by_alpha: &[f64]) {
        let [first, second, inner] = &mut self.work;
        let w = self.whitener.inverse.as_ref();
        multiply(inner.as_mut(), first.as_ref(), w.transpose());
        multiply(first.as_mut(), self.root.as_ref(), second.transpose());
        for (j, &d_alpha) in w_by_alpha.iter().enumerate() {
            let inner = inner.col_as_slice_mut(j);
            let first = first.col_as_slice(j);
            inner[..j].fill(0.0);
            (j..mu.len()).for_each(|i| inner[i] = -mu[i] * d_alpha - 2.0 * (first[i] - inner[i]));
            inner[j] *= 0.5;
        }
        multiply(first.as_mut(), inner.as_ref(), w);
        multiply(second.as_mut(), w.transpose(), first.as_ref());
    }

    /// Takes `∂K`, in `work[1]`, on to the kernel's parameters. `B` is on both sides of `K`.
    fn through_kernel(&mut self, slopes: &mut GpGradient) {
        let size = self.gp.size();
        let d_k = &self.work[1];
        for j in 0..size {
            slopes.log_noise += d_k[(j, j)] * self.gp.noise;
            self.covariance.column_mut(j).iter_mut().zip(d_k.col_as_slice(j)).for_each(|(k, slope)| *k *= slope);
            self.covariance.blocks_mut(j).as_flattened_mut()[size..].fill(0.0);
        }
        self.d_inputs.reset(size, self.inputs.width());
        self.gp.kernel.backpropagate(&self.inputs, &self.covariance, &mut self.d_inputs, slopes);
        for (input, d_pseudo) in slopes.pseudo.chunks_exact_mut(self.inputs.width()).enumerate() {
            self.d_inputs.add_row_to(input, 0, d_pseudo);
        }
    }
}
