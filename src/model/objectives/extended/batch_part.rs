//! One part of a batch: its terms of the bound, and their slopes.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::affinity::{AffinityPart, AffinityState};
use super::batch_size;
use super::closing::{Closing, LONGEST_CUT_DECAY};
use super::entry_sample::MixedIn;
use super::mode_batch::ModeBatch;
use super::state::State;
use super::timing::Timing;
use crate::events::{MAX_MODES, Tally, Tensor};
use crate::math::columns::Columns;
use crate::math::lanes::{add_scaled, dot, exp_in_place};
use crate::math::linear::multiply_add;
use crate::model::background::hourly_shape;
use crate::model::gp::{Gp, GpGradient, Points};
use crate::model::triggering::SCALES;
use crate::model::triggering::{LOG_WEIGHT, PairBatch, TriggerGradient};

/// What all parts of a step read.
pub(super) struct Batch<'a> {
    pub events: &'a Tensor,
    pub tally: &'a Tally,
    pub affinity: &'a AffinityState,
    pub state: &'a State,
    pub timing: &'a Timing,
    pub closing: &'a Closing,
    pub mode_batches: &'a [ModeBatch],
    pub gp: Option<&'a Gp>,
    pub mixed_in: &'a MixedIn,
    /// How many events each one in the batch stands for.
    pub weight: f64,
}

#[derive(Default)]
pub(super) struct BatchPart {
    pub value: f64,
    /// Its rows take the background's slopes too.
    pub triggers: TriggerGradient,
    pub gp_slopes: GpGradient,
    pub affinity: AffinityPart,
    pub d_slot: Vec<f64>,
    /// The batch's weighted events in each slot.
    pub in_slot: Vec<f64>,
    pub d_exposure: Vec<f64>,
    pub d_hours: Vec<f64>,
    /// The triggered part of the integral at each scale, and minus its slope by log τ.
    pub children: [f64; SCALES],
    pub cut_off: [f64; SCALES],
    /// Each point's row in each mode.
    rows: Vec<usize>,
    /// Each point's slope by its log background, and the slot of those that are events.
    d_log_rate: Vec<f64>,
    slots: Vec<usize>,
    /// How long each event's influence lasts, and how long before the log closes.
    influences: [Vec<f64>; 2],
    points: Points,
    shape: Columns,
    scales: Vec<f64>,
    run: PairBatch,
}

impl BatchPart {
    pub fn evaluate(&mut self, batch: &Batch, runs: &[Range<usize>], sampled: Range<usize>) {
        self.reset(batch.state, batch.gp);
        self.triggers.reset(&batch.state.triggering);
        self.affinity.reset(batch.affinity);
        self.event_terms(batch, runs);
        self.background_integral(batch, sampled);
    }

    /// Zeroes all sums but the entities' rows.
    pub fn reset(&mut self, state: &State, gp: Option<&Gp>) {
        let State { exposure, hours, .. } = state;
        (self.value, self.children, self.cut_off) = Default::default();
        self.triggers.reset_shared();
        gp.iter().for_each(|gp| self.gp_slopes.reset(gp));
        for (sum, like) in self.lists().into_iter().zip([exposure, exposure, exposure, hours]) {
            sum.clear();
            sum.resize(like.len(), 0.0);
        }
    }

    fn lists(&mut self) -> [&mut Vec<f64>; 4] {
        [&mut self.d_slot, &mut self.in_slot, &mut self.d_exposure, &mut self.d_hours]
    }

    /// Adds another part's sums, but for the entities' rows.
    pub fn add(&mut self, other: &Self) {
        self.value += other.value;
        self.triggers.add_shared(&other.triggers);
        self.gp_slopes.add(&other.gp_slopes);
        let parts = [&other.d_slot, &other.in_slot, &other.d_exposure, &other.d_hours];
        self.lists().into_iter().zip(parts).for_each(|(sum, part)| add_scaled(sum, 1.0, part));
        add_scaled(&mut self.children, 1.0, &other.children);
        add_scaled(&mut self.cut_off, 1.0, &other.cut_off);
    }

    /// Each event's log normaliser, less its expected children.
    fn event_terms(&mut self, batch: &Batch, runs: &[Range<usize>]) {
        let Batch { events, weight, .. } = batch;
        let State { slot_levels, hours, triggering, .. } = batch.state;
        let times = events.times();

        self.rows.clear();
        for event in runs.iter().cloned().flatten() {
            self.rows.extend(
                batch
                    .mode_batches
                    .iter()
                    .zip(events.entities(event))
                    .map(|(mode_batch, &entity)| mode_batch.row(entity)),
            );
        }
        self.place_points(batch);
        self.points.predict_means(batch.gp);
        self.d_log_rate.clear();
        self.slots.clear();
        self.influences.iter_mut().for_each(Vec::clear);
        let dimensions = self.points.x.width();
        for run in runs {
            self.run.gather(triggering, events, run.clone(), |mode, entity| batch.mode_batches[mode].row(entity));
            for event in run.clone() {
                let point = self.slots.len();
                let (factor, slot) = batch.timing.estimate.at(events, event);
                let hourly: f64 =
                    (0..dimensions).map(|d| self.points.x[(point, d)] * hours[slot * dimensions + d]).sum();
                let log_rate = self.log_activity(batch, point) + self.points.mean(point) + hourly;
                let background = slot_levels[slot] * factor * log_rate.exp();
                let normaliser = background + self.run.rates(triggering, times, event).iter().sum::<f64>();
                self.run.backpropagate(triggering, weight / normaliser, &mut self.triggers);
                self.value += weight * normaliser.ln();

                let slope = weight * background / normaliser;
                self.points.set_slopes(point, slope, 0.0);
                self.d_slot[slot] += slope;
                self.in_slot[slot] += weight;
                self.d_log_rate.push(slope);
                self.slots.push(slot);

                let lasts = triggering.window.influence(times, event, events.observed_until(event));
                let while_open = batch.closing.next_after(times[event]).map_or(lasts, |[closes, _]| lasts.min(closes));
                self.influences[0].push(lasts);
                self.influences[1].push(while_open);
            }
            self.run.scatter(triggering, &mut self.triggers);
        }
        for (scale, (mass, decay)) in triggering.masses.iter().zip(triggering.decays).enumerate() {
            let influences = &self.influences[usize::from(decay < LONGEST_CUT_DECAY)];
            let left = &mut self.scales;
            left.clear();
            left.extend(influences.iter().map(|influence| -influence / decay));
            exp_in_place(left);
            self.children[scale] = weight * mass * left.iter().map(|left| 1.0 - left).sum::<f64>();
            self.cut_off[scale] = weight * mass * dot(left, influences) / decay;
        }
        self.value -= self.children.iter().sum::<f64>();
        self.points.backpropagate(batch.gp, &mut self.gp_slopes);
        for (point, (&slot, slope)) in self.slots.iter().zip(&self.d_log_rate).enumerate() {
            for d in 0..dimensions {
                self.points.d_x[(point, d)] += slope * hours[slot * dimensions + d];
                self.d_hours[slot * dimensions + d] += slope * self.points.x[(point, d)];
            }
        }
        self.scatter_points(batch);
    }

    /// The background's integral over all combinations, from entries drawn by their entities' shares.
    fn background_integral(&mut self, batch: &Batch, sampled: Range<usize>) {
        let State { exposure, hours, .. } = batch.state;
        self.rows.clear();
        self.rows.extend(
            sampled
                .clone()
                .flat_map(|entry| batch.mode_batches.iter().map(move |mode_batch| mode_batch.sampled[entry])),
        );
        self.place_points(batch);
        self.points.predict(batch.gp);
        let dimensions = self.points.x.width();
        let slots = exposure.len();
        hourly_shape(&self.points.x, hours, slots, &mut self.shape);
        self.shape.row_sums(exposure, &mut self.d_log_rate);
        self.scales.clear();
        for (point, rows) in self.rows.chunks_exact(batch.mode_batches.len()).enumerate() {
            let log_chance =
                batch.mixed_in.log_chance(sampled.start + point, batch.mode_batches, rows, batch.events, batch.tally);
            let log_scale = self.log_activity(batch, point) - log_chance + self.points.log_expectation(point);
            let entities = &mut [0; MAX_MODES][..rows.len()];
            for ((entity, mode_batch), &row) in entities.iter_mut().zip(batch.mode_batches).zip(rows) {
                *entity = mode_batch.entity(row);
            }
            let mean_level = batch.timing.estimate.history.entities.mean(entities);
            self.scales.push(-mean_level * log_scale.exp() / batch_size(batch.events.len()) as f64);
            self.d_log_rate[point] *= self.scales[point];
            self.points.set_slopes(point, 0.0, self.d_log_rate[point]);
        }
        self.value += self.d_log_rate.iter().sum::<f64>();

        self.points.backpropagate(batch.gp, &mut self.gp_slopes);
        for (slot, exposure) in exposure.iter().enumerate() {
            self.d_exposure[slot] += dot(self.shape.column(slot), &self.scales);
            self.shape.column_mut(slot).iter_mut().for_each(|shape| *shape *= exposure);
        }
        self.shape.scale_rows(&self.scales);
        let hours = MatRef::from_column_major_slice(hours, dimensions, slots);
        multiply_add(self.points.d_x.matrix_mut(), self.shape.matrix(), hours.transpose());
        let d_hours = MatMut::from_column_major_slice_mut(&mut self.d_hours, dimensions, slots);
        multiply_add(d_hours, self.points.x.matrix().transpose(), self.shape.matrix());
        self.scatter_points(batch);
    }

    fn place_points(&mut self, batch: &Batch) {
        let modes = &batch.state.triggering.modes;
        self.points.x.reset(self.rows.len() / modes.len(), modes.len() * modes[0].rank);
        for (point, rows) in self.rows.chunks_exact(modes.len()).enumerate() {
            for (mode, (transition, &row)) in modes.iter().zip(rows).enumerate() {
                self.points.x.set_row(point, mode * transition.rank, transition.factor(row));
            }
        }
        self.affinity.evaluate(batch.affinity, &self.points.x, &self.rows, batch.mode_batches);
    }

    /// Of a point's entities, with their affinity.
    fn log_activity(&self, batch: &Batch, point: usize) -> f64 {
        let modes = &batch.state.triggering.modes;
        let weights =
            modes.iter().zip(&self.rows[point * modes.len()..]).map(|(mode, &row)| mode.extra(row, LOG_WEIGHT));
        weights.sum::<f64>() + self.affinity.logs[point]
    }

    /// Hands the points' slopes on to their entities' rows.
    fn scatter_points(&mut self, batch: &Batch) {
        self.affinity.backpropagate(batch.affinity, &self.points.x, &self.d_log_rate, &mut self.points.d_x);
        let modes = &batch.state.triggering.modes;
        let rank = modes[0].rank;
        let width = modes[0].width();
        for (point, (rows, slope)) in self.rows.chunks_exact(modes.len()).zip(&self.d_log_rate).enumerate() {
            for (mode, (slopes, &row)) in self.triggers.rows.iter_mut().zip(rows).enumerate() {
                let slopes = &mut slopes[row * width..][..width];
                self.points.d_x.add_row_to(point, mode * rank, &mut slopes[..rank]);
                slopes[rank + LOG_WEIGHT] += slope;
            }
        }
    }
}
