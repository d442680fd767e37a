//! A column of a table, as text that is coded by a dictionary.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

use super::Shared;
use crate::text;

/// What a column is to the model and to a saved project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The model has an entity for each label.
    Mode,
    /// The user named it, so it is saved, and listed with the events.
    Kept,
    /// Labels or numbers that came along unnamed. They are saved.
    Carried,
    /// Ids or free text that came along unnamed. They are not saved, so a project may lack them.
    Private,
}

/// Row `i` has `values[ids[i]]`, and a blank cell is the empty string.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Column {
    pub name: String,
    pub role: Role,
    /// The different cells, without outer spaces.
    pub values: Shared<String>,
    pub ids: Shared<u32>,
}

/// What a log lists with each event besides its time, line and labels.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Kept {
    /// In the order in which the user named them.
    pub columns: Vec<Column>,
    /// The file that each event's line is in, where there are several.
    pub file: Option<Column>,
}

impl Column {
    /// The name of [`Kept::file`].
    pub const FILE: &str = "file";

    /// The label of a blank cell in a mode, where blanks are kept.
    pub const BLANK: &str = "(blank)";

    /// Whether a value stands for a missing number.
    pub fn is_missing(value: &str) -> bool {
        value == Self::BLANK || text::is_missing(value)
    }

    pub fn text(&self, row: usize) -> &str {
        &self.values[self.ids[row] as usize]
    }

    /// The number for each of `values`, if all are numbers or missing. Codes such as `00501`, and ids
    /// too long for a float, are text. The decimal mark is a point unless some value needs a comma.
    pub fn numbers(&self) -> Option<Vec<Option<f64>>> {
        let number = |value: &String, marks: [usize; 2]| {
            let readings = text::number_readings(value.as_bytes());
            match readings[marks[0]].or(readings[marks[1]]) {
                None => Self::is_missing(value).then_some(None),
                number => (!text::is_code(value)).then_some(number),
            }
        };
        // The files of one log may differ in their mark.
        let by_marks = |marks| self.values.iter().map(|value| number(value, marks)).collect::<Option<Vec<_>>>();
        [[0, 0], [1, 1], [0, 1]].into_iter().find_map(by_marks).filter(|numbers| numbers.iter().any(Option::is_some))
    }

    /// Makes one value of those that have the same `key`, under the first of them.
    pub fn merge_by<Key: Hash + Eq>(&mut self, key: impl Fn(&str) -> Key) {
        let mut numbers = HashMap::with_capacity(self.values.len());
        let mut values = Vec::new();
        let mut number = |value: &String| {
            *numbers.entry(key(value)).or_insert_with(|| {
                values.push(value.clone());
                values.len() as u32 - 1
            })
        };
        let numbers: Vec<u32> = self.values.iter().map(&mut number).collect();
        if values.len() < self.values.len() {
            self.ids.to_mut().iter_mut().for_each(|id| *id = numbers[*id as usize]);
            self.values = values.into();
        }
    }

    /// Writes each value as `spell` says. Values that become alike are merged.
    pub fn respell(&mut self, spell: impl FnMut(&String) -> String) {
        self.values = self.values.iter().map(spell).collect();
        self.merge_by(str::to_owned);
    }

    /// The cells of these rows. Values are numbered by first appearance, so a row that was left out leaves no trace.
    pub(super) fn picked(&self, rows: &[u32]) -> Self {
        let ids = rows.iter().map(|&row| self.ids[row as usize]).collect();
        let mut picked = Self { name: self.name.clone(), role: self.role, values: self.values.clone(), ids };
        picked.renumber();
        picked
    }

    /// Numbers the values by first appearance, and drops those that no row has.
    pub(super) fn renumber(&mut self) {
        let seen = self.ids.iter().try_fold(0, |seen, &id| (id <= seen).then(|| seen.max(id + 1)));
        if seen == Some(self.values.len() as u32) {
            return;
        }
        let mut numbers = vec![u32::MAX; self.values.len()];
        let mut values = Vec::new();
        for id in self.ids.to_mut() {
            let number = &mut numbers[*id as usize];
            if *number == u32::MAX {
                *number = values.len() as u32;
                values.push(self.values[*id as usize].clone());
            }
            *id = *number;
        }
        self.values = values.into();
    }

    /// The same column with so many blank rows.
    pub(super) fn blank(&self, rows: usize) -> Self {
        let values = vec![String::new(); rows.min(1)].into();
        Self { name: self.name.clone(), role: self.role, values, ids: vec![0; rows].into() }
    }

    /// This column's cells, which keep their numbers, and then those of `other`.
    pub(super) fn joined(&self, other: &Self) -> Self {
        let mut numbers: HashMap<&str, u32> = self.values.iter().map(String::as_str).zip(0..).collect();
        let mut values = self.values.to_vec();
        let mut theirs = Vec::with_capacity(other.values.len());
        for value in &other.values {
            theirs.push(*numbers.entry(value).or_insert_with(|| {
                values.push(value.clone());
                values.len() as u32 - 1
            }));
        }
        let ids = self.ids.iter().copied().chain(other.ids.iter().map(|&id| theirs[id as usize])).collect();
        Self { name: self.name.clone(), role: self.role, values: values.into(), ids }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(values: &[&str]) -> Option<Vec<Option<f64>>> {
        let values = values.iter().map(|&value| value.into()).collect();
        Column { name: "x".into(), role: Role::Kept, values, ids: Shared::default() }.numbers()
    }

    #[test]
    fn numbers_are_told_from_codes_and_text() {
        assert_eq!(numbers(&["1.5", "", "NA", "-2", "0"]), Some(vec![Some(1.5), None, None, Some(-2.0), Some(0.0)]));
        assert_eq!(numbers(&["48,137", "7,5"]), Some(vec![Some(48.137), Some(7.5)]));
        assert_eq!(numbers(&["2.5", "7,5"]), Some(vec![Some(2.5), Some(7.5)]));
        for text in [&["1", "two"][..], &["00501", "19401"], &["7000000000000000001"], &[""]] {
            assert_eq!(numbers(text), None, "{text:?}");
        }
    }
}
