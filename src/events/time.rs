//! A moment of a log, as a library user sees it.

use std::fmt;

use jiff::civil::DateTime;
use serde::{Serialize, Serializer};

use super::{Clock, civil_seconds};

/// A moment on a log's clock.
///
/// It is written, and serialised, as ISO 8601 without a zone, or as a number where the log has no dates.
/// Times are compared by their [`seconds`](Self::seconds).
#[derive(Debug, Clone, Copy)]
pub struct Time {
    seconds: f64,
    clock: Clock,
}

impl Time {
    pub(crate) fn new(clock: Clock, seconds: f64) -> Self {
        Self { seconds, clock }
    }

    /// The moment so many seconds after the start of 1970, on a calendar in UTC.
    pub fn from_unix(seconds: f64) -> Self {
        Self::new(Clock::Calendar, seconds)
    }

    pub(crate) fn clock(self) -> Clock {
        self.clock
    }

    /// Seconds since 1970 on the wall clock. Where the log has no dates, its own number.
    pub fn seconds(self) -> f64 {
        self.seconds
    }

    /// The date and the time of day, where the log has dates.
    pub fn civil(self) -> Option<DateTime> {
        self.clock.civil(self.seconds)
    }
}

impl From<DateTime> for Time {
    fn from(civil: DateTime) -> Self {
        Self::new(Clock::Calendar, civil_seconds(civil))
    }
}

/// A time of a log without dates, or the [`seconds`](Time::seconds) of any other.
impl From<f64> for Time {
    fn from(seconds: f64) -> Self {
        Self::new(Clock::Unitless, seconds)
    }
}

impl PartialEq for Time {
    fn eq(&self, other: &Self) -> bool {
        self.seconds == other.seconds
    }
}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.seconds.partial_cmp(&other.seconds)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.clock.iso(self.seconds))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.civil() {
            Some(civil) => serializer.collect_str(&civil),
            None => serializer.serialize_f64(self.seconds),
        }
    }
}
