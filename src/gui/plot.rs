//! Figures in the window. egui_plot has the axes, the grid, the cursor and the gestures, and a
//! figure's marks are an item in it.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use eframe::egui::{
    self, Button, Color32, FontId, Id, Popup, Rect, Response, Role, Sense, Ui, UiBuilder, Vec2, Vec2b, WidgetInfo, vec2,
};
use egui_plot::{
    AxisHints, GridInput, GridMark, Plot, PlotBounds, PlotGeometry, PlotItem, PlotItemBase, PlotTransform,
};

use super::action::{Action, Actions};
use super::files::Purpose;
use super::paint::{convert, rect};
use super::theme;
use eventlens::figure::{Bounds, Figure, Frame, Ink, Point, Scale, Shape};

/// The gap between the plotting area and the names of the x axis's ticks.
const TICK_GAP: f32 = 4.0;

/// A figure that has been drawn.
pub(crate) struct Shown {
    pub response: Response,
    pub frame: Frame,
    /// Whether the user has just panned or zoomed it to the frame's bounds.
    pub has_moved: bool,
}

impl Shown {
    /// The value under the pointer.
    pub fn hovered(&self) -> Option<Point> {
        let at = self.response.hover_pos().or(self.response.interact_pointer_pos())?;
        area(&self.frame).contains(at).then(|| self.frame.value(at.into()))
    }
}

pub(crate) fn area(frame: &Frame) -> Rect {
    rect(frame.area)
}

pub(crate) fn lay_out(figure: &Figure, within: Rect) -> Frame {
    figure.frame([within.left(), within.top(), within.right(), within.bottom()])
}

/// Draws a figure across the available width, with a menu that saves it.
pub(crate) fn show(ui: &mut Ui, figure: &Figure, height: f32, actions: &mut Actions) -> Shown {
    let (_, within) = ui.allocate_space(vec2(ui.available_width(), height));
    let shown = Canvas::new(&figure.title, figure, within).show(ui);
    save_menu(ui, &shown, || figure.clone(), actions);
    shown
}

/// Draws a figure's marks over whatever is in a frame.
pub(crate) fn overlay(ui: &Ui, figure: &Figure, frame: &Frame) {
    ui.painter_at(area(frame)).extend(convert(ui, &figure.shapes(frame, theme::palette(ui))));
}

/// Draws a small figure that takes no gestures, so that it can be part of something to click.
pub(crate) fn inset(ui: &Ui, figure: &Figure, within: Rect) {
    let (frame, palette) = (lay_out(figure, within), theme::palette(ui));
    ui.painter().extend(convert(ui, &[figure.axes(&frame, palette), figure.captions(&frame, palette)].concat()));
    overlay(ui, figure, &frame);
}

/// A figure that is about to be drawn in a rectangle.
pub(crate) struct Canvas<'a> {
    name: &'a str,
    figure: &'a Figure,
    layout: Frame,
    zooms: Vec2b,
    drags: bool,
}

impl<'a> Canvas<'a> {
    pub fn new(name: &'a str, figure: &'a Figure, within: Rect) -> Self {
        Self { name, figure, layout: lay_out(figure, within), zooms: Vec2b::FALSE, drags: false }
    }

    /// Lets the user scroll and pinch along some axes, and perhaps drag. The caller keeps the new bounds.
    pub fn movable(self, zooms: Vec2b, drags: bool) -> Self {
        Self { zooms, drags, ..self }
    }

    pub fn show(self, ui: &mut Ui) -> Shown {
        let figure = self.figure;
        self.show_with(ui, |ui, frame| convert(ui, &figure.shapes(frame, theme::palette(ui))))
    }

    /// Draws the caller's shapes in place of the figure's marks, as when they come from a cache.
    pub fn show_with(self, ui: &mut Ui, draw: impl FnMut(&Ui, &Frame) -> Vec<egui::Shape>) -> Shown {
        let Self { name, figure, layout, zooms, .. } = self;
        ui.painter().extend(convert(ui, &figure.captions(&layout, theme::palette(ui))));
        let [across, up] = layout.bounds;
        let before = PlotBounds::from_min_max([across[0], up[0].min(up[1])], [across[1], up[0].max(up[1])]);
        let ticks = [RefCell::default(), RefCell::default()];
        let marks = Marks { base: PlotItemBase::new(String::new()), layout, draw: RefCell::new(draw) };
        let mut inner = ui.new_child(UiBuilder::new().id_salt(name).max_rect(self.rect()));
        let drawn = self.plot(ui, &ticks).show(&mut inner, |plot| {
            plot.set_plot_bounds(before);
            // egui_plot pans with the wheel, where a map or a timeline is expected to zoom.
            let wheel = plot.ctx().input(|input| input.smooth_scroll_delta.y);
            if let Some(pointer) = plot.response().hover_pos().filter(|_| wheel != 0.0 && zooms.any()) {
                let factor = |zooms: bool| if zooms { (wheel / 300.0).exp() } else { 1.0 };
                plot.zoom_bounds(vec2(factor(zooms.x), factor(zooms.y)), layout.value(pointer.into()).into());
            }
            plot.add(marks);
        });
        drawn.response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let has_moved = *drawn.transform.bounds() != before && drawn.transform.bounds().is_valid();
        Shown { response: drawn.response, frame: frame_of(&drawn.transform, &layout), has_moved }
    }

    fn has_axes(&self) -> Vec2b {
        [&self.figure.x, &self.figure.y].map(|axis| !matches!(axis.scale, Scale::Hidden)).into()
    }

    /// The plotting area with its ticks. The captions and the legend lie around that.
    fn rect(&self) -> Rect {
        let area = area(&self.layout);
        let ticks_height = if self.has_axes().x { Frame::TICKS_HEIGHT } else { 0.0 };
        area.with_min_x(self.layout.outer[0]).with_max_y(area.bottom() + ticks_height)
    }

    /// `ticks` carries each axis's names from where their places are chosen to where they are written.
    fn plot(&self, ui: &Ui, ticks: &'a [RefCell<Vec<(f64, String)>>; 2]) -> Plot<'a> {
        let Self { figure, layout, .. } = *self;
        let spacer = |axis: usize| {
            move |input: GridInput| {
                let mut frame = layout;
                frame.bounds[axis] = oriented(input.bounds.into(), layout.bounds[axis]);
                let chosen = figure.named_ticks(&frame, axis);
                // A step as long as the axis keeps egui_plot from fading ticks that are already well spaced.
                let step_size = 10.0 * (input.bounds.1 - input.bounds.0);
                let marks = chosen.iter().map(|&(value, _)| GridMark { value, step_size }).collect();
                ticks[axis].replace(chosen);
                marks
            }
        };
        let hints = |hints: AxisHints<'a>, axis: usize, thickness: f32| {
            let name = move |mark: GridMark, _: &RangeInclusive<f64>| {
                ticks[axis]
                    .borrow()
                    .iter()
                    .find(|tick| tick.0 == mark.value)
                    .map(|tick| tick.1.clone())
                    .unwrap_or_default()
            };
            hints
                .formatter(name)
                .min_thickness(thickness)
                .tick_label_font(FontId::proportional(Shape::TEXT_SIZE))
                .tick_label_color(theme::colour(ui, Ink::Muted))
        };
        // An empty axis between the area and the real one makes the gap.
        let gap = AxisHints::new_x().min_thickness(TICK_GAP).formatter(|_, _| String::new());
        let is_time = matches!(figure.x.scale, Scale::Time(_)) && self.zooms.x;
        let plot = Plot::new(self.name)
            .min_size(Vec2::splat(1.0))
            .width(self.rect().width())
            .height(self.rect().height())
            .sense(if self.zooms.any() { Sense::click_and_drag() } else { Sense::CLICK })
            .invert_y(layout.bounds[1][0] > layout.bounds[1][1])
            .show_background(false)
            .show_axes(self.has_axes())
            .custom_x_axes(vec![gap, hints(AxisHints::new_x(), 0, Frame::TICKS_HEIGHT - TICK_GAP)])
            .custom_y_axes(vec![hints(AxisHints::new_y(), 1, layout.area[0] - layout.outer[0])])
            .x_grid_spacer(spacer(0))
            .y_grid_spacer(spacer(1))
            .show_grid([is_time, !matches!(figure.y.scale, Scale::Categories(_))])
            .grid_color(theme::colour(ui, Ink::Grid))
            .show_x(is_time)
            .show_y(false)
            .cursor_color(theme::colour(ui, Ink::Muted.faded(0.4)))
            .allow_boxed_zoom(false)
            .allow_double_click_reset(false)
            .allow_axis_zoom_drag([is_time, false])
            .allow_drag(self.zooms.and(self.drags))
            .allow_zoom(self.zooms)
            .allow_scroll([self.zooms.x, false]);
        if is_time { plot.link_cursor(Id::unique("time cursor"), [true, false]) } else { plot }
    }
}

/// A rising range, turned to run as another does.
fn oriented([low, high]: [f64; 2], like: [f64; 2]) -> [f64; 2] {
    if like[0] > like[1] { [high, low] } else { [low, high] }
}

fn frame_of(transform: &PlotTransform, layout: &Frame) -> Frame {
    let area = transform.frame();
    let shown = transform.bounds();
    let bounds: Bounds = [0, 1].map(|axis| oriented([shown.min()[axis], shown.max()[axis]], layout.bounds[axis]));
    Frame { outer: layout.outer, area: [area.left(), area.top(), area.right(), area.bottom()], bounds }
}

/// A figure's marks as one item of a plot.
struct Marks<F> {
    base: PlotItemBase,
    layout: Frame,
    draw: RefCell<F>,
}

impl<F: FnMut(&Ui, &Frame) -> Vec<egui::Shape>> PlotItem for Marks<F> {
    fn shapes(&self, ui: &Ui, transform: &PlotTransform, shapes: &mut Vec<egui::Shape>) {
        if ui.is_rect_visible(*transform.frame()) {
            shapes.extend(self.draw.borrow_mut()(ui, &frame_of(transform, &self.layout)));
        }
    }

    fn initialize(&mut self, _: RangeInclusive<f64>) {}

    fn color(&self) -> Color32 {
        Color32::TRANSPARENT
    }

    fn geometry(&self) -> PlotGeometry<'_> {
        PlotGeometry::None
    }

    fn bounds(&self) -> PlotBounds {
        PlotBounds::NOTHING
    }

    fn base(&self) -> &PlotItemBase {
        &self.base
    }

    fn base_mut(&mut self) -> &mut PlotItemBase {
        &mut self.base
    }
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
