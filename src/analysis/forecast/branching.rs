//! The fitted process with two types of event, inside and outside the selection.
//!
//! It is simulated as counts in steps of time rather than event by event, so that a path costs the
//! same for ten events as for ten million. Every follow-up waits an exponential time with its
//! scale's mean delay, so all that a step hands on is how many are still waiting.

use rand::RngExt;
use rand_distr::{Binomial, Poisson};

use crate::analysis::offspring::Brood;
use crate::math::random::Rng;
use crate::model::SCALES;

pub(super) const TYPES: usize = 2;
pub(super) const INSIDE: usize = 0;
pub(super) const OUTSIDE: usize = 1;

/// By the parent's type, the child's type and the scale.
pub(super) type Broods = [[[Brood; SCALES]; TYPES]; TYPES];

/// What is known of a stretch of time before it starts.
pub(super) struct Outlook {
    /// The expected background events of each type in each step.
    pub background: Vec<[f64; TYPES]>,
    /// The follow-ups that the last real events are still expected to have.
    pub waiting: [[f64; SCALES]; TYPES],
}

/// The chances that hold for one length of step.
pub(super) struct Branching {
    /// By the parent's and the child's type, the children in the parent's own step.
    at_once: [[f64; TYPES]; TYPES],
    /// The children in later steps, by scale too.
    later: [[[f64; SCALES]; TYPES]; TYPES],
    /// The chance that a waiting follow-up comes within a step.
    due: [f64; SCALES],
}

/// The factor by which each generation outnumbers the last in the long run: the spectral radius.
pub(super) fn growth(broods: &Broods) -> f64 {
    let [[a, b], [c, d]] = broods.map(|row| row.map(|scales| scales.iter().map(|brood| brood.children).sum::<f64>()));
    (a + d) / 2.0 + (((a - d) / 2.0).powi(2) + b * c).sqrt()
}

impl Branching {
    /// The [`growth`] of `broods` must be below 1.
    pub fn new(broods: &Broods, step: f64) -> Self {
        let due = std::array::from_fn(|scale| {
            let all = broods.iter().flatten().map(|scales| scales[scale]);
            let (children, delays) =
                all.fold((0.0, 0.0), |sum, brood| (sum.0 + brood.children, sum.1 + brood.children * brood.mean_delay));
            if delays > 0.0 { -(-step * children / delays).exp_m1() } else { 1.0 }
        });
        Self {
            at_once: broods.map(|row| row.map(|scales| scales.iter().map(|brood| brood.within(step)).sum())),
            later: broods.map(|row| row.map(|scales| scales.map(|brood| brood.children - brood.within(step)))),
            due,
        }
    }

    /// Draws the events inside the selection in each step.
    pub fn path(&self, outlook: &Outlook, rng: &mut Rng) -> impl Iterator<Item = f64> {
        let mut waiting = outlook.waiting.map(|scales| scales.map(|mean| poisson(mean, rng)));
        outlook.background.iter().map(move |background| {
            let mut generation = background.map(|mean| poisson(mean, rng));
            for (born, waiting) in generation.iter_mut().zip(&mut waiting) {
                for (waiting, &due) in waiting.iter_mut().zip(&self.due) {
                    let come = binomial(*waiting, due, rng);
                    (*born, *waiting) = (*born + come, *waiting - come);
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
        let broods = children
            .map(|row| row.map(|all| [0.25, 0.75, 0.0].map(|part| Brood { children: all * part, mean_delay: 1.0 })));
        let next = |last: [f64; 2]| [0, 1].map(|child| last[0] * children[0][child] + last[1] * children[1][child]);
        let late = (0..60).fold([1.0, 0.0], |generation, _| next(generation));
        assert!((growth(&broods) - next(late)[0] / late[0]).abs() < 1e-9);
    }

    #[test]
    fn totals_have_the_mean_and_variance_of_a_hawkes_process() {
        let (rate, children, delay, horizon) = (5.0, 0.5, 2.0, 48.0);
        let mut broods = Broods::default();
        broods[INSIDE][INSIDE][1] = Brood { children, mean_delay: delay };
        let (branching, mut rng) = (Branching::new(&broods, 2.0), Seed::new(0).rng());
        // Steps enough to forget the empty start, and then the horizon.
        let outlook = Outlook { background: vec![[2.0 * rate, 0.0]; 48], waiting: Default::default() };
        let totals: Vec<f64> = (0..20_000).map(|_| branching.path(&outlook, &mut rng).skip(24).sum()).collect();

        // Hawkes (1971), for an exponential kernel.
        let (gain, fading) = (1.0 / (1.0 - children), (1.0 - children) / delay);
        let spread = horizon * gain * gain + (1.0 - gain * gain) * (1.0 - (-fading * horizon).exp()) / fading;
        assert!((mean(&totals) / (rate * gain * horizon) - 1.0).abs() < 0.005);
        assert!((variance(&totals) / (rate * gain * spread) - 1.0).abs() < 0.04);
    }
}
