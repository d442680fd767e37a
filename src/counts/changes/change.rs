//! One change, as every face tells it.

use serde::{Serialize, Serializer};

use crate::events::Time;

/// What kind of thing happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// The measure moved to a new level, and stayed.
    Step,
    /// It rose or fell steadily.
    Drift,
    /// It went up or down, and came back.
    Episode,
    /// Nothing at all was recorded.
    Gap,
    /// Labels that had next to no events began to have them.
    Start,
    /// Labels have next to no events from then on.
    Stop,
    /// Some labels gave way to others: a new name, or a handover.
    Rename,
}

/// A label, with its column's name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// The column's name.
    pub mode: String,
    /// The label.
    pub label: String,
}

/// Writes labels as an object with a key for each column.
pub(crate) fn by_column<S: Serializer>(labels: &[Label], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(labels.iter().map(|label| (&label.mode, &label.label)))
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

/// A measure before and after, counted from the rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Values {
    /// Events, or a sum, a day. Where time has no unit, per unit.
    PerDay {
        /// Over the spans that it is compared with.
        before_per_day: f64,
        /// Over the spans that are counted.
        after_per_day: f64,
    },
    /// A mean, a share or a ratio.
    Level {
        /// Over the spans that it is compared with.
        before: f64,
        /// Over the spans that are counted.
        after: f64,
    },
}

impl Values {
    /// Before and after, of whichever measure.
    pub fn both(self) -> [f64; 2] {
        match self {
            Self::PerDay { before_per_day: before, after_per_day: after } | Self::Level { before, after } => {
                [before, after]
            }
        }
    }
}

/// One combination of labels in a change.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// One label, or one from each of several columns.
    #[serde(serialize_with = "by_column")]
    pub labels: Vec<Label>,
    /// Its own measure over the change's spans.
    #[serde(flatten)]
    pub values: Values,
}

/// Something that changed. Every number is counted from the rows, over the spans that it names.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What kind of change it is.
    pub kind: ChangeKind,
    /// When it began.
    pub start: Time,
    /// When a drift, an episode or a gap ended.
    pub end: Option<Time>,
    /// The combinations of labels that changed, the most affected first. Empty for the whole log.
    pub members: Vec<Member>,
    /// Every label of those members.
    pub entities: Vec<Label>,
    /// Whether it has one member, of several labels.
    pub is_entry: bool,
    /// The combinations within it that moved further than the rest, the clearest first.
    pub drivers: Vec<Member>,
    /// Every label of those drivers.
    pub led_by: Vec<Label>,
    /// The measure of all its rows, each counted once.
    #[serde(flatten)]
    pub values: Values,
    /// The events, or the measure's numerator, a day before. For an episode or a gap, as is usual for its time.
    #[serde(skip)]
    pub before_per_day: f64,
    /// The same after, during an episode or a gap, or at the end of a drift.
    #[serde(skip)]
    pub after_per_day: f64,
    /// After over before; `None` unless before is above zero.
    pub ratio: Option<f64>,
    /// From and to of each span over which the value after was counted.
    pub counted: Vec<[Time; 2]>,
    /// The same for the value before.
    pub compared_with: Vec<[Time; 2]>,
    /// How much of the log moved and how surely, by which changes are ranked.
    pub weight: f64,
    /// Set where one label gives way to one other, so that the two may be merged.
    pub rename: Option<Rename>,
    /// Whether an alert goes on from before the period that was checked. Always false for a change.
    pub continuing: bool,
    /// The change in a sentence.
    pub summary: String,
}

impl Change {
    /// Whether the measure went up.
    pub fn rises(&self) -> bool {
        let [before, after] = self.values.both();
        after > before
    }

    /// What happened, in a word.
    pub fn word(&self) -> &'static str {
        let is_long = self.end.is_some_and(|end| end.seconds() - self.start.seconds() > crate::text::WEEK);
        match self.kind {
            ChangeKind::Step if self.rises() => "Rise",
            ChangeKind::Step => "Fall",
            ChangeKind::Episode if self.rises() && is_long => "Spell",
            ChangeKind::Episode if self.rises() => "Burst",
            ChangeKind::Episode => "Lull",
            ChangeKind::Drift => "Drift",
            ChangeKind::Gap => "Gap",
            ChangeKind::Start => "Start",
            ChangeKind::Stop => "Stop",
            ChangeKind::Rename => "Rename",
        }
    }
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
    /// The labels that feel it clearly more than the rest.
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
