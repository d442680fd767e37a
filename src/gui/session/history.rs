//! Undo and redo.

use eframe::egui::util::undoer::Undoer;

use super::{Annotations, Focus, Session};
use crate::gui::job::Same;
use crate::gui::training::Trained;

/// Each model in the history keeps its memory, so there is a limit to how many there are.
const MOST_MODELS: usize = 4;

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
    /// How many times the model has been replaced within it.
    replacements: usize,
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
        if self.history.replacements + 1 == MOST_MODELS {
            self.history = History::default();
            self.results.clear();
        }
        self.history.replacements += 1;
        self.step(change);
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
