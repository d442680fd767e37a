//! The events that the model takes from a table of counts.

use rand::RngExt;

use super::{Role, RowHasher, Rows};
use crate::math::random::Seed;

/// A table that counts more events than this, and more than it has rows, is sampled.
const MOST_EVENTS: usize = 1_000_000;

/// How many of the table's events one of the model's stands for: 1 for whole counts that are not too many. It is a
/// power of 2, so that it seldom changes as a log grows.
pub(super) fn weight(rows: &Rows) -> f64 {
    let (total, filled) = (rows.total(), rows.with_events());
    let most = MOST_EVENTS.max(filled) as f64;
    if total > most {
        (total / most).log2().ceil().exp2()
    } else {
        // Counts below 1 would otherwise give hardly any event.
        (total / filled as f64).log2().floor().exp2().clamp(f64::EPSILON, 1.0)
    }
}

/// Each event's row. A row's count over `weight` is rounded up or down at random, with that mean. The draw is seeded
/// by the row itself, so that it stays as other rows come.
pub(super) fn event_rows(rows: &Rows, weight: f64) -> Vec<u32> {
    let labels = RowHasher::new(rows, |column| column.role == Role::Mode);
    let mut events = Vec::new();
    for row in 0..rows.len() {
        let share = rows.count(row) / weight;
        let draw = || Seed::new(labels.row(row) ^ rows.times[row].to_bits()).rng().random::<f64>();
        let rounds_up = share.fract() > 0.0 && draw() < share.fract();
        events.resize(events.len() + share as usize + usize::from(rounds_up), row as u32);
    }
    events
}
