//! Bytes that can be read more than once, and from any place.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use super::stream_error;
use crate::error::{Error, Result};

trait Storage: Read + Seek + Send {}

impl<T: Read + Seek + Send> Storage for T {}

/// A stretch of a file or of memory. Each clone has its own position.
#[derive(Clone)]
pub struct Input {
    storage: Arc<Mutex<dyn Storage>>,
    start: u64,
    size: u64,
    position: u64,
}

impl Input {
    pub fn of_file(file: File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        Ok(Self { storage: Arc::new(Mutex::new(file)), start: 0, size, position: 0 })
    }

    pub fn of_bytes(bytes: Arc<[u8]>) -> Self {
        let size = bytes.len() as u64;
        Self { storage: Arc::new(Mutex::new(Cursor::new(bytes))), start: 0, size, position: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The same bytes, to be read from `position`.
    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let mut storage = self.storage.lock().unwrap_or_else(PoisonError::into_inner);
        storage.seek(SeekFrom::Start(self.start + self.position))?;
        let read = storage.read(&mut buffer[..wanted])?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// A temporary file for what can be read only once: standard input, and the members of archives. It
/// has no name, so the system removes it however the program ends.
#[derive(Default)]
pub struct Spool {
    file: Option<Arc<Mutex<File>>>,
    size: u64,
}

impl Spool {
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Copies a stream in. `check` is given the spool's size as it grows.
    pub fn add(&mut self, stream: &mut dyn Read, check: impl Fn(u64) -> Result<()>) -> Result<Input> {
        let cannot_write = |cause: io::Error| Error::cannot_write(&std::env::temp_dir(), cause);
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(Mutex::new(tempfile::tempfile().map_err(cannot_write)?))).clone(),
        };
        let start = self.size;
        let mut chunk = Vec::new();
        while stream.take(1 << 20).read_to_end(&mut chunk).map_err(|cause| stream_error(&cause))? > 0 {
            self.size += chunk.len() as u64;
            check(self.size)?;
            // Locked only now, since the stream may itself be reading from the spool.
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(&chunk)).map_err(cannot_write)?;
            chunk.clear();
        }
        Ok(Input { storage: file, start, size: self.size - start, position: 0 })
    }
}
