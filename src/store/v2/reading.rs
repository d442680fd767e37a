//! How the log was read.

use serde::{Deserialize, Serialize};

pub use crate::store::v1::{DateOrder, Skipped, TimeUnit};

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub options: ReadOptions,
    pub report: Report,
}

#[derive(Default, Serialize, Deserialize)]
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
    pub exclude: Vec<String>,
    pub merge: Vec<String>,
    pub same: Vec<String>,
    pub holidays: Option<String>,
    pub series: Vec<String>,
    pub series_time: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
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
