//! Something that the user should know, though the work went on.

use std::fmt;

use crate::message::{self, Face, Phrase, Remedy};

/// What a [`Note`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NoteKind {
    /// Which columns were guessed to hold the time and the modes.
    GuessedColumns,
    /// How the file was taken to be written: its sheet, its header, its dates, its zone.
    Assumption,
    /// Rows, lines or files that gave no events.
    Skipped,
    /// Labels that were merged, or that look alike and were not.
    Labels,
    /// Something in the data that may be a fault: ties, duplicates, gaps, a column of counts.
    Data,
    /// How the holidays were read, or why they can show little.
    Holidays,
    /// How an outside series was read, and where it has holes.
    Series,
    /// How training went.
    Training,
    /// A reason not to believe a result, or why there is none.
    Caution,
    /// Text from a project that did not record its notes' kinds.
    Plain,
}

/// A remark on how a log was read or fitted. `Display` gives the statement and then the remedy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    kind: NoteKind,
    pub(crate) statement: Phrase,
    remedy: Option<Remedy>,
}

impl Note {
    pub(crate) fn new(kind: NoteKind, statement: impl Into<Phrase>) -> Self {
        Self { kind, statement: statement.into(), remedy: None }
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<Phrase>) -> Self {
        Self { remedy: Some(Remedy(remedy.into())), ..self }
    }

    /// What the note is about.
    pub fn kind(&self) -> NoteKind {
        self.kind
    }

    /// What the user can do about it.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.remedy.as_ref()
    }

    /// The notes as the command line, JSON and the exports word them.
    pub(crate) fn for_scripts(notes: &[Self]) -> impl Iterator<Item = String> {
        notes.iter().map(|note| note.worded(Face::CommandLine))
    }

    /// The statement and the remedy, with each setting as a face names it.
    pub fn worded(&self, face: Face) -> String {
        message::worded(&self.statement, self.remedy.as_ref(), face)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.worded(Face::Library))
    }
}
