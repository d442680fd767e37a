//! Hashes that tell rows apart, however their files order, quote or separate the columns.
//!
//! A row's hash is the sum of its cells' hashes. The private cells are saved only as a digest of their sum. What goes
//! into a digest or a fingerprint is therefore part of the project format.

use std::hash::Hasher;

use rayon::prelude::*;
use siphasher::sip::SipHasher13;

use super::{Column, Role, Rows};
use crate::text::{self, DAY};

fn hash_bytes(key: [u64; 2], bytes: &[u8]) -> u64 {
    SipHasher13::new_with_keys(key[0], key[1]).hash(bytes)
}

fn hash_words(words: &[u64]) -> u64 {
    let mut hasher = SipHasher13::new();
    words.iter().for_each(|word| hasher.write(&word.to_le_bytes()));
    hasher.finish()
}

/// Hashes the cells of one column.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CellHasher(u64);

impl CellHasher {
    pub fn new(column: &str) -> Self {
        Self(hash_bytes([0, 0], column.to_lowercase().as_bytes()))
    }

    /// A missing value is 0. The ways in which programs write one number, date or truth value hash alike.
    pub fn hash(self, cell: &str) -> u64 {
        if text::is_missing(cell) {
            0
        } else if let Some(number) = number(cell) {
            hash_words(&[self.0, (number + 0.0).to_bits()])
        } else if let Some(parts) = date_parts(cell) {
            hash_words(&[&[self.0][..], &parts].concat())
        } else {
            let truth = ["true", "false"].into_iter().find(|truth| truth.eq_ignore_ascii_case(cell));
            hash_bytes([self.0, 0], truth.unwrap_or(cell).as_bytes())
        }
    }

    /// The hash of each of a column's values.
    pub fn values(column: &Column) -> Vec<u64> {
        let hasher = Self::new(&column.name);
        column.values.par_iter().map(|value| hasher.hash(value)).collect()
    }
}

/// With either decimal mark. A long id is left as text, since a float would round it.
fn number(cell: &str) -> Option<f64> {
    let is_plain = cell.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,".contains(&byte));
    let digits = cell.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count();
    (is_plain && digits <= 15).then(|| cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok())?
}

/// A date's year, month and day in the order of their size, and its time of day without the zeros at its end.
fn date_parts(cell: &str) -> Option<Vec<u64>> {
    cell.bytes().all(|byte| byte.is_ascii_digit() || b"-/.: TZ".contains(&byte)).then_some(())?;
    let runs = cell.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    let mut parts: Vec<u64> = runs.map(|run| run.parse().ok()).collect::<Option<_>>()?;
    let date = parts.first_chunk_mut::<3>()?;
    date.sort_unstable();
    matches!(date, [1..=12, 1..=31, 1000..=9999]).then_some(())?;
    parts.truncate(parts.iter().rposition(|&part| part > 0)? + 1);
    Some(parts)
}

/// Hashes rows by some of their columns, and never by their time.
pub(crate) struct RowHasher<'a> {
    rows: &'a Rows,
    /// The columns with the hashes of their values.
    columns: Vec<(&'a Column, Vec<u64>)>,
}

impl<'a> RowHasher<'a> {
    pub fn new(rows: &'a Rows, is_wanted: impl Fn(&Column) -> bool) -> Self {
        let columns = rows.columns.iter().filter(|column| is_wanted(column));
        // Labels were merged as they were read, so those that still differ are different.
        let hashes = |column: &Column| match column.role {
            Role::Mode => {
                let key = [CellHasher::new(&column.name).0, 1];
                column.values.par_iter().map(|label| hash_bytes(key, label.as_bytes())).collect()
            }
            _ => CellHasher::values(column),
        };
        Self { rows, columns: columns.map(|column| (column, hashes(column))).collect() }
    }

    /// By every cell but the time.
    pub fn of_whole_rows(rows: &'a Rows) -> Self {
        let is_listed = |name: String| rows.files.iter().any(|file| file.columns.contains(&name));
        Self::new(rows, |column| match column.role {
            Role::Mode => true,
            Role::Kept | Role::Carried => is_listed(column.name.to_lowercase()),
            Role::Private => false,
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = &'a Column> {
        self.columns.iter().map(|column| column.0)
    }

    /// By those of its columns for whose place `is_used` holds.
    #[inline]
    pub fn cells(&self, row: usize, is_used: impl Fn(usize) -> bool) -> u64 {
        let used = self.columns.iter().enumerate().filter(|&(place, _)| is_used(place));
        used.fold(0, |sum, (_, (column, hashes))| sum.wrapping_add(hashes[column.ids[row] as usize]))
    }

    /// By all its columns, the digest and the count.
    #[inline]
    pub fn row(&self, row: usize) -> u64 {
        self.cells(row, |_| true).wrapping_add(self.rows.digest(row)).wrapping_add(self.rows.count_hash(row))
    }
}

impl Rows {
    /// The hash of a row's private cells; 0 if it has none.
    #[inline]
    pub fn digest(&self, row: usize) -> u64 {
        self.digests.get(row).copied().unwrap_or(0)
    }

    pub(super) fn count_hash(&self, row: usize) -> u64 {
        self.counts.as_ref().map_or(0, |counts| hash_words(&[counts[row].to_bits()]))
    }

    /// Sets the digests and the files' fingerprints. `unheld` has the hash of each cell of the private columns that
    /// are not among these rows' own.
    pub fn seal(&mut self, unheld: &[Vec<u64>]) {
        let private = RowHasher::new(self, |column| column.role == Role::Private);
        // With the day in it, one id does not have the same digest throughout the log.
        let digest = |row: usize| match unheld
            .iter()
            .fold(private.cells(row, |_| true), |sum, hashes| sum.wrapping_add(hashes[row]))
        {
            0 => 0,
            sum => hash_words(&[sum, (self.times[row] / DAY).floor().to_bits()]),
        };
        if !(private.columns.is_empty() && unheld.is_empty()) {
            self.digests = (0..self.len()).into_par_iter().map(digest).collect::<Vec<_>>().into();
        }
        if self.counts.is_some() {
            let modes = RowHasher::new(self, |column| column.role == Role::Mode);
            let mut sums = vec![0u64; self.files.len()];
            for row in 0..self.len() {
                let sum = &mut sums[self.file(row)];
                *sum = sum.wrapping_add(hash_words(&[modes.row(row), self.times[row].to_bits()]));
            }
            self.files.iter_mut().zip(sums).for_each(|(file, sum)| file.fingerprint = sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_value_hash_alike_and_other_values_do_not() {
        let values: [&[&str]; 10] = [
            &["", "NA", "null"],
            &["1.5", "1,5", "1.50", "+1.5"],
            &["15", "15.0", "015"],
            &["true", "TRUE"],
            &["2024-03-02 16:57:00", "02.03.2024 16:57", "3/2/2024 16:57", "2024-03-02T16:57:00Z"],
            &["2024-03-02 16:00:57"],
            &["10.0.1.2"],
            &["10.0.2.1"],
            &["7000000000000000001"],
            &["7000000000000000002"],
        ];
        let hasher = CellHasher::new("x");
        let mut hashes = std::collections::HashSet::new();
        for spellings in values {
            assert!(spellings.iter().all(|cell| hasher.hash(cell) == hasher.hash(spellings[0])), "{spellings:?}");
            assert!(hashes.insert(hasher.hash(spellings[0])), "{spellings:?}");
        }
        assert_eq!(hasher.hash("a"), CellHasher::new("X").hash("a"));
        assert_ne!(hasher.hash("a"), CellHasher::new("y").hash("a"));
    }
}
