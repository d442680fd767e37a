//! The extended model in training. `docs/model.md` gives its intensity and its bound.

mod cast;
mod census;
mod shard;
mod start;
mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use faer::{MatMut, MatRef};
use rayon::prelude::*;

use self::cast::Cast;
use self::census::Census;
use self::shard::Shard;
use self::state::{Blocks, State};
use super::background::Background;
use super::batches::Stratified;
use super::correction::correct;
use super::gp::{Form, SparseGp};
use super::objective::{Layout, standard_normal_prior};
use super::rhythm::{Rhythm, smoothness_prior};
use super::{Effort, Factors, Gradient, Intensity, Objective, SCALES};
use crate::error::Result;
use crate::events::{Tally, Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::linear::multiply_add;
use crate::math::random::Seed;
use crate::math::stats::sigmoid;
use crate::progress::Progress;

const STEPS_PER_EPOCH: usize = 100;
const PSEUDO_INPUTS: usize = 32;
/// Events in a batch, and sampled entries too.
const BATCH: usize = 512;
/// A batch is always cut into this many parts, so that sums do not depend on the thread count.
const SHARDS: usize = 4;

pub(crate) struct Extended {
    events: Tensor,
    tally: Tally,
    seed: Seed,
    layout: Layout,
    blocks: Blocks,
    rhythm: Rhythm,
    gp: Option<SparseGp>,
    state: State,
    batches: Stratified,
    runs: Vec<Range<usize>>,
    census: Census,
    casts: Vec<Cast>,
    shards: Vec<Shard>,
}

impl Extended {
    pub fn new(events: Tensor, tally: &Tally, rank: usize, window: Window, seed: Seed) -> Self {
        let rhythm = Rhythm::new(events.scale, events.span());
        Self::shaped(events, tally.clone(), rank, window, rhythm, PSEUDO_INPUTS.min(tally.entries.len()), seed)
    }

    fn shaped(
        events: Tensor,
        tally: Tally,
        rank: usize,
        window: Window,
        rhythm: Rhythm,
        pseudo: usize,
        seed: Seed,
    ) -> Self {
        let state = State::new(&events, rank, window, &rhythm);
        let mut layout = Layout::default();
        let blocks = Blocks::new(&mut layout, &tally.sizes(), rank, &rhythm, state.timetable.period_levels.len());
        let gp = (rank > 0).then(|| SparseGp::new(&mut layout, Form::Whitened, pseudo, events.modes() * rank));
        // Longer runs are cheaper but less varied, which matters least where there are many to choose from.
        let run_length = 1 << (events.len() / 4096).clamp(1, 16).ilog2();
        let cast =
            |(mode, counts): (usize, &Vec<u32>)| Cast::new(mode, counts, blocks.entities[mode].clone(), rank, seed);
        Self {
            batches: Stratified::new(events.len(), BATCH, run_length, seed),
            runs: Vec::new(),
            census: Census::new(&events, &state.timetable),
            casts: tally.entities.iter().enumerate().map(cast).collect(),
            shards: (0..SHARDS).map(|_| Shard::default()).collect(),
            events,
            tally,
            seed,
            layout,
            blocks,
            rhythm,
            gp,
            state,
        }
    }

    /// Takes the shards' slopes, summed into the first, to the parameters that all entities share.
    /// Gives the log density of their priors.
    fn shared_gradient(&self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let (blocks, state, sums) = (&self.blocks, &self.state, &self.shards[0]);
        let (timetable, triggering) = (&state.timetable, &state.triggering);
        add_scaled(&mut gradient[blocks.trend.clone()], 1.0, &sums.by_period);
        add_scaled(&mut gradient[blocks.week.clone()], 1.0, &sums.by_cell);
        for (period, cells) in state.cover.iter().enumerate() {
            for (cell, (time, &slot)) in cells.iter().zip(&self.rhythm.slots).enumerate() {
                let slope = sums.by_exposure[slot] * time * timetable.level(period, cell);
                gradient[blocks.trend.start + period] += slope;
                gradient[blocks.week.start + cell] += slope;
            }
        }
        let by_level: f64 = gradient[blocks.trend.clone()].iter().sum();
        let (dimensions, features) = (self.events.modes() * blocks.rank, self.rhythm.features.as_ref());
        let by_weights =
            MatMut::from_column_major_slice_mut(&mut gradient[blocks.hours.clone()], dimensions, features.ncols());
        multiply_add(
            by_weights,
            MatRef::from_column_major_slice(&sums.by_hours, dimensions, features.nrows()),
            features,
        );

        let explained = sums.triggers.explained;
        let (within_window, by_unprovoked) = (state.within_window(), by_level / state.unprovoked());
        let by_log_mass: [f64; SCALES] = std::array::from_fn(|scale| {
            explained[scale] - sums.children[scale] - by_unprovoked * triggering.masses[scale] * within_window[scale]
        });
        for (scale, (mass, decay)) in triggering.masses.into_iter().zip(triggering.decays).enumerate() {
            gradient[blocks.mass_logits.start + scale] += by_log_mass[scale] - mass * by_log_mass.iter().sum::<f64>();
            let past_window = mass * (1.0 - within_window[scale]) * triggering.window.length / decay;
            gradient[blocks.log_decays.start + scale] += sums.triggers.delays[scale] / decay - explained[scale]
                + sums.cut_off[scale]
                + by_unprovoked * past_window;
        }
        for (mode, (cast, transition)) in self.casts.iter().zip(&triggering.modes).enumerate() {
            gradient[blocks.log_widths.start + mode] -=
                2.0 * (sums.triggers.log_sharpness[mode] + cast.by_log_sharpness());
            for (scale, &logit) in transition.repeat_logits.iter().enumerate() {
                gradient[blocks.repeat_logits.start + mode * SCALES + scale] +=
                    cast.by_repeat_logits[scale] - sigmoid(logit) * explained[scale];
            }
        }
        standard_normal_prior(&parameters[blocks.hours.clone()], &mut gradient[blocks.hours.clone()])
            + smoothness_prior(&parameters[blocks.week.clone()], &mut gradient[blocks.week.clone()])
    }
}

impl Objective for Extended {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn steps_per_epoch(&self) -> usize {
        STEPS_PER_EPOCH
    }

    fn start(&self, progress: &Progress) -> Result<Vec<f64>> {
        start::from_counts(self, progress)
    }

    fn evaluate(&mut self, parameters: &[f64], step: usize, gradient: &mut Gradient) -> f64 {
        let Self { events, state, gp, casts, shards, runs, blocks, rhythm, .. } = self;
        let weight = self.batches.batch(step, runs);
        state.read_triggering(blocks, parameters);
        let State { triggering, .. } = state;
        let window = triggering.window;
        let (divergence, ()) = rayon::join(
            || gp.as_mut().map_or(Some(0.0), |gp| gp.update(parameters)),
            || {
                let modes = casts.par_iter_mut().zip(&mut triggering.modes);
                modes.for_each(|(cast, transition)| cast.draw(transition, parameters, events, window, runs, step));
            },
        );
        let Some(divergence) = divergence else { return f64::NAN };
        state.read_time(blocks, rhythm, parameters);

        let batch = shard::Batch { events, state, casts, gp: gp.as_ref().map(|sparse| &sparse.gp), weight };
        shards.par_iter_mut().enumerate().for_each(|(index, shard)| {
            let part = |total: usize| index * total / SHARDS..(index + 1) * total / SHARDS;
            shard.evaluate(&batch, &runs[part(runs.len())], part(BATCH));
        });
        let (first, others) = shards.split_at_mut(1);
        others.iter_mut().for_each(|other| first[0].add(other));

        let mut gp_slopes = std::mem::take(&mut shards[0].gp_slopes);
        rayon::join(
            || gp.iter_mut().for_each(|gp| gp.backpropagate(parameters, &mut gp_slopes, gradient.touch(gp.block()))),
            || {
                let modes = casts.par_iter_mut().zip(&state.triggering.modes);
                modes.for_each(|(cast, transition)| cast.backpropagate(transition, shards));
            },
        );
        shards[0].gp_slopes = gp_slopes;

        let entity_priors: f64 = casts.iter().map(|cast| cast.write_gradient(parameters, gradient)).sum();
        gradient.touch(blocks.shared());
        let control = self.census.control(&mut shards[0], &state.timetable, step);
        let shared_priors = self.shared_gradient(parameters, &mut gradient.values);
        self.shards[0].value + control - divergence + entity_priors + shared_priors
    }

    fn factors(&self, parameters: &[f64]) -> Vec<Factors> {
        self.casts.iter().map(|cast| cast.factors(parameters)).collect()
    }

    fn intensity(&self, parameters: &[f64], effort: Effort, progress: &Progress) -> Result<Option<Intensity>> {
        let Some(gp) = self.gp.as_ref().map_or(Some(None), |gp| gp.posterior(parameters).map(Some)) else {
            return Ok(None);
        };
        let mut state = self.state.clone();
        state.read_triggering(&self.blocks, parameters);
        state.read_time(&self.blocks, &self.rhythm, parameters);
        let modes = self.casts.iter().zip(&mut state.triggering.modes);
        let log_activity = modes.map(|(cast, transition)| cast.settle(transition, parameters, effort, progress));
        let mut intensity = Intensity {
            factors: self.factors(parameters),
            background: Background::Extended {
                log_activity: log_activity.collect::<Result<_>>()?,
                gp,
                hours: state.hours,
                correction: None,
            },
            timetable: state.timetable,
            triggering: Some(state.triggering),
            trained_entries: self.tally.entries.len(),
            entry_counts: Vec::new(),
        };
        correct(&mut intensity, &self.events, &self.tally, effort, progress)?;
        Ok(Some(intensity))
    }

    fn widen(&self, parameters: &[f64], all: &Tensor) -> Option<(Box<dyn Objective>, Vec<f64>)> {
        let (window, pseudo) = (self.state.triggering.window, self.gp.as_ref().map_or(0, |gp| gp.blocks.mu.len()));
        let seed = self.seed.of("last pass");
        let wider = Self::shaped(all.clone(), all.tally(), self.blocks.rank, window, self.rhythm.clone(), pseudo, seed);
        let start = start::from_narrower(&wider, self, parameters);
        Some((Box::new(wider), start))
    }
}
