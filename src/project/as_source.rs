//! A dataset's rows as a table, so that it goes wherever a path does.

use std::sync::Arc;

use super::Dataset;
use crate::events::{Clock, Column, Role, Shared, Time};
use crate::import::{Array, Columns, Settled, Source, TEMPLATE_COLUMN, Value};

struct Times(Clock, Shared<f64>);

impl Array for Times {
    fn rows(&self) -> usize {
        self.1.len()
    }

    fn value(&self, row: usize) -> Value<'_> {
        if self.0 == Clock::Calendar { Time::from_unix(self.1[row]).into() } else { Value::Float(self.1[row]) }
    }
}

impl Array for Column {
    fn rows(&self) -> usize {
        self.ids.len()
    }

    fn value(&self, row: usize) -> Value<'_> {
        Value::Text(self.text(row))
    }
}

/// Its rows, with their times as they were read. Holidays, series and unobserved spans do not come along.
impl From<&Dataset> for Source {
    fn from(dataset: &Dataset) -> Self {
        let (rows, recipe) = (&dataset.log.rows, &dataset.report.recipe);
        let modes = recipe.modes.clone().unwrap_or_default();
        // Whoever reads the messages again has templates of their own.
        let has_messages = rows.columns.iter().any(|column| Some(&column.name) == recipe.message_column());
        let is_derived = |column: &Column| {
            (has_messages && column.name == TEMPLATE_COLUMN) || (modes.is_empty() && column.role == Role::Mode)
        };
        let count = rows.counts.as_ref().map(|_| recipe.count.clone().unwrap_or("count".into()));
        let time = recipe.time.first().cloned().unwrap_or("time".into());
        let mut named: Vec<(String, Arc<dyn Array>)> = vec![(time, Arc::new(Times(rows.clock, rows.times.clone())))];
        if let Some((name, counts)) = count.clone().zip(rows.counts.as_ref()) {
            named.push((name, Arc::new(counts.to_vec())));
        }
        for column in rows.columns.iter().filter(|column| !is_derived(column)) {
            // A column that is kept may be the time or a mode too.
            if named.iter().all(|(name, _)| *name != column.name) {
                named.push((column.name.clone(), Arc::new(column.clone())));
            }
        }
        let (names, arrays): (Vec<_>, Vec<_>) = named.into_iter().unzip();
        let mut columns = Columns::new(names).expect("the names differ, and are few").named(&dataset.report.file);
        columns.push(arrays).expect("every column has every row");
        columns.settled = Some(Settled { clock: rows.clock, zone: recipe.times.zone.clone(), modes, count });
        columns.into()
    }
}
