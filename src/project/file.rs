//! The `.eventlens` file. `docs/projects.md` describes the format.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::Project;
use crate::analysis::clusters::Clusters;
use crate::error::{Error, Result};
use crate::events::EventLog;
use crate::import::{ReadOptions, Report};
use crate::model::Factors;
use crate::train::{Fit, Outcome};

const MAGIC: &[u8; 12] = b"\x89EVENTLENS\r\n";
const VERSION: u32 = 1;

/// What a file holds. The names of these fields, and of all within them, are the format: a field may
/// be added with a default, and any other change needs a new version and a migration.
#[derive(Serialize, Deserialize)]
struct Contents<Model> {
    log: Arc<EventLog>,
    report: Report,
    reading: ReadOptions,
    model: Model,
    restarts: usize,
    maps: Vec<Arc<Factors>>,
    clusters: Vec<Option<Clusters>>,
}

/// Whether a file is meant as a project, by its name or its first bytes.
pub(crate) fn is_project(path: &Path) -> bool {
    let mut head = [0; MAGIC.len()];
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("eventlens"))
        || (path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
            && &head == MAGIC)
}

impl Project {
    /// Saves the project as one file. If that fails, an earlier file at `path` stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let Self { fit, report, options: reading, restarts, maps, clusters } = self.clone();
        let contents =
            Contents { log: fit.log.clone(), report, reading, model: &fit.outcome, restarts, maps, clusters };
        let pack = || -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
            let mut packed = BufWriter::with_capacity(1 << 16, DeflateEncoder::new(Vec::new(), Compression::fast()));
            rmp_serde::encode::write_named(&mut packed, &contents)?;
            Ok(packed.into_inner().map_err(std::io::IntoInnerError::into_error)?.finish()?)
        };
        let body = pack().map_err(|cause| Error::cannot_write(path.as_ref(), cause))?;
        let parts = [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body];
        write_atomically(path.as_ref(), &parts.concat())
    }

    /// Opens a saved project. It needs neither the original log nor any training.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (name, unreadable) = (path.display(), |cause| Error::cannot_read(path, cause));
        let (mut file, mut head, mut rest) = (File::open(path).map_err(unreadable)?, Vec::new(), Vec::new());
        Read::take(&mut file, MAGIC.len() as u64).read_to_end(&mut head).map_err(unreadable)?;
        if head != MAGIC {
            return Err(Error::new(format!(
                "{name} is not an Eventlens project, or its start is damaged. Make one with `eventlens fit LOG -o PROJECT`."
            )));
        }
        file.read_to_end(&mut rest).map_err(unreadable)?;
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::new(format!("{name} is damaged: {cause}. Restore it from a copy, or fit the log again."))
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged(&"it is cut short"))?;
        let (checksum, body) = rest.split_first_chunk().ok_or_else(|| damaged(&"it is cut short"))?;
        match u32::from_le_bytes(*version) {
            VERSION => {}
            0 => return Err(damaged(&"it has no format version")),
            newer => {
                return Err(Error::new(format!(
                    "{name} was saved by a newer Eventlens (format {newer}; this one reads {VERSION}). Update Eventlens to open it."
                )));
            }
        }
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return Err(damaged(&"its checksum does not match"));
        }
        let unpacked = BufReader::with_capacity(1 << 16, DeflateDecoder::new(body));
        let contents: Contents<Outcome> = rmp_serde::from_read(unpacked).map_err(|cause| damaged(&cause))?;
        let Contents { log, report, reading: options, model, restarts, maps, clusters } = contents;
        Ok(Self { fit: Arc::new(Fit::restore(log, model)), report, options, restarts, maps, clusters })
    }
}

/// A new file in the folder of `path`, with the permissions that an ordinary file would get.
fn draft_beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".eventlens-").make_in(folder, |draft| File::create_new(draft))
}

/// Fails now if writing to `path` would fail for want of a folder or of permission.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::new(format!("{} is a folder. Give the name of a file to write.", path.display())));
    }
    draft_beside(path).map(drop).map_err(|cause| Error::cannot_write(path, cause))
}

/// Replaces a file in one step, so that a kill or a full disk leaves the old one whole.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically_with(path, |out| out.write_all(bytes).map_err(Error::output))
}

/// The same for a file that is written as it is made.
pub(crate) fn write_atomically_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::cannot_write(path, cause);
    let write = |out: &mut dyn Write| write(out).map_err(|error| error.in_writing(path));
    let existing = path.metadata().ok();
    // A pipe or a device must be written to, never replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write(&mut File::create(path).map_err(failed)?);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut draft = draft_beside(&target).map_err(failed)?;
    write(draft.as_file_mut())?;
    let finish = || {
        existing.map_or(Ok(()), |existing| draft.as_file().set_permissions(existing.permissions()))?;
        draft.as_file().sync_all()?;
        draft.persist(target).map(drop).map_err(|failure| failure.error)
    };
    finish().map_err(failed)
}
