//! The program, called as a script would call it.

mod extremes;
mod files;
mod fuzz;
mod hardening;
#[cfg(unix)]
mod manual;
mod privacy;
mod sources;
mod why;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder with `log.csv`: 600 events over three weeks, with labels that a spreadsheet or a browser would run.
struct Desk(TempDir);

const KINDS: [&str; 5] = ["=1+1", "<b>bold</b>", "Fall", "Crash, minor", "火事"];

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write_log("log.csv", false, |minutes| {
            format!("2024-03-{:02} {:02}:{:02}", 1 + minutes / 1440, minutes / 60 % 24, minutes % 60)
        });
        desk
    }

    fn write_log(&self, name: &str, reversed: bool, time: impl Fn(usize) -> String) {
        let mut rows: Vec<[String; 3]> = (0..600)
            .map(|i| {
                [time(i / 2 * 100 + i * i % 7), format!("\"{}\"", KINDS[i % 11 % 5]), format!("Place {}", i % 13 % 4)]
            })
            .collect();
        let mut header = ["time", "kind", "place"].map(String::from);
        if reversed {
            rows.reverse();
            rows.iter_mut().chain([&mut header]).for_each(|row| row.reverse());
        }
        let lines = [header].into_iter().chain(rows).map(|row| row.join(",") + "\n");
        std::fs::write(self.path(name), lines.collect::<String>()).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eventlens"));
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    fn text(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    fn refuses(&self, line: &str, code: i32, words: &str) {
        let output = self.run(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && message.contains(words) && output.stdout.is_empty(),
            "{line}: {message}"
        );
    }
}

fn column(csv: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let place = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[place].to_owned()).collect()
}

fn sum(csv: &str, name: &str) -> f64 {
    column(csv, name).iter().map(|cell| cell.parse::<f64>().unwrap()).sum()
}

#[test]
fn show_prints_what_fit_printed_for_every_model() {
    let desk = Desk::new();
    for model in ["extended", "rfp-hp", "gp-ptf", "cp-ptf", "cpt-ptf"] {
        for format in ["", "--json"] {
            let printed = desk.text(&format!("fit log.csv --model {model} --epochs 2 -o saved.eventlens {format}"));
            assert_eq!(printed, desk.text(&format!("show saved.eventlens {format}")));
        }
        let fit = desk.json("show saved.eventlens");
        assert_eq!(
            (&fit["model"], &fit["events_train"], &fit["events_scored"]),
            (&model.into(), &480.into(), &120.into())
        );
        assert_eq!(fit["elbo"].as_array().unwrap().len(), 2);
        assert_eq!(fit["modes"][0]["entities"][0]["factors"].as_array().unwrap().len(), 2);
        desk.text("export saved.eventlens out");
        assert!(!desk.read("out/report.html").contains("NaN"));
    }
}

#[test]
fn the_order_of_rows_and_columns_and_the_unit_of_time_change_nothing() {
    let desk = Desk::new();
    desk.write_log("minutes.csv", false, |minutes| minutes.to_string());
    desk.write_log("hours.csv", true, |minutes| (minutes as f64 / 60.0).to_string());
    let first = desk.json("fit minutes.csv --time-unit min --modes kind,place --epochs 2 --threads 1");
    let second = desk.json("fit hours.csv --time-unit h --modes place,kind --epochs 2 --threads 2");
    assert_eq!((&first["heldout_loglik"], &first["modes"][0]), (&second["heldout_loglik"], &second["modes"][1]));
}

#[test]
fn exports_are_tidy_and_labels_stay_text() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 2 --restarts 2 -o saved.eventlens");
    std::fs::remove_file(desk.path("log.csv")).unwrap();
    desk.text("export saved.eventlens out");
    let entities = column(&desk.read("out/factors.csv"), "entity");
    assert!(
        entities.len() == 9
            && ["'=1+1", "Crash, minor", "火事"].iter().all(|label| entities.contains(&label.to_string()))
    );
    assert!(sum(&desk.read("out/factors.csv"), "stability") > 0.0);
    assert_eq!(sum(&desk.read("out/entries.csv"), "events"), 600.0);
    assert!(column(&desk.read("out/training.csv"), "curve").contains(&"held_out".into()));
    for page in ["out/report.html", "out/map-1-kind.svg"].map(|name| desk.read(name)) {
        assert!(
            page.contains("&lt;b&gt;bold")
                && !page.contains("<b>")
                && !page.contains("<script")
                && !page.contains(" src=")
        );
    }
    assert!(std::fs::read(desk.path("out/map-1-kind.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn the_timelines_of_a_modes_entities_add_up_to_the_whole() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 3 -o saved.eventlens");
    let whole = desk.text("timeline saved.eventlens --points 40");
    let parts = KINDS.map(|kind| desk.text(&format!("timeline saved.eventlens --points 40 --entry 'kind={kind}'")));
    assert_eq!(sum(&whole, "events"), 600.0);
    for name in ["events", "intensity", "followups"] {
        assert!((parts.iter().map(|part| sum(part, name)).sum::<f64>() / sum(&whole, name) - 1.0).abs() < 1e-9);
    }
    let day = desk.text(
        "timeline saved.eventlens --entry KIND=fall 'place=Place 1' --from 2024-03-02 --to 2024-03-03 --points 24",
    );
    assert_eq!(column(&day, "start")[1], "2024-03-02T01:00:00");
    desk.refuses("timeline saved.eventlens --entry kind=Flood", 1, "no label \"Flood\"");
    desk.refuses("timeline saved.eventlens --entry colour=red", 1, "kind, place");
    desk.refuses("timeline saved.eventlens --from 2024-03-09 --to 2024-03-02", 1, "--to");
}

#[test]
fn forecast_and_explain_print_what_the_library_finds() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 3 -o saved.eventlens");
    let project = eventlens::Project::open(desk.path("saved.eventlens")).unwrap();
    let forecast = project.forecast(12.0 * 3600.0, &["kind=Fall"]).unwrap();
    let printed = desk.json("forecast saved.eventlens --horizon 12h --entry kind=Fall");
    assert_eq!(printed, serde_json::to_value(&forecast).unwrap());
    let [low, expected, high] = ["low", "expected", "high"].map(|key| printed[key].as_f64().unwrap());
    assert!(low < expected && expected < high);
    assert!(desk.text("forecast saved.eventlens --horizon 12h --entry kind=Fall").starts_with(&forecast.summary));
    desk.refuses("forecast saved.eventlens --horizon 9y", 1, "shorter horizon");
    desk.refuses("forecast saved.eventlens --horizon soon", 2, "not a duration");

    let found = project.findings(&[]).unwrap();
    assert_eq!(desk.json("explain saved.eventlens"), serde_json::to_value(&found).unwrap());
    desk.text("export saved.eventlens out");
    for text in [desk.text("explain saved.eventlens"), desk.read("out/report.html")] {
        assert!(text.contains(&found.follow_ups.summary) && text.contains(&found.checks.gaps.verdict.summary));
    }
}

#[test]
fn compare_scores_each_model_and_rank_as_fit_does() {
    let desk = Desk::new();
    let compared = desk.json("compare log.csv --rank 1,2 --epochs 1");
    let results = compared["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["rank"]), (11, &0.into()));
    assert_eq!(results[4]["heldout_loglik"], desk.json("fit log.csv --model rfp-hp --epochs 1")["heldout_loglik"]);
    assert!(desk.text("compare log.csv --model cp-ptf --epochs 1").contains("Does not beat the count table"));
}

#[test]
fn the_simulated_sample_is_what_simulate_writes() {
    let desk = Desk::new();
    desk.text("simulate -o drawn.csv --truth truth.csv");
    let sample =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("sample-data/simulation.csv")).unwrap();
    assert!(desk.read("drawn.csv").lines().eq(sample.lines()));
    assert_eq!(sum(&desk.read("truth.csv"), "cluster"), 45.0);
}

#[test]
fn bad_input_exits_with_1_and_a_wrong_call_with_2() {
    let desk = Desk::new();
    desk.write_log("frozen.csv", false, |_| "2024-03-02 10:00".into());
    desk.refuses("fit absent.csv", 1, "absent.csv");
    desk.refuses("fit log.csv --modes kind,colour", 1, "colour");
    desk.refuses("fit frozen.csv --time time", 1, "same time");
    desk.refuses("fit log.csv --resolution 1e300", 1, "--resolution");
    desk.refuses("fit log.csv -o log.csv", 1, "the log itself");
    desk.refuses("fit log.csv -o no/such/folder.eventlens", 1, "Cannot write");
    desk.refuses("show log.csv", 1, "not an Eventlens project");
    desk.refuses("fit log.csv --window soon", 2, "not a duration");
    desk.refuses("fit log.csv --holdout 1.5", 2, "no hold-out");
    desk.refuses("fit", 2, "<FILE>");
    if cfg!(all(target_os = "linux", feature = "gui")) {
        desk.refuses("", 1, "display");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    for line in [
        "fit log.csv --epochs 1 --json -o saved.eventlens",
        "inspect log.csv",
        "show saved.eventlens",
        "events saved.eventlens",
        "events saved.eventlens --json",
        "timeline saved.eventlens",
        "changes saved.eventlens",
        "explain saved.eventlens",
        "forecast saved.eventlens --horizon 1d",
        "rates saved.eventlens log.csv",
        "completions bash",
        "--help",
    ]
    .into_iter()
    .chain(cfg!(target_os = "linux").then_some("simulate -o /dev/stdout"))
    {
        let mut child = desk.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}");
    }
}

#[test]
fn standard_input_and_several_files_are_one_log() {
    let desk = Desk::new();
    desk.write_log("turned.csv", true, |minutes| format!("2024-04-{:02} 10:00", 1 + minutes / 1440));
    let piped = std::fs::File::open(desk.path("log.csv")).unwrap();
    let output = desk.command("inspect - turned.csv --to 2024-04-30 --json").stdin(piped).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&report["events"], &report["modes"][0]["entity_count"]), (&1200.into(), &5.into()));
}

#[test]
fn each_shell_can_complete_commands_and_flags() {
    let desk = Desk::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = desk.text(&format!("completions {shell}"));
        assert!(script.contains("forecast") && script.contains("time-zone"), "{shell}");
    }
}

#[test]
fn a_damaged_or_newer_project_says_so() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    let whole = std::fs::read(desk.path("saved.eventlens")).unwrap();
    let changed = |place: usize| [&whole[..place], &[whole[place] ^ 4], &whole[place + 1..]].concat();
    let cases = [
        (changed(whole.len() / 2), "damaged"),
        (whole[..whole.len() - 1].into(), "damaged"),
        (whole[..14].into(), "damaged"),
    ];
    for (bytes, words) in cases.into_iter().chain([(changed(12), "newer Eventlens")]) {
        std::fs::write(desk.path("broken.eventlens"), bytes).unwrap();
        desk.refuses("show broken.eventlens", 1, words);
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_runs_out_of_room_leaves_the_old_file_whole() {
    let desk = Desk::new();
    let before = desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    let cramped = "ulimit -f 4; exec \"$0\" fit log.csv --epochs 2 -o saved.eventlens";
    let output = Command::new("sh")
        .args(["-c", cramped, env!("CARGO_BIN_EXE_eventlens")])
        .current_dir(&desk.0)
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert_eq!(desk.text("show saved.eventlens"), before);
}

#[test]
fn every_event_has_a_row_that_joins_back_to_its_line() {
    let desk = Desk::new();
    // The paper's models never learn a label that first appears among the held-out events.
    std::fs::write(desk.path("late.csv"), desk.read("log.csv") + "2024-03-21 12:00,Flood,007\n").unwrap();
    desk.text("fit late.csv --model rfp-hp --epochs 2 -o saved.eventlens");
    let printed = desk.text("events saved.eventlens");
    let rows = desk.json("events saved.eventlens")["events"].as_array().unwrap().clone();
    let source = ["time", "kind", "place"].map(|name| column(&desk.read("late.csv"), name));
    let mut lines: Vec<usize> = rows.iter().map(|row| row["line"].as_u64().unwrap() as usize).collect();
    for (row, line) in rows.iter().zip(&lines) {
        let [time, kind, place] = [0, 1, 2].map(|cell| source[cell][line - 2].as_str());
        assert_eq!(row["time"], time.replace(' ', "T") + ":00");
        assert!(row["kind"] == kind && row["place"] == place, "{row}");
        assert_eq!(row["surprise"].is_null(), kind == "Flood");
        assert!(row["parent_chance"].as_f64() <= row["followup_chance"].as_f64());
        if let Some(parent) = row["parent_line"].as_u64() {
            assert!(source[0][parent as usize - 2].as_str() <= time);
        }
    }
    assert_eq!(column(&printed, "line"), lines.iter().map(usize::to_string).collect::<Vec<_>>());
    lines.sort_unstable();
    assert!(lines.into_iter().eq(2..=602));

    let fit = desk.json("show saved.eventlens");
    assert_eq!(sum(&printed, "held_out"), 601.0 - fit["events_train"].as_f64().unwrap());
    let followups: f64 = rows.iter().filter_map(|row| row["followup_chance"].as_f64()).sum();
    assert!((followups / 600.0 - fit["followup_share"].as_f64().unwrap()).abs() < 1e-5);
    desk.text("export saved.eventlens out");
    assert_eq!(desk.read("out/events.csv"), printed);

    let in_part = |row: &&Value| row["kind"] == "Fall" && row["time"].as_str().unwrap().starts_with("2024-03-02");
    let part = desk.json("events saved.eventlens --entry kind=Fall --from 2024-03-02 --to 2024-03-03");
    assert!(rows.iter().any(|row| in_part(&row)));
    assert!(part["events"].as_array().unwrap().iter().eq(rows.iter().filter(in_part)));
    assert_eq!(desk.json("events saved.eventlens --entry kind=Flood")["events"][0]["place"], "007");
    assert_eq!(desk.json("events saved.eventlens --from 2030-01-01")["events"], Value::Array(Vec::new()));
}

#[test]
fn a_mode_may_be_called_line_and_time_past_the_end_is_not_observed() {
    let desk = Desk::new();
    std::fs::write(desk.path("lines.csv"), desk.read("log.csv").replacen("place", "line", 1)).unwrap();
    desk.text("fit lines.csv --modes kind,line --epochs 1 -o saved.eventlens");
    let first = &desk.json("events saved.eventlens")["events"][0];
    assert!(first["line"].is_u64() && first["line_label"].is_string());

    let call = "timeline saved.eventlens --from 2024-03-20 --to 2024-03-24 --points 4";
    let points = &desk.json(call)["points"];
    assert!(points[0]["events"].as_u64() > Some(0) && points[3]["intensity"].as_f64() > Some(0.0));
    assert!(points[3]["events"].is_null() && points[3]["observed_rate"].is_null());
    assert_eq!(column(&desk.text(call), "events")[3], "");
}
