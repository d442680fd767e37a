//! The model of the training events, with its memory and its held-out score.

use super::fit::{Evaluation, MemoryScores};
use super::plan::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{AheadScores, FittedModel, Memory, Objective, Precision, Protocol, recalled_events};
use crate::progress::Progress;

pub(super) struct Scored {
    pub model: FittedModel,
    pub memory: Option<Memory>,
    pub evaluation: Option<Evaluation>,
}

impl Scored {
    /// `table` is the count table, if anything is held out. The objective is borrowed mutably only because threads
    /// may not share it.
    pub fn new(
        plan: &Plan,
        objective: &mut dyn Objective,
        parameters: &[f64],
        table: Option<FittedModel>,
        progress: &Progress,
    ) -> Result<Self> {
        let model = objective.fitted(parameters, Precision::Full, progress)?.ok_or_else(unusable)?;
        // The paper's protocol scores the model as it was trained.
        let learned = (plan.settings.protocol != Protocol::Paper).then(|| {
            let (events, training) =
                plan.until_scored.with_recent_past(plan.training.len(), recalled_events(plan.training.len()));
            Memory::learn(&model, &plan.log, &events, training, progress)
        });
        let (memory, ahead) = learned.transpose()?.flatten().unzip();
        let evaluation = table.map_or(Ok(None), |table| evaluate(plan, &model, ahead, &table, progress))?;
        Ok(Self { model, memory, evaluation })
    }
}

/// A model with memory has been scored by looking `ahead`.
fn evaluate(
    plan: &Plan,
    model: &FittedModel,
    ahead: Option<Option<AheadScores>>,
    table: &FittedModel,
    progress: &Progress,
) -> Result<Option<Evaluation>> {
    let Some(held_out) = &plan.held_out else { return Ok(None) };
    let (score, memory) = match ahead {
        Some(ahead) => {
            ahead.map(|AheadScores { known, recent_counts, all }| (known, MemoryScores { recent_counts, all })).unzip()
        }
        None => (held_out.score(model, progress)?, None),
    };
    let held = plan.until_scored.len() - plan.training.len();
    let scores = score.zip(held_out.score(table, progress)?);
    Ok(scores.map(|(score, count_table)| Evaluation { unscored: held - score.events(), score, count_table, memory }))
}

pub(super) fn unusable() -> Error {
    Error::of(ErrorKind::Model, "The model's numbers are not finite.").with_remedy("Try another model, seed or window.")
}
