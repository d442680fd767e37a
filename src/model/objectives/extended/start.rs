//! Where the extended model starts: from the counts, so that every seed draws much the same map.

use faer::Mat;
use rand::RngExt;
use rayon::prelude::*;

use super::Extended;
use super::projection::{Directions, project};
use super::twins::Twins;
use crate::error::Result;
use crate::events::{Tally, Tensor};
use crate::math::columns::Columns;
use crate::math::lanes::LANES;
use crate::math::linear::Singular;
use crate::math::random::{Seed, normal};
use crate::math::stats::variance;
use crate::model::Objective;
use crate::model::factors::join;
use crate::progress::Progress;

const ROUNDS: usize = 12;
/// The rounds end early once no strength moves by this share.
const SETTLED: f64 = 1e-3;
/// Extra directions carried along, which speed up the subspace iteration.
const SPARE_DIRECTIONS: usize = 6;
/// A direction beyond the rank is a rival if it has this part of the last one's strength.
const RIVAL: f64 = 0.6;
const MOST_RIVALS: usize = 3;
const MAX_LINKS: usize = 3_000_000;
const MEETINGS: usize = 4000;
/// With one mode, an entity is counted against those of this many earlier events.
const PRECEDING_EVENTS: usize = 3;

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
    let links = |mode: usize| match twins {
        Some(twins) if twins.modes[1] == mode => None,
        Some(twins) if twins.modes[0] == mode => Some(Links::of_twins(events, tally, twins)),
        _ => Some(Links::new(events, tally, mode)),
    };
    // Nearness needs the two roles in one frame, so their view is not turned.
    let rivals = if twins.is_none() && rank >= 2 { MOST_RIVALS } else { 0 };
    let maps = (0..events.modes())
        .into_par_iter()
        .map(|mode| links(mode).map_or(Ok(Vec::new()), |links| correspondence(&links, rank, rivals, progress)));
    let mut maps = maps.collect::<Result<Vec<_>>>()?;
    project(&mut maps, rank, events);
    if let Some(twins) = twins {
        let [first, second] = twins.modes;
        let numbers = twins.joint_numbers(tally.entities[first].len());
        maps[second] =
            maps[first].iter().map(|all| numbers.iter().map(|&number| all[number as usize]).collect()).collect();
    }
    let mut rng = model.seed.of("factors").rng();
    for ((mode_batch, map), counts) in model.mode_batches.iter().zip(maps).zip(&tally.entities) {
        for (r, direction) in map.iter().enumerate() {
            for (entity, score) in direction[..counts.len()].iter().enumerate() {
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

/// Carries a trained model's parameters over to one that has seen more events. New entities start
/// at the prior's mean.
pub(super) fn from_narrower(model: &Extended, narrower: &Extended, trained: &[f64]) -> Vec<f64> {
    let mut parameters = blank(model);
    let old = &narrower.blocks;
    let new = &model.blocks;
    for (old, new) in old.entities.iter().zip(&new.entities) {
        parameters[new.start..][..old.len()].copy_from_slice(&trained[old.clone()]);
    }
    if let Some(twins) = &model.affinity.twins {
        let [first, second] = twins.modes;
        let [known_first, known_second] = twins.modes.map(|mode| narrower.tally.entities[mode].len());
        // An entity that takes up its first role late brings its factor along from the second.
        for [twin, entity] in twins.pairs().filter(|&[twin, entity]| twin >= known_first && entity < known_second) {
            let factor = &trained[narrower.mode_batches[second].factor_place(entity)];
            parameters[model.mode_batches[first].factor_place(twin)].copy_from_slice(factor);
        }
    }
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

/// A sparse table of counts: one mode's entities against those of all the others.
struct Links {
    shape: [usize; 2],
    cells: Vec<([u32; 2], f32)>,
}

impl Links {
    fn new(events: &Tensor, tally: &Tally, mode: usize) -> Self {
        let sizes = tally.sizes();
        let mut cells = Vec::new();
        if sizes.len() == 1 {
            for event in (1..events.len()).step_by((events.len() * PRECEDING_EVENTS).div_ceil(MAX_LINKS)) {
                let earlier = event.saturating_sub(PRECEDING_EVENTS)..event;
                cells.extend(earlier.map(|other| ([events.entities(event)[0], events.entities(other)[0]], 1.0)));
            }
            return Self { shape: [sizes[0]; 2], cells };
        }
        let stride = (tally.entries.len() * (sizes.len() - 1)).div_ceil(MAX_LINKS);
        let mut columns = 0;
        for other in (0..sizes.len()).filter(|&other| other != mode) {
            cells.extend((0..).zip(tally.entries.iter()).step_by(stride).map(|(entry, &count)| {
                let entities = events.entries.get(entry);
                ([entities[mode], columns as u32 + entities[other]], count as f32)
            }));
            columns += sizes[other];
        }
        Self { shape: [sizes[mode], columns], cells }
    }

    /// Two modes with the same entities as one: each entity against the others that it meets in either role.
    fn of_twins(events: &Tensor, tally: &Tally, twins: &Twins) -> Self {
        let sizes = tally.sizes();
        let [first, second] = twins.modes;
        let numbers = twins.joint_numbers(sizes[first]);
        let rows = sizes[first] + sizes[second] - twins.pairs().count();
        let stride = (2 * tally.entries.len() * (sizes.len() - 1)).div_ceil(MAX_LINKS);
        let mut cells = Vec::new();
        for (entry, &count) in (0..).zip(tally.entries.iter()).step_by(stride) {
            let entities = events.entries.get(entry);
            let [a, b] = [entities[first], numbers[entities[second] as usize]];
            // By the root, so that a few pairs with very many events do not each take a direction.
            let count = (count as f32).sqrt();
            cells.extend([([a, b], count), ([b, a], count)].into_iter().filter(|_| a != b));
            let mut columns = rows as u32;
            for other in (0..sizes.len()).filter(|other| !twins.modes.contains(other)) {
                cells.extend([a, b].map(|row| ([row, columns + entities[other]], count)));
                columns += sizes[other] as u32;
            }
        }
        Self { shape: [rows, rows + sizes.iter().sum::<usize>() - sizes[first] - sizes[second]], cells }
    }

    fn margin(&self, side: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.shape[side]];
        self.cells.iter().for_each(|(at, count)| sums[at[side] as usize] += f64::from(*count));
        sums
    }
}

/// The row scores of a correspondence analysis, direction after direction. Margins are padded by
/// their mean, so that rare entities do not take over the leading directions. Up to so many `rivals` follow the first `rank`.
fn correspondence(links: &Links, rank: usize, rivals: usize, progress: &Progress) -> Result<Directions> {
    let margins = [links.margin(0), links.margin(1)];
    let total: f64 = margins[0].iter().sum();
    if total == 0.0 {
        return Ok(vec![vec![0.0; links.shape[0]]; rank]);
    }
    let scales = margins.each_ref().map(|margin| {
        margin.iter().map(|sum| (sum + total / margin.len() as f64).sqrt().recip()).collect::<Vec<f64>>()
    });
    // Multiplies by the table of standardised residuals, or by its transpose.
    let apply = |from: usize, vectors: &Mat<f64>| {
        let to = 1 - from;
        let mut product = Mat::zeros(links.shape[to], vectors.ncols());
        // Eight columns at a time in single precision, since the time goes on fetching rows.
        for first in (0..vectors.ncols()).step_by(LANES) {
            let columns = first..vectors.ncols().min(first + LANES);
            let entry = |i, j| if columns.contains(&j) { (vectors[(i, j)] * scales[from][i]) as f32 } else { 0.0 };
            let scaled: Vec<[f32; LANES]> =
                (0..vectors.nrows()).map(|i| std::array::from_fn(|j| entry(i, first + j))).collect();
            let mut sums = vec![[0.0; LANES]; links.shape[to]];
            for (at, count) in &links.cells {
                let sum = &mut sums[at[to] as usize];
                let row = scaled[at[from] as usize];
                *sum = std::array::from_fn(|j| sum[j] + count * row[j]);
            }
            for (lane, j) in columns.enumerate() {
                let mean =
                    margins[from].iter().zip(&scaled).map(|(m, row)| m * f64::from(row[lane])).sum::<f64>() / total;
                for (i, sum) in sums.iter().enumerate() {
                    product[(i, j)] = (f64::from(sum[lane]) - margins[to][i] * mean) * scales[to][i];
                }
            }
        }
        product
    };
    let rows = links.shape[0];
    let mut rng = Seed::new(0).of("correspondence").rng();
    let mut basis = Mat::from_fn(rows, rows.min(rank + SPARE_DIRECTIONS), |_, _| normal(&mut rng));
    let mut strengths: Vec<f64> = Vec::new();
    for _ in 0..ROUNDS {
        progress.check()?;
        let Some(svd) = Singular::of(apply(1, &apply(0, &basis)).as_ref()) else { break };
        let has_settled =
            strengths.iter().zip(&svd.values).take(rank).all(|(old, new)| (new - old).abs() < SETTLED * new);
        let is_done = has_settled && !strengths.is_empty();
        (basis, strengths) = (svd.left, svd.values);
        if is_done {
            break;
        }
    }
    let direction = |r: usize| match strengths.get(r) {
        Some(&strength) if strength > 1e-6 => {
            let scores: Vec<f64> = (0..rows).map(|i| basis[(i, r)] * scales[0][i]).collect();
            let deviation = variance(&scores).sqrt().max(1e-12);
            let size = if r < 2 { 1.0 } else { (strength / strengths[1]).sqrt() };
            scores.iter().map(|score| size * (score / deviation).clamp(-2.0, 2.0)).collect()
        }
        _ => vec![0.0; rows],
    };
    let is_rival =
        |&r: &usize| strengths.get(r).is_some_and(|&strength| strength > RIVAL * strengths[rank - 1].max(1e-5));
    Ok((0..rank).chain((rank..rank + rivals).take_while(is_rival)).map(direction).collect())
}
