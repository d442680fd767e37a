//! The panel beside the map: every cluster, its members, and the choice of how many there are.

use eframe::egui::{ComboBox, Id, Key, RichText, Ui};
use eventlens::explore::{Attribute, Grouping, Layout, Look};
use eventlens::{Agreement, text};

use super::members::MembersView;
use crate::gui::action::Actions;
use crate::gui::plot;
use crate::gui::questions::{LooksOf, TraitsOf};
use crate::gui::session::{Edit, STABILITY_FITS, Session, Tab};
use crate::gui::theme::{GAP, ROW_HEIGHT};
use crate::gui::widgets::{self, Row};

const NAME_INPUT: &str = "Cluster name";
/// What the list leaves for the members, or for the curve.
const ROOM_BELOW: f32 = 270.0;

#[derive(Default)]
pub(super) struct ClustersView {
    members: MembersView,
    /// The cluster whose name is being typed, with its mode, and whether its input has yet to take the keyboard.
    renaming: Option<(usize, usize, bool)>,
    /// Whether the user asked for the members or for the curve, and whether anything was picked then.
    asked: Option<(bool, bool)>,
}

impl ClustersView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let mode = &session.mode().name;
        let Some((grouping, fit)) = session.grouping().zip(session.fit()) else {
            widgets::line(ui, widgets::title(format!("Labels of {mode}")));
            let has_map = session.project().is_some_and(|project| project.rank() > 0);
            ui.weak(if has_map { "There are too few to cluster." } else { "A model of rank 0 has no map to cluster." });
            self.members.show(ui, session, actions);
            return;
        };
        let k = grouping.groups.len();
        let menu =
            |ui: &mut Ui| _ = ui.add_enabled_ui(session.stability_test.is_none(), |ui| k_menu(ui, grouping, actions));
        widgets::split_row(ui, menu, |ui| {
            _ = widgets::line(ui, widgets::title(format!("{} of {mode}", text::counted(k, grouping.noun()))))
        });
        grouping.caveat().into_iter().for_each(|caveat| _ = widgets::note(ui, caveat));

        let traits =
            session.results.get(&TraitsOf { fit, mode: mode.clone(), k }).and_then(Result::ok).unwrap_or_default();
        // All clusters are in view. Their descriptions go into tooltips where there is no room for them.
        let room = (ui.available_height() - ROOM_BELOW) / k as f32;
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = (room - ROW_HEIGHT).clamp(-3.0, 0.0);
            for cluster in 0..k {
                let description = traits.0.get(cluster).map_or("", String::as_str);
                self.row(ui, session, grouping, cluster, (description, room >= ROW_HEIGHT + 14.0), actions);
            }
        });
        agreement(ui, session, &traits.1, actions);

        ui.separator();
        let is_picked = session.pick().is_some();
        let mut shows_members = self.asked.filter(|asked| asked.1 == is_picked).map_or(is_picked, |asked| asked.0);
        let listed = session.listed_cluster();
        let buttons = |ui: &mut Ui| {
            if is_picked && ui.button("Why?").on_hover_text("What sets the selection apart, column by column").clicked()
            {
                actions.push(Edit::Show(Tab::Why));
            }
            if let Some(cluster) = listed.filter(|_| session.stability_test.is_none() && ui.button("Rename").clicked())
            {
                self.renaming = Some((session.focus.mode, cluster, true));
            }
        };
        widgets::split_row(ui, buttons, |ui| {
            for (is_members, name) in [(true, "Members"), (false, "How many?")] {
                if widgets::tab(ui, shows_members == is_members, name).clicked() {
                    (shows_members, self.asked) = (is_members, Some((is_members, is_picked)));
                }
            }
        });
        if shows_members {
            return self.members.show(ui, session, actions);
        }
        bic(ui, session, grouping, (ui.available_height() - 6.0 * GAP).min(280.0), actions);
        stability(ui, session, grouping, actions);
    }

    /// The `description` comes with whether there is room for it.
    fn row(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        grouping: &Grouping,
        cluster: usize,
        description: (&str, bool),
        actions: &mut Actions,
    ) {
        let group = &grouping.groups[cluster];
        if let Some((.., is_new)) =
            self.renaming.as_mut().filter(|which| (which.0, which.1) == (session.focus.mode, cluster))
        {
            let id = widgets::input_id(NAME_INPUT);
            if std::mem::take(is_new) {
                ui.memory_mut(|memory| memory.request_focus(id));
            }
            let given = if group.is_named { &group.name } else { "" };
            if let Some(name) = widgets::committed_input(ui, NAME_INPUT, given, &group.name, f32::INFINITY) {
                actions.0.insert(0, Edit::Rename(cluster, name).into());
            }
            self.renaming.take_if(|_| !ui.memory(|memory| memory.has_focus(id)));
            return;
        }
        let mut figures: Vec<_> = group.stability.map(|(_, word)| (word.to_owned(), 60.0)).into_iter().collect();
        figures.push((text::count(group.members.len()), 8.0 + 8.0 * text::count(grouping.of_label.len()).len() as f32));
        let row_id = |cluster: usize| Id::unique(("cluster", cluster));
        // A row is as high before its description comes as after.
        let detail = match description {
            (_, false) => "".to_owned(),
            ("", _) => text::counted(group.events, "event"),
            (words, _) => words.into(),
        };
        let is_selected = session.listed_cluster() == Some(cluster);
        let row = Row { name: &group.name, detail: &detail, dot: Some(group.ink), figures: &figures, is_selected };
        let row = row.show(ui, row_id(cluster)).on_hover_ui(|ui| {
            ui.label(format!(
                "{}, {}",
                text::counted(group.members.len(), "member"),
                text::counted(group.events, "event")
            ));
            if !description.0.is_empty() {
                ui.label(description.0);
            }
            if let Some((score, _)) = group.stability {
                ui.label(format!("Overlaps its match in a refit by {} on average", text::percent(score)));
            }
            ui.weak("Double-click or right-click to rename");
        });
        let id_of = |cluster: usize| (cluster < grouping.groups.len()).then(|| row_id(cluster));
        if let Some(cluster) = widgets::picked(ui, &row, cluster, id_of) {
            self.asked = None;
            actions.push(Edit::Choose(grouping.groups[cluster].pick.clone()));
        }
        let asks = row.double_clicked()
            || row.secondary_clicked()
            || row.has_focus() && ui.input(|input| input.key_pressed(Key::F2));
        if asks && session.stability_test.is_none() {
            self.renaming = Some((session.focus.mode, cluster, true));
            ui.ctx().request_repaint();
        }
    }
}

/// The column that the clusters agree with most. A click shows it on the map.
fn agreement(ui: &mut Ui, session: &Session, found: &[Agreement], actions: &mut Actions) {
    let Some((closest, fit)) = found.first().zip(session.fit()) else { return };
    let name = text::shortened(&closest.columns.join(" and "), 28);
    let link = ui.link(RichText::new(format!("They agree with {name} ({})", text::percent(closest.share))).size(12.0));
    let all: Vec<&str> = found.iter().map(|agreement| agreement.summary.as_str()).collect();
    if link.on_hover_text(all.join("\n\n")).clicked() {
        let looks = session
            .results
            .get(&LooksOf { fit, mode: session.mode().name.clone() })
            .and_then(Result::ok)
            .unwrap_or_default();
        let is_it = |(attribute, name, _): &&(Attribute, String, bool)| {
            matches!(attribute, Attribute::Kept(_)) && closest.columns == [name.as_str()]
        };
        let colour = looks.1.iter().find(is_it).map(|found| found.0);
        actions.push(Edit::Look(Look {
            layout: if colour.is_some() { Layout::Behaviour } else { Layout::Ground },
            colour,
            size: None,
        }));
    }
}

fn k_menu(ui: &mut Ui, grouping: &Grouping, actions: &mut Actions) {
    let now = grouping.groups.len();
    let menu = ComboBox::from_id_salt("k").width(64.0).selected_text(format!("k: {now}")).show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for k in 2..=grouping.most_k {
            let name = if k == grouping.best_k { format!("{k} (suggested)") } else { k.to_string() };
            if ui.selectable_label(k == now, name).clicked() {
                actions.push(Edit::ChooseK(k));
            }
        }
    });
    let menu = menu.response.accessible_name("Number of clusters").on_hover_text("The number of clusters");
    menu.on_disabled_hover_text("Wait for the refits, or cancel them");
}

fn bic(ui: &mut Ui, session: &Session, grouping: &Grouping, height: f32, actions: &mut Actions) {
    let shown = plot::show(ui, &grouping.bic, height, actions);
    let Some([k, _]) = shown.hovered().filter(|_| session.stability_test.is_none()) else { return };
    let k = (k.round() as usize).min(grouping.most_k).max(2);
    if shown.response.on_hover_text_at_pointer(format!("Click for {}", text::counted(k, grouping.noun()))).clicked() {
        actions.push(Edit::ChooseK(k));
    }
}

fn stability(ui: &mut Ui, session: &Session, grouping: &Grouping, actions: &mut Actions) {
    if let Some(job) = &session.stability_test {
        let cancel = |ui: &mut Ui| {
            if ui.button("Cancel").clicked() {
                actions.push(Edit::CancelStabilityTest);
            }
        };
        widgets::split_row(ui, cancel, |ui| {
            ui.weak("Refitting…");
            widgets::progress(ui, job.fraction(), ui.available_width());
        });
    } else if let Some(project) = session.project().filter(|_| grouping.stays.is_some()) {
        widgets::note(
            ui,
            format!("The map is the mean of {} fits. Stable clusters came back in them.", project.restarts()),
        );
    } else {
        let more = STABILITY_FITS - 1;
        let tooltip = format!(
            "Fits the model {more} more times from other seeds, averages the maps, and marks the clusters that come back"
        );
        if ui.link(RichText::new("Would I get these clusters again?").size(12.0)).on_hover_text(tooltip).clicked() {
            actions.push(Edit::TestStability);
        }
    }
}
