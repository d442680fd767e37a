//! The side panel: training as it runs, and otherwise the log and the model's settings.

use eframe::egui::{Button, CollapsingHeader, RichText, Ui};
use eventlens::figure::{Figure, Ink};
use eventlens::text;

use super::{import, settings};
use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::plot;
use crate::gui::session::{Edit, Session};
use crate::gui::theme::{self, GAP};
use crate::gui::training::{Order, Run, Stage};
use crate::gui::widgets::{self, primary, secondary};

/// At the right end of the top bar, from the right.
pub(super) fn bar_buttons(ui: &mut Ui, session: &Session, shows_panel: &mut bool, actions: &mut Actions) {
    ui.add_space(GAP);
    if session.run.is_some() {
        return;
    }
    if session.project().is_none() && !*shows_panel {
        let train = primary(ui, "Train").min_size([64.0, 22.0].into());
        if ui.add(train).on_hover_text("Fit a model, for the map and the follow-ups").clicked() {
            actions.push(Command::Train);
        }
    }
    let tooltip = "How the file was read, and the model's settings";
    *shows_panel ^= ui.add(Button::new("Settings").selected(*shows_panel)).on_hover_text(tooltip).clicked();
    if ui.button("Report…").on_hover_text(Command::ExportReport.tooltip()).clicked() {
        actions.push(Command::ExportReport);
    }
}

pub(super) fn panel(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    ui.add_space(GAP / 4.0);
    let Some(run) = &session.run else { return idle(ui, session, actions) };
    let name = session.data.dataset.name();
    widgets::line(ui, RichText::new(format!("Learning from {name}")).font(theme::bold(15.0)));
    running(ui, run, actions);
    let height = (ui.clip_rect().bottom() - ui.cursor().top() - 2.0 * GAP).max(280.0);
    // The ELBO keeps its height when the held-out score joins it.
    for (figure, share) in run.live.curves.iter().zip([0.58, 0.42]) {
        curve(ui, figure, share * height - 48.0, actions);
    }
}

fn idle(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    settings::show(ui, session, actions);
    let is_current = session.project().is_some_and(|project| *project.settings() == session.settings);
    ui.horizontal(|ui| {
        let train = if is_current { secondary("Train again") } else { primary(ui, "Train") };
        if ui.add(train).on_hover_text(Command::Train.tooltip()).clicked() {
            actions.push(Command::Train);
        }
        if is_current && ui.add(secondary("Train further")).on_hover_text(Command::TrainFurther.tooltip()).clicked() {
            actions.push(Command::TrainFurther);
        }
    });
    if let Some(project) = session.project().filter(|_| !is_current) {
        let model = project.settings().model.title();
        widgets::note(ui, format!("The views still show the {model} fit from before this change."));
    }
    ui.separator();
    widgets::line(ui, widgets::title(session.data.dataset.name()));
    session.data.reading.alarm.iter().for_each(|alarm| widgets::banner(ui, Ink::Warning, |ui| _ = ui.small(alarm)));
    import::report(ui, &session.data);
    if session.source.is_some()
        && ui.button("Change columns…").on_hover_text(Command::ChangeColumns.tooltip()).clicked()
    {
        actions.push(Command::ChangeColumns);
    }
    CollapsingHeader::new("How it was read").show_unindented(ui, |ui| import::notes(ui, &session.data));
}

fn running(ui: &mut Ui, run: &Run, actions: &mut Actions) {
    let is_finishing = run.order == Order::Stop || run.live.stage == Stage::Finishing;
    match run.live.stage {
        Stage::Finishing => widgets::progress(ui, run.finishing_fraction(), ui.available_width()),
        _ => widgets::still_progress(ui, run.live.fraction as f32, ui.available_width()),
    }
    let status = match (run.order, run.live.stage, run.seconds_left()) {
        _ if is_finishing && run.live.fraction == 0.0 && run.is_amending => "Taking them in…".into(),
        _ if is_finishing => "Clustering…".into(),
        (Order::Pause, ..) => "Paused".into(),
        (_, Stage::Preparing, _) => "Preparing…".into(),
        (.., Some(left)) => format!("About {} left", text::duration(left.ceil().max(1.0))),
        _ => "Training…".to_owned(),
    };
    let buttons = |ui: &mut Ui| {
        if is_finishing {
            if ui.add(secondary("Discard")).on_hover_text("Give up this model, and keep what you had before").clicked()
            {
                actions.push(Edit::Abandon);
            }
            return;
        }
        if ui.add(secondary("Stop")).on_hover_text("End now, and keep the map so far with its clusters").clicked() {
            actions.push(Edit::Tell(Order::Stop));
        }
        let (name, order) = if run.order == Order::Pause { ("Resume", Order::Go) } else { ("Pause", Order::Pause) };
        if ui.add(secondary(name)).clicked() {
            actions.push(Edit::Tell(order));
        }
    };
    widgets::split_row(ui, buttons, |ui| _ = widgets::line(ui, RichText::new(status).weak()));
}

/// The ELBO or the held-out score, under its name and what it means.
pub(super) fn curve(ui: &mut Ui, figure: &Figure, height: f32, actions: &mut Actions) {
    ui.label(widgets::title(&figure.title));
    let meaning = match figure.title.as_str() {
        "ELBO" => "How well the model explains its events. It should rise and level off.",
        _ => "The same for events that it has not seen. It should stay above the dashed line.",
    };
    widgets::line(ui, RichText::new(meaning).small().weak());
    let mut figure = figure.clone();
    figure.y.label.clear();
    let shown = plot::show(ui, &figure, height, actions);
    shown
        .response
        .on_hover_text("In nats per event, by passes over the events. On a large log it is estimated from a sample.");
}
