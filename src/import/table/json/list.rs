//! JSON records that are not one to a line: an array, an array inside an object, or objects end to end.

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use crate::error::{Error, ErrorKind, Result};
use crate::import::limits::{self, MAX_LINES};
use crate::import::source::damaged;
use crate::import::table::text_window::{Text, TextWindow};
use crate::import::table::{Advance, Mark, OwnedRow, Visit, lines};

/// An answer from a web service wraps its records in no more objects than this.
const MAX_WRAPPERS: usize = 4;

/// The length of the value at the start of `text`.
fn value_length(text: &[u8]) -> serde_json::Result<usize> {
    let mut values = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next().transpose()?;
    Ok(values.byte_offset())
}

/// The text from its first line that is neither blank, a comment nor a Markdown fence.
pub fn after_remarks(mut text: &[u8]) -> &[u8] {
    while let remark @ ([b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]) = text.trim_ascii_start() {
        text = &remark[memchr::memchr2(b'\r', b'\n', remark).unwrap_or(remark.len())..];
    }
    text.trim_ascii_start()
}

/// Where the array or the run of records starts. `None` if there is a record on each line.
pub fn start(window: &mut TextWindow) -> Result<Option<usize>> {
    window.extend()?;
    while let text @ [b'{', ..] = after_remarks(window.rest())
        && is_cut(text)
        && window.extend()?
    {}
    let text = after_remarks(window.rest());
    let place = |rest: &[u8]| Some(window.rest().len() - rest.len());
    if let Some(inside) = text.strip_prefix(b"[") {
        return if inside.trim_ascii_start().starts_with(b"[") { Err(no_records()) } else { Ok(place(text)) };
    }
    let first = value_length(text);
    let is_alone =
        first.as_ref().map_or_else(|cause| cause.is_eof(), |&length| after_remarks(&text[length..]).is_empty());
    if is_alone {
        let members = members(text);
        match longest_list(&members, 0) {
            Some((list, length)) if 2 * length > text.len() || first.is_err() => return Ok(place(list)),
            // A data frame that was saved column by column.
            _ if members.len() > 1 && members.iter().all(|(value, _)| b"[{".contains(&value[0])) => {
                return Err(no_records());
            }
            _ => {}
        }
    }
    let is_record =
        |line: &str| line.starts_with('{') && value_length(line.as_bytes()).is_ok_and(|end| end == line.len());
    Ok(if lines::mostly(&String::from_utf8_lossy(text), is_record) { None } else { place(text) })
}

fn no_records() -> Error {
    Error::of(ErrorKind::Unsupported, "This JSON holds no list of objects.")
        .with_remedy("Save it with one object for each event, as pandas does with orient=\"records\".")
}

/// The values of an object that may be cut short: the text from each on, and its length.
fn members(object: &[u8]) -> Vec<(&[u8], usize)> {
    let mut members = Vec::new();
    let mut rest = object;
    while let [b'{' | b',', member @ ..] = rest.trim_ascii_start()
        && let Ok(key_length) = value_length(member)
        && let [b':', value @ ..] = member[key_length..].trim_ascii_start()
        && let value @ [_, ..] = value.trim_ascii_start()
    {
        let length = value_length(value).unwrap_or(value.len());
        members.push((value, length));
        rest = &value[length..];
    }
    members
}

/// The longest array of objects among an object's members, or among theirs.
fn longest_list<'a>(values: &[(&'a [u8], usize)], depth: usize) -> Option<(&'a [u8], usize)> {
    let list = |&(value, length): &(&'a [u8], usize)| match value {
        [b'[', inside @ ..] => inside.trim_ascii_start().starts_with(b"{").then_some((value, length)),
        [b'{', ..] if depth + 1 < MAX_WRAPPERS => longest_list(&members(value), depth + 1),
        _ => None,
    };
    values.iter().filter_map(list).max_by_key(|&(_, length)| length)
}

/// Visits a row for each record from `start` on. Rows are numbered from 1, as all may be on one line.
pub fn scan(
    text: &Text,
    start: usize,
    advance: &Advance,
    mut parse: impl FnMut(&str, &mut OwnedRow) -> Result<bool>,
    visit: &mut Visit,
) -> Result<()> {
    let mut window = TextWindow::open(text)?;
    while window.rest().len() <= start && window.extend()? {}
    let is_wrapped = !after_remarks(&window.rest()[..start.min(window.rest().len())]).is_empty();
    window.consume(start.min(window.rest().len()));
    let mut row = OwnedRow::default();
    let mut number = 1;
    let mut in_array = false;
    loop {
        let length = match window.rest().first() {
            Some(b']') if is_wrapped => return Ok(()),
            Some(&bracket @ (b'[' | b']')) if in_array == (bracket == b']') => {
                in_array = !in_array;
                window.consume(1);
                continue;
            }
            Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => {
                window.consume(1);
                continue;
            }
            Some(b'#' | b'/' | b'`') if let Some(end) = memchr::memchr2(b'\r', b'\n', window.rest()) => {
                window.consume(end);
                continue;
            }
            Some(_) => match value_length(window.rest()) {
                Ok(length) => Some(length),
                Err(cause) if cause.is_eof() => None,
                // The line end that the window supplies may fall inside a string that was cut.
                Err(_) if window.line_end_added && is_cut(window.rest()) => None,
                Err(_) => return Err(damaged(format!("record {number} is not valid JSON"))),
            },
            None => None,
        };
        row.restart(number);
        let Some(length) = length else {
            advance(window.share_done())?;
            if window.extend()? {
                continue;
            } else if !window.at_end {
                return Err(limits::row_too_long(number));
            } else if in_array || !window.rest().is_empty() {
                row.mark = Mark::CutShort;
                return visit(&row.row()).map(drop);
            }
            return Ok(());
        };
        let is_sound = window.is_sound(length);
        if !parse(&String::from_utf8_lossy(&window.rest()[..length]), &mut row)? {
            row.restart(number);
            row.mark = Mark::Malformed;
        } else if !is_sound {
            row.mark = Mark::Garbled;
        }
        if visit(&row.row())?.is_break() {
            return Ok(());
        }
        if is_sound {
            window.consume(length)
        } else {
            window.consume_garbled(length)
        }
        number += 1;
        if number > MAX_LINES {
            return Err(limits::too_many_lines());
        }
    }
}

/// Whether the value at the start of `text` runs past its end.
fn is_cut(text: &[u8]) -> bool {
    value_length(text.trim_ascii_end()).is_err_and(|cause| cause.is_eof())
}
