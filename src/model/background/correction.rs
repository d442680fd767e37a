//! The entry correction `η = (a + y) / (a + e)`: what a few dimensions cannot hold of an entry's own rate.

use rayon::prelude::*;
use statrs::function::gamma::ln_gamma;

use super::combinations::{Combinations, EXACT_GRID};
use super::{Background, EntryRates};
use crate::error::Result;
use crate::events::{Selection, Tally, Tensor};
use crate::math::columns::Columns;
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
    /// Writes `η` for entries with these uncorrected `rates` and background `counts`.
    pub fn factors(&self, rates: &Columns, counts: &[f64], factors: &mut Vec<f64>) {
        rates.row_sums(&self.exposure, factors);
        factors.iter_mut().zip(counts).for_each(|(e, y)| *e = (self.strength + y) / (self.strength + *e));
    }
}

impl Background {
    /// Fits the correction of an extended background that has none yet, to its entries' background `counts`.
    pub(in crate::model) fn correct(
        &mut self,
        counts: Vec<f32>,
        events: &Tensor,
        precision: Precision,
        progress: &Progress,
    ) -> Result<()> {
        self.entry_counts = counts;
        let mut exposure = Vec::new();
        self.time_levels.exposure(&self.time_levels.durations(events.start(), events.end()), &mut exposure);

        // One number is wanted, and a sample of a very long list of entries pins it down.
        let precision = if self.trained_entries > EXACT_GRID { Precision::Quick } else { precision };
        let scope = Scope { events, selection: &Selection::all(events.modes()), support: &Support::All, precision };
        let cells = Combinations::new(self, scope).map(progress, |batch, weights| {
            let mut expected = Vec::new();
            batch.rates.row_sums(&exposure, &mut expected);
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
    let mut counts = vec![0.0; tally.entries.len()];
    events.entry().iter().zip(chances).for_each(|(&entry, chance)| counts[entry as usize] += chance);
    Ok(counts.iter().map(|&count| count as f32).collect())
}
