//! The `update` and `rates` commands.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Saved, Writing};
use super::commands::{describe, lock};
use super::output::{note, stream, with_bar};
use eventlens::{Face, Project, Result};

#[derive(Debug, Args)]
pub(super) struct Newer {
    #[command(flatten)]
    saved: Saved,
    /// Newer events, which are read as the project's own file was; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct UpdateCall {
    #[command(flatten)]
    newer: Newer,
    /// Take in every row up to this time and none after it; a date takes in its day [default: all but rows that are
    /// dated far after the rest]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    until: Option<String>,
    /// Save to this file [default: the project itself]
    #[arg(short, long, value_name = "PROJECT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Debug, Args)]
pub(super) struct RatesCall {
    #[command(flatten)]
    saved: Saved,
    /// A table with the column `time` and any of the modes; a blank label is summed over
    queries: PathBuf,
    /// Events after the project's, to answer later queries from; may be repeated
    #[arg(long, value_name = "FILE")]
    history: Vec<PathBuf>,
}

pub(super) fn update(call: &UpdateCall) -> Result<()> {
    let Newer { saved, files } = &call.newer;
    let output = call.output.as_ref().unwrap_or(&saved.project);
    // The lock comes before reading, so that this update builds on any that is under way.
    let lock = lock(output)?;
    let project = Project::open(&saved.project)?;
    project.dataset().check_save(output, files, call.writing.replace())?;
    let until = call.until.as_deref().map(|written| project.dataset().end_of(written)).transpose()?;
    let update = with_bar("Updating", |progress| project.update_until(files, until, progress))?;
    if update.is_changed || call.output.is_some() {
        update.project.save_under(&lock, call.writing.replace())?;
    }
    drop(lock);
    update.remarks().iter().for_each(|remark| note(remark));
    describe(&update.project, saved.json)
}

pub(super) fn rates(call: &RatesCall) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    let rates = with_bar("Answering", |progress| project.rates(&call.queries, &call.history, progress))?;
    rates.notes.iter().for_each(|remark| note(&remark.worded(Face::CommandLine)));
    stream(call.saved.json, |format, out| rates.write(format, out))
}
