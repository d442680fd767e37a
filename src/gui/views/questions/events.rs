//! The Events tab: the rows behind whatever the timeline shows.

use std::sync::Arc;

use eframe::egui::{Id, Ui};

use super::answer::wait_for;
use crate::events::EventLog;
use crate::gui::action::{Action, Actions};
use crate::gui::job::{Derived, Same};
use crate::gui::questions::{EventList, EventsIn, ListedEvent};
use crate::gui::session::{Edit, Session};
use crate::gui::table::{Column, Line, Sort, Table, pasted};
use crate::gui::widgets;

use crate::text;

const COLUMNS: [Column; 6] = [
    Column::text("When").width(176.0).sortable(),
    Column::text("Labels"),
    Column::figure("Line", 56.0).tooltip("Where it is in the file"),
    Column::figure("Follow-up", 64.0).sortable().tooltip("The chance that it followed up on an earlier event"),
    Column::figure("Of line", 56.0).tooltip("The event that it most likely followed"),
    Column::figure("Surprise", 58.0)
        .sortable()
        .tooltip("How unexpected its labels were at its time, in nats. 2.3 more means a tenth as likely."),
];
const FOLLOW_UP: usize = 3;
const SURPRISE: usize = 5;

#[derive(Default)]
pub(crate) struct EventsView {
    sort: Sort,
    order: Derived<(Same<EventList>, Sort), Arc<[u32]>>,
}

impl EventsView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(project) = session.project() else {
            return widgets::placeholder(ui, "Once a model is trained, this lists the events on the timeline.");
        };
        let focus = &session.focus;
        let span = focus.marked.unwrap_or_else(|| session.shown_times());
        let question = EventsIn { fit: Same::of(&project.fit), selection: session.selection(&focus.entry), span };
        let Some(list) = wait_for(ui, session, "Reading the events…", &question) else { return };
        let sorted =
            self.order.latest(ui.ctx(), (Same::of(&list), self.sort), |(list, sort), _| Ok(order(&list.0, sort)));
        let Some(((Same(list), _), Ok(order))) = sorted.filter(|((sorted, _), _)| *sorted == Same::of(&list)) else {
            return;
        };
        let log = session.log();
        let copy = |ui: &mut Ui| {
            if ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked() {
                let what = text::counted(order.len(), "row");
                actions.push(Action::Copy { text: tab_separated(log, list, order), what });
            }
        };
        widgets::split_row(ui, copy, |ui| {
            let place = if focus.marked.is_some() { "in the marked span" } else { "on the timeline" };
            ui.label(widgets::title(format!("{} {place}", text::counted(list.total, "event"))));
            let cut = (list.total > list.rows.len()).then(|| format!(", the first {}", text::count(list.rows.len())));
            widgets::line(ui, session.entry_name(&focus.entry) + &cut.unwrap_or_default());
        });
        let row = |place: usize| &list.rows[order[place] as usize];
        let table = Table::new(Id::unique("events"), &COLUMNS, order.len()).sorted(&mut self.sort);
        if let Some(place) = table.show(ui, |place| line(session, row(place))) {
            actions.push(Edit::ShowEvent(row(place).judged.map(|judged| judged.0)));
        }
    }
}

fn order(list: &EventList, sort: Sort) -> Arc<[u32]> {
    let mut order: Vec<u32> = (0..list.rows.len() as u32).collect();
    let figure = |row: u32| match list.rows[row as usize].judged {
        Some((_, account)) if sort.column == FOLLOW_UP => account.followup_chance,
        Some((_, account)) if sort.column == SURPRISE => account.surprise,
        _ => -1.0,
    };
    order.sort_by(|&a, &b| figure(b).total_cmp(&figure(a)));
    if sort.is_reversed {
        order.reverse();
    }
    order.into()
}

fn line(session: &Session, row: &ListedEvent) -> Line {
    let log = session.log();
    let event = row.event as usize;
    let line_of = |event: usize| text::count(log.lines[event] as usize);
    let account = row.judged.map(|judged| judged.1);
    // A parent with next to no chance would only be noise in the column.
    let parent = account.and_then(|account| account.parent).filter(|parent| parent.1 >= 0.01);
    let cells = vec![
        log.moment(event),
        log.entry_name(log.entities(event)),
        line_of(event),
        account.map_or("–".into(), |account| text::percent(account.followup_chance)),
        parent.map(|parent| line_of(parent.0 as usize)).unwrap_or_default(),
        account.map_or("–".into(), |account| format!("{:.1}", account.surprise)),
    ];
    let hint = match account {
        Some(_) => "Click to see what it may have followed.",
        None => "This model does not know one of its labels.",
    };
    Line {
        tooltip: format!("{}\n{hint}", text::shortened(&cells[1], 400)),
        cells,
        is_selected: row.judged.is_some_and(|judged| session.focus.event == Some(judged.0)),
        ..Line::default()
    }
}

fn tab_separated(log: &EventLog, list: &EventList, order: &[u32]) -> String {
    let modes: Vec<String> = log.displayed_modes().map(|(_, mode)| pasted(&mode.name)).collect();
    let mut out = format!("line\ttime\t{}\tfollowup_chance\tsurprise\n", modes.join("\t"));
    for row in order.iter().map(|&place| &list.rows[place as usize]) {
        let event = row.event as usize;
        let labels = log.displayed_modes().map(|(k, mode)| pasted(&mode.labels[log.entities(event)[k] as usize]));
        let labels = labels.collect::<Vec<_>>().join("\t");
        let figures = row.judged.map(|(_, account)| format!("{:.6}\t{:.6}", account.followup_chance, account.surprise));
        let time = log.clock.iso(log.times[event]);
        out += &format!("{}\t{time}\t{labels}\t{}\n", log.lines[event], figures.as_deref().unwrap_or("\t"));
    }
    out
}
