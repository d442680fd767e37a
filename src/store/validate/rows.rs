//! The rows, beside the events that the model took from them.

use super::log::MAX_TIME;
use super::{Flaw, amounts, in_order, require, v3};

const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// The log must have been validated.
pub(super) fn rows(file: &v3::File) -> Result<(), Flaw> {
    let v3::File { log, rows, weight, ahead, .. } = file;
    if let Some(counts) = &rows.counts {
        whole(rows, log)?;
        // No row gives more events than its count over the weight, rounded up, or fewer than that rounded down.
        let events = counts.iter().sum::<f64>() / weight;
        let is_sample = WEIGHTS.contains(weight) && (events - log.times.len() as f64).abs() <= counts.len() as f64;
        require(is_sample, "its events do not match its counts")?;
    } else {
        let files = log.kept.file.as_ref().map_or(1, |file| file.values.len());
        let are_extra = rows.columns.iter().all(|column| column.role == v3::Role::Carried);
        require(*weight == 1.0 && rows.files.len() == files && are_extra, "its rows do not match its events")?;
        cells(rows, log.times.len())?;
    }
    ahead.iter().try_for_each(|ahead| {
        require(ahead.counts.is_some() == rows.counts.is_some(), "the rows that it set aside are of another kind")?;
        whole(ahead, log)
    })
}

/// Rows that leave nothing to the log.
fn whole(rows: &v3::Rows, log: &v3::Log) -> Result<(), Flaw> {
    let size = rows.times.len();
    require(size > 0 && rows.lines.len() == size, "its rows are incomplete")?;
    require(
        in_order(&rows.times) && rows.times.iter().all(|time| time.abs() <= MAX_TIME),
        "its rows are out of order",
    )?;
    require(rows.counts.as_ref().is_none_or(|counts| amounts(counts, size)), "its counts are out of range")?;
    let has_files = match rows.file_ids.len() {
        0 => rows.files.len() == 1,
        ids => ids == size && rows.file_ids.iter().all(|&id| (id as usize) < rows.files.len()),
    };
    require(has_files, "its rows do not match their files")?;
    let modes = rows.columns.iter().filter(|column| column.role == v3::Role::Mode).map(|column| &column.name);
    require(
        rows.columns.is_sorted_by_key(|column| column.role)
            && modes.eq(log.display_order.iter().map(|&mode| &log.modes[mode].name)),
        "its rows do not have its modes",
    )?;
    cells(rows, size)
}

fn cells(rows: &v3::Rows, size: usize) -> Result<(), Flaw> {
    let is_whole = |column: &v3::Column| {
        column.ids.len() == size && column.ids.iter().all(|&id| (id as usize) < column.values.len())
    };
    let has_digests = rows.digests.is_empty() || rows.digests.len() == size;
    require(has_digests && rows.columns.iter().all(is_whole), "a column does not match its rows")
}
