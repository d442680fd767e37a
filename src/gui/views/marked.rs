//! The span that is marked on the timeline: dragging over one, and what can be done with it.

use eframe::egui::{Button, CursorIcon, Layout, PointerButton, Rect, RichText, Ui, UiBuilder, vec2};

use crate::analysis::timeline::round_width;
use crate::figure::{Frame, Ink, Mark};
use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::plot::{self, Shown};
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::widgets::button_unless;

#[derive(Default)]
pub(super) struct Marker {
    has_tool: bool,
    /// From where the drag began to where the pointer is.
    drag: Option<[f64; 2]>,
}

impl Marker {
    pub fn tool_button(&mut self, ui: &mut Ui) {
        let button = ui.add(Button::new("Mark").selected(self.has_tool));
        let tooltip = "Drag over a span to list its events or to exclude it, or hold Shift and drag";
        self.has_tool ^= button.on_hover_text(tooltip).clicked();
    }

    /// Whether a drag marks a span, and does not pan.
    pub fn takes_drags(&self, ui: &Ui) -> bool {
        self.has_tool || self.drag.is_some() || ui.input(|input| input.modifiers.shift)
    }

    pub fn mark(&self, session: &Session) -> Option<Mark> {
        let x = self.drag.map(ordered).or(session.focus.marked)?;
        Some(Mark::Span { x, paint: Ink::Accent.faded(0.14), label: String::new() })
    }

    pub fn follow_drag(&mut self, ui: &Ui, session: &Session, shown: &Shown, actions: &mut Actions) {
        let Shown { response, frame, .. } = shown;
        if !self.takes_drags(ui) {
            return;
        }
        response.clone().on_hover_cursor(CursorIcon::ResizeHorizontal);
        let [first, last] = frame.bounds[0];
        let time_at = |at: eframe::egui::Pos2| frame.value(at.into())[0].clamp(first, last);
        if response.drag_started_by(PointerButton::Primary) {
            self.drag = ui.input(|input| input.pointer.press_origin()).map(|at| [time_at(at); 2]);
        }
        if let Some((drag, at)) = self.drag.as_mut().zip(response.interact_pointer_pos()) {
            drag[1] = time_at(at);
        }
        if let Some(drag) = self.drag.take_if(|_| !response.dragged()) {
            // The ends go to round times, no further than a few points on screen.
            let step = round_width((last - first) / f64::from(frame.size()[0]), session.log().clock);
            let [start, end] = ordered(drag).map(|time| (time / step).round() * step);
            actions.push(Edit::Mark((start < end).then_some([start, end])));
            self.has_tool = false;
        }
    }
}

fn ordered([a, b]: [f64; 2]) -> [f64; 2] {
    [a.min(b), a.max(b)]
}

/// The buttons of a marked span, in the timeline's upper right corner, under its flags.
pub(super) fn buttons(ui: &mut Ui, session: &Session, timeline: &Frame, actions: &mut Actions) {
    let Some(span) = session.focus.marked else { return };
    let size = vec2(320.0, 22.0);
    let corner = Rect::from_min_size(plot::area(timeline).right_top() - vec2(size.x + 4.0, -18.0), size);
    let layout = Layout::right_to_left(eframe::egui::Align::Center);
    let mut ui = ui.new_child(UiBuilder::new().id_salt("marked").max_rect(corner).layout(layout));
    ui.spacing_mut().item_spacing.x = 4.0;
    let small = |text: &str| Button::new(RichText::new(text).small());
    if ui.add(small("×")).accessible_name("Unmark the span").on_hover_text("Unmark the span").clicked() {
        actions.push(Edit::Mark(None));
    }
    let when = session.log().clock.span(span);
    let exclude = button_unless(&mut ui, session.obstacle(Command::ExcludeSpan), small("Exclude and refit"));
    if exclude.on_hover_text(format!("Take {when} as not observed, for all entities. This can be undone.")).clicked() {
        actions.push(Command::ExcludeSpan);
    }
    if session.focus.tab != Tab::Rows && ui.add(small("Show its rows")).on_hover_text(when).clicked() {
        actions.push(Command::ShowRows);
    }
}
