//! The rate of given labels at given times.

use std::io::Write;
use std::sync::Arc;

use foldhash::HashMap;

use super::newer::RateQuery;
use super::rows::{Cell, Format, RowWriter, header_with_modes, optional};
use super::{Dataset, Project, Table};
use crate::error::{Error, Result};
use crate::events::{EventLog, Schema, Tensor, Time};
use crate::import::Source;
use crate::model::Question;
use crate::note::Note;
use crate::progress::Progress;

/// The answers to a table of queries, in its order.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rates {
    /// One for each query.
    pub rows: Vec<Rate>,
    /// What was skipped in the files of history.
    pub notes: Vec<Note>,
    log: Arc<EventLog>,
}

/// A query and its answer.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rate {
    /// The time that was asked about.
    pub time: Time,
    /// A label for each of [`Project::modes`]. `None` is summed over.
    pub labels: Vec<Option<String>>,
    /// Events a day, or for each unit where time has none.
    pub rate_per_day: f64,
    written_time: String,
}

impl Project {
    /// The rate at each row of a table with a column `time` and any of the modes. A blank label is summed over.
    ///
    /// A row is answered from the events strictly before its time: the project's, then those of the `history`
    /// files, which are read as the project's own was. The model is not refitted.
    pub fn rates(
        &self,
        queries: impl Into<Source>,
        history: impl IntoIterator<Item = impl Into<Source>>,
        progress: &Progress,
    ) -> Result<Rates> {
        let (queries, history) = (Source::all([queries]), Source::all(history));
        progress.track(|progress| {
            let (dataset, notes) = match history.is_empty() {
                true => (self.dataset(), Vec::new()),
                false => {
                    let all = self.dataset().with_newer(&history, None, &progress.part(0, 8))?;
                    (Dataset { log: all.after(&self.fit.log)?.into(), ..all.dataset }, all.notes)
                }
            };
            let queries = dataset.read_queries(&queries, &progress.part(1, 8))?;
            let rates = self.answer(&dataset, &queries, &progress.part(1, 2))?;
            let log = dataset.log;
            let row = |(mut query, rate_per_day): (RateQuery, f64)| Rate {
                time: Time::new(log.clock, query.time),
                labels: log.display_order.iter().map(|&mode| query.labels[mode].take()).collect(),
                rate_per_day,
                written_time: query.written_time,
            };
            Ok(Rates { rows: queries.into_iter().zip(rates).map(row).collect(), notes, log })
        })
    }

    pub(super) fn answer(&self, dataset: &Dataset, queries: &[RateQuery], progress: &Progress) -> Result<Vec<f64>> {
        let log = &dataset.log;
        let mut schema = Schema::of(log);
        let mut patterns = vec![Vec::new(); queries.len()];
        for (index, (mode, known)) in schema.modes.iter_mut().zip(&log.modes).enumerate() {
            let mut numbers: HashMap<&String, u32> = known.labels.iter().zip(0..).collect();
            for (pattern, query) in patterns.iter_mut().zip(queries) {
                pattern.push(query.labels[index].as_ref().map(|label| {
                    *numbers.entry(label).or_insert_with(|| {
                        mode.labels.push(label.clone());
                        mode.labels.len() as u32 - 1
                    })
                }));
            }
        }
        // Times stay as they were recorded: spread over their step, an event could cross a query's time.
        let events = Tensor::as_recorded(schema, log);
        let questions: Vec<Question> =
            queries.iter().map(|query| events.scale.to_model(query.time)).zip(patterns).collect();
        let per_day = log.clock.rate_units_per_day();
        Ok(self.fit.rates(&events, &questions, progress)?.into_iter().map(|rate| rate * per_day * log.weight).collect())
    }
}

impl Rates {
    /// A row for each query: `time`, the modes and `rate_per_day`.
    pub fn table(&self) -> Table {
        let header = header_with_modes(&["time"], &self.log, &["rate_per_day"]);
        let table = Table::of(&self.rows).time("time", |row| row.time);
        let table = table.texts(&header[1..=self.log.modes.len()], |row, mode| row.labels[mode].clone());
        table.number("rate_per_day", |row| row.rate_per_day).into()
    }

    /// Writes the columns `time`, the modes and `rate_per_day`. Times are as the queries wrote them.
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let header = header_with_modes(&["time"], &self.log, &["rate_per_day"]);
        let mut table = RowWriter::new(format, out, "rates", &header).map_err(Error::output)?;
        for row in &self.rows {
            let labels = row.labels.iter().map(|label| optional(label.as_deref(), Cell::Text));
            let cells =
                [Cell::Text(&row.written_time)].into_iter().chain(labels).chain([Cell::Number(row.rate_per_day)]);
            table.row(cells).map_err(Error::output)?;
        }
        table.finish().map_err(Error::output)
    }
}
