//! The Forecast tab: what to expect of the selected labels, in all and for each label of a mode.

use eframe::egui::{Frame, Id, Label, Margin, Panel, Ui};
use eventlens::explore::{Explorer, Pick, RowList};
use eventlens::{EntityForecast, Face, ForecastOptions, Length, Time, figure, text};

use super::answer::wait_for;
use super::mode_switch;
use crate::gui::action::{Action, Actions};
use crate::gui::job::Same;
use crate::gui::questions::ForecastOf;
use crate::gui::session::{Edit, Session};
use crate::gui::table::{Column, Line, Table};
use crate::gui::{plot, theme, widgets};

const MOST_LABELS: usize = 200;
const COLUMNS: [Column; 3] = [
    Column::text("Busiest next"),
    Column::figure("Expected", 56.0),
    Column::figure("90% range", 104.0).tooltip("Nine times in ten, the count should lie in it"),
];

pub(super) fn show(ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
    let options = ForecastOptions::new(session.focus.horizon.unwrap_or_else(|| explorer.0.usual_horizon()));
    let question = ForecastOf { explorer: explorer.clone(), picks: session.focus.selection.picks.clone(), options };
    let pane = Frame::new().inner_margin(Margin { left: 16, ..Margin::ZERO });
    let panel = Panel::right("by label").frame(pane).resizable(false).show_separator_line(false);
    panel.exact_size(ui.available_width() * 0.36).show(ui, |ui| {
        let mut question = question.clone();
        question.picks.retain(|pick| pick.labels_in(&session.mode().name).is_none());
        (question.options.by, question.options.top) = (Some(session.mode().name.clone()), Some(MOST_LABELS));
        by_label(ui, session, &question, actions);
    });
    total(ui, session, &question, actions);
}

fn horizon_switch(ui: &mut Ui, session: &Session, question: &ForecastOf, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let (mut offered, chosen) = (question.explorer.0.horizons(), question.options.horizon);
    offered.extend((!offered.contains(&chosen)).then_some(chosen));
    for horizon in offered {
        if ui.selectable_label(horizon == chosen, format!("Next {}", horizon.name(session.data.clock))).clicked() {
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

fn total(ui: &mut Ui, session: &Session, question: &ForecastOf, actions: &mut Actions) {
    ui.horizontal_wrapped(|ui| horizon_switch(ui, session, question, actions));
    let Some(answer) = wait_for(ui, session, "Looking ahead…", question) else { return };
    let (forecast, chart) = &*answer;
    let whose =
        if question.picks.is_empty() { String::new() } else { format!("{}: ", Pick::name_all(&question.picks)) };
    ui.add(Label::new(widgets::title(whose + &forecast.summary)).wrap());
    widgets::note(ui, &forecast.reliability);
    let shown = plot::show(ui, chart, ui.available_height(), actions);
    let step_at =
        |[time, _]: [f64; 2]| forecast.steps.iter().find(|step| (step.start..step.end).contains(&Time::from(time)));
    if let Some(step) = shown.hovered().and_then(step_at) {
        shown.response.on_hover_ui_at_pointer(|ui| {
            ui.label(widgets::title(session.data.clock.span([step.start, step.end].map(Time::seconds))));
            ui.label(format!(
                "{} expected ({})",
                text::significant(step.expected, 2),
                figure::range(step.low, step.high)
            ));
        });
    }
}

fn by_label(ui: &mut Ui, session: &Session, question: &ForecastOf, actions: &mut Actions) {
    let mut copies = false;
    let copy = |ui: &mut Ui| {
        copies = ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked()
    };
    widgets::split_row(ui, copy, |ui| mode_switch(ui, session, actions));
    if session.results.get(question).is_some_and(|answer| answer.is_err()) {
        // The total's side says what is wrong.
        return;
    }
    let Some(answer) = wait_for(ui, session, "Looking ahead…", question) else { return };
    let (rows, mode) = (&answer.0.by, &session.mode().name);
    if copies {
        let line = |row: &EntityForecast| {
            RowList::pasted_line([
                row.label.clone(),
                format!("{:.3}", row.expected),
                row.low.to_string(),
                row.high.to_string(),
            ])
        };
        let text = [RowList::pasted_line([mode, "expected", "low", "high"])]
            .into_iter()
            .chain(rows.iter().map(line))
            .collect();
        actions.push(Action::Copy { text, what: text::counted(rows.len(), "row") });
    }
    if rows.len() == MOST_LABELS {
        widgets::note(ui, format!("The {MOST_LABELS} busiest. Select any other to see its own."));
    }
    let picked = session.pick().and_then(|pick| pick.labels_in(mode));
    let line = |place: usize| {
        let row = &rows[place];
        let expected = if row.expected.abs() < 0.1 { "<0.1".into() } else { text::significant(row.expected, 2) };
        Line {
            cells: vec![row.label.clone(), expected, figure::range(row.low, row.high)],
            is_selected: picked.is_some_and(|labels| labels.contains(&row.label)),
            ..Line::default()
        }
    };
    if let Some(place) = Table::new(Id::unique("by label"), &COLUMNS, rows.len()).show(ui, line) {
        actions.push(Edit::Choose(Pick::label(mode, &rows[place].label)));
    }
}
