//! The hot loop: an event against all of its possible parents, eight at a time.
//!
//! A parent's term is one exponential for each scale, whatever the number of modes, because all
//! else adds up in the exponent.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};
use fearless_simd_macros::simd;

use super::{LOG_NORM, LOG_WEIGHT, REPEAT_BONUS, SCALES, Triggering};
use crate::events::{MAX_MODES, Tensor};
use crate::math::lanes::{Block, LANES, add_scaled, add_to, exp, load, splat, vectorised};
use crate::math::records::Records;
use crate::model::term::ScaleRate;

// An event's record: these two, and for each mode its row and then its factor.
const TIME: usize = 0;
const LOG_NORMS: usize = 1;
const MODES: usize = 2;

/// After so many decay times, a parent adds under 1e-26 of what it did at first.
const FADED: f64 = 60.0;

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
    /// The first parent's number among the events.
    first: usize,
    /// The records' rows in the transitions: for each group, a block for each mode.
    rows: Vec<[u32; LANES]>,
    records: Records,
    /// The slopes with respect to each record's fields, in its role as a parent.
    slopes: Records,
    /// What each parent adds to the current event's rate, by scale.
    terms: Records,
    /// The current event's possible parents, as records.
    parents: Range<usize>,
    rates: [f64; SCALES],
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
        self.gather_records(triggering, events, first..run.end, row_of);
    }

    /// Gathers the possible parents of every time in a span, which ends no later than the events do.
    pub fn gather_span(&mut self, triggering: &Triggering, events: &Tensor, [from, to]: [f64; 2]) {
        let inside = events.between(from, to);
        let first = triggering.window.first_parent(events.times(), inside.start, from);
        self.gather_records(triggering, events, first..inside.end + 1, |_, entity| entity as usize);
    }

    fn gather_records(
        &mut self,
        triggering: &Triggering,
        events: &Tensor,
        gathered: Range<usize>,
        row_of: impl Fn(usize, u32) -> usize,
    ) {
        self.first = gathered.start;
        self.reset(triggering, gathered.len());
        self.parents = 0..0;
        let entries = &events.entry()[gathered.clone()];
        let times = &events.times()[gathered];
        for (group, (entries, times)) in entries.chunks(LANES).zip(times.chunks(LANES)).enumerate() {
            self.fill(triggering, group, entries.iter().map(|&entry| events.entries.get(entry)), &row_of);
            self.records.group_mut(group)[TIME].iter_mut().zip(times).for_each(|(lane, &time)| *lane = time);
        }
    }

    fn reset(&mut self, triggering: &Triggering, records: usize) {
        let fields = MODES + triggering.modes.len() * (1 + triggering.modes[0].rank);
        self.records.reset(records, fields);
        self.slopes.reset(records, fields);
        self.terms.reset(records, SCALES);
        self.rows.resize(self.records.groups() * triggering.modes.len(), [0; LANES]);
    }

    /// Fills a group of records, but for their times, from up to eight entries.
    #[inline]
    fn fill<'a>(
        &mut self,
        triggering: &Triggering,
        group: usize,
        entries: impl Iterator<Item = &'a [u32]>,
        row_of: impl Fn(usize, u32) -> usize,
    ) {
        let rows = &mut self.rows[group * triggering.modes.len()..][..triggering.modes.len()];
        rows.fill([0; LANES]);
        for (lane, entities) in (0..LANES).zip(entries) {
            for (mode, (rows, &entity)) in rows.iter_mut().zip(entities).enumerate() {
                rows[lane] = row_of(mode, entity) as u32;
            }
        }
        let (head, mut fields) = self.records.group_mut(group).split_at_mut(MODES);
        let mut log_norms = [0.0; LANES];
        for (transition, rows) in triggering.modes.iter().zip(rows) {
            let (own, rest) = fields.split_at_mut(1 + transition.rank);
            for (lane, &row) in rows.iter().enumerate() {
                let numbers = transition.row(row as usize);
                own[0][lane] = row.into();
                own[1..].iter_mut().zip(numbers).for_each(|(block, &position)| block[lane] = position);
                log_norms[lane] += numbers[transition.rank + LOG_NORM];
            }
            fields = rest;
        }
        head[LOG_NORMS] = log_norms;
    }

    /// Makes a later `event` the current one, and gives its follow-up rate at each scale.
    pub fn rates(&mut self, triggering: &Triggering, times: &[f64], event: usize) -> [f64; SCALES] {
        let first = triggering.window.first_parent_from(times, event, self.first + self.parents.start);
        self.parents = first - self.first..event - self.first;
        vectorised!(forward(triggering, self));
        self.rates
    }

    /// The follow-up rate of any entry at a later `time` in the span of [`PairBatch::gather_span`].
    pub fn rates_at(&mut self, triggering: &Triggering, times: &[f64], time: f64, entities: &[u32]) -> [f64; SCALES] {
        let passed = self.first + self.parents.end;
        let next = passed + times[passed..].iter().take_while(|&&other| other < time).count();
        // The entry borrows the record of the next event. As a parent, that event needs only its time back.
        let child = next - self.first;
        self.parents = triggering.window.first_parent(times, next, time) - self.first..child;
        let rows = &mut self.rows[child / LANES * entities.len()..];
        rows.iter_mut().zip(entities).for_each(|(rows, &entity)| rows[child % LANES] = entity);
        self.records.set(child, TIME, &[time]);
        vectorised!(forward(triggering, self));
        self.records.set(child, TIME, &[times[next]]);
        self.rates
    }

    /// The current event's possible parents, each with what it adds to the rate at each scale.
    pub fn parents(&self) -> impl Iterator<Item = (usize, [f64; SCALES])> {
        self.parents
            .clone()
            .map(|record| (self.first + record, std::array::from_fn(|scale| self.terms.get(record, scale))))
    }

    /// The current event's rate at each scale, with its parents' delays.
    pub fn by_scale(&self) -> [ScaleRate; SCALES] {
        let delays = vectorised!(weighted_delays(self));
        std::array::from_fn(|scale| ScaleRate { rate: self.rates[scale], weighted_delay: delays[scale] })
    }

    /// Adds the gradient of `slope` × the current event's follow-up rate. The parents' rows get
    /// theirs in [`PairBatch::scatter`].
    pub fn backpropagate(&mut self, triggering: &Triggering, slope: f64, to: &mut TriggerGradient) {
        vectorised!(backward(triggering, self, slope, to));
    }

    /// Hands the slopes of all parents on to their entities' rows.
    pub fn scatter(&self, triggering: &Triggering, to: &mut TriggerGradient) {
        let rank = triggering.modes[0].rank;
        let width = triggering.modes[0].width();
        for (group, rows) in self.rows.chunks_exact(triggering.modes.len()).enumerate() {
            let (head, fields) = self.slopes.group(group).split_at(MODES);
            for ((slopes, rows), own) in to.rows.iter_mut().zip(rows).zip(fields.chunks_exact(1 + rank)) {
                for (field, block) in own[1..].iter().enumerate().chain([(rank + LOG_NORM, &head[LOG_NORMS])]) {
                    rows.iter().zip(block).for_each(|(&row, slope)| slopes[row as usize * width + field] += slope);
                }
            }
        }
    }

    fn groups(&self) -> Range<usize> {
        self.parents.start / LANES..self.parents.end.div_ceil(LANES)
    }

    /// The current event's row in one of so many modes.
    #[inline]
    fn child_row(&self, mode: usize, modes: usize) -> usize {
        self.rows[self.parents.end / LANES * modes + mode][self.parents.end % LANES] as usize
    }
}

/// Some entries as parents, against one child after another.
#[derive(Clone)]
pub(super) struct ParentEntries(PairBatch);

impl ParentEntries {
    pub fn new(triggering: &Triggering, events: &Tensor, parents: &[u32]) -> Self {
        let mut run = PairBatch::default();
        run.reset(triggering, parents.len().next_multiple_of(LANES) + 1);
        for (group, parents) in parents.chunks(LANES).enumerate() {
            run.fill(triggering, group, parents.iter().map(|&entry| events.entries.get(entry)), |_, entity| {
                entity as usize
            });
        }
        run.parents = 0..parents.len().next_multiple_of(LANES);
        Self(run)
    }

    /// [`Triggering::offspring`] in one entry for each parent, and then for a few that are only padding.
    pub fn offspring(&mut self, triggering: &Triggering, child: &[u32]) -> impl Iterator<Item = [f64; SCALES]> {
        let run = &mut self.0;
        run.fill(triggering, run.parents.end / LANES, std::iter::once(child), |_, entity| entity as usize);
        vectorised!(forward(triggering, run));
        // With no delay, a parent's term is its offspring over the decay time.
        run.parents().map(|(_, terms)| super::times(terms, triggering.decays))
    }
}

#[inline(always)]
fn sums<S: Simd>(vectors: [f64x8<S>; SCALES]) -> [f64; SCALES] {
    [vectors[0].reduce_sum(), vectors[1].reduce_sum(), vectors[2].reduce_sum()]
}

#[inline(always)]
fn within<S: Simd>(simd: S, group: usize, records: &Range<usize>) -> mask64x8<S> {
    let record = load(simd, &LANE_NUMBERS) + (group * LANES) as f64;
    record.simd_ge(records.start as f64) & record.simd_lt(records.end as f64)
}

#[simd]
fn forward<S: Simd>(simd: S, triggering: &Triggering, run: &mut PairBatch) {
    let modes = triggering.modes.len();
    let rank = triggering.modes[0].rank;
    let child = run.parents.end;
    let mut children: [(&[f64], f64, f64); MAX_MODES] = [(&[], 0.0, 0.0); MAX_MODES];
    let mut log_weights = 0.0;
    for (mode, transition) in triggering.modes.iter().enumerate() {
        let row = run.child_row(mode, modes);
        children[mode] = (transition.row(row), row as f64, -transition.sharpness);
        log_weights += transition.extra(row, LOG_WEIGHT);
    }
    let time = run.records.get(child, TIME);
    let fading = triggering.decays.map(|decay| 1.0 / decay);
    let mut rates = [splat(simd, 0.0); SCALES];
    for group in run.groups() {
        let (head, mut fields) = run.records.group(group).split_at(MODES);
        let before = load(simd, &head[TIME]) - time;
        let mut exponents = rates;
        for scale in 0..SCALES {
            exponents[scale] = before.mul_add(fading[scale], triggering.log_onsets[scale] + log_weights);
        }
        let mut shared = -load(simd, &head[LOG_NORMS]);
        for &(row, entity, falloff) in &children[..modes] {
            let (own, rest) = fields.split_at(1 + rank);
            for (parent, &child) in own[1..].iter().zip(row) {
                let gap = load(simd, parent) - child;
                shared = (gap * gap).mul_add(falloff, shared);
            }
            let same = load(simd, &own[0]).simd_eq(entity);
            for (exponent, &bonus) in exponents.iter_mut().zip(&row[rank + REPEAT_BONUS..][..SCALES]) {
                *exponent = same.select(*exponent + bonus, *exponent);
            }
            fields = rest;
        }
        let possible = within(simd, group, &run.parents);
        let terms = &mut run.terms.group_mut(group)[..SCALES];
        let least_delay = time - head[TIME][(child - group * LANES).clamp(1, LANES) - 1];
        for scale in 0..SCALES {
            // Most parents lie far beyond the short scales, and the exponential is most of the work.
            if least_delay * fading[scale] > FADED || triggering.masses[scale] == 0.0 {
                terms[scale] = [0.0; LANES];
                continue;
            }
            let term = possible.select(exp(simd, exponents[scale] + shared), splat(simd, 0.0));
            terms[scale] = term.to_array();
            rates[scale] += term;
        }
    }
    run.rates = sums(rates);
}

#[simd]
fn weighted_delays<S: Simd>(simd: S, run: &PairBatch) -> [f64; SCALES] {
    let time = run.records.get(run.parents.end, TIME);
    let mut delays = [splat(simd, 0.0); SCALES];
    for group in run.groups() {
        let delay = -(load(simd, &run.records.group(group)[TIME]) - time);
        for (sum, term) in delays.iter_mut().zip(&run.terms.group(group)[..SCALES]) {
            *sum = load(simd, term).mul_add(delay, *sum);
        }
    }
    sums(delays)
}

#[simd]
fn backward<S: Simd>(simd: S, triggering: &Triggering, run: &mut PairBatch, slope: f64, to: &mut TriggerGradient) {
    let modes = triggering.modes.len();
    let rank = triggering.modes[0].rank;
    let child = run.parents.end;
    let time = run.records.get(child, TIME);
    let zero = splat(simd, 0.0);
    let mut delays = [zero; SCALES];
    for group in run.groups() {
        let delay = -(load(simd, &run.records.group(group)[TIME]) - time);
        let mut total = zero;
        for (sum, term) in delays.iter_mut().zip(&run.terms.group(group)[..SCALES]) {
            *sum = load(simd, term).mul_add(delay, *sum);
            total += load(simd, term);
        }
        let slopes = run.slopes.group_mut(group);
        // Time has no slope, so its field can hold each parent's part of this event.
        slopes[TIME] = (total * slope).to_array();
        add_to(simd, &mut slopes[LOG_NORMS], total * -slope);
    }
    for (scale, delay) in sums(delays).into_iter().enumerate() {
        to.explained[scale] += slope * run.rates[scale];
        to.delays[scale] += slope * delay;
    }

    for (mode, transition) in triggering.modes.iter().enumerate() {
        let row = run.child_row(mode, modes);
        let field = MODES + mode * (1 + rank);
        let d_child = &mut to.rows[mode][row * transition.width()..][..transition.width()];
        let entity = row as f64;
        let mut repeats = [zero; SCALES];
        let mut stretch = zero;
        for group in run.groups() {
            let same = load(simd, &run.records.group(group)[field]).simd_eq(entity);
            for (sum, term) in repeats.iter_mut().zip(&run.terms.group(group)[..SCALES]) {
                *sum = same.select(*sum + load(simd, term), *sum);
            }
        }
        for (dimension, &position) in transition.factor(row).iter().enumerate() {
            let mut pulls = zero;
            for group in run.groups() {
                let slopes = run.slopes.group_mut(group);
                let gap = load(simd, &run.records.group(group)[field + 1 + dimension]) - position;
                let pull = load(simd, &slopes[TIME]) * gap * (2.0 * transition.sharpness);
                add_to(simd, &mut slopes[field + 1 + dimension], -pull);
                pulls += pull;
                stretch = pull.mul_add(gap, stretch);
            }
            d_child[dimension] += pulls.reduce_sum();
        }
        to.log_sharpness[mode] -= 0.5 * stretch.reduce_sum();
        d_child[rank + LOG_WEIGHT] += slope * run.rates.iter().sum::<f64>();
        for (d_bonus, repeats) in d_child[rank + REPEAT_BONUS..].iter_mut().zip(sums(repeats)) {
            *d_bonus += slope * repeats;
        }
    }
}
