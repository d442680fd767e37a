//! Near-instant repeats of a whole row, which are more often one thing recorded twice than two things.

use foldhash::HashMap;
use serde::Serialize;

use crate::events::{Clock, EventLog, RowHasher, Rows};
use crate::text::{self, MINUTE};

const INSTANT_SECONDS: f64 = 5.0;
/// Chance is measured by looking back this many instants instead.
const CONTROL_LAG: f64 = 20.0;
const LEAST_LIFT: usize = 4;
const LEAST_SHARE: f64 = 0.002;
const LEAST_EVENTS: usize = 10;

/// Probable duplicate records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Duplicates {
    /// The rows that repeat another in every column but the time, within `within_seconds`.
    pub events: usize,
    /// How many do so in an equally short span a little earlier.
    pub by_chance: usize,
    /// 0 where only equal times count.
    pub within_seconds: f64,
    /// The finding in words.
    pub summary: String,
}

impl Duplicates {
    /// Counted from the rows alone, so every model finds the same.
    pub(super) fn find(log: &EventLog) -> Option<Self> {
        let within = match log.clock {
            Clock::Unitless => 0.0,
            _ if log.resolution > MINUTE => return None,
            _ if log.resolution > INSTANT_SECONDS => 0.0,
            _ => INSTANT_SECONDS,
        };
        let lag = CONTROL_LAG * within.max(log.resolution);
        let rows = &log.rows;
        let hasher = RowHasher::of_whole_rows(rows);
        // Chance can be measured only for the rows that have so much of the log before them.
        let first = rows.times.partition_point(|&time| time < rows.times[0] + lag + within);
        let [opening, compared] = repeats(rows, &hasher, first, 0.0, within);
        let [_, by_chance] =
            if lag > 0.0 { repeats(rows, &hasher, first, lag, within + log.resolution / 2.0) } else { [0; 2] };
        let events = opening + compared;
        let share = events as f64 / rows.with_events() as f64;
        (compared >= LEAST_EVENTS.max(LEAST_LIFT * by_chance) && share >= LEAST_SHARE).then(|| {
            let when = if within > 0.0 { format!("within {}", text::duration(within)) } else { "at the same time".into() };
            let summary = format!(
                "{} ({}) repeat an earlier one in every column {when}, against {} by chance. They are probably duplicate records.",
                text::counted(events, if rows.counts.is_some() { "row" } else { "event" }),
                text::percent(share),
                text::count(by_chance),
            );
            Self { events, by_chance, within_seconds: within, summary }
        })
    }
}

/// How many rows are like one between `lag` and `lag + within` before them: of those before the `first`, and of the rest.
fn repeats(rows: &Rows, hasher: &RowHasher, first: usize, lag: f64, within: f64) -> [usize; 2] {
    // The hashes of the rows from `oldest` up to `passed`, each with its last row.
    let mut recent: HashMap<u64, usize> = HashMap::default();
    let (mut oldest, mut passed) = (0, 0);
    let mut found = [0; 2];
    for row in (0..rows.len()).filter(|&row| rows.count(row) > 0.0 && !rows.shares_its_line(row)) {
        let until = rows.times[row] - lag;
        while passed < row && rows.times[passed] <= until {
            recent.insert(hasher.row(passed), passed);
            passed += 1;
        }
        while oldest < passed && rows.times[oldest] < until - within {
            let hash = hasher.row(oldest);
            if recent.get(&hash) == Some(&oldest) {
                recent.remove(&hash);
            }
            oldest += 1;
        }
        found[usize::from(row >= first)] += usize::from(recent.contains_key(&hasher.row(row)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::{ReadOptions, Source, read};

    fn found(rows: impl Iterator<Item = String>) -> Option<usize> {
        let text = rows.fold("time,kind,detail\n".to_owned(), |text, row| text + &row + "\n");
        let source = Source::Memory { name: "log.csv".into(), bytes: text.as_bytes().into() };
        let options = ReadOptions { modes: vec!["kind".into()], ..ReadOptions::default() };
        Duplicates::find(&read(&source, &options, &Default::default()).unwrap().log).map(|found| found.events)
    }

    #[test]
    fn only_rows_that_agree_in_every_column_are_duplicates() {
        let time = |row: usize| 1_700_000_000 + row / 2 * 1009 + row / 2 % 3;
        // The details are labels, and then ids.
        for details in [7, 1000] {
            let detail = |row: usize| (if row < 60 { row / 2 * 2 } else { row }) % details;
            assert_eq!(found((0..400).map(|row| format!("{},a,d{}", time(row), row % details))), None);
            assert_eq!(found((0..400).map(|row| format!("{},a,d{}", time(row), detail(row)))), Some(30));
        }
    }

    #[test]
    fn a_dense_log_has_none_however_short() {
        for seconds in [60, 110, 1000] {
            assert_eq!(
                found((0..5000).map(|row| format!("{},k{},x", 1_700_000_000 + row * seconds / 5000, row % 3))),
                None
            );
        }
    }
}
