//! Where the extended model starts: from the counts, so that every seed draws much the same map.

use std::sync::Arc;

use rand::RngExt;

use super::Extended;
use super::correspondence::CountMap;
use super::projection::project;
use super::twins::Twins;
use crate::error::Result;
use crate::events::numbers_among;
use crate::math::columns::Columns;
use crate::math::random::normal;
use crate::model::Objective;
use crate::model::factors::join;
use crate::progress::Progress;

const MOST_RUNNERS_UP: usize = 3;
const MEETINGS: usize = 4000;

pub(super) fn from_counts(model: &Extended, progress: &Progress) -> Result<Vec<f64>> {
    let Extended { events, tally, blocks, .. } = model;
    let mut parameters = blank(model);
    let rank = blocks.rank;
    // Follow-ups start small, since they grow readily where they exist and shrink slowly where not.
    parameters[blocks.mass_logits.clone()].fill((0.04f64 / 0.88).ln());
    let window = model.state.triggering.window.length;
    parameters[blocks.log_decays.clone()].copy_from_slice(&[4.0, 80.0, 1600.0].map(|part| (window / part).ln()));
    let Some(gp) = &model.gp else { return Ok(parameters) };

    let twins = model.affinity.twins.as_ref();
    // Nearness needs the two roles in one frame, so their view is not turned.
    let runners_up = if twins.is_none() && rank >= 2 { MOST_RUNNERS_UP } else { 0 };
    let maps = model
        .count_maps
        .clone()
        .map_or_else(|| CountMap::all(events, tally, rank, true, progress).map(Arc::from), Ok)?;
    let mut maps: Vec<_> = maps.iter().map(|map| map.leading(rank, runners_up)).collect();
    project(&mut maps, rank, events);
    let mut rng = model.seed.of("factors").rng();
    for (mode_batch, map) in model.mode_batches.iter().zip(maps) {
        for (r, direction) in map.iter().enumerate() {
            for (entity, score) in direction.iter().enumerate() {
                // The noise parts entities that the counts cannot tell apart.
                parameters[mode_batch.factor_place(entity).start + r] = score + 0.01 * normal(&mut rng);
            }
        }
    }
    let sample = (0..events.len()).step_by(events.len().div_ceil(1000));
    let mut points = Columns::default();
    join(&model.factors(&parameters), sample.map(|event| events.entities(event)), &mut points);
    gp.start(&mut parameters, &points, model.seed);
    // Squared distances grow with the rank. Kernels that did not would start at 0 everywhere, with no slope to learn from.
    let log_growth = (rank as f64 / 2.0).ln().max(0.0);
    parameters[gp.blocks.log_lengths.clone()].fill(log_growth);
    parameters[blocks.log_widths.clone()].fill(0.5 * log_growth);
    parameters[blocks.level.start] = -mean_nearness(model, &parameters).ln();
    Ok(parameters)
}

/// Over entities that meet by chance. The start packs them closer than the prior does, and a level that did not
/// allow for that would make the first slopes so large that Adam's steps stayed short for long after.
fn mean_nearness(model: &Extended, parameters: &[f64]) -> f64 {
    let Some(nearness) = model.affinity.fitted(parameters).and_then(|affinity| affinity.nearness) else { return 1.0 };
    let factors = model.factors(parameters);
    let mut rng = model.seed.of("meetings").rng();
    let meeting = |_| {
        let any_entity = |mode: usize| model.events.entities(rng.random_range(0..model.events.len()))[mode];
        nearness.mean(&factors, &(0..factors.len()).map(any_entity).collect::<Vec<_>>())
    };
    (0..MEETINGS).map(meeting).sum::<f64>() / MEETINGS as f64
}

/// Carries a trained model's parameters over to one that has seen more events. Entities are matched by their
/// labels, since late rows may have renumbered them. New ones start at the prior's mean.
pub(super) fn from_narrower<'a>(model: &'a Extended, narrower: &'a Extended, trained: &[f64]) -> Vec<f64> {
    let mut parameters = blank(model);
    let old = &narrower.blocks;
    let new = &model.blocks;
    let labels =
        |model: &'a Extended, mode: usize| &model.events.schema.modes[mode].labels[..model.tally.entities[mode].len()];
    let carry = |from: usize, to: usize, parameters: &mut [f64]| {
        let numbers = numbers_among(labels(narrower, from), labels(model, to));
        let [before, now] = [&narrower.mode_batches[from], &model.mode_batches[to]];
        for (old, new) in numbers.into_iter().enumerate().filter_map(|(old, new)| Some((old, new?))) {
            if from == to {
                parameters[now.place(new)].copy_from_slice(&trained[before.place(old)]);
            }
            parameters[now.factor_place(new)].copy_from_slice(&trained[before.factor_place(old)]);
        }
    };
    // An entity that takes up its first role late brings its factor along from the second.
    if let Some(Twins { modes: [first, second], .. }) = model.affinity.twins {
        carry(second, first, &mut parameters);
    }
    (0..new.entities.len()).rev().for_each(|mode| carry(mode, mode, &mut parameters));
    parameters[new.level.start..].copy_from_slice(&trained[old.level.start..]);
    parameters
}

/// Zeros, but for the factors' deviations. A rare entity of a large mode is visited too seldom to
/// learn that little is known of it, so it starts out unsure.
fn blank(model: &Extended) -> Vec<f64> {
    let mut parameters = vec![0.0; model.layout.len()];
    let rank = model.blocks.rank;
    for (mode_batch, counts) in model.mode_batches.iter().zip(&model.tally.entities) {
        for (entity, &count) in counts.iter().enumerate() {
            let deviation = (1.0 + f64::from(count)).sqrt().recip().max(0.1);
            parameters[mode_batch.place(entity)][rank..2 * rank].fill(deviation.ln());
        }
    }
    parameters
}
