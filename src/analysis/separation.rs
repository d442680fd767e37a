//! Whether clusters are groups with gaps between them, or only slices of one cloud.
//!
//! k-means cuts any cloud into tidy pieces, and BIC favours that wherever the cloud is not round. So the
//! narrowest gap between two clusters is set against the gaps that k-means leaves in clouds with no groups.

use std::f64::consts::PI;

use ndarray::{Array2, Axis};
use rand::RngExt;

use super::cloud::Cloud;
use crate::error::Result;
use crate::math::kmeans::{KMeans, nearest};
use crate::math::linear::{Singular, as_matrix, rows, squared_distance};
use crate::math::random::{Rng, Seed, exponential};
use crate::progress::Progress;

/// In standard deviations. The two halves of an even cloud are 3.5 apart, and those of a normal one 2.7.
const LEAST_GAP: f64 = 4.0;
/// The gap must be wider than in each of so many clouds of each kind, which is a test at 1%.
const CLOUDS: usize = 99;
/// A larger cloud leaves narrower gaps by chance, so a smaller one errs on the safe side.
const LARGEST_CLOUD: usize = 150;
const STARTS: usize = 3;
/// An arc's half angle is about this many times the ratio of its two deviations.
const ARC_PER_ROUNDNESS: f64 = 3.6;
/// A cluster with less than this share of the points may be strays. It takes two larger ones to make groups.
const LEAST_SHARE: f64 = 0.05;

/// Clouds with no groups. Each has our spread along our axes.
#[derive(Clone, Copy, PartialEq)]
enum NullDistribution {
    /// Splits most cleanly into equal parts.
    Even,
    /// Along the first two axes: a line, a horseshoe or a ring, as their spreads suggest.
    Arc,
    /// Most readily sheds a tail.
    Skewed,
}

impl NullDistribution {
    fn draw(self, points: usize, deviations: &[f64], rng: &mut Rng) -> Array2<f64> {
        let shape = (points, deviations.len());
        match self {
            Self::Even => {
                Array2::from_shape_fn(shape, |(_, axis)| deviations[axis] * 12f64.sqrt() * rng.random::<f64>())
            }
            Self::Skewed => Array2::from_shape_fn(shape, |(_, axis)| deviations[axis] * exponential(rng)),
            Self::Arc => {
                let roundness = deviations.get(1).map_or(0.0, |second| second / deviations[0]);
                let half_angle = (ARC_PER_ROUNDNESS * roundness).clamp(0.01, PI);
                let radius = deviations[0] / (0.5 - (2.0 * half_angle).sin() / (4.0 * half_angle)).sqrt();
                let places: Vec<[f64; 2]> =
                    (0..points).map(|_| (half_angle * (2.0 * rng.random::<f64>() - 1.0)).sin_cos().into()).collect();
                Array2::from_shape_fn(shape, |(point, axis)| places[point].get(axis).map_or(0.0, |at| radius * at))
            }
        }
    }
}

/// How cleanly some clusters part.
struct Separation {
    /// The least distance between two centres, in deviations of their members along the line that joins
    /// them. A member's own uncertainty adds to that deviation. It is 0 without two sizeable clusters.
    gap: f64,
    /// The share of the points outside the largest cluster.
    balance: f64,
}

impl Cloud {
    /// Whether the clusters around these `centres` stand clear of each other.
    pub fn has_groups(&self, centres: &Array2<f64>, progress: &Progress) -> Result<bool> {
        let ours = self.separation(centres);
        if ours.gap < LEAST_GAP {
            return Ok(false);
        }
        let n = self.points.nrows();
        let centred = &self.points - &(self.points.sum_axis(Axis(0)) / n as f64);
        let Some(axes) = Singular::of(as_matrix(&centred)) else { return Ok(false) };
        let deviations: Vec<f64> = axes.values.iter().map(|value| value / ((n - 1) as f64).sqrt()).collect();
        let shape = (n.min(LARGEST_CLOUD), deviations.len());
        let variances = self.variances.sum_axis(Axis(0)) / n as f64;
        let along = |axis: usize| (0..variances.len()).map(|r| axes.right[(r, axis)].powi(2) * variances[r]).sum();
        let variances = Array2::from_shape_fn(shape, |at| along(at.1));
        let mut cloud = Self { points: Array2::zeros(shape), variances, weights: vec![1.0; shape.0] };
        let mut rng = Seed::new(0).of("clouds").at(centres.nrows()).rng();
        for kind in [NullDistribution::Even, NullDistribution::Arc, NullDistribution::Skewed].repeat(CLOUDS) {
            progress.check()?;
            cloud.points = kind.draw(shape.0, &deviations, &mut rng);
            let fits = (0..STARTS).map(|_| KMeans::fit(&cloud.points, centres.nrows(), &mut rng));
            let best = fits.min_by(|a, b| a.scatter.total_cmp(&b.scatter));
            let is_as_clear = |theirs: Separation| {
                theirs.gap >= ours.gap && (kind != NullDistribution::Skewed || theirs.balance >= ours.balance)
            };
            if best.is_some_and(|fit| is_as_clear(cloud.separation(&fit.centres))) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn separation(&self, centres: &Array2<f64>) -> Separation {
        let k = centres.nrows();
        let centre: Vec<&[f64]> = rows(centres.view()).collect();
        let mut sizes = vec![0.0; k];
        // Sums of squares towards each other centre, times the squared distance to it.
        let mut scatter = Array2::<f64>::zeros((k, k));
        let mut uncertainty = Array2::<f64>::zeros((k, k));
        for (point, variances) in rows(self.points.view()).zip(rows(self.variances.view())) {
            let own = nearest(centres.view(), point).0;
            sizes[own] += 1.0;
            for other in 0..k {
                let line = centre[other].iter().zip(centre[own]).map(|(to, from)| to - from);
                let offsets = point.iter().zip(centre[own]).map(|(at, from)| at - from);
                scatter[(own, other)] += line.clone().zip(offsets).map(|(a, b)| a * b).sum::<f64>().powi(2);
                uncertainty[(own, other)] += line.zip(variances).map(|(a, variance)| a * a * variance).sum::<f64>();
            }
        }
        let n = self.points.nrows() as f64;
        let mut ascending = sizes.clone();
        ascending.sort_by(f64::total_cmp);
        if k < 2 || ascending[0] == 0.0 || ascending[k - 2] < (LEAST_SHARE * n).max(2.0) {
            return Separation { gap: 0.0, balance: 0.0 };
        }
        let variance =
            |a: usize, b: usize| scatter[(a, b)] / f64::max(sizes[a] - 1.0, 1.0) + uncertainty[(a, b)] / sizes[a];
        let gap = |(a, b): (usize, usize)| {
            squared_distance(centre[a], centre[b]) / variance(a, b).midpoint(variance(b, a)).sqrt().max(1e-300)
        };
        let gaps = (0..k).flat_map(|a| (0..a).map(move |b| (a, b))).map(gap);
        Separation { gap: gaps.fold(f64::INFINITY, f64::min), balance: 1.0 - ascending[k - 1] / n }
    }
}
