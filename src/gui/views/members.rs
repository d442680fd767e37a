//! The table of a cluster's or a selection's members.

use std::sync::Arc;

use eframe::egui::{Align2, Button, FontId, Id, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use super::clusters;
use crate::figure::Ink;
use crate::gui::action::{Action, Actions};
use crate::gui::job::{Cached, Derived, Same};
use crate::gui::roster::Data;
use crate::gui::session::{Choice, Edit, Session};
use crate::gui::theme::{self, ROW_HEIGHT};
use crate::gui::widgets::{self, Row};
use crate::project::{Project, safe_cell};
use crate::text;

const EVENTS_WIDTH: f32 = 64.0;
const SHARE_WIDTH: f32 = 48.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Column {
    Name,
    #[default]
    Events,
    /// How often the member stayed in its cluster in the refits.
    Stays,
}

#[derive(Clone, PartialEq)]
struct Request {
    project: Same<Project>,
    mode: usize,
    members: Same<Vec<u32>>,
    query: String,
    column: Column,
    is_reversed: bool,
}

struct Table {
    rows: Vec<u32>,
    /// Of all members, whether or not they match the query.
    events: usize,
}

#[derive(Default)]
pub(super) struct MembersView {
    query: String,
    column: Column,
    is_reversed: bool,
    members: Cached<(Same<Project>, usize, Choice), Arc<Vec<u32>>>,
    table: Derived<Request, Table>,
    /// The entity whose row has been brought into view.
    revealed: Option<u32>,
}

fn stays(project: &Project, mode: usize) -> Option<&[f32]> {
    Some(&project.clusters[mode].as_ref()?.stability.as_ref()?.entities)
}

impl MembersView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(project) = session.project() else { return };
        let mode = session.mode;
        let listed = session.listed();
        let members = self.members.get((Same::of(project), mode, listed.clone()), || {
            self.query.clear();
            Arc::new(session.members(mode, &listed).to_vec())
        });
        let members = Same::of(members);
        let stays = stays(project, mode);
        let mut copies = false;
        let buttons = |ui: &mut Ui| {
            copies = ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked();
            if let Choice::Cluster(cluster) = listed {
                let obstacle = session.steadying.as_ref().map(|_| "Wait for the refits, or cancel them");
                if widgets::button_unless(ui, obstacle, Button::new("Rename"))
                    .on_hover_text("Name this cluster")
                    .clicked()
                {
                    clusters::start_renaming(ui, mode, cluster);
                }
            }
        };
        let hint = format!(
            "Filter {}…",
            text::counted(members.0.len(), if listed == Choice::All { "entity" } else { "member" })
        );
        widgets::split_row(ui, buttons, |ui| {
            _ = widgets::text_input(ui, "Filter the members", &mut self.query, &hint, f32::INFINITY)
        });
        self.header(ui, stays.is_some());

        let Self { column, is_reversed, .. } = *self;
        let request = Request {
            project: Same::of(project),
            mode,
            members,
            query: self.query.to_lowercase(),
            column,
            is_reversed,
        };
        let data = session.data.clone();
        let table =
            match self.table.latest(ui.ctx(), request.clone(), move |request, _| Ok(Table::new(&data, &request))) {
                Some((done, Ok(table))) if done.members == request.members => table,
                Some((_, Err(error))) => return widgets::problem(ui, error),
                _ => return ui.add_space(ui.available_height()),
            };
        if copies {
            actions.push(Action::Copy {
                text: table.tab_separated(session),
                what: text::counted(table.rows.len(), "row"),
            });
        }
        if table.rows.is_empty() {
            ui.weak("No member has that in its name.");
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let mut scroll = ScrollArea::vertical()
                .id_salt(("members", mode, listed == Choice::All, request.members.0.first()))
                .auto_shrink(false);
            let selected = session.selected.single();
            if std::mem::replace(&mut self.revealed, selected) != selected
                && let Some(row) = table.rows.iter().position(|&entity| Some(entity) == selected)
            {
                scroll =
                    scroll.vertical_scroll_offset((row as f32 * ROW_HEIGHT - ui.available_height() / 3.0).max(0.0));
            }
            scroll.min_scrolled_height(0.0).show_rows(ui, ROW_HEIGHT, table.rows.len(), |ui, rows| {
                for place in rows {
                    let row = row(ui, session, table.rows[place], table.events, stays);
                    let Some(place) = widgets::picked(ui, &row, place, |place| table.rows.get(place).map(row_id))
                    else {
                        continue;
                    };
                    let entity = table.rows[place];
                    let adds = ui.input(|input| input.modifiers.shift);
                    actions.push(if adds {
                        Edit::Toggle(vec![entity])
                    } else {
                        Edit::Select(mode, Choice::one(entity))
                    });
                    // The list stays as it is if it is already of the entity's cluster.
                    self.revealed = (session.cluster_of(mode, entity).map(Choice::Cluster).as_ref() == Some(&listed))
                        .then_some(entity);
                }
            });
        });
    }

    fn header(&mut self, ui: &mut Ui, has_stays: bool) {
        let mut room = ui.allocate_space(vec2(ui.available_width(), 16.0)).1.shrink2(vec2(6.0, 0.0));
        ui.painter().hline(room.x_range(), room.bottom() + 3.0, ui.visuals().widgets.noninteractive.bg_stroke);
        let stays = (Column::Stays, "Stays", SHARE_WIDTH, "How often it was in this cluster in the refits");
        let columns = has_stays.then_some(stays).into_iter().chain([
            (Column::Events, "Share", SHARE_WIDTH, "Its part of the events of all that are listed"),
            (Column::Events, "Events", EVENTS_WIDTH, "Sort by events"),
            (Column::Name, "Name", f32::INFINITY, "Sort by name"),
        ]);
        for (column, name, width, tooltip) in columns {
            let cell;
            (room, cell) = room.split_left_right_at_x((room.right() - width).max(room.left()));
            let response = ui.interact(cell, Id::unique(("column", name)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::ColumnHeader, true, name));
            let arrow = match (self.column == column && name != "Share", self.is_reversed == (column == Column::Name)) {
                (false, _) => "",
                (true, true) => " ↓",
                (true, false) => " ↑",
            };
            let align = if column == Column::Name { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
            let colour =
                theme::colour(ui, if response.hovered() || response.has_focus() { Ink::Text } else { Ink::Muted });
            ui.painter().text(
                align.pos_in_rect(&cell),
                align,
                format!("{name}{arrow}"),
                FontId::proportional(11.0),
                colour,
            );
            if response.on_hover_text(tooltip).clicked() {
                (self.is_reversed, self.column) = (self.column == column && !self.is_reversed, column);
            }
        }
    }
}

fn row_id(entity: &u32) -> Id {
    Id::unique(("member", entity))
}

fn row(ui: &mut Ui, session: &Session, entity: u32, total: usize, stays: Option<&[f32]>) -> Response {
    let mode = session.shown_mode();
    let index = entity as usize;
    let events = mode.counts[index];
    let mut figures = vec![
        (text::count(events as usize), EVENTS_WIDTH),
        (text::percent(f64::from(events) / total as f64), SHARE_WIDTH),
    ];
    figures.extend(
        stays.map(|stays| (stays.get(index).map_or("–".into(), |&share| text::percent(share.into())), SHARE_WIDTH)),
    );
    let row = Row {
        name: &mode.labels[index],
        dot: session.cluster_of(session.mode, entity).map(Ink::Cluster),
        figures: &figures,
        is_selected: session.selected.single() == Some(entity),
        is_faint: session.clusters(session.mode).is_some_and(|clusters| events < clusters.rare_below),
    };
    row.show(ui, row_id(&entity))
}

impl Table {
    fn new(data: &Data, request: &Request) -> Self {
        let roster = &data.rosters[request.mode];
        let counts = &data.log.modes[request.mode].counts;
        let members = &request.members.0;
        let mut rows: Vec<u32> =
            members.iter().copied().filter(|&entity| roster.matches(entity, &request.query)).collect();
        rows.sort_by_key(|&entity| std::cmp::Reverse(counts[entity as usize]));
        match (request.column, stays(&request.project.0, request.mode)) {
            (Column::Name, _) => rows.sort_by_key(|&entity| &roster.folded[entity as usize]),
            (Column::Stays, Some(stays)) => {
                let of = |entity: u32| stays.get(entity as usize).copied().unwrap_or(0.0);
                rows.sort_by(|&a, &b| of(b).total_cmp(&of(a)));
            }
            _ => {}
        }
        if request.is_reversed {
            rows.reverse();
        }
        Self { rows, events: members.iter().map(|&entity| counts[entity as usize] as usize).sum() }
    }

    fn tab_separated(&self, session: &Session) -> String {
        let cell = |text: &str| safe_cell(&text.replace(['\t', '\n', '\r'], " ")).into_owned();
        let mode = session.shown_mode();
        let k = session.clusters(session.mode).map_or(0, |clusters| clusters.k());
        let names: Vec<_> =
            (0..k).map(|cluster| cell(&session.name(session.mode, &Choice::Cluster(cluster)))).collect();
        let lines = self.rows.iter().map(|&entity| {
            let name = cell(&mode.labels[entity as usize]);
            let events = mode.counts[entity as usize];
            let cluster = session.cluster_of(session.mode, entity).map_or("", |cluster| &names[cluster]);
            format!("{name}\t{events}\t{:.6}\t{cluster}\n", f64::from(events) / self.events as f64)
        });
        [format!("{}\tevents\tshare\tcluster\n", cell(&mode.name))].into_iter().chain(lines).collect()
    }
}
