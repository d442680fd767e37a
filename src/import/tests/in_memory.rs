//! Tables in memory, against the files that hold the same.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::{CheckOptions, Dataset, Measure, Time};

/// Microseconds since 1970, in a zone or on the wall clock.
struct Timestamps(Vec<Option<i64>>, Option<&'static str>);

impl Array for Timestamps {
    fn rows(&self) -> usize {
        self.0.len()
    }

    fn value(&self, row: usize) -> crate::Value<'_> {
        self.0[row].map_or(crate::Value::Null, crate::Value::Timestamp)
    }

    fn zone(&self) -> Option<&str> {
        self.1
    }
}

const PLACES: [&str; 5] = ["North", "north ", "South", "Harbour", "Côte"];

struct Made {
    micros: Option<i64>,
    kind: Option<String>,
    place: Option<i64>,
    amount: Option<f64>,
    count: i64,
    message: String,
}

/// Rows in no order around the night on which New York's clocks went back, with a few blanks in every column.
fn made(random: &mut Xoshiro256PlusPlus, rows: usize) -> Vec<Made> {
    let row = |_| {
        let mut is_filled = || !random.random_bool(0.003);
        let filled = [is_filled(), is_filled(), is_filled(), is_filled()];
        Made {
            micros: Some(1_730_500_000_000_000 + 250_000 * random.random_range(0..4000) * 211).filter(|_| filled[0]),
            kind: Some(format!("k{}", random.random_range(0..7))).filter(|_| filled[1]),
            place: Some(random.random_range(0..5)).filter(|_| filled[2]),
            amount: Some(f64::from(random.random_range(-50..900)) / 4.0).filter(|_| filled[3]),
            count: random.random_range(-1..40),
            message: format!("Job {} {}", random.random::<u32>(), ["failed", "is done"].choose(random).unwrap()),
        }
    };
    (0..rows).map(row).collect()
}

fn as_columns(rows: &[Made], zone: Option<&'static str>, batch: usize, message: &str) -> Columns {
    let mut columns = Columns::new(["when", "kind", "place", "amount", "n", message]).unwrap();
    for rows in rows.chunks(batch) {
        let places = Dictionary { keys: Vec::from_iter(rows.iter().map(|row| row.place)), values: PLACES.to_vec() };
        let arrays: Vec<Arc<dyn Array>> = vec![
            Arc::new(Timestamps(rows.iter().map(|row| row.micros).collect(), zone)),
            Arc::new(Vec::from_iter(rows.iter().map(|row| row.kind.clone()))),
            Arc::new(places),
            Arc::new(Vec::from_iter(rows.iter().map(|row| row.amount.unwrap_or(f64::NAN)))),
            Arc::new(Vec::from_iter(rows.iter().map(|row| row.count))),
            Arc::new(Vec::from_iter(rows.iter().map(|row| row.message.clone()))),
        ];
        columns.push(arrays).unwrap();
    }
    columns
}

fn as_csv(rows: &[Made], is_instant: bool, message: &str) -> String {
    lines(&format!("when,kind,place,amount,n,{message}"), rows.len(), |row| {
        let Made { micros, kind, place, amount, count, message } = &rows[row];
        let time =
            micros.map_or(String::new(), |micros| jiff::Timestamp::from_microsecond(micros).unwrap().to_string());
        let time = if is_instant { &time } else { time.trim_end_matches('Z') };
        let (kind, place) = (kind.as_deref().unwrap_or(""), place.map_or("", |place| PLACES[place as usize]));
        format!("{time},{kind},{place},{},{count},{message}", amount.map_or(String::new(), |amount| amount.to_string()))
    })
}

#[test]
fn columns_give_the_rows_that_their_file_gives() {
    const ARGS: [&str; 8] = [
        "",
        "--modes place,kind --keep amount",
        "--blank keep --count n",
        "--where amount>=10 --where kind!=k2 --since 2024-11-02",
        "--modes kind --keep-case --resolution 0",
        "--time when --count n --where n>3",
        "--time-zone Asia/Kolkata",
        "--exclude 2024-11-02T03:00..2024-11-02T09:00 --modes kind --merge kind=k1=k2",
    ];
    for seed in 0..fuzz::rounds(32) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let (rows, args) = (made(random, 900), ARGS[seed as usize % ARGS.len()]);
        let zone = [None, Some("America/New_York")][seed as usize / ARGS.len() % 2];
        let message = ["remark", "message"][seed as usize / ARGS.len() / 2 % 2];
        let columns = as_columns(&rows, zone, random.random_range(1..1000), message);
        let ours = read(&columns.into(), &options(&shlex::split(args).unwrap()), &Progress::new()).unwrap();
        ours.check_account();
        let own_zone =
            zone.filter(|_| !args.contains("zone")).map_or(String::new(), |zone| format!("--time-zone {zone}"));
        let theirs = import(as_csv(&rows, zone.is_some(), message), &format!("{args} {own_zone}"));

        let lines = theirs.log.rows.lines.iter().map(|line| line - 1).collect();
        let expected = Rows { lines, files: ours.log.rows.files.clone(), ..theirs.log.rows.clone() };
        assert!(ours.log.rows == expected, "seed {seed}");
        let account = |import: &Import| {
            let Report { rows_read, rows_filtered, duplicate_rows, .. } = import.report;
            (import.options.clone(), import.log.resolution, [rows_read, rows_filtered, duplicate_rows])
        };
        assert_eq!(account(&ours), account(&theirs), "seed {seed}");
    }
}

#[test]
fn a_dataset_is_read_as_its_file_would_be() {
    let mut rows = made(&mut Xoshiro256PlusPlus::seed_from_u64(1), 3000);
    rows.sort_by_key(|row| row.micros);
    for args in ["--time-zone America/New_York", "--count n --modes kind,template"] {
        let (options, progress) = (options(&shlex::split(args).unwrap()), Progress::new());
        let file = |rows| memory(as_csv(rows, true, "message"));
        let [older, newer] =
            [&rows[..2700], &rows[2500..]].map(|rows| Dataset::read(file(rows), &options, &progress).unwrap());
        let check = |source: Source| older.check([source], None, &CheckOptions::default(), &progress).unwrap();
        let [ours, theirs] = [check((&newer).into()), check(file(&rows[2500..]))];
        assert!(theirs.already_held > 150 && theirs.observed > 250.0);
        assert_eq!(
            (ours.already_held, ours.observed, ours.expected),
            (theirs.already_held, theirs.observed, theirs.expected)
        );

        let again = Dataset::read(&older, &ReadOptions::default(), &progress).unwrap();
        assert_eq!((&again.log.rows.times, again.log.rows.modes()), (&older.log.rows.times, older.log.rows.modes()));
        assert_eq!(again.log.total_events(), older.log.total_events());
        let elsewhere = ReadOptions { time_zone: Some("Asia/Tokyo".into()), ..ReadOptions::default() };
        assert_eq!(Dataset::read(&older, &elsewhere, &progress).unwrap_err().kind(), ErrorKind::InvalidSetting);
    }
}

#[test]
fn a_table_that_is_no_log_is_refused() {
    let kind = |batch: Vec<Arc<dyn Array>>| {
        let mut columns = Columns::new(["a", "b"]).unwrap();
        columns.push(batch).and_then(|()| read_log(columns, &ReadOptions::default())).unwrap_err().kind()
    };
    let texts = |rows: usize| Arc::new(vec!["x"; rows]);
    assert_eq!(Columns::new(["a", "a"]).unwrap_err().kind(), ErrorKind::InvalidSetting);
    assert_eq!(kind(vec![texts(3)]), ErrorKind::InvalidSetting);
    assert_eq!(kind(vec![texts(3), texts(4)]), ErrorKind::InvalidSetting);
    assert_eq!(kind(vec![texts(0), texts(0)]), ErrorKind::TooFewEvents);
    assert_eq!(kind(vec![texts(30), texts(30)]), ErrorKind::NoTimes);
    assert_eq!(kind(vec![Arc::new(Timestamps(vec![Some(0)], Some("Atlantis"))), texts(1)]), ErrorKind::Unsupported);
}

#[test]
fn two_roles_of_one_set_are_paired_however_the_log_is_made() {
    let person = |row: usize, role: usize| format!("person {}", (row * row + role * (1 + row / 7)) % 11);
    let file = import(
        lines("time,sender,receiver", 200, |row| format!("{},{},{}", minute(row), person(row, 0), person(row, 1))),
        "",
    );
    let built = |mut builder: LogBuilder| {
        (0..200).for_each(|row| {
            builder.push(minute(row).parse::<Time>().unwrap(), [person(row, 0), person(row, 1)]).unwrap()
        });
        builder.build().unwrap().same
    };
    assert!(file.log.same.is_some());
    assert_eq!(built(LogBuilder::new(["sender", "receiver"])), file.log.same);
    assert_eq!(built(LogBuilder::new(["sender", "receiver"]).same(["none"])), None);
}

#[test]
fn a_guessed_mode_of_numbers_loses_no_row_to_its_blanks() {
    let grade = |row: usize| (row % 100 != 50).then_some([10, 20, 50][row * row % 7 % 3]);
    let cell = |row| grade(row).map_or(String::new(), |grade: i32| grade.to_string());
    let file = lines("time,kind,grade", 1000, |row| format!("{},k{},{}", minute(row), row % 4, cell(row)));
    let dataset = Dataset::from(import(&file, ""));
    assert_eq!(dataset.options.modes, ["kind", "grade"]);
    let totals = dataset.query().measure(Measure::Sum("grade".into())).totals(&["kind"], ..).unwrap().rows;
    assert_eq!(totals.iter().map(|total| total.events).sum::<f64>(), 1000.0);
    assert_eq!(
        totals.iter().filter_map(|total| total.value).sum::<f64>(),
        f64::from((0..1000).filter_map(grade).sum::<i32>())
    );
    assert_eq!(import(&file, "--blank skip").log.event_count(), 990);
}
