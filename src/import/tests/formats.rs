//! JSON, servers' logs and XES.

use super::*;

const XES: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0">
  <global scope="event"><string key="concept:name" value="unnamed"/></global>
  <trace>
    <string key="concept:name" value="Case 1"/>
    <event><string key="concept:name" value="Ask &amp; wait"/><date key="time:timestamp" value="2024-03-02T16:57:00Z"/></event>
    <event><date key="time:timestamp" value="2024-03-03T10:00:00Z"/><string key="concept:name" value="Pay"/></event>
  </trace>
</log>"#;

const RECORDS: [&str; 2] = [
    r#"{"at": "2024-03-02T16:57:00", "user": {"id": 7000000000000000001, "tags": [1]}, "kind": "S\u00fcd \"A\""}"#,
    r#"{"kind": "b", "extra": null, "at": "2024-03-03T10:00:00", "user": {"id": 7000000000000000002}}"#,
];

fn json_shapes() -> [String; 5] {
    let list = RECORDS.join(",");
    [
        RECORDS.join("\n"),
        RECORDS.join("\r\n\r\n") + "\r\n",
        format!("\u{FEFF}[{list}]"),
        format!(r#"{{"count": 2, "page": {{"items": [{list}]}}, "next": null}}"#),
        RECORDS.concat().replace(", ", ",\n  "),
    ]
}

const SYSLOGS: [&str; 3] = [
    "2024-03-02T16:57:00.000000+00:00 gate sshd[12]: Accepted key, for ann",
    "<38>1 2024-03-02T16:57:00Z gate sshd 12 - - Accepted key",
    "<38>Mar  2 16:57:00 gate sshd: Accepted key",
];

const PROGRAMS: [&str; 6] = [
    "2024-03-02 16:57:00,000 - shop - ERROR - Out of stock, again",
    "2024-03-02 16:57:00.000 [main] ERROR shop - Out of stock, again",
    "2024-03-02T16:57:00.000Z  ERROR 12 --- [  main] shop   : Out of stock, again",
    "2024/03/02 17:57:00 +0100 [ERROR] [shop] Out of stock, again",
    "[2024-03-02 16:57:00] ERROR: [shop] Out of stock, again",
    "[Sat Mar 02 16:57:00.000000 2024] [shop:ERROR] [pid 12] Out of stock, again",
];

/// Files for the random tests to damage.
pub fn samples() -> Vec<Vec<u8>> {
    let lines = SYSLOGS.iter().chain(&PROGRAMS).map(|line| format!("{line}\n").repeat(3));
    let texts = json_shapes().into_iter().chain(lines).chain([XES.into()]);
    texts.map(String::into_bytes).chain([parts::tar(&[("a.csv", &kinds::plain())])]).collect()
}

#[test]
fn json_records_are_found_in_any_wrapping() {
    for text in json_shapes() {
        let read = import(&text, "--modes kind,user.id");
        assert_eq!(read.entries(), ["Süd \"A\" × 7000000000000000001", "b × 7000000000000000002"], "{text}");
        assert_eq!(read.times(), ["2024-03-02T16:57:00", "2024-03-03T10:00:00"]);
    }
}

#[test]
fn a_line_that_is_no_record_is_skipped_and_a_late_key_is_found() {
    let text = format!("{}\nTraceback, most recent\n{}\n{}", RECORDS[0], RECORDS[1], &RECORDS[1][..30]);
    let expected = [
        "1 row where the file ends in the middle of the row (line 4)",
        "1 row where the line is not in the format of the others (line 2)",
    ];
    assert_eq!(import(text, "--modes kind").skips(), expected);
    let record =
        |row: usize| format!("{{\"time\":\"{}\"{}}}\n", minute(row), if row < 5500 { "" } else { ",\"unit\":\"u\"" });
    let late = import((0..5600).map(record).collect::<String>(), "--modes unit --blank keep");
    assert_eq!(late.log.modes[0].counts, [5500, 100]);
}

#[test]
fn the_lines_of_servers_are_taken_apart() {
    for line in SYSLOGS {
        let read = import(format!("{line}\n"), "--year 2024 --modes host,program");
        assert_eq!((read.times(), read.entries()), (vec!["2024-03-02T16:57:00".into()], vec!["gate × sshd".into()]));
    }
    let text = "shop.example:443 2001:db8::1 - ann [02/Mar/2024:17:57:00 +0100] \"POST /a b?c=d HTTP/2.0\" 404 -\n\
                shop.example:443 192.0.2.7 - - [02/Mar/2024:18:00:00 +0100] \"-\" 408 0 \"-\" \"-\"\n";
    let read = import(text, "--modes client,method,path,status");
    assert_eq!(read.entries(), ["2001:db8::1 × POST × /a b × 404", "192.0.2.7 × - × - × 408"]);
    assert_eq!(read.times()[0], "2024-03-02T16:57:00");
}

#[test]
fn a_programs_line_has_a_level_and_a_source_and_a_table_of_levels_stays_a_table() {
    for line in PROGRAMS {
        let read = import(format!("{line}\n  at a.b\n  at c.d\n  at e.f\n{line}\n"), "--modes level,source,message");
        assert_eq!(read.entries(), ["ERROR × shop × Out of stock, again"; 2], "{line}");
        assert_eq!((read.times()[0].as_str(), read.report.rows_skipped()), ("2024-03-02T16:57:00", 3), "{line}");
    }
    for (header, row) in
        [("", "%F %T INFO KIND"), ("date time level kind", "%F %T INFO [KIND]"), ("", "%F %T | INFO | [KIND]")]
    {
        assert!(look(kinds::table(header, row), "").columns.iter().all(|column| column.name != "source"), "{row}");
    }
}

#[test]
fn a_web_server_may_start_again_with_other_fields() {
    let text = "#Version: 1.0\n#Fields: date time page status\n2024-03-02 16:57:00 /a 200\n2024-03-02 16:58:00 /b 404\n\
                #Date: 2024-03-03 09:00:00\n#Fields: date time status page\n2024-03-03 10:00:00 500 /a\n";
    assert_eq!(import(text, "--modes page,status").entries(), ["/a × 200", "/b × 404", "/a × 500"]);
    refusal("[[1709398620000, \"a\"], [1709398680000, \"b\"]]", "", &["no list of objects"]);
}

#[test]
fn xes_events_carry_their_trace() {
    assert_eq!(import(XES, "").entries(), ["Ask & wait", "Pay"]);
    assert_eq!(import(XES, "--modes case:concept:name").entries(), ["Case 1"; 2]);
    refusal(&XES[..XES.len() - 20], "", &["cut short"]);
}
