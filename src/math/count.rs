//! What to expect of a count that comes in clumps.

use statrs::function::beta::beta_reg;
use statrs::function::erf::{erf_inv, erfc};
use statrs::function::gamma::ln_gamma;

/// The chance that a range holds, unless another is asked for.
pub const USUAL_LEVEL: f64 = 0.9;
/// From this mean on, the cube root of a count is as good as normal.
const LARGE: f64 = 5000.0;
/// Nearer to 1 than this, the ratio of variance to mean strains the incomplete beta function.
const LEAST_DISPERSION: f64 = 1.002;

/// How many standard deviations a normal range of this level reaches on either side.
pub fn deviations(level: f64) -> f64 {
    std::f64::consts::SQRT_2 * erf_inv(level)
}

/// A count by its first two moments. Its ranges are those of a negative binomial.
#[derive(Debug, Clone, Copy, Default)]
pub struct Count {
    pub mean: f64,
    pub variance: f64,
}

impl Count {
    fn dispersion(self) -> f64 {
        if self.mean > 0.0 { (self.variance / self.mean).clamp(LEAST_DISPERSION, 1e12) } else { LEAST_DISPERSION }
    }

    /// The mean and the deviation of the cube root of count over mean, after Wilson and Hilferty.
    fn cube_root(self) -> [f64; 2] {
        let variance = self.dispersion() / self.mean / 9.0;
        [1.0 - variance, variance.sqrt()]
    }

    /// The chance of at most `count`.
    fn at_most(self, count: f64) -> f64 {
        if self.mean < LARGE {
            let dispersion = self.dispersion();
            return beta_reg(self.mean / (dispersion - 1.0), count + 1.0, 1.0 / dispersion);
        }
        let [centre, deviation] = self.cube_root();
        0.5 * erfc((centre - ((count + 0.5) / self.mean).cbrt()) / deviation / std::f64::consts::SQRT_2)
    }

    /// The least count that is not exceeded with this `chance`, which lies so many `deviations` out.
    fn quantile(self, chance: f64, deviations: f64) -> f64 {
        let [centre, deviation] = self.cube_root();
        let guess = (self.mean * (centre + deviations * deviation).max(0.0).powi(3)).floor();
        let is_enough = |count: f64| count >= 0.0 && self.at_most(count) >= chance;
        let [mut short, mut enough] = [guess - 1.0, guess];
        while is_enough(short) {
            [short, enough] = [(3.0 * short - 2.0 * enough).max(-1.0), short];
        }
        while !is_enough(enough) && enough < 1e15 {
            [short, enough] = [enough, 3.0 * enough - 2.0 * short];
        }
        while enough - short > 1.0 {
            let middle = ((short + enough) / 2.0).floor();
            *(if is_enough(middle) { &mut enough } else { &mut short }) = middle;
        }
        enough
    }

    /// The least and the greatest count of the range that holds with the chance `level`.
    pub fn range(self, level: f64) -> [f64; 2] {
        if !(1e-6..1e14).contains(&self.mean) {
            return [self.mean.max(0.0).floor(); 2];
        }
        [-1.0, 1.0].map(|way| self.quantile(0.5 + way * level / 2.0, way * deviations(level)))
    }

    /// Minus the log of the chance of a count at least as far out on its side, or a little less.
    ///
    /// Each side takes the heavier of two tails: upwards that of chains of follow-ups (Consul's
    /// generalised Poisson law), and downwards the negative binomial's.
    pub fn surprise(self, count: f64) -> f64 {
        let mean = self.mean.max(1e-9);
        let dispersion = self.dispersion();
        let (log_chance, ratio) = if count > mean {
            let children = 1.0 - dispersion.sqrt().recip();
            let first = mean * (1.0 - children);
            let log_chance = |count: f64| {
                let born = first + children * count;
                first.ln() + (count - 1.0) * born.ln() - born - ln_gamma(count + 1.0)
            };
            let far_ratio = children * (1.0 - children).exp();
            (log_chance(count), (log_chance(count + 1.0) - log_chance(count)).exp().max(far_ratio))
        } else {
            let shape = mean / (dispersion - 1.0);
            let odds = 1.0 - 1.0 / dispersion;
            let arrangements = ln_gamma(shape + count) - ln_gamma(shape) - ln_gamma(count + 1.0);
            let ratio = if count > 0.0 { count / (shape + count - 1.0) / odds } else { 0.0 };
            (arrangements + count * odds.ln() - shape * dispersion.ln(), ratio)
        };
        if ratio < 1.0 { ((-ratio).ln_1p() - log_chance).max(0.0) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::{Gamma, Poisson};

    use super::*;
    use crate::math::random::{Seed, small_poisson};
    use crate::math::stats::quantile;

    #[test]
    fn ranges_are_those_of_drawn_counts() {
        let mut rng = Seed::new(0).rng();
        for (mean, variance) in [(0.01, 0.03), (3.0, 3.1), (40.0, 900.0), (4000.0, 4100.0), (1e5, 4e8)] {
            let level = Gamma::new(mean * mean / (variance - mean), (variance - mean) / mean).unwrap();
            let mut draw = || {
                let level: f64 = rng.sample(level);
                Poisson::new(level).map_or(0.0, |counts| rng.sample(counts))
            };
            let counts: Vec<f64> = (0..40_000).map(|_| draw()).collect();
            for (end, chance) in (Count { mean, variance }).range(USUAL_LEVEL).into_iter().zip([0.05, 0.95]) {
                let drawn = quantile(counts.iter().copied(), chance);
                assert!((end - drawn).abs() <= 0.07 * f64::sqrt(variance), "{mean}: {end} against {drawn}");
            }
        }
        assert_eq!(Count::default().range(USUAL_LEVEL), [0.0; 2]);
    }

    #[test]
    fn surprise_is_the_chance_of_chains_of_follow_ups() {
        let mut rng = Seed::new(1).rng();
        let mut draw = || {
            let mut waiting = small_poisson(0.6, &mut rng);
            let mut count = 0;
            while waiting > 0 {
                waiting = waiting - 1 + small_poisson(0.4, &mut rng);
                count += 1;
            }
            count
        };
        let drawn = (0..400_000).filter(|_| draw() >= 12).count() as f64 / 400_000.0;
        let surprise = Count { mean: 1.0, variance: 1.0 / 0.36 }.surprise(12.0);
        assert!((0.0..0.5).contains(&(-drawn.ln() - surprise)), "{surprise} against {}", -drawn.ln());
        assert!((Count { mean: 9.0, variance: 9.0 }.surprise(0.0) - 9.0).abs() < 0.02);
    }
}
