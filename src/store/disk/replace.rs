//! Whether a file may be replaced. Everything that writes one asks here first.

use std::path::Path;

use super::{Draft, Origin, is_stream};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Setting, phrase};

/// Which files a save or an export may replace. An input or a read-only file is never replaced.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replace {
    /// Only an empty file, or one that Eventlens can tell it wrote. Any other gives [`ErrorKind::WouldReplace`].
    #[default]
    Ours,
    /// Any file, as `--force` does.
    Anything,
}

/// What a file is to the code that would write another in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Found {
    Ours,
    /// Of the kind that we write there, but changed since, or with nothing to show that it was not.
    Altered,
    Foreign,
}

impl Found {
    pub fn ours_if(is_ours: bool) -> Self {
        if is_ours { Self::Ours } else { Self::Foreign }
    }
}

/// Fails now if `path` must not be written, or cannot be. `identify` is asked about a file that is there.
pub(crate) fn check(path: &Path, origin: &Origin, replace: Replace, identify: impl FnOnce() -> Found) -> Result<()> {
    let name = path.display();
    if path.is_dir() {
        let problem = format!("{name} is a folder.");
        return Err(Error::of(ErrorKind::CannotWrite, problem).with_remedy("Give the name of a file to write."));
    }
    if is_stream(path) {
        return Ok(());
    }
    let Ok(existing) = path.metadata() else { return Draft::probe(path) };
    let found = identify();
    if origin.was_given(path) {
        return Err(is_input(format!("{name} is the log itself, or another input.")));
    }
    if let Some(folder) = (found != Found::Ours).then(|| origin.folder_holding(path)).flatten() {
        return Err(is_input(format!("{name} is among the logs in {}.", folder.display())));
    }
    if found == Found::Foreign && origin.has_name_of_log(path) {
        return Err(may_be_log(path));
    }
    Draft::probe(path)?;
    match found {
        _ if replace == Replace::Anything || existing.len() == 0 => Ok(()),
        Found::Ours => Ok(()),
        Found::Altered => Err(would_replace(format!(
            "{name} exists, and Eventlens cannot tell that it is as it wrote it: it may be yours, changed, or from \
             an earlier version."
        ))),
        Found::Foreign => Err(would_replace(format!("{name} exists, and is not an earlier output of this kind."))),
    }
}

fn is_input(problem: String) -> Error {
    Error::of(ErrorKind::InvalidSetting, problem).with_remedy("An input is never replaced, so write somewhere else.")
}

pub(crate) fn may_be_log(path: &Path) -> Error {
    let problem = format!("{} may be the log itself: the project was read from one of that name.", path.display());
    Error::of(ErrorKind::InvalidSetting, problem)
        .with_remedy("An input is never replaced, so write somewhere else, or move that file away.")
}

/// A refusal that [`Replace::Anything`] overrules.
pub(crate) fn would_replace(problem: String) -> Error {
    Error::of(ErrorKind::WouldReplace, problem).with_remedy(phrase![
        "Nothing was written. Write somewhere else, or replace it with ",
        Setting::Force,
        "."
    ])
}
