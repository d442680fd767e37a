//! Tells whole numbers that measure something from those that name something.

/// Fewer values make good labels, whatever they stand for.
const MIN_VALUES: usize = 12;
/// Of the logarithms of neighbouring values' counts. That of codes is near 0.
const MIN_AUTOCORRELATION: f64 = 0.5;
/// The most rows that the highest quarter of the values may have.
const MAX_TAIL_SHARE: f64 = 0.1;

/// Whether numbers, each with its count of rows, are spread as a measurement is: neighbours are about equally common,
/// and the highest are rare. How common a code is says nothing of the next.
pub fn is_measured(mut values: Vec<(f64, usize)>) -> bool {
    if values.len() < MIN_VALUES {
        return false;
    }
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Labels that were numbered as they appeared thin out too, but leave no number out.
    let (lowest, highest) = (values[0].0, values[values.len() - 1].0);
    if (lowest == 0.0 || lowest == 1.0) && highest - lowest + 1.0 == values.len() as f64 {
        return false;
    }
    let rows = |values: &[(f64, usize)]| values.iter().map(|&(_, count)| count as f64).sum::<f64>();
    let logs: Vec<f64> = values.iter().map(|&(_, count)| (count as f64).ln()).collect();
    let mean = logs.iter().sum::<f64>() / logs.len() as f64;
    let variance: f64 = logs.iter().map(|log| (log - mean).powi(2)).sum();
    let covariance: f64 = logs.windows(2).map(|pair| (pair[0] - mean) * (pair[1] - mean)).sum();
    covariance > MIN_AUTOCORRELATION * variance
        && rows(&values[values.len() * 3 / 4..]) < MAX_TAIL_SHARE * rows(&values)
}
