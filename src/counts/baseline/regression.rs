//! A Poisson regression with a free level for each few weeks, and with errors that allow for the residuals' scatter.

use ndarray::{Array1, Array2};

use crate::math::linear::{InverseRoot, as_matrix, to_array};
use crate::math::stats::quantile;

const ROUNDS: usize = 20;
/// The blocks that share a level.
const BLOCKS_PER_LEVEL: usize = 28;
const MOST_CORRELATION: f64 = 0.8;
/// In robust standard deviations. A block that lies further out is an episode, and is left out.
const OUTLYING: f64 = 5.0;

/// A stretch of time in which no regressor moves.
pub(super) struct Cell {
    pub observed: f64,
    pub exposure: f64,
    pub block: usize,
    /// The regressors that are not 0, with their values.
    pub values: Vec<(usize, f64)>,
}

pub(super) struct Regression {
    pub coefficients: Array1<f64>,
    pub covariance: Array2<f64>,
    /// The variance of a block's count over its mean.
    pub dispersion: f64,
    /// The correlation of neighbouring blocks' residuals.
    pub correlation: f64,
    /// The deviation of each coefficient's normal prior about 0.
    priors: Array1<f64>,
}

fn levels(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    cells.chunk_by(|a, b| a.block / BLOCKS_PER_LEVEL == b.block / BLOCKS_PER_LEVEL)
}

impl Regression {
    /// `is_needed` says which cells are the only evidence for their regressors, and stay however far out they lie.
    pub fn fit(mut cells: Vec<Cell>, priors: Vec<f64>, is_needed: impl Fn(&Cell) -> bool) -> Self {
        let count = priors.len();
        let (coefficients, covariance) = (Array1::zeros(count), Array2::eye(count));
        let mut fit = Self { coefficients, covariance, dispersion: 1.0, correlation: 0.0, priors: priors.into() };
        fit.maximise(&cells);
        let residuals = fit.residuals(&cells);
        let spread = quantile(residuals.iter().flatten().map(|residual| residual.abs()), 0.68).max(1.0);
        cells.retain(|cell| {
            is_needed(cell) || residuals[cell.block].is_none_or(|residual| residual.abs() < OUTLYING * spread)
        });
        fit.maximise(&cells);

        let residuals: Vec<f64> = fit.residuals(&cells).into_iter().flatten().collect();
        let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
        let freedom = residuals.len().saturating_sub(levels(&cells).count() + count).max(residuals.len() / 4).max(1);
        fit.dispersion = (squares / freedom as f64).max(1.0);
        let products: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
        fit.correlation = (products / squares.max(1e-300)).clamp(0.0, MOST_CORRELATION);
        fit.maximise(&cells);
        fit
    }

    /// Newton's method on the quasi-likelihood.
    fn maximise(&mut self, cells: &[Cell]) {
        for _ in 0..ROUNDS {
            let slope = self.differentiate(cells);
            let step = self.covariance.dot(&slope);
            let longest = step.iter().fold(0.0, |longest: f64, step| longest.max(step.abs()));
            self.coefficients.scaled_add(1.0 / longest.max(1.0), &step);
            if longest < 1e-4 {
                break;
            }
        }
    }

    /// The expected count of each cell of one level, given their total.
    fn expected(&self, cells: &[Cell]) -> Vec<f64> {
        let log = |cell: &Cell| cell.values.iter().map(|&(place, value)| value * self.coefficients[place]).sum::<f64>();
        let unscaled: Vec<f64> = cells.iter().map(|cell| cell.exposure * log(cell).exp()).collect();
        let scale = cells.iter().map(|cell| cell.observed).sum::<f64>() / unscaled.iter().sum::<f64>();
        unscaled.into_iter().map(|count| count * scale).collect()
    }

    /// Sets the covariance, and gives the slope of the log posterior.
    fn differentiate(&mut self, cells: &[Cell]) -> Array1<f64> {
        let count = self.priors.len();
        let mut slope = Array1::<f64>::zeros(count);
        let mut information = Array2::<f64>::zeros((count, count));
        for cells in levels(cells) {
            let expected = self.expected(cells);
            let mut sums = Array1::<f64>::zeros(count);
            for (cell, expected) in cells.iter().zip(&expected) {
                for &(row, value) in &cell.values {
                    slope[row] += value * (cell.observed - expected);
                    sums[row] += value * expected;
                    cell.values
                        .iter()
                        .for_each(|&(column, other)| information[(row, column)] += value * other * expected);
                }
            }
            // The free level takes this much of the information.
            let total = expected.iter().sum::<f64>().max(1e-300);
            information.indexed_iter_mut().for_each(|((row, column), sum)| *sum -= sums[row] * sums[column] / total);
        }
        let precisions = self.priors.mapv(|deviation| deviation.powi(-2));
        let mut root = InverseRoot::new(count);
        if root.factor(as_matrix(&(information / self.dispersion + Array2::from_diag(&precisions))), 0.0).is_some() {
            let root = to_array(root.inverse.as_ref());
            self.covariance = root.t().dot(&root);
        }
        slope / self.dispersion - precisions * &self.coefficients
    }

    /// Pearson's residual of each block that expects enough to have one.
    fn residuals(&self, cells: &[Cell]) -> Vec<Option<f64>> {
        let mut sums = vec![[0.0; 2]; cells.last().map_or(0, |last| last.block + 1)];
        for (cell, expected) in cells.iter().zip(levels(cells).flat_map(|cells| self.expected(cells))) {
            sums[cell.block] = [sums[cell.block][0] + cell.observed, sums[cell.block][1] + expected];
        }
        sums.into_iter()
            .map(|[observed, expected]| (expected > 0.5).then(|| (observed - expected) / expected.sqrt()))
            .collect()
    }
}
