//! A log's events as they were recorded.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Clock, Context, Entries, Kept, resolution};
use crate::error::{Error, ErrorKind, Result};

/// The most columns of labels that a log may have.
pub(crate) const MAX_MODES: usize = 8;

/// One column of labels, as a reader collects it. Labels that no event names are dropped later.
#[derive(Debug, Clone, Default)]
pub(crate) struct LabelColumn {
    pub name: String,
    pub labels: Vec<String>,
    /// Each event's index into `labels`.
    pub ids: Vec<u32>,
}

/// Events in the order of their file.
#[derive(Debug, Clone)]
pub(crate) struct Recorded {
    pub clock: Clock,
    pub times: Vec<f64>,
    /// Each event's line in the file, from 1.
    pub lines: Vec<u32>,
    pub columns: Vec<LabelColumn>,
    /// The clock's step, where the user gave it.
    pub resolution: Option<f64>,
}

/// A column of labels. Its entities are numbered in order of first appearance.
#[derive(Debug, Clone)]
pub(crate) struct Mode {
    pub name: String,
    pub labels: Vec<String>,
    /// The events of each entity.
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
    pub(crate) times: Vec<f64>,
    pub(crate) lines: Vec<u32>,
    /// Each event's entry.
    pub(crate) entry: Vec<u32>,
    pub(crate) entries: Arc<Entries>,
    /// Sorted by name.
    pub(crate) modes: Vec<Mode>,
    /// The modes in the order in which the user knows them.
    pub(crate) display_order: Vec<usize>,
    pub(crate) context: Context,
    /// Two modes that draw on one set of entities. Each numbers them its own way, and both spell them alike.
    pub(crate) same: Option<[usize; 2]>,
    pub(crate) kept: Kept,
}

impl EventLog {
    #[cfg(test)]
    pub(crate) fn new(recorded: Recorded) -> Result<Self> {
        Self::keeping(recorded, &Kept::default())
    }

    /// `kept` is in the order of `recorded`.
    pub(crate) fn keeping(recorded: Recorded, kept: &Kept) -> Result<Self> {
        let Recorded { clock, mut times, lines, columns, resolution } = recorded;
        if times.is_empty() {
            return Err(Error::of(ErrorKind::TooFewEvents, "There are no events.")
                .with_remedy("Each row needs a time and a label in every mode."));
        }
        if !(1..=MAX_MODES).contains(&columns.len()) {
            return Err(Error::of(ErrorKind::InvalidSetting, format!("There are {} modes.", columns.len()))
                .with_remedy(format!("Choose 1 to {MAX_MODES} columns as modes.")));
        }
        if times.iter().any(|time| time.is_nan() || time.abs() > 1e20) {
            return Err(Error::of(ErrorKind::NoTimes, "A time is missing or beyond ±1e20.")
                .with_remedy("Remove such rows, or use a larger unit."));
        }
        // The same instants written in hours and in seconds must give the same numbers, and −0 is 0.
        let tidy = |time: f64| if clock == Clock::Unitless { time } else { (time * 1e6).round() / 1e6 } + 0.0;
        times.par_iter_mut().for_each(|time| *time = tidy(*time));

        let mut columns: Vec<_> = columns.into_iter().enumerate().collect();
        columns.sort_by_cached_key(|(_, column)| column.name.to_lowercase());
        let mut display_order: Vec<usize> = (0..columns.len()).collect();
        display_order.sort_by_key(|&mode| columns[mode].0);
        let columns: Vec<_> = columns.into_iter().map(|(_, column)| column).collect();

        let is_in_order = times.is_sorted();
        let mut order = if is_in_order { (0..times.len() as u32).collect() } else { time_order(&times) };
        if resolution != Some(0.0) {
            order_ties(&mut order, &times, &columns);
        }
        if !is_in_order {
            times = order.par_iter().map(|&event| times[event as usize]).collect();
        }
        let width = columns.len();
        let mut rows = vec![0; order.len() * width];
        let modes = (columns.into_iter().enumerate())
            .map(|(mode, column)| number_entities(column, &order, rows[mode..].iter_mut().step_by(width)))
            .collect();
        let kept = kept.picked(order.iter().map(|&event| event as usize));
        // In place, since fresh memory is slow to come by at this size.
        order.par_iter_mut().for_each(|event| *event = lines[*event as usize]);
        let lines = order;
        let ((entries, entry), resolution) = rayon::join(
            || Entries::number(width, rows),
            || resolution.unwrap_or_else(|| resolution::detect(&times, clock)),
        );
        let entries = Arc::new(entries);
        Ok(Self {
            clock,
            resolution,
            times,
            lines,
            entry,
            entries,
            modes,
            display_order,
            context: Context::default(),
            same: None,
            kept,
        })
    }

    /// The number of events, which is never 0.
    pub fn event_count(&self) -> usize {
        self.times.len()
    }

    pub(crate) fn start(&self) -> f64 {
        self.times[0]
    }

    pub(crate) fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// An event's entity in each mode.
    pub(crate) fn entities(&self, event: usize) -> &[u32] {
        self.entries.get(self.entry[event])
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

    /// The rows that these events came from. Those of a row with a count lie together.
    pub(crate) fn count_rows(&self, events: impl Iterator<Item = usize>) -> usize {
        let mut last = None;
        let rows = events.map(|event| Some((self.lines[event], self.kept.file.as_ref().map(|file| file.ids[event]))));
        rows.filter(|&row| std::mem::replace(&mut last, row) != row).count()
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

/// The events by time. Ties stay as in the file.
fn time_order(times: &[f64]) -> Vec<u32> {
    let mut keyed: Vec<(f64, u32)> = times.iter().copied().zip(0..).collect();
    keyed.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.iter().map(|&(_, event)| event).collect()
}

/// Puts each run of events with one time in the order of their labels.
fn order_ties(order: &mut [u32], times: &[f64], columns: &[LabelColumn]) {
    let ranks: Vec<Vec<u32>> = columns.par_iter().map(|column| alphabetical_ranks(&column.labels)).collect();
    let labels = |event: u32| {
        (columns.iter().zip(&ranks)).map(move |(column, ranks)| ranks[column.ids[event as usize] as usize])
    };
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

/// Numbers a column's entities by first appearance in `order`, writing each event's into `out`.
fn number_entities<'a>(mut column: LabelColumn, order: &[u32], out: impl Iterator<Item = &'a mut u32>) -> Mode {
    let mut mode = Mode { name: column.name, labels: Vec::new(), counts: Vec::new() };
    let mut numbers = vec![u32::MAX; column.labels.len()];
    for (&event, out) in order.iter().zip(out) {
        let id = column.ids[event as usize] as usize;
        if numbers[id] == u32::MAX {
            numbers[id] = mode.labels.len() as u32;
            mode.labels.push(std::mem::take(&mut column.labels[id]));
            mode.counts.push(0);
        }
        *out = numbers[id];
        mode.counts[*out as usize] += 1;
    }
    mode
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!((&first.times, &first.entry), (&second.times, &second.entry));
        assert_eq!(first.modes[0].labels, ["y", "z"]);
        assert_eq!(first.modes[0].counts, [3, 2]);
        assert_eq!(first.entry_name(first.entities(0)), "y × z");
        assert_eq!(second.entry_name(second.entities(0)), "z × y");
        assert_eq!(first.lines[0], 3);
        assert_eq!(first.entries.len(), 3);
        assert_eq!(first.entries.find(first.entities(4)), Some(first.entry[4]));
        assert_eq!(first.entries.find(&[1, 0]), None);
    }
}
