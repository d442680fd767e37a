//! Labels: numbered by their bytes as they are read, and merged by spelling afterwards.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use hashbrown::HashTable;
use unicode_normalization::UnicodeNormalization;

use super::failure::quoted;
use super::limits::{MAX_ENTITIES, MAX_LABEL_BYTES};
use super::{Question, ReadError, Result};
use crate::events::LabelColumn;
use crate::text;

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

/// Numbers the different cells of a column, without an allocation for each.
#[derive(Default)]
pub struct Spellings {
    slots: HashTable<Slot>,
    hasher: RandomState,
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

/// Holds the place of the text too, which saves a cache miss on every look-up.
#[derive(Clone, Copy)]
struct Slot {
    start: u32,
    end: u32,
    id: u32,
}

impl Spellings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MAX_ENTITIES || self.bytes.len() >= MAX_LABEL_BYTES
    }

    #[inline]
    pub fn find(&self, cell: &[u8]) -> Option<u32> {
        let same = |slot: &Slot| self.bytes[slot.start as usize..slot.end as usize] == *cell;
        self.slots.find(self.hasher.hash_one(cell), same).map(|slot| slot.id)
    }

    /// Adds a cell that [`Self::find`] did not find.
    pub fn add(&mut self, cell: &[u8]) -> u32 {
        let Self { slots, hasher, bytes, ends } = self;
        let start = bytes.len() as u32;
        bytes.extend_from_slice(cell);
        let slot = Slot { start, end: bytes.len() as u32, id: ends.len() as u32 };
        ends.push(slot.end);
        slots.insert_unique(hasher.hash_one(cell), slot, |slot| {
            hasher.hash_one(&bytes[slot.start as usize..slot.end as usize])
        });
        slot.id
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts
            .zip(&self.ends)
            .map(|(start, &end)| str::from_utf8(&self.bytes[start as usize..end as usize]).unwrap_or_default())
    }
}

/// One mode, as it is read.
pub struct Labels {
    pub column: usize,
    pub name: String,
    spellings: Spellings,
    /// Each event's spelling.
    pub ids: Vec<u32>,
}

impl Labels {
    pub fn new(column: usize, name: String) -> Self {
        Self { column, name, spellings: Spellings::default(), ids: Vec::new() }
    }

    /// The number of a cell's spelling, unless the cell is blank.
    #[inline]
    pub fn id(&mut self, cell: &[u8]) -> Result<Option<u32>> {
        self.spellings.find(cell).map_or_else(|| self.add(cell), |id| Ok(Some(id)))
    }

    #[cold]
    fn add(&mut self, cell: &[u8]) -> Result<Option<u32>> {
        if trimmed(&String::from_utf8_lossy(cell)).is_empty() {
            return Ok(None);
        }
        if self.spellings.is_full() {
            let message = format!(
                "Column {} is past the limit of {} different labels, or {} GB of them. Choose other --modes, or keep \
                 fewer rows with --where.",
                quoted(&self.name),
                text::count(MAX_ENTITIES),
                MAX_LABEL_BYTES >> 30
            );
            return Err(ReadError::ask(Question::Modes, message));
        }
        Ok(Some(self.spellings.add(cell)))
    }

    /// Whether `cell` is new and the start of a known label. Numbers are too often that by chance.
    pub fn looks_cut(&self, cell: &str) -> bool {
        let known = || self.spellings.iter().map(trimmed);
        cell.chars().any(char::is_alphabetic)
            && !cell.ends_with(|c: char| c.is_ascii_digit())
            && known().all(|label| label != cell)
            && known().any(|label| label.starts_with(cell))
    }

    /// Merges the spellings of each label under the commonest, and notes what it did.
    pub fn merge(mut self, keep_case: bool, notes: &mut Vec<String>) -> LabelColumn {
        let mut counts = vec![0usize; self.spellings.len()];
        self.ids.iter().for_each(|&id| counts[id as usize] += 1);
        let mut label_of_key = HashMap::with_capacity(counts.len());
        let mut groups: Vec<Vec<(&str, usize)>> = Vec::new();
        let mut label_of_spelling = vec![0; counts.len()];
        for (id, spelling) in self.spellings.iter().enumerate().filter(|&(id, _)| counts[id] > 0) {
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
            notes.push(format!(
                "In column {column}, spellings that differ only in {} were merged for {}, such as {} into {}.",
                if keep_case { "outer spaces or Unicode form" } else { "letter case, outer spaces or Unicode form" },
                text::counted(merged().count(), "label"),
                quoted(other),
                quoted(label)
            ));
        }
        let twin = |label: &String| label_of_key.get(&key(label.strip_suffix(['.', ',', ';'])?, keep_case));
        if let Some((label, &twin)) = labels.iter().find_map(|label| Some((label, twin(label)?))) {
            let (label, twin) = (quoted(label), quoted(&labels[twin]));
            notes.push(format!(
                "In column {column}, {label} and {twin} differ only in punctuation, and are kept apart."
            ));
        }
        if let Some(label) = labels.iter().find(|label| label.contains("E+") && label.parse::<f64>().is_ok()) {
            notes.push(format!(
                "In column {column}, {} looks like a long id that a spreadsheet rounded, so different ids may have merged.",
                quoted(label)
            ));
        }
        LabelColumn { name: self.name, labels, ids: self.ids }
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
