//! The fit: its settings, its split, its model as a list of terms, and its scores.

use serde::{Deserialize, Serialize};

use super::{Factors, History, TimeLevels};
pub use crate::store::v1::{
    Correction, Curves, Cycle, FollowUpScale, Gp, Holdout, Kernel, ModelKind, Protocol, Score, Slots, Transition,
    Triggering, Window,
};

#[derive(Serialize, Deserialize)]
pub struct Fit {
    pub settings: Settings,
    pub split: Split,
    pub model: Model,
    /// The model that the held-out score is of, where that is another.
    pub before_last_pass: Option<Model>,
    pub memory: Option<Memory>,
    /// What training goes on from.
    pub parameters: Vec<f64>,
    pub steps: usize,
    pub curves: Curves,
    pub evaluation: Option<Evaluation>,
    #[serde(default)]
    pub is_sketch: bool,
    pub follow_ups: Vec<FollowUpScale>,
    pub notes: Vec<super::Note>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub model: ModelKind,
    pub rank: usize,
    /// Whether the data chose that rank.
    pub auto_rank: bool,
    pub seed: u64,
    pub epochs: Option<usize>,
    pub holdout: Holdout,
    pub window: Option<f64>,
    pub max_parents: Option<usize>,
    pub protocol: Protocol,
    pub restarts: usize,
}

/// How the extended model looks ahead.
#[derive(Serialize, Deserialize)]
pub struct Memory {
    /// The shortest and the longest decay time.
    pub ladder: [f64; 2],
    pub paced_until: f64,
    pub weights: Vec<f64>,
    /// Times, each with the weight of the map after it.
    pub trust: Vec<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Evaluation {
    pub score: Score,
    pub count_table: Score,
    pub unscored: usize,
    pub memory: Option<MemoryScores>,
}

#[derive(Serialize, Deserialize)]
pub struct MemoryScores {
    pub recent_counts: Score,
    pub all: Score,
}

/// The boundary between training and held-out events.
#[derive(Serialize, Deserialize)]
pub struct Split {
    /// The recorded time of the first held-out event, if there is one.
    pub held_out_from: Option<f64>,
    /// The events before the boundary. The paper's protocol and format 1 may cut a run of tied times,
    /// and then the time alone does not tell.
    pub training_events: usize,
}

/// A rate that is the sum of its terms.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub factors: Vec<Factors>,
    pub terms: Vec<Term>,
}

#[derive(Serialize, Deserialize)]
pub enum Term {
    Background(Box<BackgroundTerm>),
    FollowUps(Triggering),
    Replies(Replies),
}

#[derive(Serialize, Deserialize)]
pub struct Replies {
    pub window: Window,
    pub masses: [f64; 3],
    pub decays: [f64; 3],
}

#[derive(Serialize, Deserialize)]
pub struct BackgroundTerm {
    pub background: Background,
    pub time_levels: TimeLevels,
    pub trained_entries: usize,
    pub entry_counts: Vec<f32>,
    pub slot_levels: Vec<f64>,
    pub history: Option<History>,
}

#[derive(Serialize, Deserialize)]
pub enum Background {
    Table {
        per_event: f64,
        independent: f64,
        shares: Vec<Vec<f64>>,
    },
    Cp {
        constant: f64,
        weights: Vec<f64>,
    },
    Gp {
        constant: f64,
        gp: Gp,
    },
    Extended {
        log_activity: Vec<Vec<f64>>,
        gp: Option<Gp>,
        affinity: Option<Affinity>,
        hours: Vec<f64>,
        correction: Option<Correction>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Affinity {
    /// For each dimension of the joined factors, its weight with each dimension of the later modes.
    pub products: Vec<f64>,
    pub nearness: Option<Nearness>,
}

#[derive(Serialize, Deserialize)]
pub struct Nearness {
    pub modes: [usize; 2],
    /// For each entity of the second mode, its number in the first.
    pub twins: Vec<Option<u32>>,
    pub floor: f64,
    pub itself: f64,
    pub heights: Vec<f64>,
    /// Heights × rank.
    pub sharpness: Vec<f64>,
}
