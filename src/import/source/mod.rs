//! Where a log's bytes come from: files, folders, archives and standard input, as a list of parts.

mod archives;
mod compression;
mod input;
mod kind;
pub mod omission;
mod parts;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use compression::ShareRead;
pub use input::Input;
pub use kind::Kind;
pub use omission::Omission;
pub use parts::{Part, Parts};

use super::Columns;
use crate::error::{Error, ErrorKind};
use crate::text;

/// Stands for standard input among [`Source::Paths`].
const STANDARD_INPUT: &str = "-";

/// What to read as one log. A path, [`Columns`] and a [`&Dataset`](crate::Dataset) each convert into it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Source {
    /// A file, an archive or a folder.
    Path(PathBuf),
    /// Several of those, joined by the names of their columns. The path `-` is standard input.
    Paths(Vec<PathBuf>),
    /// The contents of a file.
    Memory {
        /// What messages call it.
        name: String,
        /// In any format that a file may have.
        bytes: Arc<[u8]>,
    },
    /// A table in memory.
    Columns(Columns),
    /// Sources of any kinds, joined by the names of their columns.
    Several(Vec<Source>),
}

impl<Named: AsRef<Path>> From<Named> for Source {
    fn from(path: Named) -> Self {
        Self::Path(path.as_ref().into())
    }
}

impl From<Columns> for Source {
    fn from(columns: Columns) -> Self {
        Self::Columns(columns)
    }
}

impl Source {
    /// Some sources as one log. The path `-` is standard input.
    pub fn all(sources: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let mut sources: Vec<Self> = sources.into_iter().map(Into::into).collect();
        let path = |source: &Self| if let Self::Path(path) = source { Some(path.clone()) } else { None };
        match sources.iter().map(path).collect::<Option<Vec<_>>>() {
            Some(paths) if paths.len() != 1 || paths[0] == Path::new(STANDARD_INPUT) => Self::Paths(paths),
            _ if sources.len() == 1 => sources.remove(0),
            _ => Self::Several(sources),
        }
    }

    /// A name for the whole log, without folders.
    pub fn name(&self) -> String {
        let of_all = |first: Option<String>, count: usize| match (first, count) {
            (None, _) => "no file".into(),
            (Some(only), 1) => only,
            (Some(first), _) => format!("{first} and {} more", text::count(count - 1)),
        };
        match self {
            Self::Path(path) => name_of(path),
            Self::Paths(paths) => of_all(paths.first().map(|path| name_of(path)), paths.len()),
            Self::Memory { name, .. } | Self::Columns(Columns { name, .. }) => name.clone(),
            Self::Several(sources) => of_all(sources.first().map(Self::name), sources.len()),
        }
    }

    /// The files and folders that it names.
    pub(crate) fn files(&self) -> Vec<&PathBuf> {
        match self {
            Self::Path(path) => vec![path],
            Self::Paths(paths) => paths.iter().collect(),
            Self::Memory { .. } | Self::Columns(_) => Vec::new(),
            Self::Several(sources) => sources.iter().flat_map(Self::files).collect(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Paths(paths) if paths.is_empty())
    }

    /// The arguments that name this source, where its name alone does not.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let Source::Paths(paths) = self else { return Vec::new() };
        paths.iter().map(|path| path.to_string_lossy().into()).collect()
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new(STANDARD_INPUT) {
        return "standard input".into();
    }
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// A decoder's complaint about a file.
pub fn damaged(cause: impl std::fmt::Display) -> Error {
    let cause = text::shortened(&cause.to_string(), 200);
    Error::of(ErrorKind::Damaged, format!("It cannot be read ({cause})."))
        .with_remedy("It may be damaged or cut short: export or download it again.")
}

/// The failure of a stream, which may be one of our own limits.
pub fn stream_error(cause: &std::io::Error) -> Error {
    cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>()).cloned().unwrap_or_else(|| damaged(cause))
}
