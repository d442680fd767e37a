//! The program, called as a script would call it.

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
    let mut child =
        desk.command("fit log.csv --epochs 1 --json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn a_damaged_or_newer_project_says_so() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    let whole = std::fs::read(desk.path("saved.eventlens")).unwrap();
    let changed = |place: usize| [&whole[..place], &[whole[place] ^ 2], &whole[place + 1..]].concat();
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
