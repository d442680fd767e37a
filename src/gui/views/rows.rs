//! The Rows tab: the selected rows, with the columns of their source.

use eframe::egui::{Id, ScrollArea, Ui};
use eventlens::explore::{Baseline, Explorer, RowList, Selection};
use eventlens::text;

use super::answer::wait_for;
use crate::gui::action::{Action, Actions};
use crate::gui::files::Purpose;
use crate::gui::job::{Cached, Same};
use crate::gui::questions::RowsOf;
use crate::gui::session::{Edit, Session};
use crate::gui::table::{Column, Line, Sort, Table};
use crate::gui::widgets;

/// The clipboard gets no more, but a file gets them all.
const MOST_COPIED: usize = 100_000;
/// A column is as wide as its cells in so many rows.
const MEASURED_ROWS: usize = 200;

#[derive(Default)]
pub(super) struct RowsView {
    sort: Sort,
    shows_model: bool,
    widths: Cached<Same<RowList>, Vec<f32>>,
}

impl RowsView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
        let selection = &session.focus.selection;
        let fit = session.fit().filter(|_| self.shows_model);
        let question = RowsOf { explorer: explorer.clone(), selection: selection.clone(), sort: self.sort, fit };
        let Some(list) = wait_for(ui, session, "Reading the rows…", &question) else { return };
        let buttons = |ui: &mut Ui| {
            if ui.button("Export…").on_hover_text("Save all these rows as a CSV file").clicked() {
                actions.push(Action::Browse(Purpose::Rows(list.clone())));
            }
            if ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked() {
                let what = text::counted(list.len().min(MOST_COPIED), "row");
                actions.push(Action::Copy { text: list.tab_separated(MOST_COPIED), what });
            }
            if session.fit().is_some() {
                ui.checkbox(&mut self.shows_model, "How surprising?")
                    .on_hover_text("Add what the model makes of each row");
            }
        };
        widgets::split_row(ui, buttons, |ui| {
            ui.label(widgets::title(text::counted(list.len(), "row")));
            widgets::line(ui, if selection.is_all() { String::new() } else { selection.name(session.data.clock) });
        });
        if list.is_empty() {
            widgets::placeholder(ui, "No row is in this selection.");
            if let Some([start, _]) = selection.span
                && ui.vertical_centered(|ui| ui.button("Show the last rows before it")).inner.clicked()
            {
                self.sort = Sort { column: 0, is_reversed: true };
                let span = Some([session.data.period[0].into(), start]);
                actions.push(Edit::Select(Selection { span, against: Baseline::Usual, ..selection.clone() }));
            }
            return;
        }

        let widths = self.widths.get(Same::of(&list), || widths(&list));
        let columns = list.columns().iter().zip(widths).map(|(column, &width)| {
            let shown = if column.is_number {
                Column::figure(&column.name, width)
            } else {
                Column::text(&column.name).width(width)
            };
            shown.tooltip(column.description).sortable()
        });
        let columns: Vec<Column> = columns.collect();
        let hint = if session.fit().is_some() { "Click to see what it may have followed" } else { "" };
        let line = |place: usize| Line {
            cells: list.texts(place),
            tooltip: list.event(place).map_or("", |_| hint).into(),
            is_selected: session.focus.event.is_some() && session.focus.event == list.event(place),
            ..Line::default()
        };
        // Each selection has a table of its own, which starts at its first row.
        let id = Id::unique(("rows", list.len(), list.event(0), columns.len()));
        ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
            if let Some(place) = Table::new(id, &columns, list.len()).sorted(&mut self.sort).show(ui, line) {
                actions.push(Edit::ShowEvent(list.event(place)));
            }
        });
    }
}

fn widths(list: &RowList) -> Vec<f32> {
    let mut longest: Vec<usize> = list.columns().iter().map(|column| column.name.chars().count() + 2).collect();
    for place in (0..list.len()).step_by(list.len().div_ceil(MEASURED_ROWS)) {
        longest
            .iter_mut()
            .zip(list.texts(place))
            .for_each(|(longest, cell)| *longest = cell.chars().count().max(*longest));
    }
    longest.into_iter().map(|chars| (7.2 * chars as f32 + 12.0).clamp(48.0, 400.0)).collect()
}
