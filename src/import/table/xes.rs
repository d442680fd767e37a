//! The events of an XES file (IEEE 1849), in which process mining keeps its logs.
//!
//! An event's attributes are its columns. Those of its trace are named `case:KEY`, as is usual.

use std::io::{BufReader, Read};
use std::ops::ControlFlow;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::keys::Keys;
use super::text_window::Text;
use super::{Advance, OwnedRow, Visit};
use crate::error::Result;
use crate::import::limits::{self, MAX_COLUMNS, MAX_LINES, MAX_NESTING, MAX_ROW_BYTES};
use crate::import::source::{damaged, stream_error};
use crate::import::table::TableRules;

type Attribute = (String, String);

pub struct Xes {
    pub text: Text,
    pub keys: Keys,
}

impl Xes {
    pub fn open(text: Text, rules: &TableRules, advance: &Advance) -> Result<Self> {
        let mut keys = Keys::new(rules);
        events(&text, advance, |_, attributes| {
            attributes.iter().for_each(|(key, _)| _ = keys.add(key));
            Ok(keys.end_record())
        })?;
        Ok(Self { text, keys })
    }

    pub fn scan(&self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut row = OwnedRow::default();
        events(&self.text, advance, |number, attributes| {
            let mut cells = vec![""; self.keys.names.len()];
            for (key, value) in attributes {
                self.keys.column(key).into_iter().for_each(|column| cells[column] = value);
            }
            row.restart(number);
            cells.iter().for_each(|cell| row.push_bytes(cell.as_bytes()));
            visit(&row.row())
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Trace,
    Event,
    Other,
}

/// Visits each event's number and attributes.
fn events(
    text: &Text,
    advance: &Advance,
    mut visit: impl FnMut(u32, &[Attribute]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (text, share_read) = text.open()?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(text).take(0));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut open = Vec::new();
    // The trace's, and then the event's.
    let mut attributes = Vec::new();
    let mut of_trace = 0;
    let mut number = 1;
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_ROW_BYTES as u64);
        let piece = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 {
            return Err(limits::row_too_long(number));
        }
        match piece {
            Ok(Event::Start(tag)) => {
                let element = match (tag.local_name().as_ref(), open.last()) {
                    ("trace", _) => Element::Trace,
                    ("event", _) => Element::Event,
                    (_, Some(&parent @ (Element::Trace | Element::Event))) => {
                        attributes.extend(attribute(&tag, if parent == Element::Trace { "case:" } else { "" })?);
                        Element::Other
                    }
                    _ => Element::Other,
                };
                if element == Element::Event {
                    of_trace = attributes.len();
                }
                open.push(element);
                if open.len() > MAX_NESTING {
                    return Err(limits::nested_too_deep(number));
                } else if attributes.len() > MAX_COLUMNS {
                    return Err(limits::too_many_columns(number));
                }
            }
            Ok(Event::End(_)) => match open.pop() {
                Some(Element::Event) if number > MAX_LINES => return Err(limits::too_many_lines()),
                Some(Element::Event) => {
                    advance(share_read.get())?;
                    if visit(number, &attributes)?.is_break() {
                        return Ok(());
                    }
                    attributes.truncate(of_trace);
                    number += 1;
                }
                Some(Element::Trace) => attributes.clear(),
                _ => {}
            },
            Ok(Event::Eof) if open.is_empty() => return Ok(()),
            Ok(Event::Eof) => return Err(damaged(format!("it ends before the end of event {number}"))),
            Ok(_) => {}
            Err(quick_xml::Error::Io(cause)) => return Err(stream_error(&cause)),
            Err(cause) => return Err(damaged(format!("{cause}, in event {number}"))),
        }
    }
}

/// `<string key="concept:name" value="Register"/>`
fn attribute(tag: &BytesStart, prefix: &str) -> Result<Option<Attribute>> {
    let text = |name: &str| -> Result<Option<String>> {
        let Some(found) = tag.try_get_attribute(name).map_err(damaged)? else { return Ok(None) };
        Ok(Some(found.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?.into()))
    };
    Ok(text("key")?.map(|key| format!("{prefix}{key}")).zip(text("value")?))
}
