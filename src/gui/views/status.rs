//! News of work that belongs to no one view: opening, saving and exporting.

use std::time::Duration;

use eframe::egui::{Align2, Id, LayerId, Order, Panel, RichText, Stroke, StrokeKind, Ui};

use crate::gui::action::{Action, Actions};
use crate::gui::app::{App, Notice};
use crate::gui::files::Purpose;
use crate::gui::session::{Edit, Session};
use crate::gui::{theme, widgets};
use eventlens::Face;
use eventlens::figure::Ink;

/// At the right end of the menu bar.
pub(super) fn work(ui: &mut Ui, app: &App, actions: &mut Actions) {
    ui.add_space(theme::GAP);
    if app.loading.is_some() {
        if ui.small_button("Cancel").clicked() {
            actions.push(Action::CancelOpening);
        }
        ui.weak("Opening…");
    } else if let Some(writing) = app.writings.last() {
        if !matches!(writing.purpose, Purpose::Project(_)) {
            if ui.small_button("Cancel").clicked() {
                actions.push(Action::CancelExports);
            }
            widgets::progress(ui, writing.job.fraction(), 96.0);
        }
        ui.weak(format!("Writing {}…", writing.path.file_name().unwrap_or_default().display()));
    } else if app.browsing.is_some() {
        ui.weak("Choose in the file dialog…");
    } else if app.session.as_ref().is_some_and(Session::is_scoring) {
        ui.weak("Scoring the model…");
    } else if let Some(Notice::Done { message, until }) = &app.notice {
        match Duration::try_from_secs_f64(until - ui.input(|input| input.time)) {
            Ok(left) => ui.ctx().request_repaint_after(left),
            Err(_) => actions.push(Action::DismissNotice),
        }
        widgets::line(ui, RichText::new(format!("✓ {message}")).color(theme::colour(ui, Ink::Good)));
    }
}

pub(super) fn failure(ui: &mut Ui, app: &App, actions: &mut Actions) {
    let of_session = app.session.as_ref().and_then(|session| session.failure.as_ref());
    let (error, dismissal) = match (&app.notice, of_session) {
        (Some(Notice::Failed(error)), _) => (error, Action::DismissNotice),
        (_, Some(error)) => (error, Edit::DismissFailure.into()),
        _ => return,
    };
    Panel::top("failure").frame(theme::pane(ui, Ink::Panel)).show(ui, |ui| {
        widgets::banner(ui, Ink::Danger, |ui| {
            let dismiss = |ui: &mut Ui| {
                if ui.button("Dismiss").clicked() {
                    actions.push(dismissal);
                }
            };
            widgets::split_row(ui, dismiss, |ui| _ = ui.label(error.worded(Face::Window)));
        });
    });
}

pub(super) fn change_on_disk(ui: &mut Ui, app: &App, actions: &mut Actions) {
    let changed = app.session.as_ref().filter(|session| session.has_changed_on_disk);
    let Some((path, _)) = changed.and_then(|session| session.saved.as_ref()) else { return };
    Panel::top("change on disk").frame(theme::pane(ui, Ink::Panel)).show(ui, |ui| {
        widgets::banner(ui, Ink::Warning, |ui| {
            let reopen = |ui: &mut Ui| {
                if ui.button("Open it again").clicked() {
                    actions.push(Action::Open(path.clone()));
                }
            };
            let name = path.file_name().unwrap_or_default().display();
            let news = format!("{name} has changed on disk. This window shows it as it was.");
            widgets::split_row(ui, reopen, |ui| _ = ui.label(news));
        });
    });
}

/// Covers the window while a file is dragged over it.
pub(super) fn drop_zone(ui: &Ui, app: &App) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("drop zone")));
    let whole = ui.ctx().content_rect();
    let accent = theme::colour(ui, Ink::Accent);
    painter.rect_filled(whole, 0.0, theme::colour(ui, Ink::Surface.faded(0.88)));
    painter.rect_stroke(whole.shrink(16.0), 12.0, Stroke::new(2.0, accent), StrokeKind::Inside);
    let what =
        if app.checks_drops() { "Drop newer events to check them, or a project to open it" } else { "Drop to open" };
    painter.text(whole.center(), Align2::CENTER_CENTER, what, theme::bold(22.0), accent);
}
