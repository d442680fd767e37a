//! The table of a cluster's or a selection's members.

use std::sync::Arc;

use eframe::egui::{Button, Id, Ui};

use super::clusters;
use crate::analysis::clusters::Clusters;
use crate::figure::Ink;
use crate::gui::action::{Action, Actions};
use crate::gui::job::{Cached, Derived, Same};
use crate::gui::roster::Data;
use crate::gui::session::{Choice, Edit, Reveal, Session};
use crate::gui::table::{Column, Line, Sort, Table, pasted};
use crate::gui::widgets;

use crate::text;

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
    clusters: Option<Same<Clusters>>,
    mode: usize,
    members: Same<Vec<u32>>,
    query: String,
    sort: Sort,
}

struct Listing {
    rows: Vec<u32>,
    /// Of all members, whether or not they match the query.
    events: usize,
}

/// A mode's clusters and number, and what is chosen of it.
type ChoiceOfMode = (Option<Same<Clusters>>, usize, Choice);

pub(super) struct MembersView {
    query: String,
    sort: Sort,
    members: Cached<ChoiceOfMode, Arc<Vec<u32>>>,
    listing: Derived<Request, Listing>,
    /// The entity whose row has been brought into view.
    revealed: Option<u32>,
}

impl Default for MembersView {
    fn default() -> Self {
        Self {
            query: String::new(),
            sort: Sort { column: EVENTS, is_reversed: false },
            members: Cached::default(),
            listing: Derived::default(),
            revealed: None,
        }
    }
}

fn stays(clusters: Option<&Arc<Clusters>>) -> Option<&[f32]> {
    Some(&clusters?.stability.as_ref()?.entities)
}

impl MembersView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let mode = session.focus.mode;
        let listed = session.listed();
        let clusters = session.clusters(mode).map(Same::of);
        let members = Same::of(self.members.get((clusters.clone(), mode, listed.clone()), || {
            self.query.clear();
            Arc::new(session.members(mode, &listed).to_vec())
        }));
        let copies = self.toolbar(ui, session, &listed, members.0.len());
        let request = Request { clusters, mode, members, query: self.query.to_lowercase(), sort: self.sort };
        let data = session.data.clone();
        let listing =
            match self.listing.latest(ui.ctx(), request.clone(), move |request, _| Ok(Listing::new(&data, &request))) {
                Some((done, Ok(listing))) if done.members == request.members => listing,
                Some((_, Err(error))) => return widgets::problem(ui, error),
                _ => return ui.add_space(ui.available_height()),
            };
        if copies {
            let what = text::counted(listing.rows.len(), "row");
            actions.push(Action::Copy { text: listing.tab_separated(session), what });
        }
        if listing.rows.is_empty() {
            ui.weak("No member has that in its name.");
            return;
        }
        let selected = session.focus.selected.single();
        let is_new = std::mem::replace(&mut self.revealed, selected) != selected;
        let centred = is_new.then(|| listing.rows.iter().position(|&entity| Some(entity) == selected)).flatten();
        let stays = stays(session.clusters(mode));
        let columns = &COLUMNS[..STAYS + usize::from(stays.is_some())];
        let id = Id::unique(("members", mode, listed == Choice::All, request.members.0.first(), columns.len()));
        let table = Table::new(id, columns, listing.rows.len()).sorted(&mut self.sort).scrolled_to(centred);
        if let Some(place) = table.show(ui, |place| line(session, listing.rows[place], listing.events, stays)) {
            let entity = listing.rows[place];
            match ui.input(|input| input.modifiers.shift) {
                true => actions.push(Edit::Toggle(vec![entity])),
                false => actions.push(Reveal::choice(mode, Choice::one(entity))),
            }
            // The list stays as it is if it is already of the entity's cluster.
            self.revealed = (session.cluster_of(mode, entity).map(Choice::Cluster) == Some(listed)).then_some(entity);
        }
    }

    /// Says whether the user asked to copy the rows.
    fn toolbar(&mut self, ui: &mut Ui, session: &Session, listed: &Choice, members: usize) -> bool {
        let mut copies = false;
        let buttons = |ui: &mut Ui| {
            copies = ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked();
            if let Choice::Cluster(cluster) = *listed {
                let obstacle = session.stability_test.as_ref().map(|_| "Wait for the refits, or cancel them");
                let rename = widgets::button_unless(ui, obstacle, Button::new("Rename"));
                if rename.on_hover_text("Name this cluster").clicked() {
                    clusters::start_renaming(ui, session.focus.mode, cluster);
                }
            }
        };
        let hint =
            format!("Filter {}…", text::counted(members, if *listed == Choice::All { "entity" } else { "member" }));
        widgets::split_row(ui, buttons, |ui| {
            widgets::text_input(ui, "Filter the members", &mut self.query, &hint, f32::INFINITY);
        });
        copies
    }
}

fn line(session: &Session, entity: u32, total: usize, stays: Option<&[f32]>) -> Line {
    let mode = session.shown_mode();
    let events = mode.counts[entity as usize];
    let mut cells = vec![
        mode.labels[entity as usize].clone(),
        text::count(events as usize),
        text::percent(f64::from(events) / total as f64),
    ];
    cells
        .extend(stays.map(|stays| stays.get(entity as usize).map_or("–".into(), |&share| text::percent(share.into()))));
    Line {
        cells,
        dot: session.cluster_of(session.focus.mode, entity).map(Ink::Cluster),
        is_selected: session.focus.selected.single() == Some(entity),
        is_faint: session.clusters(session.focus.mode).is_some_and(|clusters| events < clusters.rare_below),
        ..Line::default()
    }
}

impl Listing {
    fn new(data: &Data, request: &Request) -> Self {
        let roster = &data.rosters[request.mode];
        let counts = &data.log.modes[request.mode].counts;
        let members = &request.members.0;
        let mut rows: Vec<u32> =
            members.iter().copied().filter(|&entity| roster.matches(entity, &request.query)).collect();
        rows.sort_by_key(|&entity| std::cmp::Reverse(counts[entity as usize]));
        match (request.sort.column, stays(request.clusters.as_ref().map(|clusters| &clusters.0))) {
            (NAME, _) => rows.sort_by_key(|&entity| &roster.folded[entity as usize]),
            (STAYS, Some(stays)) => {
                let of = |entity: u32| stays.get(entity as usize).copied().unwrap_or(0.0);
                rows.sort_by(|&a, &b| of(b).total_cmp(&of(a)));
            }
            _ => {}
        }
        if request.sort.is_reversed {
            rows.reverse();
        }
        Self { rows, events: members.iter().map(|&entity| counts[entity as usize] as usize).sum() }
    }

    fn tab_separated(&self, session: &Session) -> String {
        let mode = session.shown_mode();
        let names = session.cluster_names(session.focus.mode);
        let lines = self.rows.iter().map(|&entity| {
            let name = pasted(&mode.labels[entity as usize]);
            let events = mode.counts[entity as usize];
            let cluster = pasted(session.cluster_of(session.focus.mode, entity).map_or("", |cluster| &names[cluster]));
            format!("{name}\t{events}\t{:.6}\t{cluster}\n", f64::from(events) / self.events as f64)
        });
        [format!("{}\tevents\tshare\tcluster\n", pasted(&mode.name))].into_iter().chain(lines).collect()
    }
}
