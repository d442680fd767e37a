//! Explore event logs.

mod error;
mod events;
mod import;
mod progress;
mod text;

pub use error::{Error, Result};
pub use events::EventLog;
pub use import::{DateOrder, ReadOptions, TimeUnit, read_log};
