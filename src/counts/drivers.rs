//! Who is behind a difference between two sets of rows: the few combinations of labels with a ratio of their own.

use super::measure::{Amounts, Sum};
use super::table::{Span, Table, Term, Terms};
use crate::math::segmentation::poisson_gain;

const MOST_DRIVERS: usize = 8;
const MOST_TERMS: usize = 3;
/// The best combinations of each length that are tried with one more label.
const BEAM: usize = 6;
/// More rows than this on a side are sampled evenly.
const MOST_ROWS: usize = 200_000;
/// In nats. What a driver must gain beyond the log of the number of combinations that were tried.
const LEAST_GAIN: f64 = 4.0;

/// A measure before and after.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Pair(pub [Sum; 2]);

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

    fn total(self) -> f64 {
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

#[derive(Debug, Clone)]
pub(super) struct Driver {
    pub terms: Terms,
    /// Of its rows that no earlier driver has.
    pub sums: Pair,
}

#[derive(Debug, Clone)]
pub(super) struct Drivers {
    /// The clearest first.
    pub list: Vec<Driver>,
    pub rest: Pair,
    /// The scatter among the labels that are left.
    pub dispersion: f64,
}

struct Search<'a> {
    table: &'a Table<'a>,
    amounts: &'a Amounts<'a>,
    /// The time of each side, less what sampling took out.
    times: [f64; 2],
    unit: f64,
}

type Sides = [Vec<u32>; 2];

impl Drivers {
    /// Among the `rows` in some spans before and some after. `unit` is the amount that varies as one event does.
    ///
    /// The combination that gains most from a ratio of its own is taken out, for as long as that gain is large beside
    /// the scatter that is left.
    pub fn find(table: &Table, amounts: &Amounts, rows: &[u32], spans: [&[Span]; 2], unit: f64) -> Self {
        let mut times = [0.0; 2];
        let mut sides = [0, 1].map(|side| {
            let parts = || spans[side].iter().map(|&span| table.within(rows, span));
            let stride = parts().map(<[u32]>::len).sum::<usize>().div_ceil(MOST_ROWS).max(1);
            times[side] = spans[side].iter().map(|&span| table.observed(span)).sum::<f64>() / stride as f64;
            // Rows may repeat in a fixed order, which a plain stride would fall in step with.
            let is_drawn =
                |row: &u32| stride == 1 || ((row.wrapping_mul(0x9E37_79B1) >> 8) as usize).is_multiple_of(stride);
            parts().flatten().copied().filter(is_drawn).collect::<Vec<u32>>()
        });
        let search = Search { table, amounts, times, unit };
        let mut drivers = Self { list: Vec::new(), rest: search.pair(&sides), dispersion: unit };
        while drivers.list.len() < MOST_DRIVERS {
            let Some((driver, tried)) = search.best(&sides, drivers.rest) else { break };
            let left = sides
                .each_ref()
                .map(|rows| rows.iter().copied().filter(|&row| !table.has(row, &driver.terms)).collect());
            let rest = search.pair(&left);
            let dispersion = search.dispersion(&left, rest, &driver.terms);
            if driver.sums.gain_apart(rest) / dispersion < tried.ln() + LEAST_GAIN {
                break;
            }
            drivers.list.push(driver);
            (sides, drivers.rest, drivers.dispersion) = (left, rest, dispersion);
        }
        drivers
    }
}

impl Search<'_> {
    fn timed(&self, sums: [Sum; 2]) -> Pair {
        let base = |side: usize| if self.amounts.is_over_time() { self.times[side] } else { sums[side].base };
        Pair([0, 1].map(|side| Sum { amount: sums[side].amount, base: base(side) }))
    }

    fn pair(&self, sides: &Sides) -> Pair {
        self.timed(sides.each_ref().map(|rows| self.amounts.of(rows)))
    }

    /// Each label of a column that some of these rows have.
    fn by_label(&self, sides: &Sides, column: usize) -> Vec<(u32, Pair)> {
        let column = &self.table.columns[column];
        let mut sums = vec![[Sum::default(); 2]; column.labels.len()];
        for (side, rows) in sides.iter().enumerate() {
            for &row in rows {
                let sum = &mut sums[column.ids[row as usize] as usize][side];
                *sum = *sum + Sum { amount: self.amounts.amount(row), base: self.amounts.base(row) };
            }
        }
        (0..)
            .zip(sums)
            .filter(|label| label.1 != [Sum::default(); 2])
            .map(|(label, sums)| (label, self.timed(sums)))
            .collect()
    }

    /// The best combination by a beam search, and about how many of its length there are.
    fn best(&self, sides: &Sides, all: Pair) -> Option<(Driver, f64)> {
        let scatter = self.dispersion(sides, all, &[]).min(all.gain().max(self.unit));
        let mut best: Option<(Driver, f64, f64)> = None;
        let mut beam: Vec<(Terms, f64)> = vec![(Vec::new(), 1.0)];
        for _ in 0..MOST_TERMS {
            let mut longer: Vec<(Driver, f64, f64)> = Vec::new();
            for (terms, tried) in &beam {
                let own: Sides = sides
                    .each_ref()
                    .map(|rows| rows.iter().copied().filter(|&row| self.table.has(row, terms)).collect());
                let columns = (0..self.table.columns.len()).filter(|&column| terms.iter().all(|term| term.0 != column));
                let labels: Vec<_> =
                    columns.map(|column| (column, self.by_label(&own, column))).filter(|all| all.1.len() > 1).collect();
                let tried = tried * labels.iter().map(|all| all.1.len()).sum::<usize>() as f64;
                for (column, (label, sums)) in
                    labels.iter().flat_map(|(column, all)| all.iter().map(|&one| (*column, one)))
                {
                    let rest = all.without(sums, self.amounts);
                    let score = sums.gain_apart(rest) - scatter.sqrt() * self.unit.sqrt() * tried.ln();
                    let is_wanted = longer.len() < BEAM || score > longer[BEAM - 1].2;
                    // Of a combination and the rest, it is the one that moved which is the driver.
                    if is_wanted && sums.log_ratio(self.unit).abs() > rest.log_ratio(self.unit).abs() {
                        let mut terms: Terms = terms.iter().copied().chain([(column, label)]).collect();
                        terms.sort();
                        if longer.iter().all(|other| other.0.terms != terms) {
                            longer.insert(
                                longer.partition_point(|other| other.2 >= score),
                                (Driver { terms, sums }, tried, score),
                            );
                            longer.truncate(BEAM);
                        }
                    }
                }
            }
            beam = longer.iter().map(|found| (found.0.terms.clone(), found.1)).collect();
            let first = longer.into_iter().next();
            best = best
                .into_iter()
                .chain(first)
                .reduce(|shorter, longer| if longer.2 > shorter.2 { longer } else { shorter });
        }
        best.map(|(driver, tried, _)| (driver, tried))
    }

    /// How far the labels' ratios lie from the common one, beside chance: over all columns, or in one of those of
    /// `terms` if that is more. The largest tenth are capped, since they may be drivers too.
    fn dispersion(&self, sides: &Sides, all: Pair, terms: &[Term]) -> f64 {
        let of_column = |column: usize| {
            let labels = self.by_label(sides, column);
            let labels = labels.iter().filter(|label| label.1.total() >= 3.0 * self.unit);
            let mut squares: Vec<f64> =
                labels.map(|&(_, sums)| 2.0 * sums.gain_apart(all.without(sums, self.amounts))).collect();
            squares.sort_by(f64::total_cmp);
            let most = squares.get((squares.len() * 9 / 10).saturating_sub(1)).copied().unwrap_or(0.0);
            (
                squares.iter().map(|square| square.min(most)).sum::<f64>(),
                if squares.len() > 1 { squares.len() as f64 } else { 0.0 },
            )
        };
        let columns: Vec<(f64, f64)> = (0..self.table.columns.len()).map(of_column).collect();
        let pooled =
            columns.iter().map(|sums| sums.0).sum::<f64>() / columns.iter().map(|sums| sums.1).sum::<f64>().max(1.0);
        let own =
            terms.iter().map(|term| columns[term.0]).map(|(squares, count)| (squares + 4.0 * pooled) / (count + 4.0));
        (1.2 * own.fold(pooled, f64::max)).max(self.unit)
    }
}
