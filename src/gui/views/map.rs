//! The map of a mode's entities.

use std::sync::Arc;

use eframe::egui::{
    self, Button, CursorIcon, PointerButton, Pos2, Rect, Stroke, Ui, UiBuilder, Vec2b, emath::easing, vec2,
};

use super::map_cards::{self, Search};
use super::map_look::{self, Encoding};
use crate::analysis::map::Map;
use crate::figure::{Bounds, Colouring, Dot, Figure, Frame, Ink, MapLook, Mark, Palette, Point, Shape};
use crate::gui::action::Actions;
use crate::gui::job::{Cached, Same};
use crate::gui::plot::{self, Canvas, Shown};
use crate::gui::session::{Choice, Edit, Placement, Reveal, Session};
use crate::gui::{paint, theme, widgets};

const NEIGHBOURS: usize = 6;
const FLIGHT_SECONDS: f64 = 0.45;
/// How far outside a dot the pointer may be, in points.
const REACH: f32 = 6.0;
/// The ellipses and rings of a larger selection would hide the map.
const MOST_MARKED: usize = 5;
/// While a model trains, only this many of the busiest entities are drawn, since they all move.
const MOST_MOVING: usize = 20_000;

/// All that the dots depend on.
type Subject = (Same<Map>, Encoding, Choice);

/// What is drawn of a subject, wherever the camera is.
struct Content {
    blank: Figure,
    lit: Option<Vec<bool>>,
    dots: Arc<[Dot]>,
    /// In the order of the dots, so that a frame reads them in one sweep.
    places: Vec<(u32, Point)>,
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

/// The colours of the dots, and their sizes unless those go by events.
type DotStyle = (Colouring, Option<Vec<f32>>);

#[derive(Default)]
pub(crate) struct MapView {
    pub wants_search: bool,
    /// Asks to fly in on the selected entity, until it stands well apart from this one.
    pub close_up_with: Option<u32>,
    /// Where the map was last drawn.
    pub frame: Option<Frame>,
    /// `None` shows every entity.
    camera: Option<Bounds>,
    /// The mode that the camera looks at, its layout, and whether it is being trained.
    scene: (usize, Placement, bool),
    flight: Option<Flight>,
    /// The entity that was last selected, which the camera has had its chance to follow.
    followed: Option<u32>,
    has_lasso_tool: bool,
    lasso: Option<Vec<Point>>,
    search: Search,
    /// The colours, and the areas unless they follow the events.
    style: Cached<(usize, Encoding), Arc<DotStyle>>,
    content: Cached<Subject, Arc<Content>>,
    picture: Cached<(Subject, Frame, Palette), Picture>,
    hovered: Cached<(Same<Map>, Frame, Pos2), Option<u32>>,
}

impl MapView {
    pub fn reset(&mut self) {
        self.camera = None;
        self.flight = None;
    }

    /// The `arrows`, in the units of the map's points, are drawn over the dots and under their names.
    pub fn show(&mut self, ui: &mut Ui, session: &Session, arrows: Vec<Mark>, actions: &mut Actions) {
        if std::mem::replace(&mut self.scene, (session.focus.mode, session.focus.look.placement, session.run.is_some()))
            != self.scene
        {
            self.reset();
        }
        let found = self.toolbar(ui, session, actions) || self.close_up_with.is_some();
        let placed = session.placed_map();
        let Some(map) = placed.as_ref().filter(|map| !map.points.is_empty()) else {
            self.frame = None;
            return widgets::placeholder(
                ui,
                match (session.map(), &session.run) {
                    (Some(_), _) => "A model of rank 0 has no map. Choose a rank of 2 in the settings.",
                    (None, Some(_)) => "Preparing…",
                    (None, None) => "Press Train to see which entities behave alike.",
                },
            );
        };
        let mode = session.shown_mode();
        let order = &session.data.rosters[session.focus.mode].order;
        let order = if session.run.is_some() { &order[..order.len().min(MOST_MOVING)] } else { order };
        let encoding = Encoding::of(session);
        let style = || Arc::new((encoding.colouring(session), encoding.areas()));
        let style = self.style.get((session.focus.mode, encoding.clone()), style).clone();
        let (colouring, areas) = &*style;
        let plain = MapLook { map, mode, order, colouring, areas: areas.as_deref(), lit: None };
        let subject = (Same::of(map), encoding, session.focus.selected.clone());
        let content = self
            .content
            .get(subject.clone(), || Arc::new(Content::new(session, &plain, subject.1.needs_legend())))
            .clone();
        let look = MapLook { lit: content.lit.as_deref(), ..plain };

        let mut figure = content.blank.clone();
        let room = ui.available_rect_before_wrap();
        let whole = plot::lay_out(&figure, room);
        self.follow(ui, session.focus.selected.single(), found, &look, &content, &whole);
        if let Some([across, up]) = self.camera {
            figure.x.range = Some(across);
            figure.y.range = Some(up);
        }
        let palette = theme::palette(ui);
        let named: Vec<u32> =
            session.focus.selected.single().into_iter().chain(content.neighbours.iter().copied()).collect();
        let labels = |frame: &Frame| {
            let [across, up] = frame.bounds;
            let is_in_view =
                |(_, [x, y]): &(u32, Point)| (across[0] <= *x) & (*x <= across[1]) & (up[0] <= *y) & (*y <= up[1]);
            look.labels(&named, content.places.iter().copied().filter(is_in_view))
        };
        let draws = self.lasso.is_some() || self.has_lasso_tool || ui.input(|input| input.modifiers.shift);
        let mut names = Vec::new();
        let shown =
            Canvas::new(&figure.title, &figure, room).movable(Vec2b::TRUE, !draws).show_with(ui, |ui, frame| {
                let picture = self.picture.get((subject.clone(), *frame, palette), || {
                    let marks = vec![Mark::Dots(content.dots.clone()), labels(frame)];
                    let mut shapes = Figure { marks, ..Figure::default() }.shapes(frame, palette);
                    Picture { names: shapes.split_off(1), dots: paint::convert(ui, &shapes) }
                });
                names = paint::convert(ui, &picture.names);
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
            pointer.and_then(|at| *self.hovered.get((Same::of(map), frame, at), || entity_at(&look, &frame, at)));
        if !arrows.is_empty() {
            let corner = Rect::from_min_size(plot::area(&frame).left_top(), vec2(240.0, 16.0));
            widgets::note(&mut ui.new_child(UiBuilder::new().max_rect(corner)), "Arrows point to what tends to follow");
        }
        figure.marks = arrows;
        figure.marks.extend(highlights(session, &look, &content.neighbours, hovered));
        plot::overlay(ui, &figure, &frame);
        ui.painter_at(plot::area(&frame)).extend(names);

        self.select(ui, session, map, &shown, hovered, actions);
        let for_saving = || {
            let marks = [vec![Mark::Dots(content.dots.clone())], figure.marks.clone(), vec![labels(&frame)]].concat();
            let [x, y] = [(&figure.x, 0), (&figure.y, 1)].map(|(axis, i)| axis.clone().over(frame.bounds[i]));
            Figure { marks, x, y, legend: colouring.legend(), ..figure.clone() }
        };
        plot::save_menu(ui, &shown, for_saving, actions);
        if let Some(entity) = hovered {
            shown.response.clone().on_hover_cursor(CursorIcon::PointingHand);
            map_cards::hover_card(&shown.response, session, &look, entity);
        }
        if let Some(entity) = session.focus.selected.single() {
            map_cards::selected_card(ui, &frame, session, &look, entity, &content.neighbours, actions);
        }
    }

    /// Says whether the search has just found an entity.
    fn toolbar(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) -> bool {
        let mut found = None;
        let tools = |ui: &mut Ui| {
            if session.map().is_none() {
                return;
            }
            found = self.search.show(ui, session, std::mem::take(&mut self.wants_search));
            let lasso = ui.add(Button::new("Lasso").selected(self.has_lasso_tool));
            self.has_lasso_tool ^=
                lasso.on_hover_text("Draw around entities to select them, or hold Shift and drag").clicked();
            if self.camera.is_some() && ui.button("Show all").clicked() {
                self.reset();
            }
        };
        widgets::split_row(ui, tools, |ui| super::mode_switch(ui, session, actions));
        ui.horizontal_wrapped(|ui| map_look::menus(ui, session, actions));
        found.into_iter().for_each(|(mode, entity)| actions.push(Reveal::choice(mode, Choice::one(entity))));
        found.is_none() && self.search.take_found(session.focus.selected.single())
    }

    /// Flies to an entity that the search found, or that was selected elsewhere and is out of view.
    fn follow(
        &mut self,
        ui: &Ui,
        selected: Option<u32>,
        was_found: bool,
        look: &MapLook,
        content: &Content,
        whole: &Frame,
    ) {
        let now = ui.input(|input| input.time);
        let partner = self.close_up_with.take();
        let is_new = std::mem::replace(&mut self.followed, selected) != selected;
        let current = Frame { bounds: self.camera.unwrap_or(whole.bounds), ..*whole };
        if let Some(at) = selected.and_then(|entity| look.map.place(entity))
            && (was_found || is_new && !current.shows(current.place(at), 0.0))
        {
            // Close enough to read the neighbours' names, with room around them.
            let length = |frame: &Frame, axis: usize| frame.bounds[axis][1] - frame.bounds[axis][0];
            let company = if partner.is_some() { partner.as_slice() } else { &content.neighbours };
            let near = company.iter().filter_map(|&other| look.map.place(other));
            let spread =
                near.flat_map(|other| [0, 1].map(|i| (other[i] - at[i]).abs() / length(whole, i))).fold(0.0, f64::max);
            // A partner stays nearer the middle, clear of the card in the corner.
            let room = if partner.is_some() { 7.0 } else { 4.0 };
            let zoom =
                if was_found { (room * spread).clamp(0.04, 1.0) } else { length(&current, 0) / length(whole, 0) };
            let to = [0, 1].map(|i| [-0.5, 0.5].map(|side| at[i] + side * zoom * length(whole, i)));
            self.flight = Some(Flight { from: current.bounds, to, began: now });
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
        let zoom = (whole.bounds[0][1] - whole.bounds[0][0]) / (frame.bounds[0][1] - frame.bounds[0][0]);
        if *has_moved && (0.2..1e6).contains(&zoom) {
            self.camera = Some(frame.bounds);
            self.flight = None;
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

    fn select(
        &mut self,
        ui: &Ui,
        session: &Session,
        map: &Map,
        shown: &Shown,
        hovered: Option<u32>,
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
            let inside = map.inside(&outline);
            actions.push(Reveal::choice(session.focus.mode, Choice::of(inside)));
            self.has_lasso_tool = false;
        }
        match (hovered, ui.input(|input| input.modifiers.shift)) {
            (None, _) if response.double_clicked() => self.reset(),
            _ if !response.clicked() => {}
            (Some(entity), true) => actions.push(Edit::Toggle(vec![entity])),
            (Some(entity), false) => actions.push(Reveal::choice(session.focus.mode, Choice::one(entity))),
            (None, false) if session.focus.selected != Choice::All => {
                actions.push(Reveal::choice(session.focus.mode, Choice::All))
            }
            (None, _) => {}
        }
    }
}

impl Content {
    fn new(session: &Session, look: &MapLook, has_legend: bool) -> Self {
        // A rare entity's place says little, so it makes a poor neighbour.
        let placed = look.order.iter().copied().take_while(|&entity| !look.is_rare(entity));
        let neighbours = session
            .focus
            .selected
            .single()
            .map(|entity| look.map.neighbours(entity, placed, NEIGHBOURS))
            .unwrap_or_default();
        let lit = (session.focus.selected != Choice::All).then(|| {
            let mut lit = vec![false; look.mode.labels.len()];
            session
                .members(session.focus.mode, &session.listed())
                .iter()
                .chain(&neighbours)
                .for_each(|&entity| lit[entity as usize] = true);
            lit
        });
        let blank = Figure { legend: if has_legend { look.colouring.legend() } else { Vec::new() }, ..look.blank() };
        let look = MapLook { lit: lit.as_deref(), ..*look };
        let (dots, places) = (look.dots(), look.by_importance().collect());
        Self { blank, dots, places, lit, neighbours }
    }
}

/// The entity whose centre is nearest, of those whose dots the pointer touches.
fn entity_at(look: &MapLook, frame: &Frame, pointer: Pos2) -> Option<u32> {
    const LARGEST_RADIUS: f32 = 16.0;
    let corners =
        [-1.0, 1.0].map(|side| frame.value((pointer + egui::vec2(side, -side) * (LARGEST_RADIUS + REACH)).into()));
    let near =
        (0..).zip(&look.map.points).filter(|(_, at)| (0..2).all(|i| (corners[0][i]..=corners[1][i]).contains(&at[i])));
    // Measured from part of the way to the rim, so that a large dot wins over the specks beneath it.
    let touched = near.filter_map(|(entity, &at)| {
        let distance = pointer.distance(frame.place(at).into());
        let radius = look.radius(entity);
        (distance <= radius + REACH)
            .then_some((distance - 0.5 * radius + if look.is_rare(entity) { REACH / 2.0 } else { 0.0 }, entity))
    });
    touched.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, entity)| entity)
}

/// Lines to the neighbours, and a ring and an ellipse for what is selected or hovered.
fn highlights(session: &Session, look: &MapLook, neighbours: &[u32], hovered: Option<u32>) -> Vec<Mark> {
    let mut marks = Vec::new();
    if let Some(from) = session.focus.selected.single().and_then(|entity| look.map.place(entity)) {
        let line = |to| Mark::Line { points: vec![from, to], paint: Ink::Muted.faded(0.45), width: 1.0, dashed: false };
        marks.extend(neighbours.iter().filter_map(|&other| look.map.place(other)).map(line));
    }
    let selected = match &session.focus.selected {
        Choice::Entities(entities) if entities.len() <= MOST_MARKED => &entities[..],
        _ => &[],
    };
    for entity in selected.iter().copied().chain(hovered.filter(|entity| !selected.contains(entity))) {
        let Some(at) = look.map.place(entity) else { continue };
        marks.extend(look.map.uncertainty(entity).map(|axes| Mark::Ellipse {
            centre: at,
            axes,
            paint: look.ink(entity).into(),
        }));
        marks.push(Mark::Ring { at, radius: look.radius(entity) + 1.0, paint: Ink::Text.into() });
    }
    marks
}
