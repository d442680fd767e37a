//! How an entry's entities suit each other: products of their factors and, where two modes draw on one
//! set of entities, how near the two lie. The Gaussian process holds what these leave.

use crate::math::columns::Columns;
use crate::math::lanes::add_scaled;
use crate::model::Factors;

#[derive(Debug, Clone)]
pub(crate) struct Affinity {
    /// The weight of each product that [`product_pairs`] lists.
    pub products: Vec<f64>,
    pub nearness: Option<Nearness>,
}

/// `floor + Σ_j height_j · exp(−Σ_r sharpness_jr (u_r − v_r)²)`, or `itself` for an entity with itself.
#[derive(Debug, Clone)]
pub(crate) struct Nearness {
    pub modes: [usize; 2],
    /// For each entity of the second mode, its number in the first.
    pub twins: Vec<Option<u32>>,
    pub floor: f64,
    pub itself: f64,
    pub heights: Vec<f64>,
    /// Heights × rank.
    pub sharpness: Vec<f64>,
}

/// Every two dimensions of an entry's joined factors that belong to different modes.
pub(in crate::model) fn product_pairs(dimensions: usize, rank: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..dimensions).flat_map(move |a| ((a / rank + 1) * rank..dimensions).map(move |b| [a, b]))
}

/// Writes the slopes of the weighted products by each dimension of `x`. The sum of the products is half
/// the inner product of these with `x`.
pub(in crate::model) fn product_slopes(weights: &[f64], x: &Columns, rank: usize, slopes: &mut Columns) {
    slopes.reset(x.rows(), x.width());
    for ([a, b], &weight) in product_pairs(x.width(), rank).zip(weights) {
        add_scaled(slopes.column_mut(a), weight, x.column(b));
        add_scaled(slopes.column_mut(b), weight, x.column(a));
    }
}

impl Affinity {
    /// Adds its log to those of the entries in `rows`, whose joined means are `x`. It is the mean over the
    /// factors' posteriors: all rare entities have their means at the centre, and are not neighbours for that.
    pub(super) fn add_logs(
        &self,
        factors: &[Factors],
        rows: &[u32],
        x: &Columns,
        work: &mut Columns,
        logs: &mut [f64],
    ) {
        let rank = factors[0].rank();
        let entries = rows.chunks_exact(factors.len());
        product_slopes(&self.products, x, rank, work);
        for dimension in 0..x.width() {
            let mode = dimension / rank;
            let terms = x.column(dimension).iter().zip(work.column(dimension));
            for ((log, entities), (x, slope)) in logs.iter_mut().zip(entries.clone()).zip(terms) {
                let variance = factors[mode].variance(entities[mode] as usize, dimension % rank);
                *log += 0.5 * slope * (x + variance * slope);
            }
        }
        if let Some(nearness) = &self.nearness {
            logs.iter_mut().zip(entries).for_each(|(log, entities)| *log += nearness.mean(factors, entities).ln());
        }
    }
}

impl Nearness {
    pub(in crate::model) fn mean(&self, factors: &[Factors], entities: &[u32]) -> f64 {
        let [first, second] = self.modes.map(|mode| &factors[mode]);
        let [a, b] = self.modes.map(|mode| entities[mode] as usize);
        if self.twins[b] == Some(a as u32) {
            return self.itself;
        }
        let bump = |(height, sharpness): (&f64, &[f64])| {
            let mut exponent = 0.0;
            let mut widening = 1.0;
            for (r, ((sharpness, u), v)) in sharpness.iter().zip(first.of(a)).zip(second.of(b)).enumerate() {
                let wider = 1.0 + 2.0 * sharpness * (first.variance(a, r) + second.variance(b, r));
                exponent -= sharpness * (u - v) * (u - v) / wider;
                widening *= wider;
            }
            height * exponent.exp() / f64::sqrt(widening)
        };
        self.floor + self.heights.iter().zip(self.sharpness.chunks_exact(first.rank())).map(bump).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::math::random::{Seed, normal};

    #[test]
    fn the_mean_nearness_is_that_of_many_draws() {
        let mode = |means, deviations| Factors { means, deviations: Some(deviations) };
        let factors = [mode(array![[0.3, -0.2]], array![[0.2, 0.7]]), mode(array![[-0.1, 0.4]], array![[0.1, 0.3]])];
        let sharpness = vec![3.0, 0.5];
        let nearness =
            Nearness { modes: [0, 1], twins: vec![None], floor: 0.1, itself: 7.0, heights: vec![5.0], sharpness };
        let mut rng = Seed::new(0).rng();
        let mut gap = |mean: f64, a: f64, b: f64| mean + a * normal(&mut rng) - b * normal(&mut rng);
        let draw = |_| 0.1 + 5.0 * (-3.0 * gap(0.4, 0.2, 0.1).powi(2) - 0.5 * gap(-0.6, 0.7, 0.3).powi(2)).exp();
        let drawn = (0..100_000).map(draw).sum::<f64>() / 1e5;
        assert!((nearness.mean(&factors, &[0, 0]) / drawn - 1.0).abs() < 0.01);
        assert_eq!(Nearness { twins: vec![Some(0)], ..nearness }.mean(&factors, &[0, 0]), 7.0);
    }
}
