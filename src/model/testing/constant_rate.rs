//! The smallest possible term: one more rate for every entry, at all times. It shows what a new kind
//! of term needs, and tests use it to prove that no analysis overlooks one.

use std::ops::Range;

use crate::error::Result;
use crate::events::Tensor;
use crate::model::term::{EventRates, Term, TermCurve};
use crate::model::{FittedModel, Scope, Support};
use crate::progress::Progress;

#[derive(Debug)]
pub struct ConstantRate {
    per_entry: f64,
    sizes: Vec<usize>,
}

impl ConstantRate {
    pub fn new(per_entry: f64, model: &FittedModel) -> Self {
        Self { per_entry, sizes: model.sizes() }
    }
}

impl Term for ConstantRate {
    fn at_events<'a>(&'a self, _: &'a Tensor) -> Box<dyn EventRates + 'a> {
        Box::new(Constant(self.per_entry))
    }

    fn curve(&self, scope: Scope, _: &Progress) -> Result<Box<dyn TermCurve>> {
        let Scope { events, selection, .. } = scope;
        let entries: usize = match scope.support {
            Support::All => {
                self.sizes.iter().enumerate().map(|(mode, &size)| selection.members(mode, size).len()).product()
            }
            Support::Entries(list) => {
                list.iter().filter(|&&entry| selection.contains(events.entries.get(entry))).count()
            }
        };
        Ok(Box::new(Constant(self.per_entry * entries as f64)))
    }
}

struct Constant(f64);

impl EventRates for Constant {
    fn load(&mut self, _: Range<usize>) {}

    fn rate(&mut self, _: usize) -> f64 {
        self.0
    }
}

impl TermCurve for Constant {
    fn rate(&self, _: f64) -> f64 {
        self.0
    }

    fn cumulative(&self, time: f64) -> f64 {
        self.0 * time
    }
}
