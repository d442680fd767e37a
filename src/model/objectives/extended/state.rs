//! The extended model's parameters, and what a step reads from them that all entities share.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::batch_part::BatchPart;
use crate::events::{Tensor, Window};
use crate::math::lanes::dot;
use crate::math::linear::{as_matrix, multiply, multiply_add};
use crate::math::stats::sigmoid;

use crate::model::objectives::rhythm::{Rhythm, smoothness_prior};
use crate::model::objectives::{Layout, standard_normal_prior};
use crate::model::triggering::Transition;
use crate::model::triggering::{SCALES, Triggering};

#[derive(Debug, Clone)]
pub(super) struct Blocks {
    pub rank: usize,
    /// For each mode and entity: its factor's means, their log deviations, and its activity `b`.
    pub entities: Vec<Range<usize>>,
    /// The log of the background's mean rate, less that of the unprovoked part of the observed rate.
    pub level: Range<usize>,
    /// The log of a factor for each slot, which offsets what the entities' own hours add to the rhythm.
    pub slot_levels: Range<usize>,
    /// `W`, dimensions × features.
    pub hours: Range<usize>,
    pub mass_logits: Range<usize>,
    pub log_decays: Range<usize>,
    /// Modes × scales.
    pub repeat_logits: Range<usize>,
    pub log_widths: Range<usize>,
}

impl Blocks {
    pub fn new(layout: &mut Layout, sizes: &[usize], rank: usize, rhythm: &Rhythm) -> Self {
        Self {
            rank,
            entities: sizes.iter().map(|size| layout.add("entities", size * (2 * rank + 1))).collect(),
            level: layout.add("level", 1),
            slot_levels: layout.add("slot levels", rhythm.features.nrows()),
            hours: layout.add("W", sizes.len() * rank * rhythm.features.ncols()),
            mass_logits: layout.add("alpha logits", SCALES),
            log_decays: layout.add("log tau", SCALES),
            repeat_logits: layout.add("rho logits", sizes.len() * SCALES),
            log_widths: layout.add("log w", sizes.len()),
        }
    }

    /// All but the entities and the Gaussian process.
    pub fn shared(&self) -> Range<usize> {
        self.level.start..self.log_widths.end
    }
}

#[derive(Debug, Clone)]
pub(super) struct State {
    observed_rate: f64,
    /// The factor on every entry's background in each slot.
    pub slot_levels: Vec<f64>,
    /// The integral of the shared level over each slot.
    pub exposure: Vec<f64>,
    /// `W φ` for each slot in turn.
    pub hours: Vec<f64>,
    pub triggering: Triggering,
}

impl State {
    pub fn new(events: &Tensor, rank: usize, window: Window, rhythm: &Rhythm) -> Self {
        Self {
            observed_rate: events.len() as f64 / events.observed_span(),
            slot_levels: Vec::new(),
            exposure: Vec::new(),
            hours: vec![0.0; events.modes() * rank * rhythm.features.nrows()],
            triggering: Triggering::new(window, vec![Transition::new(rank, 1.0); events.modes()], true),
        }
    }

    /// Roughly the share of the events that the triggering leaves to the background. The level is
    /// measured from it, so that follow-ups can shrink without waiting for it to rise.
    fn unprovoked(&self) -> f64 {
        1.0 - dot(&self.triggering.masses, &self.triggering.within_window())
    }

    /// Call this after [`State::read_triggering`].
    pub fn read_time(&mut self, blocks: &Blocks, rhythm: &Rhythm, exposure: &[f64], parameters: &[f64]) {
        let level = self.unprovoked() * self.observed_rate * parameters[blocks.level.start].exp();
        self.slot_levels = parameters[blocks.slot_levels.clone()].iter().map(|log| level * log.exp()).collect();
        self.exposure = self.slot_levels.iter().zip(exposure).map(|(level, exposure)| level * exposure).collect();
        let dimensions = blocks.entities.len() * blocks.rank;
        let features = as_matrix(&rhythm.features);
        let weights = MatRef::from_column_major_slice(&parameters[blocks.hours.clone()], dimensions, features.ncols());
        multiply(
            MatMut::from_column_major_slice_mut(&mut self.hours, dimensions, features.nrows()),
            weights,
            features.transpose(),
        );
    }

    /// All of the triggering but its entities.
    pub fn read_triggering(&mut self, blocks: &Blocks, parameters: &[f64]) {
        let scales = |first: usize| -> [f64; SCALES] { std::array::from_fn(|scale| parameters[first + scale]) };
        for (mode, transition) in self.triggering.modes.iter_mut().enumerate() {
            transition.sharpness = (-2.0 * parameters[blocks.log_widths.start + mode]).exp();
            transition.repeat_logits = scales(blocks.repeat_logits.start + mode * SCALES);
        }
        // The softmax has a fourth part, "no child", so that the masses sum to less than 1.
        let odds = scales(blocks.mass_logits.start).map(f64::exp);
        let masses = odds.map(|part| part / (1.0 + odds.iter().sum::<f64>()));
        self.triggering.set_scales(masses, scales(blocks.log_decays.start).map(f64::exp));
    }

    /// Takes a batch's slopes to the parameters that all entities share.
    /// Gives the log density of their priors.
    pub fn shared_gradient(
        &self,
        blocks: &Blocks,
        rhythm: &Rhythm,
        sums: &BatchPart,
        parameters: &[f64],
        gradient: &mut [f64],
    ) -> f64 {
        let triggering = &self.triggering;
        let mut d_level = 0.0;
        for (slot, exposure) in self.exposure.iter().enumerate() {
            let slope = sums.d_slot[slot] + sums.d_exposure[slot] * exposure;
            gradient[blocks.slot_levels.start + slot] += slope;
            d_level += slope;
        }
        gradient[blocks.level.start] += d_level;
        let dimensions = blocks.entities.len() * blocks.rank;
        let features = as_matrix(&rhythm.features);
        let d_weights =
            MatMut::from_column_major_slice_mut(&mut gradient[blocks.hours.clone()], dimensions, features.ncols());
        multiply_add(d_weights, MatRef::from_column_major_slice(&sums.d_hours, dimensions, features.nrows()), features);

        let explained = sums.triggers.explained;
        let within_window = self.triggering.within_window();
        let d_unprovoked = d_level / self.unprovoked();
        let d_log_mass: [f64; SCALES] = std::array::from_fn(|scale| {
            explained[scale] - sums.children[scale] - d_unprovoked * triggering.masses[scale] * within_window[scale]
        });
        for (scale, (mass, decay)) in triggering.masses.into_iter().zip(triggering.decays).enumerate() {
            gradient[blocks.mass_logits.start + scale] += d_log_mass[scale] - mass * d_log_mass.iter().sum::<f64>();
            let past_window = mass * (1.0 - within_window[scale]) * triggering.window.length / decay;
            gradient[blocks.log_decays.start + scale] += sums.triggers.delays[scale] / decay - explained[scale]
                + sums.cut_off[scale]
                + d_unprovoked * past_window;
        }
        for (mode, transition) in triggering.modes.iter().enumerate() {
            gradient[blocks.log_widths.start + mode] -= 2.0 * sums.triggers.log_sharpness[mode];
            for (scale, &logit) in transition.repeat_logits.iter().enumerate() {
                gradient[blocks.repeat_logits.start + mode * SCALES + scale] -= sigmoid(logit) * explained[scale];
            }
        }
        standard_normal_prior(&parameters[blocks.hours.clone()], &mut gradient[blocks.hours.clone()])
            + smoothness_prior(&parameters[blocks.slot_levels.clone()], &mut gradient[blocks.slot_levels.clone()])
    }
}
