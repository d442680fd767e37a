//! The columns by which rows of different files are compared.

use foldhash::{HashMap, HashSet};

use crate::events::{Column, Role, RowHasher, Rows};

/// In a table of totals, at most this share of the rows have the key of another, as merged labels do.
const SHARED_KEYS: f64 = 0.1;

/// What some files have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Basis {
    /// For each column of the hasher, whether they all have it.
    columns: Vec<bool>,
    /// The number of the set of private columns, if they all have the same.
    private: Option<usize>,
}

pub(super) struct Keys<'a> {
    rows: &'a Rows,
    hasher: RowHasher<'a>,
    /// Each file's own.
    bases: Vec<Basis>,
    /// Whether a key has one row, whose count and measurements a later file may revise.
    pub are_totals: bool,
    /// For each column of the hasher, whether it is part of a key.
    is_key: Vec<bool>,
}

impl<'a> Keys<'a> {
    pub fn new(rows: &'a Rows) -> Self {
        let hasher = RowHasher::of_whole_rows(rows);
        let names: Vec<Option<String>> =
            hasher.columns().map(|column| (column.role != Role::Mode).then(|| column.name.to_lowercase())).collect();
        let mut private_sets = HashMap::default();
        let mut bases = Vec::new();
        for file in &rows.files {
            let columns = names.iter().map(|name| name.as_ref().is_none_or(|name| file.columns.contains(name)));
            let private: Vec<&String> =
                file.columns.iter().filter(|&name| !names.iter().flatten().any(|held| held == name)).collect();
            let next = private_sets.len();
            bases.push(Basis {
                columns: columns.collect(),
                private: Some(*private_sets.entry(private).or_insert(next)),
            });
        }
        let totals_key = rows.counts.as_ref().and_then(|_| totals_key(rows, &hasher));
        let are_totals = totals_key.is_some();
        Self { rows, bases, are_totals, is_key: totals_key.unwrap_or_else(|| vec![true; names.len()]), hasher }
    }

    pub fn basis(&self, mut files: impl Iterator<Item = usize>) -> Basis {
        let mut common = self.bases[files.next().unwrap_or(0)].clone();
        for own in files.map(|file| &self.bases[file]) {
            common.columns.iter_mut().zip(&own.columns).for_each(|(all, has)| *all &= has);
            common.private = common.private.filter(|_| common.private == own.private);
        }
        common
    }

    /// A hash that alike rows share.
    pub fn of(&self, row: usize, basis: &Basis) -> u64 {
        let cells = self.hasher.cells(row, |column| basis.columns[column] && self.is_key[column]);
        let digest = basis.private.map_or(0, |_| self.rows.digest(row));
        cells.wrapping_add(digest).wrapping_add(if self.are_totals { 0 } else { self.rows.count_hash(row) })
    }

    /// Whether each of some rows with one key is among `all`, with the same count and measurements.
    pub fn includes(&self, all: &[u32], some: &[u32]) -> bool {
        let basis = self.basis(all.iter().chain(some).map(|&row| self.rows.file(row as usize)));
        let [all, some] = [all, some].map(|rows| {
            let whole = |row| self.hasher.cells(row, |column| basis.columns[column]) ^ self.rows.count_hash(row);
            let mut hashes: Vec<u64> = rows.iter().map(|&row| whole(row as usize)).collect();
            hashes.sort_unstable();
            hashes
        });
        let mut rest = all.iter();
        some.iter().all(|hash| rest.any(|other| other == hash))
    }
}

/// The columns that say what a total is of: those of text, and as few of numbers as give each row of a file its own
/// key. `None` if none do, as with the lines of orders.
fn totals_key(rows: &Rows, hasher: &RowHasher) -> Option<Vec<bool>> {
    let columns: Vec<&Column> = hasher.columns().collect();
    let is_label =
        |column: &&Column| column.role == Role::Mode || column.numbers().is_none() || names_its_file(rows, column);
    let mut is_key: Vec<bool> = columns.iter().map(is_label).collect();
    loop {
        let mut seen = HashSet::default();
        let is_repeat = |&row: &usize| {
            if row > 0 && rows.times[row] != rows.times[row - 1] {
                seen.clear();
            }
            !seen.insert((rows.file(row), rows.digest(row), hasher.cells(row, |column| is_key[column])))
        };
        if (0..rows.len()).filter(is_repeat).count() as f64 <= SHARED_KEYS * rows.len() as f64 {
            return Some(is_key);
        }
        let next =
            (0..columns.len()).filter(|&column| !is_key[column]).min_by_key(|&column| columns[column].values.len());
        is_key[next?] = true;
    }
}

/// Whether a column has one value throughout each file, as the number of a shop may.
fn names_its_file(rows: &Rows, column: &Column) -> bool {
    let mut firsts = vec![None; rows.files.len()];
    rows.len() > rows.files.len()
        && column.ids.iter().enumerate().all(|(row, &id)| *firsts[rows.file(row)].get_or_insert(id) == id)
}
