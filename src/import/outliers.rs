//! Rows of newer files that lie far outside a log's period, as when a clock is set wrong.

use super::strays::is_placeholder;
use crate::events::{Clock, Rows};
use crate::text::{DAY, WEEK};

/// A long gap is this many times the log's gap of this rank, so that nights and weekends are none.
const LONG: usize = 3;
/// So few rows do not show by themselves that a log goes on.
const LONE_ROWS: usize = 2;
/// Nor does this share of the new rows.
const MINORITY: f64 = 0.1;

/// A row outside the log's period.
pub(crate) struct Outside {
    pub time: f64,
    /// Whether it comes with these files, and was not set aside before.
    pub is_new: bool,
}

/// How many of the rows on one side of a log belong to it. They come in order of their distance from its `edge`, and
/// the files have `new_rows` in all.
///
/// Long gaps cut the rows into clusters, and the outermost clusters are left out as long as they are small.
pub(crate) fn within_reach(log: &Rows, edge: f64, rows: &[Outside], new_rows: usize) -> usize {
    let mut gaps: Vec<f64> = log.times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).collect();
    let mut end = rows.len();
    if !gaps.is_empty() && !rows.is_empty() {
        let rank = (LONG - 1).min(gaps.len() / 10);
        let recurring = LONG as f64 * *gaps.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1;
        let [long, very_long] = match log.clock {
            Clock::Unitless => [recurring, recurring * WEEK / DAY],
            _ => [recurring.max(DAY), recurring.max(WEEK)],
        };
        let rate = log.len() as f64 / (log.times[log.len() - 1] - log.times[0]);
        let few = (MINORITY * new_rows as f64).min((rate * long / 2.0).max(LONE_ROWS as f64));
        let gap = |row: usize| (rows[row].time - row.checked_sub(1).map_or(edge, |last| rows[last].time)).abs();
        while let Some(start) = (0..end).rfind(|&row| gap(row) > long) {
            let cluster = &rows[start..end];
            let is_stray = cluster.iter().filter(|row| row.is_new).count() as f64 <= few
                || (cluster.len() <= LONE_ROWS && gap(start) > very_long)
                || cluster.iter().all(|row| is_placeholder(log.clock, row.time));
            if !is_stray {
                break;
            }
            end = start;
        }
    }
    after_last_new(&rows[..end])
}

/// A row that was set aside waits until new rows reach its time.
pub(crate) fn after_last_new(rows: &[Outside]) -> usize {
    rows.iter().rposition(|row| row.is_new).map_or(0, |last| {
        rows.partition_point(|row| (row.time - rows[0].time).abs() <= (rows[last].time - rows[0].time).abs())
    })
}
