//! Fitted models, as sums of terms, and the objectives that fit them.
//!
//! Outside this module a [`FittedModel`] is only asked questions: its [`Curve`] for a selection, the
//! causes of events, and their score. Only the store looks at its [`parts`].

mod background;
mod causes;
#[cfg(test)]
mod conformance;
mod curve;
mod factors;
mod fitted;
mod gp;
mod hawkes;
mod levels;
mod memory;
mod objectives;
mod score;
mod simulation;
mod table;
mod term;
#[cfg(test)]
pub(crate) mod testing;
mod triggering;
mod unobserved;

pub(crate) use causes::sample_runs;
pub(crate) use curve::{Curve, Split};
pub(crate) use factors::{Factors, Start};
pub(crate) use fitted::FittedModel;
pub(crate) use levels::History;
pub(crate) use memory::{AheadScores, Memory, Question, Trust, by_pattern, recalled_events, selection_of};
pub(crate) use objectives::{CountMap, Cp, Extended, Gradient, Objective, Published};
pub use score::Protocol;
pub(crate) use score::{HeldOut, Score};
pub(crate) use simulation::Simulation;
pub(crate) use table::count_table;
pub(crate) use term::{Precision, Scope, Support};
pub(crate) use triggering::is_simultaneous;

/// What the terms are made of, for the store to save and restore.
pub(crate) mod parts {
    pub(crate) use super::background::{
        Affinity, Background, Correction, Cycle, EntityLevel, EntityLevels, EntryRates, Heaps, Nearness, Slots,
        TimeLevels,
    };
    pub(crate) use super::gp::{Gp, Kernel};
    pub(crate) use super::term::Term;
    pub(crate) use super::triggering::{Replies, Transition, Triggering};
}

/// From so many events on, passes over all of them take longer than the steps of training, and are kept few.
pub(crate) const LARGE_LOG: usize = 500_000;
