//! The entries from which a step estimates the background's integral.
//!
//! Where most events lie in a few of the combinations, such as trips between stations that are near,
//! entries drawn by their entities' shares seldom hit them, and the estimate is wild. So every other one
//! is the entry of an event of the batch, and each counts by its chance under that mixture.

use std::ops::Range;

use super::batch_size;
use super::mode_batch::ModeBatch;
use crate::events::{MAX_MODES, Tally, Tensor};

/// How many of the sampled entries of a log are drawn by shares. They take the odd places.
pub(super) fn drawn_by_shares(events: &Tensor) -> usize {
    batch_size(events.len()) / events.modes().min(2)
}

/// The entries in the even places.
pub(super) struct MixedIn(Vec<u32>);

impl MixedIn {
    /// Puts an entry of the batch's events before each one that the `modes` have drawn.
    pub fn new(modes: &mut [ModeBatch], events: &Tensor, runs: &[Range<usize>], step: usize) -> Self {
        let size = batch_size(events.len());
        let batch: Vec<usize> = runs.iter().cloned().flatten().collect();
        let entry = |pair: usize| events.entry()[batch[(2 * pair * batch.len() / size + step) % batch.len()]];
        let entries: Vec<u32> = (0..size - drawn_by_shares(events)).map(entry).collect();
        for (index, mode) in modes.iter_mut().enumerate().filter(|_| !entries.is_empty()) {
            let pair = |(&entry, &drawn): (&u32, &usize)| [mode.row(events.entries.get(entry)[index]), drawn];
            mode.sampled = entries.iter().zip(&mode.sampled).map(pair).collect::<Vec<_>>().into_flattened();
        }
        Self(entries)
    }

    /// The log of the chance with which the entry in a `place`, which has these `rows`, was sampled.
    pub fn log_chance(&self, place: usize, modes: &[ModeBatch], rows: &[usize], events: &Tensor, tally: &Tally) -> f64 {
        let by_shares: f64 = modes.iter().zip(rows).map(|(mode, &row)| mode.log_share(row)).sum();
        if self.0.is_empty() {
            return by_shares;
        }
        let entities = &mut [0; MAX_MODES][..modes.len()];
        entities.iter_mut().zip(modes).zip(rows).for_each(|((entity, mode), &row)| *entity = mode.entity(row));
        let entry = if place.is_multiple_of(2) { Some(self.0[place / 2]) } else { events.entries.find(entities) };
        match entry.and_then(|entry| tally.entries.get(entry as usize)) {
            Some(&count) => by_shares.exp().midpoint(f64::from(count) / tally.events as f64).ln(),
            None => by_shares - std::f64::consts::LN_2,
        }
    }
}
