//! The account of the rows that gave no event.

use std::collections::BTreeMap;

use super::failure::quoted;
use super::layout::Misfit;
use super::report::Skipped;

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
        }
    }
}

#[derive(Default)]
pub struct Skips {
    by_reason: BTreeMap<Reason, Skipped>,
    /// Lines that are notes below the table, unless more of the table follows.
    footnotes: Vec<(Reason, u32)>,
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
        skipped.count += 1;
        if skipped.first_lines.len() < FIRST_LINES {
            skipped.first_lines.push(line);
        }
    }

    /// The number of lines below the table, and the first of them.
    pub fn footnotes(&self) -> Option<(usize, u32)> {
        self.footnotes.first().map(|&(_, line)| (self.footnotes.len(), line))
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
