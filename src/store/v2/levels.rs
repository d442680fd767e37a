//! How a background moves with time. Times are the model's.

use serde::{Deserialize, Serialize};

use super::{Cycle, Slots};

#[derive(Serialize, Deserialize)]
pub struct Staircase {
    pub breaks: Vec<f64>,
    /// One more than the breaks.
    pub levels: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct TimeLevels {
    pub periods: Staircase,
    pub cycle: Cycle,
    pub slots: Slots,
    pub shapes: Vec<Vec<f64>>,
    pub period_shapes: Vec<usize>,
    pub heaps: Option<Heaps>,
}

#[derive(Serialize, Deserialize)]
pub struct Heaps {
    pub phase: f64,
    pub density: Staircase,
}

#[derive(Serialize, Deserialize)]
pub struct History {
    pub pace: TimeLevels,
    pub whole: Staircase,
    pub entities: EntityLevels,
    pub shifts: Vec<Shift>,
    pub influences: Vec<Influence>,
    pub hours_moved: Vec<f64>,
    pub follow_up_doubt: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub struct EntityLevels {
    pub list: Vec<EntityLevel>,
    /// The share of the fitted period's exposure that lies before each break of any of them, by time.
    pub elapsed: Staircase,
}

#[derive(Serialize, Deserialize)]
pub struct EntityLevel {
    pub mode: usize,
    pub entity: u32,
    pub level: Staircase,
}

#[derive(Serialize, Deserialize)]
pub struct Shift {
    pub who: Vec<(usize, u32)>,
    pub kind: ShiftKind,
    pub span: [f64; 2],
    pub doubt: [f64; 2],
    pub rates: [f64; 2],
    pub factor: f64,
    pub gain: f64,
}

#[derive(Serialize, Deserialize)]
pub enum ShiftKind {
    Step,
    Drift,
    Episode,
}

#[derive(Serialize, Deserialize)]
pub struct Influence {
    pub name: String,
    pub cause: Cause,
    pub log_ratio: f64,
    pub error: f64,
    pub felt_most_by: Vec<(usize, u32)>,
}

#[derive(Serialize, Deserialize)]
pub enum Cause {
    Holiday,
    DayOfMonth,
    Season,
    Series,
}
