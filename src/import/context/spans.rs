//! Spans that were not observed.

use super::{from_to, invalid};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog};
use crate::import::{TimeParser, TimeRules};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, quoted};

/// The spans written `FROM..TO`, each from its start up to but not at its end.
pub(crate) fn unobserved_spans(written: &[String], clock: Clock, rules: &TimeRules) -> Result<Vec<[f64; 2]>> {
    written.iter().map(|written| span(written, clock, &TimeParser::new(clock, rules)?)).collect()
}

fn span(written: &str, clock: Clock, parser: &TimeParser) -> Result<[f64; 2]> {
    let example = if clock == Clock::Calendar { "2024-03-02..2024-03-09" } else { "100..250" };
    let refuse = |problem: String| {
        invalid(format!("{} is no span to exclude: {problem}.", quoted(written))).with_remedy(phrase![
            "Write it like ",
            Setting::Exclude.to(example),
            "."
        ])
    };
    let (from, to) = written.split_once("..").unwrap_or((written, written));
    let parse = |written| parser.parse(written).map_err(|error| refuse(error.problem().trim_end_matches('.').into()));
    let span = [parse(from)?.start, parse(to)?.end];
    if span[0] < span[1] { Ok(span) } else { Err(refuse("it must end after it starts".into())) }
}

pub(super) fn exclude(log: &mut EventLog, written: &[String], rules: &TimeRules) -> Result<Vec<Note>> {
    let spans = unobserved_spans(written, log.clock, rules)?;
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
        let inside = (0..log.rows.len()).filter(|&row| (from..to).contains(&log.rows.times[row]));
        let inside = inside.map(|row| log.rows.count(row)).sum::<f64>().round() as usize;
        if to <= log.start() || from > log.end() {
            let statement = format!("The excluded span {written} lies outside the log, which runs from {period}.");
            return Note::new(NoteKind::Caution, statement);
        }
        let events = text::counted(inside, "event");
        Note::new(NoteKind::Skipped, format!("Took {written} as not observed, and left out {events} there."))
    };
    let notes = spans.iter().zip(written).map(note).collect();
    *log = log.excluding(&spans)?;
    Ok(notes)
}
