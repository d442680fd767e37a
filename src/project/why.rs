//! Who is behind a difference, and totals by label.

use std::ops::{Range, RangeBounds};

use super::query::bounds;
use super::{Dataset, Query};
use crate::counts::why::{Question, outside, usual_for};
use crate::counts::{LabelFilter, Measured, Side, Table, Totals, Why};
use crate::error::{Error, ErrorKind, Result};
use crate::events::Time;
use crate::text;

impl Dataset {
    /// Reads a span of this log, written `FROM..TO` or as one date. A date as `TO` includes its day, and a time is
    /// left out. Each end is read as by [`Self::time`], and one that is not written is the log's own.
    pub fn span(&self, written: &str) -> Result<Range<Time>> {
        let (from, to) = written.split_once("..").unwrap_or((written, written));
        let start = if from.is_empty() { self.period().start } else { self.time(from)? };
        let end = if to.is_empty() { self.period().end } else { self.end_of(to)? };
        if start < end {
            return Ok(start..end);
        }
        Err(Error::of(
            ErrorKind::InvalidSetting,
            format!("The span {} does not end after it starts.", text::quoted(written)),
        )
        .with_remedy("Write it like 2024-03-02..2024-03-09."))
    }
}

impl<Source> Query<'_, Source> {
    /// Who is behind the difference between a span and what is usual for it: the same hours in nearby weeks or, for a
    /// longer span, the weeks on either side. A span is clipped to the log.
    ///
    /// ```no_run
    /// # use eventlens::{Dataset, Measure, Progress, ReadOptions};
    /// let flights = Dataset::read("flights.csv", &ReadOptions::default(), &Progress::new())?;
    /// let late = flights.query().measure(Measure::Share("delay>=15".into()));
    /// println!("{}", late.why(flights.span("2013-12-01..2013-12-31")?)?);
    /// # Ok::<(), eventlens::Error>(())
    /// ```
    pub fn why(&self, during: impl RangeBounds<Time>) -> Result<Why> {
        self.explained(self.clipped(during)?, &self.filter, None)
    }

    /// The same against the rows that `other` selects in another span, or in the same. This query's measure is used.
    /// Where both select the same rows, the other span is taken without any part that it shares with the first.
    pub fn why_against(
        &self,
        during: impl RangeBounds<Time>,
        other: &Self,
        against: impl RangeBounds<Time>,
    ) -> Result<Why> {
        if !std::ptr::eq(self.log, other.log) {
            return Err(Error::of(ErrorKind::InvalidSetting, "The two queries are of different logs."));
        }
        self.explained(self.clipped(during)?, &other.filter, Some(self.clipped(against)?))
    }

    fn clipped(&self, period: impl RangeBounds<Time>) -> Result<[f64; 2]> {
        let (clock, whole) = (self.log.clock, self.log.period_of_rows());
        let asked = bounds(period, whole);
        let span = asked.map(|time| time.clamp(whole[0], whole[1]));
        if self.log.context.observed_length(span) > 0.0 {
            return Ok(span);
        }
        let [from, to, start, end] = [asked[0], asked[1], whole[0], whole[1]].map(|time| clock.iso(time));
        Err(Error::of(ErrorKind::InvalidSetting, format!("Nothing was observed from {from} to {to}."))
            .with_remedy(format!("Choose a span of the log, which runs from {start} to {end}.")))
    }

    fn explained(&self, during: [f64; 2], other: &LabelFilter, against: Option<[f64; 2]>) -> Result<Why> {
        let measured = Measured::new(&self.log.rows, self.recipe, &self.measure)?;
        let (mut table, left_out) = Table::measuring(self.log, &measured);
        self.filter.set_against(other, &mut table);
        let spans = match against {
            None => usual_for(&table, during),
            Some(against) if *other == *self.filter => outside(&table, against, during),
            Some(against) => vec![against],
        };
        if spans.is_empty() {
            return Err(Error::of(ErrorKind::InvalidSetting, "No time is left to set that span against.")
                .with_remedy("Choose a shorter span, or another to set it against."));
        }
        let sides = [(other, &spans[..]), (&self.filter, &[during])];
        let sides = sides.map(|(filter, spans)| Side::new(&table, &filter.rows(&table), spans));
        let names = [other, &self.filter].map(LabelFilter::name);
        let question =
            Question { table: &table, amounts: &measured.amounts, sides, names, is_usual: against.is_none() };
        let mut why = self.progress.track(|progress| question.answer(progress))?;
        why.notes.extend(left_out);
        Ok(why)
    }

    /// The measure in a period for each label of one column, or each pair of labels of two. Any column will do, and
    /// each number is a label of its own.
    pub fn totals(&self, by: &[impl AsRef<str>], period: impl RangeBounds<Time>) -> Result<Totals> {
        let measured = Measured::new(&self.log.rows, self.recipe, &self.measure)?;
        let (table, columns) = Table::with_columns(self.log, by)?;
        if !matches!(columns[..], [_]) && !matches!(columns[..], [first, second] if first != second) {
            return Err(Error::of(ErrorKind::InvalidSetting, "Totals are by one column, or by two different ones."));
        }
        let rows = self.filter.rows(&table);
        Ok(Totals::new(&table, &measured.amounts, table.within(&rows, self.clipped(period)?), &columns))
    }
}
