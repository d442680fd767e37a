//! How the background moved: levels with steps for the whole log and for each entity, the rhythm, and the calendar.
//! They keep a change of rate from passing for follow-ups. `docs/methods/levels.md` gives the mathematics.

mod calendar;
mod decomposition;
mod drift;
mod entities;
mod estimate;
mod exposure;
mod grid;
mod habit;
mod heaps;
mod rhythm;
mod track;

pub(super) use self::estimate::Estimate;
use super::FittedModel;
use super::background::{Background, EntityLevels, TimeLevels};
use crate::math::staircase::Staircase;

/// Below this part of the level beside it, a level counts as none.
const SILENT: f64 = 0.05;

/// What a model found of how the rates moved. Times and rates are in the model's unit.
#[derive(Debug, Clone)]
pub(crate) struct History {
    /// The rhythm times the calendar. Its mean is 1, and it is 0 where nothing was observed.
    pub pace: TimeLevels,
    /// The level that all entries share.
    pub whole: Staircase,
    pub entities: EntityLevels,
    /// The excess events of rises so short that they might have been chains of follow-ups. Only training needs it.
    pub in_short_episodes: f64,
    /// How much lower and how much higher the share of follow-ups could be.
    pub follow_up_margins: [f64; 2],
}

impl FittedModel {
    /// `None` for a model whose background does not move.
    pub fn history(&self) -> Option<&History> {
        self.term::<Background>()?.levels.as_deref()
    }
}
