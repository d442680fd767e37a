//! Rows of delimited text.
//!
//! `csv_core` splits the fields. It is driven a row at a time, so that line numbers are true under
//! any line end, and so that a quote that never closes cannot swallow the rows after it.

use csv_core::{ReadFieldResult, ReadRecordResult, ReaderBuilder};
use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter};

use super::dialect::{self, Dialect};
use super::text_window::TextWindow;
use super::{Advance, Mark, Row, Visit};
use crate::import::failure::quoted;
use crate::import::limits::{self, MAX_BLANK_RUN, MAX_COLUMNS, MAX_FIELD_BYTES, MAX_LINES, MAX_ROW_BYTES};
use crate::import::{Question, ReadError, ReadOptions, Result, Source};
use crate::text;

/// How far stray quotes may lead the reader astray in all, beyond a fair allowance for each.
const MAX_DETOUR_BYTES: usize = 16 * MAX_ROW_BYTES;
const FAIR_DETOUR_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub struct Delimited {
    source: Source,
    gzipped: bool,
    encoding: &'static Encoding,
    pub dialect: Dialect,
}

impl Delimited {
    pub fn open(source: &Source, gzipped: bool, options: &ReadOptions) -> Result<Self> {
        let encoding = options.encoding.as_deref().map_or(Ok(UTF_8), encoding_named)?;
        let mut table = Self { source: source.clone(), gzipped, encoding, dialect: Dialect::default() };
        table.check_start()?;
        table.dialect = dialect::choose(&table, options.delimiter)?;
        Ok(table)
    }

    pub fn with_dialect(&self, dialect: Dialect) -> Self {
        Self { dialect, ..self.clone() }
    }

    /// Names what the file is, where its start shows that it is no table.
    fn check_start(&self) -> Result<()> {
        let mut window = TextWindow::open(&self.source, self.gzipped, self.encoding)?;
        window.extend()?;
        let start = &window.rest()[..window.rest().len().min(64)];
        let marks: Vec<u8> =
            start.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase).collect();
        let begins = |openings: &[&str]| openings.iter().any(|opening| marks.starts_with(opening.as_bytes()));
        if begins(&["{\"", "[{\""]) {
            Err(ReadError::new("This is JSON, not a table. Convert it to CSV, with one event on each line."))
        } else if begins(&["<!doctype", "<html", "<?xml"]) {
            Err(ReadError::new("This is a web page or XML, not a table. Export or download the log as CSV."))
        } else if 3 * start.iter().filter(|&&byte| byte == 0).count() > start.len() {
            Err(self.wrong_encoding(1, "utf-16le"))
        } else {
            Ok(())
        }
    }

    fn wrong_encoding(&self, line: u32, likely: &str) -> ReadError {
        let name = self.encoding.name();
        let message = format!(
            "Line {line} is not text in the {name} encoding. Choose the file's encoding, such as --encoding {likely}, \
             or save it as CSV in UTF-8."
        );
        ReadError::ask(Question::Encoding, message)
    }

    pub fn scan(&self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut window = TextWindow::open(&self.source, self.gzipped, self.encoding)?;
        let mut splitter = Splitter::new(self.dialect);
        let (mut line, mut after_cr, mut detours) = (1, false, 0);
        let (mut last_row, mut last_width) = (0, 0);
        loop {
            while let Some(&byte) = window.rest().first() {
                match byte {
                    b'\n' if after_cr => {}
                    b'\n' | b'\r' => line += 1,
                    b' ' if self.dialect.padded => {}
                    _ => break,
                }
                after_cr = byte == b'\r';
                window.consume(1);
            }
            check_line(line, last_row)?;
            let whole = splitter.split(window.rest(), Quotes::Honoured, line)?;
            if whole.is_none() {
                advance(window.share_done())?;
                if window.extend()? {
                    continue;
                } else if window.rest().is_empty() {
                    return Ok(());
                }
            }

            let rest = window.rest();
            let (mut length, mut mark) = (whole.unwrap_or(rest.len()), Mark::None);
            let breaks = if whole.is_some() && splitter.is_verbatim(length) { 0 } else { line_breaks(&rest[..length]) };
            let delimiter = self.dialect.delimiter;
            if whole.is_some()
                && breaks > 0
                && quote_closes(rest, delimiter)
                && !are_rows(&rest[..length], delimiter, last_width)
            {
                mark = Mark::SeveralLines;
            } else if whole.is_none() || breaks > 0 {
                detours += length.saturating_sub(FAIR_DETOUR_BYTES);
                if detours > MAX_DETOUR_BYTES && length > FAIR_DETOUR_BYTES {
                    return Err(unbalanced_quotes(line));
                }
                length = memchr2(b'\r', b'\n', rest).ok_or_else(|| limits::row_too_long(line))?;
                splitter.split(&rest[..=length], Quotes::Ignored, line)?;
                mark = Mark::StrayQuote;
            }
            if window.line_end_added && length + 1 == rest.len() {
                mark = if mark == Mark::StrayQuote || window.character_cut { Mark::CutShort } else { Mark::NoLineEnd };
            }
            if !window.is_sound(length) && mark != Mark::CutShort {
                return Err(self.wrong_encoding(line, "windows-1252"));
            }

            let row = splitter.row(line, mark);
            if length > MAX_FIELD_BYTES
                && (length > MAX_ROW_BYTES || (0..row.len()).any(|column| row.cell(column).len() > MAX_FIELD_BYTES))
            {
                return Err(limits::row_too_long(line));
            }
            let blank = row.is_blank();
            if !blank && visit(&row)?.is_break() {
                return Ok(());
            }
            line += if mark == Mark::StrayQuote || mark == Mark::CutShort { 0 } else { breaks };
            if !blank {
                (last_row, last_width) = (line, row.len());
            }
            after_cr = false;
            window.consume(length);
        }
    }
}

fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let find = |label: String| Encoding::for_label_no_replacement(label.as_bytes());
    find(name.into()).or_else(|| find(name.replace(['-', '_'], ""))).ok_or_else(|| {
        let known = "utf-8, windows-1252, windows-1251, utf-16le, shift_jis or gbk";
        ReadError::ask(
            Question::Encoding,
            format!("{} is not an encoding. Give --encoding a name like {known}.", quoted(name)),
        )
    })
}

#[inline]
fn check_line(line: u32, last_row: u32) -> Result<()> {
    if line > MAX_LINES {
        Err(limits::too_many_lines())
    } else if line - last_row > MAX_BLANK_RUN {
        let most = text::count(MAX_BLANK_RUN as usize);
        Err(ReadError::new(format!(
            "From line {} on, it is past the limit of {most} blank lines. Remove them.",
            last_row + 1
        )))
    } else {
        Ok(())
    }
}

fn unbalanced_quotes(line: u32) -> ReadError {
    ReadError::new(format!(
        "Line {line}, like many before it, opens a quote (\") that never closes. Export the file again as standard CSV."
    ))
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

#[derive(Clone, Copy)]
enum Quotes {
    Honoured,
    Ignored,
}

/// Splits one row into its fields.
struct Splitter {
    /// One for each way with [`Quotes`].
    readers: [csv_core::Reader; 2],
    padded: bool,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    fields: usize,
}

impl Splitter {
    fn new(dialect: Dialect) -> Self {
        let reader = |quoting| ReaderBuilder::new().delimiter(dialect.delimiter).quoting(quoting).build();
        let readers = [reader(true), reader(false)];
        Self { readers, padded: dialect.padded, bytes: Vec::new(), ends: vec![0; MAX_COLUMNS], fields: 0 }
    }

    /// Splits the first row of `text`, and gives its length without the line end, if it is all there.
    #[inline]
    fn split(&mut self, text: &[u8], quotes: Quotes, line: u32) -> Result<Option<usize>> {
        if self.bytes.len() <= text.len() {
            self.bytes.resize(text.len() + 1, 0);
        }
        let reader = &mut self.readers[quotes as usize];
        reader.reset();
        self.fields = 0;
        let (mut read, mut written) = (0, 0);
        while read < text.len() {
            if !self.padded {
                let (result, read, _, fields) = reader.read_record(text, &mut self.bytes, &mut self.ends);
                self.fields = fields;
                return match result {
                    ReadRecordResult::Record => Ok(Some(read - 1)),
                    ReadRecordResult::OutputEndsFull => Err(limits::too_many_columns(line)),
                    _ => Ok(None),
                };
            }
            // Padding would hide a field's opening quote from the reader.
            let Some(padding) = text[read..].iter().position(|&byte| byte != b' ') else { break };
            let (result, taken, given) = reader.read_field(&text[read + padding..], &mut self.bytes[written..]);
            (read, written) = (read + padding + taken, written + given);
            let ReadFieldResult::Field { record_end } = result else { break };
            *self.ends.get_mut(self.fields).ok_or_else(|| limits::too_many_columns(line))? = written;
            self.fields += 1;
            if record_end {
                return Ok(Some(read - 1));
            }
        }
        Ok(None)
    }

    /// Whether only delimiters were dropped from a row of this length, so that it had no quoted field.
    fn is_verbatim(&self, length: usize) -> bool {
        self.row(0, Mark::None).bytes.len() + self.fields == length + 1
    }

    fn row(&self, line: u32, mark: Mark) -> Row<'_> {
        let ends = &self.ends[..self.fields];
        Row { line, bytes: &self.bytes[..ends.last().map_or(0, |&end| end)], ends, mark }
    }
}
