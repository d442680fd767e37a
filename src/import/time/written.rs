//! Dates and times of day as people and programs write them.
//!
//! A cell is taken apart without deciding whether its day or its month comes first: only the
//! whole column can tell.

use jiff::civil::Date;

use super::words::{ACCENTED, Word};
use super::zone::Offset;
use crate::text::{DAY, HOUR, MINUTE};

/// Digits such as 20240302 are a date only in these years.
const PACKED_YEARS: std::ops::Range<u64> = 1800..2100;

/// What a cell says. At least one of `date` and `seconds` is there.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Stamp {
    pub date: Option<WrittenDate>,
    /// Since midnight. Without a date it may be a duration of over a day.
    pub seconds: Option<f64>,
    pub offset: Option<Offset>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WrittenDate {
    pub year: u16,
    pub short_year: bool,
    pub month: u8,
    pub day: u8,
    pub kind: DateKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateKind {
    Plain,
    /// Like 02/03/2024, held day first, though the month may be first.
    EitherOrder,
    MonthOnly,
    /// Like `Mar 2 16:57:00`, as syslog writes it.
    NoYear,
}

impl WrittenDate {
    pub fn swapped(self) -> Self {
        Self { month: self.day, day: self.month, ..self }
    }

    /// The date, if there is such a day. A two-digit year is the latest that is not after `today`.
    #[inline]
    pub fn resolve(self, today: Date) -> Option<Date> {
        let (mut year, month, day) = (self.year as i16, self.month as i8, self.day as i8);
        if self.short_year {
            year += today.year() / 100 * 100;
            if (year, month, day) > (today.year(), today.month(), today.day()) {
                year -= 100;
            }
        }
        // Databases write the years 1 and 9999 for "unknown".
        ((2..9999).contains(&year) && month > 0 && day > 0).then(|| Date::new(year, month, day).ok())?
    }
}

#[inline(always)]
pub fn parse(cell: &[u8]) -> Option<Stamp> {
    fixed_width_iso(cell).or_else(|| in_any_notation(cell))
}

fn in_any_notation(cell: &[u8]) -> Option<Stamp> {
    Parser { rest: cell, ..Parser::default() }.run().or_else(|| microsoft_json(cell))
}

/// `/Date(1709398620000)/`, as Windows PowerShell writes JSON. An offset after the number does not move the instant.
fn microsoft_json(cell: &[u8]) -> Option<Stamp> {
    let number = str::from_utf8(cell.strip_prefix(b"/Date(")?.strip_suffix(b")/")?).ok()?;
    let end = number.rfind(['+', '-']).filter(|&sign| sign > 0).unwrap_or(number.len());
    let time = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_millisecond(number[..end].parse().ok()?).ok()?);
    let year = time.year().try_into().ok()?;
    let date = WrittenDate {
        year,
        short_year: false,
        month: time.month() as u8,
        day: time.day() as u8,
        kind: DateKind::Plain,
    };
    let seconds = time.time().duration_since(jiff::civil::Time::midnight()).as_secs_f64();
    Some(Stamp { date: Some(date), seconds: Some(seconds), offset: Some(Offset::UTC) })
}

/// The commonest notation by far: `2024-03-02 16:57`, with or without seconds.
#[inline(always)]
fn fixed_width_iso(cell: &[u8]) -> Option<Stamp> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, b' ' | b'T', h0, h1, b':', n0, n1, ref rest @ ..] = cell else {
        return None;
    };
    let pair =
        |tens: u8, ones: u8| (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| (tens & 15) * 10 + (ones & 15));
    let (second, offset) = match *rest {
        [] => (0, None),
        [b':', s0, s1] => (pair(s0, s1)?, None),
        [b':', s0, s1, b'Z'] => (pair(s0, s1)?, Some(Offset::UTC)),
        _ => return None,
    };
    let year = u16::from(pair(y0, y1)?) * 100 + u16::from(pair(y2, y3)?);
    let date = WrittenDate { year, short_year: false, month: pair(m0, m1)?, day: pair(d0, d1)?, kind: DateKind::Plain };
    let seconds = clock_seconds(pair(h0, h1)?.into(), pair(n0, n1)?.into(), second.into())?;
    (seconds <= DAY).then_some(Stamp { date: Some(date), seconds: Some(seconds), offset })
}

/// A leap second runs into the next minute.
#[inline]
pub fn clock_seconds(hour: u64, minute: u64, second: u64) -> Option<f64> {
    (minute < 60 && second <= 60).then_some(hour as f64 * HOUR + minute as f64 * MINUTE + second as f64)
}

#[derive(Debug, Clone, Copy, Default)]
struct Digits {
    value: u64,
    count: usize,
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    /// The numbers of the date, in the order written.
    numbers: [Digits; 3],
    found: usize,
    named_month: Option<u8>,
    seconds: Option<f64>,
    offset: Option<Offset>,
}

impl<'a> Parser<'a> {
    fn run(mut self) -> Option<Stamp> {
        while let Some(&byte) = self.rest.first() {
            match byte {
                b'0'..=b'9' => self.number()?,
                b'a'..=b'z' | b'A'..=b'Z' | ACCENTED => self.word()?,
                b'+' | b'-' if self.seconds.is_some() => self.numeric_offset()?,
                // A zone's name after its offset adds nothing.
                b'[' | b'(' if self.offset.is_some() => break,
                b'-' if self.found == 0 && self.named_month.is_none() => return None,
                b' ' | b'\t' | b'\0' | b'-' | b'/' | b'.' | b',' | b':' | b'@' | b'_' | b'[' | b']' => {
                    self.rest = &self.rest[1..];
                }
                _ => {
                    let signs = ["\u{A0}", "\u{202F}", "\u{FEFF}", "年", "月", "日"];
                    self.rest = signs.iter().find_map(|sign| self.rest.strip_prefix(sign.as_bytes()))?;
                }
            }
        }
        if self.found == 0 && self.named_month.is_none() {
            return self.seconds.map(|_| Stamp { date: None, seconds: self.seconds, offset: self.offset });
        }
        let stamp = Stamp { date: Some(self.date()?), seconds: self.seconds, offset: self.offset };
        self.seconds.is_none_or(|seconds| seconds <= DAY).then_some(stamp)
    }

    fn take(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| belongs(byte)).count());
        self.rest = rest;
        taken
    }

    fn digits(&mut self) -> Option<Digits> {
        let digits = self.take(u8::is_ascii_digit);
        let value = || digits.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
        (1..=18).contains(&digits.len()).then(|| Digits { value: value(), count: digits.len() })
    }

    /// The digits after one of `separators`, if that is what comes next.
    fn digits_after(&mut self, separators: &[u8]) -> Option<Digits> {
        let [separator, b'0'..=b'9', ..] = self.rest else { return None };
        self.rest = separators.contains(separator).then(|| &self.rest[1..])?;
        self.digits()
    }

    fn has_date(&self) -> bool {
        self.found + usize::from(self.named_month.is_some()) >= 3
    }

    fn number(&mut self) -> Option<()> {
        let Digits { value, count } = self.digits()?;
        let next = self.rest.trim_ascii_start();
        let before_meridiem = matches!(next, [b'a' | b'A' | b'p' | b'P', b'm' | b'M' | b'.', ..]);
        // Web servers write a colon after the year: 02/Mar/2024:16:57:00.
        let before_colon = self.rest.starts_with(b":") && (count < 4 || (self.found == 0 && count < 8));
        if before_colon || (count <= 2 && (before_meridiem || self.has_date())) {
            let separators: &[u8] = if self.has_date() { b":.h" } else { b":" };
            let minute = self.digits_after(separators);
            let second = minute.and_then(|_| self.digits_after(separators));
            let part = |part: Option<Digits>| part.map_or(Some(0), |part| (part.count <= 2).then_some(part.value));
            if before_colon && minute.is_none() {
                return None;
            }
            return self.set_clock(clock_seconds(value, part(minute)?, part(second)?)?, second.is_some());
        }
        if self.has_date() {
            return self.packed_clock(Digits { value, count });
        }
        if self.found == 0 && matches!(count, 8 | 10 | 12 | 14) {
            let clock_size = 10u64.pow(count as u32 - 8);
            let date = Some(value / clock_size).filter(|date| PACKED_YEARS.contains(&(date / 10_000)))?;
            self.numbers = [(date / 10_000, 4), (date / 100 % 100, 2), (date % 100, 2)]
                .map(|(value, count)| Digits { value, count });
            self.found = 3;
            return if count == 8 {
                Some(())
            } else {
                self.packed_clock(Digits { value: value % clock_size, count: count - 8 })
            };
        }
        self.numbers[self.found] = Digits { value, count };
        self.found += 1;
        Some(())
    }

    /// HH, HHMM or HHMMSS.
    fn packed_clock(&mut self, Digits { value, count }: Digits) -> Option<()> {
        let value = matches!(count, 2 | 4 | 6).then(|| value * 10u64.pow(6 - count as u32))?;
        self.set_clock(clock_seconds(value / 10_000, value / 100 % 100, value % 100)?, count == 6)
    }

    fn set_clock(&mut self, seconds: f64, has_seconds: bool) -> Option<()> {
        // After a colon, as SQL Server writes them, the digits count milliseconds.
        let is_millis = self.rest.starts_with(b":") && self.found > 0;
        let fraction = if has_seconds { self.digits_after(if is_millis { b":" } else { b".," }) } else { None };
        let decimals = |digits: Digits| digits.count.max(if is_millis { 3 } else { 0 }) as i32;
        let fraction = fraction.map_or(0.0, |digits| digits.value as f64 / 10f64.powi(decimals(digits)));
        self.seconds.replace(seconds + fraction).is_none().then_some(())
    }

    fn numeric_offset(&mut self) -> Option<()> {
        let sign = if self.rest[0] == b'-' { -1 } else { 1 };
        self.rest = &self.rest[1..];
        let (hours, minutes) = match self.digits()? {
            Digits { value, count: 4 } => (value / 100, value % 100),
            Digits { value, count: 1 | 2 } => (value, self.digits_after(b":").map_or(0, |minutes| minutes.value)),
            _ => return None,
        };
        // No zone is further off, but the end of a span such as 16:00-17:00 may be.
        (hours <= 14 && minutes < 60)
            .then(|| self.offset = Some(Offset::Seconds(sign * (hours * 3600 + minutes * 60) as i32)))
    }

    fn word(&mut self) -> Option<()> {
        match Word::take(&mut self.rest)? {
            Word::Filler | Word::Weekday => Some(()),
            Word::Month(month) => self.named_month.replace(month).is_none().then_some(()),
            Word::Zone(offset) => self.seconds.map(|_| self.offset = self.offset.or(Some(offset))),
            Word::Morning => self.half_day(0.0),
            Word::Afternoon => self.half_day(12.0 * HOUR),
        }
    }

    fn half_day(&mut self, start: f64) -> Option<()> {
        let after_dot = self.rest.strip_prefix(b".").unwrap_or(self.rest);
        let space = [" ", "\u{A0}", "\u{202F}"].iter().find_map(|space| after_dot.strip_prefix(space.as_bytes()));
        if let [b'm' | b'M', rest @ ..] = space.unwrap_or(after_dot)
            && !rest.first().is_some_and(u8::is_ascii_alphabetic)
        {
            self.rest = rest;
        }
        let seconds = self.seconds?;
        // "16:57 PM" is redundant, but "16:57 AM" contradicts itself.
        (seconds < 13.0 * HOUR || (start > 0.0 && seconds < DAY))
            .then(|| self.seconds = Some(seconds % (12.0 * HOUR) + start))
    }

    fn date(&self) -> Option<WrittenDate> {
        use DateKind::{EitherOrder, MonthOnly, NoYear, Plain};
        let small = |value: u64| Digits { value, count: 2 };
        let named_month = self.named_month.map(|month| small(month.into()));
        let (year, month, day, kind) = match (named_month, &self.numbers[..self.found]) {
            (Some(month), &[year @ Digits { count: 4, .. }]) => (year, month, small(1), MonthOnly),
            (Some(month), &[day]) if self.seconds.is_some() => (Digits { value: 0, count: 4 }, month, day, NoYear),
            (Some(month), &[year @ Digits { count: 4, .. }, day] | &[day, year]) => (year, month, day, Plain),
            (None, &[year @ Digits { count: 4, .. }, month @ Digits { count: 2, .. }]) => {
                (year, month, small(1), MonthOnly)
            }
            (None, &[year @ Digits { count: 4, .. }, month, day]) => (year, month, day, Plain),
            (None, &[day, month, year]) => (year, month, day, EitherOrder),
            _ => return None,
        };
        let fits = |part: Digits| part.count <= 2 && (1..=31).contains(&part.value);
        let has_month = month.value <= 12 || (kind == EitherOrder && day.value <= 12);
        let whole = kind != MonthOnly || self.seconds.is_none();
        (matches!(year.count, 2 | 4) && fits(month) && fits(day) && has_month && whole).then_some(WrittenDate {
            year: year.value as u16,
            short_year: year.count == 2,
            month: month.value as u8,
            day: day.value as u8,
            kind,
        })
    }
}
