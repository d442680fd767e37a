use std::fmt::Write;

use rand::RngExt;
use tempfile::TempDir;

use crate::events::{Clock, EventLog};
use crate::math::random::Seed;
use crate::text::{DAY, HOUR};
use crate::{Dataset, Progress, ReadOptions};

fn at(written: &str) -> f64 {
    Clock::Calendar.parse(written).unwrap()
}

/// A folder with `log.csv`: an event every six hours of March 2024.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let row = |i: usize| {
            format!("2024-03-{:02} {:02}:00,{},s{}\n", 1 + i / 4, i % 4 * 6, ["Old", "a=b", "New"][i % 3], i % 5)
        };
        desk.file("log.csv", &(0..124).map(row).fold("time,kind,site\n".to_owned(), |text, row| text + &row));
        desk
    }

    fn file(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    fn read(&self, choose: impl FnOnce(&mut ReadOptions)) -> crate::Result<Dataset> {
        let mut options = ReadOptions::default();
        choose(&mut options);
        Dataset::read(self.0.path().join("log.csv"), &options, &Progress::new())
    }

    fn plain(&self) -> Dataset {
        self.read(|_| {}).unwrap()
    }

    fn series(&self, text: &str) -> crate::Result<Dataset> {
        self.plain().with_series(self.file("series.csv", text), None)
    }
}

#[track_caller]
fn refuses(outcome: crate::Result<Dataset>, words: &str) {
    let message = outcome.map(drop).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[track_caller]
fn says(dataset: &Dataset, words: &str) {
    assert!(dataset.to_string().contains(words), "{dataset}");
}

fn rows(log: &EventLog) -> Vec<(f64, u32, String)> {
    (0..log.event_count()).map(|i| (log.times[i], log.lines[i], log.entry_name(log.entities(i)))).collect()
}

#[test]
fn excluded_rows_are_filtered_and_their_spans_joined() {
    let desk = Desk::new();
    let spans =
        ["2024-03-10..2024-03-12", "2024-03-12 12:00..2024-03-14 00:00", "2024-03-20", "2024-02-01..2024-03-01"];
    let dataset = desk.read(|options| options.exclude = spans.map(Into::into).into()).unwrap();
    let log = dataset.log();
    assert_eq!(log.context.unobserved, [[at("2024-03-10"), at("2024-03-14")], [at("2024-03-20"), at("2024-03-21")]]);
    assert_eq!((log.start(), log.event_count(), dataset.report.rows_filtered), (at("2024-03-02"), 100, 24));
    assert_eq!(log.modes[0].labels[0], "a=b");
    let exclude = |span: &str| desk.read(|options| options.exclude = vec![span.into()]);
    refuses(exclude("2024-03-12..2024-03-10"), "must end after");
    refuses(exclude("soon..later"), "is no span");
    refuses(exclude("2024-01-01..2024-12-31"), "Every event is excluded");
    says(&exclude("2023-03-10..2023-03-12").unwrap(), "outside the log");
}

#[test]
fn no_kept_events_step_reaches_into_an_unobserved_span() {
    let log = Desk::new().plain().log;
    assert_eq!(log.resolution, 6.0 * HOUR);
    let mut rng = Seed::new(1).rng();
    for _ in 0..100 {
        let spans = [(); 3].map(|()| log.start() + rng.random_range(-DAY..32.0 * DAY));
        let spans = spans.map(|from| [from, from + rng.random_range(0.0..3.0 * DAY)]);
        let cut = log.excluding(&spans).unwrap();
        let kept = log.times.iter().filter(|time| !spans.iter().any(|span| (span[0]..span[1]).contains(time)));
        assert!(kept.eq(&cut.times));
        let observed = cut.context.observed_length([cut.start(), cut.end() + cut.resolution]);
        assert!((observed - cut.event_count() as f64 * cut.resolution).abs() < 1e-3);
    }
}

#[test]
fn amending_in_memory_gives_the_log_that_its_options_read() {
    let desk = Desk::new();
    let span = at("2024-03-10").into()..at("2024-03-11").into();
    let amended = desk.plain().merging("KIND", "old", "new").unwrap().excluding(span).unwrap();
    let amended = amended.with_holidays("de").unwrap().with_holidays("de-by").unwrap();
    assert_eq!(amended.log.modes[0].labels, ["New", "a=b"]);
    let again = desk.read(|options| *options = amended.options.clone()).unwrap();
    assert_eq!((rows(&again.log), &again.log.context), (rows(&amended.log), &amended.log.context));
    let flags = "--holidays de-by --exclude 2024-03-10T00:00:00..2024-03-11T00:00:00 --merge KIND=old=new";
    assert!(amended.options.to_args().join(" ").ends_with(flags));
}

#[test]
fn a_merge_finds_labels_with_equals_signs_and_says_what_it_cannot() {
    let desk = Desk::new();
    let merge = |written: &str| desk.read(|options| options.merge = vec![written.into()]);
    assert_eq!(merge("kind=a=b=New").unwrap().log.modes[0].counts, [42, 82]);
    assert_eq!(merge("kind=Old=a=b").unwrap().log.modes[0].counts, [83, 41]);
    says(&merge("kind=Old=Nwe").unwrap(), "Renamed \"Old\" to \"Nwe\"");
    refuses(merge("kind=Odl=New"), "no label \"Odl\"");
    refuses(merge("Old=New"), "The modes are \"kind\" and \"site\"");
}

#[test]
fn a_countrys_holidays_reach_past_the_log() {
    let plain = Desk::new().plain();
    let days = |place: &str, name: &str| {
        let holidays = plain.with_holidays(place).unwrap().log.context.holidays.clone();
        holidays.into_iter().find(|holiday| holiday.name == name).map(|holiday| holiday.days[..2].to_vec())
    };
    assert_eq!(days("DE", "Good Friday"), Some(vec![at("2024-03-29"), at("2025-04-18")]));
    assert_eq!(days("us", "Thanksgiving Day"), Some(vec![at("2024-11-28"), at("2025-11-27")]));
    assert_eq!((days("DE", "Epiphany"), days("DE-BY", "Epiphany").is_some()), (None, true));
    assert_eq!(days("UK", "Good Friday"), days("GB", "Good Friday"));
    says(&plain.with_holidays("US").unwrap(), "No holiday of US falls within the log");
    refuses(plain.with_holidays("Germany"), "two-letter code");
    refuses(plain.with_holidays("DE-XY"), "DE-BY");
    refuses(plain.with_holidays("missing.csv"), "Cannot read");
}

#[test]
fn files_of_holidays_read_alike_however_they_are_written() {
    let desk = Desk::new();
    let holidays = |text: &str| {
        let log = desk.plain().with_holidays(&desk.file("days.csv", text)).unwrap().log;
        log.context.holidays.iter().map(|holiday| (holiday.name.clone(), holiday.days.clone())).collect::<Vec<_>>()
    };
    let days = [at("2024-03-05"), at("2024-03-19"), at("2024-03-20")];
    for text in [
        "date,name\n2024-03-05,Fair\n2024-03-20,Sale\n2024-03-19,Sale\n",
        "\u{feff}Weekday;Holiday;Datum\r\nTue;Fair;05.03.2024\r\nTue;Sale;19.03.2024\r\nWed;sale;20.03.2024\r\n",
        "2024-03-05,Fair\n2024-03-19,Sale\n2024-03-19,Sale\n2024-03-20,Sale",
    ] {
        assert_eq!(
            holidays(text),
            [("Fair".into(), days[..1].to_vec()), ("Sale".into(), days[1..].to_vec())],
            "{text}"
        );
    }
    for text in ["2024-03-05\n2024-03-19\n2024-03-20\n", "date\n5 March 2024\n19 March 2024\n20 March 2024\n"] {
        assert_eq!(holidays(text), [("Holiday".into(), days.to_vec())], "{text}");
    }
    assert_eq!(holidays("date,name\n2024-03-05,Fair\n").len(), 1);
    assert_eq!(holidays("2024-03-05\n").len(), 1);
}

#[test]
fn a_series_averages_rows_of_one_time_and_tells_of_its_holes() {
    let mut text = String::from("station;date;rain;unit\n");
    for day in (1..=31).filter(|day| !(10..13).contains(day)) {
        let second = if day == 2 { "NA".into() } else { format!("{day},5") };
        _ = writeln!(text, "A;{day:02}.03.2024;{day};1\nB;{day:02}.03.2024;{second};1");
    }
    let dataset = Desk::new().series(&text).unwrap();
    let [rain] = &dataset.log.context.series[..] else { panic!("{dataset}") };
    assert_eq!(rain.values[..3], [Some(1.25), Some(2.0), Some(3.25)]);
    assert_eq!(rain.holes([at("2024-03-01"), at("2024-04-01")]), [[at("2024-03-10"), at("2024-03-13")]]);
    says(&dataset, "a hole from 10 March 2024");
    says(&dataset, "\"station\" (no numbers), \"unit\" (constant during the log)");
    assert!(dataset.without_series().log.context.series.is_empty());
}

#[test]
fn a_few_uneven_times_are_changes_that_last() {
    let dataset = Desk::new().series("from,campaign\n2024-01-01,no\n2024-03-08,yes\n2024-03-15,no\n").unwrap();
    let campaign = &dataset.log.context.series[0];
    assert_eq!(campaign.values, [Some(0.0), Some(1.0), Some(0.0)]);
    assert!(campaign.holes([at("2024-03-01"), at("2025-03-01")]).is_empty());
}

#[test]
fn a_series_that_cannot_be_used_says_why() {
    let desk = Desk::new();
    let daily = |head: &str, row: &dyn Fn(usize) -> String| {
        (1..=28).map(row).fold(head.to_owned(), |text, row| text + "\n" + &row)
    };
    refuses(desk.series(&daily("date,rain", &|day| format!("2023-03-{day:02},{}", day % 3))), "does not overlap");
    refuses(desk.series(&daily("place,rain", &|day| format!("P{day},{}", day % 3))), "No column seems to hold times");
    refuses(
        desk.series(&daily("time,rain", &|day| format!("{day},{}", day % 3))),
        "plain numbers, but the log's are dates",
    );
    refuses(desk.series(&daily("date,sky", &|day| format!("2024-03-{day:02},grey"))), "no column of numbers");
    refuses(desk.series(""), "series.csv");
    let text = daily("start,valid,rain", &|day| format!("2019-01-{day:02},2024-03-{day:02},{}", day % 3));
    refuses(desk.series(&text), "column \"start\" runs from 1 January 2019");
    let file = desk.file("series.csv", &text);
    assert_eq!(desk.plain().with_series(&file, Some("valid")).unwrap().log.context.series.len(), 1);
    refuses(desk.plain().with_series(&file, Some("vallid")), "no column \"vallid\"");
}

#[test]
fn modes_are_paired_on_evidence_or_as_told() {
    let desk = Desk::new();
    let read = |header: &str, prefixes: [&str; 2], replies: bool, same: &[&str]| {
        let mut rng = Seed::new(2).rng();
        let mut text = format!("time,{header}\n");
        let mut pair = [0, 0];
        for event in 0..1500 {
            let fresh = [(); 2].map(|()| rng.random_range(0..200));
            pair = if replies && event % 2 == 1 { [pair[1], pair[0]] } else { fresh };
            _ = writeln!(text, "{},{}{},{}{}", 1_700_000_000 + 60 * event, prefixes[0], pair[0], prefixes[1], pair[1]);
        }
        desk.file("log.csv", &text);
        desk.read(|options| {
            options.modes = header.split(',').map(Into::into).collect();
            options.same = same.iter().map(|&name| name.into()).collect();
        })
    };
    let named = read("b,a", ["U", "u"], false, &[]).unwrap();
    assert_eq!(named.log.same, Some([1, 0]));
    says(&named, "\"b\" and \"a\" for two roles");
    assert!(named.log.modes[0].labels.iter().filter(|label| label.starts_with('U')).count() > 190);
    let merged = named.merging("a", "U1", "U2").unwrap();
    assert!(merged.log.modes.iter().all(|mode| !mode.labels.contains(&"U1".into())));
    for (header, prefixes, replies, same, is_paired) in [
        ("a,b", ["U", "U"], false, &["none"][..], false),
        ("a,b", ["U", "V"], false, &[], false),
        ("user,item", ["", ""], false, &[], false),
        ("user,item", ["", ""], false, &["item", "user"], true),
        ("a,b", ["", ""], true, &[], true),
        ("src_id,dst_id", ["", ""], false, &[], true),
    ] {
        assert_eq!(read(header, prefixes, replies, same).unwrap().log.same.is_some(), is_paired, "{header} {same:?}");
    }
    refuses(read("a,b", ["U", "U"], false, &["a", "c"]), "does not name two different modes");
}
