//! What the rows show once they are in order: overlaps, ties, duplicates, gaps and strays.

use std::ops::Range;

use super::Report;
use crate::events::{EventLog, Fate, Rows};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text;

/// Fewer events tell too little about how long a gap may be.
const MIN_EVENTS: usize = 30;
/// A gap is compared with the pace of this many events on either side.
const NEIGHBOURS: usize = 100;
/// An outage would have held at least this many events at that pace.
const MISSING_EVENTS: f64 = 50.0;
/// Nights and weekends recur, so an outage must also be three times the gap of this rank.
const RECURRING_RANK: usize = 10;
const MAX_GAP_NOTES: usize = 3;

/// Counts the rows once that several files share.
pub fn without_repeats(rows: Rows, report: &mut Report) -> Rows {
    if rows.files.len() == 1 {
        return rows;
    }
    let fates = rows.fates(0, report.recipe.resolution);
    for (fate, why) in
        [(Fate::Repeated, "that another file has too"), (Fate::Revised, "whose total a later file revises")]
    {
        let mut left_out = (0..rows.len()).filter(|&row| fates[row] == fate);
        // Rows with a count of 0 are among the filtered already.
        report.rows_filtered += rows.lines_with_events(left_out.clone());
        let Some(first) = left_out.next() else { continue };
        let count = text::counted(1 + left_out.count(), "row");
        let note = Note::new(NoteKind::Data, format!("Left out {count} {why}, such as {}.", rows.place(first)));
        report
            .notes
            .push(note.with_remedy("If the files are of different sources, give them a column that says which."));
    }
    if fates.iter().all(|&fate| fate == Fate::Taken) { rows } else { rows.filtered(|row| fates[row] == Fate::Taken) }
}

pub fn add_findings(report: &mut Report, log: &EventLog) {
    if log.rows.counts.is_some() {
        let [events, rows] = [(log.total_events(), "event"), (log.rows.with_events(), "row")]
            .map(|(count, noun)| text::counted(count, noun));
        let zeros = match log.rows.len() - log.rows.with_events() {
            0 => String::new(),
            zeros => format!(", besides {} with a count of 0", text::counted(zeros, "row")),
        };
        report.notes.push(Note::new(NoteKind::Assumption, format!("{events} counted in {rows}{zeros}.")));
    }
    let times = &log.rows.times;
    let middle = times.partition_point(|&time| time < times[times.len() / 2]);
    let (early, (late, gaps)) = rayon::join(
        || ties_and_duplicates(&log.rows, 0..middle),
        || (ties_and_duplicates(&log.rows, middle..times.len()), longest_gaps(log)),
    );
    let (tied, duplicates) = ((early.0 + late.0).round() as usize, early.1 + late.1);
    report.duplicate_rows += duplicates;
    report.tie_share = tied as f64 / log.total_events().max(1) as f64;
    if tied > 0 {
        let statement = format!("{} of the events share their time with another.", text::percent(report.tie_share));
        report.notes.push(Note::new(NoteKind::Data, statement));
    }
    if report.duplicate_rows > 0 {
        let rows = text::counted(report.duplicate_rows, "duplicate row");
        report.notes.push(Note::new(NoteKind::Data, format!("Kept {rows}, with the same time and labels as another.")));
    }
    if log.event_count() >= MIN_EVENTS {
        let recurring = gaps.get(RECURRING_RANK - 1).map_or(log.resolution, |&(length, _)| length);
        let unusual = gaps.iter().filter(|&&(length, _)| length >= 3.0 * recurring);
        report.notes.extend(unusual.filter_map(|&(length, after)| gap_note(log, length, after)).take(MAX_GAP_NOTES));
    }
}

/// The events that share their time with another, and the rows that repeat the time and the labels of another.
fn ties_and_duplicates(rows: &Rows, among: Range<usize>) -> (f64, usize) {
    let modes: Vec<&[u32]> = rows.modes().iter().map(|mode| &mode.ids[..]).collect();
    let labels = |&row: &usize| modes.iter().map(move |ids| ids[row]);
    // The events of one line are no duplicates.
    let place = |&row: &usize| (rows.lines[row], rows.file(row));
    let (mut tied, mut duplicates, mut start) = (0.0, 0, among.start);
    let mut alike = Vec::new();
    for ties in rows.times[among].chunk_by(|a, b| a == b) {
        let run = start..start + ties.len();
        start = run.end;
        let events: f64 = run.clone().map(|row| rows.count(row)).sum();
        tied += if events > 1.0 { events } else { 0.0 };
        if run.len() > 1 {
            alike.clear();
            alike.extend(run.filter(|&row| rows.count(row) > 0.0));
            alike.sort_unstable_by(|a, b| labels(a).cmp(labels(b)).then_with(|| place(a).cmp(&place(b))));
            let is_duplicate =
                |pair: &&[usize]| labels(&pair[0]).eq(labels(&pair[1])) && place(&pair[0]) != place(&pair[1]);
            duplicates += alike.windows(2).filter(is_duplicate).count();
        }
    }
    (tied, duplicates)
}

/// Each gap's length and the event after it, longest first.
fn longest_gaps(log: &EventLog) -> Vec<(f64, usize)> {
    let mut longest: Vec<(f64, usize)> = Vec::new();
    for (pair, after) in log.times.windows(2).zip(1..) {
        let least = longest.get(RECURRING_RANK - 1).map_or(0.0, |&(least, _)| least);
        if pair[1] - pair[0] > least
            && let length = log.context.observed_length([pair[0], pair[1]])
            && length > least
        {
            longest.insert(longest.partition_point(|&(other, _)| other >= length), (length, after));
            longest.truncate(RECURRING_RANK);
        }
    }
    longest
}

fn gap_note(log: &EventLog, length: f64, after: usize) -> Option<Note> {
    let times = &log.times;
    let before = after - 1;
    let last = log.event_count() - 1;
    let duration = log.clock.duration(length);
    let few = (times.len() / 100).max(1);
    let strays = |count: usize, event: usize, side: &str, setting: Setting| {
        let events = text::counted(count, "event");
        let example = format!("{} on {}", log.moment(event), log.place(event));
        Note::new(NoteKind::Data, format!("The log has {events} {duration} {side} the rest, such as {example}."))
            .with_remedy(phrase!["If that is an error, use ", setting, "."])
    };
    if after <= few && length > times[last] - times[after] {
        return Some(strays(after, before, "before", Setting::Since));
    }
    if last - before <= few && length > times[before] - times[0] {
        return Some(strays(last - before, after, "after", Setting::Until));
    }
    let pace = |from: usize, to: usize| (times[to] - times[from]) / (to - from).max(1) as f64;
    let slower = pace(before.saturating_sub(NEIGHBOURS), before).max(pace(after, last.min(after + NEIGHBOURS)));
    (slower > 0.0 && length >= MISSING_EVENTS * slower).then(|| {
        let [from, to] = [before, after].map(|event| log.moment(event));
        let statement =
            format!("There is a gap of {duration} with no events, from {from} to {to}, which may be an outage.");
        Note::new(NoteKind::Data, statement)
    })
}
