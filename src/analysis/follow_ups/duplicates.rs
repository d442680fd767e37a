//! Near-instant repeats of an entry, which are more often one thing recorded twice than two things.

use serde::Serialize;

use crate::events::{Clock, EventLog};
use crate::text::{self, MINUTE};

const INSTANT_SECONDS: f64 = 5.0;
/// Chance is measured by looking back this many instants instead.
const CONTROL_LAG: f64 = 20.0;
const LEAST_LIFT: usize = 4;
const LEAST_SHARE: f64 = 0.002;
const LEAST_EVENTS: usize = 10;

/// Probable duplicate records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Duplicates {
    /// The events that repeat an entry within `within_seconds`.
    pub events: usize,
    /// How many do so in an equally short span a little earlier.
    pub by_chance: usize,
    /// 0 where only equal times count.
    pub within_seconds: f64,
    /// The finding in words.
    pub summary: String,
}

impl Duplicates {
    /// Counted from the recorded times alone, so every model finds the same.
    pub(super) fn find(log: &EventLog) -> Option<Self> {
        let within = match log.clock {
            Clock::Unitless => 0.0,
            _ if log.resolution > MINUTE => return None,
            _ if log.resolution > INSTANT_SECONDS => 0.0,
            _ => INSTANT_SECONDS,
        };
        let lag = CONTROL_LAG * within.max(log.resolution);
        let events = repeats(log, 0.0, within);
        let by_chance = if lag > 0.0 { repeats(log, lag, within + log.resolution / 2.0) } else { 0 };
        let share = events as f64 / log.event_count() as f64;
        (events >= LEAST_EVENTS.max(LEAST_LIFT * by_chance) && share >= LEAST_SHARE).then(|| {
            let when = if within > 0.0 { format!("within {}", text::duration(within)) } else { "at the same time".into() };
            let summary = format!(
                "{} ({}) repeat an earlier one in every column {when}, against {} by chance. They are probably duplicate records.",
                text::counted(events, "event"),
                text::percent(share),
                text::count(by_chance),
            );
            Self { events, by_chance, within_seconds: within, summary }
        })
    }
}

/// The events whose entry also occurred between `lag` and `lag + within` before them.
fn repeats(log: &EventLog, lag: f64, within: f64) -> usize {
    // For each entry, one more than the number of its last event.
    let mut last_seen = vec![0u32; log.entries.len()];
    let mut passed = 0;
    let is_repeat = |&event: &usize| {
        let until = log.times[event] - lag;
        while passed < event && log.times[passed] <= until {
            last_seen[log.entry[passed] as usize] = passed as u32 + 1;
            passed += 1;
        }
        last_seen[log.entry[event] as usize]
            .checked_sub(1)
            .is_some_and(|last| log.times[last as usize] >= until - within)
    };
    (0..log.event_count()).filter(is_repeat).count()
}
