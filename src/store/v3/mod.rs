//! Format 3, which saving writes. It adds the rows, and takes every other record from format 2.
//!
//! The names of the fields and variants are the format. Once it is released, a field may only be added,
//! with a default. To change a record of format 2, define it here under the same name.

use serde::{Deserialize, Serialize};

pub use super::v2::*;

#[derive(Serialize, Deserialize)]
pub struct File {
    pub log: Log,
    /// Without counts the rows are the log's events, and what the log has is left out: the times, the lines, the
    /// files' ids, the modes and the kept columns.
    pub rows: Rows,
    /// How many of the rows' events one of the log's stands for.
    pub weight: f64,
    /// Rows that wait for the log to reach their time.
    pub ahead: Option<Rows>,
    pub reading: Reading,
    pub templates: Templates,
    /// How the project was last shown, as JSON. What cannot be read of it is passed over.
    #[serde(default)]
    pub appearance: String,
    pub fit: Fit,
    pub grouping: Grouping,
    #[serde(default)]
    pub diagnosis: Diagnosis,
}

/// What was found of the fit, beyond the records of format 2.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    /// The share of the events that come together with another.
    pub together: f64,
    /// Whether the model is no better than a flat rate.
    pub is_flat: bool,
    /// Whether the two modes with the same entities have one clustering.
    pub shares_clusters: bool,
}

/// Which column of messages has templates. They themselves are the labels of the column `template`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Templates {
    /// As the options have it.
    pub asked: Option<String>,
    /// As the recipe has it.
    pub column: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rows {
    pub times: Vec<f64>,
    pub counts: Option<Vec<f64>>,
    pub columns: Vec<Column>,
    pub digests: Vec<u64>,
    pub lines: Vec<u32>,
    pub files: Vec<SourceFile>,
    pub file_ids: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub role: Role,
    pub values: Vec<String>,
    /// Each row's index into `values`.
    pub ids: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Mode,
    Kept,
    Carried,
}

#[derive(Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub columns: Vec<String>,
    pub fingerprint: u64,
}
