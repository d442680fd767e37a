//! Logs of extreme shapes, settings at their limits, and saves that are cut off.

use std::time::Instant;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

const START: i64 = 1_709_251_200;
const DAY: i64 = 86_400;

impl Desk {
    /// Writes `odd.csv`. Each mode has so many labels, drawn evenly.
    fn write_odd(&self, events: usize, labels: &[usize], time: impl Fn(usize, &mut Xoshiro256PlusPlus) -> i64) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let mut text = (0..labels.len()).fold("time".to_owned(), |header, mode| format!("{header},m{mode}"));
        for event in 0..events {
            text += &format!("\n{}", jiff::Timestamp::from_second(time(event, random)).unwrap());
            labels.iter().for_each(|&count| text += &format!(",e{}", random.random_range(0..count)));
        }
        std::fs::write(self.path("odd.csv"), text + "\n").unwrap();
    }

    /// Fits `odd.csv`, and asks the project every question. All must be answered, with numbers.
    fn answers_everything(&self, options: &str, horizon: &str) {
        let forecast = format!("forecast --horizon {horizon}");
        let fit = format!("fit odd.csv --epochs 2 -o odd.eventlens {options}");
        let questions = ["changes", "explain", &forecast, "timeline --points 50", "events"];
        for line in [fit].into_iter().chain(questions.map(|question| format!("{question} odd.eventlens"))) {
            let answer = self.text(&line);
            let mut words = answer.split(|c: char| !c.is_alphabetic());
            assert!(!words.any(|word| ["NaN", "inf"].contains(&word)), "{line}: {answer}");
        }
    }

    fn changes(&self) -> Vec<Value> {
        self.json("changes odd.eventlens")["changes"].as_array().unwrap().clone()
    }

    fn expected_in(&self, horizon: &str) -> f64 {
        self.json(&format!("forecast odd.eventlens --horizon {horizon}"))["expected"].as_f64().unwrap()
    }
}

fn within_days(days: i64) -> impl Fn(usize, &mut Xoshiro256PlusPlus) -> i64 {
    move |_, random| START + random.random_range(0..days * DAY)
}

#[test]
fn one_label_eight_modes_and_a_label_for_each_event_show_a_steady_rate() {
    let desk = Desk::new();
    for labels in [&[1][..], &[12; 8], &[1_000_000_000, 3]] {
        desk.write_odd(2000, labels, within_days(50));
        let modes: Vec<_> = (0..labels.len()).map(|mode| format!("m{mode}")).collect();
        desk.answers_everything(&format!("--modes {}", modes.join(",")), "1h");
        assert!(desk.changes().is_empty(), "{labels:?}: {:?}", desk.changes());
        let in_a_week = desk.expected_in("7d");
        assert!((220.0..350.0).contains(&in_a_week), "{labels:?}: {in_a_week}");
    }
    desk.write_odd(100, &[2; 9], within_days(5));
    desk.refuses("fit odd.csv --modes 2,3,4,5,6,7,8,9,10", 1, "the limit is 8");
}

#[test]
fn events_at_two_instants_are_fitted_or_refused_with_a_remedy() {
    let desk = Desk::new();
    for apart in [1, DAY] {
        desk.write_odd(600, &[4, 3], |event, _| START + apart * (event % 2) as i64);
        desk.refuses("fit odd.csv --time time", 1, "--holdout");
        desk.answers_everything("--time time --holdout 0", &format!("{apart}s"));
        assert!(desk.changes().is_empty());
    }
}

#[test]
fn a_century_of_silence_is_a_gap() {
    let desk = Desk::new();
    let burst = within_days(3);
    desk.write_odd(1500, &[4, 3], |event, random| burst(event, random) - 36_500 * DAY * (event % 2) as i64);
    desk.answers_everything("", "1h");
    let kinds: Vec<_> = desk.changes().iter().map(|change| change["kind"].clone()).collect();
    assert_eq!(kinds, ["gap"]);
    assert!((150.0..400.0).contains(&desk.expected_in("1d")));
}

#[test]
fn a_rate_that_steps_two_thousand_times_is_followed() {
    let desk = Desk::new();
    // Five busy days and five quiet ones, a thousand times over.
    desk.write_odd(20_000, &[3], |event, random| {
        let quiet = 5 * i64::from(event % 20 == 0);
        START - (10 * random.random_range(1..=1000) + quiet) * DAY + random.random_range(0..5 * DAY)
    });
    desk.answers_everything("", "1h");
    assert!((120.0..300.0).contains(&desk.expected_in("100d")));
}

#[test]
fn a_setting_works_at_its_limit_and_is_refused_past_it() {
    let desk = Desk::new();
    for (at, past, words) in [
        ("--rank 16", "--rank 17", "0 to 16"),
        ("--max-parents 10000 --window 1000y", "--max-parents 10001", "1 to 10,000"),
        ("--holdout 0.95", "--holdout 0.99", "fewer than 20"),
        ("--window 1ms", "--window 0", "above 0"),
    ] {
        assert!(desk.json(&format!("fit log.csv --epochs 1 -o saved.eventlens {at}"))["heldout_per_event"].is_f64());
        desk.refuses(&format!("fit log.csv {past}"), 1, words);
    }
    desk.refuses("fit log.csv --epochs 100001", 1, "1 to 100,000");
    desk.refuses("fit log.csv --restarts 101", 1, "1 to 100");
    for points in [1, 100_000] {
        assert_eq!(desk.text(&format!("timeline saved.eventlens --points {points}")).lines().count(), points + 1);
    }
    desk.refuses("timeline saved.eventlens --points 0", 2, "1..=1000000");
    desk.refuses("timeline saved.eventlens --points 1000001", 2, "1..=1000000");
    for span in ["--horizon 1m", "--horizon 20d --step 5m", "--horizon 1d --step 9y"] {
        assert!(desk.json(&format!("forecast saved.eventlens {span}"))["expected"].as_f64() > Some(0.0), "{span}");
    }
    desk.refuses("forecast saved.eventlens --horizon 0", 1, "Choose at least");
    desk.refuses("forecast saved.eventlens --horizon 20d --step 1m", 1, "step is too short");
    desk.refuses("forecast saved.eventlens --horizon 1e300", 1, "shorter horizon");
}

#[test]
fn a_fit_or_an_update_that_is_killed_at_any_moment_leaves_a_whole_project() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 --until 2024-03-18 -o old.eventlens");
    let bytes = |name| std::fs::read(desk.path(name)).unwrap();
    let restore = || std::fs::copy(desk.path("old.eventlens"), desk.path("saved.eventlens")).unwrap();
    for save in ["fit log.csv --epochs 1 -o saved.eventlens", "update saved.eventlens log.csv"] {
        restore();
        let started = Instant::now();
        let new = desk.text(save);
        let whole_run = started.elapsed();
        assert_ne!(bytes("saved.eventlens"), bytes("old.eventlens"));
        for step in 0..12 {
            restore();
            let mut child = desk.command(save).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(whole_run * step / 10);
            child.kill().unwrap();
            child.wait().unwrap();
            assert!(bytes("saved.eventlens") == bytes("old.eventlens") || desk.text("show saved.eventlens") == new);
        }
    }
}

#[test]
fn labels_and_names_that_a_program_would_run_stay_text_in_every_table_and_page() {
    let desk = Desk::new();
    let mut text = "time,=kind<i>,@place,=kept<i>\n".to_owned();
    for event in 0..2400 {
        // One label starts halfway, so that there is a change to name it in.
        let kind = ["+1<i>", "</svg>&\u{1}", "@SUM(A1)", "=1+1<i>"][event % if event < 1200 { 3 } else { 4 }];
        let time = START + event as i64 * DAY / 40 + (event * event % 2000) as i64;
        text += &format!("{time},{kind},-x{},={kind}\n", event % 7);
    }
    std::fs::write(desk.path("odd.csv"), text).unwrap();
    std::fs::write(desk.path("days.csv"), "date,name\n2024-03-12,=fair<i>\n2024-04-10,=fair<i>\n").unwrap();
    desk.text("fit odd.csv --modes 2,3 --keep 4 --holidays days.csv --epochs 2 -o odd.eventlens");
    desk.text("export odd.eventlens out");
    std::fs::write(desk.path("out/rates.csv"), desk.text("rates odd.eventlens odd.csv")).unwrap();
    assert!(desk.read("out/changes.csv").contains("=1+1") && desk.read("out/effects.csv").contains("=fair"));
    for file in desk.path("out").read_dir().unwrap().map(|file| file.unwrap().path()) {
        let text = || std::fs::read_to_string(&file).unwrap();
        match file.extension().unwrap().to_str().unwrap() {
            "csv" => {
                let table = csv::ReaderBuilder::new().has_headers(false).from_path(&file).unwrap();
                for row in table.into_records().map(Result::unwrap) {
                    let runs = |cell: &str| cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
                    assert!(!row.iter().any(runs), "{file:?}: {row:?}");
                }
            }
            "svg" | "html" => assert!(!["<i>", "</svg>&", "\u{1}"].iter().any(|raw| text().contains(raw)), "{file:?}"),
            _ => {}
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_to_a_full_disk_is_an_error() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    for line in ["show saved.eventlens", "events saved.eventlens", "fit log.csv --epochs 1 -o /dev/full"] {
        let output = desk.command(line).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
        assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"error: Cannot write"), "{line}");
    }
}
