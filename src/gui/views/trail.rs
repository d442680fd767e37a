//! The selection as a trail of chips, each of which leads back to where it was added.

use eframe::egui::{Button, Frame, Margin, RichText, ScrollArea, Ui, scroll_area::ScrollBarVisibility};
use eventlens::explore::{Baseline, Pick, Selection};
use eventlens::figure::Ink;
use eventlens::text;

use crate::gui::action::Actions;
use crate::gui::session::{Edit, Session};
use crate::gui::{commands, theme, widgets};

pub(super) fn show(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let selection = &session.focus.selection;
    if selection.is_all() {
        ui.label("All rows");
        widgets::line(ui, RichText::new("Click a finding, a bar or a cluster to select its rows.").small().weak());
        return;
    }
    let trail = ScrollArea::horizontal().scroll_bar_visibility(ScrollBarVisibility::AlwaysHidden).stick_to_right(true);
    trail.show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        if ui.add(Button::new("All rows").frame_when_inactive(false)).on_hover_text("Select nothing (Escape)").clicked()
        {
            actions.push(Edit::Select(Selection::default()));
        }
        if let Some(span) = selection.seconds() {
            let [back, remove] = chip(ui, &session.data.clock.span(span));
            if back {
                actions.push(Edit::Select(Selection { picks: Vec::new(), ..selection.clone() }));
            } else if remove {
                actions.push(Edit::Select(Selection { span: None, against: Baseline::Usual, ..selection.clone() }));
            }
        }
        for (place, pick) in selection.picks.iter().enumerate() {
            let [back, remove] = chip(ui, &name(pick));
            let stays = |other: usize| if back { other <= place } else { other != place };
            if back || remove {
                let picks = selection.picks.iter().enumerate().filter(|pick| stays(pick.0)).map(|pick| pick.1.clone());
                actions.push(Edit::Select(Selection { picks: picks.collect(), ..selection.clone() }));
            }
        }
        ui.menu_button("More…", |ui| commands::selection_menu(ui, session, actions))
            .response
            .on_hover_text("What can be done with the selection");
    });
}

/// `site: North`
fn name(pick: &Pick) -> String {
    let name = pick.name();
    match (pick, name.rsplit_once(" (")) {
        (Pick::Labels { column, .. }, Some((labels, _))) if !column.contains(" (") => {
            format!("{}: {}", text::shortened(column, 20), text::shortened(labels, 36))
        }
        _ => text::shortened(&name, 56),
    }
}

/// Says whether the user asked to go back to it, and whether to remove it.
fn chip(ui: &mut Ui, name: &str) -> [bool; 2] {
    ui.weak("›");
    let frame = Frame::new().fill(theme::colour(ui, Ink::Accent.faded(0.16))).corner_radius(11);
    let chip = frame.inner_margin(Margin::symmetric(8, 0)).show(ui, |ui| {
        ui.spacing_mut().interact_size.x = 8.0;
        let back = ui.add(Button::new(name).frame(false)).on_hover_text("Go back to here");
        let remove = ui.add(Button::new(" × ").frame(false)).accessible_name(format!("Remove {name}"));
        [back.clicked(), remove.on_hover_text("Remove only this").clicked()]
    });
    chip.inner
}
