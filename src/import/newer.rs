//! Reads newer files by the recipe of a log that was read before.

use super::filter::Filters;
use super::source::{Part, Parts};
use super::{Recipe, Report, Source, TimeRules, follow};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Rows};
use crate::progress::Progress;
use crate::text::YEAR;

/// The rows that pass `conditions`, if there are any, with the modes and the kind of time of `log`. They are in time
/// order, and rows that several files share are still there.
pub(crate) fn read_newer(
    source: &Source,
    log: &EventLog,
    recipe: &Recipe,
    conditions: &[String],
    progress: &Progress,
) -> Result<(Option<Rows>, Report)> {
    let parts = Parts::of(source, progress)?;
    let filters = Filters { conditions, ..Filters::default() };
    let read_in = |year: Option<i16>| {
        let recipe = Recipe { times: TimeRules { year, ..recipe.times.clone() }, ..recipe.clone() };
        read_alike(source, &parts, log, &recipe, filters, progress).map_err(|error| error.in_file(&source.name()))
    };
    let last_year = log.clock.civil(log.end()).map(|end| end.year()).filter(|_| recipe.times.year.is_some());
    let (newer, report) = read_in(last_year)?;
    // Dates without a year are put in the year that ends them nearest to the log's end.
    let years_off = newer.as_ref().map_or(0.0, |newer| ((newer.times[newer.len() - 1] - log.end()) / YEAR).round());
    match report.recipe.times.year {
        Some(year) if years_off != 0.0 => read_in(Some(year.saturating_sub(years_off as i16))),
        _ => Ok((newer, report)),
    }
}

fn read_alike(
    source: &Source,
    parts: &[Part],
    log: &EventLog,
    recipe: &Recipe,
    filters: Filters,
    progress: &Progress,
) -> Result<(Option<Rows>, Report)> {
    let read = |recipe: &Recipe| {
        let (newer, report) = follow(source, parts, recipe, filters, Some(&log.rows), progress)?;
        Ok((newer.map(|newer| on_clock_of(log, newer)).transpose()?, report))
    };
    read(recipe).or_else(|error: Error| match error.kind() {
        // The same table may have been saved again by a spreadsheet, with its own separator and dates.
        ErrorKind::NotFound => read(&recipe.loosened()),
        ErrorKind::NoTimes | ErrorKind::Ambiguous | ErrorKind::TooFewEvents => {
            read(&recipe.loosened()).map_err(|_| error)
        }
        _ => Err(error),
    })
}

fn on_clock_of(log: &EventLog, newer: Rows) -> Result<Rows> {
    let names = |rows: &Rows| rows.modes().iter().map(|mode| mode.name.to_lowercase()).collect::<Vec<_>>();
    if names(&log.rows) != names(&newer) {
        return Err(Error::of(
            ErrorKind::Damaged,
            "The project's account of its own columns does not match its modes.",
        )
        .with_remedy("Fit the whole log again."));
    }
    let kind = |clock| match clock {
        Clock::Calendar => "dates",
        Clock::Elapsed => "elapsed time",
        Clock::Unitless => "plain numbers",
    };
    if newer.clock == log.clock {
        return Ok(newer);
    }
    let problem = format!("Its times are {}, but the project's are {}.", kind(newer.clock), kind(log.clock));
    Err(Error::of(ErrorKind::NoTimes, problem).with_remedy("Write them as the project's own log does."))
}
