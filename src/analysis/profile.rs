//! What sets some entities apart, counted from the events themselves with no model.

use super::clusters::Clusters;
use crate::counts::changes::label;
use crate::counts::why::{Question, usual_for};
use crate::counts::{Amounts, Comparison, Label, LabelFilter, Side, Standout, Table, Why};
use crate::error::Result;
use crate::events::{Clock, EventLog, Selection};
use crate::math::stats::poisson_surprise;
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR};

const PARTNERS_PER_MODE: usize = 5;
const TREND_BINS: usize = 24;
/// A difference is told only if it rests on this many events, is this large, and is beyond chance.
const LEAST_EVENTS: usize = 10;
const LEAST_LIFT: f64 = 1.15;
const LEAST_SURPRISE: f64 = 3.0;

/// A count, beside what it would be if the entities were like the whole log.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Excess {
    pub observed: usize,
    pub expected: f64,
}

impl Excess {
    pub fn lift(self) -> f64 {
        self.observed as f64 / self.expected.max(f64::MIN_POSITIVE)
    }

    /// The lift's log₂, drawn towards 0 where the events are few.
    pub fn cautious_log_lift(self) -> f64 {
        let prior = LEAST_EVENTS as f64;
        ((self.observed as f64 + prior) / (self.expected + prior)).log2()
    }

    fn surprise(self) -> f64 {
        poisson_surprise(self.observed as f64, self.expected)
    }

    /// The bar rises with the number of `candidates`, since the best of many stands out by chance.
    fn stands_out(self, candidates: usize) -> bool {
        let bar = (LEAST_SURPRISE.powi(2) + 2.0 * (candidates as f64).ln()).sqrt();
        self.observed >= LEAST_EVENTS && self.lift() >= LEAST_LIFT && self.surprise() >= bar
    }

    fn sum(parts: impl Iterator<Item = Self>) -> Self {
        parts
            .fold(Self::default(), |a, b| Self { observed: a.observed + b.observed, expected: a.expected + b.expected })
    }
}

/// An entity of another mode that is met more than usual.
#[derive(Debug, Clone)]
pub(crate) struct Partner {
    pub mode: usize,
    pub entity: u32,
    pub events: Excess,
}

#[derive(Debug, Clone)]
pub(crate) struct Profile {
    pub events: usize,
    /// By mode in the user's order, the clearest first.
    pub partners: Vec<Partner>,
    /// Monday to Sunday, by hour. One column if the log has only dates; empty without a calendar.
    pub week: Vec<Vec<Excess>>,
    /// Equal stretches of the period, each with its middle.
    pub trend: Vec<(f64, Excess)>,
    /// The entities' part of all events.
    pub share: f64,
}

impl Profile {
    pub fn new(log: &EventLog, mode: usize, members: &[u32], progress: &Progress) -> Result<Self> {
        let mut is_member = vec![false; log.modes[mode].labels.len()];
        members.iter().for_each(|&entity| is_member[entity as usize] = true);
        // For each stretch of time: the others' events, then the members'.
        let mut hours = [[0usize; 2]; 168];
        let mut stretches = [[0usize; 2]; TREND_BINS];
        let start = log.start();
        let stretch = (log.end() - log.start()) / TREND_BINS as f64;
        for (event, &time) in log.times.iter().enumerate() {
            if event % 65_536 == 0 {
                progress.report(event as f64 / log.times.len() as f64)?;
            }
            let entities = log.entities(event);
            let ours = usize::from(is_member[entities[mode] as usize]);
            hours[(((time - text::MONDAY) / HOUR).floor() as i64).rem_euclid(168) as usize][ours] += 1;
            stretches[(((time - start) / stretch) as usize).min(TREND_BINS - 1)][ours] += 1;
        }
        let events: usize = stretches.iter().map(|counts| counts[1]).sum();
        let share = events as f64 / log.event_count() as f64;
        let excess = |&[others, ours]: &[usize; 2]| Excess { observed: ours, expected: share * (others + ours) as f64 };

        let mut table = Table::of_modes(log);
        table.columns[log.column_of(mode)].may_drive = false;
        let ours = LabelFilter::of(log, &Selection::all(log.modes.len()).with(mode, members)).rows(&table).into_owned();
        let mut next = ours.iter().peekable();
        let others = table.all().iter().copied().filter(|row| next.next_if_eq(&row).is_none()).collect();
        let sides = [others, ours].map(|rows| Side { rows, spans: vec![table.period] });
        let partners = partners(log, &table, &sides, |found| share * (found.amounts[0] + found.amounts[1]));
        let days = hours.chunks(24).map(|day| day.iter().map(excess));
        let week = match log.resolution {
            step if log.clock != Clock::Calendar || step > DAY => Vec::new(),
            step if step > HOUR => days.map(|day| vec![Excess::sum(day)]).collect(),
            _ => days.map(Iterator::collect).collect(),
        };
        let trend = (0..).zip(&stretches).map(|(i, counts)| (start + (f64::from(i) + 0.5) * stretch, excess(counts)));
        Ok(Self { events, partners, week, trend: trend.collect(), share })
    }

    /// The part of the week that stands out most, in a sentence.
    pub fn rhythm(&self) -> Option<String> {
        let columns = self.week.first()?.len();
        let mut candidates = Vec::new();
        for (days, name) in [(0..7, ""), (0..5, " on weekdays"), (5..7, " at weekends")] {
            let part = |hours: std::ops::Range<usize>| {
                Excess::sum(
                    self.week[days.clone()].iter().flat_map(|day| hours.clone().map(|hour| day[hour % columns])),
                )
            };
            candidates.push((part(0..columns), name.to_string()));
            for (from, length) in (0..24).flat_map(|from| [(from, 3), (from, 6)]).filter(|_| columns == 24) {
                let hours = format!("{name} from {from:02}:00 to {:02}:00", (from + length) % 24);
                candidates.push((part(from..from + length), hours));
            }
        }
        let count = candidates.len();
        let clear = candidates.into_iter().filter(|(part, _)| part.stands_out(count));
        Some(match clear.max_by(|a, b| a.0.surprise().total_cmp(&b.0.surprise())) {
            Some((part, when)) => format!("{}× usual{when} ({}).", lift(part), text::counted(part.observed, "event")),
            None => "No part of the week clearly stands out from the whole log's.".into(),
        })
    }

    /// How the share of all events changed, in a sentence.
    pub fn drift(&self) -> String {
        let halves = self.trend.split_at(TREND_BINS / 2);
        let [first, second] = [halves.0, halves.1].map(|half| Excess::sum(half.iter().map(|stretch| stretch.1)));
        let change = second.lift() / first.lift();
        let is_clear = first.surprise().hypot(second.surprise()) >= LEAST_SURPRISE && self.events >= LEAST_EVENTS;
        if !is_clear || change.max(1.0 / change) < LEAST_LIFT {
            return format!("{} of all events, with no clear trend.", text::percent(self.share));
        }
        let [before, after] = [first, second].map(|half| text::significant(100.0 * half.lift() * self.share, 2));
        let verb = if change > 1.0 { "Rose" } else { "Fell" };
        format!("{verb} from {before}% of all events in the first half of the period to {after}% in the second.")
    }
}

/// The mode and the entity of a label, if it is a mode's.
pub(crate) fn entity_of(log: &EventLog, label: &Label) -> Option<(usize, u32)> {
    let mode = log.modes.iter().position(|mode| mode.name == label.mode)?;
    Some((mode, log.modes[mode].labels.iter().position(|other| *other == label.label)? as u32))
}

/// The entities of each mode that most clearly have a larger share of the second side, beside what is `expected`.
fn partners(log: &EventLog, table: &Table, sides: &[Side; 2], expected: impl Fn(&Standout) -> f64) -> Vec<Partner> {
    let found = Comparison::new(table, &Amounts::events(table), sides.each_ref()).standouts();
    let partner = |found: &Standout| {
        let (mode, entity) = entity_of(log, &label(table, found.term))?;
        Some(Partner {
            mode,
            entity,
            events: Excess { observed: found.amounts[1].round() as usize, expected: expected(found) },
        })
    };
    let in_column = |column: usize| {
        let larger = found.iter().filter(move |found| found.term.0 == column && found.shares[1] > found.shares[0]);
        larger.filter_map(partner).filter(|partner| partner.events.lift() >= LEAST_LIFT).take(PARTNERS_PER_MODE)
    };
    (0..table.modes).flat_map(in_column).collect()
}

/// A span against what is usual for it, and the entities that make up more of it than usual.
/// `None` if the log has no other time.
pub(crate) fn standouts(log: &EventLog, span: [f64; 2], progress: &Progress) -> Result<Option<(Why, Vec<Partner>)>> {
    let table = Table::of_all_columns(log);
    let span = table.clipped(span);
    let usual = usual_for(&table, span);
    if usual.is_empty() {
        return Ok(None);
    }
    let sides = [&usual[..], &[span]].map(|spans| Side::new(&table, table.all(), spans));
    let [before, after] = sides.each_ref().map(|side| table.events(&side.rows));
    // A label that is never usual is given half an event, so that its lift is finite.
    let partners = partners(log, &table, &sides, |found| found.amounts[0].max(0.5) * after / before);
    let amounts = &Amounts::events(&table);
    let question = Question { table: &table, amounts, sides, names: Default::default(), is_usual: true };
    Ok(Some((question.answer(progress)?, partners)))
}

/// `2.1`, for "2.1× usual".
pub(crate) fn lift(excess: Excess) -> String {
    if excess.lift() < 9.95 { format!("{:.1}", excess.lift()) } else { text::significant(excess.lift(), 2) }
}

/// The events of each cluster of one mode (rows) with each cluster of another, against independence.
pub(crate) fn meetings(
    log: &EventLog,
    sides: [(usize, &Clusters); 2],
    progress: &Progress,
) -> Result<Vec<Vec<Excess>>> {
    let mut counts = vec![vec![0usize; sides[1].1.k()]; sides[0].1.k()];
    for entries in log.entry().chunks(65_536) {
        progress.check()?;
        for entities in entries.iter().map(|&entry| log.entries().get(entry)) {
            if let [Some(&row), Some(&column)] =
                sides.map(|(mode, clusters)| clusters.of_entity.get(entities[mode] as usize))
            {
                counts[usize::from(row)][usize::from(column)] += 1;
            }
        }
    }
    let total = counts.iter().flatten().sum::<usize>().max(1) as f64;
    let of_column = |column: usize| counts.iter().map(|row| row[column]).sum::<usize>() as f64;
    let against_chance = |row: &Vec<usize>| {
        let share = row.iter().sum::<usize>() as f64 / total;
        row.iter()
            .enumerate()
            .map(|(column, &observed)| Excess { observed, expected: share * of_column(column) })
            .collect()
    };
    Ok(counts.iter().map(against_chance).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::{LabelColumn, Recorded};

    #[test]
    fn a_planted_habit_is_found_and_three_events_prove_nothing() {
        let monday = Clock::Calendar.parse("2024-01-01").unwrap();
        let mut rows: Vec<(f64, u32, u32)> = (0..168 * 8).map(|hour| (f64::from(hour), 0, hour % 2)).collect();
        let late_weekends =
            (4..8).flat_map(|week| (5..7).flat_map(move |day| (20..23).map(move |h| week * 168 + day * 24 + h)));
        rows.extend(late_weekends.flat_map(|hour| [(f64::from(hour), 1, 1); 2]));
        rows.extend([(5.0, 1, 2); 3]);
        let column =
            |name: &str, ids| LabelColumn { name: name.into(), labels: ["p", "q", "r"].map(Into::into).into(), ids };
        let columns =
            vec![column("a", rows.iter().map(|r| r.1).collect()), column("b", rows.iter().map(|r| r.2).collect())];
        let (times, lines) = rows.iter().map(|row| monday + row.0 * HOUR).zip(2..).unzip();
        let log = EventLog::new(Recorded { clock: Clock::Calendar, times, lines, columns, resolution: None }).unwrap();

        let profile = Profile::new(&log, 0, &[1], &Progress::default()).unwrap();
        let partners: Vec<_> =
            profile.partners.iter().map(|p| (&*log.modes[1].labels[p.entity as usize], p.events.observed)).collect();
        assert_eq!(partners, [("q", 48)]);
        assert_eq!(profile.week[5][20].observed, 8);
        assert!(profile.rhythm().unwrap().ends_with("at weekends from 20:00 to 23:00 (48 events)."));
        assert!(profile.drift().starts_with("Rose"));
        let saturday_night = [20.0, 23.0].map(|hour| monday + (4.0 * 168.0 + 120.0 + hour) * HOUR);
        let (why, _) =
            standouts(&log, [saturday_night[0], saturday_night[1] + DAY], &Progress::default()).unwrap().unwrap();
        assert_eq!(why.after_total, Some(27.0 + 12.0));
        let everyone = Profile::new(&log, 0, &[0, 1], &Progress::default()).unwrap();
        assert!(everyone.partners.is_empty() && everyone.drift().contains("no clear trend"));
    }
}
