//! The combinations of entities that have events.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

/// A little less than a table of 2¹⁶ buckets holds.
const ENTRIES_PER_SHARD: usize = 55_000;

/// The entries of a log, numbered in order of first appearance, so that the entries of any first
/// part of the log are a prefix.
#[derive(Debug)]
pub(crate) struct Entries {
    modes: usize,
    /// One entity for each mode, entry after entry.
    entities: Vec<u32>,
    /// In shards that each fit the cache, since filling one huge table would miss it at every entry.
    index: OnceLock<Vec<HashTable<u32>>>,
}

fn hash(entities: &[u32]) -> u64 {
    FixedState::default().hash_one(entities)
}

/// One of so many shards, by the upper half of a hash, and the lower half.
fn split(hash: u64, shards: usize) -> (usize, u32) {
    ((((hash >> 32) * shards as u64) >> 32) as usize, hash as u32)
}

/// Half a hash, as a table wants it.
fn widened(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn row(entities: &[u32], modes: usize, entry: u32) -> &[u32] {
    &entities[entry as usize * modes..][..modes]
}

/// Whether each hash shares its bucket with another. In a sparse log most rows are alone of their kind,
/// and ruling them out with two bits a bucket is far cheaper than a table that holds them all.
fn may_repeat(hashes: &[u32]) -> Vec<bool> {
    const BUCKETS_PER_HASH: usize = 8;
    let words = hashes.len() * BUCKETS_PER_HASH / 32 + 1;
    let place = |hash: u32| (((u64::from(hash) * words as u64) >> 32) as usize, 1 << (hash % 32));
    let mut hits = vec![[0u32; 2]; words];
    for (word, bit) in hashes.iter().copied().map(place) {
        let [once, twice] = &mut hits[word];
        *twice |= *once & bit;
        *once |= bit;
    }
    hashes.iter().copied().map(place).map(|(word, bit)| hits[word][1] & bit != 0).collect()
}

impl Entries {
    /// Numbers the distinct rows of `rows` (events × modes), and gives each event's number.
    /// It must not use the pool, whose other threads may be waiting for it.
    pub fn number(modes: usize, mut rows: Vec<u32>) -> (Self, Vec<u32>) {
        // Each event's hash, until its number takes that place.
        let mut numbers: Vec<u32> = rows.chunks_exact(modes).map(|row| hash(row) as u32).collect();
        let may_repeat = may_repeat(&numbers);
        // An entry's hash is kept beside it, so that growing the table reads nothing else.
        let mut seen = HashTable::<(u32, u32)>::new();
        let mut next = 0;
        for ((number, may_repeat), event) in numbers.iter_mut().zip(may_repeat).zip(0..) {
            let hash = std::mem::replace(number, next);
            if may_repeat {
                let wanted = row(&rows, modes, event);
                let same = |&(entry, other): &(u32, u32)| other == hash && row(&rows, modes, entry).iter().eq(wanted);
                *number = seen.entry(widened(hash), same, |&(_, hash)| widened(hash)).or_insert((next, hash)).get().0;
            }
            if *number == next {
                // The entries gather at the front, over rows that have been read.
                rows.copy_within(event as usize * modes..(event as usize + 1) * modes, next as usize * modes);
                next += 1;
            }
        }
        rows.truncate(next as usize * modes);
        rows.shrink_to_fit();
        (Self::from_distinct(modes, rows), numbers)
    }

    /// Takes rows that are all different as they are.
    pub fn from_distinct(modes: usize, entities: Vec<u32>) -> Self {
        Self { modes, entities, index: OnceLock::new() }
    }

    pub fn modes(&self) -> usize {
        self.modes
    }

    pub fn len(&self) -> usize {
        self.entities.len() / self.modes.max(1)
    }

    /// The entities of one entry after another.
    pub fn all(&self) -> &[u32] {
        &self.entities
    }

    /// Each entry's entity in one mode.
    pub fn of_mode(&self, mode: usize) -> impl Iterator<Item = u32> {
        self.entities.chunks_exact(self.modes).map(move |entities| entities[mode])
    }

    /// An entry's entity in each mode.
    #[inline]
    pub fn get(&self, entry: u32) -> &[u32] {
        row(&self.entities, self.modes, entry)
    }

    /// Builds what [`Self::find`] needs, ahead of its first call.
    pub fn index(&self) {
        self.index.get_or_init(|| self.shards());
    }

    /// The number of the entry with these entities, if it has events.
    pub fn find(&self, entities: &[u32]) -> Option<u32> {
        let shards = self.index.get_or_init(|| self.shards());
        let (shard, hash) = split(hash(entities), shards.len());
        shards[shard].find(widened(hash), |&entry| self.get(entry).iter().eq(entities)).copied()
    }

    /// It must not use the pool, whose other threads may be waiting for it.
    fn shards(&self) -> Vec<HashTable<u32>> {
        let count = self.len().div_ceil(ENTRIES_PER_SHARD).max(1);
        let place = |entry: u32| split(hash(self.get(entry)), count);
        let mut next = vec![0; count + 1];
        (0..self.len() as u32).for_each(|entry| next[place(entry).0 + 1] += 1);
        (1..=count).for_each(|shard| next[shard] += next[shard - 1]);
        let starts = next.clone();
        // One list for all shards, so that the system gets its memory back.
        let mut members = vec![[0; 2]; self.len()];
        for entry in 0..self.len() as u32 {
            let (shard, hash) = place(entry);
            members[next[shard]] = [entry, hash];
            next[shard] += 1;
        }
        let table = |ends: &[usize]| {
            let mut table = HashTable::with_capacity(ends[1] - ends[0]);
            for &[entry, hash] in &members[ends[0]..ends[1]] {
                table.insert_unique(widened(hash), entry, |&other| widened(place(other).1));
            }
            table
        };
        starts.windows(2).map(table).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn rows_are_numbered_as_a_plain_map_numbers_them() {
        for (case, (modes, size)) in
            [(1, 1), (1, 50), (2, 40), (3, 30), (3, 1000), (8, 3), (2, 900)].into_iter().enumerate()
        {
            let mut rng = Seed::new(1).at(case).rng();
            let rows: Vec<u32> = (0..if size == 900 { 3 * ENTRIES_PER_SHARD } else { 5000 } * modes)
                .map(|_| rng.random_range(0..size))
                .collect();
            let (entries, numbers) = Entries::number(modes, rows.clone());
            let mut expected = HashMap::new();
            for (row, number) in rows.chunks(modes).zip(numbers) {
                let next = expected.len() as u32;
                assert_eq!(number, *expected.entry(row).or_insert(next));
                assert_eq!((entries.get(number), entries.find(row)), (row, Some(number)));
            }
            assert_eq!(entries.len(), expected.len());
        }
    }
}
