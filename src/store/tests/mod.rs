mod mutations;

use std::path::PathBuf;

use super::*;
use crate::events::{Clock, EventLog, LabelColumn, Recorded, Tensor};
use crate::math::random::Seed;
use crate::model::HeldOut;
use crate::progress::Progress;

/// Every project that a release saved.
fn released() -> Vec<PathBuf> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let files = tests.read_dir().unwrap().flat_map(|release| release.unwrap().path().read_dir()).flatten();
    let mut projects: Vec<PathBuf> = files.map(|file| file.unwrap().path()).filter(|path| is_project(path)).collect();
    projects.sort();
    assert!(projects.len() >= 19);
    projects
}

fn saved(contents: &Contents) -> Vec<u8> {
    packed(contents, Path::new("saved")).unwrap().concat()
}

fn tied_log(clock: Clock, resolution: f64) -> EventLog {
    let times = (0..500).map(|event| 1e6 + 60.0 * f64::from(event * event / 3000)).collect();
    let ids = (0..500).map(|event| event % 3).collect();
    let columns = vec![LabelColumn { name: "kind".into(), labels: ["a", "b", "c"].map(Into::into).into(), ids }];
    EventLog::new(Recorded { clock, times, lines: (1..=500).collect(), columns, resolution: Some(resolution) }).unwrap()
}

/// Format 2 saves only the seed too. If this fails, a new fit would open with other times than it was trained on.
#[test]
fn a_fit_spreads_tied_times_as_the_format_does() {
    for (clock, saved_clock) in [(Clock::Calendar, v1::Clock::Calendar), (Clock::Unitless, v1::Clock::Unitless)] {
        for (resolution, boundary, seed) in [(60.0, 400, 0), (0.0, 500, 1), (600.0, 123, u64::MAX)] {
            let log = tied_log(clock, resolution);
            let live = Tensor::spread(&log, boundary, Seed::new(seed));
            let frozen = v1::spread(&log.times, saved_clock, resolution, boundary, seed);
            assert_eq!(live.times(), frozen.times);
            assert_eq!(live.source(), frozen.source);
        }
    }
}

/// The saved score is of the events as the release spread them, so an event that has moved shows here.
#[test]
fn a_released_projects_events_and_model_give_its_saved_score() {
    let mut scored = 0;
    for path in released() {
        let fit = open(&path).unwrap().fit;
        let Some(saved) = &fit.evaluation else { continue };
        // A memory's rates are integrated in another way here than in its score.
        let (model, tolerance) = fit.predictor_at_score().map_or((fit.at_score().clone(), 1e-7), |model| (model, 1.0));

        let held_out = HeldOut::new(&fit.events, fit.boundary.events, &model.sizes(), fit.settings.protocol);
        let score = held_out.unwrap().score(&model, &Progress::new()).unwrap().unwrap();
        assert_eq!(score.events(), saved.score.events());
        assert!((score.total() - saved.score.total()).abs() < tolerance, "{path:?}: {score:?}, not {:?}", saved.score);
        scored += 1;
    }
    assert!(scored >= 18);
}

#[test]
fn a_released_project_is_the_same_after_saving_it_anew() {
    for path in released() {
        let first = open(&path).unwrap();
        let bytes = saved(&first);
        let second = unpack(&bytes).unwrap();
        assert_eq!(first.fit.events.times(), second.fit.events.times());
        assert_eq!(format!("{:?}", first.clusters), format!("{:?}", second.clusters));
        assert!(bytes == saved(&second), "{path:?}");
    }
}

/// A project with counts or without, with columns of each kind and a row that is set aside.
fn with_rows(count: Option<&str>) -> crate::Project {
    let folder = tempfile::tempdir().unwrap();
    let row = |row: usize| {
        format!(
            "{},k{},d{},{},n{row},secret{row}\n",
            1_700_000_000 + 977 * row,
            row % 3,
            row % 5,
            (row % 4) as f64 / 2.0
        )
    };
    let [first, next] = [("first.csv", 0..200, 200), ("next.csv", 190..230, 9000)].map(|(name, rows, last)| {
        let path = folder.path().join(name);
        std::fs::write(
            &path,
            format!("time,kind,desk,n,note,mail\n{}", rows.chain([last]).map(row).collect::<String>()),
        )
        .unwrap();
        path
    });
    let options = ReadOptions {
        modes: vec!["kind".into()],
        keep: vec!["note".into()],
        count: count.map(Into::into),
        ..Default::default()
    };
    let project = crate::Project::fit(first, &options, &crate::Settings { epochs: Some(1), ..Default::default() });
    project.unwrap().update([next], &Progress::new()).unwrap().project
}

fn saved_project(project: &crate::Project) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    project.save(folder.path().join("saved")).unwrap();
    std::fs::read(folder.path().join("saved")).unwrap()
}

#[test]
fn rows_are_saved_without_their_private_columns() {
    for count in [None, Some("n")] {
        let project = with_rows(count);
        let bytes = saved_project(&project);
        let opened = unpack(&bytes).unwrap();
        let ahead = [project.report.ahead.as_ref(), opened.report.ahead.as_ref()].map(Option::unwrap);
        for [before, after] in [[&project.fit.log.rows, &opened.fit.log.rows], ahead] {
            let mut expected = before.clone();
            assert_eq!(expected.columns.pop().unwrap().name, "mail");
            assert!(*after == expected && after.columns[2].name == "desk");
        }
        let records = rmp_serde::to_vec_named(&blocks::unpack(&bytes[20..]).unwrap()).unwrap();
        let records = String::from_utf8_lossy(&records);
        assert!(records.contains("n229") && !records.contains("secret"));
    }
}
