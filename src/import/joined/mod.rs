//! A source's parts as one table, joined by the names of their columns.

mod arrangement;
mod members;
mod templated;

use std::collections::HashSet;
use std::ops::ControlFlow;

use self::arrangement::Arrangement;
use self::members::Member;
pub use self::templated::Extent;
use self::templated::Templated;
use super::labels;
use super::layout::{Layout, Misfit, places};
use super::recipe::Recipe;
use super::source::Part;
use super::table::{self, Advance, InMemory, Row, Table, TableRules};
use crate::error::{Error, Result};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text::{self, quoted};

/// A row below a header, with its cells in the joined table's columns.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub row: Row<'a>,
    pub misfit: Option<Misfit>,
    /// Whether it is a header, and no data.
    pub is_header: bool,
    /// The column of the cell that ends its line.
    pub last_column: Option<usize>,
}

impl Record<'_> {
    /// Whether its cells can be trusted to be data, and in their columns.
    pub fn is_sound(&self) -> bool {
        !self.is_header
            && self.misfit.is_none()
            && !matches!(self.row.mark, table::Mark::CutShort | table::Mark::Malformed)
    }
}

pub struct Joined {
    /// The first part's, with the columns of all.
    pub layout: Layout,
    /// Never empty.
    members: Vec<Member>,
    rules: TableRules,
    templated: Option<Templated>,
    /// What was left out, and why.
    notes: Vec<Note>,
}

impl Joined {
    pub fn open(parts: &[Part], rules: TableRules, progress: &Progress) -> Result<Self> {
        let (members, notes) = members::choose(parts, &rules, progress)?;
        let mut layout = members[0].layout.clone();
        let mut known: HashSet<String> = layout.names.iter().map(|name| labels::key(name, false)).collect();
        let own = members.iter().flat_map(|member| &member.layout.names);
        let of_folders = members.iter().flat_map(|member| &member.part.partition).map(|(name, _)| name);
        layout.names.extend(own.chain(of_folders).filter(|name| known.insert(labels::key(name, false))).cloned());
        Ok(Self { layout, members, rules, templated: None, notes })
    }

    pub fn parts(&self) -> usize {
        self.members.len()
    }

    pub fn part(&self, index: usize) -> &Part {
        &self.members[index].part
    }

    /// A part's name, if lines need one to be found by.
    pub fn file(&self, index: usize) -> Option<&str> {
        (self.parts() > 1).then(|| self.part(index).name.as_str())
    }

    /// The first part, which stands for the others.
    pub fn first(&self) -> &Table {
        self.members[0].table.as_ref().expect("the first table stays open")
    }

    /// A part that is in memory, if its columns are the joined table's as they stand.
    pub fn in_memory(&self, index: usize) -> Option<&InMemory> {
        let Member { layout, table, .. } = &self.members[index];
        table.as_ref()?.in_memory().filter(|_| layout.names == self.layout.names)
    }

    /// Whether a part has a column, of its own or from its folders.
    pub fn has(&self, index: usize, column: usize) -> bool {
        let Member { part, layout, .. } = &self.members[index];
        let names: Vec<_> = layout.names.iter().chain(part.partition.iter().map(|(name, _)| name)).cloned().collect();
        self.template_columns().is_some_and(|[_, template]| column == template)
            || places(&names, &self.layout.names[column..=column])[0].is_some()
    }

    /// Makes the error for a line that is [`Garbled`](table::Mark::Garbled).
    pub fn wrong_encoding(&self) -> impl Fn(u32) -> Error + use<> {
        let encoding = self.first().encoding().unwrap_or("UTF-8");
        move |line| table::wrong_encoding(encoding, line, "windows-1252")
    }

    /// Visits a part's records. The `wanted` columns must not end halfway through it.
    pub fn scan(
        &mut self,
        index: usize,
        wanted: Option<&[usize]>,
        advance: &Advance,
        progress: &Progress,
        mut visit: impl FnMut(&Record) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Member { part, layout, table, .. } = &mut self.members[index];
        let mut scan = || {
            let mut reopened = None;
            let table = match table {
                Some(table) => table,
                None => reopened.insert(Table::open(part, &self.rules, progress)?),
            };
            let mut names = &self.layout.names[..];
            let mut wanted = wanted.map(Vec::from);
            if let Some(templated) = &self.templated {
                names = &names[..templated.column];
                wanted
                    .iter_mut()
                    .flatten()
                    .filter(|column| **column == templated.column)
                    .for_each(|column| *column = templated.source);
            }
            let mut arrangement = Arrangement::new(names, layout.clone(), &part.partition, wanted.as_deref());
            table.scan(arrangement.own_wanted().as_deref(), advance, &mut |row| match row.line < layout.first_line {
                true => Ok(ControlFlow::Continue(())),
                false if let Some(templated) = &mut self.templated => {
                    visit(&templated.record(&arrangement.record(row)?))
                }
                false => visit(&arrangement.record(row)?),
            })
        };
        scan().map_err(|error| error.in_file(&part.name))
    }

    /// Writes down what all parts were found to have in common.
    pub fn settle(&self, recipe: &mut Recipe) {
        let first = &self.members[0].layout;
        let all = |agrees: &dyn Fn(&Layout) -> bool| self.members.iter().all(|member| agrees(&member.layout));
        if all(&|layout| layout.delimiter == first.delimiter) {
            recipe.delimiter = first.delimiter.map(char::from);
        }
        // A part that took its names from another has no header of its own.
        if all(&|layout| layout.named == first.named) && self.first().schema().is_none() {
            recipe.header = Some(first.named);
        }
        recipe.width = (!first.named).then_some(first.names.len());
        if let Some([source, _]) = self.template_columns() {
            recipe.templates = Some(self.layout.names[source].clone());
        }
        recipe.sheet = self.first().sheet().map(String::from);
    }

    /// What was taken for granted about the parts.
    pub fn notes(&self) -> Vec<Note> {
        let assumed = |statement: String| Note::new(NoteKind::Assumption, statement);
        let mut notes = Vec::new();
        if self.parts() > 1 {
            let [first, last] = [0, self.parts() - 1].map(|index| &self.part(index).name);
            notes.push(assumed(format!("Joined {}, from {first} to {last}.", text::counted(self.parts(), "file"))));
        } else if !self.part(0).is_named {
            notes.push(assumed(format!("Read {}.", self.part(0).name)));
        }
        notes.extend(self.notes.iter().cloned());
        if let (Some(sheet), None, count @ 2..) = (self.first().sheet(), &self.rules.sheet, self.first().sheets().len())
        {
            let statement = format!("Of {count} sheets, {} was read.", quoted(sheet));
            notes.push(assumed(statement).with_remedy(phrase![Setting::Sheet, " chooses another."]));
        }
        let rows_above: usize = self.members.iter().map(|member| member.layout.rows_above).sum();
        if rows_above > 0 {
            notes.push(assumed(format!("Ignored {} above the table.", text::counted(rows_above, "line"))));
        }
        if !self.layout.named && self.rules.header.is_none() {
            notes.push(assumed("The table seems to have no header, so its columns are numbered.".into()));
        }
        if let Some(member) = self.members.iter().find(|member| self.layout.named && !member.layout.named) {
            notes.push(assumed(format!("{} has no header, and is taken to have the same columns.", member.part.name)));
        }
        notes
    }
}
