//! What sets each cluster apart from the rest of its mode, in a few words. All of it is counted from the events.

use foldhash::HashMap;

use super::clusters::Clusters;
use crate::counts::{Amounts, Column, Comparison, Side, Standout, Table};
use crate::events::{Clock, EventLog};
use crate::text::{self, DAY, HOUR, MONDAY, WEEK};

const MOST_TRAITS: usize = 3;
/// A trait is told if it is this many times as common in the cluster as outside it,
const LEAST_RATIO: f64 = 1.3;
/// if the difference comes to this share of the cluster's events,
const LEAST_EXCESS: f64 = 0.02;
/// and if it is this far beyond chance, in nats. The bar is high, since the clusters were cut to differ.
const LEAST_SURPRISE: f64 = 12.5;
const OWN_MEMBERS: &str = "with its own members";

/// The words for each cluster in turn, such as `41% at night (others 12%)`.
pub(crate) fn traits(log: &EventLog, mode: usize, clusters: &Clusters) -> Vec<String> {
    let mut table = Table::of_all_columns(log);
    let (own, twin) = (log.column_of(mode), log.twin_mode(mode).map(|twin| log.column_of(twin)));
    table.columns[own].may_drive = false;
    let of_the_file = table.columns.len();
    table.columns.extend(times(&table));
    let entities: HashMap<&String, &u8> = log.modes[mode].labels.iter().zip(&clusters.of_entity).collect();
    let cluster_of = |column: &Column| {
        let of_label: Vec<Option<u8>> =
            column.labels.iter().map(|label| entities.get(label).map(|one| **one)).collect();
        column.ids.iter().map(|&id| of_label[id as usize]).collect::<Vec<_>>()
    };
    let (of_row, of_other_end) = (cluster_of(&table.columns[own]), twin.map(|twin| cluster_of(&table.columns[twin])));
    let describe = |cluster: usize| {
        let is_ours = |found: Option<u8>| found.is_some_and(|found| usize::from(found) == cluster);
        let among_themselves = of_other_end.as_ref().map(|clusters| {
            let ids: Vec<u32> = clusters.iter().map(|&found| u32::from(is_ours(found))).collect();
            Column::new("", vec![String::new(), OWN_MEMBERS.into()], ids)
        });
        let columns = table.columns.len();
        table.columns.extend(among_themselves);
        let placed = table.all().iter().copied().filter(|&row| of_row[row as usize].is_some());
        let (ours, others) = placed.partition(|&row| is_ours(of_row[row as usize]));
        let sides = [others, ours].map(|rows| Side { rows, spans: vec![table.period] });
        let mut found = Comparison::new(&table, &Amounts::events(&table), sides.each_ref()).standouts();
        found.retain(|found| is_a_trait(found) && !table.label(found.term).is_empty());
        // Each column gives one. Where they keep to themselves, naming one of them adds nothing.
        let mut told: Vec<usize> =
            twin.filter(|_| found.iter().any(|found| found.term.0 == columns)).into_iter().collect();
        let in_words = |&Standout { term, shares, .. }: &Standout| {
            (!told.contains(&term.0)).then(|| told.push(term.0))?;
            let [label, column] = [table.label(term), table.columns[term.0].name].map(|name| text::shortened(name, 40));
            let [elsewhere, here] = shares.map(text::percent);
            Some(match term.0 {
                place if place < table.modes => format!("{here} with {label} (others {elsewhere})"),
                place if place < of_the_file => format!("{here} with {column} {label} (others {elsewhere})"),
                _ => format!("{here} {label} (others {elsewhere})"),
            })
        };
        let words = found.iter().filter_map(in_words).take(MOST_TRAITS).collect::<Vec<_>>().join("; ");
        table.columns.truncate(columns);
        words
    };
    (0..clusters.k()).map(describe).collect()
}

fn is_a_trait(&Standout { shares: [elsewhere, here], surprise, .. }: &Standout) -> bool {
    here >= LEAST_RATIO * elsewhere && here - elsewhere >= LEAST_EXCESS && surprise >= LEAST_SURPRISE
}

/// The half of the period, the time of day and the part of the week as columns, as far as the log shows them.
fn times(table: &Table) -> Vec<Column<'static>> {
    let [start, end] = table.period;
    let shows = |step: f64, cycle: f64| {
        table.clock == Clock::Calendar && table.resolution <= step && end - start >= 2.0 * cycle
    };
    let column = |labels: &[&str], id: &dyn Fn(f64) -> u32| {
        let labels: Vec<String> = labels.iter().map(|&label| label.into()).collect();
        Column::new("", labels, table.times.iter().map(|&time| id(time)).collect::<Vec<_>>())
    };
    let quarters = ["at night", "in the morning", "in the afternoon", "in the evening"];
    let is_weekend = |time: f64| u32::from((time - MONDAY).rem_euclid(WEEK) >= 5.0 * DAY);
    let columns = [
        Some(column(&["in the log's first half", "in the log's second half"], &|time| {
            u32::from(time > start.midpoint(end))
        })),
        shows(HOUR, DAY).then(|| column(&quarters, &|time| (time.rem_euclid(DAY) / (6.0 * HOUR)) as u32 % 4)),
        shows(DAY, WEEK).then(|| column(&["on weekdays", "at weekends"], &is_weekend)),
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
