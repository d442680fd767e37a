//! The entities' places in the latent space.

use std::ops::Range;

use rand::RngExt;

use super::objective::Layout;
use crate::math::columns::Columns;
use crate::math::random::Seed;

/// One mode's factors, entity after entity.
#[derive(Debug, Clone)]
pub(crate) struct Factors {
    pub entities: usize,
    pub rank: usize,
    pub means: Vec<f64>,
    /// Posterior standard deviations, for the model that has them.
    pub deviations: Option<Vec<f64>>,
}

impl Factors {
    #[inline]
    pub fn of(&self, entity: usize) -> &[f64] {
        &self.means[entity * self.rank..][..self.rank]
    }

    pub fn matrix(&self) -> faer::MatRef<'_, f64> {
        faer::MatRef::from_row_major_slice(&self.means, self.entities, self.rank)
    }
}

/// Writes the joined factors `x` of each row of entities into `points`.
pub(super) fn join<'a>(factors: &[Factors], rows: impl ExactSizeIterator<Item = &'a [u32]>, points: &mut Columns) {
    let rank = factors[0].rank;
    points.reset(rows.len(), factors.len() * rank);
    for (point, entities) in rows.enumerate() {
        for (mode, (factors, &entity)) in factors.iter().zip(entities).enumerate() {
            points.set_row(point, mode * rank, factors.of(entity as usize));
        }
    }
}

/// The parameters of factors that are point estimates, as in the paper's models.
#[derive(Debug, Clone)]
pub(super) struct PointFactors {
    pub rank: usize,
    /// All modes, one after another.
    pub block: Range<usize>,
    modes: Vec<Range<usize>>,
}

impl PointFactors {
    pub fn new(layout: &mut Layout, sizes: &[usize], rank: usize) -> Self {
        let first = layout.len();
        let modes = sizes.iter().map(|size| layout.add("factors", size * rank)).collect();
        Self { rank, block: first..layout.len(), modes }
    }

    /// Uniform on [0, 1), and the same for every model with this seed and rank.
    pub fn start(&self, parameters: &mut [f64], seed: Seed) {
        let mut rng = seed.of("factors").rng();
        parameters[self.block.clone()].fill_with(|| rng.random());
    }

    #[inline]
    pub fn row(&self, mode: usize, entity: u32) -> Range<usize> {
        let start = self.modes[mode].start + entity as usize * self.rank;
        start..start + self.rank
    }

    pub fn read(&self, parameters: &[f64]) -> Vec<Factors> {
        let read = |block: &Range<usize>| Factors {
            entities: block.len() / self.rank,
            rank: self.rank,
            means: parameters[block.clone()].to_vec(),
            deviations: None,
        };
        self.modes.iter().map(read).collect()
    }
}
