//! Rates and bounds. Every model is a background and, for two of them, a triggering part.
//!
//! An [`Objective`] is a model while it trains. An [`Intensity`] is any model once fitted, and is
//! all that scoring and analysis see.

mod background;
mod batches;
mod causes;
mod combinations;
mod correction;
mod cp;
mod curve;
mod extended;
mod factors;
mod gp;
mod hawkes;
mod intensity;
mod objective;
mod published;
mod rhythm;
mod score;
mod simulation;
mod table;
mod timetable;
mod triggering;

#[cfg(test)]
pub(crate) mod testing;

pub(crate) use causes::{explain, sample_runs};
pub(crate) use combinations::Cover;
pub(crate) use cp::Cp;
pub(crate) use curve::{Curve, Split};
pub(crate) use extended::Extended;
pub(crate) use factors::Factors;
pub(crate) use hawkes::Hawkes;
pub(crate) use intensity::{Effort, Intensity};
pub(crate) use objective::{Gradient, Objective};
pub(crate) use published::Published;
pub use score::Protocol;
pub(crate) use score::{HeldOut, Score};
pub(crate) use simulation::Simulation;
pub(crate) use table::count_table;
pub(crate) use timetable::StepRate;
pub(crate) use triggering::{SCALES, Triggering};

/// What a model is made of, for the store alone.
pub(crate) mod parts {
    pub(crate) use super::background::Background;
    pub(crate) use super::correction::Correction;
    pub(crate) use super::gp::{Gp, Kernel};
    pub(crate) use super::timetable::{Cycle, Slots, Timetable};
    pub(crate) use super::triggering::Transition;
}
