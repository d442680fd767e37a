//! Bounds far above real use, so that a damaged file is refused before it fills the memory or the disk.

use crate::error::{Error, ErrorKind, Result};
use crate::message::{Phrase, Setting, phrase};
use crate::text::{self, quoted};

pub const MAX_ROWS: usize = 100_000_000;
/// The events that lines such as "message repeated 9 times" add, each of which takes a row's memory.
pub const MAX_REPEATS: usize = 10_000_000;
/// Up to here, a float holds every whole number.
pub const MAX_COUNT: f64 = 9e15;
pub const MAX_LINES: u32 = 2_000_000_000;
pub const MAX_ENTITIES: usize = 2_000_000;
/// The text of one mode's different labels.
pub const MAX_LABEL_BYTES: usize = 1 << 30;
/// Kept columns, and as many again that come along unnamed.
pub const MAX_KEPT: usize = 100;
/// The different values of all the columns that come along unnamed.
pub const MAX_UNNAMED_BYTES: usize = 512 << 20;
pub const MAX_COLUMNS: usize = 16_384;
pub const MAX_FIELD_BYTES: usize = 1 << 20;
/// A sample of a typed table shows no more of a cell, so that a column of pictures costs nothing unless it is chosen.
pub const SAMPLED_BYTES: usize = 1024;
pub const MAX_ROW_BYTES: usize = 4 << 20;
/// A spreadsheet may export every one of its 1,048,576 rows, used or not.
pub const MAX_BLANK_RUN: u32 = 4_000_000;
/// A workbook's shared strings are held in memory.
pub const MAX_WORKBOOK_BYTES: u64 = 2 << 30;
/// In folders and archives.
pub const MAX_FILES: usize = 200_000;
/// Archives and compressions, one inside another.
pub const MAX_ARCHIVE_DEPTH: usize = 8;
/// JSON objects or XML elements, one inside another.
pub const MAX_NESTING: usize = 64;

/// Real logs shrink some 5 to 30 times.
const MAX_PACKING_RATIO: u64 = 200;
const ANY_RATIO_BELOW_BYTES: u64 = 64 << 20;
/// What is held in a temporary file.
const MAX_SPOOL_BYTES: u64 = 32 << 30;

const ONE_EVENT_A_LINE: &str = "Check that the file is a table with one event on each line.";

pub fn exceeded(cause: String, remedy: impl Into<Phrase>) -> Error {
    Error::of(ErrorKind::LimitExceeded, cause).with_remedy(remedy)
}

/// Refuses an archive that unpacks out of all proportion.
pub fn check_unpacking(packed: u64, unpacked: u64) -> Result<()> {
    if unpacked > ANY_RATIO_BELOW_BYTES && unpacked / MAX_PACKING_RATIO > packed {
        return Err(exceeded(
            format!(
                "It unpacks to over {MAX_PACKING_RATIO} times its size, which is past the limit for a compressed file."
            ),
            "If it is a real log, open it as an uncompressed CSV file.",
        ));
    }
    Ok(())
}

pub fn check_spool(size: u64) -> Result<()> {
    if size > MAX_SPOOL_BYTES {
        let cause = format!("It is past the limit of {} GB for archives and standard input.", MAX_SPOOL_BYTES >> 30);
        return Err(exceeded(cause, "Save or unpack it, and open the files."));
    }
    Ok(())
}

pub fn too_many_files() -> Error {
    exceeded(format!("It is past the limit of {} files.", text::count(MAX_FILES)), "Choose a folder within it.")
}

pub fn archives_too_deep() -> Error {
    let cause = format!("It is past the limit of {MAX_ARCHIVE_DEPTH} archives, one inside another.");
    exceeded(cause, "Unpack it, and open the folder.")
}

pub fn nested_too_deep(line: u32) -> Error {
    exceeded(format!("Line {line} is past the limit of {MAX_NESTING} levels of nesting."), "Flatten its records.")
}

pub fn row_too_long(line: u32) -> Error {
    let field = MAX_FIELD_BYTES >> 20;
    let row = MAX_ROW_BYTES >> 20;
    exceeded(format!("Line {line} is past the limit of {field} MB in a field or {row} MB in a row."), ONE_EVENT_A_LINE)
}

pub fn too_many_columns(line: u32) -> Error {
    exceeded(format!("Line {line} is past the limit of {} columns.", text::count(MAX_COLUMNS)), ONE_EVENT_A_LINE)
}

pub fn too_many_labels(column: &str) -> Error {
    let cause = format!(
        "Column {} is past the limit of {} different labels, or {} GB of them.",
        quoted(column),
        text::count(MAX_ENTITIES),
        MAX_LABEL_BYTES >> 30
    );
    exceeded(cause, phrase!["Choose other ", Setting::Modes, ", or keep fewer rows with ", Setting::Filters, "."])
}

pub fn too_much_kept(column: &str) -> Error {
    let cause =
        format!("Column {} is past the limit of {} GB of different values.", quoted(column), MAX_LABEL_BYTES >> 30);
    exceeded(cause, phrase!["Leave it out of ", Setting::Keep, "."])
}

pub fn too_many_lines() -> Error {
    exceeded(format!("It is past the limit of {} rows.", text::count(MAX_LINES as usize)), "Split it.")
}

pub fn too_many_repeats(line: u32) -> Error {
    let cause = format!("By line {line}, repeated messages are past the limit of {} events.", text::count(MAX_REPEATS));
    exceeded(cause, phrase!["Leave them out with ", Setting::Filters, ", or give a table with a ", Setting::Count, "."])
}

#[inline]
pub fn check_size(rows: usize) -> Result<()> {
    if rows <= MAX_ROWS { Ok(()) } else { Err(too_many_rows()) }
}

fn too_many_rows() -> Error {
    exceeded(
        format!("It is past the limit of {} rows with events.", text::count(MAX_ROWS)),
        phrase!["Keep fewer with ", Setting::Filters, ", ", Setting::Since, " or ", Setting::Until, "."],
    )
}

/// Fails at a line past the limit, or too far below the last row.
#[inline]
pub fn check_line(line: u32, last_row: u32) -> Result<()> {
    if line > MAX_LINES {
        Err(too_many_lines())
    } else if line - last_row > MAX_BLANK_RUN {
        let most = text::count(MAX_BLANK_RUN as usize);
        let cause = format!("From line {} on, it is past the limit of {most} blank lines.", last_row + 1);
        Err(exceeded(cause, "Remove them."))
    } else {
        Ok(())
    }
}
