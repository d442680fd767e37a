//! The questions that a program can ask of a project, and the entries that they are about.

use std::ops::{Bound, RangeBounds};

use super::Project;
use crate::analysis::findings::Findings;
use crate::analysis::forecast::{Forecast, ForecastOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Selection, Time};
use crate::message::{Setting, phrase};
use crate::progress::Progress;

/// Some of a project's entries, to ask questions about. It starts as all of them, and a mode that is
/// not narrowed is summed over.
///
/// ```no_run
/// # let project = eventlens::Project::open("flights.eventlens")?;
/// let query = project.query().only("origin", ["La Guardia"])?.only_cluster("destination", 2)?;
/// let storm = project.time("2013-03-08")?..project.time("2013-03-09")?;
/// let by_hour = query.timeline(storm, 24)?;
/// let tomorrow = query.forecast(86_400.0)?;
/// # Ok::<(), eventlens::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Query<'a> {
    pub(super) project: &'a Project,
    pub(super) selection: Selection,
    pub(super) progress: Progress,
}

impl Project {
    /// All the entries, to narrow down or to ask about.
    pub fn query(&self) -> Query<'_> {
        Query { project: self, selection: Selection::all(self.fit.log.modes.len()), progress: Progress::new() }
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

impl Query<'_> {
    /// Keeps the entries that have one of these labels in a mode. This replaces an earlier choice in that mode.
    ///
    /// Names are matched as spelled or, failing that, in any letter case.
    pub fn only(self, mode: &str, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mode = self.project.mode_index(mode)?;
        let entities = labels.into_iter().map(|label| self.project.entity_index(mode, label.as_ref()));
        let entities: Vec<u32> = entities.collect::<Result<_>>()?;
        Ok(Self { selection: self.selection.with(mode, &entities), ..self })
    }

    /// Keeps the entries whose label in a mode belongs to a cluster. Clusters are numbered from 1.
    pub fn only_cluster(self, mode: &str, cluster: usize) -> Result<Self> {
        let mode = self.project.mode_index(mode)?;
        let members = &self.project.cluster(mode, cluster)?.members;
        Ok(Self { selection: self.selection.with(mode, members), ..self })
    }

    /// Keeps the entries named by `MODE=LABEL` terms, as `--entry` does. Terms for one mode add up.
    pub fn matching(mut self, terms: &[impl AsRef<str>]) -> Result<Self> {
        let project = self.project;
        let mut chosen = vec![Vec::new(); project.fit.log.modes.len()];
        for term in terms.iter().map(AsRef::as_ref) {
            // A mode's name may hold an `=` too.
            let mut splits = term.match_indices('=').map(|(at, _)| (&term[..at], &term[at + 1..]));
            let Some((mode, label)) = splits.find_map(|(name, label)| Some((project.mode_index(name).ok()?, label)))
            else {
                let names = project.modes().join(", ");
                return Err(Error::of(ErrorKind::NotFound, format!("\"{term}\" names no mode."))
                    .with_remedy(format!("Write MODE=LABEL, with one of: {names}.")));
            };
            chosen[mode].push(project.entity_index(mode, label)?);
        }
        for (mode, entities) in chosen.iter().enumerate().filter(|(_, entities)| !entities.is_empty()) {
            self.selection = self.selection.with(mode, entities);
        }
        Ok(self)
    }

    /// Lets another thread watch and cancel the work of answering.
    pub fn progress(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    /// What tends to follow what and whether the model fits, for the whole log, and what was unusual
    /// among the selected entries.
    pub fn findings(&self) -> Result<Findings> {
        self.progress.track(|progress| Findings::new(&self.project.fit, self.known_selection()?, progress))
    }

    /// The events to expect after the end of the log.
    ///
    /// The horizon is in the log's own unit where it has no seconds. It is refused if it is finer
    /// than the log's clock or longer than the log.
    pub fn forecast(&self, horizon_seconds: f64) -> Result<Forecast> {
        let selection = self.known_selection()?;
        self.progress.track(|progress| Forecast::new(&self.project.fit, selection, horizon_seconds, progress))
    }

    /// The same with a horizon in months, steps of a chosen length, or a row for each entity of a mode.
    pub fn forecast_with(&self, options: &ForecastOptions) -> Result<Forecast> {
        let selection = self.known_selection()?;
        self.progress.track(|progress| Forecast::with(&self.project.fit, selection, options, progress))
    }

    /// The selection, for a question that needs a rate for each chosen label.
    pub(super) fn known_selection(&self) -> Result<&Selection> {
        let modes = self.project.fit.log.modes.iter().enumerate();
        for (index, mode) in modes.filter(|&(index, _)| !self.selection.has_all_of(index)) {
            let mut unknown = self.project.maps[index].entities()..mode.labels.len();
            if let Some(entity) = unknown.find(|&entity| self.selection.has(index, entity as u32)) {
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
        Ok(&self.selection)
    }

    /// The ends of a period in recorded time, with those of `whole` where it is open.
    pub(super) fn bounds(&self, period: impl RangeBounds<Time>, whole: [f64; 2]) -> [f64; 2] {
        let end = |bound: Bound<&Time>, open: f64| match bound {
            Bound::Included(time) | Bound::Excluded(time) => time.seconds(),
            Bound::Unbounded => open,
        };
        [end(period.start_bound(), whole[0]), end(period.end_bound(), whole[1])]
    }
}
