//! When a finding starts and ends, from the rows themselves, and in the roundest unit that tells it.

use crate::counts::baseline::{Baseline, Series};
use crate::counts::grid::{round_down, units};
use crate::counts::measure::Sum;
use crate::counts::table::{Span, length};
use crate::math::segmentation::poisson_gain;
use crate::text::MINUTE;

/// A rounder span is told if it has this part of the best one's gain.
const NEARLY: f64 = 0.85;
/// A span is not sought in units of which it holds more than so many.
const MOST_UNITS: f64 = 100.0;
/// In nats. What the time of day of a step must gain over its date.
const LEAST_GAIN: f64 = 5.0;

/// One series over any span.
pub(in crate::counts) struct Edges<'a> {
    pub baseline: &'a Baseline<'a>,
    pub series: &'a Series,
    pub rows: &'a [u32],
}

impl Edges<'_> {
    pub fn sum(&self, span: Span) -> Sum {
        let Baseline { table, amounts, .. } = self.baseline;
        let amount = amounts.of(table.within(self.rows, span)).amount / self.series.unit;
        Sum { amount, base: self.baseline.between(self.rows, &self.series.exposure, span) }
    }

    /// The round times within `reach` of a time, the nearest first, so that empty hours are not taken in.
    fn near(&self, time: f64, reach: f64, unit: f64, bounds: Span) -> Vec<f64> {
        let first = round_down(self.baseline.table, time, unit);
        let steps = (reach / unit).ceil().min(MOST_UNITS) as i32;
        let mut times: Vec<f64> = (-steps..=steps + 1).map(|step| first + f64::from(step) * unit).collect();
        times.iter_mut().for_each(|time| *time = time.clamp(bounds[0], bounds[1]));
        times.sort_by(|a, b| (a - time).abs().total_cmp(&(b - time).abs()));
        times
    }

    /// The units that are no longer than this, the longest first. Months are told as they are binned.
    fn units(&self, longest: f64) -> impl Iterator<Item = f64> + use<> {
        let longest = longest.min(self.baseline.grid.block()).min(crate::text::WEEK * 4.0);
        units(self.baseline.table).into_iter().rev().filter(move |&unit| unit <= longest * 1.001)
    }

    /// The span near `found` that lies furthest from a `level`, within `bounds`.
    pub fn episode(&self, found: Span, level: f64, bounds: Span) -> Span {
        let found = found.map(|time| time.clamp(bounds[0], bounds[1]));
        let excess = |sum: Sum| sum.amount - level * sum.base;
        let way = excess(self.sum(found)).signum();
        let gain = |span: Span| {
            let sum = if span[0] < span[1] { self.sum(span) } else { Sum::default() };
            if way * excess(sum) > 0.0 { poisson_gain(sum.amount, level * sum.base) } else { 0.0 }
        };
        let best_of = |spans: &mut dyn Iterator<Item = Span>| {
            spans
                .map(|span| (span, gain(span)))
                .reduce(|best, next| if next.1 > best.1 * (1.0 + 1e-9) { next } else { best })
        };
        let mut tried = Vec::new();
        let (mut best, mut reach) = ((found, 0.0_f64), self.baseline.grid.unit * self.series.width as f64);
        for unit in self.units(3.0 * length(found)) {
            if length(best.0) > MOST_UNITS * unit && !tried.is_empty() {
                break;
            }
            let [starts, ends] = best.0.map(|time| self.near(time, reach.max(length(best.0) / 2.0), unit, bounds));
            let mut round = ([starts[0], ends[0].max((starts[0] + unit).min(bounds[1]))], 0.0_f64);
            for _ in 0..2 {
                round = best_of(&mut starts.iter().map(|&start| [start, round.0[1]])).unwrap_or(round);
                round = best_of(&mut ends.iter().map(|&end| [round.0[0], end])).unwrap_or(round);
            }
            tried.push(round);
            if round.1 >= NEARLY * best.1.max(gain(found)) {
                (best, reach) = ((round.0, round.1.max(best.1)), unit);
            }
        }
        // Among many finer spans one will gain a little by chance.
        let least = NEARLY * best.1.max(gain(found)) - LEAST_GAIN;
        tried.into_iter().find(|round| round.1 > least.max(0.0)).map_or(found, |round| round.0)
    }

    /// The longest silence that reaches into a span, if it holds most of what was due there.
    pub fn silence(&self, span: Span, bounds: Span) -> Option<Span> {
        let table = self.baseline.table;
        let is_filled = |row: &&u32| table.events(&[**row]) > 0.0;
        let [first, last] = span.map(|time| table.count_before(self.rows, time));
        let before = self.rows[..first].iter().rfind(is_filled).map_or(f64::MIN, |&row| table.time(row));
        let after = self.rows[last..].iter().find(is_filled).map_or(f64::MAX, |&row| table.time(row));
        let inside = self.rows[first..last].iter().filter(is_filled).map(|&row| table.time(row));
        let times: Vec<f64> = [before].into_iter().chain(inside).chain([after]).collect();
        let waits = times.windows(2).map(|pair| [(pair[0] + table.resolution).max(bounds[0]), pair[1].min(bounds[1])]);
        let wait = self.rounded_inwards(waits.max_by(|a, b| length(*a).total_cmp(&length(*b)))?);
        (length(wait) > 0.0 && self.sum(wait).base >= 0.7 * self.sum(span).base).then_some(wait)
    }

    /// A wait between round times, so that it stays empty.
    pub fn rounded_inwards(&self, wait: Span) -> Span {
        let table = self.baseline.table;
        let unit = self.units(MINUTE.min(length(wait) / 20.0)).next().filter(|&unit| unit > table.resolution);
        unit.map_or(wait, |unit| [round_down(table, wait[0] + 0.999 * unit, unit), round_down(table, wait[1], unit)])
    }

    /// The time in or near some `blocks` at which the series moves from one of the `levels` to the other.
    pub fn step(&self, blocks: Span, levels: [f64; 2], dispersion: f64) -> f64 {
        let [before, after] = levels.map(|level| level.max(1e-3 * (levels[0] + levels[1])));
        let best = |cut: f64, reach: f64, unit: f64, bounds: Span| {
            let gain = |time: f64| {
                let sum = self.sum([time.min(cut), time.max(cut)]);
                (sum.amount * (after / before).ln() - sum.base * (after - before)) * (cut - time).signum()
            };
            let times = self.near(cut, reach, unit, bounds).into_iter().map(|time| (time, gain(time)));
            times.reduce(|best, next| if next.1 > best.1 + 1e-9 { next } else { best })
        };
        let mut reach = self.baseline.grid.block();
        let mut cut = best(blocks[0], length(blocks), reach, blocks).map_or(blocks[0], |best| best.0);
        for unit in self.units(reach).skip(1) {
            match best(cut, reach, unit, self.baseline.period) {
                Some((time, gain)) if gain > LEAST_GAIN * dispersion => (cut, reach) = (time, unit),
                _ => break,
            }
        }
        cut
    }
}
