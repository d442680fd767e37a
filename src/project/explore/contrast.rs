//! A selection against its baseline: bars for every column, and the drivers in sentences.

use rayon::prelude::*;

use super::{Baseline, Counted, Explorer, Pick, Selection};
use crate::counts::changes::label;
use crate::counts::changes::wording::name;
use crate::counts::why::{NOBODY, Question, outside, usual_for};
use crate::counts::{Column, Comparison, Measure, Member, Side, Standout, Sum, Table, Values};
use crate::error::Result;
use crate::events::Time;
use crate::progress::Progress;
use crate::text;

/// A column lists so many labels, the first by rank.
const MOST_BARS: usize = 200;
const MOST_STANDOUTS: usize = 5;
/// Fewer rows than this may share a label by chance.
const FEWEST_ALIKE: usize = 20;

/// A selection and its baseline, label by label.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Contrast {
    /// What the bars measure.
    pub caption: String,
    /// What the selection is set against, in a few words. `None` if there is nothing to set it against.
    pub baseline: Option<String>,
    /// The columns that differ most come first. One with a single label on both sides is left out.
    pub columns: Vec<Bars>,
}

/// One column of a [`Contrast`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Bars {
    /// The column's name.
    pub column: String,
    /// How many labels the two sides have.
    pub labels: usize,
    /// Up to 200 of them, those that make most of the difference first. Parts of the calendar are in their own order.
    pub bars: Vec<Bar>,
}

/// One label's measure on each side. A mean, a share or a ratio of no rows is `None`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// The label, or a range of numbers.
    pub label: String,
    /// In the selection.
    pub selected: Option<f64>,
    /// In the baseline.
    pub baseline: Option<f64>,
    /// The selection's events that have the label.
    pub events: f64,
    /// Both values in words: `312 vs 41`.
    pub text: String,
}

/// Who is behind the difference between a selection and its baseline. It names only what is beyond chance.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The difference, and whether anyone stands out.
    pub summary: String,
    /// The strongest first.
    pub drivers: Vec<Finding>,
    /// What else accounts for much of it, and what was left out.
    pub notes: Vec<String>,
}

/// A sentence about some labels.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What narrows the selection to them.
    pub picks: Vec<Pick>,
    /// The sentence.
    pub summary: String,
}

/// How two sides differ, which decides what can be compared.
#[derive(Clone, Copy, PartialEq)]
enum Difference {
    /// There is no baseline.
    None,
    /// The same labels at other times, so totals compare once they are scaled to one length of time.
    InTime,
    /// Other labels, whose totals differ merely by their number, so it is shares that compare.
    InLabels,
}

struct Sides<'s> {
    /// The baseline and the selection.
    rows: [Side; 2],
    difference: Difference,
    baseline: String,
    is_usual: bool,
    /// Those that made either side.
    picks: Vec<&'s Pick>,
}

/// A label's sums on each side, and its events in the selection.
#[derive(Clone, Copy, Default)]
struct Tally([Sum; 2], f64);

impl Explorer {
    pub(super) fn span_of(&self, selection: &Selection) -> [f64; 2] {
        selection.seconds().map_or(self.table().period, |span| self.table().clipped(span))
    }

    fn sides<'s>(&self, selection: &'s Selection) -> Sides<'s> {
        let (table, span) = (self.table(), self.span_of(selection));
        let rows = self.rows_of(&selection.picks);
        let selected = Side::new(table, &rows, &[span]);
        let mut picks: Vec<&Pick> = selection.picks.iter().collect();
        let in_time = |spans: Vec<[f64; 2]>, words: &str| {
            let side = Side::new(table, &rows, &spans);
            (side.time(table) > 0.0).then(|| (side, Difference::InTime, words.to_owned()))
        };
        let others = || {
            let mut next = selected.rows.iter().peekable();
            let rows = table.within(table.all(), span).iter().copied().filter(|row| next.next_if_eq(&row).is_none());
            let side = Side { rows: rows.collect(), spans: vec![span] };
            (!side.rows.is_empty()).then(|| (side, Difference::InLabels, "the other rows".to_owned()))
        };
        let baseline = match (&selection.against, selection.span) {
            (Baseline::Selection(other), _) => {
                picks.extend(&other.picks);
                let side = Side::new(table, &self.rows_of(&other.picks), &[self.span_of(other)]);
                let difference = if other.picks == selection.picks { Difference::InTime } else { Difference::InLabels };
                let is_another = other.picks != selection.picks || other.span != selection.span;
                (is_another && side.time(table) > 0.0).then(|| (side, difference, other.name(table.clock)))
            }
            _ if table.observed(span) <= 0.0 => None,
            (_, None) => None,
            (Baseline::Usual, _) => in_time(usual_for(table, span), "what is usual"),
            (Baseline::Before, _) => {
                in_time(vec![table.clipped([2.0 * span[0] - span[1], span[0]])], "the time before")
            }
            (Baseline::Spans(spans), _) => {
                let is_before = spans.iter().all(|other| other[0].seconds() < span[0]);
                let words = if is_before { "the time before" } else { "what is usual" };
                in_time(spans.iter().map(|span| span.map(Time::seconds)).collect(), words)
            }
            (Baseline::Others, _) if selection.picks.is_empty() => {
                in_time(outside(table, table.period, span), "the rest of the time")
            }
            (Baseline::Others, _) => None,
        };
        let nothing = || (Side { rows: Vec::new(), spans: Vec::new() }, Difference::None, String::new());
        let (other, difference, baseline) = baseline.or_else(others).unwrap_or_else(nothing);
        // Several spans on both sides of it are turns of the same hours, or the weeks around it.
        let is_usual =
            difference == Difference::InTime && (selection.against == Baseline::Usual || other.spans.len() > 1);
        let is_usual = is_usual && selection.against != Baseline::Others;
        Sides { rows: [other, selected], difference, baseline, is_usual, picks }
    }

    /// The selection beside its baseline, in every column. All numbers are counted from all the rows.
    pub fn contrast(&self, selection: &Selection) -> Contrast {
        let (table, sides) = (self.table(), self.sides(selection));
        let Counted { of_the_file, ref measured, .. } = *self.prepared.borrow_dependent();
        // A span differs from other times in its hours and days by its very choice.
        let shown = if sides.difference == Difference::InTime { of_the_file } else { table.columns.len() };
        let bars = |(place, column): (usize, &Column)| {
            // A mean or a share by its own column only repeats the labels.
            (self.amounts().is_over_time() || !measured.contains(&column.name)).then_some(())?;
            let (bars, strength) = self.bars(column, &sides, place >= of_the_file)?;
            Some((bars, column.may_drive, strength))
        };
        let mut columns: Vec<_> = table.columns[..shown].par_iter().enumerate().filter_map(bars).collect();
        columns.sort_by(|a, b| b.1.cmp(&a.1).then(b.2.total_cmp(&a.2)));
        let caption = match sides.difference {
            Difference::InLabels if self.amounts().is_over_time() => {
                format!("share of each side's {}", self.quantity())
            }
            Difference::InTime if self.amounts().is_over_time() => format!("{}, over equal times", self.quantity()),
            _ => self.quantity(),
        };
        Contrast {
            caption,
            baseline: (sides.difference != Difference::None).then_some(sides.baseline),
            columns: columns.into_iter().map(|column| column.0).collect(),
        }
    }

    /// With how far the label that differs most lies from the whole.
    fn bars(&self, column: &Column, sides: &Sides, keeps_order: bool) -> Option<(Bars, f64)> {
        let (table, amounts, words) = (self.table(), self.amounts(), self.words());
        let is_picked = sides.picks.iter().any(|pick| pick.narrows(column.name));
        // The other rows lack a picked column's labels by choice, so there the selection stands alone.
        let difference =
            if is_picked && sides.difference == Difference::InLabels { Difference::None } else { sides.difference };
        let mut tallies = vec![Tally::default(); column.own_labels()];
        let ids = &column.ids[..];
        for side in usize::from(difference == Difference::None)..2 {
            for &row in &sides.rows[side].rows {
                let tally = &mut tallies[ids[row as usize] as usize];
                tally.0[side] = tally.0[side] + Sum { amount: amounts.amount(row), base: amounts.base(row) };
                if side == 1 {
                    tally.1 += table.counts.as_ref().map_or(1.0, |counts| counts[row as usize]);
                }
            }
        }
        let all = [0, 1].map(|side| tallies.iter().fold(Sum::default(), |all, tally| all + tally.0[side]));
        let times = sides.rows.each_ref().map(|side| side.time(table));
        let is_level = !amounts.is_over_time();
        let part = |amount: f64, whole: f64| if whole == 0.0 { 0.0 } else { amount / whole };
        let value = |Tally(sums, _): &Tally, side: usize| match difference {
            Difference::None if side == 0 => None,
            _ if is_level => (sums[side].base != 0.0).then(|| sums[side].amount / sums[side].base),
            Difference::InLabels => Some(part(sums[side].amount, all[side].amount)),
            _ => Some(sums[side].amount * part(times[1], times[side])),
        };
        // A level counts by its weight, so that a label with three rows does not lead.
        let weight = |tally: &Tally| if is_level { part(tally.0[1].base, all[1].base) } else { 1.0 };
        let usual = if is_level { all[usize::from(difference == Difference::None)].value() } else { 0.0 };
        let excess =
            |tally: &Tally| weight(tally) * (value(tally, 1).unwrap_or(0.0) - value(tally, 0).unwrap_or(usual));
        let whole = Tally(all, 0.0);
        let way = if difference == Difference::InTime && excess(&whole) < 0.0 { -1.0 } else { 1.0 };
        let apart = |tally: &Tally| match difference {
            _ if sides.difference == Difference::None => 0.0,
            Difference::None => -1.0,
            _ if is_level => (excess(tally) - weight(tally) * excess(&whole)).abs(),
            _ => (part(tally.0[1].amount, all[1].amount) - part(tally.0[0].amount, all[0].amount)).abs(),
        };

        let is_seen = |tally: &Tally| tally.1 > 0.0 || tally.0 != [Sum::default(); 2];
        let seen = tallies.iter().enumerate().filter(|(_, tally)| is_seen(tally));
        let mut ranked: Vec<(usize, f64)> = seen.map(|(label, tally)| (label, way * excess(tally))).collect();
        let labels = ranked.len();
        // One label says nothing if it was picked. Otherwise it tells that all of the selection lies there.
        if labels == 0 || labels == 1 && (is_picked || column.own_labels() == 1) {
            return None;
        }
        let strength = ranked.iter().map(|&(label, _)| apart(&tallies[label])).fold(-1.0, f64::max);
        if !keeps_order {
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        let written = |value: Option<f64>| match value {
            None => "–".into(),
            Some(share) if !is_level && difference == Difference::InLabels => text::percent(share),
            Some(value) => words.number(value),
        };
        let bar = |&(label, _): &(usize, f64)| {
            let tally = &tallies[label];
            let [baseline, selected] = [0, 1].map(|side| value(tally, side));
            let text = match difference {
                Difference::None => written(selected),
                _ => format!("{} vs {}", written(selected), written(baseline)),
            };
            Bar { label: column.labels[label].clone(), selected, baseline, events: tally.1, text }
        };
        let bars = ranked.iter().take(MOST_BARS).map(bar).collect();
        Some((Bars { column: column.name.into(), labels, bars }, strength))
    }

    /// Those that a change names, if the selection is that change.
    fn drivers_of_change(&self, selection: &Selection, progress: &Progress) -> Result<Vec<Finding>> {
        if !matches!(selection.against, Baseline::Spans(_)) {
            return Ok(Vec::new());
        }
        let found = self.changes(progress)?;
        let change = found.changes.iter().find(|change| Selection::of_change(change) == *selection);
        let finding = |member: &Member| {
            let picks = Pick::of_combinations([&member.labels[..]]);
            let [before, after] = member.values.both().map(|value| self.words().number(value));
            let unit = if matches!(member.values, Values::PerDay { .. }) { " a day" } else { "" };
            Finding { summary: format!("{}: {before} to {after}{unit}.", Pick::name_all(&picks)), picks }
        };
        Ok(change.iter().flat_map(|change| &change.drivers).take(MOST_STANDOUTS).map(finding).collect())
    }

    /// The drivers of the difference, by the search of [`Query::why`](crate::Query::why). Events and sums against other
    /// labels are told by the labels that have a clearly larger share of the selection.
    pub fn explain(&self, selection: &Selection, progress: &Progress) -> Result<Explanation> {
        let (amounts, words, sides) = (self.amounts(), self.words(), self.sides(selection));
        let counted = self.prepared.borrow_dependent();
        let by_labels = sides.difference == Difference::InLabels;
        // A burst lies within one hour and one day, so it would pass for a driver among the calendar's columns.
        let table = self.table().driven_by(|place, column| {
            let is_picked = by_labels && sides.picks.iter().any(|pick| pick.narrows(column.name));
            column.may_drive && place < counted.of_the_file && !is_picked
        });
        let own = Pick::name_all(&selection.picks);
        let [other, selected] = sides.rows.each_ref().map(|side| amounts.of(&side.rows));
        let headline = format!(
            "{}: {}",
            words.noun(),
            if amounts.is_over_time() { words.number(selected.amount) } else { words.total(selected) }
        );
        let headline = if selection.is_all() {
            format!("{headline} in all")
        } else {
            format!("{headline} for {}", selection.name(table.clock))
        };
        let plain = |summary: String| Ok(Explanation { summary, drivers: Vec::new(), notes: Vec::new() });
        if sides.rows.iter().all(|side| side.rows.is_empty()) || sides.rows[1].rows.is_empty() && by_labels {
            return plain("No row is in this selection.".into());
        }
        if sides.difference == Difference::None {
            return plain(headline + ".");
        }
        if by_labels && amounts.is_over_time() {
            let found = Comparison::new(&table, &amounts.parts()[0], sides.rows.each_ref()).standouts();
            let mut told = Vec::new();
            let finding = |&Standout { term, shares, .. }: &Standout| {
                (shares[1] > shares[0] && !told.contains(&term.0)).then(|| told.push(term.0))?;
                let (label, [elsewhere, here]) = (label(&table, term), shares.map(text::percent));
                let what = if *self.measure() == Measure::Events { "events".into() } else { self.quantity() };
                let subject = format!("{} ({})", name(&label.label), name(&label.mode));
                let summary =
                    format!("{subject} has {here} of its {what}, against {elsewhere} for {}.", sides.baseline);
                Some(Finding { picks: vec![Pick::label(&label.mode, &label.label)], summary })
            };
            let drivers: Vec<Finding> = found.iter().filter_map(finding).take(MOST_STANDOUTS).collect();
            let verdict =
                if drivers.is_empty() { "No label of another column sets it apart." } else { "What sets it apart:" };
            let summary =
                format!("{headline}, against {} for {}. {verdict}", words.number(other.amount), sides.baseline);
            return Ok(Explanation { summary, drivers, notes: Vec::new() });
        }
        let shared = if sides.picks.is_empty() { Vec::new() } else { shared_labels(&table, &sides) };
        let names = [if by_labels { sides.baseline } else { own.clone() }, own];
        let question = Question { table: &table, amounts, sides: sides.rows, names, is_usual: sides.is_usual };
        let why = progress.track(|progress| question.answer(progress))?;
        let finding = |driver: crate::Driver| Finding {
            picks: Pick::of_combinations([&driver.labels[..]]),
            summary: driver.summary,
        };
        let (mut summary, mut drivers): (_, Vec<_>) = (why.summary, why.drivers.into_iter().map(finding).collect());
        if let Some(verdict) = summary.find(NOBODY) {
            let (lead, found) = match self.drivers_of_change(selection, progress)? {
                // Labels that all the rows have cannot be drivers, and yet they say where it happened.
                found if found.is_empty() => ("What its rows have in common:", shared),
                found => ("It is widely spread, and largest for:", found),
            };
            if !found.is_empty() {
                summary.replace_range(verdict.., lead);
                drivers = found;
            }
        }
        Ok(Explanation {
            summary,
            drivers,
            notes: why.notes.into_iter().chain(counted.notes.iter().cloned()).collect(),
        })
    }
}

/// The labels that every selected row has, and that most of the log's rows lack.
fn shared_labels(table: &Table, sides: &Sides) -> Vec<Finding> {
    let rows = &sides.rows[1].rows;
    let finding = |(place, column): (usize, &Column)| {
        (column.may_drive && !sides.picks.iter().any(|pick| pick.narrows(column.name))).then_some(())?;
        let id = column.ids[*rows.get(FEWEST_ALIKE - 1)? as usize];
        rows.iter().all(|&row| column.ids[row as usize] == id).then_some(())?;
        let share = column.ids.iter().filter(|&&other| other == id).count() as f64 / column.ids.len() as f64;
        let label = label(table, (place, id));
        let summary = format!(
            "All are {} ({}), which has {} of the log's rows.",
            name(&label.label),
            name(&label.mode),
            text::percent(share)
        );
        (share < 0.5).then(|| Finding { picks: vec![Pick::label(&label.mode, &label.label)], summary })
    };
    table.columns.iter().enumerate().filter_map(finding).take(MOST_STANDOUTS).collect()
}
