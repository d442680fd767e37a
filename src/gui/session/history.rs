//! Undo and redo.

use eframe::egui::util::undoer::Undoer;

use super::{Annotations, Focus, Session};
use crate::gui::job::Same;
use crate::gui::training::Trained;

/// Each model in the history keeps its memory, so there are limits to their number and to their events in all.
const MOST_MODELS: usize = 20;
const MOST_EVENTS: usize = 20_000_000;

/// All that undoing brings back. Results are not part of it, since they follow from it.
#[derive(Clone, PartialEq)]
struct State {
    trained: Option<Same<Trained>>,
    annotations: Annotations,
    focus: Focus,
}

#[derive(Default)]
pub(super) struct History {
    undoer: Undoer<State>,
}

impl History {
    /// Forgets the steps from before the latest so many `models`, and says whether there were any.
    fn keep_latest(&mut self, now: State, models: usize) -> bool {
        let mut undoer = self.undoer.clone();
        let states: Vec<State> = std::iter::successors(Some(now), |state| undoer.undo(state).cloned()).collect();
        let by_model: Vec<&[State]> = states.chunk_by(|a, b| a.trained == b.trained).collect();
        if by_model.len() <= models {
            return false;
        }
        self.undoer = Undoer::default();
        by_model[..models].concat().iter().rev().for_each(|state| self.undoer.add_undo(state));
        true
    }
}

impl Session {
    fn state(&self) -> State {
        State {
            trained: self.trained.as_ref().map(Same::of),
            annotations: self.annotations.clone(),
            focus: self.focus.clone(),
        }
    }

    /// Notes a change that comes bit by bit, as a zoom does. It becomes one step once it has rested.
    pub(super) fn note_gradual_change(&mut self) {
        let state = self.state();
        self.history.undoer.feed_state(self.ctx.input(|input| input.time), &state);
    }

    /// Makes a change that is a step of its own.
    pub(super) fn step(&mut self, change: impl FnOnce(&mut Self)) {
        let before = self.state();
        self.history.undoer.add_undo(&before);
        change(self);
        // This is what drops the steps that were undone.
        self.note_gradual_change();
        let after = self.state();
        self.history.undoer.add_undo(&after);
    }

    /// Makes the step that brings a new model. There is no undoing back to none.
    pub(super) fn step_to_model(&mut self, change: impl FnOnce(&mut Self)) {
        if self.trained.is_none() {
            change(self);
            self.history = History::default();
            return;
        }
        self.step(change);
        let models = (MOST_EVENTS / self.log().event_count()).clamp(2, MOST_MODELS);
        if self.history.keep_latest(self.state(), models) {
            self.results.clear();
        }
    }

    pub fn can_undo(&self) -> bool {
        self.history.undoer.has_undo(&self.state())
    }

    pub fn can_redo(&self) -> bool {
        self.history.undoer.has_redo(&self.state())
    }

    pub fn undo(&mut self) {
        let now = self.state();
        let earlier = self.history.undoer.undo(&now).cloned();
        self.restore(earlier);
    }

    pub fn redo(&mut self) {
        let now = self.state();
        let later = self.history.undoer.redo(&now).cloned();
        self.restore(later);
    }

    fn restore(&mut self, state: Option<State>) {
        let Some(State { trained, annotations, focus }) = state else { return };
        self.annotations = annotations;
        self.focus = focus;
        self.set_model(trained.map(|trained| trained.0));
    }
}
