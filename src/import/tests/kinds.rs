//! One log, written with the habits of many programs. Each must give exactly its events.

use jiff::civil::{DateTime, date};

use super::binary::{TOKYO_SCHEMA, Values, archive, parquet, workbook};
use super::*;

const EVENTS: usize = 60;

/// A time, a kind and a place.
type Event = (DateTime, &'static str, &'static str);

fn event(number: usize) -> Event {
    let time = date(2025, 5, 3).at(9, 41, 0, 0)
        + jiff::SignedDuration::from_mins((number * 557 + number * number % 89) as i64);
    (time, ["Leak", "Door", "Smoke", "Noise"][number % 4], ["Quai", "Münster", "Hill"][number % 3])
}

fn unix(time: DateTime) -> i64 {
    crate::events::civil_seconds(time) as i64
}

/// Fills in a `strftime` pattern in which `KIND`, `PLACE`, `UNIX` and `ROW` stand for what they say.
fn row(pattern: &str, number: usize) -> String {
    let (time, kind, place) = event(number);
    let text = time.strftime(pattern).to_string().replace("UNIX", &unix(time).to_string());
    text.replace("KIND", kind).replace("PLACE", place).replace("ROW", &number.to_string())
}

fn rows(pattern: &str, numbers: impl Iterator<Item = usize>) -> String {
    numbers.map(|number| row(pattern, number) + "\n").collect()
}

pub fn table(header: &str, pattern: &str) -> String {
    lines(header, EVENTS, |number| row(pattern, number))
}

pub fn plain() -> String {
    table("time,kind,place", "%F %T,KIND,PLACE")
}

fn with_time(write: impl Fn(DateTime, usize) -> String) -> String {
    lines("time,kind,place", EVENTS, |number| write(event(number).0, number) + &row(",KIND,PLACE", number))
}

fn serial(time: DateTime) -> f64 {
    unix(time) as f64 / 86_400.0 + 25_569.0
}

pub struct Kind {
    name: &'static str,
    pub bytes: Vec<u8>,
    args: &'static str,
}

fn kind(name: &'static str, bytes: impl AsRef<[u8]>, args: &'static str) -> Kind {
    Kind { name, bytes: bytes.as_ref().into(), args }
}

pub fn all() -> Vec<Kind> {
    [notations(), dialects(), containers()].into_iter().flatten().collect()
}

fn notations() -> Vec<Kind> {
    let times = |pattern: &str| table("time,kind,place", &format!("{pattern},KIND,PLACE"));
    let two = |date: &str, clock: &str| table("Date,Time,kind,place", &format!("{date},{clock},KIND,PLACE"));
    let midnight = |number: usize| event(number).0.date().yesterday().unwrap().to_string() + "T15:00:00Z";
    let zoned = lines("Date,Time,kind,place", EVENTS, |number| midnight(number) + &row(",%H:%M,KIND,PLACE", number));
    vec![
        kind("reference", plain(), ""),
        kind("12-hour clock", times("%m/%d/%Y %I:%M:%S %p"), ""),
        kind("unpadded", times("%-m/%-d/%Y %-H:%M"), ""),
        kind("Spanish", times("%d/%m/%Y %I:%M:%S %P").replace("am,", "a.\u{A0}m.,").replace("pm,", "p.\u{A0}m.,"), ""),
        kind("colon before milliseconds", times("%F %T:000"), ""),
        kind("order given", times("%d/%m/%Y %R"), "--date-order dmy"),
        kind("offsets", times("%FT%T+09:00"), "--time-zone written"),
        kind("abbreviation", times("%F %T JST"), "--time-zone Asia/Tokyo"),
        kind("date and time", two("%F", "%R"), ""),
        kind("dummy midnight", two("%m/%d/%Y 12:00:00 AM", "%R"), ""),
        kind("compact digits", two("%Y%m%d", "%-H%M%S"), "--time Date,Time"),
        kind("dotted clock", two("%d.%m.%Y", "%H.%M"), ""),
        kind("midnight in UTC", zoned, "--time-zone Asia/Tokyo"),
        kind("milliseconds", times("UNIX000"), ""),
        kind(
            "seconds, then milliseconds",
            with_time(|time, at| (unix(time) * if at < 35 { 1 } else { 1000 }).to_string()),
            "",
        ),
        kind("ticks", with_time(|time, _| format!("{}0000000", unix(time) + 62_135_596_800)), ""),
        kind("serials", with_time(|time, _| format!("{:.8}", serial(time))), "--time-format excel"),
        kind("PowerShell", times("/Date(UNIX000+0100)/"), ""),
        kind("placeholder", plain() + "1900-01-01 00:00:00,Leak,Hill\n", ""),
    ]
}

fn dialects() -> Vec<Kind> {
    let utf16: Vec<u8> =
        format!("\u{FEFF}{}", plain().replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pasted = format!(
        "time,kind,place\n{}place,time,kind\n{}",
        rows("%F %T,KIND,PLACE", 0..30),
        rows("PLACE,%F %T,KIND", 30..60)
    );
    let cases =
        lines("time,case_no,kind,place", EVENTS, |number| row(&format!("%F %T,C-{},KIND,PLACE", number / 3), number));
    let decoys = table(
        "id,updated,occurred,kind,place,note,flag",
        "9ROW,2025-07-01 08:00:00,%F %T,KIND,PLACE,Seen by us at %T,1",
    );
    let aligned =
        table("time\t\t\tkind\tplace", "%F %T\tKIND\tPLACE").replace("Leak", "Leak\t").replace("Door", "Door\t");
    vec![
        kind("newest first", "time,kind,place\n".to_owned() + &rows("%F %T,KIND,PLACE", (0..EVENTS).rev()), ""),
        kind("semicolons", table("time;kind;place", "%d.%m.%Y %R;KIND;PLACE"), ""),
        kind("code page", encoding_rs::WINDOWS_1252.encode(&plain()).0, "--encoding windows-1252"),
        kind("UTF-16", utf16, ""),
        kind("byte order mark", format!("\u{FEFF}{}", plain()), ""),
        kind("edge list", rows("KIND PLACE UNIX", 0..EVENTS), ""),
        kind("title and footnote", format!("Reports\nAll sites\n\n{}\nSource: the desk\n", plain()), ""),
        kind("spellings", plain().replacen("Leak", " LEAK ", 2), ""),
        kind("decoys", decoys, ""),
        kind("case numbers", cases, ""),
        kind("bad rows", plain() + "soon,Leak,Hill\n2025-05-09 10:00:00,,Hill\n2025-05-09 11:00:00,Le", ""),
        kind(
            "quoted lines",
            table("time,kind,place,note", "%F %T,KIND,PLACE,\"a, b\nc, d, e, f\ng, h, i, j\""),
            "--modes kind,place",
        ),
        kind("backslashes", table("time,note,kind,place", "\"%F %T\",\"a \\\"b\\\", c\",\"KIND\",\"PLACE\""), ""),
        kind("aligned tabs", aligned, ""),
        kind("pasted exports", pasted, ""),
    ]
}

fn containers() -> Vec<Kind> {
    let record = r#"{"ts": "%FT%TZ", "event": {"kind": "KIND"}, "place": "PLACE"}"#;
    let access = r#"PLACE - - [%d/%b/%Y:%T +0000] "GET KIND?r=ROW HTTP/1.1" 200 5ROW "-" "A (\"b\")""#;
    let sheet = lines("date,time,kind,place", EVENTS, |at| {
        format!("@{}", serial(event(at).0).floor()) + &row(",%R,KIND,PLACE", at)
    });
    let by_place =
        (0..3).map(|first| rows("%F %T,KIND,^", (first..EVENTS).step_by(3)).replacen('^', event(first).2, 1));
    let merged = "time,kind,place\n".to_owned() + &by_place.collect::<String>();
    let in_tokyo = |field: &str, per_second: i64, schema| {
        let times = (0..EVENTS).map(|number| (unix(event(number).0) - 9 * 3600) * per_second).collect();
        let labels = ["KIND", "PLACE"].map(|pattern| Values::texts((0..EVENTS).map(|number| row(pattern, number))));
        let columns: Vec<_> = [Values::Integers(times)].into_iter().chain(labels).collect();
        parquet(
            &format!("required {field}; optional binary kind (STRING); optional binary place (STRING);"),
            &columns,
            schema,
        )
    };
    let parts = [
        ("may/1.csv", "time,kind,place\n".to_owned() + &rows("%F %T,KIND,PLACE", 0..25)),
        ("may/2.csv", "place;time;kind\n".to_owned() + &rows("PLACE;%F %T;KIND", 25..EVENTS)),
    ];
    vec![
        kind("gzip", gzip(plain().as_bytes()), ""),
        kind("padded gzip", [gzip(plain().as_bytes()), vec![0; 700]].concat(), ""),
        kind("zstd", zstd::encode_all(plain().as_bytes(), 0).unwrap(), ""),
        kind("download", archive(&[("README.txt", "Hello"), ("__MACOSX/._a.csv", "x"), ("a.csv", &plain())]), ""),
        kind("parts", archive(&parts), ""),
        kind("workbook", workbook(&[("Log", &sheet)]), ""),
        kind("merged cells", workbook(&[("Log", &merged)]), ""),
        kind("hidden sheet", workbook(&[(".Old", &plain().replace("2025", "2019")), ("Log", &plain())]), ""),
        kind("INT96", in_tokyo("int96 time", 1, None), "--time-zone Asia/Tokyo"),
        kind(
            "own zone",
            in_tokyo("int64 time (TIMESTAMP(MICROS,true))", 1_000_000, Some(TOKYO_SCHEMA)),
            "--time-zone written",
        ),
        kind("JSON Lines", rows(record, 0..EVENTS), "--time ts --modes event.kind,place"),
        kind(
            "JSON array",
            format!("[{}]", rows(record, 0..EVENTS).trim().replace('\n', ",\n").replace(", ", ",\n ")),
            "",
        ),
        kind(
            "JSON in a fence",
            format!("```json\n// Calls\n[{}]\n```\n", rows(record, 0..EVENTS).trim().replace('\n', ",")),
            "",
        ),
        kind("JSON Lines with a comma", rows(record, 0..EVENTS).replacen("}\n", "},\n", 2), ""),
        kind("logfmt", rows(r#"ts=%FT%TZ kind=KIND place="PLACE" ok msg="said \"ROW\" a=b""#, 0..EVENTS), ""),
        kind(
            "IIS",
            table("#Version: 1.0\n#Date: 2025-05-03 09:00:00\n#Fields: date time kind place", "%F %T KIND PLACE"),
            "--modes kind,place",
        ),
        kind(
            "Zeek",
            table("#path\tconn\n#fields\tts\tkind\tplace\n#types\ttime\tstring\tstring", "UNIX.000000\tKIND\tPLACE"),
            "--modes kind,place",
        ),
        kind("access log", rows(access, 0..EVENTS), "--modes path,client"),
        kind(
            "syslog",
            rows("%b %e %T PLACE KIND[9ROW]: said ROW, and more", 0..EVENTS),
            "--year 2025 --modes program,host",
        ),
    ]
}

#[track_caller]
pub fn is_the_log(import: &Import, name: &str) {
    let expected: Vec<_> = (0..EVENTS).map(|number| row("%FT%T KIND × PLACE", number)).collect();
    let found: Vec<_> =
        import.times().iter().zip(import.entries()).map(|(time, entry)| format!("{time} {entry}")).collect();
    assert_eq!(found, expected, "{name}: {:?}", import.report.worded_notes());
    import.check_account();
}

#[test]
fn every_kind_of_file_gives_the_same_events() {
    for Kind { name, bytes, args } in all() {
        let import = try_import(&bytes, args).unwrap_or_else(|error| panic!("{name}: {error}"));
        is_the_log(&import, name);
        let skipped =
            [("bad rows", 3), ("placeholder", 1), ("pasted exports", 1)].into_iter().find(|case| case.0 == name);
        assert_eq!(import.report.rows_skipped(), skipped.map_or(0, |case| case.1), "{name}");
    }
}

#[test]
fn the_recipe_of_every_kind_reads_it_again_with_no_guess() {
    for Kind { name, bytes, args } in all() {
        let first = import(&bytes, args);
        let progress = Progress::new();
        let parts = Parts::of(&memory(&bytes), &progress).unwrap();
        let (rows, mut report) =
            follow(&memory(&bytes), &parts, &first.report.recipe, Filters::default(), None, &progress).unwrap();
        assert!(report.notes.iter().all(|note| note.kind() != crate::NoteKind::GuessedColumns), "{name}");
        assert_eq!(report.recipe, first.report.recipe, "{name}");
        let rows = strays::set_aside(rows.unwrap(), &mut report, Filters::default());
        is_the_log(&Import { log: EventLog::of(rows, None).unwrap(), report, ..first }, name);
    }
}

#[test]
fn a_kind_that_cannot_be_told_asks() {
    let bytes = |name| all().into_iter().find(|kind| kind.name == name).unwrap().bytes;
    assert_eq!(refusal(bytes("code page"), "", &["Line 3"]), Some(Setting::Encoding));
    assert_eq!(refusal(bytes("syslog"), "", &["line 1"]), Some(Setting::Year));
    let early_may = "time,kind,place\n".to_owned() + &rows("%d/%m/%Y %R,KIND,PLACE", 0..20);
    assert_eq!(refusal(early_may, "", &["both ways"]), Some(Setting::DateOrder));
    let year_first = table("time,kind,place", "%y/%m/%d %R,KIND,PLACE");
    refusal(&year_first, "", &["--date-order", "--time-format \"%y/%m/%d %H:%M\""]);
    is_the_log(&import(year_first, "--time-format '%y/%m/%d %H:%M'"), "year first");
    refusal("time,kind,place\n", "", &["no events"]);
    assert_eq!(refusal(table("kind,place", "KIND,PLACE"), "", &["hold times"]), Some(Setting::Time));
}

#[test]
fn times_alone_are_one_stream() {
    for pattern in ["%F %T", "UNIX", "%d.%m.%Y %R"] {
        for text in [table("time", pattern), rows(pattern, 0..EVENTS)] {
            let alone = import(text, "");
            assert_eq!((alone.times(), alone.entries()), (import(plain(), "").times(), vec!["all".to_owned(); EVENTS]));
        }
    }
}
