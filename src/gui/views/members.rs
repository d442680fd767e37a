//! The table of a cluster's or a selection's members.

use std::sync::Arc;

use eframe::egui::{Id, Ui};
use eventlens::explore::RowList;
use eventlens::text;

use crate::gui::action::{Action, Actions};
use crate::gui::data::Data;
use crate::gui::job::{Cached, Derived, Same};
use crate::gui::session::{Chosen, Edit, Session};
use crate::gui::table::{Column, Line, Sort, Table};
use crate::gui::training::Trained;
use crate::gui::widgets;

/// The last is shown only after a test of stability.
const COLUMNS: [Column; 4] = [
    Column::text("Name").sortable(),
    Column::figure("Events", 54.0).sortable(),
    Column::figure("Share", 36.0).tooltip("Its part of the events of all that are listed"),
    Column::figure("Stays", 44.0).sortable().tooltip("How often it was in this cluster in the refits"),
];
const NAME: usize = 0;
const EVENTS: usize = 1;
const STAYS: usize = 3;

#[derive(Clone, PartialEq)]
struct Request {
    trained: Same<Trained>,
    mode: usize,
    /// The busiest first.
    members: Same<Vec<u32>>,
    query: String,
    sort: Sort,
}

struct Listing {
    rows: Vec<u32>,
    /// Of all members, whether or not they match the query.
    events: usize,
}

/// The model, the mode, and the cluster that is listed or else what is picked.
type Subject = (Same<Trained>, usize, Result<usize, Same<Chosen>>);

pub(super) struct MembersView {
    query: String,
    sort: Sort,
    members: Cached<Subject, Arc<Vec<u32>>>,
    listing: Derived<Request, Listing>,
    /// The label whose row has been brought into view.
    revealed: Option<u32>,
}

impl Default for MembersView {
    fn default() -> Self {
        let sort = Sort { column: EVENTS, is_reversed: false };
        Self { query: String::new(), sort, members: Cached::default(), listing: Derived::default(), revealed: None }
    }
}

impl MembersView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(trained) = session.trained().map(Same::of) else { return };
        let (mode, chosen, cluster) = (session.focus.mode, session.chosen(), session.listed_cluster());
        let members = Same::of(self.members.get((trained.clone(), mode, cluster.ok_or(Same::of(&chosen))), || {
            self.query.clear();
            Arc::new(match cluster.zip(session.grouping()) {
                Some((cluster, grouping)) => grouping.groups[cluster].members.clone(),
                None if chosen.0.len() > 1 => chosen.0.clone(),
                None => session.mode().order.clone(),
            })
        }));
        let mut copies = false;
        let copy = |ui: &mut Ui| {
            copies = ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked()
        };
        let hint =
            format!("Filter {}…", text::counted(members.0.len(), if cluster.is_some() { "member" } else { "label" }));
        widgets::split_row(ui, copy, |ui| {
            _ = widgets::text_input(ui, "Filter the members", &mut self.query, &hint, f32::INFINITY)
        });

        let request = Request { trained, mode, members, query: self.query.to_lowercase(), sort: self.sort };
        let data = session.data.clone();
        let listing =
            match self.listing.latest(ui.ctx(), request.clone(), move |request, _| Ok(Listing::new(&data, &request))) {
                Some((done, Ok(listing))) if done.members == request.members => listing,
                Some((_, Err(error))) => return widgets::problem(ui, error),
                _ => return ui.add_space(ui.available_height()),
            };
        if copies {
            actions.push(Action::Copy {
                text: listing.tab_separated(session),
                what: text::counted(listing.rows.len(), "row"),
            });
        }
        if listing.rows.is_empty() {
            ui.weak("No member has that in its name.");
            return;
        }
        let selected = chosen.single();
        let is_new = std::mem::replace(&mut self.revealed, selected) != selected;
        let centred = is_new.then(|| listing.rows.iter().position(|&label| Some(label) == selected)).flatten();
        let stays = session.grouping().and_then(|grouping| grouping.stays.as_deref());
        let columns = &COLUMNS[..STAYS + usize::from(stays.is_some())];
        let line = |place: usize| {
            let label = listing.rows[place];
            let events = session.mode().events[label as usize];
            let share = text::percent(events as f64 / listing.events.max(1) as f64);
            let mut cells = vec![session.labels()[label as usize].clone(), text::count(events), share];
            cells.extend(
                stays.map(|stays| stays.get(label as usize).map_or("–".into(), |&share| text::percent(share.into()))),
            );
            let dot = session.cluster_of(label).zip(session.grouping()).map(|(cluster, all)| all.groups[cluster].ink);
            Line { cells, dot, is_selected: selected == Some(label), ..Line::default() }
        };
        let id = Id::unique(("members", mode, request.members.0.len(), request.members.0.first(), columns.len()));
        if let Some(place) =
            Table::new(id, columns, listing.rows.len()).sorted(&mut self.sort).scrolled_to(centred).show(ui, line)
        {
            let label = listing.rows[place];
            let adds = ui.input(|input| input.modifiers.shift);
            actions.push(if adds {
                Edit::Toggle(session.labels()[label as usize].clone())
            } else {
                session.choosing(label)
            });
            // The list stays as it is if it is already of the label's cluster.
            self.revealed = (session.cluster_of(label) == cluster).then_some(label);
        }
    }
}

impl Listing {
    fn new(data: &Data, request: &Request) -> Self {
        let (labels, members) = (data.labels(request.mode), &request.members.0);
        let folded = |label: u32| labels[label as usize].to_lowercase();
        let matches = |&label: &u32| request.query.split_whitespace().all(|word| folded(label).contains(word));
        let mut rows: Vec<u32> = members.iter().copied().filter(matches).collect();
        match (
            request.sort.column,
            request.trained.0.groupings[request.mode].as_ref().and_then(|all| all.stays.as_ref()),
        ) {
            (NAME, _) => rows.sort_by_cached_key(|&label| folded(label)),
            (STAYS, Some(stays)) => {
                let of = |label: u32| stays.get(label as usize).copied().unwrap_or(0.0);
                rows.sort_by(|&a, &b| of(b).total_cmp(&of(a)));
            }
            _ => {}
        }
        if request.sort.is_reversed {
            rows.reverse();
        }
        Self { rows, events: members.iter().map(|&label| data.modes[request.mode].events[label as usize]).sum() }
    }

    fn tab_separated(&self, session: &Session) -> String {
        let line = |&label: &u32| {
            let events = session.mode().events[label as usize];
            let cluster = session
                .cluster_of(label)
                .zip(session.grouping())
                .map_or("", |(cluster, all)| &all.groups[cluster].name);
            let share = format!("{:.6}", events as f64 / self.events.max(1) as f64);
            RowList::pasted_line([&session.labels()[label as usize], &events.to_string(), &share, cluster])
        };
        let header = RowList::pasted_line([&session.mode().name, "events", "share", "cluster"]);
        [header].into_iter().chain(self.rows.iter().map(line)).collect()
    }
}
