//! Two parts of a log side by side: their rates, their rhythms, and what differs most.
//!
//! All is counted from the events. Events come in bursts, so the errors are those between whole
//! days, and never less than chance alone would give.

use super::timeline::whole_period;
use crate::error::Result;
use crate::events::{Clock, EventLog, Selection};
use crate::math::stats::surprise_exceeded;
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, MONDAY};

const MOST_DIFFERENCES: usize = 30;
/// The chance that two parts which are alike show any entity as different.
const FALSE_ALARMS: f64 = 0.05;
const LEAST_RATIO: f64 = 1.15;
/// With fewer events a side's rate and shares say nothing.
const LEAST_EVENTS: usize = 10;
/// A span too short for so many days is cut into this many equal blocks.
const LEAST_BLOCKS: f64 = 14.0;
const MOST_BLOCKS: f64 = 4000.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Days {
    All,
    Weekdays,
    Weekends,
}

impl Days {
    fn include(self, time: f64) -> bool {
        let is_weekend = ((time - MONDAY) / DAY).floor().rem_euclid(7.0) >= 5.0;
        self == Self::All || is_weekend == (self == Self::Weekends)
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
    /// The events and the observed length of each block.
    blocks: Vec<(f64, f64)>,
    /// By mode and entity.
    sums: Vec<Vec<Sums>>,
}

/// Over the blocks: an entity's events, their squares, and their products with all events.
#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    events: f64,
    squares: f64,
    products: f64,
}

/// An entity whose share of the events clearly differs.
#[derive(Debug)]
pub(crate) struct Difference {
    pub mode: usize,
    pub entity: u32,
    pub shares: [f64; 2],
    score: f64,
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
    fn new(log: &EventLog, part: &Part, progress: &Progress) -> Result<Self> {
        let [first, last] = whole_period(log);
        let [start, end] = part.span.map(|time| time.clamp(first, last));
        let width = block_width(log, part.days, end - start);
        let knows_hours = log.clock == Clock::Calendar && log.resolution <= HOUR;
        let mut tally = Self {
            events: 0,
            rate: 0.0,
            hours: vec![0; if knows_hours { 24 } else { 0 }],
            blocks: Vec::new(),
            sums: log.modes.iter().map(|mode| vec![Sums::default(); mode.labels.len()]).collect(),
        };
        let origin = if width % DAY == 0.0 { (start / DAY).floor() * DAY } else { start };
        for block in 0..((end - origin) / width).ceil() as usize {
            progress.check()?;
            let span = [block, block + 1].map(|edge| (origin + edge as f64 * width).clamp(start, end));
            let observed = log.context.observed_length(span);
            if observed > 0.0 && part.days.include(span[0]) {
                tally.add_block(log, &part.selection, span, observed);
            }
        }
        let unit = if log.clock == Clock::Unitless { 1.0 } else { DAY };
        tally.rate = tally.events as f64 * unit / tally.observed().max(f64::MIN_POSITIVE);
        Ok(tally)
    }

    fn add_block(&mut self, log: &EventLog, selection: &Selection, span: [f64; 2], observed: f64) {
        let [from, to] = span.map(|edge| log.times.partition_point(|&time| time < edge));
        let events: Vec<usize> = (from..to).filter(|&event| selection.contains(log.entities(event))).collect();
        for &event in &events {
            let hour = (log.times[event] / HOUR).floor().rem_euclid(24.0) as usize;
            self.hours.get_mut(hour).into_iter().for_each(|count| *count += 1);
        }
        for (mode, sums) in self.sums.iter_mut().enumerate() {
            let mut entities: Vec<u32> = events.iter().map(|&event| log.entities(event)[mode]).collect();
            entities.sort_unstable();
            for run in entities.chunk_by(|a, b| a == b) {
                let count = run.len() as f64;
                let sums = &mut sums[run[0] as usize];
                sums.events += count;
                sums.squares += count * count;
                sums.products += count * events.len() as f64;
            }
        }
        self.events += events.len();
        self.blocks.push((events.len() as f64, observed));
    }

    fn observed(&self) -> f64 {
        self.blocks.iter().map(|block| block.1).sum()
    }

    /// Few blocks understate their own scatter.
    fn correction(&self) -> f64 {
        let blocks = self.blocks.len() as f64;
        blocks / (blocks - 3.0).max(1.0)
    }

    fn variance_of_log_rate(&self) -> f64 {
        let events = self.events as f64;
        let rate = events / self.observed();
        let scatter: f64 = self.blocks.iter().map(|(count, length)| (count - rate * length).powi(2)).sum();
        (self.correction() * scatter).max(events) / (events * events)
    }

    /// The three hours of the day with the most events start at this one.
    pub fn busiest_hours(&self) -> Option<usize> {
        let events = |from: &usize| (0..3).map(|hour| self.hours[(from + hour) % 24]).sum::<usize>();
        (0..self.hours.len()).max_by_key(events).filter(|_| self.events >= 10 * LEAST_EVENTS)
    }
}

fn block_width(log: &EventLog, days: Days, length: f64) -> f64 {
    match log.clock == Clock::Calendar {
        true if days != Days::All => DAY,
        true if length >= LEAST_BLOCKS * DAY => DAY * (length / DAY / MOST_BLOCKS).ceil(),
        _ => (length / LEAST_BLOCKS).max(log.resolution).max(f64::MIN_POSITIVE),
    }
}

impl Contrast {
    pub fn new(log: &EventLog, parts: &[Part; 2], progress: &Progress) -> Result<Self> {
        let sides = [Tally::new(log, &parts[0], progress)?, Tally::new(log, &parts[1], progress)?];
        if sides.iter().any(|side| side.events < LEAST_EVENTS) {
            return Ok(Self { sides, ratio: None, differences: Vec::new() });
        }
        let ratio = sides[1].rate / sides[0].rate;
        let error = sides.iter().map(Tally::variance_of_log_rate).sum::<f64>().sqrt();
        let reach = (surprise_exceeded(0.05) * error).exp();
        // Where the selections differ, the entities differ by choice.
        let members = |side: usize, mode: usize| parts[side].selection.members(mode, log.modes[mode].labels.len());
        let modes = (0..log.modes.len()).filter(|&mode| members(0, mode) == members(1, mode));
        let mut differences = differences(&sides, modes);
        differences.sort_by(|a, b| b.score.total_cmp(&a.score));
        differences.truncate(MOST_DIFFERENCES);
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

fn differences(sides: &[Tally; 2], modes: impl Iterator<Item = usize>) -> Vec<Difference> {
    let totals = sides.each_ref().map(|side| side.events as f64);
    let squares = sides.each_ref().map(|side| side.blocks.iter().map(|block| block.0 * block.0).sum::<f64>());
    let mut tried = Vec::new();
    for mode in modes {
        for (entity, pair) in (0..).zip(sides[0].sums[mode].iter().zip(&sides[1].sums[mode])) {
            let sums = <[&Sums; 2]>::from(pair);
            let together = sums[0].events + sums[1].events;
            let pooled = together / (totals[0] + totals[1]);
            if together < LEAST_EVENTS as f64 || pooled == 1.0 {
                continue;
            }
            let shares = [0, 1].map(|side| sums[side].events / totals[side]);
            let variance = |side: usize| {
                let share = shares[side];
                let scatter = sums[side].squares - 2.0 * share * sums[side].products + share * share * squares[side];
                (sides[side].correction() * scatter).max(totals[side] * pooled * (1.0 - pooled)) / totals[side].powi(2)
            };
            let score = (shares[0] - shares[1]).abs() / (variance(0) + variance(1)).sqrt();
            tried.push(Difference { mode, entity, shares, score });
        }
    }
    let bar = surprise_exceeded(FALSE_ALARMS / 2.0 / tried.len().max(1) as f64);
    let is_large = |[a, b]: [f64; 2]| a.max(b) >= LEAST_RATIO * a.min(b);
    tried.retain(|difference| difference.score >= bar && is_large(difference.shares));
    tried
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
        let part = |days| Part { selection: Selection::all(1), span: whole_period(log), days };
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
        assert_eq!(log.modes[0].labels[found.differences[0].entity as usize], "0");
        assert_eq!(found.sides[1].busiest_hours(), Some(20));
        assert_eq!(found.sides[0].events + found.sides[1].events, log.event_count());
    }
}
