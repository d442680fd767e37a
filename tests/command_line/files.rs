//! What the commands may replace, and what they must leave alone.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use eventlens::{ErrorKind, Progress, Project, ReadOptions, Replace, Settings};

use super::*;

impl Desk {
    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Every file in a folder, with its bytes.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let paths = self.path(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
        let file = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), std::fs::read(&path).ok()?));
        paths.filter_map(file).collect()
    }

    /// The rows of `log.csv`, in another month.
    pub fn in_month(&self, month: &str) -> String {
        self.read("log.csv").replace("2024-03", &format!("2024-{month}"))
    }

    fn refuses_and_keeps(&self, line: &str, words: &str, folder: &str) {
        let before = self.files(folder);
        self.refuses(line, 1, words);
        assert!(self.files(folder) == before, "{line}");
    }

    fn events_in(&self, project: &str) -> usize {
        Project::open(self.path(project)).unwrap().dataset().log().event_count()
    }
}

#[test]
fn a_file_that_we_did_not_write_is_replaced_only_by_force() {
    let desk = Desk::new();
    desk.write("april.csv", &desk.in_month("04"));
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    for (line, file) in [
        ("fit log.csv --epochs 1 -o", "thesis.eventlens"),
        ("update saved.eventlens april.csv -o", "thesis.txt"),
        ("simulate -o", "thesis.csv"),
        ("simulate -o drawn.csv --truth", "thesis.csv"),
        ("simulate -o drawn.csv --truth", "thesis.json"),
    ] {
        desk.write(file, "time,a,b,c\n0.5,1,2,3\n");
        desk.refuses_and_keeps(&format!("{line} {file}"), "--force", "");
        desk.text(&format!("{line} {file} --force"));
        assert!(!desk.files("")[file].starts_with(b"time"));
        desk.text(&format!("{line} {file}"));
        // As `mktemp` leaves it.
        desk.write(file, "");
        desk.text(&format!("{line} {file}"));
    }
    // The refusal comes before the log is even looked for.
    desk.refuses("fit absent.csv -o april.csv", 1, "--force");
}

#[test]
fn simulate_knows_its_own_files_of_any_seed() {
    let desk = Desk::new();
    for truth in ["truth.csv", "truth.json"] {
        for (seed, events) in [(0, 50), (1, 20), (2, 3000)] {
            desk.text(&format!("simulate -o drawn.csv --truth {truth} --seed {seed} --events {events}"));
        }
    }
    desk.refuses_and_keeps("simulate -o new.csv --truth ./new.csv --force", "both", "");
    desk.write("drawn.csv", &(desk.read("drawn.csv") + "9999.5,1,2,3\n"));
    desk.refuses_and_keeps("simulate -o drawn.csv", "--force", "");
}

#[test]
fn an_input_is_not_replaced_even_by_force() {
    let desk = Desk::new();
    desk.write("logs/april.csv", &desk.in_month("04"));
    desk.write("days.csv", "date,name\n2024-03-12,Fair\n");
    desk.write("rain.csv", "date,rain\n2024-03-01,1\n2024-03-02,3\n");
    std::fs::hard_link(desk.path("log.csv"), desk.path("hard.csv")).unwrap();
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    let mut lines = vec![
        "fit log.csv -o logs/../log.csv",
        "fit log.csv -o hard.csv",
        "fit log.csv --holidays days.csv -o days.csv",
        "fit log.csv --series rain.csv -o rain.csv",
        "fit logs -o logs/april.csv",
        "update saved.eventlens logs -o logs/april.csv",
        "update saved.eventlens logs/april.csv -o ./logs/april.csv",
        "update saved.eventlens logs -o log.csv",
    ];
    #[cfg(unix)]
    for (target, link, line) in [
        ("log.csv", "soft.csv", "fit log.csv -o soft.csv"),
        ("log.csv", "other.csv", "fit other.csv -o log.csv"),
        ("../log.csv", "logs/march.csv", "fit logs -o log.csv"),
    ] {
        std::os::unix::fs::symlink(target, desk.path(link)).unwrap();
        lines.push(line);
    }
    let before = [desk.files(""), desk.files("logs")];
    lines.iter().for_each(|line| desk.refuses(&format!("{line} --force"), 1, "input is never replaced"));
    let piped = std::fs::File::open(desk.path("log.csv")).unwrap();
    assert_eq!(desk.command("fit - -o log.csv --force").stdin(piped).output().unwrap().status.code(), Some(1));
    assert!([desk.files(""), desk.files("logs")] == before);
    // A project among the logs is not one of them.
    (0..2).for_each(|_| _ = desk.text("fit logs --epochs 1 -o logs/saved.eventlens"));
}

#[test]
fn an_export_never_replaces_the_log() {
    let desk = Desk::new();
    for (log, source) in [("a/events.csv", "a/events.csv"), ("b/entries.csv", "b/entries.csv"), ("c/events.csv", "c")] {
        desk.write(log, &desk.read("log.csv"));
        desk.text(&format!("fit {source} --epochs 1 -o saved.eventlens"));
        for force in ["", "--force"] {
            desk.refuses_and_keeps(&format!("export saved.eventlens {} {force}", &log[..1]), "the log", &log[..1]);
        }
        (0..2).for_each(|_| _ = desk.text(&format!("export saved.eventlens out-{}", &log[..1])));
    }
    desk.text("export saved.eventlens out");
    desk.text("fit out/events.csv --time time --modes kind --epochs 1 -o second.eventlens");
    desk.refuses_and_keeps("export second.eventlens out --force", "the log", "out");
}

#[test]
fn a_second_export_replaces_the_first_and_nothing_else() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 -o both.eventlens");
    desk.text("fit log.csv --epochs 1 --modes place --model cp-ptf -o one.eventlens");
    desk.text("export one.eventlens fresh");
    desk.text("export both.eventlens out");
    let mut expected = desk.files("fresh");
    assert!(desk.files("out").contains_key("map-2-place.png") && !expected.contains_key("map-2-place.png"));
    for mine in ["notes.txt", "map-9-mine.svg", "map-1-kind.svg"] {
        desk.write(&format!("out/{mine}"), "mine");
        expected.insert(mine.into(), b"mine".into());
    }
    desk.text("export one.eventlens out");
    assert!(desk.files("out") == expected, "{:?}", desk.files("out").keys());

    for (name, from, to) in [("factors.csv", "Place 1", "Place 9"), ("report.html", "Training", "Learning")] {
        let name = format!("out/{name}");
        desk.write(&name, &desk.read(&name).replace(from, to));
        desk.refuses_and_keeps("export one.eventlens out", "--force", "out");
        desk.text("export one.eventlens out --force");
        assert!(desk.files("out") == expected);
    }
    desk.refuses_and_keeps("export both.eventlens out", "map-1-kind.svg", "out");
}

#[test]
fn an_export_with_no_list_of_its_files_takes_force_once() {
    let desk = Desk::new();
    desk.write("data/events.csv", &desk.read("log.csv"));
    desk.text("fit data/events.csv --epochs 1 -o saved.eventlens");
    desk.text("export saved.eventlens out");
    std::fs::remove_file(desk.path("out/.exported-by-eventlens.json")).unwrap();
    desk.refuses_and_keeps("export saved.eventlens out", "--force", "out");
    desk.text("export saved.eventlens out --force");
    desk.text("export saved.eventlens out");
}

#[test]
fn an_export_that_is_cancelled_halfway_leaves_the_old_one_whole() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 --seed 1 -o old.eventlens");
    desk.text("fit log.csv --epochs 2 -o new.eventlens");
    desk.text("export old.eventlens out");
    let before = desk.files("out");
    let (project, progress) = (Project::open(desk.path("new.eventlens")).unwrap(), Progress::new());
    std::thread::scope(|scope| {
        let export = scope.spawn(|| project.export_with(desk.path("out"), eventlens::Replace::Ours, &progress));
        while !export.is_finished() && desk.path("out").read_dir().unwrap().count() < before.len() + 5 {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        progress.cancel();
        assert_eq!(export.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
    assert!(desk.files("out") == before);
    assert!(
        project.export_with(desk.path("never"), eventlens::Replace::Ours, &progress).is_err()
            && !desk.path("never").exists()
    );
}

#[test]
fn two_updates_at_once_both_count() {
    let desk = Desk::new();
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    desk.write("april.csv", &desk.in_month("04"));
    // The first holds the project for as long as its input stays open.
    let mut first =
        desk.command("update saved.eventlens -").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    while !desk.files("").keys().any(|name| name.ends_with(".lock")) {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    std::thread::sleep(std::time::Duration::from_millis(50));
    let mut second = desk.command("update saved.eventlens april.csv");
    let mut second = second.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    BufReader::new(second.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    assert!(said.starts_with("Waiting"), "{said}");
    assert_eq!(desk.events_in("saved.eventlens"), 600, "reading does not wait");
    let day = b"time,kind,place\n2024-03-22 10:00,Fall,Place 1\n2024-03-22 11:00,Fall,Place 2\n";
    std::io::Write::write_all(&mut first.stdin.take().unwrap(), day).unwrap();
    assert!([first.wait(), second.wait()].into_iter().all(|status| status.unwrap().success()));
    assert_eq!(desk.events_in("saved.eventlens"), 1202);
    assert!(!desk.files("").keys().any(|name| name.starts_with('.')));
}

#[test]
fn the_library_keeps_the_same_rules() {
    let desk = Desk::new();
    let mut settings = Settings::default();
    settings.epochs = Some(1);
    let project = Project::fit(desk.path("log.csv"), &ReadOptions::default(), &settings).unwrap();
    let [log, mine, report, saved] = ["log.csv", "mine.html", "report.html", "saved.eventlens"].map(|it| desk.path(it));
    let progress = Progress::new();
    desk.write("mine.html", "mine");
    let before = desk.files("");
    for refused in [project.save(&mine), project.write_report(&mine, &progress)] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::WouldReplace);
    }
    assert!(project.save_with(&log, Replace::Anything).is_err());
    assert!(project.write_report_with(&log, Replace::Anything, &progress).is_err());
    assert!(desk.files("") == before);
    (0..2).for_each(|_| project.write_report(&report, &progress).and_then(|()| project.save(&saved)).unwrap());
    assert!(project.write_report_with(&saved, Replace::Anything, &progress).is_err());

    let opened = Project::open(&saved).unwrap();
    desk.write("april.csv", &desk.in_month("04"));
    desk.text("update saved.eventlens april.csv");
    assert_eq!(opened.save(&saved).unwrap_err().kind(), ErrorKind::WouldReplace);
    assert_eq!(desk.events_in("saved.eventlens"), 1200);
    opened.save_with(&saved, Replace::Anything).unwrap();
    assert_eq!(desk.events_in("saved.eventlens"), 600);
}
