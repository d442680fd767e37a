//! The card of one event: where it is in the file, and what it may have followed.

use eframe::egui::{Button, Id, ScrollArea, Ui};
use eventlens::figure::{Ink, Mark};
use eventlens::{Project, text};

use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::OriginOf;
use crate::gui::session::{Edit, Session};
use crate::gui::widgets::{self, Row};

const PARENTS_SHOWN: usize = 5;

/// Gives the marks that point at the event and its parents on the timeline.
pub(super) fn show(
    ui: &mut Ui,
    session: &Session,
    fit: Same<Project>,
    event: usize,
    actions: &mut Actions,
) -> Vec<Mark> {
    ui.spacing_mut().item_spacing.y = 3.0;
    let answer = session.results.get(&OriginOf { fit, event });
    let when = answer.iter().flatten().next().map_or("", |origin| &origin.when);
    let close = |ui: &mut Ui| {
        if ui.add(Button::new("×").frame_when_inactive(false)).accessible_name("Close the event").clicked() {
            actions.push(Edit::ShowEvent(None));
        }
    };
    widgets::split_row(ui, close, |ui| _ = widgets::line(ui, widgets::title(when)));
    let Some(origin) = answer.and_then(|answer| answer.inspect_err(|error| widgets::problem(ui, error)).ok()) else {
        return Vec::new();
    };
    let mut marks = vec![Mark::vertical_rule(origin.time.seconds(), Ink::Text, "")];
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        ui.label(text::shortened(&origin.name, 160));
        widgets::note(ui, format!("Row {} of the file", text::count(origin.line)));
        ui.label(format!("{} chance that it came of itself", text::percent(origin.background)))
            .on_hover_text("That it is background, and no follow-up of an earlier event, according to the model");
        let likely = origin.parents.iter().take_while(|parent| parent.chance >= 0.001).count();
        let (parents, rest) = origin.parents.split_at(likely.clamp(1, PARENTS_SHOWN).min(origin.parents.len()));
        if !parents.is_empty() {
            widgets::note(ui, "Otherwise it most likely followed");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        for parent in parents {
            let before = if parent.delay_seconds > 0.0 {
                session.data.clock.duration(parent.delay_seconds)
            } else {
                "tied".into()
            };
            let figures = [(before, 52.0), (text::percent(parent.chance), 40.0)];
            let row = Row { name: &parent.difference, figures: &figures, ..Row::default() };
            if row.show(ui, Id::unique(("parent", parent.event))).on_hover_text("Click to go to it").clicked() {
                actions.push(Edit::ShowEvent(Some(parent.event)));
            }
            marks.push(Mark::vertical_rule(parent.time.seconds(), Ink::Muted, ""));
        }
        let others: f64 = rest.iter().map(|parent| parent.chance).sum();
        if others >= 0.005 {
            let count = text::counted(rest.len(), "other event");
            widgets::note(ui, format!("or one of {count}: {} together", text::percent(others)));
        }
    });
    marks
}
