//! The Follow-ups tab.

use eframe::egui::{Id, Label, RichText, Ui};
use eventlens::explore::Pick;
use eventlens::figure::{self, Ink};
use eventlens::{FollowUps, Pair, text};

use super::answer::wait_for;
use super::mode_switch;
use crate::gui::action::Actions;
use crate::gui::questions::FollowUpsOf;
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::table::{Column, Line, Table};
use crate::gui::{plot, theme, widgets};

const CURVE_HEIGHT: f32 = 148.0;
const FIGURES: [Column; 3] = [
    Column::figure("Follow-ups", 64.0)
        .tooltip("How many events of the second the model reads as following one of the first"),
    Column::figure("Lift", 44.0)
        .tooltip("How much more common than usual the second is within the delay after the first, counted in the log"),
    Column::figure("Delay", 56.0).tooltip("The typical wait between the two"),
];

#[derive(Default)]
pub(super) struct FollowUpsView {
    by_lift: bool,
}

impl FollowUpsView {
    /// Selects the first of a pair that the user wants to see on the map, and gives the number of the second.
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) -> Option<u32> {
        let Some(fit) = session.fit() else {
            widgets::awaiting_model(ui, session, "what tends to follow what", actions);
            return None;
        };
        let found = wait_for(ui, session, "Tracing the follow-ups…", &FollowUpsOf { fit })?;
        if found.decay.is_empty() {
            in_words(ui, &found);
            return None;
        }
        ui.columns_const(|[left, right]| {
            left.vertical(|ui| in_words(ui, &found));
            plot::show(right, &figure::decay(&found, session.data.clock), CURVE_HEIGHT, actions);
        });
        let choices = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.selectable_value(&mut self.by_lift, true, "Highest lift");
            ui.selectable_value(&mut self.by_lift, false, "Most follow-ups")
                .on_hover_text("Beyond those that chance would give");
        };
        widgets::split_row(ui, choices, |ui| mode_switch(ui, session, actions));
        let pair = self.pairs(ui, session, &found)?;
        actions.push(Edit::Choose(Pick::label(&session.mode().name, &pair.from)));
        actions.push(Edit::Show(Tab::Map));
        session.labels().iter().position(|label| *label == pair.to).map(|label| label as u32)
    }

    /// Gives a pair that was clicked. Those of the selected labels come first, and the rest are dimmed.
    fn pairs<'f>(&self, ui: &mut Ui, session: &Session, found: &'f FollowUps) -> Option<&'f Pair> {
        let mode = found.modes.iter().find(|mode| mode.mode == session.mode().name)?;
        let picked = session.pick().and_then(|pick| pick.labels_in(&mode.mode));
        let is_faint =
            |pair: &Pair| picked.is_some_and(|labels| !labels.contains(&pair.from) && !labels.contains(&pair.to));
        let mut pairs: Vec<&Pair> = mode.pairs.iter().collect();
        if self.by_lift {
            pairs.sort_by(|a, b| b.lift.total_cmp(&a.lift));
        }
        pairs.sort_by_key(|pair| is_faint(pair));
        let repeats = format!(
            "{} of follow-ups keep the same {}",
            text::percent(mode.repeat_share),
            text::shortened(&mode.mode, 24)
        );
        if pairs.is_empty() {
            ui.weak(format!("No pair stands out from chance here. {repeats}."));
            return None;
        }
        let heading = format!("First → then ({repeats}, and are left out)");
        let columns = [&[Column::text(&heading)][..], &FIGURES].concat();
        let line = |row: usize| {
            let [from, to] = [&pairs[row].from, &pairs[row].to].map(|label| text::shortened(label, 48));
            Line {
                cells: [format!("{from}  →  {to}")].into_iter().chain(pairs[row].figures(session.data.clock)).collect(),
                tooltip: "Click to see it on the map".into(),
                is_faint: is_faint(pairs[row]),
                ..Line::default()
            }
        };
        Table::new(Id::unique("pairs"), &columns, pairs.len()).show(ui, line).map(|row| pairs[row])
    }
}

fn in_words(ui: &mut Ui, found: &FollowUps) {
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.add(Label::new(widgets::title(&found.summary)).wrap());
    if let Some(doubt) = &found.doubt {
        ui.add(Label::new(RichText::new(doubt).color(theme::colour(ui, Ink::Warning))).wrap());
    }
    for scale in &found.scales {
        ui.add(Label::new(&scale.summary).wrap())
            .on_hover_text("Nine in ten of these follow-ups come within that time");
    }
    if let Some(duplicates) = &found.duplicates {
        ui.add(Label::new(RichText::new(&duplicates.summary).small().color(theme::colour(ui, Ink::Warning))).wrap());
    }
    if !found.scales.is_empty() {
        widgets::note(ui, FollowUps::CAVEAT);
    }
}
