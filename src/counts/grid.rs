//! The bins in which a log is counted.

use std::ops::Range;

use jiff::ToSpan;

use super::table::{Span, Table, length};
use crate::events::{Clock, civil_seconds};
use crate::text::{DAY, HOUR, MINUTE, MONDAY, WEEK, YEAR};

/// Each divides the next.
const UNITS: [f64; 11] = [1e-3, 1e-2, 0.1, 1.0, 10.0, MINUTE, 5.0 * MINUTE, HOUR, DAY, WEEK, 4.0 * WEEK];
const MONTH: f64 = YEAR / 12.0;
/// A log of two weeks is counted in days, and a shorter one in at least so many blocks.
const LEAST_BLOCKS: f64 = 48.0;
const MOST_BLOCKS: f64 = 4000.0;

/// Bins, such as hours, that make up whole blocks, such as days. Lasting changes are sought among the blocks.
#[derive(Debug, Clone)]
pub(super) struct Grid {
    pub edges: Vec<f64>,
    /// The length of a bin.
    pub unit: f64,
    pub per_block: usize,
}

/// The round lengths of time that a log's clock can show, the shortest first. Each divides the next.
pub(super) fn units(table: &Table) -> Vec<f64> {
    let span = length(table.period).max(1e-9);
    let round: Vec<f64> = match table.clock {
        Clock::Unitless => {
            let power = 10_f64.powf(span.log10().floor());
            (-7..0).flat_map(|down| [1.0, 5.0].map(|times| times * power * 10_f64.powi(down))).collect()
        }
        _ => UNITS.into(),
    };
    let step = table.resolution;
    let fits = |unit: &f64| step <= 0.0 || *unit > 1000.0 * step || is_multiple(*unit, step) && *unit > 1.5 * step;
    let mut units: Vec<f64> =
        (step > span * 1e-12).then_some(step).into_iter().chain(round.into_iter().filter(fits)).collect();
    // A clock with an odd step, or a log of centuries, needs longer units than the round ones.
    let mut longest = units.last().copied().unwrap_or(span / LEAST_BLOCKS);
    units.extend(units.is_empty().then_some(longest));
    while span / longest > MOST_BLOCKS {
        longest *= if is_multiple(longest, MONTH) { 12.0 } else { 10.0 };
        units.push(longest);
    }
    units
}

pub(super) fn is_multiple(long: f64, short: f64) -> bool {
    long > 0.5 * short && (long / short - (long / short).round()).abs() < 1e-6
}

/// The edge of a unit at or before a time. Where the unit is the clock's step, edges lie where its rows do.
pub(super) fn round_down(table: &Table, time: f64, unit: f64) -> f64 {
    let phase = match table.clock {
        Clock::Calendar if unit > 1.5 * table.resolution && table.resolution < DAY => MONDAY,
        _ if table.resolution > 0.0 && unit < 1000.0 * table.resolution => table.period[0],
        _ => 0.0,
    };
    phase + ((time - phase) / unit + 1e-6).floor() * unit
}

impl Grid {
    /// The lengths of a bin and of a block for so much of a log.
    pub fn lengths(table: &Table, span: f64) -> [f64; 2] {
        let units = units(table);
        let is_by_day = |unit: f64| table.clock != Clock::Unitless && unit == DAY && span >= 13.0 * DAY;
        let suits = |&unit: &f64| {
            (span / unit >= LEAST_BLOCKS && (unit < DAY || table.clock == Clock::Unitless)) || is_by_day(unit)
        };
        let few_enough = units.iter().position(|unit| span / unit <= MOST_BLOCKS).unwrap_or(units.len() - 1);
        let block = units.iter().rposition(suits).unwrap_or(0).max(few_enough);
        let bin = Some(units[block.saturating_sub(1)])
            .filter(|&bin| is_multiple(units[block], bin) && units[block] < 100.0 * bin);
        [bin.unwrap_or(units[block]), units[block]]
    }

    /// Round bins for the `past` of a log, which go on to `end`.
    pub fn new(table: &Table, past: Span, end: f64) -> Self {
        let [unit, block] = Self::lengths(table, length(past).max(end - past[1]));
        Self::from(table, [round_down(table, past[0], block), end], [unit, block])
    }

    /// Whole blocks from the start of a span, at least to its end.
    pub fn from(table: &Table, [start, end]: Span, [unit, block]: [f64; 2]) -> Self {
        let per_block = (block / unit).round() as usize;
        let is_monthly = table.clock == Clock::Calendar && is_multiple(unit, MONTH);
        // Months are of unequal length, and the last one ends only about where the log does.
        let blocks = ((end - start) / block - if is_monthly { 0.2 } else { 1e-6 }).ceil().max(1.0) as usize;
        let month = |bin: usize| {
            let first = table.clock.civil(table.period[0]).filter(|_| is_monthly)?;
            let months = ((start - table.period[0] + bin as f64 * unit) / MONTH).round() as i32;
            Some(civil_seconds(first.checked_add(months.clamp(-99_999, 99_999).months()).ok()?))
        };
        let edges = (0..=blocks * per_block).map(|bin| month(bin).unwrap_or(start + bin as f64 * unit)).collect();
        Self { edges, unit, per_block }
    }

    pub fn bins(&self) -> usize {
        self.edges.len() - 1
    }

    /// The length of a block.
    pub fn block(&self) -> f64 {
        self.unit * self.per_block as f64
    }

    pub fn span(&self, bins: Range<usize>) -> Span {
        [self.edges[bins.start], self.edges[bins.end]]
    }

    /// The bin that holds a time, or the nearest.
    pub fn bin_of(&self, time: f64) -> usize {
        self.edges[1..self.bins()].partition_point(|&edge| edge <= time + 1e-6 * self.unit)
    }

    /// The longest cycle of which a span holds about two turns or more.
    pub fn cycle(&self, table: &Table, span: f64) -> Option<f64> {
        let shows = |&cycle: &f64| span >= 1.85 * cycle && cycle > 1.5 * self.unit && is_multiple(cycle, self.unit);
        [WEEK, DAY, HOUR].into_iter().find(shows).filter(|_| table.clock != Clock::Unitless)
    }
}
