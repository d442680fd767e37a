//! The zones and durations in the Arrow schema that pandas, Polars and Arrow keep in a Parquet file.
//!
//! The schema is a FlatBuffer, laid out by Arrow's `Schema.fbs`. The crate that reads it needs most
//! of Arrow, so the few fields that matter are looked up here.

use std::collections::HashMap;

use base64::Engine;

use crate::import::limits::{MAX_COLUMNS, MAX_NESTING};

/// Members of the union `Type`.
const TIMESTAMP: u8 = 10;
const DURATION: u8 = 18;

pub enum ArrowType {
    Timestamp { zone: String },
    Duration { nanos: i128 },
}

/// The types by column, with nested columns as `a.b`. `None` if the schema is damaged.
pub fn types(encoded: &str) -> Option<HashMap<String, ArrowType>> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded).ok()?;
    // A marker and a length come before the message.
    let bytes = bytes.get(if bytes.starts_with(&[0xFF; 4]) { 8 } else { 4 }..)?;
    let message = Place { bytes, at: 0 }.follow()?;
    let schema = message.field(2)?.follow()?;
    let mut waiting = vec![(schema.field(1)?.follow()?, String::new(), 0)];
    let mut types = HashMap::new();
    let mut fields_left = 4 * MAX_COLUMNS;
    while let Some((fields, prefix, depth)) = waiting.pop() {
        for index in 0..fields.number()? {
            fields_left = fields_left.checked_sub(1)?;
            let field = fields.after(4 + 4 * index).follow()?;
            let name = field.field(0).and_then(Place::text).filter(|name| name.len() < 1000).unwrap_or_default();
            if let Some(children) = field.field(5).and_then(Place::follow).filter(|_| depth < MAX_NESTING) {
                waiting.push((children, format!("{prefix}{name}."), depth + 1));
            }
            types.extend(type_of(field).map(|found| (format!("{prefix}{name}"), found)));
        }
    }
    Some(types)
}

fn type_of(field: Place) -> Option<ArrowType> {
    let details = field.field(3)?.follow()?;
    match field.field(2)?.read()? {
        [TIMESTAMP] => Some(ArrowType::Timestamp { zone: details.field(1)?.text()?.into() }),
        [DURATION] => {
            // Seconds, milliseconds (the default), microseconds or nanoseconds.
            let [unit] = details.field(0).map_or(Some([1]), Place::read)?;
            Some(ArrowType::Duration { nanos: *[1_000_000_000, 1_000_000, 1000, 1].get(usize::from(unit))? })
        }
        _ => None,
    }
}

/// A place in a FlatBuffer.
#[derive(Clone, Copy)]
struct Place<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Place<'a> {
    fn after(self, distance: usize) -> Self {
        Self { at: self.at.saturating_add(distance), ..self }
    }

    fn read<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn number(self) -> Option<usize> {
        Some(u32::from_le_bytes(self.read()?) as usize)
    }

    /// What the offset here points to.
    fn follow(self) -> Option<Self> {
        Some(self.after(self.number()?))
    }

    /// The string that the offset here points to.
    fn text(self) -> Option<&'a str> {
        let string = self.follow()?;
        str::from_utf8(self.bytes.get(string.after(4).at..)?.get(..string.number()?)?).ok()
    }

    /// A field of the table that starts here, unless it was left at its default.
    fn field(self, index: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.read()?) as isize;
        let offsets = Self { at: self.at.checked_add_signed(back.checked_neg()?)?, ..self };
        let entry = |distance: usize| offsets.after(distance).read().map(u16::from_le_bytes).map(usize::from);
        let distance = 4 + 2 * index;
        let offset = if distance < entry(0)? { entry(distance)? } else { 0 };
        (offset > 0).then(|| self.after(offset))
    }
}
