//! The Follow-ups tab, and the arrows that it lends the map.

use eframe::egui::{Id, Label, RichText, Ui};

use super::answer::wait_for;
use crate::analysis::follow_ups::{CAVEAT, FollowUps, Pair};
use crate::figure::{self, Ink, Mark};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::FollowUpsOf;
use crate::gui::session::{Choice, Reveal, Session, Tab};
use crate::gui::table::{Column, Line, Table};
use crate::gui::views::mode_switch;
use crate::gui::{plot, theme, widgets};
use crate::text;

const CURVE_HEIGHT: f32 = 148.0;
const FIGURES: [Column; 3] = [
    Column::figure("Follow-ups", 64.0)
        .tooltip("How many events of the second the model reads as following one of the first"),
    Column::figure("Lift", 44.0)
        .tooltip("How much more common than usual the second is within the delay after the first, counted in the log"),
    Column::figure("Delay", 56.0).tooltip("The typical wait between the two"),
];

#[derive(Default)]
pub(crate) struct FollowUpsView {
    by_lift: bool,
    only_selected: bool,
}

impl FollowUpsView {
    /// Selects the first of a pair that the user wants to see on the map, and gives the second.
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) -> Option<u32> {
        let Some(project) = session.project() else {
            widgets::awaiting_model(ui, session, "what tends to follow what");
            return None;
        };
        let found = wait_for(ui, session, "Tracing the follow-ups…", &FollowUpsOf { fit: Same::of(&project.fit) })?;
        if found.decay.is_empty() {
            in_words(ui, &found);
            return None;
        }
        ui.columns_const(|[left, right]| {
            left.vertical(|ui| in_words(ui, &found));
            plot::show(right, &figure::questions::decay(&found, session.log().clock), CURVE_HEIGHT, actions);
        });
        let choices = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.selectable_value(&mut self.by_lift, true, "Highest lift");
            ui.selectable_value(&mut self.by_lift, false, "Most follow-ups")
                .on_hover_text("Beyond those that chance would give");
            if session.focus.selected != Choice::All {
                ui.add_space(theme::GAP);
                ui.checkbox(&mut self.only_selected, "Selection only");
            }
        };
        widgets::split_row(ui, choices, |ui| mode_switch(ui, session, actions));
        let [from, to] = self.pairs(ui, session, &found)?;
        actions.push(Reveal { tab: Some(Tab::Map), ..Reveal::choice(session.focus.mode, Choice::one(from)) });
        Some(to)
    }

    /// Gives a pair that was clicked.
    fn pairs(&self, ui: &mut Ui, session: &Session, found: &FollowUps) -> Option<[u32; 2]> {
        let mode = found.modes.iter().find(|mode| mode.index == session.focus.mode)?;
        let mut pairs: Vec<&Pair> = mode.pairs.iter().collect();
        if self.only_selected && session.focus.selected != Choice::All {
            let selection =
                session.selection(&session.entry_of([(session.focus.mode, session.focus.selected.clone())]));
            pairs.retain(|pair| pair.entities.iter().any(|&entity| selection.has(session.focus.mode, entity)));
        }
        if self.by_lift {
            pairs.sort_by(|a, b| b.lift.total_cmp(&a.lift));
        }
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
            let pair = pairs[row];
            let [from, to] = [&pair.from, &pair.to].map(|label| text::shortened(label, 48));
            Line {
                cells: [format!("{from}  →  {to}")].into_iter().chain(pair.figures(session.log().clock)).collect(),
                dot: session.cluster_of(session.focus.mode, pair.entities[0]).map(Ink::Cluster),
                tooltip: "Click to see it on the map".into(),
                is_selected: session.focus.selected.single() == Some(pair.entities[0]),
                is_faint: false,
            }
        };
        Table::new(Id::unique("pairs"), &columns, pairs.len()).show(ui, line).map(|row| pairs[row].entities)
    }
}

/// The selected entity's pairs on the map, once they are known.
pub(crate) fn arrows(session: &Session) -> Vec<Mark> {
    let find = || {
        let entity = session.focus.selected.single()?;
        let map = session.placed_map()?;
        let found = session.results.get(&FollowUpsOf { fit: Same::of(&session.project()?.fit) })?.ok()?;
        let pairs = found.modes.iter().filter(|mode| mode.index == session.focus.mode).flat_map(|mode| &mode.pairs);
        let order = &session.data.rosters[session.focus.mode].order;
        let dot = |entity: u32| Some((map.place(entity)?, figure::dot_radius(session.shown_mode(), order, entity)));
        Some(figure::questions::arrows(pairs.filter(|pair| pair.entities.contains(&entity)), dot))
    };
    find().unwrap_or_default()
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
        widgets::note(ui, CAVEAT);
    }
}
