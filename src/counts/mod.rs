//! What happened, to whom, and what is due, from sums of the rows. It knows no model, and costs by rows.
//!
//! A [`Measure`] is summed over time and labels. A baseline says what is usual for it, one scan finds where it left
//! that, and one search says who is behind a difference. `docs/findings.md` gives the methods.

pub(crate) mod ahead;
mod baseline;
pub(crate) mod changes;
mod drivers;
mod grid;
mod measure;
mod repeats;
mod scan;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use measure::Amounts;
pub use measure::Measure;
pub(crate) use table::{Column, Table};
