//! From suspects to alerts: each thing that happened is told once, of those whom it hit hardest.

use super::scan::{Scanner, Suspect, Who};
use crate::analysis::changes::{Change, ChangeKind, Label};
use crate::events::{Clock, EventLog, Time};
use crate::text::{self, DAY, MINUTE};

const MOST_ALERTS: usize = 50;
/// Whom a fall takes with it is judged by so many of the last events before the period.
const RECENT_EVENTS: usize = 50_000;
/// A move is taken to go on if it covers this part of the period, and all but this part of what remains after it.
const LASTING: f64 = 0.25;
const LEFT_OVER: f64 = 0.15;

/// `log` is the `older` one and then the newer events.
pub(super) fn of(scanner: &Scanner, log: &EventLog, older: &EventLog) -> Vec<Change> {
    let excess = |suspect: &Suspect| suspect.surprise - suspect.bar;
    // Each suspect, with the count that would be expected of it given the alerts so far.
    let mut left: Vec<_> = scanner.suspects.iter().map(|suspect| (suspect.clone(), suspect.expected.mean)).collect();
    let mut alerts = Vec::new();
    while let Some(best) = (0..left.len()).max_by(|&a, &b| excess(&left[a].0).total_cmp(&excess(&left[b].0))) {
        let (told, _) = left.swap_remove(best);
        let recent = if told.is_rise() { Vec::new() } else { recent_events(scanner, &told.who) };
        left.retain_mut(|(suspect, mean)| {
            if suspect.is_rise() != told.is_rise() || overlap(scanner, &told, suspect) <= 0.0 {
                return true;
            }
            *mean = (*mean + explained(scanner, &told, &recent, suspect)).max(1e-9);
            let observed = suspect.events.len() as f64;
            let count = suspect.expected.scaled(*mean / suspect.expected.mean.max(1e-12));
            suspect.surprise = suspect.surprise.min(count.surprise(observed));
            suspect.who != told.who && (observed > *mean) == suspect.is_rise() && excess(suspect) > 0.0
        });
        alerts.push(alert(scanner, &told, log, older));
        if alerts.len() == MOST_ALERTS {
            break;
        }
    }
    alerts
}

fn is_of(scanner: &Scanner, who: &Who, event: u32) -> bool {
    who.iter().all(|&(mode, entity)| scanner.outlook.events().entities(event as usize)[mode] == entity)
}

fn recent_events(scanner: &Scanner, who: &Who) -> Vec<u32> {
    let before = scanner.outlook.events().between(f64::NEG_INFINITY, scanner.period.origin);
    before.rev().take(RECENT_EVENTS).map(|event| event as u32).filter(|&event| is_of(scanner, who, event)).collect()
}

/// The share of an alert's span that a suspect's takes in.
fn overlap(scanner: &Scanner, told: &Suspect, suspect: &Suspect) -> f64 {
    let length = |[start, end]: [f64; 2]| scanner.outlook.paced(end) - scanner.outlook.paced(start);
    let shared = [told.span[0].max(suspect.span[0]), told.span[1].min(suspect.span[1])];
    if shared[0] > shared[1] { 0.0 } else { (length(shared) + 1e-100) / (length(told.span) + 1e-100) }
}

/// The events that an alert adds to a suspect's count, or takes from it.
fn explained(scanner: &Scanner, told: &Suspect, recent: &[u32], suspect: &Suspect) -> f64 {
    let excess = told.events.len() as f64 - told.expected.mean;
    let share = |events: &[u32], is_shared: &dyn Fn(u32) -> bool| {
        events.iter().filter(|&&event| is_shared(event)).count() as f64 / events.len().max(1) as f64
    };
    if told.is_rise() {
        excess
            * share(&suspect.events, &|event| told.events.binary_search(&event).is_ok())
            * suspect.events.len() as f64
            / told.events.len() as f64
    } else {
        excess * overlap(scanner, told, suspect) * share(recent, &|event| is_of(scanner, &suspect.who, event))
    }
}

/// How finely to write the start of a span of this `length`.
pub(super) fn precision(log: &EventLog, length: f64) -> f64 {
    [MINUTE, 1.0].into_iter().find(|&step| length >= 3.0 * step).unwrap_or(0.0).max(log.resolution)
}

fn alert(scanner: &Scanner, suspect: &Suspect, log: &EventLog, older: &EventLog) -> Change {
    let scale = scanner.outlook.events().scale;
    let period = scanner.period.span;
    let observed = suspect.events.len();
    let expected = suspect.expected.mean;
    let [from, to] = suspect.span.map(|time| scanner.outlook.paced(time));
    let [first, last] = period.map(|time| scanner.outlook.paced(time));
    let goes_on = to - from >= LASTING * (last - first) && last - to <= LEFT_OVER * (to - from);
    let is_new = suspect.who.iter().any(|&(mode, entity)| entity as usize >= older.modes[mode].labels.len());
    let kind = match observed {
        0 if suspect.who.is_empty() => ChangeKind::Gap,
        _ if !goes_on => ChangeKind::Episode,
        0 => ChangeKind::Stop,
        _ if is_new => ChangeKind::Start,
        _ => ChangeKind::Step,
    };

    // Times within a step of the clock were drawn at random, so only whole steps are told.
    let step = log.resolution;
    let [start, end] = suspect.span.map(|time| scale.to_recorded(time));
    let on_step = |time: f64, round: fn(f64) -> f64| {
        if step > 0.0 { log.start() + step * round(((time - log.start()) / step * 1e3).round() / 1e3) } else { time }
    };
    let start = on_step(start, f64::floor);
    let end = on_step(end, f64::ceil).max(start + step);
    let length = (end - start).max(1e-9);
    let per_day = if log.clock == Clock::Unitless { 1.0 } else { DAY } / length;

    let mut who = suspect.who.clone();
    who.sort_by_key(|&(mode, _)| log.display_order.iter().position(|&shown| shown == mode));
    let entities: Vec<Label> = who.into_iter().map(|place| Label::of(log, place)).collect();
    let short = |name: &String| text::shortened(name, 40);
    let subject = match &entities[..] {
        [] => "The whole log".into(),
        [entity] => format!("{} ({})", short(&entity.label), short(&entity.mode)),
        _ => entities.iter().map(|entity| short(&entity.label)).collect::<Vec<_>>().join(" × "),
    };
    let came = if observed == 0 { "no events".into() } else { text::counted(observed, "event") };
    let usual = match expected {
        _ if is_new => ", and is a new label".into(),
        ..0.05 => ", where next to none were expected".into(),
        _ => format!(", where about {} were expected", text::significant(expected, if expected < 1.0 { 1 } else { 2 })),
    };
    let when = log.clock.moment(start, precision(log, length));
    let expected = if is_new { 0.0 } else { expected };
    Change {
        kind,
        start: Time::new(log.clock, start),
        end: matches!(kind, ChangeKind::Gap | ChangeKind::Episode).then(|| Time::new(log.clock, end)),
        is_entry: entities.len() > 1,
        entities,
        led_by: Vec::new(),
        before_per_day: expected * per_day,
        after_per_day: observed as f64 * per_day,
        ratio: (expected > 1e-9).then(|| observed as f64 / expected),
        weight: suspect.surprise,
        rename: None,
        summary: format!("{subject} had {came} in the {} from {when}{usual}.", log.clock.duration(length)),
    }
}
