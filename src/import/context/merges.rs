//! Labels that name one entity, as after a rename.

use foldhash::HashMap;

use super::invalid;
use crate::error::{Error, ErrorKind, Result};
use crate::events::EventLog;
use crate::import::labels;
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, listed, quoted};

/// Finds how a log spells a label, which may be written in another case or with other spaces.
pub(crate) struct Spelling<'a> {
    /// For each mode, its labels by their keys, and after them those of the mode that shares its entities.
    modes: Vec<HashMap<String, &'a str>>,
    keep_case: bool,
    log: &'a EventLog,
}

impl<'a> Spelling<'a> {
    pub fn of(log: &'a EventLog, keep_case: bool) -> Self {
        let by_key = |mode: usize| {
            let labels = log.twin_mode(mode).into_iter().chain([mode]).flat_map(|mode| &log.modes[mode].labels);
            labels.map(|label| (labels::key(label, keep_case), label.as_str())).collect()
        };
        Self { modes: (0..log.modes.len()).map(by_key).collect(), keep_case, log }
    }

    pub fn find(&self, mode: usize, label: &str) -> Option<&'a str> {
        self.modes[mode].get(&self.key(label)).copied()
    }

    /// What the spellings of one label have in common.
    pub fn key(&self, label: &str) -> String {
        labels::key(label, self.keep_case)
    }

    /// What the log calls a label from another file, given the `merges` that were made in it.
    pub fn translate(&self, mode: usize, label: &str, merges: &[String]) -> String {
        let merged = merges.iter().fold(label, |label, written| {
            let named = splits(written).find_map(|(name, rest)| Some((mode_named(self.log, name)?, rest)));
            let Some((_, rest)) = named.filter(|named| named.0 == mode || self.log.twin_mode(mode) == Some(named.0))
            else {
                return label;
            };
            let pair = splits(rest).min_by_key(|(_, new)| self.find(mode, new).is_none());
            pair.filter(|(old, _)| self.key(old) == self.key(label)).map_or(label, |(_, new)| new)
        });
        self.find(mode, merged).unwrap_or(merged).into()
    }
}

struct Merge {
    mode: usize,
    old: String,
    new: String,
    is_rename: bool,
}

/// Merges as `MODE=OLD=NEW` says.
pub(super) fn merge(log: &mut EventLog, written: &str, keep_case: bool) -> Result<Note> {
    let Merge { mode, old, new, is_rename } = parse(log, written, keep_case)?;
    let merged = log.merging(mode, &old, &new)?;
    let [name, from, to] = [&log.modes[mode].name, &old, &new].map(|name| quoted(name));
    let statement = match is_rename {
        true => format!("Renamed {from} to {to} in {name}, which had no such label to merge it with."),
        false => format!("Merged {from} into {to} in {name}."),
    };
    *log = merged;
    Ok(Note::new(NoteKind::Labels, statement))
}

fn splits(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('=').map(|(at, _)| (text[..at].trim(), text[at + 1..].trim()))
}

/// Names and labels may hold an `=` too, so every split is tried against the log.
fn parse(log: &EventLog, written: &str, keep_case: bool) -> Result<Merge> {
    let named = splits(written).find_map(|(name, rest)| Some((mode_named(log, name)?, rest)));
    let pairs = |rest| splits(rest).filter(|(old, new)| !old.is_empty() && !new.is_empty());
    let Some((mode, rest)) = named.filter(|(_, rest)| pairs(rest).count() > 0) else {
        return Err(invalid(format!("{} is no merge of two labels in a mode.", quoted(written))).with_remedy(phrase![
            "Write ",
            Setting::Merge.to("MODE=OLD=NEW"),
            format!(". The modes are {}.", mode_names(log))
        ]));
    };
    let spelling = Spelling::of(log, keep_case);
    let readings = pairs(rest).filter_map(|(old, new)| {
        let old = spelling.find(mode, old)?;
        let known = spelling.find(mode, new).filter(|&known| known != old);
        Some(Merge { mode, old: old.into(), new: known.unwrap_or(new).into(), is_rename: known.is_none() })
    });
    readings.min_by_key(|merge| merge.is_rename).ok_or_else(|| {
        let old = pairs(rest).next().map_or(rest, |pair| pair.0);
        let mode = &log.modes[mode];
        let some = listed(&mode.labels[..mode.labels.len().min(8)]);
        Error::of(ErrorKind::NotFound, format!("{} has no label {} to merge.", quoted(&mode.name), quoted(old)))
            .with_remedy(format!("It has {}, such as {some}.", text::counted(mode.labels.len(), "label")))
    })
}

pub(super) fn mode_named(log: &EventLog, name: &str) -> Option<usize> {
    let as_spelled = log.modes.iter().position(|mode| mode.name == name);
    as_spelled.or_else(|| log.modes.iter().position(|mode| labels::key(&mode.name, false) == labels::key(name, false)))
}

pub(super) fn mode_names(log: &EventLog) -> String {
    listed(&log.displayed_modes().map(|(_, mode)| &mode.name).collect::<Vec<_>>())
}
