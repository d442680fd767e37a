//! The settings, the model and its scores in format 1.

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Outcome {
    pub settings: Settings,
    pub events_train: usize,
    pub intensity: Intensity,
    pub before_last_pass: Option<Intensity>,
    pub parameters: Vec<f64>,
    pub steps: usize,
    pub curves: Curves,
    pub evaluation: Option<Evaluation>,
    pub follow_ups: Vec<FollowUpScale>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub model: ModelKind,
    pub rank: usize,
    pub seed: u64,
    pub epochs: Option<usize>,
    pub holdout: Holdout,
    pub window: Option<f64>,
    pub max_parents: Option<usize>,
    pub protocol: Protocol,
    pub restarts: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelKind {
    Extended,
    RfpHp,
    GpPtf,
    CpPtf,
    CptPtf,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Holdout {
    Share(f64),
    Count(usize),
}

impl Holdout {
    /// How many of a log's events were trained on. The cut may fall inside a run of tied times.
    pub fn boundary(self, events: usize) -> usize {
        events.saturating_sub(match self {
            Self::Share(share) => (share * events as f64).round() as usize,
            Self::Count(count) => count,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub enum Protocol {
    Standard,
    Paper,
}

#[derive(Deserialize)]
pub struct Intensity {
    pub factors: Vec<Factors>,
    pub background: Background,
    pub timetable: Timetable,
    pub triggering: Option<Triggering>,
    pub trained_entries: usize,
    pub entry_counts: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Factors {
    pub entities: usize,
    pub rank: usize,
    /// Entities × rank.
    pub means: Vec<f64>,
    pub deviations: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub enum Background {
    Table { per_event: f64, independent: f64, shares: Vec<Vec<f64>> },
    Cp { constant: f64, weights: Vec<f64> },
    Gp { constant: f64, gp: Gp },
    Extended { log_activity: Vec<Vec<f64>>, gp: Option<Gp>, hours: Vec<f64>, correction: Option<Correction> },
}

#[derive(Serialize, Deserialize)]
pub struct Gp {
    pub kernel: Kernel,
    pub noise: f64,
    pub alpha: Vec<f64>,
    pub variance_form: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    /// Pseudo inputs × dimensions.
    pub pseudo: Vec<f64>,
    pub precision: Vec<f64>,
    pub sigma: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Correction {
    pub strength: f64,
    pub exposure: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Timetable {
    pub breaks: Vec<f64>,
    pub cycle: Cycle,
    pub slots: Slots,
    pub period_levels: Vec<f64>,
    pub cell_levels: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Cycle {
    pub cells: usize,
    pub cell_length: f64,
    pub phase: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Slots {
    ByCell(Vec<usize>),
    ByPeriod,
}

#[derive(Serialize, Deserialize)]
pub struct Triggering {
    pub window: Window,
    pub masses: [f64; 3],
    pub decays: [f64; 3],
    pub log_onsets: [f64; 3],
    pub modes: Vec<Transition>,
    pub normalised: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Window {
    pub length: f64,
    pub max_parents: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Transition {
    pub rank: usize,
    pub sharpness: f64,
    pub repeat_logits: [f64; 3],
    /// For each entity: its factor, its log weight, its log norm, and three bonuses of a repeat.
    pub rows: Vec<f64>,
}

impl Transition {
    /// The numbers in a row besides the factor.
    pub const EXTRAS: usize = 5;
}

#[derive(Serialize, Deserialize)]
pub struct Curves {
    pub elbo: Vec<[f64; 2]>,
    pub held_out: Vec<[f64; 2]>,
    pub kept: Option<[f64; 2]>,
    pub count_table: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Evaluation {
    pub score: Score,
    pub count_table: Score,
    pub unscored: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Score {
    /// The events and the log-likelihood of each part.
    pub segments: Vec<(usize, f64)>,
}

#[derive(Serialize, Deserialize)]
pub struct FollowUpScale {
    pub share: f64,
    pub decay: f64,
}
