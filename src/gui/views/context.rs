//! What the user knows besides the rows: holidays, and series such as the weather.

use eframe::egui::{Button, Id, Popup, PopupCloseBehavior, ScrollArea, Ui};

use crate::gui::action::{Action, Actions};
use crate::gui::amendment::Amendment;
use crate::gui::files::Purpose;
use crate::gui::session::{Edit, Session};
use crate::gui::widgets::{self, Row};
use eventlens::Clock;
use eventlens::Dataset;
use eventlens::text;

/// Two buttons. Each choice changes the events, and refits any model.
pub(super) fn buttons(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let is_undated = session.data.clock != Clock::Calendar;
    let busy = session.run.as_ref().map(|_| "Wait for training to end, or stop it");
    let chosen = session.data.dataset.options().holidays.as_deref();
    let name = chosen.map_or("Holidays…".into(), |source| format!("Holidays: {}", text::shortened(source, 10)));
    let button = widgets::button_unless(ui, is_undated.then_some("This log has no dates").or(busy), Button::new(name));
    let button = button.on_hover_text("Allow for a country's holidays");
    Popup::from_toggle_button_response(&button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show(|ui| holidays(ui, chosen.is_some(), actions));

    let series = &session.data.reading.series;
    let name = if series.is_empty() { "Series…".into() } else { format!("Series: {}", series.len()) };
    let button = widgets::button_unless(ui, busy, Button::new(name));
    let button = button.on_hover_text("Allow for numbers that change with time, such as the weather");
    if series.is_empty() {
        if button.clicked() {
            actions.push(Action::Browse(Purpose::Series));
        }
        return;
    }
    Popup::menu(&button).show(|ui| {
        series.iter().for_each(|series| _ = ui.weak(text::shortened(series, 40)));
        if ui.button("Add another file…").clicked() {
            actions.push(Action::Browse(Purpose::Series));
        }
        if ui.button("Remove all").clicked() {
            actions.push(Edit::Amend(Amendment::Series(None)));
        }
    });
}

fn holidays(ui: &mut Ui, has_some: bool, actions: &mut Actions) {
    ui.set_width(220.0);
    let asked = actions.0.len();
    let id = Id::unique("holiday query");
    let mut query: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let input = widgets::text_input(ui, "Country code", &mut query, "Country code, such as US", f32::INFINITY);
    let is_entered = widgets::entered(&input);
    if ui.memory(|memory| memory.focused().is_none()) {
        input.request_focus();
    }
    let code = query.trim().to_uppercase();
    ui.data_mut(|data| data.insert_temp(id, query));
    let mut places = Dataset::holiday_places();
    places.retain(|place| place.starts_with(&code));
    let mut picked = places.first().copied().filter(|_| is_entered && !code.is_empty());
    ScrollArea::vertical().max_height(180.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        if places.is_empty() {
            ui.weak("No place has that code.");
        }
        for &place in &places {
            if (Row { name: place, ..Row::default() }).show(ui, id.with(place)).clicked() {
                picked = Some(place);
            }
        }
    });
    picked.into_iter().for_each(|place| actions.push(Edit::Amend(Amendment::Holidays(Some(place.into())))));
    ui.horizontal(|ui| {
        if ui.button("From a file…").clicked() {
            actions.push(Action::Browse(Purpose::Holidays));
        }
        if has_some && ui.button("No holidays").clicked() {
            actions.push(Edit::Amend(Amendment::Holidays(None)));
        }
    });
    if actions.0.len() > asked {
        ui.close();
    }
}
