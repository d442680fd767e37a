//! What the calendar and the user's own series do to the rate.

use eframe::egui::{Id, RichText, ScrollArea, Ui};
use eventlens::Effect;
use eventlens::explore::{Explorer, Pick, Selection};
use eventlens::figure::{self, Ink};

use super::{changes, context};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::plot;
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::widgets::{self, Sentence};

const ROW_HEIGHT: f32 = 24.0;
/// The chart's ticks and caption.
const CHART_MARGINS: f32 = 40.0;

pub(super) fn show(ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
    ui.horizontal(|ui| {
        context::buttons(ui, session, actions);
        widgets::line(ui, RichText::new("What these explain is not listed as a change.").weak());
    });
    let Some(found) = changes::found(ui, session, explorer) else { return };
    let effects = &found.effects;
    if effects.is_empty() {
        let message = "No day of the month or season stands out. Add holidays or a series to see what they do.";
        return widgets::placeholder(ui, message);
    }
    ScrollArea::vertical().id_salt("effects").auto_shrink(false).show(ui, |ui| {
        ui.columns_const(|[left, right]| {
            left.spacing_mut().item_spacing.y = 0.0;
            effects.iter().enumerate().for_each(|(place, effect)| sentence(left, session, place, effect, actions));
            plot::show(right, &figure::effects(effects), CHART_MARGINS + ROW_HEIGHT * effects.len() as f32, actions);
        });
    });
}

/// A click leads to a holiday's last day in the log, or else to those who feel the effect most.
fn sentence(ui: &mut Ui, session: &Session, place: usize, effect: &Effect, actions: &mut Actions) {
    let word = match effect {
        Effect { low: 1.0.., .. } => "More",
        Effect { high: ..1.0, .. } => "Fewer",
        _ => "Unclear",
    };
    let sentence = Sentence { tag: (word, Ink::Muted), text: &effect.summary, is_selected: false };
    if sentence.show(ui, Id::unique(("effect", place))).clicked() {
        let selection = match session.data.dataset.last_holiday(&effect.name) {
            Some(day) => Selection::default().during(day),
            None => Selection::of(Pick::of_combinations(effect.felt_most_by.iter().map(std::slice::from_ref))),
        };
        actions.push(Edit::Reveal(selection, Tab::Why));
    }
}
