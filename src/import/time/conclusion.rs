//! What a whole column of times comes to: a better format, notes, or a question for the user.

use super::clock_column::BareClock;
use super::format::{Notation, TimeFormat};
use super::reader::{Lack, TimeReader};
use super::vote::{Verdict, Way, Witness};
use super::written::{self, WrittenDate};
use super::years::Years;
use super::zone::Zone;
use crate::error::{Doubt, Error, ErrorKind, Result};
use crate::import::DateOrder;
use crate::import::recipe::TimeRules;
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, number_readings};

/// Dates without a year are in no order if they leap over a new year more often.
const MAX_YEAR_LEAPS: usize = 3;

fn assumed(statement: String) -> Note {
    Note::new(NoteKind::Assumption, statement)
}

fn first_part(way: Way) -> &'static str {
    if way == Way::First { "day" } else { "month" }
}

impl TimeReader<'_> {
    /// The way that explains the bare times of day. One stray 1200 among hours does not count.
    fn bare_clock(&self) -> Option<BareClock> {
        let total: usize = self.seen.bare_clocks.iter().sum();
        let found = BareClock::ALL.into_iter().rfind(|&way| 20 * self.seen.bare_clocks[way as usize] > total);
        // A short newer file may happen to lack the cells that showed the way.
        found.max(self.format.rules.bare_clock)
    }

    fn settled_way(&self) -> Option<Way> {
        match self.vote.verdict() {
            _ if self.format.way_is_given => Some(self.format.way),
            Verdict::Settled(way, _) => Some(way),
            _ => None,
        }
    }

    /// The format that the rows so far call for, if it is not the one that read them.
    pub fn better_format(&self) -> Option<TimeFormat> {
        let format = self.format;
        let way = self.settled_way().unwrap_or(format.way);
        let bare_clock = self.bare_clock().unwrap_or(format.bare_clock);
        // The year that was given is that of the earliest row, which need not be the first.
        let first_years = self.years.as_ref().and_then(Years::better);
        let is_same = way == format.way && bare_clock == format.bare_clock && first_years.is_none();
        let first_years = first_years.unwrap_or_else(|| format.first_years.clone());
        (!is_same).then(|| TimeFormat { way, bare_clock, first_years, ..format.clone() })
    }

    /// The rules with all that the rows so far have settled.
    pub fn rules(&self) -> TimeRules {
        let format = self.format;
        let has_dates = matches!(format.notation, Notation::Dates { .. });
        let order = |way| if way == Way::First { DateOrder::Dmy } else { DateOrder::Mdy };
        TimeRules {
            format: Some(format.notation_name()),
            date_order: self.settled_way().filter(|_| has_dates).map(order).or(format.rules.date_order),
            bare_clock: self.bare_clock(),
            year: format.rules.year.filter(|_| self.seen.yearless > 0),
            ..format.rules.clone()
        }
    }

    /// Refuses a newer file whose dates are in another order than the first file's.
    pub fn check_date_order(&self) -> Result<()> {
        match (self.vote.verdict(), &self.format.notation) {
            (Verdict::Settled(way, witness), Notation::Dates { .. }) if way != self.format.way => {
                let [theirs, ours] = [way, self.format.way].map(first_part);
                let problem =
                    format!("{witness} has its {theirs} first, but the project's dates have the {ours} first.");
                Err(Error::of(ErrorKind::Ambiguous, problem)
                    .with_remedy("Export it as the first file was, or with dates like 2024-03-02."))
            }
            _ => Ok(()),
        }
    }

    /// Once all rows are read: what the user should know, or the question that the column leaves open.
    pub fn conclude(&self) -> Result<Vec<Note>> {
        let format = self.format;
        let seen = &self.seen;
        self.check_lacks()?;
        let mut notes = format.notes.clone();
        notes.extend(self.epoch_note());
        notes.extend(match format.notation {
            _ if format.way_is_given => None,
            Notation::Number(_) => self.decimal_mark()?,
            _ => self.date_order()?,
        });
        notes.extend(self.zone_notes());
        let mut note = |applies: bool, statement: String| notes.extend(applies.then(|| assumed(statement)));
        note(
            self.years.as_ref().is_some_and(|years| years.files() > 1),
            "The dates have no year, so the files are put in the years that keep them closest together.".into(),
        );
        note(seen.short_years > 0, "Two-digit years are read as the latest that are not in the future.".into());
        note(
            seen.with_clock > 0 && seen.without_clock > 0 && format.columns.len() == 1,
            format!("{} with a date but no time of day: taken as midnight.", text::counted(seen.without_clock, "time")),
        );
        note(
            seen.plain_dates > 0 && seen.either_order_dates > 0,
            format!(
                "Column {} writes dates in two ways. If a spreadsheet converted only some, it may have swapped their \
                 days and months.",
                format.name
            ),
        );
        note(format.has_midnights_in_utc, "The dates are taken for local midnights, written in UTC.".into());
        let bare = self.bare_clock().map(BareClock::description);
        notes.extend(bare.map(|bare| assumed(format!("The numbers that give the time of day are read as {bare}."))));
        Ok(notes)
    }

    fn check_lacks(&self) -> Result<()> {
        let column = &self.format.name;
        if let Some(file) = self.years.as_ref().and_then(|years| years.placement().ambiguous) {
            let problem =
                format!("The dates in column {column} have no year, and {file} fits into more than one of the log's.");
            return Err(Error::of(ErrorKind::Ambiguous, problem)
                .with_remedy("Read the files of one year at a time, or add the years."));
        }
        if self.years.as_ref().is_some_and(|years| years.leaps() > MAX_YEAR_LEAPS) {
            let problem =
                format!("The dates in column {column} have no year and are in no order, so their years are unknown.");
            return Err(
                Error::of(ErrorKind::Ambiguous, problem).with_remedy("Sort the rows by time, or add the years.")
            );
        }
        let Some((lack, witness)) = &self.lack else { return Ok(()) };
        // A stray cell among sound times is only a row to skip.
        if matches!(lack, Lack::Year) && 20 * self.seen.yearless < self.seen.zoneless + self.seen.instants {
            return Ok(());
        }
        let (problem, remedy) = match lack {
            Lack::Year => (
                "has no year, and the days of the week depend on it".into(),
                phrase!["Give the year in which the log starts, such as ", Setting::Year.to("2024"), "."],
            ),
            Lack::Zone(name) => (
                format!("is in {name}, which is the name of several zones"),
                phrase![
                    "Give ",
                    Setting::TimeZone,
                    " the zone that is meant, such as Europe/London or Asia/Kolkata, or ",
                    Setting::TimeZone.to("written"),
                    " for the clock as it stands."
                ],
            ),
            Lack::DateLine => (
                "may be the midnight of either of two dates".into(),
                phrase![
                    "Give ",
                    Setting::TimeZone,
                    " the log's zone, such as Pacific/Auckland, or UTC for the date as it stands."
                ],
            ),
        };
        Err(Error::of(ErrorKind::Ambiguous, format!("In column {column}, {witness} {problem}.")).with_remedy(remedy))
    }

    fn epoch_note(&self) -> Option<Note> {
        let names = ["seconds", "milliseconds", "microseconds", "nanoseconds"];
        let units: Vec<_> =
            names.into_iter().zip(self.seen.epoch_units).filter(|unit| unit.1 > 0).map(|unit| unit.0).collect();
        (!units.is_empty() && self.format.rules.format.is_none()).then(|| {
            assumed(format!("Column {} is read as Unix time in {}.", self.format.name, units.join(" and in ")))
                .with_remedy(phrase!["If it counts from another start, give ", Setting::TimeUnit, "."])
        })
    }

    fn zone_notes(&self) -> Vec<Note> {
        let seen = &self.seen;
        let zone = &self.format.zone;
        let mut notes = Vec::new();
        if let Zone::Written = zone {
            let statement = "The times are written in UTC, so their hours may not be local.";
            let remedy = phrase!["Give ", Setting::TimeZone, " the log's zone, such as Europe/Paris."];
            let is_utc = seen.instants > 0 && seen.local_instants == 0;
            notes.extend(is_utc.then(|| assumed(statement.into()).with_remedy(remedy)));
            return notes;
        }
        if seen.instants > 0 {
            let remedy = match zone {
                Zone::Unset if seen.local_instants > 0 => {
                    phrase!["For rhythms by the local clock, give ", Setting::TimeZone.to("written"), "."]
                }
                _ => phrase![Setting::TimeZone, " changes that."],
            };
            notes
                .push(assumed(format!("Times that name an instant are shown in {}.", zone.name())).with_remedy(remedy));
        }
        if let Some(&(name, Some(minutes))) = seen.abbreviation {
            notes.push(assumed(format!("{name} is taken for UTC{:+}.", f64::from(minutes) / 60.0)));
        }
        if seen.zoneless > 0 && (seen.instants > 0 || zone.name() != "UTC") {
            let times = text::counted(seen.zoneless, "time");
            notes.push(assumed(format!("{times} without a zone or an offset: taken as written.")));
        }
        notes
    }

    fn date_order(&self) -> Result<Option<Note>> {
        let column = &self.format.name;
        let (witness, problem) = match self.vote.verdict() {
            Verdict::Moot => return Ok(None),
            Verdict::Settled(way, witness) => {
                return Ok(Some(assumed(format!("Dates are read {} first, as {witness} requires.", first_part(way)))));
            }
            Verdict::Open(witness) => (witness, format!("Every date in column {column} reads both ways: {witness}")),
            Verdict::Split([day, month]) => {
                (day, format!("Column {column} has dates in both orders: {month} has its month first, but {day}"))
            }
        };
        let date = written::parse(witness.cell.as_bytes()).and_then(|stamp| stamp.date);
        let [day_first, month_first] = [date, date.map(WrittenDate::swapped)].map(|date| {
            date.and_then(|date| date.resolve(self.today))
                .map_or("no date".into(), |date| date.strftime("%-d %B %Y").to_string())
        });
        let problem = format!("{problem} is {day_first} with the day first and {month_first} with the month first.");
        let readings =
            vec![("dmy", format!("{day_first} (day first)")), ("mdy", format!("{month_first} (month first)"))];
        Err(Error::of(ErrorKind::Ambiguous, problem)
            .with_doubt(Doubt { cell: witness.cell.clone(), readings })
            .with_remedy(phrase!["Give ", Setting::DateOrder.to("dmy"), " or ", Setting::DateOrder.to("mdy"), "."]))
    }

    fn decimal_mark(&self) -> Result<Option<Note>> {
        let (witness, doubt): (&Witness, _) = match self.vote.verdict() {
            Verdict::Open(witness) if self.format.point_may_group || witness.cell.contains(',') => {
                (witness, format!("the mark in {witness} may set off decimals or thousands"))
            }
            Verdict::Split([point, comma]) => (point, format!("{point} and {comma} have different decimal marks")),
            Verdict::Settled(Way::Second, witness) => {
                return Ok(Some(assumed(format!("Numbers are read with a decimal comma, as {witness} requires."))));
            }
            _ => return Ok(None),
        };
        let [point, comma] =
            number_readings(witness.cell.as_bytes()).map(|number| number.map_or("No number".into(), |n| n.to_string()));
        let readings =
            vec![("number", format!("{point} (decimal point)")), ("decimal-comma", format!("{comma} (decimal comma)"))];
        Err(Error::of(ErrorKind::Ambiguous, format!("In column {}, {doubt}.", self.format.name))
            .with_doubt(Doubt { cell: witness.cell.clone(), readings })
            .with_remedy(phrase![
                "Give ",
                Setting::TimeFormat.to("number"),
                " for a decimal point, or ",
                Setting::TimeFormat.to("decimal-comma"),
                "."
            ]))
    }
}
