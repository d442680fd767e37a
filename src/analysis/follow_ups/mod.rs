//! What tends to follow what, and how soon.

mod duplicates;
mod links;
mod pairs;

use serde::Serialize;

pub use duplicates::Duplicates;
use links::{Link, Links};
pub use pairs::{ModePairs, Pair};

use crate::error::Result;

use crate::progress::Progress;
use crate::text;
use crate::train::Fit;

/// Said once wherever follow-ups are shown.
pub(crate) const CAVEAT: &str =
    "Events that only share an outside influence, such as the weather, look like follow-ups too.";

/// Exponentials whose mean delays are closer than this factor cannot be told apart.
pub(crate) const DISTINCT_DELAYS: f64 = 3.0;
/// A time scale with less of the events than this is empty.
pub(crate) const LEAST_SHARE: f64 = 0.005;
/// A range of the share that is wider than this is worth a warning.
const WIDE_RANGE: f64 = 0.12;
const CURVE_POINTS: usize = 60;

/// How events follow one another.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FollowUps {
    /// The part of the events that the E step reads as following an earlier one.
    pub share: f64,
    /// The least that it could be, if the background moves more than its steps show. `None` for a model with no levels.
    pub low: Option<f64>,
    /// The most that it could be, if short rises were chains of follow-ups.
    pub high: Option<f64>,
    /// The part of the events that come together with another, within one step of the clock. They are no follow-ups.
    pub together_share: f64,
    /// Both parts in words.
    pub summary: String,
    /// Set where the events cannot tell follow-ups from a moving level.
    pub doubt: Option<String>,
    /// The time scales that have events and can be told apart, fastest first.
    pub scales: Vec<DelayScale>,
    /// Delays in seconds, each with the part of all events that follow after a longer one.
    pub decay: Vec<[f64; 2]>,
    /// Near-instant repeats, if there are far more than chance gives.
    pub duplicates: Option<Duplicates>,
    /// Where two modes share their entities: the follow-ups that swap their parent's two roles. They are
    /// part of `share` and of `scales`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replies: Option<DelayScale>,
    /// The directed pairs of each mode.
    pub modes: Vec<ModePairs>,
}

/// The follow-ups at one time scale.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DelayScale {
    /// Their part of all events.
    pub share: f64,
    /// Their mean delay.
    pub delay_seconds: f64,
    /// The delay within which nine in ten come.
    pub within_seconds: f64,
    /// The scale in words.
    pub summary: String,
}

impl FollowUps {
    /// To be said once wherever follow-ups are shown.
    pub const CAVEAT: &str = CAVEAT;

    pub(crate) fn new(fit: &Fit, progress: &Progress) -> Result<Self> {
        let model = fit.reported_model();
        let mut links = Links { links: Vec::new(), runs: Vec::new(), children: fit.events.len() };
        if fit.shows_follow_ups() {
            links = Links::of(&model, &fit.events, progress)?;
        }
        let modes =
            fit.log.displayed_modes().map(|(mode, _)| progress.check().map(|()| ModePairs::new(fit, &links, mode)));
        let modes = modes.collect::<Result<_>>()?;

        links.links.sort_by_cached_key(|link| delay(fit, link).to_bits());
        let share = chances(links.links.iter()) / links.children as f64;
        let mut summary = match fit.shows_follow_ups() {
            false if fit.hides_follow_ups() => "The clock is too coarse to show which events follow which.".into(),
            false => "This model has no follow-ups. Train the extended model to see them.".into(),
            true if share < LEAST_SHARE => "Hardly any event follows from an earlier one.".into(),
            true if doubt(fit).is_some() => {
                format!("The share of follow-ups is not known: the model reads {}.", text::percent(share))
            }
            true => format!("{} of events follow an earlier one{}.", text::percent(share), range_in_words(fit)),
        };
        let replies = DelayScale::of_replies(fit, &links, model.reply_scales());
        summary.extend(replies.iter().map(|replies| format!(" {}", replies.summary)));
        summary.extend(together_in_words(fit).map(|together| format!(" {together}")));
        let scales = distinct_scales(fit, &links).into_iter().map(|members| {
            let links_at_scale: Vec<&Link> = links.links.iter().filter(|link| members.contains(&link.scale)).collect();
            DelayScale::new(fit, &links_at_scale, links.children)
        });
        let scales = scales.filter(|scale| scale.share >= LEAST_SHARE).collect();
        let decay = if share < LEAST_SHARE { Vec::new() } else { decay_curve(fit, &links) };
        let [low, high] = [0, 1].map(|end| fit.follow_up_range().map(|range| range[end]));
        Ok(Self {
            share,
            low,
            high,
            together_share: fit.together,
            doubt: doubt(fit),
            summary,
            scales,
            decay,
            duplicates: Duplicates::find(&fit.log),
            replies,
            modes,
        })
    }
}

/// ` (26% to 31%)`, or nothing for a model that has no range.
pub(crate) fn range_in_words(fit: &Fit) -> String {
    let ends = fit.follow_up_range().map(|range| range.map(text::percent));
    ends.filter(|[low, high]| low != high).map(|[low, high]| format!(" ({low} to {high})")).unwrap_or_default()
}

pub(crate) fn together_in_words(fit: &Fit) -> Option<String> {
    (fit.together > 0.0).then(|| {
        let (share, step) = (text::percent(fit.together), fit.log.clock.duration(fit.log.resolution));
        format!("{share} of events come together with another, within one step of the clock ({step}).")
    })
}

pub(crate) fn doubt(fit: &Fit) -> Option<String> {
    if fit.is_sketch && !fit.hides_follow_ups() {
        return Some("Training was stopped early, so the share of follow-ups may be far off.".into());
    }
    let range = fit.follow_up_range().filter(|[low, high]| high - low > WIDE_RANGE)?;
    let storms =
        if range[0] < LEAST_SHARE { "" } else { " If a few labels have had storms, the true one may be lower." };
    let [low, high] = range.map(text::percent);
    Some(format!(
        "These events cannot tell follow-ups from a level that moves quickly: shares from {low} to {high} fit them.{storms}"
    ))
}

/// In the log's own unit.
fn delay(fit: &Fit, link: &Link) -> f64 {
    let times = fit.events.times();
    (times[link.child as usize] - times[link.parent as usize]) * fit.events.scale.unit()
}

fn chances<'a>(links: impl Iterator<Item = &'a Link>) -> f64 {
    links.fold(0.0, |sum, link| sum + f64::from(link.chance))
}

fn mean_delay<'a>(fit: &Fit, links: impl Iterator<Item = &'a Link> + Clone) -> f64 {
    links.clone().map(|link| f64::from(link.chance) * delay(fit, link)).sum::<f64>() / chances(links)
}

/// The delay below which a `fraction` of the follow-ups lie, given links in order of delay.
fn delay_quantile<'a>(fit: &Fit, mut links: impl Iterator<Item = &'a Link> + Clone, fraction: f64) -> f64 {
    let mut left = fraction * chances(links.clone());
    let reached = links.find(|link| {
        left -= f64::from(link.chance);
        left <= 0.0
    });
    reached.map_or(0.0, |link| delay(fit, link))
}

/// The model's scales in groups of like delay, fastest first.
fn distinct_scales(fit: &Fit, links: &Links) -> Vec<Vec<u8>> {
    let delay_of = |scale: u8| mean_delay(fit, links.links.iter().filter(move |link| link.scale == scale));
    let mut scales: Vec<(f64, u8)> =
        (0..fit.model.decay_times().len() as u8).map(|scale| (delay_of(scale), scale)).collect();
    scales.retain(|(delay, _)| delay.is_finite());
    scales.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Below one step of the clock, all delays look alike.
    let alike = |fast: &(f64, u8), slow: &(f64, u8)| slow.0 < (DISTINCT_DELAYS * fast.0).max(fit.log.resolution);
    scales.chunk_by(alike).map(|group| group.iter().map(|&(_, scale)| scale).collect()).collect()
}

impl DelayScale {
    fn of_replies(fit: &Fit, links: &Links, scales: std::ops::Range<usize>) -> Option<Self> {
        let replies: Vec<&Link> = links.links.iter().filter(|link| scales.contains(&link.scale.into())).collect();
        let replies = Self::new(fit, &replies, links.children);
        let [first, second] = fit.log.same?.map(|mode| &fit.log.modes[mode].name);
        let summary = format!(
            "{} of events are replies, with {first} and {second} swapped, mostly within {}.",
            text::percent(replies.share),
            fit.log.clock.duration(replies.within_seconds)
        );
        (replies.share >= LEAST_SHARE).then_some(Self { summary, ..replies })
    }

    fn new(fit: &Fit, links: &[&Link], children: usize) -> Self {
        let all = links.iter().copied();
        let total = chances(links.iter().copied());
        let within_seconds = delay_quantile(fit, all.clone(), 0.9).max(fit.log.resolution);
        let repeats = |mode: usize| {
            let entity = |event: u32| fit.events.entities(event as usize)[mode];
            chances(all.clone().filter(|link| entity(link.parent) == entity(link.child))) / total
        };
        let mut nearly_always = Vec::new();
        let mut mostly = Vec::new();
        for (mode, column) in fit.log.displayed_modes().filter(|(_, column)| column.labels.len() > 1) {
            match repeats(mode) {
                0.9.. => nearly_always.push(column.name.as_str()),
                0.5.. => mostly.push(column.name.as_str()),
                _ => {}
            }
        }
        let share = total / children as f64;
        let mut summary =
            format!("{} follow within about {}", text::percent(share), fit.log.clock.duration(within_seconds));
        for (how_often, names) in [("nearly always", nearly_always), ("mostly", mostly)] {
            if !names.is_empty() {
                summary += &format!(", {how_often} with the same {}", names.join(" and "));
            }
        }
        Self { share, delay_seconds: mean_delay(fit, all), within_seconds, summary: summary + "." }
    }
}

/// At even steps of the delay's logarithm, given links in order of delay.
fn decay_curve(fit: &Fit, links: &Links) -> Vec<[f64; 2]> {
    let longest = links.links.last().map_or(0.0, |link| delay(fit, link));
    if longest <= 0.0 {
        return Vec::new();
    }
    let shortest = delay_quantile(fit, links.links.iter(), 0.01).max(fit.log.resolution / 10.0);
    let shortest = shortest.clamp(longest * 1e-6, longest / 10.0);
    let mut later = chances(links.links.iter());
    let mut rest = &links.links[..];
    let point = |step: usize| {
        let until = shortest * (longest / shortest).powf(step as f64 / CURVE_POINTS as f64);
        let passed;
        (passed, rest) = rest.split_at(rest.partition_point(|link| delay(fit, link) <= until));
        later -= chances(passed.iter());
        [until, later.max(0.0) / links.children as f64]
    };
    (0..=CURVE_POINTS).map(point).collect()
}
