//! Lines of `key=value` pairs, as Go's loggers, Heroku and many firewalls write them.

use std::borrow::Cow;
use std::cell::RefCell;

use super::keys::Keys;
use super::server_log::take_quoted;
use super::text_window::Text;
use super::{Advance, OwnedRow, TableRules, Visit, lines};
use crate::error::Result;

pub struct Logfmt {
    pub text: Text,
    pub keys: Keys,
}

pub fn begins(start: &str) -> bool {
    lines::mostly(start, |line| pairs(line).is_some())
}

impl Logfmt {
    pub fn open(text: Text, rules: &TableRules, advance: &Advance) -> Result<Self> {
        let keys = RefCell::new(Keys::new(rules));
        let learn = |line: &str, _: &mut OwnedRow| {
            pairs(line).into_iter().flatten().for_each(|(key, _)| _ = keys.borrow_mut().add(key));
            Ok(true)
        };
        lines::scan(&text, advance, learn, &mut |_| Ok(keys.borrow_mut().end_record()))?;
        Ok(Self { text, keys: keys.into_inner() })
    }

    pub fn scan(&self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let parse = |line: &str, row: &mut OwnedRow| {
            let Some(pairs) = pairs(line) else { return Ok(false) };
            let mut cells = vec![Cow::from(""); self.keys.names.len()];
            for (key, value) in pairs {
                if let Some(column) = self.keys.column(key) {
                    cells[column] = value;
                }
            }
            cells.iter().for_each(|cell| row.push_bytes(cell.as_bytes()));
            Ok(true)
        };
        lines::scan(&self.text, advance, parse, visit)
    }
}

/// `time=2024-03-02T16:57:00Z level=warn msg="disk full"`. A word alone has no value, and is passed over.
fn pairs(mut rest: &str) -> Option<Vec<(&str, Cow<'_, str>)>> {
    let is_in_key = |c: char| c.is_alphanumeric() || "_.-@/".contains(c);
    let mut pairs = Vec::new();
    while !rest.is_empty() {
        let (key, after) = rest.split_at(rest.find(|c| !is_in_key(c)).unwrap_or(rest.len()));
        match after.strip_prefix('=') {
            _ if key.is_empty() => return None,
            Some(mut value) if value.starts_with('"') => {
                pairs.push((key, unescaped(take_quoted(&mut value)?)));
                rest = value;
            }
            Some(value) => {
                let (value, after) = value.split_once([' ', '\t']).unwrap_or((value, ""));
                pairs.push((key, value.into()));
                rest = after.trim_ascii_start();
            }
            None if pairs.is_empty() => return None,
            None => rest = after.trim_ascii_start(),
        }
    }
    (pairs.len() > 1).then_some(pairs)
}

/// The escapes are those of JSON. Text with any other stays as it is written.
fn unescaped(text: &str) -> Cow<'_, str> {
    let plain = text.contains('\\').then(|| serde_json::from_str::<String>(&format!("\"{text}\"")).ok());
    plain.flatten().map_or(text.into(), Cow::from)
}
