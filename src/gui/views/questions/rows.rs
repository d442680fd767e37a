//! The Rows tab: the rows behind whatever the timeline shows.

use std::sync::Arc;

use eframe::egui::{Id, ScrollArea, Ui};

use super::answer::wait_for;

use crate::gui::action::{Action, Actions};
use crate::gui::files::Purpose;
use crate::gui::job::{Derived, Same};
use crate::gui::rows::{Field, ListedEvent, Rows, RowsIn};
use crate::gui::session::{Edit, Session};
use crate::gui::table::{Column, Line, Sort, Table};
use crate::gui::widgets;
use crate::project::Cell;
use crate::text;

/// With less room for each column, the table scrolls sideways.
const LEAST_WIDTH: f32 = 108.0;

#[derive(Default)]
pub(crate) struct RowsView {
    sort: Sort,
    order: Derived<(Same<Rows>, Sort), Arc<[u32]>>,
}

impl RowsView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(project) = session.project() else {
            return widgets::awaiting_model(ui, session, "the rows behind the timeline");
        };
        let focus = &session.focus;
        let other_role = session.other_role(&focus.entry);
        let selections = [&focus.entry].into_iter().chain(&other_role).map(|entry| session.selection(entry)).collect();
        let question = RowsIn { fit: Same::of(&project.fit), selections, span: session.span() };
        let Some(list) = wait_for(ui, session, "Reading the rows…", &question) else { return };
        let sorted =
            self.order.latest(ui.ctx(), (Same::of(&list), self.sort), |(list, sort), _| Ok(list.0.order(sort)));
        let Some((_, Ok(order))) = sorted.filter(|((sorted, _), _)| *sorted == Same::of(&list)) else { return };
        let buttons = |ui: &mut Ui| {
            if ui.button("Export…").on_hover_text("Save all these rows as a CSV file").clicked() {
                actions.push(Action::Browse(Purpose::Rows(question, self.sort)));
            }
            if ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked() {
                actions.push(Action::Copy { text: list.tab_separated(order), what: text::counted(order.len(), "row") });
            }
        };
        widgets::split_row(ui, buttons, |ui| {
            let place = if focus.marked.is_some() { "in the marked span" } else { "on the timeline" };
            ui.label(widgets::title(format!("{} {place}", text::counted(list.total, "event"))));
            let roles = if other_role.is_some() { ", in either role" } else { "" };
            let cut = (list.total > list.rows.len()).then(|| format!(", the first {}", text::count(list.rows.len())));
            widgets::line(ui, session.entry_name(&focus.entry) + roles + &cut.unwrap_or_default());
        });
        let log = session.log();
        let fields = Field::all(log);
        let columns: Vec<_> = fields.iter().map(|&field| column(session, field).sortable()).collect();
        let row = |place: usize| &list.rows[order[place] as usize];
        let width = ui.available_width().max(LEAST_WIDTH * columns.len() as f32);
        ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
            ui.set_width(width);
            let table = Table::new(Id::unique("rows"), &columns, order.len()).sorted(&mut self.sort);
            if let Some(place) = table.show(ui, |place| line(session, &fields, row(place))) {
                actions.push(Edit::ShowEvent(row(place).judged.map(|judged| judged.0)));
            }
        });
    }
}

fn column(session: &Session, field: Field) -> Column<'_> {
    let log = session.log();
    match field {
        Field::Time => Column::text("When").width(192.0),
        Field::Kept(column) if session.data.is_numeric[column] => Column::figure(field.name(log), 80.0),
        Field::Mode(_) | Field::Kept(_) | Field::File => Column::text(field.name(log)),
        Field::Line => Column::figure("Line", 56.0).tooltip("Where it is in the file"),
        Field::FollowUp => {
            Column::figure("Follow-up", 64.0).tooltip("The chance that it followed up on an earlier event")
        }
        Field::Parent => Column::figure("Of line", 56.0).tooltip("The event that it most likely followed"),
        Field::Surprise => Column::figure("Surprise", 58.0)
            .tooltip("How unexpected its labels were at its time, in nats. 2.3 more means a tenth as likely."),
    }
}

fn line(session: &Session, fields: &[Field], row: &ListedEvent) -> Line {
    let log = session.log();
    let event = row.event as usize;
    let shown = |&field: &Field| match (field, field.cell(log, row)) {
        (Field::Time, _) => log.moment(event),
        (Field::FollowUp, Cell::Number(chance)) => text::percent(chance),
        (Field::Surprise, Cell::Number(nats)) => format!("{nats:.1}"),
        (_, Cell::Count(line)) => text::count(line),
        (_, Cell::Text(text)) => text.into(),
        (_, other) => other.for_csv().into(),
    };
    let hint = match row.judged {
        Some(_) => "Click to see what it may have followed.",
        None => "This model does not know one of its labels.",
    };
    Line {
        tooltip: format!("{}\n{hint}", text::shortened(&log.entry_name(log.entities(event)), 400)),
        cells: fields.iter().map(shown).collect(),
        is_selected: row.judged.is_some_and(|judged| session.focus.event == Some(judged.0)),
        ..Line::default()
    }
}
