//! Refuses records that no release wrote, before any index or length in them is trusted.
//!
//! The checksum catches accidents. This catches a well-formed file that is wrong, so that what passes
//! can be asked any question without a panic or an absurd allocation.

mod clusters;
mod levels;
mod log;
mod model;
mod rows;

pub(super) use self::log::log;
use super::v3;

/// What is wrong with a file, as a clause: `its times are out of order`.
pub(super) type Flaw = &'static str;

/// No count of rows or steps comes near this, and sums of such counts cannot overflow.
const MAX_COUNT: usize = 1 << 48;
/// No saved number comes near this, and squares of such numbers stay finite.
const MAX_NUMBER: f64 = 1e150;

pub(super) fn without_model(file: &v3::File) -> Result<(), Flaw> {
    log(&file.log)?;
    rows::rows(file)?;
    reading(&file.reading)
}

pub(super) fn file(file: &v3::File) -> Result<(), Flaw> {
    without_model(file)?;
    model::fit(&file.fit, &file.log)?;
    require(is_share(file.diagnosis.together), "its share of events that come together is out of range")?;
    clusters::grouping(&file.grouping, &file.fit.model, &file.log)
}

fn reading(reading: &v3::Reading) -> Result<(), Flaw> {
    let report = &reading.report;
    let skipped = report.skipped.iter().fold(0, |sum: usize, skipped| sum.saturating_add(skipped.count));
    let counts = [report.rows_filtered, skipped, report.duplicate_rows];
    require(
        report.rows_read < MAX_COUNT
            && counts.iter().all(|&count| count < MAX_COUNT)
            && (skipped == 0 || report.rows_filtered < report.rows_read)
            && is_share(report.tie_share),
        "its counts of rows do not add up",
    )
}

pub(super) fn require(holds: bool, flaw: Flaw) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(flaw) }
}

fn is_number(number: f64) -> bool {
    number.abs() < MAX_NUMBER
}

fn is_share(number: f64) -> bool {
    (0.0..=1.0 + 1e-6).contains(&number)
}

/// Whether there are `size` numbers, all finite.
fn numbers(values: &[f64], size: usize) -> bool {
    values.len() == size && values.iter().all(|&value| is_number(value))
}

/// Whether there are `size` numbers, all finite and none below 0.
fn amounts(values: &[f64], size: usize) -> bool {
    numbers(values, size) && values.iter().all(|&value| value >= 0.0)
}

/// Whether these are finite and in order. Ties are allowed.
fn in_order(times: &[f64]) -> bool {
    numbers(times, times.len()) && times.is_sorted()
}
