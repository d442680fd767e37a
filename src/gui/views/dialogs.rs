//! The questions and the help that cover the window.

use std::path::Path;

use eframe::egui::{Id, Margin, Modal, ScrollArea, Ui};

use crate::gui::action::{Action, Actions};
use crate::gui::app::{App, Dialog};
use crate::gui::files::Purpose;
use crate::gui::theme::GAP;
use crate::gui::widgets::{self, primary, secondary};

const HELP: [(&str, &str); 7] = [
    (
        "Words",
        "A mode is a column of labels, and an entity is one of its labels. An entry is one entity from each mode. \
         Its intensity is the rate of events that the model expects: a background, plus follow-ups of recent events. \
         That one event tends to follow another does not show that the first caused it.",
    ),
    (
        "Training",
        "The ELBO is how well the model explains the events that it trains on, and should rise and level off. \
         The held-out score is the same test on the last events, which it has not seen. Trust the model no more than \
         that score beats the dashed line, a plain table of counts.",
    ),
    (
        "Map",
        "Entities that lie close together behave alike. Only distances mean something, not directions. A dot's area \
         shows its events, and faint dots have too few to be placed well. Click to select, Shift-click to add, \
         Shift-drag to lasso, drag to pan, scroll to zoom, and double-click empty space to see it all.",
    ),
    (
        "Clusters",
        "Groups on the map. Their number is where the BIC curve is lowest, and a click on the curve picks another. \
         \"What sets it apart\" and the Pairings are counted from the events themselves: 2× usual means twice what \
         the selection would have if it were like the whole log.",
    ),
    (
        "Timeline",
        "The blue and orange areas are what the model expects, and the line is what happened. Scroll to zoom until \
         single events appear as ticks, and click one to see what it may have followed. Pin an entry to compare it with others.",
    ),
    (
        "Questions",
        "Changes tells what changed, when and for whom, and its numbers are the flags on the timeline. Follow-ups lists \
         what tends to follow what. Forecast looks ahead, and checks a newer file that you drop on the window. \
         Compare sets two selections or spans side by side, and Rows lists the events behind the timeline.",
    ),
    (
        "Sharing",
        "File → Export report writes one web page that needs no Eventlens. It names labels. Right-click any plot to save it as a picture.",
    ),
];

pub(in crate::gui) fn show(ui: &mut Ui, app: &App, actions: &mut Actions) {
    let Some(dialog) = &app.dialog else { return };
    let frame = eframe::egui::Frame::popup(ui.style()).inner_margin(Margin::same(24));
    let modal = Modal::new(Id::unique(("dialog", std::mem::discriminant(dialog)))).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(if matches!(dialog, Dialog::Help) { 600.0 } else { 440.0 });
        match dialog {
            Dialog::Unsaved { loss, action } => unsaved(ui, app, loss, action, actions),
            Dialog::Path { purpose, typed } => path(ui, purpose, typed, actions),
            Dialog::Replace { problem, purpose, path } => replace(ui, problem, purpose, path, actions),
            Dialog::Help => help(ui, actions),
        }
    });
    if modal.should_close() {
        actions.0.insert(0, Action::CloseDialog);
    }
}

/// A row of buttons from the right, which ends with Cancel.
fn buttons(ui: &mut Ui, actions: &mut Actions, others: impl FnOnce(&mut Ui, &mut Actions)) {
    ui.add_space(GAP);
    let all = |ui: &mut Ui| {
        others(ui, actions);
        if ui.add(secondary("Cancel")).clicked() {
            actions.push(Action::CloseDialog);
        }
    };
    widgets::split_row(ui, all, |_| {});
}

fn unsaved(ui: &mut Ui, app: &App, loss: &str, action: &Action, actions: &mut Actions) {
    let can_save = app.session.as_ref().is_some_and(|session| session.has_unsaved_project());
    ui.heading(if can_save { "Save your work first?" } else { "Give up this training?" });
    ui.label(loss);
    buttons(ui, actions, |ui, actions| {
        if can_save && ui.add(primary(ui, "Save")).clicked() {
            actions.push(Action::SaveAnd(Box::new(action.clone())));
        }
        if ui.add(secondary(if can_save { "Don't save" } else { "Give it up" })).clicked() {
            actions.push(Action::Anyway(Box::new(action.clone())));
        }
    });
}

fn replace(ui: &mut Ui, problem: &str, purpose: &Purpose, path: &Path, actions: &mut Actions) {
    ui.heading("Replace what is there?");
    ui.label(problem);
    ui.label(match purpose {
        Purpose::Tables => "Replacing loses it, and any other file there that has the name of a table or a figure.",
        _ => "Replacing loses what it holds now.",
    });
    buttons(ui, actions, |ui, actions| {
        if ui.add(primary(ui, "Save elsewhere…")).clicked() {
            actions.push(Action::CloseDialog);
            actions.push(Action::Browse(purpose.clone()));
        }
        if ui.add(secondary("Replace")).clicked() {
            actions.push(Action::Overwrite(purpose.clone(), path.into()));
        }
    });
}

fn path(ui: &mut Ui, purpose: &Purpose, typed: &str, actions: &mut Actions) {
    ui.heading(purpose.title());
    ui.label(
        "This system shows no file dialog, so type the path. On Linux, installing zenity or a desktop portal adds one.",
    );
    let mut edited = typed.to_owned();
    let input = widgets::text_input(ui, "Path", &mut edited, "", f32::INFINITY);
    let mut is_done = widgets::entered(&input);
    if ui.memory(|memory| memory.focused().is_none()) {
        input.request_focus();
    }
    let path = Path::new(edited.trim());
    let verb = match purpose {
        _ if purpose.reads() => "Open",
        _ if path.is_file() => "Replace",
        _ => "Save",
    };
    // Replacing a file takes a click on the button that says so.
    is_done &= verb != "Replace";
    let obstacle = path.as_os_str().is_empty().then_some("Type a path");
    if input.changed() {
        actions.push(Action::TypePath(edited.clone()));
    }
    buttons(ui, actions, |ui, actions| {
        if widgets::button_unless(ui, obstacle, primary(ui, verb)).clicked() || is_done && obstacle.is_none() {
            actions.push(Action::Use(purpose.clone(), path.into()));
        }
    });
}

fn help(ui: &mut Ui, actions: &mut Actions) {
    ui.heading("How to read the views");
    let height = ui.ctx().content_rect().height() - 180.0;
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
        for (topic, text) in HELP {
            ui.add_space(GAP / 2.0);
            ui.label(widgets::title(topic));
            ui.label(text);
        }
    });
    ui.add_space(GAP);
    let close = |ui: &mut Ui| {
        if ui.add(primary(ui, "Close")).clicked() {
            actions.push(Action::CloseDialog);
        }
    };
    widgets::split_row(ui, close, |ui| _ = widgets::note(ui, concat!("Eventlens ", env!("CARGO_PKG_VERSION"))));
}
