//! A result as plain columns, for a data frame or a spreadsheet.

use std::io::Write;

use super::rows::{Cell, Format, RowWriter, optional};
use crate::error::{Error, Result};
use crate::events::Time;

/// Named columns of equal length, each of one type.
///
/// In every table a label is in a column `label`, or in one named as its own was, and a rate is a day's.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// Each column's name and cells.
    pub columns: Vec<(String, Cells)>,
}

/// The cells of a column of a [`Table`]. `None` is blank.
#[derive(Debug, Clone, PartialEq)]
pub enum Cells {
    /// Labels and sentences.
    Text(Vec<Option<String>>),
    /// Whole numbers.
    Count(Vec<Option<usize>>),
    /// Any numbers.
    Number(Vec<Option<f64>>),
    /// Yes or no.
    Flag(Vec<Option<bool>>),
    /// Times of one log.
    Time(Vec<Option<Time>>),
}

impl Cells {
    /// `None` past the last row.
    fn get(&self, row: usize) -> Option<Cell<'_>> {
        Some(match self {
            Self::Text(cells) => optional(cells.get(row)?.as_deref(), Cell::Text),
            Self::Count(cells) => optional(*cells.get(row)?, Cell::Count),
            Self::Number(cells) => optional(*cells.get(row)?, Cell::Number),
            Self::Flag(cells) => optional(*cells.get(row)?, Cell::Flag),
            Self::Time(cells) => optional(*cells.get(row)?, Cell::Time),
        })
    }
}

impl Table {
    pub(super) fn of<Row>(rows: impl IntoIterator<Item = Row>) -> Builder<Row> {
        Builder { rows: rows.into_iter().collect(), table: Self::default() }
    }

    /// The cells of the column with this name.
    pub fn column(&self, name: &str) -> Option<&Cells> {
        self.columns.iter().find(|column| column.0 == name).map(|column| &column.1)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.0.as_str())
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Vec<Cell<'_>>> {
        let row = |row| self.columns.iter().map(|column| column.1.get(row)).collect::<Option<Vec<_>>>();
        (0..).map_while(row).take_while(|cells| !cells.is_empty())
    }

    /// Writes it as CSV, or as JSON under the key `rows`.
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let write = || {
            let mut table = RowWriter::new(format, out, "rows", &self.names().collect::<Vec<_>>())?;
            self.rows().try_for_each(|row| table.row(row))?;
            table.finish()
        };
        write().map_err(Error::output)
    }
}

/// A table that gains one column at a time.
pub(super) struct Builder<Row> {
    rows: Vec<Row>,
    table: Table,
}

macro_rules! adders {
    ($($adder:ident: $variant:ident($cell:ty);)*) => {$(
        pub fn $adder<Cell: Into<Option<$cell>>>(mut self, name: &str, cell: impl Fn(&Row) -> Cell) -> Self {
            let cells = self.rows.iter().map(|row| cell(row).into()).collect();
            self.table.columns.push((name.into(), Cells::$variant(cells)));
            self
        }
    )*};
}

impl<Row> Builder<Row> {
    adders! {
        text: Text(String);
        count: Count(usize);
        number: Number(f64);
        flag: Flag(bool);
        time: Time(Time);
    }

    /// A column for each of the `names`. `cell` is given its place among them.
    pub fn texts<Cell: Into<Option<String>>>(self, names: &[String], cell: impl Fn(&Row, usize) -> Cell) -> Self {
        names.iter().enumerate().fold(self, |table, (place, name)| table.text(name, |row| cell(row, place)))
    }
}

impl<Row> From<Builder<Row>> for Table {
    fn from(builder: Builder<Row>) -> Self {
        builder.table
    }
}
