//! The `check` command.

use std::process::ExitCode;

use clap::Args;

use super::output::{answer, note, with_bar};
use super::source::{Source, open};
use super::why::MeasureFlags;
use super::wrong_call;
use eventlens::{CheckOptions, Direction, Length, Result, is_project};

/// The exit code of a check that raised a new alert.
const ALERT: u8 = 3;

const SOURCE_HELP: &str =
    "A project and then files of newer events, which are read as its own file was; or, with --last, logs or a project";
const UNTIL_HELP: &str =
    "The end of the period, so that a silence at its end counts; a date takes in its day [default: the last event]";

#[derive(Debug, Args)]
#[command(mut_arg("files", |flag| flag.help(SOURCE_HELP)))]
#[command(mut_arg("until", |flag| flag.help(UNTIL_HELP).help_heading(None)))]
pub(super) struct CheckCall {
    /// Set this much of the log's end against the rest of it, such as 1d or 1mo
    #[arg(long, value_name = "DURATION")]
    last: Option<Length>,
    /// Alert only to rises, or only to falls and silences
    #[arg(long, value_enum, ignore_case = true)]
    direction: Option<Direction>,
    /// Alert only where at least so many events, or so much of a measure's numerator, were gained or lost
    #[arg(long, value_name = "N", default_value_t = 0.0, value_parser = parse_amount)]
    at_least: f64,
    /// The chance that each range is to hold, from 0.5 to 0.999; it has no bearing on alerts [default: 0.9]
    #[arg(long)]
    level: Option<f64>,
    /// Leave out the rows that have this label; may be repeated
    #[arg(long, value_name = "COL=LABEL")]
    mute: Vec<String>,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    measure: MeasureFlags,
}

fn parse_amount(written: &str) -> std::result::Result<f64, &'static str> {
    written.parse().ok().filter(|amount| (0.0..f64::INFINITY).contains(amount)).ok_or("give a number, such as 20")
}

pub(super) fn check(call: &CheckCall) -> Result<ExitCode> {
    let Source { files, json, reading } = &call.source;
    let has_project = is_project(&files[0]);
    let (own, newer) = files.split_at(if has_project { 1 } else { files.len() });
    if call.last.is_some() != newer.is_empty() {
        return Ok(wrong_call("error: Give either a project and its newer files, or --last with a length such as 1d."));
    }
    let mut of_own = reading.clone();
    of_own.until.take_if(|_| has_project);
    let dataset = open(own, &of_own)?;
    let until = reading.until.as_deref().map(|written| dataset.end_of(written)).transpose()?;
    let mut options = CheckOptions::default();
    (options.direction, options.at_least, options.level) = (call.direction, call.at_least, call.level);
    (options.mute, options.measure) = (call.mute.clone(), call.measure.measure());
    let check = with_bar("Checking", |progress| match call.last {
        Some(last) => dataset.check_last(last, until, &options, progress),
        None => dataset.check(newer, until, &options, progress),
    })?;
    check.notes.iter().for_each(|remark| note(remark));
    answer(*json, || &check, || check.to_string())?;
    Ok(if check.has_new_alert() { ALERT.into() } else { ExitCode::SUCCESS })
}
