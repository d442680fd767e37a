//! Smooth Poisson rates along a row of cells, which may still jump.

/// The steps of the random walk that cross-validation chooses among.
const DEVIATIONS: [f64; 5] = [0.004, 0.015, 0.05, 0.15, 0.5];
/// The degrees of freedom of a step. Tails this heavy let an office open at a stroke.
const FREEDOM: f64 = 1.5;
/// The precision of each log rate's own prior, which keeps a cell without events above 0.
const LEVEL_PRECISION: f64 = 0.004;
const ROUNDS: usize = 12;
/// The log-likelihood by which a shape must beat the flat one on events that it has not seen.
const LEAST_GAIN: f64 = 2.0;

/// Counts and their exposure, cell by cell.
#[derive(Debug, Clone, Default)]
pub struct Counts {
    pub observed: Vec<f64>,
    pub expected: Vec<f64>,
}

impl Counts {
    pub fn zeros(cells: usize) -> Self {
        Self { observed: vec![0.0; cells], expected: vec![0.0; cells] }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let sum = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a + b).collect();
        Self { observed: sum(&self.observed, &other.observed), expected: sum(&self.expected, &other.expected) }
    }

    /// With the exposure multiplied by `factor`, and each cell added to the one that `group` names.
    pub fn grouped(&self, groups: usize, group: impl Fn(usize) -> usize, factor: impl Fn(usize) -> f64) -> Self {
        let mut sums = Self::zeros(groups);
        for (cell, (observed, expected)) in self.observed.iter().zip(&self.expected).enumerate() {
            sums.observed[group(cell)] += observed;
            sums.expected[group(cell)] += expected * factor(cell);
        }
        sums
    }

    /// With the exposure scaled to the counts' total.
    fn balanced(&self) -> Self {
        let scale = self.observed.iter().sum::<f64>() / self.expected.iter().sum::<f64>().max(1e-300);
        self.grouped(self.observed.len(), |cell| cell, |_| scale)
    }

    /// The log-likelihood that these factors on the exposure gain, given the total.
    fn gain(&self, factors: &[f64]) -> f64 {
        let total: f64 = self.observed.iter().sum();
        let moved: f64 = self.expected.iter().zip(factors).map(|(expected, factor)| expected * factor).sum();
        let logs: f64 = self.observed.iter().zip(factors).map(|(observed, factor)| observed * factor.ln()).sum();
        if total > 0.0 && moved > 0.0 { logs - total * (moved / self.expected.iter().sum::<f64>()).ln() } else { 0.0 }
    }
}

/// The factors from the one of `settings` under which each half best foretells the other. `None` if
/// none foretells it better than no factors do.
fn cross_validated(halves: &[Counts; 2], settings: &[f64], fit: fn(&Counts, f64) -> Vec<f64>) -> Option<Vec<f64>> {
    let [first, second] = halves.each_ref().map(Counts::balanced);
    let gain = |setting: f64| second.gain(&fit(&first, setting)) + first.gain(&fit(&second, setting));
    let best = settings.iter().map(|&setting| (gain(setting), setting)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.0 > LEAST_GAIN).then(|| fit(&halves[0].plus(&halves[1]).balanced(), best.1))
}

/// Factors on the exposure that vary smoothly, but for a few jumps.
pub fn smooth_factors(halves: &[Counts; 2]) -> Option<Vec<f64>> {
    cross_validated(halves, &DEVIATIONS, smooth)
}

/// Factors on the exposure for cells with no order, each shrunk towards 1.
pub fn shrunk_factors(halves: &[Counts; 2]) -> Option<Vec<f64>> {
    cross_validated(halves, &[0.1, 3.0, 30.0, 300.0], |counts, prior| {
        counts.observed.iter().zip(&counts.expected).map(|(y, e)| (y + prior) / (e + prior)).collect()
    })
}

/// The most probable rates under a random walk of their logs with Student's steps, by reweighted Newton steps.
fn smooth(counts: &Counts, deviation: f64) -> Vec<f64> {
    let Counts { observed, expected } = counts;
    let cells = observed.len();
    let mut logs: Vec<f64> = observed.iter().zip(expected).map(|(y, e)| ((y + 0.5) / (e + 0.5)).ln()).collect();
    // The stiffness of the link before each cell and after the last, where the two ends have none.
    let mut links = vec![0.0; cells + 1];
    let mut pivots = vec![0.0; cells];
    let mut steps = vec![0.0; cells];
    for round in 0..ROUNDS {
        // Noise in the raw rates must not be taken for jumps, so the first rounds are more lenient to none.
        let leniency = if round == 0 { 0.0 } else { 1.0 };
        let width = deviation.max(0.3 / f64::from(1 << round));
        for cell in 1..cells {
            let jump = leniency * (logs[cell] - logs[cell - 1]);
            links[cell] = (FREEDOM + 1.0) / (FREEDOM * width * width + jump * jump);
        }
        for cell in 0..cells {
            let mean = expected[cell] * logs[cell].exp();
            let pull = |other: usize, link: f64| logs.get(other).map_or(0.0, |other| link * (other - logs[cell]));
            steps[cell] = observed[cell] - mean - LEVEL_PRECISION * logs[cell]
                + pull(cell.wrapping_sub(1), links[cell])
                + pull(cell + 1, links[cell + 1]);
            pivots[cell] = mean + LEVEL_PRECISION + links[cell] + links[cell + 1];
            if cell > 0 {
                let carried = links[cell] / pivots[cell - 1];
                pivots[cell] -= carried * links[cell];
                steps[cell] += carried * steps[cell - 1];
            }
        }
        let mut next = 0.0;
        for cell in (0..cells).rev() {
            next = (steps[cell] + links[cell + 1] * next) / pivots[cell];
            logs[cell] += next.clamp(-2.0, 2.0);
        }
    }
    logs.into_iter().map(f64::exp).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::{Seed, small_poisson};

    fn halves(seed: u64, rate: impl Fn(usize) -> f64) -> [Counts; 2] {
        let mut rng = Seed::new(seed).rng();
        [(); 2].map(|()| Counts {
            observed: (0..96).map(|cell| small_poisson(rate(cell), &mut rng) as f64).collect(),
            expected: vec![1.0; 96],
        })
    }

    #[test]
    fn an_opening_stays_sharp_and_noise_is_no_shape() {
        let factors = smooth_factors(&halves(0, |cell| if (35..69).contains(&cell) { 40.0 } else { 0.0 })).unwrap();
        let open = 96.0 / 34.0;
        assert!(factors[35..69].iter().all(|factor| (factor / open - 1.0).abs() < 0.15), "{factors:?}");
        assert!(factors[34].max(factors[69]) < 0.03 * open, "{factors:?}");
        let shapes = (0..20).filter(|&seed| smooth_factors(&halves(seed, |_| 20.0)).is_some());
        assert!(shapes.count() <= 2);
    }
}
