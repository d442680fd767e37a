//! The changes that are flagged on the timeline.

use std::sync::Arc;

use eframe::egui::{CursorIcon, Id, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::questions::changes;
use crate::counts::{Change, Changes};
use crate::figure::Frame;
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::plot;
use crate::gui::questions::ChangesOf;
use crate::gui::session::{Reveal, Session, Tab};

pub(super) fn changes(session: &Session) -> Option<Arc<Changes>> {
    session.results.get(&ChangesOf { data: Same::of(&session.data) })?.ok()
}

/// Each flag tells its change, and leads to it.
pub(super) fn interact(ui: &Ui, session: &Session, frame: &Frame, flags: &[(usize, &Change)], actions: &mut Actions) {
    let area = plot::area(frame);
    for &(place, change) in flags.iter().rev() {
        let x = frame.place([change.span()[0], 0.0])[0].max(area.left());
        let rect = Rect::from_min_size(pos2(x - 2.0, area.top()), vec2(20.0, 16.0));
        let flag = ui.interact(rect, Id::unique(("flag", place)), Sense::CLICK);
        flag.widget_info(|| WidgetInfo::labeled(Role::Mark, true, format!("Change {}", place + 1)));
        if flag.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(&change.summary).clicked() {
            actions.push(Reveal { tab: Some(Tab::Changes), ..changes::reveal(session, change) });
        }
    }
}
