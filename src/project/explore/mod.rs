//! What an interactive program needs: one [`Selection`] of rows, and quick answers about it as data and figures.
//!
//! An [`Explorer`] prepares a dataset's rows for one measure, once. An [`Atlas`] is a map to draw and to point at, and a
//! [`Fitting`] is a model that can be watched as it learns. The window is built on these alone.
//!
//! ```
//! use eventlens::explore::{Explorer, Pick, Selection};
//! use eventlens::{Dataset, Measure, Progress, ReadOptions};
//!
//! let flights = Dataset::read("sample-data/flight-delays.csv", &ReadOptions::default(), &Progress::new())?;
//! let explorer = Explorer::new(&flights, &Measure::Events)?;
//! let storm = Selection::of([Pick::label("origin", "La Guardia")]).during(flights.span("2013-03-08")?);
//! for bars in explorer.contrast(&storm).columns {
//!     println!("{}: {}, {}", bars.column, bars.bars[0].label, bars.bars[0].text);
//! }
//! # Ok::<(), eventlens::Error>(())
//! ```

mod appearance;
mod atlas;
mod cards;
mod contrast;
mod fitting;
mod grouping;
mod intensity;
mod reading;
mod row_list;
mod selection;
#[cfg(test)]
mod tests;
mod time_series;

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

pub(super) use self::appearance::Appearance;
pub use self::atlas::{Atlas, Layout, Look};
pub use self::cards::{Card, Evidence};
pub use self::contrast::{Bar, Bars, Contrast, Explanation, Finding};
pub use self::fitting::Fitting;
pub use self::grouping::{Group, Grouping};
pub use self::intensity::{EventOrigin, Intensity, Parent};
pub use self::reading::Reading;
pub use self::row_list::{RowColumn, RowList};
pub use self::selection::{Baseline, Pick, Selection};
pub use self::time_series::{Step, TimeSeries};
use super::Dataset;
pub use super::report::Report;
pub use crate::analysis::attributes::Attribute;
use crate::counts::changes::label;
use crate::counts::changes::wording::{Words, name};
use crate::counts::{Amounts, Changes, Column, Forecast, ForecastOptions, Label, Length, Measure, Measured, Table};
use crate::error::Result;
use crate::events::Clock;
use crate::figure::{self, Figure};
pub use crate::import::{Preview, PreviewColumn};
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, MONDAY, WEEK};

struct Counted<'a> {
    table: Table<'a>,
    amounts: Amounts<'a>,
    /// How many of the table's columns are the file's. The rest are parts of the calendar.
    of_the_file: usize,
    /// The names of the columns that the measure reads.
    measured: Vec<&'a str>,
    /// Which columns are no drivers, and why.
    notes: Vec<String>,
}

self_cell::self_cell!(
    struct Prepared {
        owner: Dataset,
        #[covariant]
        dependent: Counted,
    }
);

/// A dataset's rows, prepared for many questions about one measure.
///
/// Columns of numbers are cut into ranges, and a log with dates gains the columns `time of day` and `day of week`.
pub struct Explorer {
    prepared: Prepared,
    changes: Mutex<Option<Arc<Changes>>>,
}

impl std::fmt::Debug for Explorer {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Explorer").field("measure", self.measure()).finish_non_exhaustive()
    }
}

impl Explorer {
    /// Takes a few passes over the rows. It is refused if they cannot give the measure.
    pub fn new(dataset: &Dataset, measure: &Measure) -> Result<Self> {
        let prepared = Prepared::try_new(dataset.clone(), |dataset| -> Result<_> {
            let measured = Measured::new(&dataset.log.rows, &dataset.report.recipe, measure)?;
            let (mut table, notes) = Table::exploring(&dataset.log, &measured);
            let of_the_file = table.columns.len();
            table.columns.extend(calendar(&table));
            let names = measured.columns.iter().map(|&place| &*dataset.log.rows.columns[place].name).collect();
            Ok(Counted { table, amounts: measured.amounts, of_the_file, measured: names, notes })
        })?;
        Ok(Self { prepared, changes: Mutex::default() })
    }

    /// The rows that it was made of.
    pub fn dataset(&self) -> &Dataset {
        self.prepared.borrow_owner()
    }

    /// What it measures.
    pub fn measure(&self) -> &Measure {
        &self.amounts().measure
    }

    fn table(&self) -> &Table<'_> {
        &self.prepared.borrow_dependent().table
    }

    fn amounts(&self) -> &Amounts<'_> {
        &self.prepared.borrow_dependent().amounts
    }

    fn words(&self) -> Words<'_> {
        Words { table: self.table(), amounts: self.amounts() }
    }

    fn rows_of(&self, picks: &[Pick]) -> Cow<'_, [u32]> {
        picks.iter().fold(self.table().all().into(), |rows, pick| pick.among(self.table(), &rows).into())
    }

    /// The whole log's changes in the measure. They are found once.
    pub fn changes(&self, progress: &Progress) -> Result<Arc<Changes>> {
        // Held throughout, so that a second caller waits for the first and does not scan too.
        let mut found = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = &*found {
            return Ok(found.clone());
        }
        let query = self.dataset().query().measure(self.measure().clone()).progress(progress);
        Ok(found.insert(query.changes()?.into()).clone())
    }

    /// The labels of any column that have every word of a query, with their events. One that is the whole query comes
    /// first, and then the busiest.
    pub fn search(&self, query: &str, most: usize) -> Vec<(Label, f64)> {
        let (table, query) = (self.table(), query.trim().to_lowercase());
        let mut found = Vec::new();
        for (place, column) in table.columns.iter().enumerate() {
            for (id, text) in (0..).zip(&column.labels[..column.own_labels()]) {
                let folded = text.to_lowercase();
                if !text.is_empty() && query.split_whitespace().all(|word| folded.contains(word)) {
                    found.push((folded == query, table.events(column.rows_of(id)), (place, id)));
                }
            }
        }
        found.retain(|found| found.1 > 0.0);
        found.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        found.into_iter().take(most).map(|(_, events, term)| (label(table, term), events)).collect()
    }

    /// One to four round horizons that suit the log, the shortest first.
    pub fn horizons(&self) -> Vec<Length> {
        Forecast::horizons(self.table()).into_iter().map(|seconds| self.horizon(seconds)).collect()
    }

    /// The one of those to show first.
    pub fn usual_horizon(&self) -> Length {
        self.horizon(Forecast::usual_horizon(self.table()))
    }

    fn horizon(&self, seconds: f64) -> Length {
        let is_a_month = seconds == 30.0 * DAY && self.table().clock == Clock::Calendar;
        if is_a_month { Length::Months(1) } else { Length::Seconds(seconds) }
    }

    /// The forecast for the picked rows, and its figure after the time that led up to it. Unless a step is given,
    /// several days are forecast by the day, since shorter steps only show the daily rhythm over and over.
    pub fn forecast(
        &self,
        picks: &[Pick],
        options: &ForecastOptions,
        progress: &Progress,
    ) -> Result<(Forecast, Figure)> {
        let (table, rows) = (self.table(), self.rows_of(picks));
        let is_of_days =
            matches!(options.horizon, Length::Seconds(length) if (3.0 * DAY..=2.0 * WEEK).contains(&length));
        let by_day = is_of_days && table.clock != Clock::Unitless && table.resolution <= DAY;
        let options =
            ForecastOptions { step: options.step.or(by_day.then_some(Length::Seconds(DAY))), ..options.clone() };
        let by = options.by.as_ref().map(|name| table.column_named(name)).transpose()?;
        let forecast =
            progress.track(|progress| Forecast::new(table, self.amounts(), &rows, &options, by, progress))?;
        let amounts = table.all().iter().map(|&row| self.amounts().amount(row));
        let summed = Table {
            counts: Some(amounts.collect()),
            times: table.times[..].into(),
            columns: Vec::new(),
            cache: Default::default(),
            ..*table
        };
        let mut figure = figure::questions::forecast(&summed, &rows, &forecast);
        figure.y.label = figure.y.label.replacen("events", &self.quantity(), 1);
        Ok((forecast, figure))
    }

    /// `events`, `minutes`, `mean delay`
    fn quantity(&self) -> String {
        match self.measure() {
            Measure::Events => "events".into(),
            Measure::Sum(column) => name(column),
            Measure::Mean(column) => format!("mean {}", name(column)),
            Measure::Share(test) => format!("share with {}", name(test)),
            Measure::Ratio(over, under) => format!("{} over {}", name(over), name(under)),
        }
    }
}

/// The time of day and the day of the week as columns, as far as the log shows them.
fn calendar(table: &Table) -> Vec<Column<'static>> {
    let length = table.period[1] - table.period[0];
    let column = |name: &'static str, labels: Vec<String>, step: f64, finest: f64| {
        let is_shown = table.clock == Clock::Calendar && table.resolution <= finest;
        let is_free = table.columns.iter().all(|other| other.name != name);
        (is_shown && is_free && length >= 2.0 * step * labels.len() as f64).then(|| {
            let id = |time: &f64| (((time - MONDAY) / step).floor() as i64).rem_euclid(labels.len() as i64) as u32;
            let ids: Vec<u32> = table.times.iter().map(id).collect();
            let mut column = Column::new(name, labels, ids);
            column.may_drive = false;
            column
        })
    };
    let hours = (0..6).map(|part| format!("{:02}:00 to {:02}:00", 4 * part, 4 * part + 4)).collect();
    let days = text::WEEKDAYS.map(String::from).into();
    let columns = [column("time of day", hours, 4.0 * HOUR, HOUR), column("day of week", days, DAY, DAY)];
    columns.into_iter().flatten().collect()
}
