//! A table as it was read: a time, a count and the cells of each row.

use rayon::prelude::*;

use super::{Clock, Column, Role, Shared};
use crate::text;

/// A file that rows came from.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct SourceFile {
    pub name: String,
    /// The columns that tell its rows apart besides the time, the modes and the count, sorted and in lower case.
    pub columns: Vec<String>,
    /// For a table of counts, a hash of all its rows, by which it is known if it comes again. Otherwise 0.
    pub fingerprint: u64,
}

/// The rows of a log. It is cheap to clone, and a log's own are in time order.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Rows {
    pub clock: Clock,
    pub times: Shared<f64>,
    /// How many events each row stands for, which may be 0 or a fraction. `None` where each is one event.
    pub counts: Option<Shared<f64>>,
    /// The modes in the user's order, then the kept columns, then the rest.
    pub columns: Vec<Column>,
    /// Each row's [hash](super::identity) of its private cells. Empty where the log never had any.
    pub digests: Shared<u64>,
    /// Each row's line in its file, from 1.
    pub lines: Shared<u32>,
    /// Never empty.
    pub files: Vec<SourceFile>,
    /// Each row's index into `files`. Empty where there is one file.
    pub file_ids: Shared<u32>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.times.len()
    }

    #[inline]
    pub fn count(&self, row: usize) -> f64 {
        self.counts.as_ref().map_or(1.0, |counts| counts[row])
    }

    /// The events that all rows stand for.
    pub fn total(&self) -> f64 {
        self.counts.as_ref().map_or(self.len() as f64, |counts| counts.iter().sum())
    }

    /// The rows whose count is above 0.
    pub fn with_events(&self) -> usize {
        self.counts.as_ref().map_or(self.len(), |counts| counts.iter().filter(|&&count| count > 0.0).count())
    }

    /// Whether a row is from the same line as the one before it, which says that an event was repeated.
    pub fn shares_its_line(&self, row: usize) -> bool {
        let place = |row: usize| (self.lines[row], self.file(row), self.times[row]);
        row > 0 && place(row) == place(row - 1)
    }

    /// How many lines with events some rows came from, as a report counts them.
    pub fn lines_with_events(&self, rows: impl Iterator<Item = usize>) -> usize {
        rows.filter(|&row| self.count(row) > 0.0 && !self.shares_its_line(row)).count()
    }

    pub fn modes(&self) -> &[Column] {
        &self.columns[..self.columns.partition_point(|column| column.role == Role::Mode)]
    }

    /// The columns that are no modes.
    pub fn others(&self) -> &[Column] {
        &self.columns[self.modes().len()..]
    }

    /// The index into `files` of a row's file.
    #[inline]
    pub fn file(&self, row: usize) -> usize {
        self.file_ids.get(row).map_or(0, |&file| file as usize)
    }

    /// The name of a row's file, where there are several.
    pub fn file_name(&self, row: usize) -> Option<&str> {
        (self.files.len() > 1).then(|| self.files[self.file(row)].name.as_str())
    }

    /// `line 7`, or `line 7 of march.csv` where there are several files.
    pub fn place(&self, row: usize) -> String {
        text::place(self.lines[row], self.file_name(row))
    }

    /// The rows that are wanted.
    pub fn filtered(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let rows: Vec<u32> = (0..self.len() as u32).filter(|&row| is_wanted(row as usize)).collect();
        self.clone().picked(&rows)
    }

    /// These rows, in this order. Each list is let go as soon as it has been picked from.
    pub fn picked(self, rows: &[u32]) -> Self {
        fn pick<T: Copy + Send + Sync>(list: Shared<T>, rows: &[u32]) -> Shared<T> {
            if list.is_empty() {
                list
            } else {
                rows.par_iter().map(|&row| list[row as usize]).collect::<Vec<_>>().into()
            }
        }
        Self {
            clock: self.clock,
            times: pick(self.times, rows),
            counts: self.counts.map(|counts| pick(counts, rows)),
            columns: self.columns.into_par_iter().map(|column| column.picked(rows)).collect(),
            digests: pick(self.digests, rows),
            lines: pick(self.lines, rows),
            files: self.files,
            file_ids: pick(self.file_ids, rows),
        }
    }

    /// In time order. Ties go by their labels, so that the order of the files cannot matter, unless the clock's
    /// step is given as 0.
    pub fn sorted(self, resolution: Option<f64>) -> Self {
        let mut order = if self.times.is_sorted() { (0..self.len() as u32).collect() } else { time_order(&self.times) };
        if resolution != Some(0.0) {
            let modes: Vec<&Column> = self.modes_by_name().into_iter().map(|mode| &self.columns[mode]).collect();
            order_ties(&mut order, &self.times, &modes);
        }
        self.picked(&order)
    }

    /// The places of the modes among the columns, in the order of their names.
    pub(super) fn modes_by_name(&self) -> Vec<usize> {
        let mut modes: Vec<usize> = (0..self.modes().len()).collect();
        modes.sort_by_cached_key(|&mode| self.columns[mode].name.to_lowercase());
        modes
    }

    /// These rows and files, and then those of `other`. A row is blank in a column that only the other side has.
    pub fn joined(&self, other: &Self) -> Self {
        let are_one = |ours: &Column, theirs: &Column| {
            (ours.role == Role::Mode) == (theirs.role == Role::Mode)
                && ours.name.to_lowercase() == theirs.name.to_lowercase()
        };
        let ours = self.columns.par_iter().map(|ours| {
            let theirs = other.columns.iter().find(|theirs| are_one(ours, theirs));
            ours.joined(&theirs.cloned().unwrap_or_else(|| ours.blank(other.len())))
        });
        let new = other.columns.par_iter().filter(|theirs| !self.columns.iter().any(|ours| are_one(ours, theirs)));
        let both = || [self, other].into_iter().flat_map(|rows| (0..rows.len()).map(move |row| (rows, row)));
        let has_digests = !(self.digests.is_empty() && other.digests.is_empty());
        let their_files = (0..other.len()).map(|row| self.files.len() + other.file(row));
        Self {
            clock: self.clock,
            times: [&self.times[..], &other.times].concat().into(),
            counts: (self.counts.as_ref().or(other.counts.as_ref()))
                .map(|_| both().map(|(rows, row)| rows.count(row)).collect()),
            columns: ours.chain(new.map(|theirs| theirs.blank(self.len()).joined(theirs))).collect(),
            digests: both().take_while(|_| has_digests).map(|(rows, row)| rows.digest(row)).collect(),
            lines: [&self.lines[..], &other.lines].concat().into(),
            files: [&self.files[..], &other.files].concat(),
            file_ids: (0..self.len()).map(|row| self.file(row)).chain(their_files).map(|file| file as u32).collect(),
        }
    }

    /// Forgets the files from the `first` on that have no rows. There must be a row.
    pub fn without_unused_files(mut self, first: usize) -> Self {
        let mut is_used: Vec<bool> = (0..self.files.len()).map(|file| file < first).collect();
        (0..self.len()).for_each(|row| is_used[self.file(row)] = true);
        let numbers: Vec<u32> =
            is_used.iter().scan(0, |next, &used| Some(std::mem::replace(next, *next + u32::from(used)))).collect();
        self.files = self.files.into_iter().zip(is_used).filter_map(|(file, used)| used.then_some(file)).collect();
        let is_needed = self.files.len() > 1;
        self.file_ids = self.file_ids.iter().take_while(|_| is_needed).map(|&file| numbers[file as usize]).collect();
        self
    }
}

/// The rows by time. Ties stay as in the file.
fn time_order(times: &[f64]) -> Vec<u32> {
    let mut keyed: Vec<(f64, u32)> = times.iter().copied().zip(0..).collect();
    keyed.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.iter().map(|&(_, row)| row).collect()
}

/// Puts each run of rows with one time in the order of their labels.
fn order_ties(order: &mut [u32], times: &[f64], columns: &[&Column]) {
    let ranks: Vec<Vec<u32>> = columns.par_iter().map(|column| alphabetical_ranks(&column.values)).collect();
    let labels =
        |row: u32| (columns.iter().zip(&ranks)).map(move |(column, ranks)| ranks[column.ids[row as usize] as usize]);
    let ties = order.par_chunk_by_mut(|&a, &b| times[a as usize] == times[b as usize]);
    ties.for_each(|ties| ties.sort_by(|&a, &b| labels(a).cmp(labels(b))));
}

fn alphabetical_ranks(labels: &[String]) -> Vec<u32> {
    let mut sorted: Vec<usize> = (0..labels.len()).collect();
    sorted.sort_by_cached_key(|&id| (labels[id].to_lowercase(), &labels[id]));
    let mut ranks = vec![0; labels.len()];
    for (rank, id) in sorted.into_iter().enumerate() {
        ranks[id] = rank as u32;
    }
    ranks
}
