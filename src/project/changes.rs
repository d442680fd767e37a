//! What changed, as a question, a report and a table.

use std::fmt;
use std::io::{self, Write};

use super::rows::{Cell, RowWriter, optional};
use super::{Project, Query};
use crate::analysis::changes::{Changes, Label};
use crate::error::Result;
use crate::text;

/// The readable report keeps to this many changes.
const MOST_SHOWN: usize = 25;

impl Query<'_> {
    /// The changes of the whole log and of the selected entities, and the effects of the calendar.
    ///
    /// # Errors
    ///
    /// Only the extended model looks for changes, and not as format 1 saved it.
    pub fn changes(&self) -> Result<Changes> {
        self.progress.track(|progress| Changes::find(&self.project.fit, &self.selection, progress))
    }
}

impl Project {
    /// [`Query::changes`] for the whole log.
    pub fn changes(&self) -> Result<Changes> {
        self.query().changes()
    }
}

/// What `eventlens changes` prints.
impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        self.changes.iter().take(MOST_SHOWN).try_for_each(|change| writeln!(out, "  {}", change.summary))?;
        if self.changes.len() > MOST_SHOWN {
            writeln!(out, "  … and {} lesser ones.", text::count(self.changes.len() - MOST_SHOWN))?;
        }
        if !self.effects.is_empty() {
            writeln!(out, "\nEffects, with 90% ranges")?;
        }
        self.effects.iter().try_for_each(|effect| writeln!(out, "  {}", effect.summary))?;
        self.notes.iter().try_for_each(|note| writeln!(out, "\n{note}"))
    }
}

impl Changes {
    /// A row for each entity of each change, and one with no entity for a change of the whole log.
    pub(super) fn write_changes(&self, out: impl Write) -> io::Result<()> {
        let header =
            ["change", "kind", "start", "end", "mode", "label", "before_per_day", "after_per_day", "ratio", "summary"];
        let mut table = RowWriter::csv(out, &header)?;
        for (number, change) in (1..).zip(&self.changes) {
            let kind = format!("{:?}", change.kind).to_lowercase();
            let labels: Vec<Option<&Label>> =
                change.entities.iter().map(Some).chain(change.entities.is_empty().then_some(None)).collect();
            for label in labels {
                table.row([
                    Cell::Count(number),
                    Cell::Text(&kind),
                    Cell::Time(change.start),
                    optional(change.end, Cell::Time),
                    optional(label.map(|label| label.mode.as_str()), Cell::Text),
                    optional(label.map(|label| label.label.as_str()), Cell::Text),
                    Cell::Number(change.before_per_day),
                    Cell::Number(change.after_per_day),
                    optional(change.ratio, Cell::Number),
                    Cell::Text(&change.summary),
                ])?;
            }
        }
        table.finish()
    }

    pub(super) fn write_effects(&self, out: impl Write) -> io::Result<()> {
        let mut table = RowWriter::csv(out, &["name", "ratio", "low", "high", "summary"])?;
        for effect in &self.effects {
            let [ratio, low, high] = [effect.ratio, effect.low, effect.high].map(Cell::Number);
            table.row([Cell::Text(&effect.name), ratio, low, high, Cell::Text(&effect.summary)])?;
        }
        table.finish()
    }
}
