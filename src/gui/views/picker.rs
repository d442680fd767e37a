//! The searchable choice of all of a mode, a cluster or an entity.

use eframe::egui::{Button, Id, Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};

use crate::figure::Ink;
use crate::gui::job::Cached;
use crate::gui::session::{Choice, Session};
use crate::gui::widgets::{self, Row};
use crate::text;

const MOST_MATCHES: usize = 100;

/// The state of whichever picker is open.
#[derive(Default)]
pub(super) struct Picker {
    query: String,
    matches: Cached<(usize, String), Vec<u32>>,
}

impl Picker {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, mode: usize, width: f32) -> Option<Choice> {
        let current = &session.focus.entry[mode];
        let mode_name = &session.log().modes[mode].name;
        let name = session.name(mode, current);
        let label = Button::new(text::shortened(&name, 80)).right_text(RichText::new("▼").size(7.0).weak()).truncate();
        let button = ui.scope(|ui| {
            ui.set_max_width(width);
            ui.add(label)
        });
        let button = button.inner.accessible_name(format!("Choose {mode_name}"));
        let is_opening = button.clicked();
        if is_opening {
            self.query.clear();
        }
        let mut picked = None;
        Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(
            |ui| {
                ui.set_width(340.0);
                let hint = format!("Search {}…", text::shortened(mode_name, 24));
                let input = widgets::text_input(ui, "Search the choices", &mut self.query, &hint, f32::INFINITY);
                let is_entered = widgets::entered(&input);
                if is_opening || ui.memory(|memory| memory.focused().is_none()) {
                    input.request_focus();
                }
                let choices = self.choices(session, mode);
                picked = choices.first().cloned().filter(|_| is_entered);
                if choices.is_empty() {
                    ui.weak("Nothing has that in its name.");
                }
                ScrollArea::vertical().max_height(280.0).min_scrolled_height(280.0).show(ui, |ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    for (i, choice) in choices.into_iter().enumerate() {
                        if row(ui, session, mode, &choice, i) {
                            picked = Some(choice);
                        }
                    }
                });
                if picked.is_some() {
                    ui.close();
                }
            },
        );
        picked
    }

    /// With no query: all, the selection, the clusters, and the busiest entities. With one, entities come first.
    fn choices(&mut self, session: &Session, mode: usize) -> Vec<Choice> {
        let query = self.query.trim().to_lowercase();
        let matches =
            self.matches.get((mode, query.clone()), || session.data.rosters[mode].search(&query, MOST_MATCHES));
        let entities = matches.iter().map(|&entity| Choice::one(entity));
        let clusters = (0..session.clusters(mode).map_or(0, |clusters| clusters.k())).map(Choice::Cluster);
        if !query.is_empty() {
            return entities
                .chain(clusters.filter(|cluster| session.name(mode, cluster).to_lowercase().contains(&query)))
                .collect();
        }
        let is_group = mode == session.focus.mode
            && matches!(&session.focus.selected, Choice::Entities(entities) if entities.len() > 1);
        [Choice::All]
            .into_iter()
            .chain(is_group.then(|| session.focus.selected.clone()))
            .chain(clusters)
            .chain(entities)
            .collect()
    }
}

fn row(ui: &mut Ui, session: &Session, mode: usize, choice: &Choice, place: usize) -> bool {
    let (dot, figure) = match (choice, choice.single()) {
        (_, Some(entity)) => {
            (session.cluster_of(mode, entity), text::count(session.log().events_of(mode, entity as usize)))
        }
        (Choice::Cluster(cluster), _) => (Some(*cluster), "cluster".into()),
        (Choice::Entities(_), _) => (None, "selected".into()),
        (Choice::All, _) => (None, "all".into()),
    };
    let name = &session.name(mode, choice);
    let is_selected = *choice == session.focus.entry[mode];
    let row = Row { name, dot: dot.map(Ink::Cluster), figures: &[(figure, 64.0)], is_selected, ..Row::default() };
    let row = row.show(ui, Id::unique(("choice", place)));
    if row.gained_focus() {
        row.scroll_to_me(None);
    }
    row.clicked()
}
