//! Made-up events of kinds at sites, in which the test decides what moves. The tests of `counts` share this file.

use std::f64::consts::TAU;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, Poisson};

/// A kind that only some worlds have.
pub const NEW_KIND: u32 = 6;
pub const SITES: u32 = 9;
const DELAY_HOURS: f64 = 25.0 / 60.0;

#[derive(Debug, Clone, Copy)]
pub struct Event {
    /// Since the midnight before Monday, 1 January 2024.
    pub hour: f64,
    pub kind: u32,
    pub site: u32,
}

impl Event {
    pub fn day(self) -> f64 {
        self.hour / 24.0
    }

    pub fn time(self) -> DateTime {
        date(2024, 1, 1).at(0, 0, 0, 0) + SignedDuration::from_secs((self.hour * 3600.0) as i64)
    }

    /// The multiplier of a world in which nothing moves.
    pub fn usual(self) -> f64 {
        f64::from(self.kind != NEW_KIND)
    }
}

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

#[derive(Clone, Copy)]
pub struct World {
    pub days: f64,
    pub per_day: f64,
    /// The share of events that repeat an earlier one's labels.
    pub follow_ups: f64,
    /// The daily cycle's swing, from 0 to 0.5.
    pub swing: f64,
    pub seed: u64,
}

pub const USUAL: World = World { days: 84.0, per_day: 70.0, follow_ups: 0.0, swing: 0.5, seed: 1 };

impl World {
    /// The `multiplier` on the rate is at most 6. Follow-ups happen only where it allows any event.
    pub fn events(self, multiplier: impl Fn(Event) -> f64) -> Vec<Event> {
        let ceiling = 6.0 * (1.0 + self.swing);
        let mut random = random(self.seed);
        let end = 24.0 * self.days;
        let tries = self.days * self.per_day * (1.0 - self.follow_ups) * ceiling * 7.0 / 6.0;
        let mut events = Vec::new();
        for _ in 0..random.sample(Poisson::new(tries).unwrap()) as usize {
            let hour = random.random_range(0.0..end);
            let event = Event { hour, kind: random.random_range(0..=NEW_KIND), site: random.random_range(0..SITES) };
            let cycle = 1.0 - self.swing * (TAU * (hour - 3.0) / 24.0).cos();
            if ceiling * random.random::<f64>() < multiplier(event) * cycle {
                events.push(event);
            }
        }
        let mut parent = 0;
        while let (Some(&event), Ok(children)) = (events.get(parent), Poisson::new(self.follow_ups)) {
            for _ in 0..random.sample(children) as usize {
                let child = Event { hour: event.hour + DELAY_HOURS * random.sample::<f64, _>(Exp1), ..event };
                events.extend(Some(child).filter(|&child| child.hour < end && multiplier(child) > 0.0));
            }
            parent += 1;
        }
        events
    }
}
