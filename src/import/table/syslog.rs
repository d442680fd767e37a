//! Syslog: RFC 3164, with its own date or an ISO one, and RFC 5424.

use foldhash::HashMap;

use super::OwnedRow;
use super::words::{is_digits, take_quoted, take_word};
use crate::import::time::Shape;

pub const NAMES: [&str; 9] =
    ["time", "host", "program", "pid", "severity", "message", "facility", "message_id", "structured_data"];

const SEVERITIES: [&str; 8] = ["emergency", "alert", "critical", "error", "warning", "notice", "info", "debug"];
const FACILITIES: [&str; 24] = [
    "kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp",
    "audit", "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
];
/// The last lines of no more hosts than this are remembered.
const MAX_HOSTS: usize = 100_000;

#[derive(Default, Clone, Copy)]
struct Entry<'a> {
    time: &'a str,
    priority: Option<usize>,
    host: &'a str,
    program: &'a str,
    pid: &'a str,
    message_id: &'a str,
    structured_data: &'a str,
    message: &'a str,
    /// Whether more than its words and spaces shows that the line is syslog.
    is_distinctive: bool,
}

/// Whether a line is syslog, and no row of a table that starts with a time.
pub fn is_entry(line: &str) -> bool {
    let has_delimiter = |word: &&str| word.contains([',', ';', '|', '\t', '"']);
    Entry::of(line).is_some_and(|entry| {
        entry.is_distinctive
            && Shape::of(entry.time) == Shape::Date
            && ![entry.time, entry.host, entry.program].iter().any(has_delimiter)
    })
}

/// Reads a file's lines in order, since one may only say that an earlier one was repeated.
#[derive(Default)]
pub struct Reader {
    last_lines: HashMap<String, String>,
    last_host: String,
}

impl Reader {
    /// Adds a line's cells to `row`, and says whether it is syslog.
    pub fn read(&mut self, line: &str, row: &mut OwnedRow) -> bool {
        let Some(entry) = Entry::of(line) else { return false };
        if let Some(count) = repeats_of_last(entry.message) {
            let host = if entry.host.is_empty() { &self.last_host } else { entry.host };
            let last = self.last_lines.get(host).and_then(|line| Entry::of(line));
            Entry { time: entry.time, ..last.unwrap_or(entry) }.push_to(row);
            row.count = count;
            return true;
        }
        row.count = repeats_of_own(entry.message).map_or(1, |(count, _)| count);
        entry.push_to(row);
        self.remember(entry.host, line);
        true
    }

    fn remember(&mut self, host: &str, line: &str) {
        host.clone_into(&mut self.last_host);
        if let Some(last) = self.last_lines.get_mut(host) {
            return line.clone_into(last);
        }
        if self.last_lines.len() == MAX_HOSTS {
            self.last_lines.clear();
        }
        self.last_lines.insert(host.into(), line.into());
    }
}

impl<'a> Entry<'a> {
    fn of(line: &'a str) -> Option<Self> {
        // Over TCP, a line may start with its length.
        let framed = line.split_once(' ').filter(|(length, rest)| is_digits(length) && rest.starts_with('<'));
        let line = framed.map_or(line, |(_, rest)| rest);
        let Some((priority, rest)) = line.strip_prefix('<').and_then(|rest| rest.split_once('>')) else {
            return Self::of_rfc_3164(line);
        };
        let priority = priority.parse().ok().filter(|&priority| priority < 8 * FACILITIES.len())?;
        let entry = rest.strip_prefix("1 ").map_or_else(|| Self::of_rfc_3164(rest.trim_start()), Self::of_rfc_5424)?;
        Some(Self { priority: Some(priority), is_distinctive: true, ..entry })
    }

    /// `2024-03-02T16:57:00Z node1 sshd 901 - [origin ip="192.0.2.1"] Accepted publickey`
    fn of_rfc_5424(mut rest: &'a str) -> Option<Self> {
        let [time, host, program, pid, message_id] = [(); 5].map(|()| take_word(&mut rest));
        let (structured_data, message) = match rest.split_at(structured_length(rest)) {
            ("", "-") => ("", ""),
            ("", _) => ("", rest.strip_prefix("- ").unwrap_or(rest)),
            parts => parts,
        };
        Some(Self {
            time: time?,
            host: host?,
            program: program?,
            pid: pid?,
            message_id: message_id?,
            structured_data,
            message: message.trim_start_matches([' ', '\u{FEFF}']),
            ..Self::default()
        })
    }

    /// `Mar  2 16:57:00 node1 sshd[901]: Accepted publickey`
    fn of_rfc_3164(line: &'a str) -> Option<Self> {
        let mut rest = line;
        // Some devices write the year after the day.
        let words_of_time = if line.starts_with(|c: char| c.is_ascii_digit()) { 1 } else { 4 };
        (0..words_of_time).map_while(|_| take_word(&mut rest)).find(|word| word.contains(':'))?;
        let time = line[..line.len() - rest.len()].trim_end().trim_end_matches(':');
        if !time.ends_with(|c: char| c.is_ascii_digit() || c == 'Z') {
            return None;
        }
        // A sender may leave out the host.
        let first = rest.split(' ').next()?;
        let is_tag = (first.ends_with(':') && !first.ends_with("::")) || first.ends_with(']');
        let host = if is_tag || repeats_of_last(rest).is_some() { "" } else { take_word(&mut rest)? };
        if repeats_of_last(rest).is_some() {
            return Some(Self { time, host, message: rest, is_distinctive: true, ..Self::default() });
        }
        let (program, pid, message) = split_tag(rest);
        // A table's cell may hold a colon too, so one with no space after it counts only beside syslog's own date.
        let has_colon = rest.split(' ').take(2).any(|word| word.ends_with(':'))
            || (rest[program.len()..].starts_with(':') && time.contains(' '));
        let is_distinctive = !pid.is_empty() || (has_colon && !host.is_empty());
        Some(Self { time, host, program, pid, message, is_distinctive, ..Self::default() })
    }

    fn push_to(&self, row: &mut OwnedRow) {
        let (facility, severity) = self.priority.map_or(("", ""), |code| (FACILITIES[code / 8], SEVERITIES[code % 8]));
        let Self { time, host, program, pid, message, message_id, structured_data, .. } = *self;
        let message = repeats_of_own(message).map_or(message, |(_, message)| message);
        row.push_texts(&[time, host, program, pid, severity, message, facility, message_id, structured_data]);
    }
}

/// The program, its process and the message. A tag ends at a bracket, a colon or a space.
fn split_tag(text: &str) -> (&str, &str, &str) {
    let after_colon = |rest: &'_ str| rest.len() - rest.strip_prefix(':').unwrap_or(rest).trim_ascii_start().len();
    if let Some((program, rest)) = text.find(['[', ':']).map(|end| text.split_at(end))
        && let Some((pid, rest)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'))
    {
        // macOS has names with spaces, and remarks after the process: `Mail Agent[7] <Notice>:`.
        let remark = rest.split_once(": ").filter(|(remark, _)| {
            (remark.starts_with(" <") && remark.ends_with('>')) || (remark.starts_with(" (") && remark.ends_with(')'))
        });
        let is_name = match program.matches(' ').count() {
            0 => true,
            1..=3 => !program.ends_with(' ') && is_digits(pid) && (rest.starts_with(':') || remark.is_some()),
            _ => false,
        };
        if is_name && !program.is_empty() {
            return (program, pid, remark.map_or(&rest[after_colon(rest)..], |(_, message)| message));
        }
    }
    let (program, rest) = text.split_at(text.find(['[', ':', ' ']).unwrap_or(text.len()));
    (program, "", &rest[after_colon(rest)..])
}

/// The length of the elements `[id name="value"]` at the start of `text`. A value may hold a bracket.
fn structured_length(text: &str) -> usize {
    let mut rest = text;
    while let Some(mut inside) = rest.strip_prefix('[') {
        loop {
            let Some(at) = inside.find([']', '"']) else { return 0 };
            inside = &inside[at..];
            if let Some(after) = inside.strip_prefix(']') {
                rest = after;
                break;
            } else if take_quoted(&mut inside).is_none() {
                return 0;
            }
        }
    }
    text.len() - rest.len()
}

/// `last message repeated 9 times`, which macOS sets between dashes.
fn repeats_of_last(message: &str) -> Option<u32> {
    let (count, rest) = take_count(message.trim_start_matches("--- ").strip_prefix("last message repeated ")?)?;
    rest.trim_matches([' ', '-', '.']).is_empty().then_some(count)
}

/// `message repeated 9 times: [ refused]`
fn repeats_of_own(message: &str) -> Option<(u32, &str)> {
    let (count, rest) = take_count(message.strip_prefix("message repeated ")?)?;
    let inside = rest.strip_prefix(": [")?;
    Some((count, inside.strip_suffix(']').unwrap_or(inside).trim_ascii()))
}

/// `9 times`, and the text after it.
fn take_count(text: &str) -> Option<(u32, &str)> {
    let (count, rest) = text.split_once(" time").filter(|(count, _)| is_digits(count))?;
    // A count too large to hold is past the limit of events too.
    Some((count.parse().unwrap_or(u32::MAX).max(1), rest.strip_prefix('s').unwrap_or(rest)))
}
