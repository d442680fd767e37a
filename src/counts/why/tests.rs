//! Made-up tables with planted drivers, and with none.

use std::sync::LazyLock;

use rand::RngExt;
use rand::seq::index::sample;

use super::*;
use crate::counts::changes::Changes;
use crate::counts::table::Column;
use crate::events::Context;
use crate::math::random::{Rng, Seed, normal};
use crate::text::{MONDAY, WEEK};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const SIZES: [u32; 4] = [4, 6, 8, 12];
static CONTEXT: LazyLock<Context> = LazyLock::new(Context::default);

/// A time, four labels and an amount.
type Row = (f64, [u32; 4], f64);

/// Two weeks of rows. Early labels are commoner than late ones.
fn rows(rng: &mut Rng, count: usize) -> Vec<Row> {
    let mut row = |_| {
        let labels = SIZES.map(|size| (rng.random::<f64>().powf(1.3) * f64::from(size)) as u32);
        (MONDAY + rng.random_range(0.0..2.0 * WEEK).floor(), labels, 1.0)
    };
    (0..count).map(&mut row).collect()
}

fn is_after(row: &Row) -> bool {
    row.0 >= MONDAY + WEEK
}

fn table(rows: &mut [Row]) -> Table<'static> {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let column = |column: usize| {
        let labels: Vec<String> = (0..SIZES[column]).map(|label| label.to_string()).collect();
        Column::new(NAMES[column], labels, rows.iter().map(|row| row.1[column]).collect::<Vec<_>>())
    };
    Table {
        clock: Clock::Calendar,
        resolution: 1.0,
        period: [MONDAY, MONDAY + ((rows[rows.len() - 1].0 - MONDAY) / WEEK).ceil() * WEEK],
        times: rows.iter().map(|row| row.0).collect(),
        counts: None,
        columns: (0..4).map(column).collect(),
        modes: 4,
        same: None,
        context: &CONTEXT,
        cache: Default::default(),
    }
}

fn amounts(rows: &[Row], measure: Measure) -> Amounts<'static> {
    let amounts = (measure != Measure::Events).then(|| rows.iter().map(|row| row.2).collect());
    let bases = matches!(measure, Measure::Mean(_) | Measure::Share(_)).then(|| vec![1.0; rows.len()].into());
    Amounts::new(measure, amounts, bases)
}

/// The second week against the first. Whatever the rows, every set of contributions must add up.
fn why(mut rows: Vec<Row>, measure: Measure) -> Why {
    let table = table(&mut rows);
    let sides = [0.0, WEEK].map(|start| Side::new(&table, table.all(), &[[MONDAY + start, MONDAY + start + WEEK]]));
    let amounts = amounts(&rows, measure);
    let question = Question { table: &table, amounts: &amounts, sides, names: Default::default(), is_usual: false };
    let why = question.answer(&Progress::new()).unwrap();
    let adds_up = |sum: f64| assert!((sum - (why.after - why.before)).abs() < 1e-9 * why.after.abs().max(1.0), "{why}");
    adds_up(why.rest + why.drivers.iter().map(|driver| driver.contribution).sum::<f64>());
    for column in &why.columns {
        adds_up(column.labels.iter().map(|label| label.contribution).sum());
        adds_up(column.new.contribution + column.lost.contribution + column.repeated.contribution);
        column.split.into_iter().for_each(|split| adds_up(split.mix + split.within));
    }
    why
}

fn named(why: &Why) -> Vec<Terms> {
    let term = |label: &crate::counts::changes::Label| {
        (NAMES.iter().position(|name| *name == label.mode).unwrap(), label.label.parse().unwrap())
    };
    why.drivers.iter().map(|driver| driver.labels.iter().map(term).collect()).collect()
}

fn has(row: &Row, terms: &Terms) -> bool {
    terms.iter().all(|&(column, label)| row.1[column] == label)
}

/// One to three combinations of one to three labels, of which none lies within another.
fn combinations(rng: &mut Rng) -> Vec<Terms> {
    let mut planted: Vec<Terms> = Vec::new();
    let count = rng.random_range(1..=3);
    while planted.len() < count {
        let depth = rng.random_range(1..=3);
        let mut terms: Terms =
            sample(rng, 4, depth).into_iter().map(|column| (column, rng.random_range(0..SIZES[column]))).collect();
        terms.sort();
        let is_within = |a: &Terms, b: &Terms| a.iter().all(|term| b.contains(term));
        if planted.iter().all(|other| !is_within(other, &terms) && !is_within(&terms, other)) {
            planted.push(terms);
        }
    }
    planted
}

/// Over some tries, in each of which `plant` is given the rows after that have a planted combination, and its place.
fn f1(measure: &Measure, usual: fn(&mut Rng) -> f64, plant: fn(Row, usize, &mut Rng) -> Vec<Row>) -> f64 {
    let (mut right, mut all) = (0, 0);
    for seed in 0..12 {
        let rng = &mut Seed::new(seed).rng();
        let planted = combinations(rng);
        let mut changed = Vec::new();
        for mut row in rows(rng, 60_000) {
            row.2 = usual(rng);
            match planted.iter().position(|terms| is_after(&row) && has(&row, terms)) {
                Some(place) => changed.extend(plant(row, place, rng)),
                None => changed.push(row),
            }
        }
        let found = named(&why(changed, measure.clone()));
        right += found.iter().filter(|terms| planted.contains(terms)).count();
        all += found.len() + planted.len();
    }
    2.0 * right as f64 / all as f64
}

#[test]
fn planted_combinations_are_named_exactly() {
    let copies = |row: Row, place: usize, rng: &mut Rng| {
        let count = rng.sample::<f64, _>(rand_distr::Poisson::new([3.0, 4.0, 0.1][place]).unwrap());
        (0..count as usize).map(|_| (MONDAY + WEEK + rng.random_range(0.0..WEEK).floor(), row.1, 1.0)).collect()
    };
    let of_events = f1(&Measure::Events, |_| 1.0, copies);
    let failing = |row: Row, _, rng: &mut Rng| vec![(row.0, row.1, f64::from(rng.random_bool(0.8)))];
    let of_a_share = f1(&Measure::Share("x=1".into()), |rng| f64::from(rng.random_bool(0.05)), failing);
    let of_a_mean = f1(&Measure::Mean("x".into()), normal, |row, _, _| vec![(row.0, row.1, row.2 + 2.0)]);
    assert!(of_events.min(of_a_share).min(of_a_mean) >= 0.95, "{of_events}, {of_a_share}, {of_a_mean}");
}

#[test]
fn where_nothing_differs_drivers_are_seldom_named() {
    let x = || "x".to_string();
    type Make = fn(Row, &mut Rng) -> Vec<Row>;
    let cases: [(Measure, Make); 6] = [
        (Measure::Events, |row, _| vec![row]),
        (Measure::Events, |row, rng| vec![row; rng.random_range(1..8)]),
        (Measure::Events, |row, rng| vec![row; usize::from(is_after(&row) || rng.random_bool(0.5))]),
        (Measure::Sum(x()), |row, rng| vec![(row.0, row.1, (2.0 * normal(rng)).exp() - 1.0)]),
        (Measure::Mean(x()), |row, rng| vec![(row.0, row.1, f64::from(1 + row.1[0]) * normal(rng).exp())]),
        (Measure::Share(x()), |row, rng| {
            vec![(row.0, row.1, f64::from(rng.random_bool(0.2 + 0.25 * f64::from(row.1[0]))))]
        }),
    ];
    for (case, (measure, make)) in cases.into_iter().enumerate() {
        let names_one = |seed: &u64| {
            let rng = &mut Seed::new(*seed).rng();
            let rows = rows(rng, 3000).into_iter().flat_map(|row| make(row, rng)).collect();
            !why(rows, measure.clone()).drivers.is_empty()
        };
        let alarms = (0..40).filter(names_one).count();
        assert!(alarms <= 2, "case {case}: {alarms} of 40");
    }
}

#[test]
fn a_shift_in_the_mix_is_told_from_a_change_within() {
    let rng = &mut Seed::new(0).rng();
    let mut rows = rows(rng, 20_000);
    rows.retain(|row| is_after(row) || row.1[1] != 2 || rng.random_bool(0.2));
    rows.iter_mut().for_each(|row| row.2 = normal(rng) + if row.1[1] == 2 { 20.0 } else { 10.0 });
    let shifted = why(rows, Measure::Mean("x".into()));
    assert_eq!(named(&shifted), [[(1, 2)]]);
    let Split { mix, within } = shifted.columns[1].split.unwrap();
    assert!(mix > 1.0 && within.abs() < 0.05, "{shifted}");
}

#[test]
fn new_and_lost_labels_and_losses_are_counted_from_the_rows() {
    let rng = &mut Seed::new(0).rng();
    let mut rows = rows(rng, 20_000);
    rows.retain(|row| row.1[3] != if is_after(row) { 0 } else { 1 });
    let a_day = |label: u32| rows.iter().filter(|row| row.1[3] == label).count() as f64 / 7.0;
    let found = why(rows.clone(), Measure::Events);
    let Breakdown { new, lost, repeated, .. } = found.columns[3];
    assert_eq!([new.labels, lost.labels, repeated.labels], [1, 1, 10]);
    assert!((new.contribution - a_day(1)).abs() < 1e-9 && (lost.contribution + a_day(0)).abs() < 1e-9);
    assert_eq!(named(&found), [[(3, 0)], [(3, 1)]]);

    let mut rows = self::rows(rng, 20_000);
    let refunds = |row: &Row| if is_after(row) && row.1[2] == 3 { 0.5 } else { 0.05 };
    rows.iter_mut().for_each(|row| row.2 = if rng.random_bool(refunds(row)) { -10.0 } else { 10.0 });
    assert_eq!(named(&why(rows, Measure::Sum("x".into()))), [[(2, 3)]]);
}

#[test]
fn a_share_that_rises_for_one_pair_under_a_steady_count_is_the_only_change() {
    for seed in 0..3 {
        let rng = &mut Seed::new(seed).rng();
        let mut rows = rows(rng, 30_000);
        for row in &mut rows {
            let is_hit = is_after(row) && has(row, &vec![(0, 1), (1, 2)]);
            *row = (MONDAY + 4.0 * (row.0 - MONDAY), row.1, f64::from(rng.random_bool(if is_hit { 0.4 } else { 0.1 })));
        }
        let table = table(&mut rows);
        let changes = |measure| Changes::find(&table, &amounts(&rows, measure), &Progress::new()).unwrap().changes;
        assert_eq!(changes(Measure::Events), []);
        let found = changes(Measure::Share("x=1".into()));
        let members: Vec<_> =
            found.iter().flat_map(|change| &change.members).map(|member| &member.labels[..]).collect();
        assert!(found.len() == 1 && members == [[label(&table, (0, 1)), label(&table, (1, 2))]], "{found:?}");
        assert!((found[0].start.seconds() - (MONDAY + 4.0 * WEEK)).abs() < 2.0 * DAY);
    }
}
