//! The extended model in training. `docs/model.md` gives its intensity and its bound.

mod cast;
mod census;
mod shard;
mod start;
mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

use self::cast::Cast;
use self::census::Census;
use self::shard::Shard;
use self::state::{Blocks, State};
use super::background::Background;
use super::batches::Stratified;
use super::correction::correct;
use super::gp::{Form, SparseGp};
use super::objective::Layout;
use super::rhythm::Rhythm;
use super::{Effort, Factors, Gradient, Intensity, Objective, SCALES};
use crate::error::Result;
use crate::events::{Tally, Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::random::Seed;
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
    /// The shards added up.
    sums: Shard,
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
            sums: Shard::default(),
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
        let Self { events, state, gp, casts, shards, runs, blocks, rhythm, census, sums, .. } = self;
        let weight = self.batches.batch(step, runs);
        state.read_triggering(blocks, parameters);
        // What the modes do alone runs beside what they share, on the way in and on the way out.
        let (window, mut transitions) = (state.triggering.window, std::mem::take(&mut state.triggering.modes));
        let ((), divergence) = rayon::join(
            || {
                let modes = casts.par_iter_mut().zip(&mut transitions);
                modes.for_each(|(cast, transition)| cast.draw(transition, parameters, events, window, runs, step));
            },
            || {
                state.read_time(blocks, rhythm, parameters);
                gp.as_mut().map_or(Some(0.0), |gp| gp.update(parameters))
            },
        );
        state.triggering.modes = transitions;
        let Some(divergence) = divergence else { return f64::NAN };

        let batch = shard::Batch { events, state, casts, gp: gp.as_ref().map(|sparse| &sparse.gp), weight };
        shards.par_iter_mut().enumerate().for_each(|(index, shard)| {
            let part = |total: usize| index * total / SHARDS..(index + 1) * total / SHARDS;
            shard.evaluate(&batch, &runs[part(runs.len())], part(BATCH));
        });

        let ((), shared_terms) = rayon::join(
            || {
                let modes = casts.par_iter_mut().zip(&state.triggering.modes);
                modes.for_each(|(cast, transition)| cast.backpropagate(transition, shards));
            },
            || {
                sums.reset(state, gp.as_ref().map(|sparse| &sparse.gp));
                shards.iter().for_each(|shard| sums.add(shard));
                gp.iter_mut()
                    .for_each(|gp| gp.backpropagate(parameters, &mut sums.gp_slopes, gradient.touch(gp.block())));
                gradient.touch(blocks.shared());
                census.control(sums, &state.timetable, step)
                    + state.shared_gradient(blocks, rhythm, sums, parameters, &mut gradient.values)
            },
        );
        let mut entity_priors = 0.0;
        for (mode, cast) in casts.iter().enumerate() {
            entity_priors += cast.write_gradient(parameters, gradient);
            gradient.values[blocks.log_widths.start + mode] -= 2.0 * cast.by_log_sharpness();
            add_scaled(
                &mut gradient.values[blocks.repeat_logits.start + mode * SCALES..][..SCALES],
                1.0,
                &cast.by_repeat_logits,
            );
        }
        sums.value + shared_terms + entity_priors - divergence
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
