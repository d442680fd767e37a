//! Delimiters, quotes, headers and encodings.

use super::*;

fn clean() -> String {
    String::from_utf8(case("clean.csv")).unwrap()
}

#[test]
fn line_numbers_are_true_under_any_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let text =
            "time,kind\n\n2024-03-02,\"two\nlines\"\n \n,\nsoon,a\n2024-03-03,a\n2024-03-04,b\n".replace('\n', end);
        let import = import(text, "");
        assert_eq!(import.log.lines, [3, 8, 9], "{end:?}");
        assert_eq!(import.skips(), ["1 row where the time cannot be read (line 7)"]);
    }
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    let text = "time,kind,place\n2024-03-01,\"Big,x\n2024-03-02,5\" pipe,y\n2024-03-03,\"a, b\",x\n2024-03-04,\"c,y\n";
    let import = import(text, "");
    assert_eq!(import.entries(), ["\"Big × x", "5\" pipe × y", "a, b × x", "\"c × y"]);
    assert!(import.notes("never closes was taken as an ordinary character in 2 rows, first on line 2"));
    // Two quotes that make valid CSV are taken at their word, and the report points there.
    let paired = super::import("time,kind,place\n1,\"a,x\n2,b,y\n3,c\",x\n", "");
    assert!(paired.log.event_count() == 1 && paired.notes("runs over several lines in 1 row, first on line 2"));
}

#[test]
fn rows_with_the_wrong_number_of_fields_are_skipped() {
    let import = import(clean() + "2024-03-28,Crash, minor,Northfield\n2024-03-28,Northfield\n" + &clean(), "");
    let expected = [
        "1 row where there are fewer fields than columns (line 63)",
        "1 row where there are more fields than columns (line 62)",
        "1 row where the header is repeated (line 64)",
    ];
    assert_eq!(import.skips(), expected);
    refusal("time,kind\n1,5,a\n2,5,b\n7,1,a\n", "", &["names 2 columns", "rows have 3", "--delimiter"]);
}

#[test]
fn a_download_cut_anywhere_in_its_last_row_invents_nothing() {
    for file in ["clean.csv", "unix-seconds-no-header.txt", "unix-millis-long-ids.csv"] {
        let bytes = case(file);
        let whole = import(&bytes, "");
        let last_row = bytes.trim_ascii_end().iter().rposition(|&byte| byte == b'\n').unwrap() + 1;
        for end in last_row + 1..bytes.trim_ascii_end().len() {
            let cut = import(&bytes[..end], "");
            assert_eq!(
                (cut.entries(), cut.report.rows_skipped()),
                (whole.entries()[..59].to_vec(), 1),
                "{file} at {end}"
            );
        }
        assert_eq!(import(bytes.trim_ascii_end(), "").entries(), whole.entries());
    }
}

#[test]
fn the_header_is_found_among_titles_and_bad_rows() {
    let body = clean().split_once('\n').unwrap().1.to_string();
    let heads = [
        "Exported,2024-04-02,\nRows,60,\n\ntime,kind,place\n",
        "sep=,\ntime,kind,place\n",
        "When,What,\ntime,kind,place\n(local),(text),(text)\n",
        "time,kind,place\nunknown,Fall,Northfield\n",
    ];
    for head in heads {
        let import = import(format!("{head}{body}Total,60,\nSource: dispatch"), "");
        assert_eq!((import.options.modes.join(","), import.log.event_count()), ("kind,place".into(), 60), "{head}");
        assert!(import.notes("Ignored 2 lines below the table"));
    }
    let bare = import(&body, "--time 1 --modes 'column 3'");
    assert_eq!((bare.log.event_count(), bare.entries()[0].as_str()), (60, "Northfield"));
}

#[test]
fn headers_of_programs_line_up_with_their_rows() {
    let files = [
        "\"time\" \"kind\"\n\"1\" 2024-03-02T16:57 a\n\"2\" 2024-03-03T10:00 b\n",
        "time   kind\n2024-03-02 16:57   a\n2024-03-03 10:00   b\n",
        "% an edge list\n# time kind\n1709398620 a\n1709460000 b\n",
    ];
    for file in files {
        let import = import(file, "--modes kind");
        assert_eq!(import.times(), ["2024-03-02T16:57:00", "2024-03-03T10:00:00"], "{file}");
        assert_eq!(import.entries(), ["a", "b"]);
    }
}

#[test]
fn chosen_columns_match_loosely_and_a_missing_one_lists_the_rest() {
    assert_eq!(import(clean(), "--time ' TIME' --modes Place,KIND").options.modes, ["place", "kind"]);
    let words = ["no column \"town\". Give --modes", "\"time\", \"kind\" and \"place\""];
    assert_eq!(refusal(clean(), "--modes town", &words), Some(Setting::Modes));
    refusal(clean(), "--modes kind,Kind", &["twice"]);
    let odd_names = import("time,\"a, b\",x,x\n2024-03-02,1,2,3\n", "--modes 'a, b,x (4)'");
    assert_eq!(odd_names.entries(), ["1 × 3"]);
}

#[test]
fn bytes_that_do_not_fit_name_the_encoding() {
    let mut late = lines("time,kind", 9000, |row| format!("{},k{}", minute(row), row % 3)).into_bytes();
    late.extend(b"2024-06-01,S\xFCd\n");
    assert_eq!(refusal(&late, "", &["Line 9002", "UTF-8 encoding", "--encoding"]), Some(Setting::Encoding));
    assert_eq!(import(&late, "--encoding latin-1").entries()[9000], "Süd");
    refusal(&late, "--encoding shift_jis", &["Line 9002", "Shift_JIS"]);
    refusal(&late, "--encoding klingon", &["not an encoding"]);
    let no_mark = &case("utf16-tabs.txt")[2..];
    refusal(no_mark, "", &["--encoding utf-16le"]);
    assert_eq!(import(no_mark, "--encoding utf-16le").log.event_count(), 60);
    assert_eq!(import(case("bom.csv"), "--encoding windows-1252").entries()[1], "Fire alarm × Südhafen");
}

#[test]
fn what_is_no_table_is_named() {
    refusal("", "", &["empty"]);
    refusal(" \n\n", "", &["no events"]);
    refusal("[[\"time\", 1]]", "", &["JSON", "orient"]);
    refusal(b"ARROW1\0\0", "", &["Feather", "to_parquet"]);
    refusal(b"SQLite format 3\0", "", &["SQLite", "sqlite3 -csv"]);
    refusal("<!DOCTYPE html>", "", &["web page"]);
    refusal(b"\xD0\xCF\x11\xE0\xA1\xB1", "", &[".xls"]);
    refusal(&case("calls.csv.gz")[..300], "", &["cut short"]);
    assert_eq!(refusal("time^kind\n1^a\n2^b\n", "", &["one column"]), Some(Setting::Delimiter));
    assert_eq!(import("time^kind\n1^a\n2^b\n", "--delimiter ^").entries(), ["a", "b"]);

    let message = |path: &Path| read_log(path, &ReadOptions::default()).unwrap_err().to_string();
    assert!(message(tempfile::tempdir().unwrap().path()).contains("no file that may be a log"));
    assert!(message(&cases_folder().join("absent.csv")).contains("absent.csv"));
    #[cfg(unix)]
    assert!(message(Path::new("/dev/null")).contains("pipe or a device"));
}

#[test]
fn a_second_header_moves_the_columns_or_is_refused_with_its_line() {
    let joined = |header: &str| format!("time,kind,place\n2024-03-01,a,x\n2024-03-02,b,y\n{header}\nx,2024-03-03,b\n");
    for header in ["place,time,kind", "\u{FEFF}\"PLACE\",Time,kind"] {
        assert_eq!(import(joined(header), "").entries(), ["a × x", "b × y", "b × x"]);
    }
    refusal(joined("town,time,kind"), "", &["line 4", "lacks \"place\""]);
    let mostly_second = format!("Calls\n{}{}", joined("place,time,kind"), "y,2024-03-04,a\n".repeat(20));
    assert_eq!(import(mostly_second, "").log.event_count(), 23);
}

#[test]
fn bytes_that_are_no_text_matter_only_in_a_column_that_is_used() {
    let row = |row: usize| {
        [format!("{},k{},", minute(row), row % 3).as_bytes(), &[1, 0xFF, row as u8 | 0x80], b"\n"].concat()
    };
    let text = [b"time,kind,blob\n".to_vec(), (0..40).flat_map(row).collect()].concat();
    assert!(import(&text, "").notes("not used has bytes that are no text in 40 rows"));
    refusal(&text, "--keep blob", &["Line 2", "--encoding"]);
    let padded = lines("time,kind", 40, |row| format!("{},k{}{}", minute(row), row % 3, "\0".repeat(60)));
    assert_eq!(import(padded, "").entries()[..2], ["k0", "k1"]);
}
