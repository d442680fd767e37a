//! The figures of `docs/results.md`, on logs that are not ours to ship.
//!
//! `EVENTLENS_DATA=FOLDER cargo test --release --test real_logs -- --ignored --nocapture`

use std::collections::HashSet;
use std::path::PathBuf;

use eventlens::{
    EntitySummary, Holdout, ModeSummary, Model, Project, Protocol, ReadOptions, Settings, Summary, TimeUnit,
};

fn data(file: &str) -> PathBuf {
    PathBuf::from(std::env::var("EVENTLENS_DATA").expect("EVENTLENS_DATA names the folder of logs")).join(file)
}

fn fit(path: PathBuf, modes: &[&str], change: impl FnOnce(&mut ReadOptions, &mut Settings)) -> Summary {
    let (mut options, mut settings) = (ReadOptions::default(), Settings::default());
    options.modes = modes.iter().map(ToString::to_string).collect();
    change(&mut options, &mut settings);
    Project::fit(path, &options, &settings).unwrap().summary()
}

fn calls(change: impl FnOnce(&mut Settings)) -> Summary {
    fit(data("calls-911.csv"), &["title", "twp"], |_, settings| change(settings))
}

#[track_caller]
fn reaches(what: &str, measured: f64, target: f64) {
    println!("{what}: {measured:.4} (target {target})");
    assert!(measured >= target, "{what}");
}

/// The entities with 30 or more events, in an order that is the same in every fit.
fn busy(mode: &ModeSummary) -> Vec<&EntitySummary> {
    mode.entities.iter().filter(|entity| entity.events >= 30).collect()
}

fn distance(a: &EntitySummary, b: &EntitySummary) -> f64 {
    a.factors.iter().zip(&b.factors).map(|(a, b)| (a - b).powi(2)).sum()
}

fn over_pairs<T>(mode: &ModeSummary, value: impl Fn(&EntitySummary, &EntitySummary) -> T) -> Vec<T> {
    let entities = busy(mode);
    (0..entities.len())
        .flat_map(|i| (0..i).map(move |j| (i, j)))
        .map(|(i, j)| value(entities[i], entities[j]))
        .collect()
}

#[test]
fn the_flights_sample_reaches_its_score() {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("sample-data/flight-delays.csv");
    reaches("flights", fit(path, &["airline", "origin", "destination"], |_, _| {}).heldout_per_event.unwrap(), -5.36);
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn the_default_model_reaches_its_scores() {
    reaches("calls", calls(|_| {}).heldout_per_event.unwrap(), -4.70);
    reaches(
        "UFO",
        fit(data("ufo-sightings.csv"), &["Shape Reported", "State"], |_, _| {}).heldout_per_event.unwrap(),
        -6.59,
    );
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn the_map_explains_something_with_and_without_duplicates() {
    let (text, mut seen) = (std::fs::read_to_string(data("calls-911.csv")).unwrap(), HashSet::new());
    let distinct = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&distinct, text.split_inclusive('\n').filter(|line| seen.insert(*line)).collect::<String>())
        .unwrap();
    for (what, path) in [("gain over rank 0", data("calls-911.csv")), ("without duplicates", distinct.path().into())] {
        let score =
            |rank| fit(path.clone(), &["title", "twp"], |_, settings| settings.rank = rank).heldout_per_event.unwrap();
        reaches(what, score(Settings::default().rank) - score(0), 0.12);
    }
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn twin_titles_are_nearest_neighbours() {
    let summary = calls(|_| {});
    let titles = busy(&summary.modes[0]);
    let incident = |title: &EntitySummary| title.name.split_once(':').unwrap().1.trim_matches([' ', '-']).to_owned();
    let (mut twinned, mut nearest_is_twin) = (0.0, 0.0);
    for title in &titles {
        let others = titles.iter().filter(|other| other.name != title.name);
        if others.clone().any(|other| incident(other) == incident(title)) {
            let nearest = others.min_by(|a, b| distance(a, title).total_cmp(&distance(b, title))).unwrap();
            twinned += 1.0;
            nearest_is_twin += f64::from(incident(nearest) == incident(title));
        }
    }
    reaches(&format!("twins, of {twinned}"), nearest_is_twin / twinned, 0.85);
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn seeds_agree_on_the_distances() {
    let fits = [0, 1, 2].map(|seed| calls(|settings| settings.seed = seed));
    for (mode, (a, b)) in (0..2).flat_map(|mode| [(0, 1), (0, 2), (1, 2)].map(|pair| (mode, pair))) {
        let [first, second] = [a, b].map(|fit| {
            let distances = over_pairs(&fits[fit].modes[mode], distance);
            distances.iter().map(|own| distances.iter().filter(|other| *other < own).count() as f64).collect::<Vec<_>>()
        });
        let (n, gaps) = (first.len() as f64, first.iter().zip(&second).map(|(a, b)| (a - b).powi(2)).sum::<f64>());
        reaches(
            &format!("{}, seeds {a} and {b}", fits[0].modes[mode].name),
            1.0 - 6.0 * gaps / (n * (n * n - 1.0)),
            0.75,
        );
    }
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn seeds_agree_on_the_clusters() {
    clusters_agree(1);
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn restarts_agree_on_the_clusters() {
    clusters_agree(5);
}

fn clusters_agree(restarts: usize) {
    let fits = [0, 1].map(|seed| calls(|settings| (settings.seed, settings.restarts) = (seed, restarts)));
    for mode in 0..2 {
        let [first, second] =
            fits.each_ref().map(|fit| over_pairs(&fit.modes[mode], |a, b| f64::from(a.cluster == b.cluster)));
        let (a, b): (f64, f64) = (first.iter().sum(), second.iter().sum());
        let (both, chance) = (first.iter().zip(&second).map(|(a, b)| a * b).sum::<f64>(), a * b / first.len() as f64);
        reaches(
            &format!("adjusted Rand index, {}", fits[0].modes[mode].name),
            (both - chance) / ((a + b) / 2.0 - chance),
            0.8,
        );
    }
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn the_papers_models_reach_their_scores_under_its_protocol() {
    let runs = [
        (Model::RfpHp, 2, Some(20), -57_750.0),
        (Model::GpPtf, 1, None, -58_100.0),
        (Model::CptPtf, 1, None, -58_250.0),
        (Model::CpPtf, 1, None, -58_450.0),
    ];
    for (model, rank, epochs, target) in runs {
        let summary = fit(data("paper-911.csv"), &["township", "title"], |options, settings| {
            (options.time, options.time_unit) = (vec!["seconds".into()], Some(TimeUnit::Seconds));
            (settings.model, settings.rank, settings.epochs, settings.window) = (model, rank, epochs, Some(3600.0));
            (settings.holdout, settings.protocol) = (Holdout::Count(10_000), Protocol::Paper);
        });
        reaches(&format!("{model:?}"), summary.heldout_loglik.unwrap(), target);
        summary.followups.iter().for_each(|scale| reaches("mean delay in seconds", scale.decay_seconds, 60.0));
    }
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn the_authors_simulation_gives_its_two_clusters() {
    for mode in
        fit(data("paper-simulation.csv"), &["a", "b", "c"], |_, settings| settings.holdout = Holdout::Count(0)).modes
    {
        let truth = |entity: &EntitySummary| entity.name.parse::<u32>().unwrap() <= 5;
        let right = over_pairs(&mode, |a, b| (a.cluster == b.cluster) == (truth(a) == truth(b)));
        println!(
            "{}: k = {}, {} of {} pairs right",
            mode.name,
            mode.k,
            right.iter().filter(|&&right| right).count(),
            right.len()
        );
        assert!(right.iter().all(|&right| right));
    }
}

#[test]
#[ignore = "needs EVENTLENS_DATA"]
fn the_papers_model_gives_the_authors_simulation_its_two_clusters_for_eight_seeds_in_ten() {
    let truth = |entity: &EntitySummary| entity.name.parse::<u32>().unwrap() <= 5;
    let is_right = |mode: &ModeSummary| {
        let right = over_pairs(mode, |a, b| (a.cluster == b.cluster) == (truth(a) == truth(b)));
        mode.clear_groups && !right.contains(&false)
    };
    let is_found = |&seed: &u64| {
        let with_seed = |_: &mut _, settings: &mut Settings| (settings.model, settings.seed) = (Model::RfpHp, seed);
        fit(data("paper-simulation.csv"), &["a", "b", "c"], with_seed).modes.iter().all(is_right)
    };
    reaches("seeds of ten", (0..10).filter(is_found).count() as f64, 8.0);
}
