//! Sums of backgrounds whose entities have levels of their own.

use ndarray::{Array2, ArrayView1, Axis};

use super::combinations::Combinations;
use super::exposure::Exposure;
use super::{Background, EntityLevels, EntryBatch, TimeLevels};
use crate::error::Result;
use crate::math::lanes::{add_scaled, dot};
use crate::model::term::{Scope, TermCurve};
use crate::progress::Progress;

/// A background whose rates by slot change from one segment of time to the next.
pub(super) struct MovingCurve {
    time_levels: TimeLevels,
    exposure: Exposure,
    breaks: Vec<f64>,
    /// Segments × slots.
    rates: Array2<f64>,
    /// What makes the integral continuous where each segment starts.
    offsets: Vec<f64>,
}

impl MovingCurve {
    pub fn new(background: &Background, levels: &EntityLevels, scope: Scope, progress: &Progress) -> Result<Self> {
        let slots = background.time_levels.slot_count();
        let shape = (levels.breaks.len() + 1, slots);
        let add = |moves: &mut Vec<f64>, batch: &EntryBatch, weights: &[f64]| {
            moves.resize(shape.0 * slots, 0.0);
            let mut rates = vec![0.0; slots];
            for (entry, (entities, weight)) in batch.rows.chunks_exact(scope.events.modes()).zip(weights).enumerate() {
                rates.iter_mut().enumerate().for_each(|(slot, rate)| *rate = weight * batch.rates[(entry, slot)]);
                levels
                    .moves(entities, |segment, size| add_scaled(&mut moves[segment * slots..][..slots], size, &rates));
            }
        };
        let mut rates = Array2::zeros(shape);
        for part in Combinations::new(background, scope).fold(progress, add)? {
            rates.iter_mut().zip(part).for_each(|(sum, size)| *sum += size);
        }
        rates.accumulate_axis_inplace(Axis(0), |earlier, size| *size += earlier);
        rates.mapv_inplace(|rate: f64| rate.max(0.0));

        let exposure = Exposure::new(&background.time_levels);
        let mut offsets = vec![0.0];
        for (earlier, &start) in levels.breaks.iter().enumerate() {
            let fall = &rates.row(earlier) - &rates.row(earlier + 1);
            offsets.push(offsets[earlier] + fall.dot(&exposure.until(start)));
        }
        Ok(Self {
            time_levels: background.time_levels.clone(),
            exposure,
            breaks: levels.breaks.clone(),
            rates,
            offsets,
        })
    }

    fn segment(&self, time: f64) -> (ArrayView1<'_, f64>, f64) {
        let segment = self.breaks.partition_point(|&start| start <= time);
        (self.rates.row(segment), self.offsets[segment])
    }
}

impl TermCurve for MovingCurve {
    fn rate(&self, time: f64) -> f64 {
        let (level, slot) = self.time_levels.at(time);
        level * self.segment(time).0[slot]
    }

    fn cumulative(&self, time: f64) -> f64 {
        let (rates, offset) = self.segment(time);
        offset + rates.dot(&self.exposure.until(time))
    }
}

/// The exposure by slot from the start of each segment of time to the end of a period.
pub(super) struct Remaining<'a> {
    levels: &'a EntityLevels,
    exposure: Vec<Vec<f64>>,
}

impl<'a> Remaining<'a> {
    pub fn new(time_levels: &TimeLevels, levels: &'a EntityLevels, [start, end]: [f64; 2]) -> Self {
        let exposure = Exposure::new(time_levels);
        let starts = [start].into_iter().chain(levels.breaks.iter().map(|time| time.max(start)));
        Self { levels, exposure: starts.map(|from| exposure.between([from, end])).collect() }
    }

    /// The events that each entry of a batch is expected to have in the period.
    pub fn expected(&self, batch: &EntryBatch, modes: usize) -> Vec<f64> {
        let mut rates = vec![0.0; batch.rates.width()];
        let of_entry = |(entry, entities): (usize, &[u32])| {
            rates.iter_mut().enumerate().for_each(|(slot, rate)| *rate = batch.rates[(entry, slot)]);
            let mut expected = 0.0;
            self.levels.moves(entities, |segment, size| expected += size * dot(&rates, &self.exposure[segment]));
            expected.max(0.0)
        };
        batch.rows.chunks_exact(modes).enumerate().map(of_entry).collect()
    }
}
