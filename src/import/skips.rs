//! The account of the rows that gave no event.

use std::collections::BTreeMap;

use super::layout::Misfit;
use super::report::Skipped;
use crate::text::quoted;

const FIRST_LINES: usize = 5;
/// A longer run of odd lines at the end is no footnote.
const MAX_FOOTNOTE_LINES: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    UnreadableTime,
    BlankTime,
    /// In this column.
    BlankLabel(usize),
    TooFewFields,
    TooManyFields,
    CutShort,
    RepeatedHeader,
    Malformed,
    UnreadableCount,
}

impl From<Misfit> for Reason {
    fn from(misfit: Misfit) -> Self {
        if misfit == Misfit::TooFew { Reason::TooFewFields } else { Reason::TooManyFields }
    }
}

impl Reason {
    fn text(self, names: &[String]) -> String {
        match self {
            Reason::UnreadableTime => "the time cannot be read".into(),
            Reason::BlankTime => "the time is blank".into(),
            Reason::BlankLabel(column) => format!("{} is blank", quoted(&names[column])),
            Reason::TooFewFields => "there are fewer fields than columns".into(),
            Reason::TooManyFields => "there are more fields than columns".into(),
            Reason::CutShort => "the file ends in the middle of the row".into(),
            Reason::RepeatedHeader => "the header is repeated".into(),
            Reason::Malformed => "the line is not in the format of the others".into(),
            Reason::UnreadableCount => "the count is no number of events".into(),
        }
    }
}

#[derive(Default)]
pub struct Skips {
    /// The file that the rows are in, where there are several.
    pub file: Option<String>,
    by_reason: BTreeMap<Reason, Skipped>,
    /// Lines that are notes below the table, unless more of the table follows.
    footnotes: Vec<(Reason, u32)>,
    /// The lines below the tables that have ended, and where the first is.
    pub below: Occurrences,
}

/// How often something happened, and where first.
#[derive(Default)]
pub struct Occurrences {
    pub count: usize,
    pub first_place: String,
}

impl Occurrences {
    pub fn add(&mut self, line: u32, file: Option<&str>) {
        if self.count == 0 {
            self.first_place = crate::text::place(line, file);
        }
        self.count += 1;
    }
}

impl Skips {
    pub fn add(&mut self, reason: Reason, line: u32) {
        self.table_goes_on();
        self.count(reason, line);
    }

    pub fn add_unless_footnote(&mut self, reason: Reason, line: u32) {
        self.footnotes.push((reason, line));
        if self.footnotes.len() > MAX_FOOTNOTE_LINES {
            self.table_goes_on();
        }
    }

    #[inline]
    pub fn table_goes_on(&mut self) {
        if !self.footnotes.is_empty() {
            std::mem::take(&mut self.footnotes).into_iter().for_each(|(reason, line)| self.count(reason, line));
        }
    }

    fn count(&mut self, reason: Reason, line: u32) {
        let skipped = self.by_reason.entry(reason).or_default();
        if skipped.count == 0 {
            skipped.file.clone_from(&self.file);
        }
        skipped.count += 1;
        if skipped.first_lines.len() < FIRST_LINES && skipped.file == self.file {
            skipped.first_lines.push(line);
        }
    }

    pub fn end_table(&mut self) {
        self.footnotes.drain(..).for_each(|(_, line)| self.below.add(line, self.file.as_deref()));
    }

    pub fn rows(&self, reason: Reason) -> usize {
        self.by_reason.get(&reason).map_or(0, |skipped| skipped.count)
    }

    /// The commonest reason first.
    pub fn finish(self, names: &[String]) -> Vec<Skipped> {
        let mut all: Vec<_> = self
            .by_reason
            .into_iter()
            .map(|(reason, skipped)| Skipped { reason: reason.text(names), ..skipped })
            .collect();
        all.sort_by_key(|skipped| std::cmp::Reverse(skipped.count));
        all
    }
}
