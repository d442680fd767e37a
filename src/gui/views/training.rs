//! The left panel: the log, the model, and how training goes.

use eframe::egui::{CollapsingHeader, Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};

use super::{import, settings};
use crate::figure::{self, Figure, Ink};
use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::plot;
use crate::gui::session::{Edit, Session};
use crate::gui::theme::GAP;
use crate::gui::training::{Order, Run, Stage};
use crate::gui::widgets::{self, primary, secondary};
use crate::message::Face;
use crate::text;
use crate::train::{Curves, Fit};

pub(super) fn show(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let chart_height = ((ui.clip_rect().height() - 440.0) / 2.0).clamp(112.0, 200.0);
    summary(ui, session);

    ui.separator();
    ui.add_enabled_ui(session.run.is_none(), |ui| settings::show(ui, session, actions));
    match &session.run {
        Some(run) => running(ui, run, actions),
        None => idle(ui, session, actions),
    }
    session.failure.iter().for_each(|failure| widgets::problem(ui, failure));
    if let Some(curves) = session.curves().filter(|curves| !curves.elbo.is_empty()) {
        ui.separator();
        charts(ui, curves, chart_height, actions);
    }
    session.project().into_iter().for_each(|project| verdict(ui, &project.fit));
}

fn summary(ui: &mut Ui, session: &Session) {
    let log = session.log();
    let report = &session.data.report;
    ui.add_space(GAP / 4.0);
    widgets::line(ui, widgets::title(&report.file));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.weak(text::counted(log.total_events(), "event"));
        ui.weak(log.clock.period(log.start(), log.end()));
        let modes = log
            .displayed_modes()
            .map(|(_, mode)| format!("{}\u{a0}{}", text::shortened(&mode.name, 24), text::count(mode.labels.len())));
        ui.weak(modes.collect::<Vec<_>>().join(" · ")).on_hover_text("The entities in each mode");
        let link = ui.link(RichText::new("How it was read").small());
        Popup::from_toggle_button_response(&link).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
            ui.set_width(360.0);
            ScrollArea::vertical().max_height(480.0).show(ui, |ui| {
                import::report(ui, &session.data);
                import::notes(ui, &session.data);
            });
        });
    });
    report.alarm().into_iter().for_each(|alarm| widgets::banner(ui, Ink::Warning, |ui| _ = ui.small(alarm)));
}

fn idle(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let fit = session.project().map(|project| &project.fit);
    let is_current = fit.is_some_and(|fit| fit.settings == session.settings);
    ui.horizontal(|ui| {
        let train = if is_current { secondary("Train again") } else { primary(ui, "Train") };
        if ui.add(train).on_hover_text(Command::Train.tooltip()).clicked() {
            actions.push(Command::Train);
        }
        if is_current && ui.add(secondary("Train further")).on_hover_text(Command::TrainFurther.tooltip()).clicked() {
            actions.push(Command::TrainFurther);
        }
    });
    if let Some(fit) = fit.filter(|_| !is_current) {
        widgets::note(
            ui,
            format!("The views still show the {} fit from before this change.", fit.settings.model.title()),
        );
    }
}

fn running(ui: &mut Ui, run: &Run, actions: &mut Actions) {
    let is_finishing = run.order == Order::Stop || run.live.stage == Stage::Finishing;
    ui.horizontal(|ui| {
        if is_finishing {
            if ui.add(secondary("Discard")).on_hover_text("Give up this model, and keep what you had before").clicked()
            {
                actions.push(Edit::Abandon);
            }
            return;
        }
        let (name, order) = if run.order == Order::Pause { ("Resume", Order::Go) } else { ("Pause", Order::Pause) };
        if ui.add(secondary(name)).clicked() {
            actions.push(Edit::Tell(order));
        }
        let hint = "End now, and keep the model so far. It may be only a sketch, with no score and no changes";
        if ui.add(secondary("Stop")).on_hover_text(hint).clicked() {
            actions.push(Edit::Tell(Order::Stop));
        }
    });
    let status = match (run.order, run.live.stage, run.seconds_left()) {
        _ if is_finishing && run.live.fraction == 0.0 && run.is_amending => "Taking in the newer events…".into(),
        _ if is_finishing => "Scoring and clustering…".into(),
        (Order::Pause, ..) => "Paused".into(),
        (_, Stage::Preparing, _) => "Preparing…".into(),
        (.., Some(left)) => format!("About {} left", text::duration(left.ceil().max(1.0))),
        _ => "Training…".into(),
    };
    match run.live.stage {
        Stage::Finishing => widgets::progress(ui, run.finishing_fraction(), ui.available_width()),
        _ => widgets::still_progress(ui, run.live.fraction as f32, ui.available_width()),
    }
    widgets::note(ui, status);
}

fn charts(ui: &mut Ui, curves: &Curves, height: f32, actions: &mut Actions) {
    let mut chart = |ui: &mut Ui, mut figure: Figure, points: &[[f64; 2]], tooltip: &str| {
        ui.label(widgets::title(&figure.title)).on_hover_text(tooltip);
        figure.x.label.clear();
        figure.y.label += ", by epoch";
        let shown = plot::show(ui, &figure, height, actions);
        let nearest =
            |[epoch, _]: [f64; 2]| points.iter().min_by(|a, b| (a[0] - epoch).abs().total_cmp(&(b[0] - epoch).abs()));
        if let Some(&[epoch, nats]) = shown.hovered().and_then(nearest) {
            shown.response.on_hover_text_at_pointer(format!(
                "Epoch {}: {} nats per event",
                text::number(epoch),
                text::nats(nats)
            ));
        }
    };
    let tooltip =
        "The evidence lower bound: how well the model explains its training events. It should rise and level off.";
    chart(ui, figure::elbo(curves), &curves.elbo, tooltip);
    if !curves.held_out.is_empty() {
        let tooltip = "The log-likelihood of the last events, which the model has not seen. Higher is better. \
            The dashed line is a plain table of counts. On a large log both are estimated from a sample.";
        chart(ui, figure::held_out(curves), &curves.held_out, tooltip);
    }
}

fn verdict(ui: &mut Ui, fit: &Fit) {
    ui.label(fit.verdict().replace(" ± ", "\u{a0}±\u{a0}"));
    if !fit.notes.is_empty() {
        CollapsingHeader::new(text::counted(fit.notes.len(), "note")).show_unindented(ui, |ui| {
            fit.notes.iter().for_each(|note| _ = widgets::note(ui, note.worded(Face::Window)));
        });
    }
}
