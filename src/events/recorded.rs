//! Logs for tests, from plain lists.

use super::{Clock, Column, EventLog, Role, Rows, Shared, SourceFile};
use crate::error::Result;

/// One column of labels. Labels that no event names are dropped.
#[derive(Debug, Clone, Default)]
pub(crate) struct LabelColumn {
    pub name: String,
    pub labels: Vec<String>,
    /// Each event's index into `labels`.
    pub ids: Vec<u32>,
}

/// Events in the order of their file.
#[derive(Debug, Clone)]
pub(crate) struct Recorded {
    pub clock: Clock,
    pub times: Vec<f64>,
    pub lines: Vec<u32>,
    pub columns: Vec<LabelColumn>,
    pub resolution: Option<f64>,
}

impl EventLog {
    pub(crate) fn new(Recorded { clock, times, lines, columns, resolution }: Recorded) -> Result<Self> {
        let column = |LabelColumn { name, labels, ids }| Column {
            name,
            role: Role::Mode,
            values: labels.into(),
            ids: ids.into(),
        };
        let rows = Rows {
            clock,
            times: times.into_iter().map(|time| clock.tidy(time)).collect(),
            counts: None,
            columns: columns.into_iter().map(column).collect(),
            digests: Shared::default(),
            lines: lines.into(),
            files: vec![SourceFile::default()],
            file_ids: Shared::default(),
        };
        Self::of(rows.sorted(resolution), resolution)
    }
}
