//! The models in training: each is a bound and its gradient, from which it makes its fitted terms.

mod batches;
mod cp;
mod extended;
mod published;
mod rhythm;

use std::ops::Range;

pub(crate) use self::cp::Cp;
pub(crate) use self::extended::{CountMap, Extended};
pub(crate) use self::published::Published;

use crate::error::Result;
use crate::events::Tensor;
use crate::model::Support;
use crate::model::background::Background;
use crate::model::{Factors, FittedModel, Precision};
use crate::progress::Progress;

/// A stochastic lower bound on the evidence, as a function of one flat list of parameters.
pub(crate) trait Objective: Send {
    fn layout(&self) -> &Layout;

    fn steps_per_epoch(&self) -> usize;

    /// The few parameters that have far to go on a faint slope, and so take longer steps.
    fn brisk(&self) -> Range<usize> {
        0..0
    }

    /// The parameters to start from.
    fn start(&self, progress: &Progress) -> Result<Vec<f64>>;

    /// The bound on the batch of `step`, adding its gradient to `gradient`. The batch depends on
    /// the step and the seed alone. The value is not finite where the parameters are unusable.
    fn evaluate(&mut self, parameters: &[f64], step: usize, gradient: &mut Gradient) -> f64;

    fn factors(&self, parameters: &[f64]) -> Vec<Factors>;

    /// The fitted model, if the parameters are usable.
    fn fitted(&self, parameters: &[f64], precision: Precision, progress: &Progress) -> Result<Option<FittedModel>>;

    /// For a model with levels that move: fits them anew, given all else. The first round needs no
    /// parameters. The `last` also brings the entries' counts up to date. A cancelled round changes nothing.
    fn refit_levels(&mut self, _parameters: &[f64], _last: bool, _: &Progress) -> Result<()> {
        Ok(())
    }

    /// For a model whose follow-ups could do the background's job: finds out how large they may be.
    fn test_against_decoys(&mut self, _parameters: &[f64], _: &Progress) -> Result<()> {
        Ok(())
    }

    /// Brings the parameters back within what that test allows.
    fn constrain(&self, _parameters: &mut [f64]) {}

    /// For a model with levels that move: goes on from those of an earlier fit of its first events.
    fn take_levels(&mut self, _earlier: &FittedModel) {}

    /// For a model that ends with a last pass: the same model over `all` events, and where it starts.
    fn widen(&self, _parameters: &[f64], _all: &Tensor) -> Option<(Box<dyn Objective>, Vec<f64>)> {
        None
    }
}

/// Where each named block of parameters lies in the flat list.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    pub blocks: Vec<(&'static str, Range<usize>)>,
}

impl Layout {
    pub fn add(&mut self, name: &'static str, size: usize) -> Range<usize> {
        let block = self.len()..self.len() + size;
        self.blocks.push((name, block.clone()));
        block
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |(_, block)| block.end)
    }
}

/// A gradient that is zero outside `touched`, so that a step need not visit every entity.
#[derive(Debug)]
pub(crate) struct Gradient {
    pub values: Vec<f64>,
    /// These do not overlap.
    pub touched: Vec<Range<usize>>,
}

impl Gradient {
    pub fn zeros(size: usize) -> Self {
        Self { values: vec![0.0; size], touched: Vec::new() }
    }

    pub fn touch(&mut self, block: Range<usize>) -> &mut [f64] {
        match self.touched.last_mut() {
            Some(last) if last.end == block.start => last.end = block.end,
            _ => self.touched.push(block.clone()),
        }
        &mut self.values[block]
    }

    pub fn touch_all(&mut self) -> &mut [f64] {
        self.touch(0..self.values.len())
    }

    pub fn is_finite(&self) -> bool {
        self.touched.iter().flat_map(|block| &self.values[block.clone()]).all(|value| value.abs() < 1e150)
    }

    pub fn clear(&mut self) {
        self.touched.drain(..).for_each(|block| self.values[block].fill(0.0));
    }
}

/// The log density of independent N(0, 1) priors, less its constant. Adds its gradient.
fn standard_normal_prior(values: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(values).for_each(|(slope, value)| *slope -= value);
    -0.5 * values.iter().map(|value| value * value).sum::<f64>()
}

/// A model of the paper's, which is trained on the entries with events alone.
fn on_trained_entries(events: &Tensor, background: Background) -> FittedModel {
    let support = Support::Entries((0..background.trained_entries as u32).collect());
    FittedModel::new(events.schema.clone(), background.factors.clone(), support).with(background)
}
