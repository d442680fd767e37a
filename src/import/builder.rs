//! Events, one at a time, into a log. Reading a file ends here too.

use std::fmt;

use rayon::iter::Either;
use rayon::prelude::*;

use super::columns::check_names;
use super::labels::{self, Labels};
use super::limits::{self, MAX_FIELD_BYTES, MAX_UNNAMED_BYTES};
use super::{ReadOptions, TimeUnit, carried, context};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Role, Rows, SourceFile, Time};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, quoted};

/// The name of the source of rows that are in no file.
pub(crate) const IN_MEMORY: &str = "Events in memory";

/// Makes an [`EventLog`] from events that are in no file.
///
/// They may come in any order. Labels merge as a file's do, and each event's line is its number, from 1.
/// A whole table is better given as [`Columns`](crate::Columns), which get all the guesses of a file.
///
/// ```
/// use eventlens::{LogBuilder, Time};
///
/// let mut builder = LogBuilder::new(["kind", "place"]).keeping(["minutes"]);
/// builder.push("2024-03-02 16:57".parse::<Time>()?, ["Fall", "Northfield", "12"])?;
/// builder.push(Time::from_unix(1_709_434_320.0), ["Fire alarm", "Harbour", ""])?;
/// assert_eq!(builder.build()?.event_count(), 2);
/// # Ok::<(), eventlens::Error>(())
/// ```
#[must_use]
pub struct LogBuilder {
    /// The modes, then the kept columns, then those that nobody named.
    columns: Vec<Labels>,
    modes: usize,
    times: Vec<f64>,
    lines: Vec<u32>,
    counts: Option<Vec<f64>>,
    /// Each file and its first row.
    files: Vec<(SourceFile, usize)>,
    /// The places of the columns whose role is told from their cells.
    undecided: Vec<usize>,
    /// The rows from the second pass of an hour that the clocks repeat.
    in_repeated_hour: Vec<usize>,
    clock: Option<Clock>,
    unit: Option<TimeUnit>,
    resolution: Option<f64>,
    keep_case: bool,
    same: Vec<String>,
}

impl LogBuilder {
    /// A log with these modes, of which there may be one to eight.
    pub fn new(modes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns: Vec<_> = modes.into_iter().map(|name| Labels::new(name.into(), Role::Mode)).collect();
        Self {
            modes: columns.len(),
            columns,
            times: Vec::new(),
            lines: Vec::new(),
            counts: None,
            files: Vec::new(),
            undecided: Vec::new(),
            in_repeated_hour: Vec::new(),
            clock: None,
            unit: None,
            resolution: None,
            keep_case: false,
            same: Vec::new(),
        }
    }

    /// Adds columns that are carried along and not modelled. Events that were pushed before are blank in them.
    pub fn keeping(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for name in columns {
            let mut column = [Labels::new(name.into(), Role::Kept)];
            // Blank cells reach no limit.
            self.times.iter().for_each(|_| _ = Labels::push_row(&mut column, [&b""[..]].into_iter()));
            self.columns.extend(column);
        }
        self
    }

    /// Gives a unit to times that are plain numbers.
    pub fn time_unit(self, unit: TimeUnit) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// Sets the step of the clock in seconds, which is otherwise detected. With 0, ties are left alone.
    pub fn resolution(self, seconds: f64) -> Self {
        Self { resolution: Some(seconds), ..self }
    }

    /// Whether to keep labels apart that differ only in letter case.
    pub fn keep_case(self, keep_case: bool) -> Self {
        Self { keep_case, ..self }
    }

    /// Names two modes that draw on one set of entities, or `["none"]`. They are otherwise guessed, as in a file.
    pub fn same(self, modes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { same: modes.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds an event. `cells` has its label in each mode, and then its value in each kept column.
    ///
    /// # Errors
    ///
    /// If a label is blank or missing, or the time is not finite or of another kind than those before it.
    /// The event is then left out, and the builder can go on.
    pub fn push(&mut self, time: impl Into<Time>, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let time = time.into();
        let cells: Vec<_> = cells.into_iter().collect();
        let cells: Vec<&str> = cells.iter().map(AsRef::as_ref).collect();
        let number = self.times.len() as u32 + 1;
        let refuse = |kind, problem: String| Err(Error::of(kind, format!("Event {number} {problem}.")));
        if cells.len() != self.columns.len() {
            let [cells, columns] =
                [(cells.len(), "cell"), (self.columns.len(), "column")].map(|(n, noun)| text::counted(n, noun));
            return refuse(ErrorKind::InvalidSetting, format!("has {cells}, but the log has {columns}"));
        } else if let Some(mode) = cells[..self.modes].iter().position(|label| labels::trimmed(label).is_empty()) {
            return refuse(ErrorKind::InvalidSetting, format!("has no label in {}", quoted(&self.columns[mode].name)));
        } else if cells.iter().any(|cell| cell.len() > MAX_FIELD_BYTES) {
            return refuse(
                ErrorKind::LimitExceeded,
                format!("is past the limit of {} MB in a cell", MAX_FIELD_BYTES >> 20),
            );
        } else if !time.seconds().is_finite() {
            return refuse(ErrorKind::NoTimes, format!("has the time {}", time.seconds()));
        } else if *self.clock.get_or_insert(time.clock()) != time.clock() {
            return refuse(
                ErrorKind::NoTimes,
                "has another kind of time than the first: give all dates, or all numbers".into(),
            );
        }
        self.add_time(time.seconds(), number, None, false)?;
        self.add_cells(cells.iter().map(|cell| cell.as_bytes()))
    }

    /// The log, in time order.
    ///
    /// # Errors
    ///
    /// If there are no events, no modes or too many, or two columns of one name.
    pub fn build(mut self) -> Result<EventLog> {
        for columns in [&self.columns[..self.modes], &self.columns[self.modes..]] {
            check_names(columns.iter().map(|column| &column.name))?;
        }
        let clock = match (self.clock.unwrap_or(Clock::Unitless), self.unit) {
            (Clock::Unitless, Some(unit)) => {
                self.times.iter_mut().for_each(|time| *time *= unit.seconds());
                Clock::Elapsed
            }
            (clock, _) => clock,
        };
        let columns = self.columns[self.modes..].iter().map(|column| column.name.clone()).collect();
        self.start_file(IN_MEMORY, columns);
        self.files[0].1 = 0;
        let resolution = self.resolution;
        let options = ReadOptions { same: self.same.clone(), keep_case: self.keep_case, ..ReadOptions::default() };
        let mut log = EventLog::of(self.finish(clock, &mut Vec::new())?, resolution)?;
        context::pair_modes(&mut log, &options)?;
        Ok(log)
    }

    /// Adds a column that nobody named, before any row. Its `role` is known if an earlier file had it.
    pub(super) fn carry(&mut self, name: String, role: Option<Role>) {
        self.undecided.extend(role.is_none().then_some(self.columns.len()));
        self.columns.push(Labels::new(name, role.unwrap_or(Role::Private)));
    }

    /// The rows from now on are from this file, which has these columns besides its time, modes and count.
    pub(super) fn start_file(&mut self, name: &str, mut columns: Vec<String>) {
        columns.iter_mut().for_each(|name| *name = name.to_lowercase());
        columns.sort_unstable();
        self.files.push((SourceFile { name: name.into(), columns, fingerprint: 0 }, self.times.len()));
    }

    /// Begins a row, whose cells are to follow. Either every row has a count, or none has. A row in the second pass of
    /// an hour that the clocks repeat is told apart from one that is alike in the first.
    #[inline]
    pub(super) fn add_time(&mut self, time: f64, line: u32, count: Option<f64>, in_repeated_hour: bool) -> Result<()> {
        limits::check_size(self.times.len() + 1)?;
        if in_repeated_hour {
            self.in_repeated_hour.push(self.times.len());
        }
        self.times.push(time);
        self.lines.push(line);
        if let Some(count) = count {
            self.counts.get_or_insert_default().push(count);
        }
        Ok(())
    }

    /// Adds one row's cells, which have been checked.
    #[inline]
    pub(super) fn add_cells<'a>(&mut self, cells: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        Labels::push_row(&mut self.columns, cells)
    }

    /// Adds the cells of a run of rows. `cells` gives those of the column at a place.
    pub(super) fn add_columns<'a, Cells: Iterator<Item = &'a [u8]>>(
        &mut self,
        cells: impl Fn(usize) -> Cells + Sync,
    ) -> Result<()> {
        Labels::push_columns(&mut self.columns, cells)
    }

    #[inline]
    pub(super) fn times(&self) -> &[f64] {
        &self.times
    }

    pub(super) fn modes(&self) -> &[Labels] {
        &self.columns[..self.modes]
    }

    /// The rows, in time order.
    pub(super) fn finish(mut self, clock: Clock, notes: &mut Vec<Note>) -> Result<Rows> {
        if self.resolution.is_some_and(|step| !(step >= 0.0 && step.is_finite())) {
            return Err(Error::of(ErrorKind::InvalidSetting, "The resolution is no duration.").with_remedy(phrase![
                "Give one such as ",
                Setting::Resolution.to("5m"),
                ", or 0."
            ]));
        }
        if self.times.iter().any(|time| time.is_nan() || time.abs() > 1e20) {
            return Err(Error::of(ErrorKind::NoTimes, "A time is missing or beyond ±1e20.")
                .with_remedy("Remove such rows, or use a larger unit."));
        }
        // Most clocks count whole seconds, which need no rounding.
        let tidy = |time: &mut f64| *time = if *time as i64 as f64 == *time { 0.0 + *time } else { clock.tidy(*time) };
        self.times.par_chunks_mut(1 << 16).for_each(|times| times.iter_mut().for_each(tidy));
        let finish = |(place, mut labels): (usize, Labels)| {
            let mut notes = Vec::new();
            let column = if let Some(hashes) = labels.take_hashes()? {
                notes.push(given_up(&labels.name));
                Either::Right(hashes)
            } else if labels.role == Role::Mode {
                Either::Left(labels.merge(self.keep_case, &mut notes)?)
            } else {
                let mut column = labels.into_column()?;
                if self.undecided.contains(&place) {
                    column.role = carried::role(&column, &self.times);
                }
                if column.role == Role::Carried {
                    column.merge_by(|value| labels::key(value, self.keep_case));
                }
                Either::Left(column)
            };
            Ok((column, notes))
        };
        let (mut columns, mut unheld) = (Vec::new(), Vec::new());
        for finished in self.columns.into_par_iter().enumerate().map(finish).collect::<Vec<Result<_>>>() {
            let (column, own_notes) = finished?;
            column.either(|column| columns.push(column), |hashes| unheld.push(hashes));
            notes.extend(own_notes);
        }
        if !self.in_repeated_hour.is_empty() {
            let mut marks = vec![0; self.times.len()];
            self.in_repeated_hour.iter().for_each(|&row| marks[row] = 1);
            unheld.push(marks);
        }
        let mut file_ids = Vec::new();
        if self.files.len() > 1 {
            let ends = self.files[1..].iter().map(|file| file.1).chain([self.times.len()]);
            ends.zip(0..).for_each(|(end, id)| file_ids.resize(end, id));
        }
        let mut rows = Rows {
            clock,
            times: self.times.into(),
            counts: self.counts.map(Into::into),
            columns,
            digests: Default::default(),
            lines: self.lines.into(),
            files: self.files.into_iter().map(|file| file.0).collect(),
            file_ids: file_ids.into(),
        };
        rows.seal(&unheld);
        drop(unheld);
        Ok(rows.sorted(self.resolution))
    }
}

fn given_up(column: &str) -> Note {
    let statement = format!(
        "Column {} does not come along: the values of columns that are not named may take {} MB in all.",
        quoted(column),
        MAX_UNNAMED_BYTES >> 20
    );
    Note::new(NoteKind::Data, statement).with_remedy(phrase!["To use it, name it in ", Setting::Keep, "."])
}

impl fmt::Debug for LogBuilder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("LogBuilder").field("events", &self.times.len()).finish_non_exhaustive()
    }
}
