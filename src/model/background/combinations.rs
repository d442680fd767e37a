//! Sums over the entries of a selection, at a cost that does not follow the number of combinations.

use rayon::prelude::*;
use std::ops::Range;

use super::{Background, EntryBatch};
use crate::error::Result;
use crate::events::{Entries, MAX_MODES};
use crate::math::random::{Categorical, Seed};
use crate::model::{Precision, Scope, Support};
use crate::progress::Progress;

/// Up to this many combinations are all visited.
pub(super) const EXACT_GRID: usize = 250_000;
const QUICK_GRID: usize = 10_000;
const BATCH: usize = 256;
const FOLDED_PARTS: usize = 4;

/// Weighted entries that stand for all those of a selection.
pub(super) struct Combinations<'a> {
    background: &'a Background,
    entries: &'a Entries,
    /// Entries with events. From `thinned_from` on, each stands for `thinning` of them.
    listed: Vec<u32>,
    thinned_from: usize,
    thinning: usize,
    /// The selected entities of each mode.
    members: Vec<Vec<u32>>,
    /// How many combinations are visited besides the listed ones: all in turn or, with samplers, a sample.
    visited: usize,
    samplers: Option<Vec<Categorical>>,
}

impl<'a> Combinations<'a> {
    pub fn new(background: &'a Background, scope: Scope<'a>) -> Self {
        let Scope { events, selection, support, precision } = scope;
        let entries = &*events.entries;
        let most = if precision == Precision::Full { EXACT_GRID } else { QUICK_GRID };
        let members: Vec<Vec<u32>> = background
            .factors
            .iter()
            .enumerate()
            .map(|(mode, factors)| selection.members(mode, factors.entities()))
            .collect();
        let grid: f64 = members.iter().map(|members| members.len() as f64).product();
        let selected = |&entry: &u32| selection.contains(entries.get(entry));
        let (candidates, visited, samplers) = match support {
            Support::Entries(list) => (list.len(), 0, None),
            Support::All if grid <= most as f64 => (0, grid as usize, None),
            Support::All => {
                let sampler = |(mode, members): (usize, &Vec<u32>)| {
                    let prominence = |&entity: &u32| background.entry_rates.prominence(mode, entity as usize);
                    Categorical::new(members.iter().map(prominence)).guided()
                };
                (background.trained_entries, most, Some(members.iter().enumerate().map(sampler).collect()))
            }
        };
        let candidate = |index: usize| if let Support::Entries(list) = support { list[index] } else { index as u32 };
        let may_thin = samplers.is_some();
        // Entries are numbered as they first appear, so the busy ones are mostly in the part kept whole.
        let [whole, sampled] = match precision {
            Precision::Quick => [candidates.min(most), most],
            Precision::Full if may_thin && selection.is_all() && candidates > 2 * most => [most / 2; 2],
            Precision::Full => [candidates, most],
        };
        let mut listed: Vec<u32> = (0..whole).into_par_iter().map(candidate).filter(selected).collect();
        let mut thinned_from = listed.len();
        let mut thinning = (candidates - whole).div_ceil(sampled).max(1);
        listed.extend((whole..candidates).step_by(thinning).map(candidate).filter(selected));
        if may_thin && listed.len() > 2 * most {
            thinned_from = most / 2;
            thinning = (listed.len() - thinned_from).div_ceil(most / 2);
            let thinned: Vec<u32> = listed.drain(thinned_from..).step_by(thinning).collect();
            listed.extend(thinned);
        }
        Self { background, entries, listed, thinned_from, thinning, members, visited, samplers }
    }

    /// Calls `reduce` on each batch of background rates with its entries' weights, in a fixed order.
    pub fn map<T: Send>(
        &self,
        progress: &Progress,
        reduce: impl Fn(&EntryBatch, &[f64]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let total = self.listed.len() + self.visited;
        let batches = (0..total.div_ceil(BATCH)).into_par_iter();
        let each = |(batch, weights): &mut (EntryBatch, Vec<f64>), index: usize| {
            progress.check()?;
            self.gather(index * BATCH..total.min((index + 1) * BATCH), batch, weights);
            self.background.fill(batch);
            Ok(reduce(batch, weights))
        };
        batches.map_init(Default::default, each).collect()
    }

    /// Adds each batch of background rates, with its entries' weights, to one of a few sums in a fixed order.
    pub fn fold<T: Default + Send>(
        &self,
        progress: &Progress,
        add: impl Fn(&mut T, &EntryBatch, &[f64]) + Sync,
    ) -> Result<Vec<T>> {
        let total = self.listed.len() + self.visited;
        let sum = |part: usize| {
            let mut sum = T::default();
            let mut batch = EntryBatch::default();
            let mut weights = Vec::new();
            for first in (part * BATCH..total).step_by(FOLDED_PARTS * BATCH) {
                progress.check()?;
                self.gather(first..total.min(first + BATCH), &mut batch, &mut weights);
                self.background.fill(&mut batch);
                add(&mut sum, &batch, &weights);
            }
            Ok(sum)
        };
        (0..FOLDED_PARTS).into_par_iter().map(sum).collect()
    }

    fn gather(&self, items: Range<usize>, batch: &mut EntryBatch, weights: &mut Vec<f64>) {
        batch.clear();
        weights.clear();
        let mut rng = Seed::new(0).of("combinations").at(items.start).rng();
        let entities = &mut [0; MAX_MODES][..self.members.len()];
        for item in items {
            if let Some(&entry) = self.listed.get(item) {
                batch.push(self.entries.get(entry), self.background.entry_count(entry));
                weights.push(if item < self.thinned_from { 1.0 } else { self.thinning as f64 });
                continue;
            }
            let mut rest = item - self.listed.len();
            let mut weight = 1.0;
            for (mode, (entity, members)) in entities.iter_mut().zip(&self.members).enumerate() {
                if let Some(samplers) = &self.samplers {
                    *entity = members[samplers[mode].draw(&mut rng)];
                    weight *= samplers[mode].total() / self.background.entry_rates.prominence(mode, *entity as usize);
                } else {
                    *entity = members[rest % members.len()];
                    rest /= members.len();
                }
            }
            let trained =
                self.entries.find(entities).filter(|&entry| (entry as usize) < self.background.trained_entries);
            batch.push(entities, trained.map_or(0.0, |entry| self.background.entry_count(entry)));
            weights.push(match (&self.samplers, trained) {
                (None, _) => 1.0,
                (Some(_), None) => weight / self.visited as f64,
                // It is among the listed ones already.
                (Some(_), Some(_)) => 0.0,
            });
        }
    }
}
