//! The files that some data came from. They decide what its outputs may replace, and who may read those.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use same_file::Handle;
use walkdir::WalkDir;

use crate::import::{ReadOptions, Source};

/// It lasts as long as the process, and is not saved.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    /// The logs: files, folders, and `-` for standard input.
    logs: Vec<PathBuf>,
    /// Other files that were read, such as holidays.
    others: Vec<PathBuf>,
    /// What a saved project knows of its logs: the names of files and folders, but not where they are.
    names: Vec<String>,
    /// Each project file as it was last opened or saved, the latest last. All copies of a project share the list.
    projects: Arc<Mutex<Vec<(PathBuf, Stamp)>>>,
}

/// Tells one save of a project from another: the file's length, and its start, which holds the checksum.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Stamp(u64, Vec<u8>);

impl Stamp {
    /// `None` for all but a readable, ordinary file.
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        let mut start = Vec::new();
        (&file).take(64).read_to_end(&mut start).ok()?;
        Some(Self(file.metadata().ok()?.len(), start))
    }
}

const STANDARD_INPUT: &str = "-";

/// A path that stays right if the working folder changes.
fn anchored(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    std::path::absolute(path).ok().filter(|_| path != Path::new(STANDARD_INPUT)).unwrap_or_else(|| path.into())
}

impl Origin {
    pub fn of_logs(logs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { logs: logs.into_iter().map(anchored).collect(), ..Self::default() }
    }

    pub fn of_source(source: &Source) -> Self {
        Self::of_logs(source.files())
    }

    pub fn of_names(names: Vec<String>) -> Self {
        Self { names, ..Self::default() }
    }

    /// The same with further inputs.
    pub fn and(mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.others.extend(files.into_iter().map(anchored));
        self
    }

    /// The same with the files that reading options name.
    pub fn and_files_of(self, options: &ReadOptions) -> Self {
        self.and(&options.series).and(&options.holidays)
    }

    fn projects(&self) -> MutexGuard<'_, Vec<(PathBuf, Stamp)>> {
        self.projects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the project was read from this file, or written to it.
    pub fn record(&self, path: &Path, stamp: Option<Stamp>) {
        let Some((path, stamp)) = path.canonicalize().ok().zip(stamp) else { return };
        let mut projects = self.projects();
        projects.retain(|(other, _)| *other != path);
        projects.push((path, stamp));
    }

    /// Whether something else has written to a project file since it was [recorded](Self::record).
    pub fn has_changed(&self, path: &Path) -> bool {
        let Some((path, now)) = path.canonicalize().ok().zip(Stamp::of(path)) else { return false };
        self.projects().iter().any(|(other, then)| *other == path && *then != now)
    }

    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.logs.iter().chain(&self.others)
    }

    /// Whether an ordinary file was itself named as an input, by whatever path or link.
    pub(super) fn was_given(&self, path: &Path) -> bool {
        let Ok(file) = Handle::from_path(path) else { return false };
        let is_it = |input: &PathBuf| match input == Path::new(STANDARD_INPUT) {
            true => Handle::stdin().is_ok_and(|input| input == file),
            false => is_same(input, &file),
        };
        self.inputs().any(is_it) || self.projects().iter().any(|(project, _)| is_it(project))
    }

    /// The folder among the inputs that holds an ordinary file, or a link to it.
    pub(super) fn folder_holding(&self, path: &Path) -> Option<&PathBuf> {
        let file = Handle::from_path(path).ok()?;
        let holds =
            |folder: &Path| WalkDir::new(folder).into_iter().flatten().any(|entry| is_same(entry.path(), &file));
        self.inputs().find(|input| input.is_dir() && holds(input))
    }

    /// Whether a file, or the folder that it is in, is called what one of a saved project's logs was.
    pub(super) fn has_name_of_log(&self, path: &Path) -> bool {
        let spellings = [anchored(path), path.canonicalize().unwrap_or_default()];
        let mut names = spellings.iter().flat_map(|path| path.iter().rev().take(2));
        names.any(|name| self.names.iter().any(|log| name.eq_ignore_ascii_case(log)))
    }

    /// The files that an output is a copy of. The logs count only for a first, new file: after that, the
    /// permissions of what we wrote are the user's choice.
    pub(super) fn originals(&self, output: &Path) -> Vec<PathBuf> {
        let projects = self.projects();
        if output.canonicalize().is_ok_and(|output| projects.iter().any(|(project, _)| *project == output)) {
            return Vec::new();
        }
        if let Some((latest, _)) = projects.last() {
            return vec![latest.clone()];
        }
        if output.exists() {
            return Vec::new();
        }
        let is_read =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = self.logs.iter().flat_map(|log| WalkDir::new(log).into_iter().filter_entry(is_read));
        entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| path.is_file()).collect()
    }
}

/// Even opening a pipe may block for ever, so only ordinary files are compared.
fn is_same(path: &Path, file: &Handle) -> bool {
    path.is_file() && Handle::from_path(path).is_ok_and(|other| other == *file)
}
