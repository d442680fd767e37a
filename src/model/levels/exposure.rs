//! What an entity's events are measured against: the whole log's rate, and the levels of the entities that it meets.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use foldhash::HashMap;
use rayon::prelude::*;

use super::grid;
use super::habit::Hours;
use super::track::Evidence;
use crate::events::Tensor;
use crate::math::groups::Groups;
use crate::math::lanes::vectorised;
use crate::math::segmentation::poisson_gain;
use crate::math::staircase::{Staircase, product_at, together};
use crate::math::stats::running_totals;
use crate::model::background::{EntityLevels, StepRate, TimeLevels, counts_by_entry};

const CELLS: usize = 336;
/// An entity's exposure is taken from at most so many of its entries.
const MOST_ENTRIES: usize = 2000;
/// Below this part of its mean, an entity's exposure has all but gone with its partners.
const DESERTED: f64 = 0.1;
/// No span is taken to expect fewer events.
const LEAST_DUE: f64 = 0.05;

/// A mode and one of its entities.
pub(super) type Entity = (usize, u32);

/// Entities' levels, with each break as a number of cells.
pub(super) type Placed = HashMap<Entity, Staircase>;

/// What the entities are measured against.
pub(super) struct EntityExposure<'a> {
    pub events: &'a Tensor,
    pub chances: &'a [f32],
    /// Whether they are all 1, and need not be fetched.
    is_all_background: bool,
    /// The background of the whole log.
    pub shared: StepRate,
    pub hours: Option<Hours>,
    pub events_of: Vec<Groups>,
    /// Whether each event is the first of its entry.
    is_first: Vec<bool>,
    /// The background events of each entry.
    pub entry_counts: Vec<f32>,
    pub grid: Vec<f64>,
    /// The shared integral up to each edge.
    totals: Vec<f64>,
    /// The levels so far.
    pub placed: Placed,
}

impl<'a> EntityExposure<'a> {
    pub fn new(events: &'a Tensor, chances: &'a [f32], pace: &TimeLevels, whole: &Staircase) -> Self {
        let shared = pace.times(whole).into_rate();
        let grid = grid::edges(events, CELLS, if whole.breaks.len() <= CELLS { &whole.breaks } else { &[] });
        let entry_counts = counts_by_entry(events, chances.iter().map(|&chance| chance.into()));
        let by_entity = |mode: usize| {
            let size = events.schema.modes[mode].labels.len();
            Groups::new(events.entry().iter().map(|&entry| events.entries.get(entry)[mode]), size)
        };
        let firsts = || {
            let mut is_new = vec![true; entry_counts.len()];
            events.entry().iter().map(|&entry| std::mem::take(&mut is_new[entry as usize])).collect()
        };
        let ((hours, is_first), events_of) = rayon::join(
            || (Hours::new(pace.cycle, events.times(), chances), firsts()),
            || (0..events.modes()).into_par_iter().map(by_entity).collect(),
        );
        Self {
            hours,
            totals: grid.iter().map(|&edge| shared.cumulative(edge)).collect(),
            is_all_background: chances.iter().all(|&chance| chance == 1.0),
            placed: HashMap::default(),
            events,
            chances,
            shared,
            events_of,
            is_first,
            entry_counts,
            grid,
        }
    }

    pub fn cells(&self) -> usize {
        self.grid.len() - 1
    }

    /// The modes in which more than one entity has events.
    pub fn varied_modes(&self) -> impl Iterator<Item = usize> {
        let is_varied = |&mode: &usize| self.events_of[mode].len() > 1 && !self.events_of[mode].of(1).is_empty();
        (0..self.events_of.len()).filter(is_varied)
    }

    /// The entities of those modes that have at least so many events.
    pub fn entities(&self, least_events: usize) -> Vec<Entity> {
        let all = |mode: usize| (0..self.events_of[mode].len() as u32).map(move |entity| (mode, entity));
        let has_enough = |&(mode, entity): &Entity| self.events_of[mode].of(entity).len() >= least_events;
        self.varied_modes().flat_map(all).filter(has_enough).collect()
    }

    /// The times of some events, and their chances of being background.
    pub fn gather(&self, events: &[u32]) -> (Vec<f64>, Vec<f32>) {
        let times = self.events.times();
        let times = events.iter().map(|&event| times[event as usize]).collect();
        let chance = |&event: &u32| if self.is_all_background { 1.0 } else { self.chances[event as usize] };
        (times, events.iter().map(chance).collect())
    }

    /// A time as a number of cells, of which the fraction goes by the shared rate.
    pub fn position(&self, time: f64) -> f64 {
        let cell = self.grid[1..self.cells()].partition_point(|&edge| edge <= time);
        let fraction = (self.shared.cumulative(time) - self.totals[cell])
            / (self.totals[cell + 1] - self.totals[cell]).max(1e-300);
        cell as f64 + fraction.clamp(0.0, 1.0)
    }

    /// Running totals over the cells, at a position.
    pub fn between_edges(totals: &[f64], position: f64) -> f64 {
        let cell = (position as usize).min(totals.len() - 2);
        totals[cell] + (position.max(0.0) - cell as f64) * (totals[cell + 1] - totals[cell])
    }

    /// The share of the shared integral that lies after a position.
    fn remaining(&self, position: f64) -> f64 {
        let all = self.totals[self.cells()];
        (all - Self::between_edges(&self.totals, position)) / (all - self.totals[0])
    }

    /// Sets an entity's level, and gives the factor that brings its mean to 1.
    pub fn place(&mut self, who: Entity, level: &Staircase) -> f64 {
        let placed = Staircase {
            breaks: level.breaks.iter().map(|&time| self.position(time)).collect(),
            levels: level.levels.clone(),
        };
        let factor = placed.integral([0.0, self.cells() as f64], |position| -self.remaining(position)).recip();
        self.placed.insert(who, placed.scaled(factor));
        factor
    }

    /// The mean of a product of placed levels.
    fn mean(&self, levels: &[&Staircase]) -> f64 {
        let mut mean = 0.0;
        moves(levels, |position, size| mean += size * self.remaining(position));
        mean.max(1e-12)
    }

    /// The events that an entity would have in each cell at a level of 1, given its partners' `placed` levels.
    pub fn exposure(&self, (mode, entity): Entity, placed: &Placed) -> Vec<f64> {
        let events = self.events_of[mode].of(entity).iter().map(|&event| event as usize);
        let firsts: Vec<usize> = events.filter(|&event| self.is_first[event]).collect();
        let stride = firsts.len().div_ceil(MOST_ENTRIES).max(1);
        let mut sums = CellSums::new(self.cells());
        let mut levels: Vec<&Staircase> = Vec::new();
        for entry in firsts.iter().step_by(stride).map(|&event| self.events.entry()[event]) {
            let others = self.events.entries.get(entry).iter().copied().enumerate().filter(|other| other.0 != mode);
            levels.clear();
            levels.extend(others.filter_map(|other| placed.get(&other)));
            let partners = levels.len();
            levels.extend(placed.get(&(mode, entity)).filter(|_| partners > 0));
            let rate = stride as f64 * f64::from(self.entry_counts[entry as usize]) / self.mean(&levels);
            moves(&levels[..partners], |position, size| sums.add(position, rate * size));
        }
        sums.into_means().enumerate().map(|(cell, rate)| rate * self.share_of(cell)).collect()
    }

    pub fn share_of(&self, cell: usize) -> f64 {
        (self.totals[cell + 1] - self.totals[cell]).max(0.0) / (self.totals[self.cells()] - self.totals[0])
    }

    /// An entity that falls silent with its partners has stopped too, though they alone would explain it.
    pub fn restore_deserted(&self, exposure: &mut [f64], evidence: &Evidence) {
        let total: f64 = exposure.iter().sum();
        let deserted: Vec<usize> =
            (0..self.cells()).filter(|&cell| exposure[cell] < DESERTED * total * self.share_of(cell)).collect();
        let share: f64 = deserted.iter().map(|&cell| self.share_of(cell)).sum();
        let rate = total / (1.0 - share).max(1e-9);
        let count =
            |&cell: &usize| evidence.count(&(evidence.before(self.grid[cell])..evidence.before(self.grid[cell + 1])));
        if deserted.iter().map(count).sum::<f64>() < DESERTED * rate * share {
            deserted.into_iter().for_each(|cell| exposure[cell] = rate * self.share_of(cell));
        }
    }

    /// In multiples of the penalty, by how much some stretch of an entity's events beats one level, at a rough look, if by more than `least`.
    pub fn screening_statistic(
        &self,
        (mode, entity): Entity,
        former: &Staircase,
        penalty: f64,
        least: f64,
    ) -> Option<f64> {
        let (times, chances) = self.gather(self.events_of[mode].of(entity));
        let counts = Evidence::counts(&times, &chances, former);
        let total = counts[times.len()];
        let per_shared = total / (self.totals[self.cells()] - self.totals[0]);
        // The background so far and what was due by then, just before each of some events and just after it.
        let mut marks = [(); 2].map(|()| Vec::with_capacity(2 * times.len().min(2 * CELLS) + 2));
        marks.iter_mut().for_each(|marks| marks.push(0.0));
        for event in (0..times.len()).step_by(times.len().div_ceil(2 * CELLS).max(1)) {
            marks[0].extend([counts[event], counts[event + 1]]);
            marks[1].extend([per_shared * (self.shared.cumulative(times[event]) - self.totals[0]); 2]);
        }
        marks.iter_mut().for_each(|marks| marks.push(total));
        Some(vectorised!(best_gain(&marks[0], &marks[1], penalty, least))).filter(|&best| best > least)
    }
}

/// In multiples of its penalty, the most that the span between two marks gains from a level of its own, or `least`.
#[simd]
fn best_gain<S: Simd>(_: S, counts: &[f64], dues: &[f64], penalty: f64, least: f64) -> f64 {
    let total = counts[counts.len() - 1];
    let mut best = least;
    // A span from the start is one step, and any other is two.
    let from_start = counts.iter().copied().zip(dues.iter().copied());
    best = best_of_spans(from_start, total, penalty, best);
    for length in (0..usize::BITS).map(|power| (1 << power) | 1).take_while(|&length| length < counts.len()) {
        let [counts, dues] = [counts, dues].map(|all| all[length..].iter().zip(all).map(|(to, from)| to - from));
        best = match (length / 4) | 1 {
            1 => best_of_spans(counts.zip(dues), total, 2.0 * penalty, best),
            stride => best_of_spans(counts.zip(dues).step_by(stride), total, 2.0 * penalty, best),
        };
    }
    best
}

/// The same for some spans, each with its count and what was due in it.
#[inline(always)]
fn best_of_spans(spans: impl Iterator<Item = (f64, f64)> + Clone, total: f64, penalty: f64, least: f64) -> f64 {
    let spans = spans
        .map(|(count, due)| (count, at_least(due, LEAST_DUE), at_least(total - at_least(due, LEAST_DUE), LEAST_DUE)));
    let bar = least * penalty;
    // A rise gains at most `count · ln(count / due)`.
    let fewest = bar / (bar / LEAST_DUE).ln();
    // Pearson's statistic is no less than the gain, and needs no logarithm, division or branch.
    let may_pass = |&(count, due, rest): &(f64, f64, f64)| {
        let (own, others) = (count - due, total - count - rest);
        (own * own * rest + others * others * due > bar * due * rest) & ((own < 0.0) | (count > fewest))
    };
    if !spans.clone().fold(false, |any, span| any | may_pass(&span)) {
        return least;
    }
    let gains =
        spans.filter(may_pass).map(|(count, due, rest)| poisson_gain(count, due) + poisson_gain(total - count, rest));
    gains.fold(least, |best, gain| best.max(gain / penalty))
}

/// `f64::max` without its care for NaN, which takes three instructions more.
#[inline]
fn at_least(value: f64, least: f64) -> f64 {
    if value > least { value } else { least }
}

/// The factor on the whole log's rate that the entities' `levels` come to, given each entry's background events.
pub(super) fn mix(events: &Tensor, entry_counts: &[f32], levels: &EntityLevels) -> Staircase {
    if levels.is_empty() {
        return Staircase::flat(1.0);
    }
    let mut sizes = vec![0.0; levels.breaks.len() + 1];
    let mut total = 0.0;
    for (entry, &count) in (0..).zip(entry_counts) {
        let entities = events.entries.get(entry);
        let rate = f64::from(count) / levels.mean(entities);
        levels.moves(entities, |segment, size| sizes[segment] += rate * size);
        total += f64::from(count);
    }
    let mix = running_totals(sizes).into_iter().skip(1).map(|rate| (rate / total).max(1e-9));
    Staircase { breaks: levels.breaks.clone(), levels: mix.collect() }
}

/// Visits each position at which a product of levels moves, the very first included, with the size of the move.
pub(super) fn moves(levels: &[&Staircase], mut visit: impl FnMut(f64, f64)) {
    let mut before = 0.0;
    together(levels, |position, stairs| {
        let level = product_at(levels, stairs);
        visit(position.max(0.0), level - before);
        before = level;
    });
}

/// The mean over each cell of a sum of steps.
pub(super) struct CellSums(Vec<f64>);

impl CellSums {
    pub fn new(cells: usize) -> Self {
        Self(vec![0.0; cells + 2])
    }

    pub fn add(&mut self, position: f64, size: f64) {
        self.0[position as usize] += size * (1.0 - position.fract());
        self.0[position as usize + 1] += size * position.fract();
    }

    pub fn into_means(self) -> impl Iterator<Item = f64> {
        let cells = self.0.len() - 2;
        running_totals(self.0).into_iter().skip(1).take(cells).map(|mean| mean.max(0.0))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::random::{Seed, exponential};

    #[test]
    fn the_bounds_of_the_screen_never_hide_its_best_span() {
        let mut rng = Seed::new(1).rng();
        let mut passed = 0;
        for _ in 0..300 {
            let (events, burst) = (rng.random_range(4..200), rng.random_range(0..12));
            let waits = (0..=events).map(|event| exponential(&mut rng) * if event < burst { 0.01 } else { 1.0 });
            let times = running_totals(waits);
            let counts: Vec<f64> = (0..2 * events + 2).map(|mark| (mark / 2) as f64).collect();
            let dues: Vec<f64> =
                (0..counts.len()).map(|mark| times[mark.div_ceil(2)] * events as f64 / times[events + 1]).collect();
            let gain = |from: usize, to: usize| {
                let (count, due) = (counts[to] - counts[from], (dues[to] - dues[from]).max(LEAST_DUE));
                poisson_gain(count, due) + poisson_gain(events as f64 - count, (events as f64 - due).max(LEAST_DUE))
            };
            let mut best = (0..counts.len()).map(|to| gain(0, to) / 8.0).fold(0.6, f64::max);
            for length in (0..10).map(|power| (1 << power) | 1).filter(|&length| length < counts.len()) {
                let firsts = (0..counts.len() - length).step_by((length / 4) | 1);
                best = firsts.map(|first| gain(first, first + length) / 16.0).fold(best, f64::max);
            }
            passed += usize::from(best > 0.6);
            assert!((vectorised!(best_gain(&counts, &dues, 8.0, 0.6)) - best).abs() < 1e-9);
        }
        assert!((50..290).contains(&passed), "{passed}");
    }
}
