//! The extended model in training. `docs/model.md` gives its intensity and its bound.

mod batch_part;
mod control_variate;
mod mode_batch;
mod start;
mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

use self::batch_part::BatchPart;
use self::control_variate::CountControlVariate;
use self::mode_batch::ModeBatch;
use self::state::{Blocks, State};
use super::Layout;
use super::batches::Stratified;
use super::rhythm::Rhythm;
use crate::error::Result;
use crate::events::{Tally, Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::random::Seed;
use crate::model::Support;
use crate::model::background::{Background, EntryRates, background_counts};
use crate::model::gp::{Form, SparseGp};
use crate::model::triggering::SCALES;
use crate::model::{Factors, FittedModel, Gradient, Objective, Precision};
use crate::progress::Progress;

const STEPS_PER_EPOCH: usize = 100;
const PSEUDO_INPUTS: usize = 32;
/// Events in a batch, and sampled entries too.
const BATCH: usize = 512;
/// A batch is always cut into this many parts, so that sums do not depend on the thread count.
const BATCH_PARTS: usize = 4;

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
    control_variate: CountControlVariate,
    mode_batches: Vec<ModeBatch>,
    batch_parts: Vec<BatchPart>,
    /// The batch_parts added up.
    sums: BatchPart,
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
        let blocks = Blocks::new(&mut layout, &tally.sizes(), rank, &rhythm, state.time_levels.period_levels.len());
        let gp = (rank > 0).then(|| SparseGp::new(&mut layout, Form::Whitened, pseudo, events.modes() * rank));
        // Longer runs are cheaper but less varied, which matters least where there are many to choose from.
        let run_length = 1 << (events.len() / 4096).clamp(1, 16).ilog2();
        let mode_batch = |(mode, counts): (usize, &Vec<u32>)| {
            ModeBatch::new(mode, counts, blocks.entities[mode].clone(), rank, seed)
        };
        Self {
            batches: Stratified::new(events.len(), BATCH, run_length, seed),
            runs: Vec::new(),
            sums: BatchPart::default(),
            control_variate: CountControlVariate::new(&events, &state.time_levels),
            mode_batches: tally.entities.iter().enumerate().map(mode_batch).collect(),
            batch_parts: (0..BATCH_PARTS).map(|_| BatchPart::default()).collect(),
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
        let Self { events, state, gp, mode_batches, batch_parts, runs, blocks, rhythm, control_variate, sums, .. } =
            self;
        let weight = self.batches.batch(step, runs);
        state.read_triggering(blocks, parameters);
        // What the modes do alone runs beside what they share, on the way in and on the way out.
        let window = state.triggering.window;
        let mut transitions = std::mem::take(&mut state.triggering.modes);
        let ((), divergence) = rayon::join(
            || {
                let modes = mode_batches.par_iter_mut().zip(&mut transitions);
                modes.for_each(|(mode_batch, transition)| {
                    mode_batch.draw(transition, parameters, events, window, runs, step)
                });
            },
            || {
                state.read_time(blocks, rhythm, parameters);
                gp.as_mut().map_or(Some(0.0), |gp| gp.update(parameters))
            },
        );
        state.triggering.modes = transitions;
        let Some(divergence) = divergence else { return f64::NAN };

        let batch = batch_part::Batch { events, state, mode_batches, gp: gp.as_ref().map(|sparse| &sparse.gp), weight };
        batch_parts.par_iter_mut().enumerate().for_each(|(index, batch_part)| {
            let part = |total: usize| index * total / BATCH_PARTS..(index + 1) * total / BATCH_PARTS;
            batch_part.evaluate(&batch, &runs[part(runs.len())], part(BATCH));
        });

        let ((), shared_terms) = rayon::join(
            || {
                let modes = mode_batches.par_iter_mut().zip(&state.triggering.modes);
                modes.for_each(|(mode_batch, transition)| mode_batch.backpropagate(transition, batch_parts));
            },
            || {
                sums.reset(state, gp.as_ref().map(|sparse| &sparse.gp));
                batch_parts.iter().for_each(|batch_part| sums.add(batch_part));
                gp.iter_mut()
                    .for_each(|gp| gp.backpropagate(parameters, &mut sums.gp_slopes, gradient.touch(gp.block())));
                gradient.touch(blocks.shared());
                control_variate.control(sums, &state.time_levels, step)
                    + state.shared_gradient(blocks, rhythm, sums, parameters, &mut gradient.values)
            },
        );
        let mut entity_priors = 0.0;
        for (mode, mode_batch) in mode_batches.iter().enumerate() {
            entity_priors += mode_batch.write_gradient(parameters, gradient);
            gradient.values[blocks.log_widths.start + mode] -= 2.0 * mode_batch.d_log_sharpness();
            add_scaled(
                &mut gradient.values[blocks.repeat_logits.start + mode * SCALES..][..SCALES],
                1.0,
                &mode_batch.d_repeat_logits,
            );
        }
        sums.value + shared_terms + entity_priors - divergence
    }

    fn factors(&self, parameters: &[f64]) -> Vec<Factors> {
        self.mode_batches.iter().map(|mode_batch| mode_batch.factors(parameters)).collect()
    }

    fn fitted(&self, parameters: &[f64], precision: Precision, progress: &Progress) -> Result<Option<FittedModel>> {
        let Some(gp) = self.gp.as_ref().map_or(Some(None), |gp| gp.posterior(parameters).map(Some)) else {
            return Ok(None);
        };
        let mut state = self.state.clone();
        state.read_triggering(&self.blocks, parameters);
        state.read_time(&self.blocks, &self.rhythm, parameters);
        let modes = self.mode_batches.iter().zip(&mut state.triggering.modes);
        let log_activity =
            modes.map(|(mode_batch, transition)| mode_batch.fill_at_means(transition, parameters, precision, progress));
        let log_activity = log_activity.collect::<Result<_>>()?;
        let mut background = Background {
            factors: self.factors(parameters).into(),
            entry_rates: EntryRates::Extended { log_activity, gp, hours: state.hours, correction: None },
            time_levels: state.time_levels,
            trained_entries: self.tally.entries.len(),
            entry_counts: Vec::new(),
        };
        let bare = FittedModel::new(self.events.schema.clone(), background.factors.clone(), Support::All);
        let uncorrected = bare.clone().with(background.clone()).with(state.triggering.clone());
        let counts = background_counts(&uncorrected, &self.events, &self.tally, precision, progress)?;
        background.correct(counts, &self.events, precision, progress)?;
        Ok(Some(bare.with(background).with(state.triggering)))
    }

    fn widen(&self, parameters: &[f64], all: &Tensor) -> Option<(Box<dyn Objective>, Vec<f64>)> {
        let window = self.state.triggering.window;
        let pseudo = self.gp.as_ref().map_or(0, |gp| gp.blocks.mu.len());
        let seed = self.seed.of("last pass");
        let wider = Self::shaped(all.clone(), all.tally(), self.blocks.rank, window, self.rhythm.clone(), pseudo, seed);
        let start = start::from_narrower(&wider, self, parameters);
        Some((Box::new(wider), start))
    }
}
