//! Two parts of a log side by side: their rates, their rhythms, and what differs most.

use crate::counts::{Amounts, Comparison, Label, LabelFilter, Side, Standout, Table};
use crate::error::Result;
use crate::events::{Clock, EventLog, Selection};
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, MONDAY, WEEK};

const MOST_DIFFERENCES: usize = 30;
/// With fewer events a side's rate and shares say nothing.
const LEAST_EVENTS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Days {
    All,
    Weekdays,
    Weekends,
}

impl Days {
    /// These days of a span.
    fn spans(self, [start, end]: [f64; 2]) -> Vec<[f64; 2]> {
        let days = match self {
            Self::All => return vec![[start, end]],
            Self::Weekdays => [0.0, 5.0],
            Self::Weekends => [5.0, 7.0],
        };
        let [first, last] = [start, end].map(|time| ((time - MONDAY) / WEEK).floor() as i64);
        let in_week = |week: i64| days.map(|day| (MONDAY + week as f64 * WEEK + day * DAY).clamp(start, end));
        (first..=last).map(in_week).filter(|span| span[0] < span[1]).collect()
    }
}

/// Some entries, over some days of a span.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Part {
    pub selection: Selection,
    pub span: [f64; 2],
    pub days: Days,
}

/// What one part holds.
#[derive(Debug)]
pub(crate) struct Tally {
    pub events: usize,
    /// Events per day, or per unit where time has none.
    pub rate: f64,
    /// The events in each hour of the day. Empty if the log does not tell the hour.
    pub hours: Vec<usize>,
}

/// A label whose share of the events clearly differs.
#[derive(Debug)]
pub(crate) struct Difference {
    pub label: Label,
    pub shares: [f64; 2],
}

#[derive(Debug)]
pub(crate) struct Contrast {
    pub sides: [Tally; 2],
    /// The second rate over the first, with the ends of its 90% range.
    pub ratio: Option<[f64; 3]>,
    /// The clearest first.
    pub differences: Vec<Difference>,
}

impl Tally {
    fn new(table: &Table, side: &Side) -> Self {
        let knows_hours = table.clock == Clock::Calendar && table.resolution <= HOUR;
        let mut hours = vec![0.0; if knows_hours { 24 } else { 0 }];
        for &row in side.rows.iter().filter(|_| knows_hours) {
            hours[(table.time(row) / HOUR).floor().rem_euclid(24.0) as usize] += table.events(&[row]);
        }
        let unit = if table.clock == Clock::Unitless { 1.0 } else { DAY };
        let events = table.events(&side.rows);
        Self {
            events: events.round() as usize,
            rate: events * unit / side.time(table).max(f64::MIN_POSITIVE),
            hours: hours.into_iter().map(|events| events.round() as usize).collect(),
        }
    }

    /// The three hours of the day with the most events start at this one.
    pub fn busiest_hours(&self) -> Option<usize> {
        let events = |from: &usize| (0..3).map(|hour| self.hours[(from + hour) % 24]).sum::<usize>();
        (0..self.hours.len()).max_by_key(events).filter(|_| self.events >= 10 * LEAST_EVENTS)
    }
}

impl Contrast {
    pub fn new(log: &EventLog, parts: &[Part; 2], progress: &Progress) -> Result<Self> {
        let mut table = Table::of_all_columns(log);
        let filters = parts.each_ref().map(|part| LabelFilter::of(log, &part.selection));
        filters[0].set_against(&filters[1], &mut table);
        progress.check()?;
        let spans = |side: usize| parts[side].days.spans(table.clipped(parts[side].span));
        let rows = [0, 1].map(|side| Side::new(&table, &filters[side].rows(&table), &spans(side)));
        let sides = rows.each_ref().map(|side| Tally::new(&table, side));
        if sides.iter().any(|side| side.events < LEAST_EVENTS) {
            return Ok(Self { sides, ratio: None, differences: Vec::new() });
        }
        progress.check()?;
        let events = Amounts::events(&table);
        let comparison = Comparison::new(&table, &events, rows.each_ref());
        let (ratio, reach) = (sides[1].rate / sides[0].rate, comparison.reach());
        let difference =
            |Standout { term, shares, .. }| Difference { label: crate::counts::changes::label(&table, term), shares };
        let differences = comparison.standouts().into_iter().take(MOST_DIFFERENCES).map(difference).collect();
        Ok(Self { sides, ratio: Some([ratio, ratio / reach, ratio * reach]), differences })
    }

    /// The rates in a sentence, which calls the sides A and B.
    pub fn summary(&self) -> String {
        let Some([ratio, low, high]) = self.ratio else {
            return format!("A side with under {LEAST_EVENTS} events is too small to compare.");
        };
        let change = |ratio: f64| match ratio {
            2.0.. => format!("{} times as high", text::significant(ratio, 2)),
            1.0.. => format!("{} higher", text::percent(ratio - 1.0)),
            _ => format!("{} lower", text::percent(1.0 - ratio)),
        };
        let range = format!("90% range: {} to {}", change(low), change(high));
        match low <= 1.0 && 1.0 <= high {
            true => format!("The rates do not clearly differ ({range})."),
            false => format!("The rate of B is {} ({range}).", change(ratio)),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::events::{LabelColumn, Recorded};
    use crate::math::random::Seed;

    /// Twenty weeks of bursts of up to seven events of one kind. Weekends get `extra` more of kind 0 a day.
    fn log(seed: u64, extra: usize) -> EventLog {
        let mut rng = Seed::new(seed).rng();
        let mut rows = vec![(MONDAY, 0)];
        for _ in 0..2800 {
            let time = MONDAY + rng.random_range(0.0..140.0) * DAY;
            let kind = rng.random_range(0..12);
            rows.extend((0..rng.random_range(1..8)).map(|i| (time + f64::from(i), kind)));
        }
        for day in (0..140).filter(|day| day % 7 >= 5) {
            rows.extend((0..extra).map(|i| (MONDAY + f64::from(day) * DAY + 20.0 * HOUR + 400.0 * i as f64, 0)));
        }
        let (times, ids): (Vec<f64>, _) = rows.into_iter().unzip();
        let column = LabelColumn { name: "kind".into(), labels: (0..12).map(|i| i.to_string()).collect(), ids };
        let lines = vec![2; times.len()];
        EventLog::new(Recorded { clock: Clock::Calendar, times, lines, columns: vec![column], resolution: None })
            .unwrap()
    }

    fn week(log: &EventLog) -> Contrast {
        let part = |days| Part { selection: Selection::all(1), span: log.period_of_rows(), days };
        Contrast::new(log, &[Days::Weekdays, Days::Weekends].map(part), &Progress::new()).unwrap()
    }

    #[test]
    fn bursts_do_not_pass_for_differences() {
        let all: Vec<_> = (0..100).map(|seed| week(&log(seed, 0))).collect();
        let alarms = all.iter().filter(|found| !found.differences.is_empty()).count();
        let held = all.iter().filter(|found| found.ratio.is_some_and(|[_, low, high]| low < 1.0 && 1.0 < high)).count();
        assert!(alarms <= 10 && (82..=98).contains(&held), "{alarms} alarms, {held} ranges held");
    }

    #[test]
    fn a_planted_difference_is_found_with_its_size_and_hours() {
        let log = log(0, 24);
        let found = week(&log);
        let [_, low, high] = found.ratio.unwrap();
        assert!((low..high).contains(&(104.0 / 80.0)), "{low} to {high}");
        assert_eq!(found.differences[0].label.label, "0");
        assert_eq!(found.sides[1].busiest_hours(), Some(20));
        assert_eq!(found.sides[0].events + found.sides[1].events, log.event_count());
    }
}
