//! What the calendar and the user's own series do to the rate.

use eframe::egui::{Id, ScrollArea, Ui};

use super::changes;
use crate::counts::Effect;
use crate::figure::changes as chart;
use crate::gui::action::Actions;
use crate::gui::plot;
use crate::gui::session::{Choice, Reveal, Session};
use crate::gui::views::context;
use crate::gui::widgets::{self, Sentence};

const ROW_HEIGHT: f32 = 24.0;
/// The chart's ticks and caption.
const CHART_MARGINS: f32 = 40.0;

pub(crate) fn show(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    ui.horizontal(|ui| {
        context::buttons(ui, session, actions);
        widgets::line(ui, eframe::egui::RichText::new("What these explain is not listed as a change.").weak());
    });
    let Some(found) = changes::found(ui, session) else { return };
    let effects = &found.effects;
    if effects.is_empty() {
        let message = "No day of the month or season stands out. Add holidays or a series to see what they do.";
        return widgets::placeholder(ui, message);
    }
    ScrollArea::vertical().id_salt("effects").auto_shrink(false).show(ui, |ui| {
        ui.columns_const(|[left, right]| {
            left.spacing_mut().item_spacing.y = 0.0;
            effects.iter().enumerate().for_each(|(place, effect)| sentence(left, session, place, effect, actions));
            plot::show(right, &chart::effects(effects), CHART_MARGINS + ROW_HEIGHT * effects.len() as f32, actions);
        });
    });
}

/// A click selects those who feel it most, and for a holiday marks its last day in the log.
fn sentence(ui: &mut Ui, session: &Session, place: usize, effect: &Effect, actions: &mut Actions) {
    let word = match effect {
        Effect { low: 1.0.., .. } => "More",
        Effect { high: ..1.0, .. } => "Fewer",
        _ => "Unclear",
    };
    let sentence = Sentence { tag: (word, chart::effect_ink(effect)), text: &effect.summary, is_selected: false };
    if !sentence.show(ui, Id::unique(("effect", place))).clicked() {
        return;
    }
    let log = session.log();
    let places = effect.felt_most_by.iter().filter_map(|label| session.data.place(label));
    let mode = places.clone().next().map_or(session.focus.mode, |place| place.0);
    let entities = places.filter(|place| place.0 == mode).map(|place| place.1);
    let holidays = log.context.holidays.iter().filter(|holiday| holiday.name == effect.name);
    let days = holidays.flat_map(|holiday| &holiday.days);
    let day = days.rev().find(|day| (log.start()..log.end()).contains(day));
    let span = day.map(|&day| [day, day + crate::text::DAY]);
    actions.push(Reveal { span, ..Reveal::choice(mode, Choice::of(entities)) });
}
