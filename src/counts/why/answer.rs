//! The answer to "who is behind it?", as every face tells it.

use std::fmt;

use serde::Serialize;

use crate::counts::changes::{Label, by_column};
use crate::events::Time;

/// What accounts for the difference between two parts of a log. As JSON, this is what `eventlens why --json` prints.
///
/// Events and sums are a day's or, where time has no unit, a unit's. A share is from 0 to 1.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// The measure of the part that is compared with.
    pub before: f64,
    /// The measure of the part in question.
    pub after: f64,
    /// The events or the sum in all the spans that are compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_total: Option<f64>,
    /// The events or the sum in the span in question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_total: Option<f64>,
    /// From and to of each span over which `after` was counted.
    pub counted: Vec<[Time; 2]>,
    /// The same for `before`.
    pub compared_with: Vec<[Time; 2]>,
    /// The combinations that moved apart from the rest, the strongest first. None if the difference is spread.
    pub drivers: Vec<Driver>,
    /// What the other rows contribute. With the drivers' contributions it adds up to `after − before`.
    pub rest: f64,
    /// The same difference, shared out among the labels of each column in turn.
    pub columns: Vec<Breakdown>,
    /// What the events contribute that follow one with the same labels far sooner than chance would have it.
    /// `None` if the log has few such, and for any other measure.
    pub repeats: Option<f64>,
    /// The difference, and whether anyone stands out, in a few sentences.
    pub summary: String,
    /// What else accounts for much of it, and what was left out.
    pub notes: Vec<String>,
}

/// A combination of labels that moved apart from the rest.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Driver {
    /// One label, or one from each of several columns.
    #[serde(serialize_with = "by_column")]
    pub labels: Vec<Label>,
    /// The measure of its rows before. `None` for a mean, a share or a ratio of no rows.
    pub before: Option<f64>,
    /// The same after.
    pub after: Option<f64>,
    /// What those of its rows that no earlier driver has add to the difference.
    pub contribution: f64,
    /// The two parts of that, for a mean, a share or a ratio.
    #[serde(flatten)]
    pub split: Option<Split>,
    /// For such a measure, its part of the denominator before and after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<[f64; 2]>,
    /// Whether an earlier driver has some of its rows.
    pub overlaps: bool,
    /// All of it in a sentence.
    pub summary: String,
}

/// The two parts of a contribution to a mean, a share or a ratio.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// From labels having more or less weight than before, each at its old level.
    pub mix: f64,
    /// From the change in their own levels.
    pub within: f64,
}

/// A difference by the labels of one column.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The column's name.
    pub column: String,
    /// Up to a thousand labels, the largest contribution first.
    pub labels: Vec<LabelShift>,
    /// The two parts of the whole difference, for a mean, a share or a ratio.
    #[serde(flatten)]
    pub split: Option<Split>,
    /// The labels that only the part in question has.
    pub new: LabelGroup,
    /// Those that only the other part has.
    pub lost: LabelGroup,
    /// Those that both have. The contributions of the three add up to the difference.
    pub repeated: LabelGroup,
    /// The largest contributions in a sentence or two.
    pub summary: String,
}

/// One label of a [`Breakdown`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LabelShift {
    /// The label, or a range of numbers.
    pub label: String,
    /// The measure of its rows before. `None` for a mean, a share or a ratio of no rows.
    pub before: Option<f64>,
    /// The same after.
    pub after: Option<f64>,
    /// What its rows add to the difference.
    pub contribution: f64,
}

/// Some labels of a [`Breakdown`] together.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LabelGroup {
    /// How many they are.
    pub labels: usize,
    /// What their rows add to the difference.
    pub contribution: f64,
}

/// What `eventlens why` prints.
impl fmt::Display for Why {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        self.drivers.iter().try_for_each(|driver| writeln!(out, "  {}", driver.summary))?;
        self.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        if !self.columns.is_empty() {
            writeln!(out, "\nThe largest contributions in each column:")?;
        }
        self.columns.iter().try_for_each(|column| writeln!(out, "  {}", column.summary))
    }
}
