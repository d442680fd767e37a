//! Figures in the window.

use std::sync::Arc;

use eframe::egui::{
    self, Align2, Button, Color32, ColorImage, FontId, Id, Mesh, Painter, Popup, Pos2, Rect, Response, Role, Sense,
    Stroke, TextureHandle, TextureOptions, Ui, UiBuilder, Vec2, Vec2b, WidgetInfo, pos2, vec2,
};
use eframe::epaint::Vertex;
use egui_plot::{Plot, PlotBounds};

use super::action::{Action, Actions};
use super::files::Purpose;
use super::theme::{self, colour32};
use crate::figure::{Anchor, Bounds, Disc, Figure, Frame, Point, Shape};

/// A figure that has been drawn.
pub(crate) struct Shown {
    pub response: Response,
    pub frame: Frame,
}

impl Shown {
    /// The value under the pointer.
    pub fn hovered(&self) -> Option<Point> {
        let at = self.response.hover_pos().or(self.response.interact_pointer_pos())?;
        area(&self.frame).contains(at).then(|| self.frame.value(at.into()))
    }

    /// The column and row under the pointer, in a heat map.
    pub fn hovered_cell(&self) -> Option<[usize; 2]> {
        self.hovered().map(|at| at.map(|value| value.round() as usize))
    }
}

pub(crate) fn area(frame: &Frame) -> Rect {
    rect(frame.area)
}

fn rect([left, top, right, bottom]: [f32; 4]) -> Rect {
    Rect::from_min_max(pos2(left, top), pos2(right, bottom))
}

pub(crate) fn lay_out(figure: &Figure, within: Rect) -> Frame {
    figure.frame([within.left(), within.top(), within.right(), within.bottom()])
}

/// Draws a figure across the available width, with a menu that saves it.
pub(crate) fn show(ui: &mut Ui, figure: &Figure, height: f32, actions: &mut Actions) -> Shown {
    let (within, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &figure.title));
    let shown = Shown { response, frame: lay_out(figure, within) };
    if ui.is_rect_visible(within) {
        paint(ui, figure, &shown.frame);
        save_menu(ui, &shown, || figure.clone(), actions);
    }
    shown
}

pub(crate) fn paint(ui: &Ui, figure: &Figure, frame: &Frame) {
    let palette = theme::palette(ui);
    paint_shapes(ui.painter(), &figure.axes(frame, palette));
    paint_shapes(&ui.painter_at(area(frame)), &figure.shapes(frame, palette));
}

/// Lets the user drag, scroll and pinch a frame's area. Gives the new bounds if they moved it.
pub(crate) fn navigate(
    ui: &mut Ui,
    name: &str,
    frame: &Frame,
    zooms: Vec2b,
    drags: bool,
) -> (Response, Option<Bounds>) {
    let [across, up] = frame.bounds;
    let before = PlotBounds::from_min_max([across[0], up[0]], [across[1], up[1]]);
    let mut inner = ui.new_child(UiBuilder::new().id_salt(name).max_rect(area(frame)));
    let plot = (Plot::new(name).min_size(Vec2::splat(1.0)).width(frame.size()[0]).height(frame.size()[1]))
        .show_axes(false)
        .show_grid(false)
        .show_background(false)
        .show_x(false)
        .show_y(false)
        .allow_boxed_zoom(false)
        .allow_double_click_reset(false)
        .allow_drag(zooms.and(drags))
        .allow_zoom(zooms)
        .allow_scroll([true, false]);
    let shown = plot.show(&mut inner, |plot| {
        plot.set_plot_bounds(before);
        let wheel = plot.ctx().input(|input| input.smooth_scroll_delta.y);
        if let Some(pointer) = plot.response().hover_pos().filter(|_| wheel != 0.0) {
            let factor = |zooms: bool| if zooms { (wheel / 300.0).exp() } else { 1.0 };
            plot.zoom_bounds(vec2(factor(zooms.x), factor(zooms.y)), frame.value(pointer.into()).into());
        }
    });
    shown.response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
    let after = *shown.transform.bounds();
    let [low, high] = [shown.transform.bounds().min(), shown.transform.bounds().max()];
    (shown.response, (after != before && after.is_valid()).then_some([[low[0], high[0]], [low[1], high[1]]]))
}

/// A right click, or the button that appears in the figure's corner, offers to save it.
pub(crate) fn save_menu(ui: &mut Ui, shown: &Shown, figure: impl Fn() -> Figure, actions: &mut Actions) {
    let mut choices = |ui: &mut Ui| {
        for (label, extension) in [("Save as PNG…", "png"), ("Save as SVG…", "svg")] {
            if ui.button(label).clicked() {
                let [width, height] = rect(shown.frame.outer).size().into();
                let size = [width.max(640.0) as u32, (height + 60.0).max(360.0) as u32];
                actions.push(Action::Browse(Purpose::Picture { figure: Arc::new(figure()), size, extension }));
            }
        }
    };
    shown.response.context_menu(&mut choices);
    let outer = rect(shown.frame.outer);
    let menu = shown.response.id.with("save");
    // Made even while it is empty, since it shifts the ids of the widgets after it.
    let corner = Rect::from_min_size(outer.right_top() - vec2(44.0, 0.0), vec2(44.0, 18.0));
    let mut corner = ui.new_child(UiBuilder::new().id_salt(menu).max_rect(corner));
    if ui.rect_contains_pointer(outer) && !shown.response.dragged() || Popup::is_id_open(ui.ctx(), menu) {
        let button = corner.add(Button::new(egui::RichText::new("Save").small()).small());
        Popup::menu(&button.on_hover_text("Save this plot as a picture")).id(menu).show(choices);
    }
}

pub(crate) fn paint_shapes(painter: &Painter, shapes: &[Shape]) {
    let placed = |points: &[[f32; 2]]| points.iter().map(Pos2::from).collect::<Vec<_>>();
    for shape in shapes {
        match *shape {
            Shape::Line { ref points, width, colour, dashed } => {
                let stroke = Stroke::new(width, colour32(colour));
                match placed(points) {
                    points if dashed => painter.extend(egui::Shape::dashed_line(&points, stroke, 4.0, 3.0)),
                    // Mitred joins throw spikes off a dense line that turns sharply.
                    points if points.len() == 2 || points.len() > 100 => {
                        painter.extend(
                            points.windows(2).map(|ends| egui::Shape::line_segment([ends[0], ends[1]], stroke)),
                        );
                    }
                    points => _ = painter.line(points, stroke),
                }
            }
            Shape::Band { ref points, colour } => _ = painter.add(band_mesh(points, colour32(colour))),
            Shape::Polygon { ref points, colour } => {
                painter.add(egui::Shape::convex_polygon(placed(points), colour32(colour), Stroke::NONE));
            }
            Shape::Rect { rect: corners, colour } => _ = painter.rect_filled(rect(corners), 0.0, colour32(colour)),
            Shape::Discs(ref discs) => _ = painter.add(disc_mesh(painter.ctx(), discs)),
            Shape::Text { at, anchor, ref text, colour, halo } => {
                let galley =
                    painter.layout_no_wrap(text.clone(), FontId::proportional(Shape::TEXT_SIZE), colour32(colour));
                let align = match anchor {
                    Anchor::Start => Align2::LEFT_CENTER,
                    Anchor::Middle => Align2::CENTER_CENTER,
                    Anchor::End => Align2::RIGHT_CENTER,
                };
                let corner = align.anchor_size(at.into(), galley.size()).min;
                for (halo, offset) in halo.into_iter().cycle().zip([Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT]) {
                    painter.galley_with_override_text_color(corner + offset, galley.clone(), colour32(halo));
                }
                painter.galley(corner, galley, colour32(colour));
            }
        }
    }
}

fn band_mesh(points: &[[f32; 3]], colour: Color32) -> Mesh {
    let mut mesh = Mesh::default();
    for (i, &[x, low, high]) in (0..).zip(points) {
        mesh.colored_vertex(pos2(x, low), colour);
        mesh.colored_vertex(pos2(x, high), colour);
        if i > 0 {
            mesh.add_triangle(2 * i - 2, 2 * i - 1, 2 * i);
            mesh.add_triangle(2 * i - 1, 2 * i, 2 * i + 1);
        }
    }
    mesh
}

/// One textured square for each disc, which costs a fraction of a tessellated circle.
pub(crate) fn disc_mesh(ctx: &egui::Context, discs: &[Disc]) -> Mesh {
    const SIDE: usize = 64;
    const RADIUS: f32 = 28.0;
    let id = Id::unique("disc texture");
    let texture = ctx.data(|data| data.get_temp::<TextureHandle>(id)).unwrap_or_else(|| {
        let from_centre = |i: usize| i as f32 + 0.5 - SIDE as f32 / 2.0;
        let cover = |i: usize| (RADIUS - from_centre(i % SIDE).hypot(from_centre(i / SIDE))) / 2.0 + 0.5;
        let pixels = (0..SIDE * SIDE).map(|i| Color32::from_white_alpha((cover(i) * 255.0) as u8)).collect();
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
        let texture = ctx.load_texture("disc", ColorImage::new([SIDE; 2], pixels), options);
        ctx.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    });
    let mut mesh = Mesh::with_texture(texture.id());
    let corners = |disc: &Disc| {
        let side = disc.radius * SIDE as f32 / RADIUS;
        let color = colour32(disc.colour);
        let corner = |uv: Pos2| Vertex {
            pos: pos2(disc.at[0] + (uv.x - 0.5) * side, disc.at[1] + (uv.y - 0.5) * side),
            uv,
            color,
        };
        [pos2(0.0, 0.0), pos2(1.0, 0.0), pos2(0.0, 1.0), pos2(1.0, 1.0)].map(corner)
    };
    mesh.vertices = discs.iter().map(corners).collect::<Vec<_>>().into_flattened();
    let triangles = (0..discs.len() as u32).map(|disc| [0, 1, 2, 2, 1, 3].map(|corner| 4 * disc + corner));
    mesh.indices = triangles.collect::<Vec<_>>().into_flattened();
    mesh
}
