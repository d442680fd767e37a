//! An entity's own hours and weekdays, without which its every night would be a step.

use crate::math::smoothing::{Counts, shrunk_factors};
use crate::math::stats::running_totals;
use crate::model::background::Cycle;

const HOURS: usize = 24;
/// With fewer events, a habit cannot be told from chance.
pub(super) const LEAST_EVENTS: usize = 30;

/// The whole log's events by the hour of the cycle.
pub(super) struct Hours {
    cycle: Cycle,
    /// In odd and in even turns.
    halves: [Vec<f64>; 2],
    before: Vec<f64>,
}

/// Running totals of those events, each hour's multiplied by an entity's liking for it.
pub(super) struct Habit {
    before: Vec<f64>,
}

impl Hours {
    /// `None` for a log with no rhythm.
    pub fn new(cycle: Cycle, times: &[f64], weights: &[f32]) -> Option<Self> {
        let cycle =
            (cycle.cells > 1).then(|| Cycle { cells: cycle.length().round() as usize, cell_length: 1.0, ..cycle })?;
        let halves = count(cycle, times, weights);
        let before = running_totals(halves[0].iter().zip(&halves[1]).map(|(odd, even)| odd + even + 1e-3));
        Some(Self { cycle, halves, before })
    }

    /// The habit of the entity with these events, if it comes back from one turn to the next.
    pub fn habit(&self, times: &[f64], weights: &[f32]) -> Option<Habit> {
        if times.len() < LEAST_EVENTS {
            return None;
        }
        let own = count(self.cycle, times, weights);
        let halves = [0, 1].map(|half| Counts { observed: own[half].clone(), expected: self.halves[half].clone() });
        let factors = |groups: usize, run: usize| {
            shrunk_factors(&halves.each_ref().map(|half| half.grouped(groups, |hour| hour / run % groups, |_| 1.0)))
        };
        let by_hour = factors(HOURS, 1);
        let by_day = factors(self.cycle.cells / HOURS, HOURS);
        let liking = |hour: usize| {
            by_hour.as_ref().map_or(1.0, |all| all[hour % HOURS]) * by_day.as_ref().map_or(1.0, |all| all[hour / HOURS])
        };
        let liked = self.before.windows(2).enumerate().map(|(hour, totals)| liking(hour) * (totals[1] - totals[0]));
        (by_hour.is_some() || by_day.is_some()).then(|| Habit { before: running_totals(liked) })
    }

    /// The mean of a habit over a span.
    pub fn mean(&self, habit: &Habit, span: [f64; 2]) -> f64 {
        let [from, to] = [span[0], span[1].max(span[0] + 1e-3)].map(|time| self.cycle.position(time));
        let over = |before: &[f64]| {
            let within = |cell: usize, into: f64| before[cell] + into * (before[cell + 1] - before[cell]);
            (to.turns - from.turns) * before[self.cycle.cells] + within(to.cell, to.into_cell)
                - within(from.cell, from.into_cell)
        };
        over(&habit.before).max(0.0) / over(&self.before).max(1e-300)
    }
}

fn count(cycle: Cycle, times: &[f64], weights: &[f32]) -> [Vec<f64>; 2] {
    let mut halves = [vec![0.0; cycle.cells], vec![0.0; cycle.cells]];
    for (&time, &weight) in times.iter().zip(weights) {
        let at = cycle.position(time);
        halves[at.turns as usize % 2][at.cell] += f64::from(weight);
    }
    halves
}
