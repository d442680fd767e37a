//! Holds the program to what earlier releases stored. An answer may gain keys, and nothing else.
//!
//! `released/COMMIT/` has projects that a release saved, with what that release read out of them. They hold for ever.
//! What is worked out afresh on opening may improve, and is not recorded. Only a release's own build may record:
//!
//!     RECORD=1 PROGRAM=path/to/eventlens cargo test --test released

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// Of a longer list, only so many items and the length are recorded.
const LONGEST_LIST: usize = 9;
const TOLERANCE: f64 = 1e-6;

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// A folder to work in, and the answers that were given there.
struct Desk {
    folder: TempDir,
    answers: Vec<(String, Value)>,
}

impl Desk {
    fn with(file: &str, name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(data(file), folder.path().join(name)).unwrap();
        Self { folder, answers: Vec::new() }
    }

    fn run(&self, line: &str) -> Vec<u8> {
        let program = std::env::var_os("PROGRAM").unwrap_or_else(|| env!("CARGO_BIN_EXE_eventlens").into());
        let output = Command::new(program).args(line.split(' ')).current_dir(&self.folder).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 3)), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_slice(&self.run(&format!("{line} --json"))).unwrap()
    }

    fn ask(&mut self, line: &str) {
        self.answers.push((line.into(), self.json(line)));
    }

    fn keep_file(&mut self, name: &str) {
        self.answers.push((name.into(), columns(&std::fs::read(self.folder.path().join(name)).unwrap())));
    }

    /// Asks about `saved.eventlens`, in which `entry` is a `MODE=LABEL`.
    fn question(&mut self, entry: &str) {
        let line = format!("timeline saved.eventlens --points 6 --entry {entry}");
        self.answers.push((line.clone(), columns(&self.run(&line))));
        for command in ["explain", "changes", "check --last 1d", "forecast --horizon 1d"] {
            self.json(&format!("{command} saved.eventlens"));
        }
    }

    fn export(&mut self) {
        self.run("export saved.eventlens out");
        ["out/factors.csv", "out/entries.csv", "out/training.csv"].into_iter().for_each(|name| self.keep_file(name));
    }

    /// Compares the answers with a recording, which has a line for each.
    fn hold_to(self, recording: &str) {
        let answers = self.answers.into_iter().map(|(question, answer)| (question, abridged(answer)));
        if std::env::var_os("RECORD").is_some() && std::env::var_os("PROGRAM").is_some() {
            let lines: String = answers.map(|answer| format!("{}\n", json!(answer))).collect();
            return std::fs::write(data(recording), lines).unwrap();
        }
        let lines = std::fs::read_to_string(data(recording)).unwrap();
        assert_eq!(lines.lines().count(), answers.len());
        let mut found = Vec::new();
        for (line, (question, answer)) in lines.lines().zip(answers) {
            let (recorded_question, mut recorded): (String, Value) = serde_json::from_str(line).unwrap();
            remove_keys(&mut recorded, &AFRESH);
            assert_eq!(question, recorded_question);
            found.extend(differences(&question, &recorded, &answer));
        }
        assert!(found.is_empty(), "{recording}\n{}", found.join("\n"));
    }
}

/// A CSV table as a list for each column.
fn columns(csv: &[u8]) -> Value {
    let mut reader = csv::Reader::from_reader(csv);
    let header = reader.headers().unwrap().clone();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let cell = |text: &str| text.parse().map_or_else(|_| text.into(), Value::Number);
    let column = |place: usize| rows.iter().map(|row| cell(&row[place])).collect::<Value>();
    header.iter().enumerate().map(|(place, name)| (name, column(place))).collect()
}

/// With long lists sampled, and with numbers rounded to nine digits.
fn abridged(value: Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => {
            json!(format!("{:.8e}", number.as_f64().unwrap()).parse::<f64>().unwrap())
        }
        Value::Array(items) if items.len() > LONGEST_LIST => {
            let sample = (0..LONGEST_LIST).map(|place| items[place * (items.len() - 1) / (LONGEST_LIST - 1)].clone());
            json!({ "length": items.len(), "sample": abridged(sample.collect()) })
        }
        Value::Array(items) => items.into_iter().map(abridged).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key, abridged(value))).collect::<Map<_, _>>().into()
        }
        plain => plain,
    }
}

fn differences(question: &str, recorded: &Value, given: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare("", recorded, Some(given), &mut found);
    found.into_iter().map(|line| format!("{question}: {line}")).collect()
}

fn compare(path: &str, recorded: &Value, given: Option<&Value>, found: &mut Vec<String>) {
    let are_close = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * a.abs().max(1e-3);
    match (recorded, given) {
        (Value::Object(fields), Some(Value::Object(given))) => {
            fields.iter().for_each(|(key, value)| compare(&format!("{path}/{key}"), value, given.get(key), found));
        }
        (Value::Array(items), Some(Value::Array(given))) if items.len() == given.len() => {
            for (place, item) in items.iter().enumerate() {
                compare(&format!("{path}/{place}"), item, given.get(place), found);
            }
        }
        (Value::Number(a), Some(Value::Number(b))) if are_close(a.as_f64().unwrap(), b.as_f64().unwrap()) => {}
        (_, Some(given)) if recorded == given => {}
        (_, Some(given)) => found.push(format!("{path} was {recorded}, and is {given}")),
        (_, None) => found.push(format!("{path} is gone")),
    }
}

#[test]
fn a_changed_number_or_a_lost_key_is_a_difference_and_a_new_key_is_none() {
    let recorded = json!({ "rates": [1.0, 2.0], "name": "a" });
    let count = |given: Value| differences("", &recorded, &given).len();
    assert_eq!(count(json!({ "rates": [1.0, 2.000_000_1], "name": "a", "more": 1 })), 0);
    assert_eq!(count(json!({ "rates": [1.0, 2.0001] })), 2);
    assert_eq!(count(json!({ "rates": [1.0], "name": "b" })), 2);
}

const FORMAT_1: [&str; 8] = ["extended", "rfp-hp", "gp-ptf", "cp-ptf", "cpt-ptf", "rank-0", "tied-times", "filtered"];

const FORMAT_2: [&str; 8] =
    ["context", "counts", "cpt-ptf", "extended", "restarts", "rfp-hp", "shared-entities", "updated"];
/// The keys of `show` that are worked out on opening, and so may improve.
const AFRESH: [&str; 6] = ["verdict", "effects", "agrees_with", "position", "picture", "description"];

fn remove_keys(value: &mut Value, keys: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_keys(item, keys)),
        Value::Object(fields) => {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
            fields.values_mut().for_each(|field| remove_keys(field, keys));
        }
        _ => {}
    }
}

/// A released project as it is, and as this build saves it again.
fn as_released_and_saved_anew(name: &str) -> [Desk; 2] {
    let desks = [(); 2].map(|()| Desk::with(&format!("released/{name}.eventlens"), "saved.eventlens"));
    let path = desks[1].folder.path().join("saved.eventlens");
    eventlens::Project::open(&path).unwrap().save(&path).unwrap();
    desks
}

#[test]
fn released_projects_show_what_they_showed() {
    let names = [FORMAT_1.map(|name| format!("706e3d8/{name}")), FORMAT_2.map(|name| format!("5e54054/{name}"))];
    for name in names.as_flattened() {
        for desk in as_released_and_saved_anew(name) {
            for (command, flags) in [("show", ""), ("timeline", " --points 40")] {
                let recorded = std::fs::read(data(&format!("released/{name}.{command}.json"))).unwrap();
                let mut recorded = serde_json::from_slice(&recorded).unwrap();
                remove_keys(&mut recorded, &AFRESH);
                let found = differences(command, &recorded, &desk.json(&format!("{command} saved.eventlens{flags}")));
                assert!(found.is_empty(), "{name}\n{}", found.join("\n"));
            }
        }
    }
}

#[test]
fn released_projects_hold_their_events_and_how_they_were_read() {
    for name in FORMAT_2 {
        for mut desk in as_released_and_saved_anew(&format!("5e54054/{name}")) {
            let events = desk.run("events saved.eventlens");
            desk.answers.push(("events".into(), columns(&events)));
            let project = eventlens::Project::open(desk.folder.path().join("saved.eventlens")).unwrap();
            // That release took rank 2 unasked, so the same fit now takes a flag.
            let call = project.command_line().replace(['"', '\''], "");
            let is_plain = project.settings().model == eventlens::Model::Extended && project.settings().rank == 2;
            assert_eq!(call.contains(" --rank 2"), is_plain && !project.settings().auto_rank);
            let was_auto = project.settings().auto_rank;
            let call = call.replace(" --rank 2", "") + if was_auto { " --rank auto" } else { "" };
            desk.answers.push(("call".into(), call.into()));
            desk.hold_to(&format!("released/5e54054/{name}.answers.jsonl"));
        }
    }
}

#[test]
fn projects_of_format_1_hold_their_models_and_answer_every_question() {
    let others = ["version-1", "version-1-rfp-hp", "version-1-cpt-ptf"].map(|name| (name, "kind=Fall"));
    for (place, (name, entry)) in FORMAT_1.map(|name| (name, "site=s1")).into_iter().chain(others).enumerate() {
        let mut desk = Desk::with(&format!("released/706e3d8/{name}.eventlens"), "saved.eventlens");
        if place >= FORMAT_1.len() {
            desk.ask("show saved.eventlens");
        }
        desk.question(entry);
        // An export draws every figure, so one project of each model must do.
        if place < 5 {
            desk.export();
        }
        desk.hold_to(&format!("released/706e3d8/{name}.answers.jsonl"));
    }
}
