//! Columns that come along with the events and are not modelled.
//!
//! A column is text, coded by a dictionary: event `i` has `values[ids[i]]`, and a blank cell is the
//! empty string. [`KeptColumn::numbers`] says whether the text is numbers, and which.

use foldhash::HashMap;

use crate::text;

/// What a log carries for each event besides its time, line and labels.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Kept {
    /// In the order in which the user named them.
    pub columns: Vec<KeptColumn>,
    /// The file that each event's line is in, where there are several.
    pub file: Option<KeptColumn>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct KeptColumn {
    pub name: String,
    /// The different cells, without outer spaces.
    pub values: Vec<String>,
    /// Each event's index into `values`.
    pub ids: Vec<u32>,
}

impl Kept {
    /// The cells of these events, in this order.
    pub(super) fn picked(&self, events: impl Iterator<Item = usize> + Clone) -> Self {
        let pick = |column: &KeptColumn| {
            let mut picked = KeptColumn::uniform(&column.name, "", 0);
            picked.extend(column, events.clone());
            picked
        };
        Self { columns: self.columns.iter().map(pick).collect(), file: self.file.as_ref().map(pick) }
    }

    /// Adds some events of `newer`. They are blank in a column that it lacks.
    pub(super) fn extend(&mut self, newer: &Self, events: &[usize]) {
        let extend = |ours: &mut KeptColumn, theirs: Option<&KeptColumn>| match theirs {
            Some(theirs) => ours.extend(theirs, events.iter().copied()),
            None => ours.extend(&KeptColumn::uniform("", "", events.len()), 0..events.len()),
        };
        for column in &mut self.columns {
            extend(column, newer.columns.iter().find(|theirs| theirs.name == column.name));
        }
        if let Some(file) = &mut self.file {
            extend(file, newer.file.as_ref());
        }
    }
}

impl KeptColumn {
    /// The name of [`Kept::file`].
    pub const FILE: &str = "file";

    /// A column in which all events have one value.
    pub fn uniform(name: &str, value: &str, events: usize) -> Self {
        let values = if events > 0 { vec![value.into()] } else { Vec::new() };
        Self { name: name.into(), values, ids: vec![0; events] }
    }

    pub fn text(&self, event: usize) -> &str {
        &self.values[self.ids[event] as usize]
    }

    /// The number for each of `values`, if all are numbers or missing. Codes such as `00501`, and ids
    /// too long for a float, are text. The decimal mark is a point unless some value needs a comma.
    pub fn numbers(&self) -> Option<Vec<Option<f64>>> {
        let number = |value: &String, mark: usize| match text::is_missing(value) {
            true => Some(None),
            false => text::number_readings(value.as_bytes())[mark].filter(|_| !text::is_code(value)).map(Some),
        };
        let with_mark = |mark| self.values.iter().map(|value| number(value, mark)).collect::<Option<Vec<_>>>();
        with_mark(0).or_else(|| with_mark(1)).filter(|numbers| numbers.iter().any(Option::is_some))
    }

    /// Only the values that these events have are taken, so that a row which was left out leaves no trace.
    fn extend(&mut self, other: &Self, events: impl Iterator<Item = usize>) {
        let mut known: HashMap<&str, u32> = self.values.iter().map(String::as_str).zip(0..).collect();
        let mut new_values = Vec::new();
        let mut new_ids = vec![None; other.values.len()];
        for event in events {
            let id = other.ids[event] as usize;
            let value = &other.values[id];
            let add = || {
                new_values.push(value.clone());
                (self.values.len() + new_values.len() - 1) as u32
            };
            let new_id = *new_ids[id].get_or_insert_with(|| *known.entry(value).or_insert_with(add));
            self.ids.push(new_id);
        }
        self.values.extend(new_values);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(values: &[&str]) -> Option<Vec<Option<f64>>> {
        KeptColumn { name: "x".into(), values: values.iter().map(|&value| value.into()).collect(), ids: Vec::new() }
            .numbers()
    }

    #[test]
    fn numbers_are_told_from_codes_and_text() {
        assert_eq!(numbers(&["1.5", "", "NA", "-2", "0"]), Some(vec![Some(1.5), None, None, Some(-2.0), Some(0.0)]));
        assert_eq!(numbers(&["48,137", "7,5"]), Some(vec![Some(48.137), Some(7.5)]));
        for text in [&["1", "two"][..], &["00501", "19401"], &["7000000000000000001"], &[""]] {
            assert_eq!(numbers(text), None, "{text:?}");
        }
    }
}
