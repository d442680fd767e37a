//! Does the model fit?

mod counts;
mod gaps;

use serde::Serialize;

use self::counts::Trial;
pub use self::counts::{CountCell, CountCheck};
pub use self::gaps::GapCheck;
use super::follow_ups::LEAST_SHARE;
use crate::error::Result;
use crate::events::Selection;
use crate::math::stats::median;
use crate::model::{Curve, recalled_events};
use crate::progress::Progress;
use crate::text;
use crate::train::Fit;

/// With fewer held-out events than this, counts are checked on the whole log.
const LEAST_HELD_OUT: usize = 200;
const FEW_EVENTS: usize = 1000;
const FEW_EVENTS_PER_ENTITY: f64 = 10.0;
/// A mean delay is near the resolution below this many steps of the clock.
const NEAR_RESOLUTION: f64 = 2.0;
/// It is near the window's end above this part of the window. A flat kernel's is a half.
const NEAR_WINDOW: f64 = 1.0 / 3.0;
/// The held-out total may miss by this part before it is worth a warning.
const LEVEL_MISS: f64 = 0.1;

/// Checks of the fitted model against its log.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Checks {
    /// The waits between all events, under the final model.
    pub gaps: GapCheck,
    /// Counts by hour of week, or by what else the clock and the span can show.
    pub by_time: CountCheck,
    /// Counts of the busiest entries.
    pub by_entry: CountCheck,
    /// Whether the counts are those of the held-out period, under the model that had not seen it.
    pub counts_held_out: bool,
    /// What to know before believing the model.
    pub warnings: Vec<String>,
}

/// The result of a check.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// How it went.
    pub grade: Grade,
    /// Why, in a line.
    pub summary: String,
}

/// How a check went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grade {
    /// Chance explains the difference.
    Good,
    /// The difference is real, but small.
    Fair,
    /// The difference is large.
    Poor,
    /// There are too few events to tell.
    Unknown,
}

impl Verdict {
    fn new(grade: Grade, summary: impl Into<String>) -> Self {
        Self { grade, summary: summary.into() }
    }
}

impl Grade {
    /// `Fits`, `Close`, `Does not fit` or `Unknown`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Good => "Fits",
            Self::Fair => "Close",
            Self::Poor => "Does not fit",
            Self::Unknown => "Unknown",
        }
    }
}

impl Checks {
    pub(crate) fn new(fit: &Fit, progress: &Progress) -> Result<Self> {
        let all = Selection::all(fit.events.modes());
        let predictor = fit.predictor_at_score();
        let scored = fit.boundary.until_scored(&fit.all_events, fit.settings.protocol);
        let (recent, first) = scored.with_recent_past(fit.boundary.events, recalled_events(fit.boundary.events));
        let scored = recent.known_to(&fit.at_score().sizes());
        let counts_held_out = scored.len() >= first + LEAST_HELD_OUT;
        let trial = if counts_held_out {
            let (model, history) = predictor.as_ref().map_or((fit.at_score(), &scored), |model| (model, &recent));
            Trial { model, history, events: &scored, first }
        } else {
            Trial { model: &fit.model, history: &fit.events, events: &fit.events, first: 0 }
        };
        // Each of the trial's two sums reads memory from the first event on, with one thread.
        let (earlier_curve, others) = rayon::join(
            || counts_held_out.then(|| trial.model.curve(trial.history, &all, progress)).transpose(),
            || -> Result<_> {
                let by_entry = trial.by_entry(|entities| fit.log.entry_name(entities), progress)?;
                Ok((by_entry, fit.curve(&all, progress)?))
            },
        );
        let (by_entry, curve) = others?;
        let gaps = GapCheck::new(&curve, &fit.events);
        let curve = earlier_curve?.unwrap_or(curve);
        let warnings = few_events(fit).into_iter().chain(doubtful_delays(fit)).chain(unscored(fit));
        let warnings = warnings.chain(missed_level(&trial, &curve)).collect();
        Ok(Self { gaps, by_time: trial.by_time(&curve), by_entry, counts_held_out, warnings })
    }

    /// Which events the counts are of.
    pub fn basis(&self) -> &'static str {
        if self.counts_held_out {
            "Counts are of the held-out period, against the model that had not seen it."
        } else {
            "Counts are of the events that the model was trained on, which flatters it."
        }
    }
}

fn few_events(fit: &Fit) -> Vec<String> {
    if fit.boundary.events < FEW_EVENTS {
        let events = text::counted(fit.boundary.events, "event");
        return vec![format!(
            "The model was trained on only {events}. Its maps and follow-ups are rough, and these checks miss much."
        )];
    }
    let thin = fit.log.displayed_modes().filter_map(|(_, mode)| {
        let typical = median(mode.counts.iter().map(|&count| f64::from(count)));
        (typical < FEW_EVENTS_PER_ENTITY).then(|| {
            let events = text::counted(typical as usize, "event");
            format!("Half of the entities in \"{}\" have at most {events}, too few to place them well.", mode.name)
        })
    });
    thin.collect()
}

fn doubtful_delays(fit: &Fit) -> Vec<String> {
    let Some(window) = fit.model.window() else { return Vec::new() };
    let scale = fit.events.scale;
    let times = fit.events.times();
    let sample = (0..times.len()).step_by(times.len().div_ceil(10_000));
    let window = median(sample.map(|event| window.influence(times, event, f64::INFINITY)));
    let doubts = fit.follow_ups.iter().filter(|part| part.share >= LEAST_SHARE).filter_map(|part| {
        let which =
            format!("The follow-ups after {} ({} of events)", scale.duration(part.decay), text::percent(part.share));
        if part.decay < NEAR_RESOLUTION * scale.resolution {
            Some(format!(
                "{which} are near the clock's step of {}, so their true delay may be shorter.",
                scale.duration(scale.resolution)
            ))
        } else {
            (part.decay > NEAR_WINDOW * window).then(|| {
                format!(
                    "{which} run to the window's end at {}. They may last longer, or be slow swings in the rate.",
                    scale.duration(window)
                )
            })
        }
    });
    let together = (fit.together > 0.0).then(|| {
        let (share, step) = (text::percent(fit.together), scale.duration(scale.resolution));
        format!(
            "The {share} of events that come together may include follow-ups quicker than the clock's step of {step}."
        )
    });
    doubts.chain(together).collect()
}

fn unscored(fit: &Fit) -> Option<String> {
    let evaluation = fit.evaluation.as_ref()?;
    let (unscored, share) = (evaluation.unscored, text::percent(1.0 - evaluation.scored_share()));
    (unscored > 0).then(|| {
        format!(
            "{} ({share}) could not be scored, for naming an entity that training never saw.",
            text::counted(unscored, "held-out event")
        )
    })
}

/// The counts are compared in shape only, so a miss in their total has to be told apart.
fn missed_level(trial: &Trial, curve: &Curve) -> Option<String> {
    let observed = trial.events.len() - trial.first;
    let expected = curve.expected(&trial.period())[0].total();
    let miss = (observed as f64 - expected).abs();
    (miss > LEVEL_MISS * expected && miss > 3.0 * expected.sqrt()).then(|| {
        let (events, expected) = (text::counted(observed, "event"), text::significant(expected, 2));
        match trial.first {
            0 => format!("The log has {events}, where the model expects {expected}."),
            _ => format!("The held-out score is of {events}, where the model expects {expected}."),
        }
    })
}
