//! A log's rows by column, and the sets of them that labels name.

use std::borrow::Cow;

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::events::{Clock, Context};

/// From and to in recorded time. The end is left out.
pub(crate) type Span = [f64; 2];
/// A column, and one of its labels.
pub(crate) type Term = (usize, u32);
/// The rows that have all of these labels, in the order of their columns. With none, the whole log.
pub(crate) type Terms = Vec<Term>;

/// So many rows are a log of their own.
const LEAST_SIDE: usize = 30;

pub(crate) fn length(span: Span) -> f64 {
    span[1] - span[0]
}

/// The length that two spans share, or minus the distance between them.
pub(crate) fn overlap(a: Span, b: Span) -> f64 {
    a[1].min(b[1]) - a[0].max(b[0])
}

/// The rows that pass a test. It has no branch, since which rows pass cannot be predicted.
#[inline]
pub(super) fn kept(rows: &[u32], passes: impl Fn(u32) -> bool) -> Vec<u32> {
    let (mut kept, mut count) = (vec![0; rows.len()], 0);
    for &row in rows {
        kept[count] = row;
        count += usize::from(passes(row));
    }
    kept.truncate(count);
    kept
}

/// Rows in time order.
pub(crate) struct Table<'a> {
    pub clock: Clock,
    /// The step of the clock.
    pub resolution: f64,
    /// The time that the rows speak for.
    pub period: Span,
    pub times: Cow<'a, [f64]>,
    /// The events of each row, where that is not always one.
    pub counts: Option<Cow<'a, [f64]>>,
    /// The modes in the user's order, and then the other columns of labels.
    pub columns: Vec<Column<'a>>,
    /// How many of the columns are modes. Only those are searched for changes.
    pub modes: usize,
    /// Two modes that draw on one set of entities.
    pub same: Option<[usize; 2]>,
    pub context: &'a Context,
    pub cache: Cache,
}

/// Lists with a number for each row, made when they are first needed.
#[derive(Default)]
pub(crate) struct Cache {
    rows: OnceLock<Vec<u32>>,
    pub(super) chains: OnceLock<Option<Vec<u32>>>,
}

pub(crate) struct Column<'a> {
    pub name: &'a str,
    pub labels: Cow<'a, [String]>,
    /// Each row's index into `labels`.
    pub ids: Cow<'a, [u32]>,
    /// False where it only restates the measure or the time.
    pub may_drive: bool,
    /// Where its labels are ranges of numbers, the last labels are no row's own: each joins those from one to another.
    pub joined: Vec<[u32; 2]>,
    index: OnceLock<Index>,
}

/// Some labels of different modes, and the rows that have them all.
pub(crate) struct Combination<'a> {
    pub terms: Terms,
    pub rows: Cow<'a, [u32]>,
}

/// The rows of one label after another.
struct Index {
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl<'a> Column<'a> {
    pub fn new(name: &'a str, labels: impl Into<Cow<'a, [String]>>, ids: impl Into<Cow<'a, [u32]>>) -> Self {
        Self {
            name,
            labels: labels.into(),
            ids: ids.into(),
            may_drive: true,
            joined: Vec::new(),
            index: OnceLock::new(),
        }
    }

    /// How many of its labels are rows' own.
    pub fn own_labels(&self) -> usize {
        self.labels.len() - self.joined.len()
    }

    /// The first and the last of the labels that a label joins, if it does.
    #[inline]
    pub fn joins(&self, label: u32) -> Option<[u32; 2]> {
        self.joined.get((label as usize).wrapping_sub(self.own_labels())).copied()
    }

    #[inline]
    fn has(&self, row: u32, label: u32) -> bool {
        let id = self.ids[row as usize];
        self.joins(label).map_or(id == label, |[first, last]| (first..=last).contains(&id))
    }

    /// The rows whose own label it is.
    pub fn rows_of(&self, label: u32) -> &[u32] {
        let Index { starts, rows } = self.index.get_or_init(|| {
            let mut next = vec![0; self.labels.len() + 1];
            self.ids.iter().for_each(|&id| next[id as usize + 1] += 1);
            (1..next.len()).for_each(|label| next[label] += next[label - 1]);
            let (starts, mut rows) = (next.clone(), vec![0; self.ids.len()]);
            for (row, &id) in (0..).zip(self.ids.iter()) {
                rows[next[id as usize] as usize] = row;
                next[id as usize] += 1;
            }
            Index { starts, rows }
        });
        &rows[starts[label as usize] as usize..starts[label as usize + 1] as usize]
    }
}

impl Table<'_> {
    pub fn all(&self) -> &[u32] {
        self.cache.rows.get_or_init(|| (0..self.times.len() as u32).collect())
    }

    #[inline]
    pub fn time(&self, row: u32) -> f64 {
        self.times[row as usize]
    }

    /// The columns in which drivers are sought, each with its place.
    pub fn driving(&self) -> impl Iterator<Item = (usize, &Column<'_>)> {
        self.columns.iter().enumerate().filter(|column| column.1.may_drive)
    }

    pub fn label(&self, (column, label): Term) -> &str {
        &self.columns[column].labels[label as usize]
    }

    #[inline]
    pub fn has(&self, row: u32, terms: &[Term]) -> bool {
        terms.iter().all(|&(column, label)| self.columns[column].has(row, label))
    }

    /// A quick test for one label.
    fn test(&self, (column, label): Term) -> impl Fn(u32) -> bool {
        let column = &self.columns[column];
        let (ids, [first, last]) = (&column.ids[..], column.joins(label).unwrap_or([label; 2]));
        move |row| ids[row as usize].wrapping_sub(first) <= last - first
    }

    /// Those of some rows that have all of some labels.
    pub fn having(&self, rows: &[u32], terms: &[Term]) -> Vec<u32> {
        terms.iter().fold(Cow::from(rows), |rows, &term| kept(&rows, self.test(term)).into()).into_owned()
    }

    /// The others.
    pub fn lacking(&self, rows: &[u32], terms: &[Term]) -> Vec<u32> {
        let tests: Vec<_> = terms.iter().map(|&term| self.test(term)).collect();
        kept(rows, |row| !tests.iter().fold(true, |has, test| has & test(row)))
    }

    pub fn rows_of(&self, terms: &[Term]) -> Cow<'_, [u32]> {
        let own = terms.iter().filter(|&&(column, label)| self.columns[column].joins(label).is_none());
        let lists = own.map(|&(column, label)| self.columns[column].rows_of(label));
        match lists.min_by_key(|rows| rows.len()) {
            None if terms.is_empty() => self.all().into(),
            Some(rows) if terms.len() == 1 => rows.into(),
            rows => rows.unwrap_or_else(|| self.all()).iter().copied().filter(|&row| self.has(row, terms)).collect(),
        }
    }

    /// The rows of any of these combinations, each once.
    pub fn rows_of_any(&self, members: &[Terms]) -> Cow<'_, [u32]> {
        if let [terms] = members {
            return self.rows_of(terms);
        }
        let mut rows: Vec<u32> = members.iter().flat_map(|terms| self.rows_of(terms).into_owned()).collect();
        rows.sort();
        rows.dedup();
        rows.into()
    }

    /// How many of some rows lie before a time. Rounding must not move a row across an edge that it lies on.
    pub fn count_before(&self, rows: &[u32], time: f64) -> usize {
        let edge = time - 1e-3 * self.resolution;
        rows.partition_point(|&row| self.time(row) < edge)
    }

    pub fn within<'r>(&self, rows: &'r [u32], [from, to]: Span) -> &'r [u32] {
        let rows = &rows[self.count_before(rows, from)..];
        &rows[..self.count_before(rows, to)]
    }

    pub fn clipped(&self, span: Span) -> Span {
        span.map(|time| time.clamp(self.period[0], self.period[1]))
    }

    /// How much of a span lies in the log and was observed.
    pub fn observed(&self, span: Span) -> f64 {
        self.context.observed_length(self.clipped(span))
    }

    /// A wait that takes up most of the period and has a log on either side, so that it would swamp any grid.
    pub fn long_silence(&self) -> Option<Span> {
        let after = self.times.partition_point(|&time| time < self.period[0].midpoint(self.period[1]));
        let has_sides = after >= LEAST_SIDE && self.times.len() - after >= LEAST_SIDE;
        let silence = has_sides.then(|| [self.times[after - 1] + self.resolution, self.times[after]])?;
        let is_inside = self.period[0] < silence[0] && silence[1] < self.period[1];
        (is_inside && length(silence) > 0.8 * length(self.period)).then_some(silence)
    }

    /// The events of some rows.
    #[inline]
    pub fn events(&self, rows: &[u32]) -> f64 {
        self.counts.as_ref().map_or(rows.len() as f64, |counts| rows.iter().map(|&row| counts[row as usize]).sum())
    }

    /// The same period and columns with only these rows.
    pub fn only(&self, rows: &[u32]) -> Table<'_> {
        fn picked<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        let columns = self.columns.iter();
        Table {
            times: picked(&self.times, rows).into(),
            counts: self.counts.as_ref().map(|counts| picked(counts, rows).into()),
            columns: columns
                .map(|all| Column {
                    may_drive: all.may_drive,
                    joined: all.joined.clone(),
                    ..Column::new(all.name, &all.labels[..], picked(&all.ids, rows))
                })
                .collect(),
            cache: Cache::default(),
            ..*self
        }
    }

    /// Lists the rows of each label of the modes. An index is built by one thread, for which the others would wait.
    pub fn index_modes(&self) {
        let modes = self.columns[..self.modes].par_iter().filter(|mode| !mode.labels.is_empty());
        modes.for_each(|mode| _ = mode.rows_of(0));
    }

    /// Each combination of labels in some `columns` that has enough events. One with the rows of a shorter one is passed over.
    pub fn combinations(&self, columns: &[usize], least: f64) -> Vec<Combination<'_>> {
        // The rows of a column with few labels lie close together, so that one is read first.
        let Some(&last) = columns.iter().max_by_key(|&&column| self.columns[column].labels.len()) else {
            return Vec::new();
        };
        let earlier: Vec<usize> = columns.iter().copied().filter(|&column| column != last).collect();
        let column = &self.columns[last];
        if earlier.is_empty() {
            let each = (0..column.labels.len() as u32).map(|label| (label, column.rows_of(label)));
            let each = each.filter(|(_, rows)| rows.len() < self.times.len() && self.events(rows) >= least);
            return each.map(|(label, rows)| Combination { terms: vec![(last, label)], rows: rows.into() }).collect();
        }
        let split = |(events, places): &mut (Vec<f64>, Vec<u32>), Combination { terms, rows }: &Combination| {
            let labels: Vec<u32> = rows.iter().map(|&row| column.ids[row as usize]).collect();
            let each = || labels.iter().map(|&label| label as usize).zip(rows.iter().copied());
            let mut parts: Vec<(u32, Vec<u32>)> = Vec::new();
            for (label, row) in each() {
                let before = events[label];
                events[label] += self.events(&[row]);
                if events[label] >= least && before < least {
                    parts.push((label as u32, Vec::new()));
                }
            }
            parts.sort_unstable_by_key(|part| part.0);
            if !parts.is_empty() {
                (1..).zip(&parts).for_each(|(place, part)| places[part.0 as usize] = place);
                each()
                    .filter(|&(label, _)| places[label] > 0)
                    .for_each(|(label, row)| parts[places[label] as usize - 1].1.push(row));
                parts.iter().for_each(|part| places[part.0 as usize] = 0);
            }
            match labels.len() < events.len() / 8 {
                true => labels.iter().for_each(|&label| events[label as usize] = 0.0),
                false => events.fill(0.0),
            }
            parts.retain(|(label, part)| part.len() < rows.len() && part.len() < column.rows_of(*label).len());
            let longer = |(label, rows): (u32, Vec<u32>)| {
                let mut terms = [&terms[..], &[(last, label)]].concat();
                terms.sort();
                Combination { terms, rows: rows.into() }
            };
            parts.into_iter().map(longer).collect::<Vec<_>>()
        };
        let wider = self.combinations(&earlier, least);
        wider
            .par_iter()
            .map_init(|| (vec![0.0; column.labels.len()], vec![0; column.labels.len()]), split)
            .flatten_iter()
            .collect()
    }
}
