//! Ten worlds, and the changes that each should be told to have.

use eventlens::{Change, ChangeKind, Changes, Time};

use crate::world::{Event, NEW_KIND, only_if};

pub struct Planted {
    pub name: &'static str,
    pub multiplier: fn(Event) -> f64,
    pub changes: &'static [Expected],
}

pub struct Expected {
    kind: ChangeKind,
    label: Option<&'static str>,
    /// The days on which it starts and ends, where those are sharp, and by how many hours they may be missed.
    days: &'static [f64],
    slack: f64,
    ratio: Option<f64>,
}

const fn change(kind: ChangeKind, label: Option<&'static str>, days: &'static [f64], slack: f64) -> Expected {
    Expected { kind, label, days, slack, ratio: None }
}

const fn by(ratio: f64, change: Expected) -> Expected {
    Expected { ratio: Some(ratio), ..change }
}

pub const WORLDS: [Planted; 10] = [
    Planted { name: "Steady", multiplier: Event::usual, changes: &[] },
    Planted {
        name: "Outage of 2 days",
        multiplier: |event| event.usual() * only_if(!(30.4..32.4).contains(&event.day())),
        changes: &[change(ChangeKind::Gap, None, &[30.4, 32.4], 2.0)],
    },
    Planted {
        name: "Outage of 9 days",
        multiplier: |event| event.usual() * only_if(!(20.7..29.7).contains(&event.day())),
        changes: &[change(ChangeKind::Gap, None, &[20.7, 29.7], 2.0)],
    },
    Planted {
        name: "The rate halves",
        multiplier: |event| event.usual() * if event.day() < 45.0 { 1.0 } else { 0.5 },
        changes: &[by(0.5, change(ChangeKind::Step, None, &[45.0], 48.0))],
    },
    Planted {
        name: "Fivefold growth",
        multiplier: |event| event.usual() * 0.4 * 5_f64.powf(event.day() / 84.0),
        changes: &[by(5.0, change(ChangeKind::Drift, None, &[], 0.0))],
    },
    Planted {
        name: "A kind is renamed",
        multiplier: |event| only_if(event.kind != if event.day() < 37.5 { NEW_KIND } else { 0 }),
        changes: &[
            change(ChangeKind::Stop, Some("k0"), &[37.5], 24.0),
            change(ChangeKind::Start, Some("k6"), &[37.5], 24.0),
        ],
    },
    Planted {
        name: "A kind exists for 4 days",
        multiplier: |event| {
            if event.kind == NEW_KIND { 2.5 * only_if((50.0..54.0).contains(&event.day())) } else { 1.0 }
        },
        changes: &[change(ChangeKind::Episode, Some("k6"), &[50.0, 54.0], 12.0)],
    },
    Planted {
        name: "A site closes",
        multiplier: |event| event.usual() * only_if(event.site != 2 || event.day() < 52.0),
        changes: &[change(ChangeKind::Stop, Some("s2"), &[52.0], 24.0)],
    },
    Planted {
        name: "A site triples",
        multiplier: |event| event.usual() * if event.site == 4 && event.day() >= 40.0 { 3.0 } else { 1.0 },
        changes: &[by(3.0, change(ChangeKind::Step, Some("s4"), &[40.0], 48.0))],
    },
    Planted {
        name: "Opens at 08:45",
        multiplier: |event| event.usual() * 2.5 * only_if((8.75..17.25).contains(&(event.hour % 24.0))),
        changes: &[],
    },
];

pub fn day_of(time: Time) -> f64 {
    (time.seconds() - "2024-01-01".parse::<Time>().unwrap().seconds()) / 86_400.0
}

pub fn labels(change: &Change) -> Vec<&str> {
    change.entities.iter().map(|entity| entity.label.as_str()).collect()
}

impl Expected {
    fn is_of(&self, change: &Change) -> bool {
        change.kind == self.kind && labels(change) == self.label.as_slice()
    }

    fn is_measured_by(&self, change: &Change) -> bool {
        let days = [Some(change.start), change.end].into_iter().flatten().map(day_of);
        let is_on_time = days.zip(self.days).all(|(found, planted)| 24.0 * (found - planted).abs() <= self.slack);
        let is_to_size = |planted: f64| change.ratio.is_some_and(|found| (found / planted - 1.0).abs() <= 0.15);
        self.is_of(change) && is_on_time && self.ratio.is_none_or(is_to_size)
    }
}

impl Planted {
    /// Whether the list has the planted changes, by kind and entity, and no others.
    pub fn is_named_by(&self, found: &Changes) -> bool {
        let is_listed = |expected: &Expected| found.changes.iter().any(|change| expected.is_of(change));
        found.changes.len() == self.changes.len() && self.changes.iter().all(is_listed)
    }

    /// Whether their times and ratios are right too.
    pub fn is_measured_by(&self, found: &Changes) -> bool {
        let is_listed = |expected: &Expected| found.changes.iter().any(|change| expected.is_measured_by(change));
        self.is_named_by(found) && self.changes.iter().all(is_listed)
    }
}
