//! Finds the runs of counts that stand out from those expected.

use std::ops::Range;

use crate::math::stats::{poisson_surprise, quantile, surprise_exceeded};

/// About this many runs of an ordinary log pass the threshold.
const FALSE_ALARMS: f64 = 0.25;
/// Below this expected count, residuals are too lumpy to show a spread.
const LEAST_EXPECTED: f64 = 3.0;
pub(super) const LEAST_WINDOWS: usize = 14;
/// The distance between the first and last deciles of a standard normal.
const NORMAL_DECILES: f64 = 2.563;
/// Where most events are follow-ups, the model has read the very surges that are sought as chains of
/// them. Allowing for all would excuse every surge, so the measured spread takes over from here.
const MOST_CHILDREN: f64 = 0.5;

/// Running totals over consecutive windows, from 0.
pub(super) struct Totals {
    pub observed: Vec<f64>,
    pub expected: Vec<f64>,
}

/// Consecutive windows, and the standard deviations by which they stand out, with their sign.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub windows: Range<usize>,
    pub score: f64,
}

impl Totals {
    /// The observed and the expected count.
    pub fn of(&self, windows: &Range<usize>) -> (f64, f64) {
        let over = |totals: &[f64]| (totals[windows.end] - totals[windows.start]).max(0.0);
        (over(&self.observed), over(&self.expected))
    }

    /// The runs of these `lengths` that stand out, in time order and with no overlap.
    /// `children(length)` is how many follow-ups an event has within a run so long.
    pub fn scan(&self, lengths: &[usize], children: impl Fn(usize) -> f64) -> Vec<Run> {
        let windows = self.observed.len() - 1;
        let lengths = || lengths.iter().copied().filter(|length| windows / length >= LEAST_WINDOWS);
        // Runs that overlap are far from independent: count each as half a length apart.
        let tests: usize = lengths().map(|length| windows / length.div_ceil(2)).sum();
        let threshold = surprise_exceeded(FALSE_ALARMS / 2.0 / tests.max(1) as f64);
        let mut candidates: Vec<Run> = lengths()
            .flat_map(|length| self.outliers(length, children(length).min(MOST_CHILDREN), threshold))
            .collect();
        candidates.sort_by(|a, b| b.score.abs().total_cmp(&a.score.abs()));
        let mut taken = vec![false; windows];
        candidates.retain(|run| {
            let taken = &mut taken[run.windows.clone()];
            let free = !taken.contains(&true);
            if free {
                taken.fill(true);
            }
            free
        });
        candidates.sort_by_key(|run| run.windows.start);
        candidates
    }

    fn outliers(&self, length: usize, children: f64, threshold: f64) -> Vec<Run> {
        let runs = (0..self.observed.len() - length).map(|first| first..first + length);
        let counts = runs.clone().map(|run| self.of(&run));
        let residuals: Vec<(f64, bool)> = counts
            .map(|(observed, expected)| (residual(observed, expected, children), expected >= LEAST_EXPECTED))
            .collect();
        let telling = residuals.iter().filter(|(_, telling)| *telling).map(|&(residual, _)| residual);
        let mut centre = 0.0;
        let mut spread = 1.0;
        if telling.clone().count() >= LEAST_WINDOWS * length {
            let [low, middle, high] = [0.1, 0.5, 0.9].map(|fraction| quantile(telling.clone(), fraction));
            (centre, spread) = (middle, ((high - low) / NORMAL_DECILES).max(1.0));
        }
        let scored = runs.zip(residuals).filter_map(|(windows, (residual, telling))| {
            let score = (residual - if telling { centre } else { 0.0 }) / spread;
            (score.abs() >= threshold && score * residual > 0.0).then_some(Run { windows, score })
        });
        scored.collect()
    }
}

/// The signed root deviance of a count whose events each have `children` more, on average. The total
/// of such a branching process is generalised Poisson, and this is the root of twice its rate function.
fn residual(observed: f64, expected: f64, children: f64) -> f64 {
    poisson_surprise(observed, (1.0 - children) * expected + children * observed)
}

#[cfg(test)]
mod tests {
    use statrs::function::gamma::ln_gamma;

    use super::*;

    #[test]
    fn the_residual_follows_the_exact_tail_of_a_branching_total() {
        for (expected, children, observed) in [(40.0, 0.3, 85), (400.0, 0.5, 600), (10.0, 0.0, 25)] {
            let first: f64 = expected * (1.0 - children);
            let chance = |count: u32| {
                let rate = first + children * f64::from(count);
                let count = f64::from(count);
                (first.ln() + (count - 1.0) * rate.ln() - rate - ln_gamma(count + 1.0)).exp()
            };
            let exact = surprise_exceeded((observed..5000).map(chance).sum());
            assert!((residual(observed.into(), expected, children) - exact).abs() < 0.15, "{exact}");
        }
    }
}
