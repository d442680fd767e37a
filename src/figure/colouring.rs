//! What the colours and the sizes of a map's dots stand for.

use std::cmp::Reverse;

use super::{Ink, Paint};
use crate::analysis::attributes::{Attribute, Values};

use crate::events::EventLog;
use crate::math::stats::quantile;
use crate::text;

/// Before there are clusters, entities with fewer events than this are faint.
const RARE_BELOW: u32 = 5;
const MOST_TEXTS: usize = 12;
const STEPS: usize = 5;
const TRENDS: [(f64, &str, Ink); 5] = [
    (0.5, "halved or less", Ink::Contrast(-1.0)),
    (0.8, "down", Ink::Contrast(-0.55)),
    (1.25, "about level", Ink::Muted),
    (2.0, "up", Ink::Contrast(0.55)),
    (f64::INFINITY, "doubled or more", Ink::Contrast(1.0)),
];
/// For each three hours from midnight.
const HOUR_INKS: [usize; 8] = [14, 11, 5, 2, 1, 4, 3, 0];

/// Entities in named groups, each with an ink.
pub(crate) struct Colouring {
    /// An entity past the end is in no group.
    pub group_of: Vec<u8>,
    pub groups: Vec<(String, Ink)>,
    /// Entities with fewer events are faint.
    pub rare_below: u32,
}

impl Colouring {
    pub fn plain() -> Self {
        Self { group_of: Vec::new(), groups: Vec::new(), rare_below: RARE_BELOW }
    }

    pub fn by_attribute(log: &EventLog, attribute: Attribute, values: &Values) -> Self {
        let (mut groups, group_of): (Vec<_>, Vec<Option<usize>>) = match (attribute, values) {
            (Attribute::Kept(column), Values::Texts(texts)) => by_text(&log.kept.columns[column].values, texts),
            (_, Values::Texts(texts)) => (Vec::new(), vec![None; texts.len()]),
            (_, Values::Numbers(numbers)) => {
                let steps = steps(attribute, numbers);
                let step = |value: f64| steps.iter().position(|step| value < step.0);
                let group_of = numbers.iter().map(|value| value.and_then(step)).collect();
                (steps.into_iter().map(|(_, name, ink)| (name, ink)).collect(), group_of)
            }
        };
        let absent = groups.len();
        let reason = if matches!(attribute, Attribute::Kept(_)) { "blank" } else { "too few events" };
        groups.push((reason.into(), Ink::Absent));
        Self {
            group_of: group_of.into_iter().map(|group| group.unwrap_or(absent) as u8).collect(),
            groups,
            ..Self::plain()
        }
    }

    /// The groups that have members.
    pub fn legend(&self) -> Vec<(String, Paint)> {
        let used = (0..).zip(&self.groups).filter(|(group, _)| self.group_of.contains(group));
        used.map(|(_, (name, ink))| (name.clone(), Paint::from(*ink))).collect()
    }
}

/// The values that most entities have, and one group for the others.
fn by_text(names: &[String], texts: &[Option<(u32, u32)>]) -> (Vec<(String, Ink)>, Vec<Option<usize>>) {
    let mut holders = vec![0; names.len()];
    texts.iter().flatten().for_each(|&(id, _)| holders[id as usize] += 1);
    let mut order: Vec<usize> = (0..names.len()).filter(|&id| holders[id] > 0).collect();
    order.sort_by_key(|&id| Reverse(holders[id]));
    order.truncate(MOST_TEXTS);
    let named = order.iter().map(|&id| text::shortened(&names[id], 32)).zip((0..).map(Ink::Cluster));
    let group = |(id, _): (u32, u32)| order.iter().position(|&other| other == id as usize).unwrap_or(order.len());
    (named.chain([("others".into(), Ink::Muted)]).collect(), texts.iter().map(|text| text.map(group)).collect())
}

/// Each step takes the values under its bound that no earlier step took.
fn steps(attribute: Attribute, numbers: &[Option<f64>]) -> Vec<(f64, String, Ink)> {
    let hours = |(step, ink): (usize, usize)| {
        (3.0 * (step + 1) as f64, format!("{:02}–{:02} h", 3 * step, 3 * step + 3), Ink::Cluster(ink))
    };
    let known = || numbers.iter().flatten().copied();
    match attribute {
        Attribute::Trend => return TRENDS.map(|(bound, name, ink)| (bound, name.into(), ink)).into(),
        Attribute::BusiestHour => return HOUR_INKS.into_iter().enumerate().map(hours).collect(),
        _ if known().next().is_none() => return Vec::new(),
        _ => {}
    }
    let mut tops: Vec<f64> = (1..=STEPS).map(|step| quantile(known(), step as f64 / STEPS as f64)).collect();
    tops.dedup();
    let step = |(place, &top): (usize, &f64)| {
        let floor = place.checked_sub(1).map_or(f64::NEG_INFINITY, |below| tops[below]);
        let least = known().filter(|&value| value > floor).fold(top, f64::min);
        let most = known().filter(|&value| value <= top).fold(least, f64::max);
        let [least, most] = [least, most].map(|value| written(attribute, value));
        let name = if least == most { most } else { format!("{least} to {most}") };
        (top.next_up(), name, Ink::Ramp(place as f32 / (tops.len() - 1).max(1) as f32))
    };
    tops.iter().enumerate().map(step).collect()
}

/// An entity's number in words.
pub(crate) fn written(attribute: Attribute, value: f64) -> String {
    match attribute {
        Attribute::Trend => format!("{}×", text::significant(value, 2)),
        Attribute::BusiestHour => format!("{value:02}:00"),
        Attribute::FollowUpShare => text::percent(value),
        Attribute::Kept(_) => text::number(value),
    }
}

/// Each entity's area as a share of the largest. It starts from zero, unless some values lie below that.
pub(crate) fn areas(numbers: &[Option<f64>]) -> Vec<f32> {
    let least = numbers.iter().flatten().copied().fold(0.0, f64::min);
    let most = numbers.iter().flatten().copied().fold(least, f64::max);
    let area = |value: f64| (value - least) / (most - least).max(f64::MIN_POSITIVE);
    numbers.iter().map(|value| value.map_or(0.0, area) as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_named_by_the_values_that_they_hold() {
        let names = |values: &[f64]| {
            let numbers: Vec<_> = values.iter().copied().map(Some).chain([None]).collect();
            steps(Attribute::Kept(0), &numbers).into_iter().map(|step| step.1).collect::<Vec<_>>()
        };
        assert_eq!(names(&[7.0; 3]), ["7"]);
        assert_eq!(names(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0, 9.0]), ["0", "4 to 9"]);
        assert!(names(&[]).is_empty());
    }
}
