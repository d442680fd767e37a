//! What the user can do to a session.

use std::path::PathBuf;

use eventlens::explore::{Baseline, Look, Pick, Selection};
use eventlens::{Length, Measure, Project, Result, Settings, Time};

use super::{MAX_PINS, Session, Tab};
use crate::gui::amendment::Amendment;
use crate::gui::job::{Job, Same};
use crate::gui::training::{Order, Stage, Start, Trained};

/// The fits that "Would I get these clusters again?" compares.
pub(crate) const STABILITY_FITS: usize = 5;
/// A revealed span that is a smaller part of the timeline is zoomed in on.
const LEAST_SEEN: f64 = 1.0 / 150.0;
/// The timeline then shows this many of its lengths on either side of it.
const SPAN_CONTEXT: f64 = 14.0;

#[derive(Debug, Clone)]
pub(crate) enum Edit {
    Settings(Settings),
    Tell(Order),
    /// Drops a run, and brings back the model from before it.
    Abandon,
    Amend(Amendment),
    TestStability,
    CancelStabilityTest,
    DismissFailure,
    ChooseK(usize),
    /// A cluster of the shown mode, by its place.
    Rename(usize, String),
    Show(Tab),
    Measure(Measure),
    Select(Selection),
    /// Selects, brings the span into view, and goes to a tab.
    Reveal(Selection, Tab),
    /// Adds picks to the selection.
    Narrow(Vec<Pick>),
    /// Puts a pick in place of those in its column, and shows that column if it is a mode.
    Choose(Pick),
    /// Drops the picks in the shown mode.
    ChooseNone,
    /// Adds a label of the shown mode to those that are picked, or takes it from them.
    Toggle(String),
    /// Marks a span where it lies, or takes the mark away.
    Mark(Option<[f64; 2]>),
    ShowMode(usize),
    /// Goes to the map of a mode.
    ShowMap(String),
    Look(Look),
    Pin,
    Unpin(usize),
    /// Shows a range on the timeline, or with `None` the whole period.
    ShowTimes(Option<[f64; 2]>),
    Forecast(Length),
    /// Sets the events of some files against what the log led one to expect.
    Check(Vec<PathBuf>),
    /// Adds the checked events to the project.
    TakeIn,
    /// Opens the card of one of the log's events.
    ShowEvent(Option<usize>),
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
        let mode = self.mode().name.clone();
        match edit {
            Edit::Settings(settings) => self.settings = settings,
            Edit::Tell(order) => {
                self.run.take_if(|run| order == Order::Stop && run.live.stage == Stage::Preparing);
                self.run.iter_mut().for_each(|run| run.tell(order));
            }
            Edit::Abandon => self.run = None,
            Edit::Amend(amendment) if self.run.is_none() => {
                self.train(Start::Amended(amendment, self.trained.as_ref().map(|_| self.settings.clone())))
            }
            Edit::TestStability => self.test_stability(),
            Edit::CancelStabilityTest => self.stability_test = None,
            Edit::DismissFailure => self.failure = None,
            Edit::ChooseK(k) if self.grouping().is_some_and(|grouping| grouping.groups.len() != k) => {
                if self.annotate(|project| project.set_cluster_count(&mode, k)) {
                    self.focus.leave_model();
                }
            }
            Edit::Rename(cluster, name) => self.rename(&mode, cluster, &name),
            Edit::Show(tab) => self.focus.tab = tab,
            Edit::Measure(measure) => self.focus.measure = measure,
            Edit::Select(selection) => self.focus.selection = selection,
            Edit::Reveal(selection, tab) => {
                selection.seconds().into_iter().for_each(|span| self.bring_into_view(span));
                (self.focus.selection, self.focus.tab, self.focus.event) = (selection, tab, None);
            }
            Edit::Narrow(mut picks) => {
                picks.retain(|pick| !self.focus.selection.picks.contains(pick));
                self.focus.selection.picks.extend(picks);
            }
            Edit::Choose(pick) => self.choose(pick),
            Edit::ChooseNone => self.focus.selection.picks.retain(|pick| pick.labels_in(&mode).is_none()),
            Edit::Toggle(label) => {
                let mut labels = self.pick().and_then(|pick| pick.labels_in(&mode)).cloned().unwrap_or_default();
                if !labels.remove(&label) {
                    labels.insert(label);
                }
                self.apply(if labels.is_empty() {
                    Edit::ChooseNone
                } else {
                    Edit::Choose(Pick::labels(&mode, labels))
                });
            }
            Edit::Mark(span) => {
                let selection = &mut self.focus.selection;
                selection.span = span.map(|span| span.map(Time::from));
                if matches!(selection.against, Baseline::Spans(_)) {
                    selection.against = Baseline::Usual;
                }
            }
            Edit::ShowMode(other) if other < self.data.modes.len() => self.show_mode(other),
            Edit::ShowMap(other) => {
                self.focus.mode = self.data.mode_named(&other).unwrap_or(self.focus.mode);
                self.focus.tab = Tab::Map;
            }
            Edit::Look(look) => self.focus.look = look,
            Edit::Pin if self.focus.pins.len() < MAX_PINS && !self.is_pinned() => self.focus.pins.push(self.as_pin()),
            Edit::Unpin(pin) if pin < self.focus.pins.len() => _ = self.focus.pins.remove(pin),
            Edit::ShowTimes(times) => self.show_times(times),
            Edit::Forecast(horizon) => self.focus.horizon = Some(horizon),
            Edit::Check(files) => (self.focus.newer, self.focus.tab) = (Some(Same(files.into())), Tab::Newer),
            Edit::TakeIn => {
                if let Some((files, project)) = self.focus.newer.clone().zip(self.project().cloned()) {
                    self.train(Start::Updated(project, files.0));
                }
            }
            Edit::ShowEvent(event) => self.focus.event = event.filter(|_| self.trained().is_some()),
            Edit::Amend(_) | Edit::ChooseK(_) | Edit::ShowMode(_) | Edit::Pin | Edit::Unpin(_) => {}
        }
    }

    fn as_pin(&self) -> Selection {
        Selection { against: Baseline::Usual, ..self.focus.selection.clone() }
    }

    pub fn is_pinned(&self) -> bool {
        self.focus.pins.contains(&self.as_pin())
    }

    /// Says whether it was done. It is not while new clusters are on their way, which would lose the change.
    fn annotate(&mut self, change: impl FnOnce(&mut Project) -> Result<()>) -> bool {
        let changed =
            self.trained().filter(|_| self.stability_test.is_none()).and_then(|trained| trained.annotated(change));
        changed.map(|trained| self.trained = Some(trained)).is_some()
    }

    fn rename(&mut self, mode: &str, cluster: usize, name: &str) {
        let pick = |session: &Self| Some(session.grouping()?.groups.get(cluster)?.pick.clone());
        let old = pick(self);
        self.annotate(|project| project.rename_cluster(mode, cluster + 1, name));
        if let Some((old, new)) = old.zip(pick(self)) {
            let picks = self.focus.selections().flat_map(|selection| &mut selection.picks);
            picks.filter(|pick| **pick == old).for_each(|pick| *pick = new.clone());
        }
    }

    fn test_stability(&mut self) {
        let Some(earlier) = self.project().cloned() else { return };
        let data = self.data.clone();
        self.failure = None;
        self.stability_test = Some(Job::spawn(&self.ctx, move |progress| {
            let project = earlier.with_restarts(STABILITY_FITS, progress)?;
            Ok((data, Some(Trained::new(project, progress)?)))
        }));
    }

    fn choose(&mut self, pick: Pick) {
        if let Pick::Labels { column, .. } = &pick {
            self.focus.selection.picks.retain(|other| other.labels_in(column).is_none());
            self.focus.mode = self.data.mode_named(column).unwrap_or(self.focus.mode);
        }
        self.focus.selection.picks.push(pick);
        self.focus.event = None;
    }

    /// Where two modes share their labels, what is picked moves to the other role.
    fn show_mode(&mut self, other: usize) {
        let (from, to) = (self.mode().name.clone(), self.data.modes[other].name.clone());
        let twin = self.pick().filter(|_| self.data.dataset.twin_mode(&from) == Some(&to));
        if let Some(Pick::Labels { labels, cluster, .. }) = twin.cloned() {
            self.apply(Edit::ChooseNone);
            self.choose(Pick::Labels { column: to, labels, cluster });
        }
        self.focus.mode = other;
    }

    fn bring_into_view(&mut self, [start, end]: [f64; 2]) {
        let [first, last] = self.shown_times();
        if start < first || end > last || end - start < LEAST_SEEN * (last - first) {
            let margin = SPAN_CONTEXT * (end - start);
            self.show_times(Some([start - margin, end + margin]));
        }
    }

    /// Shows a range, moved into the period. One that is as long shows the whole period.
    pub(super) fn show_times(&mut self, times: Option<[f64; 2]>) {
        let [first, last] = self.data.period;
        self.focus.times = times.and_then(|[start, end]| {
            // Shorter than this, a pixel would be finer than a time can be written.
            let length = (end - start).max(first.abs().max(last.abs()) * 1e-10);
            let start = (start.midpoint(end) - length / 2.0).min(last - length).max(first);
            (length < last - first).then_some([start, start + length])
        });
    }
}
