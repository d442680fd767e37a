//! A walk through a log's events, with the counts of those that have been passed.

use super::counts::{FadingCounts, Labels, Touch};
use super::identities::Identities;
use super::ladder::{ByScale, Ladder};
use super::pace::Pace;
use super::pending::Pending;
use super::reading::Reading;
use crate::error::Result;
use crate::events::Tensor;
use crate::progress::Progress;

/// A walk looks for a request to cancel after this many events.
const EVENTS_PER_CHECK: usize = 4096;

pub(super) struct Walk<'a> {
    pub events: &'a Tensor,
    pace: &'a Pace,
    pub identities: Identities,
    pub counts: FadingCounts,
    /// The first event that has not been counted.
    pub next: usize,
    /// Its paced time.
    pub next_time: f64,
    progress: &'a Progress,
}

impl<'a> Walk<'a> {
    pub fn new(
        events: &'a Tensor,
        pace: &'a Pace,
        ladder: Ladder,
        roles: Option<[usize; 2]>,
        progress: &'a Progress,
    ) -> Self {
        Self {
            identities: Identities::new(&events.schema, roles),
            counts: FadingCounts::new(events.modes(), roles, ladder),
            next: 0,
            next_time: events.times().first().map_or(0.0, |&time| pace.cumulative(time)),
            events,
            pace,
            progress,
        }
    }

    /// The paced time of the last event that was counted.
    pub fn last_time(&self) -> f64 {
        self.counts.period.map_or(self.next_time, |period| period[1])
    }

    /// The decay from the last event to the next.
    pub fn decay(&self) -> ByScale {
        self.counts.ladder.decay(self.next_time - self.last_time())
    }

    fn labels(&self) -> Labels {
        self.identities.labels(self.events.entities(self.next))
    }

    /// Reads the next event's entry, just before it.
    pub fn read(&self, may_be_new: impl Fn(usize) -> bool, reading: &mut Reading) {
        self.counts.read(self.next_time, &self.labels(), may_be_new, reading);
    }

    /// Counts the next event.
    #[inline]
    pub fn step(&mut self, watch: impl FnMut(&Touch)) -> Result<()> {
        if self.next.is_multiple_of(EVENTS_PER_CHECK) {
            self.progress.check()?;
        }
        self.counts.add(self.next_time, &self.labels(), watch);
        self.next += 1;
        if let Some(&time) = self.events.times().get(self.next) {
            self.next_time = self.pace.cumulative(time).max(self.next_time);
        }
        Ok(())
    }

    /// Counts the next event, and keeps what is `pending` up to date.
    pub fn step_with(&mut self, pending: &mut Pending) -> Result<()> {
        pending.fade(self.decay());
        self.step(|touch| pending.watch(touch))
    }

    /// Counts the events before `end`.
    pub fn skip_to(&mut self, end: usize) -> Result<()> {
        while self.next < end {
            self.step(|_| {})?;
        }
        Ok(())
    }
}
