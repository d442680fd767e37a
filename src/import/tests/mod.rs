//! Whole files, read as the command line reads them.

mod archives;
mod binary;
mod builder;
mod columns;
mod formats;
mod fuzz;
mod guesses;
mod in_memory;
mod kinds;
mod limits;
mod parts;
mod reports;
mod round_trip;
mod server_logs;
mod tables;
mod templates;
mod times;
mod years;

use std::path::{Path, PathBuf};

use clap::Parser;
use serde_json::{Value, json};

use super::*;
use crate::message::{Face, Setting};

fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/import-cases")
}

fn options<T: AsRef<str>>(args: &[T]) -> ReadOptions {
    #[derive(Parser)]
    struct Call {
        #[command(flatten)]
        options: ReadOptions,
    }
    Call::try_parse_from(["inspect"].into_iter().chain(args.iter().map(T::as_ref))).unwrap().options
}

#[test]
fn every_import_case_gives_what_is_expected() {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(cases_folder().join("expected.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 63);
    let reference = &cases[0]["expect"];
    for case in &cases {
        let file = case["file"].as_str().unwrap();
        let options = options(&serde_json::from_value::<Vec<String>>(case["args"].clone()).unwrap());
        let source = Source::Path(cases_folder().join(file));
        let expected = &case["expect"];
        match (read(&source, &options, &Progress::default()), expected["error"].as_array()) {
            (Ok(import), words) if words.is_none() || expected["or_same_as"] == cases[0]["file"] => {
                check_case(&import, if words.is_none() { expected } else { reference }, file);
                let shown = preview(&source, &options, &Progress::default()).unwrap();
                assert_eq!((shown.time, shown.modes), (import.options.time, import.options.modes), "{file}");
            }
            (Err(failure), Some(words)) => {
                let message = failure.worded(Face::CommandLine).to_lowercase();
                assert!(message.starts_with(file), "{message}");
                assert!(words.iter().all(|word| message[file.len()..].contains(word.as_str().unwrap())), "{message}");
            }
            (outcome, _) => panic!("{file} gave {:?}", outcome.map(|import| import.report)),
        }
    }
}

#[track_caller]
fn check_case(import: &Import, expected: &Value, file: &str) {
    import.check_account();
    let mut found = import.report.json(&import.log);
    found["entities"] = found["modes"].as_array().unwrap().iter().map(|mode| mode["entity_count"].clone()).collect();
    for (key, value) in expected.as_object().unwrap() {
        match key.as_str() {
            "notes" => assert!(value.as_array().unwrap().iter().all(|words| import.notes(words.as_str().unwrap()))),
            _ => assert_eq!(&found[key], value, "{key} of {file}"),
        }
    }
    let is_header = |skipped: &&Skipped| skipped.reason.contains("header");
    let lost: usize =
        import.report.skipped.iter().filter(|skipped| !is_header(skipped)).map(|skipped| skipped.count).sum();
    assert_eq!(json!(lost), *expected.get("rows_skipped").unwrap_or(&json!(0)), "{file}");
}

fn memory(bytes: impl AsRef<[u8]>) -> Source {
    Source::Memory { name: "log.csv".into(), bytes: bytes.as_ref().into() }
}

/// Reads a file with the arguments of a command line.
fn try_import(bytes: impl AsRef<[u8]>, args: &str) -> Result<Import> {
    read(&memory(bytes), &options(&shlex::split(args).unwrap()), &Progress::default())
}

#[track_caller]
fn import(bytes: impl AsRef<[u8]>, args: &str) -> Import {
    let import = try_import(bytes, args).unwrap();
    import.check_account();
    import
}

/// Checks that a file is refused with all of `words`, and gives the setting that its remedy names first.
#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>, args: &str, words: &[&str]) -> Option<Setting> {
    let failure = try_import(bytes, args).map(|import| import.report).unwrap_err();
    let message = failure.worded(Face::CommandLine);
    assert!(message.starts_with("log.csv") && words.iter().all(|word| message.contains(word)), "{message}");
    Some(failure.remedy()?.settings().next()?.0)
}

fn case(file: &str) -> Vec<u8> {
    std::fs::read(cases_folder().join(file)).unwrap()
}

/// A header, and a line for each number below `rows`.
fn lines(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, number| text + &row(number) + "\n")
}

/// Times in order, seven minutes apart.
fn minute(number: usize) -> String {
    crate::events::Clock::Calendar.iso(1_709_251_200.0 + 420.0 * number as f64)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    std::io::copy(&mut flate2::read::GzEncoder::new(bytes, flate2::Compression::default()), &mut packed).unwrap();
    packed
}

fn look(bytes: impl AsRef<[u8]>, args: &str) -> Preview {
    preview(&memory(bytes), &options(&shlex::split(args).unwrap()), &Progress::default()).unwrap()
}

impl Import {
    /// The rows are counted as they come, apart from what becomes of them, so one that is lost shows here.
    #[track_caller]
    fn check_account(&self) {
        let Self { log, report, .. } = self;
        let rows: std::collections::HashSet<_> =
            (0..log.rows.len()).filter(|&row| log.rows.count(row) > 0.0).map(|row| log.rows.place(row)).collect();
        assert_eq!(report.rows_read, rows.len() + report.rows_filtered + report.rows_skipped(), "{report:?}");
    }

    fn times(&self) -> Vec<String> {
        self.log.times.iter().map(|&time| self.log.clock.iso(time)).collect()
    }

    fn entries(&self) -> Vec<String> {
        (0..self.log.event_count()).map(|event| self.log.entry_name(self.log.entities(event))).collect()
    }

    fn skips(&self) -> Vec<String> {
        self.report.skipped.iter().map(ToString::to_string).collect()
    }

    fn notes(&self, words: &str) -> bool {
        self.report.worded_notes().iter().any(|note| note.contains(words))
    }
}
