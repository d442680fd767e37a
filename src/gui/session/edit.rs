//! What the user can do to a session.

use std::path::PathBuf;

use super::{Choice, Look, MAX_PINS, Reveal, Session, Tab};
use crate::analysis::timeline::whole_period;
use crate::counts::Length;
use crate::gui::amendment::Amendment;
use crate::gui::job::{Job, Same};
use crate::gui::training::{Order, Stage, Start, Trained};
use crate::train::Settings;

/// The fits that "Would I get these clusters again?" compares.
pub(crate) const STABILITY_FITS: usize = 5;
/// The timeline shows this many of a revealed span's lengths on either side of it.
const SPAN_CONTEXT: f64 = 3.0;

#[derive(Debug, Clone)]
pub(crate) enum Edit {
    Settings(Settings),
    Tell(Order),
    /// Drops a run, and brings back the model from before it.
    Abandon,
    /// Changes the events, and trains on them.
    Amend(Amendment),
    TestStability,
    CancelStabilityTest,

    ChooseK(usize),
    Rename(usize, String),

    Reveal(Reveal),
    ShowMode(usize),
    Look(Look),
    /// Adds entities of the shown mode to the selection, or removes them if all are in it.
    Toggle(Vec<u32>),
    Pin,
    Unpin(usize),
    /// Holds the timeline's entry and span, to compare others with.
    Hold,
    /// Shows a range of recorded time on the timeline, or with `None` the whole period.
    ShowTimes(Option<[f64; 2]>),
    /// Marks a span where it lies, or takes the mark away.
    Mark(Option<[f64; 2]>),
    Forecast(Length),
    /// Sets the events of some files against what the log led one to expect.
    Check(Vec<PathBuf>),
    /// Adds the checked events to the project.
    TakeIn,
    /// Opens the card of one of the fit's events.
    ShowEvent(Option<u32>),
}

impl Session {
    pub fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::ShowTimes(Some(_)) => self.apply(edit),
            _ => self.step(|session| session.apply(edit)),
        }
    }

    /// An edit may name what an earlier one of the same frame took away. It then does nothing.
    fn apply(&mut self, edit: Edit) {
        let mode = self.focus.mode;
        match edit {
            Edit::Settings(settings) => self.settings = settings,
            Edit::Tell(order) => {
                self.run.take_if(|run| order == Order::Stop && run.live.stage == Stage::Preparing);
                self.run.iter_mut().for_each(|run| run.tell(order));
            }
            Edit::Abandon => self.run = None,
            Edit::Amend(amendment) if self.run.is_none() => {
                self.train(Start::Amended(amendment, self.settings.clone()))
            }
            Edit::Hold => self.focus.held = Some((self.focus.entry.clone(), self.span())),
            Edit::ShowMode(twin) if self.log().twin_mode(mode) == Some(twin) => {
                self.select(twin, self.in_twin(mode, &self.focus.selected, twin));
            }
            Edit::Look(look) => self.focus.look = look,
            Edit::TestStability => self.test_stability(),
            Edit::CancelStabilityTest => self.stability_test = None,
            Edit::ChooseK(k) if self.may_annotate() => self.choose_k(k),
            Edit::Rename(cluster, name) if self.may_annotate() && self.exists(mode, &Choice::Cluster(cluster)) => {
                self.annotations.rename(mode, cluster, &name);
            }
            Edit::Reveal(reveal) => self.reveal(reveal),
            Edit::ShowMode(other) if other != mode => {
                self.focus.mode = other;
                self.focus.selected = Choice::All;
            }
            Edit::Toggle(entities) if self.exists(mode, &Choice::of(entities.clone())) => self.toggle(&entities),
            Edit::Pin if self.focus.pins.len() < MAX_PINS && !self.focus.pins.contains(&self.focus.entry) => {
                self.focus.pins.push(self.focus.entry.clone());
            }
            Edit::Unpin(pin) if pin < self.focus.pins.len() => _ = self.focus.pins.remove(pin),
            Edit::ShowTimes(times) => self.show_times(times),
            Edit::Mark(span) => self.focus.marked = span,
            Edit::Forecast(horizon) => self.focus.horizon = Some(horizon),
            Edit::Check(files) => {
                self.focus.newer = Some(Same(files.into()));
                self.focus.tab = Tab::Newer;
            }
            Edit::TakeIn => {
                if let Some((files, snapshot)) =
                    self.focus.newer.clone().zip(self.snapshot()).filter(|_| self.run.is_none())
                {
                    self.train(Start::Updated(snapshot, files.0));
                }
            }
            Edit::ShowEvent(event) => self.show_event(event),
            Edit::Amend(_)
            | Edit::ChooseK(_)
            | Edit::Rename(..)
            | Edit::ShowMode(_)
            | Edit::Toggle(_)
            | Edit::Pin
            | Edit::Unpin(_) => {}
        }
    }

    /// Not while new clusters are on their way, which would lose the change.
    fn may_annotate(&self) -> bool {
        self.project().is_some() && self.stability_test.is_none()
    }

    fn exists(&self, mode: usize, choice: &Choice) -> bool {
        match choice {
            Choice::All => true,
            Choice::Cluster(i) => self.clusters(mode).is_some_and(|clusters| *i < clusters.k()),
            Choice::Entities(entities) => {
                entities.iter().all(|&entity| (entity as usize) < self.log().modes[mode].labels.len())
            }
        }
    }

    fn test_stability(&mut self) {
        let Some((snapshot, trained)) = self.snapshot().zip(self.trained.clone()).filter(|_| self.run.is_none()) else {
            return;
        };
        self.failure = None;
        self.stability_test = Some(Job::spawn(&self.ctx, move |progress| {
            let project = snapshot.annotated().with_restarts(STABILITY_FITS, progress)?;
            Trained::new(trained.data.clone(), project, progress)
        }));
    }

    fn choose_k(&mut self, k: usize) {
        let mode = self.focus.mode;
        let Some(clusters) = self.clusters(mode) else { return };
        let k = k.clamp(1, clusters.bic.len());
        if k != self.annotations.k(mode) {
            self.dissolve_clusters(mode);
            self.annotations.set_k(mode, k);
            self.regroup(mode);
        }
    }

    fn reveal(&mut self, reveal: Reveal) {
        let Reveal { tab, selected, entry, look, span } = reveal;
        let chosen = entry.iter().flat_map(|entry| entry.iter().enumerate());
        if !selected.iter().map(|(mode, choice)| (*mode, choice)).chain(chosen).all(|(k, one)| self.exists(k, one)) {
            return;
        }
        self.focus.tab = tab.unwrap_or(self.focus.tab);
        self.focus.look = look.unwrap_or(self.focus.look);
        if let Some((mode, choice)) = selected {
            self.select(mode, choice);
        }
        if let Some(entry) = entry {
            self.focus.entry = entry;
        }
        if let Some([start, end]) = span {
            let margin = SPAN_CONTEXT * (end - start);
            self.focus.marked = span;
            self.show_times(Some([start - margin, end + margin]));
        }
    }

    fn select(&mut self, mode: usize, choice: Choice) {
        self.focus.entry = self.entry_of([(mode, choice.clone())]);
        self.focus.mode = mode;
        self.focus.selected = choice;
        self.focus.event = None;
    }

    fn toggle(&mut self, entities: &[u32]) {
        let mode = self.focus.mode;
        let mut is_in = vec![false; self.shown_mode().labels.len()];
        if self.focus.selected != Choice::All {
            self.members(mode, &self.focus.selected).iter().for_each(|&entity| is_in[entity as usize] = true);
        }
        let adds = entities.iter().any(|&entity| !is_in[entity as usize]);
        entities.iter().for_each(|&entity| is_in[entity as usize] = adds);
        self.select(mode, Choice::of((0..).zip(is_in).filter_map(|(entity, is_in)| is_in.then_some(entity))));
    }

    fn show_event(&mut self, event: Option<u32>) {
        let events = self.project().map(|project| &project.fit.events);
        let time =
            events.zip(event).and_then(|(all, event)| Some(all.scale.to_recorded(*all.times().get(event as usize)?)));
        self.focus.event = time.and(event);
        let [start, end] = self.shown_times();
        if let Some(time) = time.filter(|time| !(start..=end).contains(time)) {
            self.show_times(Some([time - (end - start) / 2.0, time + (end - start) / 2.0]));
        }
    }

    /// Shows a range, moved into the period. One that is as long shows the whole period.
    pub(super) fn show_times(&mut self, times: Option<[f64; 2]>) {
        let [first, last] = whole_period(self.log());
        self.focus.times = times.and_then(|[start, end]| {
            // Shorter than this, a pixel would be finer than a time can be written.
            let length = (end - start).max(first.abs().max(last.abs()) * 1e-10);
            let start = (start.midpoint(end) - length / 2.0).min(last - length).max(first);
            (length < last - first).then_some([start, start + length])
        });
    }
}
