//! The `changes`, `forecast` and `explain` commands.

use std::fmt::Write;

use clap::Args;

use super::arguments::Saved;
use super::output::{answer, with_bar};
use super::source::{Period, Source};
use super::why::MeasureFlags;
use crate::analysis::follow_ups::CAVEAT;
use crate::error::Result;
use crate::events::Clock;
use crate::text;
use crate::{Changes, Checks, FollowUps, Forecast, ForecastOptions, Length, Measure, Project, UnusualTimes};

/// The readable report keeps to this many rows of a list.
const ROWS: usize = 8;
const LONGEST_LABEL: usize = 40;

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
    let first = || found.changes.iter().take(top.unwrap_or(usize::MAX)).cloned().collect();
    let listed = || Changes { changes: first(), ..found.clone() };
    answer(call.source.json, listed, || found.text(top.unwrap_or(Changes::MOST_SHOWN)))
}

pub(super) fn forecast(call: &ForecastCall) -> Result<()> {
    let dataset = call.source.open()?;
    let query =
        dataset.query().measure(call.sum.clone().map(Measure::Sum).unwrap_or_default()).matching(&call.entry)?;
    let top = call.top.map(|top| top as usize);
    let options = ForecastOptions { horizon: call.horizon, step: call.step, by: call.by.clone(), top };
    let forecast = with_bar("Forecasting", |progress| query.progress(progress).forecast_with(&options))?;
    answer(call.source.json, || &forecast, || forecast_text(&forecast, dataset.log.clock))
}

pub(super) fn explain(call: &ExplainCall) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    let query = project.query().matching(&call.entry)?;
    let found = with_bar("Explaining", |progress| query.progress(progress).findings())?;
    let sections = || {
        let follow_ups = follow_ups_text(&found.follow_ups, project.fit.log.clock);
        [follow_ups, unusual_text(&found.unusual, &call.entry), checks_text(&found.checks)].join("\n")
    };
    answer(call.saved.json, || &found, sections)
}

fn forecast_text(forecast: &Forecast, clock: Clock) -> String {
    let mut out = format!("{}\n{}\n\n", forecast.summary, forecast.reliability);
    let by =
        forecast.by.iter().map(|row| (text::shortened(&row.label, LONGEST_LABEL), row.expected, [row.low, row.high]));
    let precision = forecast.steps.iter().fold(0.0, |longest: f64, step| longest.max(step.span[1] - step.span[0]));
    let steps =
        forecast.steps.iter().map(|step| (clock.moment(step.span[0], precision), step.expected, [step.low, step.high]));
    for (heading, rows) in [("Label", by.collect::<Vec<_>>()), ("From", steps.collect())] {
        let Some(width) = rows.iter().map(|row| row.0.chars().count().max(30)).max() else { continue };
        _ = writeln!(out, "{heading:<width$} {:>9}  90% range", "Expected");
        for (name, expected, range) in rows {
            let [low, high] = range.map(text::number);
            let expected = if expected.abs() < 0.005 { "0".into() } else { text::significant(expected, 2) };
            _ = writeln!(out, "{name:<width$} {expected:>9}  {low} to {high}");
        }
        out.push('\n');
    }
    out
}

fn follow_ups_text(follow_ups: &FollowUps, clock: Clock) -> String {
    let mut out = format!("What tends to follow what\n  {}\n", follow_ups.summary);
    let duplicates = follow_ups.duplicates.iter().map(|duplicates| &duplicates.summary);
    for line in follow_ups.doubt.iter().chain(follow_ups.scales.iter().map(|scale| &scale.summary)).chain(duplicates) {
        _ = writeln!(out, "  {line}");
    }
    for mode in follow_ups.modes.iter().filter(|mode| !mode.pairs.is_empty()) {
        _ = writeln!(
            out,
            "\n  {:>10} {:>6} {:>8}  {}",
            "Follow-ups",
            "Lift",
            "Delay",
            text::shortened(&mode.mode, LONGEST_LABEL)
        );
        for pair in mode.pairs.iter().take(ROWS) {
            let [count, lift, delay] = pair.figures(clock);
            let [from, to] = [&pair.from, &pair.to].map(|label| text::shortened(label, LONGEST_LABEL));
            _ = writeln!(out, "  {count:>10} {lift:>6} {delay:>8}  {from} → {to}");
        }
    }
    if !follow_ups.scales.is_empty() {
        _ = writeln!(out, "\n  {CAVEAT}");
    }
    out
}

fn unusual_text(lists: &[UnusualTimes], entries: &[String]) -> String {
    let among = if entries.is_empty() { String::new() } else { format!(" in {}", entries.join(", ")) };
    let mut out = format!("What was unusual{among}\n");
    if lists.is_empty() {
        _ = writeln!(out, "  {}", UnusualTimes::TOO_SHORT);
    }
    for list in lists {
        _ = writeln!(out, "  {}: {}", list.grain, list.summary());
        for time in &list.times {
            _ = writeln!(out, "    {}: {}. {}", time.when, time.counts(), time.accounted_for());
        }
    }
    out
}

fn checks_text(checks: &Checks) -> String {
    let mut out = String::from("Does it fit\n");
    for verdict in [&checks.gaps.verdict, &checks.by_time.verdict, &checks.by_entry.verdict] {
        _ = writeln!(out, "  {:<12}  {}", verdict.grade.word(), verdict.summary);
    }
    _ = writeln!(out, "  {}", checks.basis());
    checks.warnings.iter().fold(out, |out, warning| format!("{out}  - {warning}\n"))
}
