//! Sums over the entries of a selection, at a cost that does not follow the number of combinations.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::background::Profiles;
use super::{Effort, Intensity};
use crate::error::Result;
use crate::events::{Entries, MAX_MODES, Selection};
use crate::math::random::{Seed, Urn};
use crate::progress::Progress;

/// Up to this many combinations are all visited.
pub(super) const EXACT_GRID: usize = 250_000;
const QUICK_GRID: usize = 10_000;
const BATCH: usize = 256;

/// The entries that a sum runs over.
#[derive(Debug, Clone)]
pub(crate) enum Cover {
    /// Every combination of the entities that the model knows.
    All,
    Entries(Arc<[u32]>),
}

/// Weighted entries that stand for all those of a selection.
pub(super) struct Combinations<'a> {
    intensity: &'a Intensity,
    entries: &'a Entries,
    /// Entries with events. From `thinned_from` on, each stands for `thinning` of them.
    listed: Vec<u32>,
    thinned_from: usize,
    thinning: usize,
    /// The selected entities of each mode.
    members: Vec<Vec<u32>>,
    /// How many combinations are visited besides the listed ones: all in turn or, with urns, a sample.
    visited: usize,
    urns: Option<Vec<Urn>>,
}

impl<'a> Combinations<'a> {
    pub fn new(
        intensity: &'a Intensity,
        entries: &'a Entries,
        selection: &Selection,
        cover: &Cover,
        effort: Effort,
    ) -> Self {
        let most = if effort == Effort::Exact { EXACT_GRID } else { QUICK_GRID };
        let members: Vec<Vec<u32>> = intensity
            .factors
            .iter()
            .enumerate()
            .map(|(mode, factors)| selection.members(mode, factors.entities))
            .collect();
        let grid: f64 = members.iter().map(|members| members.len() as f64).product();
        let selected = |&entry: &u32| selection.contains(entries.get(entry));
        let (candidates, visited, urns) = match cover {
            Cover::Entries(list) => (list.len(), 0, None),
            Cover::All if grid <= most as f64 => (0, grid as usize, None),
            Cover::All => {
                let urn = |(mode, members): (usize, &Vec<u32>)| {
                    Urn::new(members.iter().map(|&entity| intensity.background.prominence(mode, entity as usize)))
                };
                (intensity.trained_entries, most, Some(members.iter().enumerate().map(urn).collect()))
            }
        };
        let candidate = |index: usize| if let Cover::Entries(list) = cover { list[index] } else { index as u32 };
        // Entries are numbered as they first appear, so the busy ones are mostly in the part kept whole.
        let whole = if effort == Effort::Exact { candidates } else { candidates.min(most) };
        let mut listed: Vec<u32> = (0..whole).map(candidate).filter(selected).collect();
        let (thinned_from, thinning) = (listed.len(), (candidates - whole).div_ceil(most).max(1));
        listed.extend((whole..candidates).step_by(thinning).map(candidate).filter(selected));
        Self { intensity, entries, listed, thinned_from, thinning, members, visited, urns }
    }

    /// Calls `reduce` on each batch of background rates with its entries' weights, in a fixed order.
    pub fn map<T: Send>(&self, progress: &Progress, reduce: impl Fn(&Profiles, &[f64]) -> T + Sync) -> Result<Vec<T>> {
        let total = self.listed.len() + self.visited;
        let batches = (0..total.div_ceil(BATCH)).into_par_iter();
        let each = |(batch, weights): &mut (Profiles, Vec<f64>), index: usize| {
            progress.check()?;
            self.gather(index * BATCH..total.min((index + 1) * BATCH), batch, weights);
            self.intensity.fill(batch);
            Ok(reduce(batch, weights))
        };
        batches.map_init(Default::default, each).collect()
    }

    fn gather(&self, items: Range<usize>, batch: &mut Profiles, weights: &mut Vec<f64>) {
        batch.clear();
        weights.clear();
        let mut rng = Seed::new(0).of("combinations").at(items.start).rng();
        let entities = &mut [0; MAX_MODES][..self.members.len()];
        for item in items {
            if let Some(&entry) = self.listed.get(item) {
                batch.push(self.entries.get(entry), self.intensity.entry_count(entry));
                weights.push(if item < self.thinned_from { 1.0 } else { self.thinning as f64 });
                continue;
            }
            let (mut rest, mut weight) = (item - self.listed.len(), 1.0);
            for (mode, (entity, members)) in entities.iter_mut().zip(&self.members).enumerate() {
                if let Some(urns) = &self.urns {
                    *entity = members[urns[mode].draw(&mut rng)];
                    weight *= urns[mode].total() / self.intensity.background.prominence(mode, *entity as usize);
                } else {
                    *entity = members[rest % members.len()];
                    rest /= members.len();
                }
            }
            let trained =
                self.entries.find(entities).filter(|&entry| (entry as usize) < self.intensity.trained_entries);
            batch.push(entities, trained.map_or(0.0, |entry| self.intensity.entry_count(entry)));
            weights.push(match (&self.urns, trained) {
                (None, _) => 1.0,
                (Some(_), None) => weight / self.visited as f64,
                // It is among the listed ones already.
                (Some(_), Some(_)) => 0.0,
            });
        }
    }
}
