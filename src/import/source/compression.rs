//! A part's bytes, decompressed as they are read.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use flate2::bufread::GzDecoder;

use super::{Input, damaged};
use crate::error::Result;
use crate::import::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

/// Fails once the bytes unpack out of all proportion.
pub struct Stream {
    bytes: Box<dyn Read>,
    packed: ShareRead,
    unpacked: u64,
}

/// Says how much of a file its [`Stream`] has read.
#[derive(Clone)]
pub struct ShareRead {
    taken: Rc<Cell<u64>>,
    size: u64,
}

impl ShareRead {
    pub fn get(&self) -> f64 {
        self.taken.get() as f64 / self.size.max(1) as f64
    }
}

impl Stream {
    pub fn new(input: Input, compression: Option<Compression>) -> Result<Self> {
        let packed = ShareRead { taken: Rc::default(), size: input.size() };
        let input = Counted { input, taken: packed.taken.clone() };
        let bytes: Box<dyn Read> = match compression {
            None => Box::new(input),
            Some(Compression::Gzip) => Box::new(Gzip(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, input))))),
            Some(Compression::Zstd) => Box::new(zstd::Decoder::new(input).map_err(damaged)?),
        };
        Ok(Self { bytes, packed, unpacked: 0 })
    }

    pub fn share_read(&self) -> ShareRead {
        self.packed.clone()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        self.unpacked += read as u64;
        limits::check_unpacking(self.packed.taken.get(), self.unpacked).map_err(io::Error::other)?;
        Ok(read)
    }
}

struct Counted {
    input: Input,
    taken: Rc<Cell<u64>>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&read| self.taken.set(self.taken.get() + read as u64))
    }
}

/// Gzip members end to end. Tapes and block devices pad them with zeros, which `MultiGzDecoder` refuses.
struct Gzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                self.0 = Some(member);
                return Ok(read);
            }
            let mut rest = member.into_inner();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            if !rest.fill_buf()?.is_empty() {
                self.0 = Some(GzDecoder::new(rest));
            }
        }
        Ok(0)
    }
}
