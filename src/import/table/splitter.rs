//! One row of delimited text as its fields.

use csv_core::{ReadFieldResult, ReadRecordResult, ReaderBuilder};

use super::dialect::Dialect;
use super::{Mark, Row};
use crate::error::Result;
use crate::import::limits::{self, MAX_COLUMNS};

/// How a quoted field holds a quote.
#[derive(Clone, Copy)]
pub enum Quotes {
    Doubled,
    Backslashed,
    /// Quotes are ordinary characters.
    Ignored,
}

pub struct Splitter {
    /// One for each of [`Quotes`].
    readers: [csv_core::Reader; 3],
    dialect: Dialect,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    fields: usize,
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        let reader =
            |quoting, escape| ReaderBuilder::new().delimiter(dialect.delimiter).quoting(quoting).escape(escape).build();
        let readers = [reader(true, None), reader(true, Some(b'\\')), reader(false, None)];
        Self { readers, dialect, bytes: Vec::new(), ends: vec![0; MAX_COLUMNS], fields: 0 }
    }

    /// Splits the first row of `text`, and gives its length without the line end, if it is all there.
    #[inline]
    pub fn split(&mut self, text: &[u8], quotes: Quotes, line: u32) -> Result<Option<usize>> {
        if self.bytes.len() <= text.len() {
            self.bytes.resize(text.len() + 1, 0);
        }
        if let Some(length) = self.split_plain(text) {
            return Ok(Some(length));
        }
        let reader = &mut self.readers[quotes as usize];
        reader.reset();
        self.fields = 0;
        let (mut read, mut written) = (0, 0);
        while read < text.len() {
            if !self.dialect.padded {
                let (result, read, _, fields) = reader.read_record(text, &mut self.bytes, &mut self.ends);
                self.fields = fields;
                return match result {
                    ReadRecordResult::Record => Ok(Some(read - 1)),
                    ReadRecordResult::OutputEndsFull => Err(limits::too_many_columns(line)),
                    _ => Ok(None),
                };
            }
            // Padding would hide a field's opening quote from the reader.
            let Some(padding) = text[read..].iter().position(|&byte| !self.dialect.is_padding(byte)) else { break };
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

    /// The same for a row with no quotes and no padding, which can be searched eight bytes at a time.
    #[inline]
    fn split_plain(&mut self, text: &[u8]) -> Option<usize> {
        // The reader drops a byte order mark, and passes over an empty line.
        if self.dialect.padded || matches!(text.first()?, 0xEF | b'\n' | b'\r') {
            return None;
        }
        let (mut field, mut start) = (0, 0);
        for (place, word) in text.as_chunks::<8>().0.iter().enumerate() {
            let word = u64::from_le_bytes(*word);
            let mut marks =
                [self.dialect.delimiter, b'\n', b'\r', b'"'].iter().fold(0, |all, &byte| all | marks_of(byte, word));
            while marks != 0 {
                let end = 8 * place + marks.trailing_zeros() as usize / 8;
                marks &= marks - 1;
                if text[end] == b'"' {
                    return None;
                }
                self.bytes[start - field..end - field].copy_from_slice(&text[start..end]);
                *self.ends.get_mut(field)? = end - field;
                (field, start) = (field + 1, end + 1);
                if text[end] != self.dialect.delimiter {
                    self.fields = field;
                    return Some(end);
                }
            }
        }
        None
    }

    /// Whether only delimiters were dropped from a row of this length, so that it had no quoted field.
    #[inline]
    pub fn is_verbatim(&self, length: usize) -> bool {
        self.row(0, Mark::None).bytes.len() + self.fields == length + 1
    }

    #[inline]
    pub fn row(&self, line: u32, mark: Mark) -> Row<'_> {
        let ends = &self.ends[..self.fields];
        Row { line, bytes: &self.bytes[..ends.last().map_or(0, |&end| end)], ends, mark, count: 1 }
    }
}

/// The top bit of each byte of `word` that is `byte`.
#[inline(always)]
fn marks_of(byte: u8, word: u64) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7F; 8]);
    let differences = word ^ u64::from_le_bytes([byte; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}
