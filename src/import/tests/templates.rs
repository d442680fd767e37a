//! The column of templates.

use super::*;

fn program_log(rows: usize) -> String {
    let line = |row: usize| {
        let said =
            [format!("INFO shop - Sold {row} items"), format!("WARN till - Short by {row}"), "INFO shop -".into()];
        format!("{} {}\n", minute(row), said[row % 3])
    };
    (0..rows).map(line).collect()
}

#[test]
fn a_programs_log_has_its_templates_as_a_mode_and_loses_no_row_by_them() {
    let mut bytes = program_log(30).into_bytes();
    bytes.extend([minute(30).as_bytes(), b" INFO shop - Sold \xFF\xFE items\n"].concat());
    let read = import(&bytes, "");
    assert!(read.options.modes.contains(&"template".into()) && read.log.event_count() == 31);
    let entries = import(&bytes, "--modes template").entries();
    assert_eq!(entries[27..], ["Sold <#> items", "Short by <#>", "(no message)", "Sold <#> items"]);
    assert_eq!(import(&bytes, "--modes source --where 'template=short*'").entries(), ["till"; 10]);
    assert!(look(&bytes, "--templates none").columns.iter().all(|column| column.name != "template"));
}

#[test]
fn the_whole_file_shows_which_words_are_parameters() {
    let record = |row: usize| {
        let name = ["ann", "bob", "cem", "dai", "eva"][row.saturating_sub(5100) % 5];
        format!("{{\"time\":\"{}\",\"said\":\"Door opened by {name}\"}}\n", minute(row))
    };
    let read = import((0..5200).map(record).collect::<String>(), "--templates said --modes template");
    assert_eq!(read.entries(), ["Door opened by <*>"; 5200]);
}

#[test]
fn what_people_write_gets_templates_only_if_asked() {
    let said = ["See you at noon", "The printer is on fire again", "Who took my chair", "Thanks a lot"];
    let text = lines("time,sender,message", 4, |row| format!("{},s{},{}", minute(row), row % 2, said[row]));
    assert!(look(&text, "").columns.iter().all(|column| column.name != "template"));
    assert_eq!(import(&text, "--modes template").entries(), said);
    assert_eq!(refusal(&text, "--templates body", &["body"]), Some(Setting::Templates));
}

#[test]
fn a_tables_own_templates_stand() {
    let text = lines("time,template,message", 9, |row| format!("{},t{},Sent {row}", minute(row), row % 2));
    assert_eq!(import(&text, "--modes template").entries()[..2], ["t0", "t1"]);
    assert_eq!(refusal(&text, "--templates message", &["template"]), Some(Setting::Templates));
}
