//! The rows that guesses are made from.

use std::ops::ControlFlow;

use super::joined::Joined;
use super::layout::Layout;
use super::table::{Mark, OwnedRow};
use crate::error::Result;
use crate::progress::Progress;

const MAX_BYTES: usize = 16 << 20;
/// A thinned sample still starts with this many rows in a run, to show.
const UNBROKEN_ROWS: usize = 300;
/// Of more parts than this, an even choice is sampled.
const MAX_PARTS: usize = 50;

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
    /// For each row, whether its cells can be trusted to be in their columns.
    is_sound: Vec<bool>,
    /// Whether these are all the rows.
    pub complete: bool,
}

impl Sample {
    /// Each part gives its share of the rows.
    pub fn take(table: &mut Joined, reach: Reach, progress: &Progress) -> Result<Self> {
        let parts = (0..table.parts()).step_by(table.parts().div_ceil(MAX_PARTS));
        let shares = parts.len();
        let complete = shares == table.parts();
        let mut sample = Self { layout: table.layout.clone(), rows: Vec::new(), is_sound: Vec::new(), complete };
        for part in parts {
            let mut seen = 0;
            let mut size = 0;
            table.scan(part, None, &|_| progress.check(), progress, |record| {
                if seen == reach.rows / shares || size > MAX_BYTES / shares {
                    sample.complete = false;
                    return Ok(ControlFlow::Break(()));
                }
                if seen < UNBROKEN_ROWS / shares || seen % reach.stride == 0 {
                    let row = record.row.keep();
                    size += row.size();
                    sample.rows.push(row);
                    sample.is_sound.push(record.is_sound());
                } else {
                    sample.complete = false;
                }
                seen += 1;
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(sample)
    }

    pub fn sound_rows(&self) -> impl Iterator<Item = &OwnedRow> {
        self.rows.iter().zip(&self.is_sound).filter_map(|(row, is_sound)| is_sound.then_some(row))
    }

    /// A column's cells that are not blank.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sound_rows().map(move |row| row.text(column)).filter(|text| !text.is_empty())
    }

    /// The first line on which a column's bytes do not fit the encoding.
    pub fn garbled_line(&self, column: usize) -> Option<u32> {
        let is_garbled = |row: &&OwnedRow| row.mark == Mark::Garbled && row.text(column).contains('\u{FFFD}');
        self.rows.iter().find(is_garbled).map(|row| row.line)
    }
}
