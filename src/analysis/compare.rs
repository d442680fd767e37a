//! Several models and ranks on one split.

use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::events::EventLog;
use crate::message::{Setting, phrase};
use crate::model::Score;
use crate::note::Note;
use crate::progress::Progress;
use crate::train::{self, Boundary, Model, Settings};

const NO_SCORE: &str = "There is no held-out score to check this fit by.";

/// One model at one rank. The scores are missing where its rates overflow.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Compared {
    /// The model that was fitted.
    pub model: Model,
    /// The dimensions of its factors.
    pub rank: usize,
    /// The log-likelihood of the scored events, with rates per hour. No model has a memory of recent counts here.
    pub heldout_loglik: Option<f64>,
    /// The same for each event. Higher is better.
    pub heldout_per_event: Option<f64>,
    /// For the extended model, the same with that memory, as `fit` scores it.
    pub with_memory_per_event: Option<f64>,
    /// Over the count table, in nats per event.
    pub gain: Option<f64>,
    /// The gain's standard error.
    pub gain_error: Option<f64>,
    /// How long the fit took.
    pub seconds: f64,
    /// The gain in words.
    pub verdict: String,
}

impl Compared {
    /// `RFP-HP, rank 2`
    pub fn name(&self) -> String {
        format!("{}, rank {}", self.model.title(), self.rank)
    }
}

/// Several models on one split. As JSON, this is what `eventlens compare --json` prints.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// By model, and then by rank.
    pub results: Vec<Compared>,
    /// The held-out events that were scored.
    pub events_scored: usize,
    /// The score of a plain table of counts, which a model should beat.
    pub count_table_per_event: Option<f64>,
    /// The score of memory alone, with no map, if the extended model was fitted.
    pub recent_counts_per_event: Option<f64>,
    /// What to know before believing the rest.
    pub notes: Vec<String>,
}

/// Fits each model at each rank with the same seed, and the extended model at rank 0 too.
pub(crate) fn compare(
    log: Arc<EventLog>,
    settings: &Settings,
    models: &[Model],
    ranks: &[usize],
    progress: &Progress,
    mut on_result: impl FnMut(&Compared),
) -> Result<Comparison> {
    if Boundary::of(&log, settings).time.is_none() {
        return Err(Error::of(ErrorKind::InvalidSetting, "Models are compared on held-out events.")
            .with_remedy(phrase!["Hold some out", Setting::Holdout.aside().to("0.2"), "."]));
    }
    let mut ranks = [&[0], ranks].concat();
    ranks.sort_unstable();
    ranks.dedup();
    let pairs = models.iter().flat_map(|&model| ranks.iter().map(move |&rank| (model, rank)));
    let runs: Vec<Settings> = (pairs.filter(|&(model, rank)| rank > 0 || model == Model::Extended))
        .map(|(model, rank)| Settings { model, rank, auto_rank: false, ..settings.clone() })
        .collect();
    runs.iter().try_for_each(|run| run.check(&log))?;

    let mut comparison = Comparison::default();
    for (number, run) in runs.iter().enumerate() {
        let started = Instant::now();
        let fit = train::fit(log.clone(), run, &progress.part(number, runs.len()))?;
        let evaluation = fit.evaluation.as_ref();
        let score = fit.score_without_memory(progress)?;
        let with_table = score.as_ref().zip(evaluation.map(|evaluation| &evaluation.count_table));
        let gain = with_table.map(|(score, table)| score.gain_over(table));
        let with_memory = evaluation.and_then(|evaluation| Some((&evaluation.score, evaluation.memory.as_ref()?)));
        let result = Compared {
            model: run.model,
            rank: run.rank,
            heldout_loglik: score.as_ref().map(Score::total),
            heldout_per_event: score.as_ref().map(Score::per_event),
            with_memory_per_event: with_memory.map(|(score, _)| score.per_event()),
            gain: gain.map(|gain| gain.0),
            gain_error: gain.map(|gain| gain.1),
            seconds: started.elapsed().as_secs_f64(),
            verdict: with_table.map_or_else(|| NO_SCORE.into(), |(score, table)| train::against_table(score, table)),
        };
        if let Some((_, memory)) = with_memory {
            comparison.recent_counts_per_event = Some(memory.recent_counts.per_event());
        }
        on_result(&result);
        comparison.results.push(result);
        if let Some(evaluation) = evaluation {
            comparison.events_scored = evaluation.score.events();
            comparison.count_table_per_event = Some(evaluation.count_table.per_event());
        }
        for note in Note::for_scripts(&fit.notes) {
            if !comparison.notes.contains(&note) {
                comparison.notes.push(note);
            }
        }
    }
    Ok(comparison)
}
