//! Waiting for an answer, which the user can decline to do.

use std::sync::Arc;

use eframe::egui::{Button, Ui};

use crate::gui::results::{Question, Status};
use crate::gui::session::Session;
use crate::gui::widgets;

/// The answer. Until there is one, a line says what the window is `doing`, or what went wrong.
pub(super) fn wait_for<Q: Question>(
    ui: &mut Ui,
    session: &Session,
    doing: &str,
    question: &Q,
) -> Option<Arc<Q::Answer>> {
    let offer = |ui: &mut Ui, status: &str, choice: &str| {
        let row = ui.horizontal(|ui| {
            ui.weak(status);
            ui.add(Button::new(choice).small()).clicked()
        });
        row.inner
    };
    match session.results.status(question) {
        Status::Ready(result) => return result.inspect_err(|error| widgets::problem(ui, error)).ok(),
        Status::Working if offer(ui, doing, "Cancel") => session.results.decline(question),
        Status::Declined if offer(ui, "Cancelled.", "Try again") => session.results.forget_unanswered::<Q>(),
        Status::Working | Status::Declined => {}
    }
    None
}
