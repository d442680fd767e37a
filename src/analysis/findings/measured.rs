//! The figures in docs/results.md that come from real logs or take minutes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::tests::{everything, findings, forecast, only, ordinary, train_fully};
use super::*;
use crate::analysis::checks::Grade;
use crate::model::testing::log_from;
use crate::text::{DAY, HOUR, WEEK};

/// Fits with the default settings, and prints what is found.
fn explained(path: &Path) -> (Fit, Findings) {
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
    for list in &found.unusual {
        println!("  {}: {}", list.grain, list.summary());
        for time in list.times.iter().take(5) {
            println!("    {:.1} {}: {}; {}", time.score, time.when, time.counts(), time.accounted_for());
        }
    }
    let checks = &found.checks;
    println!("  KS {:.4}, limit {:.4}", checks.gaps.distance, checks.gaps.limit);
    println!(
        "  {:?}\n  {:?}\n  {:?}\n  {:#?}",
        checks.gaps.verdict, checks.by_time.verdict, checks.by_entry.verdict, checks.warnings
    );
    for horizon in [HOUR, DAY, WEEK] {
        let started = Instant::now();
        let next = forecast(&fit, &everything(&fit), horizon);
        println!(
            "  {} Widened {:.2?}; {:.2?} in {:.1?}",
            next.summary,
            next.widening,
            next.backtest,
            started.elapsed()
        );
    }
    (fit, found)
}

#[test]
#[ignore = "needs calls-911.csv in the folder that EVENTLENS_DATA names"]
fn emergency_calls() {
    let folder = PathBuf::from(std::env::var_os("EVENTLENS_DATA").expect("EVENTLENS_DATA is set"));
    let (fit, found) = explained(&folder.join("calls-911.csv"));
    assert_eq!(found.unusual[0].times[0].start, "2016-01-23T00:00:00");
    let top = &found.follow_ups.modes[0].pairs[..3];
    assert!(top.iter().any(|pair| [&pair.from, &pair.to].iter().all(|title| title.contains("VEHICLE ACCIDENT"))));
    assert!((0.80..=0.97).contains(&forecast(&fit, &everything(&fit), DAY).backtest.unwrap().coverage));
}

#[test]
#[ignore = "trains on the whole sample"]
fn flight_delays() {
    let (_, found) = explained(&Path::new(env!("CARGO_MANIFEST_DIR")).join("sample-data/flight-delays.csv"));
    assert!(found.unusual[0].times.iter().take(3).any(|day| day.start == "2013-03-08T00:00:00"));
}

#[test]
#[ignore = "trains forty models"]
fn twenty_logs_drawn_from_fitted_models() {
    let mut held = [0; 3];
    let mut windows = [0; 3];
    let mut listed = [0; 2];
    let mut passed = [0; 3];
    for seed in 0..20 {
        let truth = train_fully(ordinary(seed));
        let fit = train_fully(log_from(&truth.model, &truth.events, 100 + seed));
        let cases = [(everything(&fit), 3.0 * HOUR), (everything(&fit), DAY), (only(&fit, 0, "0"), DAY)];
        for (case, (selection, horizon)) in cases.iter().enumerate() {
            let test = forecast(&fit, selection, *horizon).backtest.unwrap();
            (held[case], windows[case]) = (held[case] + test.held, windows[case] + test.windows);
        }
        let Findings { unusual, checks, .. } = findings(&fit);
        listed.iter_mut().zip(unusual).for_each(|(sum, list)| *sum += list.found);
        let verdicts = [checks.gaps.verdict, checks.by_time.verdict, checks.by_entry.verdict];
        passed.iter_mut().zip(verdicts).for_each(|(sum, verdict)| *sum += usize::from(verdict.grade == Grade::Good));
    }
    println!("3 h, 1 day, 1 day of one entity: held {held:?} of {windows:?}");
    println!("Unusual days and hours: {listed:?}. Waits, hours and entries that fit: {passed:?}");
    assert!(held.iter().zip(windows).all(|(&held, windows)| (0.85..=0.95).contains(&(held as f64 / windows as f64))));
    assert!(listed.iter().all(|&found| found <= 20) && passed.iter().all(|&logs| logs >= 17));
}
