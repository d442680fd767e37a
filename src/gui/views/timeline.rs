//! The intensity of an entry over time, with the entries that are pinned beside it.

use std::sync::Arc;

use eframe::egui::{
    Button, Context, CursorIcon, Frame as Pane, Margin, Panel, RichText, Sense, Stroke, StrokeKind, Ui, UiBuilder,
    Vec2b, vec2,
};

use super::marked::{self, Marker};
use super::picker::Picker;

use super::{event, flags, standouts};
use crate::analysis::clusters::Clusters;
use crate::analysis::timeline::{Bin, Series, View, round_width, whole_period};
use crate::counts::LabelFilter;
use crate::error::Result;
use crate::events::{Clock, Selection};
use crate::figure::{self, Figure, Frame, Ink, Mark};
use crate::gui::action::Actions;
use crate::gui::job::{Cached, Derived, Same};
use crate::gui::plot::{self, Canvas, Shown};
use crate::gui::questions::SeriesOf;
use crate::gui::session::{Choice, Edit, Entry, MAX_PINS, Reveal, Session};
use crate::gui::{commands, theme, widgets};
use crate::import::TimeParser;
use crate::message::Face;
use crate::text::{self, DAY};

const OVERVIEW_HEIGHT: f32 = 22.0;
const POINTS_PER_COLUMN: f32 = 1.5;
/// Unlike the background and the follow-ups, and unlike each other.
const PIN_INKS: [Ink; MAX_PINS] = [Ink::Cluster(2), Ink::Cluster(3), Ink::Cluster(7), Ink::Cluster(6)];

/// An entry, with the clusters that its choices may name.
type ClusteredEntry = (Vec<Option<Same<Clusters>>>, Entry);

/// One entry's series, and what is drawn of it.
#[derive(Default)]
struct Trace {
    selection: Cached<ClusteredEntry, Selection>,
    view: Derived<(Same<Series>, [f64; 2], usize), Arc<View>>,
}

type Drawn = (Arc<Series>, Arc<View>);

impl Trace {
    fn selection(&mut self, session: &Session, entry: &Entry) -> &Selection {
        let clusters = (0..entry.len()).map(|mode| session.clusters(mode).map(Same::of)).collect();
        self.selection.get((clusters, entry.clone()), || session.selection(entry))
    }

    /// The view may be of an earlier range. It is in units of time, so it still lies true.
    fn get(&mut self, ctx: &Context, session: &Session, entry: &Entry, columns: usize) -> Option<Result<Drawn>> {
        let selection = self.selection(session, entry).clone();
        let fit = session.project().map(|project| Same::of(&project.fit));
        let series = match session.results.get(&SeriesOf { log: Same::of(session.log()), fit, selection })? {
            Ok(series) => Same(series),
            Err(error) => return Some(Err(error)),
        };
        let key = (series.clone(), session.shown_times(), columns);
        let view =
            self.view.latest(ctx, key, |(series, range, columns), _| Ok(Arc::new(series.0.view(range, columns, 0.15))));
        view.filter(|(key, _)| key.0 == series).map(|(_, view)| Ok((series.0, view.clone()?)))
    }
}

#[derive(Default)]
pub(crate) struct TimelineView {
    /// Where the plot was last drawn.
    pub frame: Option<Frame>,
    picker: Picker,
    date: String,
    date_complaint: Option<String>,
    current: Trace,
    filter: Cached<Selection, LabelFilter>,
    pinned: [Trace; MAX_PINS],
    /// The same entities as the other of two modes that share them.
    other_role: Trace,
    /// Stands in, faded, while the next entry is worked out.
    last: Option<Drawn>,
    overview: Derived<Same<Series>, Figure>,
    marker: Marker,
}

impl TimelineView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        self.toolbar(ui, session, actions);
        if !session.focus.pins.is_empty() {
            ui.horizontal_wrapped(|ui| pins(ui, session, actions));
        }

        let mut extra: Vec<Mark> = Vec::new();
        if let Some((project, event)) = session.project().zip(session.focus.event) {
            let pane = Pane::new()
                .inner_margin(Margin { left: 10, ..Margin::ZERO })
                .outer_margin(Margin { left: 8, ..Margin::ZERO });
            let card = Panel::right("event")
                .frame(pane)
                .resizable(false)
                .exact_size((ui.available_width() * 0.33).clamp(272.0, 400.0));
            extra.extend(card.show(ui, |ui| event::show(ui, session, &project.fit, event, actions)).inner);
        }
        let columns = (ui.available_width() / POINTS_PER_COLUMN).max(50.0) as usize;
        let current = match self.current.get(ui.ctx(), session, &session.focus.entry, columns).transpose() {
            Ok(current) => current,
            Err(error) => return widgets::problem(ui, error),
        };
        let is_current = current.is_some();
        self.last = current.or(self.last.take());
        let Some((series, view)) = self.last.clone() else { return widgets::placeholder(ui, "Working…") };
        let range = session.shown_times();
        let clock = session.log().clock;
        let mut figure = figure::timeline(&session.entry_name(&session.focus.entry), &series, &view, range);
        let mut keys = Vec::new();
        for ((trace, pin), ink) in self.pinned.iter_mut().zip(&session.focus.pins).zip(PIN_INKS) {
            if let Some(Ok((_, view))) = trace.get(ui.ctx(), session, pin, columns) {
                figure::compare_with(&mut figure, &view, clock, ink);
                keys.push((session.entry_name(pin), ink.into()));
            }
        }
        if let Some(other) = session.other_role(&session.focus.entry)
            && let Some(Ok((_, view))) = self.other_role.get(ui.ctx(), session, &other, columns)
            && let Some(mode) = session.log().same.into_iter().flatten().find(|&mode| other[mode] != Choice::All)
        {
            figure::compare_with(&mut figure, &view, clock, Ink::Good);
            figure.key(format!("as {}", session.log().modes[mode].name), Ink::Good);
        }
        figure.marks.extend(extra);
        let changes = flags::changes(session);
        let selection = self.current.selection(session, &session.focus.entry);
        let filter = self.filter.get(selection.clone(), || LabelFilter::of(session.log(), selection));
        let flagged = changes.as_ref().map_or(Vec::new(), |changes| figure::changes::flagged(changes, filter, range));
        figure.marks.splice(0..0, flagged.iter().map(figure::changes::flag));
        figure.marks.splice(0..0, self.marker.mark(session));
        figure::fit_height(&mut figure, range);
        if is_current && session.focus.event.is_none() {
            figure.y.label += &format!(" ({} in view)", text::counted(series.between(range).len(), "event"));
        }

        let height = (ui.available_height() - OVERVIEW_HEIGHT - ui.spacing().item_spacing.y).max(40.0);
        let (_, within) = ui.allocate_space(vec2(ui.available_width(), height));
        let staleness = ui.ctx().animate_bool_with_time(ui.scope_id().with("stale"), !is_current, 0.3);
        let mut faded = ui.new_child(UiBuilder::new().id_salt("timeline"));
        faded.multiply_opacity(1.0 - 0.6 * staleness);
        let canvas =
            Canvas::new("Timeline", &figure, within).movable(Vec2b::new(true, false), !self.marker.takes_drags(ui));
        let shown = canvas.show(&mut faded);
        let frame = shown.frame;
        if shown.has_moved {
            actions.push(Edit::ShowTimes(Some(frame.bounds[0])));
        }
        self.marker.follow_drag(ui, session, &shown, actions);
        self.frame = is_current.then_some(frame);
        plot::save_menu(
            ui,
            &shown,
            || Figure { legend: [figure.legend.clone(), keys.clone()].concat(), ..figure.clone() },
            actions,
        );
        if is_current {
            interact(&shown, &series, &view, actions);
        }
        flags::interact(ui, session, &frame, &flagged, actions);
        standouts::show(ui, session, &frame, actions);
        marked::buttons(ui, session, &frame, actions);
        ui.horizontal(|ui| {
            if clock == Clock::Calendar {
                self.date_input(ui, session, actions);
            }
            self.overview(ui, session, &series, actions);
        });
    }

    fn toolbar(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let log = session.log();
        let width = ((ui.available_width() - 276.0 - 32.0) / log.modes.len() as f32 - 18.0).clamp(96.0, 260.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (i, (mode, _)) in log.displayed_modes().enumerate() {
                if ui.available_size_before_wrap().x < width + 16.0 {
                    ui.end_row();
                }
                if i > 0 {
                    ui.weak("×");
                }
                if let Some(choice) = self.picker.show(ui, session, mode, width) {
                    let mut entry = session.focus.entry.clone();
                    entry[mode] = choice;
                    actions.push(Reveal::entry(entry));
                }
            }
            ui.add_space(4.0);
            let obstacle = match &session.focus.pins {
                pins if pins.contains(&session.focus.entry) => {
                    Some("This one is pinned. Choose another to compare with it")
                }
                pins => (pins.len() == MAX_PINS).then_some("Four are pinned. Remove one first"),
            };
            if widgets::button_unless(ui, obstacle, Button::new("Pin"))
                .on_hover_text("Keep this entry in view, to compare it with others")
                .clicked()
            {
                actions.push(Edit::Pin);
            }
            if session.focus.entry.iter().any(|choice| *choice != Choice::All) && ui.button("All events").clicked() {
                actions.push(Reveal::entry(session.entry_of([])));
            }
            if session.focus.selected != Choice::All {
                ui.menu_button("Selected…", |ui| commands::selection_menu(ui, session, actions));
            }
            self.marker.tool_button(ui);
        });
    }

    fn date_input(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let log = session.log();
        let input = widgets::text_input(ui, "Go to date", &mut self.date, "Go to date…", 120.0);
        if input.changed() || input.clicked_elsewhere() {
            self.date_complaint = None;
        }
        if widgets::entered(&input) && !self.date.trim().is_empty() {
            let [first, last] = whole_period(log);
            match read_date(&self.date, session) {
                Ok(time) if time + DAY < first || time > last => {
                    self.date_complaint = Some(format!("The log covers only {}.", log.clock.period(first, last)));
                }
                // A day is shown among its neighbours, and a time of day among the hours around it.
                Ok(time) if time.rem_euclid(DAY) == 0.0 => {
                    actions.push(Edit::ShowTimes(Some([time - 2.0 * DAY, time + 3.0 * DAY])))
                }
                Ok(time) => actions.push(Edit::ShowTimes(Some([time - DAY / 8.0, time + DAY / 8.0]))),
                Err(complaint) => self.date_complaint = Some(complaint),
            }
        }
        match &self.date_complaint {
            Some(complaint) => {
                input.show_tooltip_ui(|ui| _ = ui.colored_label(theme::colour(ui, Ink::Danger), complaint))
            }
            None => _ = input.on_hover_text("Such as 2024-03-02 or 2 March 2024"),
        }
    }

    /// The whole period, with the part in view framed. A click or a drag moves that part.
    fn overview(&mut self, ui: &mut Ui, session: &Session, series: &Arc<Series>, actions: &mut Actions) {
        let (strip, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), OVERVIEW_HEIGHT), Sense::CLICK | Sense::DRAG);

        ui.painter().rect_filled(strip, 3.0, theme::colour(ui, Ink::Muted.faded(0.07)));
        let drawn = self.overview.latest(ui.ctx(), Same::of(series), |Same(series), _| {
            let [first, last] = whole_period(&series.log);
            Ok(figure::overview(
                &series,
                &series.grid([first, last], round_width((last - first) / 400.0, series.log.clock)),
            ))
        });
        let Some((_, Ok(figure))) = drawn else { return };
        let frame = plot::lay_out(figure, strip);
        plot::overlay(ui, figure, &frame);
        let [start, end] = session.shown_times();
        let accent = Stroke::new(1.0, theme::colour(ui, Ink::Accent));
        if session.focus.times.is_some() {
            let [left, right] = [start, end].map(|time| frame.place([time, 0.0])[0].min(strip.right()));
            let part = strip.with_min_x(left - 1.5).with_max_x(right + 1.5);
            ui.painter().rect(part, 2.0, theme::colour(ui, Ink::Accent.faded(0.15)), accent, StrokeKind::Inside);
        }
        let response =
            response.on_hover_text("The whole period. Drag to move through it, and double-click to show it all.");
        if response.double_clicked() {
            actions.push(Edit::ShowTimes(None));
        } else if let Some(pointer) = response.interact_pointer_pos() {
            let middle = frame.value(pointer.into())[0];
            let half = (end - start) / if session.focus.times.is_some() { 2.0 } else { 20.0 };
            actions.push(Edit::ShowTimes(Some([middle - half, middle + half])));
        }
    }
}

fn read_date(typed: &str, session: &Session) -> Result<f64, String> {
    let parser = TimeParser::new(Clock::Calendar, &session.data.report.recipe.times);
    parser.and_then(|parser| parser.parse(typed)).map(|time| time.start).map_err(|error| error.worded(Face::Window))
}

fn pins(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    for (i, (pin, ink)) in session.focus.pins.iter().zip(PIN_INKS).enumerate() {
        let name = session.entry_name(pin);
        let chip = (
            RichText::new("●").small().color(theme::colour(ui, ink)),
            RichText::new(text::shortened(&name, 44) + "  ×").small(),
        );
        let chip = ui.add(Button::new(chip)).accessible_name(format!("Unpin {name}"));
        if chip.on_hover_text(format!("Unpin {name}")).clicked() {
            actions.push(Edit::Unpin(i));
        }
    }
}

/// The read-out under the pointer, and clicks.
fn interact(shown: &Shown, series: &Series, view: &View, actions: &mut Actions) {
    let Some([time, _]) = shown.hovered().filter(|_| !shown.response.dragged()) else { return };

    let clock = series.log.clock;
    let across = |time: f64| shown.frame.place([time, 0.0])[0];
    let event = series
        .fit()
        .and_then(|_| series.nearest(time))
        .filter(|&event| (across(series.time(event)) - across(time)).abs() < 8.0);
    if shown.response.double_clicked() {
        actions.push(Edit::ShowEvent(None));
        actions.push(Edit::ShowTimes(None));
    } else if shown.response.clicked() {
        actions.push(Edit::ShowEvent(event));
    }
    let holding = |bins: &[Bin]| bins.iter().copied().find(|bin| (bin.start..bin.end).contains(&time));
    let counted = holding(&view.observed);
    let Some(bin) = counted.or(holding(&view.expected)) else { return };
    let cursor =
        if event.is_some() && !view.events.is_empty() { CursorIcon::PointingHand } else { CursorIcon::Default };
    shown.response.clone().on_hover_cursor(cursor).on_hover_ui_at_pointer(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        let length = bin.end - bin.start;
        if bin.is_unobserved {
            ui.label(widgets::title("Not observed"));
            ui.label(format!("{}, for {}", clock.moment(bin.start, series.log.resolution), clock.duration(length)));
            return;
        }
        ui.label(widgets::title(clock.moment(bin.start, length)));
        if counted.is_some() {
            ui.label(format!("{} in {}", text::counted(bin.observed, "event"), clock.duration(length)));
        }
        if series.fit().is_some() {
            let (amount, unit) = match counted {
                Some(_) => (bin.expected.total(), "expected"),
                None => (bin.rate(bin.expected.total(), clock), clock.rate_name()),
            };
            let share = text::percent(bin.expected.follow_ups / bin.expected.total().max(f64::MIN_POSITIVE));
            let share = series.fit().filter(|fit| fit.shows_follow_ups()).map(|_| format!(", {share} as follow-ups"));
            ui.label(format!("{} {unit}{}", text::number(amount), share.unwrap_or_default()));
        }
        widgets::note(
            ui,
            if event.is_some() {
                "Scroll to zoom. Click for the nearest event."
            } else {
                "Scroll to zoom, drag to pan."
            },
        );
    });
}
