//! One row of a table.

use std::io::Write;

use crate::import::labels;

/// Something unusual in how a row of text was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Mark {
    #[default]
    None,
    /// A quoted field holds a line break.
    SeveralLines,
    /// A quote never closes, and was taken as an ordinary character.
    StrayQuote,
    /// The file ends here without a line end, so the row may or may not be whole.
    NoLineEnd,
    /// The file ends inside a quoted field or a character.
    CutShort,
    /// Some bytes do not fit the encoding, and were replaced with U+FFFD.
    Garbled,
    /// The line is not in the format of the file, and has no cells.
    Malformed,
}

/// Cells of UTF-8, laid end to end.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    /// The line of the file, the row of the sheet, or the number of the record, from 1.
    pub line: u32,
    pub bytes: &'a [u8],
    pub ends: &'a [usize],
    pub mark: Mark,
    /// How many events it stands for: one, unless its format has a way to say "repeated 9 times".
    pub count: u32,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A cell as it is written; empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a [u8] {
        let Some(&end) = self.ends.get(column) else { return &[] };
        &self.bytes[if column == 0 { 0 } else { self.ends[column - 1] }..end]
    }

    /// A cell without its outer spaces.
    pub fn text(&self, column: usize) -> &'a str {
        labels::trimmed(str::from_utf8(self.cell(column)).unwrap_or_default())
    }

    /// Whether a cell is blank.
    #[inline]
    pub fn lacks(&self, column: usize) -> bool {
        labels::is_blank(self.cell(column))
    }

    pub fn texts(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |column| self.text(column))
    }

    /// The number of cells up to the last that is not blank.
    pub fn used(&self) -> usize {
        self.texts().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1)
    }

    /// The number of cells that are not blank.
    pub fn filled(&self) -> usize {
        self.texts().filter(|text| !text.is_empty()).count()
    }

    #[inline]
    pub fn is_blank(&self) -> bool {
        !self.bytes.first().is_some_and(u8::is_ascii_graphic) && self.used() == 0
    }

    /// The row with U+FFFD in place of the bytes that are not UTF-8.
    pub fn garbled(&self) -> OwnedRow {
        let mut row = OwnedRow { line: self.line, mark: Mark::Garbled, count: self.count, ..OwnedRow::default() };
        (0..self.len()).for_each(|column| row.push(String::from_utf8_lossy(self.cell(column))));
        row
    }

    pub fn keep(self) -> OwnedRow {
        OwnedRow {
            line: self.line,
            bytes: self.bytes.into(),
            ends: self.ends.into(),
            mark: self.mark,
            count: self.count,
        }
    }
}

/// A row that is kept, or that is being put together cell by cell.
#[derive(Debug, Clone)]
pub struct OwnedRow {
    pub line: u32,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    pub mark: Mark,
    pub count: u32,
}

impl Default for OwnedRow {
    fn default() -> Self {
        Self { line: 0, bytes: Vec::new(), ends: Vec::new(), mark: Mark::None, count: 1 }
    }
}

impl OwnedRow {
    #[inline]
    pub fn row(&self) -> Row<'_> {
        Row { line: self.line, bytes: &self.bytes, ends: &self.ends, mark: self.mark, count: self.count }
    }

    pub fn text(&self, column: usize) -> &str {
        self.row().text(column)
    }

    /// The memory that the row takes, in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..])
    }

    #[inline]
    pub fn restart(&mut self, line: u32) {
        self.line = line;
        self.mark = Mark::None;
        self.count = 1;
        self.bytes.clear();
        self.ends.clear();
    }

    /// Adds empty cells, so that the next is in `column`.
    #[inline]
    pub fn skip_to(&mut self, column: usize) {
        self.ends.resize(column.max(self.ends.len()), self.bytes.len());
    }

    /// Adds a cell that is UTF-8.
    #[inline]
    pub fn push_bytes(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.ends.push(self.bytes.len());
    }

    pub(super) fn push_texts(&mut self, cells: &[&str]) {
        cells.iter().for_each(|cell| self.push_bytes(cell.as_bytes()));
    }

    pub(super) fn push(&mut self, cell: impl std::fmt::Display) {
        write!(self.bytes, "{cell}").expect("a vector takes any bytes");
        self.ends.push(self.bytes.len());
    }
}
