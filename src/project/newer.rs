//! Other files beside a dataset: rows to add to it, and questions to ask of its model.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::Dataset;
use crate::error::Result;
use crate::events::{EventLog, Fate, Role, Rows, Time};
use crate::import::context::{Spelling, unobserved_spans};
use crate::import::outliers::{self, Outside};
use crate::import::{self, QueryRow, Source, TimeParser};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text;

/// The start of the note on the last update, which replaces that on the one before.
const TOOK_IN: &str = "Took in ";

/// A dataset with the rows of newer files.
#[derive(Debug)]
pub(crate) struct Extended {
    /// The old rows and the new, each once and in time order. Late rows may have changed the numbers of the events,
    /// entities and entries. If no row changed, its log is the one that was given.
    pub dataset: Dataset,
    /// The new rows are those whose [file](Rows::file) is this or a later one.
    pub first_new_file: usize,
    /// By how many the events grew. May be 0.
    pub new_events: usize,
    pub already_held: usize,
    /// The totals that were held, and that the files have revised.
    pub revised: usize,
    /// What was skipped, set aside or left out of the newer files.
    pub notes: Vec<Note>,
}

/// A time and some labels, at which a rate is wanted.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RateQuery {
    /// Recorded time.
    pub time: f64,
    pub written_time: String,
    /// By the log's own index of the mode, and in its spelling if it has the label. `None` is blank.
    pub labels: Vec<Option<String>>,
}

impl Extended {
    /// The log that was extended, and then the new rows from its end on, numbered as its model knows them.
    pub fn after(&self, earlier: &EventLog) -> Result<EventLog> {
        let log = &self.dataset.log;
        let end = earlier.rows.times[earlier.rows.len() - 1];
        // A total at the very end may be a revised one.
        let is_new_at_end = |row| log.rows.counts.is_none() && log.rows.file(row) >= self.first_new_file;
        let later =
            log.rows.filtered(|row| log.rows.times[row] > end || (log.rows.times[row] == end && is_new_at_end(row)));
        Ok(EventLog { context: log.context.clone(), ..earlier.followed_by(&later)? })
    }
}

impl Dataset {
    /// Adds the rows of a source that it does not hold, up to and including `until`. They are read as this dataset's
    /// own file was, with its filters, merges and exclusions. Without `until`, rows far in the future are set aside.
    pub(crate) fn with_newer(&self, source: &Source, until: Option<Time>, progress: &Progress) -> Result<Extended> {
        let (log, recipe) = (&self.log, &self.report.recipe);
        let (newer, report) = import::read_newer(source, log, recipe, &self.options.filters, progress)?;
        let mut notes: Vec<Note> =
            report.alarm().map(|alarm| Note::new(NoteKind::Caution, alarm)).into_iter().collect();
        notes.extend(report.notes.iter().filter(|note| note.kind() == NoteKind::Skipped).cloned());
        let first_new_file = log.rows.files.len();
        let mut extended =
            Extended { dataset: self.clone(), first_new_file, new_events: 0, already_held: 0, revised: 0, notes };
        let Some(newer) = newer else { return Ok(extended) };

        let excluded = unobserved_spans(&self.options.exclude, log.clock, &recipe.times)?;
        let newer = self.wanted(newer, until, &excluded, &mut extended.notes)?;
        let all = self.together_with(&newer)?;
        progress.check()?;
        let known_files = all.files.len() - newer.files.len();
        let fates = all.fates(known_files, Some(log.resolution));
        let with_fate = |fate| (0..all.len()).filter(|&row| fates[row] == fate).collect::<Vec<_>>();
        let live = with_fate(Fate::Taken);
        let [early, near, ahead] = self.by_reach(&all, &live, known_files, until.is_some());
        extended.already_held = events(&all, with_fate(Fate::Repeated));
        extended.revised = with_fate(Fate::Revised).into_iter().filter(|&row| all.file(row) < first_new_file).count();
        extended.notes.extend(self.notes_on_outliers(&all, early, ahead, known_files));

        let pick = |rows: &[usize]| all.clone().picked(&rows.iter().map(|&row| row as u32).collect::<Vec<_>>());
        let dataset = &mut extended.dataset;
        let waited = self.report.ahead.as_ref().map_or(0, Rows::len);
        if ahead.len() != waited || ahead.iter().any(|&row| all.file(row) >= known_files) {
            dataset.report.ahead = (!ahead.is_empty()).then(|| pick(ahead).without_unused_files(0));
        }
        let taken = || near.iter().copied().filter(|&row| all.file(row) >= first_new_file);
        if taken().next().is_none() {
            return Ok(extended);
        }
        let mut merged = log.with_rows(pick(near).without_unused_files(first_new_file))?;
        if !excluded.is_empty() {
            merged = merged.excluding(&excluded)?;
        }
        extended.new_events = (merged.rows.total() - log.rows.total()).round() as usize;
        let report = &mut dataset.report;
        let lines = taken().filter(|&row| !all.shares_its_line(row)).count();
        let [before, after] = [&log.rows, &merged.rows].map(|rows| rows.lines_with_events(0..rows.len()));
        report.rows_read += lines;
        report.rows_filtered += (before + lines).saturating_sub(after);
        report.notes.retain(|note| !note.to_string().starts_with(TOOK_IN));
        let statement = format!("{TOOK_IN}{} from {}.", text::counted(extended.new_events, "event"), source.name());
        report.notes.push(Note::new(NoteKind::Data, statement));
        dataset.log = Arc::new(merged);
        Ok(extended)
    }

    /// The rows that are neither excluded, nor before the time that the log was read from, nor after `until`.
    fn wanted(&self, rows: Rows, until: Option<Time>, excluded: &[[f64; 2]], notes: &mut Vec<Note>) -> Result<Rows> {
        let parse = |since: &str| TimeParser::new(self.log.clock, &self.report.recipe.times)?.parse(since);
        let since = self.options.since.as_deref().map(parse).transpose()?;
        let spans = [excluded, &self.log.context.unobserved].concat();
        let reasons: [(&str, &dyn Fn(f64) -> bool); 3] = [
            ("from before the time that the project was read from", &|time| {
                since.as_ref().is_some_and(|since| time < since.start)
            }),
            ("in spans that are excluded", &|time| spans.iter().any(|span| (span[0]..span[1]).contains(&time))),
            ("after the end that was given", &|time| until.is_some_and(|until| time > until.seconds())),
        ];
        let reason = |row: usize| reasons.iter().position(|(_, applies)| applies(rows.times[row]));
        for (place, (which, _)) in reasons.iter().enumerate() {
            let count = events(&rows, (0..rows.len()).filter(|&row| reason(row) == Some(place)));
            let statement = format!("Left out {} {which}.", text::counted(count, "event"));
            notes.extend((count > 0).then(|| Note::new(NoteKind::Skipped, statement)));
        }
        Ok(rows.filtered(|row| reason(row).is_none()))
    }

    /// The log's rows, those that were set aside and the `newer` ones, in time order and in the log's spelling.
    fn together_with(&self, newer: &Rows) -> Result<Rows> {
        let log = &self.log;
        let mut added = self.report.ahead.as_ref().map_or_else(|| newer.clone(), |ahead| ahead.joined(newer));
        import::check_size(log.rows.len() + added.len())?;
        let spelling = Spelling::of(log, self.report.recipe.keep_case);
        // Two modes with one set of entities must spell a new one alike.
        let mut first_spellings = HashMap::new();
        for (column, &mode) in added.columns.iter_mut().zip(&log.display_order) {
            let set = log.twin_mode(mode).map_or(mode, |twin| twin.min(mode));
            column.respell(|label| {
                let label = spelling.translate(mode, label, &self.options.merge);
                first_spellings.entry((set, spelling.key(&label))).or_insert(label).clone()
            });
        }
        let mut all = log.rows.joined(&added);
        for column in all.columns.iter_mut().filter(|column| column.role == Role::Carried) {
            column.merge_by(|value| spelling.key(value));
        }
        Ok(all.sorted(Some(log.resolution)))
    }

    /// Some of `all` rows in three runs: far before the log, within its reach, and far after it.
    fn by_reach<'a>(&self, all: &Rows, rows: &'a [usize], known_files: usize, has_end: bool) -> [&'a [usize]; 3] {
        let held = &self.log.rows;
        let [start, end] = [held.times[0], held.times[held.len() - 1]];
        let outside = |&row: &usize| Outside { time: all.times[row], is_new: all.file(row) >= known_files };
        let before: Vec<Outside> = rows.iter().map(outside).take_while(|row| row.time < start).collect();
        let before: Vec<Outside> = before.into_iter().rev().collect();
        let after: Vec<Outside> =
            rows[rows.partition_point(|&row| all.times[row] <= end)..].iter().map(outside).collect();
        let new_rows = rows.iter().map(outside).filter(|row| row.is_new).count();
        let early = match self.options.since {
            Some(_) => 0,
            None => before.len() - outliers::within_reach(held, start, &before, new_rows),
        };
        let ahead = after.len()
            - if has_end {
                outliers::after_last_new(&after)
            } else {
                outliers::within_reach(held, end, &after, new_rows)
            };
        let (rest, ahead) = rows.split_at(rows.len() - ahead);
        [&rest[..early], &rest[early..], ahead]
    }

    fn notes_on_outliers(&self, all: &Rows, early: &[usize], ahead: &[usize], known_files: usize) -> Vec<Note> {
        let in_words = |rows: &[usize], side: &str| {
            let mut new = rows.iter().filter(|&&row| all.file(row) >= known_files);
            let (&first, rest) = (new.next()?, new.count());
            let moment = all.clock.moment(all.times[first], self.log.resolution);
            Some(format!(
                "{} dated far {side} the rest, such as {moment} on {}",
                text::counted(1 + rest, "row"),
                all.place(first)
            ))
        };
        let early = in_words(early, "before").map(|rows| {
            let remedy = "If the dates are right, fit all the files together.";
            Note::new(NoteKind::Skipped, format!("Left out {rows}.")).with_remedy(remedy)
        });
        let ahead = in_words(ahead, "after").map(|rows| {
            let remedy =
                phrase!["Such rows count once the log reaches their time, or with a later ", Setting::Until, "."];
            Note::new(NoteKind::Skipped, format!("Set aside {rows}.")).with_remedy(remedy)
        });
        early.into_iter().chain(ahead).collect()
    }

    /// Reads a table with a column `time`, or this dataset's own columns of time, and any of its modes.
    pub(crate) fn read_queries(&self, source: &Source, progress: &Progress) -> Result<Vec<RateQuery>> {
        let spelling = Spelling::of(&self.log, self.report.recipe.keep_case);
        let query = |QueryRow { time, written_time, labels }: QueryRow| {
            let label = |(mode, label): (usize, &str)| {
                (!label.is_empty()).then(|| spelling.translate(mode, label, &self.options.merge))
            };
            RateQuery { time, written_time, labels: labels.into_iter().enumerate().map(label).collect() }
        };
        import::read_queries(source, &self.log, &self.report.recipe, progress, query)
    }
}

/// The events that some rows stand for.
fn events(all: &Rows, rows: impl IntoIterator<Item = usize>) -> usize {
    rows.into_iter().map(|row| all.count(row)).sum::<f64>().round() as usize
}

#[cfg(test)]
mod tests;
