//! The list of clusters, and the choice of how many there are.

use eframe::egui::{ComboBox, Id, Key, RichText, ScrollArea, Ui};

use crate::analysis::clusters::Clusters;
use crate::analysis::stability::Stability;
use crate::figure::{self, Ink};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::plot;
use crate::gui::questions::TraitsOf;
use crate::gui::session::{Choice, Edit, Reveal, STABILITY_FITS, Session};
use crate::gui::theme::ROW_HEIGHT;
use crate::gui::widgets::{self, Row};
use crate::text;

const NAME_INPUT: &str = "Cluster name";

pub(super) fn show(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let clusters = session.clusters(session.focus.mode);
    let is_free = session.stability_test.is_none();
    let k = |ui: &mut Ui| {
        ui.add_enabled_ui(is_free, |ui| clusters.into_iter().for_each(|clusters| k_menu(ui, clusters, actions)));
    };
    widgets::split_row(ui, k, |ui| {
        _ = widgets::line(ui, widgets::title(format!("Clusters of {}", session.shown_mode().name)))
    });
    let Some(clusters) = clusters else {
        ui.weak(match session.project() {
            Some(project) if project.maps[session.focus.mode].rank() == 0 => "A model of rank 0 has no map to cluster.",
            Some(_) => "This mode has too few entities to cluster.",
            None if session.run.is_some() => "They appear when training ends. Stop to see them sooner.",
            None => "Train a model to group the entities that behave alike.",
        });
        return;
    };
    if clusters.no_clear_groups {
        widgets::note(
            ui,
            "No clear groups: chance could leave such gaps in one cloud, even if the picture shows islands.",
        );
    }
    agreement(ui, session, actions);
    let is_tall = ui.available_height() > 800.0;
    let rows = if is_tall { 12.5 } else { 8.5 };
    let question = TraitsOf { log: Same::of(session.log()), mode: session.focus.mode, clusters: Same::of(clusters) };
    let traits = session.results.get(&question).and_then(Result::ok).unwrap_or_default();
    ScrollArea::vertical().id_salt("clusters").max_height(rows * ROW_HEIGHT).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        (0..clusters.k()).for_each(|cluster| {
            row(ui, session, clusters, cluster, traits.get(cluster).map_or("", String::as_str), actions)
        });
    });
    bic(ui, clusters, if is_tall { 104.0 } else { 80.0 }, is_free, actions);
    stability(ui, session, clusters, actions);
}

/// The kept column that the clusters agree with most.
fn agreement(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let mode = session.focus.mode;
    let Some(found) = session.agreements(mode).filter(|_| !session.log().kept.columns.is_empty()) else { return };
    let Some(closest) = found.first() else {
        widgets::note(ui, "No kept column clearly agrees with them.");
        return;
    };
    let name = text::shortened(&closest.columns.join(" and "), 28);
    let link = ui.link(RichText::new(format!("They agree with {name} ({})", text::percent(closest.share))).size(12.0));
    let all: Vec<&str> = found.iter().map(|agreement| agreement.summary.as_str()).collect();
    if link.on_hover_text(all.join("\n\n")).clicked() {
        actions.push(Edit::Look(session.look_for(closest)));
    }
}

fn k_menu(ui: &mut Ui, clusters: &Clusters, actions: &mut Actions) {
    let menu =
        ComboBox::from_id_salt("k").width(64.0).selected_text(format!("k: {}", clusters.k())).show_ui(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for &(k, _) in &clusters.bic[1..] {
                let name = if k == clusters.best_k { format!("{k} (best BIC)") } else { k.to_string() };
                if ui.selectable_label(k == clusters.k(), name).clicked() {
                    actions.push(Edit::ChooseK(k));
                }
            }
        });
    let menu = menu.response.accessible_name("Number of clusters").on_hover_text("The number of clusters");
    menu.on_disabled_hover_text("Wait for the refits, or cancel them");
}

/// The cluster whose name is being typed, with its mode.
fn renaming_id() -> Id {
    Id::unique("renaming")
}

pub(super) fn start_renaming(ui: &Ui, mode: usize, cluster: usize) {
    ui.data_mut(|data| data.insert_temp(renaming_id(), (mode, cluster, true)));
    ui.ctx().request_repaint();
}

fn row(ui: &mut Ui, session: &Session, clusters: &Clusters, cluster: usize, detail: &str, actions: &mut Actions) {
    let group = &clusters.groups[cluster];
    let name = session.name(session.focus.mode, &Choice::Cluster(cluster));
    let renaming = ui.data(|data| data.get_temp::<(usize, usize, bool)>(renaming_id()));
    if let Some((mode, _, is_new)) = renaming.filter(|&(mode, which, _)| (mode, which) == (session.focus.mode, cluster))
    {
        let id = widgets::input_id(NAME_INPUT);
        if is_new {
            ui.memory_mut(|memory| memory.request_focus(id));
            ui.scroll_to_cursor(None);
            ui.data_mut(|data| data.insert_temp(renaming_id(), (mode, cluster, false)));
        }
        let given = session.annotations.name(mode, cluster).unwrap_or_default();
        if let Some(name) = widgets::committed_input(ui, NAME_INPUT, given, &name, f32::INFINITY) {
            actions.0.insert(0, Edit::Rename(cluster, name).into());
        }
        if !ui.memory(|memory| memory.has_focus(id)) {
            ui.data_mut(|data| data.remove::<(usize, usize, bool)>(renaming_id()));
        }
        return;
    }
    let score = clusters.stability.as_ref().map(|stability| stability.clusters[cluster]);
    let mut figures: Vec<_> = score.map(|score| (Stability::word(score).to_owned(), 60.0)).into_iter().collect();
    figures.push((text::count(group.members.len()), 8.0 + 8.0 * text::count(clusters.of_entity.len()).len() as f32));
    let row_id = |cluster: usize| Id::unique(("cluster", cluster));
    let id_of = |cluster: usize| (cluster < clusters.k()).then(|| row_id(cluster));
    let is_selected = session.listed() == Choice::Cluster(cluster);
    let row =
        Row { name: &name, detail, dot: Some(Ink::Cluster(cluster)), figures: &figures, is_selected, is_faint: false };
    let row = row.show(ui, row_id(cluster)).on_hover_ui(|ui| {
        ui.label(format!(
            "{}, {}",
            text::counted(group.members.len(), "member"),
            text::counted(session.log().unsampled(group.events), "event")
        ));
        if !detail.is_empty() {
            ui.label(detail);
        }
        if let Some(score) = score {
            ui.label(format!("Overlaps its match in a refit by {} on average", text::percent(score)));
        }
        ui.weak("Double-click or right-click to rename");
    });
    if let Some(cluster) = widgets::picked(ui, &row, cluster, id_of) {
        actions.push(Reveal::choice(session.focus.mode, Choice::Cluster(cluster)));
    }
    if session.stability_test.is_none()
        && (row.double_clicked()
            || row.secondary_clicked()
            || row.has_focus() && ui.input(|input| input.key_pressed(Key::F2)))
    {
        start_renaming(ui, session.focus.mode, cluster);
    }
}

fn bic(ui: &mut Ui, clusters: &Clusters, height: f32, is_free: bool, actions: &mut Actions) {
    let mut figure = figure::bic(clusters);
    figure.x.label.clear();
    figure.y.label = "BIC by number of clusters (lower is better)".into();
    let shown = plot::show(ui, &figure, height, actions);
    let Some([k, _]) = shown.hovered_cell().filter(|_| is_free) else { return };
    let k = k.min(clusters.bic.len()).max(2);
    if shown.response.on_hover_text_at_pointer(format!("Click for {k} clusters")).clicked() {
        actions.push(Edit::ChooseK(k));
    }
}

fn stability(ui: &mut Ui, session: &Session, clusters: &Clusters, actions: &mut Actions) {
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
    } else if let Some(project) = session.project().filter(|_| clusters.stability.is_some()) {
        widgets::note(
            ui,
            format!("The map is the mean of {} fits. Stable clusters came back in them.", project.restarts),
        );
    } else {
        let tooltip = format!(
            "Fits the model {} more times from other seeds, averages the maps, and marks the clusters that come back",
            STABILITY_FITS - 1
        );
        if ui.link(RichText::new("Would I get these clusters again?").size(12.0)).on_hover_text(tooltip).clicked() {
            actions.push(Edit::TestStability);
        }
    }
}
