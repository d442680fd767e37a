//! A log made from another: with spans left out, with labels merged, or with later events added.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Entries, EventLog, Kept, LabelColumn, Recorded};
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
        let events = (0..self.event_count()).filter(|&event| is_kept[event]);
        let mut log = self.remade(self.recorded(events.clone()), &self.kept.picked(events))?;
        // What lies before the first event or after the last is outside the period anyway.
        unobserved.retain(|&[from, to]| log.start() < from && from < to && to <= log.end());
        log.context.set_unobserved(unobserved);
        Ok(log)
    }

    /// The log with only the events that are wanted.
    pub(crate) fn filtered(&self, is_wanted: impl Fn(usize) -> bool) -> Result<Self> {
        let events = (0..self.event_count()).filter(|&event| is_wanted(event));
        let mut log = self.remade(self.recorded(events.clone()), &self.kept.picked(events))?;
        let [start, end] = [log.start(), log.end()];
        log.context.unobserved.retain(|&[from, to]| start < from && to <= end);
        Ok(log)
    }

    /// The log with the label `old` replaced by `new` in a mode, and in the mode that shares its entities.
    pub(crate) fn merging(&self, mode: usize, old: &str, new: &str) -> Result<Self> {
        let mut recorded = self.recorded(0..self.event_count());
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
        self.remade(recorded, &self.kept)
    }

    /// The log with only a run of its events. The clock's step is detected afresh unless it is given.
    pub(crate) fn within(&self, events: Range<usize>, resolution: Option<f64>) -> Result<Self> {
        self.remade(Recorded { resolution, ..self.recorded(events.clone()) }, &self.kept.picked(events))
    }

    /// The log followed by some events of `newer`, which has the same modes. They must be in time order,
    /// and none before this log's end. `labels` has this log's spelling of each of the newer one's labels.
    ///
    /// Nothing is sorted again, so the old events, entities and entries keep their numbers.
    pub(crate) fn extended_by(self, newer: &EventLog, events: &[usize], labels: &[Vec<String>]) -> Self {
        let mut log = self;
        log.times.extend(events.iter().map(|&event| newer.times[event]));
        log.lines.extend(events.iter().map(|&event| newer.lines[event]));
        log.kept.extend(&newer.kept, events);

        let width = log.modes.len();
        let known = log.entries.len();
        let mut rows: Vec<u32> = (0..known as u32).flat_map(|entry| log.entries.get(entry)).copied().collect();
        rows.resize((known + events.len()) * width, 0);
        for (index, mode) in log.modes.iter_mut().enumerate() {
            let old_labels = mode.labels.clone();
            let mut ids: HashMap<&str, u32> = old_labels.iter().map(String::as_str).zip(0..).collect();
            for (&event, row) in events.iter().zip(rows[known * width..].chunks_mut(width)) {
                let label = &labels[index][newer.entities(event)[index] as usize];
                row[index] = *ids.entry(label).or_insert_with(|| {
                    mode.labels.push(label.clone());
                    mode.counts.push(0);
                    mode.labels.len() as u32 - 1
                });
                mode.counts[row[index] as usize] += 1;
            }
        }
        let (entries, numbers) = Entries::number(width, rows);
        log.entry.extend(&numbers[known..]);
        log.entries = Arc::new(entries);
        log
    }

    /// The other mode that draws on the same set of entities as `mode`.
    pub(crate) fn twin_mode(&self, mode: usize) -> Option<usize> {
        let [first, second] = self.same?;
        [(first, second), (second, first)].into_iter().find(|pair| pair.0 == mode).map(|pair| pair.1)
    }

    /// Some events, with their columns in the user's order.
    fn recorded(&self, events: impl Iterator<Item = usize> + Clone) -> Recorded {
        let columns = self.displayed_modes().map(|(index, mode)| LabelColumn {
            name: mode.name.clone(),
            labels: mode.labels.clone(),
            ids: events.clone().map(|event| self.entities(event)[index]).collect(),
        });
        Recorded {
            clock: self.clock,
            times: events.clone().map(|event| self.times[event]).collect(),
            lines: events.clone().map(|event| self.lines[event]).collect(),
            columns: columns.collect(),
            resolution: Some(self.resolution),
        }
    }

    /// Other events with this log's modes and context.
    fn remade(&self, recorded: Recorded, kept: &Kept) -> Result<Self> {
        Ok(Self { context: self.context.clone(), same: self.same, ..Self::keeping(recorded, kept)? })
    }
}
