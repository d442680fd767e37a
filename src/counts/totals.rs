//! A measure by the labels of one or two columns.

use foldhash::HashMap;
use serde::Serialize;

use super::ahead::whole_if_it_is;
use super::changes::{Label, by_column, label};
use super::measure::{Amounts, Sum};
use super::table::Table;
use crate::events::Time;

/// A measure for each label, or pair of labels. As JSON, this is what `eventlens totals --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// The columns that the rows are told apart by.
    pub by: Vec<String>,
    /// The largest value first.
    pub rows: Vec<Total>,
}

/// One label, or pair of labels, of some [`Totals`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Total {
    /// One label from each column.
    #[serde(serialize_with = "by_column")]
    pub labels: Vec<Label>,
    /// Its events, whether or not their cells are blank.
    #[serde(serialize_with = "whole_if_it_is")]
    pub events: f64,
    /// Its events, sum, mean, share or ratio. `None` where the denominator is zero.
    pub value: Option<f64>,
    /// The time of its first event.
    pub first: Time,
    /// The time of its last event.
    pub last: Time,
}

impl Totals {
    /// Of some `rows` in time order, by one or two `columns`.
    pub(crate) fn new(table: &Table, amounts: &Amounts, rows: &[u32], columns: &[usize]) -> Self {
        let mut places: HashMap<u64, usize> = HashMap::default();
        // For each combination: its sums, its events, and its first and last rows.
        let mut groups: Vec<(Sum, f64, [u32; 2])> = Vec::new();
        let id = |column: usize, row: u32| table.columns[column].ids[row as usize];
        for &row in rows {
            let (sum, events) = (amounts.of(&[row]), table.events(&[row]));
            // A table of counts may list a label with nothing, which is no sight of it.
            if events == 0.0 && sum == Sum::default() {
                continue;
            }
            let key = columns.iter().fold(0, |key, &column| key << 32 | u64::from(id(column, row)));
            let place = *places.entry(key).or_insert_with(|| {
                groups.push((Sum::default(), 0.0, [row; 2]));
                groups.len() - 1
            });
            let group = &mut groups[place];
            *group = (group.0 + sum, group.1 + events, [group.2[0], row]);
        }
        let total = |(sum, events, [first, last]): (Sum, f64, [u32; 2])| Total {
            labels: columns.iter().map(|&column| label(table, (column, id(column, first)))).collect(),
            events,
            value: if amounts.is_over_time() {
                Some(sum.amount)
            } else {
                (sum.base != 0.0).then(|| sum.amount / sum.base)
            },
            first: Time::new(table.clock, table.time(first)),
            last: Time::new(table.clock, table.time(last)),
        };
        let mut rows: Vec<Total> = groups.into_iter().map(total).collect();
        let size = |total: &Total| total.value.unwrap_or(f64::NEG_INFINITY);
        rows.sort_by(|a, b| size(b).total_cmp(&size(a)).then(b.events.total_cmp(&a.events)));
        Self { by: columns.iter().map(|&column| table.columns[column].name.into()).collect(), rows }
    }
}
