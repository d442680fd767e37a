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

use crate::error::{Error, ErrorKind};
use crate::text;

/// Stands for standard input among [`Source::Paths`].
const STANDARD_INPUT: &str = "-";

/// What to read as one log.
#[derive(Debug, Clone)]
pub(crate) enum Source {
    /// A file or a folder.
    Path(PathBuf),
    /// Files, folders, and `-` for standard input.
    Paths(Vec<PathBuf>),
    Memory {
        name: String,
        bytes: Arc<[u8]>,
    },
}

impl Source {
    /// The source that a command line names.
    pub fn paths(mut paths: Vec<PathBuf>) -> Self {
        match &paths[..] {
            [only] if only != Path::new(STANDARD_INPUT) => Source::Path(paths.remove(0)),
            _ => Source::Paths(paths),
        }
    }

    /// A name for the whole log, without folders.
    pub fn name(&self) -> String {
        match self {
            Source::Path(path) => name_of(path),
            Source::Paths(paths) => match &paths[..] {
                [] => "no file".into(),
                [only] => name_of(only),
                [first, others @ ..] => format!("{} and {} more", name_of(first), text::count(others.len())),
            },
            Source::Memory { name, .. } => name.clone(),
        }
    }

    /// The arguments that name this source, where its name alone does not.
    pub fn arguments(&self) -> Vec<String> {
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
