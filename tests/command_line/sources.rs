//! `changes`, `forecast` and `check` on a log and on its project.

use super::*;

/// Daily totals of four sites over 84 days from 1 January 2024. `west` closes on day 50.
fn write_totals(desk: &Desk, name: &str, days: std::ops::Range<usize>, scale: usize) {
    let row = |day: usize, (site, label): (usize, &str)| {
        let noise = (day * 4 + site + 1).pow(3) % 101 % 31;
        let (month, date) = [(3, 60), (2, 31), (1, 0)].into_iter().find(|month| day >= month.1).unwrap();
        let events = if label == "west" && day >= 50 { 0 } else { scale * (100 + noise) };
        format!("2024-{month:02}-{:02},{label},{},{events}\n", 1 + day - date, ["near", "far"][site / 2])
    };
    let rows =
        days.flat_map(|day| ["north", "south", "east", "west"].into_iter().enumerate().map(move |site| row(day, site)));
    std::fs::write(desk.path(name), format!("date,site,zone,n\n{}", rows.collect::<String>())).unwrap();
}

const READING: &str = "--modes site --count n";

#[test]
fn a_log_answers_as_its_project_does_whatever_the_model() {
    let desk = Desk::new();
    write_totals(&desk, "totals.csv", 0..84, 1);
    desk.text(&format!("fit totals.csv {READING} --model cp-ptf --epochs 1 -o p"));
    for question in ["changes {}", "forecast {} --horizon 7d --by zone --entry zone=far", "check {} --last 1d"] {
        let [log, project] =
            [&format!("totals.csv {READING}"), "p"].map(|source| desk.json(&question.replace("{}", source)));
        assert_eq!(log, project, "{question}");
    }
    let first = &desk.json("changes p")["changes"][0];
    assert_eq!((&first["kind"], &first["members"][0]["labels"]["site"]), (&"stop".into(), &"west".into()));
    assert_eq!(&desk.json("changes p --from 2024-02-18 --to 2024-02-22")["changes"][0], first);
    let has_it = |flags: &str| desk.json(&format!("changes p {flags}"))["changes"].as_array().unwrap().contains(first);
    assert!(has_it("--entry site=west") && !has_it("--entry site=east") && !has_it("--to 2024-02-18"));

    desk.refuses("changes p --modes zone", 1, "is a project");
    desk.refuses("changes p totals.csv", 1, "is a project");
    desk.refuses("timeline p --entry zone=far", 1, "no mode");
    desk.refuses("check totals.csv", 2, "--last");
    desk.refuses("check p", 2, "newer files");
}

#[test]
fn totals_of_billions_are_counted_whole_and_a_silent_day_alerts() {
    let desk = Desk::new();
    write_totals(&desk, "totals.csv", 0..84, 200_000);
    let check = desk.json(&format!("check totals.csv {READING} --last 1d"));
    let last_day: f64 =
        column(&desk.read("totals.csv"), "n").iter().rev().take(4).map(|n| n.parse::<f64>().unwrap()).sum();
    assert_eq!(check["observed"].as_f64(), Some(last_day));
    let status = |flags: &str| desk.run(&format!("check totals.csv {READING} --last 1d {flags}")).status.code();
    assert_eq!([status("--until 2024-03-25"), status("--until 2024-03-25 --direction up")], [Some(3), Some(0)]);
}

#[test]
fn a_file_that_comes_again_under_one_name_is_told_apart() {
    let desk = Desk::new();
    write_totals(&desk, "day.csv", 0..20, 1);
    desk.text(&format!("fit day.csv {READING} --model cp-ptf --epochs 1 -o p"));
    write_totals(&desk, "day.csv", 20..22, 1);
    desk.text("update p day.csv");
    desk.text("export p out");
    let mut files = column(&desk.read("out/events.csv"), "file");
    files.dedup();
    assert_eq!(files, ["day.csv", "day.csv (2)"]);
}
