//! The events and their context.

use rayon::prelude::*;

use super::{Flaw, in_order, is_number, require, v3};
use crate::events::MAX_MODES;

pub(super) const MAX_TIME: f64 = 1e20;

pub(in crate::store) fn log(log: &v3::Log) -> Result<(), Flaw> {
    let events = log.times.len();
    require(events > 0 && log.lines.len() == events && log.entry.len() == events, "its events are incomplete")?;
    require(in_order(&log.times), "its times are out of order")?;
    let start = log.times[0];
    let end = log.times[events - 1];
    require(-MAX_TIME <= start && end <= MAX_TIME, "its times are out of range")?;
    require(log.resolution >= 0.0 && is_number(log.resolution), "its clock's step is out of range")?;

    let modes = log.modes.len();
    let mut displayed = log.display_order.clone();
    displayed.sort_unstable();
    require((1..=MAX_MODES).contains(&modes) && displayed.into_iter().eq(0..modes), "its modes are misnumbered")?;
    let entities = &log.entries.entities;
    require(
        log.entries.modes == modes
            && entities.len().is_multiple_of(modes)
            && by_first_appearance(log.entry.iter()) == Some(entities.len() / modes),
        "its entries are misnumbered",
    )?;
    let mut entry_counts = vec![0u32; entities.len() / modes];
    log.entry.iter().for_each(|&entry| entry_counts[entry as usize] += 1);
    log.modes.par_iter().enumerate().try_for_each(|(index, mode)| {
        let column = entities.chunks_exact(modes).map(|entities| &entities[index]);
        require(by_first_appearance(column.clone()) == Some(mode.labels.len()), "its entities are misnumbered")?;
        let mut counts = vec![0; mode.labels.len()];
        column.zip(&entry_counts).for_each(|(&entity, count)| counts[entity as usize] += count);
        require(counts == mode.counts, "its counts do not match its events")
    })?;
    require(log.same.is_none_or(|[a, b]| a != b && a.max(b) < modes), "it pairs modes that it lacks")?;
    let is_whole = |column: &v3::KeptColumn| {
        column.ids.len() == events && column.ids.iter().all(|&id| (id as usize) < column.values.len())
    };
    require(log.kept.columns.iter().chain(&log.kept.file).all(is_whole), "a kept column does not match its events")?;
    context(&log.context)
}

/// How many things `ids` name, if each is numbered when it first appears.
fn by_first_appearance<'a>(mut ids: impl Iterator<Item = &'a u32>) -> Option<usize> {
    ids.try_fold(0, |seen, &id| (id as usize <= seen).then(|| seen.max(id as usize + 1)))
}

fn context(context: &v3::Context) -> Result<(), Flaw> {
    require(in_order(context.unobserved.as_flattened()), "its unobserved spans are out of order")?;
    require(context.holidays.iter().all(|holiday| in_order(&holiday.days)), "its holidays are out of order")?;
    let is_whole = |series: &v3::OutsideSeries| {
        series.edges.len() == series.values.len() + 1
            && in_order(&series.edges)
            && series.edges.is_sorted_by(|a, b| a < b)
            && series.values.iter().flatten().all(|&value| is_number(value))
    };
    require(context.series.iter().all(is_whole), "an outside series is malformed")
}
