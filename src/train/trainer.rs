//! The one loop that trains every model.

use std::ops::Range;

use super::convergence::Convergence;
use super::optimiser::{COOLING, Optimiser, Rule};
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

/// Work between two steps that looks at many events at once.
#[derive(Debug, Clone, Copy)]
pub(super) enum Round {
    Levels,
    Decoys,
}

/// Rounds, each with the share of the schedule at which it is due.
pub(super) type Rounds = &'static [(f64, Round)];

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
    /// Those yet to come.
    rounds: Rounds,
    convergence: Option<Convergence>,
    /// The steps into which the rest of the schedule was pressed, and the share of it that they start from.
    cooling: Option<(Range<usize>, f64)>,
}

impl Trainer {
    pub fn new(objective: Box<dyn Objective>, parameters: Vec<f64>, schedule: Schedule, earlier_steps: usize) -> Self {
        let gradient = Gradient::zeros(parameters.len());
        let optimiser = Optimiser::new(schedule.rule, parameters.len(), objective.brisk());
        Self {
            objective,
            parameters,
            schedule,
            gradient,
            optimiser,
            earlier_steps,
            steps: 0,
            failures: 0,
            rounds: &[],
            convergence: None,
            cooling: None,
        }
    }

    pub fn with_rounds(self, rounds: Rounds) -> Self {
        Self { rounds, ..self }
    }

    /// Lets the schedule end sooner if the bound of its so many `events` stops rising.
    pub fn until_converged(self, events: usize) -> Self {
        Self { convergence: Some(Convergence::new(events)), ..self }
    }

    /// Takes the rounds that are due. A call that was cancelled can be made again.
    pub fn take_rounds(&mut self, progress: &Progress) -> Result<()> {
        while let Some((_, round)) = self.rounds.first().filter(|round| round.0 <= self.done()) {
            match round {
                Round::Levels => self.objective.refit_levels(&self.parameters, false, progress)?,
                Round::Decoys => self.objective.test_against_decoys(&self.parameters, progress)?,
            }
            self.objective.constrain(&mut self.parameters);
            self.rounds = &self.rounds[1..];
        }
        Ok(())
    }

    /// The share of the schedule that has passed.
    pub fn done(&self) -> f64 {
        match &self.cooling {
            Some((steps, from)) => {
                1.0 - (1.0 - from) * steps.end.saturating_sub(self.steps) as f64 / steps.len() as f64
            }
            None => self.steps as f64 / (self.schedule.epochs * self.objective.steps_per_epoch()) as f64,
        }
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
            self.objective.constrain(&mut self.parameters);
            self.follow(bound);
            bound
        })
    }

    fn follow(&mut self, bound: f64) {
        let per_epoch = self.objective.steps_per_epoch();
        let ends_epoch = self.steps.is_multiple_of(per_epoch);
        if let Some(converged) = self.convergence.take_if(|convergence| convergence.has_come(bound, ends_epoch)) {
            let end = (self.steps + converged.cooling_epochs() * per_epoch).min(self.schedule.epochs * per_epoch);
            self.cooling = (end > self.steps).then(|| (self.steps..end, self.done().max(COOLING)));
        }
    }
}
