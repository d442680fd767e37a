//! What happened, to whom, and what is due, from sums of the rows. It knows no model, and costs by rows.
//!
//! A [`Measure`] is summed over time and labels. A baseline says what is usual for it, one scan finds where it left
//! that, and one search says who is behind a difference. `docs/methods/findings.md` gives the methods.

mod adapter;
pub(crate) mod ahead;
mod amounts;
mod baseline;
pub(crate) mod changes;
mod comparison;
mod drivers;
mod filter;
mod grid;
mod measure;
mod ranges;
mod repeats;
mod restating;
mod scan;
mod strips;
mod table;
#[cfg(test)]
mod tests;
mod totals;
mod unusual;
pub(crate) mod why;

pub use ahead::Length;
pub use ahead::check::{Check, CheckOptions, CheckStep, Direction, NewLabel};
pub use ahead::forecast::{Backtest, EntityForecast, Forecast, ForecastOptions, ForecastStep};
pub(crate) use amounts::Measured;
pub(crate) use baseline::Calendar;
pub use changes::{Change, ChangeKind, Changes, Effect, Label, Member, Rename, Values};
pub(crate) use comparison::{Comparison, Side, Standout};
pub(crate) use filter::LabelFilter;
pub use measure::Measure;
pub(crate) use measure::{Amounts, Sum};
pub(crate) use strips::Strip;
pub(crate) use table::{Column, Table};
pub use totals::{Total, Totals};
pub use unusual::{Contributor, UnusualTime, UnusualTimes};
pub use why::{Breakdown, Driver, LabelGroup, LabelShift, Split, Why};
