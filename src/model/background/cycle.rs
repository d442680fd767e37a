//! The cells of a day or a week, and the round times on which a log's records heap.

use crate::math::staircase::Staircase;
use crate::math::stats::{running_totals, whole_part};

const HOURS_PER_DAY: f64 = 24.0;

/// Equally long cells that come round again and again, such as the hours of the week.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cycle {
    pub cells: usize,
    pub cell_length: f64,
    /// How far into the cycle time 0 falls.
    pub phase: f64,
}

/// A time as whole turns of a cycle, a cell, and the time spent in that cell.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Position {
    pub turns: f64,
    pub cell: usize,
    pub into_cell: f64,
}

impl Cycle {
    pub const NONE: Self = Self { cells: 1, cell_length: 1.0, phase: 0.0 };

    pub fn length(&self) -> f64 {
        self.cells as f64 * self.cell_length
    }

    #[inline]
    pub fn position(&self, time: f64) -> Position {
        let turns = whole_part((time + self.phase) / self.length()) as f64;
        let into_turn = time + self.phase - turns * self.length();
        let cell = ((into_turn / self.cell_length) as u32 as usize).min(self.cells - 1);
        Position { turns, cell, into_cell: into_turn - cell as f64 * self.cell_length }
    }
}

/// How much likelier than others some times of day are to be written down.
///
/// A cycle runs on a warped clock, which lingers on those times and agrees with the true one at midnight.
#[derive(Debug, Clone)]
pub(crate) struct Heaps {
    /// The hours from midnight to time 0.
    pub phase: f64,
    /// By the hour of the day. Its mean is 1.
    pub density: Staircase,
    /// The integral of the density up to each of its stairs.
    before: Vec<f64>,
}

impl Heaps {
    pub fn new(phase: f64, density: Staircase) -> Self {
        let areas = density.pieces([0.0, HOURS_PER_DAY]).map(|([from, to], level)| level * (to - from));
        Self { phase, before: running_totals(areas), density }
    }

    /// The warped time, and how fast it runs.
    #[inline]
    pub fn warp(&self, time: f64) -> (f64, f64) {
        let days = whole_part((time + self.phase) / HOURS_PER_DAY) as f64;
        let hour = (time + self.phase - days * HOURS_PER_DAY).max(0.0);
        let stair = self.density.stair(hour);
        let start = stair.checked_sub(1).map_or(0.0, |earlier| self.density.breaks[earlier]);
        let speed = self.density.levels[stair];
        (time - hour + self.before[stair] + speed * (hour - start), speed)
    }
}
