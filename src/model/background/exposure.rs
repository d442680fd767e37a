//! The integral of the shared levels over each slot, which turns an entry's rates into its expected events.

use ndarray::{Array1, Array2};

use super::time_levels::{Slots, TimeLevels};

#[derive(Debug)]
pub(in crate::model) struct Exposure {
    levels: TimeLevels,
    /// For each shape, cells × slots: the integral over one turn up to each cell, and over the whole turn.
    before: Vec<Array2<f64>>,
    /// Periods × slots: what makes the integral continuous where each period starts.
    offsets: Array2<f64>,
}

impl Exposure {
    pub fn new(levels: &TimeLevels) -> Self {
        let slots = levels.slot_count();
        let running = |shape: &Vec<f64>| {
            let mut before = Array2::zeros((shape.len() + 1, slots));
            for (cell, level) in shape.iter().enumerate() {
                let earlier = before.row(cell).to_owned();
                before.row_mut(cell + 1).assign(&earlier);
                before[(cell + 1, levels.slot(0, cell))] += level * levels.cycle.cell_length;
            }
            before
        };
        let mut exposure = Self {
            before: levels.shapes.iter().map(running).collect(),
            offsets: Array2::zeros((levels.periods.levels.len(), slots)),
            levels: levels.clone(),
        };
        for (earlier, &start) in levels.periods.breaks.iter().enumerate() {
            let offset = exposure.in_period(earlier, start) - exposure.in_period(earlier + 1, start);
            exposure.offsets.row_mut(earlier + 1).assign(&offset);
        }
        exposure
    }

    fn in_period(&self, period: usize, time: f64) -> Array1<f64> {
        let (at, _) = self.levels.position(time);
        let shape = self.levels.period_shapes[period];
        let level = self.levels.periods.levels[period];
        let before = &self.before[shape];
        let whole_turn = before.row(before.nrows() - 1);
        let mut sums = self.offsets.row(period).to_owned();
        if matches!(self.levels.slots, Slots::ByPeriod) {
            sums[period] += level * (at.turns * whole_turn[0] + before[(at.cell, 0)]);
        } else {
            sums.scaled_add(level * at.turns, &whole_turn);
            sums.scaled_add(level, &before.row(at.cell));
        }
        sums[self.levels.slot(period, at.cell)] += level * self.levels.shapes[shape][at.cell] * at.into_cell;
        sums
    }

    /// The integral over each slot up to a time. Only differences of it have a meaning.
    pub fn until(&self, time: f64) -> Array1<f64> {
        self.in_period(self.levels.period(time), time)
    }

    pub fn between(&self, [start, end]: [f64; 2]) -> Vec<f64> {
        (self.until(end.max(start)) - self.until(start)).iter().map(|sum| sum.max(0.0)).collect()
    }
}
