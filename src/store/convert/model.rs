//! A fit and its records. No other file of the store names a part of a model.

use std::any::Any;
use std::sync::Arc;

use ndarray::Array2;

use super::{Saved, v3};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Schema, Tensor, Window};
use crate::model::parts::{
    Affinity, Background, Correction, EntryRates, Gp, Kernel, Nearness, Replies, Term, Transition, Triggering,
};
use crate::model::{Factors, FittedModel, Memory, Protocol, Score, Support, Trust};
use crate::store::v1;
use crate::train::{Boundary, Curves, Evaluation, Fit, FollowUpScale, Holdout, MemoryScores, Model, Settings};

same_variants! { Model, ModelKind { Extended, RfpHp, GpPtf, CpPtf, CptPtf } }
same_variants! { Holdout, Holdout { Share(share), Count(count) } }
same_variants! { Protocol, Protocol { Standard, Paper } }
same_fields! { Settings, Settings { model, rank, auto_rank, seed, epochs, holdout, window, max_parents, protocol, restarts } }

same_fields! { Curves, Curves { elbo, held_out, kept, count_table } }
same_fields! { Score, Score { segments } }
same_fields! { Evaluation, Evaluation { score, count_table, unscored, memory } }
same_fields! { MemoryScores, MemoryScores { recent_counts, all } }
same_fields! { FollowUpScale, FollowUpScale { share, decay } }

same_fields! { Kernel, Kernel { pseudo, precision, sigma } }
same_fields! { Gp, Gp { kernel, noise, alpha, variance_form } }
same_fields! { Correction, Correction { strength, exposure } }
same_fields! { Affinity, Affinity { products, nearness } }
same_fields! { Nearness, Nearness { modes, twins, floor, itself, heights, sharpness } }
same_variants! { EntryRates, Background {
    Table { per_event, independent, shares },
    Cp { constant, weights },
    Gp { constant, gp },
    Extended { log_activity, gp, affinity, hours, correction },
} }
same_fields! { Window, Window { length, max_parents } }
same_fields! { Transition, Transition { rank, sharpness, repeat_logits, rows } }
same_fields! { Triggering, Triggering { window, masses, decays, log_onsets, modes, normalised } }

impl Saved<v3::Factors> for Factors {
    fn record(&self) -> v3::Factors {
        let flat = |table: &Array2<f64>| table.iter().copied().collect();
        v3::Factors {
            entities: self.entities(),
            rank: self.rank(),
            means: flat(&self.means),
            deviations: self.deviations.as_ref().map(flat),
        }
    }

    fn restore(record: v3::Factors) -> Self {
        let table = |flat| Array2::from_shape_vec((record.entities, record.rank), flat).expect("validated");
        Self { means: table(record.means), deviations: record.deviations.map(table) }
    }
}

/// A kind of term that has no record is refused, so that it cannot be lost silently.
fn record_term(term: &dyn Term) -> Result<v3::Term> {
    let term: &dyn Any = term;
    if let Some(term) = term.downcast_ref::<Background>() {
        let Background { factors: _, entry_rates, time_levels, trained_entries, entry_counts: _, slot_levels, levels } =
            term;
        return Ok(v3::Term::Background(Box::new(v3::BackgroundTerm {
            background: entry_rates.record(),
            time_levels: time_levels.record(),
            trained_entries: *trained_entries,
            entry_counts: Vec::new(),
            slot_levels: slot_levels.clone(),
            history: levels.record(),
        })));
    }
    if let Some(term) = term.downcast_ref::<Triggering>() {
        return Ok(v3::Term::FollowUps(term.record()));
    }
    if let Some(&Replies { window, masses, decays, .. }) = term.downcast_ref() {
        return Ok(v3::Term::Replies(v3::Replies { window: window.record(), masses, decays }));
    }
    Err(Error::of(ErrorKind::Internal, "The model has a kind of term that cannot be saved."))
}

/// Those of each background, which its record leaves out.
pub(super) fn entry_counts(model: &FittedModel) -> impl Iterator<Item = &[f32]> {
    model.terms().filter_map(|term| Some(&(term as &dyn Any).downcast_ref::<Background>()?.entry_counts[..]))
}

fn restore_term(record: v3::Term, model: &FittedModel) -> Arc<dyn Term> {
    match record {
        v3::Term::Background(term) => Arc::new(Background {
            factors: model.factors.clone(),
            entry_rates: Saved::restore(term.background),
            time_levels: Saved::restore(term.time_levels),
            trained_entries: term.trained_entries,
            entry_counts: term.entry_counts.into(),
            slot_levels: term.slot_levels,
            levels: Saved::restore(term.history),
        }),
        v3::Term::FollowUps(term) => Arc::new(Triggering::restore(term)),
        v3::Term::Replies(v3::Replies { window, masses, decays }) => {
            Arc::new(Replies::new(model, Saved::restore(window), masses, decays).expect("validated"))
        }
    }
}

fn record_model(model: &FittedModel) -> Result<v3::Model> {
    Ok(v3::Model {
        factors: model.factors.iter().map(Factors::record).collect(),
        terms: model.terms().map(record_term).collect::<Result<_>>()?,
    })
}

fn restore_model(record: v3::Model, schema: &Arc<Schema>) -> FittedModel {
    // The paper's backgrounds are trained on the entries with events alone.
    let trained_entries = record.terms.iter().find_map(|term| match term {
        v3::Term::Background(term)
            if matches!(term.background, v3::Background::Cp { .. } | v3::Background::Gp { .. }) =>
        {
            Some(term.trained_entries as u32)
        }
        _ => None,
    });
    let support = trained_entries.map_or(Support::All, |count| Support::Entries((0..count).collect()));
    let bare = FittedModel::new(schema.clone(), record.factors.into_iter().map(Factors::restore).collect(), support);
    record.terms.into_iter().fold(bare.clone(), |model, term| model.with_shared(restore_term(term, &bare)))
}

pub(super) fn record_fit(fit: &Fit) -> Result<v3::Fit> {
    Ok(v3::Fit {
        settings: fit.settings.record(),
        split: v3::Split { held_out_from: fit.boundary.time, training_events: fit.boundary.events },
        model: record_model(&fit.model)?,
        before_last_pass: fit.before_last_pass.as_ref().map(record_model).transpose()?,
        memory: fit.memory.as_ref().map(|memory| v3::Memory {
            ladder: [memory.ladder.shortest, memory.ladder.longest],
            paced_until: memory.paced_until,
            weights: memory.weights(),
            trust: memory.trust.steps.clone(),
        }),
        parameters: fit.parameters.clone(),
        steps: fit.steps,
        curves: fit.curves.record(),
        evaluation: fit.evaluation.record(),
        is_sketch: fit.is_sketch,
        follow_ups: fit.follow_ups.record(),
        notes: fit.notes.record(),
    })
}

pub(super) fn restore_fit(log: v3::Log, rows: v3::Rows, weight: f64, fit: v3::Fit, diagnosis: &v3::Diagnosis) -> Fit {
    let boundary = fit.split.training_events;
    let v1::Spread { times, source } = v1::spread(&log.times, log.clock, log.resolution, boundary, fit.settings.seed);
    let log = Arc::new(super::log::restore_log(log, rows, weight));
    let all_events = Tensor::at_times(&log, times, source);
    let model = restore_model(fit.model, &all_events.schema);
    Fit {
        settings: Saved::restore(fit.settings),
        boundary: Boundary { time: fit.split.held_out_from, events: boundary },
        before_last_pass: fit.before_last_pass.map(|model| restore_model(model, &all_events.schema)),
        memory: fit.memory.map(|saved| {
            Memory::restore(&log, saved.ladder, saved.paced_until, &saved.weights, Trust { steps: saved.trust }).into()
        }),
        events: all_events.known_to(&model.sizes()),
        log,
        all_events,
        model,
        parameters: fit.parameters,
        steps: fit.steps,
        curves: Saved::restore(fit.curves),
        evaluation: Saved::restore(fit.evaluation),
        is_sketch: fit.is_sketch,
        follow_ups: Saved::restore(fit.follow_ups),
        together: diagnosis.together,
        is_flat: diagnosis.is_flat,
        notes: Saved::restore(fit.notes),
    }
}
