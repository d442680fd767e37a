//! The entries from which a step estimates the background's integral.
//!
//! Where most events lie in a few of the combinations, such as trips between stations that are near,
//! entries drawn by their entities' shares seldom hit them, and the estimate is wild. So every other one
//! is the entry of an event of the batch, and each counts by its chance under that mixture.

use std::ops::Range;

use super::BATCH;
use super::mode_batch::ModeBatch;
use crate::events::{MAX_MODES, Tally, Tensor};

/// Puts entries of the batch's events in the place of half the sampled ones.
pub(super) fn mix_in_events(modes: &mut [ModeBatch], events: &Tensor, runs: &[Range<usize>], step: usize) {
    if modes.len() == 1 {
        return;
    }
    let batch: Vec<usize> = runs.iter().cloned().flatten().collect();
    for place in (0..BATCH).step_by(2) {
        let event = batch[(place * batch.len() / BATCH + step) % batch.len()];
        modes.iter_mut().zip(events.entities(event)).for_each(|(mode, &entity)| mode.sampled[place] = mode.row(entity));
    }
}

/// The log of the chance with which the entry in these `rows` was sampled.
pub(super) fn log_chance(modes: &[ModeBatch], rows: &[usize], events: &Tensor, tally: &Tally) -> f64 {
    let by_shares: f64 = modes.iter().zip(rows).map(|(mode, &row)| mode.log_share(row)).sum();
    if modes.len() == 1 {
        return by_shares;
    }
    let entities = &mut [0; MAX_MODES][..modes.len()];
    entities.iter_mut().zip(modes).zip(rows).for_each(|((entity, mode), &row)| *entity = mode.entity(row));
    match events.entries.find(entities).and_then(|entry| tally.entries.get(entry as usize)) {
        Some(&count) => by_shares.exp().midpoint(f64::from(count) / tally.events as f64).ln(),
        None => by_shares - std::f64::consts::LN_2,
    }
}
