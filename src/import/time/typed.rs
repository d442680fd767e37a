//! A time that stands alone, as in an option or a query. Whatever a cell may say, it may say too.

use std::str::FromStr;

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::format::{Notation, TimeFormat};
use super::reader::TimeReader;
use super::vote::Way;
use super::written::{self, DateKind, WrittenDate};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, Time, civil_seconds};
use crate::import::recipe::TimeRules;
use crate::import::table::{Mark, Row};
use crate::text::{self, DAY, quoted};

/// A question may be about the future, so two-digit years reach this far ahead.
const YEARS_AHEAD: i16 = 10;

/// A moment, or a whole day, month or year.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Typed {
    pub start: f64,
    /// The start of the next day, month or year. A moment ends where it starts.
    pub end: f64,
}

impl Typed {
    fn moment(time: f64) -> Self {
        Self { start: time, end: time }
    }

    fn whole(first_day: Date, length: Span) -> Self {
        let start = civil_seconds(first_day.into());
        Self { start, end: first_day.checked_add(length).map_or(start + DAY, |next| civil_seconds(next.into())) }
    }

    /// The last moment that belongs to it.
    pub fn last(self) -> f64 {
        if self.end > self.start { self.end.next_down() } else { self.start }
    }
}

/// Reads times of one log: in ISO 8601, in words, or as the log writes them.
pub struct TimeParser {
    clock: Clock,
    format: TimeFormat,
    latest: Date,
}

impl TimeParser {
    pub fn new(clock: Clock, rules: &TimeRules) -> Result<Self> {
        let latest = super::format::today().saturating_add(YEARS_AHEAD.years());
        Ok(Self { clock, format: TimeFormat::of_rules(rules)?, latest })
    }

    pub fn parse(&self, written: &str) -> Result<Typed> {
        let written = written.trim();
        if self.clock != Clock::Calendar {
            return self.number(written).map(Typed::moment).ok_or_else(|| {
                invalid(written, "is not a time of this log, which has no dates").with_remedy("Write a number.")
            });
        }
        if let Some(first_day) =
            written.parse().ok().filter(|_| written.len() == 4).and_then(|year| Date::new(year, 1, 1).ok())
        {
            return Ok(Typed::whole(first_day, 1.year()));
        }
        let own = match self.format.notation {
            Notation::Pattern(_) => self.as_a_cell(written),
            // Eight digits are a date such as 20240302.
            Notation::Number(_) if written.len() != 8 || written.contains(['.', ',']) => self.as_a_cell(written),
            _ => None,
        };
        own.map_or_else(|| self.date(written), Ok)
    }

    /// A bare number is in the unit of the log's column.
    fn number(&self, written: &str) -> Option<f64> {
        let own = self.as_a_cell(written).filter(|_| self.format.clock() != Clock::Calendar);
        let unit = self.format.rules.unit.filter(|_| self.clock == Clock::Elapsed).map_or(1.0, |unit| unit.seconds());
        let plain = written.parse::<f64>().ok().map(|number| number * unit).filter(|time| time.is_finite());
        plain.or(own.map(|own| own.start)).or_else(|| text::parse_duration(written).ok())
    }

    fn as_a_cell(&self, written: &str) -> Option<Typed> {
        let mut reader = TimeReader::new(&self.format);
        reader.today = self.latest;
        let start = reader
            .read(&Row { line: 1, bytes: written.as_bytes(), ends: &[written.len()], mark: Mark::None, count: 1 })
            .ok()?;
        Some(Typed { start, end: if reader.seen.without_clock > 0 { start + DAY } else { start } })
    }

    fn date(&self, written: &str) -> Result<Typed> {
        let refuse = |problem| invalid(written, problem).with_remedy("Write it like 2024-03-02 or 2024-03-02T16:57.");
        let no_date = || refuse("is not a date");
        let stamp = written::parse(written.as_bytes()).ok_or_else(no_date)?;
        let mut date = stamp.date.ok_or_else(no_date)?;
        if date.kind == DateKind::NoYear {
            date.year = self.format.rules.year.ok_or_else(|| refuse("has no year"))? as u16;
        } else if date.kind == DateKind::EitherOrder && date.day <= 12 && date.day != date.month {
            let is_known =
                self.format.rules.date_order.is_some() && matches!(self.format.notation, Notation::Dates { .. });
            match date.month {
                13.. => date = date.swapped(),
                _ if !is_known => return Err(refuse("may have its day or its month first")),
                _ if self.format.way == Way::Second => date = date.swapped(),
                _ => {}
            }
        }
        let day = self.resolve(date).ok_or_else(no_date)?;
        let Some(seconds) = stamp.seconds else {
            return Ok(Typed::whole(day, if date.kind == DateKind::MonthOnly { 1.month() } else { 1.day() }));
        };
        let time = civil_seconds(day.into()) + seconds;
        let shown = stamp.offset.map_or(Some(time), |offset| self.format.zone.show(time, offset));
        shown.map(Typed::moment).ok_or_else(|| refuse("is in a zone whose name several share"))
    }

    /// The years 1 and 9999 are placeholders in a cell, but sound bounds of a range.
    fn resolve(&self, date: WrittenDate) -> Option<Date> {
        if date.short_year {
            return date.resolve(self.latest);
        }
        Date::new(date.year as i16, date.month as i8, date.day as i8).ok()
    }
}

fn invalid(written: &str, problem: &str) -> Error {
    Error::of(ErrorKind::InvalidSetting, format!("{} {problem}.", quoted(written)))
}

/// Reads a date or a time, such as `2024-03-02T16:57` or `2 March 2024`. One with an offset is moved to UTC.
impl FromStr for Time {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        Ok(Self::new(Clock::Calendar, TimeParser::new(Clock::Calendar, &TimeRules::default())?.parse(written)?.start))
    }
}
