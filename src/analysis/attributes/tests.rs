use std::sync::Arc;

use ndarray::Array2;
use rand::RngExt;

use super::*;
use crate::analysis::clusters::Clusters;
use crate::events::{LabelColumn, Recorded};
use crate::math::random::Seed;
use crate::model::Factors;
use crate::text::DAY;

const SITES: usize = 36;

/// A log of one mode, in which sites are numbered as they are labelled. `time` is given a site and a share.
fn log(seed: u64, time: impl Fn(usize, f64) -> f64) -> EventLog {
    let mut rng = Seed::new(seed).rng();
    // The first of the three clusters is ten times as busy.
    let sites = (0..SITES).flat_map(|site| std::iter::repeat_n(site, if site % 3 == 0 { 400 } else { 40 }));
    let events =
        (0..SITES).map(|site| (site, site as f64)).chain(sites.map(|site| (site, 100.0 + time(site, rng.random()))));
    let (ids, times): (Vec<u32>, Vec<f64>) = events.map(|(site, time)| (site as u32, time)).unzip();
    let columns =
        vec![LabelColumn { name: "site".into(), labels: (0..SITES).map(|site| site.to_string()).collect(), ids }];
    EventLog::new(Recorded { clock: Clock::Calendar, lines: vec![2; times.len()], times, columns, resolution: None })
        .unwrap()
}

fn steady(seed: u64) -> EventLog {
    log(seed, |_, share| share * 60.0 * DAY)
}

fn keep(log: &mut EventLog, name: &str, mut cell: impl FnMut(usize) -> String) {
    let mut known = HashMap::<String, u32>::default();
    let mut values = Vec::new();
    let id = |site| {
        *known.entry(cell(site)).or_insert_with_key(|value| {
            values.push(value.clone());
            values.len() as u32 - 1
        })
    };
    let ids = entities(log, 0).map(id).collect();
    let column = Column { name: name.into(), role: crate::events::Role::Kept, values: values.into(), ids };
    log.rows.columns.push(column.clone());
    log.kept.columns.push(column);
}

/// Site `i` is in cluster `i % 3`.
fn clusters(log: &EventLog) -> Clusters {
    let means = Array2::from_shape_fn((SITES, 2), |(site, axis)| f64::from(site % 3 == axis) + site as f64 * 1e-4);
    let factors = Arc::new(Factors { means, deviations: None });
    let mut clusters = Clusters::new(factors, &log.modes[0].counts, &Progress::new()).unwrap().unwrap();
    clusters.choose_k(3);
    clusters
}

#[test]
fn planted_columns_agree_by_as_much_as_a_naive_sum_of_squares_says() {
    let mut log = steady(1);
    keep(&mut log, "id", |site| format!("S{site}"));
    keep(&mut log, "height", |site| (site % 3 * SITES + site).to_string());
    keep(&mut log, "region", |site| ["north", "south", "west"][site % 3].into());
    let found = Agreement::all(&log, 0, &clusters(&log));
    assert_eq!(found.iter().map(|one| one.columns.concat()).collect::<Vec<_>>(), ["region", "height"]);
    let heights: Vec<(usize, f64)> =
        entities(&log, 0).map(|site| (site % 3, (site % 3 * SITES + site) as f64)).collect();
    let squares = |clusters: std::ops::Range<usize>| {
        let own: Vec<f64> = heights.iter().filter(|one| clusters.contains(&one.0)).map(|one| one.1).collect();
        crate::math::stats::variance(&own) * (own.len() - 1) as f64
    };
    let height = 1.0 - (0..3).map(|cluster| squares(cluster..cluster + 1)).sum::<f64>() / squares(0..3);
    assert!((found[0].share - 1.0).abs() < 1e-9 && (found[1].share - height).abs() < 1e-9, "{found:?}");
}

#[test]
fn a_column_that_varies_mostly_within_entities_does_not_agree() {
    let mut log = steady(1);
    let mut rng = Seed::new(0).rng();
    keep(&mut log, "delay", |site| (site % 3 + rng.random_range(0..4)).to_string());
    let clusters = clusters(&log);
    assert_eq!(Agreement::all(&log, 0, &clusters).len(), 1, "a share of 35% is told");
    log.kept.columns.clear();
    keep(&mut log, "delay", |site| (site % 3 + rng.random_range(0..16)).to_string());
    assert_eq!(Agreement::all(&log, 0, &clusters), []);
}

#[test]
fn columns_of_noise_seldom_agree_even_where_clusters_differ_in_size() {
    let clusters = clusters(&steady(0));
    let has_alarm = |&seed: &u64| {
        let mut log = steady(0);
        let mut rng = Seed::new(seed).of("cells").rng();
        let own: Vec<u32> = (0..SITES).map(|_| rng.random_range(0..4)).collect();
        keep(&mut log, "owner", |site| format!("O{}", own[site]));
        keep(&mut log, "weather", |_| ["dry", "wet", "icy"][rng.random_range(0..10) % 3].into());
        keep(&mut log, "cost", |_| format!("{:.0}", (5.0 * rng.random::<f64>()).exp()));
        !Agreement::all(&log, 0, &clusters).is_empty()
    };
    assert!((0..60).filter(has_alarm).count() <= 3);
}

#[test]
fn a_mode_is_placed_by_its_own_pair_of_columns_and_zeros_are_no_place() {
    let mut log = steady(2);
    let mut rng = Seed::new(2).rng();
    keep(&mut log, "end_lat", |_| format!("{:.3}", 60.0 + rng.random::<f64>()));
    keep(&mut log, "end_lng", |_| format!("{:.3}", 10.0 + rng.random::<f64>()));
    assert!(Places::find(&log, 0).is_none());
    keep(&mut log, "Start Longitude", |site| if site == 5 { "0".into() } else { (10 + site % 3).to_string() });
    keep(&mut log, "Start Latitude", |site| if site == 5 { "0".into() } else { "60".into() });
    let places = Places::find(&log, 0).unwrap();
    assert_eq!((places.columns, places.points[5]), ([3, 2], None));
    let [x, y] = places.points[2].unwrap();
    assert!((x - 6.0).abs() < 1e-9 && y == 60.0);
    assert_eq!(Agreement::all(&log, 0, &clusters(&log))[0].columns, ["Start Latitude", "Start Longitude"]);
}

#[test]
fn a_rise_and_a_night_shift_are_measured() {
    let log = log(3, |site, share| match site {
        0 => share.sqrt() * 60.0 * DAY,
        3 => (share * 59.0).floor() * DAY + 23.2 * HOUR,
        _ => share * 60.0 * DAY,
    });
    let trends = trends(&log, 0);
    let is_later = |&event: &usize| log.times[event] >= log.start().midpoint(log.end());
    let (later, earlier): (Vec<_>, Vec<_>) =
        (0..log.event_count()).filter(|&event| log.entities(event)[0] == 0).partition(is_later);
    let rise = later.len() as f64 / earlier.len() as f64;
    assert!(rise > 2.0 && (trends[0].unwrap() / rise - 1.0).abs() < 0.05, "{trends:?} against {rise}");
    assert!((0.8..1.25).contains(&trends[6].unwrap()), "{trends:?}");
    assert_eq!(busiest_hours(&log, 0)[3], Some(23.0));
}
