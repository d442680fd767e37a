//! A selection's rates over equal spans of time.

use std::io::Write;
use std::ops::RangeBounds;

use serde::Serialize;

use super::Query;
use super::query::bounds;
use super::rows::{Cell, Format, RowWriter, optional};
use crate::analysis::timeline::whole_period;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Time;
use crate::text;

const MOST_POINTS: usize = 1_000_000;

/// What the model expects of some entries over time, and what happened.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// Equal spans, in order.
    pub points: Vec<TimelinePoint>,
}

/// One span of a [`Timeline`]. Rates are exact means over it: per hour, or per unit where time has none.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimelinePoint {
    /// When the span starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The model's whole rate.
    pub intensity: f64,
    /// The part of it that comes of itself.
    pub background: f64,
    /// The part of it that follows earlier events.
    pub followups: f64,
    /// The rate of events over the part of the span that was observed; `None` if none of it was.
    pub observed_rate: Option<f64>,
    /// The number of events; `None` if none of the span was observed.
    pub events: Option<usize>,
}

impl Query<'_> {
    /// The mean rates over a number of equal spans. An open end of `period` is the log's own.
    pub fn timeline(&self, period: impl RangeBounds<Time>, points: usize) -> Result<Timeline> {
        let fit = &self.source.fit;
        let scale = fit.events.scale;
        let whole = whole_period(&fit.log);
        let [from, to] = bounds(period, whole);
        let step = (to - from) / points as f64;
        if !(1..=MOST_POINTS).contains(&points) {
            return Err(Error::of(
                ErrorKind::InvalidSetting,
                format!("A timeline has from 1 to {} points.", text::count(MOST_POINTS)),
            ));
        }
        if !(from.abs().max(to.abs()) * 1e-14..1e20).contains(&step) || step == 0.0 {
            let [from, to] = [from, to].map(|time| scale.clock.iso(time));
            return Err(Error::of(
                ErrorKind::InvalidSetting,
                format!("There is no room for {points} points from {from} to {to}. The end must come after the start."),
            ));
        }
        let edges: Vec<f64> = (0..=points).map(|edge| from + (to - from) * edge as f64 / points as f64).collect();
        let model_edges: Vec<f64> = edges.iter().map(|&edge| scale.to_model(edge)).collect();
        let selection = &self.known_selection()?;
        let expected = self.progress.track(|progress| fit.curve(selection, progress))?.expected(&model_edges);
        let point = |span: usize| {
            let start = model_edges[span];
            let end = model_edges[span + 1];
            let rate = |count: f64| count / (end - start);
            let expected = fit.reported(expected[span]);
            // The last span is closed, so that the whole period counts every event.
            let within = fit.events.between(start, if span + 1 == points { end.next_up() } else { end });
            let count = within.filter(|&event| selection.contains(fit.events.entities(event))).count();
            let covered = [edges[span].max(whole[0]), edges[span + 1].min(whole[1])];
            let observed = fit.log.context.observed_length(covered) / scale.unit();
            let was_observed = observed > 0.0 || count > 0;
            TimelinePoint {
                start: Time::new(scale.clock, edges[span]),
                end: Time::new(scale.clock, edges[span + 1]),
                intensity: rate(expected.total()),
                background: rate(expected.background),
                followups: rate(expected.follow_ups),
                observed_rate: (observed > 0.0).then(|| count as f64 * fit.log.weight / observed),
                events: was_observed.then(|| fit.log.unsampled(count)),
            }
        };
        Ok(Timeline { points: (0..points).map(point).collect() })
    }
}

impl Timeline {
    /// Writes what `eventlens timeline` prints.
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let write = || {
            let header = ["start", "end", "intensity", "background", "followups", "observed_rate", "events"];
            let mut table = RowWriter::new(format, out, "points", &header)?;
            for point in &self.points {
                table.row([
                    Cell::Time(point.start),
                    Cell::Time(point.end),
                    Cell::Number(point.intensity),
                    Cell::Number(point.background),
                    Cell::Number(point.followups),
                    optional(point.observed_rate, Cell::Number),
                    optional(point.events, Cell::Count),
                ])?;
            }
            table.finish()
        };
        write().map_err(Error::output)
    }
}
