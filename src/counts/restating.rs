//! Columns that say again what the measure or the time says. They go with every difference, and account for none.

use foldhash::{HashMap, HashSet};

use super::amounts::Measured;
use super::measure::Measure;
use super::table::{Column, Table};
use crate::events::{self, Clock, Rows};
use crate::math::stats::{mean, variance};
use crate::text::DAY;

const SAMPLE: usize = 4000;
/// Fewer rows may agree by chance.
const LEAST_ROWS: usize = 30;
/// Numbers that have this correlation with the measure's, or with the time, restate it.
const CLOSE: [f64; 2] = [0.85, 0.97];
/// One thing follows from another if all but this part of the rows bear it out.
const STRAYS: f64 = 0.02;

/// Some rows, to judge columns by.
pub(super) struct Witnesses<'a> {
    table: &'a Table<'a>,
    rows: Vec<usize>,
    /// Their numbers in each column that is measured.
    measured: Vec<Vec<Option<f64>>>,
    /// For a share, whether each passes its test.
    passes: Option<Vec<bool>>,
    /// Their hours, weekdays and so on.
    calendar: Vec<Vec<i64>>,
}

impl<'a> Witnesses<'a> {
    pub fn new(table: &'a Table, all: &Rows, measured: &Measured) -> Self {
        let stride = all.len().div_ceil(SAMPLE).max(1);
        // Rows may repeat in a fixed order, so each is drawn from another place in its stride.
        let drawn = (0..all.len() / stride).map(|part| part * stride + (part.wrapping_mul(0x9E37_79B1) >> 7) % stride);
        let rows: Vec<usize> = drawn.filter(|&row| all.count(row) > 0.0).collect();
        let numbers = |&column: &usize| Some(cells(&rows, &all.columns[column], &all.columns[column].numbers()?));
        let is_share = matches!(measured.amounts.measure, Measure::Share(_));
        let times = rows.iter().filter(|_| table.clock == Clock::Calendar);
        let times: Vec<_> = times.filter_map(|&row| table.clock.civil(table.times[row])).collect();
        let parts: [fn(&jiff::civil::DateTime) -> i64; 6] = [
            |time| time.minute().into(),
            |time| time.hour().into(),
            |time| time.weekday().to_monday_zero_offset().into(),
            |time| time.day().into(),
            |time| time.date().iso_week_date().week().into(),
            |time| time.month().into(),
        ];
        Self {
            table,
            measured: measured.columns.iter().filter_map(numbers).collect(),
            passes: is_share.then(|| rows.iter().map(|&row| measured.amounts.amount(row as u32) > 0.0).collect()),
            calendar: parts.iter().map(|part| times.iter().map(part).collect()).collect(),
            rows,
        }
    }

    /// `numbers` has one for each of the column's values, if it has numbers.
    pub fn restates_the_measure(&self, column: &events::Column, numbers: Option<&[Option<f64>]>) -> bool {
        let ids = || self.rows.iter().map(|&row| column.ids[row]);
        let own = numbers.map(|numbers| cells(&self.rows, column, numbers));
        let follows = |measured: &Vec<Option<f64>>| {
            own.as_ref().is_some_and(|own| correlation(own, measured) >= CLOSE[0]) || are_bands(ids(), measured)
        };
        self.measured.iter().any(follows) || self.passes.as_ref().is_some_and(|passes| decides(ids(), passes))
    }

    pub fn restates_the_time(&self, column: &events::Column, numbers: Option<&[Option<f64>]>, labels: &Column) -> bool {
        let ids: Vec<u32> = self.rows.iter().map(|&row| labels.ids[row]).collect();
        let follows = |numbers: &[Option<f64>]| {
            let own = cells(&self.rows, column, numbers);
            let times =
                |cycle: f64| self.rows.iter().map(|&row| Some(self.table.times[row] % cycle)).collect::<Vec<_>>();
            [f64::INFINITY, DAY].into_iter().any(|cycle| correlation(&own, &times(cycle)) >= CLOSE[1])
        };
        let is_date = |label: &String| label.get(..10).is_some_and(|start| start.parse::<jiff::civil::Date>().is_ok());
        // Two labels in turn may be a log that ends in nothing but errors.
        let turns = labels.ids.windows(2).filter(|pair| pair[0] != pair[1]).take(labels.own_labels()).count();
        let take_turns = (2..labels.own_labels()).contains(&turns) && labels.ids.len() >= 5 * turns.max(LEAST_ROWS);
        numbers.is_some_and(follows)
            || column.values.iter().all(|label| label.is_empty() || is_date(label))
            || take_turns && turns + 1 == column.values.len()
            || self.calendar.iter().any(|part| decides(part.iter().copied(), &ids))
    }
}

fn cells(rows: &[usize], column: &events::Column, numbers: &[Option<f64>]) -> Vec<Option<f64>> {
    rows.iter().map(|&row| numbers[column.ids[row] as usize]).collect()
}

/// Whether the rows that have one key have one value, and enough rows off the commonest value show it.
fn decides<K: std::hash::Hash + Eq, V: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>, values: &[V]) -> bool {
    let mut counts: HashMap<&V, usize> = HashMap::default();
    values.iter().for_each(|value| *counts.entry(value).or_default() += 1);
    let uncommon = values.len() - counts.values().max().unwrap_or(&0);
    let mut by_key: HashMap<K, HashMap<&V, usize>> = HashMap::default();
    keys.zip(values).for_each(|(key, value)| *by_key.entry(key).or_default().entry(value).or_default() += 1);
    let strays = |counts: &HashMap<&V, usize>| counts.values().sum::<usize>() - counts.values().max().unwrap_or(&0);
    let strays: usize = by_key.values().map(strays).sum();
    uncommon >= LEAST_ROWS
        && (2..=values.len() / 5).contains(&by_key.len())
        && strays as f64 <= STRAYS * uncommon as f64
}

/// Whether labels such as `small` and `large` cut the numbers into bands that touch. Products with a price each do not.
fn are_bands(ids: impl Iterator<Item = u32>, numbers: &[Option<f64>]) -> bool {
    let mut rows: Vec<(f64, u32)> = ids.zip(numbers).filter_map(|(id, number)| Some(((*number)?, id))).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let bands: Vec<&[(f64, u32)]> = rows.chunk_by(|a, b| a.1 == b.1).collect();
    let width = |band: &[(f64, u32)]| band[band.len() - 1].0 - band[0].0;
    let touch = |pair: &[&[(f64, u32)]]| {
        2.0 * (pair[1][0].0 - pair[0][pair[0].len() - 1].0) < width(pair[0]).max(width(pair[1]))
    };
    let labels: HashSet<u32> = bands.iter().map(|band| band[0].1).collect();
    rows.len() >= LEAST_ROWS * bands.len()
        && bands.len() > 1
        && labels.len() == bands.len()
        && bands.windows(2).all(touch)
}

/// The larger in size of Pearson's and Spearman's. 0 for too few rows.
fn correlation(a: &[Option<f64>], b: &[Option<f64>]) -> f64 {
    let (a, b): (Vec<f64>, Vec<f64>) = a.iter().zip(b).filter_map(|(a, b)| a.zip(*b)).unzip();
    let pearson = |a: &[f64], b: &[f64]| {
        let [middle_a, middle_b] = [a, b].map(mean);
        let products: f64 = a.iter().zip(b).map(|(a, b)| (a - middle_a) * (b - middle_b)).sum();
        let size = (products / (a.len() as f64 - 1.0) / variance(a).sqrt() / variance(b).sqrt()).abs();
        if size.is_finite() { size } else { 0.0 }
    };
    let ranks = |values: &[f64]| {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let rank = |&value: &f64| sorted.partition_point(|&x| x < value) + sorted.partition_point(|&x| x <= value);
        values.iter().map(|value| rank(value) as f64).collect::<Vec<_>>()
    };
    if a.len() < LEAST_ROWS { 0.0 } else { pearson(&a, &b).max(pearson(&ranks(&a), &ranks(&b))).max(0.0) }
}
