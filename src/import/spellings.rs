//! Numbers the different cells of a column by their bytes.
//!
//! Most of the time of reading goes into waiting for this table's memory. So it is a plain one with linear probing, of
//! which the slots for a run of cells can be fetched together, before any of them is compared.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use super::limits::{MAX_ENTITIES, MAX_LABEL_BYTES};

/// The cells whose slots are fetched together. They must all stay in the nearest cache.
const RUN: usize = 128;

/// Cells laid end to end, without an allocation for each.
#[derive(Default)]
pub struct Cells {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.ends.push(self.bytes.len() as u32);
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    /// The bytes of all the cells.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn of(&self, slot: &Slot) -> &[u8] {
        let end = self.ends[slot.id as usize];
        &self.bytes[(end - slot.length) as usize..end as usize]
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.bytes[std::mem::replace(start, end) as usize..end as usize]))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|cell| str::from_utf8(cell).unwrap_or_default())
    }
}

pub struct Spellings {
    /// A power of two of them, of which at least a third is empty.
    slots: Vec<Slot>,
    hasher: RandomState,
    cells: Cells,
}

/// Holds a short cell whole, which saves a cache miss on every look-up.
#[derive(Clone, Copy)]
struct Slot {
    edges: [u64; 2],
    length: u32,
    id: u32,
}

const EMPTY: Slot = Slot { edges: [0; 2], length: u32::MAX, id: u32::MAX };

/// What a look-up needs of a cell.
#[derive(Clone, Copy, Default)]
struct Probe<'a> {
    cell: &'a [u8],
    edges: [u64; 2],
    hash: usize,
}

impl<'a> Probe<'a> {
    #[inline(always)]
    fn new(cell: &'a [u8], hasher: &RandomState) -> Self {
        let edges @ [first, last] = edges(cell);
        let is_whole = cell.len() <= size_of_val(&edges);
        let hash = if is_whole { hasher.hash_one((first, last)) } else { hasher.hash_one(cell) };
        Self { cell, edges, hash: hash as usize }
    }
}

/// A cell's first and last bytes: all of them, if it has no more than 16.
#[inline(always)]
fn edges(cell: &[u8]) -> [u64; 2] {
    if let Some((first, last)) = cell.first_chunk().zip(cell.last_chunk()) {
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last)]
    } else if let Some((first, last)) = cell.first_chunk().zip(cell.last_chunk()) {
        [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()]
    } else if let Some((&first, &last)) = cell.first().zip(cell.last()) {
        [u64::from(first) << 8 | u64::from(cell[cell.len() / 2]), last.into()]
    } else {
        [0; 2]
    }
}

impl Default for Spellings {
    fn default() -> Self {
        Self { slots: vec![EMPTY; 256], hasher: RandomState::default(), cells: Cells::default() }
    }
}

impl Spellings {
    #[inline]
    pub fn len(&self) -> usize {
        self.cells.ends.len()
    }

    /// The bytes of the different cells.
    pub fn size(&self) -> usize {
        self.cells.size()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MAX_ENTITIES || self.has_no_room()
    }

    pub fn has_no_room(&self) -> bool {
        self.size() >= MAX_LABEL_BYTES
    }

    #[inline]
    pub fn find(&self, cell: &[u8]) -> Option<u32> {
        self.find_by(&Probe::new(cell, &self.hasher))
    }

    #[inline(always)]
    fn find_by(&self, &Probe { cell, edges: [first, last], hash }: &Probe) -> Option<u32> {
        let mut place = hash;
        loop {
            let slot = &self.slots[place & (self.slots.len() - 1)];
            if (slot.edges[0] ^ first) | (slot.edges[1] ^ last) | (u64::from(slot.length) ^ cell.len() as u64) == 0
                && (cell.len() <= size_of_val(&slot.edges) || self.cells.of(slot) == cell)
            {
                return Some(slot.id);
            } else if slot.id == EMPTY.id {
                return None;
            }
            place = place.wrapping_add(1);
        }
    }

    /// Adds a cell that [`Self::find`] did not find.
    #[cold]
    pub fn add(&mut self, cell: &[u8]) -> u32 {
        let id = self.len() as u32;
        self.cells.push(cell);
        if 3 * self.len() > 2 * self.slots.len() {
            self.slots = vec![EMPTY; 2 * self.slots.len()];
            self.cells
                .iter()
                .zip(0..id)
                .for_each(|(cell, id)| place(&mut self.slots, Probe::new(cell, &self.hasher), id));
        }
        place(&mut self.slots, Probe::new(cell, &self.hasher), id);
        id
    }

    /// Appends each cell's number to `ids`. It gives up with `None` at a new cell, once the table `is_full`.
    pub fn number<'a>(
        &mut self,
        mut cells: impl Iterator<Item = &'a [u8]>,
        ids: &mut Vec<u32>,
        is_full: fn(&Self) -> bool,
    ) -> Option<()> {
        let mut probes = [Probe::default(); RUN];
        loop {
            let mut count = 0;
            while count < RUN
                && let Some(cell) = cells.next()
            {
                probes[count] = Probe::new(cell, &self.hasher);
                count += 1;
            }
            // No branch waits for these loads, so the processor makes them side by side.
            let homes = probes[..count].iter().map(|probe| &self.slots[probe.hash & (self.slots.len() - 1)]);
            std::hint::black_box(homes.fold(0, |all, slot| all ^ slot.edges[0] ^ u64::from(slot.id)));
            for probe in &probes[..count] {
                ids.push(match self.find_by(probe) {
                    Some(id) => id,
                    None if is_full(self) => return None,
                    None => self.add(probe.cell),
                });
            }
            if count < RUN {
                return Some(());
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.cells.texts()
    }
}

fn place(slots: &mut [Slot], Probe { cell, edges, hash }: Probe, id: u32) {
    let mut place = hash & (slots.len() - 1);
    while slots[place].id != EMPTY.id {
        place = (place + 1) & (slots.len() - 1);
    }
    slots[place] = Slot { edges, length: cell.len() as u32, id };
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn cells_are_numbered_as_a_plain_map_numbers_them() {
        let mut rng = Seed::new(0).rng();
        // Mostly zeros, so that many cells differ only in their length or in one byte.
        let mut cell = |_| Vec::from_iter((0..rng.random_range(0..24)).map(|_| u8::from(rng.random_bool(0.2))));
        let cells: Vec<Vec<u8>> = (0..200 * RUN + 7).map(&mut cell).collect();
        let (mut spellings, mut ids, mut expected) = (Spellings::default(), Vec::new(), HashMap::new());
        spellings.number(cells.iter().map(Vec::as_slice), &mut ids, Spellings::is_full).unwrap();
        assert_eq!(ids.len(), cells.len());
        for (cell, id) in cells.iter().zip(ids) {
            let next = expected.len() as u32;
            assert_eq!((id, spellings.find(cell)), (*expected.entry(cell).or_insert(next), Some(id)));
        }
    }
}
