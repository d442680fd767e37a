//! What is usual for a series, up to its level: its rhythm, the calendar and the user's outside series.

mod calendar;
mod regression;
mod rhythm;
mod summer_time;

use std::ops::Range;

pub(crate) use self::calendar::{Calendar, Cause, Influence};
pub(super) use self::summer_time::{hours_moved, is_clock_change};
use super::grid::Grid;
use super::measure::{Amounts, Sum};
use super::table::{Span, Table, length};
use crate::math::stats::{quantile, running_totals};

/// The whole log's shape on a grid, from which each series' own is fitted.
pub(super) struct Baseline<'a> {
    pub table: &'a Table<'a>,
    pub amounts: &'a Amounts<'a>,
    pub grid: Grid,
    /// How many bins it has learnt from. The rest lie ahead.
    pub learned: usize,
    pub known_until: f64,
    pub cycle: Option<f64>,
    /// The time that counts, which may reach past the log's end.
    pub period: Span,
    /// The rhythm times the calendar, in each bin.
    shape: Vec<f64>,
    /// Running totals of that shape times the time observed.
    pace: Vec<f64>,
    /// Whether each bin lies in a holiday. Empty if none does.
    holidays: Vec<bool>,
    /// The rows in the period, and the bin of each.
    rows: Range<usize>,
    bin_of_row: Vec<u32>,
}

/// A measure of some rows, bin by bin.
#[derive(Clone)]
pub(super) struct Series {
    /// The amounts, in multiples of `unit`.
    pub counts: Vec<f64>,
    /// What each bin would hold at a level of 1.
    pub exposure: Vec<f64>,
    /// How many of the grid's bins make one of these.
    pub width: usize,
    /// The amount that varies as one event does.
    pub unit: f64,
}

impl<'a> Baseline<'a> {
    /// It learns from the rows before `until`, and reaches to `end`.
    pub fn new(table: &'a Table, amounts: &'a Amounts, calendar: &Calendar, grid: Grid, [until, end]: Span) -> Self {
        let bins = grid.bins();
        let learned = grid.edges[1..].partition_point(|&edge| edge <= until + 1e-6 * grid.unit);
        let spans = || (0..bins).map(|bin| grid.span(bin..bin + 1));
        let firsts: Vec<usize> = grid.edges.iter().map(|&edge| table.count_before(table.all(), edge)).collect();
        let bin_of_row =
            (0..).zip(firsts.windows(2)).flat_map(|(bin, rows)| std::iter::repeat_n(bin, rows[1] - rows[0]));
        let mut holidays: Vec<bool> = spans().map(|span| calendar.is_holiday(span)).collect();
        holidays.truncate(if holidays.contains(&true) { bins } else { 0 });
        let mut baseline = Self {
            table,
            amounts,
            learned,
            known_until: until,
            cycle: grid.cycle(table, length(table.clipped([grid.edges[0], until]))),
            period: [table.period[0].max(grid.edges[0]), end],
            shape: spans().map(|span| calendar.factor(span)).collect(),
            pace: Vec::new(),
            holidays,
            rows: firsts[0]..firsts[bins].min(table.count_before(table.all(), end)).max(firsts[0]),
            bin_of_row: bin_of_row.collect(),
            grid,
        };
        baseline.set_pace();
        let flat = baseline.binned(table.all(), 1);
        let fitted = baseline.with_rhythm(flat.clone());
        for (shape, (flat, fitted)) in baseline.shape.iter_mut().zip(flat.exposure.iter().zip(&fitted.exposure)) {
            *shape *= if *flat > 0.0 { fitted / flat } else { 1.0 };
        }
        baseline.set_pace();
        baseline
    }

    fn observed(&self, span: Span) -> f64 {
        self.table.context.observed_length(span.map(|time| time.clamp(self.period[0], self.period[1])))
    }

    fn set_pace(&mut self) {
        let paced = |bin: usize| self.shape[bin] * self.observed(self.grid.span(bin..bin + 1)) / self.grid.unit;
        self.pace = running_totals((0..self.grid.bins()).map(paced));
    }

    /// The series of some rows under the whole log's shape.
    pub fn binned(&self, rows: &[u32], width: usize) -> Series {
        let [first, end] =
            [self.rows.start, self.rows.end].map(|edge| rows.partition_point(|&row| (row as usize) < edge));
        let rows = &rows[first..end];
        let bins = self.grid.bins() / width;
        let mut counts = vec![0.0; bins];
        let mut exposure: Vec<f64> = match self.amounts.is_over_time() {
            true => (0..bins).map(|bin| self.pace[(bin + 1) * width] - self.pace[bin * width]).collect(),
            false => vec![0.0; bins],
        };
        // Looking all bins up first lets the cache misses overlap.
        for rows in rows.chunks(4096) {
            let fine: Vec<u32> = rows.iter().map(|&row| self.bin_of_row[row as usize - self.rows.start]).collect();
            let mut rest = rows;
            for fine in fine.chunk_by(|a, b| a == b) {
                let sum = self.amounts.of(rest.split_off(..fine.len()).unwrap_or_default());
                let bin = (fine[0] / width as u32) as usize;
                counts[bin] += sum.amount;
                exposure[bin] += sum.base * self.shape[fine[0] as usize];
            }
        }
        // A row of no weight in the base, or in a span that was not observed, says nothing of the level.
        counts.iter_mut().zip(&exposure).filter(|bin| *bin.1 <= 0.0).for_each(|bin| *bin.0 = 0.0);
        let mut series = Series { counts, exposure, width, unit: 1.0 };
        if !self.amounts.is_count || self.table.counts.is_some() {
            series.unit = self.unit(rows, &series).max(f64::from(self.amounts.is_count));
            series.counts.iter_mut().for_each(|count| *count /= series.unit);
        }
        series
    }

    /// The variance of a sum over its mean if its rows came independently, or the less that its bins show.
    fn unit(&self, rows: &[u32], series: &Series) -> f64 {
        let total = self.amounts.of(rows);
        let sample = || rows.iter().step_by(rows.len().div_ceil(20_000).max(1));
        let residual = |&row: &u32| (self.amounts.amount(row) - total.value() * self.amounts.base(row)).abs();
        // One huge amount must not deafen the scan.
        let most = quantile(sample().map(residual).filter(|&residual| residual > 0.0), 0.99);
        let squares: f64 = sample().map(|row| residual(row).min(most).powi(2)).sum();
        let amount: f64 = sample().map(|&row| self.amounts.amount(row) - (residual(&row) - most).max(0.0)).sum();
        let of_rows = if squares > 0.0 && amount > 0.0 { squares / amount } else { f64::INFINITY };
        let filled = series.counts.iter().filter(|&&count| count > 0.0).count().max(1) as f64;
        let of_bins = series.dispersion_of_neighbours(0..series.counts.len(), 1).max(1e-5 * total.amount / filled);
        Some(of_rows.min(of_bins)).filter(|&unit| unit > 0.0).unwrap_or(1.0)
    }

    /// The series of some rows, in bins of so many of the grid's, under its own rhythm.
    pub fn series(&self, rows: &[u32], width: usize) -> Series {
        self.with_rhythm(self.binned(rows, width))
    }

    fn with_rhythm(&self, mut series: Series) -> Series {
        let width = series.width;
        if let Some(cycle) = self.cycle {
            rhythm::fit(
                &series.counts[..self.learned / width],
                &mut series.exposure,
                self.grid.unit * width as f64,
                cycle,
            );
        }
        series
    }

    /// The part of a series' bin that lies before a time.
    fn part_before(&self, rows: &[u32], bins: Range<usize>, time: f64) -> f64 {
        let [from, to] = self.grid.span(bins.clone());
        let (part, whole) = if self.amounts.is_over_time() {
            let bin = self.grid.bin_of(time).clamp(bins.start, bins.end - 1);
            let [start, end] = self.grid.span(bin..bin + 1);
            let observed = |end: f64| self.observed([start, end]);
            let within = (observed(time.min(end)) / observed(end).max(1e-300)) * (self.pace[bin + 1] - self.pace[bin]);
            (self.pace[bin] - self.pace[bins.start] + within, self.pace[bins.end] - self.pace[bins.start])
        } else {
            let base = |to: f64| self.amounts.of(self.table.within(rows, [from, to])).base;
            (base(time.min(to)), base(to))
        };
        if whole > 0.0 { part / whole } else { 0.0 }
    }

    /// Any of a series' values for each bin, summed over a span that need not end where bins do.
    pub fn between(&self, rows: &[u32], values: &[f64], span: Span) -> f64 {
        let width = self.grid.bins() / values.len();
        let [first, last] = span.map(|time| self.grid.bin_of(time) / width);
        let before = |bin: usize, time: f64| values[bin] * self.part_before(rows, bin * width..(bin + 1) * width, time);
        (values[first..last.max(first)].iter().sum::<f64>() + before(last, span[1]) - before(first, span[0])).max(0.0)
    }

    /// The share of some of the grid's bins that lie in holidays.
    pub fn holiday_share(&self, bins: Range<usize>) -> f64 {
        let count = bins.len() as f64;
        self.holidays.get(bins).map_or(0.0, |bins| bins.iter().filter(|&&is_holiday| is_holiday).count() as f64 / count)
    }
}

impl Series {
    pub fn sum(&self, bins: Range<usize>) -> Sum {
        Sum { amount: self.counts[bins.clone()].iter().sum(), base: self.exposure[bins].iter().sum() }
    }

    /// The same in bins of `width` of the grid's.
    pub fn coarsened(&self, width: usize) -> Self {
        let sums = |values: &[f64]| values.chunks(width / self.width).map(|bins| bins.iter().sum()).collect();
        Self { counts: sums(&self.counts), exposure: sums(&self.exposure), width, unit: self.unit }
    }

    /// Pearson's statistic for each two neighbouring sums of `run` bins that are not both empty.
    pub fn squared_differences(&self, bins: Range<usize>, run: usize) -> Vec<f64> {
        let starts = bins.clone().step_by(run).filter(|start| start + run <= bins.end);
        let sums: Vec<Sum> = starts.map(|start| self.sum(start..start + run)).filter(|sum| sum.base > 0.0).collect();
        let pairs = sums.windows(2).filter(|pair| pair[0].amount + pair[1].amount > 0.0);
        pairs.map(|pair| pearson(pair[0], pair[1])).collect()
    }

    /// The variance over the mean of such sums. The largest tenth of their differences are capped, so that steps and
    /// spikes add little.
    pub fn dispersion_of_neighbours(&self, bins: Range<usize>, run: usize) -> f64 {
        let squares = self.squared_differences(bins, run);
        let most = quantile(squares.iter().copied(), 0.9);
        // That cap takes a sixth off the mean of a chi-squared variable.
        1.2 * squares.iter().map(|square| square.min(most)).sum::<f64>() / squares.len().max(1) as f64
    }
}

/// Pearson's statistic for two sums having one value.
fn pearson(a: Sum, b: Sum) -> f64 {
    let value = (a + b).value();
    (a.amount - value * a.base).powi(2) / value * (1.0 / a.base + 1.0 / b.base)
}
