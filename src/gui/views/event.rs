//! The card of one event: where it is in the file, and what it may have followed.

use std::sync::Arc;

use eframe::egui::{Button, Id, ScrollArea, Ui};

use crate::events::EventLog;
use crate::figure::{Ink, Mark};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::OriginOf;
use crate::gui::session::{Edit, Session};
use crate::gui::widgets::{self, Row};
use crate::text;
use crate::train::Fit;

const PARENTS_SHOWN: usize = 5;

/// Gives the marks that point at the event and its parents on the timeline.
pub(super) fn show(ui: &mut Ui, session: &Session, fit: &Arc<Fit>, event: u32, actions: &mut Actions) -> Vec<Mark> {
    let log = session.log();
    let in_log = |event: u32| fit.events.source()[event as usize] as usize;
    let time = |event: u32| fit.events.scale.to_recorded(fit.events.times()[event as usize]);
    let name = |event: u32| log.entry_name(log.entities(in_log(event)));
    let mut marks = vec![Mark::vertical_rule(time(event), Ink::Text, "")];
    ui.spacing_mut().item_spacing.y = 3.0;
    let close = |ui: &mut Ui| {
        if ui.add(Button::new("×").frame_when_inactive(false)).accessible_name("Close the event").clicked() {
            actions.push(Edit::ShowEvent(None));
        }
    };
    widgets::split_row(ui, close, |ui| _ = widgets::line(ui, widgets::title(log.moment(in_log(event)))));
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        ui.label(text::shortened(&name(event), 160));
        widgets::note(ui, format!("Line {} of the file", text::count(log.lines[in_log(event)] as usize)));
        let origin = match session.results.get(&OriginOf { fit: Same::of(fit), event }) {
            Some(Ok(origin)) => origin,
            Some(Err(error)) => return widgets::problem(ui, error),
            None => return,
        };
        ui.separator();
        ui.label(format!("{} chance that it was background", text::percent(origin.background))).on_hover_text(
            "That it came of itself, and not as the follow-up of an earlier event, according to the model",
        );
        let likely = origin.parents.iter().take_while(|parent| parent.1 >= 0.001).count();
        let (parents, rest) = origin.parents.split_at(likely.clamp(1, PARENTS_SHOWN).min(origin.parents.len()));
        if !parents.is_empty() {
            widgets::note(ui, "Otherwise it most likely followed");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        for &(parent, chance) in parents {
            let delay = log.times[in_log(event)] - log.times[in_log(parent)];
            let before = if delay > 0.0 { log.clock.duration(delay) } else { "tied".into() };
            let figures = [(before, 52.0), (text::percent(chance), 40.0)];
            let row = Row { name: &difference(log, [event, parent].map(in_log)), figures: &figures, ..Row::default() }
                .show(ui, Id::unique(("parent", parent)));
            if row
                .on_hover_text(format!("{}\n{}. Click to go to it.", name(parent), log.moment(in_log(parent))))
                .clicked()
            {
                actions.push(Edit::ShowEvent(Some(parent)));
            }
            marks.push(Mark::vertical_rule(time(parent), Ink::Warm, ""));
        }
        let others: f64 = rest.iter().map(|parent| parent.1).sum();
        if others >= 0.005 {
            let count = text::counted(rest.len(), "other event");
            widgets::note(ui, format!("or one of {count}: {} together", text::percent(others)));
        }
    });
    marks
}

/// A parent's name without the entities that it shares with the event, so that what differs has room.
fn difference(log: &EventLog, events: [usize; 2]) -> String {
    let [ours, theirs] = events.map(|event| log.entities(event));
    let differing = log.displayed_modes().filter(|&(index, _)| ours[index] != theirs[index]);
    let labels: Vec<_> = differing.map(|(index, mode)| mode.labels[theirs[index] as usize].as_str()).collect();
    match labels.len() {
        0 => "The same entry".into(),
        all if all == ours.len() => labels.join(" × "),
        _ => format!("Same but {}", labels.join(" × ")),
    }
}
