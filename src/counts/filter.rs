//! A choice of rows by the text of their labels.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::changes::wording::{listed, name};
use super::changes::{Change, Label, Member};
use super::table::{Table, Term};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{EventLog, Selection};
use crate::text;

/// The labels to keep in some columns, by name. A column that it does not name keeps all of its own.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct LabelFilter(BTreeMap<String, BTreeSet<String>>);

impl Table<'_> {
    fn column_names(&self) -> String {
        self.columns.iter().map(|column| column.name).collect::<Vec<_>>().join(", ")
    }

    /// A column of labels, by its name as spelled or, failing that, in any letter case.
    pub fn column_named(&self, name: &str) -> Result<usize> {
        let names: Vec<String> = self.columns.iter().map(|column| column.name.into()).collect();
        text::position(names.iter(), name).ok_or_else(|| {
            Error::of(ErrorKind::NotFound, format!("There is no column of labels \"{name}\"."))
                .with_remedy(format!("Choose one of: {}.", self.column_names()))
        })
    }

    /// A label of a column, found likewise.
    pub fn label_named(&self, column: usize, label: &str) -> Result<Term> {
        let all = &self.columns[column];
        let id = text::position(all.labels.iter(), label).ok_or_else(|| {
            let mut ids: Vec<u32> = (0..all.labels.len() as u32).collect();
            ids.sort_by_cached_key(|&id| std::cmp::Reverse(self.events(all.rows_of(id)) as u64));
            let quoted = |&id: &u32| format!("\"{}\"", text::shortened(self.label((column, id)), 40));
            Error::of(ErrorKind::NotFound, format!("\"{}\" has no label \"{label}\".", all.name)).with_remedy(format!(
                "Its busiest are {}.",
                ids.iter().take(3).map(quoted).collect::<Vec<_>>().join(", ")
            ))
        })?;
        Ok((column, id as u32))
    }

    /// The column and the label's text of `COLUMN=LABEL`.
    pub fn split_term<'t>(&self, term: &'t str) -> Result<(usize, &'t str)> {
        // A column's name may hold an `=` too.
        let mut splits = term.match_indices('=').map(|(at, _)| (&term[..at], &term[at + 1..]));
        splits.find_map(|(name, label)| Some((self.column_named(name).ok()?, label))).ok_or_else(|| {
            Error::of(ErrorKind::NotFound, format!("\"{term}\" names no column of labels."))
                .with_remedy(format!("Write COLUMN=LABEL, with one of: {}.", self.column_names()))
        })
    }

    /// A label by its exact spelling.
    pub fn term_of(&self, label: &Label) -> Option<Term> {
        let column = self.columns.iter().position(|column| column.name == label.mode)?;
        Some((column, self.columns[column].labels.iter().position(|other| *other == label.label)? as u32))
    }
}

impl LabelFilter {
    /// Replaces an earlier choice in that column.
    pub fn with<'l>(mut self, column: &str, labels: impl IntoIterator<Item = &'l str>) -> Self {
        self.0.insert(column.into(), labels.into_iter().map(String::from).collect());
        self
    }

    /// The names of the columns that it narrows.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Where two choices differ in a column, its labels differ by choice, and are no drivers.
    pub fn set_against(&self, other: &Self, table: &mut Table) {
        table
            .columns
            .iter_mut()
            .for_each(|column| column.may_drive &= self.0.get(column.name) == other.0.get(column.name));
    }

    /// `North or South (site) and Refund (kind)`. Empty if it keeps all rows.
    pub fn name(&self) -> String {
        let one = |(column, labels): (&String, &BTreeSet<String>)| match labels.len() {
            ..=3 => format!(
                "{} ({})",
                labels.iter().map(|label| name(label)).collect::<Vec<_>>().join(" or "),
                name(column)
            ),
            count => format!("{} of {}", text::counted(count, "label"), name(column)),
        };
        listed(&self.0.iter().map(one).collect::<Vec<_>>())
    }

    /// `None` if its column is not narrowed.
    pub fn keeps(&self, label: &Label) -> Option<bool> {
        self.0.get(&label.mode).map(|labels| labels.contains(&label.label))
    }

    /// The same choice of a model's entities. It is refused if it narrows a column that is no mode.
    pub fn selection(&self, log: &EventLog) -> Result<Selection> {
        self.0.iter().try_fold(Selection::all(log.modes.len()), |selection, (name, labels)| {
            let mode = log.mode_named(name)?;
            let entities = (0..).zip(&log.modes[mode].labels).filter(|entity| labels.contains(entity.1));
            Ok(selection.with(mode, &entities.map(|entity| entity.0).collect::<Vec<u32>>()))
        })
    }

    pub fn rows<'t>(&self, table: &'t Table) -> Cow<'t, [u32]> {
        let narrowed = table.columns.iter().filter_map(|column| Some((column, self.0.get(column.name)?)));
        narrowed.fold(table.all().into(), |rows, (column, labels)| {
            let is_kept: Vec<bool> = column.labels.iter().map(|label| labels.contains(label)).collect();
            rows.iter().copied().filter(|&row| is_kept[column.ids[row as usize] as usize]).collect()
        })
    }

    /// Whether a change is of the whole log, or has a member that this filter names and does not rule out.
    pub fn concerns(&self, change: &Change) -> bool {
        let verdicts = |member: &Member| member.labels.iter().filter_map(|label| self.keeps(label)).collect::<Vec<_>>();
        let is_named = |member: &Member| verdicts(member).into_iter().min() == Some(true);
        let is_allowed = |member: &Member| !verdicts(member).contains(&false);
        self.0.is_empty()
            || change.members.is_empty()
            || change.members.iter().any(is_named)
            || change.members.iter().any(is_allowed) && change.drivers.iter().any(is_named)
    }
}
