//! Maps and clusters of made-up logs whose true shape is known.
//!
//! `cargo test --release --test map -- --ignored --nocapture` gives the larger counts of `docs/results.md`.

use std::collections::BTreeMap;
use std::io::Write;

use eventlens::{ModeSummary, Project, ReadOptions, Settings};
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Fits a month of events whose pairs of labels are drawn by `weight`. A `header` of two roles makes them one set.
fn fit(header: &str, size: usize, events: usize, seed: u64, weight: impl Fn(usize, usize) -> f64) -> Project {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let activity: Vec<f64> = (0..size).map(|_| rng.random_range(-0.7..0.7f64).exp()).collect();
    let weights = (0..size * size).map(|pair| activity[pair / size] * weight(pair / size, pair % size));
    let pairs = WeightedIndex::new(weights).unwrap();
    let second = if header == ROLES { 'a' } else { 'b' };
    let mut text = format!("time,{header}\n");
    for _ in 0..events {
        let pair = rng.sample(&pairs);
        let time = 1_700_000_000 + rng.random_range(0..30 * 86_400);
        text += &format!("{time},a{},{second}{}\n", pair / size, pair % size);
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let mut options = ReadOptions::default();
    options.modes = header.split(',').map(String::from).collect();
    Project::fit(file.path(), &options, &Settings::default()).unwrap()
}

const ROLES: &str = "sender,receiver";
const KINDS: &str = "kind,site";

fn number(label: &str) -> usize {
    label[1..].parse().unwrap()
}

/// Seven in ten events keep within one of `k` groups.
fn with_groups(header: &str, k: usize, seed: u64) -> Project {
    fit(header, 48, 8000, seed, |a, b| match a % k == b % k {
        _ if a == b && header == ROLES => 0.0,
        true => 0.3 + 0.7 * k as f64,
        false => 0.3,
    })
}

fn has_the_groups(mode: &ModeSummary, k: usize) -> bool {
    let mut pairs = mode.entities.iter().flat_map(|a| mode.entities.iter().map(move |b| (a, b)));
    mode.clear_groups && pairs.all(|(a, b)| (a.cluster == b.cluster) == (number(&a.name) % k == number(&b.name) % k))
}

fn ten_nearest(places: &[[f64; 2]], of: usize) -> Vec<usize> {
    let distance = |other: usize| (places[of][0] - places[other][0]).hypot(places[of][1] - places[other][1]);
    let mut others: Vec<usize> = (0..places.len()).filter(|&other| other != of).collect();
    others.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    others[..10].to_vec()
}

#[test]
fn trips_that_fall_off_with_distance_draw_the_city() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let city: Vec<[f64; 2]> = (0..120).map(|_| [rng.random_range(0.0..6.0), rng.random_range(0.0..10.0)]).collect();
    let trips = |a: usize, b: usize| (-(city[a][0] - city[b][0]).hypot(city[a][1] - city[b][1])).exp();
    let summary = fit(ROLES, city.len(), 15_000, 0, trips).summary();
    let stations = &summary.modes[0].entities;
    let drawn: Vec<_> = stations.iter().map(|station| station.position.unwrap()).collect();
    let truly: Vec<_> = stations.iter().map(|station| city[number(&station.name)]).collect();
    let kept = |of: usize| ten_nearest(&drawn, of).iter().filter(|near| ten_nearest(&truly, of).contains(near)).count();
    let share = (0..city.len()).map(kept).sum::<usize>() as f64 / (10 * city.len()) as f64;
    assert!(share > 0.75 && !summary.modes[0].clear_groups, "{share} at rank {}", summary.rank);
}

#[test]
fn communities_of_senders_and_receivers_are_found_and_described() {
    let folder = tempfile::tempdir().unwrap();
    with_groups(ROLES, 4, 0).save(folder.path().join("saved")).unwrap();
    let mut project = Project::open(folder.path().join("saved")).unwrap();
    for mode in project.summary().modes {
        assert!(has_the_groups(&mode, 4), "{} clusters", mode.k);
        assert!(mode.clusters.iter().all(|cluster| cluster.description.contains("with its own members")));
    }
    for k in [4, 7] {
        project.set_cluster_count("sender", k).unwrap();
        project.rename_cluster("receiver", 2, "Ours").unwrap();
        let [senders, receivers] = <[_; 2]>::try_from(project.summary().modes).unwrap().map(|mode| {
            assert_eq!(mode.clusters[1].name, "Ours");
            let by_name = mode.entities.into_iter().map(|entity| (entity.name, (entity.cluster, entity.position)));
            by_name.collect::<BTreeMap<_, _>>()
        });
        assert_eq!(senders, receivers, "two roles have one picture and one clustering");
    }
}

#[test]
fn two_groups_are_clear_beside_a_dimension_of_noise() {
    assert!(with_groups(KINDS, 2, 1).summary().modes.iter().all(|mode| has_the_groups(mode, 2)));
}

#[test]
fn thin_groups_of_independent_events_are_four_and_have_no_follow_ups() {
    let summary = fit(KINDS, 300, 6000, 0, |a, b| if a % 4 == b % 4 { 37.0 } else { 1.0 }).summary();
    assert!(summary.followup_share < 0.02, "{}", summary.followup_share);
    assert!(summary.modes.iter().all(|mode| mode.k == 4 && mode.clear_groups));
}

#[test]
fn many_groups_get_more_dimensions_and_the_project_keeps_its_picture() {
    let project = with_groups(KINDS, 8, 0);
    let summary = project.summary();
    assert!(summary.rank > 2 && summary.modes.iter().all(|mode| has_the_groups(mode, 8)), "rank {}", summary.rank);
    assert!(summary.modes[0].picture.as_ref().unwrap().contains("of the 10 nearest"));
    let folder = tempfile::tempdir().unwrap();
    project.save(folder.path().join("saved")).unwrap();
    assert_eq!(Project::open(folder.path().join("saved")).unwrap().summary(), summary);
}

#[test]
fn noise_gets_two_dimensions_and_no_findings() {
    let summary = fit(KINDS, 5, 3000, 0, |_, _| 1.0).summary();
    assert_eq!(summary.rank, 2);
    for mode in summary.modes {
        assert!(!mode.clear_groups && mode.clusters.iter().all(|cluster| cluster.description.is_empty()));
        assert!(mode.entities.iter().all(|entity| entity.position.unwrap()[0].is_finite()));
    }
}

#[test]
#[ignore = "fits 30 logs"]
fn planted_groups_are_recovered_nine_times_in_ten() {
    for k in [2, 4, 8] {
        let is_found = |&seed: &u64| {
            has_the_groups(&with_groups([ROLES, KINDS][seed as usize % 2], k, seed).summary().modes[0], k)
        };
        let found = (0..10).filter(is_found).count();
        println!("{k} groups: recovered in {found} of 10");
        assert!(found >= 9);
    }
}

#[test]
#[ignore = "fits 20 logs"]
fn noise_is_called_clear_at_most_once_in_twenty() {
    let sizes = [4, 4, 5, 5, 6, 8, 12, 20, 50, 200].repeat(2);
    let fits = sizes.into_iter().zip(0..).map(|(size, seed)| fit(KINDS, size, 2000 + 40 * size, seed, |_, _| 1.0));
    let clear = fits.flat_map(|project| project.summary().modes).filter(|mode| mode.clear_groups).count();
    println!("{clear} of 40 modes are called clear");
    assert!(clear <= 2);
}
