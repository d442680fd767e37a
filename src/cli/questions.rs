//! The `changes`, `forecast` and `explain` commands.

use clap::Args;

use super::arguments::Saved;
use super::output::{answer, with_bar};
use super::source::{Period, Source};
use super::why::MeasureFlags;
use eventlens::{Changes, ForecastOptions, Length, Measure, Project, Result};

#[derive(Debug, Args)]
pub(super) struct ForecastCall {
    /// How far ahead, such as 12h, 7d, 2w or 3mo; a plain number where the log's time has no unit
    #[arg(long, value_name = "DURATION")]
    horizon: Length,
    /// The length of a step, such as 1d, 1w or 1mo; steps follow the calendar
    #[arg(long, value_name = "DURATION")]
    step: Option<Length>,
    /// Also forecast each label of this column
    #[arg(long, value_name = "COL")]
    by: Option<String>,
    /// Keep only the busiest of those
    #[arg(long, value_name = "N", requires = "by", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// The chance that each range is to hold, from 0.5 to 0.999 [default: 0.9]
    #[arg(long)]
    level: Option<f64>,
    /// Forecast the sum of this column of numbers, in place of the events
    #[arg(long, value_name = "COL")]
    sum: Option<String>,
    /// The labels to count; a column left out is summed over
    #[arg(long, value_name = "COL=LABEL", num_args = 1..)]
    entry: Vec<String>,
    #[command(flatten)]
    source: Source,
}

#[derive(Debug, Args)]
pub(super) struct ExplainCall {
    #[command(flatten)]
    saved: Saved,
    /// The entities among which to seek unusual times; a mode left out is summed over
    #[arg(long, value_name = "MODE=LABEL", num_args = 1..)]
    entry: Vec<String>,
}

#[derive(Debug, Args)]
pub(super) struct ChangesCall {
    /// List only the changes of these labels, and those of the whole log
    #[arg(long, value_name = "COL=LABEL", num_args = 1..)]
    entry: Vec<String>,
    #[command(flatten)]
    period: Period,
    /// List only so many, the weightiest [default: 10, or all with --json]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    measure: MeasureFlags,
}

pub(super) fn changes(call: &ChangesCall) -> Result<()> {
    let dataset = call.source.open()?;
    let (query, period) =
        (dataset.query().measure(call.measure.measure()).matching(&call.entry)?, call.period.within(&dataset)?);
    let found = with_bar("Searching", |progress| query.progress(progress).changes_during(period))?;
    let top = call.top.map(|top| top as usize);
    let listed = || {
        let mut listed = found.clone();
        listed.changes.truncate(top.unwrap_or(usize::MAX));
        listed
    };
    answer(call.source.json, listed, || found.text(top.unwrap_or(Changes::MOST_SHOWN)))
}

pub(super) fn forecast(call: &ForecastCall) -> Result<()> {
    let dataset = call.source.open()?;
    let query =
        dataset.query().measure(call.sum.clone().map(Measure::Sum).unwrap_or_default()).matching(&call.entry)?;
    let mut options = ForecastOptions::new(call.horizon);
    (options.step, options.by, options.top) = (call.step, call.by.clone(), call.top.map(|top| top as usize));
    options.level = call.level.unwrap_or(options.level);
    let forecast = with_bar("Forecasting", |progress| query.progress(progress).forecast_with(&options))?;
    answer(call.source.json, || &forecast, || forecast.to_string())
}

pub(super) fn explain(call: &ExplainCall) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    let query = project.query().matching(&call.entry)?;
    let found = with_bar("Explaining", |progress| query.progress(progress).findings())?;
    answer(call.saved.json, || &found, || found.to_string())
}
