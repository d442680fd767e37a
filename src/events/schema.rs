//! What a model must know of a log to make sense of events: its clock, columns and labels.

use std::sync::Arc;

use super::{Context, Entries, EventLog, TimeScale};

/// The numbering of entities and entries, and the scale of time. A model may know only the first
/// entities of each mode.
#[derive(Debug)]
pub(crate) struct Schema {
    pub scale: TimeScale,
    /// Sorted by name.
    pub modes: Vec<ModeSchema>,
    /// Two modes that draw on one set of entities.
    pub same: Option<[usize; 2]>,
    pub entries: Arc<Entries>,
    /// In recorded time.
    pub context: Arc<Context>,
    /// The spans that were not observed, in the models' time.
    pub unobserved: Arc<[[f64; 2]]>,
}

#[derive(Debug, Clone)]
pub(crate) struct ModeSchema {
    pub labels: Vec<String>,
}

impl Schema {
    pub fn of(log: &EventLog) -> Self {
        let modes = log.modes.iter().map(|mode| ModeSchema { labels: mode.labels.clone() });
        let scale = TimeScale::of(log);
        let unobserved = log.context.unobserved.iter().map(|span| span.map(|time| scale.to_model(time))).collect();
        let context = Arc::new(log.context.clone());
        Self { scale, modes: modes.collect(), same: log.same, entries: log.entries().clone(), context, unobserved }
    }

    /// The parts of a period of the models' time that were observed.
    pub fn observed(&self, [start, end]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
        let starts = std::iter::once(start).chain(self.unobserved.iter().map(move |span| span[1].max(start)));
        let ends = self.unobserved.iter().map(move |span| span[0].min(end)).chain([end]);
        starts.zip(ends).filter(|(start, end)| start < end).map(<[f64; 2]>::from)
    }

    pub fn observed_length(&self, period: [f64; 2]) -> f64 {
        self.observed(period).map(|[start, end]| end - start).sum()
    }
}
