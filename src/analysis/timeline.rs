//! A selection's events and intensity over time, and where one event came from.

use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::events::{Clock, EventLog, Selection};
use crate::model::{Curve, Split};
use crate::progress::Progress;
use crate::text::{HOUR, MINUTE, MONDAY, WEEK};
use crate::train::Fit;

/// The events of a selection and, once there is a model, their intensity. Times are recorded times.
pub(crate) struct Series {
    pub log: Arc<EventLog>,
    model: Option<(Arc<Fit>, Curve)>,
    /// Places among the fit's events or, without a fit, in the log.
    events: Vec<u32>,
}

/// What happened in a stretch of time, and what the model expected.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bin {
    pub start: f64,
    pub end: f64,
    pub observed: usize,
    /// A count, like `observed`.
    pub expected: Split,
    /// Whether nobody was looking, so that its counts say nothing.
    pub is_unobserved: bool,
}

impl Bin {
    /// A count in this bin as a rate, in the unit of [`Clock::rate_name`]. It is NaN where nothing
    /// was observed, which leaves a gap in a figure.
    pub fn rate(&self, count: f64, clock: Clock) -> f64 {
        if self.is_unobserved { f64::NAN } else { count * clock.rate_unit() / (self.end - self.start) }
    }
}

/// From a log's first event to the end of its last one's step of the clock.
pub(crate) fn whole_period(log: &EventLog) -> [f64; 2] {
    let end = log.end() + log.resolution;
    [log.start(), if end > log.start() { end } else { end + end.abs().mul_add(1e-9, 1.0) }]
}

/// The least round width from `least` on. Bins that divide a day or are whole days do not beat
/// against the daily rhythm. Halves and quarters of a day are left out: they only flicker with it.
pub(crate) fn round_width(least: f64, clock: Clock) -> f64 {
    let doubled = |unit: f64| unit * (least / unit).log2().ceil().exp2();
    if clock == Clock::Unitless || least < 1.0 {
        return doubled(1.0);
    }
    let sixtieths = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0];
    let hours = [1.0, 2.0, 3.0, 4.0, 24.0, 48.0, 96.0].map(|hours| hours * HOUR);
    let mut widths = sixtieths.into_iter().chain(sixtieths.map(|minutes| minutes * MINUTE)).chain(hours);
    widths.find(|&width| width >= least).unwrap_or_else(|| doubled(WEEK).max(WEEK))
}

impl Series {
    pub fn new(fit: &Arc<Fit>, selection: &Selection, progress: &Progress) -> Result<Self> {
        let events = selected(&fit.log, fit.events.entry(), selection, progress)?;
        Ok(Self { log: fit.log.clone(), model: Some((fit.clone(), fit.curve(selection, progress)?)), events })
    }

    /// The events alone.
    pub fn observed(log: &Arc<EventLog>, selection: &Selection, progress: &Progress) -> Result<Self> {
        Ok(Self { log: log.clone(), model: None, events: selected(log, log.entry(), selection, progress)? })
    }

    pub fn fit(&self) -> Option<&Fit> {
        self.model.as_ref().map(|(fit, _)| &**fit)
    }

    /// With a model, an event lies where the model put it within its step of the clock.
    pub fn time(&self, event: u32) -> f64 {
        match self.fit() {
            Some(fit) => fit.events.scale.to_recorded(fit.events.times()[event as usize]),
            None => self.log.times[event as usize],
        }
    }

    fn before(&self, time: f64) -> usize {
        self.events.partition_point(|&event| self.time(event) < time)
    }

    pub fn between(&self, [start, end]: [f64; 2]) -> &[u32] {
        &self.events[self.before(start)..self.before(end.max(start))]
    }

    pub fn nearest(&self, time: f64) -> Option<u32> {
        let next = self.before(time);
        let around = self.events[next.saturating_sub(1)..].iter().take(2).copied();
        around.min_by(|&a, &b| (self.time(a) - time).abs().total_cmp(&(self.time(b) - time).abs()))
    }

    /// One bin between each two neighbouring edges. What is expected is the exact integral.
    pub fn bins(&self, edges: &[f64]) -> Vec<Bin> {
        let expected = self.model.as_ref().map(|(fit, curve)| {
            curve.expected(&edges.iter().map(|&edge| fit.events.scale.to_model(edge)).collect::<Vec<_>>())
        });
        let before: Vec<usize> = edges.iter().map(|&edge| self.before(edge)).collect();
        let bin = |i: usize| {
            let expected =
                self.fit().zip(expected.as_ref()).map_or_else(Split::default, |(fit, all)| fit.reported(all[i]));
            let is_unobserved = self.log.context.observed_length([edges[i], edges[i + 1]]) == 0.0;
            Bin {
                start: edges[i],
                end: edges[i + 1],
                observed: self.log.unsampled(before[i + 1] - before[i]),
                expected,
                is_unobserved,
            }
        };
        (0..edges.len().saturating_sub(1)).map(bin).collect()
    }

    /// Bins of a width over the part of a range that the log covers. They lie on a fixed grid, so
    /// that panning does not change them. A span that was not observed is one bin.
    pub fn grid(&self, range: [f64; 2], width: f64) -> Vec<Bin> {
        let [first, last] = whole_period(&self.log);
        let origin = if self.log.clock == Clock::Calendar { MONDAY } else { 0.0 };
        let gaps = self.log.context.unobserved.iter().flatten().map(|time| time.clamp(first, last));
        let ends: Vec<f64> = [first].into_iter().chain(gaps).chain([last]).collect();
        let stretches = ends.as_chunks().0.iter().filter(|[start, end]| *end > range[0] && *start < range[1]);
        let mut edges: Vec<f64> = stretches.flat_map(|&stretch| grid_edges(stretch, range, origin, width)).collect();
        edges.dedup();
        self.bins(&edges)
    }

    /// A range at the detail that about `columns` columns can show, with `margin` of its length
    /// more on each side.
    pub fn view(&self, range: [f64; 2], columns: usize, margin: f64) -> View {
        const EVENTS_PER_BIN: f64 = 25.0;
        const LEAST_BINS: f64 = 40.0;
        let length = range[1] - range[0];
        let clock = self.log.clock;
        let wider = [range[0] - margin * length, range[1] + margin * length];
        let count = self.between(range).len();
        let width = round_width(length / columns.max(1) as f64, clock);
        // Counts are too noisy to compare with the model until a bin holds several events, and
        // mean nothing below the clock's step.
        let coarse = (length / (count as f64 / EVENTS_PER_BIN).max(LEAST_BINS)).max(self.log.resolution).max(width);
        let has_counts = count as f64 >= 2.0 * LEAST_BINS && coarse <= length / 4.0;
        let is_sparse = count <= columns / 2 || !has_counts;
        let times = |range| self.between(range).iter().take(32 * columns).map(|&event| self.time(event)).collect();
        View {
            expected: if self.model.is_some() { self.grid(wider, width) } else { Vec::new() },
            observed: if has_counts { self.grid(wider, round_width(coarse, clock)) } else { Vec::new() },
            events: if is_sparse { times(wider) } else { Vec::new() },
        }
    }
}

/// The edges of a grid over the part of a range that lies in an observed stretch.
fn grid_edges([first, last]: [f64; 2], range: [f64; 2], origin: f64, width: f64) -> Vec<f64> {
    let [from, to] = range.map(|time| (time.clamp(first, last) - origin) / width);
    let steps = 0..=((to.ceil() - from.floor()) as usize).min(1 << 14);
    let edge = |step: usize| (origin + (from.floor() + step as f64) * width).clamp(first, last);
    let mut edges: Vec<f64> = steps.map(edge).collect();
    edges.dedup();
    // A sliver at either end of the stretch would show its one event as a huge rate.
    if edges.len() > 3 && edges[1] - edges[0] < width / 2.0 {
        edges.remove(1);
    }
    if let [_, _, .., inner, end] = edges[..]
        && end - inner < width / 2.0
    {
        edges.remove(edges.len() - 2);
    }
    edges
}

/// What a timeline draws of a series.
#[derive(Debug, Clone, Default)]
pub(crate) struct View {
    pub expected: Vec<Bin>,
    /// Wider bins, or none where the events are too few to give a rate.
    pub observed: Vec<Bin>,
    /// The events' times, where they are few enough to tell apart.
    pub events: Vec<f64>,
}

fn selected(log: &EventLog, entry: &[u32], selection: &Selection, progress: &Progress) -> Result<Vec<u32>> {
    let has: Vec<bool> =
        (0..log.entries().len() as u32).map(|entry| selection.contains(log.entries().get(entry))).collect();
    progress.check()?;
    Ok((0..).zip(entry).filter_map(|(event, &entry)| has[entry as usize].then_some(event)).collect())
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
