//! What an output gives away: who may read it, where the logs are, and control of the terminal.

use super::*;

#[cfg(unix)]
#[test]
fn a_save_keeps_owner_and_permissions_and_a_copy_is_no_more_readable() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let desk = Desk::new();
    let chmod = |name: &str, mode| std::fs::set_permissions(desk.path(name), PermissionsExt::from_mode(mode)).unwrap();
    let access = |name: &str| desk.path(name).metadata().map(|it| (it.uid(), it.gid(), it.mode() & 0o777)).unwrap();
    desk.write("april.csv", &desk.in_month("04"));
    desk.text("fit log.csv --epochs 1 -o saved.eventlens");
    assert_eq!(access("saved.eventlens"), access("log.csv"));
    desk.text("export saved.eventlens earlier");

    // Only the superuser can give a file away.
    _ = chown(desk.path("saved.eventlens"), Some(1234), Some(5678));
    chmod("saved.eventlens", 0o640);
    let before = access("saved.eventlens");
    for line in ["update saved.eventlens april.csv", "fit log.csv --epochs 1 -o saved.eventlens"] {
        desk.text(line);
        assert_eq!(access("saved.eventlens"), before);
    }
    desk.text("update saved.eventlens april.csv -o copy.eventlens");
    let (_, group, mode) = access("copy.eventlens");
    assert!(mode & !0o660 == 0 && group == before.1);

    chmod("saved.eventlens", 0o400);
    for folder in ["earlier", "new"] {
        desk.text(&format!("export saved.eventlens {folder}"));
        desk.files(folder).keys().for_each(|name| assert_eq!(access(&format!("{folder}/{name}")).2, 0o600, "{name}"));
    }
    chmod("log.csv", 0o600);
    desk.text("fit april.csv log.csv --epochs 1 -o private.eventlens");
    assert_eq!(access("private.eventlens").2, 0o600);
}

#[test]
fn an_export_names_files_and_no_folders() {
    let desk = Desk::new();
    let root = "hush hush/hush-and-a-name-so-long-that-a-note-would-cut-it-short";
    desk.write(&format!("{root}/hush1/log.csv"), &desk.read("log.csv"));
    desk.write(&format!("{root}/hush2/log.csv"), &(desk.in_month("04") + &"never,Fall,Place 1\n".repeat(200)));
    desk.write(&format!("{root}/hush2/hush3/prices.csv"), "item,price,shop,size\ntea,2,a,1\nrice,3,b,2\n");
    desk.write(&format!("{root}/hush2/hush 4/empty.csv"), "time,kind,place\n");
    desk.write(&format!("{root}/hush5/may.csv"), &desk.in_month("05"));
    desk.write(&format!("{root}/days.csv"), "date,name\n2024-03-12,Fair\n");
    let rain: String = (1..=28).map(|day| format!("2024-03-{day:02},{}\n", day * day % 7)).collect();
    ["hush6", "hush7"]
        .iter()
        .for_each(|it| desk.write(&format!("{root}/{it}/rain.csv"), &format!("date,rain\n{rain}")));
    let at = |name: &str| shlex::try_quote(desk.path(root).join(name).to_str().unwrap()).unwrap().into_owned();
    let [first, second, days, rain, more] =
        ["hush1/log.csv", "hush2", "days.csv", "hush6/rain.csv", "hush7/rain.csv"].map(at);
    desk.text(&format!(
        "fit {first} {second} --holidays {days} --series {rain} --series {more} --epochs 1 -o saved.eventlens"
    ));
    desk.text(&format!("update saved.eventlens {} {first}", at("hush5/may.csv")));
    desk.text("export saved.eventlens out");

    let temporary = desk.0.path().file_name().unwrap().to_str().unwrap();
    for (name, bytes) in desk.files("out") {
        // A folder that was given as the log has its own name said.
        let text = String::from_utf8_lossy(&bytes).replace(" hush2 ", " ");
        let leak = text.lines().find(|line| line.contains("hush") || line.contains(temporary));
        assert!(leak.is_none(), "{name}: {leak:?}");
    }
    let files = column(&desk.read("out/events.csv"), "file");
    for name in ["log.csv (1)", "log.csv (2)", "may.csv"] {
        assert_eq!(files.iter().filter(|file| *file == name).count(), 600, "{name}");
    }
    let report = desk.read("out/report.html");
    assert!(["days.csv", "rain.csv (1)", "rain.csv (2)", "of log.csv (2)"].iter().all(|name| report.contains(name)));
}

const STEERING: &str = "\u{1b}]0;x\u{7}\u{9b}2J\rb\u{202e}c\u{2066}d";

/// A project whose log's name, a column and a label would steer a terminal. Returns calls that print them.
fn steering_calls(desk: &Desk) -> Vec<String> {
    let log = if cfg!(unix) { format!("a{STEERING}.csv") } else { "a\u{202e}.csv".into() };
    let text = desk.read("log.csv").replace("Fall", &format!("F{STEERING}"));
    desk.write(&log, &text.replacen("place", &format!("\"p{STEERING}\""), 1));
    desk.write("april.csv", &desk.read(&log).replace("2024-03", "2024-04").replace("\"F", "\"G"));
    let with_json = [
        &format!("fit '{log}' log.csv --modes 2 --keep 3 --epochs 1"),
        &format!("fit '{log}' --modes 2,3 --epochs 1 -o saved.eventlens"),
        &format!("inspect '{log}'"),
        &format!("inspect 'absent{log}'"),
        &format!("show saved.eventlens '{log}'"),
        "show saved.eventlens",
        "events saved.eventlens",
        "changes saved.eventlens",
        "explain saved.eventlens",
        "forecast saved.eventlens --horizon 1d --by kind",
        "check saved.eventlens april.csv",
        "rates saved.eventlens april.csv",
        "timeline saved.eventlens --entry no=such",
    ];
    with_json.iter().flat_map(|line| [line.to_string(), format!("{line} --json")]).collect()
}

fn assert_harmless(printed: &[u8], line: &str) {
    let text = String::from_utf8_lossy(printed);
    assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}', '\u{2066}']), "{line:?}: {text:?}");
}

#[test]
fn piped_tables_keep_the_true_label_and_piped_text_is_escaped() {
    let desk = Desk::new();
    for line in steering_calls(&desk) {
        let output = desk.run(&line);
        assert_harmless(&output.stderr, &line);
        if line.ends_with("--json") || !["events", "rates"].iter().any(|table| line.starts_with(table)) {
            assert_harmless(&output.stdout, &line);
        }
    }
    let project = eventlens::Project::open(desk.path("saved.eventlens")).unwrap();
    let labels = project.query().events(..).map(|event| event.unwrap().labels[0]);
    let label = labels.into_iter().find(|label| label.starts_with('F')).unwrap().to_owned();
    assert!(label.contains('\u{1b}') && label.contains('\u{9b}'));
    assert!(column(&desk.text("events saved.eventlens"), "kind").contains(&label));
    assert!(desk.json("events saved.eventlens")["events"].as_array().unwrap().iter().any(|row| row["kind"] == label));
}

#[cfg(target_os = "linux")]
#[test]
fn no_control_character_reaches_a_terminal() {
    use std::io::Read;
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let desk = Desk::new();
    let mut calls = steering_calls(&desk);
    calls.push("fit log.csv --epochs 1 -o /dev/stdout".into());
    for line in calls {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: the call fills in two new descriptors, which nothing else owns.
        let [mut screen, terminal] = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()), 0);
            [ours, theirs].map(|descriptor| {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
                std::fs::File::from_raw_fd(descriptor)
            })
        };
        // The progress bar steers a terminal by right, so its stream is checked through a pipe.
        let mut child = desk.command(&line).stdout(terminal).stderr(Stdio::null()).spawn().unwrap();
        let mut shown = Vec::new();
        // Reading ends with an error once the program has gone.
        _ = screen.read_to_end(&mut shown);
        child.wait().unwrap();
        let shown = String::from_utf8(shown).unwrap().replace("\r\n", "\n");
        assert_harmless(shown.as_bytes(), &line);
        assert!(!line.starts_with("events") || shown.contains("F\\u001b]0;x"));
    }
}
