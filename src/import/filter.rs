//! Which rows the user wants.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::ReadOptions;
use super::labels;
use super::layout::Layout;
use super::recipe::TimeRules;
use super::spellings::Spellings;
use super::table::Row;
use super::time::TimeParser;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, Column};
use crate::message::{Setting, phrase};
use crate::text::{self, listed, quoted};

/// Signs that start with another come before it.
const SIGNS: [&str; 6] = ["!=", "<=", ">=", "=", "<", ">"];

/// The filters as the user wrote them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Filters<'a> {
    pub conditions: &'a [String],
    pub since: Option<&'a str>,
    pub until: Option<&'a str>,
}

impl<'a> Filters<'a> {
    pub fn of(options: &'a ReadOptions) -> Self {
        Self { conditions: &options.filters, since: options.since.as_deref(), until: options.until.as_deref() }
    }

    /// The columns that the conditions most likely name.
    pub fn columns(&self) -> impl Iterator<Item = &'a str> {
        self.conditions.iter().filter_map(|written| Some(splits(written).next()?.0))
    }

    /// The times from `since` to `until`. A date alone stands for its whole day.
    pub fn period(&self, clock: Clock, rules: &TimeRules) -> Result<RangeInclusive<f64>> {
        let parser = TimeParser::new(clock, rules)?;
        let bound = |setting: Setting, written: Option<&str>| {
            written
                .map(|written| parser.parse(written).map_err(|error| error.prefixed(phrase![setting, ": "])))
                .transpose()
        };
        let since = bound(Setting::Since, self.since)?.map_or(f64::NEG_INFINITY, |since| since.start);
        let until = bound(Setting::Until, self.until)?.map_or(f64::INFINITY, |until| until.last());
        if since > until {
            let problem = phrase![Setting::Since, " is later than ", Setting::Until, ", so there are no events."];
            return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Swap them."));
        }
        Ok(since..=until)
    }
}

/// Each way to take a condition for a column, a sign and a value. Names and values may hold signs too.
fn splits(written: &str) -> impl Iterator<Item = (&str, &'static str, &str)> {
    written.char_indices().filter_map(|(at, _)| {
        let sign = SIGNS.into_iter().find(|sign| written[at..].starts_with(sign))?;
        Some((written[..at].trim(), sign, written[at + sign.len()..].trim()))
    })
}

/// A label as [`labels::key`] gives it, or the start of one.
struct Pattern {
    key: String,
    is_prefix: bool,
}

impl Pattern {
    fn new(value: &str, keep_case: bool) -> Self {
        let mut key = labels::key(value, keep_case);
        let is_prefix = key.ends_with('*');
        key.truncate(key.len() - usize::from(is_prefix));
        Self { key, is_prefix }
    }

    fn matches(&self, key: &str) -> bool {
        if self.is_prefix {
            key.starts_with(&self.key)
        } else {
            key == self.key || (key.is_empty() && self.key == Column::BLANK)
        }
    }
}

/// The values that one column may have. They match as labels merge.
#[derive(Default)]
pub struct ValueFilter {
    pub column: usize,
    /// A value must match one of these, if there are any.
    allowed: Vec<Pattern>,
    refused: Vec<Pattern>,
    /// A value must stand to each number as its sign says.
    comparisons: Vec<(&'static str, f64)>,
    keep_case: bool,
    has_decimal_comma: bool,
    seen: Spellings,
    /// For each of `seen`.
    passes: Vec<bool>,
}

impl ValueFilter {
    /// One filter for each column that the conditions name.
    pub fn all(filters: Filters, keep_case: bool, layout: &Layout) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = Vec::new();
        for written in filters.conditions {
            let refuse =
                |problem: &str| {
                    let forms = " COL=VALUE, COL=PREFIX*, COL!=VALUE or COL>=NUMBER.";
                    Error::of(ErrorKind::InvalidSetting, format!("{} {problem}.", quoted(written)))
                        .with_remedy(phrase!["Give ", Setting::Filters, forms])
                };
            let (name, ..) = splits(written).next().ok_or_else(|| refuse("is not a filter"))?;
            let found = splits(written).find_map(|(name, sign, value)| Some((layout.find(name)?, sign, value)));
            let (column, sign, value) = found.ok_or_else(|| layout.lacks(name, Setting::Filters))?;
            let place = all.iter().position(|filter| filter.column == column).unwrap_or(all.len());
            if place == all.len() {
                all.push(Self { column, keep_case, has_decimal_comma: layout.has_decimal_comma(), ..Self::default() });
            }
            all[place].add(sign, value).ok_or_else(|| refuse("compares with something that is no number"))?;
        }
        Ok(all)
    }

    /// `None` if the sign needs a number, and the value is none.
    fn add(&mut self, sign: &'static str, value: &str) -> Option<()> {
        let pattern = Pattern::new(value, self.keep_case);
        match (sign, number(value, false)) {
            ("=", _) => self.allowed.push(pattern),
            ("!=", None) => self.refused.push(pattern),
            ("!=", _) if text::is_code(value) => self.refused.push(pattern),
            (_, number) => self.comparisons.push((sign, number?)),
        }
        Some(())
    }

    /// Whether only one value passes, which makes the column a constant.
    pub fn pins(&self) -> bool {
        matches!(self.allowed[..], [Pattern { is_prefix: false, .. }])
    }

    #[inline]
    pub fn keeps(&mut self, row: &Row) -> bool {
        let cell = row.cell(self.column);
        if let Some(id) = self.seen.find(cell) {
            return self.passes[id as usize];
        }
        let passes = self.test(row.text(self.column));
        if !self.seen.is_full() {
            self.seen.add(cell);
            self.passes.push(passes);
        }
        passes
    }

    fn test(&self, text: &str) -> bool {
        let key = labels::key(text, self.keep_case);
        let holds = |&(sign, bound): &(&str, f64)| match number(text, self.has_decimal_comma)
            .and_then(|number| number.partial_cmp(&bound))
        {
            Some(Ordering::Less) => matches!(sign, "<" | "<=" | "!="),
            Some(Ordering::Equal) => matches!(sign, "<=" | ">=") || (sign == "!=" && text::is_code(text)),
            Some(Ordering::Greater) => matches!(sign, ">" | ">=" | "!="),
            None => sign == "!=",
        };
        (self.allowed.is_empty() || self.allowed.iter().any(|pattern| pattern.matches(&key)))
            && !self.refused.iter().any(|pattern| pattern.matches(&key))
            && self.comparisons.iter().all(holds)
    }

    /// Says what the column does hold, if no row has passed.
    pub fn complaint(&self, layout: &Layout) -> Option<String> {
        let values: Vec<_> = self.seen.iter().take(8).collect();
        (!self.passes.contains(&true) && !values.is_empty()).then(|| {
            let column = quoted(&layout.names[self.column]);
            let hint = if self.allowed.is_empty() { "" } else { "; end a value with * to match its start" };
            format!("Column {column} has values such as {}{hint}.", listed(&values))
        })
    }
}

/// The column that a condition names, and whether each of its values passes. `find` gives a column and its values.
pub fn passing<'a>(
    written: &str,
    keep_case: bool,
    find: impl Fn(&str) -> Result<(usize, &'a [String])>,
) -> Result<(usize, Vec<bool>)> {
    let refuse = |problem: &str| {
        Error::of(ErrorKind::InvalidSetting, format!("{} {problem}.", quoted(written)))
            .with_remedy("Write COL=VALUE, COL=PREFIX*, COL!=VALUE or COL>=NUMBER, in quotes.")
    };
    let found = splits(written).find(|split| find(split.0).is_ok()).or_else(|| splits(written).next());
    let (name, sign, value) = found.ok_or_else(|| refuse("is not a test"))?;
    let (column, values) = find(name)?;
    let readings = || values.iter().map(|value| text::number_readings(value.as_bytes()));
    if sign.starts_with(['<', '>']) && readings().all(|readings| readings == [None; 2]) {
        return Err(refuse("compares a column that has no numbers"));
    }
    let has_decimal_comma = readings().any(|[point, comma]| point.is_none() && comma.is_some());
    let mut filter = ValueFilter { column, keep_case, has_decimal_comma, ..ValueFilter::default() };
    filter.add(sign, value).ok_or_else(|| refuse("compares with something that is no number"))?;
    Ok((column, values.iter().map(|value| filter.test(value)).collect()))
}

/// A cell as a number. `has_decimal_comma` decides for one that reads both ways, such as `1,250`.
pub fn number(text: &str, has_decimal_comma: bool) -> Option<f64> {
    let [point, comma] = text::number_readings(text.as_bytes());
    if has_decimal_comma { comma.or(point) } else { point.or(comma) }
}
