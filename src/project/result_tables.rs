//! The table of each result.

use super::rows::header_with;
use super::table::{Builder, Table};
use crate::counts::{Change, Changes, Check, Forecast, Label, Totals, Values, Why};
use crate::{Comparison, Findings, Timeline, text};

/// `origin=Newark, carrier=United`, as [`Query::matching`](super::Query::matching) takes each.
fn terms(labels: &[Label]) -> String {
    labels.iter().map(|label| format!("{}={}", label.mode, label.label)).collect::<Vec<_>>().join(", ")
}

impl Change {
    pub(super) fn kind_name(&self) -> String {
        format!("{:?}", self.kind).to_lowercase()
    }
}

/// Adds the measure before and after, under the names that JSON has for those of the `changes`.
fn with_values<Row>(table: Builder<Row>, changes: &[Change], values: impl Fn(&Row) -> Values) -> Builder<Row> {
    let is_level = changes.iter().any(|change| matches!(change.values, Values::Level { .. }));
    let [before, after] = if is_level { ["before", "after"] } else { ["before_per_day", "after_per_day"] };
    table.number(before, |row| values(row).both()[0]).number(after, |row| values(row).both()[1])
}

fn of_changes(changes: &[Change]) -> Builder<(usize, &Change)> {
    let members = |change: &Change| change.members.iter().map(|member| terms(&member.labels)).collect::<Vec<_>>();
    let table = Table::of((1..).zip(changes))
        .count("change", |row| row.0)
        .text("kind", |row| row.1.kind_name())
        .time("start", |row| row.1.start)
        .time("end", |row| row.1.end)
        .text("labels", |row| (!row.1.members.is_empty()).then(|| members(row.1).join("; ")));
    with_values(table, changes, |row| row.1.values)
        .number("ratio", |row| row.1.ratio)
        .number("weight", |row| row.1.weight)
        .text("summary", |row| row.1.summary.clone())
}

fn of_members(changes: &[Change]) -> Table {
    let mut rows = Vec::new();
    for (number, change) in (1..).zip(changes) {
        for (place, member) in (1..).zip(&change.members) {
            rows.extend(member.labels.iter().map(|label| (number, place, label, member.values)));
        }
    }
    let table = Table::of(rows)
        .count("change", |row| row.0)
        .count("member", |row| row.1)
        .text("column", |row| row.2.mode.clone())
        .text("label", |row| row.2.label.clone());
    with_values(table, changes, |row| row.3).into()
}

impl Changes {
    /// A row for each change, the weightiest first. `labels` is blank for a change of the whole log.
    pub fn table(&self) -> Table {
        of_changes(&self.changes).into()
    }

    /// A row for each label of each member of each change.
    pub fn members_table(&self) -> Table {
        of_members(&self.changes)
    }

    /// A row for each effect, with its 90% range.
    pub fn effects_table(&self) -> Table {
        Table::of(&self.effects)
            .text("name", |effect| effect.name.clone())
            .number("ratio", |effect| effect.ratio)
            .number("low", |effect| effect.low)
            .number("high", |effect| effect.high)
            .text("summary", |effect| effect.summary.clone())
            .into()
    }
}

impl Check {
    /// A row for each alert.
    pub fn table(&self) -> Table {
        of_changes(&self.alerts).flag("continuing", |row| row.1.continuing).into()
    }

    /// A row for each label of each member of each alert.
    pub fn members_table(&self) -> Table {
        of_members(&self.alerts)
    }

    /// A row for each step of the period.
    pub fn steps_table(&self) -> Table {
        Table::of(&self.steps)
            .time("start", |step| step.start)
            .time("end", |step| step.end)
            .number("observed", |step| step.observed)
            .number("expected", |step| step.expected)
            .number("low", |step| step.low)
            .number("high", |step| step.high)
            .into()
    }

    /// A row for each label that the past does not have.
    pub fn new_labels_table(&self) -> Table {
        Table::of(&self.new_labels)
            .text("column", |new| new.mode.clone())
            .text("label", |new| new.label.clone())
            .count("events", |new| new.events)
            .into()
    }
}

impl Why {
    /// A row for each driver, the strongest first.
    pub fn table(&self) -> Table {
        Table::of(&self.drivers)
            .text("labels", |driver| terms(&driver.labels))
            .number("before", |driver| driver.before)
            .number("after", |driver| driver.after)
            .number("contribution", |driver| driver.contribution)
            .text("summary", |driver| driver.summary.clone())
            .into()
    }

    /// A row for each label of each column.
    pub fn labels_table(&self) -> Table {
        Table::of(self.columns.iter().flat_map(|all| all.labels.iter().map(move |shift| (&all.column, shift))))
            .text("column", |row| row.0.clone())
            .text("label", |row| row.1.label.clone())
            .number("before", |row| row.1.before)
            .number("after", |row| row.1.after)
            .number("contribution", |row| row.1.contribution)
            .into()
    }
}

impl Totals {
    /// What `eventlens totals` prints. A column whose name is taken gets `_label` after it.
    pub fn table(&self) -> Table {
        let header = header_with(&[], &self.by, &["events", "value", "first", "last"]);
        Table::of(&self.rows)
            .texts(&header[..self.by.len()], |total, column| total.labels[column].label.clone())
            .number("events", |total| total.events)
            .number("value", |total| total.value)
            .time("first", |total| total.first)
            .time("last", |total| total.last)
            .into()
    }
}

impl Forecast {
    /// A row for each label if the forecast is by a column, and otherwise for each step.
    pub fn table(&self) -> Table {
        if self.by.is_empty() {
            return self.steps_table();
        }
        Table::of(&self.by)
            .text("label", |row| row.label.clone())
            .number("expected", |row| row.expected)
            .number("low", |row| row.low)
            .number("high", |row| row.high)
            .into()
    }

    /// A row for each step of the total.
    pub fn steps_table(&self) -> Table {
        Table::of(&self.steps)
            .time("start", |step| step.start)
            .time("end", |step| step.end)
            .number("expected", |step| step.expected)
            .number("low", |step| step.low)
            .number("high", |step| step.high)
            .into()
    }
}

impl Timeline {
    /// A row for each span.
    pub fn table(&self) -> Table {
        Table::of(&self.points)
            .time("start", |point| point.start)
            .time("end", |point| point.end)
            .number("intensity_per_day", |point| point.intensity_per_day)
            .number("background_per_day", |point| point.background_per_day)
            .number("followups_per_day", |point| point.followups_per_day)
            .number("observed_per_day", |point| point.observed_per_day)
            .count("events", |point| point.events)
            .into()
    }
}

impl Findings {
    /// A row for each pair of labels of which one tends to follow the other.
    pub fn table(&self) -> Table {
        let modes = self.follow_ups.modes.iter();
        Table::of(modes.flat_map(|all| all.pairs.iter().map(move |pair| (&all.mode, pair))))
            .text("column", |row| row.0.clone())
            .text("from", |row| row.1.from.clone())
            .text("to", |row| row.1.to.clone())
            .number("follow_ups", |row| row.1.follow_ups)
            .number("by_chance", |row| row.1.by_chance)
            .number("lift", |row| row.1.lift)
            .number("delay_seconds", |row| row.1.delay_seconds)
            .into()
    }

    /// A row for each unusual time.
    pub fn unusual_table(&self) -> Table {
        Table::of(self.unusual.iter().flat_map(|list| &list.times))
            .time("start", |time| time.start)
            .time("end", |time| time.end)
            .count("observed", |time| time.observed)
            .number("expected", |time| time.expected)
            .number("score", |time| time.score)
            .into()
    }
}

impl Comparison {
    /// A row for each model at each rank.
    pub fn table(&self) -> Table {
        Table::of(&self.results)
            .text("model", |result| text::spelling(result.model))
            .count("rank", |result| result.rank)
            .number("heldout_per_event", |result| result.heldout_per_event)
            .number("with_memory_per_event", |result| result.with_memory_per_event)
            .number("gain", |result| result.gain)
            .number("gain_error", |result| result.gain_error)
            .number("seconds", |result| result.seconds)
            .text("verdict", |result| result.verdict.clone())
            .into()
    }
}
