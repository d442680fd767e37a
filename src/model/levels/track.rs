//! The steps of one level: the whole log's, or an entity's.
//!
//! PELT proposes steps from the E step's counts. Those counts lean towards the level that they came from,
//! so each step is then placed, and made to outweigh its penalty, by the exact likelihood with the follow-ups held.

use std::ops::Range;

use super::grid::on_the_clock;
use crate::math::segmentation::{PoissonCells, poisson_gain, segment};
use crate::math::staircase::Staircase;
use crate::math::stats::{quantile, running_totals};

/// A level is shrunk towards 1 as if by this many events, which keeps it above 0.
const PRIOR_EVENTS: f64 = 0.05;
/// Where the level was below this, events are counted as if it had been this, or it could never rise again.
const LEAST_FORMER_LEVEL: f64 = 0.3;
/// A step that gains this many times its penalty on the counts needs no second look.
pub(super) const DECISIVE_GAIN: f64 = 30.0;
/// Over more events than this, the counts and their spread stand in for the exact likelihood.
const MOST_EXACT_EVENTS: usize = 20_000;
/// A step's place is sought until the log-likelihood has fallen this far.
const SEARCH_DEPTH: f64 = 9.0;
const EVENTS_PER_SQUARES: usize = 16;

/// A stretch with one level, from its start to the next one's.
#[derive(Debug, Clone, Copy)]
pub(super) struct Piece {
    pub start: f64,
    pub level: f64,
}

/// The events in a span, and its exposure.
#[derive(Debug, Clone)]
pub(super) struct Interval {
    pub events: Range<usize>,
    pub exposure: f64,
}

/// What all tracks of a round share.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rules {
    pub period: [f64; 2],
    pub resolution: f64,
    /// The log-likelihood that a step must gain.
    pub penalty: f64,
    /// A rise that lasts no longer might have been a chain of follow-ups.
    pub longest_chain: f64,
    /// Whether the events are all counted as background, for want of a model.
    pub is_raw: bool,
}

/// The events of one level, as the E step left them.
pub(super) struct Evidence<'a> {
    pub times: &'a [f64],
    /// Each event's follow-up rate, in units of the level.
    triggered_intensity: Vec<f32>,
    /// Running totals of the events' chances of being background and, at every few events, of their squares.
    counts: Vec<f64>,
    squares: Vec<f64>,
}

impl<'a> Evidence<'a> {
    /// `chances` are those of being background under the `former` level, whose mean is 1.
    pub fn new(times: &'a [f64], chances: &[f32], former: &Staircase) -> Self {
        let mut triggered_intensity = Vec::with_capacity(times.len());
        let mut counts = Vec::with_capacity(times.len() + 1);
        let mut squares = vec![0.0];
        let [mut count, mut square] = [0.0; 2];
        for (chance, level) in chances.iter().zip(levels_at(times, former)) {
            counts.push(count);
            triggered_intensity.push((level * (1.0 / f64::from(*chance).max(1e-20) - 1.0).max(0.0)) as f32);
            let chance = allowing_a_rise(*chance, level);
            [count, square] = [count + chance, square + chance * chance];
            if counts.len().is_multiple_of(EVENTS_PER_SQUARES) {
                squares.push(square);
            }
        }
        counts.push(count);
        Self { times, triggered_intensity, counts, squares }
    }

    /// Its running totals of the background alone.
    pub fn counts(times: &[f64], chances: &[f32], former: &Staircase) -> Vec<f64> {
        running_totals(
            chances.iter().zip(levels_at(times, former)).map(|(&chance, level)| allowing_a_rise(chance, level)),
        )
    }

    /// The background events among some.
    pub fn count(&self, events: &Range<usize>) -> f64 {
        self.counts[events.end] - self.counts[events.start]
    }

    pub fn total(&self) -> f64 {
        self.counts[self.times.len()]
    }

    pub fn before(&self, time: f64) -> usize {
        self.times.partition_point(|&other| other < time)
    }

    /// How much a count says of a level, against a count with no follow-ups to confuse it with.
    pub fn information(&self, events: &Range<usize>) -> f64 {
        let squares = |end: usize| {
            let since = self.counts[end - end % EVENTS_PER_SQUARES..=end].windows(2);
            self.squares[end / EVENTS_PER_SQUARES] + since.map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>()
        };
        (squares(events.end) - squares(events.start) + 1.0) / (self.count(events) + 1.0)
    }

    pub fn log_likelihood(&self, part: &Interval, level: f64) -> f64 {
        log_sum(&self.triggered_intensity[part.events.clone()], level) - level * part.exposure
    }

    fn best_level(&self, part: &Interval) -> f64 {
        if part.events.len() > MOST_EXACT_EVENTS {
            return self.count(&part.events) / (part.exposure + PRIOR_EVENTS);
        }
        best_level(&self.triggered_intensity[part.events.clone()], part.exposure)
    }
}

/// A level at each of some times, which are in order.
fn levels_at(times: &[f64], level: &Staircase) -> impl Iterator<Item = f64> {
    let mut stair = 0;
    times.iter().map(move |time| {
        stair += level.breaks[stair..].iter().take_while(|&start| start <= time).count();
        level.levels[stair]
    })
}

/// An event's chance of being background, had the `level` been no lower than [`LEAST_FORMER_LEVEL`].
#[inline]
fn allowing_a_rise(chance: f32, level: f64) -> f64 {
    let chance = f64::from(chance).max(1e-20);
    match level < LEAST_FORMER_LEVEL {
        true => chance / (chance + (1.0 - chance) * level / LEAST_FORMER_LEVEL),
        false => chance,
    }
}

/// `Σ log(level + triggered)`, with one logarithm for every few events.
pub(super) fn log_sum(triggered_intensity: &[f32], level: f64) -> f64 {
    triggered_intensity
        .chunks(8)
        .map(|few| few.iter().map(|&triggered| level + f64::from(triggered)).product::<f64>().ln())
        .sum()
}

/// The level that maximises `Σ log(level + triggered) − level · exposure`. Newton's steps fall to it from above.
pub(super) fn best_level(triggered_intensity: &[f32], exposure: f64) -> f64 {
    let exposure = exposure + PRIOR_EVENTS;
    let mut level = (triggered_intensity.len() as f64 + PRIOR_EVENTS) / exposure;
    for _ in 0..30 {
        let [count, squares] = triggered_intensity.iter().fold([PRIOR_EVENTS; 2], |[count, squares], &triggered| {
            let chance = level / (level + f64::from(triggered));
            [count + chance, squares + chance * chance]
        });
        let factor = squares / (level * exposure - count + squares);
        level *= factor;
        if factor > 0.999 {
            break;
        }
    }
    level
}

/// Events against an exposure, which is scaled so that their mean level is 1.
pub(super) struct Track<'a> {
    pub evidence: &'a Evidence<'a>,
    pub rules: Rules,
    cumulative: &'a dyn Fn(f64) -> f64,
    scale: f64,
}

impl<'a> Track<'a> {
    pub fn new(evidence: &'a Evidence, cumulative: &'a dyn Fn(f64) -> f64, rules: Rules) -> Self {
        let whole = cumulative(rules.period[1]) - cumulative(rules.period[0]);
        Self { evidence, rules, cumulative, scale: evidence.total() / whole.max(1e-300) }
    }

    fn exposure(&self, time: f64) -> f64 {
        self.scale * (self.cumulative)(time)
    }

    pub fn part(&self, [from, to]: [f64; 2]) -> Interval {
        let exposure = (self.exposure(to) - self.exposure(from)).max(0.0);
        Interval { events: self.evidence.before(from)..self.evidence.before(to), exposure }
    }

    pub fn span(&self, pieces: &[Piece], run: Range<usize>) -> [f64; 2] {
        [pieces[run.start].start, pieces.get(run.end).map_or(self.rules.period[1], |next| next.start)]
    }

    /// The pieces, from steps that are first tried at the edges of a `grid`.
    pub fn fit(&self, grid: &[f64]) -> Vec<Piece> {
        // No best step lies between two empty cells.
        let before: Vec<usize> = grid.iter().map(|&edge| self.evidence.before(edge)).collect();
        let last = grid.len() - 1;
        let edges: Vec<usize> =
            (0..=last).filter(|&edge| edge % last == 0 || before[edge - 1] < before[edge + 1]).collect();
        let cells = PoissonCells {
            counts: edges.iter().map(|&edge| self.evidence.counts[before[edge]]).collect(),
            exposure: edges.iter().map(|&edge| self.exposure(grid[edge])).collect(),
        };
        // The exact likelihood has the last word, so the counts may be generous.
        let penalty = self.rules.penalty * if self.rules.is_raw { dispersion(&cells) } else { 0.7 };
        let starts = [0].into_iter().chain(segment(&cells, penalty, 1)).map(|cut| grid[edges[cut]]);
        let mut pieces: Vec<Piece> = starts.map(|start| Piece { start, level: 1.0 }).collect();
        self.set_levels(&mut pieces);
        for _ in 0..2 {
            let count = pieces.len();
            (1..count).for_each(|step| self.place(&mut pieces, step));
            self.settle(&mut pieces);
            if pieces.len() == count {
                break;
            }
        }
        pieces
    }

    fn set_levels(&self, pieces: &mut [Piece]) {
        for piece in 0..pieces.len() {
            pieces[piece].level = self.evidence.best_level(&self.part(self.span(pieces, piece..piece + 1)));
        }
    }

    /// Sets the levels, and drops the steps that gain less than their penalty.
    pub fn settle(&self, pieces: &mut Vec<Piece>) {
        self.set_levels(pieces);
        // What is saved by merging each piece with the next, and with the next two.
        let savings = |pieces: &[Piece], first: usize| [2, 3].map(|count| self.saving(pieces, first..first + count));
        let mut all: Vec<[f64; 2]> = (0..pieces.len()).map(|first| savings(pieces, first)).collect();
        loop {
            let best = all.as_flattened().iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
            let Some((place, _)) = best.filter(|best| *best.1 > 0.0) else { return };
            let first = place / 2;
            let merged = first + 1..first + 2 + place % 2;
            pieces.drain(merged.clone());
            all.drain(merged);
            pieces[first].level = self.evidence.best_level(&self.part(self.span(pieces, first..first + 1)));
            (first.saturating_sub(2)..=first).for_each(|near| all[near] = savings(pieces, near));
        }
    }

    fn saving(&self, pieces: &[Piece], run: Range<usize>) -> f64 {
        if run.end > pieces.len() {
            return f64::NEG_INFINITY;
        }
        let evidence = self.evidence;
        let penalty = self.rules.penalty * (run.len() - 1) as f64;
        let whole = self.part(self.span(pieces, run.clone()));
        let parts: Vec<(Interval, f64)> =
            run.map(|piece| (self.part(self.span(pieces, piece..piece + 1)), pieces[piece].level)).collect();
        let mean = evidence.count(&whole.events) / whole.exposure.max(1e-300);
        let by_counts: f64 =
            parts.iter().map(|(part, _)| poisson_gain(evidence.count(&part.events), mean * part.exposure)).sum();
        if by_counts > DECISIVE_GAIN * penalty {
            return f64::NEG_INFINITY;
        }
        // Beside a part so long that its level is certain, the others need only be tried at that level.
        let is_long = |part: &Interval| part.events.len() > MOST_EXACT_EVENTS;
        let merged = if parts.iter().any(|(part, _)| is_long(part)) { mean } else { evidence.best_level(&whole) };
        let loss = |(part, level): &(Interval, f64)| match is_long(part) {
            true => {
                poisson_gain(evidence.count(&part.events), merged * part.exposure) * evidence.information(&part.events)
            }
            false => evidence.log_likelihood(part, *level) - evidence.log_likelihood(part, merged),
        };
        penalty - parts.iter().map(loss).sum::<f64>()
    }

    /// Moves the start of a piece to the median of its posterior, given the levels on both sides.
    fn place(&self, pieces: &mut [Piece], piece: usize) {
        let Evidence { times, triggered_intensity, .. } = self.evidence;
        let [from, to] = self.span(pieces, piece - 1..piece + 1);
        let [before, after] = [pieces[piece - 1].level, pieces[piece].level];
        let fall = before - after;
        let events = self.evidence.before(from)..self.evidence.before(to);
        // A gap is numbered by the event after it.
        let ends = |gap: usize| {
            [if gap == events.start { from } else { times[gap - 1] }, if gap == events.end { to } else { times[gap] }]
        };
        let passing = |event: usize| {
            ((before + f64::from(triggered_intensity[event])) / (after + f64::from(triggered_intensity[event]))).ln()
        };
        let present = self.evidence.before(pieces[piece].start);
        let origin = self.exposure(pieces[piece].start);
        // For each gap: the log-likelihood of a step at each of its ends.
        let mut gaps: Vec<(usize, [f64; 2])> = Vec::new();
        let mut best = f64::NEG_INFINITY;
        let mut try_gap = |gap: usize, passed: f64| {
            let logs = ends(gap).map(|time| passed - fall * (self.exposure(time) - origin));
            best = best.max(logs[0].max(logs[1]));
            gaps.push((gap, logs));
            logs[0].max(logs[1]) > best - SEARCH_DEPTH
        };
        try_gap(present, 0.0);
        for (direction, steps) in [(1.0, events.end - present), (-1.0, present - events.start)] {
            let mut passed = 0.0;
            for step in 1..=steps.min(MOST_EXACT_EVENTS) {
                let gap = if direction > 0.0 { present + step } else { present - step };
                passed += direction * passing(if direction > 0.0 { gap - 1 } else { gap });
                if !try_gap(gap, passed) {
                    break;
                }
            }
        }
        gaps.sort_by_key(|gap| gap.0);
        let mass = |logs: &[f64; 2]| ((logs[0] - best).exp() - (logs[1] - best).exp()).abs();
        let masses = running_totals(gaps.iter().map(|gap| mass(&gap.1)));
        let total = masses[gaps.len()];
        if !total.is_normal() {
            return;
        }
        let at_quantile = |fraction: f64| {
            let place = (masses.partition_point(|&mass| mass <= fraction * total) - 1).min(gaps.len() - 1);
            let (gap, logs) = gaps[place];
            let height = (logs[0] - best).exp() - (fraction * total - masses[place]) * fall.signum();
            let wanted = self.exposure(ends(gap)[0]) + (logs[0] - best - height.max(1e-300).ln()) / fall;
            self.time_of(wanted, ends(gap))
        };
        let start = on_the_clock(at_quantile(0.5), self.rules.resolution);
        if from < start && start < to {
            pieces[piece].start = start;
        }
    }

    fn time_of(&self, exposure: f64, [mut from, mut to]: [f64; 2]) -> f64 {
        for _ in 0..20 {
            let middle = from.midpoint(to);
            *(if self.exposure(middle) < exposure { &mut from } else { &mut to }) = middle;
        }
        from.midpoint(to)
    }
}

/// How much more than by chance the counts of neighbouring cells differ, apart from the few largest differences.
fn dispersion(cells: &PoissonCells) -> f64 {
    let square = |(counts, exposure): (&[f64], &[f64])| {
        let total = counts[2] - counts[0];
        let share = (exposure[1] - exposure[0]) / (exposure[2] - exposure[0]);
        let variance = total * share * (1.0 - share);
        (variance > 0.2).then(|| (counts[1] - counts[0] - total * share).powi(2) / variance)
    };
    let squares: Vec<f64> = cells.counts.windows(3).zip(cells.exposure.windows(3)).filter_map(square).collect();
    let cap = quantile(squares.iter().copied(), 0.98);
    let dispersion = squares.iter().map(|square| square.min(cap)).sum::<f64>() / squares.len().max(1) as f64;
    // The tails of clustered counts are heavier than their variance says.
    dispersion.max(1.0).powi(2)
}
