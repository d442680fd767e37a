//! Runs a build of the program, and measures it from outside.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// The same on every machine.
const THREADS: &str = "2";

pub struct Run {
    pub seconds: f64,
    /// The peak, where the system tells it.
    pub megabytes: Option<f64>,
    pub answer: Value,
}

impl Run {
    /// `words` follow the `file`.
    pub fn of(program: &Path, command: &str, file: &Path, words: &[&str]) -> Self {
        // A file, since a pipe that nobody reads would stall a long answer.
        let output = tempfile::NamedTempFile::new().unwrap();
        let started = Instant::now();
        let mut child = (Command::new(program).arg(command).arg(file).args(words).arg("--json"))
            .env("RAYON_NUM_THREADS", THREADS)
            .stdout(output.reopen().unwrap())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut megabytes = None;
        while child.try_wait().unwrap().is_none() {
            megabytes = peak_megabytes(child.id()).or(megabytes);
            std::thread::sleep(Duration::from_millis(5));
        }
        let seconds = started.elapsed().as_secs_f64();
        // 3 is an alert of `check`.
        assert!(
            matches!(child.wait().unwrap().code(), Some(0 | 3)),
            "{} {command} {} failed",
            program.display(),
            file.display()
        );
        Self { seconds, megabytes, answer: serde_json::from_slice(&std::fs::read(output.path()).unwrap()).unwrap() }
    }

    pub fn median(mut runs: Vec<Self>) -> Self {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(runs.len() / 2)
    }

    /// Its time and memory and, for a fit, its held-out score.
    pub fn cell(&self) -> String {
        let memory = self.megabytes.map(|megabytes| format!(", {megabytes:.0} MB"));
        let score = self.answer["heldout_per_event"].as_f64().map(|score| format!(", score {score:.3}"));
        format!("{:.2} s{}{}", self.seconds, memory.unwrap_or_default(), score.unwrap_or_default())
    }
}

fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim_end_matches("kB");
    Some(kibibytes.trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}
