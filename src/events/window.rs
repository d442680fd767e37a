//! Which earlier events may have set an event off.

use super::Tensor;
use crate::math::stats::median;

/// The default window spans this many consecutive events.
const TYPICAL_EVENTS: usize = 64;

/// An event's influence ends after `length` or after `max_parents` more events, whichever is first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub length: f64,
    pub max_parents: usize,
}

/// The median time from an event to the one `events` later, if there are that many.
fn median_span(times: &[f64], events: usize) -> Option<f64> {
    let spans = times.iter().zip(times.get(events..)?).map(|(first, last)| last - first);
    (times.len() > events).then(|| median(spans.step_by(times.len().div_ceil(100_000))))
}

impl Window {
    pub fn default_length(events: &Tensor) -> f64 {
        let typical = median_span(events.times(), TYPICAL_EVENTS).filter(|&span| span > 0.0);
        typical.unwrap_or(f64::INFINITY).min(events.span() / 4.0).max(5.0 * events.scale.resolution)
    }

    /// Whether the count cuts most windows short of one step of the clock.
    pub fn is_finer_than_clock(&self, events: &Tensor) -> bool {
        median_span(events.times(), self.max_parents).is_some_and(|span| span < events.scale.resolution)
    }

    /// The first possible parent of an event at `time` that has `event` events before it.
    #[inline]
    pub fn first_parent(&self, times: &[f64], event: usize, time: f64) -> usize {
        let earliest = event.saturating_sub(self.max_parents);
        earliest + times[earliest..event].partition_point(|&parent| time - parent > self.length)
    }

    /// The same for one of the `times`, where it is known to be no earlier than `least`.
    #[inline]
    pub fn first_parent_from(&self, times: &[f64], event: usize, least: usize) -> usize {
        let earliest = event.saturating_sub(self.max_parents).max(least);
        earliest + times[earliest..event].iter().take_while(|&&parent| times[event] - parent > self.length).count()
    }

    /// How long an event's influence lasts, in a period that ends at `end`.
    #[inline]
    pub fn influence(&self, times: &[f64], event: usize, end: f64) -> f64 {
        let crowded_out = times.get(event + self.max_parents).map_or(end, |&time| time.min(end));
        (crowded_out - times[event]).min(self.length)
    }
}
