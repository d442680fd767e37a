//! The log, its rows and their records.

use std::sync::Arc;

use rayon::prelude::*;

use super::{List, Saved, v3};
use crate::events::{
    Clock, Column, Context, Entries, EventLog, Holiday, Kept, Mode, Numbering, OutsideSeries, Role, Rows, Shared,
    SourceFile,
};

same_variants! { Clock, Clock { Calendar, Elapsed, Unitless } }
same_fields! { Mode, Mode { name, labels, counts } }
same_fields! { Holiday, Holiday { name, days } }
same_fields! { OutsideSeries, OutsideSeries { name, edges, values } }
same_fields! { Context, Context { unobserved, holidays, series } }
same_fields! { SourceFile, SourceFile { name, columns, fingerprint } }

/// The rows of a log without what its events have too.
pub(in crate::store) fn beyond_events(rows: &Rows) -> Rows {
    let mut rows = rows.clone();
    if rows.counts.is_none() {
        rows.columns.retain(|column| column.role == Role::Carried);
        (rows.times, rows.lines, rows.file_ids) = Default::default();
    }
    rows
}

/// The columns that are saved. A private one has no role in the format.
fn saved_columns(rows: &Rows) -> impl Iterator<Item = (&Column, v3::Role)> {
    rows.columns.iter().filter_map(|column| match column.role {
        Role::Mode => Some((column, v3::Role::Mode)),
        Role::Kept => Some((column, v3::Role::Kept)),
        Role::Carried => Some((column, v3::Role::Carried)),
        Role::Private => None,
    })
}

/// The record, with its [`lists_of_rows`] left empty.
pub(super) fn record_rows(rows: &Rows) -> v3::Rows {
    let column = |(column, role): (&Column, _)| v3::Column {
        name: column.name.clone(),
        role,
        values: column.values.to_vec(),
        ids: Vec::new(),
    };
    v3::Rows {
        counts: rows.counts.as_ref().map(|_| Vec::new()),
        columns: saved_columns(rows).map(column).collect(),
        files: rows.files.record(),
        ..v3::Rows::default()
    }
}

pub(super) fn lists_of_rows(rows: &Rows) -> impl Iterator<Item = List<'_>> {
    let Rows { clock: _, times, counts, columns: _, digests, lines, files: _, file_ids } = rows;
    [List::Times(times), List::Rising(lines), List::Labels(file_ids), List::Hashes(digests)]
        .into_iter()
        .chain(counts.as_deref().map(List::Amounts))
        .chain(saved_columns(rows).map(|(column, _)| List::Labels(&column.ids)))
}

pub(super) fn restore_rows(record: v3::Rows, clock: Clock) -> Rows {
    let v3::Rows { times, counts, columns, digests, lines, files, file_ids } = record;
    let column = |v3::Column { name, role, values, ids }| {
        let role = match role {
            v3::Role::Mode => Role::Mode,
            v3::Role::Kept => Role::Kept,
            v3::Role::Carried => Role::Carried,
        };
        Column { name, role, values: values.into(), ids: ids.into() }
    };
    Rows {
        clock,
        times: times.into(),
        counts: counts.map(Shared::from),
        columns: columns.into_iter().map(column).collect(),
        digests: digests.into(),
        lines: lines.into(),
        files: Saved::restore(files),
        file_ids: file_ids.into(),
    }
}

/// The record, with its long lists left empty.
pub(super) fn record_log(log: &EventLog) -> v3::Log {
    let column =
        |column: &Column| v3::KeptColumn { name: column.name.clone(), values: column.values.to_vec(), ids: Vec::new() };
    v3::Log {
        clock: log.clock.record(),
        resolution: log.resolution,
        times: Vec::new(),
        lines: Vec::new(),
        entry: Vec::new(),
        entries: v3::Entries { modes: log.modes.len(), entities: Vec::new() },
        modes: log.modes.record(),
        display_order: log.display_order.clone(),
        context: log.context.record(),
        same: log.same,
        kept: v3::Kept {
            columns: log.kept.columns.iter().map(column).collect(),
            file: log.kept.file.as_ref().map(column),
        },
    }
}

pub(super) fn restore_log(log: v3::Log, rows: v3::Rows, weight: f64) -> EventLog {
    let v3::Log { clock, resolution, times, lines, entry, entries, modes, display_order, context, same, kept } = log;
    let column = |v3::KeptColumn { name, values, ids }| Column {
        name,
        role: Role::Kept,
        values: values.into(),
        ids: ids.into(),
    };
    let clock = Saved::restore(clock);
    let mut log = EventLog {
        clock,
        resolution,
        times: times.into(),
        lines: lines.into(),
        numbering: Arc::new(Numbering::known(Entries::from_distinct(entries.modes, entries.entities), entry)),
        modes: Saved::restore(modes),
        display_order,
        context: Saved::restore(context),
        same,
        kept: Kept { columns: kept.columns.into_iter().map(column).collect(), file: kept.file.map(column) },
        rows: restore_rows(rows, clock),
        weight,
        totals: Default::default(),
    };
    if log.rows.counts.is_none() {
        let (entry, entries) = (log.entry(), log.entries());
        let modes = log.display_order.par_iter().map(|&index| Column {
            name: log.modes[index].name.clone(),
            role: Role::Mode,
            values: log.modes[index].labels.clone().into(),
            ids: entry.iter().map(|&entry| entries.get(entry)[index]).collect(),
        });
        let named: Vec<Column> = modes.chain(log.kept.columns.clone()).collect();
        log.rows.columns.splice(..0, named);
        log.rows.times = log.times.clone();
        log.rows.lines = log.lines.clone();
        log.rows.file_ids = log.kept.file.as_ref().map(|file| file.ids.clone()).unwrap_or_default();
    }
    log
}
