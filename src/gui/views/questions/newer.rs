//! Newer files against what the model expected, and taking them in.

use eframe::egui::{Id, Label, ScrollArea, Ui};

use super::answer::wait_for;
use super::changes;
use crate::analysis::changes::Change;
use crate::analysis::check::Check;
use crate::figure::{self, Ink, Mark};
use crate::gui::action::{Action, Actions};
use crate::gui::files::Purpose;
use crate::gui::job::Same;
use crate::gui::questions::CheckOf;
use crate::gui::session::{Edit, Reveal, Session};
use crate::gui::widgets::{self, Sentence};
use crate::gui::{plot, theme};
use crate::text;

const MOST_NEW_LABELS: usize = 20;

#[derive(Default)]
pub(crate) struct NewerView {
    /// The alert that was clicked, among those of a check.
    open: Option<(Same<Check>, usize)>,
}

impl NewerView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(project) = session.project() else {
            return widgets::awaiting_model(ui, session, "whether newer events are as expected");
        };
        if !project.fit.looks_ahead() {
            return changes::offer_refit(
                ui,
                session,
                "This fit cannot check newer events.",
                "Refit to check them",
                actions,
            );
        }
        let Some(files) = &session.focus.newer else { return invitation(ui, session, actions) };
        let question = CheckOf { project: Same::of(project), files: files.clone() };
        let has_news = session.results.get(&question).is_some_and(|check| check.is_ok_and(|check| check.observed > 0));
        let buttons = |ui: &mut Ui| {
            let obstacle = (!has_news).then_some("It takes a file with new events");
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
        let Some(check) = wait_for(ui, session, "Checking…", &question) else { return };
        self.open.take_if(|open| open.0 != Same::of(&check));
        let open = self.open.as_ref().map(|open| open.1);
        ui.columns_const(|[left, right]| {
            let list = ScrollArea::vertical().id_salt("alerts").auto_shrink(false);
            if let Some(place) = list.show(left, |ui| findings(ui, &check, open)).inner {
                self.open = Some((Same::of(&check), place));
                actions.push(known_entities(session, &check.alerts[place]));
            }
            if !check.steps.is_empty() {
                let mut figure = figure::questions::check(&check, session.log().clock);
                let span = open.map(|place| figure::changes::span(&check.alerts[place]));
                figure.marks.extend(span.map(|x| Mark::Span {
                    x,
                    paint: Ink::Accent.faded(0.14),
                    label: String::new(),
                }));
                plot::show(right, &figure, right.available_height(), actions);
            }
        });
    }
}

fn invitation(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let log = session.log();
    let events = text::counted(log.total_events(), "event");
    widgets::placeholder(ui, &format!("The project holds {events}, up to {}.", log.moment(log.event_count() - 1)));
    ui.vertical_centered(|ui| {
        ui.label("Drop a file of later events on the window, to see whether they are as expected.");
        if ui.add(widgets::primary(ui, "Choose a newer file…")).clicked() {
            actions.push(Action::Browse(Purpose::Newer));
        }
    });
}

/// Gives the place of an alert that was clicked.
fn findings(ui: &mut Ui, check: &Check, open: Option<usize>) -> Option<usize> {
    let ink = if check.alerts.is_empty() { Ink::Good } else { Ink::Warning };
    widgets::banner(ui, ink, |ui| _ = ui.label(&check.summary));
    let mut clicked = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (place, alert) in check.alerts.iter().enumerate() {
            let tag = format!("{}  {}", place + 1, alert.word());
            let sentence = Sentence {
                tag: (&tag, figure::changes::ink(alert)),
                text: &alert.summary,
                is_selected: open == Some(place),
            };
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

/// Shows the past of an alert's entities on the timeline. A new label has none.
fn known_entities(session: &Session, alert: &Change) -> Reveal {
    let mut alert = alert.clone();
    alert.entities.retain(|label| (label.place.1 as usize) < session.log().modes[label.place.0].labels.len());
    Reveal { span: None, ..changes::reveal(session, &alert) }
}
