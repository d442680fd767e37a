//! What the user knows about a log besides its rows, added without reading it again.

use std::ops::Range;
use std::sync::Arc;

use super::Dataset;
use crate::error::Result;
use crate::events::{EventLog, Time};
use crate::import::{ReadOptions, Source, context};
use crate::progress::Progress;

impl Dataset {
    /// The same events without those in `span`, which counts as not observed from now on.
    pub fn excluding(&self, span: Range<Time>) -> Result<Self> {
        let unit = self.options.time_unit.filter(|_| self.log.clock == crate::events::Clock::Elapsed);
        let [from, to] = [span.start, span.end].map(|time| self.log.clock.iso(time.seconds()));
        // A bare number would be in the column's unit.
        let suffix = if unit.is_some() { "s" } else { "" };
        self.amended(ReadOptions { exclude: vec![format!("{from}{suffix}..{to}{suffix}")], ..self.unamended() })
    }

    /// The same events with the label `old` of a mode replaced by `new`, as after a rename.
    pub fn merging(&self, mode: &str, old: &str, new: &str) -> Result<Self> {
        self.amended(ReadOptions { merge: vec![format!("{mode}={old}={new}")], ..self.unamended() })
    }

    /// The same events with the holidays of a place in [`holiday_places`](Self::holiday_places), or of a
    /// file of dates with names. They replace any earlier ones.
    pub fn with_holidays(&self, place_or_file: &str) -> Result<Self> {
        self.without_holidays().amended(ReadOptions { holidays: Some(place_or_file.into()), ..self.unamended() })
    }

    /// The same events with no holidays.
    pub fn without_holidays(&self) -> Self {
        let mut dataset = self.clone();
        dataset.log_mut().context.holidays.clear();
        dataset.options.holidays = None;
        dataset
    }

    /// The same events with the columns of numbers in a table as outside series. They replace earlier ones
    /// of the same name. The table's column of times is guessed unless `time_column` names it.
    pub fn with_series(&self, table: impl Into<Source>, time_column: Option<&str>) -> Result<Self> {
        let amendments = ReadOptions { series_time: time_column.map(Into::into), ..self.unamended() };
        match table.into() {
            Source::Path(file) => self.amended(ReadOptions { series: vec![file], ..amendments }),
            source => {
                let mut dataset = self.clone();
                let notes =
                    context::add_series(dataset.log_mut(), &source, &mut Vec::new(), &amendments, &Progress::new())?;
                dataset.report.notes.extend(notes);
                Ok(dataset)
            }
        }
    }

    /// The same events with no outside series.
    pub fn without_series(&self) -> Self {
        let mut dataset = self.clone();
        dataset.log_mut().context.series.clear();
        dataset.options.series.clear();
        dataset.options.series_time = None;
        dataset
    }

    /// The codes of the countries (ISO 3166, such as `DE`) and regions (`DE-BY`) whose holidays are built in.
    pub fn holiday_places() -> Vec<&'static str> {
        context::holiday_places()
    }

    fn log_mut(&mut self) -> &mut EventLog {
        Arc::make_mut(&mut self.log)
    }

    /// The options that say how times and labels are written, without the amendments that were made.
    fn unamended(&self) -> ReadOptions {
        let ReadOptions { date_order, time_unit, time_zone, keep_case, .. } = self.options.clone();
        ReadOptions { date_order, time_unit, time_zone, keep_case, ..ReadOptions::default() }
    }

    /// Records the amendments among the options too, so that the command line makes the same log.
    fn amended(&self, amendments: ReadOptions) -> Result<Self> {
        let mut dataset = self.clone();
        let Self { log, report, options, .. } = &mut dataset;
        context::amend(Arc::make_mut(log), report, &amendments, &Progress::new())?;
        options.exclude.extend(amendments.exclude);
        options.merge.extend(amendments.merge);
        options.holidays = amendments.holidays.or(options.holidays.take());
        options.series.retain(|file| !amendments.series.contains(file));
        options.series.extend(amendments.series);
        options.series_time = amendments.series_time.or(options.series_time.take());
        Ok(dataset)
    }
}
