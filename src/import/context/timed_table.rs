//! A small table with a time in each row, read with the guesses that a log gets.

use std::ops::ControlFlow;

use crate::error::{Error, ErrorKind, Result};
use crate::events::Clock;
use crate::import::filter::Filters;
use crate::import::joined::Joined;
use crate::import::plan::Plan;
use crate::import::source::{Part, Parts};
use crate::import::table::{Mark, OwnedRow, TableRules};
use crate::import::time::{TimeFormat, TimeReader};
use crate::import::{ReadOptions, Recipe, Source};
use crate::message::{Phrase, Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text::{self, listed, quoted};

const MAX_BYTES: usize = 1 << 29;

pub(super) struct TimedTable {
    pub file: String,
    pub names: Vec<String>,
    time_columns: Vec<usize>,
    /// In quotes.
    pub time_name: String,
    pub clock: Clock,
    pub has_semicolons: bool,
    /// In time order, and never empty.
    pub rows: Vec<(f64, OwnedRow)>,
    /// The lines that gave no time.
    skipped: Vec<u32>,
}

impl TimedTable {
    /// Of the log's `options`, only the zone and the unit apply, and the date order where nothing else decides it.
    pub fn read(source: &Source, time: Option<&str>, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        let parts = Parts::of(source, progress)?;
        let own = ReadOptions {
            time: time.iter().flat_map(|names| names.split(',')).map(Into::into).collect(),
            time_zone: options.time_zone.clone(),
            time_unit: options.time_unit,
            ..ReadOptions::default()
        };
        let table = match Self::read_as(source, &parts, &own, progress) {
            Err(_) if options.date_order.is_some() => {
                Self::read_as(source, &parts, &ReadOptions { date_order: options.date_order, ..own }, progress)
            }
            table => table,
        };
        table.map_err(|error| error.in_file(&source.name()))
    }

    fn read_as(source: &Source, parts: &[Part], options: &ReadOptions, progress: &Progress) -> Result<Self> {
        // No modes are wanted, so none are guessed.
        let recipe = Recipe { modes: Some(Vec::new()), ..Recipe::asked(options) };
        let mut table = Joined::open(parts, TableRules::new(&recipe, Filters::default()), progress)?;
        let plan = Plan::new(&mut table, &recipe, Filters::default(), progress)?;
        let layout = &plan.sample.layout;
        let no_times = |problem: String| {
            let columns = format!("Its columns are {}. Write times like 2024-03-02 16:00", listed(&layout.names));
            Error::of(ErrorKind::NoTimes, problem).with_remedy(phrase![
                columns,
                ", or name a series' column of times with ",
                Setting::SeriesTime,
                "."
            ])
        };
        if plan.time.is_empty() || plan.time.len() < options.time.len() {
            return Err(no_times(match options.time.iter().find(|name| layout.find(name).is_none()) {
                Some(name) => format!("It has no column {}.", quoted(name)),
                None => "No column seems to hold times.".into(),
            }));
        }
        let mut rows = Vec::new();
        let mut skipped = Vec::new();
        let mut bytes = 0;
        let wrong_encoding = table.wrong_encoding();
        for part in 0..table.parts() {
            table.scan(part, None, &|_| progress.check(), progress, |record| {
                if record.row.mark == Mark::Garbled {
                    return Err(wrong_encoding(record.row.line));
                } else if record.is_sound() {
                    rows.push(record.row.keep());
                    bytes += rows[rows.len() - 1].size() + size_of::<OwnedRow>();
                } else if !record.is_header {
                    skipped.push(record.row.line);
                }
                Ok(if bytes > MAX_BYTES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
        }
        if bytes > MAX_BYTES {
            return Err(Error::of(ErrorKind::LimitExceeded, "It is too large for a series or a list of holidays.")
                .with_remedy("Keep the log's period, or average it by the hour."));
        }

        let first_guess = TimeFormat::new(&plan.sample, &plan.time, &recipe.times)?;
        let mut trial = TimeReader::new(&first_guess);
        rows.iter().for_each(|row| _ = trial.read(&row.row()));
        let format = trial.better_format().unwrap_or(first_guess);
        let mut reader = TimeReader::new(&format);
        let mut timed = Vec::new();
        for row in rows {
            match reader.read(&row.row()) {
                Ok(time) if time.abs() < 1e20 => timed.push((time, row)),
                _ => skipped.push(row.line),
            }
        }
        skipped.sort_unstable();
        reader.conclude()?;
        if timed.len() <= skipped.len() {
            let first = skipped.first().map_or(String::new(), |line| format!(", such as line {line}"));
            return Err(no_times(format!("Most rows have no time in column {}{first}.", format.name)));
        }
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self {
            file: source.name(),
            names: layout.names.clone(),
            time_columns: plan.time.clone(),
            time_name: format.name.clone(),
            clock: format.clock(),
            has_semicolons: layout.has_decimal_comma(),
            rows: timed,
            skipped,
        })
    }

    /// The columns that are no part of the time.
    pub fn other_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|column| !self.time_columns.contains(column))
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |(_, row)| row.text(column))
    }

    pub fn skipped(&self, kind: NoteKind) -> Option<Note> {
        let rows = text::counted(self.skipped.len(), "row");
        let statement = |line| format!("{}: skipped {rows} with no readable time, first on line {line}.", self.file);
        self.skipped.first().map(|line| Note::new(kind, statement(line)))
    }

    pub fn refusal(&self, problem: String, remedy: impl Into<Phrase>) -> Error {
        Error::of(ErrorKind::InvalidSetting, problem).with_remedy(remedy).in_file(&self.file)
    }
}
