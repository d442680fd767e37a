//! From a log and settings to a fitted model. Nothing here knows of windows, or starts a thread.

mod awake;
mod convergence;
mod fit;
mod optimiser;
mod plan;
mod scored;
mod settings;
mod split;
#[cfg(test)]
mod tests;
mod trainer;
mod training;

pub(crate) use fit::{Evaluation, Fit, FollowUpScale, MemoryScores, against_table};
pub use settings::{Holdout, Model, Settings};
pub(crate) use split::Boundary;
pub(crate) use training::{Curves, Training, factors, fit};
