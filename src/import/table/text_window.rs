//! A file's text as UTF-8, seen through a window that slides along it.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, ErrorKind, Result};
use crate::import::limits::MAX_ROW_BYTES;
use crate::import::source::{Part, ShareRead, stream_error};
use crate::message::{Setting, phrase};
use crate::text::quoted;

const FIRST_SIZE: usize = 128 << 10;

/// A part, and the encoding of its text.
#[derive(Clone)]
pub struct Text {
    part: Part,
    pub encoding: &'static Encoding,
}

impl Text {
    pub fn new(part: &Part, encoding: Option<&str>) -> Result<Self> {
        Ok(Self { part: part.clone(), encoding: encoding.map_or(Ok(UTF_8), encoding_named)? })
    }

    /// The text as UTF-8, from its start.
    pub fn open(&self) -> Result<(Box<dyn Read>, ShareRead)> {
        let stream = self.part.stream()?;
        let share_read = stream.share_read();
        let is_decoded = self.encoding != UTF_8;
        let text = DecodeReaderBytesBuilder::new()
            .encoding(is_decoded.then_some(self.encoding))
            .bom_override(true)
            .utf8_passthru(!is_decoded)
            .strip_bom(true)
            .build(stream);
        Ok((Box::new(text), share_read))
    }
}

/// `likely` is an encoding to suggest.
pub fn wrong_encoding(encoding: &str, line: u32, likely: &str) -> Error {
    let remedy =
        phrase!["Choose the file's encoding, such as ", Setting::Encoding.to(likely), ", or save it as CSV in UTF-8."];
    Error::of(ErrorKind::Encoding, format!("Line {line} is not text in the {encoding} encoding.")).with_remedy(remedy)
}

fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let find = |label: String| Encoding::for_label_no_replacement(label.as_bytes());
    find(name.into()).or_else(|| find(name.replace(['-', '_'], ""))).ok_or_else(|| {
        let known = "utf-8, windows-1252, windows-1251, utf-16le, shift_jis or gbk";
        Error::of(ErrorKind::InvalidSetting, format!("{} is not an encoding.", quoted(name))).with_remedy(phrase![
            "Give ",
            Setting::Encoding,
            format!(" a name like {known}.")
        ])
    })
}

pub struct TextWindow {
    text: Box<dyn Read>,
    /// Whether a decoder stands in the way, which marks bytes that do not fit with U+FFFD.
    decoded: bool,
    share_read: ShareRead,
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
    pub fn open(source: &Text) -> Result<Self> {
        let (text, share_read) = source.open()?;
        Ok(Self {
            text,
            decoded: source.encoding != UTF_8,
            share_read,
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

    /// Consumes text that is not sound, and finds where the next such is.
    #[cold]
    pub fn consume_garbled(&mut self, length: usize) {
        self.consume(length);
        self.find_garbled();
    }

    fn find_garbled(&mut self) {
        let valid = Encoding::utf8_valid_up_to(self.rest());
        let replaced = self.decoded.then(|| memchr::memmem::find(self.rest(), "\u{FFFD}".as_bytes())).flatten();
        self.sound_to = self.start + replaced.unwrap_or(valid);
    }

    pub fn share_done(&self) -> f64 {
        self.share_read.get()
    }

    /// Brings more text into view, unless the file has ended or the longest row is in view already.
    pub fn extend(&mut self) -> Result<bool> {
        if self.at_end || self.rest().len() > MAX_ROW_BYTES {
            return Ok(false);
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let wanted = self.buffer.len().max(FIRST_SIZE);
        self.buffer.reserve(wanted);
        let read = self.text.by_ref().take(wanted as u64).read_to_end(&mut self.buffer);
        self.at_end = read.map_err(|cause| stream_error(&cause))? < wanted;
        self.find_garbled();
        if self.at_end && !matches!(self.buffer.last(), None | Some(b'\r' | b'\n')) {
            let tail = str::from_utf8(&self.buffer[self.sound_to..]);
            self.character_cut = tail.is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none());
            self.line_end_added = true;
            self.buffer.push(b'\n');
        }
        Ok(true)
    }
}
