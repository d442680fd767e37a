//! Spans that were not observed.

use super::{from_to, invalid};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog};
use crate::import::ReadOptions;
use crate::import::failure::quoted;
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, DAY};

/// The spans of [`ReadOptions::exclude`], each from its start up to but not at its end.
pub(crate) fn unobserved_spans(options: &ReadOptions, clock: Clock) -> Result<Vec<[f64; 2]>> {
    options.exclude.iter().map(|written| span(written, options, clock)).collect()
}

fn span(written: &str, options: &ReadOptions, clock: Clock) -> Result<[f64; 2]> {
    let example = if clock == Clock::Calendar { "2024-03-02..2024-03-09" } else { "100..250" };
    let refuse = |problem: String| {
        invalid(format!("{} is no span to exclude: {problem}.", quoted(written))).with_remedy(phrase![
            "Write it like ",
            Setting::Exclude.to(example),
            "."
        ])
    };
    let (from, to) = written.split_once("..").unwrap_or((written, written));
    let moment = |written: &str| -> Result<[f64; 2]> {
        let written = written.trim();
        let time = clock.parse(written).map_err(refuse)?;
        let in_unit = written.parse::<f64>().ok().zip(options.time_unit).filter(|_| clock == Clock::Elapsed);
        let time = in_unit.map_or(time, |(number, unit)| number * unit.seconds());
        let is_day = clock == Clock::Calendar && !written.contains([':', 'T', 't', ' ']);
        Ok([time, if is_day { time + DAY } else { time }])
    };
    let span = [moment(from)?[0], moment(to)?[1]];
    if span[0] < span[1] { Ok(span) } else { Err(refuse("it must end after it starts".into())) }
}

pub(super) fn exclude(log: &mut EventLog, options: &ReadOptions) -> Result<Vec<Note>> {
    let spans = unobserved_spans(options, log.clock)?;
    if spans.is_empty() {
        return Ok(Vec::new());
    }
    let period = from_to(log, [log.start(), log.end()]);
    if log.times.iter().all(|time| spans.iter().any(|span| (span[0]..span[1]).contains(time))) {
        return Err(Error::of(
            ErrorKind::TooFewEvents,
            format!("Every event is excluded: the log runs from {period}."),
        )
        .with_remedy(phrase!["Exclude less", Setting::Exclude.aside(), "."]));
    }
    let note = |(&[from, to], written): (&[f64; 2], &String)| {
        let inside = log.times.partition_point(|&time| time < to) - log.times.partition_point(|&time| time < from);
        if to <= log.start() || from > log.end() {
            let statement = format!("The excluded span {written} lies outside the log, which runs from {period}.");
            return Note::new(NoteKind::Caution, statement);
        }
        let events = text::counted(inside, "event");
        Note::new(NoteKind::Skipped, format!("Took {written} as not observed, and left out {events} there."))
    };
    let notes = spans.iter().zip(&options.exclude).map(note).collect();
    *log = log.excluding(&spans)?;
    Ok(notes)
}
