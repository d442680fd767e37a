//! A log's rows as a [`Table`], which borrows their lists.

use rayon::prelude::*;

use super::amounts::{Measured, column_named};
use super::changes::wording::{listed, name};
use super::ranges::in_ranges;
use super::repeats::chains;
use super::restating::Witnesses;
use super::table::{Column, Table};
use crate::error::Result;
use crate::events::{self, EventLog, Role, Tensor};
use crate::import::names_things;

/// A column of numbers with no more values than this, such as a status, holds labels.
const MOST_CODES: usize = 24;

/// Whether the cells name things. Ids and free text do not, and a saved project lacks them.
fn holds_labels(column: &events::Column, numbers: Option<&[Option<f64>]>) -> bool {
    let are_codes = |numbers: &[Option<f64>]| {
        numbers.len() <= MOST_CODES
            || names_things(&column.name) && numbers.iter().flatten().all(|number| number.fract() == 0.0)
    };
    match column.role {
        Role::Mode => true,
        Role::Kept | Role::Carried => numbers.is_none_or(are_codes),
        Role::Private => false,
    }
}

fn as_labels(column: &events::Column) -> Column<'_> {
    Column::new(&column.name, &column.values[..], &column.ids[..])
}

impl<'a> Table<'a> {
    /// With the columns of labels.
    pub fn of(log: &'a EventLog) -> Self {
        let labelled = log
            .rows
            .columns
            .par_iter()
            .filter(|column| column.role == Role::Mode || holds_labels(column, column.numbers().as_deref()));
        Self::with(log, labelled.map(as_labels).collect())
    }

    /// With any columns that are named besides, each value as a label, and their places.
    pub fn with_columns(log: &'a EventLog, names: &[impl AsRef<str>]) -> Result<(Self, Vec<usize>)> {
        let (mut table, mut places) = (Self::of(log), Vec::new());
        for name in names {
            let column = &log.rows.columns[column_named(&log.rows, name.as_ref())?];
            let place = table.columns.iter().position(|other| other.name == column.name);
            places.push(place.unwrap_or(table.columns.len()));
            table.columns.extend(place.is_none().then(|| as_labels(column)));
        }
        Ok((table, places))
    }

    /// With every column in which the drivers of a measure are sought, those of numbers by ranges. The notes say
    /// which only restate the measure or the time.
    pub fn measuring(log: &'a EventLog, measured: &Measured) -> (Self, Vec<String>) {
        let mut table = Self::with(log, Vec::new());
        let witnesses = Witnesses::new(&table, &log.rows, measured);
        let judged = |(place, all): (usize, &'a events::Column)| {
            let is_measured = measured.columns.contains(&place);
            if all.role == Role::Private || is_measured && all.role != Role::Mode && all.values.len() > MOST_CODES {
                return None;
            }
            let numbers = all.numbers();
            let mut column = match &numbers {
                Some(numbers) if !holds_labels(all, Some(numbers)) => in_ranges(all, numbers),
                _ => as_labels(all),
            };
            let of_measure = is_measured || witnesses.restates_the_measure(all, numbers.as_deref());
            let of_time = !of_measure && witnesses.restates_the_time(all, numbers.as_deref(), &column);
            column.may_drive = !of_measure && !of_time;
            // A mode that restates the measure has no changes of its own.
            Some((column, all.role == Role::Mode && !of_measure, [of_measure && !is_measured, of_time], place))
        };
        let mut columns: Vec<_> = log.rows.columns.par_iter().enumerate().filter_map(judged).collect();
        columns.sort_by_key(|column| !column.1);
        let note = |(kind, what): (usize, &str)| {
            let restating = columns.iter().filter(|column| column.2[kind] && column.0.labels.len() > 1);
            let names: Vec<String> = restating.map(|column| name(column.0.name)).collect();
            (!names.is_empty()).then(|| format!("Left out, as only restating {what}: {}.", listed(&names)))
        };
        let notes = ["the measure", "the time"].into_iter().enumerate().filter_map(note).collect();
        table.modes = columns.partition_point(|column| column.1);
        let moved = |old: usize| columns[..table.modes].iter().position(|column| column.3 == old);
        table.same = table.same.and_then(|[first, second]| Some([moved(first)?, moved(second)?]));
        table.columns = columns.into_iter().map(|column| column.0).collect();
        (table, notes)
    }

    /// The same, and after those the measured columns by ranges, so that every measure has the same columns to select by.
    pub fn exploring(log: &'a EventLog, measured: &Measured) -> (Self, Vec<String>) {
        let (mut table, notes) = Self::measuring(log, measured);
        for all in measured.columns.iter().map(|&place| &log.rows.columns[place]) {
            if all.role != Role::Private && table.columns.iter().all(|column| column.name != all.name) {
                let ranged = all
                    .numbers()
                    .filter(|numbers| !holds_labels(all, Some(numbers)))
                    .map(|numbers| in_ranges(all, &numbers));
                let mut column = ranged.unwrap_or_else(|| as_labels(all));
                column.may_drive = false;
                table.columns.push(column);
            }
        }
        (table, notes)
    }

    /// The same rows, borrowed, with another choice of the columns that may drive. Their chains are found only once.
    pub fn driven_by(&'a self, may_drive: impl Fn(usize, &Column) -> bool) -> Self {
        let column = |(place, all): (usize, &'a Column<'a>)| {
            let mut column = Column::new(all.name, &all.labels[..], &all.ids[..]);
            (column.may_drive, column.joined) = (may_drive(place, all), all.joined.clone());
            column
        };
        let table = Table {
            times: self.times[..].into(),
            counts: self.counts.as_deref().map(Into::into),
            columns: self.columns.iter().enumerate().map(column).collect(),
            cache: Default::default(),
            ..*self
        };
        _ = table.cache.chains.set(self.cache.chains.get_or_init(|| chains(self)).clone());
        table
    }

    /// [`Self::measuring`] for the events.
    pub fn of_all_columns(log: &'a EventLog) -> Self {
        Self::measuring(log, &Measured::events(&log.rows)).0
    }

    fn with(log: &'a EventLog, columns: Vec<Column<'a>>) -> Self {
        let rows = &log.rows;
        Self {
            clock: log.clock,
            resolution: log.resolution,
            period: log.period_of_rows(),
            times: rows.times[..].into(),
            counts: rows.counts.as_ref().map(|counts| counts[..].into()),
            columns,
            modes: rows.modes().len(),
            same: log.same.map(|modes| modes.map(|mode| log.column_of(mode))),
            context: &log.context,
            cache: Default::default(),
        }
    }

    /// The times alone of a model's events, which are spread over their steps of the clock.
    pub fn of_events(events: &'a Tensor) -> Self {
        let scale = events.scale;
        let resolution = scale.resolution * scale.unit();
        let times: Vec<f64> = events.times().iter().map(|&time| scale.to_recorded(time)).collect();
        Self {
            clock: scale.clock,
            resolution,
            period: [scale.origin, scale.to_recorded(events.end()).max(scale.origin + resolution).next_up()],
            times: times.into(),
            counts: None,
            columns: Vec::new(),
            modes: 0,
            same: None,
            context: &events.schema.context,
            cache: Default::default(),
        }
    }
}
