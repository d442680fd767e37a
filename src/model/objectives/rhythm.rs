//! The daily and weekly rhythm that a log's clock and span can show.

use std::f64::consts::TAU;

use ndarray::Array2;

use crate::events::{Clock, TimeScale};
use crate::model::background::Cycle;
use crate::text::{DAY, HOUR, MONDAY, WEEK};

/// The deviation of a step between neighbouring slots' log levels.
const STEP_DEVIATION: f64 = 0.1;

/// The cells that get a level each, and the features `φ` through which entities keep their own hours.
#[derive(Debug, Clone)]
pub(super) struct Rhythm {
    pub cycle: Cycle,
    /// Each cell's slot. Cells with the same features share one.
    pub slots: Vec<usize>,
    /// Slots × features.
    pub features: Array2<f64>,
}

impl Rhythm {
    pub fn new(scale: TimeScale, span: f64) -> Self {
        let timed = scale.clock != Clock::Unitless;
        let has_hours = timed && scale.resolution <= 12.0 && span >= 2.0 * DAY / HOUR;
        let has_days = timed && scale.resolution <= DAY / HOUR && span >= 2.0 * WEEK / HOUR;
        // Elapsed time has a weekly cycle too, but no telling which days are the weekend.
        let has_weekend = has_days && scale.clock == Clock::Calendar;
        let hours = if has_hours { 24 } else { 1 };
        let days = if has_days { 7 } else { 1 };
        let phase = (scale.origin - MONDAY).rem_euclid(WEEK) / HOUR;
        // A quarter of an hour tells opening times apart, where the clock does.
        let per_hour =
            [4, 2].into_iter().find(|&parts| has_hours && scale.resolution * parts as f64 <= 1.0).unwrap_or(1);
        let cycle = match per_hour * hours * days {
            1 => Cycle::NONE,
            cells => Cycle { cells, cell_length: 24.0 / (per_hour * hours) as f64, phase },
        };
        let slot = |hour: usize| hour % hours + hours * usize::from(has_weekend && hour / hours >= 5);
        let waves = if has_hours { 4 } else { 0 };
        let feature = |(slot, feature): (usize, usize)| {
            let angle = TAU * ((slot % hours) as f64 + 0.5) / 24.0 * (1 + feature / 2) as f64;
            match feature {
                _ if feature == waves => (slot / hours) as f64,
                0 | 2 => angle.sin(),
                _ => angle.cos(),
            }
        };
        let weekend = usize::from(has_weekend);
        let features = Array2::from_shape_fn((hours * (1 + weekend), waves + weekend), feature);
        Self { cycle, slots: (0..cycle.cells).map(|cell| slot(cell / per_hour)).collect(), features }
    }
}

/// The log density of a circular random walk over the slots' log levels. Adds its gradient.
pub(super) fn smoothness_prior(levels: &[f64], gradient: &mut [f64]) -> f64 {
    let mut density = 0.0;
    for (cell, next) in (0..levels.len()).zip((1..levels.len()).chain([0])) {
        let step = (levels[next] - levels[cell]) / STEP_DEVIATION;
        density -= 0.5 * step * step;
        gradient[next] -= step / STEP_DEVIATION;
        gradient[cell] += step / STEP_DEVIATION;
    }
    density
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_out_what_the_clock_or_the_span_cannot_show() {
        let saturday_noon = Clock::Calendar.parse("2024-03-02T12:00").unwrap();
        let rhythm = |clock, resolution, days: f64| {
            Rhythm::new(TimeScale { clock, origin: saturday_noon, resolution }, 24.0 * days)
        };
        let shape = |rhythm: Rhythm| (rhythm.cycle.cells, rhythm.features.nrows(), rhythm.features.ncols());
        assert_eq!(shape(rhythm(Clock::Calendar, 0.0, 30.0)), (672, 48, 5));
        assert_eq!(shape(rhythm(Clock::Calendar, 24.0, 30.0)), (7, 2, 1));
        assert_eq!(shape(rhythm(Clock::Calendar, 0.0, 5.0)), (96, 24, 4));
        assert_eq!(shape(rhythm(Clock::Elapsed, 0.0, 30.0)), (672, 24, 4));
        assert_eq!(shape(rhythm(Clock::Unitless, 0.0, 30.0)), (1, 1, 0));
        let full = rhythm(Clock::Calendar, 0.0, 30.0);
        assert_eq!(full.cycle.position(0.5).cell, 4 * (5 * 24 + 12) + 2);
        assert_eq!(full.features[(full.slots[full.cycle.position(0.5).cell], 4)], 1.0);
    }
}
