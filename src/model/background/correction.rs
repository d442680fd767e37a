//! The entry correction `η = (a + y) / (a + e)`: what a few dimensions cannot hold of an entry's own rate.

use rayon::prelude::*;
use statrs::function::gamma::ln_gamma;

use super::combinations::{Combinations, EXACT_GRID};
use super::{Background, EntryRates, Exposure};
use crate::error::Result;
use crate::events::{Selection, Tally, Tensor};

use crate::math::stats::peak;
use crate::model::{FittedModel, Precision, Scope, Support, sample_runs};
use crate::progress::Progress;

#[derive(Debug, Clone)]
pub(crate) struct Correction {
    /// `a`: how many expected events it takes before an entry's own count outweighs the model.
    pub strength: f64,
    /// The training period's exposure in each slot, which turns rates into the expected count `e`.
    pub exposure: Vec<f64>,
}

impl Correction {
    /// `η` for entries with these uncorrected `expected` counts, and these background `counts`.
    pub fn factors(&self, expected: &[f64], counts: &[f64]) -> Vec<f64> {
        expected.iter().zip(counts).map(|(e, y)| (self.strength + y) / (self.strength + e)).collect()
    }
}

impl Background {
    /// The factor on an entry's rate if one of its events, which counts for `chance`, is left out of the correction.
    pub(in crate::model) fn without_one(&self, entry: u32, chance: f64) -> f64 {
        let EntryRates::Extended { correction: Some(Correction { strength, .. }), .. } = &self.entry_rates else {
            return 1.0;
        };
        let count = self.entry_count(entry);
        (strength + (count - chance).max(0.0)) / (strength + count)
    }

    /// Fits the correction of an extended background that has none yet, to its entries' background `counts`.
    pub(in crate::model) fn correct(
        &mut self,
        counts: Vec<f32>,
        events: &Tensor,
        precision: Precision,
        progress: &Progress,
    ) -> Result<()> {
        self.entry_counts = counts.into();
        let exposure = Exposure::new(&self.time_levels).between([events.start(), events.end()]);

        // One number is wanted, and a sample of a very long list of entries pins it down.
        let precision = if self.trained_entries > EXACT_GRID { Precision::Quick } else { precision };
        let scope = Scope { events, selection: &Selection::all(events.modes()), support: &Support::All, precision };
        let cells = Combinations::new(self, scope).map(progress, |batch, weights| {
            let expected = self.uncorrected_counts(batch, &exposure);
            (0..weights.len()).map(|i| [weights[i], batch.counts[i], expected[i]]).collect::<Vec<_>>()
        })?;
        let negative_binomial = |log_strength: f64| {
            let a = log_strength.exp();
            let ln_gamma_a = ln_gamma(log_strength.exp());
            let cell = |&[weight, y, e]: &[f64; 3]| {
                let arrangements = if y > 0.0 { ln_gamma(a + y) - ln_gamma_a } else { 0.0 };
                weight * (arrangements - y * log_strength - (a + y) * (e / a).ln_1p())
            };
            cells.par_iter().map(|batch| batch.iter().map(cell).sum()).collect::<Vec<f64>>().iter().sum()
        };
        let strength = peak(0.01f64.ln(), 1000f64.ln(), negative_binomial).exp();
        if let EntryRates::Extended { correction, .. } = &mut self.entry_rates {
            *correction = Some(Correction { strength, exposure });
        }
        Ok(())
    }
}

/// The events of each entry that the E step gives to the background. The quick form takes the same
/// share of every entry.
pub(in crate::model) fn background_counts(
    model: &FittedModel,
    events: &Tensor,
    tally: &Tally,
    precision: Precision,
    progress: &Progress,
) -> Result<Vec<f32>> {
    let runs = sample_runs(0..events.len(), if precision == Precision::Full { usize::MAX } else { 1024 });
    let chances = model.causes(events, &runs, progress, |chances: &mut Vec<f32>, causes| {
        chances.push((causes.background / causes.total()) as f32);
    })?;
    let chances = chances.iter().flatten().map(|&chance| f64::from(chance));
    if precision == Precision::Quick {
        let share = chances.clone().sum::<f64>() / chances.count() as f64;
        return Ok(tally.entries.iter().map(|&count| (f64::from(count) * share) as f32).collect());
    }
    Ok(counts_by_entry(events, chances))
}

/// The sum of the `chances` of each entry's events.
pub(in crate::model) fn counts_by_entry(events: &Tensor, chances: impl Iterator<Item = f64>) -> Vec<f32> {
    let mut counts = vec![0.0; events.entry().iter().max().map_or(0, |&last| last as usize + 1)];
    events.entry().iter().zip(chances).for_each(|(&entry, chance)| counts[entry as usize] += chance);
    counts.iter().map(|&count| count as f32).collect()
}
