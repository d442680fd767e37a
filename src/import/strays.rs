//! A few dates far from all others, which would stretch the log by years.

use std::ops::Range;

use super::filter::Filters;
use super::{Report, Skipped};
use crate::error::Result;
use crate::events::{Clock, EventLog};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::YEAR;

/// What programs write for a date that is unknown, give or take a zone.
const PLACEHOLDERS: [(i16, i8, i8); 14] = [
    (1601, 1, 1),
    (1753, 1, 1),
    (1800, 1, 1),
    (1899, 12, 30),
    (1899, 12, 31),
    (1900, 1, 1),
    (1901, 1, 1),
    (1904, 1, 1),
    (1969, 12, 31),
    (1970, 1, 1),
    (1980, 1, 1),
    (2099, 12, 31),
    (2999, 12, 31),
    (4712, 12, 31),
];
/// In a smaller log, only placeholders are strays.
const MIN_EVENTS: usize = 20;
/// Any other date is a stray only across a gap of this many times the span of the rest.
const FAR: f64 = 10.0;

/// Leaves the strays out, except on a side where the user set a bound.
pub fn set_aside(log: &mut EventLog, report: &mut Report, filters: Filters) -> Result<()> {
    if log.clock != Clock::Calendar {
        return Ok(());
    }
    let all = log.event_count();
    let found = without_strays(log);
    let kept =
        if filters.since.is_some() { 0 } else { found.start }..if filters.until.is_some() { all } else { found.end };
    for (strays, side, setting) in [(0..kept.start, "before", Setting::Since), (kept.end..all, "after", Setting::Until)]
    {
        let Some(skipped) = rows_of(log, strays.clone(), side) else { continue };
        let outermost = if setting == Setting::Since { strays.start } else { strays.end - 1 };
        let date = log.clock.iso(log.times[outermost]).split('T').next().unwrap_or_default().to_owned();
        let note = Note::new(NoteKind::Skipped, format!("Skipped {skipped}, such as {}.", log.moment(outermost)));
        report.notes.push(note.with_remedy(phrase!["To keep them, give ", setting.to(date), "."]));
        report.skipped.push(skipped);
    }
    if kept.len() < all {
        report.skipped.sort_by_key(|skipped| std::cmp::Reverse(skipped.count));
        *log = log.within(kept, report.recipe.resolution)?;
    }
    Ok(())
}

/// The run of events that are no strays.
fn without_strays(log: &EventLog) -> Range<usize> {
    let times = &log.times;
    let all = times.len();
    let is_placeholder = |time: &&f64| {
        log.clock.civil(**time).is_some_and(|civil| PLACEHOLDERS.contains(&(civil.year(), civil.month(), civil.day())))
    };
    let first = times.iter().take_while(is_placeholder).count();
    let last = all - times[first..].iter().rev().take_while(is_placeholder).count();
    if 2 * (last - first) <= all {
        return 0..all;
    }
    let few = if last - first < MIN_EVENTS { 0 } else { (all / 100).max(1) };
    let core = first + few..(last - few).max(first + few + 1);
    let span = times[core.end - 1] - times[core.start];
    let is_far = |&after: &usize| {
        let times_span = if after == first || after == last { 0.25 } else { FAR };
        times[after] - times[after - 1] > (times_span * span).max(YEAR)
    };
    (1..=core.start).rfind(is_far).unwrap_or(0)..(core.end..all).find(is_far).unwrap_or(all)
}

fn rows_of(log: &EventLog, events: Range<usize>, side: &str) -> Option<Skipped> {
    let file = |event: usize| log.kept.file.as_ref().map(|file| file.text(event));
    let mut rows: Vec<_> = events.map(|event| (file(event), log.lines[event])).collect();
    rows.sort_unstable();
    rows.dedup();
    let &(file, _) = rows.first()?;
    Some(Skipped {
        reason: format!("the date is years {side} the rest"),
        count: rows.len(),
        first_lines: rows.iter().filter(|row| row.0 == file).take(5).map(|row| row.1).collect(),
        file: file.map(String::from),
    })
}
