//! Counts, and columns that are kept or come along.

use super::*;
use crate::events::Role;

fn kept(log: &EventLog, column: usize) -> Vec<&str> {
    (0..log.event_count()).map(|event| log.kept.columns[column].text(event)).collect()
}

#[test]
fn a_row_stands_for_as_many_events_as_its_count() {
    let text = "date,kind,count\n2024-03-01,a,2\n2024-03-01,b,0\n2024-03-02,b,3.0\n2024-03-03,a,-1\n2024-03-04,a,1\n";
    let counted = import(text, "--count COUNT");
    assert_eq!(counted.entries().concat(), "aabbba");
    assert_eq!((counted.report.rows_filtered, counted.report.duplicate_rows), (1, 0));
    assert_eq!(counted.skips(), ["1 row where the count is no number of events (line 5)"]);
    assert_eq!(import(text, "--count count --exclude 2024-03-02").report.rows_filtered, 2);
    assert_eq!(refusal(text, "--count kind", &["\"a\" on line 2"]), Some(Setting::Count));

    let daily = kinds::table("time,kind,place,count", "%F %T,KIND,PLACE,3");
    assert_eq!(import(&daily, "--count count").log.event_count(), 180);
    let unnamed = import(&daily, "");
    assert!(unnamed.log.event_count() == 60 && unnamed.notes("give --count count"));
}

#[test]
fn kept_cells_stay_with_their_events() {
    let text = "time,kind,note,size\n2024-03-03,a,Third,3.5\n2024-03-01,b, first ,1\n2024-03-02,c,SECRET,\n2024-03-01,a,FIRST,NA\n";
    let log = import(text, "--keep size,note").log;
    assert_eq!(log.modes.len(), 1);
    assert_eq!(kept(&log, 1), ["FIRST", "first", "SECRET", "Third"]);
    assert_eq!(log.kept.columns[0].numbers(), Some(vec![None, Some(1.0), None, Some(3.5)]));
    let edited = import(text, "--keep note --exclude 2024-03-02 --merge kind=a=z").log;
    assert_eq!(kept(&edited, 0), ["first", "FIRST", "Third"]);
    assert_eq!(edited.kept.columns[0].values.len(), 3);
    assert_eq!(refusal(text, "--keep weight", &["no column \"weight\""]), Some(Setting::Keep));
}

#[test]
fn rows_keep_fractions_and_zeros_and_huge_counts_are_sampled() {
    let small = import("date,kind,n\n2024-03-01,a,0.25\n2024-03-02,b,0.5\n2024-03-03,c,0\n", "--count n").log;
    assert_eq!(small.rows.counts.as_deref(), Some(&[0.25, 0.5, 0.0][..]));
    assert_eq!((small.weight, small.event_count()), (0.25, 3));

    let count = |row: usize| if row.is_multiple_of(2) { 9_999_000 } else { 1000 };
    let huge =
        import(lines("time,kind,n", 1000, |row| format!("{},k{},{}", minute(row), row % 2, count(row))), "--count n")
            .log;
    assert_eq!((huge.rows.len(), huge.total_events(), huge.events_of(0, 1)), (1000, 5_000_000_000, 500_000));
    assert!(huge.event_count() <= 1_000_000);
    // Each small row gives an event with a chance of 1 in 8, so their sum has a deviation of 12%.
    let sampled: Vec<f64> = huge.modes[0].counts.iter().map(|&events| huge.unsampled(events as usize) as f64).collect();
    assert!(
        (sampled[0] / 4_999_500_000.0 - 1.0).abs() < 1e-4 && (sampled[1] / 500_000.0 - 1.0).abs() < 0.4,
        "{sampled:?}"
    );
}

#[test]
fn every_column_comes_along_and_ids_and_free_text_are_private() {
    let row = |row: usize| {
        let scattered = row * 613 % 1000;
        let text = format!("could not reach the host {}", row % 5);
        format!(
            "{},k{},d{},{scattered},{}.5,u{row}@example.org,{},{},{text},",
            minute(row),
            row % 2,
            row % 7,
            row,
            5000 + row,
            4_915_100_000 + scattered
        )
    };
    let text = lines("time,kind,desk,wait,fee,mail,ticket,caller,message,spare", 200, row);
    let named = |args, role| -> Vec<String> {
        let rows = import(&text, args).log.rows;
        rows.columns.iter().filter(|column| column.role == role).map(|column| column.name.clone()).collect()
    };
    assert_eq!(named("--modes kind", Role::Carried), ["desk", "wait", "fee", "template"]);
    assert_eq!(named("--modes kind", Role::Private), ["mail", "ticket", "caller", "message", "spare"]);
    assert_eq!(named("--modes kind --keep mail", Role::Kept), ["mail"]);
    let log = import(&text, "--modes kind").log;
    assert!(log.kept.columns.is_empty() && log.rows.columns[7].text(3) == "could not reach the host 3");

    let head: String = (0..103).map(|column| format!(",c{column}x")).collect();
    let wide = import(
        lines(&format!("time,kind{head}"), 30, |row| format!("{},a{}", minute(row), ",1".repeat(103))),
        "--modes kind",
    );
    assert!(wide.log.rows.others().len() == 100 && wide.notes("\"c100x\""));
}

#[test]
fn a_column_that_is_given_up_still_tells_rows_apart() {
    let mut columns = ["small", "large"].map(|name| labels::Labels::new(name.into(), Role::Private));
    let cell = |row: usize| format!(" id{row}");
    for row in 0..9000 {
        labels::Labels::push_row(&mut columns, [&b"x"[..], cell(row).as_bytes()].into_iter()).unwrap();
        labels::Labels::keep_within(&mut columns, 100_000);
    }
    let hasher = crate::events::CellHasher::new("large");
    let hashes = (0..9000).map(|row| hasher.hash(cell(row).trim())).collect();
    assert_eq!(columns.map(|mut column| column.take_hashes().unwrap()), [None, Some(hashes)]);
}
