//! The account of how a file was read.

use std::fmt;

use serde::Serialize;
use serde_json::json;

use super::Recipe;
use crate::events::{Column, EventLog, Role, Rows};
use crate::message::Face;
use crate::note::Note;
use crate::text::{self, listed, quoted};

/// Rows read = rows with events + rows filtered out + rows skipped. Saved in projects.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Report {
    pub file: String,
    /// The paths that were named, where `file` does not give them.
    pub arguments: Vec<String>,
    /// How to read a newer file alike.
    pub recipe: Recipe,
    /// Without the header, blank lines, and titles and notes around the table.
    pub rows_read: usize,
    pub rows_filtered: usize,
    /// The commonest reason first.
    pub skipped: Vec<Skipped>,
    pub time_columns: Vec<String>,
    /// One time as it is written, and as it was read.
    pub time_example: (String, String),
    /// The share of the events that have the same time as another.
    pub tie_share: f64,
    /// The events that repeat the time and labels of an earlier one. They are kept.
    pub duplicate_rows: usize,
    /// What was guessed, skipped, merged and found.
    pub notes: Vec<Note>,
    /// Rows dated far after the rest, which an update takes in once the log reaches them.
    pub ahead: Option<Rows>,
}

/// The rows that were skipped for one reason.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Skipped {
    /// A clause: `the time is blank`.
    pub reason: String,
    pub count: usize,
    pub first_lines: Vec<u32>,
    /// The file that those lines are in, where there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// `2 rows where the time is blank (lines 4, 9)`
impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = self.first_lines.iter().map(u32::to_string).collect();
        let noun = if lines.len() == 1 { "line" } else { "lines" };
        let more = if self.count > lines.len() { ", …" } else { "" };
        let file = self.file.as_ref().map(|file| format!(" of {file}")).unwrap_or_default();
        write!(
            f,
            "{} where {} ({noun} {}{file}{more})",
            text::counted(self.count, "row"),
            self.reason,
            lines.join(", ")
        )
    }
}

fn unnamed(log: &EventLog) -> impl Iterator<Item = &Column> {
    log.rows.others().iter().filter(|column| column.role != Role::Kept)
}

impl Report {
    pub fn rows_skipped(&self) -> usize {
        self.skipped.iter().map(|skipped| skipped.count).sum()
    }

    /// The notes as the command line and the exports word them.
    pub fn worded_notes(&self) -> Vec<String> {
        Note::for_scripts(&self.notes).collect()
    }

    /// What to show before all else, if over a tenth of the rows that the filters keep was skipped.
    pub fn alarm(&self) -> Option<String> {
        let (skipped, wanted) = (self.rows_skipped(), self.rows_read.saturating_sub(self.rows_filtered));
        let commonest = self.skipped.first().filter(|_| 10 * skipped > wanted)?;
        let share = text::percent(skipped as f64 / wanted as f64);
        let (skipped, wanted) = (text::count(skipped), text::count(wanted));
        Some(format!("{share} of the rows were skipped ({skipped} of {wanted}), above all {commonest}."))
    }

    /// What `inspect --json` prints.
    pub fn json(&self, log: &EventLog) -> serde_json::Value {
        let modes =
            log.displayed_modes().map(|(_, mode)| json!({ "name": mode.name, "entity_count": mode.labels.len() }));
        let kept =
            log.kept.columns.iter().map(|column| json!({ "name": column.name, "numeric": column.numbers().is_some() }));
        let carried = unnamed(log).map(|column| {
            json!({ "name": column.name, "numeric": column.numbers().is_some(), "saved": column.role == Role::Carried })
        });
        json!({
            "file": self.file,
            "events": log.total_events(),
            "rows_read": self.rows_read,
            "rows_filtered": self.rows_filtered,
            "rows_skipped": self.rows_skipped(),
            "skipped": self.skipped,
            "start": log.clock.iso(log.start()),
            "end": log.clock.iso(log.end()),
            "resolution_seconds": log.resolution,
            "tie_share": self.tie_share,
            "duplicate_rows": self.duplicate_rows,
            "time_columns": self.time_columns,
            "modes": modes.collect::<Vec<_>>(),
            "kept": kept.collect::<Vec<_>>(),
            "carried": carried.collect::<Vec<_>>(),
            "notes": self.alarm().into_iter().chain(self.worded_notes()).collect::<Vec<_>>(),
        })
    }

    /// What `inspect` prints, without a final line end.
    pub fn text(&self, log: &EventLog) -> String {
        self.worded(log, Face::CommandLine)
    }

    pub fn worded(&self, log: &EventLog, face: Face) -> String {
        let [events, read, filtered, skipped] =
            [log.total_events(), self.rows_read, self.rows_filtered, self.rows_skipped()].map(text::count);
        let (written, as_read) = &self.time_example;
        let resolution = if log.resolution > 0.0 { log.clock.duration(log.resolution) } else { "none".into() };
        let mut lines: Vec<String> = self.alarm().map(|alarm| format!("Warning: {alarm}\n")).into_iter().collect();
        lines.extend([
            format!("File        {}", self.file),
            format!("Events      {events} (rows read: {read}, filtered out: {filtered}, skipped: {skipped})"),
            format!("Time        {}: {} is read as {as_read}", listed(&self.time_columns), quoted(written)),
            format!("Period      {} to {}", log.moment(0), log.moment(log.event_count() - 1)),
            format!("Resolution  {resolution}"),
        ]);
        for (_, mode) in log.displayed_modes() {
            let mut busiest: Vec<_> = mode.labels.iter().zip(&mode.counts).collect();
            busiest.sort_unstable_by_key(|&(label, &count)| (std::cmp::Reverse(count), label));
            let busiest: Vec<_> = busiest.into_iter().take(3).map(|(label, _)| label).collect();
            let entities = text::counted(mode.labels.len(), "entity");
            lines.push(format!("Mode        {}: {entities}, led by {}", quoted(&mode.name), listed(&busiest)));
        }
        for column in &log.kept.columns {
            let kind = if column.numbers().is_some() { "number" } else { "value" };
            lines.push(format!(
                "Kept        {}: {}",
                quoted(&column.name),
                text::counted(column.values.len(), &format!("different {kind}"))
            ));
        }
        for (role, caption) in [(Role::Carried, "Carried    "), (Role::Private, "Not saved  ")] {
            let names: Vec<_> = unnamed(log).filter(|column| column.role == role).map(|column| &column.name).collect();
            lines.extend((!names.is_empty()).then(|| format!("{caption} {}", listed(&names))));
        }
        lines.extend((!self.notes.is_empty()).then(String::new));
        lines.extend(self.notes.iter().map(|note| format!("- {}", note.worded(face))));
        lines.join("\n")
    }
}
