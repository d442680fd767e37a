//! Any kind of file as rows of text cells.

mod delimited;
mod dialect;
mod parquet;
mod pipeline;
mod row;
mod text_window;
mod workbook;

use std::io::Read;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use row::{Mark, OwnedRow, Row};

use super::source::unreadable;
use super::{ReadError, ReadOptions, Result, Source};
use crate::progress::Progress;

/// The part of the progress bar that the pass over the rows takes; ordering the events is the rest.
const SCAN_SHARE: f64 = 0.85;

/// Is given each row, and says whether to go on.
pub type Visit<'a> = dyn FnMut(&Row) -> Result<ControlFlow<()>> + 'a;

pub enum Table {
    Text(delimited::Delimited),
    Workbook(Box<workbook::Workbook>),
    Parquet(parquet::Parquet),
}

impl Table {
    /// The kind of file goes by its first bytes, because its name often misleads.
    pub fn open(source: &Source, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        let mut magic = Vec::new();
        source.open()?.0.take(8).read_to_end(&mut magic).map_err(unreadable)?;
        match magic[..] {
            [] => Err(ReadError::new("The file is empty, so there are no events. Export or download it again.")),
            [b'P', b'K', 3, 4, ..] => {
                contained(|| Ok(Table::Workbook(workbook::Workbook::open(source, options, progress)?.into())))
            }
            [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() => {
                contained(|| parquet::Parquet::open(source).map(Table::Parquet))
            }
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Err(ReadError::new(
                "This is an old .xls workbook, or one with a password. Save it as .xlsx or CSV, without a password.",
            )),
            [0xFD, b'7', b'z', ..]
            | [0x28, 0xB5, 0x2F, 0xFD, ..]
            | [b'7', b'z', 0xBC, 0xAF, ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Err(ReadError::new(
                "This is an archive of a kind other than gzip. Unpack it, and open the table in it.",
            )),
            _ => delimited::Delimited::open(source, magic.starts_with(&[0x1F, 0x8B]), options).map(Table::Text),
        }
    }

    /// Visits the rows that are not blank, from the first. Cells outside `wanted` may be left empty.
    pub fn scan(&mut self, wanted: Option<&[usize]>, progress: &Progress, visit: &mut Visit) -> Result<()> {
        // Only the pass over the chosen columns goes far enough to move the bar.
        let share = if wanted.is_some() { SCAN_SHARE } else { 0.0 };
        let report = |done: f64| Ok(progress.report(share * done)?);
        match self {
            Table::Text(text) if wanted.is_some() => pipeline::run(|visit| text.scan(&report, visit), visit),
            Table::Text(text) => text.scan(&report, visit),
            Table::Workbook(workbook) => contained(|| workbook.scan(&report, visit)),
            Table::Parquet(parquet) => contained(|| parquet.scan(wanted, &report, visit)),
        }
    }

    pub fn delimiter(&self) -> Option<u8> {
        if let Table::Text(text) = self { Some(text.dialect.delimiter) } else { None }
    }

    pub fn sheets(&self) -> Vec<String> {
        if let Table::Workbook(workbook) = self { workbook.sheets.clone() } else { Vec::new() }
    }

    /// The sheet that is read.
    pub fn sheet(&self) -> Option<&str> {
        if let Table::Workbook(workbook) = self { Some(&workbook.sheet) } else { None }
    }

    /// The column names, where the format keeps them apart from the rows.
    pub fn schema(&self) -> Option<Vec<String>> {
        if let Table::Parquet(parquet) = self { Some(parquet.names()) } else { None }
    }
}

/// Takes the share of the file that is done, and fails if the work was cancelled.
type Advance<'a> = dyn Fn(f64) -> Result<()> + 'a;

/// The decoders of binary formats can panic on a damaged file.
fn contained<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(unreadable("its contents are inconsistent")))
}
