//! The extended model's parameters, and what a step reads from them that all entities share.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::batch_part::BatchPart;
use crate::events::{Tensor, Window};
use crate::math::lanes::{add_scaled, dot};
use crate::math::linear::{as_matrix, multiply, multiply_add};
use crate::math::stats::sigmoid;
use crate::model::background::{Slots, TimeLevels};
use crate::model::objectives::rhythm::{Rhythm, smoothness_prior};
use crate::model::objectives::{Layout, standard_normal_prior};
use crate::model::triggering::Transition;
use crate::model::triggering::{SCALES, Triggering};

const MAX_PERIODS: usize = 24;
const MIN_PERIOD_EVENTS: usize = 1000;
/// As a share of the log's span.
const LONG_SILENCE: f64 = 0.25;

#[derive(Debug, Clone)]
pub(super) struct Blocks {
    pub rank: usize,
    /// For each mode and entity: its factor's means, their log deviations, and its activity `b`.
    pub entities: Vec<Range<usize>>,
    /// Each period's log level, less the log of the unprovoked part of its observed rate.
    pub trend: Range<usize>,
    pub week: Range<usize>,
    /// `W`, dimensions × features.
    pub hours: Range<usize>,
    pub mass_logits: Range<usize>,
    pub log_decays: Range<usize>,
    /// Modes × scales.
    pub repeat_logits: Range<usize>,
    pub log_widths: Range<usize>,
}

impl Blocks {
    pub fn new(layout: &mut Layout, sizes: &[usize], rank: usize, rhythm: &Rhythm, periods: usize) -> Self {
        Self {
            rank,
            entities: sizes.iter().map(|size| layout.add("entities", size * (2 * rank + 1))).collect(),
            trend: layout.add("trend", periods),
            week: layout.add("week", rhythm.cycle.cells),
            hours: layout.add("W", sizes.len() * rank * rhythm.features.ncols()),
            mass_logits: layout.add("alpha logits", SCALES),
            log_decays: layout.add("log tau", SCALES),
            repeat_logits: layout.add("rho logits", sizes.len() * SCALES),
            log_widths: layout.add("log w", sizes.len()),
        }
    }

    /// All but the entities and the Gaussian process.
    pub fn shared(&self) -> Range<usize> {
        self.trend.start..self.log_widths.end
    }
}

#[derive(Debug, Clone)]
pub(super) struct State {
    pub time_levels: TimeLevels,
    /// The time that each period and cell covers.
    pub durations: Vec<Vec<f64>>,
    observed_rates: Vec<f64>,
    /// The integral of the shared level over each slot.
    pub exposure: Vec<f64>,
    /// `W φ` for each slot in turn.
    pub hours: Vec<f64>,
    pub triggering: Triggering,
}

impl State {
    pub fn new(events: &Tensor, rank: usize, window: Window, rhythm: &Rhythm) -> Self {
        let breaks = period_breaks(events, window);
        let edges = [&[events.start()], &breaks[..], &[events.end()]].concat();
        let rate = |edges: &[f64]| (events.between(edges[0], edges[1]).len() as f64).max(0.1) / (edges[1] - edges[0]);
        let time_levels = TimeLevels::new(breaks, rhythm.cycle, Slots::ByCell(rhythm.slots.clone()));
        Self {
            durations: time_levels.durations(events.start(), events.end()),
            observed_rates: edges.windows(2).map(rate).collect(),
            exposure: Vec::new(),
            hours: vec![0.0; events.modes() * rank * rhythm.features.nrows()],
            triggering: Triggering::new(window, vec![Transition::new(rank, 1.0); events.modes()], true),
            time_levels,
        }
    }

    /// The part of each scale's follow-ups that come before the window ends.
    fn within_window(&self) -> [f64; SCALES] {
        self.triggering.decays.map(|decay| 1.0 - (-(self.triggering.window.length / decay).min(600.0)).exp())
    }

    /// Roughly the share of the events that the triggering leaves to the background. The trend is
    /// measured from it, so that follow-ups can shrink without waiting for every period to rise.
    fn unprovoked(&self) -> f64 {
        1.0 - dot(&self.triggering.masses, &self.within_window())
    }

    /// Call this after [`State::read_triggering`].
    pub fn read_time(&mut self, blocks: &Blocks, rhythm: &Rhythm, parameters: &[f64]) {
        let unprovoked = self.unprovoked();
        let TimeLevels { period_levels, cell_levels, .. } = &mut self.time_levels;
        for ((level, rate), log) in
            period_levels.iter_mut().zip(&self.observed_rates).zip(&parameters[blocks.trend.clone()])
        {
            *level = unprovoked * rate * log.exp();
        }
        cell_levels.iter_mut().zip(&parameters[blocks.week.clone()]).for_each(|(level, log)| *level = log.exp());
        self.time_levels.exposure(&self.durations, &mut self.exposure);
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
        let time_levels = &self.time_levels;
        let triggering = &self.triggering;
        add_scaled(&mut gradient[blocks.trend.clone()], 1.0, &sums.d_period);
        add_scaled(&mut gradient[blocks.week.clone()], 1.0, &sums.d_cell);
        for (period, cells) in self.durations.iter().enumerate() {
            for (cell, (time, &slot)) in cells.iter().zip(&rhythm.slots).enumerate() {
                let slope = sums.d_exposure[slot] * time * time_levels.level(period, cell);
                gradient[blocks.trend.start + period] += slope;
                gradient[blocks.week.start + cell] += slope;
            }
        }
        let d_level: f64 = gradient[blocks.trend.clone()].iter().sum();
        let dimensions = blocks.entities.len() * blocks.rank;
        let features = as_matrix(&rhythm.features);
        let d_weights =
            MatMut::from_column_major_slice_mut(&mut gradient[blocks.hours.clone()], dimensions, features.ncols());
        multiply_add(d_weights, MatRef::from_column_major_slice(&sums.d_hours, dimensions, features.nrows()), features);

        let explained = sums.triggers.explained;
        let within_window = self.within_window();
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
            + smoothness_prior(&parameters[blocks.week.clone()], &mut gradient[blocks.week.clone()])
    }
}

/// Periods of equal event count. A very long silence is a period of its own: spread over a level, it
/// would make the events around it look like one great burst.
fn period_breaks(events: &Tensor, window: Window) -> Vec<f64> {
    let periods = (events.len() / MIN_PERIOD_EVENTS).clamp(1, MAX_PERIODS);
    let times = events.times();
    let mut breaks: Vec<f64> = (1..periods).map(|period| times[period * times.len() / periods]).collect();
    let longest_usual = (LONG_SILENCE * events.span()).max(2.0 * window.length);
    let silences = times.windows(2).filter(|pair| pair[1] - pair[0] > longest_usual);
    breaks.extend(silences.flat_map(|pair| [pair[0] + window.length, pair[1]]));
    breaks.retain(|&time| events.start() < time && time < events.end());
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();
    breaks
}
