//! The commands and their flags. The doc comments here are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;

use super::check::CheckCall;
use super::newer::{RatesCall, UpdateCall};
use super::questions::{ChangesCall, ExplainCall, ForecastCall};
use super::source::Period;
use super::why::{TotalsCall, WhyCall};
use eventlens::text::parse_duration;
use eventlens::{Error, ErrorKind, Holdout, Model, Protocol, ReadOptions, Replace, Result, Settings};

const AFTER_HELP: &str = "With no command, the window opens.
Exit status: 0 is success, 1 a problem with the input, 2 a wrong call, and 3 a new alert from `check`.";

/// Explore an event log: maps of its entities, clusters, timelines and forecasts.
#[derive(Debug, Parser)]
#[command(name = "eventlens", version, args_conflicts_with_subcommands = true, after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// A log or a saved project to open in the window
    pub file: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Say how a file is read
    Inspect(Log),
    /// Fit a model and cluster each mode
    Fit(Fit),
    /// Score every model on one split
    Compare(Compare),
    /// Print what `fit` printed for a saved project
    Show(Saved),
    /// Write a project's tables, figures and HTML report
    Export(Export),
    /// Print an entry's intensity over time as CSV
    Timeline(Timeline),
    /// Print each event as CSV, with its chance of being a follow-up, its likeliest parent and its surprise
    Events(Stretch),
    /// Say what changed, when and for whom
    Changes(ChangesCall),
    /// Say who is behind the difference between a span and another, or what is usual
    Why(WhyCall),
    /// Print a measure for each label of one or two columns as CSV
    Totals(TotalsCall),
    /// Say what follows what, what was unusual, and whether the model fits
    Explain(ExplainCall),
    /// Give the events to expect after the end of the log, with a range
    Forecast(ForecastCall),
    /// Say whether newer events, or the end of a log, are as expected; exit 3 on a new alert
    Check(CheckCall),
    /// Take newer events into a project, and refit from its present model
    Update(UpdateCall),
    /// Print the rate of given labels at given times as CSV
    Rates(RatesCall),
    /// Draw a log from the paper's simulation
    Simulate(Simulate),
    /// Print a script that makes a shell complete the commands and flags
    Completions {
        /// The shell that is to run the script
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

#[derive(Debug, Args)]
pub(super) struct Log {
    /// CSV and other text, JSON, server logs, XES, .xlsx or Parquet, also in archives or folders; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: ReadOptions,
}

#[derive(Debug, Args)]
pub(super) struct Saved {
    /// A project saved by `fit -o` or by the window
    pub project: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// The flag of every command that writes a file.
#[derive(Debug, Args)]
pub(super) struct Writing {
    /// Replace a file that Eventlens did not write, or that has changed since; an input is never replaced
    #[arg(long)]
    force: bool,
}

impl Writing {
    pub fn replace(&self) -> Replace {
        if self.force { Replace::Anything } else { Replace::Ours }
    }
}

#[derive(Debug, Args)]
pub(super) struct Fit {
    /// Save the project to this file
    #[arg(short, long, value_name = "PROJECT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    pub log: Log,
    /// The model to fit
    #[arg(long, value_enum, ignore_case = true, default_value_t, help_heading = "Fitting")]
    pub model: Model,
    /// The dimensions of each entity's factor: 1 to 16, 0 in the extended model, or auto for 2 to 8 by the data (2 in the paper's models)
    #[arg(long, default_value = "auto", value_parser = parse_rank, help_heading = "Fitting")]
    pub rank: Rank,
    /// Average the maps of this many fits, up to 100, and mark the clusters' stability
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Fitting")]
    pub restarts: usize,
    #[command(flatten, next_help_heading = "Fitting")]
    pub fitting: Fitting,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Rank {
    Auto,
    Given(usize),
}

fn parse_rank(written: &str) -> std::result::Result<Rank, &'static str> {
    if written.eq_ignore_ascii_case("auto") {
        return Ok(Rank::Auto);
    }
    written.parse().map(Rank::Given).map_err(|_| "give a whole number, such as 4, or auto")
}

#[derive(Debug, Args)]
pub(super) struct Compare {
    #[command(flatten)]
    pub log: Log,
    /// The models to compare [default: all]
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', help_heading = "Fitting")]
    pub model: Vec<Model>,
    /// The ranks to compare, such as 1,2,5; the extended model is also fitted at rank 0
    #[arg(long, value_delimiter = ',', default_values_t = [Settings::default().rank], help_heading = "Fitting")]
    pub rank: Vec<usize>,
    #[command(flatten, next_help_heading = "Fitting")]
    pub fitting: Fitting,
}

#[derive(Debug, Args)]
pub(super) struct Fitting {
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How long to train, up to 100,000 [default: until it converges, at most 25; 100 for the paper's models]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// The last events to score on: a share below 1, a count, or 0 for none
    #[arg(long, default_value_t = Settings::default().holdout)]
    holdout: Holdout,
    /// The longest delay of a follow-up, in ms, s, m, h, d, w or y, such as 1h [default: what 64 events span]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    window: Option<f64>,
    /// How many earlier events can be a parent, up to 10,000 [default: 64, or 300 for rfp-hp]
    #[arg(long, value_name = "N")]
    max_parents: Option<usize>,
    /// The rules of the held-out score
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    protocol: Protocol,
    /// How many threads to use; the result is the same [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Fitting {
    pub fn settings(&self) -> Settings {
        let Self { seed, epochs, holdout, window, max_parents, protocol, threads: _ } = *self;
        let mut settings = Settings::default();
        (settings.seed, settings.epochs, settings.holdout) = (seed, epochs, holdout);
        (settings.window, settings.max_parents, settings.protocol) = (window, max_parents, protocol);
        settings
    }

    pub fn start_threads(&self) -> Result<()> {
        (rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build_global()).map_err(
            |cause| {
                Error::new(
                    ErrorKind::System,
                    format!("Cannot start the threads: {cause}. Ask for fewer with --threads."),
                )
            },
        )
    }
}

#[derive(Debug, Args)]
pub(super) struct Export {
    #[command(flatten)]
    pub saved: Saved,
    /// The folder to write into
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    #[command(flatten)]
    pub writing: Writing,
}

#[derive(Debug, Args)]
#[command(mut_arg("from", |flag| flag.visible_alias("since")), mut_arg("to", |flag| flag.visible_alias("until")))]
pub(super) struct Stretch {
    #[command(flatten)]
    pub saved: Saved,
    /// The entities to keep; a mode left out keeps all of its own
    #[arg(long, value_name = "MODE=LABEL", num_args = 1..)]
    pub entry: Vec<String>,
    #[command(flatten)]
    pub period: Period,
}

#[derive(Debug, Args)]
pub(super) struct Timeline {
    #[command(flatten)]
    pub stretch: Stretch,
    /// The number of equal spans, up to a million; each row holds mean rates over its span
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub points: u32,
}

#[derive(Debug, Args)]
pub(super) struct Simulate {
    /// How many events to draw, up to 20 million
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=20_000_000))]
    pub events: u32,
    /// The same seed gives the same log
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Also write the true factors and clusters: as JSON if the name ends in .json, else as CSV
    #[arg(long, value_name = "FILE")]
    pub truth: Option<PathBuf>,
    #[command(flatten)]
    pub writing: Writing,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}
