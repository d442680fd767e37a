//! What changed, as a question, a report and a table.

use std::fmt;
use std::io::{self, Write};
use std::ops::RangeBounds;

use super::query::bounds;
use super::rows::{Cell, RowWriter, optional};
use super::{Dataset, Project, Query};
use crate::counts::{Change, Changes, Label, Member};
use crate::error::Result;
use crate::events::Time;
use crate::text;

impl<Source> Query<'_, Source> {
    /// The changes of the whole log and of the selected labels, and the effects of the calendar.
    pub fn changes(&self) -> Result<Changes> {
        self.changes_during(..)
    }

    /// Those of them that touch a period. The whole log is searched all the same.
    pub fn changes_during(&self, period: impl RangeBounds<Time>) -> Result<Changes> {
        let [from, to] = bounds(period, [f64::NEG_INFINITY, f64::INFINITY]);
        let mut found = self.counting(Changes::find)?;
        let touches = |[start, end]: [f64; 2]| start < to && (end > from || start >= from);
        let mut changes = std::mem::take(&mut found.changes);
        changes.retain(|change| touches(change.span()) && self.filter.concerns(change));
        let unsearched = self.filter.columns().filter(|name| self.log.mode_named(name).is_err());
        found.notes.extend(unsearched.map(|name| {
            format!("{} is not a mode, so its own labels were not searched for changes.", text::quoted(name))
        }));
        Ok(found.with(changes))
    }
}

impl Dataset {
    /// [`Query::changes`] for the whole log.
    pub fn changes(&self) -> Result<Changes> {
        self.query().changes()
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
        out.write_str(&self.text(Self::MOST_SHOWN))
    }
}

impl Changes {
    /// The readable report keeps to this many changes, unless it is asked for more.
    pub const MOST_SHOWN: usize = 10;

    /// The readable report, with at most so many changes and the number of the rest.
    pub fn text(&self, most: usize) -> String {
        let mut lines = vec![self.summary.clone()];
        lines.extend(self.changes.iter().take(most).map(|change| format!("  {}", change.summary)));
        let rest = self.changes.len().saturating_sub(most);
        lines.extend((rest > 0).then(|| format!("  … and {} more.", text::count(rest))));
        lines.extend((!self.effects.is_empty()).then(|| "\nEffects, with 90% ranges".into()));
        lines.extend(self.effects.iter().map(|effect| format!("  {}", effect.summary)));
        lines.extend(self.notes.iter().map(|note| format!("\n{note}")));
        lines.join("\n") + "\n"
    }

    /// A row for each label of each member of each change, and one with no label for a change of the whole log.
    pub(super) fn write_changes(&self, out: impl Write) -> io::Result<()> {
        let of_change =
            ["change", "kind", "start", "end", "mode", "label", "before_per_day", "after_per_day", "ratio", "summary"];
        let header = [&of_change[..], &["member", "member_before_per_day", "member_after_per_day"]].concat();
        let mut table = RowWriter::csv(out, &header)?;
        let mut write = |number: usize, change: &Change, member: Option<(usize, &Member)>, label: Option<&Label>| {
            let own = |side: usize| optional(member.map(|member| member.1.values.both()[side]), Cell::Number);
            table.row([
                Cell::Count(number),
                Cell::Text(&change.kind_name()),
                Cell::Time(change.start),
                optional(change.end, Cell::Time),
                optional(label.map(|label| label.mode.as_str()), Cell::Text),
                optional(label.map(|label| label.label.as_str()), Cell::Text),
                Cell::Number(change.before_per_day),
                Cell::Number(change.after_per_day),
                optional(change.ratio, Cell::Number),
                Cell::Text(&change.summary),
                optional(member.map(|member| member.0), Cell::Count),
                own(0),
                own(1),
            ])
        };
        for (number, change) in (1..).zip(&self.changes) {
            if change.members.is_empty() {
                write(number, change, None, None)?;
            }
            for member in (1..).zip(&change.members) {
                member.1.labels.iter().try_for_each(|label| write(number, change, Some(member), Some(label)))?;
            }
        }
        table.finish()
    }
}
