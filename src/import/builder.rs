//! Events, one at a time, into a log. Reading a file ends here too.

use std::fmt;

use rayon::prelude::*;

use super::labels::{self, Labels};
use super::limits::{self, MAX_FIELD_BYTES, MAX_UNNAMED_BYTES};
use super::{TimeUnit, carried};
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
        self.add(time.seconds(), number, None, cells.iter().map(|cell| cell.as_bytes()))
    }

    /// The log, in time order.
    ///
    /// # Errors
    ///
    /// If there are no events, no modes or too many, or two columns of one name.
    pub fn build(mut self) -> Result<EventLog> {
        for columns in [&self.columns[..self.modes], &self.columns[self.modes..]] {
            let is_repeat = |&at: &usize| columns[..at].iter().any(|earlier| earlier.name == columns[at].name);
            if let Some(at) = (0..columns.len()).find(is_repeat) {
                let problem = format!("Two columns are named {}.", quoted(&columns[at].name));
                return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Give each its own name."));
            }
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
        EventLog::of(self.finish(clock, &mut Vec::new())?, resolution)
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

    /// Tells the next row apart from one that is alike, and came an hour earlier at the same time on the clock.
    pub(super) fn next_is_in_repeated_hour(&mut self) {
        self.in_repeated_hour.push(self.times.len());
    }

    /// Adds a row whose cells have been checked. Either every row has a count, or none has.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        time: f64,
        line: u32,
        count: Option<f64>,
        cells: impl Iterator<Item = &'a [u8]>,
    ) -> Result<()> {
        limits::check_size(self.times.len() + 1)?;
        self.times.push(time);
        self.lines.push(line);
        if let Some(count) = count {
            self.counts.get_or_insert_default().push(count);
        }
        Labels::push_row(&mut self.columns, cells)
    }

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
        self.times.par_iter_mut().for_each(|time| *time = clock.tidy(*time));
        let (mut columns, mut unheld) = (Vec::new(), Vec::new());
        for (place, mut labels) in self.columns.into_iter().enumerate() {
            if let Some(hashes) = labels.take_hashes()? {
                notes.push(given_up(&labels.name));
                unheld.push(hashes);
            } else if labels.role == Role::Mode {
                columns.push(labels.merge(self.keep_case, notes)?);
            } else {
                let mut column = labels.into_column()?;
                if self.undecided.contains(&place) {
                    column.role = carried::role(&column, &self.times);
                }
                if column.role == Role::Carried {
                    column.merge_by(|value| labels::key(value, self.keep_case));
                }
                columns.push(column);
            }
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
