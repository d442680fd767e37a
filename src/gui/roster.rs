//! What the views look up about a log, worked out once and off the UI thread.

use std::sync::Arc;

use crate::analysis::map::busiest_first;
use crate::events::EventLog;
use crate::import::{ReadOptions, Report};
use crate::project::Dataset;

/// A log that has been read.
pub(crate) struct Data {
    pub log: Arc<EventLog>,
    pub report: Report,
    pub options: ReadOptions,
    pub rosters: Vec<Roster>,
    /// For each kept column.
    pub is_numeric: Vec<bool>,
}

/// One mode's entities.
pub(crate) struct Roster {
    /// Busiest first.
    pub order: Vec<u32>,
    /// Each label in lower case.
    pub folded: Vec<String>,
    /// The events and the number of each entity's busiest entry.
    busiest_entry: Vec<(u32, u32)>,
}

impl Data {
    pub fn new(log: Arc<EventLog>, report: Report, options: ReadOptions) -> Arc<Self> {
        let mut counts = vec![0u32; log.entries.len()];
        log.entry.iter().for_each(|&entry| counts[entry as usize] += 1);
        let rosters = log.modes.iter().enumerate().map(|(index, mode)| {
            let mut busiest_entry = vec![(0, 0); mode.labels.len()];
            for (entry, &count) in (0..).zip(&counts) {
                let busiest = &mut busiest_entry[log.entries.get(entry)[index] as usize];
                *busiest = (count, entry).max(*busiest);
            }
            let folded = mode.labels.iter().map(|label| label.to_lowercase()).collect();
            Roster { order: busiest_first(&mode.counts), folded, busiest_entry }
        });
        let is_numeric = log.kept.columns.iter().map(|column| column.numbers().is_some()).collect();
        Arc::new(Self { rosters: rosters.collect(), is_numeric, log, report, options })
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
