//! What is summed: one sum over time, or over another sum.

use std::borrow::Cow;
use std::ops::{Add, Sub};
use std::sync::OnceLock;

use super::repeats::without_repeats;
use super::table::{Span, Table};
use crate::math::segmentation::poisson_gain;
use crate::math::stats::running_totals;

/// What to measure of the rows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Measure {
    /// The events in a span of time.
    #[default]
    Events,
    /// The sum of a column of numbers in a span of time.
    Sum(String),
    /// The mean of a column of numbers.
    Mean(String),
    /// The share of the events that pass a test, such as `delay>=15`.
    Share(String),
    /// The sum of one column over the sum of another.
    Ratio(String, String),
}

/// A measure's numerator and denominator for some rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Sum {
    pub amount: f64,
    /// The time that was observed, or the sum of the rows' bases.
    pub base: f64,
}

impl Sum {
    /// 0 where there is no base.
    pub fn value(self) -> f64 {
        if self.base > 0.0 { self.amount / self.base } else { 0.0 }
    }

    /// The Poisson log-likelihood that two sums gain from a value each, over one value for both.
    pub fn gain(self, other: Self) -> f64 {
        let value = (self + other).value();
        poisson_gain(self.amount, value * self.base) + poisson_gain(other.amount, value * other.base)
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { amount: self.amount + other.amount, base: self.base + other.base }
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { amount: self.amount - other.amount, base: self.base - other.base }
    }
}

/// What each row of a table adds to a measure. A blank cell adds nothing to either sum.
pub(crate) struct Amounts<'a> {
    pub measure: Measure,
    /// `None` where each row adds one.
    amounts: Option<Cow<'a, [f64]>>,
    /// `None` where the measure is over time.
    bases: Option<Cow<'a, [f64]>>,
    /// Of a share with cells that cannot be tested, the bases of the others. Its moves are sought among those.
    pub(super) tested: Option<Cow<'a, [f64]>>,
    /// Whether the amounts count events, so that they vary at least as a Poisson count does.
    pub is_count: bool,
    /// Whether these are a measure's losses, so that it falls where they rise.
    pub is_negated: bool,
    totals: OnceLock<[Vec<f64>; 2]>,
}

impl<'a> Amounts<'a> {
    pub fn new(measure: Measure, amounts: Option<Cow<'a, [f64]>>, bases: Option<Cow<'a, [f64]>>) -> Self {
        let is_whole = amounts.as_ref().is_none_or(|amounts| amounts.iter().all(|amount| amount.fract() == 0.0));
        let is_count = measure == Measure::Events && is_whole;
        Self { measure, amounts, bases, tested: None, is_count, is_negated: false, totals: OnceLock::new() }
    }

    pub fn events(table: &'a Table) -> Self {
        Self::new(Measure::Events, table.counts.as_deref().map(Cow::from), None)
    }

    /// Those of some rows, for [`Table::only`].
    pub fn only(&self, rows: &[u32]) -> Amounts<'static> {
        let picked =
            |list: &Option<Cow<[f64]>>| list.as_ref().map(|list| rows.iter().map(|&row| list[row as usize]).collect());
        Amounts {
            tested: picked(&self.tested),
            ..Amounts::new(self.measure.clone(), picked(&self.amounts), picked(&self.bases))
        }
    }

    pub fn is_over_time(&self) -> bool {
        self.bases.is_none()
    }

    #[inline]
    pub fn amount(&self, row: u32) -> f64 {
        self.amounts.as_ref().map_or(1.0, |amounts| amounts[row as usize])
    }

    /// 0 where the measure is over time.
    #[inline]
    pub fn base(&self, row: u32) -> f64 {
        self.bases.as_ref().map_or(0.0, |bases| bases[row as usize])
    }

    /// The sums of some rows, with no time for a base.
    #[inline]
    pub fn of(&self, rows: &[u32]) -> Sum {
        match (rows, &self.amounts) {
            (_, None) if self.is_over_time() => Sum { amount: rows.len() as f64, base: 0.0 },
            (&[first, .., last], Some(_)) if rows.len() > 1000 && (last - first) as usize == rows.len() - 1 => {
                let lists = [&self.amounts, &self.bases];
                let totals = || lists.map(|list| running_totals(list.iter().flat_map(|list| list.iter().copied())));
                let part =
                    |totals: &Vec<f64>| totals.get(last as usize + 1).map_or(0.0, |to| to - totals[first as usize]);
                let [amount, base] = self.totals.get_or_init(totals).each_ref().map(part);
                Sum { amount, base }
            }
            _ => rows
                .iter()
                .fold(Sum::default(), |sum, &row| sum + Sum { amount: self.amount(row), base: self.base(row) }),
        }
    }

    /// The measure of those of some rows that lie in these spans.
    pub fn over(&self, table: &Table, rows: &[u32], spans: &[Span]) -> Sum {
        spans.iter().fold(Sum::default(), |sum, &span| {
            let time = if self.is_over_time() { table.observed(span) } else { 0.0 };
            sum + self.of(table.within(rows, span)) + Sum { amount: 0.0, base: time }
        })
    }

    /// A sum's gains and, if any amount is negative, its losses. A mean, a share or a ratio is counted from the
    /// nearer end of its range, so that a share of 99% is scanned by its rare failures.
    pub fn parts(&self) -> Vec<Amounts<'_>> {
        let bases = self.tested.as_deref().or(self.bases.as_deref());
        let like = |amounts| Amounts::new(self.measure.clone(), amounts, bases.map(Cow::from));
        let unchanged = || vec![like(self.amounts.as_deref().map(Cow::from))];
        let Some(amounts) = self.amounts.as_deref() else { return unchanged() };
        let Some(bases) = bases else {
            let part = |sign: f64| like(Some(amounts.iter().map(|amount| (sign * amount).max(0.0)).collect()));
            let has_losses = amounts.iter().any(|&amount| amount < 0.0);
            return if has_losses { vec![part(1.0), Amounts { is_negated: true, ..part(-1.0) }] } else { unchanged() };
        };
        let rows = || amounts.iter().zip(bases.iter());
        let values = rows().filter(|row| *row.1 > 0.0).map(|(amount, base)| amount / base);
        let [lowest, highest] = values.fold([0.0, f64::MIN], |[low, high], value| [value.min(low), value.max(high)]);
        let mean = amounts.iter().sum::<f64>() / bases.iter().sum::<f64>();
        let (end, way) = if highest - mean < (mean - lowest) / 2.0 { (highest, -1.0) } else { (lowest, 1.0) };
        let distances = rows().map(|(amount, base)| (way * (amount - end * base)).max(0.0));
        vec![Amounts { is_negated: way < 0.0, ..like(Some(distances.collect())) }]
    }

    /// The events without their prompt repeats, if these are plain events and many of them are repeats.
    pub fn declustered(&self, table: &Table) -> Option<Amounts<'static>> {
        let firsts = self.amounts.is_none().then(|| without_repeats(table)).flatten()?;
        Some(Amounts::new(Measure::Events, Some(firsts.into()), None))
    }
}
