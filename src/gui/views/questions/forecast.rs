//! The forecast on the timeline.

use std::sync::Arc;

use eframe::egui::{ComboBox, Label, RichText, Ui};

use super::answer::wait_for;
use crate::analysis::forecast::Forecast;

use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::ForecastOf;
use crate::gui::session::{Edit, Session};
use crate::gui::widgets;

pub const MENU_WIDTH: f32 = 104.0;

/// The choice of a horizon.
pub fn menu(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let name = |horizon: f64| format!("Next {}", Forecast::horizon_name(session.log().clock, horizon));
    let menu = ComboBox::from_id_salt("horizon")
        .width(MENU_WIDTH)
        .selected_text(session.horizon().map_or("Forecast".into(), name));
    let choices = |ui: &mut Ui| {
        for horizon in Forecast::horizons(session.log()).into_iter().map(Some).chain([None]) {
            if ui.selectable_label(horizon == session.horizon(), horizon.map_or("No forecast".into(), name)).clicked() {
                actions.push(Edit::Forecast(horizon));
            }
        }
    };
    let shown = ui.add_enabled_ui(session.project().is_some(), |ui| menu.show_ui(ui, choices).response).inner;
    let shown = shown.accessible_name("Forecast").on_hover_text("Run the model forward from the end of the log");
    shown.on_disabled_hover_text("Train a model to forecast with it");
}

/// Says what the forecast of the timeline's entry is, if one is wanted, and gives it.
pub fn show(ui: &mut Ui, session: &Session) -> Option<Arc<Forecast>> {
    let Some((project, horizon)) = session.project().zip(session.horizon()) else {
        session.results.forget_unanswered::<ForecastOf>();
        return None;
    };
    let question =
        ForecastOf { fit: Same::of(&project.fit), selection: session.selection(&session.focus.entry), horizon };
    let forecast = wait_for(ui, session, "Simulating…", &question)?;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        widgets::line(ui, &forecast.summary);
        ui.add(Label::new(RichText::new(&forecast.reliability).small().weak()).truncate());
    });
    Some(forecast)
}
