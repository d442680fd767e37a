//! Labels: numbered by their bytes as they are read, and merged by spelling afterwards.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use hashbrown::HashTable;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::limits::{self, MAX_ENTITIES, MAX_LABEL_BYTES, MAX_UNNAMED_BYTES};
use crate::error::Result;
use crate::events::{CellHasher, Column, Role};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, quoted};

/// The label of a blank cell, where blanks are kept.
pub const BLANK: &str = "(blank)";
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

/// What the spellings of one label have in common.
pub fn key(text: &str, keep_case: bool) -> String {
    let text = trimmed(text);
    let plain: String = if text.is_ascii() { text.into() } else { text.nfkc().collect() };
    if keep_case { plain } else { plain.to_lowercase() }
}

/// Cells laid end to end, without an allocation for each.
#[derive(Default)]
struct Cells {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Cells {
    #[inline]
    fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.ends.push(self.bytes.len() as u32);
    }

    #[inline]
    fn of(&self, slot: &Slot) -> &[u8] {
        let end = self.ends[slot.id as usize];
        &self.bytes[(end - slot.length) as usize..end as usize]
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.bytes[std::mem::replace(start, end) as usize..end as usize]))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|cell| str::from_utf8(cell).unwrap_or_default())
    }
}

/// Numbers the different cells of a column.
#[derive(Default)]
pub struct Spellings {
    slots: HashTable<Slot>,
    hasher: RandomState,
    cells: Cells,
}

/// Holds a short cell whole, which saves a cache miss on every look-up.
#[derive(Clone, Copy)]
struct Slot {
    edges: [u64; 2],
    length: u32,
    id: u32,
}

/// What a look-up needs of a cell.
#[derive(Clone, Copy)]
struct Probe {
    edges: [u64; 2],
    hash: u64,
}

impl Probe {
    #[inline]
    fn new(cell: &[u8], hasher: &RandomState) -> Self {
        let edges @ [first, last] = edges(cell);
        let is_whole = cell.len() <= size_of_val(&edges);
        Self { edges, hash: if is_whole { hasher.hash_one((first, last)) } else { hasher.hash_one(cell) } }
    }
}

/// A cell's first and last bytes: all of them, if it has no more than 16.
#[inline]
fn edges(cell: &[u8]) -> [u64; 2] {
    if let Some((first, last)) = cell.first_chunk().zip(cell.last_chunk()) {
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last)]
    } else if let Some((first, last)) = cell.first_chunk().zip(cell.last_chunk()) {
        [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()]
    } else {
        [cell.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte)), 0]
    }
}

impl Spellings {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MAX_ENTITIES || self.has_no_room()
    }

    fn has_no_room(&self) -> bool {
        self.cells.bytes.len() >= MAX_LABEL_BYTES
    }

    #[inline]
    pub fn find(&self, cell: &[u8]) -> Option<u32> {
        self.find_by(Probe::new(cell, &self.hasher), cell)
    }

    #[inline]
    fn find_by(&self, Probe { edges, hash }: Probe, cell: &[u8]) -> Option<u32> {
        let same = |slot: &Slot| {
            (slot.edges, slot.length as usize) == (edges, cell.len())
                && (cell.len() <= size_of_val(&edges) || self.cells.of(slot) == cell)
        };
        self.slots.find(hash, same).map(|slot| slot.id)
    }

    /// Adds a cell that [`Self::find`] did not find.
    #[cold]
    pub fn add(&mut self, cell: &[u8]) -> u32 {
        let Self { slots, hasher, cells } = self;
        let Probe { edges, hash } = Probe::new(cell, hasher);
        let slot = Slot { edges, length: cell.len() as u32, id: slots.len() as u32 };
        cells.push(cell);
        slots.insert_unique(hash, slot, |slot| Probe::new(cells.of(slot), hasher).hash);
        slot.id
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.cells.texts()
    }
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
    pub fn push_row<'a>(columns: &mut [Self], cells: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let mut bytes = 0;
        let mut labels = 0;
        for (Self { waiting, spellings, .. }, cell) in columns.iter_mut().zip(cells) {
            waiting.push(cell);
            bytes = bytes.max(waiting.bytes.len());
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

    /// Gives up the largest of the columns that nobody named, until their values take at most so many bytes.
    pub fn keep_within(columns: &mut [Self], bytes: usize) {
        let size = |column: &Self| match column.role {
            Role::Private => column.spellings.cells.bytes.len() + VALUE_BYTES * column.spellings.len(),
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
        if let Some(hashes) = &mut self.hashes {
            let hasher = CellHasher::new(&self.name);
            hashes.extend(std::mem::take(&mut self.waiting).texts().map(|cell| hasher.hash(trimmed(cell))));
        }
        let is_mode = self.role == Role::Mode;
        // Apart from the look-ups, which a branch on each cell's length would keep from overlapping.
        let probes: Vec<_> = self.waiting.iter().map(|cell| Probe::new(cell, &self.spellings.hasher)).collect();
        for (cell, probe) in self.waiting.iter().zip(probes) {
            self.ids.push(match self.spellings.find_by(probe, cell) {
                Some(id) => id,
                None if !is_mode && self.spellings.has_no_room() => return Err(limits::too_much_kept(&self.name)),
                None if is_mode && self.spellings.is_full() => return Err(limits::too_many_labels(&self.name)),
                None => self.spellings.add(cell),
            });
        }
        self.waiting.bytes.clear();
        self.waiting.ends.clear();
        Ok(())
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
        let mut counts = vec![0usize; self.spellings.len()];
        self.ids.iter().for_each(|&id| counts[id as usize] += 1);
        let mut label_of_key = HashMap::with_capacity(counts.len());
        let mut groups: Vec<Vec<(&str, usize)>> = Vec::new();
        let mut label_of_spelling = vec![0; counts.len()];
        for (id, spelling) in self.spellings.iter().enumerate() {
            let label = *label_of_key.entry(key(spelling, keep_case)).or_insert(groups.len());
            groups.resize_with(groups.len().max(label + 1), || Vec::with_capacity(1));
            groups[label].push((spelling, counts[id]));
            label_of_spelling[id] = label as u32;
        }
        self.ids.iter_mut().for_each(|id| *id = label_of_spelling[*id as usize]);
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
