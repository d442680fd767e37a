//! The affinity in training: its parameters, its log at a batch of points, and the way back.

use std::ops::Range;

use super::mode_batch::ModeBatch;
use super::twins::Twins;
use crate::math::columns::Columns;
use crate::math::lanes::{add_scaled, dot, exp_in_place};
use crate::model::Gradient;
use crate::model::background::{Affinity, Nearness, product_pairs, product_slopes};
use crate::model::objectives::{Layout, standard_normal_prior};

/// Where the sharpness of each bump of nearness starts at rank 2. Together they can make a heavy tail.
const SHARPNESS: [f64; BUMPS] = [0.5, 3.0, 18.0];
const BUMPS: usize = 3;

// The parameters of nearness, in order. Each is a log, and starts at 0.
const ITSELF: usize = 0;
/// The odds of each bump against the floor.
const ODDS: usize = 1;
const BUMP_SHARPNESS: usize = ODDS + BUMPS;
/// What each dimension counts for in the distance, so that one can stay out of it.
const RELEVANCE: usize = BUMP_SHARPNESS + BUMPS;

#[derive(Debug, Clone)]
pub(super) struct AffinityState {
    rank: usize,
    products: Range<usize>,
    nearness: Range<usize>,
    pub twins: Option<Twins>,
    self_lift: f64,
    /// As of the latest [`Self::read`], but with no list of twins.
    now: Affinity,
    /// Each bump's part of the mean nearness.
    shares: [f64; BUMPS],
}

impl AffinityState {
    /// `twins` come with their [`Twins::self_lift`].
    pub fn new(layout: &mut Layout, modes: usize, rank: usize, twins: Option<(Twins, f64)>) -> Self {
        let (twins, self_lift) = twins.unzip();
        Self {
            rank,
            products: layout.add("products", product_pairs(modes * rank, rank).count()),
            nearness: layout.add("nearness", if twins.is_some() { RELEVANCE + rank } else { 0 }),
            twins,
            self_lift: self_lift.unwrap_or(1.0),
            now: Affinity { products: Vec::new(), nearness: None },
            shares: [0.0; BUMPS],
        }
    }

    /// The heights are such that nearness is 1 on average over the factors' prior. It can then change
    /// its shape without waiting for the level of the whole log to follow.
    pub fn read(&mut self, parameters: &[f64]) {
        self.now.products = parameters[self.products.clone()].to_vec();
        let Some(twins) = &self.twins else { return };
        let own = &parameters[self.nearness.clone()];
        let odds: [f64; BUMPS] = std::array::from_fn(|bump| own[ODDS + bump].exp());
        let floor = 1.0 / (1.0 + odds.iter().sum::<f64>());
        self.shares = odds.map(|odds| odds * floor);
        let along = |bump: usize| {
            let start = SHARPNESS[bump] * (2.0 / self.rank as f64).powi(2);
            own[RELEVANCE..].iter().map(move |relevance| start * (own[BUMP_SHARPNESS + bump] + relevance).exp())
        };
        let height = |bump: usize| self.shares[bump] * along(bump).map(|p| 1.0 + 4.0 * p).product::<f64>().sqrt();
        self.now.nearness = Some(Nearness {
            modes: twins.modes,
            twins: Vec::new(),
            floor,
            itself: self.self_lift * own[ITSELF].exp(),
            heights: (0..BUMPS).map(height).collect(),
            sharpness: (0..BUMPS).flat_map(along).collect(),
        });
    }

    /// `None` for a lone mode, and at rank 0.
    pub fn fitted(&self, parameters: &[f64]) -> Option<Affinity> {
        let mut state = self.clone();
        state.read(parameters);
        if let Some((nearness, twins)) = state.now.nearness.as_mut().zip(state.twins) {
            nearness.twins = twins.in_first;
        }
        (!self.products.is_empty()).then_some(state.now)
    }

    /// Writes the gradient from the slopes of a batch's parts, and gives the log density of the priors.
    pub fn write_gradient<'a>(
        &self,
        parts: impl Iterator<Item = &'a AffinityPart>,
        parameters: &[f64],
        gradient: &mut Gradient,
    ) -> f64 {
        let block = self.products.start..self.nearness.end;
        let by = gradient.touch(block.clone());
        let (d_products, d_own) = by.split_at_mut(self.products.len());
        for part in parts {
            add_scaled(d_products, 1.0, &part.d_products);
            let Some(nearness) = &self.now.nearness else { continue };
            d_own[ITSELF] += part.d_log_itself;
            let d_all = part.d_log_floor + part.d_log_heights.iter().sum::<f64>();
            for (bump, d_height) in part.d_log_heights.iter().enumerate() {
                d_own[ODDS + bump] += d_height - self.shares[bump] * d_all;
                for r in 0..self.rank {
                    let place = bump * self.rank + r;
                    let p = nearness.sharpness[place];
                    let slope = p * (part.d_sharpness[place] + d_height * 2.0 / (1.0 + 4.0 * p));
                    d_own[BUMP_SHARPNESS + bump] += slope;
                    d_own[RELEVANCE + r] += slope;
                }
            }
        }
        standard_normal_prior(&parameters[block], by)
    }
}

/// The affinity at some points, and the sums of its slopes.
#[derive(Default)]
pub(super) struct AffinityPart {
    pub logs: Vec<f64>,
    d_products: Vec<f64>,
    d_log_itself: f64,
    d_log_floor: f64,
    d_log_heights: [f64; BUMPS],
    d_sharpness: Vec<f64>,
    product_slopes: Columns,
    gaps: Columns,
    squares: Columns,
    /// Each bump's value at each point, without its height.
    bumps: Columns,
    /// One over each point's nearness, or 0 where an entity meets itself.
    inverses: Vec<f64>,
    work: Vec<f64>,
}

impl AffinityPart {
    pub fn reset(&mut self, state: &AffinityState) {
        (self.d_log_itself, self.d_log_floor, self.d_log_heights) = Default::default();
        self.d_products = vec![0.0; state.products.len()];
        self.d_sharpness = vec![0.0; BUMPS * state.rank];
    }

    /// Fills `logs` for the points `x`, which have these `rows` in each mode.
    pub fn evaluate(&mut self, state: &AffinityState, x: &Columns, rows: &[usize], modes: &[ModeBatch]) {
        let rank = state.rank;
        product_slopes(&state.now.products, x, rank, &mut self.product_slopes);
        self.logs.clear();
        self.logs.resize(x.rows(), 0.0);
        for dimension in 0..x.width() {
            let terms = x.column(dimension).iter().zip(self.product_slopes.column(dimension));
            self.logs.iter_mut().zip(terms).for_each(|(log, (x, slope))| *log += 0.5 * x * slope);
        }
        let Some((nearness, twins)) = state.now.nearness.as_ref().zip(state.twins.as_ref()) else { return };
        let [first, second] = nearness.modes;
        self.gaps.reset(x.rows(), rank);
        self.squares.reset(x.rows(), rank);
        self.bumps.reset(x.rows(), BUMPS);
        for r in 0..rank {
            self.gaps.column_mut(r).copy_from_slice(x.column(first * rank + r));
            add_scaled(self.gaps.column_mut(r), -1.0, x.column(second * rank + r));
            self.squares
                .column_mut(r)
                .iter_mut()
                .zip(self.gaps.column(r))
                .for_each(|(square, gap)| *square = gap * gap);
            for bump in 0..BUMPS {
                add_scaled(self.bumps.column_mut(bump), -nearness.sharpness[bump * rank + r], self.squares.column(r));
            }
        }
        // Far smaller numbers would turn subnormal on the way back, which is slow.
        self.bumps.numbers_mut().iter_mut().for_each(|exponent| *exponent = exponent.max(-200.0));
        exp_in_place(self.bumps.numbers_mut());
        self.bumps.row_sums(&nearness.heights, &mut self.inverses);
        for ((log, inverse), rows) in self.logs.iter_mut().zip(&mut self.inverses).zip(rows.chunks_exact(modes.len())) {
            let is_itself = twins.are_one(modes[first].entity(rows[first]), modes[second].entity(rows[second]));
            let value = if is_itself { nearness.itself } else { nearness.floor + *inverse };
            *log += value.ln();
            *inverse = if is_itself { 0.0 } else { value.recip() };
        }
    }

    /// Takes the slopes by `logs` to the parameters, and adds those by the points to `d_x`.
    pub fn backpropagate(&mut self, state: &AffinityState, x: &Columns, d_logs: &[f64], d_x: &mut Columns) {
        let rank = state.rank;
        let work = &mut self.work;
        let mut d_products = self.d_products.iter_mut();
        for a in 0..x.width() {
            multiply_into(work, d_logs, self.product_slopes.column(a));
            add_scaled(d_x.column_mut(a), 1.0, work);
            multiply_into(work, d_logs, x.column(a));
            let later_modes = (a / rank + 1) * rank..x.width();
            later_modes.zip(&mut d_products).for_each(|(b, slope)| *slope += dot(work, x.column(b)));
        }
        let Some(nearness) = &state.now.nearness else { return };
        let [first, second] = nearness.modes;
        for (inverse, slope) in self.inverses.iter_mut().zip(d_logs) {
            self.d_log_itself += if *inverse == 0.0 { *slope } else { 0.0 };
            *inverse *= slope;
        }
        let d_values = &self.inverses;
        self.d_log_floor += nearness.floor * d_values.iter().sum::<f64>();
        for (bump, height) in nearness.heights.iter().enumerate() {
            let d_exponents = self.bumps.column_mut(bump);
            d_exponents.iter_mut().zip(d_values).for_each(|(value, slope)| *value *= height * slope);
            self.d_log_heights[bump] += d_exponents.iter().sum::<f64>();
            for r in 0..rank {
                let sharpness = nearness.sharpness[bump * rank + r];
                self.d_sharpness[bump * rank + r] -= dot(d_exponents, self.squares.column(r));
                multiply_into(work, d_exponents, self.gaps.column(r));
                add_scaled(d_x.column_mut(first * rank + r), -2.0 * sharpness, work);
                add_scaled(d_x.column_mut(second * rank + r), 2.0 * sharpness, work);
            }
        }
    }
}

fn multiply_into(products: &mut Vec<f64>, a: &[f64], b: &[f64]) {
    products.clear();
    products.extend(a.iter().zip(b).map(|(a, b)| a * b));
}
