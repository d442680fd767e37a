//! Takes the words of a line off its front.

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn take_word<'a>(text: &mut &'a str) -> Option<&'a str> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    *text = rest.trim_ascii_start();
    (!word.is_empty()).then_some(word)
}

/// Servers write a quote inside a field as `\"`.
pub fn take_quoted<'a>(text: &mut &'a str) -> Option<&'a str> {
    let inside = text.strip_prefix('"')?;
    let is_escaped = |at: usize| inside[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let end = memchr::memchr_iter(b'"', inside.as_bytes()).find(|&at| !is_escaped(at))?;
    *text = inside[end + 1..].trim_ascii_start();
    Some(&inside[..end])
}
