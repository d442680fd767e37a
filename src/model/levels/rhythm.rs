//! The shape of the day and the week, and the seasons in which the day has another shape.

use rayon::prelude::*;

use crate::events::Tensor;
use crate::math::segmentation::{Gain, poisson_gain, segment};
use crate::math::smoothing::{Counts, shrunk_factors, smooth_factors};
use crate::math::staircase::Staircase;
use crate::math::stats::{mean, median};
use crate::model::background::TimeLevels;
use crate::text::{WEEK, YEAR};

/// Turns of the cycle are counted in at most so many blocks.
const MOST_BLOCKS: f64 = 8000.0;
const MOST_UNITS: usize = 160;
const SHORTEST_SEASON: usize = 4;
const MOST_SEASONS: usize = 12;
const WEEKS_PER_YEAR: usize = 52;
/// Seasons that come round every year are carried on for so many weeks.
const WEEKS_AHEAD: usize = 5 * WEEKS_PER_YEAR;
const HOURS: usize = 24;
/// Blocks start a day before the cycle, since clocks change on Sundays.
const LEAD: f64 = 24.0;

/// The events and the exposure by block of time and by cell.
struct BlockCounts<'a> {
    plain: &'a TimeLevels,
    level: &'a Staircase,
    period: [f64; 2],
    weights: &'a [f32],
    /// The block and the cell of each event.
    places: Vec<[u16; 2]>,
    origin: f64,
    block_length: f64,
    blocks: usize,
}

/// Fits the cycle of `plain` to events with these `weights`, whose `level` is otherwise known.
pub(super) fn fit(events: &Tensor, weights: &[f32], plain: &TimeLevels, level: &Staircase, penalty: f64) -> TimeLevels {
    let mut rhythm = plain.clone();
    if plain.cycle.cells == 1 {
        return rhythm;
    }
    let counts = BlockCounts::new(events, weights, plain, level);
    let per_day = (24.0 / plain.cycle.cell_length).round() as usize;
    let shape = weekly_shape(&counts.halves(1, |_| 0)[0], per_day);
    rhythm.shapes = vec![shape.clone()];
    let has_weeks = per_day >= HOURS && counts.block_length * events.scale.unit() == WEEK;
    let Some(seasons) = has_weeks.then(|| seasons(&counts, &shape, per_day, penalty)).flatten() else { return rhythm };

    let count = seasons.iter().max().map_or(1, |last| last + 1);
    let own_shape = |halves: &[Counts; 2]| {
        let by_time = halves.each_ref().map(|half| half.grouped(per_day, |cell| cell % per_day, |cell| shape[cell]));
        let factors = smooth_factors(&by_time).unwrap_or_else(|| vec![1.0; per_day]);
        with_mean_one(shape.iter().enumerate().map(|(cell, level)| level * factors[cell % per_day]).collect())
    };
    let shapes: Vec<Vec<f64>> = counts.halves(count, |block| seasons[block]).iter().map(own_shape).collect();
    let firsts: Vec<usize> = (1..seasons.len()).filter(|&block| seasons[block] != seasons[block - 1]).collect();
    rhythm.periods = Staircase {
        breaks: firsts.iter().map(|&block| counts.start_of(block)).collect(),
        levels: vec![1.0; firsts.len() + 1],
    };
    rhythm.period_shapes = [0].iter().chain(&firsts).map(|&block| seasons[block]).collect();
    rhythm.shapes = shapes;
    rhythm
}

impl<'a> BlockCounts<'a> {
    fn new(events: &Tensor, weights: &'a [f32], plain: &'a TimeLevels, level: &'a Staircase) -> Self {
        let turn = plain.cycle.length();
        let origin = events.start() - (events.start() + plain.cycle.phase + LEAD).rem_euclid(turn);
        let block_length = turn * ((events.end() - origin) / turn / MOST_BLOCKS).ceil().max(1.0);
        let block = |time: f64| ((time - origin) / block_length) as usize;
        let place = |&time: &f64| [block(time) as u16, plain.position(time).0.cell as u16];
        let places = events.times().par_iter().map(place).collect();
        let period = [events.start(), events.end()];
        Self { plain, level, period, weights, places, origin, block_length, blocks: block(events.end()) + 1 }
    }

    fn start_of(&self, block: usize) -> f64 {
        self.origin + block as f64 * self.block_length
    }

    fn tally(&self, groups: usize, group: impl Fn(usize) -> usize) -> Vec<Counts> {
        let cycle = self.plain.cycle;
        let mut sums = vec![Counts::zeros(cycle.cells); groups];
        let group: Vec<usize> = (0..self.blocks).map(group).collect();
        for (&[block, cell], &weight) in self.places.iter().zip(self.weights) {
            sums[group[block as usize]].observed[cell as usize] += f64::from(weight);
        }
        // Each end of a stretch adds to, or takes from, all the cells before it.
        let mut to_earlier_cells = vec![vec![0.0; cycle.cells + 1]; groups];
        for (block, &group) in group.iter().enumerate() {
            let span = [block, block + 1].map(|edge| self.start_of(edge).clamp(self.period[0], self.period[1]));
            for (ends, level) in self.level.pieces(span) {
                let [from, to] = ends.map(|time| self.plain.position(time).0);
                to_earlier_cells[group][cycle.cells] += level * cycle.cell_length * (to.turns - from.turns);
                for (at, level) in [(from, -level), (to, level)] {
                    to_earlier_cells[group][at.cell] += level * cycle.cell_length;
                    sums[group].expected[at.cell] += level * at.into_cell;
                }
            }
        }
        for (sums, to_earlier_cells) in sums.iter_mut().zip(to_earlier_cells) {
            let mut carried = 0.0;
            for (expected, more) in sums.expected.iter_mut().zip(&to_earlier_cells[1..]).rev() {
                carried += more;
                *expected = (*expected + carried).max(0.0);
            }
        }
        sums
    }

    /// The odd and the even blocks of each group.
    fn halves(&self, groups: usize, group: impl Fn(usize) -> usize) -> Vec<[Counts; 2]> {
        self.tally(2 * groups, |block| 2 * group(block) + block % 2).as_chunks().0.to_vec()
    }
}

/// The product of factors for the time of day, the day of the week, the part of the hour, and what they leave.
fn weekly_shape(halves: &[Counts; 2], per_day: usize) -> Vec<f64> {
    type Fit = fn(&[Counts; 2]) -> Option<Vec<f64>>;
    let cells = halves[0].observed.len();
    let per_hour = (per_day / HOURS).max(1);
    // How many groups a factor has, how many cells in a row share one, and how it is fitted.
    let factors: [(usize, usize, Fit); 4] = [
        (per_hour, 1, shrunk_factors),
        (per_day, 1, smooth_factors),
        (cells / per_day, per_day, shrunk_factors),
        (if per_day < cells && per_day > 1 { cells } else { 1 }, 1, smooth_factors),
    ];
    let mut shape = vec![1.0; cells];
    for (groups, run, fit) in factors.into_iter().filter(|factor| factor.0 > 1) {
        let group = |cell: usize| cell / run % groups;
        if let Some(found) = fit(&halves.each_ref().map(|half| half.grouped(groups, group, |cell| shape[cell]))) {
            shape.iter_mut().enumerate().for_each(|(cell, level)| *level *= found[group(cell)]);
        }
    }
    with_mean_one(shape)
}

fn with_mean_one(shape: Vec<f64>) -> Vec<f64> {
    let mean = mean(&shape);
    shape.into_iter().map(|level| level / mean).collect()
}

/// Running totals by hour of the day, over units of time.
struct Hours {
    observed: Vec<[f64; HOURS]>,
    expected: Vec<[f64; HOURS]>,
}

impl Hours {
    fn new(units: &[Counts], shape: &[f64], per_day: usize) -> Self {
        let mut totals = Self { observed: vec![[0.0; HOURS]], expected: vec![[0.0; HOURS]] };
        for (unit, counts) in units.iter().enumerate() {
            let counts = counts.grouped(HOURS, |cell| cell % per_day * HOURS / per_day, |cell| shape[cell]);
            // A busy week is no new shape.
            let scale = counts.observed.iter().sum::<f64>() / counts.expected.iter().sum::<f64>().max(1e-300);
            totals.observed.push(std::array::from_fn(|hour| totals.observed[unit][hour] + counts.observed[hour]));
            totals
                .expected
                .push(std::array::from_fn(|hour| totals.expected[unit][hour] + scale * counts.expected[hour]));
        }
        totals
    }

    /// The cuts, and what they gain beyond their penalty.
    fn cut(&self, penalty: f64) -> (Vec<usize>, f64) {
        // Neighbouring units differ by more than chance where events come in bursts.
        let between_neighbours =
            (2..=self.cells()).map(|to| self.gain(to - 2, to - 1) + self.gain(to - 1, to) - self.gain(to - 2, to));
        let dispersion = (median(between_neighbours) / (HOURS as f64 / 2.0)).max(1.0);
        let mut penalty = dispersion * (penalty + HOURS as f64);
        loop {
            let cuts = segment(self, penalty, SHORTEST_SEASON);
            if cuts.len() < MOST_SEASONS {
                let edges = [&[0], &cuts[..], &[self.cells()]].concat();
                let gain: f64 = edges.windows(2).map(|ends| self.gain(ends[0], ends[1])).sum();
                let worth = gain - penalty * cuts.len() as f64;
                return (cuts, worth);
            }
            penalty *= 2.0;
        }
    }
}

impl Gain for Hours {
    fn cells(&self) -> usize {
        self.observed.len() - 1
    }

    fn gain(&self, from: usize, to: usize) -> f64 {
        let over = |totals: &[[f64; HOURS]], hour: usize| totals[to][hour] - totals[from][hour];
        (0..HOURS).map(|hour| poisson_gain(over(&self.observed, hour), over(&self.expected, hour))).sum()
    }
}

/// The season of each week, if the day's shape changes. Seasons that come round every year go on past the log.
fn seasons(counts: &BlockCounts, shape: &[f64], per_day: usize, penalty: f64) -> Option<Vec<usize>> {
    let weeks = counts.blocks;
    let try_units = |units: usize, unit: &dyn Fn(usize) -> usize, known_weeks: usize| {
        let (cuts, worth) = Hours::new(&counts.tally(units, unit), shape, per_day).cut(penalty);
        let season = |week: usize| cuts.partition_point(|&cut| cut <= unit(week));
        (!cuts.is_empty()).then(|| ((0..known_weeks).map(season).collect::<Vec<usize>>(), worth))
    };
    let per_unit = weeks.div_ceil(MOST_UNITS);
    let in_turn =
        (weeks >= 2 * SHORTEST_SEASON).then(|| try_units(weeks.div_ceil(per_unit), &|week| week / per_unit, weeks));
    let week_of_year = |week: usize| (((week as f64 + 0.5) * WEEK / YEAR).fract() * WEEKS_PER_YEAR as f64) as usize;
    let yearly =
        (2 * weeks >= 3 * WEEKS_PER_YEAR).then(|| try_units(WEEKS_PER_YEAR, &week_of_year, weeks + WEEKS_AHEAD));
    [in_turn, yearly].into_iter().flatten().flatten().max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
}
