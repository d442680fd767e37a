//! What the views look up about a log, worked out once and off the UI thread.

use std::sync::Arc;

use crate::analysis::map::busiest_first;
use crate::counts::{Forecast, Label, Length, Table};
use crate::events::{Clock, EventLog};
use crate::import::{ReadOptions, Report};
use crate::project::Dataset;
use crate::text::DAY;

/// A log that has been read.
pub(crate) struct Data {
    pub log: Arc<EventLog>,
    pub report: Report,
    pub options: ReadOptions,
    pub rosters: Vec<Roster>,
    /// For each kept column.
    pub is_numeric: Vec<bool>,
    /// The round horizons that suit the log, shortest first, with a month of the calendar in place of 30 days.
    pub horizons: Vec<Length>,
    pub usual_horizon: Length,
}

/// One mode's entities.
pub(crate) struct Roster {
    /// Busiest first.
    pub order: Vec<u32>,
    /// Each label in lower case.
    pub folded: Vec<String>,
    /// In the order of their labels.
    sorted: Vec<u32>,
    /// The events and the number of each entity's busiest entry.
    busiest_entry: Vec<(u32, u32)>,
}

impl Data {
    pub fn new(log: Arc<EventLog>, report: Report, options: ReadOptions) -> Arc<Self> {
        let mut counts = vec![0u32; log.entries().len()];
        log.entry().iter().for_each(|&entry| counts[entry as usize] += 1);
        let rosters = log.modes.iter().enumerate().map(|(index, mode)| {
            let mut busiest_entry = vec![(0, 0); mode.labels.len()];
            for (entry, &count) in (0..).zip(&counts) {
                let busiest = &mut busiest_entry[log.entries().get(entry)[index] as usize];
                *busiest = (count, entry).max(*busiest);
            }
            let folded = mode.labels.iter().map(|label| label.to_lowercase()).collect();
            let mut sorted: Vec<u32> = (0..mode.labels.len() as u32).collect();
            sorted.sort_unstable_by_key(|&entity| &mode.labels[entity as usize]);
            Roster { order: busiest_first(&mode.counts), folded, sorted, busiest_entry }
        });
        let is_numeric = log.kept.columns.iter().map(|column| column.numbers().is_some()).collect();
        let length = |seconds: f64| match seconds == 30.0 * DAY && log.clock == Clock::Calendar {
            true => Length::Months(1),
            false => Length::Seconds(seconds),
        };
        let table = Table::of(&log);
        let horizons = Forecast::horizons(&table).into_iter().map(length).collect();
        let usual_horizon = length(Forecast::usual_horizon(&table));
        Arc::new(Self { rosters: rosters.collect(), is_numeric, horizons, usual_horizon, log, report, options })
    }

    /// The entity of a mode that has a label.
    pub fn entity(&self, mode: usize, label: &str) -> Option<u32> {
        let (sorted, labels) = (&self.rosters[mode].sorted, &self.log.modes[mode].labels);
        Some(sorted[sorted.binary_search_by_key(&label, |&entity| &labels[entity as usize]).ok()?])
    }

    /// A label's mode and entity, if it is of a mode and the log has it.
    pub fn place(&self, label: &Label) -> Option<(usize, u32)> {
        let mode = self.log.modes.iter().position(|mode| mode.name == label.mode)?;
        Some((mode, self.entity(mode, &label.label)?))
    }

    pub fn of(dataset: Dataset) -> Arc<Self> {
        Self::new(dataset.log, dataset.report, dataset.options)
    }

    pub fn dataset(&self) -> Dataset {
        Dataset {
            log: self.log.clone(),
            report: self.report.clone(),
            options: self.options.clone(),
            origin: Default::default(),
        }
    }
}

impl Roster {
    pub fn busiest_entry(&self, entities: &[u32]) -> Option<u32> {
        entities.iter().map(|&entity| self.busiest_entry[entity as usize]).max().map(|(_, entry)| entry)
    }

    /// Whether an entity's label has every word of a query in lower case.
    pub fn matches(&self, entity: u32, query: &str) -> bool {
        query.split_whitespace().all(|word| self.folded[entity as usize].contains(word))
    }

    /// The busiest matches, after any whose whole label is the query.
    pub fn search(&self, query: &str, most: usize) -> Vec<u32> {
        let query = query.trim().to_lowercase();
        let exact = (0..).zip(&self.folded).filter_map(|(entity, label)| (*label == query).then_some(entity));
        let is_partial = |&entity: &u32| self.matches(entity, &query) && self.folded[entity as usize] != query;
        exact.chain(self.order.iter().copied().filter(is_partial)).take(most).collect()
    }
}
