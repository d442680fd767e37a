//! Rows of delimited text.
//!
//! `csv_core` splits the fields. It is driven a row at a time, so that line numbers are true under
//! any line end, and so that a quote that never closes cannot swallow the rows after it.

use memchr::{memchr, memchr_iter, memchr2, memchr2_iter};

use super::dialect::Dialect;
use super::splitter::{Quotes, Splitter};
use super::text_window::{Text, TextWindow};
use super::{Advance, Mark, Visit};
use crate::error::{Error, ErrorKind, Result};
use crate::import::limits::{self, MAX_FIELD_BYTES, MAX_ROW_BYTES};

/// How far stray quotes may lead the reader astray in all, beyond a fair allowance for each.
const MAX_DETOUR_BYTES: usize = 16 * MAX_ROW_BYTES;
const FAIR_DETOUR_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub struct Delimited {
    pub text: Text,
    pub dialect: Dialect,
}

impl Delimited {
    pub fn scan(&self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let delimiter = self.dialect.delimiter;
        let mut window = TextWindow::open(&self.text)?;
        let mut splitter = Splitter::new(self.dialect);
        let mut line = 1;
        let mut after_cr = false;
        let mut detours = 0;
        let mut last_row = 0;
        let mut last_width = 0;
        loop {
            while let Some(&byte) = window.rest().first() {
                match byte {
                    b'\n' if after_cr => {}
                    b'\n' | b'\r' => line += 1,
                    _ if self.dialect.is_padding(byte) => {}
                    _ => break,
                }
                after_cr = byte == b'\r';
                window.consume(1);
            }
            limits::check_line(line, last_row)?;
            let mut whole = splitter.split(window.rest(), Quotes::Doubled, line)?;
            if whole.is_none() {
                advance(window.share_done())?;
                if window.extend()? {
                    continue;
                } else if window.rest().is_empty() {
                    return Ok(());
                }
            }

            let rest = window.rest();
            let mut length = whole.unwrap_or(rest.len());
            let mut mark = Mark::None;
            let mut breaks = 0;
            if whole.is_none() || !splitter.is_verbatim(length) {
                let is_escaped = uses_backslashes(rest, length, delimiter);
                if is_escaped {
                    whole = splitter.split(rest, Quotes::Backslashed, line)?;
                    length = whole.unwrap_or(rest.len());
                }
                breaks = line_breaks(&rest[..length]);
                // Valid CSV is taken at its word, however much the lines of a field look like rows.
                let is_one_row = || {
                    let has_width = splitter.row(line, mark).len() == last_width;
                    is_escaped
                        || (quote_closes(rest, delimiter)
                            && (has_width || !are_rows(&rest[..length], delimiter, last_width)))
                };
                if whole.is_some() && breaks > 0 && is_one_row() {
                    mark = Mark::SeveralLines;
                } else if whole.is_none() || breaks > 0 {
                    detours += length.saturating_sub(FAIR_DETOUR_BYTES);
                    if detours > MAX_DETOUR_BYTES && length > FAIR_DETOUR_BYTES {
                        return Err(unbalanced_quotes(line));
                    }
                    length = memchr2(b'\r', b'\n', rest).ok_or_else(|| limits::row_too_long(line))?;
                    splitter.split(&rest[..=length], Quotes::Ignored, line)?;
                    mark = Mark::StrayQuote;
                    breaks = 0;
                }
            }
            if window.line_end_added && length + 1 == rest.len() {
                mark = if mark == Mark::StrayQuote || window.character_cut { Mark::CutShort } else { Mark::NoLineEnd };
            }

            let row = splitter.row(line, mark);
            if length > MAX_FIELD_BYTES
                && (length > MAX_ROW_BYTES || (0..row.len()).any(|column| row.cell(column).len() > MAX_FIELD_BYTES))
            {
                return Err(limits::row_too_long(line));
            }
            let is_garbled = !window.is_sound(length) && mark != Mark::CutShort;
            line += breaks;
            if is_garbled || !row.is_blank() {
                let flow = if is_garbled { visit(&row.garbled().row())? } else { visit(&row)? };
                if flow.is_break() {
                    return Ok(());
                }
                last_row = line;
                last_width = row.len();
            }
            after_cr = false;
            if is_garbled { window.consume_garbled(length) } else { window.consume(length) }
        }
    }
}

fn unbalanced_quotes(line: u32) -> Error {
    Error::of(ErrorKind::Damaged, format!("Line {line}, like many before it, opens a quote (\") that never closes."))
        .with_remedy("Export the file again as standard CSV.")
}

/// Whether the first row of `text`, of `length` bytes as standard CSV, is valid only if `\"` is a quote
/// inside a field. It is decided row by row, since the first such row may come late in a file.
#[inline]
fn uses_backslashes(text: &[u8], length: usize, delimiter: u8) -> bool {
    memchr_iter(b'\\', &text[..length]).any(|at| text.get(at + 1) == Some(&b'"'))
        && !is_valid_row(text, delimiter, false)
        && is_valid_row(text, delimiter, true)
}

/// Whether the first row of `text` ends, and has quotes only around whole fields.
fn is_valid_row(mut text: &[u8], delimiter: u8, backslashes: bool) -> bool {
    let without_padding = |text: &[u8]| text.iter().take_while(|&&byte| byte == b' ' && delimiter != b' ').count();
    loop {
        text = &text[without_padding(text)..];
        if let [b'"', inside @ ..] = text {
            text = inside;
            loop {
                text = match text {
                    [b'\\', _, rest @ ..] if backslashes => rest,
                    [b'"', b'"', rest @ ..] => rest,
                    [b'"', ..] => break,
                    [_, rest @ ..] => rest,
                    [] => return false,
                };
            }
            text = &text[1 + without_padding(&text[1..])..];
        } else {
            text = &text[text.iter().take_while(|byte| ![delimiter, b'"', b'\r', b'\n'].contains(byte)).count()..];
        }
        match text {
            [byte, rest @ ..] if *byte == delimiter => text = rest,
            [b'\r' | b'\n', ..] => return true,
            _ => return false,
        }
    }
}

fn line_breaks(text: &[u8]) -> u32 {
    let is_second_half = |at: usize| text[at] == b'\n' && text[..at].ends_with(b"\r");
    memchr2_iter(b'\r', b'\n', text).filter(|&at| !is_second_half(at)).count() as u32
}

/// Whether the quote that is open at the first line break closes at the end of a field. If it was
/// a stray, the next quote is most likely the start of a field in a later row.
fn quote_closes(text: &[u8], delimiter: u8) -> bool {
    let mut rest = &text[memchr2(b'\r', b'\n', text).unwrap_or(0)..];
    while let Some(quote) = memchr(b'"', rest) {
        match &rest[quote + 1..] {
            [b'"', after @ ..] => rest = after,
            after => {
                let next = after.iter().find(|&&byte| byte != b' ' || delimiter == b' ');
                return next.is_some_and(|next| [delimiter, b'\r', b'\n'].contains(next));
            }
        }
    }
    false
}

/// Whether what reads as one row is several lines with `width` fields each, between two stray quotes.
fn are_rows(text: &[u8], delimiter: u8, width: usize) -> bool {
    let mut lines = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let is_full = |line: &[u8]| memchr_iter(delimiter, line).count() + 1 >= width;
    delimiter != b' ' && width > 2 && lines.clone().count() > 2 && lines.all(is_full)
}
