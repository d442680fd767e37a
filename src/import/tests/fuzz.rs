//! Damaged files may be refused, but must not cause a panic or an account that does not add up.

use std::panic::catch_unwind;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const SCRAPS: [&str; 36] = [
    "\"",
    "\"\"",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "\0",
    "\u{FEFF}",
    "é",
    "-",
    "+",
    ":",
    ".",
    "/",
    "#",
    "%",
    "0",
    "24",
    "99999999999999999999",
    "1e308",
    "e-400",
    "PM",
    "Z",
    "Mar",
    "9999-12-31",
    "0000",
    "{",
    "}",
    "[",
    "]",
    "\\",
    "<",
    "null",
    " IST",
];
const ARGS: [&str; 26] = [
    "",
    "",
    "",
    "--time 1 --modes 2",
    "--time 1,2 --modes 3",
    "--time 3,2,1",
    "--header no",
    "--header yes --delimiter space",
    "--time-format excel",
    "--time-format unix --time-zone Asia/Tokyo",
    "--time-format '%Y-%m-%d %H:%M:%S'",
    "--time-format %d/%m/%y --time 1",
    "--time-unit d --resolution 0",
    "--date-order mdy --until 2024-03-20",
    "--where 2=F* --keep-case",
    "--templates 2 --modes template",
    "--templates 3 --where template!=x --keep 2",
    "--templates message --year 2024 --modes template",
    "--templates none --year 2024",
    "--encoding shift_jis",
    "--year 2024",
    "--year 2024 --time-zone written --blank keep",
    "--keep 3,1 --where 3!=x",
    "--count 4 --where 4<50",
    "--time-format '%b %d %H:%M:%S %Z' --year 2024",
    "--time-format ticks --since '8 March 2024'",
];

/// `EVENTLENS_FUZZ=100` makes the random tests a hundred times as long.
pub fn rounds(usual: u64) -> u64 {
    usual * std::env::var("EVENTLENS_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

fn damage(bytes: &mut Vec<u8>, random: &mut Xoshiro256PlusPlus) {
    // The first rows decide the most.
    let reach = if random.random_bool(0.5) { bytes.len().min(80) } else { bytes.len() };
    let at = random.random_range(0..=reach);
    let end = bytes.len().min(at + random.random_range(0..12));
    let scrap = SCRAPS.choose(random).unwrap().bytes();
    match random.random_range(0..8) {
        0 => bytes.truncate(at),
        1 => _ = bytes.drain(at..end),
        2 => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte = random.random()),
        3 => _ = bytes.splice(at..at, bytes[at..end].to_vec()),
        4 if at < bytes.len() => {
            let scrap: Vec<u8> = scrap.take(4).collect();
            *bytes = bytes.split(|&byte| byte == bytes[at]).collect::<Vec<_>>().join(&scrap[..]);
        }
        5 => _ = bytes.splice(at..end, scrap),
        _ => _ = bytes.splice(at..at, scrap),
    }
}

#[test]
fn damaged_files_cause_no_panic() {
    let mut paths: Vec<_> = cases_folder().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    let mut files: Vec<_> = paths.iter().map(|path| std::fs::read(path).unwrap()).collect();
    files.push(binary::parquet_file());
    files.extend(kinds::all().into_iter().map(|kind| kind.bytes));
    files.extend(formats::samples());
    let mut accepted = 0;
    for seed in 0..rounds(3000) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut bytes =
            if seed % 5 == 0 { round_trip::random_log(random).0 } else { files.choose(random).unwrap().clone() };
        (0..random.random_range(1..6)).for_each(|_| damage(&mut bytes, random));
        let args = *ARGS.choose(random).unwrap();
        let is_accepted = || match try_import(&bytes, args) {
            Ok(import) => {
                import.check_account();
                let Import { log, report, .. } = import;
                assert!(log.times.is_sorted() && report.text(&log).contains("log.csv"));
                assert!(log.modes.iter().flat_map(|mode| &mode.labels).all(|label| !label.is_empty()));
                true
            }
            Err(failure) => {
                assert!(
                    failure.to_string().starts_with("log.csv") && failure.kind() != ErrorKind::Internal,
                    "{failure}"
                );
                false
            }
        };
        accepted += u64::from(catch_unwind(is_accepted).unwrap_or_else(|_| panic!("seed {seed}, with \"{args}\"")));
    }
    assert!(accepted > rounds(200), "too few files got past the first checks: {accepted}");
}
