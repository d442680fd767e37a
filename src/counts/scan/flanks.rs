//! The level of a series just before and just after any of its bins.

use std::ops::Range;

use super::runs::Usual;
use crate::counts::baseline::Series;
use crate::counts::measure::Sum;
use crate::math::stats::running_totals;

/// The stretches that make a flank, and the fewest that do at the log's edge.
const STRETCHES: usize = 14;
const LEAST_STRETCHES: usize = 3;
/// A stretch is a block, or as many as it takes to hold so many events and so many blocks with any.
const LEAST_EVENTS: f64 = 6.0;
const LEAST_FILLED: f64 = 3.0;

pub(super) struct Flanks {
    /// The stretch of each bin.
    stretch: Vec<u32>,
    /// At each edge between stretches, the flank that ends there and the one that starts there.
    sides: Vec<[Option<Flank>; 2]>,
    exposure: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Flank {
    level: f64,
    exposure: f64,
}

impl Flanks {
    /// `blocks` is the `series` by blocks.
    pub fn of(series: &Series, blocks: &Series) -> Self {
        let count = blocks.counts.len();
        let filled: Vec<usize> = (0..count).filter(|&block| blocks.counts[block] > 0.0).collect();
        let life = filled.first().zip(filled.last()).map_or(0..count, |(&first, &last)| first..last + 1);
        let alive = blocks.sum(life.clone());
        let empty = (life.len() - filled.len()) as f64 / filled.len().max(1) as f64;
        let per_block = alive.base / life.len() as f64;
        let least = (alive.base * LEAST_EVENTS / alive.amount).max(per_block * (LEAST_FILLED * empty).max(0.3));
        let least = least.min(blocks.sum(0..count).base / STRETCHES as f64);
        let mut stretches: Vec<Sum> = Vec::new();
        let stretch_of = |block: usize| {
            let sum = blocks.sum(block..block + 1);
            match stretches.last_mut() {
                Some(last) if last.base < least || sum.base <= 0.0 => *last = *last + sum,
                _ => stretches.push(sum),
            }
            std::iter::repeat_n(stretches.len() as u32 - 1, blocks.width / series.width)
        };
        let stretch = (0..count).flat_map(stretch_of).collect();
        let last = stretches.len();
        let before: Vec<_> = (0..=last).map(|edge| level(&stretches[edge.saturating_sub(STRETCHES)..edge])).collect();
        let after = |edge: usize| before.get(edge + STRETCHES).copied().unwrap_or_else(|| level(&stretches[edge..]));
        Self {
            stretch,
            sides: (0..=last).map(|edge| [before[edge], after(edge)]).collect(),
            exposure: running_totals(series.exposure.iter().copied()),
        }
    }

    /// Of the stretches that a run touches.
    #[inline]
    fn edges(&self, bins: &Range<usize>) -> [usize; 2] {
        [self.stretch[bins.start] as usize, self.stretch[bins.end - 1] as usize + 1]
    }

    /// For a run with one flank, the ratio of that flank to the next one inwards. Otherwise 1.
    pub fn trend_at_end(&self, bins: Range<usize>) -> f64 {
        let [first, end] = self.edges(&bins);
        let (near, far) = match [self.sides[first][0], self.sides[end][1]] {
            [Some(before), None] => (before, self.sides[first.saturating_sub(STRETCHES)][0]),
            [None, Some(after)] => (after, self.sides.get(end + STRETCHES).and_then(|sides| sides[1])),
            _ => return 1.0,
        };
        far.map_or(1.0, |far| near.level / far.level)
    }

    #[inline]
    pub fn usual(&self, bins: Range<usize>) -> Option<Usual> {
        let [first, end] = self.edges(&bins);
        let (before, after) = (self.sides[first][0], self.sides[end][1]);
        let [before, after] = [before.or(after)?, after.or(before)?];
        let exposure = self.exposure[bins.end] - self.exposure[bins.start];
        let [a, b] = [before, after].map(|side| exposure * side.level);
        Some(Usual { range: [a.min(b), a.max(b)], inflation: 1.0 + exposure / (before.exposure + after.exposure) })
    }
}

/// Huber's one-step mean about the median, so that a storm in a flank does not raise it much. It is never quite 0.
fn level(stretches: &[Sum]) -> Option<Flank> {
    let base: f64 = stretches.iter().map(|stretch| stretch.base).sum();
    if stretches.len() < LEAST_STRETCHES || base <= 0.0 {
        return None;
    }
    let mut values = [0.0; STRETCHES];
    let values = &mut values[..stretches.len()];
    let middle = |values: &mut [f64]| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
    values.iter_mut().zip(stretches).for_each(|(value, stretch)| *value = stretch.value());
    let centre = middle(values);
    values.iter_mut().for_each(|value| *value = (*value - centre).abs());
    let deviation = 1.5 * middle(values);
    let capped = stretches.iter().map(|stretch| {
        let mean = centre * stretch.base;
        let reach = 2.0 * (deviation * stretch.base).max((mean + 1.0).sqrt());
        stretch.amount.clamp(mean - reach, mean + reach)
    });
    Some(Flank { level: capped.sum::<f64>().max(0.5) / base, exposure: base })
}
