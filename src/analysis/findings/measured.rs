//! The figures in docs/results.md that come from real logs or take minutes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::tests::{findings, ordinary, train_fully};
use super::*;
use crate::analysis::checks::Grade;
use crate::model::testing::log_from;

/// Fits with the default settings, and prints what is found.
fn explained(path: &Path) -> Findings {
    let log = crate::read_log(path, &Default::default()).unwrap();
    let fit = train_fully(Arc::new(log));
    let started = Instant::now();
    let found = findings(&fit);
    println!("{} in {:.1?}: {}", path.display(), started.elapsed(), found.follow_ups.summary);
    found.follow_ups.scales.iter().for_each(|scale| println!("  {}", scale.summary));
    found.follow_ups.duplicates.iter().for_each(|duplicates| println!("  {}", duplicates.summary));
    for pair in found.follow_ups.modes.iter().flat_map(|mode| mode.pairs.iter().take(4)) {
        println!("  {} → {}: {:?}", pair.from, pair.to, pair.figures(fit.log.clock));
    }
    let checks = &found.checks;
    println!("  KS {:.4}, limit {:.4}", checks.gaps.distance, checks.gaps.limit);
    println!(
        "  {:?}\n  {:?}\n  {:?}\n  {:#?}",
        checks.gaps.verdict, checks.by_time.verdict, checks.by_entry.verdict, checks.warnings
    );
    found
}

#[test]
#[ignore = "needs calls-911.csv in the folder that EVENTLENS_DATA names"]
fn emergency_calls() {
    let folder = PathBuf::from(std::env::var_os("EVENTLENS_DATA").expect("EVENTLENS_DATA is set"));
    let found = explained(&folder.join("calls-911.csv"));
    let top = &found.follow_ups.modes[0].pairs[..3];
    assert!(top.iter().any(|pair| [&pair.from, &pair.to].iter().all(|title| title.contains("VEHICLE ACCIDENT"))));
}

#[test]
#[ignore = "trains forty models"]
fn twenty_logs_drawn_from_fitted_models() {
    let mut passed = [0; 3];
    for seed in 0..20 {
        let truth = train_fully(ordinary(seed));
        let fit = train_fully(log_from(&truth.model, &truth.events, 100 + seed));
        let checks = findings(&fit).checks;
        let verdicts = [checks.gaps.verdict, checks.by_time.verdict, checks.by_entry.verdict];
        passed.iter_mut().zip(verdicts).for_each(|(sum, verdict)| *sum += usize::from(verdict.grade == Grade::Good));
    }
    println!("Waits, hours and entries that fit: {passed:?}");
    assert!(passed.iter().all(|&logs| logs >= 17));
}
