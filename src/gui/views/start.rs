//! The start screen.

use eframe::egui::{
    Align2, CentralPanel, FontId, Id, RichText, Role, ScrollArea, Sense, Shape, Stroke, StrokeKind, Ui, UiBuilder,
    WidgetInfo, vec2,
};

use crate::gui::action::{Action, Actions};
use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::theme::{self, GAP};
use crate::gui::widgets::{self, Row};
use crate::samples::{SAMPLES, Sample};
use eventlens::figure::Ink;
use eventlens::text;

const WIDTH: f32 = 560.0;

pub(super) fn show(ui: &mut Ui, app: &App, actions: &mut Actions) {
    CentralPanel::no_frame().frame(theme::pane(ui, Ink::Surface)).show(ui, |ui| {
        let height = 480.0 + 24.0 * app.recent.len() as f32;
        let room = ui.available_rect_before_wrap();
        let mut column = room.shrink2(vec2((room.width() - WIDTH) / 2.0, 0.0));
        column.min.y += ((room.height() - height) * 0.4).max(0.0);
        ui.scope_builder(UiBuilder::new().max_rect(column), |ui| {
            ScrollArea::vertical().show(ui, |ui| contents(ui, app, actions));
        });
    });
}

fn contents(ui: &mut Ui, app: &App, actions: &mut Actions) {
    ui.label(RichText::new("Eventlens").font(theme::bold(32.0)));
    ui.label(
        RichText::new("See what changed in a log of events, who is behind it, and what behaves alike.")
            .size(15.0)
            .weak(),
    );
    ui.add_space(2.0 * GAP);
    let zone = ui.vertical_centered(|ui| {
        ui.add_space(4.0 * GAP);
        if ui.add(widgets::primary(ui, "Open a log…").min_size(vec2(136.0, 32.0))).clicked() {
            actions.push(Command::Open);
        }
        ui.label("or drop files or a folder here");
        widgets::note(ui, "CSV, Excel, JSON, Parquet, a server's log or an archive of them, or a saved project");
        ui.add_space(3.0 * GAP);
    });
    let zone = zone.response.rect.shrink(1.0);
    let corners = [zone.left_top(), zone.right_top(), zone.right_bottom(), zone.left_bottom(), zone.left_top()];
    ui.painter().extend(Shape::dashed_line(
        &corners,
        Stroke::new(1.0, theme::colour(ui, Ink::Muted.faded(0.5))),
        5.0,
        4.0,
    ));

    ui.add_space(2.0 * GAP);
    if let Some(path) = app.rescued() {
        widgets::banner(ui, Ink::Warning, |ui| {
            let open = |ui: &mut Ui| {
                if ui.button("Recover it").clicked() {
                    actions.push(Action::Open(path));
                }
            };
            widgets::split_row(ui, open, |ui| _ = ui.label("The system closed Eventlens while a model was unsaved."));
        });
        ui.add_space(GAP);
    }
    ui.label(widgets::title("Try a sample"));
    SAMPLES.iter().for_each(|sample| sample_card(ui, sample, actions));
    if !app.recent.is_empty() {
        ui.add_space(2.0 * GAP);
        ui.label(widgets::title("Recent"));
        ui.spacing_mut().item_spacing.y = 2.0;
    }
    for path in &app.recent {
        let folder = path.parent().unwrap_or(path).display().to_string();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let row = Row { name: &name, figures: &[(text::shortened(&folder, 40), WIDTH / 2.0)], ..Row::default() };
        if row.show(ui, Id::unique(path)).clicked() {
            actions.push(Action::Open(path.clone()));
        }
    }
}

fn sample_card(ui: &mut Ui, sample: &'static Sample, actions: &mut Actions) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 52.0), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, sample.title));
    let edge = theme::colour(ui, if response.hovered() || response.has_focus() { Ink::Accent } else { Ink::Grid });
    let painter = ui.painter();
    painter.rect(rect, theme::RADIUS + 2, theme::colour(ui, Ink::Panel), Stroke::new(1.0, edge), StrokeKind::Inside);
    let [text, muted] = [Ink::Text, Ink::Muted].map(|ink| theme::colour(ui, ink));
    painter.text(rect.left_center() + vec2(14.0, -9.0), Align2::LEFT_CENTER, sample.title, theme::bold(13.0), text);
    painter.text(
        rect.left_center() + vec2(14.0, 9.0),
        Align2::LEFT_CENTER,
        sample.description,
        FontId::proportional(12.0),
        muted,
    );
    painter.text(rect.right_center() - vec2(14.0, 0.0), Align2::RIGHT_CENTER, "→", FontId::proportional(15.0), muted);
    if response.clicked() {
        actions.push(Action::OpenSample(sample));
    }
}
