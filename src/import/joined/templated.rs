//! The further column that holds the template of each row's message.

use std::borrow::Cow;
use std::ops::ControlFlow;

use foldhash::HashMap;

use super::{Joined, Record};
use crate::error::{Error, ErrorKind, Result};
use crate::import::labels;
use crate::import::recipe::Recipe;
use crate::import::sample::{Reach, Sample};
use crate::import::table::{Mark, OwnedRow, Row};
use crate::import::templates::{COLUMN, MAX_TEMPLATES, Miner, OTHER, Templates};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text::{self, quoted};

/// The column that gets templates unasked.
const MESSAGE: &str = "message";

pub struct Templated {
    /// The column of messages.
    pub source: usize,
    /// The column of templates, which is the last.
    pub column: usize,
    templates: Templates,
    row: OwnedRow,
}

/// Which rows the templates are found in.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Head,
    Whole,
}

impl Templated {
    /// The record with its template.
    #[inline]
    pub fn record<'a>(&'a mut self, record: &Record) -> Record<'a> {
        let row = &record.row;
        self.row.restart(row.line);
        (self.row.mark, self.row.count) = (row.mark, row.count);
        (0..self.column).for_each(|column| self.row.push_bytes(row.cell(column)));
        if record.is_sound() {
            self.row.push_bytes(self.templates.label(&message(row, self.source)).as_bytes());
        }
        Record {
            row: self.row.row(),
            misfit: record.misfit,
            is_header: record.is_header,
            last_column: record.last_column,
        }
    }
}

/// Programs log whatever bytes they are sent. Those that are no text are masked as digits are.
fn message<'a>(row: &Row<'a>, column: usize) -> Cow<'a, str> {
    let text = row.text(column);
    if row.mark == Mark::Garbled { text.replace('\u{FFFD}', "0").into() } else { text.into() }
}

impl Joined {
    /// Adds the column of templates, if the recipe calls for one. `known` are the labels of earlier templates.
    pub fn add_templates(
        &mut self,
        recipe: &Recipe,
        known: &[String],
        extent: Extent,
        progress: &Progress,
    ) -> Result<()> {
        let Some(source) = self.messages(recipe)? else { return Ok(()) };
        let head = Sample::take(self, Reach::HEAD, progress)?;
        let messages: Vec<Cow<str>> = head.sound_rows().map(|row| message(&row.row(), source)).collect();
        let mut miner = Miner::new(known);
        messages.iter().for_each(|message| miner.add(message));
        let mut templates = miner.finish();
        let is_asked =
            recipe.templates.is_some() || self.rules.chosen.iter().any(|name| labels::key(name, false) == COLUMN);
        // What people write would be its own template, and so be stored word for word.
        if !is_asked && are_mostly_unique(&messages, &mut templates) {
            let name = &self.layout.names[source];
            let statement = format!("Column {} gets no templates, since few of its messages are alike.", quoted(name));
            let remedy = phrase![Setting::Templates.to(name.clone()), " makes them anyway."];
            self.notes.push(Note::new(NoteKind::Assumption, statement).with_remedy(remedy));
            return Ok(());
        }
        if extent == Extent::Whole && !head.complete {
            templates = self.mine(source, known, progress)?;
        }
        if templates.is_full() {
            let statement = format!(
                "Column {} is past the limit of {} templates. Further kinds of message have the label {}.",
                quoted(&self.layout.names[source]),
                text::count(MAX_TEMPLATES),
                quoted(OTHER)
            );
            self.notes.push(Note::new(NoteKind::Data, statement));
        }
        self.templated =
            Some(Templated { source, column: self.layout.names.len(), templates, row: OwnedRow::default() });
        self.layout.names.push(COLUMN.into());
        Ok(())
    }

    /// The columns of the messages and of their templates.
    pub fn template_columns(&self) -> Option<[usize; 2]> {
        self.templated.as_ref().map(|templated| [templated.source, templated.column])
    }

    fn messages(&self, recipe: &Recipe) -> Result<Option<usize>> {
        let layout = &self.layout;
        let has_own = layout.find(COLUMN).is_some();
        match (recipe.message_column(), recipe.templates.is_some() || recipe.is_settled) {
            (None, true) => Ok(None),
            (None, false) => Ok(layout.find(MESSAGE).filter(|_| !has_own)),
            (Some(_), _) if has_own && recipe.is_settled => Ok(None),
            (Some(_), _) if has_own => {
                Err(Error::of(ErrorKind::InvalidSetting, format!("It has a column {} already.", quoted(COLUMN)))
                    .with_remedy(phrase!["Rename that column, or leave out ", Setting::Templates, "."]))
            }
            (Some(name), _) => match layout.find(name) {
                None if recipe.is_settled => {
                    Err(Error::of(ErrorKind::NotFound, format!("It has no column {}.", quoted(name)))
                        .with_remedy("Give a file with the columns of the project's own log."))
                }
                None => Err(layout.lacks(name, Setting::Templates)),
                found => Ok(found),
            },
        }
    }

    fn mine(&mut self, source: usize, known: &[String], progress: &Progress) -> Result<Templates> {
        let mut miner = Miner::new(known);
        for part in 0..self.parts() {
            self.scan(part, Some(&[source]), &|_| progress.check(), progress, |record| {
                if record.is_sound() {
                    miner.add(&message(&record.row, source));
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(miner.finish())
    }
}

/// Whether most messages have a template of their own, or there are none.
fn are_mostly_unique(messages: &[Cow<str>], templates: &mut Templates) -> bool {
    let mut counts: HashMap<String, usize> = HashMap::default();
    for message in messages.iter().filter(|message| !message.is_empty()) {
        *counts.entry(templates.label(message).into()).or_default() += 1;
    }
    2 * counts.values().filter(|&&count| count == 1).count() >= counts.values().sum()
}
