//! Newer events: checking them against a project, and taking them in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::newer::Extended;
use crate::analysis::check::Check;
use crate::analysis::stability::turned_onto;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Time;
use crate::note::Note;
use crate::progress::Progress;
use crate::text;
use crate::train::Training;

/// A project with newer events taken in.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Update {
    /// The refitted project. With no new events, it is the one that was given.
    pub project: Project,
    /// The events that were taken in.
    pub new_events: usize,
    /// The events of the files that the project held already.
    pub already_held: usize,
    /// What was skipped or left out of the files.
    pub notes: Vec<Note>,
}

fn paths(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    files.into_iter().map(|path| path.as_ref().into()).collect()
}

impl Project {
    /// Sets the events of `files` against what this project expected. They are read as its own file was, and
    /// those that it holds already are not counted.
    ///
    /// The period ends with the last of them or, so that a silence at the end counts too, just before `until`.
    pub fn check(
        &self,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
        until: Option<Time>,
        progress: &Progress,
    ) -> Result<Check> {
        let end = self.period().end;
        if let Some(until) = until.filter(|&until| until <= end || !until.seconds().is_finite()) {
            let problem = format!("There is nothing to check until {until}, since the project runs to {end}.");
            return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Give a later time."));
        }
        let last = until.map(|until| Time::from(until.seconds().next_down()));
        progress.track(|progress| {
            let newer = self.dataset().with_newer(&paths(files), last, &progress.part(0, 2))?;
            let until = until.map(Time::seconds);
            let mut check = Check::new(&self.fit, &newer.dataset.log, newer.already_held, until, &progress.part(1, 2))?;
            check.notes.extend(held_in_words(newer.already_held));
            check.notes.extend(Note::for_scripts(&newer.notes));
            Ok(check)
        })
    }

    /// Takes in the events of `files` that this project does not hold, and refits from the present model.
    /// Clusters keep their names, and maps the way that they lie.
    pub fn update(&self, files: impl IntoIterator<Item = impl AsRef<Path>>, progress: &Progress) -> Result<Update> {
        progress.track(|progress| {
            let Extended { dataset, new_events, already_held, notes } =
                self.dataset().with_newer(&paths(files), None, &progress.part(0, 20))?;
            if new_events == 0 {
                return Ok(Update { project: self.clone(), new_events, already_held, notes });
            }
            let first = progress.part(0, self.restarts);
            let fit = Training::update(&self.fit, dataset.log.clone(), &first)?.complete(&first)?;
            let unclustered = Self { fit: Arc::new(fit), report: dataset.report, ..self.clone() };
            let mut project = unclustered.clustered(self.restarts, progress, |mode, map| {
                turned_onto(map, &self.maps[mode], &self.fit.log.modes[mode].counts)
            })?;
            project.inherit_cluster_counts(self);
            project.inherit_names(self);
            Ok(Update { project, new_events, already_held, notes })
        })
    }

    /// Keeps the number of clusters wherever the user chose it, or named one of them.
    fn inherit_cluster_counts(&mut self, earlier: &Project) {
        let both = self.clusters.iter_mut().zip(&earlier.clusters);
        for (clusters, old) in both.filter_map(|(clusters, old)| clusters.as_mut().zip(old.as_ref())) {
            if old.k() != old.best_k || old.groups.iter().any(|group| group.name.is_some()) {
                clusters.choose_k(old.k());
            }
        }
    }
}

fn held_in_words(events: usize) -> Option<String> {
    (events > 0).then(|| format!("Left out {} that the project holds already.", text::counted(events, "event")))
}

impl Update {
    /// What was taken in and what was left out, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let taken = match self.new_events {
            0 => "The files hold no new event, so the project is as it was.".into(),
            events => format!("Took in {}.", text::counted(events, "event")),
        };
        [taken].into_iter().chain(held_in_words(self.already_held)).chain(Note::for_scripts(&self.notes)).collect()
    }
}
