//! The Fit tab.

use eframe::egui::{Label, RichText, ScrollArea, Ui};

use eventlens::figure::{self, Figure, Ink};
use eventlens::{Checks, CountCheck, Face, Grade, Project, Verdict, text};

use super::answer::wait_for;
use super::comparison::ComparisonView;
use super::training;
use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::plot::{self, Shown};
use crate::gui::questions::ChecksOf;
use crate::gui::session::Session;
use crate::gui::{theme, widgets};

const PLOT_HEIGHT: f32 = 170.0;

#[derive(Default)]
pub(super) struct FitView {
    shows_comparison: bool,

    comparison: ComparisonView,
}

impl FitView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.selectable_value(&mut self.shows_comparison, false, "This model");
            ui.selectable_value(&mut self.shows_comparison, true, "Other models");
        });
        if self.shows_comparison {
            return self.comparison.show(ui, session, actions);
        }
        let Some(fit) = session.fit() else {
            return widgets::awaiting_model(ui, session, "how well it fits the events", actions);
        };
        ScrollArea::vertical().id_salt("checks").auto_shrink(false).show(ui, |ui| {
            how_it_trained(ui, &fit.0, actions);
            ui.separator();
            let Some(checks) = wait_for(ui, session, "Checking…", &ChecksOf { fit }) else { return };
            plots(ui, &checks, PLOT_HEIGHT, actions);
            if !checks.warnings.is_empty() {
                widgets::banner(ui, Ink::Warning, |ui| {
                    ui.spacing_mut().item_spacing.y = 3.0;
                    checks.warnings.iter().for_each(|warning| _ = ui.label(RichText::new(warning).small()));
                });
            }
            widgets::note(ui, checks.basis());
        });
    }
}

fn how_it_trained(ui: &mut Ui, project: &Project, actions: &mut Actions) {
    ui.columns_const(|[words, first, second]| {
        words.vertical(|ui| {
            ui.label(widgets::title(format!("{}, rank {}", project.settings().model.title(), project.rank())));
            ui.label(project.verdict().replace(" ± ", "\u{a0}±\u{a0}"));
            project.training_notes().iter().for_each(|note| _ = widgets::note(ui, note.worded(Face::Window)));
            if ui.button("Train further").on_hover_text(Command::TrainFurther.tooltip()).clicked() {
                actions.push(Command::TrainFurther);
            }
        });
        for (ui, curve) in [first, second].into_iter().zip(project.curves()) {
            ui.vertical(|ui| training::curve(ui, &curve, PLOT_HEIGHT, actions));
        }
    });
}

fn grade_ink(grade: Grade) -> Ink {
    match grade {
        Grade::Good => Ink::Good,
        Grade::Fair => Ink::Warning,
        Grade::Poor => Ink::Danger,
        _ => Ink::Muted,
    }
}

fn plots(ui: &mut Ui, checks: &Checks, height: f32, actions: &mut Actions) {
    let mut panel = |ui: &mut Ui, name: &str, figure: Figure, verdict: &Verdict| {
        let panel = ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            let grade = widgets::title(verdict.grade.word()).color(theme::colour(ui, grade_ink(verdict.grade)));
            ui.horizontal(|ui| {
                ui.label(widgets::title(name));
                widgets::line(ui, grade);
            });
            let shown = plot::show(ui, &figure, height, actions);
            ui.add(Label::new(RichText::new(&verdict.summary).small()).wrap());
            shown
        });
        panel.inner
    };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0 * theme::GAP;
        ui.columns_const(|[waits, times, entries]| {
            panel(waits, "Waits", figure::qq_plot(&checks.gaps), &checks.gaps.verdict).response.on_hover_text(
                "A time-rescaling QQ plot. If the model is right, the line stays in the band 19 times in 20.",
            );
            let shown = panel(times, "By time", figure::counts_by_time(&checks.by_time), &checks.by_time.verdict);
            name_nearest(shown, &checks.by_time, figure::places_by_time(&checks.by_time));
            let shown =
                panel(entries, "By combination", figure::counts_by_entry(&checks.by_entry), &checks.by_entry.verdict);
            name_nearest(shown, &checks.by_entry, figure::places_by_entry(&checks.by_entry));
        });
    });
}

/// Reads out the cell whose dot is nearest to the pointer.
fn name_nearest(shown: Shown, check: &CountCheck, places: impl Iterator<Item = [f64; 2]>) {
    let Some(pointer) = shown.response.hover_pos().filter(|_| shown.hovered().is_some()) else { return };
    let distances = places.map(|at| pointer.distance(shown.frame.place(at).into()));
    if let Some((_, cell)) = distances.zip(&check.cells).min_by(|a, b| a.0.total_cmp(&b.0)) {
        shown.response.on_hover_ui_at_pointer(|ui| {
            ui.label(widgets::title(text::shortened(&cell.label, 120)));
            ui.label(format!(
                "{}, {} expected",
                text::counted(cell.observed, "event"),
                text::significant(cell.expected, 2)
            ));
        });
    }
}
