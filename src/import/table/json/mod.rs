//! Rows of JSON: one object on each line, or a list of objects.

mod list;
mod number;
mod record;

use std::cell::RefCell;
use std::ops::ControlFlow;

use self::record::{Cells, Node};
use super::keys::Keys;
use super::text_window::{Text, TextWindow};
use super::{Advance, OwnedRow, Visit, lines};
use crate::error::Result;
use crate::import::table::TableRules;

pub struct Json {
    pub text: Text,
    /// Where the records start, unless there is one on each line.
    list_start: Option<usize>,
    root: Node,
    pub keys: Keys,
}

/// Whether a file's first text is JSON.
pub fn begins(start: &str) -> bool {
    let text = list::after_remarks(start.as_bytes()).iter().copied();
    let marks: Vec<u8> = text.filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    matches!(marks[..], [b'{', b'"', ..] | [b'[', b'{', b'"' | b'}'] | [b'[', b'[', b'"' | b'0'..=b'9'] | [b'[', b']'])
        || lines::mostly(start, |line| line.starts_with("{\"") && line.ends_with('}'))
}

impl Json {
    pub fn open(text: Text, rules: &TableRules, advance: &Advance) -> Result<Self> {
        let list_start = list::start(&mut TextWindow::open(&text)?)?;
        let mut json = Self { text, list_start, root: Node::default(), keys: Keys::default() };
        let mut root = Node::default();
        let keys = RefCell::new(Keys::new(rules));
        let learn = |record: &str, row: &mut OwnedRow| root.learn(record, &mut keys.borrow_mut(), row.line);
        json.records(advance, learn, &mut |_| -> Result<ControlFlow<()>> { Ok(keys.borrow_mut().end_record()) })?;
        json.root = root;
        json.keys = keys.into_inner();
        Ok(json)
    }

    pub fn scan(&self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut cells = Cells::new(self.keys.names.len());
        self.records(advance, |record, row| Ok(cells.read(record, &self.root, row)), visit)
    }

    fn records(
        &self,
        advance: &Advance,
        mut parse: impl FnMut(&str, &mut OwnedRow) -> Result<bool>,
        visit: &mut Visit,
    ) -> Result<()> {
        match self.list_start {
            Some(start) => list::scan(&self.text, start, advance, parse, visit),
            // Lines that were cut out of a list keep their commas.
            None => lines::scan(&self.text, advance, |line, row| parse(line.trim_end_matches(','), row), visit),
        }
    }
}
