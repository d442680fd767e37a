//! Lloyd's k-means from a k-means++ start.

use rand::RngExt;

use super::linear::squared_distance;
use super::random::{Rng, Urn};

const MAX_ROUNDS: usize = 100;

/// Centres for points given as rows of `width` numbers.
#[derive(Debug, Clone)]
pub struct KMeans {
    width: usize,
    pub centres: Vec<f64>,
    /// The points of each centre. A centre has none only if there are fewer distinct points than centres.
    pub sizes: Vec<usize>,
    /// The sum of squared distances from the points to their centres.
    pub scatter: f64,
}

/// The row of `centres` that is nearest to `point`, and the squared distance to it.
pub fn nearest(centres: &[f64], point: &[f64]) -> (usize, f64) {
    let mut best = (0, f64::INFINITY);
    for (index, centre) in centres.chunks_exact(point.len()).enumerate() {
        let distance = squared_distance(centre, point);
        if distance < best.1 {
            best = (index, distance);
        }
    }
    best
}

impl KMeans {
    pub fn fit(points: &[f64], width: usize, k: usize, rng: &mut Rng) -> Self {
        let centres = spread_out(points, width, k, rng);
        let mut fit = Self { width, centres, sizes: vec![0; k], scatter: f64::INFINITY };
        for _ in 0..MAX_ROUNDS {
            let before = fit.scatter;
            let sums = fit.assign(points);
            if fit.scatter >= before * (1.0 - 1e-5) {
                break;
            }
            for (i, sum) in sums.into_iter().enumerate().filter(|(i, _)| fit.sizes[i / width] > 0) {
                fit.centres[i] = sum / fit.sizes[i / width] as f64;
            }
        }
        fit
    }

    /// Gives each point to its nearest centre, and returns the sum of each centre's points.
    fn assign(&mut self, points: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.centres.len()];
        self.sizes.fill(0);
        self.scatter = 0.0;
        for point in points.chunks_exact(self.width) {
            let (centre, distance) = nearest(&self.centres, point);
            self.sizes[centre] += 1;
            self.scatter += distance;
            sums[centre * self.width..].iter_mut().zip(point).for_each(|(sum, x)| *sum += x);
        }
        sums
    }
}

fn spread_out(points: &[f64], width: usize, k: usize, rng: &mut Rng) -> Vec<f64> {
    let mut distances = vec![f64::INFINITY; points.len() / width];
    let mut next = rng.random_range(0..distances.len());
    let mut centres = Vec::with_capacity(k * width);
    for _ in 0..k {
        let centre = &points[next * width..][..width];
        centres.extend_from_slice(centre);
        for (distance, point) in distances.iter_mut().zip(points.chunks_exact(width)) {
            *distance = distance.min(squared_distance(point, centre));
        }
        next = Urn::new(distances.iter().copied()).draw(rng);
    }
    centres
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn finds_the_means_of_separate_groups() {
        let fit = KMeans::fit(&[0.0, 1.0, 2.0, 100.0, 104.0], 1, 2, &mut Seed::new(3).rng());
        let mut centres = fit.centres.clone();
        centres.sort_by(f64::total_cmp);
        assert_eq!((centres, fit.scatter), (vec![1.0, 102.0], 10.0));
    }

    #[test]
    fn equal_points_leave_spare_centres_empty() {
        let fit = KMeans::fit(&[7.0; 6], 2, 3, &mut Seed::new(0).rng());
        assert_eq!((fit.sizes, fit.scatter), (vec![3, 0, 0], 0.0));
    }
}
