//! A control variate for the trend and the rhythm.
//!
//! Their slopes mostly count the batch's events in each period and hour, which is noisy. Levels that
//! jitter make the background a poor guide, and follow-ups then take over its job. The true counts
//! are known, so the batch's error in them can be taken out without changing the bound's mean.

use super::batch_part::BatchPart;
use crate::events::Tensor;
use crate::model::background::TimeLevels;

pub(super) struct CountControlVariate {
    in_period: Vec<f64>,
    in_cell: Vec<f64>,
    /// A running mean of the background's share in earlier steps: how much an event counts for.
    share: f64,
    /// The latest step with its own share, which would bias that step.
    latest: Option<(usize, f64)>,
}

impl CountControlVariate {
    pub fn new(events: &Tensor, time_levels: &TimeLevels) -> Self {
        let mut in_period = vec![0.0; time_levels.period_levels.len()];
        let mut in_cell = vec![0.0; time_levels.cycle.cells];
        for &time in events.times() {
            in_period[time_levels.period(time)] += 1.0;
            in_cell[time_levels.cycle.cell(time)] += 1.0;
        }
        Self { in_period, in_cell, share: 0.7, latest: None }
    }

    /// A term with mean 0 to add to the bound. Adds its slopes to those of the whole `batch`.
    pub fn control(&mut self, batch: &mut BatchPart, time_levels: &TimeLevels, step: usize) -> f64 {
        let share = batch.d_period.iter().sum::<f64>() / batch.in_period.iter().sum::<f64>();
        if let Some((_, earlier)) =
            self.latest.replace((step, share)).filter(|latest| latest.0 != step && latest.1.is_finite())
        {
            self.share += 0.05 * (earlier - self.share);
        }
        let periods =
            self.in_period.iter().zip(&batch.in_period).zip(&time_levels.period_levels).zip(&mut batch.d_period);
        let cells = self.in_cell.iter().zip(&batch.in_cell).zip(&time_levels.cell_levels).zip(&mut batch.d_cell);
        let terms = periods.chain(cells).map(|(((all, sampled), level), slope)| {
            *slope += self.share * (all - sampled);
            self.share * (all - sampled) * level.ln()
        });
        terms.sum()
    }
}
