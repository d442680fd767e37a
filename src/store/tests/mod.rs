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
    let body = blocks::pack(&convert::to_file(contents).unwrap(), &convert::long_lists(&contents.fit));
    framed(VERSION, body.unwrap()).concat()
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

#[test]
fn a_log_keeps_its_released_serde_form_and_a_wrong_one_is_refused() {
    let released = serde_json::json!({
        "clock": "Elapsed", "resolution": 1.0, "times": [0.0, 5.0], "lines": [2, 3], "entry": [0, 0],
        "entries": { "modes": 1, "entities": [0] },
        "modes": [{ "name": "kind", "labels": ["a"], "counts": [2] }], "display_order": [0],
    });
    let log: EventLog = serde_json::from_value(released.clone()).unwrap();
    let written = serde_json::to_value(&log).unwrap();
    assert!(released.as_object().unwrap().iter().all(|(key, value)| written[key] == *value));
    let mut wrong = released;
    wrong["entry"][1] = 7.into();
    assert!(serde_json::from_value::<EventLog>(wrong).unwrap_err().to_string().contains("misnumbered"));
}
