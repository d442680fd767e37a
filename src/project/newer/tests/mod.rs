use tempfile::TempDir;

mod once;
mod templates;

use std::path::{Path, PathBuf};

use super::*;
use crate::{LogBuilder, Project, ReadOptions};

struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn file(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    fn read(&self, text: &str, choose: impl FnOnce(&mut ReadOptions)) -> Dataset {
        let mut options = ReadOptions::default();
        choose(&mut options);
        Dataset::read(self.file("first.csv", text), &options, &Progress::new()).unwrap()
    }

    fn add(&self, dataset: &Dataset, text: &str) -> Result<Extended> {
        dataset.with_newer(&Source::all([self.file("newer.csv", text)]), None, &Progress::new())
    }
}

const FIRST: &str =
    "when;kind;site\n13/03/2024 10:00;Leak;north\n01/04/2024 10:00;Smoke;south\n01/04/2024 10:00;Smoke;south\n";

fn events(log: &EventLog) -> Vec<String> {
    let event = |event| format!("{} {}", &log.clock.iso(log.times[event])[5..16], log.entry_name(log.entities(event)));
    (0..log.event_count()).map(event).collect()
}

#[test]
fn held_rows_count_once_and_late_ones_are_taken_in() {
    let desk = Desk::new();
    let first = desk.read(FIRST, |_| {});
    let newer = format!(
        "{FIRST}01/04/2024 10:00;Alarm;north\n01/04/2024 10:00;SMOKE;south\n02/04/2024 09:00;leak;east\n20/03/2024 08:00;Leak;north\n"
    );
    let extended = desk.add(&first, &newer).unwrap();
    assert_eq!((extended.new_events, extended.already_held, extended.notes.len()), (4, 3, 0));
    let log = &extended.dataset.log;
    assert_eq!(events(log)[1..3], ["03-20T08:00 Leak × north", "04-01T10:00 Alarm × north"]);
    assert_eq!([log.place(0), log.place(6)], ["line 2 of first.csv", "line 7 of newer.csv"]);
    let again = desk.add(&extended.dataset, &newer).unwrap();
    assert_eq!((again.new_events, again.already_held), (0, 7));

    let log = extended.after(&first.log).unwrap();
    assert_eq!(
        events(&log)[3..],
        ["04-01T10:00 Alarm × north", "04-01T10:00 Smoke × south", "04-02T09:00 Leak × east"]
    );
    assert!(log.entry() == [0, 1, 1, 2, 1, 3] && log.is_numbered_like(&first.log));
}

#[test]
fn a_newer_file_is_read_as_the_first_was_or_refused_with_the_cause() {
    let desk = Desk::new();
    let first = desk.read(FIRST, |_| {});
    for text in
        ["when;kind;site\n02/04/2024 09:00;Leak;north\n", "SITE,extra,When,Kind\nnorth,1,2024-04-02 09:00,Leak\n"]
    {
        assert_eq!(events(&desk.add(&first, text).unwrap().dataset.log)[3], "04-02T09:00 Leak × north");
    }
    assert_eq!(desk.add(&first, "when;kind;site\n").unwrap().new_events, 0);
    for (text, words) in [
        ("when;kind;town\n02/04/2024 09:00;Leak;north\n", "no column \"site\", only"),
        ("when;kind;site\n04/02/2024 09:00;Leak;north\n04/25/2024 09:00;Leak;north\n", "line 3 has its month first"),
        ("when;kind;site\n12.5;Leak;north\n", "cannot be read"),
    ] {
        let message = desk.add(&first, text).unwrap_err().to_string();
        assert!(message.starts_with("newer.csv: ") && message.contains(words), "{message}");
    }
}

#[test]
fn filters_merges_and_exclusions_hold_but_the_range_of_times_does_not() {
    let desk = Desk::new();
    let first =
        desk.read("time,kind,desk,note\n2024-03-01,Old,A,x\n2024-03-02,New,A,y\n2024-03-03,New,A,z\n", |options| {
            options.filters = vec!["desk=A".into()];
            options.merge = vec!["kind=Old=New".into()];
            options.exclude = vec!["2024-03-05".into()];
            options.until = Some("2024-03-02".into());
            options.keep = vec!["note".into()];
        });
    let text = "time,kind,desk,note\n2024-03-03,old,A,z\n2024-03-04,New,B,-\n2024-03-05,New,A,-\n2024-03-06,New,A,x\n2024-03-07,New,A,-\n";
    let until = "2024-03-06".parse().ok();
    let log =
        first.with_newer(&Source::all([desk.file("newer.csv", text)]), until, &Progress::new()).unwrap().dataset.log;
    assert_eq!(events(&log)[2..], ["03-03T00:00 New", "03-06T00:00 New"]);
    assert_eq!((log.kept.columns[0].ids.clone(), log.context.unobserved.len()), (vec![0, 1, 2, 0].into(), 1));
}

#[test]
fn short_clocks_and_missing_years_follow_the_first_file() {
    let desk = Desk::new();
    let first = desk.read("date,time,kind\n2024-03-01,1657,a\n2024-03-02,930,b\n", |_| {});
    assert_eq!(events(&desk.add(&first, "date,time,kind\n2024-03-03,16,a\n").unwrap().dataset.log)[2], "03-03T00:16 a");
    let first =
        desk.read("Dec 29 10:00:00 a cron: x\nDec 30 10:00:00 b sshd: x\n", |options| options.year = Some(2023));
    let log = desk.add(&first, "Jan  2 10:00:00 a cron: x\n").unwrap().dataset.log;
    assert_eq!(log.clock.iso(log.end()), "2024-01-02T10:00:00");
}

#[test]
fn a_built_log_and_a_released_project_take_newer_files() {
    let desk = Desk::new();
    let mut builder = LogBuilder::new(["kind"]);
    builder.push(Time::from_unix(1.7e9), ["a"]).unwrap();
    assert_eq!(desk.add(&builder.build().unwrap().into(), "at,kind\n2024-03-02,b\n").unwrap().new_events, 1);

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/706e3d8/extended.eventlens");
    let released = Project::open(path).unwrap().dataset();
    let next = released.log.clock.iso(released.log.end() + 60.0);
    let extended = desk.add(&released, &format!("site,time,kind\nS1,{next},k1\n")).unwrap();
    assert_eq!(
        (extended.new_events, extended.dataset.log.modes[1].labels.len()),
        (1, released.log.modes[1].labels.len())
    );
}

#[test]
fn queries_come_in_their_files_order_and_the_projects_spelling() {
    let desk = Desk::new();
    let first = desk.read(FIRST, |options| options.merge = vec!["kind=Leak=Water".into()]);
    let read = |text| first.read_queries(&desk.file("queries.csv", text).into(), &Progress::new());
    let queries = read("site,time,kind\nNORTH,2024-04-03T09:00,leak\n,02/04/2024 09:00,Flood\n").unwrap();
    let time = "2024-04-02 09:00".parse::<Time>().unwrap().seconds();
    assert_eq!(queries[0].labels, [Some("Water".into()), Some("north".into())]);
    assert_eq!(
        queries[1],
        RateQuery { time, written_time: "02/04/2024 09:00".into(), labels: vec![Some("Flood".into()), None] }
    );
    assert_eq!(read("when\n2024-04-02 09:00\n").unwrap()[0].labels, [None, None]);
    assert!(
        read("time,kind\n2024-04-02,a\nsoon,b\n")
            .unwrap_err()
            .to_string()
            .contains("Line 3, column \"time\": \"soon\"")
    );
    assert!(read("at,kind\n2024-04-02,a\n").unwrap_err().to_string().contains("no column \"time\""));

    let split = desk.read("Date,Time,kind\n13.03.2024,0930,a\n14.03.2024,1657,b\n", |_| {});
    for text in ["Date,Time\n02.04.2024,900\n", "time,kind\n2024-04-02T09:00,a\n"] {
        assert_eq!(split.read_queries(&desk.file("queries.csv", text).into(), &Progress::new()).unwrap()[0].time, time);
    }
}
