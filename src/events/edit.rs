//! A log made from another: with spans left out, with labels merged, or with other rows.

use super::{EventLog, Rows};
use crate::error::Result;

impl EventLog {
    /// The log without the rows in `spans`, each from its start up to but not at its end. The spans
    /// become unobserved.
    pub(crate) fn excluding(&self, spans: &[[f64; 2]]) -> Result<Self> {
        let times = &self.rows.times;
        let mut is_kept = vec![true; times.len()];
        let mut unobserved = self.context.unobserved.clone();
        for &[from, to] in spans {
            let [first, next] = [from, to].map(|time| times.partition_point(|&other| other < time));
            is_kept[first..next].fill(false);
            // A row stands for its whole step of the clock, so a step is observed either wholly or not at all.
            let end_before = |row: usize| row.checked_sub(1).map(|last| times[last] + self.resolution);
            let from = end_before(first).map_or(from, |end| end.max(from));
            let to = end_before(next).map_or(to, |end| end.max(to));
            unobserved.push([from, times.get(next).map_or(to, |&time| time.min(to))]);
        }
        let mut log = self.with_rows(self.rows.filtered(|row| is_kept[row]))?;
        // What lies before the first event or after the last is outside the period anyway.
        unobserved.retain(|&[from, to]| log.start() < from && from < to && to <= log.end());
        log.context.set_unobserved(unobserved);
        Ok(log)
    }

    /// The log with only the rows whose label in a mode is wanted.
    pub(crate) fn filtered(&self, mode: usize, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let column = &self.rows.columns[self.column_of(mode)];
        let is_wanted: Vec<bool> = column.values.iter().map(|label| is_wanted(label)).collect();
        let mut log = self.with_rows(self.rows.filtered(|row| is_wanted[column.ids[row] as usize]))?;
        let [start, end] = [log.start(), log.end()];
        log.context.unobserved.retain(|&[from, to]| start < from && to <= end);
        Ok(log)
    }

    /// The log with the label `old` replaced by `new` in a mode, and in the mode that shares its entities.
    pub(crate) fn merging(&self, mode: usize, old: &str, new: &str) -> Result<Self> {
        let mut rows = self.rows.clone();
        for mode in [mode].into_iter().chain(self.twin_mode(mode)) {
            rows.columns[self.column_of(mode)].respell(|label| if label == old { new } else { label }.into());
        }
        self.with_rows(rows.sorted(Some(self.resolution)))
    }

    /// Other rows, in time order, with this log's modes and context.
    pub(crate) fn with_rows(&self, rows: Rows) -> Result<Self> {
        Ok(Self { context: self.context.clone(), same: self.same, ..Self::of(rows, Some(self.resolution))? })
    }

    /// The log and then some rows from its end on. Its events, entities and entries keep their numbers, so that its
    /// model can be asked about them.
    pub(crate) fn followed_by(&self, rows: &Rows) -> Result<Self> {
        let log = Self::weighted(self.rows.joined(rows), self.resolution, self.weight)?;
        Ok(Self { context: self.context.clone(), same: self.same, ..log })
    }

    /// Whether the entities and entries of an `earlier` log have the same numbers here, and its times the same origin.
    pub(crate) fn is_numbered_like(&self, earlier: &Self) -> bool {
        self.start() == earlier.start()
            && self.modes.iter().zip(&earlier.modes).all(|(now, before)| now.labels.starts_with(&before.labels))
            && self.entries().all().starts_with(earlier.entries().all())
    }

    /// The other mode that draws on the same set of entities as `mode`.
    pub(crate) fn twin_mode(&self, mode: usize) -> Option<usize> {
        let [first, second] = self.same?;
        [(first, second), (second, first)].into_iter().find(|pair| pair.0 == mode).map(|pair| pair.1)
    }
}
