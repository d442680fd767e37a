//! The extended model in training. `docs/methods/model.md` gives its intensity and its bound.

mod affinity;
mod batch_part;
mod closing;
mod control_variate;
mod correspondence;
mod decoys;
mod entry_sample;
mod follow_up_weights;
mod free_background;
mod mode_batch;
mod projection;
mod start;
mod state;
#[cfg(test)]
mod tests;
mod timing;
mod twins;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use self::affinity::AffinityState;
use self::batch_part::BatchPart;
use self::closing::Closing;
use self::control_variate::CountControlVariate;
pub(crate) use self::correspondence::CountMap;
use self::entry_sample::MixedIn;
use self::follow_up_weights::{FollowUpWeights, earned_weights};
use self::mode_batch::ModeBatch;
use self::state::{Blocks, State};
use self::timing::Timing;
use self::twins::Twins;
use super::Layout;
use super::batches::Stratified;
use super::rhythm::Rhythm;
use crate::error::Result;
use crate::events::{Tally, Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::random::Seed;
use crate::model::Support;
use crate::model::background::{Background, EntryRates, Slots, TimeLevels, background_counts, counts_by_entry};
use crate::model::gp::{Form, SparseGp};
use crate::model::levels::Estimate;
use crate::model::triggering::SCALES;
use crate::model::triggering::{ReplyFit, Triggering, arriving};
use crate::model::{Factors, FittedModel, Gradient, LARGE_LOG, Objective, Precision, sample_runs};
use crate::progress::Progress;

const STEPS_PER_EPOCH: usize = 100;
const PSEUDO_INPUTS: usize = 32;
/// A batch is always cut into this many parts, so that sums do not depend on the thread count.
const BATCH_PARTS: usize = 4;
/// The E step takes so many runs of events at once, so that a large log's chances are not held twice.
const RUNS_AT_ONCE: usize = 8192;
/// A scale may grow to this many times the share that it earns against decoys, and by this much more, since it needs
/// some share to go on learning its shape. Left free, it would take over the background's job and spoil the map.
const HEADROOM: [f64; 2] = [1.5, 0.005];
/// Under ceilings that add up to less, follow-ups have little to teach the map.
const FEW_FOLLOW_UPS: f64 = 0.1;

/// The events in a batch, and the sampled entries too. A small log's posteriors are wide enough to bear noisier steps.
fn batch_size(events: usize) -> usize {
    (events / 32).next_power_of_two().clamp(256, 512)
}

pub(crate) struct Extended {
    events: Tensor,
    tally: Tally,
    /// Where it starts, if that has been worked out already.
    count_maps: Option<Arc<[CountMap]>>,
    seed: Seed,
    layout: Layout,
    blocks: Blocks,
    rhythm: Rhythm,
    gp: Option<SparseGp>,
    affinity: AffinityState,
    state: State,
    timing: Timing,
    closing: Closing,
    /// Whether the levels have been fitted, so that an E step means something.
    has_levels: bool,
    /// Each entry's share of background in the last E step, over that of all events. Without it, an entry with a
    /// long chain of follow-ups would seem to have a high background too.
    entry_shares: Vec<f32>,
    /// The background's share of all events, once the last round of the levels has told it.
    last_share: Option<f32>,
    /// The most children of one event, within the window, that each scale may have.
    ceilings: [f64; SCALES],
    batches: Stratified,
    runs: Vec<Range<usize>>,
    control_variate: CountControlVariate,
    mode_batches: Vec<ModeBatch>,
    batch_parts: Vec<BatchPart>,
    /// The parts added up.
    sums: BatchPart,
}

impl Extended {
    pub fn new(events: Tensor, tally: &Tally, rank: usize, window: Window, seed: Seed) -> Self {
        let rhythm = Rhythm::new(events.scale, events.span());
        Self::shaped(events, tally.clone(), rank, window, rhythm, PSEUDO_INPUTS.min(tally.entries.len()), seed)
    }

    /// The `count_maps` must be of its events.
    pub fn starting_from(self, count_maps: Option<Arc<[CountMap]>>) -> Self {
        Self { count_maps, ..self }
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
        let plain = TimeLevels::new(Vec::new(), rhythm.cycle, Slots::ByCell(rhythm.slots.clone()));
        let mut layout = Layout::default();
        let blocks = Blocks::new(&mut layout, &tally.sizes(), rank, &rhythm);
        let gp = (rank > 0).then(|| SparseGp::new(&mut layout, Form::Whitened, pseudo, events.modes() * rank));
        let twins = Twins::new(&events, &tally).filter(|_| rank > 0);
        let with_lift = twins.clone().map(|twins| {
            let lift = twins.self_lift(&events, &tally);
            (twins, lift)
        });
        let affinity = AffinityState::new(&mut layout, events.modes(), rank, with_lift);
        // Longer runs are cheaper but less varied, which matters least where there are many to choose from.
        let run_length = 1 << (events.len() / 256).clamp(1, 16).max(events.len() / 8192).min(64).ilog2();
        let mode_batch = |(mode, counts): (usize, &Vec<u32>)| {
            ModeBatch::new(mode, counts, &blocks.entities, twins.as_ref(), rank, seed)
        };
        Self {
            batches: Stratified::new(events.len(), batch_size(events.len()), run_length, seed),
            runs: Vec::new(),
            count_maps: None,
            sums: BatchPart::default(),
            control_variate: CountControlVariate::new(),
            timing: Timing::new(Estimate::flat(&events, plain), &events),
            closing: Closing::of(&events),
            has_levels: false,
            entry_shares: Vec::new(),
            last_share: None,
            ceilings: [1.0; SCALES],
            mode_batches: tally.entities.iter().enumerate().map(mode_batch).collect(),
            batch_parts: (0..BATCH_PARTS).map(|_| BatchPart::default()).collect(),
            events,
            tally,
            seed,
            layout,
            blocks,
            rhythm,
            gp,
            affinity,
            state,
        }
    }
}

impl Extended {
    fn set_own_draws(&mut self) {
        let are_few = self.ceilings.iter().sum::<f64>() < FEW_FOLLOW_UPS;
        self.mode_batches.iter_mut().for_each(|mode_batch| mode_batch.is_own_draw = are_few);
    }

    /// The background with no correction, and the follow-ups, if the parameters are usable.
    fn terms(
        &self,
        parameters: &[f64],
        precision: Precision,
        progress: &Progress,
    ) -> Result<Option<(Background, Triggering)>> {
        let Some(gp) = self.gp.as_ref().map_or(Some(None), |gp| gp.posterior(parameters).map(Some)) else {
            return Ok(None);
        };
        let mut state = self.state.clone();
        state.read_triggering(&self.blocks, parameters);
        state.read_time(&self.blocks, &self.rhythm, &self.timing.exposure, parameters);
        let modes = self.mode_batches.iter().zip(&mut state.triggering.modes);
        let log_activity =
            modes.map(|(mode_batch, transition)| mode_batch.fill_at_means(transition, parameters, precision, progress));
        let log_activity = log_activity.collect::<Result<_>>()?;
        let background = Background {
            factors: self.factors(parameters).into(),
            entry_rates: EntryRates::Extended {
                log_activity,
                gp,
                affinity: self.affinity.fitted(parameters),
                hours: state.hours,
                correction: None,
            },
            time_levels: self.timing.estimate.time_levels.clone(),
            trained_entries: self.tally.entries.len(),
            entry_counts: Arc::default(),
            slot_levels: state.slot_levels,
            levels: Some(self.timing.estimate.history.clone()),
        };
        Ok(Some((background, state.triggering)))
    }

    /// The model of these terms, with each entry's correction.
    fn corrected(
        &self,
        mut background: Background,
        triggering: &Triggering,
        precision: Precision,
        progress: &Progress,
    ) -> Result<FittedModel> {
        let bare = FittedModel::new(self.events.schema.clone(), background.factors.clone(), Support::All);
        let uncorrected = bare.with(background.clone()).with(triggering.clone());
        // A large log is spared another pass over its events.
        let counts = if precision == Precision::Full && self.events.len() < LARGE_LOG {
            background_counts(&uncorrected, &self.events, &self.tally, precision, progress)?
        } else {
            let mut counts = match self.last_share {
                Some(share) => self.tally.entries.iter().map(|&count| share * count as f32).collect(),
                None => background_counts(&uncorrected, &self.events, &self.tally, Precision::Quick, progress)?,
            };
            counts.iter_mut().zip(&self.entry_shares).for_each(|(count, share)| *count *= share);
            counts
        };
        background.correct(counts, &self.events, precision, progress)?;
        Ok(uncorrected.with_replaced(background))
    }

    /// The corrected model of these terms, and of replies if there are any.
    fn with_replies(
        &self,
        mut background: Background,
        mut triggering: Triggering,
        progress: &Progress,
    ) -> Result<FittedModel> {
        let roughly = self.corrected(background.clone(), &triggering, Precision::Quick, progress)?;
        let Some(fit) = ReplyFit::new(&roughly, &self.events, progress)? else {
            return self.corrected(background, &triggering, Precision::Full, progress);
        };
        background.slot_levels.iter_mut().for_each(|level| *level *= fit.background);
        triggering
            .set_scales(std::array::from_fn(|scale| fit.scales[scale] * triggering.masses[scale]), triggering.decays);
        let uncorrected = roughly.with_replaced(background.clone()).with_replaced(triggering).with(fit.replies);
        let counts = background_counts(&uncorrected, &self.events, &self.tally, Precision::Full, progress)?;
        background.correct(counts, &self.events, Precision::Full, progress)?;
        Ok(uncorrected.with_replaced(background))
    }

    /// The E step: each event's chance of being background.
    fn background_chances(&self, parameters: &[f64], progress: &Progress) -> Result<Option<Vec<f32>>> {
        let Some((background, triggering)) = self.terms(parameters, Precision::Quick, progress)? else {
            return Ok(None);
        };
        let model = self.corrected(background, &triggering, Precision::Quick, progress)?;
        let mut chances = Vec::with_capacity(self.events.len());
        for runs in sample_runs(0..self.events.len(), usize::MAX).chunks(RUNS_AT_ONCE) {
            let parts = model.causes(&self.events, runs, progress, |chances: &mut Vec<f32>, causes| {
                chances.push((causes.background / causes.total()) as f32);
            })?;
            chances.extend(parts.into_iter().flatten());
        }
        Ok(Some(chances).filter(|chances| chances.iter().all(|chance| chance.is_finite())))
    }
}

impl Objective for Extended {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn steps_per_epoch(&self) -> usize {
        STEPS_PER_EPOCH
    }

    fn brisk(&self) -> Range<usize> {
        self.blocks.mass_logits.start..self.blocks.log_widths.end
    }

    fn start(&self, progress: &Progress) -> Result<Vec<f64>> {
        start::from_counts(self, progress)
    }

    fn evaluate(&mut self, parameters: &[f64], step: usize, gradient: &mut Gradient) -> f64 {
        let Self {
            events,
            tally,
            affinity,
            state,
            timing,
            gp,
            mode_batches,
            batch_parts,
            runs,
            blocks,
            rhythm,
            control_variate,
            sums,
            ..
        } = self;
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
                state.read_time(blocks, rhythm, &timing.exposure, parameters);
                affinity.read(parameters);
                gp.as_mut().map_or(Some(0.0), |gp| gp.update(parameters))
            },
        );
        state.triggering.modes = transitions;
        let Some(divergence) = divergence else { return f64::NAN };

        let mixed_in = &MixedIn::new(mode_batches, events, runs, step);
        let batch = batch_part::Batch {
            events,
            tally,
            affinity,
            state,
            timing,
            mode_batches,
            gp: gp.as_ref().map(|sparse| &sparse.gp),
            closing: &self.closing,
            mixed_in,
            weight,
        };
        batch_parts.par_iter_mut().enumerate().for_each(|(index, batch_part)| {
            let part = |total: usize| index * total / BATCH_PARTS..(index + 1) * total / BATCH_PARTS;
            batch_part.evaluate(&batch, &runs[part(runs.len())], part(batch_size(events.len())));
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
                control_variate.control(sums, &timing.in_slot, &state.slot_levels, step)
                    + state.shared_gradient(blocks, rhythm, sums, parameters, &mut gradient.values)
            },
        );
        let mut priors = affinity.write_gradient(batch_parts.iter().map(|part| &part.affinity), parameters, gradient);
        for (mode, mode_batch) in mode_batches.iter().enumerate() {
            priors += mode_batch.write_gradient(mode_batches, parameters, gradient);
            gradient.values[blocks.log_widths.start + mode] -= 2.0 * mode_batch.d_log_sharpness();
            add_scaled(
                &mut gradient.values[blocks.repeat_logits.start + mode * SCALES..][..SCALES],
                1.0,
                &mode_batch.d_repeat_logits,
            );
        }
        sums.value + shared_terms + priors - divergence
    }

    fn factors(&self, parameters: &[f64]) -> Vec<Factors> {
        self.mode_batches.iter().map(|mode_batch| mode_batch.factors(parameters)).collect()
    }

    fn fitted(&self, parameters: &[f64], precision: Precision, progress: &Progress) -> Result<Option<FittedModel>> {
        let Some((mut background, mut triggering)) = self.terms(parameters, precision, progress)? else {
            return Ok(None);
        };
        if precision == Precision::Quick {
            // The curve of training follows the map, so it looks ahead with no levels.
            background.levels = None;
            background.time_levels = self.timing.estimate.held_steady(&self.events);
        } else {
            let roughly = self.corrected(background.clone(), &triggering, Precision::Quick, progress)?;
            let weights = FollowUpWeights::fit(&roughly, &self.events, &self.closing, progress)?;
            background.slot_levels.iter_mut().for_each(|level| *level *= weights.background);
            background.levels.iter_mut().for_each(|history| Arc::make_mut(history).follow_up_margins = weights.margins);
            triggering.set_scales(
                std::array::from_fn(|scale| weights.scales[scale] * triggering.masses[scale]),
                triggering.decays,
            );
        }
        if precision == Precision::Full && self.events.schema.same.is_some() {
            return self.with_replies(background, triggering, progress).map(Some);
        }
        self.corrected(background, &triggering, precision, progress).map(Some)
    }

    fn refit_levels(&mut self, parameters: &[f64], last: bool, progress: &Progress) -> Result<()> {
        let mut chances = if self.has_levels { self.background_chances(parameters, progress)? } else { None };
        let estimate = self.timing.estimate.refit(&self.events, chances.as_deref_mut(), last, progress)?;
        self.timing = Timing::new(estimate, &self.events);
        self.has_levels = true;
        if let Some(chances) = &chances {
            let mut shares = counts_by_entry(&self.events, chances.iter().map(|&chance| chance.into()));
            let mean =
                (shares.iter().map(|&count| f64::from(count)).sum::<f64>() / chances.len() as f64).max(1e-9) as f32;
            shares
                .iter_mut()
                .zip(self.tally.entries.iter())
                .for_each(|(share, &all)| *share /= mean * all.max(1) as f32);
            self.entry_shares = shares;
            self.last_share = last.then_some(mean);
        }
        Ok(())
    }

    fn test_against_decoys(&mut self, parameters: &[f64], progress: &Progress) -> Result<()> {
        let Some((background, triggering)) = self.terms(parameters, Precision::Quick, progress)? else { return Ok(()) };
        let model = self.corrected(background, &triggering, Precision::Quick, progress)?;
        let weights = earned_weights(&model, &self.events, &self.closing, progress)?;
        let within_window = triggering.within_window();
        let earned = |scale: usize| weights[scale] * triggering.masses[scale] * within_window[scale];
        self.ceilings = std::array::from_fn(|scale| HEADROOM[0] * earned(scale) + HEADROOM[1]);
        self.set_own_draws();
        Ok(())
    }

    fn constrain(&self, parameters: &mut [f64]) {
        for (scale, ceiling) in self.ceilings.iter().enumerate() {
            let decay = parameters[self.blocks.log_decays.start + scale].exp();
            let most = ceiling / arriving(0.0, self.state.triggering.window.length, decay);
            let logits = &mut parameters[self.blocks.mass_logits.clone()];
            let others: f64 = (0..SCALES).filter(|&other| other != scale).map(|other| logits[other].exp()).sum();
            if most < 1.0 {
                logits[scale] = logits[scale].min((most / (1.0 - most) * (1.0 + others)).ln());
            }
        }
    }

    fn take_levels(&mut self, earlier: &FittedModel) {
        if let Some(history) = earlier.history() {
            self.timing = Timing::new(self.timing.estimate.taken_from(history, &self.events), &self.events);
            self.has_levels = true;
        }
    }

    fn widen(&self, parameters: &[f64], all: &Tensor) -> Option<(Box<dyn Objective>, Vec<f64>)> {
        let window = self.state.triggering.window;
        let pseudo = self.gp.as_ref().map_or(0, |gp| gp.blocks.mu.len());
        let seed = self.seed.of("last pass");
        let mut wider =
            Self::shaped(all.clone(), all.tally(), self.blocks.rank, window, self.rhythm.clone(), pseudo, seed);
        wider.timing = Timing::new(self.timing.estimate.clone(), all);
        wider.entry_shares.clone_from(&self.entry_shares);
        wider.ceilings = self.ceilings;
        wider.set_own_draws();
        // A large log saves an E step, and takes its first levels from plain counts as training did.
        wider.has_levels = self.has_levels && all.len() < LARGE_LOG;
        let start = start::from_narrower(&wider, self, parameters);
        Some((Box::new(wider), start))
    }
}
