//! Files past the limits, and reading that is cancelled.

use super::*;
use crate::import::limits::{MAX_BLANK_RUN, MAX_COLUMNS, MAX_ENTITIES, MAX_FIELD_BYTES, MAX_ROW_BYTES};
use crate::import::templates::MAX_TEMPLATES;

#[test]
fn long_fields_and_endless_lines_are_refused() {
    let with_field = |length| format!("time,kind\n2024-03-02,a\n2024-03-03,{}\n", "x".repeat(length));
    assert_eq!(import(with_field(MAX_FIELD_BYTES), "").log.event_count(), 2);
    refusal(with_field(MAX_FIELD_BYTES + 1), "", &["Line 3", "limit of 1 MB"]);
    refusal("x".repeat(3 * MAX_ROW_BYTES), "", &["Line 1", "limit"]);
    refusal("x,".repeat(MAX_COLUMNS + 1), "", &["Line 1", "16,384 columns"]);
    refusal("time,kind\n".to_string() + &"\n".repeat(MAX_BLANK_RUN as usize + 1), "", &["line 2", "blank lines"]);
}

#[test]
fn quotes_that_never_balance_are_refused() {
    refusal(
        lines("time,kind,place", 1000, |row| format!("{},{}\",\"b", minute(row), "a".repeat(500))),
        "--delimiter ,",
        &["never closes"],
    );
}

#[test]
fn an_archive_that_unpacks_without_end_is_refused() {
    let member = gzip(format!("2024-03-02,{}\n", "x".repeat(1000)).repeat(1000).as_bytes());
    let bomb = [gzip(b"time,kind\n"), member.repeat(2000)].concat();
    refusal(bomb, "--time time --modes kind", &["unpacks to over 200 times"]);
}

#[test]
fn too_many_modes_or_entities_are_refused() {
    refusal("t,a,b,c,d,e,f,g,h,i\n1,1,1,1,1,1,1,1,1,1\n", "--modes a,b,c,d,e,f,g,h,i", &["limit is 8"]);
    let users = lines("time,user", MAX_ENTITIES + 1, |row| format!("{row},u{row}"));
    refusal(users, "--time time --modes user", &["\"user\" is past the limit of 2,000,000"]);
}

#[test]
fn every_event_keeps_its_labels_when_there_are_many() {
    let labels = |row: usize| format!("user {} × kind {}", row * row % 50_021, row % 7);
    let file = lines("time,user,kind", 150_000, |row| format!("{row},{}", labels(row).replace(" × ", ",")));
    let log = import(file, "--time time --modes user,kind").log;
    assert_eq!(log.event_count(), 150_000);
    (0..150_000).for_each(|event| assert_eq!(log.entry_name(log.entities(event)), labels(event)));
}

#[test]
fn progress_rises_and_cancelling_stops_the_pass() {
    let source = memory(lines("time,kind", 100_000, |row| format!("{row},kind number {}", row % 3)));
    let (options, progress) = (ReadOptions::default(), Progress::default());
    read(&source, &options, &progress).unwrap();
    assert_eq!(progress.fraction(), 1.0);

    let parts = Parts::of(&source, &progress).unwrap();
    let mut table = Joined::open(&parts, TableRules::default(), &progress).unwrap();
    let mut rows = 0;
    let outcome = table.scan(0, Some(&[0]), &|share| progress.report(share), &progress, |_| {
        rows += 1;
        progress.cancel();
        Ok(std::ops::ControlFlow::Continue(()))
    });
    assert!(outcome.unwrap_err().is_cancelled());
    assert!(rows < 100_000 && progress.fraction() > 0.0 && progress.fraction() < 1.0);
    assert!(read(&source, &options, &progress).unwrap_err().is_cancelled());
}

#[test]
fn nesting_and_counts_have_limits() {
    let nested =
        |depth: usize| format!("{{\"time\":\"2024-03-02\",\"a\":{}1{}}}\n", "{\"a\":".repeat(depth), "}".repeat(depth));
    assert_eq!(import(nested(60), "").log.event_count(), 1);
    refusal(nested(100_000), "", &["Line 1", "64 levels"]);
    let packed = |depth| (0..depth).fold(case("clean.csv"), |bytes, _| gzip(&bytes));
    assert_eq!(import(packed(4), "").log.event_count(), 60);
    refusal(packed(12), "", &["limit of 8 archives"]);
    refusal(format!("{{\"time\":\"{}\"}}\n", "x".repeat(3 * MAX_ROW_BYTES)), "", &["Line 1", "limit"]);
    refusal("time,kind,n\n2024-03-02,a,1e16\n", "--count n", &["\"1e16\" on line 2"]);
}

#[test]
fn a_thousand_columns_are_read_and_those_that_are_left_out_can_be_named() {
    let header = (0..1000).fold("time".to_owned(), |header, column| format!("{header},c{column}"));
    let row =
        |row: usize| (0..1000).fold(minute(row), |line, column| format!("{line},v{}", (row * row + column * row) % 13));
    let file = lines(&header, 200, row);
    let wide = import(&file, "");
    assert_eq!((wide.log.event_count(), wide.log.rows.others().len()), (200, 100));
    assert!(
        wide.report.notes.iter().filter_map(|note| note.remedy()?.settings().next()).any(|it| it.0 == Setting::Keep)
    );
    assert_eq!(import(&file, "--keep c999").log.kept.columns[0].name, "c999");
}

#[test]
fn messages_that_all_differ_get_a_bounded_number_of_templates() {
    let word =
        |number: usize| String::from_iter((0..5).map(|at| char::from(b'a' + (number / 26usize.pow(at) % 26) as u8)));
    let rows = MAX_TEMPLATES + 2000;
    let message = |row: usize| [7919, 104_729, 1_299_709].map(|step| word(row * step)).join(" ");
    let file = lines("time,level,message", rows, |row| format!("{row},l{},{}", row % 3, message(row)));
    assert_eq!(import(&file, "").options.modes, ["level"]);
    let log = import(&file, "--templates message --modes template").log;
    assert_eq!((log.event_count(), log.modes[0].labels.len()), (rows, MAX_TEMPLATES + 1));
}

#[test]
fn repeats_past_the_limit_are_refused_before_they_are_held() {
    let repeated = |times: u32| format!("Mar  2 16:57:00 north sshd[7]: message repeated {times} times: [ refused]\n");
    refusal(repeated(60_000_000).repeat(3), "--year 2024", &["line 1", "limit of 10,000,000"]);
    assert_eq!(import(repeated(600).repeat(3), "--year 2024").log.event_count(), 1800);
}
