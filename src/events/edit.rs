//! A log made from another: with spans left out, with labels merged, or with later events added.

use foldhash::{HashMap, HashMapExt};

use super::{EventLog, LabelColumn, Recorded};
use crate::error::Result;

impl EventLog {
    /// The log without the events in `spans`, each from its start up to but not at its end. The spans
    /// become unobserved.
    pub(crate) fn excluding(&self, spans: &[[f64; 2]]) -> Result<Self> {
        let mut is_kept = vec![true; self.event_count()];
        let mut unobserved = self.context.unobserved.clone();
        for &[from, to] in spans {
            let [first, next] = [from, to].map(|time| self.times.partition_point(|&other| other < time));
            is_kept[first..next].fill(false);
            // An event stands for its whole step of the clock, so a step is observed either wholly or not at all.
            let end_before = |event: usize| event.checked_sub(1).map(|last| self.times[last] + self.resolution);
            let from = end_before(first).map_or(from, |end| end.max(from));
            let to = end_before(next).map_or(to, |end| end.max(to));
            unobserved.push([from, self.times.get(next).map_or(to, |&time| time.min(to))]);
        }
        let mut log = self.remade(self.recorded(|event| is_kept[event]))?;
        // What lies before the first event or after the last is outside the period anyway.
        unobserved.retain(|&[from, to]| log.start() < from && from < to && to <= log.end());
        log.context.set_unobserved(unobserved);
        Ok(log)
    }

    /// The log with only the events that are wanted.
    pub(crate) fn filtered(&self, is_wanted: impl Fn(usize) -> bool) -> Result<Self> {
        let mut log = self.remade(self.recorded(is_wanted))?;
        let [start, end] = [log.start(), log.end()];
        log.context.unobserved.retain(|&[from, to]| start < from && to <= end);
        Ok(log)
    }

    /// The log with the label `old` replaced by `new` in a mode, and in the mode that shares its entities.
    pub(crate) fn merging(&self, mode: usize, old: &str, new: &str) -> Result<Self> {
        let mut recorded = self.recorded(|_| true);
        for (column, &index) in recorded.columns.iter_mut().zip(&self.display_order) {
            let place = |label: &str| column.labels.iter().position(|other| other == label);
            match (place(old), place(new)) {
                _ if index != mode && self.twin_mode(mode) != Some(index) => {}
                (Some(from), Some(to)) => {
                    column.ids.iter_mut().filter(|id| **id == from as u32).for_each(|id| *id = to as u32);
                }
                (Some(from), None) => column.labels[from] = new.into(),
                (None, _) => {}
            }
        }
        self.remade(recorded)
    }

    /// The log with some events of `newer`, which has the same modes. `spelling` gives this log's
    /// spelling of a label in a mode.
    pub(crate) fn extended_by(
        &self,
        newer: &EventLog,
        events: &[usize],
        spelling: impl Fn(usize, &str) -> String,
    ) -> Result<Self> {
        let mut recorded = self.recorded(|_| true);
        recorded.times.extend(events.iter().map(|&event| newer.times[event]));
        recorded.lines.extend(events.iter().map(|&event| newer.lines[event]));
        for (column, &mode) in recorded.columns.iter_mut().zip(&self.display_order) {
            let mut ids = HashMap::with_capacity(column.labels.len());
            ids.extend(column.labels.iter().cloned().zip(0..));
            let id_of = |label: &String| {
                *ids.entry(spelling(mode, label)).or_insert_with_key(|label| {
                    column.labels.push(label.clone());
                    column.labels.len() as u32 - 1
                })
            };
            let ids: Vec<u32> = newer.modes[mode].labels.iter().map(id_of).collect();
            column.ids.extend(events.iter().map(|&event| ids[newer.entities(event)[mode] as usize]));
        }
        self.remade(recorded)
    }

    /// The other mode that draws on the same set of entities as `mode`.
    pub(crate) fn twin_mode(&self, mode: usize) -> Option<usize> {
        let [first, second] = self.same?;
        [(first, second), (second, first)].into_iter().find(|pair| pair.0 == mode).map(|pair| pair.1)
    }

    /// The events that are wanted, with their columns in the user's order.
    fn recorded(&self, is_wanted: impl Fn(usize) -> bool) -> Recorded {
        let events = || (0..self.event_count()).filter(|&event| is_wanted(event));
        let columns = self.displayed_modes().map(|(index, mode)| LabelColumn {
            name: mode.name.clone(),
            labels: mode.labels.clone(),
            ids: events().map(|event| self.entities(event)[index]).collect(),
        });
        Recorded {
            clock: self.clock,
            times: events().map(|event| self.times[event]).collect(),
            lines: events().map(|event| self.lines[event]).collect(),
            columns: columns.collect(),
            resolution: Some(self.resolution),
        }
    }

    /// Other events with this log's modes and context.
    fn remade(&self, recorded: Recorded) -> Result<Self> {
        Ok(Self { context: self.context.clone(), same: self.same, ..Self::new(recorded)? })
    }
}
