//! A log that has been read, to ask questions of or to fit.

use std::ops::Range;
use std::sync::Arc;

use super::Project;
use crate::analysis::compare::{self, Comparison};
use crate::error::Result;
use crate::events::{EventLog, Time};
use crate::import::{self, Import, ReadOptions, Recipe, Report, Source, TimeParser, TimeRules};
use crate::message::Face;
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::store::disk::Origin;
use crate::train::{self, Model, Settings};

/// An event log with the account of where it came from. It is cheap to clone, and can be fitted many times.
///
/// It is [read](Self::read) from a file or from [`Columns`](crate::Columns), or made [from](From) a log that is already in memory.
#[derive(Debug, Clone)]
pub struct Dataset {
    pub(crate) log: Arc<EventLog>,
    pub(crate) report: Report,
    pub(crate) options: ReadOptions,
    pub(crate) origin: Origin,
}

impl From<EventLog> for Dataset {
    fn from(log: EventLog) -> Self {
        let report = Report {
            file: import::IN_MEMORY.into(),
            rows_read: log.rows.len(),
            recipe: Recipe::of_log(&log),
            ..Report::default()
        };
        Self { log: Arc::new(log), report, options: ReadOptions::default(), origin: Origin::default() }
    }
}

impl From<Import> for Dataset {
    fn from(import: Import) -> Self {
        Self { log: Arc::new(import.log), report: import.report, options: import.options, origin: Origin::default() }
    }
}

impl Dataset {
    /// Reads a file, a table in memory or any other [`Source`], and keeps the account of how that went.
    pub fn read(source: impl Into<Source>, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        Self::from_source(&source.into(), options, progress)
    }

    fn from_source(source: &Source, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        let import = progress.track(|progress| import::read(source, options, progress))?;
        Ok(Self { origin: Origin::of_source(source), ..import.into() })
    }

    /// The events.
    pub fn log(&self) -> &EventLog {
        &self.log
    }

    /// From the first row to the end of the last one's step of the clock.
    pub fn period(&self) -> Range<Time> {
        let [start, end] = self.log.period_of_rows().map(|time| Time::new(self.log.clock, time));
        start..end
    }

    /// Reads a time of this log, such as `2024-03-02T16:00`, `2 March 2024` or one as its file writes them.
    /// A date is its midnight. Where the log has no dates, it is a number or a duration.
    pub fn time(&self, written: &str) -> Result<Time> {
        Ok(self.span_of(written)?.start)
    }

    /// The end of a time as it is written, so the next midnight for a date.
    pub fn end_of(&self, written: &str) -> Result<Time> {
        Ok(self.span_of(written)?.end)
    }

    fn span_of(&self, written: &str) -> Result<Range<Time>> {
        let clock = self.log.clock;
        // A number is in seconds, as every answer gives it, whatever the unit of the file.
        let rules = TimeRules { unit: None, ..self.report.recipe.times.clone() };
        let span = TimeParser::new(clock, &rules)?.parse(written)?;
        Ok(Time::new(clock, span.start)..Time::new(clock, span.end))
    }

    /// Reads several sources as one log, joined by the names of their columns. The path `-` is standard input.
    pub fn read_all(
        sources: impl IntoIterator<Item = impl Into<Source>>,
        options: &ReadOptions,
        progress: &Progress,
    ) -> Result<Self> {
        Self::read(Source::all(sources), options, progress)
    }

    /// The notes that bear on every answer: that many rows were skipped, and what was guessed or left out.
    pub fn caveats(&self) -> Vec<Note> {
        let alarm = self.report.alarm().map(|alarm| Note::new(NoteKind::Caution, alarm));
        alarm.into_iter().chain(self.notes().iter().filter(|note| note.kind() != NoteKind::Data).cloned()).collect()
    }

    /// The remarks on how the log was read, each with its kind and its remedy.
    pub fn notes(&self) -> &[Note] {
        &self.report.notes
    }

    /// What was guessed, skipped and found in reading: what `eventlens inspect --json` prints.
    pub fn inspection(&self) -> impl serde::Serialize + use<> {
        self.report.json(&self.log)
    }

    /// The same as text, with each setting as a face names it.
    pub fn worded(&self, face: Face) -> String {
        self.report.worded(&self.log, face)
    }

    /// Fits a model and clusters each mode.
    pub fn fit(&self, settings: &Settings, progress: &Progress) -> Result<Project> {
        progress.track(|progress| {
            let fit = train::fit(self.log.clone(), settings, &progress.part(0, settings.restarts));
            Project::new(fit.map_err(|error| error.in_file(&self.report.file))?, self, progress)
        })
    }

    /// Scores each of some models at each of some ranks on one split. The extended model is also fitted at rank 0.
    pub fn compare(
        &self,
        settings: &Settings,
        models: &[Model],
        ranks: &[usize],
        progress: &Progress,
    ) -> Result<Comparison> {
        let compared =
            progress.track(|progress| compare::compare(self.log.clone(), settings, models, ranks, progress, |_| {}));
        let mut comparison = compared.map_err(|error| error.in_file(&self.report.file))?;
        comparison.notes.splice(0..0, self.report.alarm());
        comparison.notes.extend(self.report.worded_notes());
        Ok(comparison)
    }
}

/// What `eventlens inspect` prints.
impl std::fmt::Display for Dataset {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.report.text(&self.log))
    }
}
