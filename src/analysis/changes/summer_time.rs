//! The hour that a wall clock skips in spring, and repeats in autumn.

use jiff::tz::{AmbiguousOffset, TimeZone};

use crate::events::Clock;
use crate::text::HOUR;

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

/// Whether a change of the clocks would explain a span of recorded time with `ratio` times its usual events.
pub(crate) fn is_clock_change(clock: Clock, [start, end]: [f64; 2], ratio: f64) -> bool {
    let Some(middle) = clock.civil(start.midpoint(end)).filter(|_| end - start <= LONGEST) else { return false };
    let mut zones = ZONES.into_iter().filter_map(|name| TimeZone::get(name).ok());
    middle.hour() < 4
        && zones.any(|zone| match zone.to_ambiguous_timestamp(middle).offset() {
            AmbiguousOffset::Gap { .. } => ratio < 1.0,
            AmbiguousOffset::Fold { .. } => (1.0..MOST_RATIO).contains(&ratio),
            AmbiguousOffset::Unambiguous { .. } => false,
        })
}
