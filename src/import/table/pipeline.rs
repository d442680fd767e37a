//! Splits rows on one thread while another turns them into events.

use std::ops::ControlFlow;
use std::sync::mpsc;

use super::{Mark, Row, Visit};
use crate::error::Result;

/// Large enough that handing it over costs little, and small enough to stay in the cache.
const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 16;

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Each row's line, mark, count and number of cells.
    rows: Vec<(u32, Mark, u32, usize)>,
}

impl Batch {
    #[inline]
    fn push(&mut self, row: &Row) {
        self.bytes.extend_from_slice(row.bytes);
        self.ends.extend_from_slice(row.ends);
        self.rows.push((row.line, row.mark, row.count, row.len()));
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.bytes.len() + size_of_val(&self.ends[..]) + self.rows.len() >= BATCH_BYTES
    }

    /// Leaves an empty batch that will not have to grow.
    fn take(&mut self) -> Self {
        let empty = Self {
            bytes: Vec::with_capacity(self.bytes.len() * 9 / 8),
            ends: Vec::with_capacity(self.ends.len() * 9 / 8),
            rows: Vec::with_capacity(self.rows.len() * 9 / 8),
        };
        std::mem::replace(self, empty)
    }

    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let (mut bytes, mut ends) = (&self.bytes[..], &self.ends[..]);
        self.rows.iter().map_while(move |&(line, mark, count, cells)| {
            let ends = ends.split_off(..cells)?;
            Some(Row { line, bytes: bytes.split_off(..ends.last().map_or(0, |&end| end))?, ends, mark, count })
        })
    }
}

/// Does what `scan(visit)` does, with `scan` on a thread of its own.
pub fn run(scan: impl FnOnce(&mut Visit) -> Result<()> + Send, visit: &mut Visit) -> Result<()> {
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(BATCHES_AHEAD);
        let scanner = scope.spawn(move || {
            let mut batch = Batch::default();
            let outcome = scan(&mut |row| {
                batch.push(row);
                let unwanted = batch.is_full() && sender.send(batch.take()).is_err();
                Ok(if unwanted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            });
            _ = sender.send(batch);
            outcome
        });
        // Leaving the loop drops the receiver, which stops the scanner.
        for batch in receiver {
            for row in batch.rows() {
                if visit(&row)?.is_break() {
                    return Ok(());
                }
            }
        }
        scanner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
