//! The entities of one mode that take part in a step: their draws, their norms and their gradient.

use std::ops::Range;

use ndarray::Array2;
use rand::seq::SliceRandom;

use super::BATCH;
use super::batch_part::BatchPart;
use super::twins::Twins;
use crate::error::Result;
use crate::events::{Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::random::{Categorical, Seed, normal};
use crate::model::objectives::standard_normal_prior;
use crate::model::triggering::SCALES;
use crate::model::triggering::{KernelSum, LOG_NORM, LOG_WEIGHT, REPEAT_BONUS, Transition, kernel_sums};
use crate::model::{Factors, Gradient, Precision};
use crate::progress::Progress;

/// Up to this many entities are all in every step. With more, a norm is summed over a sample.
const SMALL_MODE: usize = 256;
const NORM_SAMPLE: usize = 128;
/// A mode of over so many entities takes a smaller sample, since its norms would be most of a step.
const HUGE_MODE: usize = 10_000;
const HUGE_NORM_SAMPLE: usize = 48;
/// The priors of this many entities are applied in a step, in turns.
const PRIOR_SLICE: usize = 1024;
const ABSENT: u32 = u32::MAX;

pub(super) struct ModeBatch {
    mode: usize,
    rank: usize,
    block: Range<usize>,
    /// For the second of two modes with the same entities: the two, and where the first one's parameters start.
    twins: Option<(Twins, usize)>,
    log_shares: Vec<f64>,
    sampler: Categorical,
    seed: Seed,
    /// The entity of each row of the transition. The first `with_norms` are parents or children.
    members: Vec<u32>,
    with_norms: usize,
    rows: Vec<u32>,
    /// The rows of this mode's part of each sampled entry.
    pub sampled: Vec<usize>,
    /// The rows that each norm is summed over.
    norm_sample: Vec<usize>,
    sources: KernelSum,
    /// Each member's draw less its mean.
    noise: Vec<f64>,
    prior_slice: Range<usize>,
    /// Laid out as the transition's rows.
    slopes: Vec<f64>,
    pub d_repeat_logits: [f64; SCALES],
}

impl ModeBatch {
    pub fn new(
        mode: usize,
        counts: &[u32],
        blocks: &[Range<usize>],
        twins: Option<&Twins>,
        rank: usize,
        seed: Seed,
    ) -> Self {
        let sampler = Categorical::new(counts.iter().map(|&count| count.into()));
        Self {
            mode,
            rank,
            block: blocks[mode].clone(),
            twins: twins
                .filter(|twins| twins.modes[1] == mode)
                .map(|twins| (twins.clone(), blocks[twins.modes[0]].start)),
            log_shares: counts.iter().map(|&count| (f64::from(count) / sampler.total()).ln()).collect(),
            sampler,
            seed: seed.of("cast").at(mode),
            members: Vec::new(),
            with_norms: 0,
            rows: vec![ABSENT; counts.len()],
            sampled: Vec::new(),
            norm_sample: Vec::new(),
            sources: KernelSum::default(),
            noise: Vec::new(),
            prior_slice: 0..0,
            slopes: Vec::new(),
            d_repeat_logits: [0.0; SCALES],
        }
    }

    #[inline]
    pub fn row(&self, entity: u32) -> usize {
        self.rows[entity as usize] as usize
    }

    #[inline]
    pub fn entity(&self, row: usize) -> u32 {
        self.members[row]
    }

    /// The log of the chance with which a row's entity was sampled.
    pub fn log_share(&self, row: usize) -> f64 {
        self.log_shares[self.members[row] as usize]
    }

    fn size(&self) -> usize {
        self.rows.len()
    }

    /// Where an entity's parameters lie.
    #[inline]
    pub fn place(&self, entity: usize) -> Range<usize> {
        let width = 2 * self.rank + 1;
        self.block.start + entity * width..self.block.start + (entity + 1) * width
    }

    /// The mode and the entity that hold an entity's factor, if that is its twin.
    #[inline]
    fn twin(&self, entity: usize) -> Option<(usize, usize)> {
        let (twins, _) = self.twins.as_ref()?;
        Some((twins.modes[0], twins.in_first[entity]? as usize))
    }

    /// Where the means and log deviations of an entity's factor lie.
    #[inline]
    pub fn factor_place(&self, entity: usize) -> Range<usize> {
        let start = match self.twins.as_ref().zip(self.twin(entity)) {
            Some(((_, first), (_, twin))) => first + twin * (2 * self.rank + 1),
            None => self.place(entity).start,
        };
        start..start + 2 * self.rank
    }

    /// Chooses the step's members, draws their factors, and fills `transition` with them.
    pub fn draw(
        &mut self,
        transition: &mut Transition,
        parameters: &[f64],
        events: &Tensor,
        window: Window,
        runs: &[Range<usize>],
        step: usize,
    ) {
        let size = self.size();
        let rank = self.rank;
        let mut rng = self.seed.at(step).rng();
        let Self { members, rows, norm_sample, sampled, .. } = self;
        members.drain(..).for_each(|entity| rows[entity as usize] = ABSENT);
        let mut include = |entity: usize| {
            if rows[entity] == ABSENT {
                rows[entity] = members.len() as u32;
                members.push(entity as u32);
            }
            rows[entity] as usize
        };
        norm_sample.clear();
        if size <= SMALL_MODE {
            norm_sample.extend((0..size).map(&mut include));
            self.with_norms = size;
        } else {
            let with_parents =
                |run: &Range<usize>| window.first_parent(events.times(), run.start, events.times()[run.start])..run.end;
            let acting =
                runs.iter().flat_map(with_parents).map(|event| include(events.entities(event)[self.mode] as usize));
            self.with_norms = acting.max().map_or(0, |last| last + 1);
            let draws = if size > HUGE_MODE { HUGE_NORM_SAMPLE } else { NORM_SAMPLE };
            norm_sample.extend(self.sampler.draw_evenly(draws, &mut rng).map(&mut include));
        }
        sampled.clear();
        sampled.extend(self.sampler.draw_evenly(BATCH, &mut rng).map(&mut include));
        sampled.shuffle(&mut rng);
        let first = step % size.div_ceil(PRIOR_SLICE) * PRIOR_SLICE;
        self.prior_slice = first..size.min(first + PRIOR_SLICE);
        self.prior_slice.clone().for_each(|entity| _ = include(entity));

        transition.rows.clear();
        self.noise.clear();
        for (row, &entity) in self.members.iter().enumerate() {
            let own = &parameters[self.factor_place(entity as usize)];
            self.noise.extend(own[rank..2 * rank].iter().map(|log_deviation| log_deviation.exp() * normal(&mut rng)));
            let factor = own.iter().zip(&self.noise[row * rank..]).map(|(mean, noise)| mean + noise);
            transition
                .push(factor, self.log_shares[entity as usize] + parameters[self.place(entity as usize)][2 * rank]);
        }

        self.sources.reset(self.norm_sample.len(), rank, transition.sharpness);
        for (source, &row) in self.norm_sample.iter().enumerate() {
            let log_draws =
                if size <= SMALL_MODE { 0.0 } else { self.log_share(row) + (self.norm_sample.len() as f64).ln() };
            self.sources.set(
                source,
                row,
                (transition.extra(row, LOG_WEIGHT) - log_draws).exp(),
                transition.factor(row),
            );
        }
        for row in 0..self.with_norms {
            let others = self.sources.sum(transition.factor(row), Some(row));
            transition.set_norm(row, transition.extra(row, LOG_WEIGHT).exp() + others);
        }
    }

    /// Sums the parts' slopes, and takes those of the bonuses and norms back to factors and weights.
    pub fn backpropagate(&mut self, transition: &Transition, batch_parts: &[BatchPart]) {
        let rank = self.rank;
        let width = transition.width();
        self.slopes.clone_from(&batch_parts[0].triggers.rows[self.mode]);
        batch_parts[1..]
            .iter()
            .for_each(|batch_part| add_scaled(&mut self.slopes, 1.0, &batch_part.triggers.rows[self.mode]));
        self.d_repeat_logits = [0.0; SCALES];
        for (row, slopes) in self.slopes.chunks_exact_mut(width).take(self.with_norms).enumerate() {
            let (d_factor, by) = slopes.split_at_mut(rank);
            for (scale, d_logit) in self.d_repeat_logits.iter_mut().enumerate() {
                if by[REPEAT_BONUS + scale] != 0.0 {
                    let slope = by[REPEAT_BONUS + scale] * (1.0 - (-transition.extra(row, REPEAT_BONUS + scale)).exp());
                    *d_logit += slope;
                    by[LOG_WEIGHT] -= slope;
                    by[LOG_NORM] += slope;
                }
            }
            let d_norm = by[LOG_NORM] / transition.extra(row, LOG_NORM).exp();
            by[LOG_WEIGHT] += d_norm * transition.extra(row, LOG_WEIGHT).exp();
            self.sources.backpropagate(transition.factor(row), Some(row), d_norm, d_factor);
        }
        for source in 0..self.norm_sample.len() {
            let (row, d_log_weight, d_position) = self.sources.slopes(source);
            let slopes = &mut self.slopes[row * width..][..width];
            slopes.iter_mut().zip(d_position).for_each(|(sum, slope)| *sum += slope);
            slopes[rank + LOG_WEIGHT] += d_log_weight;
        }
    }

    pub fn d_log_sharpness(&self) -> f64 {
        self.sources.d_log_sharpness
    }

    /// Writes the members' gradient, priors included, and gives the priors' part of the bound.
    /// The `modes` must do so in order.
    pub fn write_gradient(&self, modes: &[Self], parameters: &[f64], gradient: &mut Gradient) -> f64 {
        let rank = self.rank;
        let turns = self.size().div_ceil(PRIOR_SLICE) as f64;
        let mut priors = 0.0;
        let rows = self.members.iter().zip(self.slopes.chunks_exact(self.slopes.len() / self.members.len()));
        for (row, (&entity, slopes)) in rows.enumerate() {
            let own = &parameters[self.place(entity as usize)];
            let twin = self.twin(entity as usize);
            let by = gradient.touch(self.place(entity as usize));
            if self.prior_slice.contains(&(entity as usize)) {
                priors += standard_normal_prior(&own[2 * rank..], &mut by[2 * rank..]);
                if twin.is_none() {
                    priors += factor_prior(&own[..2 * rank], by);
                }
                by.iter_mut().for_each(|slope| *slope *= turns);
            }
            by[2 * rank] += slopes[rank + LOG_WEIGHT];
            let place = self.factor_place(entity as usize);
            let is_touched = twin.is_none_or(|(mode, twin)| modes[mode].rows[twin] != ABSENT);
            let by = if is_touched { &mut gradient.values[place] } else { gradient.touch(place) };
            for (r, (slope, noise)) in slopes[..rank].iter().zip(&self.noise[row * rank..]).enumerate() {
                by[r] += slope;
                by[rank + r] += slope * noise;
            }
        }
        turns * priors
    }

    pub fn factors(&self, parameters: &[f64]) -> Factors {
        let own = |entity: usize| &parameters[self.factor_place(entity)];
        let shape = (self.size(), self.rank);
        Factors {
            means: Array2::from_shape_fn(shape, |(entity, r)| own(entity)[r]),
            deviations: Some(Array2::from_shape_fn(shape, |(entity, r)| own(entity)[self.rank + r].exp())),
        }
    }

    /// Fills `transition` with every entity at its mean, and gives their log activities.
    pub fn fill_at_means(
        &self,
        transition: &mut Transition,
        parameters: &[f64],
        precision: Precision,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let own = |entity: usize| &parameters[self.place(entity)];
        let log_activity: Vec<f64> =
            (0..self.size()).map(|entity| self.log_shares[entity] + own(entity)[2 * self.rank]).collect();
        let sources: Vec<_> = (0..self.size())
            .map(|entity| (log_activity[entity].exp(), &parameters[self.factor_place(entity)][..self.rank]))
            .collect();
        let norms =
            kernel_sums(&sources, transition.sharpness, self.size(), |entity| sources[entity].1, precision, progress)?;
        transition.rows.clear();
        for (entity, (norm, &(weight, factor))) in norms.into_iter().zip(&sources).enumerate() {
            transition.push(factor.iter().copied(), log_activity[entity]);
            transition.set_norm(entity, norm.max(weight));
        }
        Ok(log_activity)
    }
}

/// Minus the divergence of a factor's posterior from its prior. Adds its gradient.
fn factor_prior(own: &[f64], gradient: &mut [f64]) -> f64 {
    let (means, log_deviations) = own.split_at(own.len() / 2);
    let mut prior = standard_normal_prior(means, gradient);
    for (slope, log_deviation) in gradient[means.len()..].iter_mut().zip(log_deviations) {
        let variance = (2.0 * log_deviation).exp();
        prior += log_deviation + 0.5 * (1.0 - variance);
        *slope += 1.0 - variance;
    }
    prior
}
