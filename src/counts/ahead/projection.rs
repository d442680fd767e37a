//! What a series will hold, with a range that has been tried on its past.

use super::smoothing::{Whole, levels, winsorised};
use crate::counts::baseline::{Baseline, Series};
use crate::counts::measure::Sum;
use crate::counts::scan::Edges;
use crate::counts::table::{Span, length};
use crate::math::count::{Count, deviations};
use crate::math::stats::{poisson_surprise, quantile};

/// A horizon is cut into at most so many blocks, and the past into at most so many.
const MOST_LEAD: f64 = 30.0;
const MOST_BLOCKS: usize = 2000;
/// The latest trials by which a range is set.
const MOST_TRIALS: usize = 400;
/// The square of the standard errors on each side of a 90% range.
const NINETY_PERCENT: f64 = 2.706;
/// The scatter of single blocks is worth so many trials of the whole horizon.
const PRIOR_TRIALS: f64 = 2.0;
/// An empty block of the whole log in which so many events were due was not observed, if such blocks are rare.
const SILENCE: f64 = 30.0;
/// A smaller count is never taken to be steadier than a Poisson count.
const STEADY: f64 = 20.0;

pub(super) struct Projection<'a> {
    pub baseline: &'a Baseline<'a>,
    pub rows: &'a [u32],
    pub series: Series,
    /// The past in equal blocks that end at the origin, as it was and winsorised.
    blocks: Vec<Sum>,
    calm: Vec<Sum>,
    pub block: f64,
    /// The blocks in a horizon.
    pub lead: usize,
    /// As known at each edge of those blocks.
    levels: Vec<f64>,
}

/// A count that was foretold, and the one that came, in the series' unit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Trial {
    pub expected: f64,
    pub observed: f64,
}

/// The variance of a forecast over its mean. It is taken to grow with the root of the mean, which lies between what
/// clumps and what a moving level would give.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spread(f64);

impl Spread {
    /// The one under which nine in ten of the trials hold. `independent` of them do not overlap.
    pub fn of(trials: &[Trial], independent: f64) -> Option<Self> {
        let needed = |trial: &Trial| {
            poisson_surprise(trial.observed, trial.expected.max(0.1)).powi(2) / (1.0 + trial.expected).sqrt()
        };
        let level = (0.9 * (1.0 + 0.5 / independent)).min(1.0);
        (!trials.is_empty()).then(|| Self(quantile(trials.iter().map(needed), level) / NINETY_PERCENT))
    }

    pub fn poisson() -> Self {
        Self(f64::NAN)
    }

    pub fn count(self, mean: f64) -> Count {
        let dispersion = if self.0.is_nan() { 1.0 } else { self.0 * (1.0 + mean).sqrt() };
        Count { mean, variance: mean * dispersion.max(if mean < STEADY { 1.0 } else { 0.0 }) }
    }

    pub fn holds(self, trial: Trial, level: f64) -> bool {
        let [low, high] = range(self.count(trial.expected), level);
        (low..=high).contains(&trial.observed)
    }
}

/// The range of a count at a level, also of one that keeps to a timetable.
pub(super) fn range(count: Count, level: f64) -> [f64; 2] {
    match count.variance < 0.9 * count.mean {
        true => [-1.0, 1.0].map(|way| (count.mean + way * deviations(level) * count.variance.sqrt()).round()),
        false => count.range(level),
    }
}

impl<'a> Projection<'a> {
    /// For a `horizon` after the time that the baseline knows, in bins of `width` of its grid's.
    pub fn new(baseline: &'a Baseline, rows: &'a [u32], width: usize, horizon: f64, whole: Option<&Self>) -> Self {
        let (grid, origin) = (&baseline.grid, baseline.known_until);
        let series = baseline.series(rows, width);
        let block = match horizon >= 0.5 * grid.block() {
            true => grid.block() * (horizon / grid.block() / MOST_LEAD).ceil(),
            false => grid.unit * (horizon / grid.unit).ceil(),
        };
        let count = (((origin - baseline.period[0]) / block - 1e-6).ceil() as usize).min(MOST_BLOCKS);
        let edges = Edges { baseline, series: &series, rows };
        let edge = |place: usize| {
            let time = origin - (count - place) as f64 * block;
            // Where bins are the clock's steps, and months above all, a block must not split one.
            if grid.unit <= 1.5 * baseline.table.resolution && place < count {
                grid.edges[grid.bin_of(time + grid.unit / 2.0)]
            } else {
                time
            }
        };
        let mut blocks: Vec<Sum> =
            (0..count).map(|place| edges.sum([edge(place).max(baseline.period[0]), edge(place + 1)])).collect();
        match whole {
            Some(whole) => blocks
                .iter_mut()
                .zip(&whole.blocks)
                .filter(|both| both.1.base <= 0.0)
                .for_each(|both| *both.0 = Sum::default()),
            None => leave_out_silences(&mut blocks),
        }
        let calm = winsorised(&blocks);
        let lead = ((horizon / block).round() as usize).max(1);
        let levels = levels(&calm, lead, whole.map(|whole| Whole { blocks: &whole.calm, levels: &whole.levels }));
        Self { baseline, rows, series, blocks, calm, block, lead, levels }
    }

    pub fn sum(&self, span: Span) -> Sum {
        Edges { baseline: self.baseline, series: &self.series, rows: self.rows }.sum(span)
    }

    /// The level as it was known so many blocks before the origin.
    pub fn level(&self, back: usize) -> Option<f64> {
        let known = self.blocks.len().checked_sub(back)?;
        (back == 0 || known >= self.warm_up()).then(|| self.levels[known])
    }

    /// The first blocks show too little to forecast from.
    fn warm_up(&self) -> usize {
        (self.blocks.len() / 4).clamp(1, 14)
    }

    /// The exposure of the blocks that make up most of the level.
    pub fn known_exposure(&self) -> f64 {
        self.blocks.iter().rev().take(30).map(|block| block.base).sum()
    }

    /// The mean count of a span ahead, in the series' unit.
    pub fn expected(&self, span: Span) -> f64 {
        self.levels[self.blocks.len()] * self.sum(span).base
    }

    /// Forecasts of `lead` blocks from each of the latest origins that lie `back` blocks or more in the past, the latest first.
    pub fn trials(&self, lead: usize, back: usize) -> Vec<Trial> {
        let ends = (self.warm_up() + lead..=self.blocks.len().saturating_sub(back))
            .rev()
            .take(MOST_TRIALS.min(60 * lead.max(3)));
        let trial = |end: usize| {
            let sum = self.blocks[end - lead..end].iter().fold(Sum::default(), |sum, &block| sum + block);
            Trial { expected: self.levels[end - lead] * sum.base, observed: sum.amount }
        };
        ends.map(trial).filter(|trial| trial.expected + trial.observed > 0.0).collect()
    }

    /// How many whole horizons could be tried before `back` blocks ago.
    pub fn horizons(&self, back: usize) -> f64 {
        self.blocks.len().saturating_sub(self.warm_up() + back) as f64 / self.lead as f64
    }

    /// The spread of a whole horizon, from what was known `back` blocks ago.
    pub fn spread(&self, back: usize) -> Spread {
        let trials = self.trials(self.lead, back);
        let independent = trials.len() as f64 / self.lead as f64;
        let of_blocks = self.trials(1, back);
        let prior = Spread::of(&of_blocks, of_blocks.len() as f64).unwrap_or(Spread::poisson());
        match Spread::of(&trials, independent.max(1.0)) {
            Some(own) => {
                Spread((independent * own.0 + PRIOR_TRIALS * prior.0.max(own.0)) / (independent + PRIOR_TRIALS))
            }
            None => prior,
        }
    }

    /// The spread of single `steps` of a horizon, and the trials that show it.
    pub fn spread_of_steps(&self, steps: &[Span], back: usize) -> Spread {
        let horizons = (1..=40).map(|horizons| back + horizons * self.lead);
        let trials: Vec<Trial> = horizons.flat_map(|back| self.trials_of_steps(steps, back)).collect();
        Spread::of(&trials, trials.len() as f64).unwrap_or_else(|| self.spread(back))
    }

    /// The forecasts of some of the `steps`, had the origin been `back` blocks earlier.
    pub fn trials_of_steps(&self, steps: &[Span], back: usize) -> Vec<Trial> {
        let shifted =
            steps.iter().step_by(steps.len().div_ceil(50)).map(|step| step.map(|time| time - back as f64 * self.block));
        let sums = shifted
            .filter(|&step| step[1] <= self.baseline.known_until && length(step) > 0.0)
            .map(|step| self.sum(step));
        let trial = |sum: Sum| Some(Trial { expected: self.level(back)? * sum.base, observed: sum.amount });
        sums.filter(|sum| sum.base > 0.0).filter_map(trial).collect()
    }
}

/// An outage teaches nothing of the level.
fn leave_out_silences(blocks: &mut [Sum]) {
    let level = quantile(blocks.iter().filter(|block| block.base > 0.0).map(|block| block.value()), 0.5);
    let is_due = |block: &Sum| level * block.base >= SILENCE;
    let is_silent = |block: &Sum| is_due(block) && block.amount == 0.0;
    if 6 * blocks.iter().filter(|block| is_silent(block)).count() < blocks.iter().filter(|block| is_due(block)).count()
    {
        blocks.iter_mut().filter(|block| is_silent(block)).for_each(|block| block.base = 0.0);
    }
}
