//! The event tensor: entities, entries, times, the clock's resolution and the split.

mod clock;
mod entries;
mod log;
mod resolution;

pub(crate) use clock::{Clock, civil_seconds};
pub(crate) use entries::Entries;
pub use log::EventLog;
pub(crate) use log::{LabelColumn, MAX_MODES, Mode, Recorded};
