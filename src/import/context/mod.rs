//! What the user knows besides the rows: spans that were not observed, labels that are one, modes that
//! share their entities, holidays and outside series. All of it applies to a log in memory.

mod holidays;
mod merges;
mod same;
mod series;
mod spans;
#[cfg(test)]
mod tests;
mod timed_table;

pub(crate) use holidays::holiday_places;
pub(crate) use merges::Spelling;
pub(super) use same::pair_modes;
pub(crate) use series::add as add_series;
pub(crate) use spans::unobserved_spans;

use super::{ReadOptions, Report, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::events::EventLog;
use crate::progress::Progress;
use crate::text::YEAR;

/// Holidays and lasting values of a series reach this far past the log, for forecasts and newer files.
const AHEAD: f64 = 5.0 * YEAR;

/// Gives a log that has just been read all that `options` say of it.
pub(super) fn complete(
    log: &mut EventLog,
    report: &mut Report,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<()> {
    report.notes.extend(pair_modes(log, options)?);
    amend(log, report, options, progress)
}

/// Applies the merges, exclusions, holidays and series of `options`. Holidays replace those that the
/// log had, and a series replaces one of the same name.
pub(crate) fn amend(log: &mut EventLog, report: &mut Report, options: &ReadOptions, progress: &Progress) -> Result<()> {
    let mut notes = Vec::new();
    for written in &options.merge {
        notes.push(merges::merge(log, written, options.keep_case)?);
    }
    if !options.exclude.is_empty() {
        let lines = |log: &EventLog| log.rows.lines_with_events(0..log.rows.len());
        let before = lines(log);
        notes.extend(spans::exclude(log, &options.exclude, &report.recipe.times)?);
        report.rows_filtered += before - lines(log);
    }
    if let Some(source) = &options.holidays {
        notes.extend(holidays::set(log, source, options, progress)?);
    }
    let mut names = Vec::new();
    for path in &options.series {
        notes.extend(series::add(log, &Source::Path(path.clone()), &mut names, options, progress)?);
    }
    report.notes.extend(notes);
    Ok(())
}

fn invalid(problem: String) -> Error {
    Error::of(ErrorKind::InvalidSetting, problem)
}

/// `3 March 2024 to 9 June 2024`
fn from_to(log: &EventLog, [from, to]: [f64; 2]) -> String {
    let precision = ((to - from) / 100.0).max(log.resolution);
    format!("{} to {}", log.clock.moment(from, precision), log.clock.moment(to, precision))
}
