//! `check`, `update`, `rates` and `forecast --by`, as a nightly job would call them.

use std::path::PathBuf;
use std::process::Command;

use eventlens::{Progress, Project};
use serde_json::Value;
use tempfile::TempDir;

const DAYS: usize = 49;
const FITTED_DAYS: usize = 42;

/// The day, the minute of the day, the kind and the site.
type Row = (usize, usize, usize, usize);

/// About 80 events a day, from 08:00 to 18:00. Kinds 0 to 2 keep to the even sites, and the rest to the odd ones.
fn world() -> Vec<Row> {
    let mut state = 7u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let mut rows: Vec<Row> = (0..80 * DAYS)
        .map(|_| {
            let kind = below(6);
            (below(DAYS), 480 + below(600), kind, 2 * below(4) + kind / 3)
        })
        .collect();
    rows.sort_unstable();
    rows
}

fn time(day: usize, minute: usize) -> String {
    format!("2024-{:02}-{:02} {:02}:{:02}", 1 + day / 31, 1 + day % 31, minute / 60, minute % 60)
}

/// A folder with `old.csv`, the week after it as `new.csv`, and the project `p` of the first.
struct Desk(TempDir);

impl Desk {
    fn new(fitting: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("old.csv", |row| row.0 < FITTED_DAYS);
        desk.write("new.csv", |row| row.0 >= FITTED_DAYS);
        desk.run(&format!("fit old.csv -o p --epochs 4 {fitting}"), 0);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, is_kept: impl Fn(&Row) -> bool) {
        let line = |(day, minute, kind, site): Row| format!("{},k{kind},s{site}\n", time(day, minute));
        let lines: String = world().into_iter().filter(is_kept).map(line).collect();
        std::fs::write(self.path(name), format!("time,kind,site\n{lines}")).unwrap();
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, line: &str, code: i32) -> [String; 2] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eventlens"));
        let output = command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).output().unwrap();
        let printed = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{line}: {printed:?}");
        printed
    }

    #[track_caller]
    fn json(&self, line: &str, code: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), code)[0]).unwrap()
    }

    fn rates(&self, queries: &str, options: &str) -> Vec<f64> {
        std::fs::write(self.path("q.csv"), format!("time,kind,site\n{queries}")).unwrap();
        let answers = self.json(&format!("rates p q.csv {options}"), 0);
        answers["rates"].as_array().unwrap().iter().map(|row| number(&row["rate_per_day"])).collect()
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn check_exits_3_on_an_alert_and_alters_nothing() {
    let desk = Desk::new("");
    let saved = std::fs::read(desk.path("p")).unwrap();
    let week = desk.json("check p new.csv", 0);
    assert_eq!(week["observed"], world().iter().filter(|row| row.0 >= FITTED_DAYS).count());
    assert!((number(&week["expected"]) / 560.0 - 1.0).abs() < 0.08, "{}", week["expected"]);

    desk.write("all.csv", |_| true);
    let overlapping = desk.json("check p all.csv", 0);
    assert_eq!([&overlapping["observed"], &overlapping["expected"]], [&week["observed"], &week["expected"]]);
    assert_eq!(desk.json("check p old.csv", 0)["observed"], 0);

    desk.write("silent.csv", |row| row.0 >= FITTED_DAYS && row.3 != 5);
    let [report, _] = desk.run("check p silent.csv", 3);
    assert!(report.lines().count() == 2 && report.contains("Alert: s5 (site)"), "{report}");
    assert_eq!(desk.json("check p new.csv --until 2024-02-19", 3)["alerts"][0]["kind"], "gap");
    desk.write("empty.csv", |_| false);
    assert_eq!(desk.json("check p empty.csv --until 2024-02-12", 3)["alerts"][0]["kind"], "gap");

    let renamed = std::fs::read_to_string(desk.path("new.csv")).unwrap().replace("k0", "k9");
    std::fs::write(desk.path("renamed.csv"), renamed).unwrap();
    let check = desk.json("check p renamed.csv", 3);
    let names = |label: &str| check["alerts"].to_string().contains(&format!("\"label\":\"{label}\""));
    assert!(check["new_labels"][0]["label"] == "k9" && names("k9") && names("k0"), "{check}");
    assert_eq!(std::fs::read(desk.path("p")).unwrap(), saved);
}

#[test]
fn a_file_that_does_not_belong_is_refused_and_the_project_stays() {
    let desk = Desk::new("");
    let saved = std::fs::read(desk.path("p")).unwrap();
    std::fs::write(desk.path("other.csv"), "time,kind,depot\n2024-02-12 09:00,k1,d1\n").unwrap();
    std::fs::write(desk.path("older.csv"), "time,kind,site\n2023-02-12 09:00,k1,s0\n").unwrap();
    for command in ["check", "update"] {
        assert!(desk.run(&format!("{command} p other.csv"), 1)[1].contains("\"site\""));
        assert!(desk.run(&format!("{command} p older.csv"), 0)[1].contains("line 2 of older.csv"));
    }
    assert!(desk.run("check p new.csv --until 2024-01-20", 1)[1].contains("later time"));
    assert!(desk.run("update p new.csv -o new.csv", 1)[1].contains("the log itself"));
    assert!(desk.run("update p old.csv", 0)[1].contains("no new event"));
    assert_eq!(std::fs::read(desk.path("p")).unwrap(), saved);
}

#[test]
fn update_keeps_names_and_places_and_scores_as_a_fresh_fit_does() {
    let desk = Desk::new("");
    let mut project = Project::open(desk.path("p")).unwrap();
    project.set_cluster_count("site", 2).unwrap();
    project.rename_cluster("site", 1, "North").unwrap();
    let update = project.update([desk.path("old.csv"), desk.path("new.csv")], &Progress::new()).unwrap();
    assert_eq!(update.new_events + update.already_held, world().len());
    assert!(update.project.cluster_names("site").unwrap().contains(&"North".into()));

    let [before, after] = [&project, &update.project].map(Project::summary);
    for (before, after) in before.modes.iter().zip(&after.modes) {
        let [mut moved, mut size] = [0.0; 2];
        for old in &before.entities {
            let new = after.entities.iter().find(|new| new.name == old.name).unwrap();
            moved += old.factors.iter().zip(&new.factors).map(|(old, new)| (old - new).powi(2)).sum::<f64>();
            size += old.factors.iter().map(|factor| factor * factor).sum::<f64>();
        }
        assert!(moved < 0.1 * size, "{moved} of {size}");
    }

    let updated = desk.json("update p new.csv", 0);
    assert_eq!(updated, desk.json("show p", 0));
    let fresh = desk.json("fit old.csv new.csv --epochs 4", 0);
    assert_eq!(updated["events_scored"], fresh["events_scored"]);
    assert!(number(&updated["heldout_per_event"]) > number(&fresh["heldout_per_event"]) - 0.02);
    assert_eq!(desk.json("check p new.csv", 0)["observed"], 0);
}

#[test]
fn a_site_whose_rows_all_come_late_leaves_the_maps_as_they_lay() {
    let desk = Desk::new("");
    // Its rows renumber the entities, and start the log earlier.
    let site = world()[0].3;
    desk.write("rest.csv", |row| row.3 != site);
    desk.write("late.csv", |row| row.3 == site);
    let before = desk.json("fit rest.csv -o p --epochs 4", 0);
    let after = desk.json("update p late.csv", 0);
    assert_eq!(desk.run("events p", 0)[0].lines().count(), 1 + world().len());
    for mode in 0..2 {
        let [before, after] = [&before, &after].map(|summary| summary["modes"][mode]["entities"].as_array().unwrap());
        let [mut moved, mut size] = [0.0; 2];
        for old in before {
            let new = after.iter().find(|new| new["name"] == old["name"]).unwrap();
            for [old, new] in [0, 1].map(|axis| [old, new].map(|entity| number(&entity["factors"][axis]))) {
                [moved, size] = [moved + (old - new).powi(2), size + old * old];
            }
        }
        assert!(moved < 0.1 * size, "{moved} of {size}");
    }
    let fresh = desk.json("fit rest.csv late.csv --epochs 4", 0);
    assert!(number(&after["heldout_per_event"]) > number(&fresh["heldout_per_event"]) - 0.02);
}

#[test]
fn update_stops_at_until_and_saves_a_row_that_it_sets_aside() {
    let desk = Desk::new("");
    let held = || desk.run("events p", 0)[0].lines().count() - 1;
    let due = |days: usize| world().iter().filter(|row| row.0 < days).count();
    std::fs::write(desk.path("ahead.csv"), "time,kind,site\n2024-02-25 09:00,k1,s0\n").unwrap();
    assert!(desk.run("update p ahead.csv", 0)[1].contains("line 2 of ahead.csv"));
    desk.run("update p new.csv --until 2024-02-13", 0);
    assert_eq!(held(), due(FITTED_DAYS + 2));
    let later = std::fs::read_to_string(desk.path("new.csv")).unwrap().replace("2024-02-18", "2024-02-26");
    std::fs::write(desk.path("later.csv"), later).unwrap();
    desk.run("update p later.csv", 0);
    assert_eq!(held(), due(DAYS) + 1);
}

#[test]
fn a_sample_of_totals_answers_in_the_tables_units_and_with_no_follow_ups() {
    let desk = Desk(tempfile::tempdir().unwrap());
    // Fractions are drawn as huge counts are, and give a smaller model.
    let row = |row: usize| {
        format!("{},k{},s{},{}\n", time(row / 48, row % 48 / 2 * 60), row % 2, row % 3, [0.125, 0.5][row % 2])
    };
    std::fs::write(desk.path("totals.csv"), format!("time,kind,site,n\n{}", (0..1920).map(row).collect::<String>()))
        .unwrap();
    let summary = desk.json("fit totals.csv --modes kind,site --count n -o p --epochs 3", 0);
    assert_eq!(summary["modes"][0]["entities"][0]["events"], 480);
    assert!(summary["followup_share"] == 0.0 && summary["followup_high"].is_null());
    let whole = &desk.json("timeline p --points 1", 0)["points"][0];
    for key in ["intensity", "background", "observed_rate"] {
        assert!((number(&whole[key]) / 0.625 - 1.0).abs() < 0.05, "{whole}");
    }
    let rate = desk.rates(&format!("{},,\n", time(39, 1400)), "")[0];
    assert!((rate / 15.0 - 1.0).abs() < 0.3, "{rate}");
}

#[test]
fn rates_use_only_earlier_events_and_sum_over_blanks() {
    let desk = Desk::new("");
    let noon = time(45, 720);
    let by_site: String = (0..8).map(|site| format!("{noon},k1,s{site}\n")).collect();
    let queries = format!("{by_site}{noon},k1,\n{noon},,\n{noon},k1,elsewhere\n{},,\n", time(45, 180));
    let rates = desk.rates(&queries, "--history new.csv");
    assert!(
        rates[0] > 10.0 * rates[1] && (1.0..1.01).contains(&(rates[8] / rates[..8].iter().sum::<f64>())),
        "{rates:?}"
    );
    assert!((rates[9] / 192.0 - 1.0).abs() < 0.2 && rates[10] > 0.0 && rates[11] < 2.0, "{rates:?}");

    desk.write("morning.csv", |row| row.0 >= FITTED_DAYS && (row.0, row.1) < (45, 720));
    assert_eq!(desk.rates(&queries, "--history morning.csv"), rates);
    assert_ne!(desk.rates(&queries, ""), rates);
    assert!(desk.run("rates p q.csv", 0)[0].starts_with("\"time\",\"kind\",\"site\",\"rate_per_day\"\n"));
}

#[test]
fn the_papers_models_give_rates_and_are_checked_and_updated() {
    let desk = Desk::new("--model rfp-hp");
    let noon = time(45, 720);
    let rates = desk.rates(&format!("{noon},k1,s0\n{noon},k1,\n{noon},k1,elsewhere\n"), "--history new.csv");
    assert!(0.0 < rates[0] && rates[0] < rates[1] && rates[2] == 0.0, "{rates:?}");
    assert_eq!(desk.json("check p new.csv", 0)["observed"], world().iter().filter(|row| row.0 >= FITTED_DAYS).count());
    assert_eq!(desk.json("update p new.csv", 0)["model"], "rfp-hp");
}

#[test]
fn forecasts_follow_the_calendar_spare_the_night_and_forget_a_closed_site() {
    let desk = Desk::new("");
    desk.write("closed.csv", |row| row.3 != 5 || row.0 < 25);
    desk.run("fit closed.csv -o p --epochs 4", 0);
    let week = desk.json("forecast p --horizon 1w --by site --step 1h", 0);
    let by = week["by"].as_array().unwrap();
    assert!(by.is_sorted_by(|a, b| number(&a["expected"]) >= number(&b["expected"])));
    assert!(by[7]["label"] == "s5" && number(&by[7]["expected"]) < 1.0, "{}", by[7]);
    assert!(
        (by.iter().map(|row| number(&row["expected"])).sum::<f64>() / number(&week["expected"]) - 1.0).abs() < 0.01
    );
    for step in &week["steps"].as_array().unwrap()[1..] {
        let start = step["start"].as_str().unwrap();
        assert!(start.ends_with(":00:00") && (("08".."18").contains(&&start[11..13]) || step["high"] == 0), "{step}");
    }
    let month = desk.json("forecast p --horizon 1M --by site --top 3", 0);
    assert!(month["end"].as_str().unwrap().starts_with("2024-03-18") && month["by"].as_array().unwrap().len() == 3);
}
