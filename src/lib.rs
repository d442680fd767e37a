//! Explore event logs.

mod error;
mod events;
mod progress;
mod text;

pub use error::{Error, Result};
pub use events::EventLog;
