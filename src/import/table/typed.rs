//! The text that a file would have for a typed value.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use num_bigint::BigInt;

use super::OwnedRow;

const NANOS_PER_DAY: i128 = 86_400_000_000_000;

/// With the fewest digits that give the number back. Data frames write a missing number as NaN.
pub fn push_float<Float: zmij::Float + Into<f64>>(row: &mut OwnedRow, number: Float) {
    let mut digits = zmij::Buffer::new();
    let digits = if number.into().is_nan() { "" } else { digits.format(number) };
    row.push_bytes(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

/// What a column's integers or bytes stand for. `nanos` is the length of a tick.
#[derive(Clone, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Decimal {
        scale: usize,
    },
    HalfFloat,
    Uuid,
    Date,
    TimeOfDay {
        nanos: i128,
    },
    Duration {
        nanos: i128,
    },
    /// An instant is written in the zone that the file names. A wall-clock time has no zone.
    Moment {
        nanos: i128,
        zone: Option<TimeZone>,
    },
}

impl Meaning {
    pub fn push_integer(&self, row: &mut OwnedRow, number: i128) {
        let instant = |nanos: i128| {
            let since = SignedDuration::from_micros(i64::try_from(number * nanos / 1000).ok()?);
            Timestamp::from_duration(since).ok()
        };
        let civil = |nanos: i128| instant(nanos).map(|instant| TimeZone::UTC.to_datetime(instant));
        let pushed = match *self {
            Meaning::Date => civil(NANOS_PER_DAY).map(|civil| row.push(civil.date())),
            Meaning::TimeOfDay { nanos } => civil(nanos).map(|civil| row.push(civil.time())),
            // With its unit, so that it cannot pass for a Unix time or a time of day.
            Meaning::Duration { nanos } => return row.push(format_args!("{} s", (number * nanos) as f64 / 1e9)),
            Meaning::Moment { nanos, zone: None } => civil(nanos).map(|civil| row.push(civil)),
            Meaning::Moment { nanos, zone: Some(ref zone) } => {
                instant(nanos).map(|instant| match zone.to_offset(instant) {
                    offset if offset.is_zero() => row.push(instant),
                    offset => row.push(instant.display_with_offset(offset)),
                })
            }
            Meaning::Decimal { scale } => return push_decimal(row, &number.to_string(), scale),
            _ => None,
        };
        pushed.unwrap_or_else(|| row.push(number));
    }

    pub fn push_bytes(&self, row: &mut OwnedRow, bytes: &[u8], longest: usize) {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        match (self, bytes.len()) {
            (&Meaning::Decimal { scale }, 1..=64) => {
                push_decimal(row, &BigInt::from_signed_bytes_be(bytes).to_string(), scale);
            }
            (Meaning::HalfFloat, 2) => {
                let number = half::f16::from_le_bytes([bytes[0], bytes[1]]);
                if number.is_nan() { row.push("") } else { row.push(number) }
            }
            (Meaning::Uuid, 16) => {
                row.push([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&bytes[group])).join("-"))
            }
            _ => match str::from_utf8(bytes) {
                Ok(text) => row.push_bytes(&bytes[..text.floor_char_boundary(longest)]),
                Err(_) => row.push(hex(&bytes[..bytes.len().min(longest / 2)])),
            },
        }
    }
}

/// Adds a whole number, of which the last `scale` digits are decimals.
fn push_decimal(row: &mut OwnedRow, number: &str, scale: usize) {
    let sign = if number.starts_with('-') { "-" } else { "" };
    let digits = format!("{:0>1$}", &number[sign.len()..], scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    row.push(format_args!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" }));
}
