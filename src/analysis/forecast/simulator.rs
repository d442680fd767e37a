//! Turns a model's simulated futures into bands, and tries them on the past.

use rayon::prelude::*;

use super::band::Band;
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::math::random::Seed;
use crate::model::{FittedModel, Future, HeldLevel, Steps};
use crate::progress::Progress;

const PATHS_IN_THE_PAST: usize = 199;

/// A forecast of the past, with the counts that then came.
pub(super) struct Hindcast {
    pub total: (Band, f64),
    pub steps: Vec<(Band, f64)>,
}

pub(super) struct Simulator<'a> {
    future: Future,
    /// All that really came, even of entities that the model does not know.
    events: &'a Tensor,
    selection: &'a Selection,
    steps: Steps,
}

impl<'a> Simulator<'a> {
    pub fn new(
        model: &FittedModel,
        events: &'a Tensor,
        known_until: f64,
        selection: &'a Selection,
        steps: Steps,
        progress: &Progress,
    ) -> Result<Self> {
        Ok(Self { future: model.future(events, known_until, selection, steps, progress)?, events, selection, steps })
    }

    /// The band of the total, and that of each step.
    pub fn bands(&self, origin: f64, level: HeldLevel, paths: usize, seed: Seed) -> (Band, Vec<Band>) {
        let paths = self.future.paths(origin, level, paths, seed);
        let of_step = |step: usize| Band::of(paths.iter().map(|path| path[step]).collect());
        (Band::of(paths.iter().map(|path| path.iter().sum()).collect()), (0..self.steps.count).map(of_step).collect())
    }

    /// Forecasts from each of `origins`.
    pub fn replay(&self, origins: &[f64], level: HeldLevel, seed: Seed, progress: &Progress) -> Result<Vec<Hindcast>> {
        let count = |[start, end]: [f64; 2]| {
            let within = self.events.between(start, end);
            within.filter(|&event| self.selection.contains(self.events.entities(event))).count() as f64
        };
        let hindcast = |(index, &origin): (usize, &f64)| {
            progress.check()?;
            let (total, steps) = self.bands(origin, level, PATHS_IN_THE_PAST, seed.at(index));
            let steps: Vec<(Band, f64)> = steps.into_iter().zip(self.steps.spans(origin).map(count)).collect();
            Ok(Hindcast { total: (total, steps.iter().map(|step| step.1).sum()), steps })
        };
        origins.par_iter().enumerate().map(hindcast).collect()
    }
}
