//! The lines that programs write through Python's logging, Log4j and their like: a time, a level and a message.

use super::lines;
use crate::import::time::Shape;

pub const NAMES: [&str; 4] = ["time", "level", "source", "message"];

const LEVELS: [&str; 14] = [
    "trace", "debug", "fine", "info", "notice", "warn", "warning", "error", "severe", "crit", "critical", "fatal",
    "alert", "emerg",
];
/// The level and the source are among so many words after the time.
const HEAD_WORDS: usize = 8;

/// Whether a file's first lines are such, and no table with a column of levels.
pub fn begins(start: &str) -> bool {
    let is_entry = |line: &str| cells(line).is_some_and(|cells| Shape::of(cells[0]) == Shape::Date);
    let entries: Vec<&str> = lines::first(start).filter(|line| is_entry(line)).collect();
    let words = |line: &str| line.split_whitespace().count();
    let has_marks = |line: &&str| line.contains(" - ") || line.contains('[');
    // The lines of a stack trace may outnumber the entries, but start with no digit.
    let dated = lines::first(start).filter(|line| line.starts_with(|c: char| c.is_ascii_digit())).count();
    lines::first(start).next().is_some_and(is_entry)
        && 2 * entries.len() >= dated
        && (entries.iter().all(has_marks) || entries.iter().any(|line| words(line) != words(entries[0])))
}

/// `2024-03-02 16:57:00,250 [main] ERROR shop.Cart - Out of stock`
pub fn cells(line: &str) -> Option<[&str; 4]> {
    let (time, mut rest) = split_time(line)?;
    let mut level = None;
    let mut named = None;
    let mut bracketed = None;
    for _ in 0..HEAD_WORDS {
        rest = rest.trim_start_matches(' ');
        let inside = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (word, after) = inside.or_else(|| rest.split_once(' ')).unwrap_or((rest, ""));
        let name = word.trim_matches([' ', ':']);
        // Apache writes the module before the level.
        let (module, last) = name.rsplit_once(':').unwrap_or(("", name));
        let ends_a_field = word.ends_with(':') || matches!(after.trim_start().split(' ').next(), Some("-" | ":"));
        if level.is_none() && LEVELS.iter().any(|known| known.eq_ignore_ascii_case(last)) {
            level = Some(last);
            named = named.or(Some(module).filter(|module| !module.is_empty()));
        } else if word == "|" {
            return None;
        } else if !name.contains(char::is_alphabetic) {
            // A separator, or the number of a process.
        } else if inside.is_some() {
            bracketed = Some(name);
        } else if ends_a_field && named.is_none() && (level.is_some() || !word.ends_with(':')) {
            named = Some(name);
        } else {
            break;
        }
        rest = after;
    }
    Some([time, level?, named.or(bracketed).unwrap_or_default(), rest.trim_start()])
}

/// A time in brackets, or of one or two words.
fn split_time(line: &str) -> Option<(&str, &str)> {
    let (time, rest) = match line.strip_prefix('[') {
        Some(inside) => inside.split_once(']')?,
        None => {
            let mut ends = line.match_indices(' ').take(2).map(|(end, _)| end);
            line.split_at(ends.find(|&end| line[..end].contains(':'))?)
        }
    };
    // An offset may stand apart from its time.
    let zone = rest.strip_prefix(' ').and_then(|rest| rest.split(' ').next()).filter(|word| {
        matches!(word.as_bytes(), [b'+' | b'-', b'0'..=b'9', ..] | b"UTC" | b"GMT") && !line.starts_with('[')
    });
    let (time, rest) = zone.map_or((time, rest), |zone| line.split_at(time.len() + 1 + zone.len()));
    (time.contains(':') && !time.contains(['\t', ';', '|'])).then_some((time, rest))
}
