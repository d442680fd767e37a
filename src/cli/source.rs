//! What the commands that need no training take their rows from.

use std::ops::Bound;
use std::path::PathBuf;

use clap::Args;

use super::output::{note, with_bar};
use eventlens::{Dataset, Error, ErrorKind, Face, ReadOptions, Result, Time, is_project};

// Here `--from` and `--to` belong to the question, and do not cut the log.
#[derive(Debug, Args)]
#[command(mut_arg("since", |flag| flag.visible_alias(None)), mut_arg("until", |flag| flag.visible_alias(None)))]
pub(super) struct Source {
    /// A project, or logs to read with the flags for reading; - is standard input
    #[arg(value_name = "SOURCE", required = true)]
    pub files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "Reading")]
    pub reading: ReadOptions,
}

impl Source {
    pub fn open(&self) -> Result<Dataset> {
        open(&self.files, &self.reading)
    }
}

/// The rows of one project, or of some logs.
pub(super) fn open(files: &[PathBuf], reading: &ReadOptions) -> Result<Dataset> {
    let Some(project) = files.iter().find(|file| is_project(file)) else {
        let dataset = with_bar("Reading", |progress| Dataset::read_all(files, reading, progress))?;
        dataset.caveats().iter().for_each(|caveat| note(&caveat.worded(Face::CommandLine)));
        return Ok(dataset);
    };
    let refusal = |problem: &str, remedy: &str| {
        Err(Error::new(ErrorKind::InvalidSetting, format!("{} is a project, {problem}.", project.display()))
            .with_remedy(remedy.to_owned()))
    };
    if files.len() > 1 {
        return refusal("which is not read together with other files", "Give it alone, or take them in with `update`.");
    }
    if *reading != ReadOptions::default() {
        return refusal("whose log has been read already", "Leave out the flags for reading, or give the log itself.");
    }
    Dataset::open(project)
}

#[derive(Debug, Args)]
pub(super) struct Period {
    /// The start, such as 2024-03-02 or 2024-03-02T16:00 [default: the first event]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    pub from: Option<String>,
    /// The end, which is left out [default: just after the last event]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    pub to: Option<String>,
}

impl Period {
    /// From `--from` up to `--to`. An end that is not given is open.
    pub fn within(&self, dataset: &Dataset) -> Result<(Bound<Time>, Bound<Time>)> {
        let from = self.from.as_deref().map(|written| dataset.time(written)).transpose()?;
        let to = self.to.as_deref().map(|written| dataset.time(written)).transpose()?;
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| to <= from) {
            return Err(Error::new(
                ErrorKind::InvalidSetting,
                format!("There is no time from {from} to {to}. --to must come after --from."),
            ));
        }
        Ok((from.map_or(Bound::Unbounded, Bound::Included), to.map_or(Bound::Unbounded, Bound::Excluded)))
    }
}
