//! The `.eventlens` file. `docs/methods/format.md` describes the format.
//!
//! A file is decoded into the records of its own version, migrated to those of the newest, validated,
//! and only then converted into the types that the rest of the program works with.

mod blocks;
mod convert;
pub(crate) mod disk;
mod migrate;
#[cfg(test)]
mod tests;
mod v1;
mod v2;
mod v3;
mod validate;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::read::DeflateDecoder;
use serde::de::DeserializeOwned;

use crate::analysis::clusters::Clusters;
use crate::error::{Error, ErrorKind, Result};
use crate::import::{Import, ReadOptions, Report};
use crate::model::Factors;
use crate::train::Fit;

const MAGIC: &[u8; 12] = b"\x89EVENTLENS\r\n";
const VERSION: u32 = 3;

/// All that a project file holds.
pub(crate) struct Contents {
    pub fit: Arc<Fit>,
    pub report: Report,
    pub options: ReadOptions,
    pub restarts: usize,
    pub maps: Vec<Arc<Factors>>,
    pub clusters: Vec<Option<Clusters>>,
    pub appearance: String,
}

/// Why the bytes after the magic give no project.
#[derive(Debug)]
enum Refusal {
    Newer(u32),
    /// A clause: `it is cut short`.
    Damaged(String),
}

impl Refusal {
    fn because(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<&str> for Refusal {
    fn from(cause: &str) -> Self {
        Self::Damaged(cause.into())
    }
}

/// Whether a file is meant as a project, by its name or its first bytes.
pub fn is_project(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("eventlens")) || starts_as_project(path)
}

pub(crate) fn starts_as_project(path: &Path) -> bool {
    let mut head = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && &head == MAGIC
}

pub(crate) fn save(contents: &Contents, path: &Path, origin: &disk::Origin) -> Result<()> {
    let parts = packed(contents, path)?;
    disk::write(path, origin, |out| parts.iter().try_for_each(|part| out.write_all(part)).map_err(Error::output))
}

/// The parts of the file for `path`.
fn packed(contents: &Contents, path: &Path) -> Result<Vec<Vec<u8>>> {
    let rows = convert::beyond_events(&contents.fit.log.rows);
    let body = blocks::pack(&convert::to_file(contents, &rows)?, &convert::long_lists(contents, &rows));
    Ok(framed(VERSION, body.map_err(|cause| Error::cannot_write(path, cause))?))
}

pub(crate) fn open(path: &Path) -> Result<Contents> {
    open_with(path, unpack)
}

/// The log alone, which spares the work of restoring a model.
pub(crate) fn open_log(path: &Path) -> Result<Import> {
    open_with(path, |bytes| {
        let file = records(bytes)?;
        validate::without_model(&file)?;
        Ok(convert::log_from_file(file))
    })
}

fn open_with<T>(path: &Path, unpack: fn(&[u8]) -> Result<T, Refusal>) -> Result<T> {
    let name = path.display();
    let unreadable = |cause| Error::cannot_read(path, cause);
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes != MAGIC {
        let problem = format!("{name} is not an Eventlens project, or its start is damaged.");
        return Err(Error::of(ErrorKind::Unsupported, problem).with_remedy("Make one by fitting a log and saving it."));
    }
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    unpack(&bytes).map_err(|refusal| match refusal {
        Refusal::Newer(version) => {
            let problem =
                format!("{name} was saved by a newer Eventlens (format {version}; this one reads up to {VERSION}).");
            Error::of(ErrorKind::Unsupported, problem).with_remedy("Update Eventlens to open it.")
        }
        Refusal::Damaged(cause) => Error::of(ErrorKind::Damaged, format!("{name} is damaged: {cause}."))
            .with_remedy("Restore it from a copy, or fit the log again."),
    })
}

/// Puts the header before the parts of a body.
fn framed(version: u32, mut body: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut checksum = crc32fast::Hasher::new();
    body.iter().for_each(|part| checksum.update(part));
    body.insert(0, [&MAGIC[..], &version.to_le_bytes(), &checksum.finalize().to_le_bytes()].concat());
    body
}

fn unpack(bytes: &[u8]) -> Result<Contents, Refusal> {
    let file = records(bytes)?;
    validate::file(&file)?;
    Ok(convert::from_file(file))
}

/// Those of the newest format, not yet validated.
fn records(bytes: &[u8]) -> Result<v3::File, Refusal> {
    let (version, rest) = bytes[MAGIC.len()..].split_first_chunk().ok_or("it is cut short")?;
    let (checksum, body) = rest.split_first_chunk().ok_or("it is cut short")?;
    Ok(match u32::from_le_bytes(*version) {
        0 => return Err("it has no format version".into()),
        newer if newer > VERSION => return Err(Refusal::Newer(newer)),
        _ if crc32fast::hash(body) != u32::from_le_bytes(*checksum) => return Err("its checksum does not match".into()),
        1 => migrate::from_v2(migrate::from_v1(decode(&mut DeflateDecoder::new(body))?)?)?,
        2 => migrate::from_v2(blocks::unpack_v2(body)?)?,
        _ => blocks::unpack(body)?,
    })
}

/// Lists grow as their items arrive, so a length that the records only claim allocates nothing.
fn decode<Records: DeserializeOwned>(unpacked: &mut dyn Read) -> Result<Records, Refusal> {
    rmp_serde::from_read(BufReader::with_capacity(1 << 16, unpacked)).map_err(Refusal::because)
}
