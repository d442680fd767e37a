//! Where a file's bytes come from.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use super::{ReadError, Result};
use crate::error::Error;

/// A file to read.
#[derive(Debug, Clone)]
pub(crate) enum Source {
    Path(PathBuf),
    Memory { name: String, bytes: Arc<[u8]> },
}

pub(super) trait Input: Read + Seek + Send {}

impl<T: Read + Seek + Send> Input for T {}

impl Source {
    /// The file's name, without its folder.
    pub fn name(&self) -> String {
        match self {
            Source::Path(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into(),
            Source::Memory { name, .. } => name.clone(),
        }
    }

    /// Refuses anything but a regular file. A pipe can be read only once, and opening it may block.
    pub(super) fn check(&self) -> Result<()> {
        let Source::Path(path) = self else { return Ok(()) };
        let kind = path.metadata().map_err(|cause| Error::cannot_read(path, cause))?.file_type();
        let problem = match (kind.is_file(), kind.is_dir()) {
            (true, _) => return Ok(File::open(path).map(drop).map_err(|cause| Error::cannot_read(path, cause))?),
            (_, true) => "is a folder. Choose a file in it",
            _ => "is a pipe or a device, which cannot be read twice. Save its contents to a file, and open that",
        };
        Err(ReadError::new(format!("{} {problem}.", path.display())))
    }

    /// The bytes from their start, and their number.
    pub(super) fn open(&self) -> Result<(Box<dyn Input>, u64)> {
        match self {
            Source::Path(path) => {
                let file = File::open(path).map_err(unreadable)?;
                let size = file.metadata().map_err(unreadable)?.len();
                Ok((Box::new(file), size))
            }
            Source::Memory { bytes, .. } => Ok((Box::new(Cursor::new(bytes.clone())), bytes.len() as u64)),
        }
    }
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> ReadError {
    let cause = crate::text::shortened(&cause.to_string(), 200);
    ReadError::new(format!("It cannot be read ({cause}). It may be damaged or cut short: export or download it again."))
}
