//! A table that is in memory, column by column.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::builder::IN_MEMORY;
use super::limits::{self, MAX_COLUMNS, MAX_LINES};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, Time};
use crate::text::{self, quoted};

/// One cell of an [`Array`]. It is read as the text that a file would have for it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A blank cell.
    Null,
    /// A label, or a number or a time in any notation that a file may have.
    Text(&'a str),
    /// Text if it is UTF-8, and otherwise written in hexadecimal.
    Bytes(&'a [u8]),
    /// `true` or `false`.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// A whole number without a sign.
    Unsigned(u64),
    /// A number. NaN is blank.
    Float(f64),
    /// The same, written with the digits that its own precision needs.
    Float32(f32),
    /// A whole number, and how many of its last digits are decimals.
    Decimal(i128, u8),
    /// Days since 1970.
    Date(i64),
    /// Microseconds since midnight.
    TimeOfDay(i64),
    /// A length of time in seconds.
    Duration(f64),
    /// Microseconds since 1970: in UTC if the array has a [zone](Array::zone), and otherwise on the wall clock.
    Timestamp(i64),
}

/// The cells of a column in one batch. They are read where they lie, so an Arrow array needs no copy.
///
/// A `Vec` of text, numbers or times is one, also with `Option`s, and so is a [`Dictionary`].
pub trait Array: Send + Sync {
    /// How many cells it has.
    fn rows(&self) -> usize;

    /// The cell of a row.
    fn value(&self, row: usize) -> Value<'_>;

    /// Appends the cells of some rows. It need not be written, and saves a call through the trait object for each.
    fn values<'a>(&'a self, rows: Range<usize>, out: &mut Vec<Value<'a>>) {
        out.extend(rows.map(|row| self.value(row)));
    }

    /// The zone of its timestamps, such as `Europe/Paris` or `+05:30`, if they are instants.
    fn zone(&self) -> Option<&str> {
        None
    }
}

macro_rules! arrays {
    ($($item:ty: $cell:pat => $value:expr;)*) => {$(
        impl Array for Vec<$item> {
            fn rows(&self) -> usize {
                self.len()
            }

            fn value(&self, row: usize) -> Value<'_> {
                let $cell = &self[row];
                $value
            }
        }

        impl Array for Vec<Option<$item>> {
            fn rows(&self) -> usize {
                self.len()
            }

            fn value(&self, row: usize) -> Value<'_> {
                self[row].as_ref().map_or(Value::Null, |$cell| $value)
            }
        }
    )*};
}

arrays! {
    String: text => Value::Text(text);
    &str: text => Value::Text(text);
    bool: &truth => Value::Boolean(truth);
    i64: &number => Value::Integer(number);
    f64: &number => Value::Float(number);
    Time: &time => time.into();
}

impl From<Time> for Value<'_> {
    fn from(time: Time) -> Self {
        match time.clock() {
            _ if !time.seconds().is_finite() => Self::Null,
            Clock::Calendar => Self::Timestamp((time.seconds() * 1e6).round() as i64),
            Clock::Elapsed => Self::Duration(time.seconds()),
            Clock::Unitless => Self::Float(time.seconds()),
        }
    }
}

/// An array whose cells are places in another, as for categories.
#[derive(Debug, Clone)]
pub struct Dictionary<Keys, Values> {
    /// Whole numbers. One that is null, or no place among the values, gives a blank cell.
    pub keys: Keys,
    /// The different cells.
    pub values: Values,
}

impl<Keys, Values: Array> Dictionary<Keys, Values> {
    /// `known` is the number of its values.
    #[inline]
    fn at(&self, key: Value, known: usize) -> Value<'_> {
        let place = match key {
            Value::Integer(key) => usize::try_from(key).ok(),
            Value::Unsigned(key) => usize::try_from(key).ok(),
            _ => None,
        };
        place.filter(|&place| place < known).map_or(Value::Null, |place| self.values.value(place))
    }
}

impl<Keys: Array, Values: Array> Array for Dictionary<Keys, Values> {
    fn rows(&self) -> usize {
        self.keys.rows()
    }

    fn value(&self, row: usize) -> Value<'_> {
        self.at(self.keys.value(row), self.values.rows())
    }

    fn values<'a>(&'a self, rows: Range<usize>, out: &mut Vec<Value<'a>>) {
        let (first, known) = (out.len(), self.values.rows());
        self.keys.values(rows, out);
        out[first..].iter_mut().for_each(|cell| *cell = self.at(*cell, known));
    }

    fn zone(&self) -> Option<&str> {
        self.values.zone()
    }
}

impl Array for Arc<dyn Array> {
    fn rows(&self) -> usize {
        (**self).rows()
    }

    #[inline]
    fn value(&self, row: usize) -> Value<'_> {
        (**self).value(row)
    }

    fn values<'a>(&'a self, rows: Range<usize>, out: &mut Vec<Value<'a>>) {
        (**self).values(rows, out);
    }

    fn zone(&self) -> Option<&str> {
        (**self).zone()
    }
}

/// A table in memory, laid out as in Arrow: names, and batches that have an array for each. It is cheap to clone.
///
/// It goes wherever a path does, and is read by the same guesses as a file. A row's line is its number, from 1. If the
/// column of times has a zone, that is the default of [`ReadOptions::time_zone`](crate::ReadOptions::time_zone).
///
/// ```
/// use std::sync::Arc;
/// use eventlens::{Columns, Dataset, Dictionary, Progress, ReadOptions, Time};
///
/// let times: Vec<Time> = (0..100).map(|hour| Time::from_unix(1.7e9 + 3600.0 * f64::from(hour))).collect();
/// let kinds = Dictionary { keys: Vec::from_iter((0..100i64).map(|row| row % 2)), values: vec!["Fall", "Fire"] };
/// let mut columns = Columns::new(["time", "kind"])?;
/// columns.push(vec![Arc::new(times), Arc::new(kinds)])?;
///
/// let dataset = Dataset::read(columns, &ReadOptions::default(), &Progress::new())?;
/// assert_eq!(dataset.query().totals(&["kind"], ..)?.rows[0].events, 50.0);
/// # Ok::<(), eventlens::Error>(())
/// ```
#[derive(Clone)]
pub struct Columns {
    pub(crate) name: String,
    pub(crate) names: Vec<String>,
    pub(crate) batches: Vec<Arc<[Arc<dyn Array>]>>,
    rows: usize,
    /// Set where the columns are the rows of a dataset.
    pub(crate) settled: Option<Settled>,
}

/// What is known of a dataset's columns, the first of which has the times.
#[derive(Debug, Clone)]
pub(crate) struct Settled {
    pub clock: Clock,
    /// Where its instants were shown.
    pub zone: Option<String>,
    pub modes: Vec<String>,
    pub count: Option<String>,
}

impl Columns {
    /// A table with these columns and no rows yet.
    ///
    /// # Errors
    ///
    /// If two columns have one name, or there are too many.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.len() > MAX_COLUMNS {
            let problem = format!("The table is past the limit of {} columns.", text::count(MAX_COLUMNS));
            return Err(limits::exceeded(problem, "Give only the columns that you need."));
        }
        check_names(&names)?;
        Ok(Self { name: IN_MEMORY.into(), names, batches: Vec::new(), rows: 0, settled: None })
    }

    /// Gives it the name that messages and reports have for it, in place of a file's.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds rows below the others.
    ///
    /// # Errors
    ///
    /// Unless there is an array for each column, and all are of one length.
    pub fn push(&mut self, batch: Vec<Arc<dyn Array>>) -> Result<()> {
        let refuse = |problem: String, remedy| Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy(remedy));
        if batch.len() != self.names.len() {
            let [arrays, columns] = [text::counted(batch.len(), "array"), text::counted(self.names.len(), "column")];
            return refuse(format!("A batch has {arrays}, but the table has {columns}."), "Give one for each column.");
        }
        let rows = batch.first().map_or(0, |array| array.rows());
        if let Some((array, name)) = batch.iter().zip(&self.names).find(|(array, _)| array.rows() != rows) {
            let [first, other] = [&self.names[0], name].map(|name| quoted(name));
            let [rows, others] = [rows, array.rows()].map(text::count);
            return refuse(format!("Column {first} has {rows} rows, but {other} has {others}."), "Give each as many.");
        }
        if rows > MAX_LINES as usize - self.rows {
            return Err(limits::too_many_lines());
        }
        self.rows += rows;
        self.batches.push(batch.into());
        Ok(())
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }
}

/// Refuses two columns of one name.
pub(super) fn check_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    names.into_iter().find(|&name| !seen.insert(name)).map_or(Ok(()), |name| {
        let problem = format!("Two columns are named {}.", quoted(name));
        Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Give each its own name."))
    })
}

impl fmt::Debug for Columns {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Columns").field("names", &self.names).field("rows", &self.rows).finish_non_exhaustive()
    }
}
