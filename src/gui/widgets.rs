//! The small parts that views are made of.

use std::borrow::Borrow;
use std::time::Duration;

use eframe::egui::style::ScrollAnimation;
use eframe::egui::{
    Align, Align2, Button, Color32, FocusDirection, FontId, Frame, Id, Key, Label, Layout, Margin, Modifiers,
    ProgressBar, Rect, Response, RichText, Role, Sense, Stroke, StrokeKind, TextEdit, TextWrapMode, Ui, Vec2,
    WidgetInfo, WidgetText, pos2, vec2,
};

use eventlens::figure::{Figure, Ink, Mark, Paint};
use eventlens::{Error, Face, text};

use super::action::Actions;
use super::commands::Command;
use super::session::Session;
use super::theme::{self, GAP, RADIUS, ROW_HEIGHT};

pub(crate) fn title(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::bold(13.0))
}

/// Small, quiet text that wraps.
pub(crate) fn note(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(RichText::new(text).small().weak()).wrap())
}

/// One line, cut to the room that there is.
pub(crate) fn line(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    ui.add(Label::new(text).truncate())
}

/// The one button that a screen leads to.
pub(crate) fn primary(ui: &Ui, text: &str) -> Button<'static> {
    let text = title(text).color(theme::colour(ui, Ink::Surface));
    Button::new(text).fill(theme::colour(ui, Ink::Accent)).stroke(Stroke::NONE).min_size(vec2(88.0, 28.0))
}

pub(crate) fn secondary(text: &str) -> Button<'static> {
    Button::new(text.to_owned()).min_size(vec2(72.0, 28.0))
}

/// Adds a button that is disabled, and says why on hover, if there is an obstacle.
pub(crate) fn button_unless(ui: &mut Ui, obstacle: Option<&str>, button: Button) -> Response {
    ui.add_enabled(obstacle.is_none(), button).on_disabled_hover_text(obstacle.unwrap_or_default())
}

/// A row whose right end is laid out first, so that its left end can take what is left.
pub(crate) fn split_row(ui: &mut Ui, right: impl FnOnce(&mut Ui), left: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            right(ui);
            ui.with_layout(Layout::left_to_right(Align::Center), left);
        })
    });
}

/// A tab, underlined while it is chosen.
pub(crate) fn tab(ui: &mut Ui, is_chosen: bool, name: &str) -> Response {
    let galley = ui.painter().layout_no_wrap(name.into(), theme::bold(13.0), Color32::PLACEHOLDER);
    let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + GAP, 26.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_chosen, name));
    let is_near = response.hovered() || response.has_focus();
    let ink = if is_chosen || is_near { Ink::Text } else { Ink::Muted };
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, theme::colour(ui, ink));
    if is_chosen || is_near {
        let stroke = Stroke::new(2.0, theme::colour(ui, if is_chosen { Ink::Accent } else { Ink::Grid }));
        ui.painter().hline(rect.x_range().shrink(GAP / 2.0), rect.bottom() - 1.0, stroke);
    }
    response
}

/// A message in a tinted box.
pub(crate) fn banner(ui: &mut Ui, ink: Ink, contents: impl FnOnce(&mut Ui)) {
    let fill = theme::colour(ui, ink.faded(0.09));
    let edge = Stroke::new(1.0, theme::colour(ui, ink.faded(0.45)));
    Frame::new().fill(fill).stroke(edge).corner_radius(RADIUS).inner_margin(Margin::symmetric(10, 8)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.style_mut().wrap_mode = Some(TextWrapMode::Wrap);
        contents(ui);
    });
}

pub(crate) fn problem(ui: &mut Ui, error: impl Borrow<Error>) {
    complaint(ui, error.borrow().worded(Face::Window));
}

pub(crate) fn complaint(ui: &mut Ui, message: String) {
    banner(ui, Ink::Danger, |ui| _ = ui.add(Label::new(message).selectable(true)));
}

/// Says, in the middle of an empty view, why it is empty.
pub(crate) fn placeholder(ui: &mut Ui, message: &str) {
    ui.add_space((ui.available_height() / 2.0 - 40.0).max(GAP));
    ui.vertical_centered(|ui| ui.weak(message));
}

/// Stands in for a view that needs a model.
pub(crate) fn awaiting_model(ui: &mut Ui, session: &Session, what: &str, actions: &mut Actions) {
    if session.run.is_some() {
        return placeholder(ui, &format!("When training ends, this shows {what}."));
    }
    placeholder(ui, &format!("A model shows {what}."));
    if ui.vertical_centered(|ui| ui.add(primary(ui, "Train a model"))).inner.clicked() {
        actions.push(Command::Train);
    }
}

/// Text that wraps over at most so many lines.
pub(crate) fn clamped(ui: &mut Ui, text: &str, lines: usize) {
    let mut job = eframe::egui::text::LayoutJob::simple(
        text.into(),
        FontId::proportional(13.0),
        theme::colour(ui, Ink::Text),
        ui.available_width(),
    );
    job.wrap.max_rows = lines;
    let galley = ui.painter().layout_job(job);
    ui.label(galley);
}

/// An entry of a legend, for an area.
pub(crate) fn key(ui: &mut Ui, name: &str, paint: impl Into<Paint>) {
    key_of_size(ui, name, paint.into(), vec2(8.0, 8.0));
}

/// The legend of a `figure`, in which a line's swatch is a line.
pub(crate) fn legend(ui: &mut Ui, figure: &Figure) {
    for (name, ink) in &figure.legend {
        let is_line = figure.marks.iter().any(|mark| matches!(mark, Mark::Line { paint, .. } if paint == ink));
        key_of_size(ui, name, *ink, if is_line { vec2(12.0, 2.0) } else { vec2(8.0, 8.0) });
    }
}

fn key_of_size(ui: &mut Ui, name: &str, paint: Paint, size: Vec2) {
    let (_, swatch) = ui.allocate_space(size);
    ui.painter().rect_filled(swatch, 1.5, theme::colour(ui, paint));
    ui.add_space(4.0 - ui.spacing().item_spacing.x);
    ui.label(RichText::new(name).small().weak());
}

/// A bar for work that reports its progress without waking the window.
pub(crate) fn progress(ui: &mut Ui, fraction: f32, width: f32) {
    ui.ctx().request_repaint_after(Duration::from_millis(100));
    still_progress(ui, fraction, width);
}

pub(crate) fn still_progress(ui: &mut Ui, fraction: f32, width: f32) {
    ui.scope(|ui| {
        ui.visuals_mut().extreme_bg_color = theme::colour(ui, Ink::Grid);
        ui.add(
            ProgressBar::new(fraction).desired_width(width).desired_height(6.0).fill(theme::colour(ui, Ink::Accent)),
        );
    });
}

pub(crate) fn text_input(ui: &mut Ui, name: &str, text: &mut String, hint: &str, width: f32) -> Response {
    let edit = TextEdit::singleline(text).id(input_id(name)).hint_text(hint.to_owned()).margin(Margin::symmetric(6, 3));
    ui.add(edit.desired_width(width)).accessible_name(name)
}

pub(crate) fn input_id(name: &str) -> Id {
    Id::unique(("input", name))
}

pub(crate) fn entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// An input for a value that lives elsewhere. Gives what has been typed into it.
pub(crate) fn draft_input(ui: &mut Ui, name: &str, value: &str, hint: &str, width: f32) -> (Response, String) {
    let id = input_id(name).with("draft");
    let mut draft = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| value.into());
    let response = text_input(ui, name, &mut draft, hint, width);
    if ui.memory(|memory| memory.has_focus(response.id)) {
        ui.data_mut(|data| data.insert_temp(id, draft.clone()));
    }
    (response, draft)
}

/// The new text of an input, once the user leaves it other than by Escape.
pub(crate) fn committed_input(ui: &mut Ui, name: &str, value: &str, hint: &str, width: f32) -> Option<String> {
    let (response, draft) = draft_input(ui, name, value, hint, width);
    let is_kept = response.lost_focus() && !ui.input(|input| input.key_pressed(Key::Escape));
    (is_kept && draft.trim() != value).then(|| draft.trim().into())
}

/// A line of a list: a dot, a name, and figures in columns at the right.
#[derive(Default)]
pub(crate) struct Row<'a> {
    pub name: &'a str,
    /// A quiet second line.
    pub detail: &'a str,
    pub dot: Option<Ink>,
    /// Each with its column's width.
    pub figures: &'a [(String, f32)],
    pub is_selected: bool,
}

impl Row<'_> {
    pub fn show(&self, ui: &mut Ui, id: Id) -> Response {
        let height = ROW_HEIGHT + if self.detail.is_empty() { 0.0 } else { 14.0 };
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
        let response = ui.interact(rect, id, Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, self.is_selected, self.name));
        let painter = ui.painter();
        backdrop(ui, &response, self.is_selected);
        let mut room: Rect = rect.shrink2(vec2(6.0, 0.0)).with_max_y(rect.top() + ROW_HEIGHT);
        if let Some(ink) = self.dot {
            painter.circle_filled(room.left_center() + vec2(4.5, 0.0), 4.5, theme::colour(ui, ink));
            room.min.x += 16.0;
        }
        let detail = WidgetText::from(self.detail).into_galley(
            ui,
            Some(TextWrapMode::Truncate),
            room.width(),
            FontId::proportional(11.0),
        );
        painter.galley(room.left_bottom() - vec2(0.0, 3.0), detail, theme::colour(ui, Ink::Muted));
        for (figure, width) in self.figures.iter().rev() {
            let muted = theme::colour(ui, Ink::Muted);
            painter.text(room.right_center(), Align2::RIGHT_CENTER, figure, FontId::proportional(12.0), muted);
            room.max.x -= width;
        }
        let name = WidgetText::from(text::shortened(self.name, 200));
        let galley = name.into_galley(ui, Some(TextWrapMode::Truncate), room.width(), FontId::proportional(13.0));
        let is_cut = galley.elided;
        let at = pos2(room.left(), room.center().y - galley.size().y / 2.0);
        painter.galley(at, galley, theme::colour(ui, Ink::Text));
        if is_cut { response.on_hover_text(text::shortened(self.name, 400)) } else { response }
    }
}

/// A finding that leads to its evidence: a tag, and a sentence that wraps.
pub(crate) struct Sentence<'a> {
    pub tag: (&'a str, Ink),
    pub text: &'a str,
    pub is_selected: bool,
}

impl Sentence<'_> {
    pub fn show(&self, ui: &mut Ui, id: Id) -> Response {
        let width = ui.available_width();
        let indent = 12.0 + 7.0 * self.tag.0.chars().count() as f32;
        let room = (width - indent - 28.0).max(40.0);
        let galley =
            ui.painter().layout(self.text.into(), FontId::proportional(13.0), theme::colour(ui, Ink::Text), room);
        let (_, rect) = ui.allocate_space(vec2(width, galley.size().y + 10.0));
        let response = ui.interact(rect, id, Sense::click()).on_hover_cursor(eframe::egui::CursorIcon::PointingHand);
        response.widget_info(|| WidgetInfo::selected(Role::Link, true, self.is_selected, self.text));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        backdrop(ui, &response, self.is_selected);
        let painter = ui.painter();
        let (tag, ink) = self.tag;
        painter.text(rect.min + vec2(6.0, 13.0), Align2::LEFT_CENTER, tag, theme::bold(11.0), theme::colour(ui, ink));
        painter.galley(rect.min + vec2(indent + 6.0, 5.0), galley, Color32::PLACEHOLDER);
        let arrow = theme::colour(ui, Ink::Accent.faded(if response.hovered() { 1.0 } else { 0.55 }));
        painter.text(rect.right_top() + vec2(-6.0, 13.0), Align2::RIGHT_CENTER, "→", FontId::proportional(13.0), arrow);
        response
    }
}

/// Shows that a line of a list is selected, hovered or has the keyboard.
pub(crate) fn backdrop(ui: &Ui, line: &Response, is_selected: bool) {
    if is_selected {
        ui.painter().rect_filled(line.rect, RADIUS, ui.visuals().selection.bg_fill);
    } else if line.hovered() {
        ui.painter().rect_filled(line.rect, RADIUS, theme::colour(ui, Ink::Text.faded(0.06)));
    }
    if line.has_focus() && !is_selected {
        ui.painter().rect_stroke(line.rect, RADIUS, ui.visuals().selection.stroke, StrokeKind::Inside);
    }
}

/// The place in a list that the user picks from the row at `place`: itself by a click, or a
/// neighbour by an arrow key. `id_of` gives the id of the row at a place, if there is one.
pub(crate) fn picked(ui: &Ui, row: &Response, place: usize, id_of: impl Fn(usize) -> Option<Id>) -> Option<usize> {
    let pressed = |key| row.has_focus() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    let steps = [(row.clicked(), 0), (pressed(Key::ArrowUp), -1), (pressed(Key::ArrowDown), 1)];
    let (_, step) = steps.into_iter().find(|step| step.0)?;
    ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    let place = place.checked_add_signed(step)?;
    let id = id_of(place)?;
    ui.memory_mut(|memory| memory.request_focus(id));
    // One row further, since a long list makes only the rows in view, and only those can have the focus.
    let ahead = row.rect.translate(vec2(0.0, 2.0 * step as f32 * ROW_HEIGHT));
    ui.scroll_to_rect_animation(ahead, None, ScrollAnimation::none());
    Some(place)
}
