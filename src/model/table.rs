//! The count table: the baseline that a model has to beat.

use std::sync::Arc;

use super::background::{Background, EntryRates, TimeLevels};
use super::{Factors, FittedModel, Support};
use crate::events::{Tally, Tensor};
use crate::math::stats::peak;

/// A constant rate for each entry: a blend of its own share of the events and the product of its
/// entities' shares, weighted as best foretells the last fifth of `events` from the rest.
pub(crate) fn count_table(events: &Tensor, tally: &Tally) -> FittedModel {
    let boundary = events.len() - events.len() / 5;
    let early = events.slice(0..boundary).tally();
    let (late, sizes) = (events.slice(boundary..events.len()), early.sizes());
    let early_shares = shares(&early);
    let forecasts: Vec<(f64, f64)> = (0..late.len())
        .step_by(late.len().div_ceil(200_000).max(1))
        .filter(|&event| late.entities(event).iter().zip(&sizes).all(|(&id, &size)| (id as usize) < size))
        .map(|event| {
            let own = early.entries.get(late.entry()[event] as usize).map_or(0.0, |&n| f64::from(n) / boundary as f64);
            (own, early_shares.iter().zip(late.entities(event)).map(|(shares, &id)| shares[id as usize]).product())
        })
        .collect();
    // The search never reaches 1, so no combination gets a rate of 0.
    let own_weight =
        peak(0.0, 1.0, |w| forecasts.iter().map(|(own, product)| (w * own + (1.0 - w) * product).ln()).sum());

    let factors: Arc<[Factors]> = tally.sizes().into_iter().map(Factors::none).collect();
    FittedModel::new(events.schema.clone(), factors.clone(), Support::All).with(Background {
        factors,
        entry_rates: EntryRates::Table {
            per_event: own_weight / events.observed_span(),
            independent: (1.0 - own_weight) * events.len() as f64 / events.observed_span(),
            shares: shares(tally),
        },
        time_levels: TimeLevels::constant(),
        slot_levels: Vec::new(),
        levels: None,
        trained_entries: tally.entries.len(),
        entry_counts: Arc::new(tally.entries.iter().map(|&count| count as f32).collect()),
    })
}

fn shares(tally: &Tally) -> Vec<Vec<f64>> {
    tally.entities.iter().map(|counts| counts.iter().map(|&n| f64::from(n) / tally.events as f64).collect()).collect()
}
