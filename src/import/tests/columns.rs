//! Counts, and columns that are kept.

use super::*;

fn kept(log: &EventLog, column: usize) -> Vec<&str> {
    (0..log.event_count()).map(|event| log.kept.columns[column].text(event)).collect()
}

#[test]
fn a_row_stands_for_as_many_events_as_its_count() {
    let text = "date,kind,count\n2024-03-01,a,2\n2024-03-01,b,0\n2024-03-02,b,3.0\n2024-03-03,a,1.5\n2024-03-04,a,1\n";
    let counted = import(text, "--count COUNT");
    assert_eq!(counted.entries().concat(), "aabbba");
    assert_eq!((counted.report.rows_filtered, counted.report.duplicate_rows), (1, 0));
    assert_eq!(counted.skips(), ["1 row where the count is no whole number (line 5)"]);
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
fn a_log_keeps_its_columns_through_serde_and_wrong_ones_are_refused() {
    let log = import("time,kind,note\n1,a,x\n2,b,y\n", "--keep note").log;
    let mut saved = serde_json::to_value(&log).unwrap();
    assert_eq!(serde_json::from_value::<EventLog>(saved.clone()).unwrap().kept, log.kept);
    for ids in [json!([0, 2]), json!([0])] {
        saved["kept"]["columns"][0]["ids"] = ids;
        assert!(serde_json::from_value::<EventLog>(saved.clone()).unwrap_err().to_string().contains("kept column"));
    }
}
