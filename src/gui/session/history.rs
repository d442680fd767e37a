//! Undo and redo.

use std::sync::Arc;

use eframe::egui::util::undoer::Undoer;
use eventlens::Project;

use super::{Focus, Session};
use crate::gui::data::Data;
use crate::gui::job::Same;
use crate::gui::training::Trained;

/// Each model in the history keeps its memory, so there are limits to their number and to their events in all.
const MOST_MODELS: usize = 20;
const MOST_EVENTS: usize = 20_000_000;

/// All that undoing brings back. Results are not part of it, since they follow from it.
#[derive(Clone, PartialEq)]
struct State {
    data: Same<Data>,
    trained: Option<Same<Trained>>,
    focus: Focus,
}

impl State {
    fn has_model_of(&self, other: &Self) -> bool {
        let fit = |state: &Self| state.trained.as_ref().map(|trained| Same::of(&trained.0.fit));
        self.data == other.data && fit(self) == fit(other)
    }
}

#[derive(Default)]
pub(super) struct History {
    undoer: Undoer<State>,
}

impl History {
    /// The latest state comes first.
    fn of(states: &[State]) -> Self {
        let mut undoer = Undoer::default();
        states.iter().rev().for_each(|state| undoer.add_undo(state));
        Self { undoer }
    }

    fn back_from(&self, now: State) -> Vec<State> {
        let mut undoer = self.undoer.clone();
        std::iter::successors(Some(now), |state| undoer.undo(state).cloned()).collect()
    }

    /// Forgets the steps from before the latest so many `models`, and says whether there were any.
    fn keep_latest(&mut self, now: State, models: usize) -> bool {
        let states = self.back_from(now);
        let by_model: Vec<&[State]> = states.chunk_by(State::has_model_of).collect();
        if by_model.len() <= models {
            return false;
        }
        *self = Self::of(&by_model[..models].concat());
        true
    }
}

impl Session {
    fn state(&self) -> State {
        State { data: Same::of(&self.data), trained: self.trained.as_ref().map(Same::of), focus: self.focus.clone() }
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

    /// Makes the step that brings other events or a new model.
    pub(super) fn step_to_model(&mut self, change: impl FnOnce(&mut Self)) {
        self.step(change);
        let models = (MOST_EVENTS / self.data.dataset.log().event_count()).clamp(3, MOST_MODELS);
        if self.history.keep_latest(self.state(), models) {
            self.results.clear();
        }
    }

    /// Puts the scored model wherever its sketch was, with the names that the sketch had there.
    pub(super) fn replace_sketch(&mut self, sketch: &Arc<Trained>, scored: &Arc<Trained>) {
        let mut named: Vec<[Arc<Trained>; 2]> = vec![[sketch.clone(), scored.clone()]];
        let mut replaced = |mut state: State| {
            if let Some(Same(own)) = state.trained.as_mut().filter(|own| Arc::ptr_eq(&own.0.fit, &sketch.fit)) {
                let known = named.iter().find(|pair| Arc::ptr_eq(&pair[0], own)).map(|pair| pair[1].clone());
                let inherit = |project: &mut Project| {
                    project.succeed(&own.project);
                    Ok(())
                };
                let new = known.or_else(|| scored.annotated(inherit)).unwrap_or_else(|| scored.clone());
                named.push([std::mem::replace(own, new.clone()), new]);
                state.focus.event = None;
            }
            state
        };
        let states: Vec<State> = self.history.back_from(self.state()).into_iter().map(&mut replaced).collect();
        self.history = History::of(&states);
        self.restore(states.into_iter().next());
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
        let Some(State { data, trained, focus }) = state else { return };
        (self.data, self.trained, self.focus) = (data.0, trained.map(|trained| trained.0), focus);
    }
}
