//! How a log's times are written: from the options, and else from a sample of the column.

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::Offset;

use super::clock_column::{BareClock, are_midnights_in_utc};
use super::number::{SERIAL_OF_EPOCH, Scale};
use super::vote::Way;
use super::written::{self, DateKind, WrittenDate};
use super::years::FirstYears;
use super::zone::Zone;
use super::{Shape, as_number};
use crate::error::{Doubt, Error, ErrorKind, Result};
use crate::events::Clock;
use crate::import::DateOrder;
use crate::import::guess::Name;
use crate::import::recipe::TimeRules;
use crate::import::sample::Sample;
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{DAY, MINUTE, quoted};

/// Unix times from 1979 to 2100, in seconds. Smaller numbers are more often elapsed time.
const LIKELY_UNIX: Range<f64> = 3e8..4.1e9;
/// Spreadsheet serials from 1954 to 2064.
const LIKELY_SERIAL: Range<f64> = 20_000.0..60_000.0;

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

/// The notations that [`TimeRules::format`] can name, besides patterns and plain numbers.
const NAMED: [(&str, Notation); 12] = [
    ("dates", Notation::Dates { months: false }),
    ("months", Notation::Dates { months: true }),
    ("years", Notation::Number(Scale::Year)),
    ("unix", Notation::Number(Scale::Unix(1.0))),
    ("unix-ms", Notation::Number(Scale::Unix(1e3))),
    ("unix-us", Notation::Number(Scale::Unix(1e6))),
    ("unix-ns", Notation::Number(Scale::Unix(1e9))),
    ("unix-any", Notation::Number(Scale::Epoch)),
    ("ticks", Notation::Number(Scale::Ticks)),
    ("filetime", Notation::Number(Scale::FileTime)),
    ("excel", Notation::Number(Scale::Serial)),
    ("duration", Notation::Duration),
];

#[derive(Debug, Clone)]
pub struct TimeFormat {
    /// One column; a date, a time of day and perhaps AM or PM; or year, month, day and so on.
    pub columns: Vec<usize>,
    /// The columns' names, for messages.
    pub name: String,
    /// What was known before any cell was seen.
    pub rules: TimeRules,
    pub notation: Notation,
    pub bare_clock: BareClock,
    /// The day or a decimal point is the first way; the month or a decimal comma the second.
    pub way: Way,
    /// Whether `way` stands whatever the cells say.
    pub way_is_given: bool,
    /// Whether `1.234` is in doubt, as it is where fields end at semicolons.
    pub point_may_group: bool,
    /// Whether the dates beside a time of day are local midnights, written in UTC.
    pub has_midnights_in_utc: bool,
    /// For dates without a year. A file that is not listed starts in the year of the rules.
    pub first_years: FirstYears,
    pub zone: Zone,
    pub notes: Vec<Note>,
}

impl TimeFormat {
    /// Follows the rules, and guesses from the sample what they leave open.
    pub fn new(sample: &Sample, columns: &[usize], rules: &TimeRules) -> Result<Self> {
        let names: Vec<_> = columns.iter().map(|&column| quoted(&sample.layout.names[column])).collect();
        let cells: Vec<&str> = sample.values(columns[0]).collect();
        let mut format = Self {
            columns: columns.into(),
            name: names.join(" + "),
            point_may_group: sample.layout.has_decimal_comma(),
            ..Self::of_rules(rules)?
        };
        if rules.format.is_none() && columns.len() <= 2 {
            format.guess(&Name::new(&sample.layout.names[columns[0]]), &cells)?;
        }
        format.has_midnights_in_utc = columns.len() == 2 && are_midnights_in_utc(&format.notation, &cells);
        if format.clock() != Clock::Calendar && columns.len() > 1 {
            let problem = format!("Column {} holds no dates, so no time of day can be added.", names[0]);
            return Err(Error::of(ErrorKind::NoTimes, problem).with_remedy(phrase![
                "Give ",
                Setting::Time,
                " one column."
            ]));
        }
        if rules.unit.is_some() && !matches!(format.notation, Notation::Number(Scale::Elapsed(_))) {
            let statement = format!("The time unit is not used, because column {} holds no plain numbers.", names[0]);
            format.notes.push(Note::new(NoteKind::Assumption, statement));
        }
        Ok(format)
    }

    /// For a time in the first column. It is a date unless the rules say otherwise.
    pub fn of_rules(rules: &TimeRules) -> Result<Self> {
        if let Some(year) = rules.year.filter(|year| !(1000..9999).contains(year)) {
            return Err(Error::of(ErrorKind::InvalidSetting, format!("{year} is no year of four digits."))
                .with_remedy(phrase!["Write it like ", Setting::Year.to("2024"), "."]));
        }
        let mut format = Self {
            columns: vec![0],
            name: String::new(),
            rules: rules.clone(),
            notation: Notation::Dates { months: false },
            bare_clock: rules.bare_clock.unwrap_or(BareClock::Hour),
            way: if rules.date_order == Some(DateOrder::Mdy) { Way::Second } else { Way::First },
            way_is_given: rules.date_order.is_some(),
            point_may_group: false,
            has_midnights_in_utc: false,
            first_years: FirstYears::new(),
            zone: Zone::new(rules.zone.as_deref())?,
            notes: Vec::new(),
        };
        if let Some(given) = &rules.format {
            format.take_given(given.trim())?;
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

    /// The notation as [`TimeRules::format`] names it.
    pub fn notation_name(&self) -> String {
        match (&self.notation, NAMED.iter().find(|(_, notation)| *notation == self.notation)) {
            (_, Some(&(name, _))) => name.into(),
            (Notation::Pattern(pattern), _) => pattern.clone(),
            _ => if self.way == Way::First { "number" } else { "decimal-comma" }.into(),
        }
    }

    fn set_notation(&mut self, notation: Notation) {
        // The order of a date says nothing about a decimal mark.
        if matches!(notation, Notation::Number(_)) {
            self.way = Way::First;
            self.way_is_given = false;
        }
        self.notation = notation;
    }

    fn take_given(&mut self, given: &str) -> Result<()> {
        let name = given.to_lowercase();
        if let Some((_, notation)) = NAMED.into_iter().find(|named| named.0 == name) {
            self.set_notation(notation);
        } else if name == "number" || name == "decimal-comma" {
            self.notation =
                Notation::Number(self.rules.unit.map_or(Scale::Unknown, |unit| Scale::Elapsed(unit.seconds())));
            self.way = if name == "number" { Way::First } else { Way::Second };
            self.way_is_given = true;
        } else if given.contains('%') {
            self.notation = Notation::Pattern(given.into());
        } else {
            let choices = " unix, unix-ms, excel, number, decimal-comma or a pattern such as \"%d.%m.%Y %H:%M\".";
            return Err(Error::of(ErrorKind::InvalidSetting, format!("{} is not a time format.", quoted(given)))
                .with_remedy(phrase!["Give ", Setting::TimeFormat, choices]));
        }
        Ok(())
    }

    fn guess(&mut self, name: &Name, cells: &[&str]) -> Result<()> {
        let mostly_numbers = mostly(cells, |cell| Shape::of(cell) == Shape::Number);
        self.set_notation(match self.rules.unit {
            Some(unit) if mostly_numbers => Notation::Number(Scale::Elapsed(unit.seconds())),
            _ => guess_notation(name, cells).unwrap_or(Notation::Dates { months: false }),
        });
        let column = &self.name;
        let note = |words: &str| Note::new(NoteKind::Assumption, format!("Column {column} {words}."));
        let note = match self.notation {
            Notation::Number(Scale::Ticks) => note("is read as .NET ticks").with_remedy(phrase![
                "If it counts nanoseconds since 1970, give ",
                Setting::TimeFormat.to("unix-ns"),
                "."
            ]),
            Notation::Number(Scale::FileTime) => note("is read as Windows file times"),
            Notation::Number(Scale::Serial) if name.says_date() || self.columns.len() > 1 => {
                note("is read as spreadsheet serial dates")
            }
            Notation::Number(Scale::Serial) => return Err(self.serial_or_number(cells)),
            Notation::Number(Scale::Unknown) if name.says_date() => {
                let example = quoted(cells[0]);
                let problem =
                    format!("Column {column} has numbers like {example}, which are no dates in a known form.");
                return Err(Error::of(ErrorKind::NoTimes, problem).with_remedy(phrase![
                    "Give a pattern such as ",
                    Setting::TimeFormat.to("%y%m%d"),
                    " or, if they are plain numbers, ",
                    Setting::TimeUnit,
                    " or ",
                    Setting::TimeFormat.to("number"),
                    "."
                ]));
            }
            Notation::Number(Scale::Unknown) => note("holds plain numbers, so times have no unit")
                .with_remedy(phrase!["Give ", Setting::TimeUnit, " if you know it."]),
            Notation::Duration => note("has no dates, so it is read as time elapsed from one start"),
            Notation::Dates { .. } if self.rules.date_order.is_none() => return self.check_year_is_last(cells),
            _ => return Ok(()),
        };
        self.notes.push(note);
        Ok(())
    }

    fn serial_or_number(&self, cells: &[&str]) -> Error {
        let example =
            cells.iter().find_map(|cell| Some((*cell, as_number(cell).filter(|n| LIKELY_SERIAL.contains(n))?)));
        let (cell, serial) = example.unwrap_or_default();
        let date = Clock::Calendar.moment(((serial - SERIAL_OF_EPOCH) * DAY).round(), MINUTE);
        let problem = format!(
            "In column {}, {} may be a spreadsheet serial date ({date}) or a plain number.",
            self.name,
            quoted(cell)
        );
        let readings = vec![("excel", date), ("number", "A plain number".into())];
        Error::of(ErrorKind::Ambiguous, problem).with_doubt(Doubt { cell: cell.into(), readings }).with_remedy(phrase![
            "Give ",
            Setting::TimeFormat.to("excel"),
            " for dates, or ",
            Setting::TimeUnit,
            " or ",
            Setting::TimeFormat.to("number"),
            " for numbers."
        ])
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
            let problem = format!("In column {}, {} may have its year first or last.", self.name, quoted(cells[0]));
            return Err(Error::of(ErrorKind::Ambiguous, problem).with_remedy(phrase![
                "If it is first, give a pattern such as ",
                Setting::TimeFormat.to(quoted(&year_first_pattern(cells[0]))),
                ". If it is last, give ",
                Setting::DateOrder,
                "."
            ]));
        }
        Ok(())
    }
}

/// `%y/%m/%d %H:%M` for `24/03/02 16:57`.
fn year_first_pattern(cell: &str) -> String {
    let mut fields = ["%y", "%m", "%d", "%H", "%M", "%S"].into_iter();
    let runs = cell.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(
        |run| if run[0].is_ascii_digit() { fields.next().unwrap_or("%f") } else { str::from_utf8(run).unwrap_or(" ") },
    )
    .collect()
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
    let numbers: Vec<f64> = cells.iter().filter_map(|cell| as_number(cell)).collect();
    if 10 * cells.iter().filter(is_packed_date).count() >= 9 * numbers.len() && !name.says_elapsed() {
        return Some(Notation::Dates { months: false });
    }
    // A stray value does not change what a column is, unless the name says that it counts from a start.
    let strays = if name.says_elapsed() { 0 } else { numbers.len() / 50 };
    let mostly_within = |scale: Scale, range: Range<f64>| {
        numbers.iter().filter(|&&number| !scale.time(number, b"").is_some_and(|time| range.contains(&time))).count()
            <= strays
    };
    // Ticks of these years would pass for nanoseconds of the year 1990.
    let since_1970 = [Scale::Ticks, Scale::Epoch, Scale::FileTime];
    let scale = match since_1970.into_iter().find(|&scale| mostly_within(scale, LIKELY_UNIX)) {
        Some(scale) => scale,
        None if name.says_year()
            && mostly_within(Scale::Unknown, 1000.0..2200.0)
            && numbers.iter().all(|n| n.fract() == 0.0) =>
        {
            Scale::Year
        }
        None if mostly_within(Scale::Unknown, LIKELY_SERIAL) && !name.says_elapsed() => Scale::Serial,
        None => Scale::Unknown,
    };
    Some(Notation::Number(scale))
}

/// The date where it is latest, so that the machine's own zone changes nothing.
pub fn today() -> jiff::civil::Date {
    Offset::constant(14).to_datetime(Timestamp::now()).date()
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;

    #[test]
    fn the_help_lists_every_named_format() {
        let command = crate::ReadOptions::augment_args(clap::Command::new("inspect"));
        let flag = command.get_arguments().find(|flag| flag.get_long() == Some("time-format")).unwrap();
        let help = flag.get_help().unwrap().to_string();
        assert!(NAMED.iter().all(|(name, _)| help.split([' ', ',']).any(|word| word == *name)), "{help}");
    }
}
