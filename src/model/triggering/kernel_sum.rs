//! Sums of Gaussian kernels, `Σ_b weight(b) exp(−sharpness ‖x − u_b‖²)`, and their gradients.

use std::collections::BTreeMap;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::kernel_grid;
use crate::error::Result;
use crate::math::lanes::{Block, add_to, exp, load, splat, vectorised};
use crate::math::random::{Categorical, Seed};
use crate::math::records::Records;
use crate::model::Precision;
use crate::progress::Progress;

const ID: usize = 0;
const WEIGHT: usize = 1;
const POSITION: usize = 2;

/// Sources are merged within cells of this side, in kernel widths.
const CELL_SIDE: f64 = 1.0 / 12.0;

/// Weighted points.
#[derive(Debug, Clone, Default)]
pub(crate) struct KernelSum {
    sharpness: f64,
    records: Records,
    /// Laid out as the records, with the slope by the log weight in the place of the weight.
    slopes: Records,
    /// What each source adds to the latest sum.
    terms: Vec<Block>,
    pub d_log_sharpness: f64,
}

impl KernelSum {
    pub fn reset(&mut self, count: usize, dimensions: usize, sharpness: f64) {
        self.records.reset(count, POSITION + dimensions);
        self.slopes.reset(count, POSITION + dimensions);
        self.terms.resize(self.records.groups(), Block::default());
        (self.sharpness, self.d_log_sharpness) = (sharpness, 0.0);
    }

    pub fn set(&mut self, source: usize, id: usize, weight: f64, position: &[f64]) {
        self.records.set(source, ID, &[id as f64, weight]);
        self.records.set(source, POSITION, position);
    }

    /// The sum at `point`, over all sources but those with the id `except`.
    pub fn sum(&self, point: &[f64], except: Option<usize>) -> f64 {
        vectorised!(sum(self, point, except.map_or(-1.0, |id| id as f64)))
    }

    /// Adds the gradient of `slope` × [`KernelSum::sum`] to `d_point` and to the sources' own slopes,
    /// and gives the sum.
    pub fn backpropagate(&mut self, point: &[f64], except: Option<usize>, slope: f64, d_point: &mut [f64]) -> f64 {
        vectorised!(backpropagate(self, point, except.map_or(-1.0, |id| id as f64), slope, d_point))
    }

    /// A source's id, and the slopes by its log weight and by its position.
    pub fn slopes(&self, source: usize) -> (usize, f64, impl Iterator<Item = f64>) {
        (
            self.records.get(source, ID) as usize,
            self.slopes.get(source, WEIGHT),
            self.slopes.fields(source).skip(POSITION),
        )
    }
}

#[inline(always)]
fn terms<S: Simd>(simd: S, group: &[Block], sharpness: f64, point: &[f64], except: f64) -> f64x8<S> {
    let mut distance = splat(simd, 0.0);
    for (position, &x) in group[POSITION..].iter().zip(point) {
        let gap = load(simd, position) - x;
        distance = gap.mul_add(gap, distance);
    }
    let weight = load(simd, &group[ID]).simd_eq(except).select(splat(simd, 0.0), load(simd, &group[WEIGHT]));
    weight * exp(simd, distance * -sharpness)
}

#[simd]
fn sum<S: Simd>(simd: S, sources: &KernelSum, point: &[f64], except: f64) -> f64 {
    let mut total = splat(simd, 0.0);
    for group in 0..sources.records.groups() {
        total += terms(simd, sources.records.group(group), sources.sharpness, point, except);
    }
    total.reduce_sum()
}

#[simd]
fn backpropagate<S: Simd>(
    simd: S,
    sources: &mut KernelSum,
    point: &[f64],
    except: f64,
    slope: f64,
    to: &mut [f64],
) -> f64 {
    let mut total = splat(simd, 0.0);
    let mut stretch = splat(simd, 0.0);
    for (group, kept) in sources.terms.iter_mut().enumerate() {
        let terms = terms(simd, sources.records.group(group), sources.sharpness, point, except);
        total += terms;
        *kept = (terms * (2.0 * sources.sharpness * slope)).to_array();
        add_to(simd, &mut sources.slopes.group_mut(group)[WEIGHT], terms * slope);
    }
    for (field, (&x, d_x)) in (POSITION..).zip(point.iter().zip(to)) {
        let mut pulls = splat(simd, 0.0);
        for (group, strength) in sources.terms.iter().enumerate() {
            let gap = load(simd, &sources.records.group(group)[field]) - x;
            let pull = load(simd, strength) * gap;
            add_to(simd, &mut sources.slopes.group_mut(group)[field], -pull);
            pulls += pull;
            stretch = pull.mul_add(gap, stretch);
        }
        *d_x += pulls.reduce_sum();
    }
    sources.d_log_sharpness -= 0.5 * stretch.reduce_sum();
    total.reduce_sum()
}

/// The kernel sum over weighted `sources` at each of `targets` points.
///
/// It is exact for up to a few thousand sources. More go through a grid if they lie in a plane. Else they are merged
/// into the centres of small cells and, if that leaves too many, thinned evenly by weight. The quick form only thins.
pub(crate) fn kernel_sums<'a>(
    sources: &[(f64, &[f64])],
    sharpness: f64,
    targets: usize,
    target: impl Fn(usize) -> &'a [f64] + Sync,
    precision: Precision,
    progress: &Progress,
) -> Result<Vec<f64>> {
    let Some(&(_, first)) = sources.first() else { return Ok(vec![0.0; targets]) };
    let (exact_pairs, fewest) = if precision == Precision::Full { (2e8, 8192) } else { (1e7, 256) };
    let most = ((exact_pairs / targets.max(1) as f64) as usize).max(fewest);
    if sources.len() > most {
        if let Some(sums) = kernel_grid::sums(sources, sharpness, (0..targets).map(&target)) {
            return Ok(sums);
        }
        let merged =
            if precision == Precision::Full { merge(sources, CELL_SIDE / sharpness.sqrt()) } else { Vec::new() };
        let cells: Vec<_> = merged.iter().map(|(weight, centre)| (*weight, &centre[..])).collect();
        let kept = thin(if precision == Precision::Full { &cells } else { sources }, most);
        return kernel_sums(&kept, sharpness, targets, target, precision, progress);
    }
    let mut table = KernelSum::default();
    table.reset(sources.len(), first.len(), sharpness);
    sources.iter().enumerate().for_each(|(i, &(weight, position))| table.set(i, i, weight, position));
    (0..targets).into_par_iter().map(|i| progress.check().map(|()| table.sum(target(i), None))).collect()
}

type Cell = (f64, Vec<f64>);

fn merge(sources: &[(f64, &[f64])], side: f64) -> Vec<Cell> {
    let mut cells = BTreeMap::<Vec<i64>, Cell>::new();
    for &(weight, position) in sources {
        let key = position.iter().map(|x| (x / side).floor() as i64).collect();
        let (total, centre) = cells.entry(key).or_insert_with(|| (0.0, position.to_vec()));
        *total += weight;
        centre.iter_mut().zip(position).for_each(|(centre, x)| *centre += (x - *centre) * weight / total.max(1e-300));
    }
    cells.into_values().collect()
}

fn thin<'a>(cells: &[(f64, &'a [f64])], most: usize) -> Vec<(f64, &'a [f64])> {
    if cells.len() <= most {
        return cells.to_vec();
    }
    let sampler = Categorical::new(cells.iter().map(|cell| cell.0));
    let drawn: Vec<usize> = sampler.draw_evenly(most, &mut Seed::new(0).rng()).collect();
    let share = sampler.total() / most as f64;
    drawn.chunk_by(|a, b| a == b).map(|same| (share * same.len() as f64, cells[same[0]].1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::linear::squared_distance;
    use crate::math::random::normal;

    /// The relative errors of the norms of 30,000 entities with Zipf weights, against a plain loop.
    fn errors(rank: usize, sharpness: f64) -> Vec<f64> {
        let mut rng = Seed::new(5).rng();
        let points: Vec<f64> = (0..30_000 * rank).map(|_| 0.7 * normal(&mut rng)).collect();
        let point = |i: usize| &points[i * rank..][..rank];
        let sources: Vec<_> = (0..30_000).map(|i| (1.0 / (10 + i) as f64, point(i))).collect();
        let sums = kernel_sums(&sources, sharpness, 30_000, point, Precision::Full, &Progress::default()).unwrap();
        let plain =
            |i| sources.iter().map(|(w, u)| w * (-sharpness * squared_distance(u, point(i))).exp()).sum::<f64>();
        (0..30_000).step_by(100).map(|i| (sums[i] / plain(i) - 1.0).abs()).collect()
    }

    #[test]
    fn the_sums_over_a_large_mode_are_within_one_percent() {
        for sharpness in [0.3, 1.0, 4.0, 40.0] {
            let worst = errors(2, sharpness).into_iter().fold(0.0, f64::max);
            assert!(worst < 0.01, "{worst} at sharpness {sharpness}");
        }
        assert!(errors(1, 1.0).into_iter().all(|error| error < 0.01));
        // At a high rank nothing merges, and thinning holds 1% only on average.
        assert!(crate::math::stats::mean(&errors(5, 1.0)) < 0.01);
    }
}
