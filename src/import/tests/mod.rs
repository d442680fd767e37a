//! Whole files, read as the command line reads them.

use std::path::{Path, PathBuf};

use clap::Parser;
use serde_json::{Value, json};

use super::*;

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
    assert!(!cases.is_empty());
    for case in cases {
        let file = case["file"].as_str().unwrap();
        let args: Vec<String> = serde_json::from_value(case["args"].clone()).unwrap();
        let (source, expected) = (Source::Path(cases_folder().join(file)), &case["expect"]);
        match (read(&source, &options(&args), &Progress::default()), expected["error"].as_array()) {
            (Ok(import), None) => {
                let mut found = import.report.json(&import.log);
                found["entities"] =
                    found["modes"].as_array().unwrap().iter().map(|mode| mode["entity_count"].clone()).collect();
                for (key, value) in expected.as_object().unwrap() {
                    assert_eq!(&found[key], value, "{key} of {file}");
                }
                assert_eq!(found["rows_skipped"], *expected.get("rows_skipped").unwrap_or(&json!(0)), "{file}");
                let shown = preview(&source, &options(&args)).unwrap();
                assert_eq!((shown.time, shown.modes), (import.options.time, import.options.modes), "{file}");
            }
            (Err(failure), Some(words)) => {
                let message = failure.error.to_string().to_lowercase();
                assert!(message.starts_with(file), "{message}");
                assert!(words.iter().all(|word| message[file.len()..].contains(word.as_str().unwrap())), "{message}");
            }
            (outcome, _) => panic!("{file} gave {:?}", outcome.map(|import| import.report)),
        }
    }
}
