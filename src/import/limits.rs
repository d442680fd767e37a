//! Bounds far above real use, so that a damaged or hostile file is refused before it fills memory.

use super::failure::quoted;
use super::{Question, ReadError, Result};
use crate::text;

pub const MAX_EVENTS: usize = 100_000_000;
pub const MAX_LINES: u32 = 2_000_000_000;
pub const MAX_ENTITIES: usize = 2_000_000;
/// The text of one mode's different labels.
pub const MAX_LABEL_BYTES: usize = 1 << 30;
pub const MAX_COLUMNS: usize = 16_384;
pub const MAX_FIELD_BYTES: usize = 1 << 20;
pub const MAX_ROW_BYTES: usize = 4 << 20;
/// A spreadsheet may export every one of its 1,048,576 rows, used or not.
pub const MAX_BLANK_RUN: u32 = 4_000_000;
/// A workbook's shared strings are held in memory.
pub const MAX_WORKBOOK_BYTES: u64 = 2 << 30;

/// Real logs shrink some 5 to 30 times.
const MAX_PACKING_RATIO: u64 = 200;
const ANY_RATIO_BELOW_BYTES: u64 = 64 << 20;

/// Refuses an archive that unpacks out of all proportion.
pub fn check_unpacking(packed: u64, unpacked: u64) -> Result<()> {
    if unpacked > ANY_RATIO_BELOW_BYTES && unpacked / MAX_PACKING_RATIO > packed {
        return Err(ReadError::new(format!(
            "It unpacks to over {MAX_PACKING_RATIO} times its size, which is past the limit for a compressed file. \
             If it is a real log, open it as an uncompressed CSV file."
        )));
    }
    Ok(())
}

pub fn row_too_long(line: u32) -> ReadError {
    ReadError::new(format!(
        "Line {line} is past the limit of {} MB in a field or {} MB in a row. Check that the file is a table with \
         one event on each line.",
        MAX_FIELD_BYTES >> 20,
        MAX_ROW_BYTES >> 20
    ))
}

pub fn too_many_columns(line: u32) -> ReadError {
    ReadError::new(format!(
        "Line {line} is past the limit of {} columns. Check that the file is a table with one event on each line.",
        text::count(MAX_COLUMNS)
    ))
}

pub fn too_many_labels(column: &str) -> ReadError {
    let message = format!(
        "Column {} is past the limit of {} different labels, or {} GB of them. Choose other --modes, or keep fewer \
         rows with --where.",
        quoted(column),
        text::count(MAX_ENTITIES),
        MAX_LABEL_BYTES >> 30
    );
    ReadError::ask(Question::Modes, message)
}

pub fn too_many_lines() -> ReadError {
    ReadError::new(format!("It is past the limit of {} rows. Split it.", text::count(MAX_LINES as usize)))
}

pub fn too_many_events() -> ReadError {
    ReadError::new(format!(
        "It is past the limit of {} events. Keep fewer with --where, --since or --until.",
        text::count(MAX_EVENTS)
    ))
}
