//! Rules for climbing a noisy gradient. Both leave alone what a step did not touch.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::math::lanes::vectorised;
use crate::model::Gradient;

/// Adam's first steps are as large as they are blind. Easing in keeps them from scattering the starting map.
const WARM_UP: f64 = 0.08;
/// The share of the schedule from which they shrink.
pub(super) const COOLING: f64 = 1.0 / 3.0;
/// Adam's mean of squares forgets quickly. At the usual 0.999, the first steep slopes keep the steps short for ten epochs.
const SQUARES_KEPT: f64 = 0.97;
/// How much longer the steps of the brisk parameters are.
const BRISKNESS: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    /// The paper's, which needs no rate.
    AdaDelta,
    /// Rising to this rate, holding it until a third of the steps are done, then falling linearly to 0.
    /// Slopes far below `floor` move a parameter little, where plain Adam would blow them up to a full step.
    Adam { rate: f64, floor: f64 },
}

pub(super) struct Optimiser {
    rule: Rule,
    /// Running means: of the squared gradient, and of the squared step (AdaDelta) or the gradient (Adam).
    squares: Vec<f64>,
    memory: Vec<f64>,
    steps: i32,
    brisk: Range<usize>,
}

impl Optimiser {
    pub fn new(rule: Rule, size: usize, brisk: Range<usize>) -> Self {
        Self { rule, squares: vec![0.0; size], memory: vec![0.0; size], steps: 0, brisk }
    }

    /// One step uphill, when a fraction `done` of the schedule has passed.
    pub fn climb(&mut self, parameters: &mut [f64], gradient: &Gradient, done: f64) {
        self.steps = self.steps.saturating_add(1);
        let before = parameters[self.brisk.clone()].to_vec();
        vectorised!(climb(self, parameters, gradient, done));
        for (value, before) in parameters[self.brisk.clone()].iter_mut().zip(before) {
            *value = before + BRISKNESS * (*value - before);
        }
    }
}

#[simd]
fn climb<S: Simd>(_: S, optimiser: &mut Optimiser, parameters: &mut [f64], gradient: &Gradient, done: f64) {
    let unbias = (1.0 - SQUARES_KEPT.powi(optimiser.steps)).sqrt() / (1.0 - 0.9f64.powi(optimiser.steps));
    for block in &gradient.touched {
        let means = optimiser.squares[block.clone()].iter_mut().zip(&mut optimiser.memory[block.clone()]);
        let items = parameters[block.clone()].iter_mut().zip(&gradient.values[block.clone()]).zip(means);
        match optimiser.rule {
            Rule::AdaDelta => {
                // The floor keeps the means of long-idle parameters from turning subnormal, which is slow.
                for ((value, slope), (square, squared_step)) in items {
                    *square = 0.95 * *square + 0.05 * slope * slope + 1e-100;
                    let step = slope * ((*squared_step + 1e-5) / (*square + 1e-5)).sqrt();
                    *squared_step = 0.95 * *squared_step + 0.05 * step * step + 1e-100;
                    *value += step;
                }
            }
            Rule::Adam { rate, floor } => {
                let rate = rate * (done / WARM_UP).min((1.0 - done) / (1.0 - COOLING)).min(1.0) * unbias;
                for ((value, slope), (square, momentum)) in items {
                    *square = SQUARES_KEPT * *square + (1.0 - SQUARES_KEPT) * slope * slope + 1e-100;
                    *momentum = 0.9 * *momentum + 0.1 * slope;
                    *value += rate * *momentum / (square.sqrt() + floor);
                }
            }
        }
    }
}
