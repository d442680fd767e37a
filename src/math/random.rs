//! One seed, and a stream of its own for each use.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A generator whose output is the same on every platform and in every release.
pub type Rng = Xoshiro256PlusPlus;

/// The root of a tree of independent streams. What one use draws never shifts another's numbers,
/// which is what makes results independent of the thread count.
#[derive(Debug, Clone, Copy)]
pub struct Seed(u64);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The stream for a named purpose.
    pub fn of(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |seed, byte| seed.at(byte.into()))
    }

    /// The stream for one of many like things, such as a step or a mode.
    pub fn at(self, index: usize) -> Self {
        let scrambled: u64 = self.rng().random();
        Self(scrambled.wrapping_add(index as u64))
    }

    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

/// A wait with mean 1.
pub fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(rand_distr::Exp1)
}

/// A Poisson count, for a mean of a few at most.
pub fn small_poisson(mean: f64, rng: &mut Rng) -> usize {
    let mut clock = 0.0;
    let arrivals = std::iter::repeat_with(|| exponential(rng)).take_while(|wait| {
        clock += wait;
        clock < mean
    });
    arrivals.count()
}

/// Draws indices in proportion to weights.
#[derive(Debug, Clone)]
pub struct Categorical {
    cumulative: Vec<f64>,
    /// Where to start looking for each of some equal parts of the total. It may be empty.
    guide: Vec<u32>,
}

impl Categorical {
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        let mut sum = 0.0;
        let running = weights.into_iter().map(|weight| {
            sum += weight;
            sum
        });
        Self { cumulative: running.collect(), guide: Vec::new() }
    }

    /// The same draws, sooner. It pays where there are more draws than weights.
    pub fn guided(self) -> Self {
        let parts = self.cumulative.len().next_power_of_two();
        let mut passed = 0;
        let first = |part: usize| {
            let position = part as f64 / parts as f64 * self.total();
            passed += self.cumulative[passed..].iter().take_while(|&&sum| sum <= position).count();
            passed as u32
        };
        Self { guide: (0..parts).map(first).collect(), ..self }
    }

    pub fn total(&self) -> f64 {
        self.cumulative.last().copied().unwrap_or(0.0)
    }

    /// The index that lies a `fraction` of the way through the total weight.
    pub fn quantile(&self, fraction: f64) -> usize {
        let position = fraction * self.total();
        let is_passed = |sum: &f64| *sum <= position;
        let passed = match self.guide.get((fraction * self.guide.len() as f64) as usize) {
            Some(&first) => {
                first as usize + self.cumulative[first as usize..].iter().take_while(|sum| is_passed(sum)).count()
            }
            None => self.cumulative.partition_point(is_passed),
        };
        passed.min(self.cumulative.len() - 1)
    }

    pub fn draw(&self, rng: &mut Rng) -> usize {
        self.quantile(rng.random())
    }

    /// `count` draws at even steps from a random start: unbiased, and far steadier than independent ones.
    pub fn draw_evenly(&self, count: usize, rng: &mut Rng) -> impl Iterator<Item = usize> + use<'_> {
        let start: f64 = rng.random();
        (0..count).map(move |i| self.quantile((i as f64 + start) / count as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even_draws_follow_the_weights_and_skip_zeros() {
        let mut counts = [0; 3];
        Categorical::new([1.0, 0.0, 3.0])
            .draw_evenly(400, &mut Seed::new(0).rng())
            .for_each(|index| counts[index] += 1);
        assert_eq!(counts, [100, 0, 300]);
    }

    #[test]
    fn a_guide_changes_no_draw() {
        let mut rng = Seed::new(0).rng();
        for size in 1..60 {
            let plain = Categorical::new((0..size).map(|_| (rng.random::<f64>().powi(6) - 0.001).max(0.0)));
            let guided = plain.clone().guided();
            assert!((0..=256).map(|part| f64::from(part) / 256.0).all(|at| plain.quantile(at) == guided.quantile(at)));
        }
    }

    #[test]
    fn streams_differ_by_seed_purpose_and_index() {
        let first = |seed: Seed| seed.rng().random::<u64>();
        let root = Seed::new(0);
        let mut draws = [root.at(1), Seed::new(1).at(0), root.of("ab"), root.of("ba"), root].map(first).to_vec();
        draws.sort_unstable();
        draws.dedup();
        assert_eq!(draws.len(), 5);
    }
}
