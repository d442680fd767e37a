//! The Overview: what the log is, and a few cards that each lead to their evidence.

use eframe::egui::{
    Align, CursorIcon, Id, Label, Layout, Rect, RichText, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, UiBuilder,
    WidgetInfo, vec2,
};
use eventlens::explore::{Card, Evidence, Explorer};
use eventlens::figure::{Figure, Ink};
use eventlens::{Grade, Result};

use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::job::Same;
use crate::gui::questions::{CardOf, ChecksOf, FollowUpsOf, GroupsCardOf, Topic};
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::theme::{self, GAP, RADIUS};
use crate::gui::{plot, widgets};

const COLUMNS: usize = 3;
const SPACING: f32 = 1.5 * GAP;
/// For the line on trust.
const FOOTER: f32 = 40.0;

pub(super) fn show(ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
    let visible = ui.available_height();
    ScrollArea::vertical().id_salt("overview").auto_shrink(false).show(ui, |ui| {
        let top = ui.cursor().top();
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.add(Label::new(RichText::new(session.data.dataset.headline()).heading()).wrap());
        let description = match session.focus.selection.is_all() {
            true => &session.data.description,
            false => "These cards are of the whole log. Why and Rows show what is selected.",
        };
        ui.add(Label::new(RichText::new(description).weak()).wrap());
        session.data.reading.alarm.iter().for_each(|alarm| widgets::banner(ui, Ink::Warning, |ui| _ = ui.label(alarm)));
        ui.add_space(GAP / 2.0);
        let height = ((visible - (ui.cursor().top() - top) - FOOTER - SPACING) / 2.0).clamp(216.0, 400.0);
        let (_, grid) = ui.allocate_space(vec2(ui.available_width(), 2.0 * height + SPACING));
        // Each card has its own place, so that one that comes late moves none under the pointer.
        let slot = |row: usize, column: usize, columns: usize| {
            let width = (grid.width() + SPACING) / columns as f32;
            Rect::from_min_size(
                grid.min + vec2(column as f32 * width, row as f32 * (height + SPACING)),
                vec2(width - SPACING, height),
            )
        };
        for (column, topic) in [Topic::Peak, Topic::Change, Topic::Outlook].into_iter().enumerate() {
            let card = session.results.get(&CardOf { explorer: explorer.clone(), topic });
            awaited(ui, slot(0, column, COLUMNS), card.as_ref().map(|card| card.as_ref().map(|card| &**card)), actions);
        }
        of_the_model(ui, session, [slot(1, 0, 2), slot(1, 1, 2)], actions);
    });
}

fn of_the_model(ui: &mut Ui, session: &Session, slots: [Rect; 2], actions: &mut Actions) {
    if let Some(run) = &session.run {
        let map = session.atlas().and_then(Result::ok).map(|atlas| Figure { marks: atlas.dots(None), ..atlas.blank() });
        let live = [
            ("The map, as it is learnt", map.as_ref()),
            ("How well the model explains the events", run.live.curves.first()),
        ];
        for (slot, (title, figure)) in slots.into_iter().zip(live) {
            if frame(ui, slot, title, |ui| {
                ui.weak(title);
                figure.into_iter().for_each(|figure| plot::inset(ui, figure, ui.available_rect_before_wrap()));
            }) {
                actions.push(Edit::Show(Tab::Map));
            }
        }
        return;
    }
    let Some((project, fit)) = session.project().zip(session.fit()) else {
        return invitation(ui, slots[0] | slots[1], actions);
    };
    let groups = session.results.get(&GroupsCardOf { project: Same::of(project) });
    let follow_ups = session.results.get(&FollowUpsOf { fit: fit.clone() });
    // Follow-ups with nothing to draw are no finding.
    let follow_ups =
        follow_ups.map(|found| found.map(|found| project.follow_ups_card(&found).filter(|card| card.figure.is_some())));
    let cards =
        [groups.as_ref().map(|card| card.as_ref().map(|card| &**card)), follow_ups.as_ref().map(Result::as_ref)];
    let cards: Vec<_> = cards.into_iter().filter(|card| !matches!(card, Some(Ok(None)))).collect();
    let slots = if cards.len() == 1 { [slots[0] | slots[1]; 2] } else { slots };
    slots.into_iter().zip(cards).for_each(|(slot, card)| awaited(ui, slot, card, actions));
    ui.add_space(GAP / 2.0);
    match session.results.get(&ChecksOf { fit }) {
        Some(Ok(checks)) => {
            let trust = project.trust(&checks);
            let ink = match trust.grade {
                Grade::Good => Ink::Good,
                Grade::Unknown => Ink::Muted,
                _ => Ink::Warning,
            };
            let line = widgets::Sentence { tag: ("Trust", ink), text: &trust.summary, is_selected: false };
            if line.show(ui, Id::unique("trust")).clicked() {
                actions.push(Edit::Show(Tab::Fit));
            }
        }
        Some(Err(error)) => widgets::problem(ui, error),
        None => _ = ui.weak("Checking the model…"),
    }
}

fn invitation(ui: &mut Ui, slot: Rect, actions: &mut Actions) {
    ui.painter().rect_filled(slot, RADIUS + 3, theme::colour(ui, Ink::Panel));
    let middle = Rect::from_center_size(slot.center(), vec2(slot.width().min(520.0), 110.0));
    let mut ui =
        ui.new_child(UiBuilder::new().id_salt("invitation").max_rect(middle).layout(Layout::top_down(Align::Center)));
    ui.spacing_mut().item_spacing.y = GAP;
    ui.label(RichText::new("What belongs together, and what follows what?").font(theme::bold(15.0)));
    ui.weak("The cards above are counted from the rows. A model adds a map of the labels that behave alike, and their follow-ups.");
    if ui.add(widgets::primary(&ui, "Train a model")).clicked() {
        actions.push(Command::Train);
    }
}

/// A card's border around its contents. Says whether it was clicked.
fn frame(ui: &mut Ui, slot: Rect, name: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let id = Id::unique(("card", slot.min.x as i32, name));
    let mut inside = ui.new_child(UiBuilder::new().id_salt(id).max_rect(slot.shrink2(vec2(14.0, 12.0))));
    inside.set_clip_rect(slot.intersect(ui.clip_rect()));
    inside.spacing_mut().item_spacing.y = 3.0;
    contents(&mut inside);
    let response = ui.interact(slot, id, Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::labeled(Role::Link, true, name));
    let edge = theme::colour(ui, if response.hovered() || response.has_focus() { Ink::Accent } else { Ink::Grid });
    ui.painter().rect_stroke(slot, RADIUS + 3, Stroke::new(1.0, edge), StrokeKind::Inside);
    response.clicked()
}

/// `None` while the card is being worked out.
fn awaited(ui: &mut Ui, slot: Rect, card: Option<Result<&Option<Card>, &eventlens::Error>>, actions: &mut Actions) {
    let card = match card {
        Some(Ok(Some(card))) => card,
        Some(Ok(None)) => return,
        Some(Err(error)) => {
            return widgets::problem(
                &mut ui.new_child(UiBuilder::new().id_salt(slot.min.x as i32).max_rect(slot)),
                error,
            );
        }
        None => {
            ui.painter().rect_filled(slot, RADIUS + 3, theme::colour(ui, Ink::Panel));
            ui.new_child(UiBuilder::new().max_rect(slot.shrink(14.0))).weak("Working it out…");
            return;
        }
    };
    let (hint, edit) = match &card.evidence {
        Evidence::Selection(selection) => ("See why →", Edit::Reveal(selection.clone(), Tab::Why)),
        Evidence::Changes => ("Changes →", Edit::Show(Tab::Changes)),
        Evidence::Forecast => ("Forecast →", Edit::Reveal(Default::default(), Tab::Forecast)),
        Evidence::Map(mode) => ("Map →", Edit::ShowMap(mode.clone())),
        Evidence::FollowUps => ("Follow-ups →", Edit::Show(Tab::FollowUps)),
    };
    let words = |ui: &mut Ui| {
        ui.label(RichText::new(&card.number).font(theme::bold(24.0)));
        widgets::clamped(ui, &card.summary, if slot.width() > 2.0 * slot.height() { 7 } else { 4 });
    };
    let is_clicked = frame(ui, slot, &card.title, |ui| {
        let link = |ui: &mut Ui| _ = ui.label(RichText::new(hint).size(12.0).color(theme::colour(ui, Ink::Accent)));
        widgets::split_row(ui, link, |ui| _ = widgets::line(ui, RichText::new(&card.title).weak()));
        let mut room = ui.available_rect_before_wrap();
        // A wide card has its chart beside its words.
        if slot.width() > 2.0 * slot.height() && card.figure.is_some() {
            let (left, right) = room.split_left_right_at_fraction(0.38);
            words(&mut ui.new_child(UiBuilder::new().max_rect(left.with_max_x(left.right() - GAP))));
            room = right;
        } else {
            words(ui);
            room.min.y = ui.cursor().top() + GAP / 2.0;
        }
        card.figure.iter().for_each(|figure| plot::inset(ui, figure, room));
    });
    if is_clicked {
        actions.push(edit);
    }
}
