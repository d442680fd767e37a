//! How a background changes with time: in periods, and in the cells of a daily or weekly cycle.

use std::sync::Arc;

use super::cycle::{Cycle, Heaps, Position};
use crate::math::staircase::{Staircase, together};
use crate::math::stats::running_totals;

/// What picks the slot: the one of an entry's several rates that holds at a time.
#[derive(Debug, Clone)]
pub(crate) enum Slots {
    /// The slot of each cell.
    ByCell(Vec<usize>),
    ByPeriod,
}

/// An entry's background at a time is its rate in that time's slot, times the levels of the period
/// and the cell, which all entries share.
#[derive(Debug, Clone)]
pub(crate) struct TimeLevels {
    pub periods: Staircase,
    pub cycle: Cycle,
    pub slots: Slots,
    /// One or more shapes of the cycle, each with a level for every cell.
    pub shapes: Vec<Vec<f64>>,
    /// The shape that holds in each period.
    pub period_shapes: Vec<usize>,
    pub heaps: Option<Arc<Heaps>>,
}

impl TimeLevels {
    /// All levels 1.
    pub fn new(breaks: Vec<f64>, cycle: Cycle, slots: Slots) -> Self {
        Self {
            period_shapes: vec![0; breaks.len() + 1],
            periods: Staircase { levels: vec![1.0; breaks.len() + 1], breaks },
            shapes: vec![vec![1.0; cycle.cells]],
            cycle,
            slots,
            heaps: None,
        }
    }

    pub fn constant() -> Self {
        Self::new(Vec::new(), Cycle::NONE, Slots::ByPeriod)
    }

    #[inline]
    pub fn period(&self, time: f64) -> usize {
        self.periods.stair(time)
    }

    /// Where a time lies in the cycle, and how fast the cycle runs there.
    #[inline(always)]
    pub fn position(&self, time: f64) -> (Position, f64) {
        let (warped, speed) = self.heaps.as_ref().map_or((time, 1.0), |heaps| heaps.warp(time));
        (self.cycle.position(warped), speed)
    }

    #[inline]
    pub fn slot(&self, period: usize, cell: usize) -> usize {
        match &self.slots {
            Slots::ByCell(slots) => slots[cell],
            Slots::ByPeriod => period,
        }
    }

    pub fn slot_count(&self) -> usize {
        match &self.slots {
            Slots::ByCell(slots) => slots.iter().max().map_or(0, |last| last + 1),
            Slots::ByPeriod => self.periods.levels.len(),
        }
    }

    /// The level and the slot at a time.
    #[inline]
    pub fn at(&self, time: f64) -> (f64, usize) {
        let period = self.period(time);
        let (Position { cell, .. }, speed) = self.position(time);
        (self.periods.levels[period] * self.shapes[self.period_shapes[period]][cell] * speed, self.slot(period, cell))
    }

    /// These levels times a staircase. Slots must be by cell.
    pub fn times(&self, factor: &Staircase) -> Self {
        let mut periods = Staircase { breaks: Vec::new(), levels: Vec::new() };
        let mut period_shapes = Vec::new();
        together(&[&self.periods, factor], |start, stairs| {
            periods.breaks.extend(start.is_finite().then_some(start));
            periods.levels.push(self.periods.levels[stairs[0]] * factor.levels[stairs[1]]);
            period_shapes.push(self.period_shapes[stairs[0]]);
        });
        Self { periods, period_shapes, ..self.clone() }
    }

    /// The background of something with these rates in the slots.
    pub fn rate(&self, profile: &[f64]) -> StepRate {
        let mut levels = self.clone();
        match &self.slots {
            Slots::ByPeriod => levels.periods.levels.iter_mut().zip(profile).for_each(|(level, rate)| *level *= rate),
            Slots::ByCell(slots) => {
                let cells = levels.shapes.iter_mut().flat_map(|shape| shape.iter_mut().zip(slots));
                cells.for_each(|(level, &slot)| *level *= profile[slot]);
            }
        }
        levels.into_rate()
    }

    /// The levels alone, with their integral.
    pub fn into_rate(self) -> StepRate {
        let totals = |shape: &Vec<f64>| running_totals(shape.iter().map(|level| level * self.cycle.cell_length));
        let mut rate = StepRate { before: self.shapes.iter().map(totals).collect(), starts: Vec::new(), levels: self };
        rate.starts.push((rate.levels.position(0.0).0, 0.0));
        for period in 0..rate.levels.periods.breaks.len() {
            let (start, _) = rate.levels.position(rate.levels.periods.breaks[period]);
            rate.starts.push((start, rate.cumulative_in(period, start)));
        }
        rate
    }
}

/// A rate that is constant within each period and cell, with its exact integral.
#[derive(Debug, Clone)]
pub(crate) struct StepRate {
    levels: TimeLevels,
    /// For each shape, the integral over one turn up to each cell, and over the whole turn.
    before: Vec<Vec<f64>>,
    /// Where each period starts, and the integral from time 0 to there.
    starts: Vec<(Position, f64)>,
}

impl StepRate {
    pub fn constant(rate: f64) -> Self {
        TimeLevels::constant().rate(&[rate])
    }

    pub fn at(&self, time: f64) -> f64 {
        self.levels.at(time).0
    }

    #[inline]
    fn within_turn(&self, shape: usize, at: Position) -> f64 {
        self.before[shape][at.cell] + self.levels.shapes[shape][at.cell] * at.into_cell
    }

    #[inline]
    fn cumulative_in(&self, period: usize, at: Position) -> f64 {
        let (start, earlier) = self.starts[period];
        let shape = self.levels.period_shapes[period];
        let turns = (at.turns - start.turns) * self.before[shape][self.levels.cycle.cells];
        let passed = turns + (self.within_turn(shape, at) - self.within_turn(shape, start));
        earlier + self.levels.periods.levels[period] * passed
    }

    /// The integral from time 0.
    #[inline]
    pub fn cumulative(&self, time: f64) -> f64 {
        self.cumulative_in(self.levels.period(time), self.levels.position(time).0)
    }

    pub fn between(&self, [from, to]: [f64; 2]) -> f64 {
        (self.cumulative(to) - self.cumulative(from)).max(0.0)
    }

    /// The time at which the integral from time 0 reaches `total`; infinite if it never does. It ignores heaps.
    pub fn time_of(&self, total: f64) -> f64 {
        let cycle = self.levels.cycle;
        let period = self.starts[1..].partition_point(|start| start.1 <= total);
        let (start, earlier) = self.starts[period];
        let shape = self.levels.period_shapes[period];
        let before = &self.before[shape];
        let since_turn = (total - earlier) / self.levels.periods.levels[period] + self.within_turn(shape, start);
        let turns = (since_turn / before[cycle.cells]).floor();
        let rest = since_turn - turns * before[cycle.cells];
        let cell = before[1..].partition_point(|&sum| sum <= rest).min(cycle.cells - 1);
        let into_turn = cell as f64 * cycle.cell_length + (rest - before[cell]) / self.levels.shapes[shape][cell];
        let time = (start.turns + turns) * cycle.length() + into_turn - cycle.phase;
        if time.is_nan() { f64::INFINITY } else { time }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::dot;
    use crate::model::background::exposure::Exposure;

    #[test]
    fn the_integral_its_inverse_and_the_exposure_agree_with_a_riemann_sum() {
        let cycle = Cycle { cells: 4, cell_length: 1.5, phase: 2.2 };
        let mut plain = TimeLevels::new(vec![7.3, 8.0, 31.0], cycle, Slots::ByCell(vec![0, 1, 0, 2]));
        plain.periods.levels = vec![1.0, 5.0, 0.2, 2.0];
        plain.shapes = vec![vec![0.5, 1.0, 3.0, 0.1], vec![2.0, 0.3, 0.4, 1.0]];
        plain.period_shapes = vec![0, 0, 1, 0];
        let density = Staircase { breaks: vec![1.0, 12.0, 13.0], levels: vec![7.0, 0.5, 6.0, 0.5] };
        let heaped = TimeLevels { heaps: Some(Heaps::new(5.0, density).into()), ..plain.clone() };
        let profile = [2.0, 0.7, 1.3];
        for time_levels in [plain, heaped] {
            let rate = time_levels.rate(&profile);
            for (start, end) in [(-3.0, 50.0), (7.5, 7.9), (7.9, 33.3)] {
                let step = (end - start) / 400_000.0;
                let sum: f64 = (0..400_000).map(|i| rate.at(start + (f64::from(i) + 0.5) * step) * step).sum();
                let integral = rate.between([start, end]);
                assert!((integral / sum - 1.0).abs() < 2e-4);
                assert!((dot(&Exposure::new(&time_levels).between([start, end]), &profile) - integral).abs() < 1e-9);
                assert!(time_levels.heaps.is_some() || (rate.time_of(rate.cumulative(end)) - end).abs() < 1e-9);
            }
        }
        assert_eq!(StepRate::constant(0.0).time_of(1.0), f64::INFINITY);
    }
}
