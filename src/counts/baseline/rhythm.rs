//! A series' hours and weekdays, and the minutes of its scheduled jobs.

use crate::counts::grid::is_multiple;
use crate::text::{DAY, HOUR, WEEK};

/// A bin is capped by the same bin of so many turns on either side.
const NEIGHBOURS: usize = 2;

/// Multiplies `exposure` by the rhythm of the `counts`, which may end before it does. Bins are `unit` long.
///
/// The rhythm is a product of factors for the hour, the weekday and what those leave, none longer than `cycle`.
pub(super) fn fit(counts: &[f64], exposure: &mut [f64], unit: f64, cycle: f64) {
    let bins = |length: f64| is_multiple(length, unit).then(|| (length / unit).round() as usize);
    let Some(period) = bins(cycle).filter(|&period| period > 1) else { return };
    let counts = without_spikes(counts, exposure, period);
    let hour = HOUR.max(unit);
    let mut tables = vec![(DAY, hour), (WEEK, DAY), (WEEK, hour), (HOUR, unit), (DAY, unit)];
    tables.retain(|&(turn, slot)| slot < turn && turn <= cycle);
    for (place, &(turn, slot)) in tables.iter().enumerate() {
        let Some((turn, slot)) = bins(turn).zip(bins(slot)).filter(|_| !tables[..place].contains(&(turn, slot))) else {
            continue;
        };
        let sums = |values: &[f64]| values.chunks(slot).map(|bins| bins.iter().sum()).collect::<Vec<f64>>();
        if let Some(factors) = shrunk_factors(&sums(&counts), &sums(&exposure[..counts.len()]), turn / slot) {
            for (bins, factor) in exposure.chunks_mut(slot).zip(factors.iter().cycle()) {
                bins.iter_mut().for_each(|exposure| *exposure *= factor);
            }
        }
    }
}

/// One flood must not become an hour of the week, so no bin keeps much more than its like in nearby turns.
fn without_spikes(counts: &[f64], exposure: &[f64], period: usize) -> Vec<f64> {
    let capped = |(bin, &count): (usize, &f64)| {
        if count <= 2.0 {
            return count;
        }
        let turns = (1..=NEIGHBOURS).flat_map(|turns| [bin.wrapping_sub(turns * period), bin + turns * period]);
        let others = turns.filter(|&other| other < counts.len() && exposure[other] > 0.0);
        let likes = others.map(|other| counts[other] * exposure[bin] / exposure[other]);
        let (most, seen) = likes.fold((0.0, 0), |(most, seen), like| (like.max(most), seen + 1));
        // Of two turns that differ, neither is the odd one.
        if seen < 2 { count } else { count.min(most + 2.0 * (most + 1.0).sqrt()) }
    };
    counts.iter().enumerate().map(capped).collect()
}

/// A factor for each slot of a turn, shrunk to 1 by an empirical gamma prior. `None` if they differ only by chance.
///
/// Each turn has a free level, so growth and steps are no rhythm.
fn shrunk_factors(counts: &[f64], exposure: &[f64], slots: usize) -> Option<Vec<f64>> {
    let turns = || counts.chunks(slots).zip(exposure.chunks(slots));
    let mut factors = vec![1.0; slots];
    let (mut observed, mut expected) = (vec![0.0; slots], vec![0.0; slots]);
    let level = |counts: &[f64], exposure: &[f64], factors: &[f64]| {
        let due: f64 = exposure.iter().zip(factors).map(|(exposure, factor)| exposure * factor).sum();
        if due > 0.0 { counts.iter().sum::<f64>() / due } else { 0.0 }
    };
    // The second round mends the levels of turns that are cut short.
    for _ in 0..2 {
        observed.fill(0.0);
        expected.fill(0.0);
        for (counts, exposure) in turns() {
            let level = level(counts, exposure, &factors);
            for slot in 0..counts.len() {
                observed[slot] += counts[slot];
                expected[slot] += level * exposure[slot];
            }
        }
        (0..slots).for_each(|slot| factors[slot] = (observed[slot] + 1e-9) / (expected[slot] + 1e-9));
    }
    let (mut squares, mut cells, mut levels) = (0.0, 0.0, 0.0);
    for (counts, exposure) in turns() {
        let level = level(counts, exposure, &factors);
        levels += f64::from(level > 0.0);
        for slot in 0..counts.len() {
            let mean = level * exposure[slot] * factors[slot];
            if mean > 1e-6 {
                squares += (counts[slot] - mean).powi(2) / mean;
                cells += 1.0;
            }
        }
    }
    let open = observed.iter().filter(|&&count| count > 0.0).count() as f64;
    let dispersion = (squares / (cells - levels - open + 1.0).max(1.0)).max(1.0);
    let seen = observed.iter().zip(&expected).filter(|slot| *slot.1 > 1e-6);
    let freedom = seen.clone().count() as f64 - 1.0;
    let between: f64 = seen.map(|(observed, expected)| (observed - expected).powi(2) / expected).sum();
    if freedom < 1.0 || between < dispersion * (freedom + 2.0 * (2.0 * freedom).sqrt()) {
        return None;
    }
    let prior = dispersion * expected.iter().sum::<f64>() / (between - dispersion * freedom);
    // A slot that is all but empty has shown that it has none of the others' scatter.
    let factor = |(observed, expected): (&f64, &f64)| {
        let prior = prior.min(prior / dispersion * (1.0 + observed));
        (observed + prior) / (expected + prior)
    };
    Some(observed.iter().zip(&expected).map(factor).collect())
}
