//! Format 1. It is released, so nothing in this folder may change, and it uses nothing outside it.
//!
//! The names of the fields and variants are the format. Model times are hours since the first event,
//! or the log's own unit where it has none.

mod model;
mod spread;

use serde::{Deserialize, Serialize};

pub use model::*;
pub use spread::{Spread, spread};

#[derive(Deserialize)]
pub struct File {
    pub log: Log,
    pub report: Report,
    pub reading: ReadOptions,
    pub model: Outcome,
    pub restarts: usize,
    pub maps: Vec<Factors>,
    pub clusters: Vec<Option<Clusters>>,
}

#[derive(Deserialize)]
pub struct Log {
    pub clock: Clock,
    pub resolution: f64,
    pub times: Vec<f64>,
    pub lines: Vec<u32>,
    pub entry: Vec<u32>,
    pub entries: Entries,
    pub modes: Vec<Mode>,
    pub display_order: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Clock {
    Calendar,
    Elapsed,
    Unitless,
}

#[derive(Serialize, Deserialize)]
pub struct Entries {
    pub modes: usize,
    /// Entries × modes.
    pub entities: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Mode {
    pub name: String,
    pub labels: Vec<String>,
    pub counts: Vec<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub file: String,
    pub rows_read: usize,
    pub rows_filtered: usize,
    pub skipped: Vec<Skipped>,
    pub time_columns: Vec<String>,
    pub time_example: (String, String),
    pub tie_share: f64,
    pub duplicate_rows: usize,
    pub notes: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Skipped {
    pub reason: String,
    pub count: usize,
    pub first_lines: Vec<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    pub time: Vec<String>,
    pub modes: Vec<String>,
    pub filters: Vec<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    pub time_format: Option<String>,
    pub date_order: Option<DateOrder>,
    pub time_unit: Option<TimeUnit>,
    pub time_zone: Option<String>,
    pub resolution: Option<f64>,
    pub delimiter: Option<char>,
    pub encoding: Option<String>,
    pub keep_case: bool,
    pub header: Option<bool>,
    pub sheet: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
}

#[derive(Serialize, Deserialize)]
pub struct Clusters {
    pub bic: Vec<(usize, f64)>,
    pub best_k: usize,
    pub no_clear_groups: bool,
    pub of_entity: Vec<u8>,
    pub groups: Vec<Cluster>,
    pub rare_below: u32,
    pub stability: Option<Stability>,
    pub map: Factors,
    pub counts: Vec<u32>,
    /// For each k from 1: k × rank.
    pub centres: Vec<Vec<f64>>,
    pub refits: Vec<Vec<u8>>,
    /// For each k from 0.
    pub shelved_names: Vec<Vec<Option<String>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Cluster {
    pub members: Vec<u32>,
    pub events: usize,
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Stability {
    pub clusters: Vec<f64>,
    pub entities: Vec<f32>,
}
