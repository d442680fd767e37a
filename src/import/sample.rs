//! The rows that guesses are made from.

use std::ops::ControlFlow;

use super::layout::Layout;
use super::table::{Mark, OwnedRow, Table};
use super::{ReadOptions, Result};
use crate::progress::Progress;

const MAX_BYTES: usize = 16 << 20;
/// A thinned sample still starts with this many rows in a run, to find the header in and to show.
const UNBROKEN_ROWS: usize = 300;

/// How far into the file a sample goes.
#[derive(Debug, Clone, Copy)]
pub struct Reach {
    rows: usize,
    /// One row in so many is kept.
    stride: usize,
}

impl Reach {
    pub const HEAD: Self = Self { rows: 5000, stride: 1 };
    /// For a file that is sorted by a label, or whose labels seldom repeat.
    pub const FAR: Self = Self { rows: 2_000_000, stride: 41 };
}

pub struct Sample {
    pub layout: Layout,
    /// Rows below the header.
    pub rows: Vec<OwnedRow>,
    /// Whether these are all the rows.
    pub complete: bool,
}

impl Sample {
    pub fn take(table: &mut Table, reach: Reach, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        let (mut rows, mut seen, mut size, mut stopped) = (Vec::new(), 0, 0, false);
        table.scan(None, progress, &mut |row| {
            stopped = seen == reach.rows || size > MAX_BYTES;
            if stopped {
                return Ok(ControlFlow::Break(()));
            }
            if seen < UNBROKEN_ROWS || seen % reach.stride == 0 {
                let row = row.keep();
                size += row.size();
                rows.push(row);
            }
            seen += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        let complete = !stopped && rows.len() == seen;
        let layout = Layout::find_in(&rows, table, options)?;
        rows.retain(|row| row.line >= layout.first_line);
        Ok(Self { layout, rows, complete })
    }

    /// The rows whose cells can be trusted to be in their columns.
    pub fn sound_rows(&self) -> impl Iterator<Item = &OwnedRow> {
        self.rows.iter().filter(|row| row.row().mark != Mark::CutShort && self.layout.misfit(&row.row()).is_none())
    }

    /// A column's cells that are not blank.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sound_rows().map(move |row| row.text(column)).filter(|text| !text.is_empty())
    }
}
