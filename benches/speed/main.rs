//! Prints the table of `docs/speed.md`.
//!
//! `cargo bench --bench speed -- [LOG.csv] [--paper PAPER-911.csv] [--python PYTHON] [--events N] [--frames]`

mod large_log;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use clap::Parser;
use eventlens::{Holdout, Model, Project, Protocol, ReadOptions, Settings, Summary, TimeUnit};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data/flight-delays.csv");

#[derive(Parser)]
struct Arguments {
    /// The log to time
    #[arg(default_value = SAMPLE)]
    log: PathBuf,
    /// The paper's 911 tensor, for RFP-HP's epoch [default: the log, with default settings]
    #[arg(long)]
    paper: Option<PathBuf>,
    /// A Python that has tick, to time it on the same log
    #[arg(long)]
    python: Option<PathBuf>,
    /// The events of the larger made-up log; 0 leaves both out
    #[arg(long, default_value_t = 10_000_000)]
    events: usize,
    /// Also time the window's frames on the larger log, which builds the tests
    #[arg(long)]
    frames: bool,
    /// Fit a made-up log and nothing else, so that this process's peak memory is the fit's
    #[arg(long, hide = true)]
    alone: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    if arguments.alone {
        return fit_alone(&arguments.log);
    }
    println!("| Work | Measured |\n|---|---|");
    let (log, name) = (&arguments.log, arguments.log.file_name().unwrap_or_default().display());
    // In turns, since a shared machine's speed drifts.
    let turn = |_| [1, 2].map(|threads| median_seconds(1, || on_threads(threads, || fit(log, |_, _| {}))));
    let turns: Vec<[f64; 2]> = (0..9).map(turn).collect();
    let [one, two] = [0, 1].map(|side| median(turns.iter().map(|turn| turn[side])));
    println!("| `{name}`, file to clusters, two threads | {two:.2} s |");
    println!("| The same on one thread | {one:.2} s ({:.2}×) |", median(turns.iter().map(|[one, two]| one / two)));
    if let Some(python) = &arguments.python {
        let tick = tick_seconds(python, log);
        println!("| tick's fit of it | {tick:.1} s ({:.1}×) |", tick / two);
    }
    println!("| One epoch of RFP-HP, one thread | {:.3} s |", epoch_seconds(arguments.paper.as_deref(), log));
    first_map_row();
    reading_row(log, 9);
    if arguments.events > 0 {
        large_rows(arguments.events, arguments.frames);
    }
}

fn fit(log: &Path, change: impl FnOnce(&mut ReadOptions, &mut Settings)) -> Summary {
    let (mut options, mut settings) = (ReadOptions::default(), Settings::default());
    change(&mut options, &mut settings);
    Project::fit(log, &options, &settings).unwrap_or_else(|error| panic!("{error}")).summary()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn median_seconds<T>(runs: usize, work: impl Fn() -> T) -> f64 {
    let time = |_| {
        let started = Instant::now();
        std::hint::black_box(work());
        started.elapsed().as_secs_f64()
    };
    median((0..runs).map(time))
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A whole short fit, which is more than the window needs before it draws the moving map.
fn first_map_row() {
    let sample = |epochs| fit(SAMPLE.as_ref(), |_, settings| settings.epochs = epochs);
    let [early, settled] = [Some(5), None].map(|epochs| sample(epochs).heldout_per_event.unwrap());
    let [short, whole] = [Some(5), None].map(|epochs| median_seconds(3, || sample(epochs)));
    println!(
        "| The flights sample, 5 epochs | {short:.2} s for a score of {early:.3}; all 25 take {whole:.2} s for {settled:.3} |"
    );
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn tick_seconds(python: &Path, log: &Path) -> f64 {
    let report = output_of(Command::new(env!("CARGO_BIN_EXE_eventlens")).arg("inspect").arg(log).arg("--json"));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let columns = [&report["time_columns"][0], &report["modes"][0]["name"]].map(|name| name.as_str().unwrap());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/tick_fit.py");
    output_of(Command::new(python).arg(script).arg(log).args(columns)).trim().parse().unwrap()
}

/// The time that ten more epochs add, held-out scores included, over ten.
fn epoch_seconds(paper: Option<&Path>, log: &Path) -> f64 {
    let settings = |epochs| {
        move |options: &mut ReadOptions, settings: &mut Settings| {
            (settings.model, settings.epochs) = (Model::RfpHp, Some(epochs));
            if paper.is_some() {
                options.time_unit = Some(TimeUnit::Seconds);
                (settings.window, settings.holdout, settings.protocol) =
                    (Some(3600.0), Holdout::Count(10_000), Protocol::Paper);
            }
        }
    };
    let [short, long] =
        [1, 11].map(|epochs| median_seconds(3, || on_threads(1, || fit(paper.unwrap_or(log), settings(epochs)))));
    (long - short) / 10.0
}

fn reading_row(log: &Path, runs: usize) {
    let ours = median_seconds(runs, || eventlens::read_log(log, &ReadOptions::default()).unwrap());
    let bare =
        median_seconds(runs, || csv::ReaderBuilder::new().flexible(true).from_path(log).unwrap().records().count());
    let name = log.file_name().unwrap_or_default().display();
    println!("| Reading `{name}` | {ours:.3} s; {:.2} of the speed of a bare `csv` pass ({bare:.3} s) |", bare / ours);
}

fn large_rows(events: usize, frames: bool) {
    let folder = tempfile::tempdir().unwrap();
    let path = |events: usize| folder.path().join(format!("made-up-{events}.csv"));
    for events in [events / 10, events] {
        large_log::write(&path(events), events).unwrap();
        let measured = output_of(Command::new(std::env::current_exe().unwrap()).arg(path(events)).arg("--alone"));
        println!("| {events} made-up events, file to clusters | {} |", measured.trim());
    }
    reading_row(&path(events), 3);
    if frames {
        let test = ["test", "--release", "--lib", "frame_times", "--", "--ignored", "--nocapture"];
        print!("{}", output_of(Command::new(env!("CARGO")).args(test).env("EVENTLENS_LOG", path(events))));
    }
}

fn fit_alone(log: &Path) {
    let started = Instant::now();
    let summary = fit(log, |options, _| options.modes = ["user", "item", "action"].map(String::from).into());
    let seconds = started.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
    let memory = kibibytes.map_or("memory unknown".into(), |size| format!("{:.0} MB", size * 1024.0 / 1e6));

    // Speed counts for nothing if the answer is lost on the way.
    let mut together = vec![[0; large_log::GROUPS]; summary.modes[0].k];
    for user in &summary.modes[0].entities {
        together[user.cluster - 1][user.name[1..].parse::<usize>().unwrap() % large_log::GROUPS] += 1;
    }
    let purity = together.iter().filter_map(|groups| groups.iter().max()).sum::<u32>() as f64
        / summary.modes[0].entities.len() as f64;
    let gain = summary.heldout_per_event.unwrap() - summary.count_table_per_event.unwrap();
    println!(
        "{seconds:.1} s, {memory}; {gain:.2} nats over the count table, {} clusters of users, {:.0}% with their planted group",
        together.len(),
        100.0 * purity
    );
}
