//! Prints the table of `docs/speed.md`.
//!
//! `cargo bench --bench speed -- [LOG.csv…] [--released PROGRAM] [--events N,N] [--runs N] [--labels N,N] [--stops]`

mod large_log;
mod program;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use eventlens::{Dataset, Progress, ReadOptions, Settings};
use serde_json::Value;

use self::program::Run;

const PROGRAM: &str = env!("CARGO_BIN_EXE_eventlens");
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data/flight-delays.csv");
const RELEASED: &str = "released `fit`";
const MODES: &str = "user,item,action";
const QUESTIONS: [(&str, &[&str]); 8] = [
    ("changes", &[]),
    ("why", &["--during", "2025-06-02"]),
    ("totals", &["--by", "action"]),
    ("forecast", &["--horizon", "7d"]),
    ("check", &["--last", "1d"]),
    ("timeline", &[]),
    ("show", &[]),
    ("explain", &[]),
];
/// The shares of a fit's time at which it is cancelled, and stopped.
const MOMENTS: [f64; 5] = [0.1, 0.25, 0.4, 0.55, 0.7];

#[derive(Parser)]
struct Arguments {
    /// The logs to time
    #[arg(default_value = SAMPLE)]
    logs: Vec<PathBuf>,
    /// Another build of the program, to time beside this one
    #[arg(long)]
    released: Option<PathBuf>,
    /// The events of each made-up log; 0 for none
    #[arg(long, value_delimiter = ',', default_value = "100000,300000,1000000,3000000,10000000")]
    events: Vec<usize>,
    /// Take the median of so many runs on each log that is named
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// The possible users of each further made-up log, which has three events for each
    #[arg(long, value_delimiter = ',')]
    labels: Vec<usize>,
    /// Also time Cancel and Stop on the largest made-up log, which fits it eleven times
    #[arg(long)]
    stops: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let released = arguments.released.as_deref();
    println!("| Work | This build | Beside | Ratio |\n|---|---|---|---|");
    for log in &arguments.logs {
        real_rows(released, log, arguments.runs.max(1));
        order_rows(log, &ReadOptions::default());
    }
    for &events in arguments.events.iter().filter(|&&events| events > 0) {
        made_up_rows(&arguments, events, large_log::USERS);
    }
    for &users in &arguments.labels {
        made_up_rows(&arguments, 3 * users, users);
    }
}

/// `yardstick` is what the work is measured against, with its name.
fn row(work: &str, run: &Run, yardstick: Option<(&str, &Run)>) {
    let beside =
        yardstick.map(|(name, other)| format!("{name}: {} | {:.2}", other.cell(), run.seconds / other.seconds));
    println!("| {work} | {} | {} |", run.cell(), beside.as_deref().unwrap_or(" | "));
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The `log` must have a header, and then lines that start with a time in ISO 8601.
fn real_rows(released: Option<&Path>, log: &Path, runs: usize) {
    let folder = tempfile::tempdir().unwrap();
    let [earlier, day, project, updated] =
        ["earlier.csv", "day.csv", "a.eventlens", "b.eventlens"].map(|name| folder.path().join(name));
    cut_off_a_day(log, [&earlier, &day]);
    let program = Path::new(PROGRAM);
    Run::of(program, "fit", &earlier, &["-o", text(&project)]);
    let mut calls = vec![
        (program, "changes", log, vec![]),
        (program, "fit", log, vec![]),
        (program, "update", &project, vec![text(&day), "-o", text(&updated)]),
    ];
    calls.extend(released.map(|released| (released, "fit", log, vec![])));
    // In turns, since a shared machine's speed drifts.
    let mut all: Vec<Vec<Run>> = calls.iter().map(|_| Vec::new()).collect();
    for _ in 0..runs {
        for (all, (program, command, file, words)) in all.iter_mut().zip(&calls) {
            all.push(Run::of(program, command, file, words));
        }
    }
    let medians: Vec<Run> = all.into_iter().map(Run::median).collect();
    let (name, released) = (log.file_name().unwrap_or_default().display(), medians.get(3).map(|run| (RELEASED, run)));
    row(&format!("`{name}`, file to changes"), &medians[0], released);
    row("Default fit", &medians[1], released);
    row("`update` with one day", &medians[2], Some(("that fit", &medians[1])));
}

/// Writes the last rows, as many as a day has on average, apart from the others.
fn cut_off_a_day(log: &Path, [earlier, day]: [&Path; 2]) {
    let period = Dataset::read(log, &ReadOptions::default(), &Progress::new()).unwrap().period();
    let table = std::fs::read_to_string(log).unwrap();
    let mut lines: Vec<&str> = table.lines().collect();
    lines[1..].sort_unstable();
    let in_a_day = lines.len() as f64 * 86_400.0 / (period.end.seconds() - period.start.seconds());
    let (before, after) = lines.split_at(lines.len() - (in_a_day.ceil() as usize).min(lines.len() / 2));
    std::fs::write(earlier, before.join("\n") + "\n").unwrap();
    std::fs::write(day, [&lines[..1], after].concat().join("\n") + "\n").unwrap();
}

fn made_up_rows(arguments: &Arguments, events: usize, users: usize) {
    let folder = tempfile::tempdir().unwrap();
    let [log, project, other] = ["made-up.csv", "a.eventlens", "b.eventlens"].map(|name| folder.path().join(name));
    large_log::write(&log, events, users).unwrap();
    let fit = |program: &Path, project: &Path| Run::of(program, "fit", &log, &["--modes", MODES, "-o", text(project)]);
    let (ours, released) =
        (fit(PROGRAM.as_ref(), &project), arguments.released.as_ref().map(|released| fit(released, &other)));
    let released = released.as_ref().map(|run| (RELEASED, run));
    let grouped = 100.0 * purity(&ours.answer["modes"][0]);
    row(
        &format!("{events} made-up events, file to saved project ({grouped:.0}% of users with their group)"),
        &ours,
        released,
    );
    row("File to changes", &Run::of(PROGRAM.as_ref(), "changes", &log, &["--modes", MODES]), released);
    if Some(&events) != arguments.events.iter().max() {
        return;
    }
    for (question, words) in QUESTIONS {
        row(&format!("Open it, then `{question}`"), &Run::of(PROGRAM.as_ref(), question, &project, words), None);
    }
    if arguments.stops {
        let mut options = ReadOptions::default();
        options.modes = MODES.split(',').map(String::from).collect();
        order_rows(&log, &options);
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
        println!("| {name}, at {MOMENTS:?} of the fit's time | {} s | | |", waits.join(", "));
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
