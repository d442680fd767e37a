//! One change, as every face tells it.

use serde::Serialize;

use crate::events::Time;

/// What kind of thing happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// The rate moved to a new level, and stayed.
    Step,
    /// It rose or fell steadily.
    Drift,
    /// It went up or down, and came back.
    Episode,
    /// Nothing at all was recorded.
    Gap,
    /// Entities that had no events began to have them.
    Start,
    /// Entities ceased to have events.
    Stop,
}

/// An entity, by its mode's name and its label.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// The mode's name.
    pub mode: String,
    /// The label.
    pub label: String,
    /// The numbers of the mode and of the entity in the log.
    #[serde(skip)]
    pub(crate) place: (usize, u32),
}

/// A label that stops as another starts at the same rate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rename {
    /// The mode's name.
    pub mode: String,
    /// The label that stops.
    pub old: String,
    /// The label that starts.
    pub new: String,
}

/// Something that changed. Rates are per day, or per unit where time has none.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What kind of change it is.
    pub kind: ChangeKind,
    /// When it began.
    pub start: Time,
    /// When a drift, an episode or a gap ended.
    pub end: Option<Time>,
    /// Whose rate changed, the most affected first. Empty for the whole log.
    pub entities: Vec<Label>,
    /// Whether only the one entry that has all these entities changed, and not each of them.
    pub is_entry: bool,
    /// In a change of the whole log, the entities that moved further than the rest.
    pub led_by: Vec<Label>,
    /// The rate before, or the usual rate for the time of an episode or a gap.
    pub before_per_day: f64,
    /// The rate after, during an episode or a gap, or at the end of a drift.
    pub after_per_day: f64,
    /// After over before; `None` from a rate of zero.
    pub ratio: Option<f64>,
    /// The log-likelihood that the change gains, by which changes are ranked.
    pub weight: f64,
    /// Set on both the stop and the start that make up a probable rename.
    pub rename: Option<Rename>,
    /// The change in a sentence.
    pub summary: String,
}

/// What a holiday, a day of the month, a season or an outside series does to the rate.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The holiday's or the series' name, or the days in words.
    pub name: String,
    /// The factor on the rate on such a day, or for one standard deviation of a series.
    pub ratio: f64,
    /// The lower end of its 90% range.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The entities that feel it clearly more than the rest.
    pub felt_most_by: Vec<Label>,
    /// The effect in a sentence.
    pub summary: String,
}

/// What changed in a log. As JSON, this is what `eventlens changes --json` prints.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The weightiest first.
    pub changes: Vec<Change>,
    /// The calendar's and the outside series' effects, which are not listed as changes.
    pub effects: Vec<Effect>,
    /// The list in a line.
    pub summary: String,
    /// What to know besides, such as that the daily hours moved.
    pub notes: Vec<String>,
}

/// One row of the strip chart: a level against time.
#[derive(Debug, Clone)]
pub(crate) struct Strip {
    /// The mode and the entity, or `None` for the whole log.
    pub entity: Option<(usize, u32)>,
    /// From and to in recorded time, with the level as a multiple of the row's mean.
    pub pieces: Vec<([f64; 2], f64)>,
}
