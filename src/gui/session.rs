//! An open log, its model, and what the user has chosen in them.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::Context;

use super::job::Job;
use super::roster::Data;
use super::training::{Order, Run, Stage, Start, Trained};
use crate::analysis::clusters::Clusters;
use crate::analysis::map::Map;
use crate::analysis::timeline::whole_period;
use crate::error::Error;
use crate::events::{EventLog, Mode, Selection};
use crate::import::Source;
use crate::project::Project;
use crate::text;
use crate::train::{Curves, Settings};

pub(crate) const MAX_PINS: usize = 4;
/// The fits that "Would I get these clusters again?" compares.
pub(crate) const STEADYING_FITS: usize = 5;

/// Some entities of one mode.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Choice {
    All,
    Cluster(usize),
    /// Never empty.
    Entities(Arc<[u32]>),
}

/// A choice for each mode.
pub(crate) type Entry = Vec<Choice>;

impl Choice {
    pub fn one(entity: u32) -> Self {
        Self::Entities([entity].into())
    }

    pub fn single(&self) -> Option<u32> {
        match self {
            Self::Entities(entities) if entities.len() == 1 => Some(entities[0]),
            _ => None,
        }
    }
}

/// What the user can do to a session.
#[derive(Debug, Clone)]
pub(crate) enum Edit {
    Settings(Settings),
    Tell(Order),
    /// Drops a run, and brings back the model from before it.
    Abandon,
    ShowMode(usize),
    /// Selects in a mode, and shows that mode.
    Select(usize, Choice),
    /// Adds entities of the shown mode to the selection, or removes them if all are in it.
    Toggle(Vec<u32>),
    ChooseK(usize),
    Rename(usize, String),
    Steady,
    CancelSteadying,
    ShowEntry(Entry),
    Pin,
    Unpin(usize),
    /// Shows a range of recorded time on the timeline, or with `None` the whole period.
    ShowTimes(Option<[f64; 2]>),
    /// Forecasts so far ahead on the timeline, or not at all.
    Forecast(Option<f64>),
    /// Opens the card of one of the fit's events.
    ShowEvent(Option<u32>),
}

pub(crate) struct Session {
    pub data: Arc<Data>,
    /// Where the events came from, unless that was a project.
    pub source: Option<Source>,
    /// For the next fit.
    pub settings: Settings,
    pub run: Option<Run>,
    pub steadying: Option<Job<Trained>>,
    /// Why the last run or steadying failed.
    pub failure: Option<Error>,
    /// The project's file, and what it holds.
    pub saved: Option<(PathBuf, Arc<Project>)>,
    trained: Option<Trained>,

    /// The mode that the map and the clusters show, and that `selected` is of.
    pub mode: usize,
    pub selected: Choice,
    pub entry: Entry,
    pub pins: Vec<Entry>,
    pub times: Option<[f64; 2]>,
    pub event: Option<u32>,
    horizon: Option<f64>,
}

impl Session {
    pub fn new(data: Arc<Data>, source: Option<Source>, settings: Settings, trained: Option<Trained>) -> Self {
        // A map of a handful of entities makes a poor first sight.
        let modes = || data.log.displayed_modes();
        let first =
            modes().find(|(_, mode)| mode.labels.len() >= 20).or(modes().max_by_key(|(_, mode)| mode.labels.len()));
        Self {
            mode: first.map_or(0, |(index, _)| index),
            selected: Choice::All,
            entry: vec![Choice::All; data.log.modes.len()],
            pins: Vec::new(),
            times: None,
            event: None,
            horizon: None,
            run: None,
            steadying: None,
            failure: None,
            saved: None,
            data,
            source,
            settings,
            trained,
        }
    }

    pub fn log(&self) -> &Arc<EventLog> {
        &self.data.log
    }

    pub fn shown_mode(&self) -> &Mode {
        &self.log().modes[self.mode]
    }

    /// The finished model. There is none to explore while another is trained.
    pub fn project(&self) -> Option<&Arc<Project>> {
        self.last_project().filter(|_| self.run.is_none())
    }

    /// The model that a run under way will replace, or else the present one.
    pub fn last_project(&self) -> Option<&Arc<Project>> {
        self.trained.as_ref().map(|trained| &trained.project)
    }

    pub fn clusters(&self, mode: usize) -> Option<&Clusters> {
        self.project()?.clusters[mode].as_ref()
    }

    fn maps(&self) -> &[Arc<Map>] {
        let live = self.run.as_ref().map(|run| &run.live.maps);
        live.or(self.trained.as_ref().map(|trained| &trained.maps)).map_or(&[], Vec::as_slice)
    }

    pub fn map(&self) -> Option<&Arc<Map>> {
        self.maps().get(self.mode)
    }

    pub fn curves(&self) -> Option<&Curves> {
        self.run.as_ref().map(|run| &*run.live.curves).or(self.project().map(|project| &project.fit.curves))
    }

    pub fn has_unsaved_project(&self) -> bool {
        self.last_project().is_some_and(|now| self.saved.as_ref().is_none_or(|(_, saved)| !Arc::ptr_eq(saved, now)))
    }

    pub fn has_cluster_names(&self) -> bool {
        let all = self.last_project().into_iter().flat_map(|project| project.clusters.iter().flatten());
        all.flat_map(|clusters| &clusters.groups).any(|cluster| cluster.name.is_some())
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
        let cluster = self.selected.single().and_then(|entity| self.cluster_of(self.mode, entity));
        cluster.map_or_else(|| self.selected.clone(), Choice::Cluster)
    }

    pub fn name(&self, mode: usize, choice: &Choice) -> String {
        let labels = &self.log().modes[mode];
        match (choice, self.members(mode, choice)) {
            (Choice::All, _) => format!("Any {}", labels.name),
            (Choice::Cluster(i), _) => self.clusters(mode).map(|all| all.name(*i, labels)).unwrap_or_default(),
            (_, &[entity]) => labels.labels[entity as usize].clone(),
            (_, several) => format!("{} of {}", text::counted(several.len(), "entity"), labels.name),
        }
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
        let mut entry = vec![Choice::All; self.entry.len()];
        choices.into_iter().for_each(|(mode, choice)| entry[mode] = choice);
        entry
    }

    pub fn shown_times(&self) -> [f64; 2] {
        self.times.unwrap_or_else(|| self.period())
    }

    /// How far ahead the timeline forecasts.
    pub fn horizon(&self) -> Option<f64> {
        self.horizon.filter(|_| self.project().is_some())
    }

    /// All that the timeline can show: the log, and a forecast after it.
    fn period(&self) -> [f64; 2] {
        let [first, last] = whole_period(self.log());
        [first, last + self.horizon().unwrap_or(0.0)]
    }

    pub fn train(&mut self, ctx: &Context, start: Start) {
        (0..self.entry.len()).for_each(|mode| self.forget_clusters(mode));
        let maps = if matches!(start, Start::From(_)) { self.maps().to_vec() } else { Vec::new() };
        (self.steadying, self.failure, self.event) = (None, None, None);
        self.run = Some(Run::start(ctx, self.data.clone(), start, maps));
    }

    /// Takes in what the workers have done.
    pub fn poll(&mut self) {
        let ended = self.run.as_mut().and_then(Run::poll).inspect(|_| self.run = None);
        match ended.or_else(|| Job::finish(&mut self.steadying)) {
            Some(Ok(trained)) => {
                (0..self.entry.len()).for_each(|mode| self.forget_clusters(mode));
                self.trained = Some(trained);
            }
            Some(Err(error)) => self.failure = Some(error),
            None => {}
        }
    }

    /// Before a mode's clusters change, turns each choice of one into a choice of its members.
    fn forget_clusters(&mut self, mode: usize) {
        let members = |choice: &Choice| match (choice, self.members(mode, choice)) {
            (Choice::Cluster(_), []) => Choice::All,
            (Choice::Cluster(_), members) => Choice::Entities(members.into()),
            _ => choice.clone(),
        };
        let kept: Vec<Choice> = self.pins.iter().chain([&self.entry]).map(|entry| members(&entry[mode])).collect();
        self.pins.iter_mut().chain([&mut self.entry]).zip(kept).for_each(|(entry, choice)| entry[mode] = choice);
        if mode == self.mode && matches!(self.selected, Choice::Cluster(_)) {
            self.selected = Choice::All;
        }
    }

    /// The shown mode's clusters, if the user may change them now.
    fn clusters_mut(&mut self) -> Option<&mut Clusters> {
        let trained = self.trained.as_mut().filter(|_| self.run.is_none() && self.steadying.is_none())?;
        Arc::make_mut(&mut trained.project).clusters[self.mode].as_mut()
    }

    fn exists(&self, mode: usize, choice: &Choice) -> bool {
        !matches!(choice, Choice::Cluster(i) if self.clusters(mode).is_none_or(|clusters| *i >= clusters.k()))
    }

    pub fn edit(&mut self, ctx: &Context, edit: Edit) {
        match edit {
            Edit::Settings(settings) => self.settings = settings,
            Edit::Tell(order) => {
                self.run.take_if(|run| order == Order::Stop && run.live.stage == Stage::Preparing);
                self.run.iter_mut().for_each(|run| run.tell(order));
            }
            Edit::Abandon => self.run = None,
            Edit::ShowMode(mode) if mode != self.mode => (self.mode, self.selected) = (mode, Choice::All),
            Edit::Select(mode, choice) if self.exists(mode, &choice) => self.select(mode, choice),
            Edit::Toggle(entities) => self.toggle(&entities),
            Edit::ChooseK(k) => {
                if self.clusters(self.mode).is_some_and(|clusters| clusters.k() != k) {
                    self.forget_clusters(self.mode);
                    self.clusters_mut().into_iter().for_each(|clusters| clusters.choose_k(k));
                }
            }
            Edit::Rename(cluster, name) if self.exists(self.mode, &Choice::Cluster(cluster)) => {
                self.clusters_mut().into_iter().for_each(|clusters| clusters.rename(cluster, name.clone()));
            }
            Edit::Steady => {
                let Some(project) = self.project().cloned() else { return };
                let maps = self.maps().to_vec();
                let steady =
                    move |progress: &_| Ok(Trained::new(project.with_restarts(STEADYING_FITS, progress)?, &maps));
                (self.steadying, self.failure) = (Some(Job::spawn(ctx, steady)), None);
            }
            Edit::CancelSteadying => self.steadying = None,
            Edit::ShowEntry(entry) if entry.iter().enumerate().all(|(mode, choice)| self.exists(mode, choice)) => {
                self.entry = entry;
            }
            Edit::Pin if self.pins.len() < MAX_PINS && !self.pins.contains(&self.entry) => {
                self.pins.push(self.entry.clone())
            }
            Edit::Unpin(pin) if pin < self.pins.len() => _ = self.pins.remove(pin),
            Edit::ShowTimes(times) => self.times = times.and_then(|times| self.within_period(times)),
            Edit::Forecast(horizon) => {
                self.horizon = horizon;
                let end = self.period()[1];
                let times = horizon.map(|horizon| [end - 4.0 * horizon, end]).or(self.times);
                self.times = times.and_then(|times| self.within_period(times));
            }
            Edit::ShowEvent(event) => self.show_event(event),
            // These named something that an earlier action of the same frame took away.
            Edit::ShowMode(_)
            | Edit::Select(..)
            | Edit::Rename(..)
            | Edit::ShowEntry(_)
            | Edit::Pin
            | Edit::Unpin(_) => {}
        }
    }

    fn select(&mut self, mode: usize, choice: Choice) {
        let busiest =
            (choice != Choice::All).then(|| self.data.rosters[mode].busiest_entry(self.members(mode, &choice)));
        let entities = busiest.flatten().map_or(&[][..], |entry| self.log().entries.get(entry));
        self.entry = self.entry_of(entities.iter().map(|&entity| Choice::one(entity)).enumerate());
        (self.mode, self.selected, self.event) = (mode, choice, None);
    }

    fn toggle(&mut self, entities: &[u32]) {
        let mut is_in = vec![false; self.shown_mode().labels.len()];
        if self.selected != Choice::All {
            self.members(self.mode, &self.selected).iter().for_each(|&entity| is_in[entity as usize] = true);
        }
        let adds = entities.iter().any(|&entity| !is_in[entity as usize]);
        entities.iter().for_each(|&entity| is_in[entity as usize] = adds);
        let chosen: Arc<[u32]> = (0..).zip(is_in).filter_map(|(entity, is_in)| is_in.then_some(entity)).collect();
        self.select(self.mode, if chosen.is_empty() { Choice::All } else { Choice::Entities(chosen) });
    }

    fn show_event(&mut self, event: Option<u32>) {
        let events = self.project().map(|project| &project.fit.events);
        let time =
            events.zip(event).and_then(|(all, event)| Some(all.scale.to_recorded(*all.times().get(event as usize)?)));
        self.event = time.and(event);
        let [start, end] = self.shown_times();
        if let Some(time) = time.filter(|time| !(start..=end).contains(time)) {
            self.times = self.within_period([time - (end - start) / 2.0, time + (end - start) / 2.0]);
        }
    }

    /// Moves a range into the period, or gives `None` if it is as long.
    fn within_period(&self, [start, end]: [f64; 2]) -> Option<[f64; 2]> {
        let [first, last] = self.period();
        // Shorter than this, a pixel would be finer than a time can be written.
        let length = (end - start).max(first.abs().max(last.abs()) * 1e-10);
        let start = (start.midpoint(end) - length / 2.0).min(last - length).max(first);
        (length < last - first).then_some([start, start + length])
    }
}
