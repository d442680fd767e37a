//! Lloyd's k-means from a k-means++ start.

use ndarray::{Array2, ArrayView2};
use rand::RngExt;

use super::linear::{rows, squared_distance};
use super::random::{Categorical, Rng};

const MAX_ROUNDS: usize = 100;

#[derive(Debug, Clone)]
pub struct KMeans {
    /// Centres × dimensions.
    pub centres: Array2<f64>,
    /// The weight of each centre's points. It is 0 only if there are fewer distinct points than centres.
    pub sizes: Vec<f64>,
    /// The weighted sum of squared distances from the points to their centres.
    pub scatter: f64,
}

/// The row of `centres` that is nearest to `point`, and the squared distance to it.
pub fn nearest(centres: ArrayView2<f64>, point: &[f64]) -> (usize, f64) {
    nearest_of(rows(centres), point)
}

#[inline(always)]
fn nearest_of<'a>(centres: impl Iterator<Item = &'a [f64]>, point: &[f64]) -> (usize, f64) {
    let mut best = (0, f64::INFINITY);
    for (index, centre) in centres.enumerate() {
        let distance = squared_distance(centre, point);
        if distance < best.1 {
            best = (index, distance);
        }
    }
    best
}

impl KMeans {
    /// `points` has a row for each point.
    pub fn fit(points: &Array2<f64>, k: usize, rng: &mut Rng) -> Self {
        Self::weighted(points, &vec![1.0; points.nrows()], k, rng)
    }

    pub fn weighted(points: &Array2<f64>, weights: &[f64], k: usize, rng: &mut Rng) -> Self {
        let mut fit =
            Self { centres: spread_out(points, weights, k, rng), sizes: vec![0.0; k], scatter: f64::INFINITY };
        for _ in 0..MAX_ROUNDS {
            let before = fit.scatter;
            let sums = fit.assign(points, weights);
            if fit.scatter >= before * (1.0 - 1e-5) {
                break;
            }
            for (centre, &size) in fit.sizes.iter().enumerate().filter(|&(_, &size)| size > 0.0) {
                fit.centres.row_mut(centre).zip_mut_with(&sums.row(centre), |mean, sum| *mean = sum / size);
            }
        }
        fit
    }

    /// Gives each point to its nearest centre, and returns the weighted sum of each centre's points.
    fn assign(&mut self, points: &Array2<f64>, weights: &[f64]) -> Array2<f64> {
        // With the usual widths known to the compiler, the loops unroll.
        match points.ncols() {
            2 => self.assign_at(points, weights, 2),
            3 => self.assign_at(points, weights, 3),
            4 => self.assign_at(points, weights, 4),
            width => self.assign_at(points, weights, width),
        }
    }

    #[inline(always)]
    fn assign_at(&mut self, points: &Array2<f64>, weights: &[f64], width: usize) -> Array2<f64> {
        let [points, centres] = [points, &self.centres].map(|table| table.as_slice().expect("standard layout"));
        let mut sums = vec![0.0; centres.len()];
        self.sizes.fill(0.0);
        self.scatter = 0.0;
        for (point, weight) in points.chunks_exact(width).zip(weights) {
            let (centre, distance) = nearest_of(centres.chunks_exact(width), point);
            self.sizes[centre] += weight;
            self.scatter += weight * distance;
            sums[centre * width..][..width].iter_mut().zip(point).for_each(|(sum, x)| *sum += weight * x);
        }
        Array2::from_shape_vec(self.centres.dim(), sums).expect("a sum for each centre")
    }
}

fn spread_out(points: &Array2<f64>, weights: &[f64], k: usize, rng: &mut Rng) -> Array2<f64> {
    let mut distances = vec![f64::INFINITY; points.nrows()];
    let mut next = rng.random_range(0..distances.len());
    let mut centres = Array2::zeros((k, points.ncols()));
    for mut centre in centres.rows_mut() {
        centre.assign(&points.row(next));
        let centre = centre.to_vec();
        for (distance, point) in distances.iter_mut().zip(rows(points.view())) {
            *distance = distance.min(squared_distance(point, &centre));
        }
        next = Categorical::new(distances.iter().zip(weights).map(|(distance, weight)| distance * weight)).draw(rng);
    }
    centres
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn finds_the_means_of_separate_groups() {
        let fit = KMeans::fit(&ndarray::array![[0.0], [1.0], [2.0], [100.0], [104.0]], 2, &mut Seed::new(3).rng());
        let mut centres = fit.centres.column(0).to_vec();
        centres.sort_by(f64::total_cmp);
        assert_eq!((centres, fit.scatter), (vec![1.0, 102.0], 10.0));
    }

    #[test]
    fn equal_points_leave_spare_centres_empty() {
        let fit = KMeans::fit(&Array2::from_elem((3, 2), 7.0), 3, &mut Seed::new(0).rng());
        assert_eq!((fit.sizes, fit.scatter), (vec![3.0, 0.0, 0.0], 0.0));
    }
}
