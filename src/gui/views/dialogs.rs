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
        "One selection",
        "Click a card, a change, a bar or a cluster, or drag over the timeline, and every view shows those rows. \
         The chips under the tabs are the way back, and Escape selects nothing. The measure beside them is what every view \
         counts: events, or a sum, a mean or a share of any column.",
    ),
    (
        "Why",
        "It sets the selection against what is usual for its time or, with no span, against the other rows. The sentences \
         name only what is beyond chance. The bars are plain counts, for every column, and a click on one narrows the selection.",
    ),
    (
        "Changes and forecasts",
        "They are counted from the rows, and need no model. A change's number is its flag on the timeline. Forecast → Check \
         sets the end of the log, or a newer file that you drop on the window, against what was expected.",
    ),
    (
        "Training",
        "A model adds the map and the follow-ups. The ELBO is how well it explains its events, and should rise and level \
         off. The Overview then says how far to trust it, and Fit has the curves and the checks.",
    ),
    (
        "Map",
        "Labels that lie close together behave alike. A dot's area shows its events, and faint dots have too few to be \
         placed well. Click a dot or a cluster's name, Shift-click to add, Shift-drag to lasso, drag to pan and scroll to \
         zoom. Clusters with no gaps between them are called regions.",
    ),
    (
        "Follow-ups",
        "A follow-up is an event that the model puts down to an earlier one, which does not show that the first caused it. \
         Zoom the timeline until single events appear as ticks, and click one to see what it may have followed.",
    ),
    (
        "Sharing",
        "Report writes one web page that needs no Eventlens, with the comparison in view. It names labels. Right-click any \
         large plot to save it as a picture.",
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
    ui.heading(if can_save { "Save your work first?" } else { "Give up this model?" });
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
