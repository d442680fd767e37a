//! From a file to events.
//!
//! A [`Sample`] of the first rows settles where the table starts and what its columns hold. One
//! pass over the whole file then keeps only the chosen columns.

mod collect;
pub(crate) mod context;
mod failure;
mod filter;
mod guess;
mod labels;
mod layout;
mod limits;
mod options;
mod plan;
mod report;
mod sample;
mod skips;
mod source;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod time;

use std::path::Path;

pub(crate) use failure::{Question, ReadError};
pub use options::{DateOrder, ReadOptions, TimeUnit};
pub(crate) use report::{Report, Skipped};
pub(crate) use source::Source;

use crate::events::EventLog;
use crate::progress::Progress;
use plan::Plan;
use sample::Sample;
use table::Table;

type Result<T, E = ReadError> = std::result::Result<T, E>;

const PREVIEW_ROWS: usize = 50;

/// A log, and how it was read.
#[derive(Debug)]
pub(crate) struct Import {
    pub log: EventLog,
    pub report: Report,
    /// The options that were given, with the guessed time and modes filled in.
    pub options: ReadOptions,
}

/// The start of a table, and the columns that [`read`] would take from it.
#[derive(Debug, Clone)]
pub(crate) struct Preview {
    pub columns: Vec<PreviewColumn>,
    /// The first rows, each with a cell for every column.
    pub rows: Vec<Vec<String>>,
    pub sampled_rows: usize,
    /// Whether the sample is the whole file.
    pub complete: bool,
    pub time: Vec<String>,
    pub modes: Vec<String>,
    /// A workbook's sheets; empty for other files.
    pub sheets: Vec<String>,
    /// Whether the file has a delimiter and an encoding.
    pub is_text: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct PreviewColumn {
    pub name: String,
    /// The different values in the sample.
    pub distinct: usize,
    /// Why the column is no guess for a mode: "an id", "constant"…
    pub unsuitable: Option<&'static str>,
}

/// Reads an event log from delimited text (plain or gzipped), an `.xlsx` workbook or Parquet.
///
/// Whatever `options` leaves open is guessed. Rows without a readable time or without a label are
/// left out.
///
/// # Errors
///
/// If the file cannot be read, holds no events, or can be read in two ways. The message names the
/// option that settles the matter.
pub fn read_log(path: impl AsRef<Path>, options: &ReadOptions) -> crate::Result<EventLog> {
    Ok(read(&Source::Path(path.as_ref().into()), options, &Progress::default())?.log)
}

/// Reads the whole file.
pub(crate) fn read(source: &Source, options: &ReadOptions, progress: &Progress) -> Result<Import> {
    source.check()?;
    let import = || {
        let mut table = Table::open(source, options, progress)?;
        let plan = Plan::new(&mut table, options, progress)?;
        let (recorded, mut report) = collect::events(&mut table, &plan, options, progress)?;
        let options = ReadOptions { time: plan.names(&plan.time), modes: plan.names(&plan.modes), ..options.clone() };
        drop((table, plan));
        let mut log = EventLog::new(recorded)?;
        context::complete(&mut log, &mut report, &options, progress)?;
        report.file = source.name();
        survey::add_findings(&mut report, &log);
        progress.report(1.0)?;
        Ok(Import { log, report, options })
    };
    import().map_err(|error: ReadError| error.in_file(source))
}

/// Looks at the start of the file. Succeeds whenever the table can be shown, even if no time or
/// modes can be guessed; a chosen column that the table lacks is left for [`read`] to refuse.
pub(crate) fn preview(source: &Source, options: &ReadOptions) -> Result<Preview> {
    source.check()?;
    let look = || {
        let progress = Progress::default();
        let mut table = Table::open(source, options, &progress)?;
        let plan = Plan::new(&mut table, options, &progress)?;
        let Sample { layout, rows, complete } = &plan.sample;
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
            sheets: table.sheets(),
            is_text: table.delimiter().is_some(),
        })
    };
    look().map_err(|error: ReadError| error.in_file(source))
}
