//! Reads each row's time, and learns from the whole column whether its format was right.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;

use super::format::{BareClock, Notation, TimeFormat, today};
use super::number::{self, Scale};
use super::vote::{Verdict, Vote, Way, Witness};
use super::written::{self, DateKind, Stamp, WrittenDate};
use crate::events::civil_seconds;
use crate::import::failure::quoted;
use crate::import::table::Row;
use crate::import::{Question, ReadError, Result};
use crate::text::{self, DAY, HOUR};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NoTime {
    Blank,
    Unreadable,
}

/// A time before it is moved to the zone that shows it.
struct Reading {
    seconds: f64,
    offset: Option<i32>,
}

/// How many cells were written in each way that the report mentions.
#[derive(Default)]
struct Seen {
    instants: usize,
    zoneless: usize,
    plain_dates: usize,
    either_order_dates: usize,
    short_years: usize,
    with_clock: usize,
    without_clock: usize,
}

pub struct TimeReader<'a> {
    format: &'a TimeFormat,
    today: Date,
    is_utc: bool,
    vote: Vote,
    /// The bare times of day, counted by the first [`BareClock`] that can write them.
    bare_clocks: [usize; 4],
    seen: Seen,
    /// The last date and its midnight, as most rows share their date with the one before.
    last_date: Option<(WrittenDate, f64)>,
    joined: Vec<u8>,
}

impl<'a> TimeReader<'a> {
    pub fn new(format: &'a TimeFormat) -> Self {
        Self {
            format,
            today: today(),
            is_utc: format.zone == TimeZone::UTC,
            vote: Vote::default(),
            bare_clocks: [0; 4],
            seen: Seen::default(),
            last_date: None,
            joined: Vec::new(),
        }
    }

    #[inline]
    pub fn read(&mut self, row: &Row) -> Result<f64, NoTime> {
        let format = self.format;
        let reading = match (&format.columns[..], &format.notation) {
            (&[only], _) => self.cell(row.cell(only), row.line),
            (&[date, clock], Notation::Dates { .. } | Notation::Number(_)) => self.date_and_clock(row, date, clock),
            _ => self.parts(row),
        };
        reading.and_then(|reading| self.shown(reading)).ok_or_else(|| {
            if format.columns.iter().any(|&column| row.text(column).is_empty()) {
                NoTime::Blank
            } else {
                NoTime::Unreadable
            }
        })
    }

    /// A row's time as the file has it.
    pub fn as_written(&self, row: &Row) -> String {
        self.format.columns.iter().map(|&column| row.text(column)).collect::<Vec<_>>().join(" ")
    }

    #[inline]
    fn cell(&mut self, cell: &[u8], line: u32) -> Option<Reading> {
        match self.format.notation {
            Notation::Dates { months } => {
                let Stamp { date, seconds, offset } = written::parse(cell)?;
                let midnight =
                    self.midnight(date.filter(|date| months || date.kind != DateKind::MonthOnly)?, cell, line)?;
                *if seconds.is_some() { &mut self.seen.with_clock } else { &mut self.seen.without_clock } += 1;
                Some(Reading { seconds: midnight + seconds.unwrap_or(0.0), offset })
            }
            Notation::Number(scale) => {
                let mut readings = number::readings(cell);
                if let (Scale::Unix(_) | Scale::Serial, [Some(point), Some(comma)]) = (scale, readings) {
                    // Neither kind of date is below a thousand, so the mark groups thousands.
                    readings = [Some(point.max(comma)); 2];
                }
                let number = self.vote.cast(readings, self.format.way, line, cell)?;
                Some(Reading {
                    seconds: scale.time(number, cell)?,
                    offset: matches!(scale, Scale::Unix(_)).then_some(0),
                })
            }
            Notation::Pattern(ref pattern) => self.by_pattern(pattern, cell.trim_ascii()),
            Notation::Duration => {
                let stamp = written::parse(cell).filter(|stamp| stamp.date.is_none())?;
                Some(Reading { seconds: stamp.seconds?, offset: None })
            }
        }
    }

    #[inline]
    fn midnight(&mut self, mut date: WrittenDate, cell: &[u8], line: u32) -> Option<f64> {
        if date.kind == DateKind::EitherOrder {
            let readings = [date, date.swapped()].map(|date| (date.month <= 12).then_some(date));
            date = self.vote.cast(readings, self.format.way, line, cell)?;
            self.seen.either_order_dates += 1;
        } else {
            self.seen.plain_dates += 1;
        }
        self.seen.short_years += usize::from(date.short_year);
        if self.last_date.is_none_or(|(last, _)| last != date) {
            self.last_date = Some((date, civil_seconds(date.resolve(self.today)?.into())));
        }
        self.last_date.map(|(_, midnight)| midnight)
    }

    fn by_pattern(&self, pattern: &str, cell: &[u8]) -> Option<Reading> {
        let mut parts = strtime::parse(pattern, cell).ok()?;
        if let Some(instant) = parts.timestamp() {
            return Some(Reading { seconds: instant.as_duration().as_secs_f64(), offset: Some(0) });
        }
        if parts.day().is_none() && parts.month().is_some() {
            parts.set_day(Some(1)).ok()?;
        }
        let mut date = parts.to_date().ok()?;
        if pattern.contains("%y") || pattern.contains("%D") {
            let (year, month, day) = (date.year() as u16 % 100, date.month() as u8, date.day() as u8);
            date = WrittenDate { year, short_year: true, month, day, kind: DateKind::Plain }.resolve(self.today)?;
        }
        let seconds = civil_seconds(date.to_datetime(parts.to_time().ok()?));
        Some(Reading { seconds, offset: parts.offset().map(|offset| offset.seconds()) })
    }

    /// Each column may carry a dummy for the other's part, such as a midnight or 30 December 1899.
    fn date_and_clock(&mut self, row: &Row, date: usize, clock: usize) -> Option<Reading> {
        let midnight = (self.cell(row.cell(date), row.line)?.seconds / DAY).floor() * DAY;
        let cell = row.cell(clock);
        let (seconds, offset) = match written::parse(cell) {
            Some(Stamp { seconds: Some(seconds), offset, .. }) => (seconds, offset),
            _ => (self.bare_time_of_day(cell)?, None),
        };
        (seconds <= DAY).then_some(Reading { seconds: midnight + seconds, offset })
    }

    fn bare_time_of_day(&mut self, cell: &[u8]) -> Option<f64> {
        let [point, comma] = number::readings(cell);
        let number = point.or(comma).filter(|&number| number >= 0.0)?;
        let hhmmss = |digits: u64| written::clock_seconds(digits / 10_000, digits / 100 % 100, digits % 100);
        let whole = (number.fract() == 0.0 && number <= 240_000.0).then_some(number as u64);
        let written_digits = cell.trim_ascii().iter().take_while(|byte| byte.is_ascii_digit()).count();
        let least = match whole {
            None if number < 1.0 => BareClock::DayFraction,
            None => return None,
            // 99 and 9999 stand for "unknown", and must not change how the other rows are read.
            Some(digits) if digits % 100 >= 60 || digits / 100 % 100 >= 60 => return None,
            Some(digits) if digits > 2400 || written_digits > 4 => BareClock::HourMinuteSecond,
            Some(digits) if digits >= 100 || written_digits > 2 => BareClock::HourMinute,
            Some(_) => BareClock::Hour,
        };
        self.bare_clocks[least as usize] += 1;
        match self.format.bare_clock {
            BareClock::Hour => Some(whole? as f64 * HOUR),
            BareClock::HourMinute => hhmmss(whole? * 100),
            BareClock::HourMinuteSecond => hhmmss(whole?),
            BareClock::DayFraction => Some(number::days_to_seconds(number, cell)),
        }
    }

    /// Year, month, day and so on in columns of their own, or the columns that a pattern spans.
    fn parts(&mut self, row: &Row) -> Option<Reading> {
        let mut joined = std::mem::take(&mut self.joined);
        joined.clear();
        let has_pattern = matches!(self.format.notation, Notation::Pattern(_));
        for (part, &column) in self.format.columns.iter().enumerate() {
            joined.push(if part > 3 && !has_pattern { b':' } else { b' ' });
            joined.extend_from_slice(Some(row.text(column)).filter(|text| !text.is_empty())?.as_bytes());
        }
        let reading = self.cell(&joined, row.line);
        self.joined = joined;
        reading
    }

    #[inline]
    fn shown(&mut self, Reading { seconds, offset }: Reading) -> Option<f64> {
        let Some(offset) = offset else {
            self.seen.zoneless += 1;
            return Some(seconds);
        };
        self.seen.instants += 1;
        let utc = seconds - f64::from(offset);
        if self.is_utc {
            return Some(utc);
        }
        Some(utc + f64::from(self.format.zone.to_offset(Timestamp::from_second(utc.floor() as i64).ok()?).seconds()))
    }

    /// The way that explains the bare times of day. One stray 1200 among hours does not count.
    fn bare_clock(&self) -> Option<BareClock> {
        let total: usize = self.bare_clocks.iter().sum();
        BareClock::ALL.into_iter().rfind(|&way| 20 * self.bare_clocks[way as usize] > total)
    }

    /// The format that the rows so far call for, if it is not the one that read them.
    pub fn better_format(&self) -> Option<TimeFormat> {
        let way = match self.vote.verdict() {
            Verdict::Settled(way, _) if !self.format.way_is_given => way,
            _ => self.format.way,
        };
        let bare_clock = self.bare_clock().unwrap_or(self.format.bare_clock);
        ((way, bare_clock) != (self.format.way, self.format.bare_clock)).then(|| TimeFormat {
            way,
            bare_clock,
            ..self.format.clone()
        })
    }

    /// Once all rows are read: what the user should know, or the question that the column leaves open.
    pub fn conclude(&self) -> Result<Vec<String>> {
        let (format, seen) = (self.format, &self.seen);
        let mut notes = format.notes.clone();
        if !format.way_is_given {
            notes.extend(if matches!(format.notation, Notation::Number(_)) {
                self.decimal_mark()?
            } else {
                self.date_order()?
            });
        }
        let mut note = |applies: bool, note: String| notes.extend(applies.then_some(note));
        let zone = format.zone.iana_name().map(String::from);
        let zone = zone.unwrap_or_else(|| format!("UTC{}", format.zone.to_offset(Timestamp::UNIX_EPOCH)));
        let times = |count| text::counted(count, "time");
        note(seen.instants > 0, format!("Times that name an instant are shown in {zone}; --time-zone changes that."));
        note(
            seen.zoneless > 0 && (seen.instants > 0 || !self.is_utc),
            format!("{} without a zone or an offset: taken as written.", times(seen.zoneless)),
        );
        note(seen.short_years > 0, "Two-digit years are read as the latest that are not in the future.".into());
        note(
            seen.with_clock > 0 && seen.without_clock > 0 && format.columns.len() == 1,
            format!("{} with a date but no time of day: taken as midnight.", times(seen.without_clock)),
        );
        note(
            seen.plain_dates > 0 && seen.either_order_dates > 0,
            format!(
                "Column {} writes dates in two ways. If a spreadsheet converted only some, it may have swapped their \
                 days and months.",
                format.name
            ),
        );
        let bare = self.bare_clock().map(|bare| ["hours", "HHMM", "HHMMSS", "fractions of a day"][bare as usize]);
        notes.extend(bare.map(|bare| format!("The numbers that give the time of day are read as {bare}.")));
        Ok(notes)
    }

    fn date_order(&self) -> Result<Option<String>> {
        let column = &self.format.name;
        let (witness, message) = match self.vote.verdict() {
            Verdict::Moot => return Ok(None),
            Verdict::Settled(way, witness) => {
                let first = if way == Way::First { "day" } else { "month" };
                return Ok(Some(format!("Dates are read {first} first, as {} requires.", cited(witness))));
            }
            Verdict::Open(witness) => {
                (witness, format!("Every date in column {column} reads both ways: {}", cited(witness)))
            }
            Verdict::Split([day, month]) => {
                let message = format!(
                    "Column {column} has dates in both orders: {} has its month first, but {}",
                    cited(month),
                    cited(day)
                );
                (day, message)
            }
        };
        let date = written::parse(witness.cell.as_bytes()).and_then(|stamp| stamp.date);
        let spelled = |date: Option<WrittenDate>| {
            date.and_then(|date| date.resolve(self.today))
                .map_or("no date".into(), |date| date.strftime("%-d %B %Y").to_string())
        };
        let (day_first, month_first) = (spelled(date), spelled(date.map(WrittenDate::swapped)));
        let message = format!(
            "{message} is {day_first} with the day first and {month_first} with the month first. Give --date-order dmy \
             or --date-order mdy."
        );
        Err(ReadError::ask(Question::DateOrder { example: witness.cell.clone(), day_first, month_first }, message))
    }

    fn decimal_mark(&self) -> Result<Option<String>> {
        let doubt = match self.vote.verdict() {
            Verdict::Open(witness) if self.format.point_may_group || witness.cell.contains(',') => {
                format!("the mark in {} may set off decimals or thousands", cited(witness))
            }
            Verdict::Split([point, comma]) => {
                format!("{} and {} have different decimal marks", cited(point), cited(comma))
            }
            Verdict::Settled(Way::Second, witness) => {
                return Ok(Some(format!("Numbers are read with a decimal comma, as {} requires.", cited(witness))));
            }
            _ => return Ok(None),
        };
        let message = format!(
            "In column {}, {doubt}. Give --time-format number for a decimal point, or --time-format decimal-comma.",
            self.format.name
        );
        Err(ReadError::ask(Question::TimeFormat, message))
    }
}

fn cited(witness: &Witness) -> String {
    format!("{} on line {}", quoted(&witness.cell), witness.line)
}
