//! Taking newer events into a project.

use std::sync::Arc;

use super::Project;
use super::newer::Extended;
use crate::error::Result;
use crate::events::Time;
use crate::import::Source;
use crate::note::Note;
use crate::progress::Progress;
use crate::text;
use crate::train::Training;

/// A project with newer events taken in.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Update {
    /// The refitted project. With no new rows, its model is the one that was given.
    pub project: Project,
    /// The events that were taken in. Where totals were revised, it is by how many the events grew.
    pub new_events: usize,
    /// The events of the files that the project held already.
    pub already_held: usize,
    /// The rows of a table of counts that the files replaced.
    pub revised_totals: usize,
    /// Whether there is anything to save: rows were taken in, revised, or set aside for later.
    pub is_changed: bool,
    /// What was skipped, set aside or left out of the files.
    pub notes: Vec<Note>,
}

impl Project {
    /// Takes in the `newer` rows that this project does not hold, however late they are, and refits from the
    /// present model. Maps lie as they did, and clusters keep their names and change only on evidence.
    ///
    /// A few rows that are dated far after the rest are set aside, until an update reaches their time.
    pub fn update(&self, newer: impl IntoIterator<Item = impl Into<Source>>, progress: &Progress) -> Result<Update> {
        self.update_until(newer, None, progress)
    }

    /// As [`update`](Self::update). With `until`, it takes in every row before that time, and none from it on.
    pub fn update_until(
        &self,
        newer: impl IntoIterator<Item = impl Into<Source>>,
        until: Option<Time>,
        progress: &Progress,
    ) -> Result<Update> {
        let last = until.map(|until| Time::from(until.seconds().next_down()));
        let source = Source::all(newer);
        let origin = self.origin.clone().and(source.files());
        progress.track(|progress| {
            let Extended { dataset, new_events, already_held, revised, notes, .. } =
                self.dataset().with_newer(&source, last, &progress.part(0, 20))?;
            let update = |project, is_changed| Update {
                project,
                new_events,
                already_held,
                revised_totals: revised,
                is_changed,
                notes,
            };
            if Arc::ptr_eq(&dataset.log, &self.fit.log) {
                let is_changed = dataset.report != self.report;
                return Ok(update(Self { report: dataset.report, origin, ..self.clone() }, is_changed));
            }
            let first = progress.part(0, self.restarts);
            let fit = Training::update(&self.fit, dataset.log.clone(), &first)?.complete(&first)?;
            let project = Self { report: dataset.report, origin, ..self.with_fit(fit, self.restarts, progress)? };
            Ok(update(project, true))
        })
    }
}

pub(super) fn held_in_words(events: usize) -> Option<String> {
    (events > 0).then(|| format!("Left out {} that the project holds already.", text::counted(events, "event")))
}

impl Update {
    /// What was taken in and what was left out, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let taken = match self.new_events {
            0 if !self.is_changed => "The files hold no new event, so the project is as it was.".into(),
            events => format!("Took in {}.", text::counted(events, "event")),
        };
        let revised =
            (self.revised_totals > 0).then(|| format!("Revised {}.", text::counted(self.revised_totals, "total")));
        let remarks = [taken].into_iter().chain(revised).chain(held_in_words(self.already_held));
        remarks.chain(Note::for_scripts(&self.notes)).collect()
    }
}
