//! Splits a message into words, and tells by their look which of them are values.

use std::ops::Range;

/// Stands for a value: a number, an id, an address, a path, a date, or several in a row.
pub const VALUE: &str = "<#>";
/// Stands for any one word, with the values beside it.
pub const WILDCARD: &str = "<*>";

/// Only the start of a message counts.
const MAX_TOKENS: usize = 48;
const MAX_BYTES: usize = 4096;
/// A longer word is a key or encoded data.
const MAX_WORD_BYTES: usize = 96;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A word after `name=`, or a quoted text there.
    Argument,
    Value,
    Wildcard,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

/// A message's tokens. It is used again for each message, to save allocations.
#[derive(Default)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    /// The tokens in lower case, with a space after each. Messages with one key are of one kind.
    pub key: String,
    /// Where the part of the message that counts ends.
    pub end: usize,
}

const SEPARATOR: u8 = 1;
const LETTER: u8 = 2;
const DIGIT: u8 = 4;
const NOT_HEX: u8 = 8;
/// What joins the parts of an address or a path.
const JOINER: u8 = 16;
/// The first byte of a character of the scripts that have no spaces between words.
const IDEOGRAPH: u8 = 32;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            0..=b' ' | 0x7F | b'=' | b',' | b';' | b':' | b'|' | b'"' | b'\'' | b'`' => SEPARATOR,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' => SEPARATOR,
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => LETTER,
            0xE3..=0xE9 => IDEOGRAPH,
            b'g'..=b'z' | b'G'..=b'Z' | 0x80.. => LETTER | NOT_HEX,
            b'.' | b'/' | b'\\' | b'@' => JOINER | NOT_HEX,
            _ => NOT_HEX,
        };
        byte += 1;
    }
    classes
};

fn class(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

impl Tokens {
    /// Only the first line is read, since a stack trace may follow.
    pub fn read(&mut self, message: &str) {
        self.tokens.clear();
        let start = message.len() - message.trim_start().len();
        let line = &message[..message.floor_char_boundary(start + MAX_BYTES)];
        let line =
            &line[..memchr::memchr2(b'\n', b'\r', &line.as_bytes()[start..]).map_or(line.len(), |end| start + end)];
        self.end = line.len();
        let mut at = start;
        while let Some(token) = next_token(line, &mut at) {
            if self.tokens.len() == MAX_TOKENS && !self.continues_value(line, &token) {
                self.end = self.tokens[MAX_TOKENS - 1].bytes.end;
                break;
            }
            self.push(line, token);
        }
        self.key.clear();
        for token in &self.tokens {
            match (token.kind, &line[token.bytes.clone()]) {
                (Kind::Value, _) => self.key.push_str(VALUE),
                (Kind::Argument, text) => self.key.extend(text.chars().map(|c| if c == ' ' { '_' } else { c })),
                (_, text) => self.key.push_str(text),
            }
            self.key.push(' ');
        }
        self.key.make_ascii_lowercase();
    }

    fn continues_value(&self, line: &str, token: &Token) -> bool {
        let Some(last) = self.tokens.last().filter(|last| last.kind == Kind::Value) else { return false };
        let (gap, word) = (&line[last.bytes.end..token.bytes.start], &line[token.bytes.clone()]);
        token.kind == Kind::Value
            || (token.kind == Kind::Word
                && ((gap == " " && is_unit(word)) || (matches!(gap, ":" | "::") && is_hex(word))))
    }

    /// Values in a row are one token, so that the length of a list does not matter.
    fn push(&mut self, line: &str, mut token: Token) {
        if self.continues_value(line, &token) {
            token.bytes.start = self.tokens.pop().map_or(0, |last| last.bytes.start);
            token.kind = Kind::Value;
        }
        // A date may start with names, and a hardware address with letters.
        while token.kind == Kind::Value
            && let Some(last) = self.tokens.pop_if(|last| {
                let (word, gap) = (&line[last.bytes.clone()], &line[last.bytes.end..token.bytes.start]);
                last.kind == Kind::Value
                    || (last.kind != Kind::Wildcard
                        && (is_calendar_name(word) || (matches!(gap, ":" | "::") && is_hex(word))))
            })
        {
            token.bytes.start = last.bytes.start;
        }
        self.tokens.push(token);
    }
}

fn next_token(line: &str, at: &mut usize) -> Option<Token> {
    let bytes = line.as_bytes();
    loop {
        let start = *at;
        let first = *bytes.get(start)?;
        let mut seen = 0;
        if class(first) == SEPARATOR {
            *at += 1;
            let (kind, range) = match first {
                b'<' if line[start..].starts_with(VALUE) => (Kind::Value, start..start + VALUE.len()),
                b'<' if line[start..].starts_with(WILDCARD) => (Kind::Wildcard, start..start + WILDCARD.len()),
                b'"' | b'\'' | b'`' if let Some(token) = quoted(line, start) => {
                    *at = token.bytes.end + 1;
                    return Some(token);
                }
                _ => continue,
            };
            *at = range.end;
            return Some(Token { kind, bytes: range });
        } else if class(first) == IDEOGRAPH {
            *at += bytes[start..].iter().take_while(|byte| !byte.is_ascii()).count();
            return Some(Token { kind: Kind::Word, bytes: start..*at });
        }
        // A row of dots leads from a name to its value.
        while let Some(&byte) = bytes.get(*at)
            && class(byte) & (SEPARATOR | IDEOGRAPH) == 0
            && !(byte == b'.' && *at > start && bytes[*at..].starts_with(b"..."))
        {
            seen |= class(byte);
            *at += 1;
        }
        if seen & (LETTER | DIGIT) == 0 {
            continue;
        }
        if seen & JOINER != 0 && bytes.get(*at) == Some(&b'=') && line[start..*at].contains('?') {
            // A query belongs to its web address.
            *at += bytes[*at..].iter().take_while(|&&byte| byte > b' ' && byte != b'"').count();
            return Some(Token { kind: Kind::Value, bytes: start..*at });
        }
        let whole = &line[start..*at];
        let word = whole.trim_end_matches(['.', '!', '?']);
        let start = start + word.len() - word.trim_start_matches('.').len();
        let range = start..*at - (whole.len() - word.len());
        let word = &line[range.clone()];
        let is_value = seen & DIGIT != 0
            || word.len() > MAX_WORD_BYTES
            || (seen & NOT_HEX == 0 && word.len() >= 8)
            || (seen & JOINER != 0 && is_address(word));
        let is_call = bytes[*at..].starts_with(b"()") && word.len() <= MAX_WORD_BYTES;
        let kind = if is_value && !is_call { Kind::Value } else { kind_after(&line[..start]).unwrap_or(Kind::Word) };
        return Some(Token { kind, bytes: range });
    }
}

/// What a word is that follows `name=` or `for user`. The names of people and secrets always count as values.
fn kind_after(before: &str) -> Option<Kind> {
    const PERSONAL: [&str; 12] =
        ["user", "name", "login", "account", "owner", "email", "pass", "password", "pwd", "secret", "token", "key"];
    const BEFORE_USER: [&str; 7] = ["for", "by", "as", "from", "invalid", "illegal", "unknown"];
    if let Some(before) = before.strip_suffix(" user ") {
        let word = before.rsplit(' ').next()?;
        return Some(if BEFORE_USER.iter().any(|known| known.eq_ignore_ascii_case(word)) {
            Kind::Value
        } else {
            Kind::Argument
        });
    }
    let name = before.strip_suffix('=').or_else(|| before.strip_suffix(" = "))?.as_bytes();
    let ends_in = |end: &&str| name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
    Some(if PERSONAL.iter().any(ends_in) { Kind::Value } else { Kind::Argument })
}

/// The text within the quotes that open at `start`, if it is one token.
fn quoted(line: &str, start: usize) -> Option<Token> {
    let bytes = line.as_bytes();
    // An apostrophe opens nothing.
    if start > 0 && class(bytes[start - 1]) != SEPARATOR {
        return None;
    }
    let inside = &bytes[start + 1..bytes.len().min(start + 2 + MAX_WORD_BYTES)];
    let range = start + 1..start + 1 + memchr::memchr(bytes[start], inside)?;
    let text = &line[range.clone()];
    let is_plain = |byte: u8| byte == b' ' || class(byte) & (SEPARATOR | DIGIT | JOINER) == 0;
    let is_name = bytes.get(range.end + 1) == Some(&b':') && bytes[start] == b'"';
    if is_name
        || text.contains(VALUE)
        || text.contains(WILDCARD)
        || !text.bytes().any(|byte| class(byte) & (LETTER | DIGIT) != 0)
    {
        return None;
    }
    let kind = match kind_after(&line[..start]) {
        Some(Kind::Argument) if !text.contains(' ') && line[..start].ends_with(" user ") => Kind::Value,
        Some(Kind::Argument) if !text.bytes().all(is_plain) => return None,
        Some(kind) => kind,
        // A program quotes the names that it was given.
        None if !text.contains(' ') => Kind::Value,
        None => return None,
    };
    Some(Token { kind, bytes: range })
}

/// A path, a mail address, or the name of a host or a file. The name of a class or a constant ends in capitals.
fn is_address(word: &str) -> bool {
    let slashes = word.bytes().filter(|byte| b"/\\".contains(byte)).count();
    let last_part = word.rsplit_once('.').map(|(_, last)| last);
    word.contains('@')
        || word.starts_with(['/', '\\', '~'])
        || slashes > usize::from(last_part.is_none())
        || last_part.is_some_and(|last| last.len() > 1 && last.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn is_hex(word: &str) -> bool {
    matches!(word.len(), 2 | 4) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Programs choose the unit, or its plural, by the number.
fn is_unit(word: &str) -> bool {
    matches!(
        word,
        "B" | "KB"
            | "kB"
            | "MB"
            | "GB"
            | "TB"
            | "KiB"
            | "MiB"
            | "GiB"
            | "TiB"
            | "byte"
            | "bytes"
            | "ns"
            | "µs"
            | "ms"
            | "s"
            | "sec"
            | "secs"
            | "second"
            | "seconds"
            | "minute"
            | "minutes"
            | "hour"
            | "hours"
            | "AM"
            | "PM"
    )
}

fn is_calendar_name(word: &str) -> bool {
    matches!(
        word,
        "Mon"
            | "Tue"
            | "Wed"
            | "Thu"
            | "Fri"
            | "Sat"
            | "Sun"
            | "Jan"
            | "Feb"
            | "Mar"
            | "Apr"
            | "May"
            | "Jun"
            | "Jul"
            | "Aug"
            | "Sep"
            | "Oct"
            | "Nov"
            | "Dec"
    )
}
