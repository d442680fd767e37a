//! A note, with the settings that it names apart from its text.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    pub statement: Vec<Piece>,
    pub remedy: Option<Vec<Piece>>,
}

#[derive(Serialize, Deserialize)]
pub enum NoteKind {
    GuessedColumns,
    Assumption,
    Skipped,
    Labels,
    Data,
    Holidays,
    Series,
    Training,
    Caution,
    Plain,
}

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// A setting goes by its flag, since released flags never change.
    Setting {
        flag: String,
        value: Option<String>,
        is_aside: bool,
    },
}
