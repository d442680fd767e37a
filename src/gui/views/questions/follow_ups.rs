//! The Follow-ups tab, and the arrows that it lends the map.

use eframe::egui::{Label, RichText, ScrollArea, Ui};

use super::answer::Answer;
use super::headings;
use crate::analysis::follow_ups::{CAVEAT, FollowUps, Pair};
use crate::error::Result;
use crate::figure::{self, Ink, MapLook, Mark};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::session::{Choice, Edit, Session};
use crate::gui::views::mode_switch;
use crate::gui::widgets::{self, Row};
use crate::gui::{plot, theme};
use crate::progress::Progress;
use crate::text;
use crate::train::Fit;

const CURVE_HEIGHT: f32 = 148.0;
const COLUMNS: [(&str, &str, f32); 3] = [
    ("Follow-ups", "How many events of the second the model reads as following one of the first", 76.0),
    (
        "Lift",
        "How much more common than usual the second is within the delay after the first, counted in the log",
        56.0,
    ),
    ("Delay", "The typical wait between the two", 68.0),
];

#[derive(Default)]
pub(crate) struct FollowUpsView {
    answer: Answer<Same<Fit>, FollowUps>,
    by_lift: bool,
    only_selected: bool,
}

fn find(Same(fit): Same<Fit>, progress: &Progress) -> Result<FollowUps> {
    FollowUps::new(&fit, progress)
}

impl FollowUpsView {
    /// Selects the first of a pair that the user wants to see on the map, and gives the second.
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) -> Option<u32> {
        let Some(project) = session.project() else {
            widgets::placeholder(ui, "Once a model is trained, this shows what tends to follow what.");
            return None;
        };
        let found = self.answer.or_explain(ui, "Tracing the follow-ups…", Same::of(&project.fit), find)?;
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
            if session.selected != Choice::All {
                ui.add_space(theme::GAP);
                ui.checkbox(&mut self.only_selected, "Selection only");
            }
        };
        widgets::split_row(ui, choices, |ui| mode_switch(ui, session, actions));
        let [from, to] = self.pairs(ui, session, &found)?;
        actions.push(Edit::Select(session.mode, Choice::one(from)));
        Some(to)
    }

    /// Gives a pair that was clicked.
    fn pairs(&self, ui: &mut Ui, session: &Session, found: &FollowUps) -> Option<[u32; 2]> {
        let mode = found.modes.iter().find(|mode| mode.index == session.mode)?;
        let mut pairs: Vec<&Pair> = mode.pairs.iter().collect();
        if self.only_selected && session.selected != Choice::All {
            let selection = session.selection(&session.entry_of([(session.mode, session.selected.clone())]));
            pairs.retain(|pair| pair.entities.iter().any(|&entity| selection.has(session.mode, entity)));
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
        headings(ui, &format!("First → then ({repeats}, and are left out)"), &COLUMNS);
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut picked = None;
        ScrollArea::vertical().id_salt("pairs").auto_shrink(false).show_rows(
            ui,
            theme::ROW_HEIGHT,
            pairs.len(),
            |ui, rows| {
                for pair in &pairs[rows] {
                    let [from, to] = [&pair.from, &pair.to].map(|label| text::shortened(label, 48));
                    let figures: Vec<_> =
                        pair.figures(session.log().clock).into_iter().zip(COLUMNS.map(|column| column.2)).collect();
                    let dot = session.cluster_of(session.mode, pair.entities[0]).map(Ink::Cluster);
                    let is_selected = session.selected.single() == Some(pair.entities[0]);
                    let row =
                        Row {
                            name: &format!("{from}  →  {to}"), dot, figures: &figures, is_selected, is_faint: false
                        };
                    if row
                        .show(ui, ui.scope_id().with(pair.entities))
                        .on_hover_text("Click to see it on the map")
                        .clicked()
                    {
                        picked = Some(pair.entities);
                    }
                }
            },
        );
        picked
    }

    /// The selected entity's pairs, once they are known.
    pub fn arrows(&mut self, ui: &Ui, session: &Session) -> Option<Vec<Mark>> {
        let entity = session.selected.single()?;
        let map = session.map()?;
        let found = self.answer.get(ui.ctx(), Same::of(&session.project()?.fit), find)?.ok()?;
        let pairs = found.modes.iter().filter(|mode| mode.index == session.mode).flat_map(|mode| &mode.pairs);
        let order = &session.data.rosters[session.mode].order;
        let look = MapLook { map, mode: session.shown_mode(), order, clusters: None, lit: None };
        let dot = |entity: u32| Some((map.place(entity)?, look.radius(entity)));
        Some(figure::questions::arrows(pairs.filter(|pair| pair.entities.contains(&entity)), dot))
            .filter(|arrows| !arrows.is_empty())
    }
}

fn in_words(ui: &mut Ui, found: &FollowUps) {
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.add(Label::new(widgets::title(&found.summary)).wrap());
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
