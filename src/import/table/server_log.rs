//! The lines that web servers and syslog write.

use super::text_window::Text;
use super::{Advance, Visit, lines, program_log};
use crate::error::Result;
use crate::import::time::Shape;

const SEVERITIES: [&str; 8] = ["emergency", "alert", "critical", "error", "warning", "notice", "info", "debug"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// The common and combined formats of Apache and nginx, with or without the virtual host.
    Access,
    /// RFC 3164, with its own date or an ISO one, and RFC 5424.
    Syslog,
    Program,
}

impl Style {
    /// The style that a file's first lines are in.
    pub fn of(start: &str) -> Option<Self> {
        let has_time = |time: &str| Shape::of(time) == Shape::Date;
        if lines::mostly(start, |line| access(line).is_some_and(|cells| has_time(cells[0]))) {
            Some(Style::Access)
        } else if program_log::begins(start) {
            Some(Style::Program)
        } else {
            lines::mostly(start, |line| syslog(line).is_some_and(|cells| has_time(cells[0]))).then_some(Style::Syslog)
        }
    }

    pub fn names(self) -> &'static [&'static str] {
        match self {
            Style::Access => {
                &["time", "client", "method", "path", "status", "bytes", "referrer", "agent", "user", "host", "query"]
            }
            Style::Syslog => &["time", "host", "program", "pid", "severity", "message"],
            Style::Program => &program_log::NAMES,
        }
    }

    pub fn scan(self, text: &Text, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let parse = |line: &str, row: &mut super::OwnedRow| {
            let mut push = |cells: &[&str]| cells.iter().for_each(|cell| row.push_bytes(cell.as_bytes()));
            Ok(match self {
                Style::Access => access(line).map(|cells| push(&cells)).is_some(),
                Style::Syslog => syslog(line).map(|cells| push(&cells)).is_some(),
                Style::Program => program_log::cells(line).map(|cells| push(&cells)).is_some(),
            })
        };
        lines::scan(text, advance, parse, visit)
    }
}

/// `192.0.2.1 - ann [02/Mar/2024:16:57:00 +0000] "GET /shop?page=2 HTTP/1.1" 200 512 "-" "curl/8.5"`
fn access(line: &str) -> Option<[&str; 11]> {
    let (who, mut rest) = line.split_once(" [")?;
    let mut words = who.rsplitn(3, ' ');
    let user = words.next()?;
    let _identity = words.next()?;
    let origin = words.next()?;
    // Proxies list the addresses that they forward for, with commas.
    let (host, client) = match origin.split_once(' ') {
        Some((first, _)) if first.ends_with(',') => ("", first.trim_end_matches(',')),
        Some((host, client)) => (host, client),
        None => ("", origin),
    };
    let time;
    (time, rest) = rest.split_once("] ")?;
    let request = take_quoted(&mut rest)?;
    let status = take_word(&mut rest).filter(|status| status.len() == 3 && is_digits(status))?;
    let bytes = take_word(&mut rest)?;
    let referrer = take_quoted(&mut rest).unwrap_or_default();
    let agent = take_quoted(&mut rest).unwrap_or_default();
    // A client that sent no proper request is logged too. It gets the dash that servers write for "none".
    let (method, target) = request.split_once(' ').unwrap_or(("-", "-"));
    let target = target.rsplit_once(" HTTP/").map_or(target, |(target, _)| target);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Some([time, client, method, path, status, bytes, referrer, agent, user, host, query])
}

/// `Mar  2 16:57:00 node1 sshd[901]: Accepted publickey`
fn syslog(line: &str) -> Option<[&str; 6]> {
    let priority = line.strip_prefix('<').and_then(|rest| rest.split_once('>'));
    let (severity, mut rest) = match priority {
        Some((priority, rest)) => (SEVERITIES[priority.parse::<usize>().ok()? % 8], rest),
        None => ("", line),
    };
    if let Some(mut rest) = rest.strip_prefix("1 ").filter(|_| priority.is_some()) {
        let time = take_word(&mut rest)?;
        let host = take_word(&mut rest)?;
        let program = take_word(&mut rest)?;
        let pid = take_word(&mut rest)?;
        let _message_id = take_word(&mut rest)?;
        return Some([time, host, program, pid, severity, rest.strip_prefix("- ").unwrap_or(rest)]);
    }
    let start = rest;
    let words_of_time = if rest.starts_with(|c: char| c.is_ascii_digit()) { 1 } else { 3 };
    let clock = (0..words_of_time).map(|_| take_word(&mut rest)).last()??;
    let time = start[..start.len() - rest.len()].trim_end();
    let host = take_word(&mut rest)?;
    // Some programs' names have a space, or words after their process: `kernel[0] <Notice>:`.
    let (tag, message) = rest.split_once(": ").or_else(|| Some((rest.strip_suffix(':')?, "")))?;
    let (program, pid) = match tag.split_once('[') {
        Some((program, pid)) => (program, pid.split_once(']')?.0),
        None => (tag, ""),
    };
    let has_delimiter = |word: &&str| word.contains([',', ';', '|', '\t', '"']);
    let is_tag = !program.is_empty() && program.matches(' ').count() <= if pid.is_empty() { 1 } else { 3 };
    (clock.contains(':') && is_tag && ![time, host, program].iter().any(has_delimiter))
        .then_some([time, host, program, pid, severity, message])
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn take_word<'a>(text: &mut &'a str) -> Option<&'a str> {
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
