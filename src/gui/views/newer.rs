//! The end of the log, or newer files, against what was expected; and taking such files in.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Id, Label, ScrollArea, Ui};

use eventlens::explore::{Explorer, Selection};
use eventlens::figure::{self, Ink, Mark};
use eventlens::text::{self, DAY};
use eventlens::{Check, Length};

use super::answer::wait_for;
use crate::gui::action::{Action, Actions};
use crate::gui::files::Purpose;
use crate::gui::job::Same;
use crate::gui::questions::{CheckOf, CheckOfLast};
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::widgets::{self, Sentence};
use crate::gui::{plot, theme};

const MOST_NEW_LABELS: usize = 20;

#[derive(Default)]
pub(super) struct NewerView {
    /// The alert that was clicked, among those of a check.
    open: Option<(Same<Check>, usize)>,
    /// How much of the log's end to check, once the user has chosen.
    last: Option<Length>,
}

impl NewerView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
        let check = match &session.focus.newer {
            Some(files) => of_files(ui, session, files, actions),
            None => self.of_last(ui, session, &explorer.0, actions),
        };
        let Some(check) = check else { return };
        self.open.take_if(|open| open.0 != Same::of(&check));
        let open = self.open.as_ref().map(|open| open.1);
        ui.columns_const(|[left, right]| {
            let list = ScrollArea::vertical().id_salt("alerts").auto_shrink(false);
            if let Some(place) = list.show(left, |ui| findings(ui, &check, open)).inner {
                self.open = Some((Same::of(&check), place));
                let selection = Selection::of_change(&check.alerts[place]);
                // The log does not hold the rows of newer files, so there is only the labels' past to select.
                actions.push(match session.focus.newer {
                    Some(_) => Edit::Select(Selection::of(selection.picks)),
                    None => Edit::Reveal(selection, Tab::Why),
                });
            }
            if !check.steps.is_empty() {
                let mut figure = figure::check(&check, session.data.clock);
                let span = open.map(|place| check.alerts[place].span());
                figure.marks.extend(span.map(|x| Mark::Span {
                    x,
                    paint: Ink::Accent.faded(0.14),
                    label: String::new(),
                }));
                plot::show(right, &figure, right.available_height(), actions);
            }
        });
    }

    /// The end of the log against the rest of it.
    fn of_last(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        explorer: &Explorer,
        actions: &mut Actions,
    ) -> Option<Arc<Check>> {
        let data = &session.data;
        let horizons = explorer.horizons();
        let day = horizons.iter().copied().find(|&length| length == Length::Seconds(DAY));
        let last = self.last.or(day).unwrap_or(explorer.usual_horizon());
        let choose = |ui: &mut Ui| {
            let hint = "See whether a file of later events is as expected";
            if ui.add(widgets::primary(ui, "Choose a newer file…")).on_hover_text(hint).clicked() {
                actions.push(Action::Browse(Purpose::Newer));
            }
        };
        widgets::split_row(ui, choose, |ui| {
            for &length in &horizons {
                if ui.selectable_label(length == last, format!("Last {}", length.name(data.clock))).clicked() {
                    self.last = Some(length);
                }
            }
        });
        wait_for(
            ui,
            session,
            "Checking…",
            &CheckOfLast { data: Same::of(data), measure: session.focus.measure.clone(), last },
        )
    }
}

fn of_files(ui: &mut Ui, session: &Session, files: &Same<Vec<PathBuf>>, actions: &mut Actions) -> Option<Arc<Check>> {
    let question =
        CheckOf { data: Same::of(&session.data), measure: session.focus.measure.clone(), files: files.clone() };
    let is_read = session.results.get(&question).is_some_and(|check| check.is_ok());
    let buttons = |ui: &mut Ui| {
        let obstacle = match session.project() {
            None if session.run.is_some() => Some("Wait for training to end, or stop it"),
            None => Some("Train a model first"),
            Some(_) => (!is_read).then_some("It takes a file with new events"),
        };
        let take = widgets::button_unless(ui, obstacle, widgets::primary(ui, "Take in, and refit"));
        if take.on_hover_text("Add these events to the project. Names are kept, and this can be undone").clicked() {
            actions.push(Edit::TakeIn);
        }
        if ui.add(widgets::secondary("Open as a new log")).clicked() {
            actions.push(Action::opening(files.0.to_vec()));
        }
        if ui.add(widgets::secondary("Check another…")).clicked() {
            actions.push(Action::Browse(Purpose::Newer));
        }
    };
    let names: Vec<_> = files.0.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
    widgets::split_row(ui, buttons, |ui| _ = widgets::line(ui, widgets::title(names.join(", "))));
    wait_for(ui, session, "Checking…", &question)
}

/// Gives the place of an alert that was clicked.
fn findings(ui: &mut Ui, check: &Check, open: Option<usize>) -> Option<usize> {
    let ink = if check.has_new_alert() { Ink::Warning } else { Ink::Good };
    widgets::banner(ui, ink, |ui| _ = ui.label(&check.summary));
    let mut clicked = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (place, alert) in check.alerts.iter().enumerate() {
            let tag = format!("{}  {}", place + 1, if alert.continuing { "Still" } else { alert.word() });
            let sentence = Sentence { tag: (&tag, Ink::Muted), text: &alert.summary, is_selected: open == Some(place) };
            clicked = sentence.show(ui, Id::unique(("alert", place))).clicked().then_some(place).or(clicked);
        }
    });
    if !check.new_labels.is_empty() {
        ui.add_space(theme::GAP / 2.0);
        ui.label(widgets::title(text::counted(check.new_labels.len(), "new label")));
        let names = check.new_labels.iter().take(MOST_NEW_LABELS).map(|new| {
            format!("{} ({}, {})", text::shortened(&new.label, 40), new.mode, text::counted(new.events, "event"))
        });
        let more = (check.new_labels.len() > MOST_NEW_LABELS).then(|| "…".into());
        ui.add(Label::new(names.chain(more).collect::<Vec<_>>().join(" · ")).wrap());
    }
    check.notes.iter().for_each(|note| _ = widgets::note(ui, note));
    clicked
}
