//! Writing files so that no failure costs an old one, and no copy is more readable than its original.

#[cfg(unix)]
mod access;
mod lock;
mod origin;
mod replace;
#[cfg(test)]
mod tests;

/// Elsewhere a file takes its permissions from its folder.
#[cfg(not(unix))]
mod access {
    use std::fs::Metadata;

    use super::*;

    pub fn settle(_: &File, _: &Path, _: Option<(&Path, &Metadata)>, _: &[PathBuf]) -> io::Result<()> {
        Ok(())
    }

    pub fn open_to_all(_: &File) {}
}

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub use lock::Lock;
pub(crate) use origin::{Origin, Stamp};
pub use replace::Replace;
pub(crate) use replace::{Found, check, may_be_log, would_replace};
use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, ErrorKind, Result};

/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// Replaces a file in one step, so that an error from `fill`, a kill or a full disk leaves the old one whole.
/// The caller has asked [`check`] whether it may.
pub(crate) fn write(path: &Path, origin: &Origin, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    Draft::new(path, origin, fill)?.commit()
}

/// What [`write`] takes for contents that are at hand.
pub(crate) fn bytes(bytes: &[u8]) -> impl FnOnce(&mut dyn Write) -> Result<()> {
    |out| out.write_all(bytes).map_err(Error::output)
}

/// Whether writing to one path would replace what was written to the other. Neither need exist yet.
pub(crate) fn is_same_target(first: &Path, second: &Path) -> bool {
    let resolved = |path: &Path| {
        let target = follow_links(path).ok().filter(|_| !is_stream(path))?;
        Some(folder_of(&target).canonicalize().ok()?.join(target.file_name()?))
    };
    resolved(first).is_some_and(|first| Some(first) == resolved(second))
}

/// A pipe or a device, which must be written to and never replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

fn hidden_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".eventlens-");
    builder
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A whole file that waits beside the one that it is to become. Dropping it removes it.
pub(crate) struct Draft {
    /// As the user named it.
    path: PathBuf,
    /// The file and its target. `None` for a stream, which has had its bytes already.
    waiting: Option<(TempPath, PathBuf)>,
}

impl Draft {
    pub fn new(path: &Path, origin: &Origin, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let failed = |cause| Error::cannot_write(path, cause);
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 16, file);
            fill(&mut out).map_err(|error| error.in_writing(path))?;
            out.flush().map_err(failed)
        };
        if is_stream(path) {
            fill(&File::create(path).map_err(failed)?)?;
            return Ok(Self { path: path.into(), waiting: None });
        }
        let (file, target) = Self::begin(path)?;
        fill(file.as_file())?;
        let old = path.metadata().ok();
        access::settle(
            file.as_file(),
            folder_of(&target),
            old.as_ref().map(|old| (path, old)),
            &origin.originals(path),
        )
        .and_then(|()| file.as_file().sync_all())
        .map_err(failed)?;
        Ok(Self { path: path.into(), waiting: Some((file.into_temp_path(), target)) })
    }

    /// Fails if there is no folder, or no permission, for a draft of `path`.
    fn probe(path: &Path) -> Result<()> {
        Self::begin(path).map(drop)
    }

    /// An empty file that only its owner can read, and the file that it is to become.
    fn begin(path: &Path) -> Result<(NamedTempFile, PathBuf)> {
        // Renaming asks only the folder's permission, so the file's own has to be asked here.
        let denied =
            || File::options().write(true).open(path).is_err_and(|e| e.kind() == io::ErrorKind::PermissionDenied);
        if path.metadata().is_ok_and(|existing| existing.permissions().readonly() || denied()) {
            let problem = format!("{} is read-only, and was left as it is.", path.display());
            let remedy = "Save under another name, or make the file writable.";
            return Err(Error::of(ErrorKind::CannotWrite, problem).with_remedy(remedy));
        }
        let target = follow_links(path).map_err(|cause| Error::cannot_write(path, cause))?;
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match hidden_name().make_in(folder_of(&target), |draft| options.open(draft)) {
            Ok(draft) => Ok((draft, target)),
            Err(cause) if target == path => Err(Error::cannot_write(path, cause)),
            Err(cause) => Err(Error::cannot_write(path, format!("it is a link to {}: {cause}", target.display()))),
        }
    }

    pub fn commit(self) -> Result<()> {
        let Some((file, target)) = self.waiting else { return Ok(()) };
        file.persist(target).map_err(|failure| Error::cannot_write(&self.path, failure.error))
    }

    /// Removes the `stale` files and commits all the drafts or, if one of those steps fails, does none of them.
    pub fn commit_all(drafts: Vec<Self>, stale: &[PathBuf]) -> Result<()> {
        // Each path that was touched, and where its old file is kept meanwhile.
        let mut touched: Vec<(PathBuf, Option<TempPath>)> = Vec::new();
        let mut clear = |path: &Path| {
            let kept = path.symlink_metadata().is_ok().then(|| set_aside(path)).transpose();
            kept.map(|kept| touched.push((path.into(), kept))).map_err(|cause| Error::cannot_write(path, cause))
        };
        let done = stale.iter().try_for_each(|path| clear(path)).and_then(|()| {
            drafts.into_iter().try_for_each(|draft| {
                draft.waiting.iter().try_for_each(|(_, target)| clear(target))?;
                draft.commit()
            })
        });
        if done.is_err() {
            for (path, kept) in touched.into_iter().rev() {
                match kept {
                    Some(kept) => _ = kept.persist(path).map_err(|failure| failure.path.keep()),
                    None => _ = std::fs::remove_file(path),
                }
            }
        }
        done
    }
}

/// Moves a file to a hidden name, from which it is removed when that is dropped.
fn set_aside(path: &Path) -> io::Result<TempPath> {
    let kept = hidden_name().tempfile_in(folder_of(path))?.into_temp_path();
    std::fs::rename(path, &kept)?;
    Ok(kept)
}

/// The file that `path` stands for, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = target.read_link() else { return Ok(target) };
        target.pop();
        target.push(next);
    }
    Err(io::Error::other("it is a link that leads back to itself"))
}
