//! Every model on one split, trained in the background.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, channel};

use eframe::egui::{Id, ScrollArea, Ui};

use eventlens::{Compared, Comparison, Holdout, Result, figure, text};

use crate::gui::action::Actions;
use crate::gui::job::Job;
use crate::gui::session::Session;
use crate::gui::table::{Column, Line, Table};
use crate::gui::{plot, widgets};

const USUAL_RANKS: [usize; 4] = [1, 2, 5, 10];

const COLUMNS: [Column; 4] = [
    Column::text("Model").width(120.0),
    Column::figure("Score", 56.0).tooltip("The held-out log-likelihood, in nats per event. Higher is better"),
    Column::figure("Time", 48.0),
    Column::text("Verdict"),
];

#[derive(Default)]
pub(super) struct ComparisonView {
    /// `None` until the user chooses: the rank of the settings.
    ranks: Option<BTreeSet<usize>>,
    job: Option<Job<Comparison>>,
    arriving: Option<Receiver<Compared>>,
    /// Those so far. Cancelling keeps them.
    results: Vec<Compared>,
    outcome: Option<Result<Comparison>>,
}

impl ComparisonView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        self.outcome = Job::finish(&mut self.job).or(self.outcome.take());
        self.results.extend(self.arriving.iter().flat_map(Receiver::try_iter));
        ui.horizontal(|ui| self.controls(ui, session));
        if let Some(Err(error)) = &self.outcome {
            widgets::problem(ui, error);
        }
        if self.results.is_empty() {
            widgets::note(
                ui,
                "Trains each model on the same events and scores it on those held out, against a plain table of counts.",
            );
            return;
        }
        ScrollArea::vertical().id_salt("comparison").auto_shrink(false).show(ui, |ui| {
            plot::show(ui, &figure::comparison(&self.results), 44.0 + 20.0 * self.results.len() as f32, actions);
            Table::new(Id::unique("verdicts"), &COLUMNS, self.results.len()).at_full_height().show(ui, |row| {
                let result = &self.results[row];
                let score = result.heldout_per_event.map_or_else(|| "–".into(), text::nats);
                let cells = vec![result.name(), score, text::duration(result.seconds), result.verdict.clone()];
                Line { cells, tooltip: result.model.description(), ..Line::default() }
            });
            self.outcome
                .iter()
                .flatten()
                .flat_map(|comparison| &comparison.notes)
                .for_each(|note| _ = widgets::note(ui, note));
        });
    }

    fn controls(&mut self, ui: &mut Ui, session: &Session) {
        if let Some(job) = &self.job {
            let fraction = job.fraction();
            if ui.add(widgets::secondary("Cancel")).clicked() {
                self.job = None;
            }
            widgets::progress(ui, fraction, 160.0);
            ui.weak(format!("{} done", text::counted(self.results.len(), "model")));
            return;
        }
        let own_rank = session.settings.rank.max(1);
        let mut ranks = self.ranks.clone().unwrap_or([own_rank].into());

        let obstacle = match session.settings.holdout == Holdout::Count(0) {
            true => Some("Models are compared on held-out events. Hold some out in the settings"),
            false => ranks.is_empty().then_some("Choose a rank"),
        };
        if widgets::button_unless(ui, obstacle, widgets::secondary("Compare models")).clicked() {
            let (sender, arriving) = channel();
            let ctx = ui.ctx().clone();
            let data = session.data.clone();
            let settings = session.settings.clone();
            let ranks = Vec::from_iter(ranks.clone());
            let work = move |progress: &_| {
                data.dataset.compare_each(&settings, &ranks, progress, |result| _ = sender.send(result.clone()))
            };
            self.job = Some(Job::spawn(&ctx, work));
            self.arriving = Some(arriving);
            self.outcome = None;
            self.results.clear();
        }
        ui.weak("at rank");
        for rank in BTreeSet::from_iter(USUAL_RANKS.into_iter().chain([own_rank]).chain(ranks.clone())) {
            let mut is_chosen = ranks.contains(&rank);
            if ui.checkbox(&mut is_chosen, rank.to_string()).changed() {
                _ = if is_chosen { ranks.insert(rank) } else { ranks.remove(&rank) };
                self.ranks = Some(ranks.clone());
            }
        }
    }
}
