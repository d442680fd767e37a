//! Which series are tried, the chance of a false alarm that each has, and the scatter that they share.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Finding, Test};
use crate::counts::table::{Combination, Table};
use crate::error::Result;
use crate::math::count::Count;
use crate::math::stats::quantile;
use crate::progress::Progress;

/// The fewest events of a label, of two labels and of three, that make a series.
const LEAST_EVENTS: [f64; 3] = [10.0, 30.0, 30.0];
/// The most rows that are sorted into combinations of two labels, and of three.
const MOST_ROWS: [usize; 2] = [100_000_000, 20_000_000];
/// The most blocks in all the series of one depth, or ten for each row if that is more.
const MOST_BLOCKS: f64 = 40e6;
/// So many series in blocks, and so many in finer bins, show the scatter of their columns.
const SAMPLED: [usize; 2] = [48, 16];

/// A series with so many independent events has half its scatter from its columns.
const BORROWED_EVENTS: f64 = 1000.0;

/// What the scan of one series found.
pub(in crate::counts) struct Scanned {
    pub events: f64,
    /// Of its runs, by their length in bins, and under 0 that of the blocks in which steps are sought.
    pub dispersions: Vec<(usize, f64)>,
    pub findings: Vec<Finding>,
}

/// One way to scan a series.
pub(in crate::counts) trait Scanner: Sync {
    /// How many of the grid's bins make one of this series. `None` if it is not to be tried.
    fn width(&self, rows: &[u32]) -> Option<usize>;

    /// A quick look, which must pass every series that could have a finding.
    fn may_stand_out(&self, rows: &[u32], width: usize, pooled: &Pooled, alarms: f64) -> bool;

    fn scan(&self, series: &Combination, width: usize, alarms: f64) -> Scanned;
}

/// The dispersion that the series of some columns have, by the length of a run. A thin series has too few clumps
/// to show its own, and borrows that.
pub(in crate::counts) struct Pooled(BTreeMap<usize, f64>);

impl Pooled {
    fn of(scanned: &[Scanned]) -> Self {
        let mut each: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        for &(bins, dispersion) in scanned.iter().flat_map(|series| &series.dispersions) {
            each.entry(bins).or_default().push(dispersion);
        }
        // An estimate from a few clumps is mostly too low, so the upper quartile is taken.
        Self(each.into_iter().filter(|all| all.1.len() > 3).map(|(bins, all)| (bins, quantile(all, 0.7))).collect())
    }

    /// The least that a step, or a run of about so many bins or more, is set against in a series of so many events.
    pub fn least(&self, bins: usize, events: f64) -> f64 {
        let shorter = self.0.range(1..=bins.max(1)).next_back().map_or(1, |(&bins, _)| bins);
        let lengths = self.0.iter().filter(|(length, _)| **length == 0 || **length >= shorter);
        lengths.map(|(_, &dispersion)| dispersion).reduce(f64::min).unwrap_or(1.0).max(1.0).powf(borrowed(events))
    }

    /// `alarms` is the chance that its series has.
    fn judged(&self, mut finding: Finding, events: f64, alarms: f64) -> Option<Finding> {
        let bins = if let Test::Run { bins, .. } = finding.test { bins } else { 0 };
        let (own, pooled) = (finding.dispersion / finding.unit, self.0.get(&bins).copied().unwrap_or(1.0));
        if let Test::Run { observed, expected: Count { mean, .. }, .. } = finding.test
            && finding.is_storm
        {
            // Among many labels, some have their worst hour every day. A storm must be rare in its columns too.
            return (Count { mean, variance: mean * pooled }.surprise(observed) > -alarms.ln()).then_some(finding);
        }
        finding.widen(finding.dispersion * (pooled / own).powf(borrowed(events / own)));
        (finding.surprise > finding.bar).then_some(finding)
    }
}

/// The weight of the columns' scatter in that of a series with so many independent events.
fn borrowed(events: f64) -> f64 {
    BORROWED_EVENTS / (BORROWED_EVENTS + events)
}

/// The series of one depth: of labels, of pairs or of triples.
struct Depth {
    columns: Vec<Vec<usize>>,
    least_events: f64,
    series: f64,
}

pub(in crate::counts) struct Plan {
    depths: Vec<Depth>,
    /// The chance of a false alarm that the whole log has, and each depth too.
    pub alarms: f64,
}

impl Plan {
    /// The chance of any false alarm is shared out equally over the depths, and then over their series.
    pub fn new(table: &Table, blocks: usize, alarms: f64) -> Self {
        let (rows, events) = (table.times.len(), table.events(table.all()));
        let mut depths = Vec::new();
        for depth in 1..=LEAST_EVENTS.len().min(table.modes) {
            let sets = (0..1_u32 << table.modes).filter(|set| set.count_ones() as usize == depth);
            let columns: Vec<Vec<usize>> =
                sets.map(|set| (0..table.modes).filter(|column| set >> column & 1 == 1).collect()).collect();
            if depth > 1 && rows * columns.len() > MOST_ROWS[depth - 2] {
                break;
            }
            let affordable = MOST_BLOCKS.max(10.0 * rows as f64) / blocks as f64;
            let combinations = columns.iter().map(|set| {
                set.iter().map(|&column| table.columns[column].labels.len() as f64).product::<f64>().min(rows as f64)
            });
            let is_affordable = combinations.clone().sum::<f64>() <= affordable;
            let least = if is_affordable { 0.0 } else { events * columns.len() as f64 / affordable };
            let least_events = least.max(LEAST_EVENTS[depth - 1]);
            let series = combinations.map(|count| count.min(events / least_events)).sum::<f64>().max(1.0);
            depths.push(Depth { columns, least_events, series });
        }
        Self { alarms: alarms / (depths.len() + 1) as f64, depths }
    }

    /// The findings of every label and combination.
    pub fn findings(&self, table: &Table, scanner: &impl Scanner, progress: &Progress) -> Result<Vec<Finding>> {
        table.index_modes();
        let mut findings = Vec::new();
        for depth in &self.depths {
            let alarms = self.alarms / depth.series;
            for columns in &depth.columns {
                let all = table.combinations(columns, depth.least_events);
                let tried = all.par_iter().filter_map(|series| Some((series, scanner.width(&series.rows)?)));
                let [sample, rest] = sampled(tried.collect());
                let scan = |&(series, width): &(&Combination, usize)| scanner.scan(series, width, alarms);
                let mut scanned: Vec<Scanned> = sample.par_iter().with_max_len(1).map(scan).collect();
                let pooled = Pooled::of(&scanned);
                let may_stand_out = |(series, width): &&(&Combination, usize)| {
                    progress.check().is_ok() && scanner.may_stand_out(&series.rows, *width, &pooled, alarms)
                };
                scanned.par_extend(rest.par_iter().with_max_len(16).filter(may_stand_out).map(scan));
                progress.check()?;
                for Scanned { findings: found, events, .. } in scanned {
                    findings.extend(found.into_iter().filter_map(|finding| pooled.judged(finding, events, alarms)));
                }
            }
        }
        Ok(findings)
    }
}

/// An even sample of the series of each width, and the rest.
fn sampled<T>(mut all: Vec<(T, usize)>) -> [Vec<(T, usize)>; 2] {
    all.sort_by_key(|series| series.1);
    let is_fine = |width: usize| usize::from(width < all[all.len() - 1].1);
    let strides = all.chunk_by(|a, b| a.1 == b.1).flat_map(|alike| {
        let wanted = SAMPLED[is_fine(alike[0].1)];
        (0..alike.len()).map(move |place| place * wanted % alike.len() < wanted)
    });
    let mut is_sampled = strides.collect::<Vec<bool>>().into_iter();
    let (sample, rest) = all.into_iter().partition(|_| is_sampled.next() == Some(true));
    [sample, rest]
}
