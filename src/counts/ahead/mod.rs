//! The baseline from the past alone. A forecast is its count, and a check is the scan against it.

pub(crate) mod check;
mod continuing;
pub(crate) mod forecast;
mod length;
mod projection;
mod smoothing;

use serde::Serializer;

pub use self::length::Length;

/// A whole number is written with no decimal point.
pub(crate) fn whole_if_it_is<S: Serializer>(&value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        serializer.serialize_i64(value as i64)
    } else {
        serializer.serialize_f64(value)
    }
}
