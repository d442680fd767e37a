//! Who is behind the difference between two parts of a log, with contributions that add up to it.

mod answer;
#[cfg(test)]
mod tests;
mod wording;

use std::borrow::Cow;

use rayon::prelude::*;

pub use self::answer::{Breakdown, Driver, LabelGroup, LabelShift, Split, Why};
use self::wording::Wording;
use super::changes::label;
use super::comparison::{Comparison, Pair, Side};
use super::drivers::Effort;
use super::grid::Grid;
use super::measure::{Amounts, Measure, Sum};
use super::repeats::without_repeats;
use super::scan::spans_around;
use super::table::{Span, Table, Terms};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, Time};
use crate::progress::Progress;
use crate::text::DAY;

/// How the verdict starts where a clear move has no driver.
pub(crate) const NOBODY: &str = "No label or combination stands out";

/// A driver is named if it contributes this part of what no driver accounts for.
const LEAST_PART: f64 = 0.05;
/// A shift in the mix is named if it contributes this part of the difference.
const LEAST_MIX: f64 = 0.15;
/// A column lists so many labels, those that contribute most.
const MOST_LABELS: usize = 1000;

/// The spans that show what is usual for a span, as for an episode. Where the log is too short, all the rest of it.
pub(crate) fn usual_for(table: &Table, span: Span) -> Vec<Span> {
    let [start, end] = table.period;
    let grid = Grid::new(table, table.period, end);
    let spans = spans_around(table, span, grid.cycle(table, end - start), grid.block(), end);
    if spans.is_empty() { outside(table, table.period, span) } else { spans }
}

/// The observed parts of a span that lie outside a `hole`.
pub(crate) fn outside(table: &Table, span: Span, hole: Span) -> Vec<Span> {
    let parts = [[span[0], span[1].min(hole[0])], [span[0].max(hole[1]), span[1]]];
    parts.into_iter().filter(|&part| table.observed(part) > 0.5 * table.resolution).collect()
}

/// Two parts of a log to compare.
pub(crate) struct Question<'a> {
    pub table: &'a Table<'a>,
    pub amounts: &'a Amounts<'a>,
    /// Before and after.
    pub sides: [Side; 2],
    /// What each side's rows were selected by, in words. Empty for all rows.
    pub names: [String; 2],
    /// Whether the spans before were chosen to show what is usual.
    pub is_usual: bool,
}

/// Shares a difference out among sets of rows.
struct Shares {
    /// Of all rows.
    all: Pair,
    /// The time that values are per, or `None` for a mean, a share or a ratio.
    per: Option<f64>,
}

impl Shares {
    /// Before and after. A level has none where its rows have no base.
    fn values(&self, Pair(sums): Pair) -> [Option<f64>; 2] {
        [0, 1].map(|side| match self.per {
            Some(per) => Some(sums[side].amount * per / self.all.0[side].base),
            None => (sums[side].base != 0.0).then(|| sums[side].amount / sums[side].base),
        })
    }

    /// What some rows add to the difference. In a level, rows at the old overall level add nothing.
    fn contribution(&self, Pair(sums): Pair) -> f64 {
        let level = if self.per.is_some() { 0.0 } else { self.all.0[0].value() };
        let [before, after] = [0, 1].map(|side| (sums[side].amount - level * sums[side].base) / self.all.0[side].base);
        (after - before) * self.per.unwrap_or(1.0)
    }

    /// Kitagawa's decomposition, with the weights after. Rows that only one side has are all mix.
    fn split(&self, pair: Pair) -> Option<Split> {
        let [before, after] = self.values(pair);
        let within = before.zip(after).map_or(0.0, |(before, after)| (after - before) * self.weights(pair)[1]);
        self.per.is_none().then(|| Split { mix: self.contribution(pair) - within, within })
    }

    /// Some rows' part of each side's base.
    fn weights(&self, Pair(sums): Pair) -> [f64; 2] {
        [0, 1].map(|side| sums[side].base / self.all.0[side].base)
    }
}

impl Question<'_> {
    pub fn answer(&self, progress: &Progress) -> Result<Why> {
        let Self { table, sides, .. } = self;
        let shares = self.shares()?;
        let columns: Vec<usize> = table.driving().map(|(column, _)| column).collect();
        let columns: Vec<Breakdown> = columns.par_iter().map(|&column| self.breakdown(&shares, column)).collect();
        progress.report(0.2)?;
        let [before, after] = shares.values(shares.all).map(Option::unwrap_or_default);
        let ((found, is_clear), repeats) = rayon::join(|| self.search(&shares, &columns), || self.repeats(&shares));
        progress.report(0.8)?;
        let drivers = self.drivers(&shares, found);
        let times = |side: &Side| side.spans.iter().map(|span| span.map(|at| Time::new(table.clock, at))).collect();
        let mut why = Why {
            before,
            after,
            before_total: shares.per.map(|_| shares.all.0[0].amount),
            after_total: shares.per.map(|_| shares.all.0[1].amount),
            counted: times(&sides[1]),
            compared_with: times(&sides[0]),
            rest: after - before - drivers.iter().map(|driver| driver.contribution).sum::<f64>(),
            drivers,
            columns: columns.into_iter().filter(|column| column.labels.len() > 1).collect(),
            repeats,
            summary: String::new(),
            notes: Vec::new(),
        };
        Wording::new(self, &shares, after - before).word(&mut why, is_clear);
        Ok(why)
    }

    fn pair(&self, rows: [&[u32]; 2]) -> Pair {
        Pair(rows.map(|rows| self.amounts.of(rows)))
    }

    fn effort(&self) -> Effort {
        Effort::thorough(self.sides.iter().map(|side| side.rows.len()).sum())
    }

    fn shares(&self) -> Result<Shares> {
        let Self { table, amounts, sides, .. } = self;
        let mut all = self.pair(sides.each_ref().map(|side| &side.rows[..]));
        for (side, sum) in sides.iter().zip(&mut all.0).rev() {
            sum.base = if amounts.is_over_time() { side.time(table) } else { sum.base };
            if sum.base <= 0.0 {
                return Err(Error::of(ErrorKind::TooFewEvents, wording::lack_of_base(self, side))
                    .with_remedy("Choose another span, or more rows."));
            }
        }
        let per = if table.clock == Clock::Unitless { 1.0 } else { DAY };
        Ok(Shares { all, per: amounts.is_over_time().then_some(per) })
    }

    fn breakdown(&self, shares: &Shares, column: usize) -> Breakdown {
        let column = &self.table.columns[column];
        let mut labels = vec![(Pair::default(), [false; 2]); column.own_labels()];
        let ids = &column.ids[..];
        for side in 0..2 {
            for &row in &self.sides[side].rows {
                let (Pair(sums), is_seen) = &mut labels[ids[row as usize] as usize];
                let sum = Sum { amount: self.amounts.amount(row), base: self.amounts.base(row) };
                sums[side] = sums[side] + sum;
                is_seen[side] |= sum != Sum::default();
            }
        }
        let group = |seen: [bool; 2]| {
            let own = || labels.iter().filter(|label| label.1 == seen);
            let contribution = own().fold(0.0, |sum, label| sum + shares.contribution(label.0));
            LabelGroup { labels: own().count(), contribution }
        };
        let splits = labels.iter().filter_map(|label| shares.split(label.0));
        let mut listed: Vec<(usize, f64)> = (0..labels.len())
            .filter(|&label| labels[label].1 != [false; 2])
            .map(|label| (label, shares.contribution(labels[label].0)))
            .collect();
        listed.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let shift = |(label, contribution): (usize, f64)| {
            let [before, after] = shares.values(labels[label].0);
            LabelShift { label: column.labels[label].clone(), before, after, contribution }
        };
        Breakdown {
            column: column.name.into(),
            labels: listed.into_iter().take(MOST_LABELS).map(shift).collect(),
            split: splits.reduce(|a, b| Split { mix: a.mix + b.mix, within: a.within + b.within }),
            new: group([false, true]),
            lost: group([true, false]),
            repeated: group([true, true]),
            summary: String::new(),
        }
    }

    /// The combinations with a ratio of their own, and whether the two sides differ by more than their scatter.
    fn search(&self, shares: &Shares, columns: &[Breakdown]) -> (Vec<Terms>, bool) {
        let Self { table, amounts, .. } = self;
        let least_mix = LEAST_MIX * shares.contribution(shares.all).abs();
        let mut found = Vec::new();
        if columns.iter().filter_map(|column| column.split).any(|split| split.mix.abs() > least_mix) {
            found = self.shifts_in_the_mix(shares, least_mix);
        }
        let left = |side: &Side| Side { rows: self.without(&side.rows, &found).into(), spans: side.spans.clone() };
        let left = (!found.is_empty()).then(|| self.sides.each_ref().map(left));
        let mut is_clear = !found.is_empty();
        // Gains and losses each have ratios, and their sum has none.
        for part in amounts.parts() {
            let comparison = Comparison::new(table, &part, left.as_ref().unwrap_or(&self.sides).each_ref());
            is_clear |= comparison.is_clear();
            found.extend(comparison.drivers(self.effort()).list.into_iter().map(|driver| driver.terms));
        }
        (found, is_clear)
    }

    /// The combinations whose weight moved, and with it the level, more than their own level did.
    fn shifts_in_the_mix(&self, shares: &Shares, least: f64) -> Vec<Terms> {
        let Self { table, amounts, sides, .. } = self;
        let bases = (0..table.times.len() as u32).map(|row| amounts.base(row).max(0.0)).collect();
        let measure = match &amounts.measure {
            Measure::Ratio(_, under) => Measure::Sum(under.clone()),
            _ => Measure::Events,
        };
        let bases = Amounts::new(measure, Some(bases), None);
        let parts = amounts.parts();
        let levels = Comparison::new(table, &parts[0], sides.each_ref());
        let matters = |terms: &Terms| {
            let split = shares.split(self.own(terms, &[])[0]);
            split.is_some_and(|Split { mix, within }| mix.abs() > least.max(within.abs())) && levels.lies_apart(terms)
        };
        let moved = Comparison::new(table, &bases, sides.each_ref()).drivers(self.effort()).list;
        moved.into_iter().map(|driver| driver.terms).filter(matters).collect()
    }

    /// Some rows without those of some combinations.
    fn without<'r>(&self, rows: &'r [u32], found: &[Terms]) -> Cow<'r, [u32]> {
        found.iter().fold(rows.into(), |rows, terms| self.table.lacking(&rows, terms).into())
    }

    /// The sums of the rows that have some labels: of all, and of those that no `earlier` combination has.
    fn own(&self, terms: &Terms, earlier: &[Terms]) -> [Pair; 2] {
        let all = self.sides.each_ref().map(|side| self.table.having(&side.rows, terms));
        let own = all.each_ref().map(|rows| self.without(rows, earlier));
        [self.pair([&all[0], &all[1]]), self.pair([&own[0], &own[1]])]
    }

    /// Those that matter, the strongest first. A row counts for the first that has it.
    fn drivers(&self, shares: &Shares, found: Vec<Terms>) -> Vec<Driver> {
        let sized = |(place, terms)| (shares.contribution(self.own(terms, &found[..place])[1]), terms);
        let mut sized: Vec<(f64, &Terms)> = found.par_iter().enumerate().map(sized).collect();
        sized.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        let rest = shares.contribution(shares.all) - sized.iter().map(|found| found.0).sum::<f64>();
        sized.retain(|found| found.0.abs() > LEAST_PART * rest.abs());
        let named: Vec<Terms> = sized.into_iter().map(|found| found.1.clone()).collect();
        let driver = |(place, terms): (usize, &Terms)| {
            let [whole, own] = self.own(terms, &named[..place]);
            let [before, after] = shares.values(whole);
            Driver {
                labels: terms.iter().map(|&term| label(self.table, term)).collect(),
                before,
                after,
                contribution: shares.contribution(own),
                split: shares.split(own),
                weights: shares.per.is_none().then(|| shares.weights(whole)),
                overlaps: own.0 != whole.0,
                summary: String::new(),
            }
        };
        // One that the stronger ones cover has no rows left.
        named.par_iter().enumerate().map(driver).filter(|driver| driver.contribution != 0.0).collect()
    }

    /// The contribution of the rows that promptly repeat an earlier one, if the log has many such.
    fn repeats(&self, shares: &Shares) -> Option<f64> {
        let is_of_rows = self.amounts.measure == Measure::Events && self.table.counts.is_none();
        let firsts = is_of_rows.then(|| without_repeats(self.table))??;
        let firsts = Amounts::new(Measure::Events, Some(firsts.into()), None);
        let firsts = Pair(self.sides.each_ref().map(|side| firsts.of(&side.rows)));
        Some(shares.contribution(shares.all) - shares.contribution(firsts))
    }
}
