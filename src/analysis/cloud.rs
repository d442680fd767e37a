//! The entities that place a mode's clusters, each with its uncertainty: weighted k-means, and BIC.

use std::f64::consts::TAU;

use ndarray::{Array2, Axis};

use crate::error::Result;
use crate::math::kmeans::{KMeans, nearest};
use crate::math::linear::rows;
use crate::math::random::Seed;
use crate::math::stats::{mean, variance};
use crate::model::Factors;
use crate::progress::Progress;

/// It takes so many standard errors to prefer more clusters.
const EVIDENCE: f64 = 2.0;
/// In weighing entities, a cluster is taken to have this part of the map's variance.
const CLUSTER_VARIANCE: f64 = 0.3;
/// Where a map has no posteriors, each entity is granted this part of its variance, and one with so many events has
/// half the weight of a very busy one.
const POINT_VARIANCE: f64 = 0.01;
const HALF_WEIGHT_EVENTS: f64 = 30.0;

pub(super) struct Cloud {
    pub points: Array2<f64>,
    /// Each point's posterior variance in each dimension.
    pub variances: Array2<f64>,
    /// Lower for a point whose place is less sure. Their mean is 1.
    pub weights: Vec<f64>,
}

/// One clustering's BIC, as a term for each point.
pub(super) struct Bic(Vec<f64>);

impl Bic {
    /// Lower is better.
    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// Whether another sample of entities might as well favour this one, by the test of Vuong (1989).
    pub fn is_level_with(&self, best: &Self) -> bool {
        let gaps: Vec<f64> = self.0.iter().zip(&best.0).map(|(own, best)| own - best).collect();
        mean(&gaps) <= EVIDENCE * (variance(&gaps) / gaps.len() as f64).sqrt()
    }
}

impl Cloud {
    pub fn new(map: &Factors, counts: &[u32], entities: &[usize]) -> Self {
        let points = map.means.select(Axis(0), entities).as_standard_layout().into_owned();
        let spread = (points.var_axis(Axis(0), 0.0).sum() / map.rank() as f64).max(1e-12);
        let variances = Array2::from_shape_fn(points.dim(), |(point, r)| match map.deviations {
            Some(_) => map.variance(entities[point], r).max(1e-12),
            None => POINT_VARIANCE * spread,
        });
        let weight = |(variances, &entity): (&[f64], &usize)| match map.deviations {
            Some(_) => 1.0 / (CLUSTER_VARIANCE * spread + mean(variances)),
            None => 1.0 / (1.0 + HALF_WEIGHT_EVENTS / f64::from(counts[entity])),
        };
        let weights: Vec<f64> = rows(variances.view()).zip(entities).map(weight).collect();
        let typical = mean(&weights);
        Self { points, variances, weights: weights.iter().map(|weight| weight / typical).collect() }
    }

    /// The best centres of several starts.
    pub fn centres(&self, k: usize, progress: &Progress) -> Result<Array2<f64>> {
        // Starts are cheap on a small mode, and each one makes it likelier that all seeds find the same best.
        // After Stop, a large mode makes do with few.
        let starts = (5_000 / self.weights.len()).clamp(if progress.is_stopped() { 2 } else { 8 }, 50);
        let mut rng = Seed::new(0).of("k-means").at(k).rng();
        let mut start = || progress.check().map(|()| KMeans::weighted(&self.points, &self.weights, k, &mut rng));
        let mut best = start()?;
        for _ in 1..starts {
            best = std::cmp::min_by(best, start()?, |a, b| a.scatter.total_cmp(&b.scatter));
        }
        Ok(best.centres)
    }

    /// For a mixture of round Gaussians with one variance. A point's squared distance is its mean over the point's
    /// posterior, so clusters gain nothing by being tighter than their members are sure.
    pub fn bic(&self, centres: &Array2<f64>) -> Bic {
        let [n, d, k] = [self.points.nrows(), self.points.ncols(), centres.nrows()].map(|size| size as f64);
        let mut sizes = vec![0.0; centres.nrows()];
        let place = |((point, variances), weight): ((&[f64], &[f64]), &f64)| {
            let (cluster, distance) = nearest(centres.view(), point);
            sizes[cluster] += 1.0;
            (cluster, weight * (distance + variances.iter().sum::<f64>()))
        };
        let placed: Vec<(usize, f64)> =
            rows(self.points.view()).zip(rows(self.variances.view())).zip(&self.weights).map(place).collect();
        let variance = placed.iter().map(|point| point.1).sum::<f64>() / (d * (n - k));
        // Among few points, k-means finds tight clusters by luck. So the penalty goes by the points that are left free.
        let shared = d * (TAU * variance).ln() + k * (d + 1.0) * n.ln() / (n - k);
        let term =
            |&(cluster, distance): &(usize, f64)| shared + distance / variance - 2.0 * f64::ln(sizes[cluster] / n);
        Bic(placed.iter().map(term).collect())
    }
}
