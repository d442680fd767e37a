//! The one loop that trains every model.

use super::optimiser::{Optimiser, Rule};
use crate::error::Result;
use crate::model::{Gradient, Objective};
use crate::progress::Progress;

/// After this many unusable steps in a row, training gives up.
const PATIENCE: usize = 20;

#[derive(Debug, Clone, Copy)]
pub(super) struct Schedule {
    pub rule: Rule,
    pub epochs: usize,
}

impl Schedule {
    /// For training that goes on from a trained model.
    pub fn gentler(self, epochs: usize) -> Self {
        let rule = match self.rule {
            Rule::Adam { rate, floor } => Rule::Adam { rate: rate / 3.0, floor },
            Rule::AdaDelta => Rule::AdaDelta,
        };
        Self { rule, epochs }
    }

    /// Whether the steps shrink to nothing, so that the last parameters are the ones to keep.
    pub fn settles(self) -> bool {
        matches!(self.rule, Rule::Adam { .. })
    }
}

pub(super) struct Trainer {
    pub objective: Box<dyn Objective>,
    /// Always finite, since a step with a value or a slope that is not finite is not taken.
    pub parameters: Vec<f64>,
    pub schedule: Schedule,
    gradient: Gradient,
    optimiser: Optimiser,
    /// The steps of earlier training, so that batches do not repeat.
    pub earlier_steps: usize,
    pub steps: usize,
    failures: usize,
    /// The shares of the schedule at which the levels are yet to be fitted.
    rounds: &'static [f64],
}

impl Trainer {
    pub fn new(objective: Box<dyn Objective>, parameters: Vec<f64>, schedule: Schedule, earlier_steps: usize) -> Self {
        let gradient = Gradient::zeros(parameters.len());
        let optimiser = Optimiser::new(schedule.rule, parameters.len());
        Self { objective, parameters, schedule, gradient, optimiser, earlier_steps, steps: 0, failures: 0, rounds: &[] }
    }

    pub fn with_rounds(self, rounds: &'static [f64]) -> Self {
        Self { rounds, ..self }
    }

    /// Fits the levels if that is due. A call that was cancelled can be made again.
    pub fn refit_levels(&mut self, progress: &Progress) -> Result<()> {
        while self.rounds.first().is_some_and(|&due| due <= self.done()) {
            self.objective.refit_levels(&self.parameters, false, progress)?;
            self.rounds = &self.rounds[1..];
        }
        Ok(())
    }

    /// The share of the schedule that has passed.
    pub fn done(&self) -> f64 {
        self.steps as f64 / (self.schedule.epochs * self.objective.steps_per_epoch()) as f64
    }

    /// The epochs so far, earlier training included.
    pub fn epoch(&self) -> f64 {
        (self.earlier_steps + self.steps) as f64 / self.objective.steps_per_epoch() as f64
    }

    pub fn has_diverged(&self) -> bool {
        self.failures >= PATIENCE
    }

    pub fn is_over(&self) -> bool {
        self.done() >= 1.0 || self.has_diverged()
    }

    /// Takes a step, and gives the batch's bound if it was finite.
    pub fn step(&mut self) -> Option<f64> {
        self.gradient.clear();
        let bound = self.objective.evaluate(&self.parameters, self.earlier_steps + self.steps, &mut self.gradient);
        let usable = bound.is_finite() && self.gradient.is_finite();
        let done = self.done();
        self.steps += 1;
        self.failures = if usable { 0 } else { self.failures + 1 };
        usable.then(|| {
            self.optimiser.climb(&mut self.parameters, &self.gradient, done);
            bound
        })
    }
}
