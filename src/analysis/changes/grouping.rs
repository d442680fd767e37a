//! From the moves of single levels to the changes that a person would name.

use super::{Change, ChangeKind, Label, Rename, is_clock_change, wording};
use crate::error::Result;
use crate::events::{Clock, Time};
use crate::model::{Cause, History, SILENT, Shift, ShiftKind};
use crate::progress::Progress;
use crate::text::DAY;
use crate::train::Fit;

/// A rate that moved by less than this factor has not changed to speak of, however sure a large log makes it.
const LEAST_FACTOR: f64 = 1.1;
/// Three or more moves the same way, each a drift or a step of less than this factor, are one drift.
const SMALL_STEP: f64 = 1.3;
/// Episodes are one if they share this part of the longer.
const SHARED_SPAN: f64 = 0.3;
/// A label may be another's new name if their rates are within this factor.
const SAME_RATE: f64 = 1.4;
/// An entity leads a change of the whole log if it moves by this factor more.
const LEADING: f64 = 1.3;
const MOST_LEADING: usize = 5;
const NEARLY_TOTAL: f64 = 8.0;
/// A fall of the whole log is a gap if so much of it is one silence.
const GAP_SHARE: f64 = 0.9;

/// Shifts that are one change. The first is the weightiest.
struct Group(Vec<Shift>);

pub(super) fn changes(fit: &Fit, history: &History, progress: &Progress) -> Result<Vec<Change>> {
    let mut shifts = joined_drifts(&history.shifts);
    shifts.iter_mut().for_each(|shift| narrow_to_gap(fit, shift));
    shifts.retain(|shift| !is_artefact(fit, shift) && !follows_an_effect(fit, history, shift));
    shifts.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let mut groups: Vec<Group> = Vec::new();
    for shift in shifts {
        progress.check()?;
        match groups.iter_mut().find(|group| group.takes(&shift)) {
            Some(group) => group.0.push(shift),
            None => groups.push(Group(vec![shift])),
        }
    }
    let mut changes: Vec<(Change, [f64; 2])> =
        groups.iter().filter_map(|group| Some((group.change(fit)?, group.0[0].doubt))).collect();
    find_renames(&mut changes, fit.follow_up_share());
    let mut changes: Vec<Change> = changes
        .into_iter()
        .map(|(change, _)| Change { summary: wording::of_change(&change, &fit.log), ..change })
        .collect();
    changes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    Ok(changes)
}

/// The shifts, with each long run of small moves the same way as one drift.
fn joined_drifts(shifts: &[Shift]) -> Vec<Shift> {
    let (mut joined, mut lasting): (Vec<Shift>, Vec<Shift>) =
        shifts.iter().cloned().partition(|shift| shift.kind == ShiftKind::Episode);
    lasting
        .sort_by(|a, b| a.who.cmp(&b.who).then(a.span[0].total_cmp(&b.span[0])).then(a.span[1].total_cmp(&b.span[1])));
    let is_gentle = |shift: &Shift| shift.kind == ShiftKind::Drift || shift.factor.ln().abs() < SMALL_STEP.ln();
    let goes_on =
        |a: &Shift, b: &Shift| a.who == b.who && is_gentle(a) && is_gentle(b) && (a.factor > 1.0) == (b.factor > 1.0);
    for run in lasting.chunk_by(goes_on) {
        let [first, last] = [&run[0], &run[run.len() - 1]];
        if run.len() < 3 && run.iter().all(|shift| shift.kind == ShiftKind::Step) {
            joined.extend_from_slice(run);
            continue;
        }
        joined.push(Shift {
            kind: ShiftKind::Drift,
            span: [first.span[0], last.span[1]],
            rates: [first.rates[0], last.rates[1]],
            factor: run.iter().map(|shift| shift.factor).product(),
            gain: run.iter().map(|shift| shift.gain).sum(),
            ..first.clone()
        });
    }
    joined
}

/// Follow-ups say little about a level, so the last few before a gap may have been fitted into it.
fn narrow_to_gap(fit: &Fit, shift: &mut Shift) {
    if shift.kind != ShiftKind::Episode || !shift.who.is_empty() || shift.factor >= SILENT {
        return;
    }
    let [start, end] = shift.span;
    let inside = &fit.events.times()[fit.events.between(start, end)];
    let starts = std::iter::once(start).chain(inside.iter().map(|time| time + fit.events.scale.resolution));
    let mut silences = starts.zip(inside.iter().copied().chain([end]));
    if let Some(silence) = silences.find(|(from, to)| to - from >= GAP_SHARE * (end - start)) {
        (shift.span, shift.rates[1]) = (silence.into(), 0.0);
    }
}

/// Whether a shift comes only of where the log was cut, or of a change of the clocks.
fn is_artefact(fit: &Fit, shift: &Shift) -> bool {
    let log = &fit.log;
    let span = shift.span.map(|time| fit.events.scale.to_recorded(time));
    if shift.kind == ShiftKind::Episode && is_clock_change(log.clock, span, shift.rates[1] / shift.rates[0]) {
        return true;
    }
    let day = DAY.max(log.resolution).min((log.end() - log.start()) / 10.0);
    let midnight =
        |time: f64| if log.clock == Clock::Calendar && day == DAY { (time / DAY).floor() * DAY } else { time };
    let on_first_day = span[1] <= midnight(log.start()) + day;
    let on_last_day = span[0] >= midnight(log.end() + log.resolution / 2.0).min(log.end() + log.resolution - day);
    let falls = shift.rates[1] < shift.rates[0];
    match shift.kind {
        ShiftKind::Episode => falls && shift.rates[1] > 0.0 && (on_first_day || on_last_day),
        _ => shift.who.is_empty() && if falls { on_last_day } else { on_first_day },
    }
}

/// Whether an entity's episode is only that it feels a holiday or a series more than the rest do.
fn follows_an_effect(fit: &Fit, history: &History, shift: &Shift) -> bool {
    let context = &fit.log.context;
    let [start, end] = shift.span.map(|time| fit.events.scale.to_recorded(time));
    let middle = start.midpoint(end);
    let mut felt =
        history.influences.iter().filter(|influence| shift.who.iter().any(|who| influence.felt_most_by.contains(who)));
    shift.kind == ShiftKind::Episode
        && felt.any(|influence| {
            let goes_with = (shift.factor > 1.0) == (influence.log_ratio > 0.0);
            match influence.cause {
                Cause::Holiday => {
                    let mut days = context
                        .holidays
                        .iter()
                        .filter(|holiday| holiday.name == influence.name)
                        .flat_map(|holiday| &holiday.days);
                    goes_with && end - start < 3.0 * DAY && days.any(|&day| (day..day + DAY).contains(&middle))
                }
                Cause::Series => context
                    .series
                    .iter()
                    .filter(|series| series.name == influence.name)
                    .any(|series| series.is_above_its_mean([start, end]) == Some(goes_with)),
                Cause::DayOfMonth => goes_with && end - start < 3.0 * DAY,
                Cause::Season => false,
            }
        })
}

fn kind_of(shift: &Shift) -> ChangeKind {
    let [before, after] = shift.rates;
    match shift.kind {
        ShiftKind::Drift => ChangeKind::Drift,
        ShiftKind::Episode if shift.who.is_empty() && after == 0.0 => ChangeKind::Gap,
        ShiftKind::Episode => ChangeKind::Episode,
        ShiftKind::Step if shift.who.is_empty() => ChangeKind::Step,
        ShiftKind::Step if after < SILENT * before => ChangeKind::Stop,
        ShiftKind::Step if before < SILENT * after => ChangeKind::Start,
        ShiftKind::Step => ChangeKind::Step,
    }
}

fn overlap(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[1].min(b[1]) - a[0].max(b[0])
}

impl Group {
    fn whole(&self) -> Option<&Shift> {
        self.0.iter().find(|shift| shift.who.is_empty())
    }

    fn takes(&self, shift: &Shift) -> bool {
        let leader = &self.0[0];
        let length = |shift: &Shift| shift.span[1] - shift.span[0];
        let is_same_time = match shift.kind {
            _ if shift.kind != leader.kind => return false,
            ShiftKind::Step => overlap(leader.doubt, shift.doubt) >= 0.0,
            ShiftKind::Drift => overlap(leader.span, shift.span) > 0.7 * length(leader).max(length(shift)),
            ShiftKind::Episode => overlap(leader.span, shift.span) > SHARED_SPAN * length(leader).max(length(shift)),
        };
        let is_total = |shift: &Shift| matches!(kind_of(shift), ChangeKind::Start | ChangeKind::Stop | ChangeKind::Gap);
        // An entity that a change of the whole log passes by moves against it.
        let is_of_whole = (shift.who.is_empty() || self.whole().is_some()) && !is_total(shift) && !is_total(leader);
        // An entity that all but stops, or all but starts, belongs with those that do.
        let is_steep = |shift: &Shift| !shift.who.is_empty() && shift.factor.ln().abs() > NEARLY_TOTAL.ln();
        let is_same_kind = kind_of(leader) == kind_of(shift) || (is_steep(leader) && is_steep(shift));
        let is_alike = is_same_kind && (leader.factor > 1.0) == (shift.factor > 1.0);
        // An entry is told apart, unless it is part of something else that moved.
        let covers =
            |wide: &Shift, entry: &Shift| wide.who.len() < 2 && wide.who.iter().all(|who| entry.who.contains(who));
        let has_a_place = match [leader, shift].map(|shift| shift.who.len() > 1) {
            [false, false] => true,
            [true, false] => covers(shift, leader) || self.0.iter().any(|other| other.who.len() < 2),
            [_, true] => self.0.iter().any(|other| covers(other, shift)),
        };
        is_same_time && has_a_place && (is_alike || is_of_whole) && self.0.iter().all(|other| other.who != shift.who)
    }

    fn change(&self, fit: &Fit) -> Option<Change> {
        let has_moved = |shift: &&Shift| {
            let log_ratio = (shift.rates[1] / shift.rates[0]).ln();
            log_ratio.abs() > LEAST_FACTOR.ln() && (log_ratio > 0.0) == (shift.factor > 1.0)
        };
        let own: Vec<&Shift> = self.0.iter().filter(|shift| !shift.who.is_empty()).collect();
        if let Some(whole) = self.whole().filter(has_moved) {
            let ratio =
                |shift: &Shift| (shift.rates[1] + 1e-9 * whole.rates[0]) / (shift.rates[0] + 1e-9 * whole.rates[0]);
            let is_spared =
                |shift: &&&Shift| shift.who.len() == 1 && ratio(shift).ln().abs() < ratio(whole).ln().abs() / 3.0;
            let spared: Vec<(usize, u32)> = own.iter().filter(is_spared).map(|shift| shift.who[0]).collect();
            // Where most of a mode was spared, it is the rest of it that changed.
            let rest = |&(mode, _): &(usize, u32)| {
                let entities = (0..fit.log.modes[mode].labels.len() as u32).map(|entity| (mode, entity));
                let rest: Vec<(usize, u32)> = entities.filter(|place| !spared.contains(place)).collect();
                (2 * rest.len() <= fit.log.modes[mode].labels.len() && !rest.is_empty()).then_some((mode, rest))
            };
            if let Some((mode, rest)) = spared.iter().find_map(rest) {
                let others = own.iter().filter(is_spared).filter(|shift| shift.who[0].0 == mode);
                let rates = [0, 1].map(|side| {
                    (whole.rates[side] - others.clone().map(|shift| shift.rates[side]).sum::<f64>()).max(0.0)
                });
                let shift = Shift { who: rest[..1].into(), rates, ..whole.clone() };
                return Some(self.told(fit, &shift, rest, Vec::new(), rates));
            }
            let leads =
                |shift: &&&Shift| shift.who.len() == 1 && shift.factor.ln() * ratio(whole).ln().signum() > LEADING.ln();
            let led_by = own.iter().filter(leads).map(|shift| shift.who[0]).take(MOST_LEADING).collect();
            return Some(self.told(fit, whole, Vec::new(), led_by, whole.rates));
        }
        let mut moved: Vec<&Shift> = own.into_iter().filter(has_moved).collect();
        let leader = *moved.first()?;
        if leader.who.len() > 1 {
            return Some(Change {
                is_entry: true,
                ..self.told(fit, leader, leader.who.clone(), Vec::new(), leader.rates)
            });
        }
        moved.retain(|shift| shift.who.len() == 1 && (shift.factor > 1.0) == (leader.factor > 1.0));
        // Entities of two modes may share their events, so the rates are those of the mode that moved most.
        let of_mode = |mode: usize| {
            [0, 1].map(|side| {
                moved.iter().filter(|shift| shift.who[0].0 == mode).map(|shift| shift.rates[side]).sum::<f64>()
            })
        };
        let by_mode = (0..fit.log.modes.len()).map(of_mode);
        let rates = by_mode.max_by(|a, b| (a[1] - a[0]).abs().total_cmp(&(b[1] - b[0]).abs()))?;
        Some(self.told(fit, leader, moved.iter().map(|shift| shift.who[0]).collect(), Vec::new(), rates))
    }

    fn told(
        &self,
        fit: &Fit,
        leader: &Shift,
        entities: Vec<(usize, u32)>,
        led_by: Vec<(usize, u32)>,
        rates: [f64; 2],
    ) -> Change {
        let scale = fit.events.scale;
        let time = |time: f64| {
            let recorded = scale.to_recorded(time);
            // Model time is in hours, which leaves a trace of rounding.
            Time::new(
                scale.clock,
                if fit.log.resolution >= 1.0 && scale.clock != Clock::Unitless { recorded.round() } else { recorded },
            )
        };
        let per_day = if scale.clock == Clock::Unitless { 1.0 } else { DAY / scale.unit() };
        let labels = |places: Vec<(usize, u32)>| places.into_iter().map(|place| Label::of(&fit.log, place)).collect();
        Change {
            kind: kind_of(leader),
            start: time(leader.span[0]),
            end: (leader.kind != ShiftKind::Step).then(|| time(leader.span[1])),
            entities: labels(entities),
            is_entry: false,
            led_by: labels(led_by),
            before_per_day: rates[0] * per_day,
            after_per_day: rates[1] * per_day,
            ratio: (rates[0] > 0.0).then(|| rates[1] / rates[0]),
            weight: self.0.iter().map(|shift| shift.gain).sum(),
            rename: None,
            summary: String::new(),
        }
    }
}

/// Pairs each lone stop with the lone start of its mode at the same time and rate, if there is just one.
fn find_renames(changes: &mut [(Change, [f64; 2])], follow_up_share: f64) {
    // Chains of follow-ups make rates less sure.
    let leeway = SAME_RATE.ln() / (1.0 - follow_up_share).max(0.2).sqrt();
    let lone = |kind: ChangeKind| {
        let of_kind = changes.iter().enumerate().filter(|(_, (change, _))| change.kind == kind);
        let labels = of_kind.flat_map(|(place, (change, doubt))| {
            let is_alone =
                |label: &&Label| change.entities.iter().filter(|other| other.mode == label.mode).count() == 1;
            let rate = change.before_per_day.max(change.after_per_day);
            change.entities.iter().take(1).filter(is_alone).map(move |label| (place, label.clone(), *doubt, rate))
        });
        labels.collect::<Vec<_>>()
    };
    let starts = lone(ChangeKind::Start);
    for (stop, old, doubt, rate) in lone(ChangeKind::Stop) {
        let matches = starts.iter().filter(|(_, new, when, new_rate)| {
            new.mode == old.mode
                && new.label != old.label
                && overlap(doubt, *when) >= 0.0
                && (new_rate / rate).ln().abs() < leeway
        });
        if let [(start, new, ..)] = matches.collect::<Vec<_>>()[..] {
            let rename = Rename { mode: old.mode, old: old.label, new: new.label.clone() };
            [stop, *start].into_iter().for_each(|place| changes[place].0.rename = Some(rename.clone()));
        }
    }
}
