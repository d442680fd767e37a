//! The entities' places in the latent space.

use std::ops::Range;

use ndarray::{Array1, Array2};
use rand::RngExt;

use super::objectives::{CountMap, Layout};
use crate::error::Result;
use crate::events::Tensor;
use crate::math::columns::Columns;
use crate::math::lanes::add_scaled;
use crate::math::linear::as_matrix;
use crate::math::random::Seed;
use crate::progress::Progress;

/// One mode's factors.
#[derive(Debug, Clone)]
pub(crate) struct Factors {
    /// Entities × rank, in standard layout.
    pub means: Array2<f64>,
    /// Posterior standard deviations, for the model that has them.
    pub deviations: Option<Array2<f64>>,
}

impl Factors {
    /// For a model with no map.
    pub fn none(entities: usize) -> Self {
        Self { means: Array2::zeros((entities, 0)), deviations: None }
    }

    pub fn entities(&self) -> usize {
        self.means.nrows()
    }

    pub fn rank(&self) -> usize {
        self.means.ncols()
    }

    #[inline]
    pub fn of(&self, entity: usize) -> &[f64] {
        &self.means.as_slice().expect("standard layout")[entity * self.rank()..][..self.rank()]
    }

    /// 0 for a model with no posteriors.
    #[inline]
    pub fn variance(&self, entity: usize, r: usize) -> f64 {
        self.deviations.as_ref().map_or(0.0, |deviations| deviations[(entity, r)].powi(2))
    }

    /// Above rank 2, the dimensions by falling relevance, each shrunk until entities are placed as
    /// surely along it as along the first. The prior gives a dimension that hardly matters as much spread
    /// as the chief one, and it would drown that in distances.
    pub fn by_relevance(&self, counts: &[u32]) -> Self {
        let Some(deviations) = self.deviations.as_ref().filter(|_| self.rank() > 2) else { return self.clone() };
        let weights = || counts[..self.entities()].iter().map(|&count| f64::from(count));
        let typical = |r: usize| {
            let logs = deviations.column(r).into_iter().zip(weights()).map(|(sd, weight)| weight * sd.max(1e-9).ln());
            (logs.sum::<f64>() / weights().sum::<f64>()).exp()
        };
        let mut order: Vec<(f64, usize)> = (0..self.rank()).map(|r| (typical(r), r)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let shrunk = |table: &Array2<f64>| {
            Array2::from_shape_fn(table.dim(), |(entity, r)| table[(entity, order[r].1)] * order[0].0 / order[r].0)
        };
        Self { means: shrunk(&self.means), deviations: Some(shrunk(deviations)) }
    }

    /// Whether entities differ by less than their own uncertainty in every dimension, as when the prior alone places
    /// them. Each counts by its events, since rare ones stay at the prior in any map.
    pub fn is_noise(&self, counts: &[u32]) -> bool {
        let Some(deviations) = &self.deviations else { return false };
        let weights: Array1<f64> = counts[..self.entities()].iter().map(|&count| f64::from(count)).collect();
        let centred = &self.means - &(weights.dot(&self.means) / weights.sum());
        weights.dot(&centred.pow2()).iter().zip(weights.dot(&deviations.pow2())).all(|(&signal, noise)| signal < noise)
    }

    pub fn matrix(&self) -> faer::MatRef<'_, f64> {
        as_matrix(&self.means)
    }
}

/// Writes the joined factors `x` of each row of entities into `points`.
pub(super) fn join<'a>(
    factors: &[Factors],
    rows: impl ExactSizeIterator<Item = &'a [u32]> + Clone,
    points: &mut Columns,
) {
    let rank = factors[0].rank();
    points.reset(rows.len(), factors.len() * rank);
    for (mode, factors) in factors.iter().enumerate() {
        let means = factors.means.as_slice().expect("standard layout");
        for r in 0..rank {
            let column = points.column_mut(mode * rank + r).iter_mut().zip(rows.clone());
            column.for_each(|(x, entities)| *x = means[entities[mode] as usize * rank + r]);
        }
    }
}

/// A start from the counts spreads as widely as a uniform one, and keeps this part of that one's noise.
const START_DEVIATION: f64 = 0.3;
const START_NOISE: f64 = 0.1;

/// Where the factors of the paper's models start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Start {
    /// Uniform on [0, 1), as published. It often ends in a poor local optimum.
    Random,
    FromCounts,
}

/// The parameters of factors that are point estimates, as in the paper's models.
#[derive(Debug, Clone)]
pub(super) struct PointFactors {
    pub rank: usize,
    /// All modes, one after another.
    pub block: Range<usize>,
    modes: Vec<Range<usize>>,
    start: Start,
}

impl PointFactors {
    pub fn new(layout: &mut Layout, sizes: &[usize], rank: usize, start: Start) -> Self {
        let first = layout.len();
        let modes = sizes.iter().map(|size| layout.add("factors", size * rank)).collect();
        Self { rank, block: first..layout.len(), modes, start }
    }

    /// The same for every model with this seed and rank.
    pub fn start(&self, parameters: &mut [f64], events: &Tensor, seed: Seed, progress: &Progress) -> Result<()> {
        let mut rng = seed.of("factors").rng();
        parameters[self.block.clone()].fill_with(|| rng.random());
        if self.start == Start::Random {
            return Ok(());
        }
        for (block, map) in self.modes.iter().zip(CountMap::all(events, &events.tally(), 0, false, progress)?) {
            let scores = map.factors(map.rank.clamp(1, self.rank));
            for (entity, factor) in parameters[block.clone()].chunks_exact_mut(self.rank).enumerate() {
                factor.iter_mut().for_each(|value| *value = 0.5 + START_NOISE * (*value - 0.5));
                add_scaled(factor, START_DEVIATION, scores.of(entity));
            }
        }
        Ok(())
    }

    #[inline]
    pub fn row(&self, mode: usize, entity: u32) -> Range<usize> {
        let start = self.modes[mode].start + entity as usize * self.rank;
        start..start + self.rank
    }

    pub fn read(&self, parameters: &[f64]) -> Vec<Factors> {
        let read = |block: &Range<usize>| {
            let mean = |(entity, r)| parameters[block.start + entity * self.rank + r];
            Factors { means: Array2::from_shape_fn((block.len() / self.rank, self.rank), mean), deviations: None }
        };
        self.modes.iter().map(read).collect()
    }
}
