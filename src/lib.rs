//! Explore event logs.

mod analysis;
mod cli;
mod error;
mod events;
mod figure;
#[cfg(feature = "gui")]
mod gui;
mod import;
mod math;
mod model;
mod progress;
mod project;
#[cfg(feature = "gui")]
mod samples;
mod text;
mod train;

pub use analysis::checks::{Checks, CountCell, CountCheck, GapCheck, Grade, Verdict};
pub use analysis::findings::Findings;
pub use analysis::follow_ups::{DelayScale, Duplicates, FollowUps, ModePairs, Pair};
pub use analysis::forecast::{Backtest, Forecast, ForecastStep};
pub use analysis::unusual::{Contributor, UnusualTime, UnusualTimes};
#[doc(hidden)]
pub use cli::main;
pub use error::{Error, Result};
pub use events::EventLog;
pub use import::{DateOrder, ReadOptions, TimeUnit, read_log};
pub use model::Protocol;
pub use project::{EntitySummary, FollowUpSummary, ModeSummary, Project, Summary};
pub use train::{Holdout, Model, Settings};
