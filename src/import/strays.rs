//! A few dates far from all others, which would stretch the log by years.

use std::ops::Range;

use super::filter::Filters;
use super::{Report, Skipped};
use crate::events::{Clock, Rows};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{DAY, WEEK, YEAR};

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

pub fn is_placeholder(clock: Clock, time: f64) -> bool {
    clock.civil(time).is_some_and(|civil| PLACEHOLDERS.contains(&(civil.year(), civil.month(), civil.day())))
}

/// Leaves the strays out, except on a side where the user set a bound. Those that are yet to come wait in the report.
pub fn set_aside(rows: Rows, report: &mut Report, filters: Filters) -> Rows {
    if rows.clock != Clock::Calendar {
        return rows;
    }
    let all = rows.len();
    let found = without_strays(&rows.times);
    let [start, end] =
        [if filters.since.is_some() { 0 } else { found.start }, if filters.until.is_some() { all } else { found.end }];
    let now = jiff::Timestamp::now().as_second() as f64;
    let future = if filters.until.is_some() { end } else { start + before_the_future(&rows.times[start..end], now) };
    for (strays, when, setting) in [
        (0..start, "years before the rest", Setting::Since),
        (future..end, "yet to come", Setting::Until),
        (end..all, "years after the rest", Setting::Until),
    ] {
        let Some(skipped) = rows_of(&rows, strays.clone(), when) else { continue };
        let outermost = rows.times[if setting == Setting::Since { strays.start } else { strays.end - 1 }];
        let date = rows.clock.iso(outermost).split('T').next().unwrap_or_default().to_owned();
        let moment = rows.clock.moment(outermost, if outermost % DAY == 0.0 { DAY } else { 1.0 });
        let note = Note::new(NoteKind::Skipped, format!("Skipped {skipped}, such as {moment}."));
        report.notes.push(note.with_remedy(phrase!["To keep them, give ", setting.to(date), "."]));
        report.rows_filtered -= strays.filter(|&row| rows.count(row) == 0.0).count();
        report.skipped.push(skipped);
    }
    if (start, future) == (0, all) {
        return rows;
    }
    report.skipped.sort_by_key(|skipped| std::cmp::Reverse(skipped.count));
    report.ahead = (future < end).then(|| rows.filtered(|row| (future..end).contains(&row)).without_unused_files(0));
    rows.filtered(|row| (start..future).contains(&row))
}

/// All the times, or all but a few that are later than `now` and far from the rest.
fn before_the_future(times: &[f64], now: f64) -> usize {
    // No zone is more than a day ahead.
    let past = times.partition_point(|&time| time <= now + DAY);
    let are_few = past >= MIN_EVENTS && (1..=(times.len() / 100).max(1)).contains(&(times.len() - past));
    if are_few && times[past] - times[past - 1] > WEEK { past } else { times.len() }
}

/// The run of rows that are no strays.
fn without_strays(times: &[f64]) -> Range<usize> {
    let all = times.len();
    let is_placeholder = |time: &&f64| is_placeholder(Clock::Calendar, **time);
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

fn rows_of(all: &Rows, rows: Range<usize>, when: &str) -> Option<Skipped> {
    let mut rows: Vec<_> = rows.map(|row| (all.file_name(row), all.lines[row])).collect();
    rows.sort_unstable();
    rows.dedup();
    let &(file, _) = rows.first()?;
    Some(Skipped {
        reason: format!("the date is {when}"),
        count: rows.len(),
        first_lines: rows.iter().filter(|row| row.0 == file).take(5).map(|row| row.1).collect(),
        file: file.map(String::from),
    })
}
