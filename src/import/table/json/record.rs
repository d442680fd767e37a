//! One JSON object as cells. Nested keys are columns named `a.b`.
//!
//! Numbers are never turned into floats, so that a long id keeps every digit.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::number;
use crate::error::Result;
use crate::import::limits::{self, MAX_NESTING};
use crate::import::table::OwnedRow;
use crate::import::table::keys::Keys;

/// A key's column, and the keys that were seen inside it.
#[derive(Default)]
pub struct Node {
    column: Option<usize>,
    children: Vec<(String, Node)>,
}

impl Node {
    /// Adds a record's keys, and says whether it is an object.
    pub fn learn(&mut self, record: &str, keys: &mut Keys, line: u32) -> Result<bool> {
        self.learn_inside(record, "", 0, keys).ok_or_else(|| limits::nested_too_deep(line))
    }

    /// `None` if the object is nested too deep.
    fn learn_inside(&mut self, object: &str, prefix: &str, depth: usize, keys: &mut Keys) -> Option<bool> {
        (depth < MAX_NESTING).then_some(())?;
        let Ok(members) = serde_json::Deserializer::from_str(object).deserialize_map(Members) else {
            return Some(false);
        };
        let mut next = 0;
        for (key, value) in members {
            let known = self.find(&key, next);
            let is_object = value.get().starts_with('{');
            let mut child = known.map(|at| std::mem::take(&mut self.children[at].1)).unwrap_or_default();
            if is_object {
                child.learn_inside(value.get(), &format!("{prefix}{key}."), depth + 1, keys)?;
            } else if child.column.is_none() && (value.get() != "null" || child.children.is_empty()) {
                child.column = keys.add(&format!("{prefix}{key}"));
            }
            match known {
                Some(at) => self.children[at].1 = child,
                None if child.is_empty() => {}
                None => self.children.push((key.into(), child)),
            }
            next = known.map_or(next, |at| at + 1);
        }
        Some(true)
    }

    fn is_empty(&self) -> bool {
        self.column.is_none() && self.children.is_empty()
    }

    /// Records mostly keep their keys in one order, so the `likely` place is tried first.
    #[inline]
    fn find(&self, key: &str, likely: usize) -> Option<usize> {
        if self.children.get(likely).is_some_and(|(known, _)| known == key) {
            return Some(likely);
        }
        self.children.iter().position(|(known, _)| known == key)
    }
}

/// Where each column's value lies in the record.
pub struct Cells(Vec<Range<usize>>);

impl Cells {
    pub fn new(width: usize) -> Self {
        Self(vec![0..0; width])
    }

    /// Adds a record's cells to `row`, and says whether it is one valid object.
    #[inline]
    pub fn read(&mut self, record: &str, root: &Node, row: &mut OwnedRow) -> bool {
        self.0.fill(0..0);
        let mut parser = serde_json::Deserializer::from_str(record);
        let fill = Fill { node: root, record, cells: &mut self.0 };
        if parser.deserialize_map(fill).and_then(|()| parser.end()).is_err() {
            return false;
        }
        for place in &self.0 {
            match &record.as_bytes()[place.clone()] {
                b"null" => row.push_bytes(b""),
                [b'"', text @ .., b'"'] if !text.contains(&b'\\') => row.push_bytes(text),
                // Half of a surrogate pair is no text, and stays as it is written.
                [b'"', text @ .., b'"'] => match serde_json::from_str::<String>(&record[place.clone()]) {
                    Ok(text) => row.push_bytes(text.as_bytes()),
                    Err(_) => row.push_bytes(text),
                },
                [b'-' | b'0'..=b'9', ..] => row.push_bytes(number::canonical(&record[place.clone()]).as_bytes()),
                other => row.push_bytes(other),
            }
        }
        true
    }
}

/// Notes the places of the values that a node wants from an object.
struct Fill<'a> {
    node: &'a Node,
    record: &'a str,
    cells: &'a mut [Range<usize>],
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut next = 0;
        while let Some(key) = map.next_key_seed(Key)? {
            let Some(at) = self.node.find(&key, next) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            next = at + 1;
            let node = &self.node.children[at].1;
            let value = map.next_value::<&RawValue>()?.get();
            if value.starts_with('{') && !node.children.is_empty() {
                let inner = Fill { node, record: self.record, cells: self.cells };
                serde_json::Deserializer::from_str(value).deserialize_map(inner).map_err(serde::de::Error::custom)?;
            } else if let Some(column) = node.column {
                let start = value.as_ptr().addr() - self.record.as_ptr().addr();
                self.cells[column] = start..start + value.len();
            }
        }
        Ok(())
    }
}

/// Lists an object's keys and values, in order.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(Cow<'de, str>, &'de RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(key) = map.next_key_seed(Key)? {
            members.push((key, map.next_value()?));
        }
        Ok(members)
    }
}

/// Reads a key without copying it, unless it has escapes.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(key.into())
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(key.to_owned().into())
    }
}
