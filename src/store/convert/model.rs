//! A fit and its records. No other file of the store names a part of a model.

use std::sync::Arc;

use super::{Saved, v2};
use crate::events::{EventLog, Tensor, Window};
use crate::model::parts::{Background, Correction, Cycle, Gp, Kernel, Slots, Timetable, Transition};
use crate::model::{Factors, Intensity, Protocol, Score, Triggering};
use crate::store::v1;
use crate::train::{Curves, Evaluation, Fit, FollowUpScale, Holdout, Model, Outcome, Settings};

same_variants! { Model, ModelKind { Extended, RfpHp, GpPtf, CpPtf, CptPtf } }
same_variants! { Holdout, Holdout { Share(share), Count(count) } }
same_variants! { Protocol, Protocol { Standard, Paper } }
same_fields! { Settings, Settings { model, rank, seed, epochs, holdout, window, max_parents, protocol, restarts } }

same_fields! { Curves, Curves { elbo, held_out, kept, count_table } }
same_fields! { Score, Score { segments } }
same_fields! { Evaluation, Evaluation { score, count_table, unscored } }
same_fields! { FollowUpScale, FollowUpScale { share, decay } }

same_fields! { Factors, Factors { entities, rank, means, deviations } }
same_fields! { Kernel, Kernel { pseudo, precision, sigma } }
same_fields! { Gp, Gp { kernel, noise, alpha, variance_form } }
same_fields! { Correction, Correction { strength, exposure } }
same_variants! { Background, Background {
    Table { per_event, independent, shares },
    Cp { constant, weights },
    Gp { constant, gp },
    Extended { log_activity, gp, hours, correction },
} }
same_fields! { Cycle, Cycle { cells, cell_length, phase } }
same_variants! { Slots, Slots { ByCell(slots), ByPeriod } }
same_fields! { Timetable, Timetable { breaks, cycle, slots, period_levels, cell_levels } }
same_fields! { Window, Window { length, max_parents } }
same_fields! { Transition, Transition { rank, sharpness, repeat_logits, rows } }
same_fields! { Triggering, Triggering { window, masses, decays, log_onsets, modes, normalised } }

impl Saved<v2::Model> for Intensity {
    fn record(&self) -> v2::Model {
        let Self { factors, background, timetable, triggering, trained_entries, entry_counts } = self;
        let mut terms = vec![v2::Term::Background(Box::new(v2::BackgroundTerm {
            background: background.record(),
            timetable: timetable.record(),
            trained_entries: *trained_entries,
            entry_counts: entry_counts.clone(),
        }))];
        terms.extend(triggering.record().map(v2::Term::FollowUps));
        v2::Model { factors: factors.record(), terms }
    }

    fn restore(record: v2::Model) -> Self {
        let mut background = None;
        let mut triggering = None;
        for term in record.terms {
            match term {
                v2::Term::Background(term) => background = Some(*term),
                v2::Term::FollowUps(term) => triggering = Some(Saved::restore(term)),
            }
        }
        let term = background.expect("a valid model has a background");
        Self {
            factors: Saved::restore(record.factors),
            background: Saved::restore(term.background),
            timetable: Saved::restore(term.timetable),
            triggering,
            trained_entries: term.trained_entries,
            entry_counts: term.entry_counts,
        }
    }
}

pub(super) fn record_fit(fit: &Fit) -> v2::Fit {
    let training_events = fit.events_train;
    v2::Fit {
        settings: fit.settings.record(),
        split: v2::Split { held_out_from: fit.log.times.get(training_events).copied(), training_events },
        model: fit.intensity.record(),
        before_last_pass: fit.before_last_pass.record(),
        parameters: fit.parameters.clone(),
        steps: fit.steps,
        curves: fit.curves.record(),
        evaluation: fit.evaluation.record(),
        follow_ups: fit.follow_ups.record(),
        notes: fit.notes.clone(),
    }
}

pub(super) fn restore_fit(log: v2::Log, fit: v2::Fit) -> Fit {
    let boundary = fit.split.training_events;
    let v1::Spread { times, source } = v1::spread(&log.times, log.clock, log.resolution, boundary, fit.settings.seed);
    let log: Arc<EventLog> = Saved::restore(log);
    let outcome = Outcome {
        settings: Saved::restore(fit.settings),
        events_train: boundary,
        intensity: Saved::restore(fit.model),
        before_last_pass: Saved::restore(fit.before_last_pass),
        parameters: fit.parameters,
        steps: fit.steps,
        curves: Saved::restore(fit.curves),
        evaluation: Saved::restore(fit.evaluation),
        follow_ups: Saved::restore(fit.follow_ups),
        notes: fit.notes,
    };
    Fit { events: Tensor::at_times(&log, times, source).known_to(&outcome.intensity.sizes()), log, outcome }
}
