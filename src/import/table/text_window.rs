//! A file's text as UTF-8, seen through a window that slides along it.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::import::limits::{self, MAX_ROW_BYTES};
use crate::import::source::unreadable;
use crate::import::{Result, Source};

const FIRST_SIZE: usize = 128 << 10;

pub struct TextWindow {
    text: Box<dyn Read>,
    /// Whether a decoder stands in the way, which marks bytes that do not fit with U+FFFD.
    decoded: bool,
    file_size: u64,
    taken_from_file: Rc<Cell<u64>>,
    unpacked: u64,
    buffer: Vec<u8>,
    start: usize,
    /// Where the first bytes that do not fit the encoding are, or else the buffer's end.
    sound_to: usize,
    /// Whether the window has reached the end of the file.
    pub at_end: bool,
    /// Whether the file's last line had no line end. The window supplies one.
    pub line_end_added: bool,
    /// Whether the file ends inside a character.
    pub character_cut: bool,
}

impl TextWindow {
    pub fn open(source: &Source, gzipped: bool, encoding: &'static Encoding) -> Result<Self> {
        let (file, file_size) = source.open()?;
        let taken_from_file = Rc::new(Cell::new(0));
        let file = Counted(file, taken_from_file.clone());
        let bytes: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let decoded = encoding != UTF_8;
        let text = DecodeReaderBytesBuilder::new()
            .encoding(decoded.then_some(encoding))
            .bom_override(true)
            .utf8_passthru(!decoded)
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            text: Box::new(text),
            decoded,
            file_size,
            taken_from_file,
            unpacked: 0,
            buffer: Vec::new(),
            start: 0,
            sound_to: 0,
            at_end: false,
            line_end_added: false,
            character_cut: false,
        })
    }

    /// The text that is in view and not yet consumed.
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    #[inline]
    pub fn consume(&mut self, length: usize) {
        self.start += length;
    }

    /// Whether the next `length` bytes fit the encoding.
    #[inline]
    pub fn is_sound(&self, length: usize) -> bool {
        self.start + length <= self.sound_to
    }

    pub fn share_done(&self) -> f64 {
        self.taken_from_file.get() as f64 / self.file_size.max(1) as f64
    }

    /// Brings more text into view, unless the file has ended or the longest row is in view already.
    pub fn extend(&mut self) -> Result<bool> {
        if self.at_end || self.rest().len() > MAX_ROW_BYTES {
            return Ok(false);
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let wanted = self.buffer.len().max(FIRST_SIZE);
        self.buffer.reserve(wanted);
        let read = self.text.by_ref().take(wanted as u64).read_to_end(&mut self.buffer).map_err(unreadable)?;
        self.unpacked += read as u64;
        limits::check_unpacking(self.taken_from_file.get(), self.unpacked)?;
        self.at_end = read < wanted;
        self.sound_to = Encoding::utf8_valid_up_to(&self.buffer);
        if self.decoded {
            self.sound_to = memchr::memmem::find(&self.buffer, "\u{FFFD}".as_bytes()).unwrap_or(self.sound_to);
        }
        if self.at_end && !matches!(self.buffer.last(), None | Some(b'\r' | b'\n')) {
            let tail = str::from_utf8(&self.buffer[self.sound_to..]);
            self.character_cut = tail.is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none());
            self.line_end_added = true;
            self.buffer.push(b'\n');
        }
        Ok(true)
    }
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.set(self.1.get() + read as u64))
    }
}
