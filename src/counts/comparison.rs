//! Two sets of rows side by side, and how far chance alone would set a part of them apart from the rest.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::measure::{Amounts, Measure, Sum};
use super::table::{Span, Table, Term, kept, length};
use crate::math::segmentation::poisson_gain;
use crate::math::stats::{mean, quantile, surprise_exceeded};
use crate::text::WEEK;

/// More rows than this on a side are sampled evenly.
const MOST_ROWS: usize = 100_000;
/// How rows scatter is judged from so many.
const SAMPLE: usize = 20_000;
/// Each side's time is cut into so many pieces, to see how steadily a difference holds.
const PIECES: usize = 20;
/// In nats. What a part must gain beyond the log of the number of parts that were tried.
const LEAST_GAIN: f64 = 3.0;
/// A dispersion from a few dozen labels or pieces is often too low by this factor.
const UNSURE: f64 = 1.3;
/// A label's share differs enough to be told if it is this many times as large on one side.
const LEAST_RATIO: f64 = 1.15;
/// The chance that two sides which are alike show any label as standing out.
const FALSE_STANDOUTS: f64 = 0.05;

/// A measure before and after.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pair(pub [Sum; 2]);

impl Pair {
    /// After over before. Each side is given half an event's `unit`, so that it is neither 0 nor infinite.
    pub fn log_ratio(self, unit: f64) -> f64 {
        let [before, after] = self.0;
        let half = unit / (before.base + after.base).max(1e-300);
        ((after.value() + half) / (before.value() + half)).ln()
    }

    /// The amount after, less what the value before would have given.
    pub fn excess(self) -> f64 {
        self.0[1].amount - self.0[0].value() * self.0[1].base
    }

    /// The log-likelihood that the move gains.
    pub fn gain(self) -> f64 {
        self.0[0].gain(self.0[1])
    }

    pub fn total(self) -> f64 {
        self.0[0].amount + self.0[1].amount
    }

    /// What is left without a `part`. Time is not divided among rows.
    pub fn without(self, part: Self, amounts: &Amounts) -> Self {
        Self([0, 1].map(|side| {
            let rest = self.0[side] - part.0[side];
            Sum {
                amount: rest.amount.max(0.0),
                base: if amounts.is_over_time() { self.0[side].base } else { rest.base },
            }
        }))
    }

    /// The log-likelihood gained by a ratio for each of two pairs, over one for both. Given a pair's total, its
    /// amount after is binomial, and the common ratio is Mantel and Haenszel's.
    pub fn gain_apart(self, other: Self) -> f64 {
        let is_seen = |pair: &Self| pair.0[0].base > 0.0 && pair.0[1].base > 0.0;
        if !is_seen(&self) || !is_seen(&other) {
            return 0.0;
        }
        let weighted = |side: usize| {
            let of = |Self(sums): Self| sums[side].amount * sums[1 - side].base / (sums[0].base + sums[1].base);
            of(self) + of(other)
        };
        let odds = [weighted(0), weighted(1)];
        let deviance = |pair: Self| {
            let weights = [0, 1].map(|side| odds[side] * pair.0[side].base);
            let scale = pair.total() / (weights[0] + weights[1]).max(1e-300);
            (0..2).map(|side| poisson_gain(pair.0[side].amount, scale * weights[side])).sum::<f64>()
        };
        deviance(self) + deviance(other)
    }
}

/// Some rows in time order, and the spans that they were taken from.
#[derive(Debug, Clone)]
pub(crate) struct Side {
    pub rows: Vec<u32>,
    pub spans: Vec<Span>,
}

impl Side {
    /// Those of the `rows` that lie in some spans, which must not overlap.
    pub fn new(table: &Table, rows: &[u32], spans: &[Span]) -> Self {
        let mut spans = spans.to_vec();
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Self { rows: spans.iter().flat_map(|&span| table.within(rows, span)).copied().collect(), spans }
    }

    /// A sample of the rows, and by their places in it the two sides of each of so many `groups`: the other groups' rows,
    /// and its own. A row with a higher number is in none.
    pub fn each_against_the_rest(group_of: &[u8], groups: usize, period: Span) -> (Vec<u32>, Vec<[Self; 2]>) {
        let mut sizes = [0; 256];
        group_of.iter().for_each(|&group| sizes[usize::from(group)] += 1);
        let all: usize = sizes[..groups].iter().sum();
        let strides: Vec<[u32; 2]> = sizes[..groups].iter().map(|&own| [all - own, own].map(stride)).collect();
        let least = strides.iter().map(|strides| strides[0]).min().unwrap_or(1);
        let most: Vec<u32> = strides.iter().map(|strides| u32::MAX / strides[1].min(least)).collect();
        let is_wanted =
            |&row: &u32| most.get(usize::from(group_of[row as usize])).is_some_and(|&most| lot(row) <= most);
        let rows: Vec<u32> = (0..group_of.len() as u32).filter(is_wanted).collect();
        let side = |group: usize, side: usize| {
            let most = u32::MAX / strides[group][side];
            let has = |row: u32| (usize::from(group_of[row as usize]) == group) == (side == 1) && lot(row) <= most;
            Self {
                rows: (0..).zip(&rows).filter_map(|(place, &row)| has(row).then_some(place)).collect(),
                spans: vec![period],
            }
        };
        let sides = (0..groups).into_par_iter().map(|group| [side(group, 0), side(group, 1)]).collect();
        (rows, sides)
    }

    /// The time that was observed.
    pub fn time(&self, table: &Table) -> f64 {
        self.spans.iter().map(|&span| table.observed(span)).sum()
    }

    /// The spans of each piece. A few spans are cut alike, so that the same hours of each lie in one piece.
    fn pieces(&self) -> impl Iterator<Item = (usize, Span)> {
        let (count, cuts) = (self.spans.len(), if self.spans.len() < PIECES { PIECES } else { 1 });
        self.spans.iter().enumerate().flat_map(move |(place, &span)| {
            // Pieces of whole weeks keep the rhythm out of the scatter.
            let piece = length(span) / cuts as f64;
            let piece = if length(span) >= 8.0 * WEEK { (piece / WEEK).ceil() * WEEK } else { piece };
            let edge = move |cut: usize| if cut == cuts { span[1] } else { span[1].min(span[0] + piece * cut as f64) };
            (0..cuts).map(move |cut| (if cuts > 1 { cut } else { place * PIECES / count }, [edge(cut), edge(cut + 1)]))
        })
    }
}

/// One in so many of a side's rows is looked at.
fn stride(rows: usize) -> u32 {
    rows.div_ceil(MOST_ROWS).max(1) as u32
}

/// The rows with the lowest are sampled. They may repeat in a fixed order, which a plain stride would fall in step with.
fn lot(row: u32) -> u32 {
    row.wrapping_mul(0x9E37_79B1)
}

/// Rows before, and rows after.
pub(super) type Sides = [Vec<u32>; 2];

/// Some rows' sums, and the amount among them that varies as one event does.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    pub sums: Pair,
    pub unit: f64,
}

/// The sums of each side, and over both the amounts squared, times the bases, and the bases squared.
#[derive(Clone, Copy, Default)]
struct Moments([Sum; 2], [f64; 3]);

impl Moments {
    fn with(self, other: Self) -> Self {
        Self([0, 1].map(|side| self.0[side] + other.0[side]), [0, 1, 2].map(|place| self.1[place] + other.1[place]))
    }
}

/// A label whose ratio is clearly not that of the other rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Standout {
    pub term: Term,

    /// Its part of each side's amount.
    pub shares: [f64; 2],
    /// In nats.
    pub surprise: f64,
}

pub(crate) struct Comparison<'a> {
    pub(super) table: &'a Table<'a>,
    /// None is negative.
    pub(super) amounts: &'a Amounts<'a>,
    sides: [&'a Side; 2],
    /// The rows that are looked at.
    pub(super) sample: Sides,
    /// Each side's rows over those of its sample.
    strides: [f64; 2],
    /// Where only the rows with no amount were sampled, how many of them each stands for. Otherwise 1.
    empty_strides: [f64; 2],
    /// The time of each side, less what sampling took out.
    times: [f64; 2],
    /// The amount that varies as one event does.
    pub(super) unit: f64,
    /// Whether each row is one draw, such as an order, so that a large amount is a large piece of chance.
    is_lumpy: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(table: &'a Table<'a>, amounts: &'a Amounts<'a>, sides: [&'a Side; 2]) -> Self {
        let (mut strides, mut empty_strides) = ([1.0; 2], [1.0; 2]);
        let sample: Sides = [0, 1].map(|side| {
            let rows = &sides[side].rows;
            let stride = stride(rows.len());
            // Rare failures are all that a share is known by, so none is left out.
            let are_rare = rows.iter().filter(|&&row| amounts.amount(row) != 0.0).nth(MOST_ROWS / 2).is_none();
            (if are_rare { &mut empty_strides } else { &mut strides })[side] = f64::from(stride);
            let most = u32::MAX / stride;
            kept(rows, |row| lot(row) <= most || are_rare && amounts.amount(row) != 0.0)
        });
        let times = [0, 1].map(|side| sides[side].time(table) / strides[side]);
        let mut comparison =
            Self { table, amounts, sides, sample, strides, empty_strides, times, unit: 1.0, is_lumpy: false };
        if !amounts.is_count && !matches!(amounts.measure, Measure::Share(_)) {
            let of_totals = comparison.unit_of_totals();
            comparison.is_lumpy = of_totals.is_none();
            comparison.unit = of_totals.or_else(|| comparison.unit_of_rows()).unwrap_or(1.0);
        }
        comparison
    }

    #[inline(always)]
    fn sum(&self, row: u32) -> Sum {
        Sum { amount: self.amounts.amount(row), base: self.amounts.base(row) }
    }

    /// What a row of a side's sample stands for.
    #[inline(always)]
    fn drawn(&self, side: usize, row: u32) -> Sum {
        let Sum { amount, base } = self.sum(row);
        Sum { amount, base: base * if amount == 0.0 { self.empty_strides[side] } else { 1.0 } }
    }

    /// Where rows are totals, one for each combination at each step of the clock: their scatter from step to step.
    fn unit_of_totals(&self) -> Option<f64> {
        let rows = &self.sides.iter().max_by_key(|side| side.rows.len())?.rows;
        let rows = &rows[..rows.len().min(SAMPLE)];
        let labels = |row: u32| self.table.driving().map(|(_, column)| column.ids[row as usize]).collect::<Vec<_>>();
        let steps: HashSet<u64> = rows.iter().map(|&row| self.table.time(row).to_bits()).collect();
        if 2 * steps.len() > rows.len() {
            return None;
        }
        let (mut last, mut squares, mut twice) = (HashMap::default(), Vec::new(), 0);
        for &row in rows {
            let Some(earlier) = last.insert(labels(row), row) else { continue };
            twice += usize::from(self.table.time(earlier) == self.table.time(row));
            let time = Sum { amount: 0.0, base: f64::from(self.amounts.is_over_time()) };
            let [a, b] = [earlier, row].map(|row| self.sum(row) + time);
            squares.extend((a.base > 0.0 && b.base > 0.0 && a.amount + b.amount > 0.0).then(|| 2.0 * a.gain(b)));
        }
        let is_totals = 100 * twice <= rows.len() && 5 * rows.len() >= steps.len() * last.len();
        is_totals.then(|| capped_mean(squares)).filter(|&unit| unit > 0.0)
    }

    /// The variance of a sum over its mean, if its rows come independently. The largest are left to their labels.
    fn unit_of_rows(&self) -> Option<f64> {
        let rows = self.sides.iter().flat_map(|side| side.rows.iter().step_by(side.rows.len().div_ceil(SAMPLE).max(1)));
        let sums: Vec<Sum> = rows.map(|&row| self.sum(row)).collect();
        let all = sums.iter().fold(Sum::default(), |all, &sum| all + sum);
        let residuals = || sums.iter().map(|sum| (sum.amount - all.value() * sum.base).abs());
        let most = quantile(residuals().filter(|&residual| residual > 0.0), 0.99);
        let squares: f64 = residuals().map(|residual| residual.min(most).powi(2)).sum();
        Some(squares / all.amount).filter(|unit| unit.is_normal())
    }

    #[inline(always)]
    fn add(&self, moments: &mut Moments, side: usize, row: u32) {
        let sum = self.drawn(side, row);
        moments.0[side] = moments.0[side] + sum;
        if self.is_lumpy {
            let products = [sum.amount * sum.amount, sum.amount * sum.base, sum.base * sum.base];
            moments.1 = [0, 1, 2].map(|place| moments.1[place] + products[place]);
        }
    }

    fn tallied(&self, Moments(sums, [squares, products, bases]): Moments) -> Tally {
        let both = sums[0] + sums[1];
        let value = both.value();
        let unit = match self.amounts.measure {
            // A share varies less as it nears the whole.
            Measure::Share(_) => self.unit * (1.0 - both.amount / (both.base + 2.0 * self.unit)),
            _ => self.unit.max((squares - 2.0 * value * products + value * value * bases) / both.amount.max(1e-300)),
        };
        let base = |side: usize| if self.amounts.is_over_time() { self.times[side] } else { sums[side].base };
        Tally { sums: Pair([0, 1].map(|side| Sum { amount: sums[side].amount, base: base(side) })), unit }
    }

    pub(super) fn having(&self, sides: &Sides, terms: &[Term]) -> Sides {
        sides.each_ref().map(|rows| self.table.having(rows, terms))
    }

    /// The rows that have some labels, and the others.
    pub(super) fn parted(&self, sides: &Sides, terms: &[Term]) -> [Sides; 2] {
        [self.having(sides, terms), sides.each_ref().map(|rows| self.table.lacking(rows, terms))]
    }

    pub(super) fn tally(&self, sides: &Sides) -> Tally {
        let mut moments = Moments::default();
        (0..2).for_each(|side| sides[side].iter().for_each(|&row| self.add(&mut moments, side, row)));
        self.tallied(moments)
    }

    /// Each label of a column that some of these rows have.
    pub(super) fn by_label(&self, sides: &Sides, column: usize) -> Vec<(u32, Tally)> {
        let column = &self.table.columns[column];
        let mut places = vec![0_u32; column.labels.len()];
        let mut labels: Vec<(u32, Moments)> = Vec::new();
        let ids = &column.ids[..];
        for (side, rows) in sides.iter().enumerate() {
            for &row in rows {
                let label = ids[row as usize];
                let place = &mut places[label as usize];
                if *place == 0 {
                    labels.push((label, Moments::default()));
                    *place = labels.len() as u32;
                }
                self.add(&mut labels[*place as usize - 1].1, side, row);
            }
        }
        for (label, &[first, last]) in (column.own_labels() as u32..).zip(&column.joined) {
            let parts = places[first as usize..=last as usize].iter().map(|&place| (place as usize).checked_sub(1));
            // With an empty end it is a narrower range over again.
            if parts.clone().next().flatten().and(parts.clone().next_back().flatten()).is_some() {
                let joint = parts.flatten().fold(Moments::default(), |joint, place| joint.with(labels[place].1));
                labels.push((label, joint));
            }
        }
        labels.into_iter().map(|(label, moments)| (label, self.tallied(moments))).collect()
    }

    /// The sums of some rows in each piece of time.
    pub(super) fn in_pieces(&self, sides: &Sides) -> [Pair; PIECES] {
        let mut pieces = [Pair::default(); PIECES];
        for (side, rows) in sides.iter().enumerate() {
            for (piece, span) in self.sides[side].pieces() {
                let time = if self.amounts.is_over_time() { self.table.observed(span) } else { 0.0 };
                let rows = self.table.within(rows, span).iter();
                let start = pieces[piece].0[side] + Sum { amount: 0.0, base: time / self.strides[side] };
                pieces[piece].0[side] = rows.fold(start, |sum, &row| sum + self.drawn(side, row));
            }
        }
        pieces
    }

    /// The variance of a part's sums over their mean, by how its ratio varies from piece to piece beside that of
    /// the `rest`. Rows that come in bursts show here, and what happened in a piece or two does not.
    pub(super) fn dispersion_in_time(&self, part: &[Pair], rest: Option<&[Pair]>) -> f64 {
        let is_seen = |Pair(sums): Pair| sums.iter().all(|sum| sum.base > 0.0) && Pair(sums).total() > 0.0;
        let variance = |Pair(sums): Pair| sums.iter().map(|sum| 1.0 / (sum.amount + self.unit / 2.0)).sum::<f64>();
        let piece = |(place, &own): (usize, &Pair)| {
            let both = [Some(own), rest.map(|rest| rest[place])].into_iter().flatten();
            let ratio = both.clone().map(|pair| pair.log_ratio(self.unit)).reduce(|own, rest| own - rest)?;
            both.clone().all(is_seen).then(|| (ratio, both.map(variance).sum()))
        };
        let pieces: Vec<(f64, f64)> = part.iter().enumerate().filter_map(piece).collect();
        if pieces.len() < 4 {
            return 0.0;
        }
        let middle = quantile(pieces.iter().map(|piece| piece.0), 0.5);
        capped_mean(pieces.iter().map(|(ratio, variance)| (ratio - middle).powi(2) / variance).collect())
    }

    /// The variance over the mean to judge some rows by. What a `dispersion` has beyond chance is known only roughly.
    pub(super) fn cautious(&self, dispersion: f64, rows: Tally) -> f64 {
        rows.unit + UNSURE * (dispersion - rows.unit).max(0.0)
    }

    /// The sums of all the rows, and their variance over their mean.
    fn overall(&self) -> (Pair, f64) {
        let Tally { sums, unit } = self.tally(&self.sample);
        (sums, self.dispersion_in_time(&self.in_pieces(&self.sample), None).max(unit))
    }

    /// Whether the two sides differ by more than chance and their own scatter would give.
    pub fn is_clear(&self) -> bool {
        let (sums, dispersion) = self.overall();
        2.0 * sums.gain() > surprise_exceeded(0.01).powi(2) * dispersion
    }

    /// Whether the level of the rows with some labels is clearly not that of the others, over both sides.
    pub(super) fn lies_apart(&self, terms: &[Term]) -> bool {
        let [own, rest] = self.parted(&self.sample, terms).map(|rows| self.tally(&rows));
        let level = |tally: Tally| tally.sums.0[0] + tally.sums.0[1];
        level(own).gain(level(rest)) > bar(10.0) * own.unit.max(rest.unit)
    }

    /// The labels that have a clearly larger share of one side than of the other, the clearest first.
    pub fn standouts(&self) -> Vec<Standout> {
        let all = self.tally(&self.sample).sums;
        let totals = self.sides.map(|side| self.amounts.of(&side.rows).amount);
        let all_in_pieces = self.in_pieces(&self.sample);
        let columns: Vec<usize> = self.table.driving().map(|(column, _)| column).collect();
        let columns: Vec<_> = columns.par_iter().map(|&column| (column, self.by_label(&self.sample, column))).collect();
        let is_tried = |tally: &Tally| tally.sums.total() >= 5.0 * self.unit;
        let tried = columns.iter().flat_map(|all| &all.1).filter(|label| is_tried(&label.1)).count().max(1);
        let bar = surprise_exceeded(FALSE_STANDOUTS / 2.0 / tried as f64).powi(2) / 2.0;
        let of_column = |(column, labels): &(usize, Vec<(u32, Tally)>)| {
            let is_own = |label: u32| self.table.columns[*column].joins(label).is_none();
            let mut found: HashMap<u32, (Tally, f64, Sides)> = HashMap::default();
            for &(label, tally) in labels.iter().filter(|label| is_tried(&label.1) && is_own(label.0)) {
                let gain = tally.sums.gain_apart(all.without(tally.sums, self.amounts));
                found.extend((gain / tally.unit >= bar).then(|| (label, (tally, gain, Sides::default()))));
            }
            for (side, rows) in self.sample.iter().enumerate() {
                for &row in rows {
                    let label = found.get_mut(&self.table.columns[*column].ids[row as usize]);
                    label.into_iter().for_each(|label| label.2[side].push(row));
                }
            }
            let ids = &self.table.columns[*column].ids;
            let mut exact = vec![[0.0; 2]; self.table.columns[*column].labels.len()];
            for side in (0..2).filter(|_| !found.is_empty()) {
                let rows = self.sides[side].rows.iter();
                rows.for_each(|&row| exact[ids[row as usize] as usize][side] += self.amounts.amount(row));
            }
            let standout = |(label, (tally, gain, rows)): (u32, (Tally, f64, Sides))| {
                let own = self.in_pieces(&rows);
                let rest: Vec<Pair> =
                    all_in_pieces.iter().zip(own).map(|(all, own)| all.without(own, self.amounts)).collect();
                let surprise = gain / self.cautious(self.dispersion_in_time(&own, Some(&rest)), tally);
                let amounts = exact[label as usize];
                let shares = [0, 1].map(|side| amounts[side] / totals[side]);
                let is_large = shares[0].max(shares[1]) >= LEAST_RATIO * shares[0].min(shares[1]);
                (surprise >= bar && is_large).then_some(Standout { term: (*column, label), shares, surprise })
            };
            found.into_iter().filter_map(standout).collect::<Vec<_>>()
        };
        let mut found: Vec<Standout> = columns.par_iter().flat_map_iter(of_column).collect();
        found.sort_by(|a, b| b.surprise.total_cmp(&a.surprise).then(a.term.cmp(&b.term)));
        found
    }
}

/// In nats, the gain that the best of so many parts seldom reaches by chance.
pub(super) fn bar(tried: f64) -> f64 {
    tried.max(1.0).ln() + LEAST_GAIN
}

/// The mean of chi-squared values, of which the largest tenth may be more than chance. 0 if there are none.
pub(super) fn capped_mean(mut squares: Vec<f64>) -> f64 {
    squares.sort_by(f64::total_cmp);
    let Some(&most) = squares.get((squares.len() * 9 / 10).saturating_sub(1)) else { return 0.0 };
    squares.iter_mut().for_each(|square| *square = square.min(most));
    // The cap takes a sixth off.
    1.2 * mean(&squares)
}
