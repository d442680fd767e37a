//! The measure of the selected labels over time, with the model's rate, the changes and the pinned selections.

use std::sync::Arc;

use eframe::egui::{
    Align, Button, CursorIcon, Frame as Pane, Id, Layout, Margin, Panel, Rect, RichText, Role, Sense, Ui, UiBuilder,
    Vec2b, WidgetInfo, pos2, vec2,
};
use eventlens::explore::{Explorer, Intensity, Pick, Selection, TimeSeries};
use eventlens::figure::{self, Figure, Frame, Ink};
use eventlens::text::{self, DAY};
use eventlens::{Change, Changes, Clock, Face, Measure, Time};

use super::event;
use super::marked::{self, Marker};
use crate::gui::action::Actions;
use crate::gui::job::{Cached, Derived, Same};
use crate::gui::plot::{self, Canvas, Shown};
use crate::gui::questions::{ChangesOf, IntensityOf};
use crate::gui::session::{Edit, MAX_PINS, Session, Tab};
use crate::gui::theme::{self, ROW_HEIGHT};
use crate::gui::widgets;

const POINTS_PER_STEP: f32 = 2.0;
/// From the end of the palette, which few maps reach.
const PIN_INKS: [Ink; MAX_PINS] = [Ink::Cluster(7), Ink::Cluster(9), Ink::Cluster(13), Ink::Cluster(10)];

/// All that a series depends on.
#[derive(Clone, PartialEq)]
struct Request {
    explorer: Same<Explorer>,
    picks: Vec<Pick>,
    range: [f64; 2],
    steps: usize,
    model: Option<Same<Option<Intensity>>>,
    pins: Vec<(Vec<Pick>, Ink)>,
}

#[derive(Default)]
pub(crate) struct TimelineView {
    /// Where the plot was last drawn, if it was of the present selection.
    pub frame: Option<Frame>,
    hides_model: bool,
    date: String,
    date_complaint: Option<String>,
    series: Derived<Request, Arc<TimeSeries>>,
    concerned: Cached<(Same<Changes>, Vec<Pick>), Vec<bool>>,
    marker: Marker,
}

impl TimelineView {
    pub(super) fn show(&mut self, ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
        let mut rules = Vec::new();
        if let Some((fit, event)) = session.fit().zip(session.focus.event) {
            let pane = Pane::new()
                .inner_margin(Margin { left: 10, ..Margin::ZERO })
                .outer_margin(Margin { left: 8, ..Margin::ZERO });
            let card = Panel::right("event")
                .frame(pane)
                .resizable(false)
                .exact_size((ui.available_width() * 0.33).clamp(272.0, 400.0));
            rules = card.show(ui, |ui| event::show(ui, session, fit, event, actions)).inner;
        }
        let (picks, range) = (&session.focus.selection.picks, session.shown_times());
        let has_model = session.fit().is_some() && session.focus.measure == Measure::Events;
        let model = session.fit().filter(|_| has_model && !self.hides_model);
        let model = model.and_then(|fit| session.results.get(&IntensityOf { fit, picks: picks.clone() })?.ok());
        let pins = session.focus.pins.iter().zip(PIN_INKS).filter(|pin| !pin.0.picks.is_empty());
        let request = Request {
            explorer: explorer.clone(),
            picks: picks.clone(),
            range,
            steps: (ui.available_width() / POINTS_PER_STEP).max(50.0) as usize,
            model: model.clone().map(Same),
            pins: pins.map(|(pin, ink)| (pin.picks.clone(), ink)).collect(),
        };
        // The series may be of an earlier range. It is in units of time, so it still lies true.
        let latest =
            self.series.latest(ui.ctx(), request, |Request { explorer, picks, range, steps, model, pins }, _| {
                let model = model.as_ref().and_then(|model| model.0.as_ref().as_ref());
                Ok(explorer.0.time_series(&picks, range.map(Time::from), steps, model, &pins).into())
            });
        let (series, is_current) = match latest {
            Some((drawn, Ok(series))) => (series.clone(), drawn.picks == *picks && drawn.explorer == *explorer),
            Some((_, Err(error))) => return widgets::problem(ui, error),
            None => return,
        };
        let mut figure = series.figure.clone();
        figure.x.range = Some(range);
        figure.marks.extend(rules);
        let changes = session.results.get(&ChangesOf { explorer: explorer.clone() }).and_then(Result::ok);
        let flagged = changes.as_ref().map_or(Vec::new(), |found| {
            let concerned =
                self.concerned.get((Same::of(found), picks.clone()), || Pick::concern(picks, &found.changes));
            figure::flagged(found, |place| concerned[place], range)
        });
        figure.marks.splice(0..0, self.marker.mark(session).into_iter().chain(flagged.iter().map(figure::flag)));

        // The captions go under the plot, so that the marked span's buttons can stand right on top of it.
        let bare = Figure {
            legend: Vec::new(),
            y: figure::Axis { label: String::new(), ..figure.y.clone() },
            ..figure.clone()
        };
        let (_, whole) = ui.allocate_space(ui.available_size());
        let (above, rest) = whole.split_top_bottom_at_y(whole.top() + ROW_HEIGHT - 2.0);
        let (within, below) = rest.split_top_bottom_at_y(rest.bottom() - ROW_HEIGHT);
        let staleness = ui.ctx().animate_bool_with_time(ui.scope_id().with("stale"), !is_current, 0.3);
        let mut faded = ui.new_child(UiBuilder::new().id_salt("timeline"));
        faded.multiply_opacity(1.0 - 0.6 * staleness);
        let pans = ui.input(|input| input.modifiers.shift) && !self.marker.is_dragging();
        let shown = Canvas::new("Timeline", &bare, within).movable(Vec2b::new(true, false), pans).show(&mut faded);
        if shown.has_moved {
            actions.push(Edit::ShowTimes(Some(shown.frame.bounds[0])));
        }
        if !pans {
            self.marker.follow_drag(ui, &explorer.0, &series, &shown, actions);
        }
        self.frame = is_current.then_some(shown.frame);
        plot::save_menu(ui, &shown, || figure.clone(), actions);
        interact(&shown, session, &series, model.as_deref().and_then(Option::as_ref), actions);
        flags(ui, &shown.frame, &flagged, actions);
        marked::buttons(ui, session, &shown.frame, above, actions);
        let mut below = ui.new_child(
            UiBuilder::new().id_salt("captions").max_rect(below).layout(Layout::right_to_left(Align::Center)),
        );
        self.tools(&mut below, session, has_model, actions);
        below.with_layout(Layout::left_to_right(Align::Center), |ui| captions(ui, session, &figure, actions));
    }

    fn tools(&mut self, ui: &mut Ui, session: &Session, has_model: bool, actions: &mut Actions) {
        ui.spacing_mut().item_spacing.x = 4.0;
        if session.data.clock == Clock::Calendar {
            self.date_input(ui, session, actions);
        }
        let small = |text: &str| Button::new(RichText::new(text).size(12.0));
        let obstacle = match session.focus.pins.len() {
            _ if session.focus.selection.is_all() => Some("Select something to keep in view"),
            _ if session.is_pinned() => Some("This is pinned. Select something else to compare with it"),
            pins => (pins == MAX_PINS).then_some("Four are pinned. Remove one first"),
        };
        if widgets::button_unless(ui, obstacle, small("Pin"))
            .on_hover_text("Keep this selection, to compare others with")
            .clicked()
        {
            actions.push(Edit::Pin);
        }
        if has_model {
            let tooltip = "The rate that the model expects, and the part of it that follows earlier events";
            self.hides_model ^=
                ui.add(small("Model's rate").selected(!self.hides_model)).on_hover_text(tooltip).clicked();
        }
        if session.focus.times.is_some()
            && ui.add(small("Whole period")).on_hover_text("Zoom all the way out (Home)").clicked()
        {
            actions.push(Edit::ShowTimes(None));
        }
    }

    /// Marks a date, or a span of them.
    fn date_input(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let input = widgets::text_input(ui, "Go to date", &mut self.date, "Go to date…", 104.0);
        if input.changed() || input.clicked_elsewhere() {
            self.date_complaint = None;
        }
        if widgets::entered(&input) && !self.date.trim().is_empty() {
            let (dataset, [first, last]) = (&session.data.dataset, session.data.period);
            // A time of day has no length, so it stands for the hour that starts then.
            let hour = |_| dataset.time(self.date.trim()).map(|time| time..(time.seconds() + DAY / 24.0).into());
            match dataset.span(self.date.trim()).or_else(hour) {
                Ok(span) if span.end.seconds() <= first || span.start.seconds() >= last => {
                    self.date_complaint =
                        Some(format!("The log covers only {}.", session.data.clock.period(first, last)));
                }
                Ok(span) => {
                    let selection = Selection::of(session.focus.selection.picks.clone()).during(span);
                    actions.push(Edit::Reveal(selection, session.focus.tab));
                    self.date.clear();
                }
                Err(error) => self.date_complaint = Some(error.worded(Face::Window)),
            }
        }
        match &self.date_complaint {
            Some(complaint) => {
                input.show_tooltip_ui(|ui| _ = ui.colored_label(theme::colour(ui, Ink::Danger), complaint))
            }
            None => _ = input.on_hover_text("Such as 2 March 2024, or 2024-03-02..2024-03-09"),
        }
    }
}

fn captions(ui: &mut Ui, session: &Session, figure: &Figure, actions: &mut Actions) {
    ui.set_clip_rect(ui.max_rect().expand(2.0).intersect(ui.clip_rect()));
    ui.label(RichText::new(&figure.y.label).small());
    widgets::legend(ui, figure);
    for (place, (pin, ink)) in session.focus.pins.iter().zip(PIN_INKS).enumerate() {
        let name = pin.name(session.data.clock);
        let chip = (
            RichText::new("●").small().color(theme::colour(ui, ink)),
            RichText::new(text::shortened(&name, 24) + "  ×").small(),
        );
        if ui
            .add(Button::new(chip))
            .accessible_name(format!("Unpin {name}"))
            .on_hover_text(format!("Unpin {name}"))
            .clicked()
        {
            actions.push(Edit::Unpin(place));
        }
    }
}

/// Each flag tells its change, and leads to it.
fn flags(ui: &Ui, frame: &Frame, flagged: &[(usize, &Change)], actions: &mut Actions) {
    let area = plot::area(frame);
    for &(place, change) in flagged.iter().rev() {
        let x = frame.place([change.span()[0], 0.0])[0].max(area.left());
        let flag = ui.interact(
            Rect::from_min_size(pos2(x - 2.0, area.top()), vec2(20.0, 16.0)),
            Id::unique(("flag", place)),
            Sense::CLICK,
        );
        flag.widget_info(|| WidgetInfo::labeled(Role::Mark, true, format!("Change {}", place + 1)));
        if flag.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(&change.summary).clicked() {
            actions.push(Edit::Reveal(Selection::of_change(change), Tab::Why));
        }
    }
}

/// The read-out under the pointer. A click marks a step or, on its tick, opens an event.
fn interact(shown: &Shown, session: &Session, series: &TimeSeries, model: Option<&Intensity>, actions: &mut Actions) {
    let Some(at @ [time, _]) = shown.hovered().filter(|_| !shown.response.dragged()) else { return };
    let [x, y] = shown.frame.place(at);
    let is_on_ticks = series.shows_events && y > shown.frame.area[3] - 16.0;
    let nearest = model.filter(|_| is_on_ticks).and_then(|model| model.nearest(time.into()));
    let event =
        nearest.filter(|(_, time)| (shown.frame.place([time.seconds(), 0.0])[0] - x).abs() < 8.0).map(|found| found.0);
    let Some(step) = series.steps.iter().find(|step| (step.span[0]..step.span[1]).contains(&Time::from(time))) else {
        return;
    };
    let span = step.span.map(Time::seconds);
    if shown.response.clicked() {
        actions.push(if event.is_some() { Edit::ShowEvent(event) } else { Edit::Mark(Some(span)) });
    }
    let cursor = if event.is_some() { CursorIcon::PointingHand } else { CursorIcon::Crosshair };
    shown.response.clone().on_hover_cursor(cursor).on_hover_ui_at_pointer(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.label(widgets::title(session.data.clock.span(span)));
        ui.label(&step.summary);
        widgets::note(
            ui,
            if event.is_some() {
                "Click to open this event."
            } else {
                "Click or drag to select. Scroll to zoom, Shift-drag to pan."
            },
        );
    });
}
