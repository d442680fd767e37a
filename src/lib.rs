//! Explore event logs: tables in which each row is a time and a few labels.
//!
//! Eventlens fits a Hawkes process with a latent factor for each label, after Zhe and Du's
//! *Stochastic Nonparametric Event-Tensor Decomposition*. The window, the command line and the Python
//! package use only what this library exports. Turn off the default `gui` feature to build it without the window.
//!
//! ```
//! use eventlens::{Project, ReadOptions, Settings};
//!
//! let mut options = ReadOptions::default();
//! options.modes = vec!["airline".into(), "destination".into()];
//! let mut settings = Settings::default();
//! settings.epochs = Some(3);
//! let project = Project::fit("sample-data/flight-delays.csv", &options, &settings)?;
//!
//! let summary = project.summary();
//! assert!(summary.heldout_per_event > summary.count_table_per_event);
//! for airline in &summary.modes[0].entities {
//!     println!("{} is in cluster {}, at {:?}", airline.name, airline.cluster, airline.factors);
//! }
//!
//! let next_day = project.forecast(86_400.0, &["airline=JetBlue Airways"])?;
//! println!("Expect {:.0} to {:.0} late departures", next_day.low, next_day.high);
//! # Ok::<(), eventlens::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Fit a file, or a log in memory | [`Project::fit`], [`Project::fit_log`] |
//! | Give a table in memory, or a dataset, wherever a path goes | [`Columns`], [`Source`] |
//! | Make a log one event at a time | [`LogBuilder`] |
//! | Read once and fit or compare many times | [`Dataset`] |
//! | Find changes, forecast or check a log, with no training | [`Dataset::changes`], [`Dataset::query`], [`Dataset::check_last`] |
//! | Ask about some entities: their timeline, events, changes, findings or forecast | [`Project::query`] |
//! | Check newer events, take them in, or ask for rates | [`Project::check`], [`Project::update`], [`Project::rates`] |
//! | Get a result as columns, or as a figure | Its `table` and `figure`, such as [`Changes::table`] and [`Why::figure`] |
//! | Build an interactive program: selections, cards, maps and live training | [`explore`], [`figure`] |
//! | Watch or cancel long work from another thread | [`Progress`] |
//! | Keep or share the results | [`Project::save`], [`Project::export_to`], [`Project::write_report`] |
//! | Tell one failure from another | [`Error::kind`] |
//!
//! A time is a [`Time`], a rate is a day's, and a range has a `level`.
//!
//! Work runs on the current [rayon](https://docs.rs/rayon) pool, and gives the same result at any size of it.

mod analysis;
mod counts;
mod error;
mod events;
pub mod figure;
mod import;
mod math;
mod message;
mod model;
mod note;
mod progress;
mod project;
mod shell;
mod store;
pub mod text;
mod train;

pub use analysis::attributes::Agreement;
pub use analysis::checks::{Checks, CountCell, CountCheck, GapCheck, Grade, Verdict};
pub use analysis::compare::{Compared, Comparison};
pub use analysis::findings::Findings;
pub use analysis::follow_ups::{DelayScale, Duplicates, FollowUps, ModePairs, Pair};
pub use counts::{
    Backtest, Breakdown, Change, ChangeKind, Changes, Check, CheckOptions, CheckStep, Contributor, Direction, Driver,
    Effect, EntityForecast, Forecast, ForecastOptions, ForecastStep, Label, LabelGroup, LabelShift, Length, Measure,
    Member, NewLabel, Rename, Split, Total, Totals, UnusualTime, UnusualTimes, Values, Why,
};
pub use error::{Doubt, Error, ErrorKind, Result};

pub use events::{Clock, EventLog, Time};
pub use import::{
    Array, Blank, Columns, DateOrder, Dictionary, LogBuilder, ReadOptions, Source, TimeUnit, Value, read_log,
};
pub use message::{Face, Remedy, Setting};
pub use model::Protocol;
pub use note::{Note, NoteKind};

pub use progress::Progress;
pub use project::explore;
pub use project::{
    Cells, ClusterSummary, Dataset, EntitySummary, Event, Events, FollowUpSummary, Format, ModeSummary, Picture,
    Project, Query, Rate, Rates, Summary, Table, Timeline, TimelinePoint, Update, simulate,
};
pub use store::disk::{Lock, Replace};
pub use store::is_project;
pub use train::{Holdout, Model, Settings};
