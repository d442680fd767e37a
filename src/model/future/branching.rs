//! The fitted process with two types of event, inside and outside the selection.
//!
//! It is simulated as counts in steps of time rather than event by event, so that a path costs the
//! same for ten events as for ten million. Every follow-up waits an exponential time with its
//! scale's mean delay, so all that a step hands on is how many are still waiting.

use rand::RngExt;
use rand_distr::{Binomial, Poisson};

use crate::math::random::Rng;
use crate::model::Offspring;

/// Inside the selection, and outside it.
const TYPES: usize = 2;
const INSIDE: usize = 0;

/// By the parent's type, the child's type and the delay scale.
pub(super) type OffspringMatrix = [[Vec<Offspring>; TYPES]; TYPES];

/// What is known of a stretch of time before it starts, for each type.
pub(super) struct Outlook {
    /// The expected background events in each step.
    pub background: [Vec<f64>; TYPES],
    /// The follow-ups that the last real events are still expected to have, by delay scale.
    pub waiting: [Vec<f64>; TYPES],
}

/// The chances that hold for one length of step.
pub(super) struct Branching {
    /// By the parent's and the child's type, the children in the parent's own step.
    at_once: [[f64; TYPES]; TYPES],
    /// The children in later steps, by delay scale too.
    later: [[Vec<f64>; TYPES]; TYPES],
    /// The chance that a waiting follow-up comes within a step, by delay scale.
    due: Vec<f64>,
}

fn each_pair<T>(offspring: &OffspringMatrix, value: impl Fn(&[Offspring]) -> T) -> [[T; TYPES]; TYPES] {
    offspring.each_ref().map(|row| row.each_ref().map(|scales| value(scales)))
}

/// The factor by which each generation outnumbers the last in the long run: the spectral radius.
pub(super) fn growth(offspring: &OffspringMatrix) -> f64 {
    let [[a, b], [c, d]] = each_pair(offspring, |scales| scales.iter().map(|scale| scale.children).sum::<f64>());
    (a + d) / 2.0 + (((a - d) / 2.0).powi(2) + b * c).sqrt()
}

impl Branching {
    /// The [`growth`] of `offspring` must be below 1.
    pub fn new(offspring: &OffspringMatrix, step: f64) -> Self {
        let due = |scale: usize| {
            let all = offspring.iter().flatten().map(|scales| scales[scale]);
            let children: f64 = all.clone().map(|part| part.children).sum();
            let delays: f64 = all.map(|part| part.children * part.mean_delay).sum();
            if delays > 0.0 { -(-step * children / delays).exp_m1() } else { 1.0 }
        };
        Self {
            at_once: each_pair(offspring, |scales| scales.iter().map(|scale| scale.within(step)).sum()),
            later: each_pair(offspring, |scales| {
                scales.iter().map(|scale| scale.children - scale.within(step)).collect()
            }),
            due: (0..offspring[INSIDE][INSIDE].len()).map(due).collect(),
        }
    }

    /// Draws the events inside the selection in each step.
    pub fn path(&self, outlook: &Outlook, rng: &mut Rng) -> impl Iterator<Item = f64> {
        let mut waiting: [Vec<f64>; TYPES] =
            outlook.waiting.each_ref().map(|scales| scales.iter().map(|&mean| poisson(mean, rng)).collect());
        (0..outlook.background[INSIDE].len()).map(move |step| {
            let mut generation = outlook.background.each_ref().map(|means| poisson(means[step], rng));
            for (born, waiting) in generation.iter_mut().zip(&mut waiting) {
                for (waiting, &due) in waiting.iter_mut().zip(&self.due) {
                    let come = binomial(*waiting, due, rng);
                    *born += come;
                    *waiting -= come;
                }
            }
            let mut events = [0.0; TYPES];
            while generation != [0.0; TYPES] {
                events = std::array::from_fn(|kind| events[kind] + generation[kind]);
                let mean =
                    |child: usize| (0..TYPES).map(|parent| generation[parent] * self.at_once[parent][child]).sum();
                generation = std::array::from_fn(|child| poisson(mean(child), rng));
            }
            for (child, waiting) in waiting.iter_mut().enumerate() {
                for (scale, waiting) in waiting.iter_mut().enumerate() {
                    *waiting +=
                        poisson((0..TYPES).map(|parent| events[parent] * self.later[parent][child][scale]).sum(), rng);
                }
            }
            events[INSIDE]
        })
    }
}

fn poisson(mean: f64, rng: &mut Rng) -> f64 {
    Poisson::new(mean).map_or(0.0, |counts| rng.sample(counts))
}

fn binomial(trials: f64, chance: f64, rng: &mut Rng) -> f64 {
    if trials == 0.0 {
        return 0.0;
    }
    Binomial::new(trials as u64, chance).map_or(trials, |counts| rng.sample(counts) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Seed;
    use crate::math::stats::{mean, variance};

    #[test]
    fn growth_is_the_ratio_of_late_generations() {
        let children = [[0.2, 1.5], [0.4, 0.7]];
        let offspring = children.map(|row| {
            row.map(|all| [0.25, 0.75, 0.0].map(|part| Offspring { children: all * part, mean_delay: 1.0 }).to_vec())
        });
        let next = |last: [f64; 2]| [0, 1].map(|child| last[0] * children[0][child] + last[1] * children[1][child]);
        let late = (0..60).fold([1.0, 0.0], |generation, _| next(generation));
        assert!((growth(&offspring) - next(late)[0] / late[0]).abs() < 1e-9);
    }

    #[test]
    fn totals_have_the_mean_and_variance_of_a_hawkes_process() {
        let rate = 5.0;
        let children = 0.5;
        let delay = 2.0;
        let horizon = 48.0;
        let mut offspring: OffspringMatrix = [(); TYPES].map(|()| [(); TYPES].map(|()| vec![Offspring::default(); 3]));
        offspring[INSIDE][INSIDE][1] = Offspring { children, mean_delay: delay };
        let branching = Branching::new(&offspring, 2.0);
        let mut rng = Seed::new(0).rng();
        // Steps enough to forget the empty start, and then the horizon.
        let outlook =
            Outlook { background: [2.0 * rate, 0.0].map(|mean| vec![mean; 48]), waiting: [vec![0.0; 3], vec![0.0; 3]] };
        let totals: Vec<f64> = (0..20_000).map(|_| branching.path(&outlook, &mut rng).skip(24).sum()).collect();

        // Hawkes (1971), for an exponential kernel.
        let gain = 1.0 / (1.0 - children);
        let fading = (1.0 - children) / delay;
        let spread = horizon * gain * gain + (1.0 - gain * gain) * (1.0 - (-fading * horizon).exp()) / fading;
        assert!((mean(&totals) / (rate * gain * horizon) - 1.0).abs() < 0.005);
        assert!((variance(&totals) / (rate * gain * spread) - 1.0).abs() < 0.04);
    }
}
