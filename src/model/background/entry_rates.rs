//! Each entry's own part of the background, in each slot of time.

use faer::MatRef;

use super::affinity::Affinity;
use super::correction::Correction;
use crate::math::columns::Columns;
use crate::math::lanes::exp_in_place;
use crate::math::linear::multiply;
use crate::model::factors::{Factors, join};
use crate::model::gp::{Gp, Points};

#[derive(Debug, Clone)]
pub(crate) enum EntryRates {
    /// `per_event · (the entry's events) + independent · Π_k share_k`
    Table { per_event: f64, independent: f64, shares: Vec<Vec<f64>> },
    /// `exp(constant + Σ_r w_r Π_k u_kr)`, with the weights `w` of each slot one after another.
    Cp { constant: f64, weights: Vec<f64> },
    /// `E exp(constant + f(x))`
    Gp { constant: f64, gp: Gp },
    /// `η · Π_k π_k · affinity · E exp(f(x) + xᵀ W φ)`, where `hours` is `W φ` for each slot in turn.
    Extended {
        log_activity: Vec<Vec<f64>>,
        gp: Option<Gp>,
        affinity: Option<Affinity>,
        hours: Vec<f64>,
        correction: Option<Correction>,
    },
}

/// A batch of entries, whose rates in each slot are wanted.
#[derive(Default)]
pub(in crate::model) struct EntryBatch {
    /// The entities of each entry in turn.
    pub rows: Vec<u32>,
    /// Each entry's background events in training.
    pub counts: Vec<f64>,
    /// Entries × slots, after it is filled.
    pub rates: Columns,
    points: Points,
    work: Columns,
    scales: Vec<f64>,
}

impl EntryBatch {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.counts.clear();
    }

    pub fn push(&mut self, entities: &[u32], count: f64) {
        self.rows.extend_from_slice(entities);
        self.counts.push(count);
    }
}

impl EntryRates {
    /// Roughly how an entity's rates compare with others', for sampling combinations.
    pub fn prominence(&self, mode: usize, entity: usize) -> f64 {
        match self {
            Self::Table { shares, .. } => shares[mode][entity],
            Self::Extended { log_activity, .. } => log_activity[mode][entity].exp(),
            Self::Cp { .. } | Self::Gp { .. } => 1.0,
        }
    }

    /// The rates before any correction.
    pub(super) fn fill(&self, factors: &[Factors], slots: usize, batch: &mut EntryBatch) {
        let EntryBatch { rows, counts, rates, points, work, scales } = batch;
        let entries = rows.chunks_exact(factors.len());
        rates.reshape(counts.len(), slots);
        match self {
            Self::Table { per_event, independent, shares } => {
                for (i, entities) in entries.enumerate() {
                    let product: f64 = shares.iter().zip(entities).map(|(shares, &id)| shares[id as usize]).product();
                    rates[(i, 0)] = per_event * counts[i] + independent * product;
                }
            }
            Self::Cp { constant, weights } => {
                for (i, entities) in entries.enumerate() {
                    let product =
                        |r: usize| factors.iter().zip(entities).map(move |(mode, &id)| mode.of(id as usize)[r]);
                    for (slot, weights) in weights.chunks_exact(factors[0].rank()).enumerate() {
                        let terms = weights.iter().enumerate().map(|(r, weight)| weight * product(r).product::<f64>());
                        rates[(i, slot)] = (constant + terms.sum::<f64>()).exp();
                    }
                }
            }
            Self::Gp { constant, gp } => {
                join(factors, entries, &mut points.x);
                points.predict(Some(gp));
                (0..counts.len()).for_each(|i| rates[(i, 0)] = (constant + points.log_expectation(i)).exp());
            }
            Self::Extended { log_activity, gp, affinity, hours, .. } => {
                join(factors, entries.clone(), &mut points.x);
                points.predict(gp.as_ref());
                hourly_shape(&points.x, hours, slots, rates);
                scales.clear();
                scales.extend(entries.enumerate().map(|(i, entities)| {
                    let activity = log_activity.iter().zip(entities).map(|(mode, &id)| mode[id as usize]);
                    activity.sum::<f64>() + points.log_expectation(i)
                }));
                affinity.iter().for_each(|affinity| affinity.add_logs(factors, rows, &points.x, work, scales));
                exp_in_place(scales);
                rates.scale_rows(scales);
            }
        }
    }
}

/// Writes `exp(xᵀ W φ)` (points × slots) into `shape`.
pub(in crate::model) fn hourly_shape(x: &Columns, hours: &[f64], slots: usize, shape: &mut Columns) {
    shape.reshape(x.rows(), slots);
    multiply(shape.matrix_mut(), x.matrix(), MatRef::from_column_major_slice(hours, x.width(), slots));
    exp_in_place(shape.numbers_mut());
}
