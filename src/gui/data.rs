//! What the views look up about a log, worked out once and off the UI thread.

use std::cmp::Reverse;
use std::sync::Arc;

use eventlens::explore::Reading;
use eventlens::{Clock, Dataset};

/// A log that has been read.
pub(crate) struct Data {
    pub dataset: Dataset,
    pub reading: Reading,
    pub modes: Vec<Mode>,
    /// Each column that a measure can be taken from, and whether it holds numbers.
    pub columns: Vec<(String, bool)>,
    pub description: String,
    pub clock: Clock,
    pub period: [f64; 2],
}

/// A column of labels that the model is given.
pub(crate) struct Mode {
    pub name: String,
    /// By the number of each label.
    pub events: Vec<usize>,
    /// Those numbers, the busiest first.
    pub order: Vec<u32>,
}

impl Data {
    pub fn of(dataset: Dataset) -> Arc<Self> {
        let mode = |(name, _): (&str, _)| {
            let events = dataset.label_events(name);
            let mut order: Vec<u32> = (0..events.len() as u32).collect();
            order.sort_by_key(|&label| Reverse(events[label as usize]));
            Mode { name: name.into(), events, order }
        };
        let period = dataset.period();
        Arc::new(Self {
            reading: dataset.reading(),
            modes: dataset.labelled_modes().map(mode).collect(),
            columns: dataset.measurable_columns(),
            description: dataset.description(),
            clock: dataset.clock(),
            period: [period.start.seconds(), period.end.seconds()],
            dataset,
        })
    }

    pub fn mode_named(&self, name: &str) -> Option<usize> {
        self.modes.iter().position(|mode| mode.name == name)
    }

    pub fn labels(&self, mode: usize) -> &[String] {
        self.dataset.labels(&self.modes[mode].name)
    }
}
