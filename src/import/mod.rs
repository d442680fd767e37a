//! From files to events, in layers.
//!
//! A [`Source`] is listed as parts, each part is decompressed and read as a [`table`] of text cells,
//! and the tables are [`joined`] by their columns' names. A [`Sample`] of the first rows settles what
//! the [`Recipe`] leaves open. One pass then feeds the rows to a [`LogBuilder`].

mod builder;
mod carried;
mod collect;
mod columns;
pub(crate) mod context;
mod filter;
mod guess;
mod joined;
mod labels;
mod layout;
mod limits;
mod newer;
mod options;
pub(crate) mod outliers;
mod plan;
mod queries;
mod recipe;
mod report;
mod sample;
mod skips;
mod source;
mod spellings;
mod strays;
mod survey;
mod table;
mod templates;
#[cfg(test)]
mod tests;
mod time;

pub(crate) use builder::IN_MEMORY;
pub use builder::LogBuilder;
pub(crate) use carried::names_things;
pub(crate) use columns::Settled;
pub use columns::{Array, Columns, Dictionary, Value};
pub(crate) use filter::passing;
pub(crate) use limits::check_size;
pub(crate) use newer::read_newer;
pub use options::{Blank, DateOrder, ReadOptions, TimeUnit};
pub(crate) use queries::{QueryRow, read_queries};
pub(crate) use recipe::{Recipe, TimeRules};
pub(crate) use report::{Report, Skipped};
pub use source::Source;
pub(crate) use templates::COLUMN as TEMPLATE_COLUMN;
pub(crate) use time::{BareClock, TimeParser};

use crate::error::{Error, ErrorKind, Result};
use crate::events::{EventLog, Rows};
use crate::progress::Progress;
use filter::Filters;
use joined::{Extent, Joined};
use plan::Plan;
use sample::Sample;
use source::{Part, Parts};
use table::TableRules;

const PREVIEW_ROWS: usize = 50;

/// A log, and how it was read.
#[derive(Debug)]
pub(crate) struct Import {
    pub log: EventLog,
    pub report: Report,
    /// The options that were given, with the guessed columns filled in.
    pub options: ReadOptions,
}

/// The start of a table, and the columns that reading would take from it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Preview {
    /// In the order of the file.
    pub columns: Vec<PreviewColumn>,
    /// The first rows, each with a cell for every column.
    pub rows: Vec<Vec<String>>,
    /// How many rows were looked at.
    pub sampled_rows: usize,
    /// Whether the sample is the whole file.
    pub complete: bool,
    /// The columns of the time.
    pub time: Vec<String>,
    /// The columns of labels.
    pub modes: Vec<String>,
    /// A workbook's sheets; empty for other files.
    pub sheets: Vec<String>,
    /// Whether the file has a delimiter and an encoding.
    pub is_text: bool,
}

/// A column of a [`Preview`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PreviewColumn {
    /// Its name.
    pub name: String,
    /// The different values in the sample.
    pub distinct: usize,
    /// Why the column is no guess for a mode: "an id", "constant"…
    pub unsuitable: Option<&'static str>,
}

/// Reads an event log from a file, an archive or a folder: delimited text, JSON, a server's log, XES,
/// an `.xlsx` workbook or Parquet, plain or compressed. Any other [`Source`] will do too.
///
/// Whatever `options` leaves open is guessed. Rows without a readable time or without a label are
/// left out.
///
/// # Errors
///
/// If the file cannot be read, holds no events, or can be read in two ways. The message names the
/// option that settles the matter.
pub fn read_log(source: impl Into<Source>, options: &ReadOptions) -> Result<EventLog> {
    Ok(read(&source.into(), options, &Progress::default())?.log)
}

/// Reads the whole source.
pub(crate) fn read(source: &Source, options: &ReadOptions, progress: &Progress) -> Result<Import> {
    let parts = Parts::of(source, progress)?;
    let import = || {
        let filters = Filters::of(options);
        let (rows, mut report) = follow(source, &parts, &Recipe::asked(options), filters, None, progress)?;
        let rows = rows.ok_or_else(|| Error::of(ErrorKind::TooFewEvents, "There are no events."))?;
        let rows = strays::set_aside(survey::without_repeats(rows, &mut report), &mut report, filters);
        let mut log = EventLog::of(rows, report.recipe.resolution)?;
        report.file = source.name();
        report.arguments = source.arguments();
        report.recipe.resolution = Some(log.resolution);
        let Recipe { time, modes, count, keep, blank, times, .. } = report.recipe.clone();
        let (modes, time_zone) = (modes.unwrap_or_default(), times.zone);
        let options = ReadOptions { time, modes, count, keep, blank, time_zone, ..options.clone() };
        context::complete(&mut log, &mut report, &options, progress)?;
        survey::add_findings(&mut report, &log);
        progress.report(1.0)?;
        Ok(Import { log, report, options })
    };
    import().map_err(|error: Error| error.in_file(&source.name()))
}

/// Reads by a recipe, and guesses what it leaves open. The report has the settled recipe.
fn follow(
    source: &Source,
    parts: &[Part],
    recipe: &Recipe,
    filters: Filters,
    known: Option<&Rows>,
    progress: &Progress,
) -> Result<(Option<Rows>, Report)> {
    let recipe = &recipe.for_parts(parts)?;
    let mut table = Joined::open(parts, TableRules::new(recipe, filters), progress)?;
    let known_templates = known.and_then(|rows| rows.columns.iter().find(|column| column.name == templates::COLUMN));
    table.add_templates(recipe, known_templates.map_or(&[], |column| &column.values), Extent::Whole, progress)?;
    let plan = Plan::new(&mut table, recipe, filters, progress)?;
    let (mut rows, report) = collect::rows(&mut table, plan, known, progress)?;
    if let Some([only]) = rows.as_mut().map(|rows| &mut rows.files[..]) {
        only.name = source.name();
    }
    Ok((rows, report))
}

/// Looks at the start of the file. Succeeds whenever the table can be shown, even if no time or
/// modes can be guessed; a chosen column that the table lacks is left for [`read`] to refuse.
pub(crate) fn preview(source: &Source, options: &ReadOptions, progress: &Progress) -> Result<Preview> {
    let parts = Parts::of(source, progress)?;
    let look = || {
        let recipe = Recipe::asked(options);
        let filters = Filters::of(options);
        let mut table = Joined::open(&parts, TableRules::new(&recipe, filters), progress)?;
        table.add_templates(&recipe, &[], Extent::Head, progress)?;
        let plan = Plan::new(&mut table, &recipe, filters, progress)?;
        let Sample { layout, rows, complete, .. } = &plan.sample;
        let columns = layout.names.iter().zip(&plan.profiles).map(|(name, profile)| PreviewColumn {
            name: name.clone(),
            distinct: profile.distinct,
            unsuitable: profile.unsuitable,
        });
        let cells = |row: &table::OwnedRow| (0..layout.names.len()).map(|column| row.text(column).into()).collect();
        Ok(Preview {
            columns: columns.collect(),
            rows: rows.iter().take(PREVIEW_ROWS).map(cells).collect(),
            sampled_rows: rows.len(),
            complete: *complete,
            time: plan.names(&plan.time),
            modes: plan.names(&plan.modes),
            sheets: table.first().sheets(),
            is_text: table.first().encoding().is_some(),
        })
    };
    look().map_err(|error: Error| error.in_file(&source.name()))
}
