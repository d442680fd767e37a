//! Projects saved by earlier releases. These files and figures never change.

use std::process::Command;

use serde_json::Value;

fn run(command: &str, fixture: &str, flags: &[&str]) -> Value {
    let path = format!("{}/tests/released/706e3d8/{fixture}.eventlens", env!("CARGO_MANIFEST_DIR"));
    let output =
        Command::new(env!("CARGO_BIN_EXE_eventlens")).args([command, &path, "--json"]).args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn version_1_projects_open_whole() {
    let close = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-6;
    for (fixture, score, rate_of_falls) in [
        ("version-1", -344.109704, 0.164926),
        ("version-1-rfp-hp", -339.491151, 0.165136),
        ("version-1-cpt-ptf", -341.779720, 0.169450),
    ] {
        let shown = run("show", fixture, &[]);
        assert!(close(&shown["heldout_loglik"], score), "{fixture}");
        assert_eq!((&shown["events_train"], &shown["modes"][1]["name"]), (&320.into(), &"place".into()));
        assert_eq!(shown["modes"][0]["entities"][4]["stability"].is_number(), fixture == "version-1");
        let timeline = run("timeline", fixture, &["--entry", "kind=Fall", "--points", "1"]);
        assert!(close(&timeline["points"][0]["intensity"], rate_of_falls), "{fixture}");
    }
}
