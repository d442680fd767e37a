//! Summaries of samples, and scalar helpers.

use statrs::distribution::{ContinuousCDF, Normal};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The unbiased sample variance; 0 for fewer than two values.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len().max(2) - 1) as f64
}

/// The value with a `fraction` of the others below it; 0 if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, fraction: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f64 * fraction).round() as usize, f64::total_cmp).1
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// 0, and then the sum of the first one, two, … values.
pub fn running_totals(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sum = 0.0;
    let sums = values.into_iter().map(|value| {
        sum += value;
        sum
    });
    std::iter::once(0.0).chain(sums).collect()
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// How surprising a Poisson count is, on the scale of a standard normal: the signed root deviance.
pub fn poisson_surprise(observed: f64, expected: f64) -> f64 {
    let expected = expected.max(1e-12);
    let log_ratio = if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 };
    (2.0 * (log_ratio - observed + expected)).max(0.0).sqrt().copysign(observed - expected)
}

/// The surprise that is exceeded with this `chance`.
pub fn surprise_exceeded(chance: f64) -> f64 {
    -Normal::standard().inverse_cdf(chance)
}

/// The peak of a function that has only one between `low` and `high`, by golden section.
pub fn peak(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let mut inner = high - GOLDEN * (high - low);
    let mut best = function(inner);
    for _ in 0..16 {
        let mirrored = low + high - inner;
        let value = function(mirrored);
        let loser = if value > best { std::mem::replace(&mut inner, mirrored) } else { mirrored };
        best = best.max(value);
        *(if loser < inner { &mut low } else { &mut high }) = loser;
    }
    inner
}

/// The whole number at or below `value`. `f64::floor` is a library call on processors' plainest instructions.
#[inline]
pub fn whole_part(value: f64) -> i64 {
    let truncated = value as i64;
    truncated.saturating_sub((value < truncated as f64).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golden_section_finds_inner_and_edge_peaks() {
        assert!((peak(-3.0, 5.0, |x| -(x - 1.7f64).powi(2)) - 1.7).abs() < 0.01);
        assert!(peak(0.0, 1.0, |x| x) > 0.998);
    }
}
