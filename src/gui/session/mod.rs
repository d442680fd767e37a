//! An open log, and the window's three kinds of state about it.
//!
//! The model and the [`Results`] worked out from it never change. [`Annotations`] and the [`Focus`]
//! are small, change only through an [`Edit`], and can be undone.

mod annotations;
mod edit;
mod focus;
mod history;
mod look;
mod selected;

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::Context;

pub(crate) use self::annotations::{Annotations, Snapshot};
pub(crate) use self::edit::{Edit, STABILITY_FITS};
use self::focus::same_labels;
pub(crate) use self::focus::{Choice, Entry, Focus, Reveal, Tab};
use self::history::History;
pub(crate) use self::look::{Look, Placement};
use super::job::Job;
use super::results::Results;
use super::roster::Data;
use super::training::{Run, Start, Trained};
use crate::analysis::clusters::Clusters;
use crate::analysis::map::Map;
use crate::analysis::timeline::whole_period;
use crate::error::Error;
use crate::events::{EventLog, Mode, Selection};
use crate::import::Source;
use crate::project::Project;
use crate::store::disk::Origin;
use crate::text;
use crate::train::{Curves, Settings};

pub(crate) const MAX_PINS: usize = 4;

pub(crate) struct Session {
    ctx: Context,
    /// The events of the present model.
    pub data: Arc<Data>,
    /// Where the events came from, unless that was a project.
    pub source: Option<Source>,
    /// For the next fit.
    pub settings: Settings,
    pub run: Option<Run>,
    pub stability_test: Option<Job<Trained>>,
    /// Why the last run or test of stability failed.
    pub failure: Option<Error>,
    /// The project's file, and what it holds.
    pub saved: Option<(PathBuf, Snapshot)>,
    /// Whether something else has written to that file since.
    pub has_changed_on_disk: bool,
    origin: Origin,
    /// Whether it was opened from the file that keeps unsaved work.
    pub is_rescued: bool,
    trained: Option<Arc<Trained>>,
    /// Each mode's clusters at its chosen k, without names.
    groupings: Vec<Option<Arc<Clusters>>>,

    pub results: Results,
    pub annotations: Annotations,
    pub focus: Focus,
    history: History,
}

impl Session {
    pub fn new(ctx: &Context, data: Arc<Data>, source: Option<Source>, settings: Settings) -> Self {
        Self {
            ctx: ctx.clone(),
            focus: Focus::new(&data.log),
            groupings: vec![None; data.log.modes.len()],
            origin: source.as_ref().map(Origin::of_source).unwrap_or_default(),
            data,
            source,
            settings,
            run: None,
            stability_test: None,
            failure: None,
            saved: None,
            has_changed_on_disk: false,
            is_rescued: false,
            trained: None,
            results: Results::new(ctx),
            annotations: Annotations::default(),
            history: History::default(),
        }
    }

    /// On a project that was read from a file.
    pub fn of_project(ctx: &Context, path: PathBuf, trained: Trained) -> Self {
        let mut session = Self::new(ctx, trained.data.clone(), None, trained.project.fit.settings.clone());
        session.origin = trained.project.origin.clone();
        session.adopt(trained);
        session.saved = session.snapshot().map(|snapshot| (path, snapshot));
        session
    }

    pub fn log(&self) -> &Arc<EventLog> {
        &self.data.log
    }

    pub fn shown_mode(&self) -> &Mode {
        &self.log().modes[self.focus.mode]
    }

    /// The finished model, without the annotations. There is none to explore while another is trained.
    pub fn project(&self) -> Option<&Arc<Project>> {
        self.last_project().filter(|_| self.run.is_none())
    }

    /// The model that a run under way will replace, or else the present one.
    pub fn last_project(&self) -> Option<&Arc<Project>> {
        self.trained.as_ref().map(|trained| &trained.project)
    }

    /// What saving now would keep.
    pub fn snapshot(&self) -> Option<Snapshot> {
        Some(Snapshot { project: self.last_project()?.clone(), annotations: self.annotations.clone() })
    }

    /// All the files that the session has read, which none of its outputs may replace.
    pub fn inputs(&self) -> Origin {
        let checked = self.focus.newer.iter().flat_map(|files| files.0.iter());
        self.origin.clone().and_files_of(&self.data.options).and(checked)
    }

    pub fn look_at_disk(&mut self) {
        self.has_changed_on_disk = self.saved.as_ref().is_some_and(|(path, _)| self.origin.has_changed(path));
    }

    pub fn has_unsaved_project(&self) -> bool {
        self.snapshot().is_some_and(|now| self.saved.as_ref().is_none_or(|(_, saved)| *saved != now))
    }

    pub fn clusters(&self, mode: usize) -> Option<&Arc<Clusters>> {
        self.groupings[mode].as_ref().filter(|_| self.run.is_none())
    }

    fn maps(&self) -> &[Arc<Map>] {
        let live = self.run.as_ref().filter(|run| !run.is_amending).map(|run| &run.live.maps);
        live.or(self.trained.as_ref().map(|trained| &trained.maps)).map_or(&[], Vec::as_slice)
    }

    pub fn map(&self) -> Option<&Arc<Map>> {
        self.maps().get(self.focus.mode)
    }

    pub fn curves(&self) -> Option<&Curves> {
        self.run.as_ref().map(|run| &*run.live.curves).or(self.project().map(|project| &project.fit.curves))
    }

    pub fn members<'a>(&'a self, mode: usize, choice: &'a Choice) -> &'a [u32] {
        match choice {
            Choice::All => &self.data.rosters[mode].order,
            Choice::Cluster(i) => self.clusters(mode).map_or(&[], |clusters| &clusters.groups[*i].members),
            Choice::Entities(entities) => entities,
        }
    }

    pub fn cluster_of(&self, mode: usize, entity: u32) -> Option<usize> {
        self.clusters(mode)?.of_entity.get(entity as usize).map(|&cluster| cluster.into())
    }

    /// What the members table lists and the map keeps lit: an entity brings its cluster along.
    pub fn listed(&self) -> Choice {
        let cluster = self.focus.selected.single().and_then(|entity| self.cluster_of(self.focus.mode, entity));
        cluster.map_or_else(|| self.focus.selected.clone(), Choice::Cluster)
    }

    pub fn name(&self, mode: usize, choice: &Choice) -> String {
        let labels = &self.log().modes[mode];
        match (choice, self.members(mode, choice)) {
            (Choice::All, _) => format!("Any {}", labels.name),
            (&Choice::Cluster(i), _) => self.clusters(mode).map_or_else(String::new, |clusters| {
                self.annotations.name(mode, i).map_or_else(|| clusters.name(i, labels), String::from)
            }),
            (_, &[entity]) => labels.labels[entity as usize].clone(),
            (_, several) => format!("{} of {}", text::counted(several.len(), "entity"), labels.name),
        }
    }

    pub fn cluster_names(&self, mode: usize) -> Vec<String> {
        let k = self.clusters(mode).map_or(0, |clusters| clusters.k());
        (0..k).map(|cluster| self.name(mode, &Choice::Cluster(cluster))).collect()
    }

    pub fn entry_name(&self, entry: &Entry) -> String {
        let chosen = self.log().displayed_modes().filter(|(mode, _)| entry[*mode] != Choice::All);
        let names: Vec<_> = chosen.map(|(mode, _)| text::shortened(&self.name(mode, &entry[mode]), 48)).collect();
        if names.is_empty() { "All events".into() } else { names.join(" × ") }
    }

    pub fn selection(&self, entry: &Entry) -> Selection {
        let chosen = entry.iter().enumerate().filter(|(_, choice)| **choice != Choice::All);
        chosen.fold(Selection::all(entry.len()), |all, (mode, choice)| all.with(mode, self.members(mode, choice)))
    }

    /// The entry with some choices, and all of every other mode.
    pub fn entry_of(&self, choices: impl IntoIterator<Item = (usize, Choice)>) -> Entry {
        let mut entry = vec![Choice::All; self.log().modes.len()];
        choices.into_iter().for_each(|(mode, choice)| entry[mode] = choice);
        entry
    }

    /// The same entry with the choice of one mode moved to its twin, where one set of entities has two roles.
    pub fn other_role(&self, entry: &Entry) -> Option<Entry> {
        let [first, second] = self.log().same?;
        let (from, to) = match (&entry[first], &entry[second]) {
            (Choice::All, Choice::All) => return None,
            (_, Choice::All) => (first, second),
            (Choice::All, _) => (second, first),
            _ => return None,
        };
        let mut other = entry.clone();
        other[to] = Some(self.in_twin(from, &entry[from], to)).filter(|choice| *choice != Choice::All)?;
        other[from] = Choice::All;
        Some(other)
    }

    fn in_twin(&self, mode: usize, choice: &Choice, twin: usize) -> Choice {
        let modes = &self.log().modes;
        if *choice == Choice::All {
            Choice::All
        } else {
            same_labels(self.members(mode, choice), &modes[mode], &modes[twin])
        }
    }

    /// The span that the rows and a comparison are of: the marked one, or else the timeline's.
    pub fn span(&self) -> [f64; 2] {
        self.focus.marked.unwrap_or_else(|| self.shown_times())
    }

    pub fn shown_times(&self) -> [f64; 2] {
        self.focus.times.unwrap_or_else(|| whole_period(self.log()))
    }

    pub fn train(&mut self, start: Start) {
        self.leave_model();
        let maps = if matches!(start, Start::From(_)) { self.maps().to_vec() } else { Vec::new() };
        self.stability_test = None;
        self.failure = None;
        self.run = Some(Run::start(&self.ctx, self.data.clone(), start, maps, self.snapshot()));
    }

    /// Takes in what the workers have done.
    pub fn poll(&mut self) {
        let ended = self.run.as_mut().and_then(Run::poll).inspect(|_| self.run = None);
        match ended.or_else(|| Job::finish(&mut self.stability_test)) {
            Some(Ok(trained)) => self.adopt(trained),
            Some(Err(error)) => self.failure = Some(error),
            None => {}
        }
        self.note_gradual_change();
    }

    fn adopt(&mut self, trained: Trained) {
        self.step_to_model(|session| {
            session.leave_model();
            session.focus.carry_over(&session.data.log, &trained.data.log);
            if session.trained.is_none() && session.focus.tab == Tab::Map {
                session.focus.tab = Tab::Overview;
            }
            session.annotations = trained.annotations.clone();
            session.set_model(Some(Arc::new(trained)));
            session.show_times(session.focus.times);
        });
    }

    /// Takes from the focus all that has a meaning only in the present model.
    fn leave_model(&mut self) {
        (0..self.groupings.len()).for_each(|mode| self.dissolve_clusters(mode));
        self.focus.event = None;
    }

    /// Before a mode's clusters change, turns each choice of one into a choice of its members.
    fn dissolve_clusters(&mut self, mode: usize) {
        let groups = self.groupings[mode].as_ref().map_or(&[][..], |clusters| &clusters.groups);
        for choice in self.focus.entry_choices(mode) {
            if let Choice::Cluster(cluster) = *choice {
                *choice = Choice::of(groups[cluster].members.iter().copied());
            }
        }
        if mode == self.focus.mode && matches!(self.focus.selected, Choice::Cluster(_)) {
            self.focus.selected = Choice::All;
        }
    }

    /// Shows a model, whose annotations are already in place.
    fn set_model(&mut self, trained: Option<Arc<Trained>>) {
        if trained.as_ref().map(Arc::as_ptr) != self.trained.as_ref().map(Arc::as_ptr) {
            self.groupings.fill(None);
        }
        if let Some(trained) = &trained {
            self.data = trained.data.clone();
            if self.settings.chooses_rank() && trained.project.fit.settings.chooses_rank() {
                self.settings.rank = trained.project.fit.settings.rank;
            }
        }
        self.trained = trained;
        (0..self.groupings.len()).for_each(|mode| self.regroup(mode));
    }

    /// Brings a mode's clusters in line with its chosen k.
    fn regroup(&mut self, mode: usize) {
        let Some(found) = self.last_project().and_then(|project| project.clusters[mode].as_ref()) else { return };
        let k = self.annotations.k(mode);
        if self.groupings[mode].as_ref().is_none_or(|clusters| clusters.k() != k) {
            let mut clusters = found.clone();
            if clusters.k() != k {
                clusters.choose_k(k);
            }
            self.groupings[mode] = Some(Arc::new(clusters));
        }
    }
}
