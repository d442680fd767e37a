//! The Compare tab: two selections, or two spans of time.

use eframe::egui::{Id, RichText, Ui};

use super::answer::wait_for;
use crate::analysis::contrast::{Contrast, Days, Part, Tally};
use crate::analysis::daily::hours_from;
use crate::analysis::profile::entity_of;
use crate::analysis::timeline::whole_period;
use crate::counts::changes::wording::name;
use crate::events::Clock;
use crate::figure::{self, Ink};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::ContrastOf;
use crate::gui::session::{Choice, Edit, Entry, Reveal, Session};
use crate::gui::table::{Column, Line, Table};
use crate::gui::{plot, theme, widgets};
use crate::text::{self, DAY};

const INKS: [Ink; 2] = [Ink::Accent, Ink::Warm];
const LETTERS: [&str; 2] = ["A", "B"];
const COLUMNS: [Column; 3] = [
    Column::text("What differs most"),
    Column::figure("In A", 44.0).tooltip("Its share of the events of A"),
    Column::figure("In B", 44.0).tooltip("Its share of the events of B"),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Split {
    #[default]
    Week,
    Before,
    Rest,
    Held,
}

const SPLITS: [(Split, &str, &str); 4] = [
    (Split::Week, "Weekdays and weekends", "Monday to Friday against Saturday and Sunday"),
    (
        Split::Before,
        "Before and after",
        "The marked span against the time before it, or else the timeline's two halves",
    ),
    (Split::Rest, "With the rest", "The selection against all the others"),
    (Split::Held, "Any two", "Hold one selection and span, and then choose another"),
];

/// A part of the log, with its name.
type Side = (String, Part);

#[derive(Default)]
pub(crate) struct ContrastView {
    split: Split,
}

impl ContrastView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let log = session.log();
        let has_week = log.clock == Clock::Calendar && log.resolution <= DAY;
        if self.split == Split::Week && !has_week {
            self.split = Split::Before;
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (split, name, tooltip) in SPLITS.into_iter().filter(|split| has_week || split.0 != Split::Week) {
                ui.selectable_value(&mut self.split, split, name).on_hover_text(tooltip);
            }
            if self.split == Split::Held {
                ui.add_space(theme::GAP);
                if ui.button("Hold as A").on_hover_text("Hold what the timeline shows now").clicked() {
                    actions.push(Edit::Hold);
                }
            }
        });
        let sides = match self.sides(session) {
            Ok(sides) => sides,
            Err(hint) => return widgets::placeholder(ui, hint),
        };
        let question = ContrastOf { log: Same::of(log), parts: sides.clone().map(|side| side.1) };
        let Some(found) = wait_for(ui, session, "Counting…", &question) else { return };
        ui.columns_const(|columns: &mut [Ui; 2]| {
            for (side, ui) in columns.iter_mut().enumerate() {
                ui.vertical(|ui| card(ui, side, &sides[side].0, &found.sides[side], log.clock));
            }
        });
        let copy = |ui: &mut Ui| {
            if ui.button("Copy as text").clicked() {
                let side = |side: usize| {
                    format!("{}. {}: {}\n", LETTERS[side], sides[side].0, rate(&found.sides[side], log.clock))
                };
                ui.ctx().copy_text(side(0) + &side(1) + &found.summary());
            }
        };
        widgets::split_row(ui, copy, |ui| _ = widgets::line(ui, widgets::title(found.summary())));
        if found.ratio.is_none() {
            return;
        }
        if found.sides[0].hours.is_empty() {
            return differences(ui, session, &found, actions);
        }
        ui.columns_const(|[left, right]| {
            let figure = figure::hours([0, 1].map(|side| (LETTERS[side], &found.sides[side].hours[..], INKS[side])));
            plot::show(left, &figure, left.available_height().min(320.0), actions);
            right.vertical(|ui| differences(ui, session, &found, actions));
        });
    }

    /// The two sides, or what to do to get them.
    fn sides(&self, session: &Session) -> Result<[Side; 2], &'static str> {
        let log = session.log();
        let entry = &session.focus.entry;
        let [first, last] = whole_period(log);
        let [start, end] = session.span().map(|time| time.clamp(first, last));
        let side = |entry: &Entry, span: [f64; 2]| {
            let when =
                if span[0] <= first && span[1] >= last { String::new() } else { format!(", {}", log.clock.span(span)) };
            (session.entry_name(entry) + &when, Part { selection: session.selection(entry), span, days: Days::All })
        };
        let (name, now) = side(entry, [start, end]);
        Ok(match self.split {
            Split::Week => [(Days::Weekdays, "Weekdays"), (Days::Weekends, "Weekends")]
                .map(|(days, word)| (format!("{word}: {name}"), Part { days, ..now.clone() })),
            Split::Before if session.focus.marked.is_some() && start > first => {
                [side(entry, [first, start]), (name, now)]
            }
            Split::Before if session.focus.marked.is_some() && end < last => [(name, now), side(entry, [end, last])],
            Split::Before => [[start, start.midpoint(end)], [start.midpoint(end), end]].map(|half| side(entry, half)),
            Split::Rest => {
                let modes = [session.focus.mode].into_iter().chain(0..entry.len());
                let mode = { modes }.find(|&mode| entry[mode] != Choice::All);
                let mode = mode.ok_or("Select an entity or a cluster, to compare it with the rest.")?;
                let others =
                    (0..log.modes[mode].labels.len() as u32).filter(|&entity| !now.selection.has(mode, entity));
                let selection = now.selection.clone().with(mode, &others.collect::<Vec<_>>());
                [(format!("The rest of {}", log.modes[mode].name), Part { selection, ..now.clone() }), (name, now)]
            }
            Split::Held => {
                let (held, span) =
                    session.focus.held.as_ref().ok_or("Select some entities or mark a span, and press “Hold as A”.")?;
                let held = side(held, *span);
                if held.1 == now {
                    return Err("That is held as A. Now select other entities, or mark another span.");
                }
                [held, (name, now)]
            }
        })
    }
}

fn rate(tally: &Tally, clock: Clock) -> String {
    format!("{} {}", text::number(tally.rate), if clock == Clock::Unitless { "per unit of time" } else { "a day" })
}

fn card(ui: &mut Ui, side: usize, name: &str, tally: &Tally, clock: Clock) {
    theme::card(ui).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.horizontal(|ui| {
            ui.label(widgets::title(LETTERS[side]).color(theme::colour(ui, INKS[side])));
            widgets::line(ui, name);
        });
        ui.label(RichText::new(rate(tally, clock)).heading());
        let busiest = tally.busiest_hours().map(|hour| format!(", most from {}", hours_from(hour)));
        widgets::note(ui, text::counted(tally.events, "event") + &busiest.unwrap_or_default());
    });
}

fn differences(ui: &mut Ui, session: &Session, found: &Contrast, actions: &mut Actions) {
    if found.differences.is_empty() {
        ui.weak("No label's share of the events clearly differs.");
        return;
    }
    let line = |row: usize| {
        let difference = &found.differences[row];
        let (column, label) = (&difference.label.mode, &difference.label.label);
        let is_a_mode = session.log().modes.iter().any(|mode| mode.name == *column);
        let side = usize::from(difference.shares[1] > difference.shares[0]);
        Line {
            cells: [if is_a_mode { name(label) } else { format!("{column}: {}", name(label)) }]
                .into_iter()
                .chain(difference.shares.map(|share| format!("{:.1}%", 100.0 * share)))
                .collect(),
            dot: Some(INKS[side]),
            tooltip: format!(
                "{column}: {label}\nA larger share in {}.{}",
                LETTERS[side],
                if is_a_mode { " Click to narrow the timeline to it." } else { "" }
            ),
            ..Line::default()
        }
    };
    let clicked = Table::new(Id::unique("differences"), &COLUMNS, found.differences.len()).show(ui, line);
    if let Some((mode, entity)) = clicked.and_then(|row| entity_of(session.log(), &found.differences[row].label)) {
        let mut entry = session.focus.entry.clone();
        entry[mode] = Choice::one(entity);
        actions.push(Reveal::entry(entry));
    }
}
