//! The questions that a program can ask of a dataset or a project, and the rows that they are about.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Dataset, Project};
use crate::analysis::findings::Findings;
use crate::counts::{Amounts, Forecast, ForecastOptions, LabelFilter, Length, Measure, Measured, Table, UnusualTimes};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{EventLog, Selection, Time};
use crate::import::Recipe;
use crate::message::{Setting, phrase};
use crate::progress::Progress;

/// Some rows of a [`Project`] or a [`Dataset`], to ask questions about. It starts as all of them, and a column that
/// is not narrowed is summed over.
///
/// Changes and forecasts are counted from the rows, so a dataset answers them with no training.
///
/// ```no_run
/// # let project = eventlens::Project::open("flights.eventlens")?;
/// let query = project.query().only("origin", ["La Guardia"])?.only_cluster("destination", 2)?;
/// let storm = project.time("2013-03-08")?..project.time("2013-03-09")?;
/// let by_hour = query.timeline(storm, 24)?;
/// let tomorrow = query.forecast(86_400.0)?;
/// # Ok::<(), eventlens::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Query<'a, Source = Project> {
    pub(super) source: &'a Source,
    pub(super) log: &'a EventLog,
    pub(super) recipe: &'a Recipe,
    pub(super) measure: Measure,
    pub(super) filter: Arc<LabelFilter>,
    pub(super) progress: Progress,
}

impl<Source> Clone for Query<'_, Source> {
    fn clone(&self) -> Self {
        Self { measure: self.measure.clone(), filter: self.filter.clone(), progress: self.progress.clone(), ..*self }
    }
}

impl Dataset {
    /// All the rows, to narrow down or to ask about.
    pub fn query(&self) -> Query<'_, Self> {
        Query::new(self, &self.log, &self.report.recipe)
    }
}

impl Project {
    /// All the rows, to narrow down or to ask about.
    pub fn query(&self) -> Query<'_> {
        Query::new(self, &self.fit.log, &self.report.recipe)
    }

    /// [`Query::findings`] for the `entries`, given as in [`Query::matching`]. So `&[]` is the whole log.
    pub fn findings(&self, entries: &[&str]) -> Result<Findings> {
        self.query().matching(entries)?.findings()
    }

    /// [`Query::forecast`] for the `entries`, given as in [`Query::matching`].
    pub fn forecast(&self, horizon_seconds: f64, entries: &[&str]) -> Result<Forecast> {
        self.query().matching(entries)?.forecast(horizon_seconds)
    }
}

impl<'a, Source> Query<'a, Source> {
    fn new(source: &'a Source, log: &'a EventLog, recipe: &'a Recipe) -> Self {
        Self { source, log, recipe, measure: Measure::Events, filter: Arc::default(), progress: Progress::new() }
    }

    /// Asks about a sum, a mean, a share or a ratio in place of the events. It bears on changes, forecasts, `why` and
    /// totals, and a forecast is only of events or of a sum.
    pub fn measure(self, measure: Measure) -> Self {
        Self { measure, ..self }
    }

    /// Keeps the rows that have one of these labels in a column. This replaces an earlier choice in that column.
    ///
    /// Names are matched as spelled or, failing that, in any letter case. The questions that need a model can be
    /// narrowed only in its modes.
    pub fn only(self, column: &str, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let table = Table::of(self.log);
        let column = table.column_named(column)?;
        let spelled = labels.into_iter().map(|label| Ok(table.label(table.label_named(column, label.as_ref())?)));
        Ok(self.narrowed(table.columns[column].name, spelled.collect::<Result<Vec<_>>>()?))
    }

    /// Keeps the rows named by `COLUMN=LABEL` terms, as `--entry` does. Terms for one column add up.
    pub fn matching(self, terms: &[impl AsRef<str>]) -> Result<Self> {
        let table = Table::of(self.log);
        let mut chosen = vec![Vec::new(); table.columns.len()];
        for term in terms {
            let (column, label) = table.split_term(term.as_ref())?;
            chosen[column].push(table.label(table.label_named(column, label)?));
        }
        let chosen = table.columns.iter().zip(chosen).filter(|(_, labels)| !labels.is_empty());
        Ok(chosen.fold(self, |query, (column, labels)| query.narrowed(column.name, labels)))
    }

    fn narrowed<'l>(self, column: &str, labels: impl IntoIterator<Item = &'l str>) -> Self {
        Self { filter: Arc::new(Arc::unwrap_or_clone(self.filter).with(column, labels)), ..self }
    }

    /// Lets another thread watch and cancel the work of answering.
    pub fn progress(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    /// Answers from the whole log's rows, and what each adds to the measure.
    pub(super) fn counting<T>(&self, answer: impl FnOnce(&Table, &Amounts, &Progress) -> Result<T>) -> Result<T> {
        let measured = Measured::over_time(&self.log.rows, self.recipe, &self.measure)?;
        let (table, _) = Table::measuring(self.log, &measured);
        self.progress.track(|progress| answer(&table, &measured.amounts, progress))
    }

    /// The events to expect after the end of the log.
    ///
    /// The horizon is in the log's own unit where it has no seconds. It is refused if it is finer
    /// than the log's clock or longer than the log.
    pub fn forecast(&self, horizon_seconds: f64) -> Result<Forecast> {
        self.forecast_with(&ForecastOptions::new(Length::Seconds(horizon_seconds)))
    }

    /// The same with a horizon in months, steps of a chosen length, or a row for each label of a column.
    pub fn forecast_with(&self, options: &ForecastOptions) -> Result<Forecast> {
        self.counting(|table, amounts, progress| {
            let by = options.by.as_ref().map(|name| table.column_named(name)).transpose()?;
            Forecast::new(table, amounts, &self.filter.rows(table), options, by, progress)
        })
    }
}

impl Query<'_> {
    /// Keeps the rows whose label in a mode belongs to a cluster. Clusters are numbered from 1.
    pub fn only_cluster(self, mode: &str, cluster: usize) -> Result<Self> {
        let index = self.source.mode_index(mode)?;
        let (mode, members) = (&self.log.modes[index], &self.source.cluster(index, cluster)?.members);
        Ok(self.narrowed(&mode.name, members.iter().map(|&entity| mode.labels[entity as usize].as_str())))
    }

    /// What tends to follow what and whether the model fits, for the whole log, and what was unusual
    /// among the selected rows.
    pub fn findings(&self) -> Result<Findings> {
        self.progress.track(|progress| {
            let changes = self.source.query().progress(&progress.part(0, 2)).changes()?;
            let unusual = UnusualTimes::among(&Table::of(self.log), &changes, &self.filter);
            Ok(Findings {
                among: self.filter.name(),
                ..Findings::new(&self.source.fit, unusual, &progress.part(1, 2))?
            })
        })
    }

    /// The selection, for a question that needs a rate for each chosen label.
    pub(super) fn known_selection(&self) -> Result<Selection> {
        let selection = self.filter.selection(self.log)?;
        for (index, mode) in self.log.modes.iter().enumerate().filter(|&(index, _)| !selection.has_all_of(index)) {
            let mut unknown = self.source.maps[index].entities()..mode.labels.len();
            if let Some(entity) = unknown.find(|&entity| selection.has(index, entity as u32)) {
                let label = &mode.labels[entity];
                let cause =
                    format!("\"{label}\" first appears among the held-out events, so this model does not know it.");
                return Err(Error::of(ErrorKind::Model, cause).with_remedy(phrase![
                    "Fit with ",
                    Setting::Holdout.to("0"),
                    "."
                ]));
            }
        }
        Ok(selection)
    }
}

/// The ends of a period in recorded time, with those of `whole` where it is open.
pub(super) fn bounds(period: impl RangeBounds<Time>, whole: [f64; 2]) -> [f64; 2] {
    let end = |bound: Bound<&Time>, open: f64| match bound {
        Bound::Included(time) | Bound::Excluded(time) => time.seconds(),
        Bound::Unbounded => open,
    };
    [end(period.start_bound(), whole[0]), end(period.end_bound(), whole[1])]
}

#[cfg(test)]
mod tests;
