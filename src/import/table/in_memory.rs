//! Rows of a table that is in memory.

use std::ops::Range;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::typed::{Meaning, push_float};
use super::{Advance, OwnedRow, Visit};
use crate::error::{Error, ErrorKind, Result};
use crate::import::limits::{self, MAX_FIELD_BYTES, SAMPLED_BYTES};
use crate::import::time::zone_named;
use crate::import::{Array, Columns, Value};
use crate::text::quoted;

/// The cells that are turned into text at a time, over all columns.
const BLOCK_CELLS: usize = 1 << 18;
/// The cells that are taken from an array in one call.
const RUN: usize = 256;

pub struct InMemory {
    pub columns: Columns,
    /// For each column whose timestamps are instants, its zone as it is named and as it is meant.
    zones: Vec<Option<(String, TimeZone)>>,
}

/// Some rows of one batch.
pub struct Block<'a> {
    table: &'a InMemory,
    arrays: &'a [Arc<dyn Array>],
    pub rows: Range<usize>,
    /// The rows of the earlier batches.
    before: usize,
}

impl InMemory {
    pub fn open(columns: Columns) -> Result<Self> {
        let zone = |(column, name): (usize, &String)| {
            let Some(zone) = columns.batches.iter().find_map(|batch| batch[column].zone()) else { return Ok(None) };
            zone_named(zone).map(|meant| Some((zone.to_owned(), meant))).ok_or_else(|| {
                let problem = format!("Column {} is in {}, which is no known zone.", quoted(name), quoted(zone));
                Error::of(ErrorKind::Unsupported, problem).with_remedy("Convert it to a zone such as Europe/Paris.")
            })
        };
        Ok(Self { zones: columns.names.iter().enumerate().map(zone).collect::<Result<_>>()?, columns })
    }

    pub fn zone(&self, column: usize) -> Option<&str> {
        self.zones[column].as_ref().map(|(name, _)| name.as_str())
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        let size = (BLOCK_CELLS / self.zones.len().max(1)).max(1024);
        let mut rows_so_far = 0;
        self.columns.batches.iter().flat_map(move |arrays| {
            let (before, rows) = (rows_so_far, arrays.first().map_or(0, |array| array.rows()));
            rows_so_far += rows;
            let block = move |first| Block { table: self, arrays, rows: first..rows.min(first + size), before };
            (0..rows).step_by(size).map(block)
        })
    }

    /// Long cells are cut, unless this is the pass over the chosen columns.
    pub fn scan(&self, wanted: Option<&[usize]>, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut cells = OwnedRow::default();
        for block in self.blocks() {
            advance(block.share_done())?;
            for row in block.rows.clone() {
                cells.restart(block.line(row));
                for column in 0..block.arrays.len() {
                    match wanted {
                        Some(wanted) => block.push(column, row, wanted.contains(&column), &mut cells)?,
                        None => block.push_cut(column, block.arrays[column].value(row), SAMPLED_BYTES, &mut cells),
                    }
                }
                if visit(&cells.row())?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl<'a> Block<'a> {
    #[inline]
    pub fn line(&self, row: usize) -> u32 {
        (self.before + row + 1) as u32
    }

    pub fn share_done(&self) -> f64 {
        (self.before + self.rows.start) as f64 / self.table.columns.rows() as f64
    }

    /// Visits a column's cells, each with its row.
    #[inline]
    pub fn try_for_each(&self, column: usize, mut visit: impl FnMut(usize, &Value<'a>) -> Result<()>) -> Result<()> {
        let mut values = Vec::with_capacity(RUN);
        for first in self.rows.clone().step_by(RUN) {
            values.clear();
            self.arrays[column].values(first..self.rows.end.min(first + RUN), &mut values);
            for (value, row) in values.iter().zip(first..) {
                visit(row, value)?;
            }
        }
        Ok(())
    }

    /// The text of each of a column's cells. What is no text already is written into `spare`.
    pub fn texts<'b>(&self, column: usize, is_wanted: bool, spare: &'b mut OwnedRow) -> Result<Vec<&'b [u8]>>
    where
        'a: 'b,
    {
        let (mut texts, mut written) = (Vec::with_capacity(self.rows.len()), Vec::new());
        spare.restart(0);
        self.try_for_each(column, |row, value| {
            match value {
                Value::Text(text) if text.len() <= MAX_FIELD_BYTES => texts.push(text.as_bytes()),
                _ => {
                    self.push_value(column, row, *value, is_wanted, spare)?;
                    written.push(texts.len());
                    texts.push(&[]);
                }
            }
            Ok(())
        })?;
        let spare = spare.row();
        written.into_iter().enumerate().for_each(|(cell, place)| texts[place] = spare.cell(cell));
        Ok(texts)
    }

    /// Adds a cell's text to `cells`. One that is too long is refused if its column `is_wanted`, and otherwise cut.
    pub fn push(&self, column: usize, row: usize, is_wanted: bool, cells: &mut OwnedRow) -> Result<()> {
        self.push_value(column, row, self.arrays[column].value(row), is_wanted, cells)
    }

    fn push_value(&self, column: usize, row: usize, value: Value, is_wanted: bool, cells: &mut OwnedRow) -> Result<()> {
        let before = cells.row().bytes.len();
        // A cell that is cut a little past the limit is refused below.
        self.push_cut(column, value, MAX_FIELD_BYTES + if is_wanted { 4 } else { 0 }, cells);
        if cells.row().bytes.len() - before > MAX_FIELD_BYTES {
            Err(limits::row_too_long(self.line(row)))
        } else {
            Ok(())
        }
    }

    #[inline]
    fn push_cut(&self, column: usize, value: Value, longest: usize, cells: &mut OwnedRow) {
        match value {
            Value::Null => cells.push_bytes(b""),
            Value::Text(text) => cells.push_bytes(&text.as_bytes()[..text.floor_char_boundary(longest)]),
            Value::Bytes(bytes) => Meaning::Plain.push_bytes(cells, bytes, longest),
            Value::Boolean(truth) => cells.push_bytes(if truth { b"true" } else { b"false" }),
            Value::Integer(number) => cells.push_bytes(itoa::Buffer::new().format(number).as_bytes()),
            Value::Unsigned(number) => cells.push_bytes(itoa::Buffer::new().format(number).as_bytes()),
            Value::Float(number) => push_float(cells, number),
            Value::Float32(number) => push_float(cells, number),
            Value::Decimal(digits, scale) => Meaning::Decimal { scale: scale.into() }.push_integer(cells, digits),
            Value::Date(days) => Meaning::Date.push_integer(cells, days.into()),
            Value::TimeOfDay(micros) => Meaning::TimeOfDay { nanos: 1000 }.push_integer(cells, micros.into()),
            Value::Duration(seconds) => cells.push(format_args!("{seconds} s")),
            Value::Timestamp(micros) => {
                let zone = self.table.zones[column].as_ref().map(|(_, zone)| zone.clone());
                Meaning::Moment { nanos: 1000, zone }.push_integer(cells, micros.into());
            }
        }
    }
}
