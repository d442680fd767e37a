//! Taking turns at a file.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::{access, follow_links, is_stream};
use crate::error::{Error, Result};

/// The sole right to replace a file, among all threads and processes, until it is dropped.
///
/// The lock is on an empty file beside it. The file itself may not exist yet, is another one after each
/// save, and on Windows could not be read while it was locked.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    /// `None` for a pipe or a device.
    held: Option<(PathBuf, Handle)>,
}

impl Lock {
    /// Waits for as long as another holds the lock, and calls `on_wait` before it does.
    pub fn acquire(path: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        let held = (!is_stream(path)).then(|| hold(path, on_wait)).transpose();
        Ok(Self { path: path.into(), held: held.map_err(|cause| Error::cannot_write(path, cause))? })
    }

    /// The file that may be replaced.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.held.iter().for_each(|(lock_file, _)| _ = std::fs::remove_file(lock_file));
    }
}

fn hold(path: &Path, on_wait: impl FnOnce()) -> io::Result<(PathBuf, Handle)> {
    let target = follow_links(path)?;
    // A name may be too long to add to, and some systems ignore its case.
    let name = target.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let lock_file = target.with_file_name(format!(".eventlens-{:08x}.lock", crc32fast::hash(name.as_bytes())));
    let mut on_wait = Some(on_wait);
    loop {
        let file = match File::create_new(&lock_file) {
            Ok(file) => {
                access::open_to_all(&file);
                file
            }
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
            Err(_) => match File::options().write(true).open(&lock_file) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound && !lock_file.is_symlink() => continue,
                opened => opened?,
            },
        };
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) => {
                on_wait.take().into_iter().for_each(|tell| tell());
                file.lock()?;
            }
        }
        // Whoever held it has removed it, and a third may have made a new one.
        let handle = Handle::from_file(file)?;
        if Handle::from_path(&lock_file).is_ok_and(|present| present == handle) {
            return Ok((lock_file, handle));
        }
    }
}
