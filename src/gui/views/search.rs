//! The search for a label in any column.

use std::sync::Arc;

use eframe::egui::{Id, Key, Modifiers, Popup, RectAlign, Ui};
use eventlens::explore::{Explorer, Pick};
use eventlens::{Label, text};

use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::MatchesOf;
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::widgets::{self, Row};

const NAME: &str = "Find a label";

#[derive(Default)]
pub(crate) struct Search {
    pub wants_focus: bool,
    query: String,
    /// Which of the matches Enter takes.
    cursor: usize,
    is_open: bool,
    /// Whether Enter was pressed before the matches came.
    is_entered: bool,
    /// Stay while those of a longer query are sought.
    matches: Arc<Vec<(Label, f64)>>,
}

impl Search {
    /// Says whether the user has just taken a label.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        explorer: Option<&Same<Explorer>>,
        actions: &mut Actions,
    ) -> bool {
        let has_focus = ui.memory(|memory| memory.has_focus(widgets::input_id(NAME)));
        let pressed = |key| has_focus && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        self.cursor = (self.cursor + usize::from(pressed(Key::ArrowDown))).saturating_sub(pressed(Key::ArrowUp).into());
        let input = widgets::text_input(ui, NAME, &mut self.query, "Find a label…", 160.0);
        if std::mem::take(&mut self.wants_focus) {
            input.request_focus();
        }
        if input.changed() || input.gained_focus() {
            (self.cursor, self.is_open) = (0, true);
        }
        let Some(explorer) = explorer.filter(|_| self.is_open && !self.query.trim().is_empty()) else { return false };
        self.is_entered |= widgets::entered(&input);
        let mut taken = None;
        let answer = session.results.get(&MatchesOf { explorer: explorer.clone(), query: self.query.clone() });
        if let Some(Ok(matches)) = &answer {
            self.matches = matches.clone();
            self.cursor = self.cursor.min(matches.len().saturating_sub(1));
            taken = matches.get(self.cursor).filter(|_| self.is_entered).map(|found| found.0.clone());
            self.is_entered = false;
        }
        let list = Popup::from_response(&input).align(RectAlign::BOTTOM_END).gap(4.0).show(|ui| {
            ui.set_width(420.0);
            ui.spacing_mut().item_spacing.y = 0.0;
            if self.matches.is_empty() {
                ui.weak(if answer.is_some() { "No label has that in it." } else { "Searching…" });
            }
            for (place, (label, events)) in self.matches.iter().enumerate() {
                let figures = [(text::shortened(&label.mode, 14), 92.0), (text::number(*events), 56.0)];
                let row =
                    Row { name: &label.label, figures: &figures, is_selected: place == self.cursor, ..Row::default() };
                if row.show(ui, Id::unique(("match", place))).clicked() {
                    taken = Some(label.clone());
                }
            }
        });
        let is_left = input.clicked_elsewhere() && list.is_none_or(|list| list.response.clicked_elsewhere());
        self.is_open = !(is_left || ui.input(|input| input.key_pressed(Key::Escape) || input.key_pressed(Key::Tab)));
        let Some(label) = taken else { return false };
        self.query.clear();
        actions.push(Edit::Choose(Pick::label(&label.mode, &label.label)));
        // These views are of the whole log, so nothing there would show what was found.
        if matches!(session.focus.tab, Tab::Overview | Tab::Fit) {
            actions.push(Edit::Show(Tab::Why));
        }
        true
    }
}
