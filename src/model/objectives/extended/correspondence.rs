//! The directions in which the counts tell a mode's entities apart.

use faer::Mat;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::Array2;
use rayon::prelude::*;

use super::projection::Directions;
use super::twins::Twins;
use crate::error::Result;
use crate::events::{Tally, Tensor};
use crate::math::lanes::{LANES, dot, vectorised};
use crate::math::linear::Singular;
use crate::math::random::{Seed, normal};
use crate::math::stats::variance;
use crate::model::Factors;
use crate::progress::Progress;

const ROUNDS: usize = 12;
/// The rounds end early once no strength moves by this share.
const SETTLED: f64 = 1e-3;

/// A direction beyond the rank is a runner-up if it has this part of the last one's strength.
const RUNNER_UP: f64 = 0.6;
/// A direction is in use if it is this many times as strong as the strongest that chance gives.
const LEAST_SIGNAL: f64 = 1.5;
/// It must also have this share of the second direction's strength. With many events, the weaker ones hold the
/// quirks of single pairs, which blur who is next to whom.
const LEAST_SHARE: f64 = 0.2;
const MAX_LINKS: usize = 3_000_000;
/// With one mode, an entity is counted against those of this many earlier events.
const PRECEDING_EVENTS: usize = 3;

/// One mode's map by correspondence analysis. It needs no training, and no seed changes it.
pub(crate) struct CountMap {
    directions: Directions,
    strengths: Vec<f64>,
    /// How many of the directions are in use. Chance would give the rest.
    pub rank: usize,
}

impl CountMap {
    /// The map of each mode in eight directions, or in enough for a higher `rank`. With `shares_entities`, two roles of
    /// an entity lie in one place.
    pub fn all(
        events: &Tensor,
        tally: &Tally,
        rank: usize,
        shares_entities: bool,
        progress: &Progress,
    ) -> Result<Vec<Self>> {
        let twins = Twins::new(events, tally).filter(|_| shares_entities);
        let (twins, wanted) = (twins.as_ref(), rank.max(1).next_multiple_of(LANES));
        let of_mode = |mode: usize| match twins {
            Some(twins) if twins.modes[1] == mode => {
                Ok(Self { directions: Vec::new(), strengths: Vec::new(), rank: 0 })
            }
            Some(twins) if twins.modes[0] == mode => {
                correspondence(&Links::of_twins(events, tally, twins), wanted, progress)
            }
            _ => correspondence(&Links::new(events, tally, mode), wanted, progress),
        };
        let mut maps = (0..events.modes()).into_par_iter().map(of_mode).collect::<Result<Vec<_>>>()?;
        if let Some(twins) = twins {
            let [first, second] = twins.modes;
            let size = tally.entities[first].len();
            let numbers = twins.joint_numbers(size);
            let of_second = |all: &Vec<f64>| numbers.iter().map(|&number| all[number as usize]).collect();
            let Self { directions, strengths, rank } = &maps[first];
            maps[second] = Self {
                directions: directions.iter().map(of_second).collect(),
                strengths: strengths.clone(),
                rank: *rank,
            };
            maps[first].directions.iter_mut().for_each(|direction| direction.truncate(size));
        }
        Ok(maps)
    }

    /// The first `rank` directions, and up to so many `runners_up` that are nearly as strong.
    pub(super) fn leading(&self, rank: usize, runners_up: usize) -> Directions {
        let bar = self.strengths.get(rank - 1).map_or(f64::INFINITY, |last| RUNNER_UP * last.max(1e-5));
        let close = self.strengths.iter().skip(rank).take(runners_up).take_while(|&&strength| strength > bar);
        self.directions[..rank + close.count()].to_vec()
    }

    /// The first `rank` directions.
    pub fn factors(&self, rank: usize) -> Factors {
        let shape = (self.directions[0].len(), rank.min(self.directions.len()));
        Factors { means: Array2::from_shape_fn(shape, |(entity, r)| self.directions[r][entity]), deviations: None }
    }
}

/// A sparse table of counts: one mode's entities against those of all the others.
struct Links {
    shape: [usize; 2],
    /// The most that a cell varies by chance. Below that, its variance is taken to be its count.
    most_variance: f32,
    cells: Vec<([u32; 2], f32)>,
}

impl Links {
    fn new(events: &Tensor, tally: &Tally, mode: usize) -> Self {
        let sizes = tally.sizes();
        let mut cells = Vec::new();
        if sizes.len() == 1 {
            for event in (1..events.len()).step_by((events.len() * PRECEDING_EVENTS).div_ceil(MAX_LINKS)) {
                let earlier = event.saturating_sub(PRECEDING_EVENTS)..event;
                cells.extend(earlier.map(|other| ([events.entities(event)[0], events.entities(other)[0]], 1.0)));
            }
            return Self { shape: [sizes[0]; 2], most_variance: f32::INFINITY, cells };
        }
        let stride = (tally.entries.len() * (sizes.len() - 1)).div_ceil(MAX_LINKS);
        let mut columns = 0;
        for other in (0..sizes.len()).filter(|&other| other != mode) {
            cells.extend((0..).zip(tally.entries.iter()).step_by(stride).map(|(entry, &count)| {
                let entities = events.entries.get(entry);
                ([entities[mode], columns as u32 + entities[other]], count as f32)
            }));
            columns += sizes[other];
        }
        Self { shape: [sizes[mode], columns], most_variance: f32::INFINITY, cells }
    }

    /// Two modes with the same entities as one: each entity against the others that it meets in either role.
    fn of_twins(events: &Tensor, tally: &Tally, twins: &Twins) -> Self {
        let sizes = tally.sizes();
        let [first, second] = twins.modes;
        let numbers = twins.joint_numbers(sizes[first]);
        let rows = sizes[first] + sizes[second] - twins.pairs().count();
        let stride = (2 * tally.entries.len() * (sizes.len() - 1)).div_ceil(MAX_LINKS);
        let mut cells = Vec::new();
        for (entry, &count) in (0..).zip(tally.entries.iter()).step_by(stride) {
            let entities = events.entries.get(entry);
            let [a, b] = [entities[first], numbers[entities[second] as usize]];
            // By the root, so that a few pairs with very many events do not each take a direction.
            let count = (count as f32).sqrt();
            cells.extend([([a, b], count), ([b, a], count)].into_iter().filter(|_| a != b));
            let mut columns = rows as u32;
            for other in (0..sizes.len()).filter(|other| !twins.modes.contains(other)) {
                cells.extend([a, b].map(|row| ([row, columns + entities[other]], count)));
                columns += sizes[other] as u32;
            }
        }
        Self {
            shape: [rows, rows + sizes.iter().sum::<usize>() - sizes[first] - sizes[second]],
            most_variance: 1.0,
            cells,
        }
    }

    fn margin(&self, side: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.shape[side]];
        self.cells.iter().for_each(|(at, count)| sums[at[side] as usize] += f64::from(*count));
        sums
    }

    /// The strength that the leading direction has by chance, once rows and columns are scaled: the edge of the
    /// Marchenko–Pastur law, with each side's typical sum of variances in the place of its size.
    fn noise(&self, scales: &[Vec<f64>; 2]) -> f64 {
        let mut sums = self.shape.map(|length| vec![0.0; length]);
        for &(at, count) in &self.cells {
            let [row, column] = at.map(|index| index as usize);
            let variance = f64::from(count.min(self.most_variance)) * (scales[0][row] * scales[1][column]).powi(2);
            sums[0][row] += variance;
            sums[1][column] += variance;
        }
        sums.iter().map(|sums| (dot(sums, sums) / sums.iter().sum::<f64>()).sqrt()).sum::<f64>().powi(2)
    }
}

#[simd]
fn add_products<S: Simd>(
    simd: S,
    cells: &[([u32; 2], f32)],
    by_row: bool,
    vectors: &[[f32; LANES]],
    sums: &mut [[f32; LANES]],
) {
    for &([row, column], count) in cells {
        let (from, to) = if by_row { (column, row) } else { (row, column) };
        let sum = &mut sums[to as usize];
        *sum = f32x8::load_array_ref(simd, &vectors[from as usize])
            .mul_add(count, f32x8::load_array_ref(simd, sum))
            .to_array();
    }
}

/// The row scores of a correspondence analysis, direction after direction. Margins are padded by
/// their mean, so that rare entities do not take over the leading directions.
fn correspondence(links: &Links, rank: usize, progress: &Progress) -> Result<CountMap> {
    let margins = [links.margin(0), links.margin(1)];
    let total: f64 = margins[0].iter().sum();
    if total == 0.0 {
        return Ok(CountMap { directions: vec![vec![0.0; links.shape[0]]; rank], strengths: Vec::new(), rank: 0 });
    }
    let scales = margins.each_ref().map(|margin| {
        margin.iter().map(|sum| (sum + total / margin.len() as f64).sqrt().recip()).collect::<Vec<f64>>()
    });
    // Multiplies scaled vectors by the table of residuals, or by its transpose. They come eight at a time in single
    // precision, since the time goes on fetching rows. Gives their means, which the sums have yet to lose.
    let apply = |from: usize, vectors: &[[f32; LANES]], sums: &mut [[f32; LANES]]| {
        sums.fill([0.0; LANES]);
        vectorised!(add_products(&links.cells, from == 1, vectors, sums));
        let weighted = margins[from]
            .iter()
            .zip(vectors)
            .fold([0.0; LANES], |sums, (margin, row)| std::array::from_fn(|j| sums[j] + margin * f64::from(row[j])));
        weighted.map(|sum| sum / total)
    };
    let residual =
        |side: usize, i: usize, sum: f32, mean: f64| (f64::from(sum) - margins[side][i] * mean) * scales[side][i];
    let rows = links.shape[0];
    let mut rng = Seed::new(0).of("correspondence").rng();
    let mut basis = Mat::from_fn(rows, rows.min(rank), |_, _| normal(&mut rng));
    let [mut by_row, mut by_column] = links.shape.map(|length| vec![[0.0; LANES]; length]);
    let mut strengths: Vec<f64> = Vec::new();
    let least = LEAST_SIGNAL * links.noise(&scales);
    for round in 0..ROUNDS {
        for first in (0..basis.ncols()).step_by(LANES) {
            progress.check()?;
            let columns = first..basis.ncols().min(first + LANES);
            for (i, row) in by_row.iter_mut().enumerate() {
                row.iter_mut().zip(columns.clone()).for_each(|(own, j)| *own = (basis[(i, j)] * scales[0][i]) as f32);
            }
            let means = apply(0, &by_row, &mut by_column);
            for (i, sums) in by_column.iter_mut().enumerate() {
                *sums = std::array::from_fn(|j| (residual(1, i, sums[j], means[j]) * scales[1][i]) as f32);
            }
            let means = apply(1, &by_column, &mut by_row);
            for (i, sums) in by_row.iter().enumerate() {
                columns.clone().for_each(|j| basis[(i, j)] = residual(0, i, sums[j - first], means[j - first]));
            }
        }
        let Some(svd) = Singular::of(basis.as_ref()) else {
            strengths.clear();
            break;
        };
        // Directions of chance are nearly equal, and would never settle.
        let is_still =
            |(old, new): (&f64, &f64)| (new - old).abs() < SETTLED * new || *new < least && round >= ROUNDS / 2;
        let has_settled = strengths.iter().zip(&svd.values).all(is_still);
        // Stop does not wait for a large table to settle.
        let is_done =
            has_settled && !strengths.is_empty() || progress.is_stopped() && links.cells.len() > MAX_LINKS / 4;
        (basis, strengths) = (svd.left, svd.values);
        if is_done {
            break;
        }
    }
    let direction = |r: usize| match strengths.get(r) {
        Some(&strength) if strength > 1e-6 => {
            let scores: Vec<f64> = (0..rows).map(|i| basis[(i, r)] * scales[0][i]).collect();
            let deviation = variance(&scores).sqrt().max(1e-12);
            let size = if r < 2 { 1.0 } else { (strength / strengths[1]).sqrt() };
            scores.iter().map(|score| size * (score / deviation).clamp(-2.0, 2.0)).collect()
        }
        _ => vec![0.0; rows],
    };

    let bar = strengths.get(1).map_or(0.0, |second| LEAST_SHARE * second).max(least);
    Ok(CountMap {
        directions: (0..rank).map(direction).collect(),
        rank: strengths.iter().take(LANES).filter(|&&strength| strength > bar).count(),
        strengths,
    })
}
