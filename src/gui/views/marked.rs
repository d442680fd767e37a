//! The span that is marked on the timeline: dragging over one, and what can be done with it.

use eframe::egui::{Align, Button, Layout, PointerButton, Pos2, Rect, RichText, Ui, UiBuilder, vec2};
use eventlens::explore::{Explorer, TimeSeries};
use eventlens::figure::{Frame, Ink, Mark};

use crate::gui::action::Actions;
use crate::gui::commands::Command;
use crate::gui::plot::Shown;
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::widgets::{self, button_unless};

#[derive(Default)]
pub(super) struct Marker {
    /// From where the drag began to where the pointer is.
    drag: Option<[f64; 2]>,
}

impl Marker {
    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    pub fn mark(&self, session: &Session) -> Option<Mark> {
        let x = self.drag.map(ordered).or(session.focus.selection.seconds())?;
        Some(Mark::Span { x, paint: Ink::Accent.faded(0.2), label: String::new() })
    }

    pub fn follow_drag(
        &mut self,
        ui: &Ui,
        explorer: &Explorer,
        series: &TimeSeries,
        shown: &Shown,
        actions: &mut Actions,
    ) {
        let Shown { response, frame, .. } = shown;
        let [first, last] = frame.bounds[0];
        let time_at = |at: Pos2| frame.value(at.into())[0].clamp(first, last);
        if response.drag_started_by(PointerButton::Primary) {
            self.drag = ui.input(|input| input.pointer.press_origin()).map(|at| [time_at(at); 2]);
        }
        if let Some((drag, at)) = self.drag.as_mut().zip(response.interact_pointer_pos()) {
            drag[1] = time_at(at);
        }
        if let Some(drag) = self.drag.take_if(|_| !response.dragged()) {
            // The ends go to round times, a few points on screen apart and in line with the steps that are drawn.
            let step = explorer.round_step(3.0 * (last - first) / f64::from(frame.size()[0]));
            let origin = series.steps.first().map_or(0.0, |step| step.span[0].seconds());
            let [start, end] = ordered(drag).map(|time| origin + ((time - origin) / step).round() * step);
            actions.push(Edit::Mark(Some([start, end.max(start + step)])));
        }
    }
}

fn ordered([a, b]: [f64; 2]) -> [f64; 2] {
    [a.min(b), a.max(b)]
}

/// The buttons of a marked span, in the `row` above the plot and centred on the span.
pub(super) fn buttons(ui: &mut Ui, session: &Session, timeline: &Frame, row: Rect, actions: &mut Actions) {
    let id = ui.scope_id().with("width of the buttons");
    let layout = Layout::left_to_right(Align::Center);
    let Some(span) = session.focus.selection.seconds() else {
        let mut ui =
            ui.new_child(UiBuilder::new().id_salt("hint").max_rect(row.with_min_x(timeline.area[0])).layout(layout));
        widgets::line(
            &mut ui,
            RichText::new("Drag to select a span of time. The numbered flags are changes.").small().weak(),
        );
        return;
    };
    let width = ui.data(|data| data.get_temp(id)).unwrap_or(220.0_f32).min(row.width());
    let [start, end] = span.map(|time| timeline.place([time, 0.0])[0].clamp(timeline.area[0], timeline.area[2]));
    let left = (start.midpoint(end) - width / 2.0).min(row.right() - width).max(row.left());
    let place = Rect::from_min_size([left, row.top()].into(), vec2(row.width(), row.height()));
    let mut buttons = ui.new_child(UiBuilder::new().id_salt("marked").max_rect(place).layout(layout));
    buttons.spacing_mut().item_spacing.x = 3.0;
    let small = |text: &str| Button::new(RichText::new(text).size(12.0)).small();
    let margin = (span[1] - span[0]) / 2.0;
    let edits = [
        ("Why?", "Who is behind it", Edit::Show(Tab::Why)),
        ("Its rows", "Read the rows of this span", Edit::Show(Tab::Rows)),
        ("Zoom", "Zoom in on this span", Edit::ShowTimes(Some([span[0] - margin, span[1] + margin]))),
    ];
    for (name, tooltip, edit) in edits {
        if !matches!(edit, Edit::Show(tab) if tab == session.focus.tab)
            && buttons.add(small(name)).on_hover_text(tooltip).clicked()
        {
            actions.push(edit);
        }
    }
    let exclude = button_unless(&mut buttons, session.obstacle(Command::ExcludeSpan), small("Exclude"));
    if exclude.on_hover_text(Command::ExcludeSpan.tooltip()).clicked() {
        actions.push(Command::ExcludeSpan);
    }
    if buttons.add(small("×")).accessible_name("Unmark the span").on_hover_text("Unmark the span").clicked() {
        actions.push(Edit::Mark(None));
    }
    if (buttons.min_rect().width() - width).abs() > 1.0 && width < row.width() {
        ui.data_mut(|data| data.insert_temp(id, buttons.min_rect().width()));
        ui.ctx().request_repaint();
    }
}
