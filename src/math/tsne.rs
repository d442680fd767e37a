//! t-SNE (van der Maaten and Hinton, 2008) with exact sums, for a thousand points or so.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use ndarray::Array2;
use rayon::prelude::*;

use super::lanes::vectorised;
use super::linear::{rows, squared_distance};
use crate::error::Result;
use crate::progress::Progress;

/// About how many neighbours each point tries to keep.
const PERPLEXITY: usize = 30;
const STEPS: usize = 400;
/// In these first steps neighbours pull harder, so that groups gather before they spread.
const EARLY_STEPS: usize = 100;
const EARLY_PULL: f32 = 4.0;
const LANES: usize = 16;

/// The rows of `points` that are nearest to `here`, nearest first, with their squared distances.
pub fn nearest_rows(points: &Array2<f64>, here: &[f64], except: Option<usize>, most: usize) -> Vec<(f64, usize)> {
    let distances = rows(points.view()).map(|point| squared_distance(point, here));
    let mut nearest: Vec<(f64, usize)> = Vec::with_capacity(most + 1);
    for (row, distance) in distances.enumerate().filter(|&(row, _)| Some(row) != except) {
        if nearest.len() < most || nearest.last().is_some_and(|last| distance < last.0) {
            nearest.insert(nearest.partition_point(|near| near.0 <= distance), (distance, row));
            nearest.truncate(most);
        }
    }
    nearest
}

/// Places the rows of `points` on a plane, moving them from `start`. Nothing in it is random.
pub fn tsne(points: &Array2<f64>, start: &[[f64; 2]], progress: &Progress) -> Result<Vec<[f64; 2]>> {
    let n = start.len();
    let links = links(points);
    let spread = (start.iter().map(|[x, y]| x * x + y * y).sum::<f64>() / n as f64).sqrt().max(f64::MIN_POSITIVE);
    let mut places: [Vec<f32>; 2] =
        [0, 1].map(|axis| start.iter().map(|at| (0.1 * at[axis] / spread) as f32).collect());
    // Padding lies so far off that it pushes nothing.
    places.iter_mut().for_each(|axis| axis.resize(n.next_multiple_of(LANES), 1e8));
    let mut speeds = vec![[0.0f32; 2]; n];
    for step in 0..STEPS {
        progress.report(step as f64 / STEPS as f64)?;
        let pull = if step < EARLY_STEPS { EARLY_PULL } else { 1.0 };
        let pushes: Vec<[f32; 3]> =
            (0..n).into_par_iter().with_min_len(128).map(|i| vectorised!(push_on(i, &places))).collect();
        let total: f32 = pushes.iter().map(|push| push[2]).sum();
        let mut forces: Vec<[f32; 2]> = pushes.iter().map(|push| [push[0] / total, push[1] / total]).collect();
        for &(i, j, weight) in &links {
            let gap = [0, 1].map(|axis| places[axis][j] - places[axis][i]);
            let strength = pull * weight / (1.0 + gap[0] * gap[0] + gap[1] * gap[1]);
            for axis in 0..2 {
                forces[i][axis] += strength * gap[axis];
                forces[j][axis] -= strength * gap[axis];
            }
        }
        // The longest step that is stable (Belkina and others, 2019).
        let rate = n as f32 / pull;
        for (i, (speed, force)) in speeds.iter_mut().zip(forces).enumerate() {
            for axis in 0..2 {
                speed[axis] = 0.8 * speed[axis] + rate * force[axis];
                places[axis][i] += speed[axis];
            }
        }
    }
    Ok((0..n).map(|i| [0, 1].map(|axis| f64::from(places[axis][i]))).collect())
}

/// The push of all others on a point, and the sum of their kernels, which scales all pushes.
#[simd]
fn push_on<S: Simd>(_: S, point: usize, places: &[Vec<f32>; 2]) -> [f32; 3] {
    let [across, up] = places;
    let mut sums = [[0.0f32; LANES]; 3];
    let here = [across[point], up[point]];
    for (xs, ys) in across.chunks_exact(LANES).zip(up.chunks_exact(LANES)) {
        for lane in 0..LANES {
            let gap = [here[0] - xs[lane], here[1] - ys[lane]];
            let kernel = 1.0 / (1.0 + gap[0] * gap[0] + gap[1] * gap[1]);
            sums[0][lane] += kernel * kernel * gap[0];
            sums[1][lane] += kernel * kernel * gap[1];
            sums[2][lane] += kernel;
        }
    }
    let [x, y, kernels] = sums.map(|lanes| lanes.iter().sum::<f32>());
    [x, y, kernels - 1.0]
}

/// Each point with each of its neighbours, and how strongly the two attract. The weights sum to a half.
fn links(points: &Array2<f64>) -> Vec<(usize, usize, f32)> {
    let n = points.nrows();
    let perplexity = PERPLEXITY.min((n - 1) / 3).max(1);
    let of_point = |(i, here): (usize, &[f64])| {
        let near = nearest_rows(points, here, Some(i), 3 * perplexity);
        let chances = chances(&near, perplexity as f64);
        near.into_iter()
            .zip(chances)
            .map(move |((_, j), chance)| (i.min(j), i.max(j), (0.5 * chance / n as f64) as f32))
    };
    let mut links: Vec<_> = rows(points.view()).enumerate().flat_map(of_point).collect();
    links.sort_by_key(|link| (link.0, link.1));
    let same_pairs = links.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    same_pairs.map(|same| (same[0].0, same[0].1, same.iter().map(|link| link.2).sum())).collect()
}

/// Gaussian weights of the neighbours, as wide as gives them this perplexity.
fn chances(near: &[(f64, usize)], perplexity: f64) -> Vec<f64> {
    let at = |log_sharpness: f64| {
        let sharpness = log_sharpness.exp();
        let weights: Vec<f64> = near.iter().map(|other| (sharpness * (near[0].0 - other.0)).exp()).collect();
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect::<Vec<f64>>()
    };
    let mut range = [-20.0f64, 20.0];
    for _ in 0..14 {
        let middle = range[0].midpoint(range[1]);
        let entropy: f64 = at(middle).iter().map(|chance| -chance * chance.max(1e-300).ln()).sum();
        range[usize::from(entropy < perplexity.ln())] = middle;
    }
    at(range[0])
}
