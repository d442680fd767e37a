//! Events, one at a time, into a log. Reading a file ends here too.

use std::fmt;

use super::TimeUnit;
use super::labels::{self, Labels};
use super::limits::{self, MAX_EVENTS, MAX_FIELD_BYTES};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Kept, KeptColumn, Recorded, Time};
use crate::message::{Setting, phrase};
use crate::note::Note;
use crate::text::{self, quoted};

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
    /// The modes, and then the kept columns.
    columns: Vec<Labels>,
    modes: usize,
    times: Vec<f64>,
    lines: Vec<u32>,
    /// Each file's name and its first event, where there are several.
    files: Vec<(String, usize)>,
    clock: Option<Clock>,
    unit: Option<TimeUnit>,
    resolution: Option<f64>,
    keep_case: bool,
}

impl LogBuilder {
    /// A log with these modes, of which there may be one to eight.
    pub fn new(modes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns: Vec<_> = modes.into_iter().map(|name| Labels::new(name.into(), false)).collect();
        Self {
            modes: columns.len(),
            columns,
            times: Vec::new(),
            lines: Vec::new(),
            files: Vec::new(),
            clock: None,
            unit: None,
            resolution: None,
            keep_case: false,
        }
    }

    /// Adds columns that are carried along and not modelled. Events that were pushed before are blank in them.
    pub fn keeping(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for name in columns {
            let mut column = [Labels::new(name.into(), true)];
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
        self.add(time.seconds(), number, cells.iter().map(|cell| cell.as_bytes()))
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
        self.finish(clock, &mut Vec::new())
    }

    /// The events from now on are from this file.
    pub(super) fn start_file(&mut self, name: &str) {
        self.files.push((name.into(), self.times.len()));
    }

    /// Adds an event whose cells have been checked.
    #[inline]
    pub(super) fn add<'a>(&mut self, time: f64, line: u32, cells: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        if self.times.len() == MAX_EVENTS {
            return Err(limits::too_many_events());
        }
        self.times.push(time);
        self.lines.push(line);
        Labels::push_row(&mut self.columns, cells)
    }

    pub(super) fn times(&self) -> &[f64] {
        &self.times
    }

    pub(super) fn modes(&self) -> &[Labels] {
        &self.columns[..self.modes]
    }

    pub(super) fn finish(mut self, clock: Clock, notes: &mut Vec<Note>) -> Result<EventLog> {
        if self.resolution.is_some_and(|step| !(step >= 0.0 && step.is_finite())) {
            return Err(Error::of(ErrorKind::InvalidSetting, "The resolution is no duration.").with_remedy(phrase![
                "Give one such as ",
                Setting::Resolution.to("5m"),
                ", or 0."
            ]));
        }
        let file = self.file_column();
        let kept = self.columns.split_off(self.modes).into_iter().map(Labels::into_kept).collect::<Result<_>>()?;
        let columns = self.columns.into_iter().map(|mode| mode.merge(self.keep_case, notes)).collect::<Result<_>>()?;
        let recorded = Recorded { clock, times: self.times, lines: self.lines, columns, resolution: self.resolution };
        EventLog::keeping(recorded, &Kept { columns: kept, file })
    }

    fn file_column(&self) -> Option<KeptColumn> {
        let ends = self.files.get(1..)?.iter().map(|file| file.1).chain([self.times.len()]);
        let mut ids = Vec::new();
        ends.zip(0..).for_each(|(end, id)| ids.resize(end, id));
        let values = self.files.iter().map(|file| file.0.clone()).collect();
        Some(KeptColumn { name: KeptColumn::FILE.into(), values, ids })
    }
}

impl fmt::Debug for LogBuilder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("LogBuilder").field("events", &self.times.len()).finish_non_exhaustive()
    }
}
