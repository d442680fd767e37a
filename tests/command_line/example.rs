//! The worked example of the manual, run as it is printed.

use super::*;

#[test]
fn the_nightly_job_alerts_on_the_second_night_alone() {
    let (desk, root) = (Desk::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    std::os::unix::fs::symlink(root.join("sample-data"), desk.path("sample-data")).unwrap();
    let folder = Path::new(env!("CARGO_BIN_EXE_eventlens")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut printed = String::new();
    for block in include_str!("../../docs/example.md").split("```sh\n").skip(1) {
        let script = block.split("```").next().unwrap();
        if script.starts_with("#!") {
            std::fs::write(desk.path("nightly.sh"), script).unwrap();
            continue;
        }
        let output =
            Command::new("sh").args(["-ec", script]).env("PATH", &path).current_dir(desk.0.path()).output().unwrap();
        assert!(output.status.success(), "{script}{}", String::from_utf8_lossy(&output.stderr));
        printed = String::from_utf8(output.stdout).unwrap();
    }
    let late = desk.read("exports/2013-12-05.csv").lines().count() - 1;
    assert!(printed.lines().count() == 2 && printed.contains(&format!("5 December 2013: {late} events")), "{printed}");
    assert!(desk.path("results/report.html").is_file());
    assert_eq!(desk.json("check flights.eventlens exports/2013-12-05.csv")["already_held"], late);
}
