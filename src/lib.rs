//! Explore event logs.

mod error;
mod events;
mod import;
mod math;
mod model;
mod progress;
mod text;
mod train;

pub use error::{Error, Result};
pub use events::EventLog;
pub use import::{DateOrder, ReadOptions, TimeUnit, read_log};
pub use model::Protocol;
pub use train::{Holdout, Model, Settings};
