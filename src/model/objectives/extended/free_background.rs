//! The least share of follow-ups that fits: what is left to them if the background may move from block to block.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::decoys::{BLOCK, Block};
use crate::events::Tensor;
use crate::math::staircase::Staircase;
use crate::model::background::EntityLevels;
use crate::model::triggering::SCALES;

/// In each mode, so many of the busiest entities get blocks of their own. The others share theirs.
const MOST_ENTITIES: usize = 64;
const MOST_ROUNDS: usize = 200;
/// EM ends with a round that moves the share by less than this.
const SETTLED: f64 = 2e-4;

/// The fitted rate at the events of some blocks.
pub(super) struct FittedRates<'a> {
    pub events: &'a Tensor,
    pub levels: &'a EntityLevels,
    pub blocks: Vec<Block>,
    /// Each event's chances of being background, and of following at each scale.
    pub chances: Vec<(f64, [f64; SCALES])>,
    /// The follow-ups that each scale expects.
    pub children: [f64; SCALES],
}

/// The block of each event, and the background's integral in each block.
struct Partition {
    block_of: Vec<usize>,
    integrals: Vec<f64>,
}

impl FittedRates<'_> {
    /// A storm at a few sites passes for follow-ups even if the whole log's level is free, so each mode has a try too.
    pub fn least_share(&self) -> f64 {
        if self.children.iter().sum::<f64>() <= 0.0 {
            return 0.0;
        }
        let partition = |mode: usize| if mode < self.events.modes() { self.by_entity(mode) } else { self.by_time() };
        let shares = (0..=self.events.modes()).into_par_iter().map(|mode| self.share_if_free(&partition(mode)));
        shares.reduce(|| 1.0, f64::min)
    }

    fn by_time(&self) -> Partition {
        let numbered = self.blocks.iter().enumerate();
        Partition {
            block_of: numbered.flat_map(|(number, block)| block.events.clone().map(move |_| number)).collect(),
            integrals: self.blocks.iter().map(|block| block.integral).collect(),
        }
    }

    fn by_entity(&self, mode: usize) -> Partition {
        let events = self.blocks.iter().flat_map(|block| block.events.clone());
        let entities: Vec<u32> = events.map(|event| self.events.entities(event)[mode]).collect();
        let busiest = busiest(&entities);
        let places: foldhash::HashMap<u32, usize> = busiest.iter().copied().zip(0..).collect();
        let group_of: Vec<usize> =
            entities.iter().map(|entity| *places.get(entity).unwrap_or(&busiest.len())).collect();
        let levels: Vec<_> = busiest.iter().map(|&entity| self.levels.of(mode, entity)).chain([None]).collect();
        let mut backgrounds = vec![0.0; levels.len()];
        group_of.iter().zip(&self.chances).for_each(|(&group, chances)| backgrounds[group] += chances.0);

        // Each group's open block, which closes at the end of one of the whole log's once it is full.
        let mut open: Vec<usize> = (0..levels.len()).collect();
        let mut owners = open.clone();
        let mut filled = vec![0; levels.len()];
        let mut partition = Partition { block_of: Vec::new(), integrals: vec![0.0; levels.len()] };
        let mut to_come = vec![0; levels.len()];
        group_of.iter().for_each(|&group| to_come[group] += 1);
        for block in &self.blocks {
            let shares: Vec<f64> =
                backgrounds.iter().zip(&levels).map(|(count, &level)| count * mean(level, block.span)).collect();
            let per_share = block.integral / shares.iter().sum::<f64>().max(1e-300);
            open.iter().zip(shares).for_each(|(&open, share)| partition.integrals[open] += share * per_share);
            for &group in &group_of[partition.block_of.len()..][..block.events.len()] {
                partition.block_of.push(open[group]);
                filled[group] += 1;
                to_come[group] -= 1;
            }
            for group in 0..levels.len() {
                if filled[group] >= BLOCK && to_come[group] >= BLOCK / 2 {
                    (open[group], filled[group]) = (owners.len(), 0);
                    owners.push(group);
                    partition.integrals.push(0.0);
                }
            }
        }
        // The model expects of each entity the background that it has, which those shares give only roughly.
        let mut expected = vec![1e-300; levels.len()];
        owners.iter().zip(&partition.integrals).for_each(|(&group, integral)| expected[group] += integral);
        for (integral, &group) in partition.integrals.iter_mut().zip(&owners) {
            *integral = (*integral * backgrounds[group] / expected[group]).max(1e-9);
        }
        partition
    }

    /// EM, over a factor for each block's background and one for each scale.
    fn share_if_free(&self, Partition { block_of, integrals }: &Partition) -> f64 {
        let mut levels = vec![1.0; integrals.len()];
        let mut factors = [1.0; SCALES];
        let mut share = f64::INFINITY;
        for round in 0..MOST_ROUNDS {
            let mut backgrounds = vec![0.0; integrals.len()];
            let mut follow_ups = [0.0; SCALES];
            for ((background, scales), &block) in self.chances.iter().zip(block_of) {
                let scales: [f64; SCALES] = std::array::from_fn(|scale| factors[scale] * scales[scale]);
                let background = levels[block] * background;
                let per_total = (background + scales.iter().sum::<f64>()).max(1e-300).recip();
                backgrounds[block] += background * per_total;
                follow_ups = std::array::from_fn(|scale| follow_ups[scale] + scales[scale] * per_total);
            }
            levels = backgrounds.iter().zip(integrals).map(|(count, integral)| (count / integral).max(1e-12)).collect();
            factors = std::array::from_fn(|scale| follow_ups[scale] / self.children[scale].max(1e-300));
            let former = std::mem::replace(&mut share, follow_ups.iter().sum::<f64>() / self.chances.len() as f64);
            // The share moves only once the levels have.
            if round >= 5 && (former - share).abs() < SETTLED {
                break;
            }
        }
        share
    }
}

/// The entities that can fill two blocks, busiest first.
fn busiest(entities: &[u32]) -> Vec<u32> {
    let mut counts = foldhash::HashMap::<u32, usize>::default();
    entities.iter().for_each(|&entity| *counts.entry(entity).or_default() += 1);
    let mut busy: Vec<(u32, usize)> = counts.into_iter().filter(|&(_, count)| count >= 2 * BLOCK).collect();
    busy.sort_by_key(|&(entity, count)| (Reverse(count), entity));
    busy.into_iter().take(MOST_ENTITIES).map(|(entity, _)| entity).collect()
}

fn mean(level: Option<&Staircase>, [from, to]: [f64; 2]) -> f64 {
    match level {
        Some(level) if to > from => level.integral([from, to], |time| time) / (to - from),
        Some(level) => level.at(to),
        None => 1.0,
    }
}
