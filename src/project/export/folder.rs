//! An export's folder, in which our files are replaced together and all others are left alone.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use flate2::{Crc, CrcReader, CrcWriter};
use serde::{Deserialize, Serialize};

use super::{REPORT, TABLES};
use crate::error::{Error, Result};
use crate::project::report::is_untouched;
use crate::store::disk::{self, Draft, Found, Lock, Origin, Replace};

const MANIFEST: &str = ".exported-by-eventlens.json";

/// What an export wrote, so that the next can tell which files are still as they were.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    /// The name of the project's log.
    log: String,
    files: Vec<Written>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Written {
    name: String,
    /// The length, modulo 2³².
    bytes: u32,
    crc32: u32,
}

impl Written {
    fn new(name: &str, checksum: &Crc) -> Self {
        Self { name: name.into(), bytes: checksum.amount(), crc32: checksum.sum() }
    }
}

impl Manifest {
    fn read(path: &Path) -> Option<Self> {
        serde_json::from_reader(BufReader::new(path.is_file().then(|| File::open(path))?.ok()?)).ok()
    }

    /// Whether a file in the folder is as it was written.
    fn vouches_for(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let listed: Vec<_> = self.files.iter().filter(|file| file.name.to_lowercase() == name).collect();
        let Some(Ok(file)) = (!listed.is_empty() && path.is_file()).then(|| File::open(path)) else { return false };
        let mut reader = CrcReader::new(file);
        std::io::copy(&mut reader, &mut std::io::sink()).is_ok()
            && listed.iter().any(|&file| *file == Written::new(&file.name, reader.crc()))
    }
}

/// A folder that is removed again if it was made for an export that left it empty.
struct Made(Option<PathBuf>);

impl Drop for Made {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| _ = std::fs::remove_dir(folder));
    }
}

/// An export on its way into a folder. Nothing there changes until it is committed.
pub(super) struct Folder {
    path: PathBuf,
    /// The names that the export may use.
    names: Vec<String>,
    origin: Origin,
    replace: Replace,
    old: Manifest,
    new: Manifest,
    // These three are dropped in this order.
    drafts: Vec<Draft>,
    lock: Lock,
    _made: Made,
}

impl Folder {
    /// Waits for any other export into `path`, and fails if a file is in the way of one of `names`.
    pub fn claim(path: &Path, names: Vec<String>, log: String, origin: Origin, replace: Replace) -> Result<Self> {
        let made = Made((!path.exists()).then(|| path.into()));
        std::fs::create_dir_all(path).map_err(|cause| Error::cannot_write(path, cause))?;
        let lock = Lock::acquire(&path.join(MANIFEST), || {})?;
        let old = Manifest::read(lock.path());
        disk::check(lock.path(), &origin, replace, || if old.is_some() { Found::Ours } else { Found::Altered })?;
        let (old, new) = (old.unwrap_or_default(), Manifest { log, files: Vec::new() });
        let folder =
            Self { path: path.into(), names, origin, replace, old, new, drafts: Vec::new(), lock, _made: made };
        folder.check()?;
        Ok(folder)
    }

    fn check(&self) -> Result<()> {
        self.names.iter().try_for_each(|name| {
            let path = self.path.join(name);
            // The project was fitted to a table of this name, and the export that is there came from another log.
            if *name == self.new.log && *name != self.old.log && self.old.vouches_for(&path) {
                return Err(disk::may_be_log(&path));
            }
            disk::check(&path, &self.origin, self.replace, || self.identify(name, &path))
        })
    }

    fn identify(&self, name: &str, path: &Path) -> Found {
        if self.old.vouches_for(path) || (name == REPORT && is_untouched(path)) {
            return Found::Ours;
        }
        let Some((_, column)) = TABLES.iter().find(|table| table.0 == name) else { return Found::Altered };
        let mut header = Vec::new();
        _ = File::open(path).and_then(|file| BufReader::new(file.take(1 << 16)).read_until(b'\n', &mut header));
        let header = String::from_utf8_lossy(&header);
        let mut columns = header.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
        if columns.any(|cell| cell == *column) { Found::Altered } else { Found::Foreign }
    }

    pub fn add(&mut self, name: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        assert!(self.names.iter().any(|claimed| claimed == name), "{name} was not checked");
        let draft = Draft::new(&self.path.join(name), &self.origin, |out| {
            let mut out = CrcWriter::new(out);
            fill(&mut out)?;
            self.new.files.push(Written::new(name, out.crc()));
            Ok(())
        })?;
        self.drafts.push(draft);
        Ok(())
    }

    /// Puts the new files in place, and removes those of the old export that it no longer has.
    pub fn commit(mut self) -> Result<()> {
        // The work may have taken minutes.
        self.check()?;
        let is_new = |name: &String| self.new.files.iter().any(|file| file.name == *name);
        let is_ours = |name: &&String| {
            let path = self.path.join(name);
            // The manifest is only a file in the folder, so it has no say outside it.
            Path::new(name).file_name() == Some(name.as_ref())
                && self.old.vouches_for(&path)
                && disk::check(&path, &self.origin, Replace::Ours, || Found::Ours).is_ok()
        };
        let earlier = self.old.files.iter().map(|file| &file.name).filter(|name| !is_new(name)).filter(is_ours);
        let unused = self.names.iter().filter(|name| !is_new(name));
        let stale: Vec<_> =
            earlier.chain(unused).map(|name| self.path.join(name)).filter(|path| path.is_file()).collect();

        let listing = |manifest: &Manifest| {
            let fill = |out: &mut dyn Write| serde_json::to_writer(out, manifest).map_err(|e| Error::output(e.into()));
            Draft::new(self.lock.path(), &self.origin, fill)
        };
        let last = listing(&self.new)?;
        // After a kill halfway, the files of both exports must still be known as ours.
        listing(&Manifest { log: self.new.log.clone(), files: [&self.old.files[..], &self.new.files].concat() })?
            .commit()?;
        Draft::commit_all(std::mem::take(&mut self.drafts), &stale)?;
        last.commit()
    }
}
