//! How the log was read.

use serde::{Deserialize, Serialize};

use super::Note;
pub use crate::store::v1::{DateOrder, TimeUnit};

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
    pub count: Option<String>,
    pub keep: Vec<String>,
    pub blank: Option<Blank>,
    pub year: Option<i16>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub file: String,
    pub arguments: Vec<String>,
    pub recipe: Recipe,
    pub rows_read: usize,
    pub rows_filtered: usize,
    pub skipped: Vec<Skipped>,
    pub time_columns: Vec<String>,
    pub time_example: (String, String),
    pub tie_share: f64,
    pub duplicate_rows: usize,
    pub notes: Vec<Note>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Skipped {
    pub reason: String,
    pub count: usize,
    pub first_lines: Vec<u32>,
    pub file: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub is_settled: bool,
    pub delimiter: Option<char>,
    pub encoding: Option<String>,
    pub header: Option<bool>,
    pub sheet: Option<String>,
    pub width: Option<usize>,
    pub time: Vec<String>,
    pub modes: Option<Vec<String>>,
    pub count: Option<String>,
    pub keep: Vec<String>,
    pub times: TimeRules,
    pub resolution: Option<f64>,
    pub keep_case: bool,
    pub blank: Option<Blank>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TimeRules {
    pub format: Option<String>,
    pub date_order: Option<DateOrder>,
    pub bare_clock: Option<BareClock>,
    pub unit: Option<TimeUnit>,
    pub zone: Option<String>,
    pub year: Option<i16>,
}

#[derive(Serialize, Deserialize)]
pub enum BareClock {
    Hour,
    HourMinute,
    HourMinuteSecond,
    DayFraction,
    HourTenths,
    HourDotMinute,
    DecimalHours,
}

#[derive(Serialize, Deserialize)]
pub enum Blank {
    Skip,
    Keep,
}
