//! The questions that each term of a model's rate must answer.
//!
//! A model's rate is the sum of its terms. A term with no delay scales is background, and needs only
//! the methods that have no default. `conformance.rs` holds every kind of term to its answers.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::error::Result;
use crate::events::{Selection, Tensor, Window};
use crate::progress::Progress;

/// How closely sums over very many things are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    /// From small fixed samples, for the curve that moves while a model trains.
    Quick,
    /// For every figure that is reported. Only huge sums are sampled.
    Full,
}

/// The entries that a sum runs over.
#[derive(Debug, Clone)]
pub(crate) enum Support {
    /// Every combination of the entities that the model knows.
    All,
    Entries(Arc<[u32]>),
}

/// A sum of rates over the entries that are both in a selection and in a support.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// The events that may raise the rate after them.
    pub events: &'a Tensor,
    pub selection: &'a Selection,
    pub support: &'a Support,
    pub precision: Precision,
}

pub(crate) trait Term: Any + Debug + Send + Sync {
    /// A reader of the term's rate at each of `events`, given those before it.
    fn at_events<'a>(&'a self, events: &'a Tensor) -> Box<dyn EventRates + 'a>;

    /// The term's rate over time, summed over a scope.
    fn curve(&self, scope: Scope, progress: &Progress) -> Result<Box<dyn TermCurve>>;

    /// The integral over `period` for each of `entries`. A term may have a faster way.
    fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        [start, end]: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let expected = |&entry: &u32| {
            let selection = &Selection::only(events.entries.get(entry));
            let scope = Scope { events, selection, support: &Support::All, precision: Precision::Full };
            let curve = self.curve(scope, progress)?;
            Ok(curve.cumulative(end) - curve.cumulative(start))
        };
        entries.par_iter().map(expected).collect()
    }

    /// The decay time of each scale at which the term lets one event follow another.
    fn decay_times(&self) -> &[f64] {
        &[]
    }

    /// How long an event's influence can last, if there is a limit.
    fn window(&self) -> Option<Window> {
        None
    }

    /// How many earlier events the rate can depend on. Scoring may drop older ones to save time.
    fn history_length(&self) -> usize {
        usize::MAX
    }
}

/// One earlier event's part in the rate at a later one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Parent {
    pub event: usize,
    /// An index into the decay times.
    pub scale: usize,
    pub rate: f64,
}

/// All parents' part in the rate at an event, at one delay scale.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ScaleRate {
    pub rate: f64,
    /// The sum of each parent's rate times its delay.
    pub weighted_delay: f64,
}

/// Reads a term's rate at events, a run of consecutive ones at a time.
pub(crate) trait EventRates {
    /// Prepares for the events of a run, which are then asked for in order.
    fn load(&mut self, run: Range<usize>);

    /// Makes `event` the current one, and gives the rate of its entry just before it.
    fn rate(&mut self, event: usize) -> f64;

    /// Writes the current event's rate at each delay scale.
    fn by_scale(&self, _scales: &mut [ScaleRate]) {}

    /// Appends the current event's possible parents, earliest first.
    fn parents(&self, _parents: &mut Vec<Parent>) {}
}

/// A term's rate within a scope, as a function of time.
pub(crate) trait TermCurve: Send + Sync {
    /// The rate just before `time`.
    fn rate(&self, time: f64) -> f64;

    /// The integral of the rate up to `time`. Only differences of it have a meaning.
    fn cumulative(&self, time: f64) -> f64;
}
