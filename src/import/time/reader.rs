//! Reads each row's time, and gathers what the whole column says about its format.

use foldhash::HashMap;
use jiff::civil::Date;
use jiff::fmt::strtime;

use super::clock_column::{BareClock, loose_clock};
use super::format::{Notation, TimeFormat, today};
use super::number::{self, Scale};
use super::vote::{Vote, Witness};
use super::written::{self, DateKind, Stamp, WrittenDate};
use super::years::Years;
use super::zone::{Abbreviation, Offset, Zone, zone_named};
use crate::events::{Clock, civil_seconds};
use crate::import::Value;
use crate::import::table::Row;
use crate::text::{self, DAY, HOUR, number_readings};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NoTime {
    Blank,
    Unreadable,
}

/// A time before it is moved to the zone that shows it.
struct Reading {
    seconds: f64,
    offset: Option<Offset>,
}

/// How many cells were written in each way that the report mentions.
#[derive(Default)]
pub(super) struct Seen {
    pub instants: usize,
    /// The instants that are not written in UTC.
    pub local_instants: usize,
    pub zoneless: usize,
    pub plain_dates: usize,
    pub either_order_dates: usize,
    pub short_years: usize,
    pub yearless: usize,
    pub with_clock: usize,
    pub without_clock: usize,
    /// Unix times, by [`number::epoch_unit`].
    pub epoch_units: [usize; 4],
    /// The bare times of day, by [`BareClock::least`].
    pub bare_clocks: [usize; BareClock::ALL.len()],
    /// The first name of a zone that was taken at its usual offset.
    pub abbreviation: Option<&'static Abbreviation>,
}

/// What a time lacks, that only the user can give.
#[derive(Clone, Copy)]
pub(super) enum Lack {
    Year,
    /// The zone that an abbreviation stands for.
    Zone(&'static str),
    /// The side of the date line that a midnight was on.
    DateLine,
}

pub struct TimeReader<'a> {
    pub(super) format: &'a TimeFormat,
    /// Two-digit years are the latest that are not after this.
    pub(super) today: Date,
    /// The file that the rows are in, where there are several.
    pub file: Option<String>,
    /// Whether the last time is one that the clocks had shown an hour before.
    pub is_in_repeated_hour: bool,
    pub(super) vote: Vote,
    pub(super) seen: Seen,
    pub(super) years: Option<Years<'a>>,
    pub(super) lack: Option<(Lack, Witness)>,
    /// The last date, as one number, and its midnight, as most rows share their date with the one before.
    last_date: Option<(u64, f64)>,
    joined: Vec<u8>,
    /// What [`Self::shift_at`] gave, by the hour since 1970.
    shifts: HashMap<i64, Option<(f64, bool)>>,
}

impl<'a> TimeReader<'a> {
    pub fn new(format: &'a TimeFormat) -> Self {
        Self {
            format,
            today: today(),
            file: None,
            is_in_repeated_hour: false,
            vote: Vote::default(),
            seen: Seen::default(),
            years: format.rules.year.map(|year| Years::new(year, &format.first_years)),
            lack: None,
            last_date: None,
            joined: Vec::new(),
            shifts: HashMap::default(),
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
        reading.and_then(|reading| self.shown(reading, row)).ok_or_else(|| {
            if format.columns.iter().any(|&column| row.text(column).is_empty()) {
                NoTime::Blank
            } else {
                NoTime::Unreadable
            }
        })
    }

    /// What [`Self::read`] gives for the text of a date or a timestamp. `None` where only that text can tell.
    #[inline(always)]
    pub fn read_typed(&mut self, value: &Value, is_instant: bool) -> Option<f64> {
        let format = self.format;
        (format.columns.len() == 1 && matches!(format.notation, Notation::Dates { .. })).then_some(())?;
        let (micros, has_clock) = match *value {
            Value::Timestamp(micros) => (micros, true),
            Value::Date(days) => (days.checked_mul(86_400_000_000)?, false),
            _ => return None,
        };
        let seconds = micros as f64 / 1e6;
        number::DATED.contains(&seconds).then_some(())?;
        let (shift, is_repeated) = if is_instant && has_clock { self.shift_at(micros)? } else { (0.0, false) };
        self.is_in_repeated_hour = is_repeated;
        self.seen.plain_dates += 1;
        *if has_clock { &mut self.seen.with_clock } else { &mut self.seen.without_clock } += 1;
        *if is_instant && has_clock { &mut self.seen.instants } else { &mut self.seen.zoneless } += 1;
        Some(seconds + shift)
    }

    /// From UTC to the clock that shows an instant, and whether that shows the hour for the second time.
    #[inline]
    fn shift_at(&mut self, micros: i64) -> Option<(f64, bool)> {
        let zone @ (Zone::Named(_) | Zone::Unset) = &self.format.zone else { return None };
        let at = |utc: f64| Some((zone.show(utc, Offset::UTC)? - utc, zone.repeats(utc, Offset::UTC) == Some(true)));
        let hour = micros.div_euclid(3_600_000_000);
        let start = hour as f64 * HOUR;
        // Asking the zone costs more than all else in a row. An hour in which its clocks change has no one answer.
        *self.shifts.entry(hour).or_insert_with(|| at(start).filter(|&first| Some(first) == at(start + HOUR - 1.0)))
    }

    /// A row's time as the file has it.
    pub fn as_written(&self, row: &Row) -> String {
        self.format.columns.iter().map(|&column| row.text(column)).collect::<Vec<_>>().join(" ")
    }

    #[cold]
    fn lacks<T>(&mut self, lack: Lack, cell: &[u8], line: u32) -> Option<T> {
        self.lack.get_or_insert_with(|| (lack, Witness::new(cell, text::place(line, self.file.as_deref()))));
        None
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
                let mut readings = number_readings(cell);
                if let (Clock::Calendar, [Some(point), Some(comma)]) = (scale.clock(), readings) {
                    // No kind of date is below a thousand, so the mark groups thousands.
                    readings = [Some(point.max(comma)); 2];
                }
                let number =
                    self.vote.cast(readings, self.format.way, || text::place(line, self.file.as_deref()), cell)?;
                let seconds = scale.time(number, cell)?;
                if scale == Scale::Epoch {
                    self.seen.epoch_units[number::epoch_unit(number)] += 1;
                }
                Some(Reading { seconds, offset: scale.is_instant().then_some(Offset::UTC) })
            }
            Notation::Pattern(ref pattern) => self.by_pattern(pattern, cell.trim_ascii(), line),
            Notation::Duration => {
                let stamp = written::parse(cell).filter(|stamp| stamp.date.is_none())?;
                Some(Reading { seconds: stamp.seconds?, offset: None })
            }
        }
    }

    #[inline]
    fn midnight(&mut self, mut date: WrittenDate, cell: &[u8], line: u32) -> Option<f64> {
        match date.kind {
            DateKind::EitherOrder => {
                let readings = [date, date.swapped()].map(|date| (date.month <= 12).then_some(date));
                date = self.vote.cast(readings, self.format.way, || text::place(line, self.file.as_deref()), cell)?;
                self.seen.either_order_dates += 1;
            }
            DateKind::NoYear => date.year = self.year_of(date.month, date.day, cell, line)? as u16,
            _ => self.seen.plain_dates += 1,
        }
        self.seen.short_years += usize::from(date.short_year);
        let key = u64::from(date.year) << 24
            | u64::from(date.month) << 16
            | u64::from(date.day) << 8
            | u64::from(date.short_year);
        if self.last_date.is_none_or(|(last, _)| last != key) {
            self.last_date = Some((key, civil_seconds(date.resolve(self.today)?.into())));
        }
        self.last_date.map(|(_, midnight)| midnight)
    }

    fn year_of(&mut self, month: u8, day: u8, cell: &[u8], line: u32) -> Option<i16> {
        self.seen.yearless += 1;
        match &mut self.years {
            Some(years) => Some(years.of(self.file.as_deref().unwrap_or_default(), month, day)),
            None => self.lacks(Lack::Year, cell, line),
        }
    }

    fn by_pattern(&mut self, pattern: &str, cell: &[u8], line: u32) -> Option<Reading> {
        // jiff reads no abbreviations, so the cell's own goes into the pattern as plain text.
        let mut named = None;
        let mut parts = if pattern.contains("%Z") {
            let mut words = cell.rsplit(|byte| !byte.is_ascii_alphabetic());
            let word = words.find(|word| Offset::named(word).is_some())?;
            named = Offset::named(word);
            strtime::parse(pattern.replace("%Z", str::from_utf8(word).ok()?), cell).ok()?
        } else {
            strtime::parse(pattern, cell).ok()?
        };
        if let Some(instant) = parts.timestamp() {
            return Some(Reading { seconds: instant.as_duration().as_secs_f64(), offset: Some(Offset::UTC) });
        }
        if let Some(month) = parts.month() {
            let day = parts.day().unwrap_or(1);
            parts.set_day(Some(day)).ok()?;
            if parts.year().is_none() {
                parts.set_year(Some(self.year_of(month as u8, day as u8, cell, line)?)).ok()?;
            }
        }
        let mut date = parts.to_date().ok()?;
        if pattern.contains("%y") || pattern.contains("%D") {
            let year = date.year() as u16 % 100;
            let month = date.month() as u8;
            let day = date.day() as u8;
            date = WrittenDate { year, short_year: true, month, day, kind: DateKind::Plain }.resolve(self.today)?;
        }
        *if parts.hour().is_some() { &mut self.seen.with_clock } else { &mut self.seen.without_clock } += 1;
        let civil = date.to_datetime(parts.to_time().ok()?);
        let offset = match (parts.offset(), parts.iana_time_zone()) {
            (None, Some(name)) => {
                let zone = zone_named(name)?;
                Some(zone.to_offset(zone.to_timestamp(civil).ok()?))
            }
            (offset, _) => offset,
        };
        Some(Reading {
            seconds: civil_seconds(civil),
            offset: offset.map(|east| Offset::Seconds(east.seconds())).or(named),
        })
    }

    /// Each column may carry a dummy for the other's part, such as a midnight or 30 December 1899.
    fn date_and_clock(&mut self, row: &Row, date: usize, clock: usize) -> Option<Reading> {
        let day = self.cell(row.cell(date), row.line)?.seconds;
        let (seconds, offset) = match (loose_clock(row.text(clock)), written::parse(row.cell(clock))) {
            (Some(seconds), _) => (seconds, None),
            (_, Some(Stamp { seconds: Some(seconds), offset, .. })) => (seconds, offset),
            _ => (self.bare_time_of_day(row.text(clock).as_bytes())?, None),
        };
        let day =
            if self.format.has_midnights_in_utc { self.local_midnight(day, row.cell(date), row.line)? } else { day };
        (seconds <= DAY).then_some(Reading { seconds: (day / DAY).floor() * DAY + seconds, offset })
    }

    /// A time within the day whose local midnight is this instant.
    fn local_midnight(&mut self, utc: f64, cell: &[u8], line: u32) -> Option<f64> {
        // Zones run from 12 hours west to 14 east, so midnights near noon in UTC belong to two dates.
        match (utc.rem_euclid(DAY) / HOUR, &self.format.zone) {
            (10.0..13.0, zone @ Zone::Named(_)) => zone.show(utc, Offset::UTC),
            (11.0..13.0, _) => self.lacks(Lack::DateLine, cell, line),
            _ => Some(utc + DAY / 2.0),
        }
    }

    fn bare_time_of_day(&mut self, cell: &[u8]) -> Option<f64> {
        // No time of day is written in thousands, so the mark sets off decimals.
        let number = number_readings(cell).into_iter().flatten().reduce(f64::min).filter(|&number| number >= 0.0)?;
        self.seen.bare_clocks[BareClock::least(number, cell)? as usize] += 1;
        self.format.bare_clock.read(number, cell)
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
    fn shown(&mut self, Reading { seconds, offset }: Reading, row: &Row) -> Option<f64> {
        self.is_in_repeated_hour = offset.and_then(|offset| self.format.zone.repeats(seconds, offset)) == Some(true);
        let Some(offset) = offset else {
            self.seen.zoneless += 1;
            return Some(seconds);
        };
        let zone = &self.format.zone;
        let shown = zone.show(seconds, offset);
        if let Offset::Named(abbreviation @ &(name, _)) = offset {
            if shown.is_none() {
                return self.lacks(Lack::Zone(name), self.as_written(row).as_bytes(), row.line);
            } else if self.seen.abbreviation.is_none() && zone.offset_called(name, seconds).is_none() {
                self.seen.abbreviation = Some(abbreviation);
            }
        }
        self.seen.instants += 1;
        self.seen.local_instants += usize::from(offset != Offset::UTC);
        shown
    }
}
