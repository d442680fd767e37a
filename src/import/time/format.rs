//! How a log's times are written: from the options, and else from a sample of the column.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::number::{SERIAL_OF_EPOCH, Scale};
use super::vote::Way;
use super::written::{self, DateKind, WrittenDate};
use super::{Shape, as_number};
use crate::events::Clock;
use crate::import::failure::quoted;
use crate::import::guess::Name;
use crate::import::sample::Sample;
use crate::import::{DateOrder, Question, ReadError, ReadOptions, Result};
use crate::text::{DAY, MINUTE};

/// Unix times from 1979 to 2100, in seconds. Smaller numbers are more often elapsed time.
const LIKELY_UNIX: std::ops::Range<f64> = 3e8..4.1e9;
/// Spreadsheet serials from 1954 to 2064.
const LIKELY_SERIAL: std::ops::Range<f64> = 20_000.0..60_000.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Notation {
    /// Dates in any of the usual ways. `months` says that they have no day.
    Dates {
        months: bool,
    },
    Pattern(String),
    Number(Scale),
    /// Hours, minutes and seconds from some start.
    Duration,
}

/// How a column of times of day writes those that are bare numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BareClock {
    Hour,
    HourMinute,
    HourMinuteSecond,
    DayFraction,
}

impl BareClock {
    /// Each can write what those before it can.
    pub const ALL: [Self; 4] = [Self::Hour, Self::HourMinute, Self::HourMinuteSecond, Self::DayFraction];
}

#[derive(Debug, Clone)]
pub struct TimeFormat {
    /// One column; a date, a time of day and perhaps AM or PM; or year, month, day and so on.
    pub columns: Vec<usize>,
    /// The columns' names, for messages.
    pub name: String,
    pub notation: Notation,
    pub bare_clock: BareClock,
    /// The day or a decimal point is the first way; the month or a decimal comma the second.
    pub way: Way,
    /// Whether `way` stands whatever the cells say.
    pub way_is_given: bool,
    /// Whether `1.234` is in doubt, as it is where fields end at semicolons.
    pub point_may_group: bool,
    pub zone: TimeZone,
    pub notes: Vec<String>,
}

impl TimeFormat {
    pub fn new(sample: &Sample, columns: &[usize], options: &ReadOptions) -> Result<Self> {
        let names: Vec<_> = columns.iter().map(|&column| quoted(&sample.layout.names[column])).collect();
        let cells: Vec<&str> = sample.values(columns[0]).collect();
        let mut format = Self {
            columns: columns.into(),
            name: names.join(" + "),
            notation: Notation::Dates { months: false },
            bare_clock: BareClock::Hour,
            way: Way::First,
            way_is_given: false,
            point_may_group: sample.layout.delimiter == Some(b';'),
            zone: options.time_zone.as_deref().map_or(Ok(TimeZone::UTC), zone_named)?,
            notes: Vec::new(),
        };
        match options.time_format.as_deref().map(str::trim) {
            Some(given) => format.take_given(given, options)?,
            None if columns.len() > 2 => {}
            None => format.guess(&Name::new(&sample.layout.names[columns[0]]), &cells, options)?,
        }
        if let (Notation::Dates { .. }, Some(order)) = (&format.notation, options.date_order) {
            (format.way, format.way_is_given) = (if order == DateOrder::Dmy { Way::First } else { Way::Second }, true);
        }
        if format.clock() != Clock::Calendar && columns.len() > 1 {
            let message =
                format!("Column {} holds no dates, so no time of day can be added. Give --time one column.", names[0]);
            return Err(ReadError::ask(Question::TimeColumn, message));
        }
        if options.time_unit.is_some() && !matches!(format.notation, Notation::Number(Scale::Elapsed(_))) {
            format
                .notes
                .push(format!("The time unit is not used, because column {} holds no plain numbers.", names[0]));
        }
        Ok(format)
    }

    pub fn clock(&self) -> Clock {
        match self.notation {
            Notation::Number(scale) => scale.clock(),
            Notation::Duration => Clock::Elapsed,
            _ => Clock::Calendar,
        }
    }

    fn take_given(&mut self, given: &str, options: &ReadOptions) -> Result<()> {
        let elapsed = options.time_unit.map_or(Scale::Unknown, |unit| Scale::Elapsed(unit.seconds()));
        self.notation = match given.to_lowercase().as_str() {
            "unix" => Notation::Number(Scale::Unix(1.0)),
            "unix-ms" => Notation::Number(Scale::Unix(1e3)),
            "unix-us" => Notation::Number(Scale::Unix(1e6)),
            "unix-ns" => Notation::Number(Scale::Unix(1e9)),
            "excel" => Notation::Number(Scale::Serial),
            name @ ("number" | "decimal-comma") => {
                (self.way, self.way_is_given) = (if name == "number" { Way::First } else { Way::Second }, true);
                Notation::Number(elapsed)
            }
            _ if given.contains('%') => Notation::Pattern(given.into()),
            _ => {
                let message = format!(
                    "{} is not a time format. Give --time-format unix, unix-ms, excel, number, decimal-comma or a \
                     pattern such as \"%d.%m.%Y %H:%M\".",
                    quoted(given)
                );
                return Err(ReadError::ask(Question::TimeFormat, message));
            }
        };
        Ok(())
    }

    fn guess(&mut self, name: &Name, cells: &[&str], options: &ReadOptions) -> Result<()> {
        let column = &self.name;
        let mostly_numbers = mostly(cells, |cell| Shape::of(cell) == Shape::Number);
        self.notation = match options.time_unit {
            Some(unit) if mostly_numbers => Notation::Number(Scale::Elapsed(unit.seconds())),
            _ => guess_notation(name, cells).unwrap_or(Notation::Dates { months: false }),
        };
        let note = match self.notation {
            Notation::Number(Scale::Unix(ticks)) => {
                let unit =
                    ["seconds", "milliseconds", "microseconds", "nanoseconds"][ticks.log10().round() as usize / 3];
                format!(
                    "Column {column} is read as Unix time in {unit}; if it counts from another start, give --time-unit."
                )
            }
            Notation::Number(Scale::Serial) if name.says_date() || self.columns.len() > 1 => {
                format!("Column {column} is read as spreadsheet serial dates.")
            }
            Notation::Number(Scale::Serial) => return Err(self.serial_or_number(cells)),
            Notation::Number(Scale::Unknown) if name.says_date() => {
                let message = format!(
                    "Column {column} has numbers like {}, which are no dates in a known form. Give a pattern such as \
                     --time-format %y%m%d or, if they are plain numbers, --time-unit or --time-format number.",
                    quoted(cells[0])
                );
                return Err(ReadError::ask(Question::TimeFormat, message));
            }
            Notation::Number(Scale::Unknown) => {
                format!("Column {column} holds plain numbers, so times have no unit. Give --time-unit if you know it.")
            }
            Notation::Duration => {
                format!("Column {column} has no dates, so it is read as time elapsed from one start.")
            }
            Notation::Dates { .. } if options.date_order.is_none() => return self.check_year_is_last(cells),
            _ => return Ok(()),
        };
        self.notes.push(note);
        Ok(())
    }

    fn serial_or_number(&self, cells: &[&str]) -> ReadError {
        let example =
            cells.iter().find_map(|cell| Some((*cell, as_number(cell).filter(|n| LIKELY_SERIAL.contains(n))?)));
        let (cell, serial) = example.unwrap_or_default();
        let message = format!(
            "In column {}, {} may be a spreadsheet serial date ({}) or a plain number. Give --time-format excel for \
             dates, or --time-unit or --time-format number for numbers.",
            self.name,
            quoted(cell),
            Clock::Calendar.moment(((serial - SERIAL_OF_EPOCH) * DAY).round(), MINUTE)
        );
        ReadError::ask(Question::TimeFormat, message)
    }

    /// `24-03-02` reads well day first. What gives it away is that the "year" changes faster than the "day".
    fn check_year_is_last(&self, cells: &[&str]) -> Result<()> {
        let is_short = |date: &WrittenDate| date.kind == DateKind::EitherOrder && date.short_year;
        let dates: Vec<_> =
            cells.iter().filter_map(|cell| written::parse(cell.as_bytes())?.date.filter(is_short)).collect();
        let distinct =
            |part: fn(&WrittenDate) -> u16| dates.iter().fold(0u128, |seen, date| seen | 1 << part(date)).count_ones();
        let reads_year_first = dates.iter().all(|date| date.month <= 12 && (1..=31).contains(&date.year));
        if reads_year_first && distinct(|date| date.year) > distinct(|date| date.day.into()) {
            let message = format!(
                "In column {}, {} may have its year first or last. Give --date-order if it is last, or else a \
                 pattern such as --time-format \"%y-%m-%d %H:%M\".",
                self.name,
                quoted(cells[0])
            );
            return Err(ReadError::ask(Question::TimeFormat, message));
        }
        Ok(())
    }
}

fn mostly(cells: &[&str], test: impl Fn(&str) -> bool) -> bool {
    2 * cells.iter().filter(|cell| test(cell)).count() > cells.len()
}

/// How a column's cells would be read as times, if they can be.
pub fn guess_notation(name: &Name, cells: &[&str]) -> Option<Notation> {
    let date = |cell: &str| written::parse(cell.as_bytes())?.date;
    let is = |shape: Shape| mostly(cells, |cell| Shape::of(cell) == shape);
    if is(Shape::Date) {
        return Some(Notation::Dates {
            months: mostly(cells, |cell| date(cell).is_some_and(|date| date.kind == DateKind::MonthOnly)),
        });
    } else if !is(Shape::Number) {
        return is(Shape::TimeOfDay).then_some(Notation::Duration);
    }
    let is_packed_date = |cell: &&&str| date(cell).is_some_and(|date| date.kind == DateKind::Plain);
    let mut numbers: Vec<f64> = cells.iter().filter_map(|cell| as_number(cell)).collect();
    if 10 * cells.iter().filter(is_packed_date).count() >= 9 * numbers.len() && !name.says_elapsed() {
        return Some(Notation::Dates { months: false });
    }
    numbers.sort_by(f64::total_cmp);
    // A stray value does not change what a column is, unless the name says that it counts from a start.
    let strays = if name.says_elapsed() { 0 } else { numbers.len() / 50 };
    let (low, high) = (numbers[strays], numbers[numbers.len() - 1 - strays]);
    let within =
        |range: std::ops::Range<f64>, ticks: f64| range.contains(&(low / ticks)) && range.contains(&(high / ticks));
    let scale = match [1.0, 1e3, 1e6, 1e9].into_iter().find(|&ticks| within(LIKELY_UNIX, ticks)) {
        Some(ticks) => Scale::Unix(ticks),
        None if name.says_year() && within(1000.0..2200.0, 1.0) && numbers.iter().all(|n| n.fract() == 0.0) => {
            Scale::Year
        }
        None if within(LIKELY_SERIAL, 1.0) && !name.says_elapsed() => Scale::Serial,
        None => Scale::Unknown,
    };
    Some(Notation::Number(scale))
}

fn zone_named(name: &str) -> Result<TimeZone> {
    let name = name.trim();
    let fixed = || Offset::from_seconds(written::parse(format!("00:00 {name}").as_bytes())?.offset?).ok();
    TimeZone::get(name).ok().or_else(|| fixed().map(TimeZone::fixed)).ok_or_else(|| {
        let message = format!(
            "{} is not a time zone. Give --time-zone a name such as America/New_York, or an offset such as +05:30.",
            quoted(name)
        );
        ReadError::ask(Question::TimeFormat, message)
    })
}

/// The date where it is latest, so that the machine's own zone changes nothing.
pub fn today() -> jiff::civil::Date {
    Offset::constant(14).to_datetime(Timestamp::now()).date()
}
