//! Times the templates of a million messages that all differ: `cargo bench --bench templates`.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use eventlens::{Dataset, Progress, ReadOptions};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

const MESSAGES: usize = 1_000_000;
const FORMATS: usize = 200;

fn main() {
    let random = &mut Random::seed_from_u64(1);
    let formats: Vec<[String; 2]> = (0..FORMATS).map(|_| [words(random, 4), words(random, 3)]).collect();
    let filled = |row: usize, first: String, second: String| {
        let [start, middle] = &formats[row % FORMATS];
        format!("{start} {first} {middle} {second}")
    };
    println!("| The messages differ in | Reading without templates | With them |\n|---|---|---|");
    time("numbers", |row| filled(row, row.to_string(), format!("10.0.0.{}", row % 250)));
    time("names", |row| filled(row, words(random, 1), words(random, 1)));
    time("every word", |_| words(random, 9));
}

fn words(random: &mut Random, count: usize) -> String {
    let mut word = || (0..7).map(|_| random.random_range('g'..='z')).collect::<String>();
    (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
}

fn time(name: &str, mut message: impl FnMut(usize) -> String) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut out = BufWriter::new(log.as_file());
    writeln!(out, "time,host,message").unwrap();
    (0..MESSAGES).for_each(|row| writeln!(out, "{},h{},{}", 1_709_251_200 + row, row % 7, message(row)).unwrap());
    out.flush().unwrap();
    println!("| {name} | {:.2} s | {:.2} s |", seconds(log.path(), "none"), seconds(log.path(), "message"));
}

fn seconds(log: &Path, templates: &str) -> f64 {
    let mut options = ReadOptions::default();
    options.modes = vec!["host".into()];
    options.templates = Some(templates.into());
    let started = Instant::now();
    Dataset::read(log, &options, &Progress::new()).unwrap();
    started.elapsed().as_secs_f64()
}
