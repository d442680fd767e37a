//! The integral of each source of rate over a period, which is what its weight is paid for.

use super::counts::{FadingCounts, KeyCounts, STATES, Touch};
use super::ladder::{ByScale, Ladder};
use super::reading::SOURCES;

/// The keys of one table that are in one state.
#[derive(Clone, Copy)]
struct Group {
    time: f64,
    counts: [ByScale; SOURCES],
    integral: [ByScale; SOURCES],
}

impl Group {
    #[inline]
    fn advance(&mut self, time: f64, ladder: &Ladder, warm_up: ByScale) {
        if time > self.time {
            let decay = ladder.decay(time - self.time);
            let spent = (ByScale::all(1.0) - decay) * warm_up;
            for (counts, integral) in self.counts.iter_mut().zip(&mut self.integral) {
                *integral += *counts * spent;
                *counts = counts.faded(decay);
            }
            self.time = time;
        }
    }

    #[inline]
    fn add(&mut self, key: &KeyCounts, factor: ByScale) {
        self.counts[0] += factor;
        for (sum, &counts) in self.counts[1..].iter_mut().zip(&key.counts) {
            *sum += counts * factor;
        }
    }
}

pub(super) struct Exposure {
    ladder: Ladder,
    warm_up: ByScale,
    groups: Vec<[Group; STATES]>,
}

impl Exposure {
    /// Starts a period at a paced `time`.
    pub fn new(counts: &FadingCounts, time: f64) -> Self {
        let empty = Group { time, counts: Default::default(), integral: Default::default() };
        let mut groups = vec![[empty; STATES]; counts.tables.len()];
        for (groups, table) in groups.iter_mut().zip(&counts.tables) {
            for key in (0..table.len()).map(|key| table.get(key)) {
                groups[key.state].add(&key, counts.ladder.decay(time - key.time));
            }
        }
        Self { ladder: counts.ladder, warm_up: counts.warm_up(), groups }
    }

    #[inline]
    pub fn watch(&mut self, touch: &Touch) {
        let groups = &mut self.groups[touch.table];
        if let Some((before, &decay)) = touch.before {
            groups[before.state].advance(touch.after.time, &self.ladder, self.warm_up);
            groups[before.state].add(before, decay * -1.0);
        }
        groups[touch.after.state].advance(touch.after.time, &self.ladder, self.warm_up);
        groups[touch.after.state].add(touch.after, ByScale::all(1.0));
    }

    /// Brings every group up to `time`. Call it now and then, since the warm-up is held between calls.
    pub fn advance(&mut self, counts: &FadingCounts, time: f64) {
        self.groups.iter_mut().flatten().for_each(|group| group.advance(time, &self.ladder, self.warm_up));
        self.warm_up = counts.warm_up();
    }

    /// By table, state and source.
    pub fn integrals(&self) -> Vec<[[ByScale; SOURCES]; STATES]> {
        self.groups.iter().map(|groups| groups.map(|group| group.integral.map(|sum| sum.map(|x| x.max(0.0))))).collect()
    }
}
