//! The hour that a wall clock skips in spring and repeats in autumn, and daily hours that move with it.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::{Baseline, Series};
use crate::counts::table::Span;
use crate::events::Clock;
use crate::math::segmentation::poisson_gain;
use crate::text::{HOUR, WEEK};

/// Between them, these cover nearly everyone whose clocks change.
const ZONES: [&str; 11] = [
    "America/New_York",
    "America/Mexico_City",
    "America/Santiago",
    "America/Sao_Paulo",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Africa/Cairo",
    "Asia/Jerusalem",
    "Australia/Sydney",
    "Pacific/Auckland",
];
const LONGEST: f64 = 2.0 * HOUR;
/// A repeated hour has twice its events, give or take.
const MOST_RATIO: f64 = 3.5;

fn zones() -> impl Iterator<Item = TimeZone> {
    ZONES.into_iter().filter_map(|name| TimeZone::get(name).ok())
}

/// Whether a change of the clocks would explain a span of recorded time with `ratio` times its usual events.
pub(crate) fn is_clock_change(clock: Clock, [start, end]: Span, ratio: f64) -> bool {
    let Some(middle) = clock.civil(start.midpoint(end)).filter(|_| end - start <= LONGEST) else { return false };

    middle.hour() < 4
        && zones().any(|zone| match zone.to_ambiguous_timestamp(middle).offset() {
            AmbiguousOffset::Gap { .. } => ratio < 1.0,
            AmbiguousOffset::Fold { .. } => (1.0..MOST_RATIO).contains(&ratio),
            AmbiguousOffset::Unambiguous { .. } => false,
        })
}

/// The days on either side of a move that are compared.
const DAYS: usize = 28;
/// In nats. A move must also explain most of how the two sides differ.
const LEAST_GAIN: f64 = 15.0;

/// The times at which the whole shape of the day moves by one hour.
pub(in crate::counts) fn hours_moved(baseline: &Baseline, whole: &Series) -> Vec<f64> {
    let grid = &baseline.grid;
    if baseline.table.clock != Clock::Calendar
        || grid.unit != HOUR
        || grid.per_block != 24
        || !baseline.amounts.is_count
    {
        return Vec::new();
    }
    let profile = |first: usize| {
        let mut hours = [0.0; 24];
        (24 * first..24 * (first + DAYS)).for_each(|bin| hours[bin % 24] += whole.counts[bin]);
        hours
    };
    let gain = |day: usize| {
        let [before, after] = [day - DAYS, day].map(profile);
        let part = before.iter().sum::<f64>() / (before.iter().chain(&after).sum::<f64>()).max(1e-300);
        let difference = |shift: usize| {
            let hours = (0..24).map(|hour| (before[hour], after[(hour + shift) % 24]));
            hours.map(|(a, b)| poisson_gain(a, part * (a + b)) + poisson_gain(b, (1.0 - part) * (a + b))).sum::<f64>()
        };
        let [still, moved] = [difference(0), difference(1).min(difference(23))];
        if still > 3.0 * moved { still - moved } else { 0.0 }
    };
    let gains: Vec<f64> = (DAYS..=(grid.bins() / 24).saturating_sub(DAYS)).map(gain).collect();
    let is_peak = |&day: &usize| {
        let near = day.saturating_sub(DAYS)..gains.len().min(day + DAYS);
        gains[day] > LEAST_GAIN && near.into_iter().all(|other| (gains[other], other) <= (gains[day], day))
    };
    let times = (0..gains.len()).filter(is_peak).map(|day| grid.edges[24 * (day + DAYS)]);
    times.filter(|&time| is_near_clock_change(time)).collect()
}

/// Habits move too, such as at the end of a term.
fn is_near_clock_change(time: f64) -> bool {
    let Ok(from) = Timestamp::from_second((time - WEEK) as i64) else { return false };
    let changes = zones().filter_map(|zone| Some(zone.following(from).next()?.timestamp()));
    changes.min().is_some_and(|change| (change.as_second() as f64) < time + WEEK)
}
