//! The Forecast tab: the events to expect, in all and for each entity.

use eframe::egui::{Id, Label, RichText, Ui};

use super::answer::wait_for;
use crate::counts::{EntityForecast, ForecastOptions, Length};
use crate::figure::{Ink, questions};
use crate::gui::action::{Action, Actions};
use crate::gui::job::Same;
use crate::gui::questions::{ForecastOf, LeadUpTo};
use crate::gui::session::{Choice, Edit, Reveal, Session};
use crate::gui::table::{Column, Line, Table, pasted};
use crate::gui::views::mode_switch;
use crate::gui::{plot, theme, widgets};
use crate::message::Face;
use crate::text;

const MOST_ENTITIES: usize = 200;
const COLUMNS: [Column; 3] = [
    Column::text("Busiest next"),
    Column::figure("Expected", 56.0),
    Column::figure("90% range", 96.0).tooltip("Nine times in ten, the count should lie in it"),
];

pub(crate) fn show(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let data = Same::of(&session.data);
    let horizon = session.focus.horizon.unwrap_or(session.data.usual_horizon);
    let pane = eframe::egui::Frame::new().inner_margin(eframe::egui::Margin { left: 16, ..Default::default() });
    let panel = eframe::egui::Panel::right("by entity").frame(pane).resizable(false).show_separator_line(false);
    panel.exact_size(ui.available_width() * 0.42).show(ui, |ui| {
        let mut entry = session.focus.entry.clone();
        entry[session.focus.mode] = Choice::All;
        let by = Some(session.shown_mode().name.clone());
        let options = ForecastOptions { by, top: Some(MOST_ENTITIES), ..ForecastOptions::new(horizon) };
        by_entity(
            ui,
            session,
            ForecastOf { data: data.clone(), selection: session.selection(&entry), options },
            actions,
        );
    });
    let selection = session.selection(&session.focus.entry);
    total(ui, session, ForecastOf { data, selection, options: ForecastOptions::new(horizon) }, actions);
}

fn horizon_switch(ui: &mut Ui, session: &Session, chosen: Length, actions: &mut Actions) {
    let log = session.log();
    ui.spacing_mut().item_spacing.x = 2.0;
    let mut offered = session.data.horizons.clone();
    offered.extend((!offered.contains(&chosen)).then_some(chosen));
    for horizon in offered {
        if ui.selectable_label(horizon == chosen, format!("Next {}", horizon.name(log.clock))).clicked() {
            actions.push(Edit::Forecast(horizon));
        }
    }
    ui.add_space(theme::GAP / 2.0);
    let (input, typed) = widgets::draft_input(ui, "Another horizon", "", "Other, as 3mo", 104.0);
    match typed.parse::<Length>() {
        Ok(horizon) if widgets::entered(&input) => actions.push(Edit::Forecast(horizon)),
        Err(error) if !typed.trim().is_empty() => input.show_tooltip_text(error.worded(Face::Window)),
        _ => _ = input.on_hover_text("Another horizon, such as 36h, 2w or 3mo"),
    }
}

fn total(ui: &mut Ui, session: &Session, question: ForecastOf, actions: &mut Actions) {
    ui.horizontal_wrapped(|ui| horizon_switch(ui, session, question.options.horizon, actions));
    let Some(forecast) = wait_for(ui, session, "Looking ahead…", &question) else { return };
    let name = session.entry_name(&session.focus.entry);
    let whose = if question.selection.is_all() { String::new() } else { format!("{name}: ") };
    ui.add(Label::new(widgets::title(whose + &forecast.summary)).wrap());
    widgets::note(ui, &forecast.reliability);
    let drawn = LeadUpTo { log: Same::of(session.log()), selection: question.selection, forecast: Same::of(&forecast) };
    let Some(Ok(figure)) = session.results.get(&drawn) else { return };
    let shown = plot::show(ui, &figure, ui.available_height(), actions);
    let step_at = |[time, _]: [f64; 2]| forecast.steps.iter().find(|step| (step.span[0]..step.span[1]).contains(&time));
    if let Some(step) = shown.hovered().and_then(step_at) {
        shown.response.on_hover_ui_at_pointer(|ui| {
            ui.label(widgets::title(session.log().clock.span(step.span)));
            ui.label(format!(
                "{} expected ({})",
                text::significant(step.expected, 2),
                questions::range(step.low, step.high)
            ));
        });
    }
}

fn by_entity(ui: &mut Ui, session: &Session, question: ForecastOf, actions: &mut Actions) {
    let mut copies = false;
    let copy = |ui: &mut Ui| {
        copies = ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked()
    };
    widgets::split_row(ui, copy, |ui| mode_switch(ui, session, actions));
    if session.results.get(&question).is_some_and(|answer| answer.is_err()) {
        // The total's side says what is wrong with the horizon.
        return;
    }
    let Some(forecast) = wait_for(ui, session, "Looking ahead…", &question) else { return };
    let rows = &forecast.by;
    let mode = session.focus.mode;
    if copies {
        let line =
            |row: &EntityForecast| format!("{}\t{:.3}\t{}\t{}\n", pasted(&row.label), row.expected, row.low, row.high);
        let header = format!("{}\texpected\tlow\thigh\n", pasted(&session.shown_mode().name));
        let text = [header].into_iter().chain(rows.iter().map(line)).collect();
        actions.push(Action::Copy { text, what: text::counted(rows.len(), "row") });
    }
    if rows.len() < session.shown_mode().labels.len() {
        ui.label(RichText::new(format!("The {} busiest. Select any other to see its own.", rows.len())).small().weak());
    }
    let line = |place: usize| {
        let row = &rows[place];
        let entity = session.data.entity(mode, &row.label);
        let expected = if row.expected < 0.1 { "<0.1".into() } else { text::significant(row.expected, 2) };
        Line {
            cells: vec![row.label.clone(), expected, questions::range(row.low, row.high)],
            dot: entity.and_then(|entity| session.cluster_of(mode, entity)).map(Ink::Cluster),
            is_selected: entity.is_some() && session.focus.entry[mode].single() == entity,
            ..Line::default()
        }
    };
    if let Some(place) = Table::new(Id::unique("by entity"), &COLUMNS, rows.len()).show(ui, line) {
        let choice = Choice::of(session.data.entity(mode, &rows[place].label));
        let mut entry = session.focus.entry.clone();
        entry[mode] = choice.clone();
        actions.push(Reveal { entry: Some(entry), ..Reveal::choice(mode, choice) });
    }
}
