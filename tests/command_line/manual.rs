//! The examples of the manual, run as they are printed.

use super::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// What these print depends on a fit, which another processor may round differently.
const OF_A_MODEL: [&str; 5] = ["fit", "show", "explain", "update", "export"];

impl Desk {
    fn with_samples() -> Self {
        let desk = Self::new();
        std::os::unix::fs::symlink(Path::new(ROOT).join("sample-data"), desk.path("sample-data")).unwrap();
        desk
    }

    fn shell(&self, script: &str) -> String {
        let folder = Path::new(env!("CARGO_BIN_EXE_eventlens")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let output =
            Command::new("sh").args(["-ec", script]).env("PATH", path).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{script}{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_command_after_a_prompt_prints_what_the_manual_shows() {
    let pages = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    let mut compared = 0;
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        let desk = Desk::with_samples();
        for example in std::fs::read_to_string(&page).unwrap().split("\n    $ ").skip(1) {
            let (command, rest) = example.split_once('\n').unwrap_or((example, ""));
            // 3 is an alert of `check`.
            let printed = words(&desk.shell(&format!("{command} || test $? = 3")));
            if command.split(' ').nth(1).is_some_and(|name| OF_A_MODEL.contains(&name)) {
                continue;
            }
            let shown: Vec<&str> = rest.lines().take_while(|line| line.is_empty() || line.starts_with(' ')).collect();
            for part in shown.join(" ").split('…').map(words).filter(|part| !part.is_empty()) {
                assert!(printed.contains(&part), "{}: {command}\nshows {part}\nprints {printed}", page.display());
                compared += 1;
            }
        }
    }
    assert!(compared >= 6, "only {compared} outputs were found");
}

#[test]
fn the_nightly_job_alerts_on_the_second_night_alone() {
    let desk = Desk::with_samples();
    let mut printed = String::new();
    for block in include_str!("../../docs/example.md").split("```sh\n").skip(1) {
        let script = block.split("```").next().unwrap();
        if script.starts_with("#!") {
            std::fs::write(desk.path("nightly.sh"), script).unwrap();
        } else {
            printed = desk.shell(script);
        }
    }
    let late = desk.read("exports/2013-12-05.csv").lines().count() - 1;
    assert!(printed.lines().count() == 2 && printed.contains(&format!("5 December 2013: {late} events")), "{printed}");
    assert!(desk.path("results/report.html").is_file());
    assert_eq!(desk.json("check flights.eventlens exports/2013-12-05.csv")["already_held"], late);
}
