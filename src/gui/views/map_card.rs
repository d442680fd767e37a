//! The map's cards for the hovered and the selected label.

use eframe::egui::{PopupAnchor, Rect, Response, Sense, Tooltip, Ui, UiBuilder, vec2};
use eventlens::explore::Atlas;
use eventlens::figure::Frame;
use eventlens::text;

use crate::gui::action::Actions;
use crate::gui::plot;
use crate::gui::session::Session;
use crate::gui::theme::{self, ROW_HEIGHT};
use crate::gui::widgets::{self, Row};

pub(super) fn hovered(map: &Response, session: &Session, atlas: &Atlas, label: u32) {
    Tooltip::always_open(map.ctx.clone(), map.layer_id, map.id.with(label), PopupAnchor::Pointer).gap(14.0).show(
        |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.label(widgets::title(text::shortened(&atlas.labels()[label as usize], 200)));
            atlas.facts(label).into_iter().for_each(|fact| _ = widgets::note(ui, fact));
            if let Some((cluster, grouping)) = session.cluster_of(label).zip(session.grouping()) {
                widgets::note(ui, format!("In the {} “{}”", grouping.noun(), grouping.groups[cluster].name));
            }
            if atlas.uncertainty(label).is_some() {
                widgets::note(ui, "The ellipse is this fit's 90% range for its place.");
            }
        },
    );
}

/// In the lower corner of the map that hides less of the label and its neighbours.
pub(super) fn selected(
    ui: &mut Ui,
    frame: &Frame,
    session: &Session,
    atlas: &Atlas,
    label: u32,
    neighbours: &[u32],
    actions: &mut Actions,
) {
    let area = plot::area(frame);
    let id = ui.scope_id().with("selected card");
    let height = ui.data(|data| data.get_temp(id)).unwrap_or(80.0 + ROW_HEIGHT * neighbours.len() as f32);
    let size = vec2((area.width() * 0.24).clamp(208.0, 288.0), height);
    let left = Rect::from_min_size(area.left_bottom() - vec2(0.0, height), size);
    let hidden_by = |card: &Rect| {
        let hides = |label| atlas.place(label).is_some_and(|at| card.expand(12.0).contains(frame.place(at).into()));
        (hides(label), neighbours.iter().filter(|&&other| hides(other)).count())
    };
    let place = std::cmp::min_by_key(left.translate(vec2(area.width() - size.x, 0.0)), left, hidden_by);
    let mut ui = ui.new_child(UiBuilder::new().id_salt("selected card").max_rect(place));
    // Keeps clicks on the card from the map beneath it.
    ui.interact(place, id, Sense::CLICK | Sense::DRAG);
    let card = theme::card(&ui).inner_margin(8).show(&mut ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 2.0;
        widgets::line(ui, widgets::title(text::shortened(&atlas.labels()[label as usize], 200)));
        atlas.facts(label).into_iter().for_each(|fact| _ = widgets::note(ui, fact));
        if !neighbours.is_empty() {
            ui.add_space(2.0);
            ui.small("Behaves most like")
                .on_hover_text("Its nearest neighbours, nearest first, leaving out rare labels");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        for &other in neighbours {
            let row = Row { name: &atlas.labels()[other as usize], dot: Some(atlas.ink(other)), ..Row::default() };
            if row.show(ui, id.with(other)).clicked() {
                actions.push(session.choosing(other));
            }
        }
    });
    if (card.response.rect.height() - height).abs() > 1.0 {
        ui.data_mut(|data| data.insert_temp(id, card.response.rect.height()));
        ui.ctx().request_repaint();
    }
}
