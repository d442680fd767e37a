//! Which rows the user wants.

use std::ops::RangeInclusive;

use super::failure::{listed, quoted};
use super::labels::{self, Spellings};
use super::layout::Layout;
use super::table::Row;
use super::{ReadError, ReadOptions, Result};
use crate::events::Clock;
use crate::text::DAY;

/// The values that one column may have. They match as labels merge.
pub struct ValueFilter {
    pub column: usize,
    whole: Vec<String>,
    prefixes: Vec<String>,
    keep_case: bool,
    seen: Spellings,
    /// For each of `seen`.
    passes: Vec<bool>,
}

impl ValueFilter {
    /// One filter for each column that `--where` names.
    pub fn all(options: &ReadOptions, layout: &Layout) -> Result<Vec<Self>> {
        let keep_case = options.keep_case;
        let mut filters: Vec<Self> = Vec::new();
        for written in &options.filters {
            let (name, value) = written.split_once('=').ok_or_else(|| {
                ReadError::new(format!("{} is not a filter. Write --where COL=VALUE or COL=PREFIX*.", quoted(written)))
            })?;
            let column = layout.find(name).ok_or_else(|| ReadError::new(layout.lacks(name, "--where")))?;
            let place = filters.iter().position(|filter| filter.column == column).unwrap_or(filters.len());
            if place == filters.len() {
                let (whole, prefixes, seen, passes) = Default::default();
                filters.push(Self { column, whole, prefixes, keep_case, seen, passes });
            }
            let mut value = labels::key(value, keep_case);
            if value.ends_with('*') {
                value.pop();
                filters[place].prefixes.push(value);
            } else {
                filters[place].whole.push(value);
            }
        }
        Ok(filters)
    }

    /// Whether only one value passes, which makes the column a constant.
    pub fn pins(&self) -> bool {
        self.whole.len() == 1 && self.prefixes.is_empty()
    }

    #[inline]
    pub fn keeps(&mut self, row: &Row) -> bool {
        let cell = row.cell(self.column);
        if let Some(id) = self.seen.find(cell) {
            return self.passes[id as usize];
        }
        let key = labels::key(row.text(self.column), self.keep_case);
        let passes = self.whole.contains(&key) || self.prefixes.iter().any(|prefix| key.starts_with(prefix));
        if !self.seen.is_full() {
            self.seen.add(cell);
            self.passes.push(passes);
        }
        passes
    }

    /// Says what the column does hold, if no row has passed.
    pub fn complaint(&self, layout: &Layout) -> Option<String> {
        let values: Vec<_> = self.seen.iter().take(8).collect();
        (!self.passes.contains(&true) && !values.is_empty()).then(|| {
            let column = quoted(&layout.names[self.column]);
            format!("Column {column} has values such as {}; end a value with * to match its start.", listed(&values))
        })
    }
}

/// The times from `--since` to `--until`. A date alone stands for its whole day.
pub fn period(options: &ReadOptions, clock: Clock) -> Result<RangeInclusive<f64>> {
    let bound = |flag: &str, written: &str| {
        // A bare number is in the unit of the column.
        let in_unit = written.trim().parse::<f64>().ok().zip(options.time_unit).filter(|_| clock == Clock::Elapsed);
        let time = clock.parse(written).map_err(|problem| ReadError::new(format!("{flag}: {problem}.")))?;
        Ok::<_, ReadError>(in_unit.map_or(time, |(number, unit)| number * unit.seconds()))
    };
    let since = options.since.as_deref().map_or(Ok(f64::NEG_INFINITY), |since| bound("--since", since))?;
    let until = match options.until.as_deref().map(str::trim) {
        Some(date) if clock == Clock::Calendar && !date.contains([':', 'T', 't', ' ']) => {
            (bound("--until", date)? + DAY).next_down()
        }
        Some(until) => bound("--until", until)?,
        None => f64::INFINITY,
    };
    if since > until {
        return Err(ReadError::new("--since is later than --until, so there are no events. Swap them."));
    }
    Ok(since..=until)
}
