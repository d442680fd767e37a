//! The level of the whole log and of some labels between their changes, for the strip chart.

use super::changes::{Change, ChangeKind, Label};
use super::table::{Span, Table, length};

/// A drift is counted in so many bins.
const DRIFT_BINS: usize = 8;

/// The whole log's rate, or one label's share of the log, over time.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Strip {
    pub label: Option<Label>,
    /// The bins that tile the period, and then the episodes that lie on top of them.
    pub pieces: Vec<(Span, f64)>,
}

impl Change {
    /// Its start and its end in [seconds](crate::Time::seconds). Both are the same for a step.
    pub fn span(&self) -> Span {
        [self.start, self.end.unwrap_or(self.start)].map(|time| time.seconds())
    }

    pub(crate) fn is_passing(&self) -> bool {
        matches!(self.kind, ChangeKind::Episode | ChangeKind::Gap)
    }

    /// The labels of its members, and then those of its drivers.
    pub(crate) fn named(&self) -> impl Iterator<Item = &Label> {
        self.entities.iter().chain(&self.led_by)
    }
}

impl Strip {
    /// That of the whole log, and then those of at most `most` labels, in the order in which `listed` names them.
    /// Each is cut at its own among all the `changes`.
    pub fn all<'c>(
        table: &Table,
        changes: &[Change],
        listed: impl Iterator<Item = &'c Change>,
        most: usize,
    ) -> Vec<Self> {
        let mut labels = vec![None];
        for label in listed.flat_map(Change::named).map(Some) {
            if labels.len() <= most && !labels.contains(&label) {
                labels.push(label);
            }
        }
        labels
            .into_iter()
            .map(|label| Self { label: label.cloned(), pieces: Vec::new() }.filled(table, changes))
            .collect()
    }

    pub fn shows(&self, change: &Change) -> bool {
        self.label.as_ref().map_or(change.members.is_empty(), |own| change.named().any(|label| label == own))
    }

    fn filled(mut self, table: &Table, changes: &[Change]) -> Self {
        let term = self.label.as_ref().and_then(|label| table.term_of(label));
        let rows = table.rows_of(term.as_slice());
        let level = |span: Span| {
            let base =
                if term.is_some() { table.events(table.within(table.all(), span)) } else { table.observed(span) };
            (base > 0.0).then(|| table.events(table.within(&rows, span)) / base)
        };
        let (passing, lasting): (Vec<&Change>, Vec<&Change>) =
            changes.iter().filter(|change| self.shows(change)).partition(|change| change.is_passing());
        let cuts =
            |span: Span| (0..=DRIFT_BINS).map(move |bin| span[0] + length(span) * bin as f64 / DRIFT_BINS as f64);
        let mut edges: Vec<f64> = lasting.iter().flat_map(|change| cuts(change.span())).chain(table.period).collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        self.pieces =
            edges.windows(2).filter_map(|ends| Some(([ends[0], ends[1]], level([ends[0], ends[1]])?))).collect();
        // The whole log's rate has a rhythm, so an episode of it is set against the same hours.
        let episode = |change: &&Change| {
            let around = self.pieces.iter().rfind(|piece| piece.0[0] <= change.span()[0]).map(|piece| piece.1);
            let scaled = around.zip(change.ratio).filter(|_| term.is_none()).map(|(around, ratio)| around * ratio);
            Some((change.span(), scaled.or_else(|| level(change.span()))?))
        };
        let episodes: Vec<_> = passing.iter().filter_map(episode).collect();
        self.pieces.extend(episodes);
        self
    }
}
