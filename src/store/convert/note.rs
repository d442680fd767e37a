//! Notes and their records.

use super::{Saved, v3};
use crate::message::{Face, Mention, Phrase, Piece, Setting};
use crate::note::{Note, NoteKind};

same_variants! { NoteKind, NoteKind {
    GuessedColumns, Assumption, Skipped, Labels, Data, Holidays, Series, Training, Caution, Plain,
} }

impl Saved<v3::Note> for Note {
    fn record(&self) -> v3::Note {
        let remedy = self.remedy().map(|remedy| remedy.0.0.record());
        v3::Note { kind: self.kind().record(), statement: self.statement.0.record(), remedy }
    }

    fn restore(record: v3::Note) -> Self {
        let phrase = |pieces| Phrase(Saved::restore(pieces));
        let note = Note::new(Saved::restore(record.kind), phrase(record.statement));
        record.remedy.into_iter().map(phrase).fold(note, Note::with_remedy)
    }
}

impl Saved<v3::Piece> for Piece {
    fn record(&self) -> v3::Piece {
        match self.clone() {
            Piece::Text(text) => v3::Piece::Text(text),
            Piece::Setting(Mention { setting, value, is_aside }) => {
                v3::Piece::Setting { flag: setting.name(Face::CommandLine).into(), value, is_aside }
            }
        }
    }

    fn restore(record: v3::Piece) -> Self {
        match record {
            v3::Piece::Text(text) => Piece::Text(text),
            // A later release may name a setting that this one lacks.
            v3::Piece::Setting { flag, value, is_aside } => {
                let setting = Setting::ALL.iter().find(|setting| setting.name(Face::CommandLine) == flag);
                setting.map_or(Piece::Text(flag), |&setting| Piece::Setting(Mention { setting, value, is_aside }))
            }
        }
    }
}
