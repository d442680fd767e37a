//! Between the newest format's records and the types that the program works with.
//!
//! Every field of both is named here, so a field that is added to one does not compile until the other has it.

use std::path::PathBuf;
use std::sync::Arc;

use super::blocks::List;
use super::{Contents, v3};
use crate::analysis::clusters::Clusters;
use crate::error::Result;
use crate::events::{EventLog, Rows};
use crate::import::{Import, ReadOptions, Report};

/// A type that is saved as a `Record`.
trait Saved<Record>: Sized {
    fn record(&self) -> Record;

    /// The record must have been validated.
    fn restore(record: Record) -> Self;
}

/// For a struct and a record with the same fields. Those after a `;` are saved elsewhere.
macro_rules! same_fields {
    ($live:ident, $record:ident { $($field:ident),* $(,)? $(; $apart:ident)? }) => {
        impl Saved<v3::$record> for $live {
            fn record(&self) -> v3::$record {
                v3::$record { $($field: self.$field.record()),* }
            }

            fn restore(record: v3::$record) -> Self {
                Self { $($field: Saved::restore(record.$field),)* $($apart: None)? }
            }
        }
    };
}

/// For an enum and a record with the same variants.
macro_rules! same_variants {
    ($live:ident, $record:ident { $($variant:ident $(($value:ident))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl Saved<v3::$record> for $live {
            fn record(&self) -> v3::$record {
                match self {
                    $(Self::$variant $(($value))? $({ $($field),* })? =>
                        v3::$record::$variant $(($value.record()))? $({ $($field: $field.record()),* })?),*
                }
            }

            fn restore(record: v3::$record) -> Self {
                match record {
                    $(v3::$record::$variant $(($value))? $({ $($field),* })? =>
                        Self::$variant $((Saved::restore($value)))? $({ $($field: Saved::restore($field)),* })?),*
                }
            }
        }
    };
}

/// For the types that are their own record.
macro_rules! as_they_are {
    ($($plain:ty),*) => {$(
        impl Saved<$plain> for $plain {
            fn record(&self) -> Self {
                self.clone()
            }

            fn restore(record: Self) -> Self {
                record
            }
        }
    )*};
}

// After the macros, which they use.
mod clusters;
mod levels;
mod log;
mod model;
mod note;
mod reading;

pub(super) use self::log::beyond_events;

as_they_are!(bool, char, i16, u8, u32, u64, usize, f32, f64, String);
as_they_are!([usize; 2], [f64; 2], [f64; 3], (usize, f64), (usize, u32), (String, String));

impl<Record, T: Saved<Record>> Saved<Vec<Record>> for Vec<T> {
    fn record(&self) -> Vec<Record> {
        self.iter().map(T::record).collect()
    }

    fn restore(records: Vec<Record>) -> Self {
        records.into_iter().map(T::restore).collect()
    }
}

/// A path is only shown again, so one that is no Unicode must not stop a save.
impl Saved<String> for PathBuf {
    fn record(&self) -> String {
        self.to_string_lossy().into()
    }

    fn restore(record: String) -> Self {
        record.into()
    }
}

impl<T: Clone> Saved<Vec<T>> for Arc<[T]> {
    fn record(&self) -> Vec<T> {
        self.to_vec()
    }

    fn restore(records: Vec<T>) -> Self {
        records.into()
    }
}

impl<Record, T: Saved<Record>> Saved<Option<Record>> for Option<T> {
    fn record(&self) -> Option<Record> {
        self.as_ref().map(T::record)
    }

    fn restore(record: Option<Record>) -> Self {
        record.map(T::restore)
    }
}

impl<Record, T: Saved<Record>> Saved<Record> for Arc<T> {
    fn record(&self) -> Record {
        T::record(self)
    }

    fn restore(record: Record) -> Self {
        Arc::new(T::restore(record))
    }
}

/// The records, with their [`long_lists`] left empty. `rows` are the log's, [`beyond_events`].
pub(super) fn to_file(contents: &Contents, rows: &Rows) -> Result<v3::File> {
    let Contents { fit, report, options, restarts, maps, clusters, appearance } = contents;
    Ok(v3::File {
        log: log::record_log(&fit.log),
        rows: log::record_rows(rows),
        weight: fit.log.weight,
        appearance: appearance.clone(),
        ahead: report.ahead.as_ref().map(log::record_rows),
        reading: v3::Reading { options: options.record(), report: report.record() },
        templates: v3::Templates { asked: options.templates.clone(), column: report.recipe.templates.clone() },
        fit: model::record_fit(fit)?,
        grouping: v3::Grouping { restarts: *restarts, maps: maps.record(), clusters: clusters.record() },
        diagnosis: v3::Diagnosis {
            together: fit.together,
            is_flat: fit.is_flat,
            shares_clusters: clusters.iter().flatten().any(|clusters| clusters.is_shared),
        },
    })
}

/// The lists that grow with the events. They are saved from where they lie, since a copy would double the memory.
pub(super) fn long_lists<'a>(contents: &'a Contents, rows: &'a Rows) -> Vec<List<'a>> {
    let fit = &contents.fit;
    let log = &fit.log;
    let mut lists = vec![
        List::Times(&log.times),
        List::Rising(&log.lines),
        List::Rising(log.entry()),
        List::Labels(log.entries().all()),
    ];
    lists.extend(log.kept.columns.iter().chain(&log.kept.file).map(|column| List::Labels(&column.ids)));
    lists.extend([&fit.model].into_iter().chain(&fit.before_last_pass).flat_map(model::entry_counts).map(List::Counts));
    lists.extend([rows].into_iter().chain(&contents.report.ahead).flat_map(log::lists_of_rows));
    lists
}

fn restore_reading(
    reading: v3::Reading,
    templates: v3::Templates,
    ahead: Option<v3::Rows>,
    log: &EventLog,
) -> (Report, ReadOptions) {
    let mut report: Report = Saved::restore(reading.report);
    report.recipe.templates = templates.column;
    report.ahead = ahead.map(|rows| log::restore_rows(rows, log.clock));
    (report, ReadOptions { templates: templates.asked, ..Saved::restore(reading.options) })
}

pub(super) fn log_from_file(file: v3::File) -> Import {
    let log = log::restore_log(file.log, file.rows, file.weight);
    let (report, options) = restore_reading(file.reading, file.templates, file.ahead, &log);
    Import { log, report, options }
}

pub(super) fn from_file(file: v3::File) -> Contents {
    let v3::File { log, rows, weight, ahead, reading, templates, appearance, fit, grouping, diagnosis } = file;
    let fit = model::restore_fit(log, rows, weight, fit, &diagnosis);
    let mut clusters: Vec<Option<Clusters>> = Saved::restore(grouping.clusters);
    for mode in fit.log.same.into_iter().flatten() {
        clusters[mode].iter_mut().for_each(|clusters| clusters.is_shared = diagnosis.shares_clusters);
    }
    let (report, options) = restore_reading(reading, templates, ahead, &fit.log);
    Contents {
        fit: Arc::new(fit),
        report,
        options,
        appearance,
        restarts: grouping.restarts,
        maps: Saved::restore(grouping.maps),
        clusters,
    }
}
