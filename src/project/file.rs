//! Saving and opening a project.

use std::fs::File;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::{Dataset, FileNames, Project};
use crate::error::{Error, ErrorKind, Result};
use crate::import::{ReadOptions, Source};
use crate::store::disk::{self, Found, Lock, Origin, Replace, Stamp};
use crate::store::{self, Contents};

/// Finds out before the work whether a project that comes from `origin` can be saved at `path`.
fn check_save(path: &Path, origin: &Origin, replace: Replace) -> Result<()> {
    if replace == Replace::Ours && origin.has_changed(path) {
        let problem = format!("{} has changed on disk since it was last opened or saved here.", path.display());
        return Err(disk::would_replace(problem));
    }
    // A project is never read as a log, so it is no input wherever it lies.
    if store::starts_as_project(path) {
        return disk::check(path, &Origin::default(), replace, || Found::Ours);
    }
    if is_terminal(path) {
        let problem = format!("{} is a terminal, and a project is not text.", path.display());
        return Err(Error::of(ErrorKind::CannotWrite, problem).with_remedy("Give the name of a file to write."));
    }
    disk::check(path, origin, replace, || Found::Foreign)
}

fn is_terminal(path: &Path) -> bool {
    // Opening a pipe to look at it would end its reader's wait.
    #[cfg(unix)]
    if !path.metadata().is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_char_device(&found.file_type())) {
        return false;
    }
    File::options().write(true).open(path).is_ok_and(|file| file.is_terminal())
}

impl Source {
    /// Finds out before reading and fitting whether a project of this source could be saved at `path`.
    pub fn check_save(&self, options: &ReadOptions, path: impl AsRef<Path>, replace: Replace) -> Result<()> {
        check_save(path.as_ref(), &Origin::of_source(self).and_files_of(options), replace)
    }
}

impl Dataset {
    /// The log of a saved project, without the work of opening its model.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, stamp) = (path.as_ref(), Stamp::of(path.as_ref()));
        let dataset = Self::from(store::open_log(path)?);
        Ok(Self { origin: dataset.saved_origin(path, stamp), ..dataset })
    }

    fn saved_origin(&self, path: &Path, stamp: Option<Stamp>) -> Origin {
        let origin = Origin::of_names(FileNames::of_dataset(self).without_numbers());
        origin.record(path, stamp);
        origin
    }

    /// Finds out before an update whether a project of this log, and of some `newer` files,
    /// could be saved at `path`.
    pub fn check_save(&self, path: impl AsRef<Path>, newer: &[PathBuf], replace: Replace) -> Result<()> {
        check_save(path.as_ref(), &self.origin.clone().and_files_of(&self.options).and(newer), replace)
    }
}

impl Project {
    /// Saves the project as one file. If that fails, an earlier file at `path` stays whole.
    ///
    /// It replaces only another project, and not one that has changed since this one was opened from it or saved
    /// to it. It waits for any update of that file to end. A link is followed, and stays a link.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, Replace::Ours)
    }

    /// The same as [`Project::save`], with a choice of what it may replace.
    pub fn save_with(&self, path: impl AsRef<Path>, replace: Replace) -> Result<()> {
        self.save_under(&Lock::acquire(path.as_ref(), || {})?, replace)
    }

    /// Saves to the file whose lock the caller holds. Take it before opening a project to update, so that two updates
    /// build on each other.
    pub fn save_under(&self, lock: &Lock, replace: Replace) -> Result<()> {
        let path = lock.path();
        check_save(path, &self.inputs(), replace)?;
        let Self { fit, report, options, origin, restarts, maps, clusters, pictures: _, appearance } = self.clone();
        let appearance = serde_json::to_string(&appearance).unwrap_or_default();
        store::save(&Contents { fit, report, options, restarts, maps, clusters, appearance }, path, &origin)?;
        origin.record(path, Stamp::of(path));
        Ok(())
    }

    /// Opens a project that this or any earlier release saved. It needs neither the original log nor any training.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        // Taken first, so that a save in between counts as a change.
        let stamp = Stamp::of(path);
        let mut project = Self::from(store::open(path)?);
        project.origin = project.dataset().saved_origin(path, stamp);
        Ok(project)
    }

    /// All the files that the project came from, which none of its outputs may replace.
    pub(crate) fn inputs(&self) -> Origin {
        self.origin.clone().and_files_of(&self.options)
    }
}

impl From<Contents> for Project {
    fn from(contents: Contents) -> Self {
        let Contents { fit, report, options, restarts, maps, clusters, appearance } = contents;
        Self {
            fit,
            report,
            options,
            origin: Origin::default(),
            restarts,
            maps,
            clusters,
            pictures: Default::default(),
            appearance: serde_json::from_str(&appearance).unwrap_or_default(),
        }
    }
}
