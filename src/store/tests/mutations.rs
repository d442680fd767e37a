//! Files that are well formed and wrong: each must be refused, or answer every question.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use flate2::{Compression, write::DeflateEncoder};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rmpv::Value;

use super::*;
use crate::Project;
use crate::math::random::Rng;

/// A file's records, with their long lists in place.
fn decoded(bytes: &[u8]) -> Value {
    match bytes[MAGIC.len()] {
        1 => rmpv::decode::read_value(&mut BufReader::new(DeflateDecoder::new(&bytes[20..]))),
        2 => rmpv::decode::read_value(
            &mut &rmp_serde::to_vec_named(&blocks::unpack_v2(&bytes[20..]).unwrap()).unwrap()[..],
        ),
        _ => {
            rmpv::decode::read_value(&mut &rmp_serde::to_vec_named(&blocks::unpack(&bytes[20..]).unwrap()).unwrap()[..])
        }
    }
    .unwrap()
}

fn encoded(version: u32, records: &Value) -> Vec<u8> {
    let mut plain = Vec::new();
    rmpv::encode::write_value(&mut plain, records).unwrap();
    framed_plain(version, &plain)
}

fn framed_plain(version: u32, plain: &[u8]) -> Vec<u8> {
    if version > 1 {
        return framed(version, vec![blocks::with_length(&zstd::bulk::compress(plain, 1).unwrap())]).concat();
    }
    let mut packed = DeflateEncoder::new(Vec::new(), Compression::none());
    packed.write_all(plain).unwrap();
    framed(version, vec![packed.finish().unwrap()]).concat()
}

/// The way to each field and list, and to one item of each list.
fn places(value: &Value, here: &mut Vec<usize>, found: &mut Vec<Vec<usize>>, rng: &mut Rng) {
    let inner: Vec<(usize, &Value)> = match value {
        Value::Map(fields) => fields.iter().map(|field| &field.1).enumerate().collect(),
        Value::Array(items) if items.first().is_some_and(Value::is_map) => items.iter().enumerate().collect(),
        Value::Array(items) if !items.is_empty() => {
            let place = rng.random_range(0..items.len());
            vec![(place, &items[place])]
        }
        _ => Vec::new(),
    };
    for (place, value) in inner {
        here.push(place);
        found.push(here.clone());
        places(value, here, found, rng);
        here.pop();
    }
}

/// Changes one field, and says how.
fn mutate(records: &mut Value, rng: &mut Rng) -> String {
    let mut found = Vec::new();
    places(records, &mut Vec::new(), &mut found, rng);
    let mut path = String::new();
    let value = found.choose(rng).unwrap().iter().fold(records, |value, &place| match value {
        Value::Map(fields) => {
            path += &format!("/{}", fields[place].0.as_str().unwrap());
            &mut fields[place].1
        }
        Value::Array(items) => {
            path += &format!("/{place}");
            &mut items[place]
        }
        _ => unreachable!(),
    });
    let mut number = |old: f64| {
        let extremes = [0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e-300, 1e-30, 1e12, 1e100, -1e100, 1e300];
        *[&extremes[..], &[-old, old * 50.0, old + 700.0, old - 700.0, old * 1e6]].concat().choose(rng).unwrap()
    };
    match value {
        Value::F64(old) => *old = number(*old),
        Value::F32(old) => *old = number((*old).into()) as f32,
        Value::Integer(old) => {
            let old = old.as_u64().unwrap();
            let choices = [0, 1, old + 1, old.saturating_sub(1), 2 * old, 255, u32::MAX.into(), 1 << 40, u64::MAX];
            *value = (*choices.choose(rng).unwrap()).into();
        }
        Value::Boolean(old) => *old = !*old,
        Value::String(_) => {
            let choices = ["", "kind", "Unitless", "Elapsed", "Paper", "ByPeriod", "rfp-hp", "cpt-ptf", "extended"];
            *value = (*choices.choose(rng).unwrap()).into();
        }
        Value::Array(items) => {
            match rng.random_range(0..4) {
                0 => items.clear(),
                1 => drop(items.pop()),
                2 => items.extend(items.last().cloned()),
                _ => items.reverse(),
            }
            return format!("{path} has {} items", items.len());
        }
        Value::Nil => *value = 3.into(),
        _ => *value = Value::Nil,
    }
    format!("{path} = {value}")
}

/// An error is an answer too.
fn ask_everything(mut project: Project, rng: &mut Rng) {
    _ = (project.to_string(), project.summary(), project.dataset().to_string(), project.command_line());
    let mode = &project.fit.log.modes[0];
    let one = project.query().only(&mode.name, [&mode.labels[0]]);
    if let Ok(query) = if rng.random() { one } else { Ok(project.query()) } {
        _ = (query.timeline(.., 8), query.findings(), query.forecast(4.0 * crate::text::DAY));
        _ = query.events(..).write(crate::Format::Csv, std::io::sink());
    }
    for clusters in project.clusters.iter_mut().flatten() {
        (0..=16).for_each(|k| clusters.choose_k(k));
    }
    _ = project.summary();
}

fn survive(rounds: std::ops::Range<usize>, ask: impl Fn(Project, &mut Rng)) {
    let both_formats = |path: &PathBuf| {
        let bytes = std::fs::read(path).unwrap();
        [(bytes[MAGIC.len()].into(), decoded(&bytes)), (VERSION, decoded(&saved(&open(path).unwrap())))]
    };
    let fresh = [None, Some("n")].map(|count| (VERSION, decoded(&saved_project(&with_rows(count)))));
    let files: Vec<(u32, Value)> = released().iter().flat_map(both_formats).chain(fresh).collect();
    let mut answered = 0;
    let mut panics = Vec::new();
    for round in rounds.clone() {
        let mut rng = Seed::new(1).at(round).rng();
        let (version, mut records) = files[round % files.len()].clone();
        let change = mutate(&mut records, &mut rng);
        let bytes = encoded(version, &records);
        eprintln!("{round}: {change}");
        match catch_unwind(AssertUnwindSafe(|| unpack(&bytes).map(|contents| ask(contents.into(), &mut rng)))) {
            Ok(opened) => answered += usize::from(opened.is_ok()),
            Err(_) => panics.push(format!("{round}: {change}")),
        }
    }
    assert!(panics.is_empty(), "{}", panics.join("\n"));
    assert!((rounds.len() / 10..rounds.len() * 9 / 10).contains(&answered), "{answered} were not refused");
}

#[test]
fn a_mutated_file_is_refused_or_answers() {
    survive(0..200, ask_everything);
}

#[test]
#[ignore = "takes minutes"]
fn many_mutated_files_are_refused_or_answer_export_and_train() {
    survive(200..4000, |project, rng| {
        if rng.random_ratio(1, 10) {
            _ = project.export_to(tempfile::tempdir().unwrap());
        }
        if rng.random_ratio(1, 10) && project.settings().epochs.is_some_and(|epochs| epochs < 10) {
            _ = project.train_further(&Progress::new());
        }
        ask_everything(project, rng);
    });
}

#[test]
fn a_length_that_is_only_claimed_is_refused() {
    // `{"log": {FIELD: …`, and then the head of a list or a string of 2³² − 1 items.
    for rest in [&b"\xa5times\xdd"[..], b"\xa5clock\xdb", b"\xa5other\xc6"] {
        let plain = [b"\x81\xa3log\x81", rest, &[0xff; 4]].concat();
        assert!(matches!(unpack(&framed_plain(VERSION, &plain)), Err(Refusal::Damaged(_))));
    }
}
