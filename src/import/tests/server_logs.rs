//! The fields of syslog, access logs and logfmt, against their formats.

use super::*;

/// The cells of some columns in the last of `lines`.
#[track_caller]
fn cells(lines: &[&str], columns: &str) -> String {
    let shown = look(lines.join("\n") + "\n", "--year 2024");
    let row = shown.rows.last().unwrap();
    let cell = |name| row[shown.columns.iter().position(|column| column.name == name).unwrap()].as_str();
    columns.split(',').map(cell).collect::<Vec<_>>().join("|")
}

const SYSLOG: &str = "Mar  2 16:56:00 gate cron[1]: ran";

#[test]
fn a_tag_ends_at_a_bracket_a_colon_or_a_space() {
    for (rest, expected) in [
        ("gate sshd[7]: bad key: none", "gate|sshd|7|bad key: none"),
        ("gate sshd:bad key", "gate|sshd||bad key"),
        ("gate sshd[7] closed", "gate|sshd|7|closed"),
        ("gate syslogd 1.4.1: restart", "gate|syslogd||1.4.1: restart"),
        ("gate kernel: [ 12.5] usb 1-1: new", "gate|kernel||[ 12.5] usb 1-1: new"),
        ("gate backup wrote part[3] of 5", "gate|backup||wrote part[3] of 5"),
        ("gate postfix/smtpd[7]:", "gate|postfix/smtpd|7|"),
        ("gate Mail Agent[7] <Notice>: sent", "gate|Mail Agent|7|sent"),
        ("2001:db8:: su(pam_unix)[7]: opened", "2001:db8::|su(pam_unix)|7|opened"),
        ("sshd[7]: no host", "|sshd|7|no host"),
    ] {
        assert_eq!(cells(&[SYSLOG, &format!("Mar  2 16:57:00 {rest}")], "host,program,pid,message"), expected);
    }
    let dated = cells(&["<166>Mar 02 2023 16:57:00 wall %ASA-6-302013: built"], "time,facility,severity,program");
    assert_eq!(dated, "Mar 02 2023 16:57:00|local4|info|%ASA-6-302013");
}

#[test]
fn structured_data_is_no_part_of_the_message() {
    for (rest, expected) in [
        ("- \u{FEFF}[ok] done", "|[ok] done"),
        ("-", "|"),
        (r#"[a b="1"]"#, r#"[a b="1"]|"#),
        (r#"[a b="x\] \"y\" ] \\"][c@1 d=""] [ok] done"#, r#"[a b="x\] \"y\" ] \\"][c@1 d=""]|[ok] done"#),
        ("left out", "|left out"),
        (r#"[a b="never closed] done"#, r#"|[a b="never closed] done"#),
    ] {
        for length in ["", "83 "] {
            let line = format!("{length}<38>1 2024-03-02T16:57:00Z gate sshd 7 ID4 {rest}");
            assert_eq!(cells(&[&line], "message_id,structured_data,message"), format!("ID4|{expected}"));
        }
    }
}

#[test]
fn a_repeated_message_counts_as_often_as_its_line_says() {
    let text = "Mar  2 16:00:00 a sshd[1]: refused\n\
                Mar  2 16:01:00 b cron[2]: ran\n\
                Mar  2 16:02:00 a last message repeated 3 times\n\
                Mar  2 16:03:00 b su: message repeated 2 times: [ failed]\n\
                Mar  2 16:04:00 --- last message repeated 1 time ---\n\
                Mar  2 16:05:00 c last message repeated 5 times\n";
    let read = import(text, "--year 2024 --modes host,program,message");
    let expected = [&["a × sshd × refused", "b × cron × ran"][..], &["a × sshd × refused"; 3], &["b × su × failed"; 3]];
    assert_eq!(read.entries(), expected.concat());
    // Nothing says what the last line repeats.
    assert_eq!((read.report.rows_read, read.report.skipped[0].first_lines.clone()), (6, vec![6]));
    let endless = format!("{SYSLOG}\nMar  2 16:57:00 gate last message repeated 99999999999 times\n");
    assert_eq!(try_import(endless, "--year 2024").unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_table_that_starts_with_a_time_is_no_syslog() {
    for row in ["%FT%T PLACE KIND", "%FT%T PLACE EMS:KIND", "%FT%T,PLACE x,EMS: KIND y: z"] {
        assert!(look(kinds::table("", row), "").columns.iter().all(|column| column.name != "program"), "{row}");
    }
}

#[test]
fn the_fields_before_a_request_are_counted_from_the_left() {
    for (who, expected) in [
        ("192.0.2.1 - Ann B. Lee", "|192.0.2.1|Ann B. Lee"),
        ("192.0.2.1 ann Ann Lee", "|192.0.2.1|Ann Lee"),
        ("192.0.2.1 - ann [admin]", "|192.0.2.1|ann [admin]"),
        ("192.0.2.1 - \"\"", "|192.0.2.1|-"),
        ("shop.example:443 2001:db8::1 ann Ann Lee", "shop.example:443|2001:db8::1|Ann Lee"),
        ("shop.example desk.example - Ann Lee", "shop.example|desk.example|Ann Lee"),
        ("192.0.2.1, 192.0.2.2, 192.0.2.3 - Ann Lee", "|192.0.2.1|Ann Lee"),
        ("shop.example 192.0.2.1, 192.0.2.2 - -", "shop.example|192.0.2.1|-"),
    ] {
        let line = format!(r#"{who} [02/Mar/2024:16:57:00 +0000] "GET /a?b HTTP/1.1" 200 5 "-" "x \"y\"" 0.25"#);
        assert_eq!(cells(&[&line], "host,client,user,path,status,extra"), format!("{expected}|/a|200|0.25"));
    }
    let noise = r#"192.0.2.1 - - [02/Mar/2024:16:57:00 +0000] "\x16\x03 \x01" 400 0"#;
    assert_eq!(cells(&[noise], "method,path,status"), "-|-|400");
}

#[test]
fn a_key_of_logfmt_may_hold_any_character() {
    let line =
        r#"time=2024-03-02T16:57:00 count#hits=1 tags[0]=a http:status=200 "two words"=b (cached) größe= time=5ms"#;
    let found = cells(&[line], "time,count#hits,tags[0],http:status,two words,größe");
    assert_eq!(found, "2024-03-02T16:57:00|1|a|200|b|");
    let table = kinds::table("time,query", "%F,kind=KIND place=PLACE");
    assert_eq!(look(table.replace(' ', "  "), "").columns[1].name, "query");
}

#[test]
fn the_codes_that_colour_a_line_are_no_part_of_it() {
    let line = "\u{1B}[2m2024-03-02 16:57:00\u{1B}[0m \u{1B}[1;31mERROR\u{1B}[m [shop] Out of stock";
    assert_eq!(cells(&[line], "time,level,source,message"), "2024-03-02 16:57:00|ERROR|shop|Out of stock");
}
