//! A log's events as they were recorded.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::{Clock, Column, Context, Entries, Kept, Numbering, Role, Rows, Shared, SourceFile, resolution, sample};
use crate::error::{Error, ErrorKind, Result};

/// The most columns of labels that a log may have.
pub(crate) const MAX_MODES: usize = 8;

/// A column of labels. Its entities are numbered in order of first appearance.
#[derive(Debug, Clone)]
pub(crate) struct Mode {
    pub name: String,
    pub labels: Vec<String>,
    /// The model's events of each entity. [`EventLog::events_of`] has the table's.
    pub counts: Vec<u32>,
}

/// Events in time order, each with one entity from every mode (column of labels).
//
// Events, entities and modes are all put in an order that the file's own order cannot change, so
// that a fit does not depend on it either.
#[derive(Debug, Clone)]
pub struct EventLog {
    pub(crate) clock: Clock,
    /// The step of the clock; 0 if ties are to be left alone.
    pub(crate) resolution: f64,
    pub(crate) times: Shared<f64>,
    pub(crate) lines: Shared<u32>,
    pub(crate) numbering: Arc<Numbering>,
    /// Sorted by name.
    pub(crate) modes: Vec<Mode>,
    /// The modes in the order in which the user knows them.
    pub(crate) display_order: Vec<usize>,
    pub(crate) context: Context,
    /// Two modes that draw on one set of entities. Each numbers them its own way, and both spell them alike.
    pub(crate) same: Option<[usize; 2]>,
    pub(crate) kept: Kept,
    /// The table that the events are taken from. Without counts, row `i` is event `i`.
    pub(crate) rows: Rows,
    /// How many of the table's events each of these stands for. It is 1 unless its counts are sampled.
    pub(crate) weight: f64,
    /// In a table of counts, the sum for each entity of each mode.
    pub(crate) totals: OnceLock<Vec<Vec<f64>>>,
}

impl EventLog {
    /// The events of rows that are in time order, with their values numbered by first appearance. The clock's step
    /// is detected unless it is given.
    pub(crate) fn of(rows: Rows, resolution: Option<f64>) -> Result<Self> {
        if rows.with_events() == 0 {
            return Err(no_events());
        }
        if !(1..=MAX_MODES).contains(&rows.modes().len()) {
            return Err(Error::of(ErrorKind::InvalidSetting, format!("There are {} modes.", rows.modes().len()))
                .with_remedy(format!("Choose 1 to {MAX_MODES} columns as modes.")));
        }
        let (log, resolution) = rayon::join(
            || Self::weighted(rows.clone(), 0.0, sample::weight(&rows)),
            || resolution.unwrap_or_else(|| resolution::detect(&rows.times, rows.clock)),
        );
        Ok(Self { resolution, ..log? })
    }

    pub(super) fn weighted(rows: Rows, resolution: f64, weight: f64) -> Result<Self> {
        let mut events = Rows { counts: None, digests: Shared::default(), ..rows.clone() };
        events.columns.retain(|column| matches!(column.role, Role::Mode | Role::Kept));
        if rows.counts.is_some() {
            events = events.picked(&sample::event_rows(&rows, weight));
        }
        if events.len() == 0 {
            return Err(no_events());
        }
        let by_name = events.modes_by_name();
        let width = by_name.len();
        let mut display_order: Vec<usize> = (0..width).collect();
        display_order.sort_by_key(|&mode| by_name[mode]);
        let mode = |&column: &usize| {
            let Column { name, values, ids, .. } = &events.columns[column];
            let mut counts = vec![0; values.len()];
            ids.iter().for_each(|&id| counts[id as usize] += 1);
            Mode { name: name.clone(), labels: values.to_vec(), counts }
        };
        let modes = by_name.iter().map(mode).collect();
        let file = (events.files.len() > 1).then(|| Column {
            name: Column::FILE.into(),
            role: Role::Kept,
            values: distinct_names(&events.files).into(),
            ids: events.file_ids.clone(),
        });
        Ok(Self {
            clock: rows.clock,
            resolution,
            kept: Kept { columns: events.others().into(), file },
            times: events.times,
            lines: events.lines,
            numbering: Arc::new(Numbering::of(by_name.iter().map(|&mode| events.columns[mode].ids.clone()).collect())),
            modes,
            display_order,
            context: Context::default(),
            same: None,
            rows,
            weight,
            totals: OnceLock::new(),
        })
    }

    /// The number of events that a model is given, which is never 0. Of a table that counts over a million, they
    /// are a sample; see [`total_events`](Self::total_events).
    pub fn event_count(&self) -> usize {
        self.times.len()
    }

    /// The number of events that the rows stand for, to the nearest whole one.
    pub fn total_events(&self) -> usize {
        self.rows.total().round() as usize
    }

    /// The events that the rows have of one entity.
    pub(crate) fn events_of(&self, mode: usize, entity: usize) -> usize {
        let Some(counts) = &self.rows.counts else { return self.modes[mode].counts[entity] as usize };
        let totals = |mode: usize| {
            let column = &self.rows.columns[self.column_of(mode)];
            let mut sums = vec![0.0; column.values.len()];
            column.ids.iter().zip(counts).for_each(|(&id, count)| sums[id as usize] += count);
            let sums: HashMap<&String, f64> = column.values.iter().zip(sums).collect();
            self.modes[mode].labels.iter().map(|label| sums.get(label).copied().unwrap_or(0.0)).collect()
        };
        self.totals.get_or_init(|| (0..self.modes.len()).map(totals).collect())[mode][entity].round() as usize
    }

    pub(crate) fn events_among(&self, mode: usize, entities: &[u32]) -> usize {
        entities.iter().map(|&entity| self.events_of(mode, entity as usize)).sum()
    }

    /// How many of the table's events so many of the model's stand for.
    pub(crate) fn unsampled(&self, events: usize) -> usize {
        (events as f64 * self.weight).round() as usize
    }

    /// A mode's place among the columns of the rows.
    pub(crate) fn column_of(&self, mode: usize) -> usize {
        self.display_order.iter().position(|&other| other == mode).expect("every mode is displayed")
    }

    /// From the first row to the end of the last one's step of the clock. A row may count no events.
    pub(crate) fn period_of_rows(&self) -> [f64; 2] {
        let [start, last] = [0, self.rows.len() - 1].map(|row| self.rows.times[row]);
        let end = last + self.resolution;
        [start, if end > start { end.max(last.next_up()) } else { end + end.abs().mul_add(1e-9, 1.0) }]
    }

    pub(crate) fn start(&self) -> f64 {
        self.times[0]
    }

    pub(crate) fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The combinations of entities that have events.
    #[inline]
    pub(crate) fn entries(&self) -> &Arc<Entries> {
        &self.numbering.get().0
    }

    /// Each event's entry.
    #[inline]
    pub(crate) fn entry(&self) -> &[u32] {
        &self.numbering.get().1
    }

    /// An event's entity in each mode.
    #[inline]
    pub(crate) fn entities(&self, event: usize) -> &[u32] {
        let (entries, entry) = self.numbering.get();
        entries.get(entry[event])
    }

    /// The modes with their numbers, in the user's order.
    pub(crate) fn displayed_modes(&self) -> impl Iterator<Item = (usize, &Mode)> {
        self.display_order.iter().map(|&mode| (mode, &self.modes[mode]))
    }

    pub(crate) fn mode_named(&self, name: &str) -> Result<usize> {
        crate::text::position(self.modes.iter().map(|mode| &mode.name), name).ok_or_else(|| {
            let names: Vec<&str> = self.displayed_modes().map(|(_, mode)| mode.name.as_str()).collect();
            Error::of(crate::ErrorKind::NotFound, format!("There is no mode \"{name}\"."))
                .with_remedy(format!("Choose one of: {}.", names.join(", ")))
        })
    }

    /// The mode to show first: a handful of entities make a poor first sight.
    pub(crate) fn leading_mode(&self) -> usize {
        let ample = self.displayed_modes().find(|(_, mode)| mode.labels.len() >= 20);
        ample.or(self.displayed_modes().max_by_key(|(_, mode)| mode.labels.len())).map_or(0, |(index, _)| index)
    }

    /// `Fall × Northfield`
    pub(crate) fn entry_name(&self, entities: &[u32]) -> String {
        let labels = self.displayed_modes().map(|(k, mode)| mode.labels[entities[k] as usize].as_str());
        labels.collect::<Vec<_>>().join(" × ")
    }

    /// `line 7`, or `line 7 of march.csv` where there are several files.
    pub(crate) fn place(&self, event: usize) -> String {
        crate::text::place(self.lines[event], self.kept.file.as_ref().map(|file| file.text(event)))
    }

    /// When an event was recorded, as finely as the clock knows it.
    pub(crate) fn moment(&self, event: usize) -> String {
        self.clock.moment(self.times[event], self.resolution)
    }
}

/// Each of some labels' number among `others`, if it is there.
pub(crate) fn numbers_among(labels: &[String], others: &[String]) -> Vec<Option<usize>> {
    if others.starts_with(labels) {
        return (0..labels.len()).map(Some).collect();
    }
    let numbers: HashMap<&String, usize> = others.iter().zip(0..).collect();
    labels.iter().map(|label| numbers.get(label).copied()).collect()
}

/// A file that comes again under one name, as a nightly export does, is numbered: `day.csv`, `day.csv (2)`.
fn distinct_names(files: &[SourceFile]) -> Vec<String> {
    let mut seen: HashMap<&str, usize> = HashMap::default();
    let names = files.iter().map(|SourceFile { name, .. }| {
        match *seen.entry(name).and_modify(|count| *count += 1).or_insert(1) {
            1 => name.clone(),
            count => format!("{name} ({count})"),
        }
    });
    names.collect()
}

fn no_events() -> Error {
    Error::of(ErrorKind::TooFewEvents, "There are no events.")
        .with_remedy("Each row needs a time and a label in every mode.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::{LabelColumn, Recorded};

    fn log(rows: &[(f64, u32, u32)], swap_columns: bool) -> EventLog {
        let column =
            |name: &str, ids| LabelColumn { name: name.into(), labels: ["z", "y", "x"].map(Into::into).into(), ids };
        let mut columns = vec![
            column("kind", rows.iter().map(|row| row.1).collect()),
            column("place", rows.iter().map(|row| row.2).collect()),
        ];
        if swap_columns {
            columns.reverse();
        }
        let (times, lines) = rows.iter().map(|row| row.0).zip(2..).unzip();
        EventLog::new(Recorded { clock: Clock::Elapsed, times, lines, columns, resolution: None }).unwrap()
    }

    #[test]
    fn the_order_of_rows_and_columns_changes_only_lines_and_display() {
        let mut rows = vec![(5.0, 0, 1), (1.0, 1, 0), (5.0, 1, 1), (5.0, 1, 0), (9.0, 0, 1)];
        let first = log(&rows, false);
        rows.reverse();
        let second = log(&rows, true);
        assert_eq!((&first.times, &first.entry()), (&second.times, &second.entry()));
        assert_eq!(first.modes[0].labels, ["y", "z"]);
        assert_eq!(first.modes[0].counts, [3, 2]);
        assert_eq!(first.entry_name(first.entities(0)), "y × z");
        assert_eq!(second.entry_name(second.entities(0)), "z × y");
        assert_eq!(first.lines[0], 3);
        assert_eq!(first.entries().len(), 3);
        assert_eq!(first.entries().find(first.entities(4)), Some(first.entry()[4]));
        assert_eq!(first.entries().find(&[1, 0]), None);
    }
}
