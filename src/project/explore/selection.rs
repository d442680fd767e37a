//! A choice of rows by their labels and their time, and what to set them against.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::counts::changes::wording::{listed, name};
use crate::counts::{Change, Label, LabelFilter, Table};
use crate::events::{self, EventLog, Time};
use crate::text;

/// Some rows, by their labels. A label that the log lacks has no rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pick {
    /// Those with one of some labels in a column.
    Labels {
        /// The column's name.
        column: String,
        /// Labels as the log spells them, or ranges of numbers as a [`Bar`](super::Bar) names them.
        labels: Arc<BTreeSet<String>>,
        /// The name of the cluster that the labels are, if they are one.
        cluster: Option<String>,
    },
    /// Those that have all the labels of any one of some combinations.
    Combinations(Vec<Vec<Label>>),
}

impl Pick {
    /// One label.
    pub fn label(column: &str, label: &str) -> Self {
        Self::labels(column, [label])
    }

    /// Any of some labels of one column.
    pub fn labels(column: &str, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let labels = Arc::new(labels.into_iter().map(Into::into).collect());
        Self::Labels { column: column.into(), labels, cluster: None }
    }

    /// The simplest picks that together keep the rows of any of some combinations.
    pub fn of_combinations<'a>(combinations: impl IntoIterator<Item = &'a [Label]>) -> Vec<Self> {
        let all: Vec<&[Label]> = combinations.into_iter().collect();
        let is_in = |labels: &[Label], column: &str| matches!(labels, [only] if only.mode == column);
        match all[..] {
            [] => Vec::new(),
            [only] => only.iter().map(|label| Self::label(&label.mode, &label.label)).collect(),
            [[first], ..] if all.iter().all(|labels| is_in(labels, &first.mode)) => {
                vec![Self::labels(&first.mode, all.iter().map(|labels| &labels[0].label))]
            }
            _ => vec![Self::Combinations(all.into_iter().map(<[Label]>::to_vec).collect())],
        }
    }

    /// Its labels, if they are all of this column.
    pub fn labels_in(&self, wanted: &str) -> Option<&BTreeSet<String>> {
        match self {
            Self::Labels { column, labels, .. } if column == wanted => Some(labels),
            _ => None,
        }
    }

    pub(super) fn narrows(&self, column: &str) -> bool {
        match self {
            Self::Labels { .. } => self.labels_in(column).is_some(),
            Self::Combinations(all) => all.iter().flatten().any(|label| label.mode == column),
        }
    }

    /// `North or South (site)`, `12 labels (site)`
    pub fn name(&self) -> String {
        match self {
            Self::Labels { column, labels, cluster } => {
                let labels = match cluster {
                    Some(cluster) => format!("“{}”", name(cluster)),
                    None if labels.len() > 3 => text::counted(labels.len(), "label"),
                    None => labels.iter().map(|label| name(label)).collect::<Vec<_>>().join(" or "),
                };
                format!("{labels} ({})", name(column))
            }
            Self::Combinations(all) if all.len() > 2 => text::counted(all.len(), "combination"),
            Self::Combinations(all) => {
                let joint =
                    |labels: &Vec<Label>| labels.iter().map(|one| name(&one.label)).collect::<Vec<_>>().join(" × ");
                all.iter().map(joint).collect::<Vec<_>>().join(" or ")
            }
        }
    }

    /// The name of the rows that all of some picks keep. Empty for all rows.
    pub fn name_all(picks: &[Self]) -> String {
        listed(&picks.iter().map(Self::name).collect::<Vec<_>>())
    }

    /// Those of some `rows` that it keeps.
    pub(super) fn among(&self, table: &Table, rows: &[u32]) -> Vec<u32> {
        match self {
            Self::Labels { column, labels, .. } => {
                let Some(column) = table.columns.iter().find(|other| other.name == column) else { return Vec::new() };
                let mut is_kept: Vec<bool> = column.labels.iter().map(|label| labels.contains(label)).collect();
                for (label, &[first, last]) in (column.own_labels()..).zip(&column.joined) {
                    if is_kept[label] {
                        is_kept[first as usize..=last as usize].fill(true);
                    }
                }
                let ids = &column.ids[..];
                rows.iter().copied().filter(|&row| is_kept[ids[row as usize] as usize]).collect()
            }
            Self::Combinations(all) => {
                let terms =
                    |labels: &Vec<Label>| labels.iter().map(|label| table.term_of(label)).collect::<Option<_>>();
                let mut is_kept = vec![false; table.times.len()];
                let kept = table.rows_of_any(&all.iter().filter_map(terms).collect::<Vec<_>>());
                kept.iter().for_each(|&row| is_kept[row as usize] = true);
                rows.iter().copied().filter(|&row| is_kept[row as usize]).collect()
            }
        }
    }

    /// The picks as one filter. It keeps too much if there are combinations among them.
    fn filter(picks: &[Self]) -> LabelFilter {
        picks.iter().fold(LabelFilter::default(), |filter, pick| {
            let Self::Labels { column, labels, .. } = pick else { return filter };
            let is_in_all = |label: &&String| {
                picks.iter().filter_map(|pick| pick.labels_in(column)).all(|all| all.contains(*label))
            };
            filter.with(column, labels.iter().filter(is_in_all).map(String::as_str))
        })
    }

    /// The same choice of a model's entities, if the picks narrow nothing but its modes.
    pub(super) fn entities(picks: &[Self], log: &EventLog) -> Option<events::Selection> {
        picks.iter().all(|pick| matches!(pick, Self::Labels { .. })).then(|| Self::filter(picks).selection(log).ok())?
    }

    /// For each of some changes, whether it is of the whole log or of rows that the picks name.
    pub fn concern(picks: &[Self], changes: &[Change]) -> Vec<bool> {
        let filter = Self::filter(picks);
        let shares_a_member = |change: &Change| {
            picks.iter().all(|pick| match pick {
                Self::Combinations(all) => change.members.iter().any(|member| all.contains(&member.labels)),
                Self::Labels { .. } => true,
            })
        };
        changes
            .iter()
            .map(|change| change.members.is_empty() || filter.concerns(change) && shares_a_member(change))
            .collect()
    }
}

/// What a [`Selection`] is set against.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Baseline {
    /// For a span, the same labels at the times that are usual for it. Without one, the other rows.
    #[default]
    Usual,
    /// The same labels in as long a time just before.
    Before,
    /// The rows of other labels in the same span or, with no labels picked, the rest of the time.
    Others,
    /// The same labels in these spans, which must not overlap.
    Spans(Vec<[Time; 2]>),
    /// The rows of another selection.
    Selection(Box<Selection>),
}

/// The rows that every pick keeps within a span, and what they are set against. It starts as all rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection {
    /// In the order in which they narrowed it.
    pub picks: Vec<Pick>,
    /// From and to. `None` is the whole log.
    pub span: Option<[Time; 2]>,
    /// The other side of a comparison.
    pub against: Baseline,
}

impl Selection {
    /// Some labels' rows in the whole log.
    pub fn of(picks: impl IntoIterator<Item = Pick>) -> Self {
        Self { picks: picks.into_iter().collect(), ..Self::default() }
    }

    /// The same labels in a span.
    pub fn during(self, span: Range<Time>) -> Self {
        Self { span: Some([span.start, span.end]), ..self }
    }

    /// The rows that a change's sentence counts, against those that it compares them with.
    pub fn of_change(change: &Change) -> Self {
        Self {
            picks: Pick::of_combinations(change.members.iter().map(|member| &member.labels[..])),
            span: change.counted.first().zip(change.counted.last()).map(|(first, last)| [first[0], last[1]]),
            against: Baseline::Spans(change.compared_with.clone()),
        }
    }

    /// Whether it is all of the rows.
    pub fn is_all(&self) -> bool {
        self.picks.is_empty() && self.span.is_none()
    }

    /// The span's [seconds](Time::seconds), which figures are drawn in.
    pub fn seconds(&self) -> Option<[f64; 2]> {
        self.span.map(|span| span.map(Time::seconds))
    }

    /// `North (site), 3 March 2024`
    pub fn name(&self, clock: events::Clock) -> String {
        let labels = Some(Pick::name_all(&self.picks)).filter(|name| !name.is_empty());
        let parts: Vec<String> = labels.into_iter().chain(self.seconds().map(|span| clock.span(span))).collect();
        if parts.is_empty() { "All rows".into() } else { parts.join(", ") }
    }
}
