//! The columns of a format whose records each name their own.

use std::collections::HashMap;
use std::ops::ControlFlow;

use crate::import::labels;
use crate::import::table::TableRules;

/// Columns are looked for in this many records, and beyond them only while a chosen one is missing.
const HEAD_RECORDS: usize = 5000;
/// Records that use ids as keys would give columns without end. Past this many, only chosen ones count.
const MAX_KEYS: usize = 2000;

/// Column names, in order of first appearance.
#[derive(Default)]
pub struct Keys {
    pub names: Vec<String>,
    columns: HashMap<String, usize>,
    /// The chosen columns that have not appeared yet.
    missing: Vec<String>,
    records: usize,
}

impl Keys {
    pub fn new(rules: &TableRules) -> Self {
        let names = rules.chosen.iter().filter(|name| name.parse::<usize>().is_err());
        Self { missing: names.map(|name| labels::key(name, false)).collect(), ..Self::default() }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.get(name).copied()
    }

    /// The column of this name, which is added if there is room.
    pub fn add(&mut self, name: &str) -> Option<usize> {
        if let Some(column) = self.column(name) {
            return Some(column);
        }
        let key = labels::key(name, false);
        let is_chosen = self.missing.contains(&key);
        self.missing.retain(|missing| *missing != key);
        (is_chosen || (self.names.len() < MAX_KEYS && name.len() < 1000)).then(|| {
            self.columns.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    /// Counts a record, and says whether to look at more.
    pub fn end_record(&mut self) -> ControlFlow<()> {
        self.records += 1;
        if self.records < HEAD_RECORDS || !self.missing.is_empty() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}
