//! Two modes that draw on one set of entities. An entity has one factor for both of its roles.

use foldhash::HashMap;

use crate::events::{Tally, Tensor};

#[derive(Debug, Clone)]
pub(super) struct Twins {
    /// The first is the lower, and holds the factors that the two share.
    pub modes: [usize; 2],
    /// For each entity of the second mode, its number in the first.
    pub in_first: Vec<Option<u32>>,
}

impl Twins {
    /// `None` unless some entity has events in both roles.
    pub fn new(events: &Tensor, tally: &Tally) -> Option<Self> {
        let mut modes = events.schema.same?;
        modes.sort_unstable();
        let [first, second] = modes.map(|mode| &events.schema.modes[mode].labels[..tally.entities[mode].len()]);
        let numbers: HashMap<&String, u32> = first.iter().zip(0..).collect();
        let in_first: Vec<_> = second.iter().map(|label| numbers.get(label).copied()).collect();
        in_first.iter().any(Option::is_some).then_some(Self { modes, in_first })
    }

    /// Each shared entity's number in the first mode and in the second.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.in_first.iter().enumerate().filter_map(|(second, &first)| Some([first? as usize, second]))
    }

    /// A number for each entity of the second mode: that of its twin, or else one after the first mode's.
    pub fn joint_numbers(&self, first_size: usize) -> Vec<u32> {
        let mut fresh = first_size as u32..;
        self.in_first.iter().filter_map(|twin| twin.or_else(|| fresh.next())).collect()
    }

    pub fn are_one(&self, first: u32, second: u32) -> bool {
        self.in_first[second as usize] == Some(first)
    }

    /// How many times as often an entity meets itself as chance would have it.
    pub fn self_lift(&self, events: &Tensor, tally: &Tally) -> f64 {
        let [first, second] = self.modes;
        let is_loop = |entities: &[u32]| self.are_one(entities[first], entities[second]);
        let loops = (0..).zip(tally.entries.iter()).filter(|&(entry, _)| is_loop(events.entries.get(entry)));
        let observed: f64 = loops.map(|(_, &count)| f64::from(count)).sum();
        let meetings =
            self.pairs().map(|[a, b]| f64::from(tally.entities[first][a]) * f64::from(tally.entities[second][b]));
        (observed + 0.5) / (meetings.sum::<f64>() / tally.events as f64 + 0.5)
    }
}
