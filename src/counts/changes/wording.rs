//! Changes and alerts in plain sentences.

use super::{Change, ChangeKind, Happening, Member};
use crate::counts::drivers::Pair;
use crate::counts::grid::round_down;
use crate::counts::measure::{Amounts, Measure, Sum};
use crate::counts::table::{Span, Table, Terms, length};
use crate::events::Clock;
use crate::text::{self, DAY, HOUR, MINUTE, WEEK};

/// Enough for a message's template, which may differ from another only at its end.
const LONGEST_LABEL: usize = 120;
/// More members than this are counted, and only the first are named.
const MOST_NAMED: usize = 3;

/// `a`, `a and b`, `a, b and c`
pub(crate) fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub(crate) fn name(label: &str) -> String {
    if label.is_empty() { "(blank)".into() } else { text::shortened(label, LONGEST_LABEL) }
}

/// A label such as `Acme Inc.` brings its own full stop.
pub(crate) fn ended(sentence: String) -> String {
    if sentence.ends_with('.') { sentence } else { sentence + "." }
}

/// `North (site)`, `North (from and to)`, `North × Refund and South × Refund`, or `6 labels of site (A, B, C and 3 more)`
pub(crate) fn subject(members: &[Member]) -> String {
    let mut names: Vec<String> = Vec::new();
    let mut columns: Vec<String> = Vec::new();
    for Member { labels, .. } in members {
        let joint = |part: fn(&super::Label) -> &str| {
            labels.iter().map(|label| name(part(label))).collect::<Vec<_>>().join(" × ")
        };
        for (list, item) in [(&mut names, joint(|label| &label.label)), (&mut columns, joint(|label| &label.mode))] {
            list.extend(Some(item).filter(|item| !list.contains(item)));
        }
    }
    let more = names.len().saturating_sub(MOST_NAMED);
    if more > 1 {
        names.truncate(MOST_NAMED);
        names.push(format!("{} others", text::count(more)));
    }
    format!("{} ({})", listed(&names), listed(&columns))
}

/// The words of one measure in one log.
pub(crate) struct Words<'a> {
    pub table: &'a Table<'a>,
    pub amounts: &'a Amounts<'a>,
}

impl Words<'_> {
    /// `Events`, `The mean of delay`
    pub fn noun(&self) -> String {
        match &self.amounts.measure {
            Measure::Events => "Events".into(),
            Measure::Sum(column) => format!("The sum of {}", name(column)),
            Measure::Mean(column) => format!("The mean of {}", name(column)),
            Measure::Share(test) => format!("The share with {}", name(test)),
            Measure::Ratio(over, under) => format!("The ratio of {} to {}", name(over), name(under)),
        }
    }

    /// A count, a sum, a mean or a share.
    pub fn number(&self, value: f64) -> String {
        match self.amounts.measure {
            Measure::Share(_) if value < 0.095 => format!("{}%", text::significant(100.0 * value, 2)),
            Measure::Share(_) => text::percent(value),
            Measure::Events => text::significant(value, 2),
            _ => text::number(value),
        }
    }

    /// `35 a day`, `none`, or the level of a measure that is not over time.
    pub fn value(&self, sum: Sum) -> String {
        let span = length(self.table.period);
        let (unit, per) = match self.table.clock {
            _ if !self.amounts.is_over_time() => return self.number(sum.value()),
            _ if sum.amount == 0.0 => return "none".into(),
            Clock::Unitless => (1.0, "per unit"),
            _ if span < 2.0 * HOUR => (MINUTE, "a minute"),
            _ if span < 2.0 * DAY => (HOUR, "an hour"),
            _ => (DAY, "a day"),
        };
        format!("{} {per}", self.number(sum.value() * unit))
    }

    /// `887 events`, or what else a span holds.
    pub fn total(&self, sum: Sum) -> String {
        match self.amounts.measure {
            Measure::Events if sum.amount == 0.0 => "no events".into(),
            Measure::Events if sum.amount.fract() == 0.0 => text::counted(sum.amount as usize, "event"),
            Measure::Events => format!("{} events", text::number(sum.amount)),
            Measure::Sum(_) => self.number(sum.amount),
            _ => self.number(sum.value()),
        }
    }

    /// The coarsest precision that writes all of these times.
    fn precision(&self, times: &[f64]) -> f64 {
        let is_round = |unit: &f64| times.iter().all(|&time| (time - round_down(self.table, time, *unit)).abs() < 1e-4);
        let is_edge = |time: &f64| self.table.period.contains(time);
        let round = [DAY, MINUTE, 1.0].into_iter().find(is_round).unwrap_or(if times.iter().any(is_edge) {
            MINUTE
        } else {
            0.0
        });
        round.max(self.table.resolution)
    }

    /// `on 3 March 2024`, `on 3 March 2024 at 14:00`
    pub fn moment(&self, time: f64) -> String {
        let written = self.table.clock.moment(time, self.precision(&[time]));
        format!(
            "{} {}",
            if self.table.clock == Clock::Calendar { "on" } else { "at" },
            written.replacen(", ", " at ", 1)
        )
    }

    /// `on 3 March 2024 from 14:00 to 17:00`, `from 3 to 9 March 2024`
    pub fn during(&self, [start, end]: Span) -> String {
        let clock = self.table.clock;
        // The log's own ends are not round, and a span of days is not told to the minute for their sake.
        let inner: Vec<f64> = [start, end]
            .into_iter()
            .filter(|time| end - start < 2.0 * DAY || !self.table.period.contains(time))
            .collect();
        let precision = match end - start {
            length if length >= 2.0 * WEEK => DAY,
            // To the minute, its two ends would be one.
            length if length < MINUTE => self.precision(&inner).min(length).max(self.table.resolution),
            _ => self.precision(&inner),
        };
        // A span that ends at midnight does not hold the day that starts then.
        let last = if clock == Clock::Calendar && precision >= DAY { end - 1.0 } else { end };
        let [from, to] = [start, last].map(|time| clock.moment(time, precision));
        match (from.split_once(", "), to.split_once(", ")) {
            _ if from == to => self.moment(start),
            (Some((day, from)), Some((other, to))) if day == other => format!("on {day} from {from} to {to}"),
            (Some((day, from)), Some((_, "00:00"))) if end - start <= DAY => {
                format!("on {day} from {from} to midnight")
            }
            (Some(_), _) => format!("from {} to {}", from.replacen(", ", " at ", 1), to.replacen(", ", " at ", 1)),
            (None, _) if clock != Clock::Calendar => format!("from {from} to {to}"),
            (None, _) => {
                let [mut first, last]: [Vec<&str>; 2] = [&from, &to].map(|date| date.split(' ').collect());
                while first.len() > 1 && first.last() == last.get(first.len() - 1) {
                    first.pop();
                }
                format!("from {} to {to}", first.join(" "))
            }
        }
    }

    /// `the 35 days`
    fn the(&self, span: Span) -> String {
        let length = length(span);
        match self.table.clock.duration(length) {
            _ if self.table.clock != Clock::Unitless && length > 100.0 * DAY => {
                format!("the {}", text::counted((length / DAY).round() as usize, "day"))
            }
            words => format!("the {}", words.strip_prefix("1 ").filter(|unit| unit.len() > 2).unwrap_or(&words)),
        }
    }

    /// What an episode is set against: `an average of 350 at that time in 8 nearby weeks`.
    pub fn usual(&self, sum: Sum, span: Span, compared: &[Span]) -> String {
        let value = match self.amounts.is_over_time() {
            true if sum.amount == 0.0 => "none".into(),
            true => self.number(sum.value() * self.table.observed(span)),
            false => self.number(sum.value()),
        };
        let is_earlier = compared.iter().all(|other| other[0] < span[0]);
        let distance = compared.iter().map(|other| (other[0] - span[0]).abs()).fold(f64::INFINITY, f64::min);
        let is_turns = compared.iter().all(|&other| (length(other) - length(span)).abs() < 1e-6)
            && (distance > 1.001 * length(span) || compared.len() > 2);
        if is_turns {
            let turn = [(WEEK, "week"), (DAY, "day"), (HOUR, "hour")].into_iter().find(|turn| distance > 0.9 * turn.0);
            let turns =
                format!("{} {}", if is_earlier { "earlier" } else { "nearby" }, turn.map_or("turn", |turn| turn.1));
            let average = if sum.amount == 0.0 || !self.amounts.is_over_time() || compared.len() == 1 {
                ""
            } else {
                "an average of "
            };
            return format!("{average}{value} at that time in {}", text::counted(compared.len(), &turns));
        }
        let side =
            |other: &Span| format!("{} {}", self.the(*other), if other[0] < span[0] { "before" } else { "after" });
        let sides = match compared {
            [before, after] if self.the(*before) == self.the(*after) => {
                format!("{} before and after", self.the(*before))
            }
            _ => listed(&compared.iter().map(side).collect::<Vec<_>>()),
        };
        format!(
            "{value} {} {sides}",
            if self.amounts.is_over_time() && sum.amount != 0.0 { "at the rate of" } else { "in" }
        )
    }

    /// `change` has all but its summary.
    pub(super) fn of_change(&self, change: &Change, happening: &Happening) -> String {
        let finding = &happening.finding;
        let pair = |members: &[Terms]| finding.pair(self.table, self.amounts, &self.table.rows_of_any(members));
        let Pair([before, after]) = pair(&finding.members);
        let who = match (&change.members[..], &self.amounts.measure) {
            ([], Measure::Events) => "The whole log".into(),
            ([], _) => self.noun(),
            (members, Measure::Events) => subject(members),
            (members, _) => format!("{} for {}", self.noun(), subject(members)),
        };
        let moved = if finding.rises { "rose" } else { "fell" };
        let [from, to] = [before, after].map(|sum| self.value(sum));
        let [earlier, later] = [finding.compared[0], finding.counted[0]].map(|span| self.the(span));
        let when = self.moment(finding.span[0]);
        let usual = || self.usual(before, finding.span, &finding.compared);
        let mut sentence = match finding.kind {
            ChangeKind::Gap => {
                let lasting = self.table.clock.duration(length(finding.span));
                format!("Nothing was recorded for {lasting}, {}, against {}", self.during(finding.span), usual())
            }
            _ if finding.counted[0] == finding.span => {
                format!("{who} {moved} {}: {}, against {}", self.during(finding.span), self.total(after), usual())
            }
            ChangeKind::Drift => {
                let [first, last] = [finding.compared[0], finding.counted[0]].map(|span| self.during(span));
                format!("{who} {moved} steadily {}: {from} {first}, and {to} {last}", self.during(finding.span))
            }
            ChangeKind::Start => {
                format!("{who} started {when}: {to} in {later} after, and {} before", self.total(before))
            }
            ChangeKind::Stop => {
                format!("{who} stopped {when}: {from} in {earlier} before, and {} in {later} since", self.total(after))
            }
            ChangeKind::Rename => {
                let leaving = happening.leaving;
                let [old, new] = [&change.members[..leaving], &change.members[leaving..]].map(subject);
                let [Pair(first), Pair(second)] = [&finding.members[..leaving], &finding.members[leaving..]].map(pair);
                let [first, second] = [first[0], second[1]].map(|sum| self.value(sum));
                let hint = if change.rename.is_some() { ". It may be a new name" } else { "" };
                format!(
                    "{old} gave way to {new} {when}: the first had {first} in {earlier} before, and the second {second} in {later} after{hint}"
                )
            }
            _ => format!("{who} {moved} {when}, from {from} in {earlier} before to {to} in {later} after"),
        };
        if !change.drivers.is_empty() {
            sentence +=
                &format!(". It was led by {}", subject(&change.drivers[..change.drivers.len().min(MOST_NAMED)]));
        }
        ended(sentence)
    }
}
