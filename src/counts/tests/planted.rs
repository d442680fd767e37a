//! Ten worlds, and the change that each should be told to have.

use rayon::prelude::*;

use super::world::{Event, NEW_KIND, SITES, USUAL, World, day_of, labels, sentences};
use crate::counts::changes::{Change, ChangeKind};

struct Planted {
    name: &'static str,
    multiplier: fn(Event) -> f64,
    kind: Option<ChangeKind>,
    labels: &'static [&'static str],
    /// The days on which it starts and ends, where those are sharp, and by how many hours they may be missed.
    days: &'static [f64],
    slack: f64,
}

const STEADY: Planted =
    Planted { name: "Steady", multiplier: Event::usual, kind: None, labels: &[], days: &[], slack: 0.0 };

const WORLDS: [Planted; 10] = [
    STEADY,
    Planted {
        name: "Outage of 2 days",
        multiplier: |event| event.usual() * f64::from(!(30.4..32.4).contains(&event.day())),
        kind: Some(ChangeKind::Gap),
        days: &[30.4, 32.4],
        slack: 2.0,
        ..STEADY
    },
    Planted {
        name: "Outage of 9 days",
        multiplier: |event| event.usual() * f64::from(!(20.7..29.7).contains(&event.day())),
        kind: Some(ChangeKind::Gap),
        days: &[20.7, 29.7],
        slack: 2.0,
        ..STEADY
    },
    Planted {
        name: "The rate halves",
        multiplier: |event| event.usual() * if event.day() < 45.0 { 1.0 } else { 0.5 },
        kind: Some(ChangeKind::Step),
        days: &[45.0],
        slack: 48.0,
        ..STEADY
    },
    Planted {
        name: "Fivefold growth",
        multiplier: |event| event.usual() * 0.4 * 5_f64.powf(event.day() / 84.0),
        kind: Some(ChangeKind::Drift),
        ..STEADY
    },
    Planted {
        name: "A kind is renamed",
        multiplier: |event| f64::from(event.kind != if event.day() < 37.5 { NEW_KIND } else { 0 }),
        kind: Some(ChangeKind::Rename),
        labels: &["k0", "k6"],
        days: &[37.5],
        slack: 24.0,
    },
    Planted {
        name: "A kind exists for 4 days",
        multiplier: |event| {
            if event.kind == NEW_KIND { 2.5 * f64::from((50.0..54.0).contains(&event.day())) } else { 1.0 }
        },
        kind: Some(ChangeKind::Episode),
        labels: &["k6"],
        days: &[50.0, 54.0],
        slack: 12.0,
    },
    Planted {
        name: "A site closes",
        multiplier: |event| event.usual() * f64::from(event.site != 2 || event.day() < 52.0),
        kind: Some(ChangeKind::Stop),
        labels: &["s2"],
        days: &[52.0],
        slack: 24.0,
    },
    Planted {
        name: "A site triples",
        multiplier: |event| event.usual() * if event.site == 4 && event.day() >= 40.0 { 3.0 } else { 1.0 },
        kind: Some(ChangeKind::Step),
        labels: &["s4"],
        days: &[40.0],
        slack: 48.0,
    },
    Planted {
        name: "Opens at 08:45",
        multiplier: |event| event.usual() * 2.5 * f64::from((8.75..17.25).contains(&(event.hour % 24.0))),
        ..STEADY
    },
];

impl Planted {
    /// Whether the list has the planted change, by kind and labels, and no other.
    fn is_named_by(&self, found: &[Change]) -> bool {
        match found {
            [] => self.kind.is_none(),
            [only] => Some(only.kind) == self.kind && labels(only) == self.labels,
            _ => false,
        }
    }

    /// Whether its times are right too, and its ratio is within 15% of what was planted in the spans that it names.
    fn is_measured_by(&self, found: &[Change]) -> bool {
        let is_right = |change: &Change| {
            let days = [Some(change.start), change.end].into_iter().flatten().map(day_of);
            let is_on_time = days.zip(self.days).all(|(found, planted)| 24.0 * (found - planted).abs() <= self.slack);
            let site = self
                .labels
                .first()
                .and_then(|label| label.strip_prefix('s'))
                .map_or(SITES - 1, |site| site.parse().unwrap());
            let planted = |[from, to]: [f64; 2]| {
                let at = |part: u32| Event {
                    hour: 24.0 * (from + (to - from) * (f64::from(part) + 0.5) / 100.0),
                    kind: 1,
                    site,
                };
                (0..100).map(|part| (self.multiplier)(at(part))).sum::<f64>()
            };
            let ratio = planted(change.counted[0].map(day_of)) / planted(change.compared_with[0].map(day_of));
            let has_ratio = matches!(change.kind, ChangeKind::Step | ChangeKind::Drift);
            is_on_time && (!has_ratio || change.ratio.is_some_and(|found| (found / ratio - 1.0).abs() <= 0.15))
        };
        self.is_named_by(found) && found.iter().all(is_right)
    }
}

#[test]
fn each_planted_change_is_told_once_with_its_time_and_size() {
    for world in &WORLDS {
        let found = USUAL.log(world.multiplier).changes().changes;
        assert!(world.is_measured_by(&found), "{}: {}", world.name, sentences(&found));
    }
}

/// How many of fifty logs have the right list, and how many the right times and ratios too.
fn tally(follow_ups: f64) -> [usize; 2] {
    let of_world = |world: &Planted| {
        let sizes = (10..).zip([70.0, 70.0, 70.0, 35.0, 400.0]);
        let lists = sizes.map(|(seed, per_day)| {
            World { seed, per_day, follow_ups, ..USUAL }.log(world.multiplier).changes().changes
        });
        let judge = |found: Vec<Change>| {
            if !world.is_named_by(&found) {
                println!("{}, {follow_ups}: {}", world.name, sentences(&found));
            }
            [world.is_named_by(&found), world.is_measured_by(&found)]
        };
        lists.map(judge).collect::<Vec<_>>()
    };
    let judged: Vec<[bool; 2]> = WORLDS.par_iter().flat_map(of_world).collect();
    [0, 1].map(|which| judged.iter().filter(|right| right[which]).count())
}

#[test]
fn follow_ups_do_not_hide_planted_changes() {
    let tallies = [0.0, 0.3, 0.8].map(tally);
    println!("Named and measured, of 50 each: {tallies:?}");
    let [named, measured] = [0, 1].map(|which| tallies.iter().map(|tally| tally[which]).sum::<usize>());
    assert!(named >= 148 && measured >= 133, "{tallies:?}");
}

#[test]
fn growth_with_follow_ups_seldom_gets_an_episode_too() {
    let lists = (200..220)
        .into_par_iter()
        .map(|seed| World { seed, follow_ups: 0.3, ..USUAL }.log(WORLDS[4].multiplier).changes().changes);
    let episodes: Vec<Change> = lists.flatten().filter(|change| change.kind == ChangeKind::Episode).collect();
    assert!(episodes.len() <= 1, "{}", sentences(&episodes));
}

#[test]
fn at_most_one_steady_log_in_twenty_shows_a_change() {
    for follow_ups in [0.0, 0.3, 0.8] {
        let lists = (100..140)
            .into_par_iter()
            .map(|seed| World { seed, follow_ups, ..USUAL }.log(Event::usual).changes().changes);
        let wrong: Vec<Vec<Change>> = lists.filter(|found| !found.is_empty()).collect();
        println!("{follow_ups}: {} of 40", wrong.len());
        assert!(wrong.len() <= 2, "{}", sentences(&wrong.concat()));
    }
}
