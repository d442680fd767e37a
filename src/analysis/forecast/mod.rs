//! What comes next: the fitted process run forward, with a band that has been tried on the past.

mod band;

mod simulator;

use rand::RngExt;
use serde::Serialize;

use self::band::{Band, LEAST_WINDOWS, calibrate};
use self::simulator::{Hindcast, Simulator};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Selection};
use crate::math::random::Seed;
use crate::model::{HeldLevel, Steps};
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, MINUTE, WEEK, YEAR};
use crate::train::Fit;

const PATHS: usize = 3999;
const MOST_STEPS: f64 = 31.0;
/// The most windows of the past on which the band is calibrated, and then tested.
const MOST_WINDOWS: usize = 200;
const POOR_COVERAGE: f64 = 0.7;
/// A horizon must be at least this part of the log, or it drowns in the rounding of times.
const SHORTEST_HORIZON: f64 = 1e-9;

/// The events to expect after the end of the log.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// When it starts: ISO 8601 without a zone, or a number where the log has no dates.
    pub start: String,
    /// When it ends, likewise.
    pub end: String,
    /// The mean total count.
    pub expected: f64,
    /// The least total in the 90% range.
    pub low: u64,
    /// The greatest total in the 90% range.
    pub high: u64,
    /// The factor by which the model's own range was widened; `None` if the log is too short to tell.
    pub widening: Option<f64>,
    /// How the range did on the held-out period, if that holds a whole horizon of the selection.
    pub backtest: Option<Backtest>,
    /// The horizon in equal steps, each with a 90% range of its own.
    pub steps: Vec<ForecastStep>,
    /// The total in words.
    pub summary: String,
    /// How far to trust the range, in words.
    pub reliability: String,
}

/// One step of a [`Forecast`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ForecastStep {
    /// When it starts, written as the forecast's start is.
    pub start: String,
    /// The mean count.
    pub expected: f64,
    /// The least count in the 90% range.
    pub low: u64,
    /// The greatest count in the 90% range.
    pub high: u64,
    /// In recorded time.
    #[serde(skip)]
    pub(crate) span: [f64; 2],
}

/// Forecasts of the held-out period by the model that had not seen it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Backtest {
    /// How many horizons were forecast. They do not overlap.
    pub windows: usize,
    /// How many of their totals fell in the range.
    pub held: usize,
    /// `held / windows`
    pub coverage: f64,
    /// The coverage that the range would have had without widening.
    pub coverage_unwidened: f64,
    /// The coverage of the single steps' ranges.
    pub step_coverage: f64,
}

/// The factors by which the bands of the total and of the steps are widened.
#[derive(Debug, Clone, Copy)]
struct Widening {
    total: f64,
    steps: f64,
}

impl Forecast {
    /// `horizon` is in the log's own unit: seconds, where time has one.
    pub(crate) fn new(fit: &Fit, selection: &Selection, horizon: f64, progress: &Progress) -> Result<Self> {
        let log = &fit.log;
        let events = &fit.all_events;
        let seed = Seed::new(fit.settings.seed).of("forecast");
        let selected = (0..events.len()).filter(|&event| selection.contains(events.entities(event))).count();
        let steps = steps(log, horizon, selected)?;
        let scale = events.scale;
        // An event recorded at the last time may have come at any moment of that step of the clock.
        let origin = scale.to_model(log.end() + log.resolution);
        let now = Simulator::new(&fit.model, events, origin, selection, steps, progress)?;
        let (total, bands) = now.bands(origin, HeldLevel::Present, PATHS, seed);
        progress.report(0.3)?;

        let was_trained = (0..fit.boundary.events).any(|event| selection.contains(events.entities(event)));
        let held_out_from = fit.held_out_from().filter(|_| was_trained);
        let earlier =
            held_out_from.map(|from| Simulator::new(fit.at_score(), events, from, selection, steps, progress));
        let earlier = earlier.transpose()?;
        let past_model = if earlier.is_some() { fit.at_score() } else { &fit.model };
        let past = earlier.as_ref().unwrap_or(&now);

        // A period's own level was fitted to the very counts in question, so take the one before it.
        let first_with_a_past = past_model.first_level_change().unwrap_or(events.start());
        let origins = past_origins(origin, steps, [first_with_a_past, held_out_from.unwrap_or(origin)], seed);
        let training = past.replay(&origins, HeldLevel::Previous, seed.of("training"), progress)?;
        let widening = (training.len() >= LEAST_WINDOWS).then(|| Widening {
            total: calibrate(training.iter().map(|hindcast| &hindcast.total)),
            steps: calibrate(training.iter().flat_map(|hindcast| &hindcast.steps)),
        });
        let applied = widening.unwrap_or(Widening { total: 1.0, steps: 1.0 });
        progress.report(0.7)?;

        let origins = past_origins(origin, steps, [held_out_from.unwrap_or(origin), origin], seed);
        let backtest = Backtest::new(&past.replay(&origins, HeldLevel::Present, seed.of("test"), progress)?, applied);
        let step = |(span, band): ([f64; 2], Band)| {
            let span = span.map(|time| scale.to_recorded(time));
            let [low, high] = band.range(applied.steps).map(|count| count as u64);
            ForecastStep { start: log.clock.iso(span[0]), expected: band.mean, low, high, span }
        };
        let [low, high] = total.range(applied.total).map(|count| count as u64);
        let summary = format!(
            "Expect about {} events in the next {}, with a 90% range of {} to {}.",
            text::significant(total.mean, 2),
            Self::horizon_name(log.clock, horizon),
            text::count(low as usize),
            text::count(high as usize),
        );
        let widening = widening.map(|widening| widening.total);
        let start = log.end() + log.resolution;
        Ok(Self {
            start: log.clock.iso(start),
            end: log.clock.iso(start + horizon),
            expected: total.mean,
            low,
            high,
            reliability: reliability(widening, backtest.as_ref()),
            widening,
            backtest,
            steps: steps.spans(origin).zip(bands).map(step).collect(),
            summary,
        })
    }

    /// As it reads after "next": `hour`, `7 days`.
    pub(crate) fn horizon_name(clock: Clock, horizon: f64) -> String {
        let named = [(1.0, "second"), (MINUTE, "minute"), (HOUR, "hour"), (DAY, "day"), (YEAR, "year")];
        let name = named.into_iter().find(|unit| unit.0 == horizon && clock != Clock::Unitless);
        name.map_or_else(|| clock.duration(horizon), |unit| unit.1.into())
    }

    /// In recorded time.
    pub(crate) fn span(&self) -> [f64; 2] {
        [self.steps[0].span[0], self.steps[self.steps.len() - 1].span[1]]
    }

    /// One to four round horizons that suit a log, shortest first.
    pub(crate) fn horizons(log: &EventLog) -> Vec<f64> {
        let span = log.end() - log.start();
        let magnitude = 10f64.powf(span.log10().floor());
        let mut round = match log.clock {
            Clock::Unitless => [0.001, 0.01, 0.1].map(|part| part * magnitude).to_vec(),
            _ => vec![1.0, 10.0, MINUTE, 10.0 * MINUTE, HOUR, 6.0 * HOUR, DAY, WEEK, 30.0 * DAY, YEAR, 5.0 * YEAR],
        };
        round.retain(|&horizon| horizon <= span / 5.0 && horizon >= log.resolution);
        if round.is_empty() {
            round.push(log.resolution.max(span / 10.0));
        }
        round.split_off(round.len().saturating_sub(4))
    }
}

impl Backtest {
    fn new(hindcasts: &[Hindcast], widening: Widening) -> Option<Self> {
        let windows = hindcasts.len();
        let steps = hindcasts.first()?.steps.len();
        let held = |widening: f64| {
            hindcasts.iter().filter(|hindcast| hindcast.total.0.holds(hindcast.total.1, widening)).count()
        };
        let all_steps = hindcasts.iter().flat_map(|hindcast| &hindcast.steps);
        let steps_held = all_steps.filter(|(band, count)| band.holds(*count, widening.steps)).count();
        Some(Self {
            windows,
            held: held(widening.total),
            coverage: held(widening.total) as f64 / windows as f64,
            coverage_unwidened: held(1.0) as f64 / windows as f64,
            step_coverage: steps_held as f64 / (windows * steps) as f64,
        })
    }
}

fn reliability(widening: Option<f64>, backtest: Option<&Backtest>) -> String {
    let tested = match backtest {
        None => "The range is untested: there is no held-out period this long for these events.".into(),
        Some(test) if test.windows < LEAST_WINDOWS => {
            format!(
                "On held-out events the range held in {} of {}, too few to judge by.",
                test.held,
                text::counted(test.windows, "trial")
            )
        }
        Some(test) => {
            let coverage = text::percent(test.coverage);
            let advice = if test.coverage < POOR_COVERAGE { ", so do not rely on it" } else { "" };
            format!(
                "On held-out events the range held in {} of {} trials ({coverage}){advice}.",
                test.held, test.windows
            )
        }
    };
    match widening {
        None => format!("{tested} The log is too short to calibrate it, so it may be too narrow."),
        Some(factor @ 1.05..) => {
            let factor = text::significant(factor, 2);
            format!("{tested} It is widened {factor}× to match the log's past.")
        }
        Some(_) => tested,
    }
}

/// Cuts a horizon into round steps, or says why it cannot be forecast. A step is long enough to
/// hold one of the `selected` events on average, since a shorter one's range says nothing.
fn steps(log: &EventLog, horizon: f64, selected: usize) -> Result<Steps> {
    let span = log.end() + log.resolution - log.start();
    let words = |length: f64| log.clock.duration(length);
    let shortest = log.resolution.max(span * SHORTEST_HORIZON);
    if horizon.is_nan() || horizon <= 0.0 || horizon < shortest * 0.9 {
        return Err(Error::of(ErrorKind::InvalidSetting, "The horizon is finer than this log's clock.")
            .with_remedy(format!("Choose at least {}.", words(shortest))));
    }
    if horizon > span {
        return Err(Error::of(
            ErrorKind::InvalidSetting,
            format!("The log covers only {}, and cannot tell what lies further ahead than that.", words(span)),
        )
        .with_remedy("Choose a shorter horizon."));
    }
    let finest = (horizon / MOST_STEPS).max(log.resolution).max(span / selected as f64);
    let round = [1.0, 5.0, MINUTE, 5.0 * MINUTE, 15.0 * MINUTE, HOUR, 3.0 * HOUR, 6.0 * HOUR, DAY, WEEK];
    let divides = |step: &f64| *step >= finest && (horizon / step).fract() == 0.0 && log.clock != Clock::Unitless;
    let count =
        round.into_iter().find(divides).map_or((horizon / finest).clamp(1.0, 20.0), |step| horizon / step) as usize;
    Ok(Steps { count, length: horizon / count as f64 / log.clock.rate_unit() })
}

/// The starts of the horizons that lie `within` a span, a whole number of them before `origin`.
/// Of very many, one is drawn from each equal stretch, so as not to fall in step with the week.
fn past_origins(origin: f64, steps: Steps, within: [f64; 2], seed: Seed) -> Vec<f64> {
    let horizon = steps.horizon();
    let nearest = ((origin - within[1]) / horizon).ceil() as usize + 1;
    let furthest = ((origin - within[0]) / horizon) as usize;
    let available = (furthest + 1).saturating_sub(nearest);
    let mut rng = seed.of("origins").rng();
    let taken = available.min(MOST_WINDOWS);
    let back = (0..taken).map(|i| nearest + rng.random_range(i * available / taken..(i + 1) * available / taken));
    back.map(|horizons| origin - horizons as f64 * horizon).collect()
}
