//! Random logs, written in random dialects, must be read back exactly.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::*;
use crate::events::Clock;

const LABELS: [&str; 12] = [
    "Fall",
    "Crash, minor",
    "a;b",
    "x|y",
    "5\" pipe",
    "Côte Verte",
    "東京",
    "007",
    "7",
    "None",
    "two\nlines",
    "tab\tbed",
];

/// The header and the pattern of each column of a time.
const NOTATIONS: [&[(&str, &str)]; 13] = [
    &[("time", "%Y-%m-%dT%H:%M:%S")],
    &[("time", "%Y-%m-%d %H:%M:%S.000+00:00")],
    &[("time", "%Y/%m/%d %H:%M:%S")],
    &[("time", "%m/%d/%Y %I:%M:%S %p")],
    &[("time", "%-m/%-d/%y %-H:%M:%S")],
    &[("time", "%d.%m.%Y %H:%M:%S")],
    &[("time", "%-d %b %Y %H:%M:%S")],
    &[("time", "%A, %B %-d, %Y %-I:%M:%S %P")],
    &[("time", "%Y%m%d%H%M%S")],
    &[("time", "%s")],
    &[("time", "%s000")],
    &[("date", "%d/%m/%Y"), ("time", "%H:%M:%S")],
    &[("date", "%Y%m%d"), ("time", "%-H%M%S")],
];

/// A file, and its events in order.
pub fn random_log(random: &mut Xoshiro256PlusPlus) -> (Vec<u8>, Vec<(f64, String)>) {
    let notation = *NOTATIONS.choose(random).unwrap();
    let delimiter = *[",", ";", "\t", "|", " ", ", "].choose(random).unwrap();
    let line_end = *["\n", "\r\n", "\r"].choose(random).unwrap();
    let (quote_all, time_last) = (random.random_bool(0.2), random.random_bool(0.3));
    let has_header = notation.len() > 1 || random.random_bool(0.8);
    let line = |mut time: Vec<String>, labels: [&str; 2]| {
        time.extend(labels.map(String::from));
        time.rotate_right(if time_last { 2 } else { 0 });
        let needs_quotes = |cell: &str| quote_all || cell.contains(['"', '\n']) || cell.contains(&delimiter[..1]);
        let field =
            |cell: String| if needs_quotes(&cell) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell };
        time.into_iter().map(field).collect::<Vec<_>>().join(delimiter)
    };

    let mut second = random.random_range(1_000_000_000..1_700_000_000);
    let (mut events, mut rows) = (Vec::new(), Vec::new());
    for _ in 0..random.random_range(60..120) {
        second += random.random_range(1..200_000);
        let instant = jiff::Timestamp::from_second(second).unwrap();
        let labels = [*LABELS.choose(random).unwrap(), *LABELS.choose(random).unwrap()];
        rows.push(line(notation.iter().map(|(_, pattern)| instant.strftime(pattern).to_string()).collect(), labels));
        events.push((second as f64, labels.join(" × ")));
    }
    rows.extend(vec![String::new(); random.random_range(0..3)]);
    rows.shuffle(random);
    if has_header {
        rows.insert(0, line(notation.iter().map(|(name, _)| name.to_string()).collect(), ["kind", "place"]));
        if random.random_bool(0.3) {
            rows.insert(0, "Calls for service, all units".into());
            rows.push("Source: dispatch".into());
        }
    }
    let text = rows.join(line_end) + if random.random_bool(0.8) { line_end } else { "" };
    let bytes = match random.random_range(0..5) {
        0 => format!("\u{FEFF}{text}").into_bytes(),
        1 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => gzip(text.as_bytes()),
        _ => text.into_bytes(),
    };
    (bytes, events)
}

#[test]
fn tables_survive_every_dialect_and_time_format() {
    for seed in 0..fuzz::rounds(500) {
        let (bytes, events) = random_log(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let start = bytes[..200].escape_ascii();
        let import = try_import(&bytes, "").unwrap_or_else(|failure| panic!("seed {seed}: {}\n{start}", failure));
        let found: Vec<_> = import.log.times.iter().copied().zip(import.entries()).collect();
        let as_written = found == events && import.log.clock == Clock::Calendar && import.skips().is_empty();
        assert!(as_written, "seed {seed}: {:?}\n{start}", import.report);
    }
}
