//! Horizons and steps, which may follow the calendar.

use std::str::FromStr;

use jiff::ToSpan;

use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, civil_seconds};
use crate::text::{self, DAY, HOUR, MINUTE, MONDAY, WEEK, YEAR};

const MOST_STEPS: f64 = 10_000.0;
/// A step that is not asked for cuts a horizon into at most so many.
const USUAL_STEPS: f64 = 31.0;

/// A length of time. It is read from text such as `12h`, `7d`, `2w` or `3mo`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Length {
    /// Seconds, or the log's own unit where its time has none.
    Seconds(f64),
    /// Months of the calendar.
    Months(u32),
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let invalid = |complaint: String| Error::of(ErrorKind::InvalidSetting, complaint);
        let amount = written.trim().trim_end_matches(char::is_alphabetic);
        let unit = &written.trim()[amount.len()..];
        if unit != "M" && !["mo", "month", "months"].contains(&unit.to_lowercase().as_str()) {
            return text::parse_duration(written).map(Self::Seconds).map_err(invalid);
        }
        let months = amount.trim().parse().ok().filter(|months| (1..=12_000).contains(months));
        months
            .map(Self::Months)
            .ok_or_else(|| invalid(format!("\"{written}\" is not a number of whole months. Write it like 3mo")))
    }
}

impl Length {
    /// In seconds, with months of the mean length.
    fn roughly(self) -> f64 {
        match self {
            Self::Seconds(seconds) => seconds,
            Self::Months(months) => f64::from(months) * YEAR / 12.0,
        }
    }

    /// The recorded time that lies this long after `start`.
    pub(crate) fn after(self, clock: Clock, start: f64) -> Result<f64> {
        let Self::Months(months) = self else { return Ok(start + self.roughly()) };
        let later =
            clock.civil(start).and_then(|start| start.checked_add(jiff::Span::new().try_months(months).ok()?).ok());
        later.map(civil_seconds).ok_or_else(|| {
            let cause = if clock == Clock::Calendar {
                "The calendar does not reach so far."
            } else {
                "This log has no dates, and so no months."
            };
            Error::of(ErrorKind::InvalidSetting, cause).with_remedy("Give another length of time.")
        })
    }

    /// As it reads after "next": `hour`, `3 months`.
    pub(crate) fn name(self, clock: Clock) -> String {
        match self {
            Self::Seconds(seconds) => super::Forecast::horizon_name(clock, seconds),
            Self::Months(1) => "month".into(),
            Self::Months(months) => format!("{months} months"),
        }
    }
}

/// A round step for a period, long enough to hold one of the `selected` events on average.
pub(crate) fn usual_step(log: &EventLog, length: f64, selected: usize) -> Length {
    let finest = (length / USUAL_STEPS).max(log.resolution).max((log.end() - log.start()) / selected.max(1) as f64);
    let round =
        [1.0, 5.0, MINUTE, 5.0 * MINUTE, 15.0 * MINUTE, HOUR, 3.0 * HOUR, 6.0 * HOUR, DAY, WEEK].map(Length::Seconds);
    let months = [1, 3, 12].map(Length::Months).into_iter().filter(|_| log.clock == Clock::Calendar);
    let suits =
        |step: &Length| log.clock != Clock::Unitless && (finest * 0.999..=length / 2.0).contains(&step.roughly());
    round
        .into_iter()
        .chain(months)
        .find(suits)
        .unwrap_or(Length::Seconds(length / (length / finest).clamp(1.0, 20.0).floor()))
}

/// Cuts a period of recorded time into steps. Where the log has dates they end on the hour, at
/// midnight, on Mondays or on the first of a month, so the first and the last may be short.
pub(crate) fn calendar_steps(log: &EventLog, [start, end]: [f64; 2], step: Length) -> Result<Vec<[f64; 2]>> {
    let shortest = (0.9 * log.resolution).max((end - start) / MOST_STEPS);
    if step.roughly().is_nan() || step.roughly() < shortest {
        let least = log.clock.duration(shortest.max(log.resolution));
        return Err(Error::of(
            ErrorKind::InvalidSetting,
            "The step is too short for this log's clock, or for this horizon.",
        )
        .with_remedy(format!("Choose more than {least}.")));
    }
    let follows_calendar = log.clock == Clock::Calendar && log.resolution <= DAY;
    let round_down = |unit: f64| start - (start - MONDAY).rem_euclid(unit);
    let mut edge = match step {
        Length::Months(months) => log.clock.civil(start).map_or(start, |start| {
            // Quarters and years start in January.
            let back = if 12 % months.max(1) == 0 { (i32::from(start.month()) - 1) % months as i32 } else { 0 };
            civil_seconds(start.first_of_month().start_of_day().saturating_sub(back.months()))
        }),
        Length::Seconds(_) if !follows_calendar => start,
        Length::Seconds(seconds) if seconds % WEEK == 0.0 => round_down(WEEK),
        Length::Seconds(seconds) if seconds % DAY == 0.0 => round_down(DAY),
        Length::Seconds(seconds) if DAY % seconds == 0.0 => round_down(seconds),
        Length::Seconds(_) => start,
    };
    // No step is a mere sliver of rounding, or of a month that the clock takes as its step.
    let sliver = (1e-6 * step.roughly().min(end - start)).max(0.5 * log.resolution);
    let mut edges = vec![start];
    for _ in 0..=MOST_STEPS as usize {
        edge = step.after(log.clock, edge)?;
        if edge >= end - sliver {
            break;
        }
        edges.extend((edge > start + sliver).then_some(edge));
    }
    edges.push(end);
    Ok(edges.windows(2).map(|pair| [pair[0], pair[1]]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::{MONDAY, log_of};

    #[test]
    fn a_capital_m_is_a_month_and_a_small_one_a_minute() {
        let read = |written: &str| written.parse::<Length>().ok();
        assert_eq!(
            [read("1M"), read("3 Months"), read("1m")],
            [Length::Months(1), Length::Months(3), Length::Seconds(60.0)].map(Some)
        );
        assert_eq!([read("1.5mo"), read("0M"), read("soon")], [None; 3]);
    }

    #[test]
    fn steps_end_where_the_calendar_does() {
        let log = log_of(Clock::Calendar, (0..50).map(|event| (MONDAY + f64::from(event * event), vec![0])));
        // Wednesday, 31 January 2024, 18:20.
        let start = MONDAY + 30.0 * DAY + 18.0 * HOUR + 20.0 * MINUTE;
        for (horizon, step, ends) in [
            ("7h", "6h", "02-01T00:00 02-01T01:20"),
            ("2d", "1d", "02-01T00:00 02-02T00:00 02-02T18:20"),
            ("2w", "1w", "02-05T00:00 02-12T00:00 02-14T18:20"),
            ("1mo", "1mo", "02-01T00:00 02-29T18:20"),
            ("4mo", "3mo", "04-01T00:00 05-31T18:20"),
        ] {
            let end = horizon.parse::<Length>().unwrap().after(log.clock, start).unwrap();
            let steps = calendar_steps(&log, [start, end], step.parse().unwrap()).unwrap();
            assert_eq!(
                steps.iter().map(|step| log.clock.iso(step[1])[5..16].to_owned()).collect::<Vec<_>>().join(" "),
                ends
            );
        }
        assert!(calendar_steps(&log, [start, start + DAY], Length::Seconds(0.0)).is_err());
    }
}
