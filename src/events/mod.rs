//! A log's rows, and the event tensor that is made of them: entities, entries, times and the clock's resolution.

mod clock;
mod column;
mod context;
mod edit;
mod entries;
mod identity;
mod log;
mod numbering;
mod order;
mod overlap;
#[cfg(test)]
mod recorded;
mod resolution;
mod rows;
mod sample;
mod schema;
mod selection;
mod shared;
mod tensor;
mod time;
mod window;

pub use clock::Clock;
pub(crate) use clock::{WEEKEND, civil_seconds, hour_of_week};
pub(crate) use column::{Column, Kept, Role};
pub(crate) use context::{Context, Holiday, OutsideSeries};
pub(crate) use entries::Entries;
pub(crate) use identity::{CellHasher, RowHasher};
pub use log::EventLog;
pub(crate) use log::{MAX_MODES, Mode, numbers_among};
pub(crate) use numbering::Numbering;
pub(crate) use order::delayed_in_order;
pub(crate) use overlap::Fate;
#[cfg(test)]
pub(crate) use recorded::{LabelColumn, Recorded};
pub(crate) use rows::{Rows, SourceFile};
pub(crate) use schema::Schema;
pub(crate) use selection::Selection;
pub(crate) use shared::Shared;
pub(crate) use tensor::{Tally, Tensor, TimeScale};
pub use time::Time;
pub(crate) use window::Window;
