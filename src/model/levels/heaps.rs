//! Finds the times of day on which records heap: round ones, and those of scheduled jobs.

use crate::events::{Clock, Tensor};
use crate::math::staircase::Staircase;
use crate::math::stats::poisson_surprise;
use crate::model::background::Heaps;
use crate::text::{DAY, HOUR};

/// In seconds, finest first. A time is as round as the coarsest of these that divides it.
const ROUND_STEPS: [usize; 7] = [60, 300, 600, 900, 1800, 3600, 86_400];
/// The rhythm itself resolves this many seconds.
const CELL: usize = 900;
const LEAST_SURPRISE: f64 = 5.5;
const LEAST_RATIO: f64 = 1.3;
/// A job is taken as scheduled once it has run at one time on so many days.
const LEAST_DAYS: f64 = 5.0;

pub(super) fn fit(events: &Tensor) -> Option<Heaps> {
    let scale = events.scale;
    let tick = (scale.resolution * HOUR).max(1.0).round() as usize;
    if scale.clock == Clock::Unitless || scale.resolution == 0.0 || tick >= CELL || !CELL.is_multiple_of(tick) {
        return None;
    }
    let ticks = DAY as usize / tick;
    let phase = scale.origin.rem_euclid(DAY);
    let mut counts = vec![0.0; ticks];
    // For each tick: the days on which it has events, and the last of them.
    let mut days = vec![(0.0, usize::MAX); ticks];
    for time in events.times() {
        let since = ((time * HOUR + phase) / tick as f64) as usize;
        counts[since % ticks] += 1.0;
        let (count, last) = &mut days[since % ticks];
        *count += f64::from(std::mem::replace(last, since / ticks) != since / ticks);
    }
    let mut weights = round_weights(&counts, tick);
    for ((weights, counts), days) in
        weights.chunks_mut(CELL / tick).zip(counts.chunks(CELL / tick)).zip(days.chunks(CELL / tick))
    {
        add_scheduled(weights, counts, days);
    }
    if weights.iter().all(|&weight| weight == 1.0) {
        return None;
    }
    let mean = weights.iter().sum::<f64>() / ticks as f64;
    let mut density = Staircase::flat(weights[0] / mean);
    (1..ticks).for_each(|at| density.push((at * tick) as f64 / HOUR, weights[at] / mean));
    Some(Heaps::new(phase / HOUR, density))
}

/// The weight of each tick by its roundness, where one that is not round has 1.
fn round_weights(counts: &[f64], tick: usize) -> Vec<f64> {
    let steps: Vec<usize> = ROUND_STEPS.into_iter().filter(|&step| step > tick && step.is_multiple_of(tick)).collect();
    let roundness =
        |seconds: usize| steps.iter().rposition(|&step| seconds.is_multiple_of(step)).map_or(0, |class| class + 1);
    let classes: Vec<usize> = (0..counts.len()).map(|at| roundness(at * tick)).collect();
    let mut sums = vec![[0.0; 2]; steps.len() + 1];
    for (&class, count) in classes.iter().zip(counts) {
        sums[class] = [sums[class][0] + count, sums[class][1] + 1.0];
    }
    let plain = (sums[0][0] + 1.0) / sums[0][1];
    let mut weights = vec![1.0];
    for (class, &step) in steps.iter().enumerate() {
        // Unless it clearly has more, a class weighs as much as the finer ones that it is part of.
        let finer = (0..class).filter(|&finer| step.is_multiple_of(steps[finer])).map(|finer| weights[finer + 1]);
        let inherited = finer.fold(1.0, f64::max);
        let [count, ticks] = sums[class + 1];
        let expected = inherited * plain * ticks;
        let stands_out = count > LEAST_RATIO * expected && poisson_surprise(count, expected) > LEAST_SURPRISE;
        weights.push(if stands_out { count / ticks / plain } else { inherited });
    }
    classes.into_iter().map(|class| weights[class]).collect()
}

/// Raises the ticks of one cell that have events on far more days than the others.
fn add_scheduled(weights: &mut [f64], counts: &[f64], days: &[(f64, usize)]) {
    let per_weight = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let is_scheduled = |at: usize| {
        let expected = per_weight * weights[at];
        days[at].0 >= LEAST_DAYS.max(2.0 * expected) && poisson_surprise(days[at].0, expected) > LEAST_SURPRISE
    };
    let (scheduled, others): (Vec<usize>, Vec<usize>) = (0..weights.len()).partition(|&at| is_scheduled(at));
    let sum = |values: &[f64]| others.iter().map(|&at| values[at]).sum::<f64>();
    let per_weight = (sum(counts) + 1.0) / sum(weights).max(1.0);
    scheduled.into_iter().for_each(|at| weights[at] = counts[at] / per_weight);
}
