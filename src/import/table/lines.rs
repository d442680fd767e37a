//! Text with one record on each line.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memrchr2};

use super::text_window::{Text, TextWindow};
use super::{Advance, Mark, OwnedRow, Visit};
use crate::error::Result;
use crate::import::limits::{self, MAX_ROW_BYTES};

/// Visits a row for each line that is not blank. `parse` adds a line's cells to the row, and says
/// whether the line is in the format.
pub fn scan(
    text: &Text,
    advance: &Advance,
    mut parse: impl FnMut(&str, &mut OwnedRow) -> Result<bool>,
    visit: &mut Visit,
) -> Result<()> {
    let mut window = TextWindow::open(text)?;
    let mut row = OwnedRow::default();
    let mut line = 1;
    let mut last_row = 0;
    let mut after_cr = false;
    while window.extend()? {
        advance(window.share_done())?;
        let length = memrchr2(b'\r', b'\n', window.rest()).map_or(0, |last| last + 1);
        let is_sound = window.is_sound(length);
        let lines = &window.rest()[..length];
        // Checking is many times faster than replacing.
        let lines = str::from_utf8(lines).map_or_else(|_| String::from_utf8_lossy(lines), Into::into);
        let mut rest = &without_colours(&lines)[..];
        while let Some(end) = memchr2(b'\r', b'\n', rest.as_bytes()) {
            let record = rest[..end].trim_ascii().trim_start_matches(['\0', '\u{FEFF}']);
            let is_second_half = after_cr && end == 0 && rest.starts_with('\n');
            after_cr = rest.as_bytes()[end] == b'\r';
            rest = &rest[end + 1..];
            limits::check_line(line, last_row)?;
            if record.len() > MAX_ROW_BYTES {
                return Err(limits::row_too_long(line));
            }
            if !record.is_empty() {
                row.restart(line);
                if !parse(record, &mut row)? {
                    row.restart(line);
                    row.mark = if window.line_end_added && rest.is_empty() { Mark::CutShort } else { Mark::Malformed };
                } else if !is_sound && record.contains('\u{FFFD}') {
                    row.mark = Mark::Garbled;
                }
                if visit(&row.row())?.is_break() {
                    return Ok(());
                }
                last_row = line;
            }
            line += u32::from(!is_second_half);
        }
        window.consume(length);
    }
    if window.rest().is_empty() { Ok(()) } else { Err(limits::row_too_long(line)) }
}

/// Text without the codes that colour it in a terminal, such as `ESC[1;31m`.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    if memchr(0x1B, text.as_bytes()).is_none() {
        return text.into();
    }
    let mut pieces = text.split("\u{1B}[");
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\u{1B}[", piece]),
        }
    }
    plain.into()
}

/// The first lines that are not blank.
pub fn first(start: &str) -> impl Iterator<Item = &str> {
    start.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).take(50)
}

/// Whether most of the first lines pass a test. The very first may have been cut.
pub fn mostly(start: &str, test: impl Fn(&str) -> bool) -> bool {
    let lines: Vec<_> = first(start).collect();
    let passed = lines.iter().filter(|line| test(line)).count();
    passed > 0 && 2 * passed >= lines.len()
}
