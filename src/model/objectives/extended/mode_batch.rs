//! The entities of one mode that take part in a step: their draws, their norms and their gradient.

use std::ops::Range;

use ndarray::Array2;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::batch_part::BatchPart;
use super::entry_sample::drawn_by_shares;
use super::twins::Twins;
use crate::error::Result;
use crate::events::{Tensor, Window};
use crate::math::lanes::{add_scaled, exp_in_place};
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
/// The norms of a mode that is not small are most of a step, so threads share them.
const NORM_PARTS: usize = 2;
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
    /// That sample, once for each part of the members that a thread takes.
    sources: Vec<KernelSum>,
    /// Each member's parameters, with its log weight in the place of its activity.
    fetched: Vec<f64>,
    /// Each member's draw less its mean.
    noise: Vec<f64>,
    /// The weight and the norm of each member that has a norm.
    norms: Vec<[f64; 2]>,
    /// Whether an entity counts as one more draw in its sampled norm. One over that norm is otherwise too large on
    /// average, and a kernel with nothing to explain would break the map into islands to gain by that. It is unfair to
    /// a kernel that is rightly narrow.
    pub is_own_draw: bool,
    /// How many times each member's own weight counts in its norm.
    own_multiples: Vec<f64>,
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
        let sampler = Categorical::new(counts.iter().map(|&count| count.into())).guided();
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
            sources: vec![KernelSum::default(); if counts.len() > SMALL_MODE { NORM_PARTS } else { 1 }],
            fetched: Vec::new(),
            noise: Vec::new(),
            norms: Vec::new(),
            is_own_draw: false,
            own_multiples: Vec::new(),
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
            let acting = runs.iter().flat_map(with_parents).map(|event| events.entities(event)[self.mode] as usize);
            let acting: Vec<usize> = acting.collect();
            self.with_norms = acting.into_iter().map(&mut include).max().map_or(0, |last| last + 1);
            let draws = if size > HUGE_MODE { HUGE_NORM_SAMPLE } else { NORM_SAMPLE };
            norm_sample.extend(self.sampler.draw_evenly(draws, &mut rng).map(&mut include));
        }
        sampled.clear();
        sampled.extend(self.sampler.draw_evenly(drawn_by_shares(events), &mut rng));
        sampled.iter_mut().for_each(|entity| *entity = include(*entity));
        sampled.shuffle(&mut rng);
        let first = step % size.div_ceil(PRIOR_SLICE) * PRIOR_SLICE;
        self.prior_slice = first..size.min(first + PRIOR_SLICE);

        // Fetched in a loop of their own, so that the misses of a large mode overlap.
        let mut fetched = std::mem::take(&mut self.fetched);
        fetched.resize(self.members.len() * (2 * rank + 1), 0.0);
        for (own, &entity) in fetched.chunks_exact_mut(2 * rank + 1).zip(&self.members) {
            let entity = entity as usize;
            own[2 * rank] = self.log_shares[entity] + parameters[self.place(entity).end - 1];
        }
        for (own, &entity) in fetched.chunks_exact_mut(2 * rank + 1).zip(&self.members) {
            own[..2 * rank].copy_from_slice(&parameters[self.factor_place(entity as usize)]);
        }
        self.noise.clear();
        fetched.chunks_exact(2 * rank + 1).for_each(|own| self.noise.extend(own[rank..2 * rank].iter().copied()));
        exp_in_place(&mut self.noise);
        self.noise.iter_mut().for_each(|deviation| *deviation *= normal(&mut rng));
        transition.rows.clear();
        for (row, own) in fetched.chunks_exact(2 * rank + 1).enumerate() {
            let factor = own[..rank].iter().zip(&self.noise[row * rank..]).map(|(mean, noise)| mean + noise);
            transition.push(factor, own[2 * rank]);
        }
        self.fetched = fetched;

        self.sources.iter_mut().for_each(|sources| sources.reset(self.norm_sample.len(), rank, transition.sharpness));
        for (source, &row) in self.norm_sample.iter().enumerate() {
            let log_draws =
                if size <= SMALL_MODE { 0.0 } else { self.log_share(row) + (self.norm_sample.len() as f64).ln() };
            let weight = (transition.extra(row, LOG_WEIGHT) - log_draws).exp();
            self.sources.iter_mut().for_each(|sources| sources.set(source, row, weight, transition.factor(row)));
        }
        let part_length = self.part_length();
        let multiple = |&entity: &u32| match self.is_own_draw && size > SMALL_MODE {
            false => 1.0,
            true => ((-self.log_shares[entity as usize]).exp() / self.norm_sample.len() as f64).max(1.0),
        };
        self.own_multiples.clear();
        self.own_multiples.extend(self.members[..self.with_norms].iter().map(multiple));
        self.norms.resize(self.with_norms, [0.0; 2]);
        self.norms.par_chunks_mut(part_length).zip(&self.sources).enumerate().for_each(|(part, (norms, sources))| {
            for (row, norm) in (part * part_length..).zip(norms) {
                let weight = transition.extra(row, LOG_WEIGHT).exp();
                *norm = [weight, self.own_multiples[row] * weight + sources.sum(transition.factor(row), Some(row))];
            }
        });
        transition.set_norms(&self.norms);
    }

    /// The members with norms that one thread takes.
    fn part_length(&self) -> usize {
        self.with_norms.div_ceil(self.sources.len()).max(1)
    }

    /// Sums the parts' slopes, and takes those of the bonuses and norms back to factors and weights.
    pub fn backpropagate(&mut self, transition: &Transition, batch_parts: &[BatchPart]) {
        let rank = self.rank;
        let width = transition.width();
        self.slopes.clone_from(&batch_parts[0].triggers.rows[self.mode]);
        batch_parts[1..]
            .iter()
            .for_each(|batch_part| add_scaled(&mut self.slopes, 1.0, &batch_part.triggers.rows[self.mode]));
        let repeat_odds = transition.repeat_logits.map(f64::exp);
        let part_length = self.part_length();
        let through_norms = |(part, (slopes, sources)): (usize, (&mut [f64], &mut KernelSum))| {
            let mut d_repeat_logits = [0.0; SCALES];
            for (row, slopes) in (part * part_length..).zip(slopes.chunks_exact_mut(width)) {
                let [weight, norm] = self.norms[row];
                let (d_factor, by) = slopes.split_at_mut(rank);
                for (scale, d_logit) in d_repeat_logits.iter_mut().enumerate() {
                    if by[REPEAT_BONUS + scale] != 0.0 {
                        let slope = by[REPEAT_BONUS + scale] * (1.0 - weight / (weight + repeat_odds[scale] * norm));
                        *d_logit += slope;
                        by[LOG_WEIGHT] -= slope;
                        by[LOG_NORM] += slope;
                    }
                }
                let d_norm = by[LOG_NORM] / norm;
                by[LOG_WEIGHT] += d_norm * self.own_multiples[row] * weight;
                sources.backpropagate(transition.factor(row), Some(row), d_norm, d_factor);
            }
            d_repeat_logits
        };
        let parts = self.slopes[..self.with_norms * width].par_chunks_mut(part_length * width).zip(&mut self.sources);
        let parts: Vec<[f64; SCALES]> = parts.enumerate().map(through_norms).collect();
        self.d_repeat_logits = std::array::from_fn(|scale| parts.iter().map(|part| part[scale]).sum());
        for sources in &self.sources {
            for source in 0..self.norm_sample.len() {
                let (row, d_log_weight, d_position) = sources.slopes(source);
                let slopes = &mut self.slopes[row * width..][..width];
                slopes.iter_mut().zip(d_position).for_each(|(sum, slope)| *sum += slope);
                slopes[rank + LOG_WEIGHT] += d_log_weight;
            }
        }
    }

    pub fn d_log_sharpness(&self) -> f64 {
        self.sources.iter().map(|sources| sources.d_log_sharpness).sum()
    }

    /// Writes the members' gradient, priors included, and gives the priors' part of the bound.
    /// The `modes` must do so in order.
    pub fn write_gradient(&self, modes: &[Self], parameters: &[f64], gradient: &mut Gradient) -> f64 {
        let rank = self.rank;
        let turns = self.size().div_ceil(PRIOR_SLICE) as f64;
        let mut priors = 0.0;
        for entity in self.prior_slice.clone() {
            let own = &parameters[self.place(entity)];
            let by = gradient.touch(self.place(entity));
            priors += standard_normal_prior(&own[2 * rank..], &mut by[2 * rank..]);
            if self.twin(entity).is_none() {
                priors += factor_prior(&own[..2 * rank], by);
            }
            by.iter_mut().for_each(|slope| *slope *= turns);
        }
        let rows = self.members.iter().zip(self.slopes.chunks_exact(self.slopes.len() / self.members.len()));
        for (row, (&entity, slopes)) in rows.enumerate() {
            let entity = entity as usize;
            let place = self.place(entity);
            let by =
                if self.prior_slice.contains(&entity) { &mut gradient.values[place] } else { gradient.touch(place) };
            by[2 * rank] += slopes[rank + LOG_WEIGHT];
            let place = self.factor_place(entity);
            let is_touched = self.twin(entity).is_none_or(|(mode, twin)| modes[mode].touches(twin));
            let by = if is_touched { &mut gradient.values[place] } else { gradient.touch(place) };
            for (r, (slope, noise)) in slopes[..rank].iter().zip(&self.noise[row * rank..]).enumerate() {
                by[r] += slope;
                by[rank + r] += slope * noise;
            }
        }
        turns * priors
    }

    fn touches(&self, entity: usize) -> bool {
        self.rows[entity] != ABSENT || self.prior_slice.contains(&entity)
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
        sources.iter().zip(&log_activity).for_each(|(source, &log)| transition.push(source.1.iter().copied(), log));
        let norms = sources.iter().zip(norms).map(|(&(weight, _), norm)| [weight, norm.max(weight)]);
        transition.set_norms(&norms.collect::<Vec<_>>());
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
