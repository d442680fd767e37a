//! The settings, the split, the model's terms and the scores.

use rayon::prelude::*;

use super::{Flaw, MAX_COUNT, amounts, is_number, is_share, levels, numbers, require, v3};

use crate::model::Memory;

const MAX_RANK: usize = 16;
const MAX_PARENTS: usize = 10_000;
const MAX_EPOCHS: usize = 100_000;
pub(super) const MAX_RESTARTS: usize = 100;

pub(super) fn fit(fit: &v3::Fit, log: &v3::Log) -> Result<(), Flaw> {
    settings(&fit.settings)?;
    let training = fit.split.training_events;
    require(
        (2..=log.times.len()).contains(&training)
            && log.times[0] < log.times[training - 1]
            && fit.split.held_out_from == log.times.get(training).copied(),
        "its hold-out does not match its events",
    )?;
    let span = log.times[log.times.len() - 1] - log.times[0];
    require(log.resolution <= 2.0 * span, "its clock's step is longer than its log")?;
    let scored = fit.before_last_pass.as_ref().unwrap_or(&fit.model);
    model(scored, &Extent::of(log, training), fit.settings.rank)?;
    if fit.before_last_pass.is_some() {
        model(&fit.model, &Extent::of(log, log.times.len()), fit.settings.rank)?;
    }
    require(numbers(&fit.parameters, fit.parameters.len()) && fit.steps < MAX_COUNT, "its parameters are not finite")?;
    require(fit.memory.as_ref().is_none_or(|memory| is_memory(memory, fit, log)), "its memory is malformed")?;
    scores(fit, log.times.len() - training)
}

fn is_memory(memory: &v3::Memory, fit: &v3::Fit, log: &v3::Log) -> bool {
    let [shortest, longest] = memory.ladder;
    fit.settings.model == v3::ModelKind::Extended
        && 1e-30 < shortest
        && shortest < longest
        && longest < 1e30
        && (0.0..1e30).contains(&memory.paced_until)
        && memory.trust.iter().all(|&[time, weight]| (0.0..1e30).contains(&time) && (0.0..=1.0).contains(&weight))
        && memory.trust.is_sorted_by_key(|step| step[0])
        && memory.weights.len() == Memory::weight_count(log.modes.len())
        && memory.weights.iter().all(|weight| (0.0..1e30).contains(weight))
}

fn settings(settings: &v3::Settings) -> Result<(), Flaw> {
    let lowest_rank = usize::from(settings.model != v3::ModelKind::Extended);
    require(
        (lowest_rank..=MAX_RANK).contains(&settings.rank)
            && settings.epochs.is_none_or(|epochs| (1..=MAX_EPOCHS).contains(&epochs))
            && settings.max_parents.is_none_or(|parents| (1..=MAX_PARENTS).contains(&parents))
            && settings.window.is_none_or(|window| window > 0.0 && is_number(window))
            && (1..=MAX_RESTARTS).contains(&settings.restarts)
            && !matches!(settings.holdout, v3::Holdout::Share(share) if !is_share(share)),
        "a setting is out of range",
    )
}

/// What the events that a model was trained on contain.
struct Extent {
    entries: usize,
    /// The entities of each mode.
    sizes: Vec<usize>,
    has_roles: bool,
}

impl Extent {
    fn of(log: &v3::Log, events: usize) -> Self {
        let modes = log.modes.len();
        let entries = log.entry[..events].iter().copied().max().map_or(0, |last| last as usize + 1);
        let rows = log.entries.entities[..entries * modes].chunks_exact(modes);
        let size = |mode: usize| rows.clone().fold(0, |size, entities| size.max(entities[mode] as usize + 1));
        Self { entries, has_roles: log.same.is_some(), sizes: (0..modes).into_par_iter().map(size).collect() }
    }

    /// Whether `table` has a row for each mode, and `is_row` holds for it and the mode's size.
    fn by_mode<Row>(&self, table: &[Row], is_row: impl Fn(&Row, usize) -> bool) -> bool {
        table.len() == self.sizes.len() && table.iter().zip(&self.sizes).all(|(row, &size)| is_row(row, size))
    }
}

fn model(model: &v3::Model, extent: &Extent, rank: usize) -> Result<(), Flaw> {
    require(extent.by_mode(&model.factors, |mode, size| factors(mode, size, rank).is_ok()), FACTORS)?;
    require(
        matches!(
            model.terms[..],
            [v3::Term::Background(_)]
                | [v3::Term::Background(_), v3::Term::FollowUps(_)]
                | [v3::Term::Background(_), v3::Term::FollowUps(_), v3::Term::Replies(_)]
        ),
        "its model has the wrong terms",
    )?;
    model.terms.iter().try_for_each(|term| match term {
        v3::Term::Background(term) => background(term, extent, rank),
        v3::Term::FollowUps(term) => follow_ups(term, extent, rank),
        v3::Term::Replies(term) => replies(term, extent),
    })
}

const FACTORS: Flaw = "its factors do not match its entities";

pub(super) fn factors(factors: &v3::Factors, entities: usize, rank: usize) -> Result<(), Flaw> {
    require(
        factors.entities == entities
            && factors.rank == rank
            && numbers(&factors.means, entities * rank)
            && factors.deviations.as_ref().is_none_or(|deviations| amounts(deviations, entities * rank)),
        FACTORS,
    )
}

fn background(term: &v3::BackgroundTerm, extent: &Extent, rank: usize) -> Result<(), Flaw> {
    let slots = levels::slot_count(&term.time_levels).ok_or("its timetable is malformed")?;
    require(term.slot_levels.is_empty() || amounts(&term.slot_levels, slots), "its timetable is malformed")?;
    term.history.iter().try_for_each(|history| levels::history(history, slots, &extent.sizes))?;
    let dimensions = extent.sizes.len() * rank;
    let is_whole = match &term.background {
        v3::Background::Table { per_event, independent, shares } => {
            slots == 1
                && amounts(&[*per_event, *independent], 2)
                && extent.by_mode(shares, |shares, size| amounts(shares, size))
        }
        v3::Background::Cp { constant, weights } => rank > 0 && is_number(*constant) && numbers(weights, slots * rank),
        v3::Background::Gp { constant, gp } => slots == 1 && is_number(*constant) && is_process(gp, dimensions),
        v3::Background::Extended { log_activity, gp, affinity, hours, correction } => {
            let is_correction =
                |correction: &v3::Correction| is_positive(correction.strength) && amounts(&correction.exposure, slots);
            extent.by_mode(log_activity, |logs, size| numbers(logs, size))
                && gp.as_ref().is_none_or(|gp| is_process(gp, dimensions))
                && affinity.as_ref().is_none_or(|affinity| is_affinity(affinity, &extent.sizes, rank))
                && numbers(hours, dimensions * slots)
                && correction.as_ref().is_none_or(is_correction)
        }
    };
    require(is_whole, "its background rates are malformed")?;
    require(
        term.trained_entries == extent.entries
            && [0, extent.entries].contains(&term.entry_counts.len())
            && term.entry_counts.iter().all(|&count| count >= 0.0 && count.is_finite()),
        "its model does not match its entries",
    )
}

fn is_affinity(affinity: &v3::Affinity, sizes: &[usize], rank: usize) -> bool {
    let is_nearness = |nearness: &v3::Nearness| {
        let v3::Nearness { modes: [first, second], twins, floor, itself, heights, sharpness } = nearness;
        first < second
            && sizes.get(*second) == Some(&twins.len())
            && twins.iter().flatten().all(|&twin| (twin as usize) < sizes[*first])
            && is_positive(*floor)
            && is_positive(*itself)
            && amounts(heights, heights.len())
            && amounts(sharpness, heights.len() * rank)
    };
    rank > 0
        && numbers(&affinity.products, sizes.len() * (sizes.len() - 1) / 2 * rank * rank)
        && affinity.nearness.as_ref().is_none_or(is_nearness)
}

fn is_process(gp: &v3::Gp, dimensions: usize) -> bool {
    let size = gp.alpha.len();
    dimensions > 0
        && size > 0
        && numbers(&gp.alpha, size)
        && numbers(&gp.variance_form, size.saturating_mul(size))
        && numbers(&gp.kernel.pseudo, size * dimensions)
        && amounts(&gp.kernel.precision, dimensions)
        && amounts(&[gp.kernel.sigma, gp.noise], 2)
}

fn follow_ups(term: &v3::Triggering, extent: &Extent, rank: usize) -> Result<(), Flaw> {
    // A scale or a repeat that a model does not use has a weight of 0.
    let are_logs = |logs: &[f64]| logs.iter().all(|&log| is_number(log) || log == f64::NEG_INFINITY);
    let is_transition = |mode: &v3::Transition, size: usize| {
        mode.rank == rank
            && amounts(&[mode.sharpness], 1)
            && are_logs(&mode.repeat_logits)
            && numbers(&mode.rows, size * (rank + v3::Transition::EXTRAS))
    };
    require(
        is_positive(term.window.length)
            && (1..=MAX_PARENTS).contains(&term.window.max_parents)
            && amounts(&term.masses, term.masses.len())
            && term.decays.into_iter().all(is_positive)
            && are_logs(&term.log_onsets)
            && extent.by_mode(&term.modes, is_transition),
        "its follow-ups are malformed",
    )
}

fn replies(term: &v3::Replies, extent: &Extent) -> Result<(), Flaw> {
    require(
        extent.has_roles
            && is_positive(term.window.length)
            && (1..=MAX_PARENTS).contains(&term.window.max_parents)
            && amounts(&term.masses, term.masses.len())
            && term.decays.into_iter().all(is_positive),
        "its replies are malformed",
    )
}

fn scores(fit: &v3::Fit, held_out: usize) -> Result<(), Flaw> {
    let v3::Curves { elbo, held_out: monitored, kept, count_table } = &fit.curves;
    let points = elbo.iter().chain(monitored).chain(kept).flatten();
    require(points.chain(count_table).all(|value| value.is_finite()), "its training curves are not finite")?;
    let is_evaluation = |evaluation: &v3::Evaluation| {
        let is_score = |score: &v3::Score, unscored: usize| {
            let events = score.segments.iter().try_fold(unscored, |sum, part| sum.checked_add(part.0));
            events.is_some_and(|events| events <= held_out)
                && !score.segments.is_empty()
                && score.segments.iter().all(|&(events, total)| events > 0 && is_number(total))
        };
        is_score(&evaluation.score, evaluation.unscored)
            && is_score(&evaluation.count_table, evaluation.unscored)
            && (evaluation.memory.as_ref())
                .is_none_or(|memory| is_score(&memory.recent_counts, evaluation.unscored) && is_score(&memory.all, 0))
    };
    require(fit.evaluation.as_ref().is_none_or(is_evaluation), "its score does not match its held-out events")?;
    let is_scale = |scale: &v3::FollowUpScale| is_share(scale.share) && amounts(&[scale.decay], 1);
    require(fit.follow_ups.iter().all(is_scale), "its follow-up shares are out of range")
}

fn is_positive(number: f64) -> bool {
    number > 0.0 && is_number(number)
}
