//! Characters that a terminal would obey, written as JSON writes them: `\u001b`.

use std::borrow::Cow;
use std::io::{self, Write};

/// The control characters, but for those that lay out our own text, and the marks that reorder a line.
fn is_obeyed(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(super) fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_obeyed) {
        return text.into();
    }
    text.chars().map(|c| if is_obeyed(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// Escapes UTF-8 as it passes, wherever the writes cut it.
pub(super) struct Escaping<W> {
    out: W,
    /// The first bytes of a character whose others are yet to come.
    pending: Vec<u8>,
}

impl<W> Escaping<W> {
    pub fn new(out: W) -> Self {
        Self { out, pending: Vec::new() }
    }
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend(bytes);
        let whole = match str::from_utf8(&self.pending) {
            Err(cut) if cut.error_len().is_none() => cut.valid_up_to(),
            _ => self.pending.len(),
        };
        let written = self.out.write_all(escaped(&String::from_utf8_lossy(&self.pending[..whole])).as_bytes());
        self.pending.drain(..whole);
        written.map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_escaped_alike_wherever_it_is_cut() {
        let text = "a\u{1b}[2J\r\u{7f}\u{9b}火\u{202e}\u{2067}é\tשלום\n";
        for size in 1..=text.len() {
            let mut stream = Escaping::new(Vec::new());
            text.as_bytes().chunks(size).for_each(|chunk| stream.write_all(chunk).unwrap());
            assert_eq!(stream.out, "a\\u001b[2J\\u000d\\u007f\\u009b火\\u202e\\u2067é\tשלום\n".as_bytes());
        }
    }
}
