//! A quick look at a series, which spares most of a large log's series the scan.

use super::plan::Pooled;
use crate::counts::baseline::Series;
use crate::math::count::Count;

/// Some window of the screen has at least this part of any run's surprise.
const CAUGHT: f64 = 0.5;
/// In nats. Where a series has many windows, those of the scan have a bar that is higher by more than this.
const MANY_WINDOWS: f64 = 4.0;

/// Whether any window of 1, 2, 4… bins lies far from the series' mean level, beside the `bar` for one cut.
///
/// The scan has a higher bar, more scatter, and the series' own rhythm to explain a window by.
pub(in crate::counts) fn may_stand_out(series: Series, pooled: &Pooled, bar: f64) -> bool {
    let whole = series.sum(0..series.counts.len());
    let Series { mut counts, exposure: mut means, mut width, .. } = series;
    means.iter_mut().for_each(|mean| *mean *= whole.value());
    let any_stands_out = |counts: &[f64], means: &[f64], width: usize| {
        let dispersion = pooled.least(width, whole.amount);
        let wanted = CAUGHT * bar + (counts.len() as f64).ln().min(MANY_WINDOWS);
        // The level comes from all windows, this one among them.
        let wanted = |mean: f64| wanted * (1.0 - mean / whole.amount);
        // A bound on the Poisson deviance, with no branch or logarithm.
        let is_far = |(&count, &mean): (&f64, &f64)| {
            (count - mean).powi(2) > (wanted(mean) - 3.0) * (mean + if count < mean { count } else { mean })
        };
        let stands_out = |(&count, &mean): (&f64, &f64)| {
            mean > 0.0 && Count { mean, variance: mean * dispersion }.surprise(count) > wanted(mean)
        };
        counts.chunks(32).zip(means.chunks(32)).any(|(counts, means)| {
            let windows = || counts.iter().zip(means);
            windows().fold(false, |any, window| any | is_far(window))
                && windows().filter(|&window| is_far(window)).any(stands_out)
        })
    };
    if any_stands_out(&counts, &means, width) {
        return true;
    }
    while counts.len() > 2 {
        // Each window with the next, so that they overlap by half. Every other one is kept for the next length.
        for values in [&mut counts, &mut means] {
            (1..values.len()).for_each(|next| values[next - 1] += values[next]);
        }
        if any_stands_out(&counts, &means, width) {
            return true;
        }
        for values in [&mut counts, &mut means] {
            let half = values.len().div_ceil(2);
            (0..half).for_each(|window| values[window] = values[2 * window]);
            values.truncate(half);
        }
        width *= 2;
    }
    false
}
