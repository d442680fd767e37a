//! The likeliest weights of a rate that is a weighted sum of a few terms.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use crate::math::lanes::{add_scaled, dot};

const ROUNDS: usize = 30;
/// Each term is credited with this many events, which keeps its weight above 0.
const PRIOR_EVENTS: f64 = 0.2;

/// `rates` holds each term's rate at one event after another, and `integrals` each term's integral.
/// Terms at neighbouring scales are so alike that only Newton's method tells them apart in good time.
pub(super) fn likeliest(rates: &[f64], integrals: &[f64]) -> Vec<f64> {
    let terms = integrals.len();
    let events = rates.len() / terms;
    // A term's unit is one expected event.
    let units: Vec<f64> =
        integrals.iter().map(|&integral| if integral > 1e-100 { 1.0 / integral } else { 0.0 }).collect();
    let mut counts = vec![(events as f64 / terms as f64).max(PRIOR_EVENTS); terms];
    let mut parts = Mat::<f64>::zeros(terms, events);
    for round in 0..=ROUNDS {
        let weights: Vec<f64> = counts.iter().zip(&units).map(|(count, unit)| count * unit).collect();
        let mut credit = vec![0.0; terms];
        for (event, rates) in rates.chunks_exact(terms).enumerate() {
            let per_rate = 1.0 / dot(rates, &weights).max(1e-200);
            let parts = parts.col_as_slice_mut(event);
            for ((part, rate), weight) in parts.iter_mut().zip(rates).zip(&weights) {
                let share = rate * weight * per_rate;
                *part = if share > 1e-30 { share } else { 0.0 };
            }
            add_scaled(&mut credit, 1.0, parts);
        }
        // Steps are in parts of each weight. A slope towards 0 counts as curvature, so that few overshoot it.
        let slope = Mat::from_fn(terms, 1, |term, _| credit[term] + PRIOR_EVENTS - counts[term]);
        let mut curvature = parts.as_ref() * parts.transpose();
        (0..terms).for_each(|term| curvature[(term, term)] += PRIOR_EVENTS.max(counts[term] - credit[term]));
        let is_settled = slope.norm_max() < 0.01;
        let Some(factors) = curvature.llt(Side::Lower).ok().filter(|_| round < ROUNDS && !is_settled) else {
            // A last step of expectation maximisation makes the events add up.
            return credit.iter().zip(&units).map(|(credit, unit)| credit * unit).collect();
        };
        let step = factors.solve(&slope);
        let longest =
            step.col_as_slice(0).iter().fold(1.0, |longest: f64, &step| longest.max(-step / 0.9).max(step / 9.0));
        counts.iter_mut().zip(step.col_as_slice(0)).for_each(|(count, step)| *count *= 1.0 + step / longest);
    }
    unreachable!("the last round returns")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_weights_of_terms_that_are_much_alike() {
        // Events at the quantiles of the rate 3000 + 4000 t, on the unit interval.
        let times = (0..5000).map(|event| ((9.0 + 8e-3 * (f64::from(event) + 0.5)).sqrt() - 3.0) / 4.0);
        let rates: Vec<f64> =
            times.flat_map(|time| [1.0, 1.0 + 2.0 * time, (20.0 * time).sin().powi(2), 0.0]).collect();
        let weights = likeliest(&rates, &[1.0, 2.0, 0.5 - 40f64.sin() / 80.0, 0.0]);
        assert!((weights[0] - 1000.0).abs() < 60.0 && (weights[1] - 2000.0).abs() < 20.0, "{weights:?}");
        assert!(weights[2] < 100.0 && weights[3] == 0.0, "{weights:?}");
    }
}
