//! Records stored eight at a time, for vector code that reads every field of each.

use super::columns::Columns;
use super::lanes::{Block, LANES};

/// A list of records with equally many fields. A group holds one block for each field.
#[derive(Debug, Clone, Default)]
pub struct Records(Columns);

impl Records {
    /// Takes a new shape, all zeros.
    pub fn reset(&mut self, records: usize, fields: usize) {
        self.0.reset(fields * LANES, records.div_ceil(LANES));
    }

    pub fn groups(&self) -> usize {
        self.0.width()
    }

    #[inline(always)]
    pub fn group(&self, group: usize) -> &[Block] {
        self.0.blocks(group)
    }

    #[inline(always)]
    pub fn group_mut(&mut self, group: usize) -> &mut [Block] {
        self.0.blocks_mut(group)
    }

    #[inline(always)]
    pub fn get(&self, record: usize, field: usize) -> f64 {
        self.0[(field * LANES + record % LANES, record / LANES)]
    }

    /// A record's fields, in order.
    #[inline(always)]
    pub fn fields(&self, record: usize) -> impl Iterator<Item = f64> {
        self.group(record / LANES).iter().map(move |block| block[record % LANES])
    }

    /// Writes `values` into a record, from the field `first` on.
    #[inline(always)]
    pub fn set(&mut self, record: usize, first: usize, values: &[f64]) {
        for (block, &value) in self.group_mut(record / LANES)[first..].iter_mut().zip(values) {
            block[record % LANES] = value;
        }
    }
}
