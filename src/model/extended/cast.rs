//! The entities of one mode that take part in a step: their draws, their norms and their gradient.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::BATCH;
use super::shard::Shard;
use crate::error::Result;
use crate::events::{Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::random::{Seed, Urn, normal};
use crate::model::objective::standard_normal_prior;
use crate::model::triggering::{LOG_NORM, LOG_WEIGHT, REPEAT_BONUS, Sources, Transition, kernel_sums};
use crate::model::{Effort, Factors, Gradient, SCALES};
use crate::progress::Progress;

/// Up to this many entities are all in every step. With more, a norm is summed over a sample.
const SMALL_MODE: usize = 256;
const NORM_SAMPLE: usize = 128;
/// The priors of this many entities are applied in a step, in turns.
const PRIOR_SLICE: usize = 1024;
const ABSENT: u32 = u32::MAX;

pub(super) struct Cast {
    mode: usize,
    rank: usize,
    block: Range<usize>,
    log_shares: Vec<f64>,
    urn: Urn,
    seed: Seed,
    /// The entity of each row of the transition. The first `normed` are parents or children.
    members: Vec<u32>,
    normed: usize,
    rows: Vec<u32>,
    /// The rows of this mode's part of each sampled entry.
    pub sampled: Vec<usize>,
    /// The rows that each norm is summed over.
    summed: Vec<usize>,
    sources: Sources,
    /// Each member's draw less its mean.
    noise: Vec<f64>,
    prior_slice: Range<usize>,
    /// Laid out as the transition's rows.
    slopes: Vec<f64>,
    pub by_repeat_logits: [f64; SCALES],
}

impl Cast {
    pub fn new(mode: usize, counts: &[u32], block: Range<usize>, rank: usize, seed: Seed) -> Self {
        let urn = Urn::new(counts.iter().map(|&count| count.into()));
        Self {
            mode,
            rank,
            block,
            log_shares: counts.iter().map(|&count| (f64::from(count) / urn.total()).ln()).collect(),
            urn,
            seed: seed.of("cast").at(mode),
            members: Vec::new(),
            normed: 0,
            rows: vec![ABSENT; counts.len()],
            sampled: Vec::new(),
            summed: Vec::new(),
            sources: Sources::default(),
            noise: Vec::new(),
            prior_slice: 0..0,
            slopes: Vec::new(),
            by_repeat_logits: [0.0; SCALES],
        }
    }

    #[inline]
    pub fn row(&self, entity: u32) -> usize {
        self.rows[entity as usize] as usize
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
        let (size, rank, mut rng) = (self.size(), self.rank, self.seed.at(step).rng());
        let Self { members, rows, summed, sampled, .. } = self;
        members.drain(..).for_each(|entity| rows[entity as usize] = ABSENT);
        let mut enrol = |entity: usize| {
            if rows[entity] == ABSENT {
                rows[entity] = members.len() as u32;
                members.push(entity as u32);
            }
            rows[entity] as usize
        };
        summed.clear();
        if size <= SMALL_MODE {
            summed.extend((0..size).map(&mut enrol));
            self.normed = size;
        } else {
            let with_parents =
                |run: &Range<usize>| window.first_parent(events.times(), run.start, events.times()[run.start])..run.end;
            let acting =
                runs.iter().flat_map(with_parents).map(|event| enrol(events.entities(event)[self.mode] as usize));
            self.normed = acting.max().map_or(0, |last| last + 1);
            summed.extend(self.urn.draw_evenly(NORM_SAMPLE, &mut rng).map(&mut enrol));
        }
        sampled.clear();
        sampled.extend(self.urn.draw_evenly(BATCH, &mut rng).map(&mut enrol));
        sampled.shuffle(&mut rng);
        let first = step % size.div_ceil(PRIOR_SLICE) * PRIOR_SLICE;
        self.prior_slice = first..size.min(first + PRIOR_SLICE);
        self.prior_slice.clone().for_each(|entity| _ = enrol(entity));

        transition.rows.clear();
        self.noise.clear();
        for (row, &entity) in self.members.iter().enumerate() {
            let own = &parameters[self.place(entity as usize)];
            self.noise.extend(own[rank..2 * rank].iter().map(|log_deviation| log_deviation.exp() * normal(&mut rng)));
            let factor = own.iter().zip(&self.noise[row * rank..]).map(|(mean, noise)| mean + noise);
            transition.push(factor, self.log_shares[entity as usize] + own[2 * rank]);
        }

        self.sources.reset(self.summed.len(), rank, transition.sharpness);
        for (source, &row) in self.summed.iter().enumerate() {
            let log_draws = if size <= SMALL_MODE { 0.0 } else { self.log_share(row) + (NORM_SAMPLE as f64).ln() };
            self.sources.set(
                source,
                row,
                (transition.extra(row, LOG_WEIGHT) - log_draws).exp(),
                transition.factor(row),
            );
        }
        for row in 0..self.normed {
            let others = self.sources.sum(transition.factor(row), Some(row));
            transition.set_norm(row, transition.extra(row, LOG_WEIGHT).exp() + others);
        }
    }

    /// Sums the shards' slopes, and takes those of the bonuses and norms back to factors and weights.
    pub fn backpropagate(&mut self, transition: &Transition, shards: &[Shard]) {
        let (rank, width) = (self.rank, transition.width());
        self.slopes.clone_from(&shards[0].triggers.rows[self.mode]);
        shards[1..].iter().for_each(|shard| add_scaled(&mut self.slopes, 1.0, &shard.triggers.rows[self.mode]));
        self.by_repeat_logits = [0.0; SCALES];
        for (row, slopes) in self.slopes.chunks_exact_mut(width).take(self.normed).enumerate() {
            let (by_factor, by) = slopes.split_at_mut(rank);
            for (scale, by_logit) in self.by_repeat_logits.iter_mut().enumerate() {
                if by[REPEAT_BONUS + scale] != 0.0 {
                    let slope = by[REPEAT_BONUS + scale] * (1.0 - (-transition.extra(row, REPEAT_BONUS + scale)).exp());
                    *by_logit += slope;
                    by[LOG_WEIGHT] -= slope;
                    by[LOG_NORM] += slope;
                }
            }
            let by_norm = by[LOG_NORM] / transition.extra(row, LOG_NORM).exp();
            by[LOG_WEIGHT] += by_norm * transition.extra(row, LOG_WEIGHT).exp();
            self.sources.backpropagate(transition.factor(row), Some(row), by_norm, by_factor);
        }
        for source in 0..self.summed.len() {
            let (row, by_log_weight, by_position) = self.sources.slopes(source);
            let slopes = &mut self.slopes[row * width..][..width];
            slopes.iter_mut().zip(by_position).for_each(|(sum, slope)| *sum += slope);
            slopes[rank + LOG_WEIGHT] += by_log_weight;
        }
    }

    pub fn by_log_sharpness(&self) -> f64 {
        self.sources.by_log_sharpness
    }

    /// Writes the members' gradient, priors included, and gives the priors' part of the bound.
    pub fn write_gradient(&self, parameters: &[f64], gradient: &mut Gradient) -> f64 {
        let (rank, turns) = (self.rank, self.size().div_ceil(PRIOR_SLICE) as f64);
        let mut priors = 0.0;
        let rows = self.members.iter().zip(self.slopes.chunks_exact(self.slopes.len() / self.members.len()));
        for (row, (&entity, slopes)) in rows.enumerate() {
            let (own, by) = (&parameters[self.place(entity as usize)], gradient.touch(self.place(entity as usize)));
            if self.prior_slice.contains(&(entity as usize)) {
                priors += standard_normal_prior(&own[..rank], &mut by[..rank]);
                priors += standard_normal_prior(&own[2 * rank..], &mut by[2 * rank..]);
                for (by, log_deviation) in by[rank..2 * rank].iter_mut().zip(&own[rank..]) {
                    let variance = (2.0 * log_deviation).exp();
                    priors += log_deviation + 0.5 * (1.0 - variance);
                    *by = 1.0 - variance;
                }
                by.iter_mut().for_each(|slope| *slope *= turns);
            }
            for (r, (slope, noise)) in slopes[..rank].iter().zip(&self.noise[row * rank..]).enumerate() {
                by[r] += slope;
                by[rank + r] += slope * noise;
            }
            by[2 * rank] += slopes[rank + LOG_WEIGHT];
        }
        turns * priors
    }

    pub fn factors(&self, parameters: &[f64]) -> Factors {
        let (rank, rows) = (self.rank, parameters[self.block.clone()].chunks_exact(2 * self.rank + 1));
        Factors {
            entities: self.size(),
            rank,
            means: rows.clone().flat_map(|own| &own[..rank]).copied().collect(),
            deviations: Some(rows.flat_map(|own| &own[rank..2 * rank]).map(|log| log.exp()).collect()),
        }
    }

    /// Fills `transition` with every entity at its mean, and gives their log activities.
    pub fn settle(
        &self,
        transition: &mut Transition,
        parameters: &[f64],
        effort: Effort,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let own = |entity: usize| &parameters[self.place(entity)];
        let log_activity: Vec<f64> =
            (0..self.size()).map(|entity| self.log_shares[entity] + own(entity)[2 * self.rank]).collect();
        let sources: Vec<_> =
            (0..self.size()).map(|entity| (log_activity[entity].exp(), &own(entity)[..self.rank])).collect();
        let norms =
            kernel_sums(&sources, transition.sharpness, self.size(), |entity| sources[entity].1, effort, progress)?;
        transition.rows.clear();
        for (entity, (norm, &(weight, factor))) in norms.into_iter().zip(&sources).enumerate() {
            transition.push(factor.iter().copied(), log_activity[entity]);
            transition.set_norm(entity, norm.max(weight));
        }
        Ok(log_activity)
    }
}
