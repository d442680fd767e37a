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
/// Two threads share a step that touches so many blocks, since the time then goes on fetching them.
const SHARED_FROM: usize = 400;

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
    /// Running means for each parameter: of the squared gradient, and of the squared step (AdaDelta) or the gradient (Adam).
    means: Vec<[f64; 2]>,
    steps: i32,
    brisk: Range<usize>,
}

impl Optimiser {
    pub fn new(rule: Rule, size: usize, brisk: Range<usize>) -> Self {
        Self { rule, means: vec![[0.0; 2]; size], steps: 0, brisk }
    }

    /// One step uphill, when a fraction `done` of the schedule has passed.
    pub fn climb(&mut self, parameters: &mut [f64], gradient: &Gradient, done: f64) {
        self.steps = self.steps.saturating_add(1);
        let before = parameters[self.brisk.clone()].to_vec();
        let unbias = (1.0 - SQUARES_KEPT.powi(self.steps)).sqrt() / (1.0 - 0.9f64.powi(self.steps));
        let rule = match self.rule {
            Rule::Adam { rate, floor } => {
                let eased = (done / WARM_UP).min((1.0 - done) / (1.0 - COOLING)).min(1.0);
                Rule::Adam { rate: rate * eased * unbias, floor }
            }
            Rule::AdaDelta => Rule::AdaDelta,
        };
        let part = |first, parameters: &mut [f64], means: &mut [[f64; 2]]| {
            vectorised!(climb(rule, first, parameters, means, gradient));
        };
        if gradient.touched.len() < SHARED_FROM {
            part(0, parameters, &mut self.means);
        } else {
            let mut starts: [usize; 15] =
                std::array::from_fn(|sample| gradient.touched[(sample + 1) * gradient.touched.len() / 16].start);
            let middle = *starts.select_nth_unstable(7).1;
            let (parameters, means) = (parameters.split_at_mut(middle), self.means.split_at_mut(middle));
            rayon::join(|| part(0, parameters.0, means.0), || part(middle, parameters.1, means.1));
        }
        for (value, before) in parameters[self.brisk.clone()].iter_mut().zip(before) {
            *value = before + BRISKNESS * (*value - before);
        }
    }
}

/// Moves the `parameters` that are numbered from `first`.
#[simd]
fn climb<S: Simd>(_: S, rule: Rule, first: usize, parameters: &mut [f64], means: &mut [[f64; 2]], gradient: &Gradient) {
    let slopes = &gradient.values[first..];
    for block in &gradient.touched {
        let [start, end] = [block.start, block.end].map(|end| end.saturating_sub(first).min(parameters.len()));
        let items = parameters[start..end].iter_mut().zip(&slopes[start..end]).zip(&mut means[start..end]);
        match rule {
            Rule::AdaDelta => {
                // The floor keeps the means of long-idle parameters from turning subnormal, which is slow.
                for ((value, slope), [square, squared_step]) in items {
                    *square = 0.95 * *square + 0.05 * slope * slope + 1e-100;
                    let step = slope * ((*squared_step + 1e-5) / (*square + 1e-5)).sqrt();
                    *squared_step = 0.95 * *squared_step + 0.05 * step * step + 1e-100;
                    *value += step;
                }
            }
            Rule::Adam { rate, floor } => {
                for ((value, slope), [square, momentum]) in items {
                    *square = SQUARES_KEPT * *square + (1.0 - SQUARES_KEPT) * slope * slope + 1e-100;
                    *momentum = 0.9 * *momentum + 0.1 * slope;
                    *value += rate * *momentum / (square.sqrt() + floor);
                }
            }
        }
    }
}
