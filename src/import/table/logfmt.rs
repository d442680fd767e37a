//! Lines of `key=value` pairs, as Go's loggers, Heroku and many firewalls write them.

use std::borrow::Cow;
use std::cell::RefCell;

use super::keys::Keys;
use super::text_window::Text;
use super::words::take_quoted;
use super::{Advance, OwnedRow, TableRules, Visit, lines};
use crate::error::Result;

pub struct Logfmt {
    pub text: Text,
    pub keys: Keys,
}

pub fn begins(start: &str) -> bool {
    // In a table whose cells hold pairs, the first "key" runs over a delimiter, or is a web address.
    lines::mostly(start, |line| pairs(line).is_some_and(|pairs| !pairs[0].0.contains([',', ';', '|', '?'])))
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
            // Of two values for a key the first stands, since a logger writes its own time and level first.
            for (key, value) in pairs.into_iter().rev() {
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

/// `time=2024-03-02T16:57:00Z level=warn msg="disk full"`. A key is quoted, or has any characters
/// but spaces and `=`. A word alone has no value, and is passed over.
fn pairs(mut rest: &str) -> Option<Vec<(&str, Cow<'_, str>)>> {
    let mut pairs = Vec::new();
    while !rest.is_empty() {
        let (key, after) = match rest.starts_with('"') {
            true => (take_quoted(&mut rest)?, rest),
            false => rest.split_at(rest.find(['=', ' ', '\t']).unwrap_or(rest.len())),
        };
        match after.strip_prefix('=') {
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
