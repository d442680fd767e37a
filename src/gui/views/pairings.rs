//! The heat map of how the clusters of two modes meet.

use eframe::egui::{ComboBox, Ui};

use crate::analysis::profile::lift;
use crate::figure::{Cell, Ink, Mark};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::MeetingsOf;
use crate::gui::session::{Choice, Reveal, Session};
use crate::gui::{plot, widgets};

use crate::{figure, text};

#[derive(Default)]
pub(super) struct PairingsView {
    /// The mode of the columns. The rows are the shown mode's.
    other: usize,
}

impl PairingsView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let log = session.log();
        let is_candidate = |&mode: &usize| mode != session.focus.mode && session.clusters(mode).is_some();
        let others: Vec<usize> = log.displayed_modes().map(|(mode, _)| mode).filter(is_candidate).collect();
        self.other = others.iter().copied().find(|&mode| mode == self.other).or(others.first().copied()).unwrap_or(0);
        let name = |mode: usize| text::shortened(&log.modes[mode].name, 24);
        let against = |ui: &mut Ui| {
            if others.len() > 1 {
                let menu = ComboBox::from_id_salt("against").selected_text(name(self.other)).show_ui(ui, |ui| {
                    others.iter().for_each(|&mode| _ = ui.selectable_value(&mut self.other, mode, name(mode)));
                });
                menu.response.labelled_by(ui.weak("against").id);
            }
        };
        widgets::split_row(ui, against, |ui| super::mode_switch(ui, session, actions));
        if session.project().is_none() {
            return widgets::awaiting_model(ui, session, "which clusters meet more than usual");
        }
        let modes = [session.focus.mode, self.other];
        let Some((rows, columns)) =
            session.clusters(modes[0]).zip(session.clusters(modes[1])).filter(|_| !others.is_empty())
        else {
            return widgets::placeholder(ui, "Pairings need clusters in this mode and in another.");
        };
        let sides = [(modes[0], Same::of(rows)), (modes[1], Same::of(columns))];
        let counts = &match session.results.get(&MeetingsOf { log: Same::of(log), sides }) {
            Some(Ok(counts)) => counts,
            Some(Err(error)) => return widgets::problem(ui, error),
            None => return widgets::placeholder(ui, "Counting…"),
        };
        let names = modes.map(|mode| session.cluster_names(mode));
        let mut figure = figure::meetings(modes.map(|mode| log.modes[mode].name.as_str()), names.clone(), counts);
        if let Choice::Cluster(selected) = session.listed() {
            let others = (0..counts.len()).filter(|&row| row != selected);
            let veil = others
                .flat_map(|row| (0..names[1].len()).map(move |column| Cell::at(column, row, Ink::Surface.faded(0.55))));
            figure.add(Mark::Cells(veil.collect()));
        }
        let shown = plot::show(ui, &figure, ui.available_height(), actions);
        let Some([column, row]) = shown.hovered_cell() else { return };
        let Some(&cell) = counts.get(row).and_then(|cells| cells.get(column)) else { return };
        let response = shown.response.on_hover_ui_at_pointer(|ui| {
            ui.label(widgets::title(format!("{}\n× {}", names[0][row], names[1][column])));
            let events = text::counted(cell.observed, "event");
            let usual = text::number(cell.expected);
            ui.label(format!("{events}, {}× the {usual} that would be usual", lift(cell)));
            ui.weak("Click for their timeline");
        });
        if response.clicked() {
            let entry = Some(session.entry_of(modes.into_iter().zip([row, column].map(Choice::Cluster))));
            actions.push(Reveal { entry, ..Reveal::choice(modes[0], Choice::Cluster(row)) });
        }
    }
}
