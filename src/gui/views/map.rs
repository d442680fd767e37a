//! The map of a mode's labels.

use std::sync::Arc;

use eframe::egui::{
    self, Button, CursorIcon, Frame as Pane, Panel, PointerButton, Pos2, Stroke, Ui, Vec2b, emath::easing,
};
use eventlens::explore::{Atlas, Grouping, Layout, Pick};
use eventlens::figure::{Bounds, Figure, Frame, Ink, Mark, Palette, Point, Shape};

use super::{map_card, map_look};
use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::job::{Cached, Same};
use crate::gui::plot::{self, Canvas, Shown};
use crate::gui::questions::FollowUpsOf;
use crate::gui::session::{Chosen, Edit, Session};
use crate::gui::{paint, theme, widgets};
use crate::samples::Planted;

const NEIGHBOURS: usize = 5;
const FLIGHT_SECONDS: f64 = 0.45;
/// How far outside a dot the pointer may be, in points.
const REACH: f32 = 6.0;
/// The ellipses and rings of a larger selection would hide the map.
const MOST_MARKED: usize = 5;

/// All that the dots depend on.
type Subject = (Same<Atlas>, Same<Chosen>);

/// What is drawn of a subject, wherever the camera is.
struct Content {
    blank: Figure,
    chosen: Vec<u32>,
    lit: Option<Vec<bool>>,
    dots: Vec<Mark>,
    neighbours: Vec<u32>,
}

/// The dots and their names, as the camera sees them.
struct Picture {
    /// One shared mesh.
    dots: Vec<egui::Shape>,
    names: Vec<Shape>,
}

struct Flight {
    from: Bounds,
    to: Bounds,
    began: f64,
}

#[derive(Default)]
pub(crate) struct MapView {
    /// Asks to fly in on the selected label, among its neighbours.
    pub wants_close_up: bool,
    /// Asks to fly in on the selected label, until it stands well apart from this one.
    pub close_up_with: Option<u32>,
    /// Where the map was last drawn.
    pub frame: Option<Frame>,
    /// Stays while the same mode's next one is worked out.
    atlas: Option<Arc<Atlas>>,
    /// `None` shows every label.
    camera: Option<Bounds>,
    /// The mode that the camera looks at, its layout, and whether it is being trained.
    scene: (usize, Layout, bool),
    flight: Option<Flight>,
    /// The label that was last selected, which the camera has had its chance to follow.
    followed: Option<u32>,
    has_lasso_tool: bool,
    lasso: Option<Vec<Point>>,
    content: Cached<Subject, Arc<Content>>,
    picture: Cached<(Subject, Frame, Palette), Picture>,
    hovered: Cached<(Same<Atlas>, Frame, Pos2), Option<u32>>,
}

impl MapView {
    pub fn reset(&mut self) {
        self.camera = None;
        self.flight = None;
    }

    pub(super) fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        if std::mem::replace(&mut self.scene, (session.focus.mode, session.focus.look.layout, session.run.is_some()))
            != self.scene
        {
            self.reset();
        }
        self.toolbar(ui, session, actions);
        let has_model = session.project().is_some() || session.run.is_some();
        self.atlas.take_if(|atlas| !has_model || atlas.mode() != session.mode().name);
        match session.atlas() {
            Some(Ok(atlas)) => self.atlas = Some(atlas),
            Some(Err(error)) => return widgets::problem(ui, error),
            None => {}
        }
        self.frame = None;
        let Some(atlas) = self.atlas.clone().filter(|atlas| !atlas.is_empty()) else {
            return match self.atlas {
                Some(_) => {
                    widgets::placeholder(ui, "A model of rank 0 has no map. Choose a rank of 2 in the settings.")
                }
                None if has_model => widgets::placeholder(ui, "Preparing…"),
                None => widgets::awaiting_model(ui, session, "which labels behave alike", actions),
            };
        };
        if let Some((planted, grouping)) = session.planted.zip(session.grouping()) {
            let pane = Pane::new().inner_margin(egui::Margin { left: 12, ..egui::Margin::ZERO });
            let panel = Panel::right("planted").frame(pane).resizable(false).exact_size(ui.available_width() / 2.0);
            panel.show(ui, |ui| planted_answer(ui, &atlas, planted, grouping, actions));
            ui.label(widgets::title("Found by the model"));
        }
        self.draw(ui, session, &atlas, actions);
    }

    fn draw(&mut self, ui: &mut Ui, session: &Session, atlas: &Arc<Atlas>, actions: &mut Actions) {
        let subject = (Same::of(atlas), Same(session.chosen()));
        // The events of a refit are numbered otherwise than those that the selection is of.
        let is_ours =
            session.run.as_ref().is_none_or(|run| !run.is_amending) && atlas.labels().len() == session.labels().len();
        let content = self.content.get(subject.clone(), || Arc::new(Content::new(session, atlas, is_ours))).clone();
        let single = content.chosen.first().copied().filter(|_| content.chosen.len() == 1);
        let mut figure = content.blank.clone();
        let room = ui.available_rect_before_wrap();
        let whole = plot::lay_out(&figure, room);
        self.follow(ui, single, atlas, &content, &whole);
        if let Some([across, up]) = self.camera {
            (figure.x.range, figure.y.range) = (Some(across), Some(up));
        }
        let palette = theme::palette(ui);
        let named: Vec<u32> = single.into_iter().chain(content.neighbours.iter().copied()).collect();
        // A few regions leave room for the busiest members' names from the start.
        let lead = if session.grouping().is_some_and(|all| all.groups.len() <= 6) { 1.25 } else { 1.0 };
        let names_in =
            |frame: &Frame| atlas.names(content.lit.as_deref(), &named, frame.bounds, lead * zoom(&whole, frame));
        let draws = self.lasso.is_some() || self.has_lasso_tool || ui.input(|input| input.modifiers.shift);
        let mut names = Vec::new();
        let shown =
            Canvas::new(&figure.title, &figure, room).movable(Vec2b::TRUE, !draws).show_with(ui, |ui, frame| {
                let picture = self.picture.get((subject.clone(), *frame, palette), || {
                    let marks = [content.dots.clone(), names_in(frame)].concat();
                    let mut shapes = Figure { marks, ..Figure::default() }.shapes(frame, palette);
                    Picture { names: shapes.split_off(1), dots: paint::convert(ui, &shapes) }
                });
                names.clone_from(&picture.names);
                picture.dots.clone()
            });
        self.navigate(ui, &shown, &whole, draws);
        let frame = shown.frame;
        let pointer = shown
            .response
            .hover_pos()
            .filter(|_| !shown.response.dragged() && !shown.has_moved && self.flight.is_none());
        if shown.has_moved {
            // The next frame finds what the pointer has come to rest on.
            ui.ctx().request_repaint();
        }
        let hovered =
            pointer.and_then(|at| *self.hovered.get((Same::of(atlas), frame, at), || label_at(atlas, &frame, at)));
        let follow_ups = single.and(session.fit()).and_then(|fit| session.results.get(&FollowUpsOf { fit })?.ok());
        figure.marks = single.zip(follow_ups).map_or_else(Vec::new, |(label, found)| atlas.arrows(&found, label));
        if !figure.marks.is_empty() {
            let corner = egui::Rect::from_min_size(plot::area(&frame).left_top(), egui::vec2(240.0, 16.0));
            widgets::note(
                &mut ui.new_child(egui::UiBuilder::new().max_rect(corner)),
                "Arrows point to what tends to follow",
            );
        }
        figure.marks.extend(highlights(atlas, &content, hovered));
        plot::overlay(ui, &figure, &frame);
        ui.painter_at(plot::area(&frame)).extend(paint::convert(ui, &names));
        if is_ours {
            let on_name = pointer
                .filter(|_| hovered.is_none())
                .and_then(|at| cluster_named_at(session, atlas, &frame, &names, at));
            self.select(ui, session, atlas, &shown, (hovered, on_name), actions);
        }
        let for_saving = || {
            let marks = [content.dots.clone(), figure.marks.clone(), names_in(&frame)].concat();
            let [x, y] = [(&figure.x, 0), (&figure.y, 1)].map(|(axis, i)| axis.clone().over(frame.bounds[i]));
            Figure { marks, x, y, ..figure.clone() }
        };
        plot::save_menu(ui, &shown, for_saving, actions);
        if let Some(label) = hovered {
            shown.response.clone().on_hover_cursor(CursorIcon::PointingHand);
            map_card::hovered(&shown.response, session, atlas, label);
        }
        if let Some(label) = single {
            map_card::selected(ui, &frame, session, atlas, label, &content.neighbours, actions);
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let mut asks_for_all = false;
        let tools = |ui: &mut Ui| {
            if session.project().is_some() {
                let lasso = ui.add(Button::new("Lasso").selected(self.has_lasso_tool));
                self.has_lasso_tool ^=
                    lasso.on_hover_text("Draw around labels to select them, or hold Shift and drag").clicked();
            }
            asks_for_all =
                self.camera.is_some() && ui.button("Show all").on_hover_text(Command::ResetViews.tooltip()).clicked();
        };
        widgets::split_row(ui, tools, |ui| {
            ui.weak("Map of");
            super::mode_switch(ui, session, actions);
        });
        if asks_for_all {
            self.reset();
        }
        ui.horizontal_wrapped(|ui| map_look::choices(ui, session, actions));
    }

    /// Flies to a label that was sought, or that was selected elsewhere and is out of view.
    fn follow(&mut self, ui: &Ui, selected: Option<u32>, atlas: &Atlas, content: &Content, whole: &Frame) {
        let now = ui.input(|input| input.time);
        let is_new = std::mem::replace(&mut self.followed, selected) != selected;
        let current = Frame { bounds: self.camera.unwrap_or(whole.bounds), ..*whole };
        if let Some(at) =
            selected.and_then(|label| atlas.place(label)).filter(|_| is_new || self.close_up_with.is_some())
        {
            let partner = self.close_up_with.take();
            let is_sought = std::mem::take(&mut self.wants_close_up) || partner.is_some();
            // Close enough to read the neighbours' names, with room around them.
            let length = |frame: &Frame, axis: usize| frame.bounds[axis][1] - frame.bounds[axis][0];
            let company = if partner.is_some() { partner.as_slice() } else { &content.neighbours };
            let near = company.iter().filter_map(|&other| atlas.place(other));
            let spread =
                near.flat_map(|other| [0, 1].map(|i| (other[i] - at[i]).abs() / length(whole, i))).fold(0.0, f64::max);
            // A partner stays nearer the middle, clear of the card in the corner.
            let room = if partner.is_some() { 7.0 } else { 4.0 };
            let part = if is_sought { (room * spread).clamp(0.04, 1.0) } else { 1.0 / zoom(whole, &current) };
            let to = [0, 1].map(|i| [-0.5, 0.5].map(|side| at[i] + side * part * length(whole, i)));
            if is_sought || !current.shows(current.place(at), 0.0) {
                self.flight = Some(Flight { from: current.bounds, to, began: now });
            }
        }
        if let Some(Flight { from, to, began }) = self.flight {
            let done = ((now - began) / FLIGHT_SECONDS).min(1.0);
            let eased = f64::from(easing::cubic_in_out(done as f32));
            self.camera = Some([0, 1].map(|i| [0, 1].map(|end| from[i][end] + eased * (to[i][end] - from[i][end]))));
            self.flight.take_if(|_| done >= 1.0);
            ui.ctx().request_repaint();
        }
    }

    /// Keeps where the user has moved the map to, or starts a lasso if a drag `draws`.
    fn navigate(&mut self, ui: &Ui, shown: &Shown, whole: &Frame, draws: bool) {
        let Shown { response, frame, has_moved } = shown;
        if *has_moved && (0.2..1e6).contains(&zoom(whole, frame)) {
            (self.camera, self.flight) = (Some(frame.bounds), None);
        }
        if draws {
            response.clone().on_hover_cursor(CursorIcon::Crosshair);
        }
        if draws && response.drag_started_by(PointerButton::Primary) {
            let origin = ui.input(|input| input.pointer.press_origin());
            self.lasso = Some(origin.map(|at| frame.value(at.into())).into_iter().collect());
        }
        self.frame = Some(*frame);
    }

    /// The pointer may be on a label's dot, or on a cluster's name.
    fn select(
        &mut self,
        ui: &Ui,
        session: &Session,
        atlas: &Atlas,
        shown: &Shown,
        (hovered, on_name): (Option<u32>, Option<Pick>),
        actions: &mut Actions,
    ) {
        let Shown { response, frame, .. } = shown;
        if let Some(outline) = &mut self.lasso {
            let last = outline.last().map(|&corner| Pos2::from(frame.place(corner)));
            let moved = response.interact_pointer_pos().filter(|at| last.is_none_or(|last| last.distance(*at) > 4.0));
            outline.extend(moved.map(|at| frame.value(at.into())));
            let corners = outline.iter().map(|&corner| frame.place(corner).into()).collect();
            let stroke = Stroke::new(1.5, theme::colour(ui, Ink::Accent));
            ui.painter_at(plot::area(frame)).add(egui::Shape::closed_line(corners, stroke));
        }
        if let Some(outline) = self.lasso.take_if(|_| !response.dragged()) {
            let inside: Vec<&String> =
                atlas.inside(&outline).into_iter().map(|label| &atlas.labels()[label as usize]).collect();
            actions.push(if inside.is_empty() {
                Edit::ChooseNone
            } else {
                Edit::Choose(Pick::labels(atlas.mode(), inside))
            });
            self.has_lasso_tool = false;
        }
        if on_name.is_some() {
            response.clone().on_hover_cursor(CursorIcon::PointingHand);
        }
        match (hovered, on_name) {
            (None, None) if response.double_clicked() => self.reset(),
            _ if !response.clicked() => {}
            (Some(label), _) if ui.input(|input| input.modifiers.shift) => {
                actions.push(Edit::Toggle(atlas.labels()[label as usize].clone()))
            }
            (Some(label), _) => actions.push(session.choosing(label)),
            (None, Some(pick)) => actions.push(Edit::Choose(pick)),
            (None, None) => actions.0.extend(session.pick().map(|_| Edit::ChooseNone.into())),
        }
    }
}

fn zoom(whole: &Frame, frame: &Frame) -> f64 {
    (whole.bounds[0][1] - whole.bounds[0][0]) / (frame.bounds[0][1] - frame.bounds[0][0])
}

impl Content {
    fn new(session: &Session, atlas: &Atlas, is_ours: bool) -> Self {
        let chosen = if is_ours { session.chosen().0.clone() } else { Vec::new() };
        let neighbours = if let [only] = chosen[..] { atlas.neighbours(only, NEIGHBOURS) } else { Vec::new() };
        // One label brings its cluster along.
        let cluster = session
            .listed_cluster()
            .zip(session.grouping())
            .map_or(&[][..], |(cluster, all)| &all.groups[cluster].members);
        let lit = (!chosen.is_empty()).then(|| {
            let mut lit = vec![false; atlas.labels().len()];
            chosen.iter().chain(cluster).chain(&neighbours).for_each(|&label| lit[label as usize] = true);
            lit
        });
        Self { blank: atlas.blank(), dots: atlas.dots(lit.as_deref()), chosen, lit, neighbours }
    }
}

/// The label whose centre is nearest, of those whose dots the pointer touches.
fn label_at(atlas: &Atlas, frame: &Frame, pointer: Pos2) -> Option<u32> {
    const LARGEST_RADIUS: f32 = 16.0;
    let corners =
        [-1.0, 1.0].map(|side| frame.value((pointer + egui::vec2(side, -side) * (LARGEST_RADIUS + REACH)).into()));
    let near = atlas.places().filter(|(_, at)| (0..2).all(|i| (corners[0][i]..=corners[1][i]).contains(&at[i])));
    // Measured from part of the way to the rim, so that a large dot wins over the specks beneath it.
    let touched = near.filter_map(|(label, at)| {
        let (distance, radius) = (pointer.distance(frame.place(at).into()), atlas.radius(label));
        (distance <= radius + REACH)
            .then_some((distance - 0.5 * radius + if atlas.is_rare(label) { REACH / 2.0 } else { 0.0 }, label))
    });
    touched.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, label)| label)
}

/// The cluster whose name is under the pointer. Each line of a name begins as the name or one of its members does.
fn cluster_named_at(session: &Session, atlas: &Atlas, frame: &Frame, names: &[Shape], pointer: Pos2) -> Option<Pick> {
    let is_under = |at: [f32; 2], text: &str| {
        (at[0] - pointer.x).abs() < 3.8 * text.chars().count() as f32 && (at[1] - pointer.y).abs() < 9.0
    };
    let line = names.iter().find_map(|shape| match shape {
        Shape::Text { at, text, is_heading: true, .. } if is_under(*at, text) => {
            Some(text.trim_end_matches([',', '…']))
        }
        _ => None,
    })?;
    let distance = |label: u32| atlas.place(label).map_or(f32::MAX, |at| pointer.distance(frame.place(at).into()));
    let named = session.grouping()?.groups.iter().filter(|group| group.name.contains(line));
    named.min_by(|a, b| distance(a.members[0]).total_cmp(&distance(b.members[0]))).map(|group| group.pick.clone())
}

/// Lines to the neighbours, and a ring and an ellipse for what is selected or hovered.
fn highlights(atlas: &Atlas, content: &Content, hovered: Option<u32>) -> Vec<Mark> {
    let mut marks = Vec::new();
    if let Some(from) = content.chosen.first().and_then(|&label| atlas.place(label)) {
        let line = |to| Mark::Line { points: vec![from, to], paint: Ink::Muted.faded(0.45), width: 1.0, dashed: false };
        marks.extend(content.neighbours.iter().filter_map(|&other| atlas.place(other)).map(line));
    }
    let selected = if content.chosen.len() <= MOST_MARKED { &content.chosen[..] } else { &[] };
    for label in selected.iter().copied().chain(hovered.filter(|label| !selected.contains(label))) {
        let Some(at) = atlas.place(label) else { continue };
        marks.extend(atlas.uncertainty(label).filter(|_| selected.len() == 1 || hovered == Some(label)));
        marks.push(Mark::Ring { at, radius: atlas.radius(label) + 1.0, paint: Ink::Text.into() });
    }
    marks
}

/// The same map coloured by the groups that were planted, and whether the clusters are those.
fn planted_answer(ui: &mut Ui, atlas: &Atlas, planted: Planted, found: &Grouping, actions: &mut Actions) {
    let of_members = |members: &[u32]| {
        members.iter().map(|&label| (planted.group_of)(&atlas.labels()[label as usize])).collect::<Vec<_>>()
    };
    let contents: Vec<Vec<u8>> = found.groups.iter().map(|group| of_members(&group.members)).collect();
    let is_right =
        contents.len() == planted.names.len() && contents.iter().all(|all| all.iter().all(|&group| group == all[0]));
    // A planted group has the colour of the cluster that is just it, and otherwise one that no cluster has.
    let ink = |group: usize| match contents.iter().position(|all| is_right && usize::from(all[0]) == group) {
        Some(cluster) => found.groups[cluster].ink,
        None => [Ink::Text, Ink::Absent][group % 2],
    };
    let groups = planted.names.iter().enumerate().map(|(group, &name)| (name.to_owned(), ink(group))).collect();
    let verdict = if is_right { "The model found just these groups." } else { "The model did not find these groups." };
    ui.horizontal(|ui| {
        ui.label(widgets::title("Planted"));
        widgets::line(ui, verdict);
    });
    let mut figure = atlas.regrouped(groups, planted.group_of).figure();
    (figure.title, figure.legend) = ("The planted groups".into(), Vec::new());
    plot::show(ui, &figure, ui.available_height(), actions);
}
