//! The Changes tab: each change as a sentence, beside a strip chart of the levels.

use std::sync::Arc;

use eframe::egui::{Button, CursorIcon, Frame, Id, Margin, Panel, RichText, ScrollArea, Ui};

use super::answer::wait_for;
use crate::analysis::timeline::whole_period;
use crate::counts::{Change, ChangeKind, Changes, Strip};
use crate::figure::changes as chart;
use crate::figure::{Ink, Mark};
use crate::gui::action::Actions;
use crate::gui::amendment::Amendment;
use crate::gui::commands::Command;
use crate::gui::job::{Cached, Same};
use crate::gui::questions::{ChangesOf, StripsOf};
use crate::gui::session::{Choice, Edit, Reveal, Session, Tab};
use crate::gui::widgets::{self, Sentence};
use crate::gui::{plot, theme};
use crate::text;

/// The list grows by this many at a time.
const PAGE: usize = 30;
const MOST_NAMED: usize = 24;
const STRIP_HEIGHT: [f32; 2] = [15.0, 30.0];
/// The chart's legend and ticks.
const CHART_MARGINS: f32 = 44.0;

#[derive(Default)]
pub(crate) struct ChangesView {
    query: String,
    more_pages: usize,
    /// The change that was last brought into view.
    revealed: Option<usize>,
    matches: Cached<(Same<Changes>, String), Vec<usize>>,
    /// Stay while others are counted, so that the chart does not flicker.
    strips: Arc<Vec<Strip>>,
}

pub(super) fn found(ui: &mut Ui, session: &Session) -> Option<Arc<Changes>> {
    wait_for(ui, session, "Looking for changes…", &ChangesOf { data: Same::of(&session.data) })
}

/// Selects a change's entities and marks its span. For a step that is the side of it that has the events.
pub(in crate::gui::views) fn reveal(session: &Session, change: &Change) -> Reveal {
    let [first, last] = whole_period(session.log());
    let [start, end] = change.span();
    let span = match change.kind {
        _ if end > start => [start, end],
        ChangeKind::Stop => [first, start],
        _ => [start, last],
    };
    let places: Vec<_> = change.entities.iter().filter_map(|label| session.data.place(label)).collect();
    let of_mode = |mode: usize| places.iter().filter(move |place| place.0 == mode).map(|place| place.1);
    let modes = places.iter().rev().map(|place| place.0);
    let mode = modes.max_by_key(|&mode| of_mode(mode).count()).unwrap_or(session.focus.mode);
    // A mode is narrowed only if that loses no member's rows.
    let is_in_all = |other: usize| {
        let name = &session.log().modes[other].name;
        change.members.iter().all(|member| member.labels.iter().any(|label| label.mode == *name))
    };
    let chosen = (0..session.log().modes.len()).filter(|&other| other == mode || is_in_all(other));
    Reveal {
        selected: Some((mode, Choice::of(of_mode(mode)))),
        entry: Some(session.entry_of(chosen.map(|mode| (mode, Choice::of(of_mode(mode)))))),
        span: Some(span),
        ..Reveal::default()
    }
}

/// Whether the window shows just what a click on a change would.
fn is_open(session: &Session, change: &Change) -> bool {
    let Some(marked) = session.focus.marked.filter(|marked| marked.contains(&change.start.seconds())) else {
        return false;
    };
    let reveal = reveal(session, change);
    reveal.span == Some(marked) && reveal.entry.as_ref() == Some(&session.focus.entry)
}

impl ChangesView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(found) = found(ui, session) else { return };
        if found.changes.is_empty() {
            found.notes.iter().for_each(|note| _ = widgets::note(ui, note));
            return widgets::placeholder(ui, &found.summary);
        }
        let query = self.query.to_lowercase();
        let matches = self.matches.get((Same::of(&found), query.clone()), || matching(&found, &query)).clone();
        let open = found.changes.iter().position(|change| is_open(session, change));
        let pane = Frame::new().inner_margin(Margin { left: 12, ..Margin::ZERO });
        let panel = Panel::right("strips").frame(pane).resizable(false).show_separator_line(false);
        panel.exact_size(ui.available_width() * 0.5).show(ui, |ui| {
            let rows = ((ui.available_height() - CHART_MARGINS) / STRIP_HEIGHT[0]).max(2.0) as usize;
            let (log, listed) = (Same::of(session.log()), charted(&found, &matches, open, rows));
            let question = StripsOf { log, changes: Same::of(&found), listed, most: rows - 1 };
            if let Some(Ok(strips)) = session.results.get(&question) {
                self.strips = strips;
            }
            if !self.strips.is_empty() {
                strip_chart(ui, session, &found, &self.strips, open, actions);
            }
        });
        widgets::split_row(
            ui,
            |ui| _ = widgets::text_input(ui, "Filter the changes", &mut self.query, "Filter by label or word…", 168.0),
            |ui| _ = widgets::line(ui, widgets::title(&found.summary)),
        );
        let list = ScrollArea::vertical().id_salt("changes").auto_shrink(false);
        list.show(ui, |ui| self.list(ui, session, &found, &matches, open, actions));
    }

    fn list(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        found: &Changes,
        matches: &[usize],
        open: Option<usize>,
        actions: &mut Actions,
    ) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let open_row = matches.iter().position(|&place| Some(place) == open);
        let length = (PAGE * (1 + self.more_pages)).max(open_row.map_or(0, |row| row + 1)).min(matches.len());
        let is_new = std::mem::replace(&mut self.revealed, open) != open;
        let id_of = |row: usize| (row < length).then(|| Id::unique(("change", matches[row])));
        for (row, &place) in matches[..length].iter().enumerate() {
            let change = &found.changes[place];
            let is_selected = open == Some(place);
            let tag = format!("{}  {}", place + 1, change.word());
            let sentence = Sentence { tag: (&tag, chart::ink(change)), text: &change.summary, is_selected };
            let line = sentence.show(ui, Id::unique(("change", place)));
            if let Some(row) = widgets::picked(ui, &line, row, id_of) {
                actions.push(reveal(session, &found.changes[matches[row]]));
            }
            if is_selected || remedy(change).is_some() {
                let pane = Frame::new().inner_margin(Margin { left: Sentence::INDENT, top: 4, bottom: 8, right: 0 });
                let details = pane.show(ui, |ui| details(ui, session, change, is_selected, actions));
                if is_selected && is_new {
                    ui.scroll_to_rect(line.rect | details.response.rect, None);
                }
            }
        }
        ui.add_space(theme::GAP);
        if matches.is_empty() {
            ui.weak("No change has that in its sentence or its labels.");
        } else if length < matches.len()
            && ui.button(format!("Show more of the {}", text::count(matches.len()))).clicked()
        {
            self.more_pages += 1;
        }
        found.notes.iter().for_each(|note| _ = widgets::note(ui, note));
    }
}

fn matching(found: &Changes, query: &str) -> Vec<usize> {
    let has_words = |change: &Change| {
        let labels = change.named().flat_map(|label| [label.label.as_str(), &label.mode]);
        let text = labels.chain([change.summary.as_str(), change.word()]).collect::<Vec<_>>().join(" ").to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
    };
    (0..found.changes.len()).filter(|&place| has_words(&found.changes[place])).collect()
}

/// What would take a change that is only a fault of the record out of the log, and its button's name.
fn remedy(change: &Change) -> Option<(&'static str, Amendment)> {
    match (&change.rename, change.kind) {
        (Some(rename), _) => {
            let old = vec![rename.old.clone()];
            Some((
                "Merge them, and refit",
                Amendment::Merge { mode: rename.mode.clone(), old, new: rename.new.clone() },
            ))
        }
        (None, ChangeKind::Gap) => Some(("Exclude the gap, and refit", Amendment::Exclude(change.span()))),
        _ => None,
    }
}

fn details(ui: &mut Ui, session: &Session, change: &Change, is_open: bool, actions: &mut Actions) {
    ui.spacing_mut().item_spacing = [4.0, 4.0].into();
    for (_, column) in session.log().displayed_modes().filter(|_| is_open && change.named().count() > 1) {
        let labels: Vec<_> = change.named().filter(|label| label.mode == column.name).collect();
        let mut names: Vec<_> = labels.iter().take(MOST_NAMED).map(|label| text::shortened(&label.label, 40)).collect();
        names.extend((labels.len() > MOST_NAMED).then(|| format!("and {} more", labels.len() - MOST_NAMED)));
        if !names.is_empty() {
            widgets::note(ui, format!("{}: {}", column.name, names.join(" · ")));
        }
    }
    ui.horizontal_wrapped(|ui| {
        let small = |text: &str| Button::new(RichText::new(text).size(12.0));
        if let Some((name, amendment)) = remedy(change)
            && ui.add(small(name)).on_hover_text("This can be undone").clicked()
        {
            actions.push(Edit::Amend(amendment));
        }
        if is_open && change.kind != ChangeKind::Gap && ui.add(small("Read the rows")).clicked() {
            actions.push(Command::ShowRows);
        }
        if is_open && !change.entities.is_empty() && ui.add(small("Show on the map")).clicked() {
            actions.push(Reveal::tab(Tab::Map));
        }
    });
}

/// The changes whose labels get a strip. The open one comes first only if there is no room for it otherwise.
fn charted(found: &Changes, matches: &[usize], open: Option<usize>, rows: usize) -> Vec<usize> {
    let mut labels = foldhash::HashSet::default();
    let has_room = |place: &usize| {
        labels.extend(found.changes[*place].named().take(rows));
        labels.len() < rows
    };
    let whole: Vec<usize> = matches.iter().copied().take_while(has_room).collect();
    let first = open.filter(|open| !whole.contains(open));
    first.into_iter().chain(matches.iter().copied().take(4 * rows)).collect()
}

fn strip_chart(
    ui: &mut Ui,
    session: &Session,
    found: &Changes,
    strips: &[Strip],
    open: Option<usize>,
    actions: &mut Actions,
) {
    let log = session.log();
    let open = open.map(|place| &found.changes[place]);
    let mut figure = chart::strip_chart(log, strips, |strip| open.is_none_or(|change| strip.shows(change)));
    figure.marks.extend(open.map(|change| Mark::vertical_rule(change.start.seconds(), Ink::Text, "")));
    let height = (CHART_MARGINS + STRIP_HEIGHT[1] * strips.len() as f32).min(ui.available_height());
    let shown = plot::show(ui, &figure, height, actions);
    let Some([time, row]) = shown.hovered() else { return };
    let Some(strip) = strips.get(row.round() as usize) else { return };
    let distance = |change: &&Change| {
        let [start, end] = change.span();
        (start - time).max(time - end).max(0.0)
    };
    let of_row = found.changes.iter().filter(|change| strip.shows(change));
    let nearest = of_row.min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let response = shown.response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui_at_pointer(|ui| {
        ui.label(widgets::title(chart::strip_name(log, strip)));
        if let Some((_, level)) = strip.pieces.iter().rfind(|([from, to], _)| (*from..*to).contains(&time)) {
            let ratio = text::significant((100.0 * level / chart::usual_level(strip)).round() / 100.0, 2);
            let of = if strip.label.is_some() { "share of the log" } else { "rate" };
            ui.label(format!("{ratio}× its usual {of} at this time"));
        }
        nearest.into_iter().for_each(|change| _ = widgets::note(ui, &change.summary));
    });
    if let Some(change) = nearest.filter(|_| response.clicked()) {
        actions.push(reveal(session, change));
    }
}
