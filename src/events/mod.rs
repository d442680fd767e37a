//! The event tensor: entities, entries, times and the clock's resolution.

mod clock;
mod context;
mod edit;
mod entries;
mod kept;
mod log;
mod order;
mod resolution;
mod schema;
mod selection;
mod tensor;
mod time;
mod window;

pub(crate) use clock::{Clock, civil_seconds};
pub(crate) use context::{Context, Holiday, OutsideSeries};
pub(crate) use entries::Entries;
pub(crate) use kept::{Kept, KeptColumn};
pub use log::EventLog;
pub(crate) use log::{LabelColumn, MAX_MODES, Mode, Recorded};
pub(crate) use order::delayed_in_order;
pub(crate) use schema::Schema;
pub(crate) use selection::Selection;
pub(crate) use tensor::{Tally, Tensor, TimeScale};
pub use time::Time;
pub(crate) use window::Window;
