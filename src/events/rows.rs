//! A table as it was read: a time, a count and the cells of each row.

use std::mem::replace;

use rayon::prelude::*;

use super::{Clock, Column, Role, Shared};
use crate::text;

/// The rows that one thread looks through for ties at a time.
const BLOCK: usize = 1 << 16;
/// The spans of time that rows in no order are dealt into.
const SPANS: usize = 1024;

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
    pub fn sorted(mut self, resolution: Option<f64>) -> Self {
        if !self.times.is_sorted() {
            let order = time_order(&self.times);
            self = self.picked(&order);
        }
        let modes: Vec<&Column> = self.modes_by_name().into_iter().map(|mode| &self.columns[mode]).collect();
        let moves = if resolution == Some(0.0) { Vec::new() } else { moves_among_ties(&self.times, &modes) };
        self.counts.iter_mut().for_each(|counts| move_rows(counts, &moves));
        move_rows(&mut self.digests, &moves);
        move_rows(&mut self.lines, &moves);
        move_rows(&mut self.file_ids, &moves);
        self.columns.par_iter_mut().for_each(|column| {
            move_rows(&mut column.ids, &moves);
            column.renumber();
        });
        self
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
            is_used.iter().scan(0, |next, &used| Some(replace(next, *next + u32::from(used)))).collect();
        self.files = self.files.into_iter().zip(is_used).filter_map(|(file, used)| used.then_some(file)).collect();
        let is_needed = self.files.len() > 1;
        self.file_ids = self.file_ids.iter().take_while(|_| is_needed).map(|&file| numbers[file as usize]).collect();
        self
    }
}

/// The rows by time. Ties stay as in the file.
fn time_order(times: &[f64]) -> Vec<u32> {
    // Rows are first dealt into equal spans of time, each of which is then sorted within the cache.
    let [least, most] = times.iter().fold([times[0]; 2], |[least, most], &time| [least.min(time), most.max(time)]);
    let scale = (SPANS - 1) as f64 / (most - least);
    let span = |time: f64| (((time - least) * scale) as usize).min(SPANS - 1);
    let mut next = [0; SPANS + 1];
    times.iter().for_each(|&time| next[span(time) + 1] += 1);
    (1..SPANS).for_each(|span| next[span] += next[span - 1]);
    let mut keyed = vec![(0.0, 0); times.len()];
    for (&time, row) in times.iter().zip(0..) {
        let place = &mut next[span(time)];
        keyed[*place] = (time, row);
        *place += 1;
    }
    let (mut rest, mut start) = (&mut keyed[..], 0);
    let spans: Vec<_> =
        next[..SPANS].iter().filter_map(|&end| rest.split_off_mut(..end - replace(&mut start, end))).collect();
    spans.into_par_iter().for_each(|rows| rows.sort_by(|a, b| a.0.total_cmp(&b.0)));
    keyed.iter().map(|&(_, row)| row).collect()
}

/// The rows that must move, each as `[from, to]`, for each run with one time to be in the order of its labels.
fn moves_among_ties(times: &[f64], columns: &[&Column]) -> Vec<[u32; 2]> {
    let ranks: Vec<Vec<u32>> = columns.par_iter().map(|column| alphabetical_ranks(&column.values)).collect();
    let columns: Vec<(&[u32], Vec<u32>)> = columns.iter().map(|column| &column.ids[..]).zip(ranks).collect();
    let by_labels = |&a: &u32, &b: &u32| {
        let differing = columns.iter().find(|(ids, _)| ids[a as usize] != ids[b as usize]);
        differing
            .map_or(a.cmp(&b), |(ids, ranks)| ranks[ids[a as usize] as usize].cmp(&ranks[ids[b as usize] as usize]))
    };
    // A run belongs to the block in which it starts.
    let start =
        |block: usize| times.get(block * BLOCK).map_or(times.len(), |&at| times.partition_point(|&time| time < at));
    let of_block = |block: usize| {
        let (mut moves, mut order, mut first) = (Vec::new(), Vec::new(), start(block) as u32);
        for ties in times[start(block)..start(block + 1)].chunk_by(|a, b| a == b) {
            let rows = first..first + ties.len() as u32;
            first = rows.end;
            if rows.len() > 1 {
                order.clear();
                order.extend(rows.clone());
                order.sort_unstable_by(by_labels);
                moves.extend(order.iter().zip(rows).map(|(&from, to)| [from, to]).filter(|[from, to]| from != to));
            }
        }
        moves
    };
    (0..times.len().div_ceil(BLOCK)).into_par_iter().flat_map_iter(of_block).collect()
}

fn move_rows<T: Copy>(list: &mut Shared<T>, moves: &[[u32; 2]]) {
    if !list.is_empty() && !moves.is_empty() {
        let moved: Vec<T> = moves.iter().map(|&[from, _]| list[from as usize]).collect();
        let list = list.to_mut();
        moves.iter().zip(moved).for_each(|(&[_, to], item)| list[to as usize] = item);
    }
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn rows_are_sorted_as_a_plain_sort_by_time_and_label_has_them() {
        let mut rng = Seed::new(0).rng();
        for (rows, moments, unit) in [(1, 1, 1.0), (500, 3, 1e-310), (3 * BLOCK, 1, 1.0), (3 * BLOCK, 9000, -0.25)] {
            let times: Vec<f64> = (0..rows).map(|_| 0.0 + unit * f64::from(rng.random_range(0..moments))).collect();
            let values = ["d", "b", "c", "a"].map(String::from).into_iter().collect();
            let ids = (0..rows).map(|_| rng.random_range(0..4)).collect();
            let column = Column { name: "kind".into(), role: Role::Mode, values, ids };
            let mut expected: Vec<_> = (0..rows).map(|row| (times[row], column.text(row), row as u32)).collect();
            expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
            let unsorted = Rows {
                clock: Clock::Unitless,
                times: times.clone().into(),
                counts: None,
                columns: vec![column.clone()],
                digests: Shared::default(),
                lines: (0..rows as u32).collect(),
                files: vec![SourceFile::default()],
                file_ids: Shared::default(),
            };
            let sorted = unsorted.sorted(None);
            assert!(
                (0..rows).map(|row| (sorted.times[row], sorted.columns[0].text(row), sorted.lines[row])).eq(expected)
            );
            assert_eq!(sorted.columns[0].ids[0], 0);
        }
    }
}
