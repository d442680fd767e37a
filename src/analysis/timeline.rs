//! A selection's events and intensity over time, and where one event came from.

use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::events::{EventLog, Selection};
use crate::model::{Curve, Split};
use crate::progress::Progress;
use crate::train::Fit;

/// The events of a selection, and their intensity. Times are recorded times.
pub(crate) struct Series {
    pub fit: Arc<Fit>,
    curve: Curve,
    /// Places among the fit's events.
    events: Vec<u32>,
}

/// From a log's first event to the end of its last one's step of the clock.
pub(crate) fn whole_period(log: &EventLog) -> [f64; 2] {
    let end = log.end() + log.resolution;
    [log.start(), if end > log.start() { end } else { end + end.abs().mul_add(1e-9, 1.0) }]
}

impl Series {
    pub fn new(fit: &Arc<Fit>, selection: &Selection, progress: &Progress) -> Result<Self> {
        let entries = &fit.events.entries;
        let has: Vec<bool> = (0..entries.len() as u32).map(|entry| selection.contains(entries.get(entry))).collect();
        let events =
            (0..).zip(fit.events.entry()).filter_map(|(event, &entry)| has[entry as usize].then_some(event)).collect();
        Ok(Self { fit: fit.clone(), curve: fit.curve(selection, progress)?, events })
    }

    /// An event lies where the model put it within its step of the clock.
    pub fn time(&self, event: u32) -> f64 {
        self.fit.events.scale.to_recorded(self.fit.events.times()[event as usize])
    }

    fn before(&self, time: f64) -> usize {
        self.events.partition_point(|&event| self.time(event) < time)
    }

    pub fn between(&self, [start, end]: [f64; 2]) -> &[u32] {
        &self.events[self.before(start)..self.before(end.max(start))]
    }

    pub fn nearest(&self, time: f64) -> Option<u32> {
        let around = self.events[self.before(time).saturating_sub(1)..].iter().take(2).copied();
        around.min_by(|&a, &b| (self.time(a) - time).abs().total_cmp(&(self.time(b) - time).abs()))
    }

    /// The events to expect between each two neighbouring edges: the exact integral.
    pub fn expected(&self, edges: &[f64]) -> Vec<Split> {
        if edges.len() < 2 {
            return Vec::new();
        }
        let edges: Vec<f64> = edges.iter().map(|&edge| self.fit.events.scale.to_model(edge)).collect();
        self.curve.expected(&edges).into_iter().map(|split| self.fit.reported(split)).collect()
    }
}

/// The chances that an event came of itself, or followed each earlier one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub background: f64,
    /// The likeliest first, as places among the fit's events.
    pub parents: Vec<(u32, f64)>,
}

impl Origin {
    pub fn of(fit: &Fit, event: u32, progress: &Progress) -> Result<Self> {
        let run = Range { start: event as usize, end: event as usize + 1 };
        let mut found = fit.reported_model().causes(&fit.events, &[run], progress, |origin: &mut Self, causes| {
            origin.background = causes.background / causes.total();
            let possible = causes.parent_chances().filter(|&(_, chance)| chance > 0.0);
            origin.parents = possible.map(|(parent, chance)| (parent as u32, chance)).collect();
        })?;
        let mut origin = found.pop().unwrap_or_default();
        origin.parents.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(origin)
    }
}
