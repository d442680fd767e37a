//! What sets each cluster apart from the rest of its mode, in a few words. All of it is counted from the events.

use foldhash::HashMap;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rayon::prelude::*;

use super::clusters::Clusters;
use crate::counts::{Amounts, Column, Comparison, Side, Standout, Table};
use crate::events::{Clock, EventLog, WEEKEND, hour_of_week};
use crate::text::{self, DAY, HOUR, WEEK};

const MOST_TRAITS: usize = 3;
/// A trait is told if it is this many times as common in the cluster as outside it,
const LEAST_RATIO: f64 = 1.3;
/// if the difference comes to this share of the cluster's events,
const LEAST_EXCESS: f64 = 0.02;
/// and if it is this far beyond chance, in nats. The bar is high, since the clusters were cut to differ.
const LEAST_SURPRISE: f64 = 12.5;
const OWN_MEMBERS: &str = "with its own members";

/// A column that the file does not have: its labels, and each row's.
struct Derived<'a> {
    labels: Vec<String>,
    of_row: Box<dyn Fn(usize) -> u32 + Sync + 'a>,
}

/// The words for each cluster in turn, such as `41% at night (others 12%)`.
///
/// Traits are sought in a sample of a large log's rows, and then counted in all of them.
pub(crate) fn traits(log: &EventLog, mode: usize, clusters: &Clusters) -> Vec<String> {
    let mut table = Table::of_all_columns(log);
    let (own, twin) = (log.column_of(mode), log.twin_mode(mode).map(|twin| log.column_of(twin)));
    table.columns[own].may_drive = false;
    let (table, k) = (&table, clusters.k());
    let entities: HashMap<&String, &u8> = log.modes[mode].labels.iter().zip(&clusters.of_entity).collect();
    // A label with no cluster gets `k`.
    let cluster_in = |column: usize| {
        let Column { labels, ids, .. } = &table.columns[column];
        let of_label: Vec<u8> = labels.iter().map(|label| entities.get(label).map_or(k as u8, |one| **one)).collect();
        move |row: usize| of_label[ids[row] as usize]
    };
    let of_row: Vec<u8> = (0..table.times.len()).into_par_iter().map(cluster_in(own)).collect();
    let mut derived = times(table);
    let own_members = table.columns.len() + derived.len();
    derived.extend(twin.map(cluster_in).map(|cluster| Derived {
        labels: vec![OWN_MEMBERS.into(); k + 1],
        of_row: Box::new(move |row| cluster(row).into()),
    }));

    let (rows, sides) = Side::each_against_the_rest(&of_row, k, table.period);
    let mut sample = table.only(&rows);
    sample.columns.extend(derived.iter().map(|Derived { labels, of_row }| {
        Column::new("", &labels[..], rows.iter().map(|&row| of_row(row as usize)).collect::<Vec<_>>())
    }));
    let amounts = Amounts::events(&sample);
    let standouts = |(cluster, sides): (usize, &[Side; 2])| {
        let mut found = Comparison::new(&sample, &amounts, sides.each_ref()).standouts();
        let is_of_another = |(column, label): (usize, u32)| column == own_members && label as usize != cluster;
        found.retain(|found| {
            found.surprise >= LEAST_SURPRISE && !is_of_another(found.term) && !sample.label(found.term).is_empty()
        });
        found
    };
    let found: Vec<Vec<Standout>> = sides.par_iter().enumerate().map(standouts).collect();

    let by_cluster_and_label = |column: usize| {
        let is_wanted = found.iter().flatten().any(|found| found.term.0 == column);
        let mut counts = Array2::zeros((k + 1, if is_wanted { sample.columns[column].labels.len() } else { 0 }));
        for (row, &cluster) in of_row.iter().enumerate().take_while(|_| is_wanted) {
            let label = match table.columns.get(column) {
                Some(column) => column.ids[row],
                None => (derived[column - table.columns.len()].of_row)(row),
            };
            counts[(usize::from(cluster), label as usize)] += table.events(&[row as u32]);
        }
        (counts.sum_axis(Axis(1)), counts)
    };
    let counts: Vec<(Array1<f64>, Array2<f64>)> =
        (0..sample.columns.len()).into_par_iter().map(by_cluster_and_label).collect();
    let describe = |(cluster, found): (usize, &Vec<Standout>)| {
        let recounted = found.iter().map(|&Standout { term: (column, label), .. }| {
            let (totals, counts) = &counts[column];
            let others = |all: ArrayView1<f64>| all.sum() - all[cluster] - all[k];
            let counts = counts.column(label as usize);
            ((column, label), [others(counts) / others(totals.view()), counts[cluster] / totals[cluster]])
        });
        let found: Vec<_> = recounted.filter(|found| is_a_trait(found.1)).collect();
        // Each column gives one. Where they keep to themselves, naming one of them adds nothing.
        let mut told: Vec<usize> =
            twin.filter(|_| found.iter().any(|found| found.0.0 == own_members)).into_iter().collect();
        let in_words = |&(term, shares): &((usize, u32), [f64; 2])| {
            (!told.contains(&term.0)).then(|| told.push(term.0))?;
            let [label, column] =
                [sample.label(term), sample.columns[term.0].name].map(|name| text::shortened(name, 40));
            let [elsewhere, here] = shares.map(text::percent);
            Some(match term.0 {
                place if place < table.modes => format!("{here} with {label} (others {elsewhere})"),
                place if place < table.columns.len() => format!("{here} with {column} {label} (others {elsewhere})"),
                _ => format!("{here} {label} (others {elsewhere})"),
            })
        };
        found.iter().filter_map(in_words).take(MOST_TRAITS).collect::<Vec<_>>().join("; ")
    };
    found.iter().enumerate().map(describe).collect()
}

fn is_a_trait([elsewhere, here]: [f64; 2]) -> bool {
    here >= LEAST_RATIO * elsewhere && here - elsewhere >= LEAST_EXCESS
}

/// The half of the period, the time of day and the part of the week, as far as the log shows them.
fn times<'a>(table: &'a Table) -> Vec<Derived<'a>> {
    let [start, end] = table.period;
    let shows = |step: f64, cycle: f64| {
        table.clock == Clock::Calendar && table.resolution <= step && end - start >= 2.0 * cycle
    };
    let column =
        |labels: &[&str], of_row| Derived { labels: labels.iter().map(|&label| label.into()).collect(), of_row };
    let halves = ["in the log's first half", "in the log's second half"];
    let quarters = ["at night", "in the morning", "in the afternoon", "in the evening"];
    let hour = |row: usize| hour_of_week(table.times[row]);
    let columns = [
        Some(column(&halves, Box::new(move |row| u32::from(table.times[row] > start.midpoint(end))))),
        shows(HOUR, DAY).then(|| column(&quarters, Box::new(move |row| hour(row) as u32 / 6 % 4))),
        shows(DAY, WEEK)
            .then(|| column(&["on weekdays", "at weekends"], Box::new(move |row| u32::from(hour(row) >= WEEKEND)))),
    ];
    columns.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;
    use crate::model::Factors;
    use crate::model::testing::{MONDAY, log_of};
    use crate::progress::Progress;

    /// The words for the even and the odd entities of mode `a`, where `habit` may change each event of an odd one.
    fn words(habit: impl Fn(&mut f64, &mut u32)) -> Vec<String> {
        let mut rng = Seed::new(0).rng();
        let events = (0..6000).map(|event| {
            let entity = if event % 3 == 0 { 1 } else { 0 } + 2 * rng.random_range(0..5);
            let mut hour = f64::from(rng.random_range(0..24));
            let mut partner = rng.random_range(0..4);
            if entity % 2 == 1 {
                habit(&mut hour, &mut partner);
            }
            (MONDAY + f64::from(event / 100) * DAY + hour * HOUR, vec![entity, partner])
        });
        let log = log_of(Clock::Calendar, events);
        let is_odd = |entity: usize| f64::from(log.modes[0].labels[entity].parse::<u32>().unwrap() % 2);
        let map = Factors { means: ndarray::Array2::from_shape_fn((10, 1), |at| is_odd(at.0)), deviations: None };
        traits(&log, 0, &Clusters::new(Arc::new(map), &log.modes[0].counts, &Progress::default()).unwrap().unwrap())
    }

    #[test]
    fn planted_habits_are_named_and_chance_is_not() {
        assert_eq!(words(|_, _| {}), ["", ""]);
        assert!(words(|hour, _| *hour %= 6.0)[1].starts_with("100% at night (others 2"));
        let partner = &words(|_, partner| *partner = 3)[1];
        assert!(partner.starts_with("100% with 3 (others 2") && !partner.contains(';'), "{partner}");
    }
}
