//! The choice of what every view measures.

use eframe::egui::{Button, Grid, Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};
use eventlens::{Measure, text};

use super::import_options::SIGNS;
use crate::gui::action::Actions;
use crate::gui::session::{Edit, Session};
use crate::gui::widgets;

/// The test of a share, as far as it is put together.
#[derive(Default)]
pub(super) struct MeasureMenu {
    column: Option<usize>,
    sign: Option<usize>,
    value: String,
}

fn name(measure: &Measure) -> String {
    match measure {
        Measure::Sum(column) => format!("Sum of {column}"),
        Measure::Mean(column) => format!("Mean of {column}"),
        Measure::Share(test) => format!("Share with {test}"),
        _ => "Count of events".into(),
    }
}

impl MeasureMenu {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let now = &session.focus.measure;
        ui.weak("Measure");
        let button = Button::new(text::shortened(&name(now), 32)).right_text(RichText::new("▼").size(7.0).weak());
        let button = ui.add(button).accessible_name("Choose the measure");
        let button = button.on_hover_text("A count, a sum, a mean or a share. Every view follows it");
        Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
            ui.set_width(340.0);
            let mut chosen = ui
                .selectable_label(*now == Measure::Events, name(&Measure::Events))
                .clicked()
                .then_some(Measure::Events);
            ScrollArea::vertical().max_height(280.0).show(ui, |ui| {
                Grid::new("amounts").min_col_width(160.0).show(ui, |ui| {
                    for (column, _) in session.data.columns.iter().filter(|column| column.1) {
                        for measure in [Measure::Sum(column.clone()), Measure::Mean(column.clone())] {
                            if ui.selectable_label(*now == measure, text::shortened(&name(&measure), 26)).clicked() {
                                chosen = Some(measure);
                            }
                        }
                        ui.end_row();
                    }
                });
            });
            ui.separator();
            ui.label("Share of events where");
            chosen = ui.horizontal(|ui| self.share(ui, session)).inner.or(chosen);
            if let Some(measure) = chosen {
                actions.push(Edit::Measure(measure));
                ui.close();
            }
        });
        ui.separator();
    }

    fn share(&mut self, ui: &mut Ui, session: &Session) -> Option<Measure> {
        let columns = &session.data.columns;
        let column = self.column.or(columns.iter().position(|column| column.1)).unwrap_or(0);
        // A number is most often tested against a threshold.
        let sign = self.sign.unwrap_or(if columns[column].1 { SIGNS.len() - 1 } else { 0 });
        let shown = text::shortened(&columns[column].0, 12);
        // A combo box would close the popup that it lies in.
        ui.menu_button(shown, |ui| {
            for (place, (name, _)) in columns.iter().enumerate() {
                ui.selectable_value(&mut self.column, Some(place), text::shortened(name, 40));
            }
        })
        .response
        .accessible_name("Column to test");
        ui.menu_button(SIGNS[sign].1, |ui| {
            SIGNS
                .iter()
                .enumerate()
                .for_each(|(place, sign)| _ = ui.selectable_value(&mut self.sign, Some(place), sign.1));
        })
        .response
        .accessible_name("Test");
        let hint = if columns[column].1 { "such as 15" } else { "a label" };
        let input = widgets::text_input(ui, "Value to test", &mut self.value, hint, 88.0);
        let obstacle = self.value.trim().is_empty().then_some("Type a value");
        let is_done = widgets::button_unless(ui, obstacle, Button::new("Use")).clicked()
            || obstacle.is_none() && widgets::entered(&input);
        is_done.then(|| Measure::Share(format!("{}{}{}", columns[column].0, SIGNS[sign].0, self.value.trim())))
    }
}
