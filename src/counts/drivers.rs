//! Who is behind a difference between two sets of rows: the few combinations of labels with a ratio of their own.

use rayon::prelude::*;

pub(super) use super::comparison::Pair;
use super::comparison::{Comparison, Side, Sides, Tally, bar, capped_mean};
use super::measure::Amounts;
use super::table::{Span, Table, Term, Terms};

const MOST_DRIVERS: usize = 8;
const MOST_TERMS: usize = 3;
/// A combination gives way to at most so many within it.
const MOST_PARTS: usize = 3;
/// They stood still if they went less than this part.
const STILL: f64 = 0.1;
/// Rows that stood still narrow a driver down only if they are this part of it.
const LEAST_STILL: f64 = 0.3;
/// In nats. The bar for a second look at one set of rows.
const CLEAR: f64 = 3.0;
/// Rows share in a driver's move if they went this part of its way.
const SHARED: f64 = 0.25;

/// How hard to search.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// How many of the best combinations of each length are tried with one more label.
    beam: usize,
    /// Drivers that are still to be found pass for scatter, so the search ends only when so many in a row have failed.
    patience: usize,
}

impl Effort {
    /// For each of many findings.
    pub const QUICK: Self = Self { beam: 6, patience: 3 };

    /// For one question about so many rows.
    pub fn thorough(rows: usize) -> Self {
        Self { beam: (1_500_000 / rows.max(1)).clamp(Self::QUICK.beam, 24), patience: 5 }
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
}

#[derive(Clone)]
struct Candidate {
    terms: Terms,
    tally: Tally,
    /// About how many combinations of its length there are.
    tried: f64,
    score: f64,
}

/// The rows that no driver has yet.
struct Left {
    rows: Sides,
    sums: Pair,
    /// For each column that may drive, its labels.
    labels: Vec<(usize, Vec<(u32, Tally)>)>,
}

impl Drivers {
    /// Among the `rows` in some spans before and some after. `unit` is the amount that varies as one event does.
    pub fn find(table: &Table, amounts: &Amounts, rows: &[u32], spans: [&[Span]; 2], unit: f64) -> Self {
        let sides = spans.map(|spans| Side::new(table, rows, spans));
        let mut comparison = Comparison::new(table, amounts, sides.each_ref());
        comparison.unit = unit;
        comparison.drivers(Effort::QUICK)
    }
}

impl Comparison<'_> {
    /// The combination that gains most from a ratio of its own is taken out, for as long as that gain is large beside
    /// the scatter that is left. As in Rosner's test for outliers, the last that passes vouches for those before it.
    pub(super) fn drivers(&self, Effort { beam, patience }: Effort) -> Drivers {
        let mut left = self.left(self.sample.clone(), &[]);
        let carrier = self.carrier(&left);
        let (mut taken, mut passed, mut dispersion) = (Vec::<Terms>::new(), 0, self.unit);
        while taken.len() < MOST_DRIVERS.min(passed + patience) {
            let Some(best) = self.best(&left, &[], left.sums, beam).filter(|best| best.score > bar(1.0)) else { break };
            let best = self.narrowed(best, &left);
            let [own, others] = self.parted(&left.rows, &best.terms);
            left = self.left(others, &[]);
            let among_labels = self.dispersion(&left, &best.terms);
            let in_time = self.dispersion_in_time(&self.in_pieces(&own), Some(&self.in_pieces(&left.rows)));
            let gain = best.tally.sums.gain_apart(left.sums);
            taken.push(best.terms);
            if gain / self.cautious(among_labels.max(in_time), best.tally) >= bar(best.tried) {
                (passed, dispersion) = (taken.len(), among_labels);
            }
        }
        taken.truncate(passed);
        self.simplify(&mut taken, dispersion);
        taken.extend(carrier.filter(|_| passed == 0));
        let all = self.tally(&self.sample).sums;
        let drivers = self.with_sums(taken);
        if 2.0 * self.size(drivers.rest) >= self.size(all) {
            return drivers;
        }
        // Then it is the rest that stands apart, and a driver that moved as the whole did is only a part of the whole.
        let [whole, rest] = [all, drivers.rest].map(|sums| sums.log_ratio(self.unit));
        let is_apart = |(place, driver): &(usize, Driver)| {
            *place == 0 || (driver.sums.log_ratio(self.unit) - whole).abs() > SHARED * (whole - rest).abs()
        };
        self.with_sums(drivers.list.into_iter().enumerate().filter(is_apart).map(|found| found.1.terms).collect())
    }

    /// How much of the log some rows were before.
    fn size(&self, Pair([before, _]): Pair) -> f64 {
        if self.amounts.is_over_time() { before.amount } else { before.base }
    }

    fn with_sums(&self, taken: Vec<Terms>) -> Drivers {
        let mut rows = self.sample.clone();
        let driver = |terms: Terms| {
            let [own, others] = self.parted(&rows, &terms);
            rows = others;
            Driver { terms, sums: self.tally(&own).sums }
        };
        Drivers { list: taken.into_iter().map(driver).collect(), rest: self.tally(&rows).sums }
    }

    /// Some rows, with their labels in the columns that `terms` leave open.
    fn left(&self, rows: Sides, terms: &[Term]) -> Left {
        let open: Vec<usize> = self.table.driving().map(|(column, _)| column).collect();
        let open = open.into_par_iter().filter(|&column| terms.iter().all(|term| term.0 != column));
        let labels = open.map(|column| (column, self.by_label(&rows, column))).filter(|all| all.1.len() > 1).collect();
        Left { sums: self.tally(&rows).sums, labels, rows }
    }

    /// By a beam search among the rows `within`, which all have some `terms`: the combination that lies furthest
    /// from the rest of `all`.
    fn best(&self, within: &Left, terms: &[Term], all: Pair, width: usize) -> Option<Candidate> {
        // Of a combination and the rest, it is the one that moved which is the driver.
        let has_moved =
            |sums: Pair| sums.log_ratio(self.unit).abs() > all.without(sums, self.amounts).log_ratio(self.unit).abs();
        // A small driver does not show in the way that a wide set around it moves.
        let is_open = |sums: Pair| has_moved(sums) || 2.0 * self.size(sums) < self.size(all);
        let first = |beam: &[Candidate]| beam.iter().find(|found| has_moved(found.tally.sums)).cloned();
        let extended = |left: &Left, terms: &[Term], tried: f64| {
            let is_tried = |label: &&(u32, Tally)| label.1.sums.total() >= 2.0 * self.unit;
            let labels = || left.labels.iter().flat_map(|all| all.1.iter().filter(is_tried).map(|one| (all.0, one)));
            let tried = tried * labels().count() as f64;
            let score = |tally: Tally| tally.sums.gain_apart(all.without(tally.sums, self.amounts)) / tally.unit;
            let mut scored: Vec<_> =
                labels().map(|(column, &(label, tally))| (score(tally), (column, label), tally)).collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            let candidate = |(score, term, tally): (f64, Term, Tally)| {
                let mut terms = [terms, &[term]].concat();
                terms.sort();
                Candidate { terms, tally, tried, score: score - tried.ln() }
            };
            // The ranges of one column overlap, and would fill the beam.
            let mut ranged = foldhash::HashSet::default();
            let mut is_fresh = |column: usize| self.table.columns[column].joined.is_empty() || ranged.insert(column);
            scored
                .into_iter()
                .filter(|found| is_open(found.2.sums) && is_fresh(found.1.0))
                .take(width)
                .map(candidate)
                .collect::<Vec<_>>()
        };
        let mut beam = if terms.len() < MOST_TERMS { extended(within, terms, 1.0) } else { Vec::new() };
        let mut best = first(&beam);
        for _ in terms.len() + 1..MOST_TERMS {
            let longer = |found: &Candidate| {
                extended(&self.left(self.having(&within.rows, &found.terms), &found.terms), &found.terms, found.tried)
            };
            beam = beam.par_iter().flat_map_iter(longer).collect();
            beam.sort_by(|a, b| b.score.total_cmp(&a.score));
            let mut seen = foldhash::HashSet::default();
            beam.retain(|found| seen.len() < width && seen.insert(found.terms.clone()));
            best = best
                .into_iter()
                .chain(first(&beam))
                .reduce(|best, longer| if longer.score > best.score { longer } else { best });
        }
        best
    }

    /// A label with little of a level's base may have so much of its amount that the rest is too small to show
    /// another ratio. It is the driver if it clearly moved, and has nearly all of the move.
    fn carrier(&self, all: &Left) -> Option<Terms> {
        let labels =
            || all.labels.iter().flat_map(|(column, labels)| labels.iter().map(|one| ((*column, one.0), one.1)));
        let carries = |(_, Tally { sums, .. }): &(Term, Tally)| {
            let rest = all.sums.without(*sums, self.amounts);
            sums.0[1].base < rest.0[1].base && rest.excess().abs() < SHARED * sums.excess().abs()
        };
        let gain = |label: &(Term, Tally)| label.1.sums.gain() / label.1.unit;
        let (term, own) = labels().filter(carries).max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
        let in_time = self.dispersion_in_time(&self.in_pieces(&self.having(&all.rows, &[term])), None);
        let is_clear = own.sums.gain() / self.cautious(in_time, own) > bar(labels().count() as f64);
        is_clear.then(|| vec![term])
    }

    /// How much of a driver's way from the rest some other rows went.
    fn way(&self, rows: Pair, driver: Pair, rest: Pair) -> f64 {
        let [rows, driver, rest] = [rows, driver, rest].map(|sums| sums.log_ratio(self.unit));
        (rows - rest) / (driver - rest)
    }

    /// A combination gains more than each of two or three within it. If most of it stood still, the first of those.
    fn narrowed(&self, wide: Candidate, left: &Left) -> Candidate {
        let outside = left.sums.without(wide.tally.sums, self.amounts);
        let mut within = self.left(self.having(&left.rows, &wide.terms), &wide.terms);
        let is_uneven = within.labels.iter().flat_map(|all| &all.1).any(|(_, tally)| {
            tally.sums.gain_apart(within.sums.without(tally.sums, self.amounts)) / tally.unit > bar(wide.tried)
        });
        let (mut first, mut all) = (None, left.sums);
        for _ in 0..if is_uneven { MOST_PARTS } else { 0 } {
            let Some(part) = self.best(&within, &wide.terms, all, Effort::QUICK.beam) else { break };
            let [_, others] = self.parted(&within.rows, &part.terms);
            within = self.left(others, &wide.terms);
            all = all.without(part.tally.sums, self.amounts);
            let first = first.get_or_insert(Candidate { tried: part.tried * wide.tried, ..part });
            let moved = wide.tally.sums.without(within.sums, self.amounts);
            if self.size(within.sums) < LEAST_STILL * self.size(wide.tally.sums) {
                break;
            }
            if self.way(within.sums, moved, outside) < STILL
                && within.sums.gain_apart(moved) > bar(first.tried) * self.unit
            {
                return first.clone();
            }
        }
        wide
    }

    /// Drops each label without which a driver would hold as well, and with it the drivers that it then covers.
    fn simplify(&self, drivers: &mut Vec<Terms>, dispersion: f64) {
        while let Some(wider) = self.wider(drivers, dispersion) {
            let place = drivers.iter().position(|driver| is_within(driver, &wider)).unwrap_or(0);
            drivers.retain(|driver| !is_within(driver, &wider));
            drivers.insert(place, wider);
        }
    }

    /// A driver less one label, if the rows that this adds moved with it, or are too few to tell.
    fn wider(&self, drivers: &[Terms], dispersion: f64) -> Option<Terms> {
        let without = |rows: Sides, terms: &Terms| {
            let [_, others] = self.parted(&rows, terms);
            others
        };
        let judged = |terms: &Terms, wider: Terms| {
            // A faint driver must not take in a clearer one.
            (drivers.iter().find(|other| is_within(other, &wider))? == terms).then_some(())?;
            let earlier = drivers.iter().take_while(|other| *other != terms);
            let [own, others] = self.parted(&earlier.fold(self.sample.clone(), without), terms);
            let [added, rest] = self.parted(&others, &wider);
            let unnamed = drivers.iter().filter(|other| !is_within(&wider, other)).fold(added.clone(), without);
            let [own, added, unnamed, rest] = [own, added, unnamed, rest].map(|rows| self.tally(&rows));
            let apart =
                |rows: Tally| [own, rest].map(|other| rows.sums.gain_apart(other.sums) / dispersion.max(rows.unit));
            let is_few =
                |rows: Tally| self.size(rows.sums) <= LEAST_STILL * (self.size(own.sums) + self.size(added.sums));
            let goes_along = |rows: Tally| {
                let [from_own, from_rest] = apart(rows);
                from_own < CLEAR && (is_few(rows) || from_own < from_rest)
                    || from_rest > CLEAR && self.way(rows.sums, own.sums, rest.sums) > SHARED
            };
            let holds = goes_along(added) && (is_few(unnamed) || goes_along(unnamed)) && rest.sums.total() > 0.0;
            let [from_own, from_rest] = apart(added);
            holds.then_some((from_rest - from_own, wider))
        };
        drivers.iter().filter(|terms| terms.len() > 1).find_map(|terms| {
            let shorter = (0..terms.len()).map(|place| [&terms[..place], &terms[place + 1..]].concat());
            shorter.filter_map(|wider| judged(terms, wider)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|found| found.1)
        })
    }

    /// How far the labels' ratios lie from the common one, beside chance: over all columns, or in one of those of
    /// `terms` if that is more.
    fn dispersion(&self, left: &Left, terms: &[Term]) -> f64 {
        let of_column = |(column, labels): &(usize, Vec<(u32, Tally)>)| {
            let own = labels.iter().filter(|label| self.table.columns[*column].joins(label.0).is_none());
            let labels = own.map(|label| label.1).filter(|tally| tally.sums.total() >= 3.0 * self.unit);
            let square = |Tally { sums, .. }| 2.0 * sums.gain_apart(left.sums.without(sums, self.amounts));
            let squares: Vec<f64> = labels.map(square).collect();
            (*column, if squares.len() > 1 { squares.len() as f64 } else { 0.0 }, capped_mean(squares))
        };
        let columns: Vec<(usize, f64, f64)> = left.labels.iter().map(of_column).collect();
        let pooled = columns.iter().map(|(_, count, mean)| count * mean).sum::<f64>()
            / columns.iter().map(|column| column.1).sum::<f64>().max(1.0);
        let own = columns.iter().filter(|column| terms.iter().any(|term| term.0 == column.0));
        own.map(|(_, count, mean)| (count * mean + 4.0 * pooled) / (count + 4.0)).fold(pooled, f64::max)
    }
}

/// Whether one combination has all the labels of another.
fn is_within(narrow: &[Term], wide: &[Term]) -> bool {
    wide.iter().all(|term| narrow.contains(term))
}
