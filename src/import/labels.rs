//! Labels: numbered by their bytes as they are read, and merged by spelling afterwards.

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::limits::{self, MAX_UNNAMED_BYTES};
use super::spellings::{Cells, Spellings};
use crate::error::Result;
use crate::events::{CellHasher, Column, Role};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, quoted};

/// With more labels than this, a mode's table is too large for the nearest caches.
const MANY_LABELS: usize = 8192;
/// The bytes of one mode that wait to be looked up, with few labels and with many.
const SHORT_RUN: usize = 16 << 10;
const LONG_RUN: usize = 384 << 10;

/// About what a value takes besides its text, in the table that numbers it and as a string.
const VALUE_BYTES: usize = 96;

/// Without outer spaces, and the invisible padding that exports leave.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1A}' | '\u{200B}' | '\u{FEFF}'))
}

/// Whether a cell has nothing but what [`trimmed`] takes off.
#[inline]
pub fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_graphic) && trimmed(str::from_utf8(cell).unwrap_or_default()).is_empty()
}

/// What the spellings of one label have in common.
pub fn key(text: &str, keep_case: bool) -> String {
    let text = trimmed(text);
    let plain: String = if text.is_ascii() { text.into() } else { text.nfkc().collect() };
    if keep_case { plain } else { plain.to_lowercase() }
}

/// A column as it is read.
pub struct Labels {
    pub name: String,
    /// A column that nobody named is private until it has been seen whole.
    pub role: Role,
    spellings: Spellings,
    /// Each row's spelling.
    ids: Vec<u32>,
    /// Cells wait to be looked up in a run, so that the cache misses of a large table overlap.
    waiting: Cells,
    /// The hash of each row's cell, once the cells themselves have been given up.
    hashes: Option<Vec<u64>>,
}

impl Labels {
    pub fn new(name: String, role: Role) -> Self {
        Self { name, role, spellings: Spellings::default(), ids: Vec::new(), waiting: Cells::default(), hashes: None }
    }

    /// Adds a row's cell to each of the `columns`.
    #[inline]
    pub fn push_row<'a>(columns: &mut [Self], mut cells: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let mut bytes = 0;
        let mut labels = 0;
        for Self { waiting, spellings, .. } in columns.iter_mut() {
            waiting.push(cells.next().unwrap_or_default());
            bytes = bytes.max(waiting.size());
            labels = labels.max(spellings.len());
        }
        if labels < MANY_LABELS && bytes >= SHORT_RUN {
            columns.iter_mut().try_for_each(Self::look_up)?;
        } else if bytes >= LONG_RUN {
            columns.par_iter_mut().map(Self::look_up).reduce(|| Ok(()), Result::and)?;
        } else {
            return Ok(());
        }
        Self::keep_within(columns, MAX_UNNAMED_BYTES);
        Ok(())
    }

    /// Adds a run of rows, column by column. `cells` gives those of the column at a place.
    pub fn push_columns<'a, Run: Iterator<Item = &'a [u8]>>(
        columns: &mut [Self],
        cells: impl Fn(usize) -> Run + Sync,
    ) -> Result<()> {
        let push = |(place, column): (usize, &mut Self)| column.look_up().and_then(|()| column.number(cells(place)));
        columns.par_iter_mut().enumerate().map(push).reduce(|| Ok(()), Result::and)?;
        Self::keep_within(columns, MAX_UNNAMED_BYTES);
        Ok(())
    }

    /// Gives up the largest of the columns that nobody named, until their values take at most so many bytes.
    pub fn keep_within(columns: &mut [Self], bytes: usize) {
        let size = |column: &Self| match column.role {
            Role::Private => column.spellings.size() + VALUE_BYTES * column.spellings.len(),
            _ => 0,
        };
        while columns.iter().map(size).sum::<usize>() > bytes {
            let Some(largest) = columns.iter_mut().max_by_key(|column| size(column)) else { break };
            let hasher = CellHasher::new(&largest.name);
            let spellings = std::mem::take(&mut largest.spellings);
            let hashes: Vec<u64> = spellings.iter().map(|cell| hasher.hash(trimmed(cell))).collect();
            largest.hashes = Some(std::mem::take(&mut largest.ids).into_iter().map(|id| hashes[id as usize]).collect());
        }
    }

    /// The hash of each cell, if the column was given up.
    pub fn take_hashes(&mut self) -> Result<Option<Vec<u64>>> {
        self.look_up()?;
        Ok(self.hashes.take())
    }

    fn look_up(&mut self) -> Result<()> {
        let mut waiting = std::mem::take(&mut self.waiting);
        self.number(waiting.iter())?;
        waiting.clear();
        self.waiting = waiting;
        Ok(())
    }

    fn number<'a>(&mut self, cells: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        if let Some(hashes) = &mut self.hashes {
            let hasher = CellHasher::new(&self.name);
            hashes.extend(cells.map(|cell| hasher.hash(trimmed(str::from_utf8(cell).unwrap_or_default()))));
            return Ok(());
        }
        let Self { spellings, ids, name, .. } = self;
        match self.role {
            Role::Mode => spellings.number(cells, ids, Spellings::is_full).ok_or_else(|| limits::too_many_labels(name)),
            _ => spellings.number(cells, ids, Spellings::has_no_room).ok_or_else(|| limits::too_much_kept(name)),
        }
    }

    fn known(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().chain(self.waiting.texts()).map(trimmed)
    }

    pub fn any_starts_with(&self, start: &str) -> bool {
        self.known().any(|label| label.starts_with(start))
    }

    /// Whether `cell` is new and the start of a known label. A number is often that by chance, so it
    /// must also be shorter than all others.
    pub fn looks_cut(&self, cell: &str) -> bool {
        let is_number = cell.ends_with(|c: char| c.is_ascii_digit());
        let rules_out = |label: &str| if is_number { label.len() <= cell.len() } else { label == cell };
        !cell.is_empty() && self.any_starts_with(cell) && !self.known().any(rules_out)
    }

    /// The cells as they are written, but for their outer spaces.
    pub fn into_column(mut self) -> Result<Column> {
        self.look_up()?;
        let values = self.spellings.iter().map(|cell| trimmed(cell).into()).collect();
        let mut column = Column { name: self.name, role: self.role, values, ids: self.ids.into() };
        if self.spellings.iter().zip(&column.values).any(|(cell, value)| cell.len() > value.len()) {
            column.merge_by(str::to_owned);
        }
        Ok(column)
    }

    /// Merges the spellings of each label under the commonest, and notes what it did.
    pub fn merge(mut self, keep_case: bool, notes: &mut Vec<Note>) -> Result<Column> {
        self.look_up()?;
        let mut counts = vec![0u32; self.spellings.len()];
        self.ids.iter().for_each(|&id| counts[id as usize] += 1);
        let mut label_of_key = HashMap::with_capacity(counts.len());
        let mut groups: Vec<Vec<(&str, usize)>> = Vec::new();
        let mut label_of_spelling = vec![0; counts.len()];
        for (id, spelling) in self.spellings.iter().enumerate() {
            let label = *label_of_key.entry(key(spelling, keep_case)).or_insert(groups.len());
            groups.resize_with(groups.len().max(label + 1), || Vec::with_capacity(1));
            groups[label].push((spelling, counts[id] as usize));
            label_of_spelling[id] = label as u32;
        }
        if groups.len() < counts.len() {
            self.ids.iter_mut().for_each(|id| *id = label_of_spelling[*id as usize]);
        }
        let labels: Vec<String> = groups.iter().map(|group| commonest_spelling(group)).collect();

        let column = quoted(&self.name);
        let merged = || groups.iter().zip(&labels).filter(|(group, _)| group.len() > 1);
        if let Some((group, label)) = merged().next() {
            let other = group.iter().map(|&(spelling, _)| spelling).find(|spelling| spelling != label).unwrap_or(label);
            let note = Note::new(
                NoteKind::Labels,
                format!(
                    "In column {column}, spellings that differ only in {} were merged for {}, such as {} into {}.",
                    if keep_case {
                        "outer spaces or Unicode form"
                    } else {
                        "letter case, outer spaces or Unicode form"
                    },
                    text::counted(merged().count(), "label"),
                    quoted(other),
                    quoted(label)
                ),
            );
            let is_by_case = key(other, true) != key(label, true);
            notes.push(if is_by_case {
                note.with_remedy(phrase![Setting::KeepCase, " tells them apart."])
            } else {
                note
            });
        }
        let twin = |label: &String| label_of_key.get(&key(label.strip_suffix(['.', ',', ';'])?, keep_case));
        if let Some((label, &twin)) = labels.iter().find_map(|label| Some((label, twin(label)?))) {
            let [label, twin] = [label, &labels[twin]].map(|label| quoted(label));
            let statement =
                format!("In column {column}, {label} and {twin} differ only in punctuation, and are kept apart.");
            notes.push(Note::new(NoteKind::Labels, statement));
        }
        if let Some(label) = labels.iter().find(|label| label.contains("E+") && label.parse::<f64>().is_ok()) {
            notes.push(Note::new(
                NoteKind::Labels,
                format!(
                    "In column {column}, {} looks like a long id that a spreadsheet rounded, so ids may have merged.",
                    quoted(label)
                ),
            ));
        }
        Ok(Column { name: self.name, role: self.role, values: labels.into(), ids: self.ids.into() })
    }
}

/// Ties go by the text, so that the order of the rows does not matter.
fn commonest_spelling(group: &[(&str, usize)]) -> String {
    let tidy =
        |text: &str| if text.is_ascii() { trimmed(text).into() } else { trimmed(text).nfc().collect::<String>() };
    if let [(only, _)] = group {
        return tidy(only);
    }
    let mut counts = std::collections::BTreeMap::<String, usize>::new();
    group.iter().for_each(|&(spelling, count)| *counts.entry(tidy(spelling)).or_default() += count);
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(spelling, _)| spelling).unwrap_or_default()
}
