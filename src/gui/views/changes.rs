//! The Changes tab: each change as a sentence, beside its own chart of before and after.

use std::sync::Arc;

use eframe::egui::{Button, CursorIcon, Id, Rect, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2};
use eventlens::explore::{Explorer, Pick, Selection};
use eventlens::figure::Ink;
use eventlens::{Change, ChangeKind, Changes};

use super::answer::wait_for;
use crate::gui::action::Actions;
use crate::gui::amendment::Amendment;
use crate::gui::job::{Cached, Same};
use crate::gui::questions::{ChangesOf, ChartOf};
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::theme::{self, GAP};
use crate::gui::{plot, widgets};

const ROW_HEIGHT: f32 = 100.0;
const SIZE_WIDTH: f32 = 112.0;

/// The changes, what was typed, and the picks.
type Sought = (Same<Changes>, String, Vec<Pick>);

#[derive(Default)]
pub(super) struct ChangesView {
    query: String,
    /// The place of each that matches the query, and whether it concerns the selection.
    listed: Cached<Sought, Vec<(usize, bool)>>,
}

pub(super) fn found(ui: &mut Ui, session: &Session, explorer: &Same<Explorer>) -> Option<Arc<Changes>> {
    wait_for(ui, session, "Looking for changes…", &ChangesOf { explorer: explorer.clone() })
}

impl ChangesView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
        let Some(found) = found(ui, session, explorer) else { return };
        if found.changes.is_empty() {
            found.notes.iter().for_each(|note| _ = widgets::note(ui, note));
            return widgets::placeholder(ui, &found.summary);
        }
        let selection = &session.focus.selection;
        let is_open = |change: &Change| {
            change.counted.first().map(|span| span[0]) == selection.span.map(|span| span[0])
                && Selection::of_change(change) == *selection
        };
        // The list stays as it was when it is one of its own changes that is selected.
        let picks = if found.changes.iter().any(is_open) { &[] } else { &selection.picks[..] };
        let query = self.query.to_lowercase();
        let listed =
            self.listed.get((Same::of(&found), query.clone(), picks.to_vec()), || listed(&found, &query, picks));
        let title = |ui: &mut Ui| {
            let order = if picks.is_empty() { "" } else { " Those of the selected labels lead." };
            widgets::line(ui, widgets::title(format!("{}{order}", found.summary)));
        };
        widgets::split_row(
            ui,
            |ui| _ = widgets::text_input(ui, "Filter the changes", &mut self.query, "Filter by label or word…", 168.0),
            title,
        );
        found.notes.iter().for_each(|note| _ = widgets::note(ui, note));
        if listed.is_empty() {
            ui.weak("No change has that in its sentence or its labels.");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().id_salt("changes").auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            listed.len(),
            |ui, rows| {
                for &(place, is_lit) in &listed[rows] {
                    let (change, (_, rect)) =
                        (&found.changes[place], ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)));
                    let response = ui.interact(rect, Id::unique(("change", place)), Sense::click());
                    response.widget_info(|| WidgetInfo::selected(Role::Link, true, is_open(change), &change.summary));
                    widgets::backdrop(ui, &response, false);
                    if is_open(change) {
                        ui.painter().rect_filled(
                            rect.with_max_x(rect.left() + 3.0),
                            1.0,
                            theme::colour(ui, Ink::Accent),
                        );
                    }
                    ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, theme::colour(ui, Ink::Grid)));
                    if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
                        actions.push(Edit::Reveal(Selection::of_change(change), Tab::Why));
                    }
                    let mut row =
                        ui.new_child(UiBuilder::new().id_salt(place).max_rect(rect.shrink2(vec2(GAP + 2.0, 6.0))));
                    row.multiply_opacity(if is_lit { 1.0 } else { 0.45 });
                    let chart = words(&mut row, session, place, change, actions);
                    let question = ChartOf { explorer: explorer.clone(), changes: Same::of(&found), place };
                    session
                        .results
                        .get(&question)
                        .into_iter()
                        .flatten()
                        .for_each(|figure| plot::inset(&row, &figure, chart));
                }
            },
        );
    }
}

/// Gives the room that is left for the chart.
fn words(ui: &mut Ui, session: &Session, place: usize, change: &Change, actions: &mut Actions) -> Rect {
    let (left, chart) = ui.max_rect().split_left_right_at_fraction(0.62);
    let (size, sentence) = left.with_max_x(left.right() - 2.0 * GAP).split_left_right_at_x(left.left() + SIZE_WIDTH);
    let mut size = ui.new_child(UiBuilder::new().id_salt("size").max_rect(size));
    size.spacing_mut().item_spacing.y = 2.0;
    size.label(RichText::new(format!("{} · {}", place + 1, change.word())).small().weak());
    widgets::line(&mut size, RichText::new(change.size(&session.focus.measure)).font(theme::bold(17.0)));

    let mut ui = ui.new_child(UiBuilder::new().id_salt("sentence").max_rect(sentence));
    ui.spacing_mut().item_spacing.y = 4.0;
    let remedy = remedy(change);
    widgets::clamped(&mut ui, &change.summary, if remedy.is_some() { 3 } else { 4 });
    ui.horizontal(|ui| {
        ui.label(RichText::new("See why →").size(12.0).color(theme::colour(ui, Ink::Accent)));
        if let Some((name, amendment)) = remedy
            && ui
                .add(Button::new(RichText::new(name).size(12.0)))
                .on_hover_text("A model is refitted. This can be undone")
                .clicked()
        {
            actions.push(Edit::Amend(amendment));
        }
    });
    chart
}

/// Those of the picked labels come first, and then those of the whole log.
fn listed(found: &Changes, query: &str, picks: &[Pick]) -> Vec<(usize, bool)> {
    let has_words = |change: &Change| {
        let labels = change.entities.iter().chain(&change.led_by).flat_map(|label| [label.label.as_str(), &label.mode]);
        let text = labels.chain([change.summary.as_str(), change.word()]).collect::<Vec<_>>().join(" ").to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
    };
    let mut listed: Vec<(usize, bool)> = Pick::concern(picks, &found.changes).into_iter().enumerate().collect();
    listed.retain(|&(place, _)| has_words(&found.changes[place]));
    listed.sort_by_key(|&(place, is_lit)| (!is_lit, !picks.is_empty() && found.changes[place].members.is_empty()));
    listed
}

/// What would take a change that is only a fault of the record out of the log, and its button's name.
fn remedy(change: &Change) -> Option<(&'static str, Amendment)> {
    match (&change.rename, change.kind) {
        (Some(rename), _) => {
            let (mode, old, new) = (rename.mode.clone(), vec![rename.old.clone()], rename.new.clone());
            Some(("Merge the two names", Amendment::Merge { mode, old, new }))
        }
        (None, ChangeKind::Gap) => Some(("Exclude the gap", Amendment::Exclude(change.span()))),
        _ => None,
    }
}
