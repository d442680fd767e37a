//! The best way to cut a row of cells into segments, by PELT (Killick, Fearnhead and Eckley, 2012).

/// What it is worth to give the cells from `from` up to `to` a segment of their own. Cutting a
/// segment in two must never lower the sum.
pub trait Gain {
    fn cells(&self) -> usize;

    fn gain(&self, from: usize, to: usize) -> f64;

    /// No less than the gain, and cheaper to work out.
    fn bound(&self, from: usize, to: usize) -> f64 {
        self.gain(from, to)
    }
}

/// The cuts that maximise the segments' gains less a `penalty` for each cut. No segment has fewer than
/// `shortest` cells.
pub fn segment(gain: &impl Gain, penalty: f64, shortest: usize) -> Vec<usize> {
    let cells = gain.cells();
    let mut best = vec![f64::NEG_INFINITY; cells + 1];
    best[0] = 0.0;
    let mut last_cut = vec![0; cells + 1];
    // Each possible last cut, with the end at which it fell behind for good.
    let mut candidates: Vec<(usize, usize)> = Vec::new();
    for to in shortest..=cells {
        candidates.push((to - shortest, usize::MAX));
        let mut leader = last_cut[to - 1];
        let mut most = best[leader] + gain.gain(leader, to);
        candidates.retain_mut(|(from, behind_since)| {
            let mut total = best[*from] + gain.bound(*from, to);
            if total > most {
                total = best[*from] + gain.gain(*from, to);
            }
            if total > most {
                most = total;
                leader = *from;
            } else if total < most - penalty {
                *behind_since = to.min(*behind_since);
            }
            behind_since.saturating_add(shortest) > to + 1
        });
        best[to] = most - penalty;
        last_cut[to] = leader;
    }
    let cuts = std::iter::successors(Some(last_cut[cells]), |&cut| Some(last_cut[cut]));
    let mut cuts: Vec<usize> = cuts.take_while(|&cut| cut > 0).collect();
    cuts.reverse();
    cuts
}

/// The log-likelihood that a Poisson count gains from a rate of its own.
#[inline]
pub fn poisson_gain(count: f64, expected: f64) -> f64 {
    // The floor is relative, since amounts may come in any unit.
    let expected = expected.max(1e-9 * count).max(0.0);
    if count > 0.0 { count * (count / expected).ln() - count + expected } else { expected }
}

/// No less than [`poisson_gain`], with no logarithm.
#[inline]
pub fn poisson_gain_bound(count: f64, expected: f64) -> f64 {
    let expected = expected.max(1e-9);
    (count - expected).powi(2) / (expected + count.min(expected))
}

/// Running totals of counts and of their exposure, at the edges of cells.
pub struct PoissonCells {
    pub counts: Vec<f64>,
    pub exposure: Vec<f64>,
}

impl Gain for PoissonCells {
    fn cells(&self) -> usize {
        self.counts.len() - 1
    }

    #[inline]
    fn gain(&self, from: usize, to: usize) -> f64 {
        poisson_gain(self.counts[to] - self.counts[from], self.exposure[to] - self.exposure[from])
    }

    #[inline]
    fn bound(&self, from: usize, to: usize) -> f64 {
        poisson_gain_bound(self.counts[to] - self.counts[from], self.exposure[to] - self.exposure[from])
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::random::{Seed, small_poisson};
    use crate::math::stats::running_totals;

    #[test]
    fn the_cuts_are_the_best_of_all_that_there_are() {
        for seed in 0..60 {
            let mut rng = Seed::new(seed).rng();
            let counts = (0..11).map(|_| small_poisson(12.0 * rng.random::<f64>().powi(2), &mut rng) as f64);
            let cells = PoissonCells { counts: running_totals(counts), exposure: running_totals([3.0; 11]) };
            let shortest = 1 + seed as usize % 3;
            let worth = |cuts: &[usize]| {
                let edges = [&[0], cuts, &[11]].concat();
                let gain =
                    |ends: &[usize]| if ends[1] - ends[0] < shortest { -1e9 } else { cells.gain(ends[0], ends[1]) };
                edges.windows(2).map(gain).sum::<f64>() - 1.5 * cuts.len() as f64
            };
            let all = (0..1 << 10).map(|set| (1..11).filter(|cut| set >> (cut - 1) & 1 == 1).collect::<Vec<_>>());
            let best = all.map(|cuts| worth(&cuts)).fold(f64::MIN, f64::max);
            assert!((worth(&segment(&cells, 1.5, shortest)) - best).abs() < 1e-9, "seed {seed}");
        }
    }
}
