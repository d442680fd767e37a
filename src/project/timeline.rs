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

/// One span of a [`Timeline`]. Rates are exact means over it: a day, or for each unit where time has none.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimelinePoint {
    /// When the span starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The model's whole rate.
    pub intensity_per_day: f64,
    /// The part of it that comes of itself.
    pub background_per_day: f64,
    /// The part of it that follows earlier events.
    pub followups_per_day: f64,
    /// The rate of events over the part of the span that was observed; `None` if none of it was.
    pub observed_per_day: Option<f64>,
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
        let per_day = scale.clock.rate_units_per_day();
        let point = |span: usize| {
            let start = model_edges[span];
            let end = model_edges[span + 1];
            let rate = |count: f64| per_day * count / (end - start);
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
                intensity_per_day: rate(expected.total()),
                background_per_day: rate(expected.background),
                followups_per_day: rate(expected.follow_ups),
                observed_per_day: (observed > 0.0).then(|| per_day * count as f64 * fit.log.weight / observed),
                events: was_observed.then(|| fit.log.unsampled(count)),
            }
        };
        Ok(Timeline { points: (0..points).map(point).collect() })
    }
}

impl Timeline {
    /// Writes what `eventlens timeline` prints, which has the model's own unit: events per hour.
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let write = || {
            let header = ["start", "end", "intensity", "background", "followups", "observed_rate", "events"];
            let mut table = RowWriter::new(format, out, "points", &header)?;
            for point in &self.points {
                let hourly = |per_day: f64| per_day / point.start.clock().rate_units_per_day();
                table.row([
                    Cell::Time(point.start),
                    Cell::Time(point.end),
                    Cell::Number(hourly(point.intensity_per_day)),
                    Cell::Number(hourly(point.background_per_day)),
                    Cell::Number(hourly(point.followups_per_day)),
                    optional(point.observed_per_day.map(hourly), Cell::Number),
                    optional(point.events, Cell::Count),
                ])?;
            }
            table.finish()
        };
        write().map_err(Error::output)
    }
}
