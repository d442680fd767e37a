//! The paper's simulation: a 10 × 10 × 10 tensor with two clusters in each mode.

use super::background::StepRate;
use super::hawkes::{Hawkes, grid, offspring_table};
use super::triggering::{Transition, Triggering};
use crate::events::Window;
use crate::math::linear::squared_distance;
use crate::math::random::{Seed, normal};

const ENTITIES: usize = 10;

pub(crate) struct Simulation {
    /// The true factors of each mode.
    pub factors: [[[f64; 2]; ENTITIES]; 3],
    entries: Vec<Vec<u32>>,
    process: Hawkes,
    seed: Seed,
}

impl Simulation {
    pub const MODES: [&str; 3] = ["a", "b", "c"];

    /// An entity's true cluster, from 0.
    pub fn cluster(entity: usize) -> usize {
        2 * entity / ENTITIES
    }

    pub fn new(seed: u64) -> Self {
        let seed = Seed::new(seed).of("simulation");
        let mut rng = seed.of("factors").rng();
        let factors: [[[f64; 2]; ENTITIES]; 3] = std::array::from_fn(|_| {
            std::array::from_fn(|entity| {
                [[-1.0, 1.0][Self::cluster(entity)]; 2].map(|centre| centre + 0.1 * normal(&mut rng))
            })
        });
        let base_rate = |entities: &Vec<u32>| {
            let factor = |mode: usize| &factors[mode][entities[mode] as usize];
            let d: f64 =
                [(0, 1), (0, 2), (1, 2)].iter().map(|&(a, b)| squared_distance(factor(a), factor(b)).sqrt()).sum();
            StepRate::constant(1.0 / (1.0 + d * d + d) + (-d.cos()).exp())
        };
        let modes = factors.iter().map(|mode| {
            let mut transition = Transition::new(2, 1.0 / 0.02);
            mode.iter().for_each(|&factor| transition.push(factor, 0.0));
            transition
        });
        let window = Window { length: 0.01, max_parents: usize::MAX };
        let mut triggering = Triggering::new(window, modes.collect(), false);
        triggering.set_single_scale(0.1, 10.0);
        let entries = grid(&[ENTITIES; 3]);
        let backgrounds = entries.iter().map(base_rate).collect();
        let offspring = offspring_table(&triggering, &entries);
        Self { factors, entries, process: Hawkes { backgrounds, offspring, decays: triggering.decays, window }, seed }
    }

    /// Times and entities, without end.
    pub fn events(&self) -> impl Iterator<Item = (f64, &[u32])> {
        self.process.events(&[], 0.0, self.seed.rng()).map(|(time, entry)| (time, &self.entries[entry][..]))
    }
}
