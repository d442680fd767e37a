//! What a model expects of some labels over time, and where one event came from.

use super::Pick;
use super::time_series::corners;
use crate::analysis::events::Attributor;
use crate::analysis::timeline::{Origin, Series, whole_period};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{EventLog, Time};
use crate::figure::{Figure, Ink, Mark};
use crate::model::Split;
use crate::progress::Progress;
use crate::project::Project;
use crate::text;

/// A model's rate for some labels, to draw with [`Explorer::time_series`](super::Explorer::time_series).
pub struct Intensity(Series);

/// One event, and the chances that it came of itself or followed each earlier one.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct EventOrigin {
    /// When it was recorded, in words.
    pub when: String,
    /// Where the model put it within its step of the clock.
    pub time: Time,
    /// Its labels: `Fall × Northfield`.
    pub name: String,
    /// Its line in the source, from 1.
    pub line: usize,
    /// The chance that it came of itself.
    pub background: f64,
    /// The likeliest first.
    pub parents: Vec<Parent>,
}

/// An event that another may have followed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Parent {
    /// Its place among the log's events, in time order.
    pub event: usize,
    /// Where the model put it.
    pub time: Time,
    /// The chance that it is the one.
    pub chance: f64,
    /// How long before it was recorded.
    pub delay_seconds: f64,
    /// Its labels, without those that the two share.
    pub difference: String,
}

impl Project {
    /// The model's rate for the picked labels. `None` if the picks narrow anything but its modes.
    pub fn intensity(&self, picks: &[Pick], progress: &Progress) -> Result<Option<Intensity>> {
        let series = Pick::entities(picks, &self.fit.log).map(|selection| Series::new(&self.fit, &selection, progress));
        Ok(series.transpose()?.map(Intensity))
    }

    /// Where an event came from. It is named by its place among the log's events, in time order.
    pub fn origin_of(&self, event: usize, progress: &Progress) -> Result<EventOrigin> {
        let (fit, log) = (&self.fit, &self.fit.log);
        let place = (event < log.event_count()).then(|| Attributor::new(fit).place(event as u32)).flatten();
        let place =
            place.ok_or_else(|| Error::of(ErrorKind::Model, "This model does not know one of that event's labels."))?;
        let origin = Origin::of(fit, place, progress)?;
        let time = |place: u32| Time::new(log.clock, fit.events.scale.to_recorded(fit.events.times()[place as usize]));
        let parent = |&(place, chance): &(u32, f64)| {
            let parent = fit.events.source()[place as usize] as usize;
            let delay_seconds = log.times[event] - log.times[parent];
            Parent {
                event: parent,
                time: time(place),
                chance,
                delay_seconds,
                difference: difference(log, [event, parent]),
            }
        };
        Ok(EventOrigin {
            when: log.moment(event),
            time: time(place),
            name: log.entry_name(log.entities(event)),
            line: log.lines[event] as usize,
            background: origin.background,
            parents: origin.parents.iter().map(parent).collect(),
        })
    }
}

fn difference(log: &EventLog, events: [usize; 2]) -> String {
    let [ours, theirs] = events.map(|event| log.entities(event));
    let differing = log.displayed_modes().filter(|&(index, _)| ours[index] != theirs[index]);
    let labels: Vec<_> = differing.map(|(index, mode)| mode.labels[theirs[index] as usize].as_str()).collect();
    match labels.len() {
        0 => "The same labels".into(),
        all if all == ours.len() => labels.join(" × "),
        _ => format!("Same but {}", labels.join(" × ")),
    }
}

impl Intensity {
    /// The picked event that lies nearest to a time: its place among the log's events, and where the model put it.
    pub fn nearest(&self, time: Time) -> Option<(usize, Time)> {
        let (fit, event) = (&self.0.fit, self.0.nearest(time.seconds())?);
        Some((fit.events.source()[event as usize] as usize, Time::new(fit.log.clock, self.0.time(event))))
    }

    pub(super) fn times(&self, range: [f64; 2]) -> Vec<f64> {
        self.0.between(range).iter().map(|&event| self.0.time(event)).collect()
    }

    /// The spans must follow each other.
    fn expected(&self, spans: &[[f64; 2]]) -> Vec<Split> {
        let [first, last] = whole_period(&self.0.fit.log);
        let edges = spans.iter().map(|span| span[0]).chain(spans.last().map(|span| span[1]));
        self.0.expected(&edges.map(|edge| edge.clamp(first, last)).collect::<Vec<_>>())
    }

    /// Adds the rate as events in a step of some `width`. The follow-ups are a band under its line.
    pub(super) fn draw(&self, figure: &mut Figure, spans: &[[f64; 2]], width: f64, observed: impl Fn([f64; 2]) -> f64) {
        let expected = self.expected(spans);
        let curve = |part: fn(&Split) -> f64| {
            let rate = |(&span, split): (&[f64; 2], &Split)| match observed(span) {
                time if time >= 0.3 * (span[1] - span[0]) => part(split) * width / time,
                _ => f64::NAN,
            };
            corners(spans, &spans.iter().zip(&expected).map(rate).collect::<Vec<_>>())
        };
        let totals = curve(|split| split.total());
        figure.key("the model's rate", Ink::Text.faded(0.8));
        if self.0.fit.shows_follow_ups() {
            let points =
                curve(|split| split.background).into_iter().zip(&totals).map(|(low, high)| [low[0], low[1], high[1]]);
            figure.add(Mark::Band { points: points.collect(), paint: Ink::Text.faded(0.3) });
            figure.key("its follow-ups", Ink::Text.faded(0.3));
        }
        figure.add(Mark::Line { points: totals, paint: Ink::Text.faded(0.8), width: 0.8, dashed: false });
    }

    pub(super) fn in_words(&self, spans: &[[f64; 2]]) -> Vec<String> {
        let words = |split: Split| {
            let share = text::percent(split.follow_ups / split.total().max(f64::MIN_POSITIVE));
            let share = if self.0.fit.shows_follow_ups() { format!(", {share} as follow-ups") } else { String::new() };
            format!("The model expects {}{share}", text::number(split.total()))
        };
        self.expected(spans).into_iter().map(words).collect()
    }
}
