//! Other files beside a dataset: newer events to add to it, and questions to ask of its model.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::Dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{EventLog, KeptColumn, Time};
use crate::import::context::{Spelling, unobserved_spans};
use crate::import::{self, QueryRow, Source};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text;

/// A dataset with newer events.
#[derive(Debug)]
pub(crate) struct Extended {
    /// The old events and then the new. The old keep their places, and their entities and entries their numbers.
    pub dataset: Dataset,
    /// May be 0.
    pub new_events: usize,
    pub already_held: usize,
    /// What was skipped, merged or left out of the newer files.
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

/// The events of a newer log, by what they are to an older one.
#[derive(Default)]
struct Sorted {
    new: Vec<usize>,
    held: usize,
    /// Within the older log's period, but not among its events.
    late: Vec<usize>,
    /// Before its period.
    early: usize,
    unobserved: usize,
}

impl Dataset {
    /// Adds the events of `files` up to and including `until`. They are read as this dataset's own file
    /// was, with its filters, merges and exclusions, but not with its range of times.
    pub(crate) fn with_newer(&self, files: &[PathBuf], until: Option<Time>, progress: &Progress) -> Result<Extended> {
        let source = Source::paths(files.into());
        let recipe = &self.report.recipe;
        let (newer, report) = import::read_newer(&source, &self.log, recipe, &self.options.filters, progress)?;
        let mut notes: Vec<Note> =
            report.alarm().map(|alarm| Note::new(NoteKind::Caution, alarm)).into_iter().collect();
        notes.extend(report.notes.iter().filter(|note| note.kind() == NoteKind::Skipped).cloned());
        let Some(mut newer) = newer else {
            return Ok(Extended { dataset: self.clone(), new_events: 0, already_held: 0, notes });
        };

        let labels = self.spellings_of(&newer);
        let excluded = unobserved_spans(&self.options.exclude, self.log.clock, &recipe.times)?;
        let mut sorted = sort_out(&self.log, &newer, &labels, &excluded);
        let period = |log: &EventLog| format!("{} to {}", log.moment(0), log.moment(log.event_count() - 1));
        if newer.end() < self.log.end() && sorted.held <= sorted.late.len() && sorted.unobserved < newer.event_count() {
            let problem = format!(
                "It is older than the project: it runs from {}, and the project from {}.",
                period(&newer),
                period(&self.log)
            );
            let error = Error::of(ErrorKind::TooFewEvents, problem).in_file(&source.name());
            return Err(
                error.with_remedy("Give a file of later events. To add earlier ones, fit all the files together.")
            );
        }
        sorted.new.retain(|&event| until.is_none_or(|until| newer.times[event] <= until.seconds()));
        notes.extend(sorted.notes(&newer));

        let mut dataset = self.clone();
        if !sorted.new.is_empty() {
            // A line means nothing without its file, now that there are several.
            let name_file = |log: &mut EventLog, name: &str| {
                let events = log.event_count();
                log.kept.file.get_or_insert_with(|| KeptColumn::uniform(KeptColumn::FILE, name, events));
            };
            let mut log = EventLog::clone(&self.log);
            name_file(&mut log, &self.report.file);
            name_file(&mut newer, &source.name());
            let mut log = log.extended_by(&newer, &sorted.new, &labels);
            let observed_to = self.log.end() + log.resolution;
            let reached = excluded.iter().map(|&[from, to]| [from.max(observed_to), to]);
            let reached = reached.filter(|&[from, to]| from < to && to <= log.end());
            log.context.set_unobserved(self.log.context.unobserved.iter().copied().chain(reached).collect());
            dataset.log = Arc::new(log);
            dataset.report.rows_read += newer.count_rows(sorted.new.iter().copied());
            let statement = format!("Took in {} from {}.", text::counted(sorted.new.len(), "event"), source.name());
            dataset.report.notes.push(Note::new(NoteKind::Data, statement));
        }
        Ok(Extended { dataset, new_events: sorted.new.len(), already_held: sorted.held, notes })
    }

    /// Reads a table with a column `time`, or this dataset's own columns of time, and any of its modes.
    pub(crate) fn read_queries(&self, file: &Path, progress: &Progress) -> Result<Vec<RateQuery>> {
        let spelling = Spelling::of(&self.log, self.report.recipe.keep_case);
        let query = |QueryRow { time, written_time, labels }: QueryRow| {
            let label = |(mode, label): (usize, &str)| {
                (!label.is_empty()).then(|| spelling.translate(mode, label, &self.options.merge))
            };
            RateQuery { time, written_time, labels: labels.into_iter().enumerate().map(label).collect() }
        };
        import::read_queries(&Source::paths(vec![file.into()]), &self.log, &self.report.recipe, progress, query)
    }

    /// What this dataset calls each label of `newer`, mode by mode.
    fn spellings_of(&self, newer: &EventLog) -> Vec<Vec<String>> {
        let spelling = Spelling::of(&self.log, self.report.recipe.keep_case);
        // Two modes with one set of entities must spell a new one alike.
        let mut first_spellings = HashMap::new();
        let of_mode = |mode: usize| {
            let set = self.log.twin_mode(mode).map_or(mode, |twin| twin.min(mode));
            let spell = |label: &String| {
                let label = spelling.translate(mode, label, &self.options.merge);
                first_spellings.entry((set, spelling.key(&label))).or_insert(label).clone()
            };
            newer.modes[mode].labels.iter().map(spell).collect()
        };
        (0..newer.modes.len()).map(of_mode).collect()
    }
}

/// `labels` has the older log's spelling of the newer one's labels.
fn sort_out(older: &EventLog, newer: &EventLog, labels: &[Vec<String>], excluded: &[[f64; 2]]) -> Sorted {
    let entities = older.modes.iter().zip(labels).map(|(mode, labels)| {
        let ids: HashMap<&String, u32> = mode.labels.iter().zip(0..).collect();
        labels.iter().map(|label| ids.get(label).copied()).collect::<Vec<_>>()
    });
    let entities: Vec<_> = entities.collect();
    let older_entry = |event: usize| {
        let ids = newer.entities(event).iter().zip(&entities).map(|(&id, known)| known[id as usize]);
        older.entries.find(&ids.collect::<Option<Vec<u32>>>()?)
    };
    let mut sorted = Sorted::default();
    let mut first = 0;
    for ties in newer.times.chunk_by(|a, b| a == b) {
        let time = ties[0];
        // Each event that is held answers for one of the newer log's, so that true duplicates still count.
        let mut held: HashMap<u32, usize> = HashMap::new();
        let same_time =
            older.times.partition_point(|&other| other < time)..older.times.partition_point(|&other| other <= time);
        older.entry[same_time].iter().for_each(|&entry| *held.entry(entry).or_default() += 1);
        let is_unobserved =
            excluded.iter().chain(&older.context.unobserved).any(|span| (span[0]..span[1]).contains(&time));
        for event in first..first + ties.len() {
            let entry = if held.is_empty() { None } else { older_entry(event) };
            match entry.and_then(|entry| held.get_mut(&entry)) {
                Some(left @ 1..) => {
                    *left -= 1;
                    sorted.held += 1;
                }
                _ if is_unobserved => sorted.unobserved += 1,
                _ if time >= older.end() => sorted.new.push(event),
                _ if time >= older.start() => sorted.late.push(event),
                _ => sorted.early += 1,
            }
        }
        first += ties.len();
    }
    sorted
}

impl Sorted {
    fn notes(&self, newer: &EventLog) -> Vec<Note> {
        let left_out = |count: usize, which: &str| {
            (count > 0)
                .then(|| Note::new(NoteKind::Skipped, format!("Left out {} {which}.", text::counted(count, "event"))))
        };
        let late = self.late.first().and_then(|&event| {
            let which = format!(
                "from before the project's end that it does not hold, such as {} on {}",
                newer.moment(event),
                newer.place(event)
            );
            Some(left_out(self.late.len(), &which)?.with_remedy("To count them, fit the whole log again."))
        });
        let early = left_out(self.early, "from before the project's start");
        [late, early, left_out(self.unobserved, "in spans that are excluded")].into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests;
