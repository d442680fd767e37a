//! Which kept columns the clusters agree with. The model never saw them, so this is a check of the map.

use foldhash::HashMap;
use rand::seq::SliceRandom;
use serde::Serialize;

use super::{Places, Values, kept};
use crate::analysis::clusters::Clusters;
use crate::events::{Column, EventLog};
use crate::math::random::Seed;
use crate::math::stats::median;
use crate::text;

/// The chance that any column is named where none has to do with the clusters.
const FALSE_ALARMS: f64 = 0.02;
const LEAST_SHARE: f64 = 0.1;
const MOST_ENTITIES: usize = 2000;
/// A column of text is an entity's own if its commonest value goes this far from chance to all of its events.
const LEAST_PURITY: f64 = 0.5;

/// A kept column that differs between a mode's clusters by more than chance would give.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The column's name. Latitude and longitude count as one, and both are named.
    pub columns: Vec<String>,
    /// The part of the column's variation from event to event that the clusters account for, from 0 to 1.
    /// For latitude and longitude, it is that from entity to entity.
    pub share: f64,
    /// The agreement in a sentence.
    pub summary: String,
}

/// Each tested entity's value as a sparse vector: one 1 for a text, and a rank for each number.
type Vectors = Vec<(u8, Vec<(usize, f64)>)>;

impl Agreement {
    /// The closest first.
    pub(crate) fn all(log: &EventLog, mode: usize, clusters: &Clusters) -> Vec<Self> {
        let placed: Vec<usize> =
            (0..clusters.of_entity.len()).filter(|&entity| clusters.counts[entity] >= clusters.rare_below).collect();
        let placed: Vec<usize> = placed.iter().copied().step_by(placed.len().div_ceil(MOST_ENTITIES).max(1)).collect();
        let of = |entity: usize| clusters.of_entity[entity];
        let places = Places::find(log, mode);
        let mut candidates: Vec<(Vec<usize>, Vectors)> = Vec::new();
        if let Some(Places { columns, points }) = &places {
            let known = placed.iter().filter_map(|&entity| Some((of(entity), points[entity]?)));
            candidates.push((columns.to_vec(), ranked(known.collect())));
        }
        for (index, column) in log.kept.columns.iter().enumerate() {
            let vectors = match kept(log, mode, column) {
                _ if places.as_ref().is_some_and(|places| places.columns.contains(&index)) => continue,
                Values::Numbers(means) => {
                    ranked(placed.iter().filter_map(|&entity| Some((of(entity), [means[entity]?]))).collect())
                }
                Values::Texts(commonest) if is_own(log, mode, column, &commonest, &placed) => {
                    let one = |&entity: &usize| Some((of(entity), vec![(commonest[entity]?.0 as usize, 1.0)]));
                    placed.iter().filter_map(one).collect()
                }
                Values::Texts(_) => continue,
            };
            candidates.push((vec![index], vectors));
        }
        let shuffles = (candidates.len() as f64 / FALSE_ALARMS) as usize;
        let agreement = |(columns, vectors): (Vec<usize>, Vectors)| {
            let between_entities = beyond_chance(&vectors, shuffles).filter(|&share| share >= LEAST_SHARE)?;
            let share = match columns[..] {
                [column] => by_event(log, mode, &log.kept.columns[column], clusters),
                _ => between_entities,
            };
            (share >= LEAST_SHARE).then_some(())?;
            let columns: Vec<String> = columns.into_iter().map(|index| log.rows.others()[index].name.clone()).collect();
            let names: Vec<_> = columns.iter().map(|name| format!("“{}”", text::shortened(name, 32))).collect();
            let summary = format!(
                "The clusters of “{}” agree with {}, which the model never saw: they account for {} of how {}.",
                text::shortened(&log.modes[mode].name, 32),
                names.join(" and "),
                text::percent(share),
                if names.len() > 1 { "the places vary" } else { "it varies" },
            );
            Some(Self { columns, share, summary })
        };
        let mut found: Vec<Self> = candidates.into_iter().filter_map(agreement).collect();
        found.sort_by(|a, b| b.share.total_cmp(&a.share));
        found
    }
}

/// The share of the variance of a column's cells that lies between the clusters. For text, Goodman and Kruskal's tau.
fn by_event(log: &EventLog, mode: usize, column: &Column, clusters: &Clusters) -> f64 {
    let numbers = column.numbers();
    let middle = median(numbers.iter().flatten().flatten().copied());
    let vector = |(entity, &id): (usize, &u32)| {
        let cell = match &numbers {
            Some(numbers) => (0, numbers[id as usize]? - middle),
            None => (!column.values[id as usize].is_empty()).then_some((id as usize, 1.0))?,
        };
        Some((*clusters.of_entity.get(entity)?, cell))
    };
    let cells = || super::entities(log, mode).zip(&column.ids).filter_map(vector);
    let all = explained(cells().map(|(_, cell)| (0, [cell])));
    let total: f64 = cells().map(|(_, (_, value))| value * value).sum();
    ((explained(cells().map(|(cluster, cell)| (cluster, [cell]))) - all) / (total - all)).clamp(0.0, 1.0)
}

/// Otherwise the commonest value would tell only how busy an entity is: a busy one always has the log's commonest.
fn is_own(log: &EventLog, mode: usize, column: &Column, commonest: &[Option<(u32, u32)>], placed: &[usize]) -> bool {
    let mut counts = vec![0.0; column.values.len()];
    let mut given = vec![0.0; commonest.len()];
    for (entity, &id) in super::entities(log, mode).zip(&column.ids) {
        let is_given = f64::from(!column.values[id as usize].is_empty());
        counts[id as usize] += is_given;
        given[entity] += is_given;
    }
    let chance = counts.iter().copied().fold(0.0, f64::max) / counts.iter().sum::<f64>();
    let held: f64 = placed.iter().filter_map(|&entity| commonest[entity]).map(|(_, count)| f64::from(count)).sum();
    let purity = held / placed.iter().map(|&entity| given[entity]).sum::<f64>();
    purity - chance >= LEAST_PURITY * (1.0 - chance)
}

/// Ranks keep one far-off entity from deciding. Ties share their middle rank.
fn ranked<const N: usize>(entities: Vec<(u8, [f64; N])>) -> Vectors {
    let sorted: [Vec<f64>; N] = std::array::from_fn(|axis| {
        let mut values: Vec<f64> = entities.iter().map(|entity| entity.1[axis]).collect();
        values.sort_by(f64::total_cmp);
        values
    });
    let rank = |axis: usize, value: f64| {
        let below = sorted[axis].partition_point(|&other| other < value);
        (below + sorted[axis].partition_point(|&other| other <= value)) as f64 / 2.0
    };
    let vector = |values: [f64; N]| (0..N).map(|axis| (axis, rank(axis, values[axis]))).collect();
    entities.into_iter().map(|(cluster, values)| (cluster, vector(values))).collect()
}

/// The sum of squares that the groups' means account for, about zero.
fn explained(vectors: impl Iterator<Item = (u8, impl AsRef<[(usize, f64)]>)>) -> f64 {
    let mut sums = HashMap::<(u8, usize), f64>::default();
    let mut sizes = [0.0; 256];
    for (group, vector) in vectors {
        sizes[usize::from(group)] += 1.0;
        vector.as_ref().iter().for_each(|&(axis, value)| *sums.entry((group, axis)).or_default() += value);
    }
    let mut parts: Vec<f64> = sums.into_iter().map(|((group, _), sum)| sum * sum / sizes[usize::from(group)]).collect();
    // The order of a hash map must not reach the last digit.
    parts.sort_by(f64::total_cmp);
    parts.iter().sum()
}

/// The share of variance between the clusters (for text, Goodman and Kruskal's tau), adjusted for chance.
/// `None` unless it beats every one of some shuffles of the clusters.
fn beyond_chance(vectors: &Vectors, shuffles: usize) -> Option<f64> {
    let mut groups: Vec<u8> = vectors.iter().map(|vector| vector.0).collect();
    let by = |groups: &[u8]| explained(groups.iter().zip(vectors).map(|(&group, vector)| (group, &vector.1)));
    let found = by(&groups);
    let mut rng = Seed::new(0).of("agreement").rng();
    let mut by_chance = 0.0;
    for _ in 0..shuffles {
        groups.shuffle(&mut rng);
        by_chance += Some(by(&groups)).filter(|&other| other < found * (1.0 - 1e-12))? / shuffles as f64;
    }
    let total: f64 = vectors.iter().flat_map(|vector| &vector.1).map(|(_, value)| value * value).sum();
    Some(((found - by_chance) / (total - by_chance)).min(1.0))
}
