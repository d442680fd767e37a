//! Horizons and steps, which may follow the calendar.

use std::str::FromStr;

use jiff::ToSpan;

use crate::counts::table::{Span, Table, length};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, civil_seconds};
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
        self.moved(clock, start, 1)
    }

    pub(crate) fn before(self, clock: Clock, end: f64) -> Result<f64> {
        self.moved(clock, end, -1)
    }

    fn moved(self, clock: Clock, time: f64, sign: i32) -> Result<f64> {
        let Self::Months(months) = self else { return Ok(time + f64::from(sign) * self.roughly()) };
        let months = jiff::Span::new().try_months(i64::from(sign) * i64::from(months));
        let later = clock.civil(time).and_then(|time| time.checked_add(months.ok()?).ok());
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
    pub fn name(self, clock: Clock) -> String {
        match self {
            Self::Seconds(seconds) => {
                let named = [(1.0, "second"), (MINUTE, "minute"), (HOUR, "hour"), (DAY, "day"), (YEAR, "year")];
                let name = named.into_iter().find(|unit| unit.0 == seconds && clock != Clock::Unitless);
                name.map_or_else(|| clock.duration(seconds), |unit| unit.1.into())
            }
            Self::Months(1) => "month".into(),
            Self::Months(months) => format!("{months} months"),
        }
    }
}

/// A round step for a period, long enough to hold one of the `selected` events on average.
pub(super) fn usual_step(log: &Table, span: Span, selected: f64) -> Length {
    let (length, known) = (length(span), length(log.period));
    let finest = (length / USUAL_STEPS).max(log.resolution).max(known / selected.max(1.0));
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
pub(super) fn calendar_steps(log: &Table, [start, end]: Span, step: Length) -> Result<Vec<Span>> {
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
