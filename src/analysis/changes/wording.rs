//! Changes and effects in plain sentences.

use super::{Change, ChangeKind, Effect, Label};
use crate::events::{Clock, EventLog};
use crate::model::Cause;
use crate::text::{self, DAY, HOUR, MINUTE};

const LONGEST_LABEL: usize = 40;
/// More entities than this are counted, and not named.
const MOST_NAMED: usize = 3;

/// `a`, `a and b`, `a, b and c`
pub(crate) fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

fn names(labels: &[Label]) -> Vec<String> {
    labels.iter().map(|label| text::shortened(&label.label, LONGEST_LABEL)).collect()
}

/// `6 stations`, or `6 of "from"` where the column's name is no plain noun.
fn counted(count: usize, mode: &str) -> String {
    let is_word = mode.len() > 2 && mode.bytes().all(|letter| letter.is_ascii_alphabetic()) && mode != "from";
    match mode.to_lowercase() {
        noun if is_word && count == 1 => format!("1 {noun}"),
        noun if is_word && !noun.ends_with(['s', 'x', 'h']) && !noun.ends_with("ey") => text::counted(count, &noun),
        _ => format!("{count} of \"{mode}\""),
    }
}

/// Who changed, and whether that takes a plural verb.
fn subject(change: &Change) -> (String, bool) {
    let entities = &change.entities;
    match entities.len() {
        0 => ("The whole log".into(), false),
        _ if change.is_entry => (names(entities).join(" × "), false),
        1 => (format!("{} ({})", names(entities)[0], entities[0].mode), false),
        2..=MOST_NAMED => (listed(&names(entities)), true),
        _ => {
            let mut modes: Vec<(usize, &str)> = Vec::new();
            for label in entities {
                match modes.iter_mut().find(|mode| mode.1 == label.mode) {
                    Some(mode) => mode.0 += 1,
                    None => modes.push((1, &label.mode)),
                }
            }
            modes.sort_by_key(|mode| std::cmp::Reverse(mode.0));
            (listed(&modes.into_iter().map(|(count, mode)| counted(count, mode)).collect::<Vec<_>>()), true)
        }
    }
}

/// `2.3 a day to none`
fn rates(change: &Change, log: &EventLog) -> String {
    let span = log.end() - log.start();
    let (unit, name) = match log.clock {
        Clock::Unitless => (DAY, "per unit"),
        _ if span < 2.0 * HOUR => (MINUTE, "a minute"),
        _ if span < 2.0 * DAY => (HOUR, "an hour"),
        _ => (DAY, "a day"),
    };
    let [before, after] =
        [change.before_per_day, change.after_per_day].map(|rate| text::significant(rate * unit / DAY, 2));
    match (change.before_per_day > 0.0, change.after_per_day > 0.0) {
        (true, true) => format!("{before} a day to {after}").replace("a day", name),
        (true, false) => format!("{before} {name} to none"),
        (false, _) => format!("none to {after} {name}"),
    }
}

/// A moment of a log, no finer than a `length` calls for.
fn moment(log: &EventLog, time: f64, length: f64) -> String {
    let precision = [DAY, MINUTE, 1.0].into_iter().find(|&step| length >= 3.0 * step).unwrap_or(0.0);
    log.clock.moment(time, precision.max(log.resolution))
}

pub(crate) fn of_change(change: &Change, log: &EventLog) -> String {
    let (subject, is_plural) = subject(change);
    let verb = |stem: &str| format!("{subject} {stem}{}", if is_plural { "" } else { "s" });
    let moves = verb(if change.after_per_day > change.before_per_day { "rise" } else { "fall" });
    let start = change.start.seconds();
    let length = change.end.map_or((log.end() - log.start()) / 3.0, |end| end.seconds() - start);
    let when = moment(log, start, if change.kind == ChangeKind::Gap { length.min(HOUR) } else { length });
    let lasting = log.clock.duration(length);
    let observed =
        log.context.observed_length([start, start + length]) / if log.clock == Clock::Unitless { 1.0 } else { DAY };
    let usual = match change.before_per_day * observed {
        count if count < 0.05 => "there are usually none".into(),
        count => format!("about {} would be usual", text::significant(count, if count < 1.0 { 1 } else { 2 })),
    };
    let events = match (change.after_per_day * observed).round() as usize {
        0 => "no events".into(),
        count => text::counted(count, "event"),
    };
    let rates = rates(change, log);
    let mut sentence = match change.kind {
        ChangeKind::Start => format!("{}, {when}: {rates}", verb("start")),
        ChangeKind::Stop => format!("{}, {when}: {rates}", verb("stop")),
        ChangeKind::Step => format!("{moves}, {when}: {rates}"),
        ChangeKind::Drift => format!("{moves} steadily, {when} to {}: {rates}", moment(log, start + length, length)),
        ChangeKind::Episode => format!("{moves} for {lasting} from {when}: {events} where {usual}"),
        ChangeKind::Gap => format!("Nothing was recorded for {lasting} from {when}, where {usual}"),
    };
    let first = |labels: &[Label]| listed(&names(&labels[..labels.len().min(MOST_NAMED)]));
    if !change.led_by.is_empty() {
        sentence += &format!(". It is strongest for {}", first(&change.led_by));
    } else if change.entities.len() > MOST_NAMED && !change.is_entry {
        sentence += &format!(". They include {}", first(&change.entities));
    }
    if let Some(rename) = &change.rename {
        let [old, new] = [&rename.old, &rename.new].map(|label| text::shortened(label, LONGEST_LABEL));
        sentence += &format!(". {old} may have been renamed {new}");
    }
    ended(sentence)
}

/// A label such as `Acme Inc.` brings its own full stop.
fn ended(sentence: String) -> String {
    if sentence.ends_with('.') { sentence } else { sentence + "." }
}

pub(super) fn of_effect(effect: &Effect, cause: Cause) -> String {
    let [ratio, low, high] =
        [effect.ratio, effect.low, effect.high].map(|ratio| text::significant(ratio, if ratio < 1.0 { 2 } else { 3 }));
    let name = text::shortened(&effect.name, LONGEST_LABEL);
    let size = match cause {
        _ if (effect.low..=effect.high).contains(&1.0) => {
            format!("no clear effect (from {low} to {high} times the rate)")
        }
        Cause::Series => format!("{ratio} times the rate for each standard deviation ({low} to {high})"),
        Cause::Season => format!("{ratio} times the year's usual rate ({low} to {high})"),
        Cause::Holiday | Cause::DayOfMonth => format!("{ratio} times the usual rate ({low} to {high})"),
    };
    match &effect.felt_most_by[..] {
        [] => format!("{name}: {size}."),
        labels => ended(format!("{name}: {size}, felt most by {}", listed(&names(labels)))),
    }
}
