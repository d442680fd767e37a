//! Labels, filters and what the report says.

use super::*;

fn log_of(labels: &[&str]) -> String {
    lines("time,kind", labels.len(), |row| format!("{},{}", minute(row), labels[row]))
}

#[test]
fn spellings_merge_under_the_commonest() {
    let text = log_of(&["CAFÉ", "Cafe\u{301}", " Café\u{A0}", "007", "7", "None", "None."]);
    let merged = import(&text, "");
    assert_eq!(merged.entries(), ["Café", "Café", "Café", "007", "7", "None", "None."]);
    assert!(merged.notes("merged for 1 label, such as \"CAFÉ\" into \"Café\""));
    assert!(merged.notes("\"None.\" and \"None\" differ only in punctuation"));
    assert_eq!(import(&text, "--keep-case").entries()[..3], ["CAFÉ", "Café", "Café"]);
}

#[test]
fn labels_that_differ_in_one_byte_stay_apart() {
    let label = |length: usize, at: usize| (0..length).map(|place| if place == at { 'b' } else { 'a' }).collect();
    let labels: Vec<String> = (1..24).flat_map(|length| (0..=length).map(move |at| label(length, at))).collect();
    let text = log_of(&labels.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(import(text, "--modes kind").entries(), labels);
}

#[test]
fn filters_take_any_value_of_a_column_and_all_columns() {
    let events = |args| import(case("clean.csv"), args).log.event_count();
    assert_eq!(events("--where kind=fall"), 15);
    assert_eq!(events("--where kind=F*"), 30);
    assert_eq!(events("--where kind=Fall --where 'KIND=Crash, minor' --where place=North*"), 10);
    assert_eq!(import(case("clean.csv"), "--where kind=Fall").options.modes, ["place"]);
    refusal(case("clean.csv"), "--where kind=Fal", &["no events", "60 rows", "\"Fall\"", "*"]);
    refusal(case("clean.csv"), "--where kind", &["COL=VALUE"]);
}

#[test]
fn a_range_of_dates_includes_its_last_day() {
    let text = "time,kind\n2024-03-01 23:59,a\n2024-03-02 00:00,b\n2024-03-03 23:59,a\n2024-03-04 00:00,b\n";
    let kept = import(text, "--since 2024-03-02 --until 2024-03-03");
    assert_eq!((kept.log.lines, kept.report.rows_filtered), (vec![3, 4].into(), 2));
    assert_eq!(import("time,kind\n1,a\n2,b\n3,a\n", "--time-unit h --since 2 --until 150m").log.lines, [3]);
    refusal(text, "--since soon", &["--since", "not a date"]);
}

#[test]
fn many_skipped_rows_come_first() {
    let few = import(case("some-bad-rows.csv"), "");
    let expected = [
        "1 row where the time cannot be read (line 10)",
        "1 row where \"kind\" is blank (line 11)",
        "1 row where the file ends in the middle of the row (line 64)",
    ];
    assert_eq!((few.skips(), few.report.alarm()), (expected.map(String::from).to_vec(), None));
    assert_eq!(few.report.time_example, ("2024-03-02 16:57:00".into(), "2 March 2024, 16:57".into()));
    let Import { log, report, .. } = import(log_of(&["a", "", "b", "a"]), "");
    assert!(report.text(&log).starts_with("Warning: 25% of the rows were skipped (1 of 4)"));
    assert_eq!(report.json(&log)["notes"][0], report.alarm().unwrap());
}

#[test]
fn ties_duplicates_outages_and_strays_are_found() {
    let ties = import("time,kind\n1,a\n1,b\n1,a\n2,a\n", "--resolution 0").report;
    assert_eq!((ties.tie_share, ties.duplicate_rows), (0.75, 1));

    let log =
        |step: &dyn Fn(usize) -> usize| lines("time,kind", 2000, |row| format!("{},k{}", minute(step(row)), row % 3));
    assert!(import(log(&|row| row + row / 1000 * 500), "").notes("a gap of 2.4 days"));
    assert!(!import(log(&|row| row + row / 120 * 86), "").notes("gap"), "nights are no outages");
    assert!(import(log(&|row| row) + "2024-01-01T00:00,k1\n", "").notes("before the rest, such as 1 January 2024"));
}

#[test]
fn options_round_trip_through_their_arguments() {
    let line = "--time a,b --modes=-c,d --where e=f* --where g=h --since=-5 --until 9 --time-format %Y \
                --date-order mdy --time-unit min --time-zone=-05:00 --resolution 300 --delimiter tab --encoding gbk \
                --header no --sheet Log --count n --keep x,y --blank keep --year 2024 --keep-case";
    let args = shlex::split(line).unwrap();
    assert_eq!(options(&args).to_args(), args);
    assert!(ReadOptions::default().to_args().is_empty());
}

#[test]
fn dates_years_from_the_rest_are_set_aside_unless_a_bound_asks_for_them() {
    let sound = lines("time,kind", 200, |row| format!("{},k{}", minute(row), row % 3));
    let text =
        sound.clone() + &"1900-01-01T00:00:00,k0\n".repeat(9) + "2014-03-01T09:00:01,old\n2204-03-01T09:00:00,k1\n";
    let cleaned = import(&text, "");
    assert_eq!((cleaned.times(), cleaned.log.resolution), (import(&sound, "").times(), 420.0));
    assert_eq!((cleaned.report.rows_skipped(), cleaned.log.modes[0].labels.len()), (11, 3));
    assert!(cleaned.notes("To keep them, give --since 1900-01-01") && cleaned.notes("--until 2204-03-01"));
    assert_eq!(import(&text, "--since 1900-01-01").log.event_count(), 210);
    let sparse =
        lines("time,kind", 60, |row| format!("{}-06-01,k{}", if row == 0 { 1906 } else { 1950 + row }, row % 3));
    assert_eq!(import(sparse, "").log.event_count(), 60);
}

#[test]
fn filters_compare_numbers() {
    let text = "time,kind,size\n1,a,9\n2,b,10\n3,a,10.0\n4,b,200\n5,a,\n6,b,-1e1\n";
    let kept = |filters: &str| import(text, &format!("--time time --modes kind {filters}")).times().concat();
    assert_eq!(kept("--where size>=10"), "234");
    assert_eq!(kept("--where 'size > 9' --where size<200"), "23");
    assert_eq!(kept("--where size<=9"), "16");
    assert_eq!(kept("--where size!=10"), "1456");
    assert_eq!(kept("--where kind!=A"), "246");
    refusal(text, "--where size>big", &["no number"]);
    refusal(text, "--where weight>1", &["no column \"weight\"", "--where"]);
    assert_eq!(import("time;kind;size\n1;a;1,250\n2;b;3\n", "--where size<2").times(), ["1"]);
    assert_eq!(import("time,kind,age>65\n1,a,yes\n2,b,no\n", "--where age>65=no").times(), ["2"]);
}

#[test]
fn a_bound_is_read_as_a_cell_is() {
    let text = "time,kind\n13/03/2024 10:00 +0100,a\n01/04/2024 10:00 +0200,b\n02/04/2024 10:00 +0200,a\n";
    let kept = |args| import(text, args).log.lines;
    assert_eq!(kept("--since '1 April 2024'"), [3, 4]);
    assert_eq!(kept("--to 01/04/2024"), [2, 3]);
    assert_eq!(kept("--until 2024-03"), [2]);
    assert_eq!(kept("--from 2024-04-01T10:00+02:00 --until 9999-12-31"), [3, 4]);
    assert_eq!(kept("--since 2024-04-01T08:01Z --time-zone Europe/Paris"), [4]);
    assert_eq!(import("time,kind\n1709398620,a\n1709398680,b\n", "--since 1709398680").log.lines, [3]);
    refusal(case("clean.csv"), "--since 02/03/2024", &["--since", "day or its month first"]);
}
