//! What a log's times mean, and how to write them.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use crate::math::stats::whole_part;
use crate::text::{self, DAY, HOUR, MINUTE, MONDAY};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// The first [`hour_of_week`] of the weekend.
pub(crate) const WEEKEND: usize = 5 * 24;

/// The whole hours since Monday's midnight.
#[inline]
pub(crate) fn hour_of_week(time: f64) -> usize {
    whole_part((time - MONDAY) / HOUR).rem_euclid(7 * 24) as usize
}

/// The kind of time that a log records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// Seconds since 1970-01-01 00:00 on the wall clock, with no zone.
    Calendar,
    /// Seconds since an unknown start.
    Elapsed,
    /// Numbers in an unknown unit.
    Unitless,
}

/// A wall-clock reading as a [`Clock::Calendar`] time.
pub(crate) fn civil_seconds(time: DateTime) -> f64 {
    time.duration_since(EPOCH).as_secs_f64()
}

impl Clock {
    /// The length of the unit that rates are given in: an hour, where time has a unit.
    pub(crate) fn rate_unit(self) -> f64 {
        if self == Clock::Unitless { 1.0 } else { HOUR }
    }

    /// From a rate in that unit to a rate a day, as results give it. Time without a unit has no days.
    pub fn rate_units_per_day(self) -> f64 {
        if self == Clock::Unitless { 1.0 } else { DAY / HOUR }
    }

    /// The same instants written in hours and in seconds must give the same numbers, and −0 is 0.
    pub(crate) fn tidy(self, time: f64) -> f64 {
        0.0 + if self == Clock::Unitless { time } else { (time * 1e6).round() / 1e6 }
    }

    pub(crate) fn rate_name(self) -> &'static str {
        if self == Clock::Unitless { "events per unit of time" } else { "events per hour" }
    }

    /// The wall-clock reading, to the microsecond, if this clock has a calendar that reaches so far.
    pub(crate) fn civil(self, time: f64) -> Option<DateTime> {
        let since = SignedDuration::from_micros((time * 1e6).round() as i64);
        (self == Clock::Calendar).then(|| EPOCH.checked_add(since).ok())?
    }

    /// For programs: ISO 8601 without a zone, or the plain number.
    pub(crate) fn iso(self, time: f64) -> String {
        self.civil(time).map_or_else(|| time.to_string(), |civil| civil.to_string())
    }

    /// For people, as fine as `precision` seconds call for: `2 March 2024, 16:57`.
    pub fn moment(self, time: f64, precision: f64) -> String {
        let pattern = match precision {
            p if p >= DAY => "%-d %B %Y",
            p if p >= MINUTE => "%-d %B %Y, %H:%M",
            p if p >= 1.0 => "%-d %B %Y, %H:%M:%S",
            _ => "%-d %B %Y, %H:%M:%S%.f",
        };
        match (self.civil(time), self) {
            (Some(civil), _) => civil.strftime(pattern).to_string(),
            (None, Clock::Unitless) => text::significant(time, 6),
            (None, _) => format!("{} s", text::significant(time, 6)),
        }
    }

    /// `Dec 2015 – Apr 2017`
    pub fn period(self, start: f64, end: f64) -> String {
        let pattern = if end - start > 90.0 * DAY { "%b %Y" } else { "%-d %b %Y" };
        match self.civil(start).zip(self.civil(end)) {
            Some((start, end)) if start.date() == end.date() => start.strftime(pattern).to_string(),
            Some((start, end)) => format!("{} – {}", start.strftime(pattern), end.strftime(pattern)),
            None => self.duration(end - start),
        }
    }

    /// From and to, as finely as its ends call for: `2 March 2024`, `2 to 9 March 2024`, `2 March 2024, 14:00 to 17:00`.
    pub fn span(self, [start, end]: [f64; 2]) -> String {
        let is_round = |unit: &f64| start % unit == 0.0 && end % unit == 0.0 || end - start >= 14.0 * unit;
        let precision = [DAY, MINUTE, 1.0].into_iter().find(is_round).unwrap_or(0.0);
        // A span that ends at midnight does not hold the day that starts then.
        let is_of_days = self == Clock::Calendar && precision == DAY;
        let [from, to] = [start, if is_of_days { end - 1.0 } else { end }].map(|time| self.moment(time, precision));
        match (from.split_once(", "), to.split_once(", ")) {
            _ if from == to => from,
            (Some((day, _)), Some((other, time))) if day == other => format!("{from} to {time}"),
            (Some(_), Some((_, "00:00"))) if end - start < DAY => format!("{from} to midnight"),
            _ if is_of_days => {
                let [mut first, last]: [Vec<&str>; 2] = [&from, &to].map(|date| date.split(' ').collect());
                while first.len() > 1 && first.last() == last.get(first.len() - 1) {
                    first.pop();
                }
                format!("{} to {to}", first.join(" "))
            }
            _ => format!("{from} to {to}"),
        }
    }

    /// `12 min`, or so many units.
    pub fn duration(self, length: f64) -> String {
        if self == Clock::Unitless { format!("{} units", text::number(length)) } else { text::duration(length) }
    }

    /// Reads a date or a time in ISO 8601, to write a test's times with.
    #[cfg(test)]
    pub(crate) fn parse(self, written: &str) -> Result<f64, jiff::Error> {
        written.parse().map(civil_seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_round_trip_and_read_well() {
        let time = Clock::Calendar.parse("2024-03-02 16:57").unwrap();
        assert_eq!(time, 1_709_398_620.0);
        assert_eq!(Clock::Calendar.iso(time), "2024-03-02T16:57:00");
        assert_eq!(Clock::Calendar.iso(time + 0.25), "2024-03-02T16:57:00.25");
        assert_eq!(Clock::Calendar.moment(time, 60.0), "2 March 2024, 16:57");
        assert_eq!(Clock::Calendar.period(time, time + 400.0 * DAY), "Mar 2024 – Apr 2025");
        let day = time - time % DAY;
        let span = |from: f64, to: f64| Clock::Calendar.span([day + from, day + to]);
        assert_eq!(
            [span(0.0, DAY), span(0.0, 2.0 * DAY), span(HOUR, 3.0 * HOUR)],
            ["2 March 2024", "2 to 3 March 2024", "2 March 2024, 01:00 to 03:00"]
        );
        assert_eq!(Clock::Elapsed.iso(12.5), "12.5");
        assert!(Clock::Calendar.civil(1e300).is_none());
    }
}
