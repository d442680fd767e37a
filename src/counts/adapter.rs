//! A log's rows as a [`Table`], which borrows their lists.

use super::table::{Column, Table};
use crate::events::{self, EventLog, Role, Tensor};

/// A column of whole numbers with no more values than this, such as a status, holds labels.
const MOST_CODES: usize = 24;

/// Whether the cells name things. Ids and free text do not, and a saved project lacks them.
fn holds_labels(column: &events::Column) -> bool {
    let are_codes = |numbers: Vec<Option<f64>>| {
        numbers.len() <= MOST_CODES && numbers.iter().flatten().all(|number| number.fract() == 0.0)
    };
    match column.role {
        Role::Mode => true,
        Role::Kept | Role::Carried => column.numbers().is_none_or(are_codes),
        Role::Private => false,
    }
}

impl<'a> Table<'a> {
    pub fn of(log: &'a EventLog) -> Self {
        let rows = &log.rows;
        let labelled = rows.columns.iter().filter(|column| holds_labels(column));
        Self {
            clock: log.clock,
            resolution: log.resolution,
            period: log.period_of_rows(),
            times: rows.times[..].into(),
            counts: rows.counts.as_ref().map(|counts| counts[..].into()),
            columns: labelled.map(|column| Column::new(&column.name, &column.values[..], &column.ids[..])).collect(),
            modes: rows.modes().len(),
            same: log.same.map(|modes| modes.map(|mode| log.column_of(mode))),
            context: &log.context,
            every_row: Default::default(),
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
            every_row: Default::default(),
        }
    }
}
