//! A source before it is read, what a dataset knows of its reading, and the files that come of it.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Preview;
use crate::error::Result;
use crate::events::{Clock, Role, Time};
use crate::import::{self, ReadOptions, Source};
use crate::progress::Progress;
use crate::project::{Dataset, Project};
use crate::store::disk::{self, Found, Replace};

/// How a dataset was read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The rows that were read, filtered out and skipped.
    pub rows: [usize; 3],
    /// The columns that gave the times.
    pub time_columns: Vec<String>,
    /// One time as it is written, and as it was read.
    pub time_example: (String, String),
    /// What to show before all else, if many rows were skipped.
    pub alarm: Option<String>,
    /// The outside series that it has, by name.
    pub series: Vec<String>,
}

impl Source {
    /// Looks at the start of the table, and at the columns that reading would take from it.
    pub fn preview(&self, options: &ReadOptions, progress: &Progress) -> Result<Preview> {
        import::preview(self, options, progress)
    }
}

impl Dataset {
    /// The most columns that can be modes.
    pub const MOST_MODES: usize = crate::events::MAX_MODES;

    /// The name of its file, without folders.
    pub fn name(&self) -> &str {
        &self.report.file
    }

    /// The options that read it, with the guessed columns filled in and every later amendment.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// The account of its reading.
    pub fn reading(&self) -> Reading {
        let report = &self.report;
        Reading {
            rows: [report.rows_read, report.rows_filtered, report.rows_skipped()],
            time_columns: report.time_columns.clone(),
            time_example: report.time_example.clone(),
            alarm: report.alarm(),
            series: self.log.context.series.iter().map(|series| series.name.clone()).collect(),
        }
    }

    /// What its times mean.
    pub fn clock(&self) -> Clock {
        self.log.clock
    }

    /// The mode to show first: a handful of labels make a poor first sight.
    pub fn leading_mode(&self) -> &str {
        &self.log.modes[self.log.leading_mode()].name
    }

    /// Each mode's name and labels, in the order in which the modes were chosen.
    pub fn labelled_modes(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.log.displayed_modes().map(|(_, mode)| (mode.name.as_str(), &mode.labels[..]))
    }

    /// A mode's labels, in the order of their numbers. A column that is no mode has none.
    pub fn labels(&self, mode: &str) -> &[String] {
        self.log.mode_named(mode).map_or(&[], |mode| &self.log.modes[mode].labels)
    }

    /// The events of each of those.
    pub fn label_events(&self, mode: &str) -> Vec<usize> {
        let Ok(mode) = self.log.mode_named(mode) else { return Vec::new() };
        (0..self.log.modes[mode].labels.len()).map(|label| self.log.events_of(mode, label)).collect()
    }

    /// The other of two modes that draw on one set of labels, such as senders and receivers.
    pub fn twin_mode(&self, mode: &str) -> Option<&str> {
        Some(&self.log.modes[self.log.twin_mode(self.log.mode_named(mode).ok()?)?].name)
    }

    /// Every column that a measure can be taken from, and whether it holds numbers.
    pub fn measurable_columns(&self) -> Vec<(String, bool)> {
        let is_amount = |column: &crate::events::Column| column.role != Role::Mode && column.numbers().is_some();
        self.log.rows.columns.iter().map(|column| (column.name.clone(), is_amount(column))).collect()
    }

    /// The last day in the log of one of its holidays.
    pub fn last_holiday(&self, name: &str) -> Option<Range<Time>> {
        let days =
            self.log.context.holidays.iter().filter(|holiday| holiday.name == name).flat_map(|holiday| &holiday.days);
        let &day = days.rev().find(|day| (self.log.start()..self.log.end()).contains(day))?;
        Some(Time::from_unix(day)..Time::from_unix(day + crate::text::DAY))
    }

    /// The same events with only some labels of a mode or, with `keeps` false, without them.
    pub fn filtered(&self, mode: &str, labels: &BTreeSet<String>, keeps: bool) -> Result<Self> {
        let named = (0..).zip(self.labels(mode)).filter(|label| labels.contains(label.1));
        self.filtering(self.log.mode_named(mode)?, &named.map(|label| label.0).collect::<Vec<u32>>(), keeps)
    }

    /// The same, whose outputs may not replace some further files that were read.
    pub fn protecting(mut self, files: &[PathBuf]) -> Self {
        self.origin = self.origin.and(files);
        self
    }

    /// Writes a file of one's own as every export is written: in one step, never over an input, and no more readable
    /// than the files that it came from.
    pub fn write_file(
        &self,
        path: impl AsRef<Path>,
        replace: Replace,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let origin = self.origin.clone().and_files_of(&self.options);
        disk::check(path.as_ref(), &origin, replace, || Found::Foreign)?;
        disk::write(path.as_ref(), &origin, fill)
    }

    /// Whether something else has written to a project's file since a project of these events was opened from it or
    /// saved to it.
    pub fn has_changed_on_disk(&self, path: impl AsRef<Path>) -> bool {
        self.origin.has_changed(path.as_ref())
    }
}

impl Project {
    /// [`Dataset::protecting`] for a project.
    pub fn protecting(mut self, files: &[PathBuf]) -> Self {
        self.origin = self.origin.and(files);
        self
    }
}
