//! What the stretch of time on the timeline has more of than usual.

use eframe::egui::{Button, Popup, PopupCloseBehavior, Rect, RichText, ScrollArea, Ui, UiBuilder, vec2};

use super::profile::partner_list;
use crate::figure::Frame;
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::StandoutsIn;
use crate::gui::session::{Choice, Reveal, Session};
use crate::gui::{plot, widgets};

/// A button in the corner of a timeline that has been zoomed, or that has a marked span.
pub(super) fn show(ui: &mut Ui, session: &Session, timeline: &Frame, actions: &mut Actions) {
    let Some(range) = session.focus.marked.or(session.focus.times) else { return };
    let corner = Rect::from_min_size(plot::area(timeline).left_top() + vec2(4.0, 18.0), vec2(160.0, 22.0));
    let mut corner = ui.new_child(UiBuilder::new().id_salt("standouts").max_rect(corner));
    let button = corner.add(Button::new(RichText::new("What happened here?").small()));
    let popup = Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup.show(|ui| {
        ui.set_width(340.0);

        let clock = session.log().clock;
        ui.label(widgets::title(clock.period(range[0], range[1])));
        let counted = match session.results.get(&StandoutsIn { log: Same::of(session.log()), span: range }) {
            Some(Ok(counted)) => counted,
            Some(Err(error)) => return widgets::problem(ui, error),
            None => return ui.add_space(ui.spacing().interact_size.y),
        };
        let Some((why, partners)) = &*counted else {
            widgets::note(ui, "Mark a shorter span, so that the rest of the log shows what is usual.");
            return;
        };
        ui.label(&why.summary);
        ScrollArea::vertical().max_height(320.0).min_scrolled_height(320.0).show(ui, |ui| {
            for sentence in why.drivers.iter().map(|driver| &driver.summary).chain(&why.notes) {
                ui.label(sentence);
            }
            for (index, mode) in session.log().displayed_modes() {
                let heading = match partners.iter().any(|partner| partner.mode == index) {
                    true => format!("A larger share than usual, in {} (times usual, events)", mode.name),
                    false => format!("No {} has a clearly larger share than usual.", mode.name),
                };
                if let Some(entity) = partner_list(ui, session, &heading, index, partners) {
                    actions.push(Reveal::entry(session.entry_of([(index, Choice::one(entity))])));
                    ui.close();
                }
            }
        });
    });
}
