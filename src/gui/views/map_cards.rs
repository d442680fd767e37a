//! The map's search, and its cards for the hovered and the selected entity.

use eframe::egui::{Id, Key, Modifiers, Popup, Rect, Response, Sense, Tooltip, Ui, UiBuilder, vec2};

use crate::figure::{Frame, Ink, MapLook};
use crate::gui::action::Actions;
use crate::gui::job::Cached;
use crate::gui::plot;
use crate::gui::session::{Choice, Reveal, Session};
use crate::gui::theme::{self, ROW_HEIGHT};
use crate::gui::widgets::{self, Row};
use crate::text;

const MATCHES: usize = 10;

#[derive(Default)]
pub(super) struct Search {
    query: String,
    /// Which of the matches Enter takes.
    cursor: usize,
    is_open: bool,
    matches: Cached<(usize, String), Vec<(usize, u32)>>,
    /// What was found, until the map has flown to it.
    found: Option<u32>,
}

impl Search {
    /// Gives the mode and the entity that the user took. The shown mode's matches come first.
    pub fn show(&mut self, ui: &mut Ui, session: &Session, takes_focus: bool) -> Option<(usize, u32)> {
        const NAME: &str = "Search the map";
        let has_focus = ui.memory(|memory| memory.has_focus(widgets::input_id(NAME)));
        let pressed = |key| has_focus && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        self.cursor = (self.cursor + usize::from(pressed(Key::ArrowDown))).saturating_sub(pressed(Key::ArrowUp).into());
        let input = widgets::text_input(ui, NAME, &mut self.query, "Search…", 168.0);
        if takes_focus {
            input.request_focus();
        }
        if input.changed() || input.gained_focus() {
            self.cursor = 0;
            self.is_open = true;
        }
        if !self.is_open || self.query.trim().is_empty() {
            return None;
        }
        let matches = self.matches.get((session.focus.mode, self.query.clone()), || {
            let others =
                session.log().displayed_modes().map(|(mode, _)| mode).filter(|&mode| mode != session.focus.mode);
            let of = |mode: usize| {
                session.data.rosters[mode].search(&self.query, MATCHES).into_iter().map(move |entity| (mode, entity))
            };
            // A label that two modes share is one entity, and is offered once.
            let log = session.log();
            let mut found: Vec<(usize, u32)> = Vec::new();
            for (mode, entity) in [session.focus.mode].into_iter().chain(others).flat_map(of) {
                let label = |(mode, entity): (usize, u32)| &log.modes[mode].labels[entity as usize];
                if !found
                    .iter()
                    .any(|&other| log.twin_mode(mode) == Some(other.0) && label(other) == label((mode, entity)))
                {
                    found.push((mode, entity));
                }
            }
            found.truncate(MATCHES);
            found
        });
        self.cursor = self.cursor.min(matches.len().saturating_sub(1));
        let mut taken = matches.get(self.cursor).copied().filter(|_| widgets::entered(&input));
        let list = Popup::from_response(&input).align(eframe::egui::RectAlign::BOTTOM_END).gap(4.0).show(|ui| {
            ui.set_width(340.0);
            ui.spacing_mut().item_spacing.y = 0.0;
            if matches.is_empty() {
                ui.weak("No entity has that in its name.");
            }
            for (i, &(index, entity)) in matches.iter().enumerate() {
                let mode = &session.log().modes[index];
                let elsewhere = (index != session.focus.mode).then(|| (text::shortened(&mode.name, 10), 72.0));
                let figures: Vec<_> =
                    elsewhere.into_iter().chain([(text::count(mode.counts[entity as usize] as usize), 56.0)]).collect();
                let name = &mode.labels[entity as usize];
                let dot = session.cluster_of(index, entity).map(Ink::Cluster);
                let row = Row { name, dot, figures: &figures, is_selected: i == self.cursor, ..Row::default() };
                if row.show(ui, Id::unique(("match", i))).clicked() {
                    taken = Some((index, entity));
                }
            }
        });
        let is_left = input.clicked_elsewhere() && list.is_none_or(|list| list.response.clicked_elsewhere());
        self.is_open = !(is_left || ui.input(|input| input.key_pressed(Key::Escape) || input.key_pressed(Key::Tab)));
        if let Some((_, entity)) = taken {
            self.found = Some(entity);
            self.query.clear();
        }
        taken
    }

    /// Whether the selected entity is one that has just been found.
    pub fn take_found(&mut self, selected: Option<u32>) -> bool {
        self.found.take_if(|found| Some(*found) == selected).is_some()
    }
}

fn facts(ui: &mut Ui, session: &Session, look: &MapLook, entity: u32) {
    let events = look.mode.counts[entity as usize] as usize;
    let share = text::percent(events as f64 / session.log().event_count() as f64);
    widgets::note(ui, format!("{}, {share} of all", text::counted(events, "event")));
    super::map_look::facts(session, entity).into_iter().for_each(|fact| _ = widgets::note(ui, fact));
    if look.map.place(entity).is_none() && (entity as usize) < look.map.points.len() {
        widgets::note(ui, "Its place on the ground is not known.");
    } else if look.map.place(entity).is_none() {
        widgets::note(ui, "It first appears after the training period, so this model has no place for it.");
    } else if look.is_rare(entity) {
        widgets::note(ui, "Too few events to be placed with confidence.");
    }
}

pub(super) fn hover_card(map: &Response, session: &Session, look: &MapLook, entity: u32) {
    let at = eframe::egui::PopupAnchor::Pointer;
    Tooltip::always_open(map.ctx.clone(), map.layer_id, map.id.with(entity), at).gap(14.0).show(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.label(widgets::title(text::shortened(&look.mode.labels[entity as usize], 200)));
        facts(ui, session, look, entity);
        if let Some(cluster) = session.cluster_of(session.focus.mode, entity) {
            widgets::note(ui, format!("Cluster: {}", session.name(session.focus.mode, &Choice::Cluster(cluster))));
        }
        if look.map.uncertainty(entity).is_some() {
            widgets::note(ui, "The ellipse is this fit's 90% range for its place.");
        }
    });
}

/// In the lower corner of the map that hides less of the entity and its neighbours.
pub(super) fn selected_card(
    ui: &mut Ui,
    frame: &Frame,
    session: &Session,
    look: &MapLook,
    entity: u32,
    neighbours: &[u32],
    actions: &mut Actions,
) {
    let area = plot::area(frame);
    let id = ui.scope_id().with("selected card");
    let height = ui.data(|data| data.get_temp(id)).unwrap_or(80.0 + ROW_HEIGHT * neighbours.len() as f32);
    let size = vec2((area.width() * 0.24).clamp(208.0, 288.0), height);
    let left = Rect::from_min_size(area.left_bottom() - vec2(0.0, height), size);
    let hidden_by = |card: &Rect| {
        let hides =
            |entity| look.map.place(entity).is_some_and(|at| card.expand(12.0).contains(frame.place(at).into()));
        (hides(entity), neighbours.iter().filter(|&&other| hides(other)).count())
    };
    let place = std::cmp::min_by_key(left, left.translate(vec2(area.width() - size.x, 0.0)), hidden_by);
    let mut ui = ui.new_child(UiBuilder::new().id_salt("selected card").max_rect(place));
    // Keeps clicks on the card from the map beneath it.
    ui.interact(place, id, Sense::CLICK | Sense::DRAG);
    let card = theme::card(&ui).inner_margin(8).show(&mut ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 2.0;
        widgets::line(ui, widgets::title(text::shortened(&look.mode.labels[entity as usize], 200)));
        facts(ui, session, look, entity);
        if !neighbours.is_empty() {
            ui.add_space(2.0);
            ui.small("Behaves most like")
                .on_hover_text("Its nearest neighbours, nearest first, leaving out rare entities");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        for &other in neighbours {
            let row = Row { name: &look.mode.labels[other as usize], dot: Some(look.ink(other)), ..Row::default() };
            if row.show(ui, id.with(other)).clicked() {
                actions.push(Reveal::choice(session.focus.mode, Choice::one(other)));
            }
        }
    });
    if (card.response.rect.height() - height).abs() > 1.0 {
        ui.data_mut(|data| data.insert_temp(id, card.response.rect.height()));
        ui.ctx().request_repaint();
    }
}
