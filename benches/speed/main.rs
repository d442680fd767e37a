//! Prints the table of `docs/speed.md`.
//!
//! `cargo bench --bench speed -- [LOG.csv…] [--released PROGRAM] [--events N,N] [--runs N] [--labels N,N] [--frames]`

mod large_log;
mod program;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use clap::Parser;
use eventlens::{Dataset, Progress, ReadOptions, Settings};
use serde_json::Value;

use self::program::Run;

const PROGRAM: &str = env!("CARGO_BIN_EXE_eventlens");
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data/flight-delays.csv");
const QUESTIONS: [(&str, &[&str]); 5] =
    [("show", &[]), ("timeline", &[]), ("changes", &[]), ("explain", &[]), ("forecast", &["--horizon", "7d"])];
/// The shares of a fit's time at which it is cancelled, and stopped.
const MOMENTS: [f64; 5] = [0.1, 0.25, 0.4, 0.55, 0.7];

#[derive(Parser)]
struct Arguments {
    /// The logs to time. The first is also timed on one thread
    #[arg(default_value = SAMPLE)]
    logs: Vec<PathBuf>,
    /// Another build of the program, to time beside this one
    #[arg(long)]
    released: Option<PathBuf>,
    /// The events of each made-up log; 0 for none
    #[arg(long, value_delimiter = ',', default_value = "100000,1000000,10000000")]
    events: Vec<usize>,
    /// Take the median of so many fits of each log that is named
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// The possible users of each further made-up log, which has three events for each; 0 for none
    #[arg(long, value_delimiter = ',', default_value = "15000,150000,1500000")]
    labels: Vec<usize>,
    /// Also time the window's frames on each made-up log, which builds the tests
    #[arg(long)]
    frames: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let programs: Vec<&Path> = std::iter::once(PROGRAM.as_ref()).chain(arguments.released.as_deref()).collect();
    println!("| Work | This build | The other |\n|---|---|---|");
    for (index, log) in arguments.logs.iter().enumerate() {
        let name = log.file_name().unwrap_or_default().display();
        let threads: &[usize] = if index == 0 { &[2, 1] } else { &[2] };
        // In turns, since a shared machine's speed drifts.
        let mut runs: Vec<Vec<Vec<Run>>> =
            threads.iter().map(|_| programs.iter().map(|_| Vec::new()).collect()).collect();
        for _ in 0..arguments.runs.max(1) {
            for (runs, &threads) in runs.iter_mut().zip(threads) {
                for (runs, program) in runs.iter_mut().zip(&programs) {
                    runs.push(Run::of(program, "fit", log, &[], threads));
                }
            }
        }
        for (runs, threads) in runs.into_iter().zip(threads) {
            row(&format!("`{name}`, threads: {threads}"), runs.into_iter().map(|runs| Run::median(runs).cell()));
        }
        let runs = (0..arguments.runs.max(1)).map(|_| Run::of(programs[0], "changes", log, &[], 2));
        row(&format!("`{name}`, file to changes"), [Run::median(runs.collect()).cell()]);
        order_rows(log, &ReadOptions::default());
    }
    for &events in arguments.events.iter().filter(|&&events| events > 0) {
        made_up_rows(&programs, events, arguments.frames);
    }
    for &users in arguments.labels.iter().filter(|&&users| users > 0) {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("made-up.csv");
        large_log::write(&log, 3 * users, users).unwrap();
        let fit = |program: &&Path| {
            let run = Run::of(program, "fit", &log, &["--modes", "user,item,action"], 2);
            format!("{}, {} users", run.cell(), run.answer["modes"][0]["entities"].as_array().unwrap().len())
        };
        row(&format!("{} made-up events among {users} users", 3 * users), programs.iter().map(fit));
    }
}

fn row(work: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {work} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

fn made_up_rows(programs: &[&Path], events: usize, frames: bool) {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("made-up.csv");
    large_log::write(&log, events, large_log::USERS).unwrap();
    let project = |index: usize| folder.path().join(format!("{index}.eventlens"));
    let fit = |(index, program): (usize, &&Path)| {
        let run =
            Run::of(program, "fit", &log, &["--modes", "user,item,action", "-o", project(index).to_str().unwrap()], 2);
        format!("{}, {:.0}% of users with their group", run.cell(), 100.0 * purity(&run.answer["modes"][0]))
    };
    row(&format!("{events} made-up events, file to saved project"), programs.iter().enumerate().map(fit));
    row("File to changes", [Run::of(programs[0], "changes", &log, &["--modes", "user,item,action"], 2).cell()]);
    for (question, words) in QUESTIONS {
        let run = Run::of(programs[0], question, &project(0), words, 2);
        row(&format!("Open it, then `{question}`"), [format!("{:.1} s", run.seconds)]);
    }

    let mut options = ReadOptions::default();
    options.modes = ["user", "item", "action"].map(String::from).into();
    order_rows(&log, &options);
    if frames {
        let test = ["test", "--release", "--lib", "frame_times", "--", "--ignored", "--nocapture"];
        assert!(Command::new(env!("CARGO")).args(test).env("EVENTLENS_LOG", &log).status().unwrap().success());
    }
}

/// How soon a fit obeys Cancel and Stop.
fn order_rows(log: &Path, options: &ReadOptions) {
    let dataset = Dataset::read(log, options, &Progress::new()).unwrap();
    let started = Instant::now();
    dataset.fit(&Settings::default(), &Progress::new()).unwrap();
    let fit_seconds = started.elapsed().as_secs_f64();
    for (name, order) in [("Cancel", Progress::cancel as fn(&Progress)), ("Stop", Progress::stop)] {
        let waits = MOMENTS.map(|share| format!("{:.2}", seconds_to_obey(&dataset, order, share * fit_seconds)));
        row(&format!("{name}, at {MOMENTS:?} of the fit's time"), [format!("{} s", waits.join(", "))]);
    }
}

/// Speed counts for nothing if the answer is lost on the way.
fn purity(users: &Value) -> f64 {
    let mut together = vec![[0; large_log::GROUPS]; users["k"].as_u64().unwrap() as usize];
    let users = users["entities"].as_array().unwrap();
    for user in users {
        let number: usize = user["name"].as_str().unwrap()[1..].parse().unwrap();
        together[user["cluster"].as_u64().unwrap() as usize - 1][number % large_log::GROUPS] += 1;
    }
    f64::from(together.iter().filter_map(|groups| groups.iter().max()).sum::<u32>()) / users.len() as f64
}

/// From an `order` to the end of the fit that it was given to.
fn seconds_to_obey(dataset: &Dataset, order: fn(&Progress), after_seconds: f64) -> f64 {
    let progress = Progress::new();
    std::thread::scope(|scope| {
        let fitting = scope.spawn(|| dataset.fit(&Settings::default(), &progress));
        std::thread::sleep(Duration::from_secs_f64(after_seconds));
        let ordered = Instant::now();
        order(&progress);
        let _project = fitting.join().unwrap();
        ordered.elapsed().as_secs_f64()
    })
}
