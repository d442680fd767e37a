//! The hot loop: an event against all of its possible parents, eight at a time.
//!
//! A parent's term is one exponential for each scale, whatever the number of modes, because all
//! else adds up in the exponent.

use std::ops::Range;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{LOG_NORM, LOG_WEIGHT, REPEAT_BONUS, SCALES, Triggering};
use crate::events::{MAX_MODES, Tensor};
use crate::math::columns::Columns;
use crate::math::lanes::{Block, LANES, add_scaled, dot, exp, load, splat, vectorised};
use crate::math::linear::{multiply, multiply_add};
use crate::model::term::ScaleRate;

// The columns of the events: these two, and then each mode's row in its transition.
const TIME: usize = 0;
const LOG_NORMS: usize = 1;
const ROWS: usize = 2;

/// The distances of so many blocks of parents are summed side by side, since each sum waits for its last term.
const TILE: usize = 3;

/// After so many decay times, a parent adds under 1e-15 of what it did at first.
const FADED: f64 = 35.0;

const LANE_NUMBERS: Block = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

/// Slopes with respect to the parts of a [`Triggering`].
#[derive(Debug, Clone, Default)]
pub(crate) struct TriggerGradient {
    /// By each scale's log onset: the events that it explains.
    pub explained: [f64; SCALES],
    /// The sum of those events' delays.
    pub delays: [f64; SCALES],
    pub log_sharpness: [f64; MAX_MODES],
    /// For each mode, laid out as its rows are.
    pub rows: Vec<Vec<f64>>,
}

impl TriggerGradient {
    /// Zeroes all but the rows.
    pub fn reset_shared(&mut self) {
        (self.explained, self.delays, self.log_sharpness) = Default::default();
    }

    pub fn reset(&mut self, triggering: &Triggering) {
        self.reset_shared();
        self.rows.resize(triggering.modes.len(), Vec::new());
        for (rows, mode) in self.rows.iter_mut().zip(&triggering.modes) {
            rows.clear();
            rows.resize(mode.rows.len(), 0.0);
        }
    }

    /// Adds all but the rows.
    pub fn add_shared(&mut self, other: &Self) {
        add_scaled(&mut self.explained, 1.0, &other.explained);
        add_scaled(&mut self.delays, 1.0, &other.delays);
        add_scaled(&mut self.log_sharpness, 1.0, &other.log_sharpness);
    }
}

/// Consecutive events and their possible parents, gathered for vector code.
#[derive(Debug, Clone, Default)]
pub(crate) struct PairBatch {
    /// The first gathered event's number among all.
    first: usize,
    /// Each gathered event's row in each transition, mode after mode.
    rows: Vec<u32>,
    events: Columns,
    /// Each event's joined factors, in widths of their modes' kernels.
    places: Columns,
    /// One over those widths.
    scales: [f64; MAX_MODES],
    /// The gathered events that are children.
    children: Range<usize>,
    child: Child,
    /// Its possible parents among the gathered events.
    parents: Range<usize>,
    /// What each of those adds to its rate, by scale, and then the part of the exponent that the scales share.
    terms: Columns,
    rates: [f64; SCALES],
    /// Events × children: the slope by the log of each pair's term. It is sized when it is first needed.
    pair_slopes: Columns,
    place_slopes: Columns,
    as_parent: Vec<f64>,
    as_child: Vec<f64>,
}

/// The event, or any entry at any time, whose rate is being found.
#[derive(Debug, Clone, Default)]
struct Child {
    time: f64,
    rows: [usize; MAX_MODES],
    place: Vec<f64>,
}

impl PairBatch {
    /// Gathers the events `run` and their parents. `row_of(mode, entity)` finds an entity's row.
    pub fn gather(
        &mut self,
        triggering: &Triggering,
        events: &Tensor,
        run: Range<usize>,
        row_of: impl Fn(usize, u32) -> usize,
    ) {
        let times = events.times();
        let first = triggering.window.first_parent(times, run.start, times[run.start]);
        self.gather_events(triggering, events, first..run.end, row_of);
        self.children = run.start - first..run.end - first;
    }

    /// Gathers the possible parents of every time in a span, which ends no later than the events do.
    pub fn gather_span(&mut self, triggering: &Triggering, events: &Tensor, [from, to]: [f64; 2]) {
        let inside = events.between(from, to);
        let first = triggering.window.first_parent(events.times(), inside.start, from);
        self.gather_events(triggering, events, first..inside.end, |_, entity| entity as usize);
    }

    fn gather_events(
        &mut self,
        triggering: &Triggering,
        events: &Tensor,
        gathered: Range<usize>,
        row_of: impl Fn(usize, u32) -> usize,
    ) {
        self.first = gathered.start;
        self.gather_entries(triggering, events, &events.entry()[gathered.clone()], row_of);
        self.events.column_mut(TIME)[..gathered.len()].copy_from_slice(&events.times()[gathered]);
    }

    /// Fills all but the times.
    fn gather_entries(
        &mut self,
        triggering: &Triggering,
        events: &Tensor,
        entries: &[u32],
        row_of: impl Fn(usize, u32) -> usize,
    ) {
        let (modes, rank, count) = (triggering.modes.len(), triggering.modes[0].rank, entries.len());
        let padded = count + TILE * LANES;
        self.events.reset(padded, ROWS + modes);
        self.places.reshape(padded, modes * rank);
        self.terms.reshape(padded, SCALES + 1);

        self.parents = 0..0;
        self.as_child.clear();
        self.rows.clear();
        for (mode, transition) in triggering.modes.iter().enumerate() {
            self.rows.extend(entries.iter().map(|&entry| row_of(mode, events.entries.get(entry)[mode]) as u32));
            let (rows, width) = (&self.rows[mode * count..], transition.width());
            let field = |field: usize| rows.iter().map(move |&row| transition.rows[row as usize * width + field]);
            self.events.column_mut(ROWS + mode).iter_mut().zip(rows).for_each(|(own, &row)| *own = row.into());
            self.events.column_mut(LOG_NORMS).iter_mut().zip(field(rank + LOG_NORM)).for_each(|(sum, log)| *sum += log);
            let scale = transition.sharpness.sqrt();
            self.scales[mode] = scale;
            for r in 0..rank {
                self.places
                    .column_mut(mode * rank + r)
                    .iter_mut()
                    .zip(field(r))
                    .for_each(|(own, at)| *own = at * scale);
            }
        }
    }

    /// Makes a later `event` of the run the current one, and gives its follow-up rate at each scale.
    pub fn rates(&mut self, triggering: &Triggering, times: &[f64], event: usize) -> [f64; SCALES] {
        let first = triggering.window.first_parent_from(times, event, self.first + self.parents.start);
        self.parents = first - self.first..event - self.first;
        for (mode, row) in self.child.rows[..triggering.modes.len()].iter_mut().enumerate() {
            *row = self.rows[mode * self.children.end + self.parents.end] as usize;
        }
        self.find_rates(triggering, times[event])
    }

    /// The follow-up rate of any entry at a later `time` in the span of [`PairBatch::gather_span`].
    pub fn rates_at(&mut self, triggering: &Triggering, times: &[f64], time: f64, entities: &[u32]) -> [f64; SCALES] {
        let passed = self.first + self.parents.end;
        let next = passed + times[passed..].iter().take_while(|&&other| other < time).count();
        self.parents = triggering.window.first_parent(times, next, time) - self.first..next - self.first;
        self.rates_of(triggering, time, entities)
    }

    fn rates_of(&mut self, triggering: &Triggering, time: f64, entities: &[u32]) -> [f64; SCALES] {
        self.child.rows.iter_mut().zip(entities).for_each(|(row, &entity)| *row = entity as usize);
        self.find_rates(triggering, time)
    }

    fn find_rates(&mut self, triggering: &Triggering, time: f64) -> [f64; SCALES] {
        let Child { rows, place, .. } = &mut self.child;
        place.clear();
        for ((transition, &row), scale) in triggering.modes.iter().zip(&*rows).zip(self.scales) {
            place.extend(transition.factor(row).iter().map(|at| at * scale));
        }
        self.child.time = time;
        vectorised!(forward(triggering, self));
        self.rates
    }

    /// The current event's possible parents, each with what it adds to the rate at each scale.
    pub fn parents(&self) -> impl Iterator<Item = (usize, [f64; SCALES])> {
        let terms = |parent: usize| std::array::from_fn(|scale| self.terms[(parent, scale)]);
        self.parents.clone().map(move |parent| (self.first + parent, terms(parent)))
    }

    /// The current event's rate at each scale, with its parents' delays.
    pub fn by_scale(&self) -> [ScaleRate; SCALES] {
        let delays = vectorised!(weighted_delays(self));
        std::array::from_fn(|scale| ScaleRate { rate: self.rates[scale], weighted_delay: delays[scale] })
    }

    /// Adds the gradient of `slope` × the current event's follow-up rate. The factors, the norms and the widths get
    /// theirs in [`PairBatch::scatter`].
    pub fn backpropagate(&mut self, triggering: &Triggering, slope: f64, to: &mut TriggerGradient) {
        if self.as_child.is_empty() {
            self.pair_slopes.reset(self.children.end, self.children.len());
            self.as_child.resize(self.children.end, 0.0);
        }
        self.as_child[self.parents.end] = slope * self.rates.iter().sum::<f64>();
        vectorised!(backward(triggering, self, slope, to));
    }

    /// Hands the slopes of all pairs of the run on to their entities' rows.
    ///
    /// A pair pulls its two places together, so the pulls on all places are two products of matrices.
    pub fn scatter(&mut self, triggering: &Triggering, to: &mut TriggerGradient) {
        let (count, children) = (self.children.end, self.children.clone());
        let (rank, width) = (triggering.modes[0].rank, triggering.modes[0].width());
        let (pairs, places) = (self.pair_slopes.matrix().subrows(0, count), self.places.matrix().subrows(0, count));
        self.place_slopes.reshape(count, self.places.width());
        let mut pulls = self.place_slopes.matrix_mut().subrows_mut(0, count);
        multiply(pulls.as_mut(), pairs, places.subrows(children.start, children.len()));
        multiply_add(pulls.subrows_mut(children.start, children.len()), pairs.transpose(), places);
        self.pair_slopes.row_totals(&mut self.as_parent);
        for (mode, (slopes, rows)) in to.rows.iter_mut().zip(self.rows.chunks_exact(count)).enumerate() {
            let mut add = |field: usize, factor: f64, values: &[f64]| {
                rows.iter()
                    .zip(values)
                    .for_each(|(&row, value)| slopes[row as usize * width + field] += factor * value);
            };
            add(rank + LOG_NORM, -1.0, &self.as_parent);
            for r in 0..rank {
                let (pulls, places) =
                    (self.place_slopes.column_mut(mode * rank + r), self.places.column(mode * rank + r));
                let totals = self.as_parent.iter().zip(&self.as_child);
                pulls.iter_mut().zip(places).zip(totals).for_each(|((pull, at), (a, b))| *pull -= (a + b) * at);
                to.log_sharpness[mode] += dot(pulls, places);
                add(r, 2.0 * self.scales[mode], pulls);
            }
        }
    }

    /// The blocks in which the current event's parents lie.
    fn blocks(&self) -> Range<usize> {
        self.parents.start / LANES..self.parents.end.div_ceil(LANES)
    }
}

/// Some entries as parents, against one child after another.
#[derive(Clone)]
pub(super) struct ParentEntries(PairBatch);

impl ParentEntries {
    pub fn new(triggering: &Triggering, events: &Tensor, parents: &[u32]) -> Self {
        let mut run = PairBatch::default();
        run.gather_entries(triggering, events, parents, |_, entity| entity as usize);
        run.parents = 0..parents.len();
        Self(run)
    }

    /// [`Triggering::offspring`] in one entry for each parent.
    pub fn offspring(&mut self, triggering: &Triggering, child: &[u32]) -> impl Iterator<Item = [f64; SCALES]> {
        self.0.rates_of(triggering, 0.0, child);
        // With no delay, a parent's term is its offspring over the decay time.
        self.0.parents().map(|(_, terms)| super::times(terms, triggering.decays))
    }
}

#[inline(always)]
fn sums<S: Simd>(vectors: [f64x8<S>; SCALES]) -> [f64; SCALES] {
    [vectors[0].reduce_sum(), vectors[1].reduce_sum(), vectors[2].reduce_sum()]
}

/// Writes the part of each parent's exponent that the scales share. It is −∞ in the lanes that hold no parent.
#[inline(always)]
fn shared_exponents<S: Simd>(simd: S, run: &mut PairBatch) {
    let blocks = run.blocks();
    let shared = run.terms.blocks_mut(SCALES);
    for first in blocks.clone().step_by(TILE) {
        let tile = |blocks: &[Block]| {
            let blocks = &blocks[first..first + TILE];
            [load(simd, &blocks[0]), load(simd, &blocks[1]), load(simd, &blocks[2])]
        };
        let mut sums: [f64x8<S>; TILE] = tile(run.events.blocks(LOG_NORMS));
        for (dimension, &child) in run.child.place.iter().enumerate() {
            for (sum, parent) in sums.iter_mut().zip(tile(run.places.blocks(dimension))) {
                *sum = (parent - child).mul_add(parent - child, *sum);
            }
        }
        for (shared, sum) in shared[first..first + TILE].iter_mut().zip(sums) {
            *shared = (-sum).to_array();
        }
    }
    for block in [blocks.start, blocks.end - 1] {
        let event = load(simd, &LANE_NUMBERS) + (block * LANES) as f64;
        let is_parent = event.simd_ge(run.parents.start as f64) & event.simd_lt(run.parents.end as f64);
        shared[block] = is_parent.select(load(simd, &shared[block]), splat(simd, f64::NEG_INFINITY)).to_array();
    }
}

#[simd]
fn forward<S: Simd>(simd: S, triggering: &Triggering, run: &mut PairBatch) {
    let blocks = run.blocks();
    run.rates = [0.0; SCALES];
    if blocks.is_empty() {
        return;
    }
    shared_exponents(simd, run);
    let rank = triggering.modes[0].rank;
    let Child { time, rows, .. } = run.child;
    let mut children: [(&[Block], f64, [f64; SCALES]); MAX_MODES] = Default::default();
    let mut log_weights = 0.0;
    for (mode, transition) in triggering.modes.iter().enumerate() {
        let own = &transition.row(rows[mode])[rank..];
        let bonuses = std::array::from_fn(|scale| own[REPEAT_BONUS + scale]);
        children[mode] = (run.events.blocks(ROWS + mode), rows[mode] as f64, bonuses);
        log_weights += own[LOG_WEIGHT];
    }
    let times = run.events.blocks(TIME);
    for scale in 0..SCALES {
        let fading = 1.0 / triggering.decays[scale];
        let (terms, shared) = run.terms.blocks_mut_beside(scale, SCALES);
        let mut rate = splat(simd, 0.0);
        // Most parents lie far beyond the short scales, and the exponential is most of the work.
        let faded = match triggering.masses[scale] {
            0.0 => blocks.len(),
            _ => times[blocks.start..blocks.end - 1]
                .iter()
                .filter(|block| (time - block[LANES - 1]) * fading > FADED)
                .count(),
        };
        terms[blocks.start..blocks.start + faded].iter_mut().for_each(|term| *term = [0.0; LANES]);
        let log_onset = splat(simd, triggering.log_onsets[scale] + log_weights);
        for block in blocks.start + faded..blocks.end {
            let onset = load(simd, &shared[block]) + log_onset;
            let mut exponent = (load(simd, &times[block]) - time).mul_add(fading, onset);
            for (rows, row, bonuses) in &children[..triggering.modes.len()] {
                exponent = load(simd, &rows[block]).simd_eq(*row).select(exponent + bonuses[scale], exponent);
            }
            let term = exp(simd, exponent);
            terms[block] = term.to_array();
            rate += term;
        }
        run.rates[scale] = rate.reduce_sum();
    }
}

/// The current event's terms in each of its blocks.
#[inline(always)]
fn terms_of(terms: &Columns, blocks: Range<usize>) -> impl Iterator<Item = [&Block; SCALES]> {
    let [first, second, third] = [0, 1, 2].map(|scale| terms.blocks(scale)[blocks.clone()].iter());
    first.zip(second).zip(third).map(|((first, second), third)| [first, second, third])
}

#[simd]
fn weighted_delays<S: Simd>(simd: S, run: &PairBatch) -> [f64; SCALES] {
    let mut delays = [splat(simd, 0.0); SCALES];
    for (terms, times) in terms_of(&run.terms, run.blocks()).zip(&run.events.blocks(TIME)[run.blocks()]) {
        let delay = splat(simd, run.child.time) - load(simd, times);
        for (sum, term) in delays.iter_mut().zip(terms) {
            *sum = load(simd, term).mul_add(delay, *sum);
        }
    }
    sums(delays)
}

#[simd]
fn backward<S: Simd>(simd: S, triggering: &Triggering, run: &mut PairBatch, slope: f64, to: &mut TriggerGradient) {
    let blocks = run.blocks();
    let pairs = &mut run.pair_slopes.blocks_mut(run.parents.end - run.children.start)[blocks.clone()];
    for (pair, [first, second, third]) in pairs.iter_mut().zip(terms_of(&run.terms, blocks.clone())) {
        *pair = ((load(simd, first) + load(simd, second) + load(simd, third)) * slope).to_array();
    }
    for (scale, delay) in weighted_delays(simd, run).into_iter().enumerate() {
        to.explained[scale] += slope * run.rates[scale];
        to.delays[scale] += slope * delay;
    }
    for (mode, transition) in triggering.modes.iter().enumerate() {
        let row = run.child.rows[mode];
        let mut repeats = [splat(simd, 0.0); SCALES];
        for (terms, rows) in terms_of(&run.terms, blocks.clone()).zip(&run.events.blocks(ROWS + mode)[blocks.clone()]) {
            let is_same = load(simd, rows).simd_eq(row as f64);
            for (sum, term) in repeats.iter_mut().zip(terms) {
                *sum = is_same.select(*sum + load(simd, term), *sum);
            }
        }
        let own = &mut to.rows[mode][row * transition.width() + transition.rank..];
        own[LOG_WEIGHT] += run.as_child[run.parents.end];
        for (d_bonus, repeats) in own[REPEAT_BONUS..].iter_mut().zip(sums(repeats)) {
            *d_bonus += slope * repeats;
        }
    }
}
