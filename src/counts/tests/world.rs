//! Made-up logs of kinds at sites, as tables.

#[path = "../../../tests/follow_ups/world.rs"]
mod events;

pub use self::events::{Event, NEW_KIND, SITES, USUAL, World, random};
use crate::counts::changes::{Change, Changes};
use crate::counts::table::Column;
use crate::counts::{Amounts, Table};
use crate::events::{Clock, Context, Time};
use crate::progress::Progress;
use crate::text::{DAY, HOUR};

/// Monday, 1 January 2024.
pub const ORIGIN: f64 = 19_723.0 * DAY;

impl World {
    pub fn log(self, multiplier: impl Fn(Event) -> f64) -> Log {
        Log::of(self.events(multiplier))
    }
}

/// Events with what else a table needs.
pub struct Log {
    pub events: Vec<Event>,
    pub counts: Option<Vec<f64>>,
    pub resolution: f64,
    pub context: Context,
}

impl Log {
    pub fn of(mut events: Vec<Event>) -> Self {
        events.sort_by(|a, b| a.hour.total_cmp(&b.hour));
        Self { events, counts: None, resolution: 1.0, context: Context::default() }
    }

    /// With some more events.
    pub fn and(mut self, more: impl IntoIterator<Item = Event>) -> Self {
        self.events.extend(more);
        self.events.sort_by(|a, b| a.hour.total_cmp(&b.hour));
        self
    }

    /// A row for each day and combination, in which each event counts `each`.
    pub fn daily_totals(self, each: f64) -> Self {
        let mut totals = std::collections::BTreeMap::new();
        self.events
            .iter()
            .for_each(|event| *totals.entry((event.day() as u32, event.kind, event.site)).or_insert(0.0) += each);
        let events =
            totals.keys().map(|&(day, kind, site)| Event { hour: 24.0 * f64::from(day), kind, site }).collect();
        Self { events, counts: Some(totals.into_values().collect()), resolution: DAY, ..self }
    }

    pub fn table(&self) -> Table<'_> {
        self.table_until(f64::INFINITY)
    }

    /// The rows before a day.
    pub fn table_until(&self, day: f64) -> Table<'_> {
        let events = &self.events[..self.events.partition_point(|event| event.day() < day)];
        let on_clock = |event: &Event| ORIGIN + (event.hour * HOUR / self.resolution).floor() * self.resolution;
        let times: Vec<f64> = events.iter().map(on_clock).collect();
        let column = |name: &'static str, id: fn(&Event) -> u32| {
            let labels: Vec<String> = (0..=SITES).map(|number| format!("{}{number}", &name[..1])).collect();
            Column::new(name, labels, events.iter().map(id).collect::<Vec<_>>())
        };
        Table {
            clock: Clock::Calendar,
            resolution: self.resolution,
            period: [times[0], times[times.len() - 1] + self.resolution],
            times: times.into(),
            counts: self.counts.as_ref().map(|counts| counts[..events.len()].into()),
            columns: vec![column("kind", |event| event.kind), column("site", |event| event.site)],
            modes: 2,
            same: None,
            context: &self.context,
            cache: Default::default(),
        }
    }

    /// Also holds each change to a plain count of the rows.
    pub fn changes(&self) -> Changes {
        let table = self.table();
        let found = Changes::find(&table, &Amounts::events(&table), &Progress::new()).unwrap();
        found.changes.iter().for_each(|change| recount(&table, change));
        found
    }
}

#[track_caller]
pub fn recount(table: &Table, change: &Change) {
    let is_member = |row: usize| {
        let has = |label: &crate::counts::changes::Label| {
            table
                .columns
                .iter()
                .any(|column| column.name == label.mode && column.labels[column.ids[row] as usize] == label.label)
        };
        change.members.is_empty() || change.members.iter().any(|member| member.labels.iter().all(has))
    };
    for (spans, said) in [(&change.compared_with, change.before_per_day), (&change.counted, change.after_per_day)] {
        let spans: Vec<[f64; 2]> = spans.iter().map(|span| span.map(Time::seconds)).collect();
        let is_inside = |row: &usize| spans.iter().any(|span| (span[0]..span[1]).contains(&table.times[*row]));
        let rows = (0..table.times.len()).filter(is_inside).filter(|&row| is_member(row));
        let events: f64 = rows.map(|row| table.counts.as_ref().map_or(1.0, |counts| counts[row])).sum();
        let days = spans.iter().map(|&span| table.context.observed_length(span)).sum::<f64>() / DAY;
        assert!((events / days - said).abs() <= 1e-6 * said, "{events} in {days} days: {}", change.summary);
    }
}

pub fn day_of(time: Time) -> f64 {
    (time.seconds() - ORIGIN) / DAY
}

pub fn labels(change: &Change) -> Vec<&str> {
    change.entities.iter().map(|entity| entity.label.as_str()).collect()
}

/// For a failing test to show.
pub fn sentences(changes: &[Change]) -> String {
    changes.iter().map(|change| format!("\n  {}", change.summary)).collect()
}
