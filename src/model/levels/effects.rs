//! The Poisson regression of the counts on the calendar, with a free level between each two steps.

use jiff::civil::date;
use ndarray::{Array1, Array2, ArrayView1};

use super::calendar::{Regressor, waves};
use super::{Cause, Influence};
use crate::events::Tensor;
use crate::math::linear::{InverseRoot, as_matrix, to_array};
use crate::math::staircase::Staircase;
use crate::math::stats::{poisson_surprise, surprise_exceeded};
use crate::model::background::StepRate;
use crate::text::DAY;

const ROUNDS: usize = 20;
/// Residuals are taken over days, or over so many stretches of a short log.
const LEAST_BLOCKS: f64 = 30.0;
const MOST_BLOCKS: f64 = 100_000.0;
const MOST_CORRELATION: f64 = 0.8;
const MOST_NAMED: usize = 3;

/// A stretch of time in which no regressor moves.
struct Cell {
    observed: f64,
    exposure: f64,
    /// The stretch between two steps, and the block of residuals, that it lies in.
    group: usize,
    block: usize,
    /// The regressors that are not 0, with their values.
    values: Vec<(usize, f64)>,
}

pub(super) struct Effects {
    regressors: Vec<Regressor>,
    coefficients: Array1<f64>,
    covariance: Array2<f64>,
    /// The variance of a block's count over its mean, and the correlation of neighbouring blocks.
    dispersion: f64,
    correlation: f64,
}

impl Effects {
    /// `rate` is the rate without the regressors, up to a free factor between each two `steps`.
    ///
    /// It takes all events, since an effect on the background passes on to its follow-ups.
    pub fn fit(regressors: Vec<Regressor>, events: &Tensor, rate: &StepRate, steps: &[f64]) -> Self {
        let count = regressors.len();
        let mut effects = Self {
            regressors,
            coefficients: Array1::zeros(count),
            covariance: Array2::eye(count),
            dispersion: 1.0,
            correlation: 0.0,
        };
        if count == 0 {
            return effects;
        }
        let cells = effects.cells(events, rate, steps);
        for _ in 0..ROUNDS {
            let slope = effects.differentiate(&cells, 1.0);
            let step = effects.covariance.dot(&slope);
            let longest = step.iter().fold(0.0, |longest: f64, step| longest.max(step.abs()));
            effects.coefficients.scaled_add(1.0 / longest.max(1.0), &step);
            if longest < 1e-4 {
                break;
            }
        }
        effects.measure_residuals(&cells);
        effects.differentiate(&cells, effects.dispersion);
        effects
    }

    fn cells(&self, events: &Tensor, rate: &StepRate, steps: &[f64]) -> Vec<Cell> {
        let span = events.span();
        let block_length = (DAY / events.scale.unit()).clamp(span / MOST_BLOCKS, span / LEAST_BLOCKS);
        let origin = events.start()
            - events.scale.to_recorded(events.start()).rem_euclid(DAY) / events.scale.unit() % block_length;
        let mut edges: Vec<f64> =
            (1..=(span / block_length) as usize + 1).map(|block| origin + block as f64 * block_length).collect();
        edges.extend(self.regressors.iter().flat_map(|regressor| &regressor.values.breaks).chain(steps));
        edges.retain(|&edge| events.start() < edge && edge < events.end());
        edges.extend([events.start(), events.end()]);
        edges.sort_by(f64::total_cmp);
        edges.dedup_by(|later, earlier| *later - *earlier < 1e-9 * span);
        let cell = |ends: &[f64]| {
            let middle = ends[0].midpoint(ends[1]);
            let values = self.regressors.iter().map(|regressor| regressor.values.at(middle)).enumerate();
            Cell {
                observed: events.between(ends[0], ends[1]).len() as f64,
                exposure: rate.between([ends[0], ends[1]]),
                group: steps.partition_point(|&step| step <= middle),
                block: ((middle - origin) / block_length) as usize,
                values: values.filter(|value| value.1 != 0.0).collect(),
            }
        };
        edges.windows(2).map(cell).filter(|cell| cell.exposure > 0.0).collect()
    }

    /// The expected count of each of a group's cells, given their total.
    fn expected(&self, group: &[Cell]) -> Vec<f64> {
        let log = |cell: &Cell| cell.values.iter().map(|&(place, value)| value * self.coefficients[place]).sum::<f64>();
        let unscaled: Vec<f64> = group.iter().map(|cell| cell.exposure * log(cell).exp()).collect();
        let scale = group.iter().map(|cell| cell.observed).sum::<f64>() / unscaled.iter().sum::<f64>();
        unscaled.into_iter().map(|count| count * scale).collect()
    }

    /// Sets the covariance, and gives the slope of the log posterior under N(0, 1) priors.
    fn differentiate(&mut self, cells: &[Cell], dispersion: f64) -> Array1<f64> {
        let count = self.regressors.len();
        let mut slope = -&self.coefficients;
        let mut information = Array2::<f64>::zeros((count, count));
        for group in cells.chunk_by(|a, b| a.group == b.group) {
            let expected = self.expected(group);
            let mut sums = Array1::<f64>::zeros(count);
            for (cell, expected) in group.iter().zip(&expected) {
                for &(row, value) in &cell.values {
                    slope[row] += value * (cell.observed - expected);
                    sums[row] += value * expected;
                    cell.values
                        .iter()
                        .for_each(|&(column, other)| information[(row, column)] += value * other * expected);
                }
            }
            // The group's free level takes this much of the information.
            let total = expected.iter().sum::<f64>().max(1e-300);
            information.indexed_iter_mut().for_each(|((row, column), sum)| *sum -= sums[row] * sums[column] / total);
        }
        let mut root = InverseRoot::new(count);
        if root.factor(as_matrix(&(information / dispersion)), 1.0).is_some() {
            let root = to_array(root.inverse.as_ref());
            self.covariance = root.t().dot(&root);
        }
        slope
    }

    fn measure_residuals(&mut self, cells: &[Cell]) {
        let groups = cells.chunk_by(|a, b| a.group == b.group);
        let mut sums = vec![[0.0; 2]; cells.last().map_or(0, |last| last.block + 1)];
        for (cell, expected) in cells.iter().zip(groups.clone().flat_map(|group| self.expected(group))) {
            sums[cell.block] = [sums[cell.block][0] + cell.observed, sums[cell.block][1] + expected];
        }
        let telling = sums.iter().filter(|sums| sums[1] > 0.5);
        let residuals: Vec<f64> = telling.map(|[observed, expected]| (observed - expected) / expected.sqrt()).collect();
        let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
        let freedom =
            residuals.len().saturating_sub(groups.count() + self.regressors.len()).max(residuals.len() / 4).max(1);
        self.dispersion = (squares / freedom as f64).max(1.0);
        let products: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
        self.correlation = (products / squares.max(1e-300)).clamp(0.0, MOST_CORRELATION);
    }

    /// The factor on the rate at each time.
    pub fn factor(&self) -> Staircase {
        let terms = self.regressors.iter().zip(&self.coefficients);
        let mut logs = terms.fold(Staircase::flat(0.0), |sum, (regressor, coefficient)| {
            sum.combined(&regressor.values, |sum, value| sum + coefficient * value)
        });
        logs.levels.iter_mut().for_each(|level| *level = level.clamp(-20.0, 20.0).exp());
        logs
    }

    /// The effect of a combination of the coefficients. A slow regressor meets the residuals' own slowness.
    fn influence(&self, name: String, cause: Cause, contrast: ArrayView1<f64>) -> Influence {
        let is_slow = matches!(cause, Cause::Season | Cause::Series);
        let widening = if is_slow { (1.0 + self.correlation) / (1.0 - self.correlation) } else { 1.0 };
        let error = (widening * contrast.dot(&self.covariance.dot(&contrast))).sqrt();
        Influence { name, cause, log_ratio: contrast.dot(&self.coefficients), error, felt_most_by: Vec::new() }
    }

    pub fn influences(&self, events: &Tensor) -> Vec<Influence> {
        let count = self.regressors.len();
        let each = Array2::eye(count);
        let named = self.regressors.iter().zip(each.rows()).filter(|(regressor, _)| regressor.cause != Cause::Season);
        let named = named.map(|(regressor, alone)| {
            let influence = self.influence(regressor.name.clone(), regressor.cause, alone);
            Influence { felt_most_by: self.felt_most_by(regressor, influence.log_ratio.signum(), events), ..influence }
        });
        let mut influences: Vec<Influence> = named.collect();
        if let Some(first) = self.regressors.iter().position(|regressor| regressor.cause == Cause::Season) {
            let month = |month: i8| {
                let middle = date(2001, month, 15);
                let waves = waves(middle.day_of_year());
                let contrast =
                    Array1::from_shape_fn(count, |place| waves.get(place.wrapping_sub(first)).copied().unwrap_or(0.0));
                self.influence(middle.strftime("%B").to_string(), Cause::Season, contrast.view())
            };
            let mut months: Vec<Influence> = (1..=12).map(month).collect();
            months.sort_by(|a, b| b.log_ratio.total_cmp(&a.log_ratio));
            months.drain(1..11);
            influences.extend(months);
        }
        influences
    }

    /// The entities whose events lean further in the direction of an effect than all events do.
    fn felt_most_by(&self, regressor: &Regressor, direction: f64, events: &Tensor) -> Vec<(usize, u32)> {
        // For each entity: its events, and the sum of the regressor over them.
        let mut sums: Vec<Vec<[f64; 2]>> =
            events.schema.modes.iter().map(|mode| vec![[0.0; 2]; mode.labels.len()]).collect();
        let mut total = 0.0;
        let mut squares = 0.0;
        for ([from, to], value) in regressor.values.pieces([events.start(), events.end().next_up()]) {
            for event in events.between(from, to) {
                total += value;
                squares += value * value;
                for (sums, &entity) in sums.iter_mut().zip(events.entities(event)) {
                    let [count, sum] = sums[entity as usize];
                    sums[entity as usize] = [count + 1.0, sum + value];
                }
            }
        }
        let mean = total / events.len() as f64;
        let variance = squares / events.len() as f64 - mean * mean;
        let surprise = |[count, sum]: [f64; 2]| match regressor.cause {
            Cause::Series if count < 30.0 => 0.0,
            Cause::Series => (sum - count * mean) / (count * variance).sqrt().max(1e-300),
            _ => poisson_surprise(sum, count * mean),
        };
        let least =
            surprise_exceeded(0.02 / sums.iter().map(Vec::len).sum::<usize>() as f64) * self.dispersion.min(4.0).sqrt();
        let all = sums
            .iter()
            .enumerate()
            .flat_map(|(mode, sums)| (0..).zip(sums).map(move |(entity, &sums)| ((mode, entity), sums)));
        let mut clear: Vec<((usize, u32), f64)> =
            all.map(|(who, sums)| (who, direction * surprise(sums))).filter(|found| found.1 > least).collect();
        clear.sort_by(|a, b| b.1.total_cmp(&a.1));
        clear.into_iter().take(MOST_NAMED).map(|found| found.0).collect()
    }
}
