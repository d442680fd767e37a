//! The combinations of entities that have events.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

/// The entries of a log, numbered in order of first appearance, so that the entries of any first
/// part of the log are a prefix.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entries {
    modes: usize,
    /// One entity for each mode, entry after entry.
    entities: Vec<u32>,
    #[serde(skip)]
    index: OnceLock<HashTable<u32>>,
}

fn hash(entities: &[u32]) -> u64 {
    FixedState::default().hash_one(entities)
}

fn row(entities: &[u32], modes: usize, entry: u32) -> &[u32] {
    &entities[entry as usize * modes..][..modes]
}

impl Entries {
    /// Numbers the distinct rows of `rows` (events × modes), and gives each event's number.
    pub fn number(modes: usize, rows: &[u32]) -> (Self, Vec<u32>) {
        let mut entities = Vec::new();
        // Half of each entry's hash is kept beside it, so that growing the table reads nothing else.
        let mut seen = HashTable::<(u32, u32)>::new();
        let spread = |half: u32| u64::from(half).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let numbers = (rows.chunks_exact(modes))
            .map(|wanted| {
                let (next, half) = (seen.len() as u32, hash(wanted) as u32);
                let same =
                    |&(entry, other): &(u32, u32)| other == half && row(&entities, modes, entry).iter().eq(wanted);
                let entry = seen.entry(spread(half), same, |&(_, half)| spread(half)).or_insert((next, half)).get().0;
                if entry == next {
                    entities.extend_from_slice(wanted);
                }
                entry
            })
            .collect();
        entities.shrink_to_fit();
        (Self { modes, entities, index: OnceLock::new() }, numbers)
    }

    pub fn modes(&self) -> usize {
        self.modes
    }

    pub fn len(&self) -> usize {
        self.entities.len() / self.modes.max(1)
    }

    /// An entry's entity in each mode.
    #[inline]
    pub fn get(&self, entry: u32) -> &[u32] {
        row(&self.entities, self.modes, entry)
    }

    /// The number of the entry with these entities, if it has events.
    pub fn find(&self, entities: &[u32]) -> Option<u32> {
        let index = self.index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.len());
            for entry in 0..self.len() as u32 {
                index.insert_unique(hash(self.get(entry)), entry, |&other| hash(self.get(other)));
            }
            index
        });
        index.find(hash(entities), |&entry| self.get(entry) == entities).copied()
    }
}
