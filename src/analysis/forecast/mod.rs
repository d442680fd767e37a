//! What comes next: the fitted process run forward, with a band that has been tried on the past.

mod band;
mod length;
mod remembered;
mod simulator;

use rand::RngExt;
use serde::Serialize;

use self::band::LEAST_WINDOWS;
pub use self::length::Length;
pub(crate) use self::length::{calendar_steps, usual_step};
pub(crate) use self::remembered::{Past, no_memory};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Selection};
use crate::math::random::Seed;
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, MINUTE, WEEK, YEAR};
use crate::train::{Fit, Model};

/// The most windows of the past on which the band is calibrated, and then tested.
const MOST_WINDOWS: usize = 200;
const POOR_COVERAGE: f64 = 0.7;
/// A horizon must be at least this part of the log, or it drowns in the rounding of times.
const SHORTEST_HORIZON: f64 = 1e-9;

/// A mean count, and the ends of its 90% range.
type Estimate = (f64, [f64; 2]);

/// What to forecast.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ForecastOptions {
    /// How far ahead. It is refused if it is finer than the log's clock or longer than the log.
    pub horizon: Length,
    /// The length of a step. Steps follow the calendar, so the first and the last may be short.
    pub step: Option<Length>,
    /// A mode, to forecast each of its entities too.
    pub by: Option<String>,
    /// Keeps only so many of the busiest of those.
    pub top: Option<usize>,
}

impl ForecastOptions {
    /// The total, in steps that suit the horizon.
    pub fn new(horizon: Length) -> Self {
        Self { horizon, step: None, by: None, top: None }
    }
}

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
    /// The horizon in steps, each with a 90% range of its own.
    pub steps: Vec<ForecastStep>,
    /// Each entity of the mode that was asked for, the busiest first. Labels not yet seen make up the rest of the total.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<EntityForecast>,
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
    /// When it ends.
    pub end: String,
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

/// One entity's part of a [`Forecast`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EntityForecast {
    /// The label.
    pub label: String,
    /// The mean count over the whole horizon.
    pub expected: f64,
    /// The least count in the 90% range.
    pub low: u64,
    /// The greatest count in the 90% range.
    pub high: u64,
    #[serde(skip)]
    pub(crate) entity: u32,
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

impl Forecast {
    /// `horizon` is in the log's own unit: seconds, where time has one.
    pub(crate) fn new(fit: &Fit, selection: &Selection, horizon: f64, progress: &Progress) -> Result<Self> {
        Self::with(fit, selection, &ForecastOptions::new(Length::Seconds(horizon)), progress)
    }

    pub(crate) fn with(
        fit: &Fit,
        selection: &Selection,
        options: &ForecastOptions,
        progress: &Progress,
    ) -> Result<Self> {
        match options.horizon {
            Length::Seconds(horizon) if !fit.looks_ahead() && options.by.is_none() && options.step.is_none() => {
                simulator::forecast(fit, selection, horizon, progress)
            }
            Length::Months(_)
                if fit.settings.model != Model::Extended && options.by.is_none() && options.step.is_none() =>
            {
                let start = fit.log.end() + fit.log.resolution;
                simulator::forecast(fit, selection, options.horizon.after(fit.log.clock, start)? - start, progress)
            }
            _ => remembered::forecast(fit, selection, options, progress),
        }
    }

    /// Puts a forecast into words. Times are recorded ones.
    fn of(
        log: &EventLog,
        horizon: Length,
        [start, end]: [f64; 2],
        (expected, range): Estimate,
        steps: impl Iterator<Item = ([f64; 2], Estimate)>,
        widening: Option<f64>,
        backtest: Option<Backtest>,
    ) -> Self {
        let step = |(span, (expected, range)): ([f64; 2], Estimate)| {
            let [low, high] = range.map(|count| count as u64);
            let [start, end] = span.map(|time| log.clock.iso(time));
            ForecastStep { start, end, expected, low, high, span }
        };
        let [low, high] = range.map(|count| count as u64);
        let summary = format!(
            "Expect about {} events in the next {}, with a 90% range of {} to {}.",
            text::significant(expected, 2),
            horizon.name(log.clock),
            text::count(low as usize),
            text::count(high as usize),
        );
        Self {
            start: log.clock.iso(start),
            end: log.clock.iso(end),
            expected,
            low,
            high,
            reliability: reliability(widening, backtest.as_ref()),
            widening,
            backtest,
            steps: steps.map(step).collect(),
            by: Vec::new(),
            summary,
        }
    }

    /// As it reads after "next": `hour`, `7 days`.
    pub(crate) fn horizon_name(clock: Clock, horizon: f64) -> String {
        let named = [(1.0, "second"), (MINUTE, "minute"), (HOUR, "hour"), (DAY, "day"), (YEAR, "year")];
        let name = named.into_iter().find(|unit| unit.0 == horizon && clock != Clock::Unitless);
        name.map_or_else(|| clock.duration(horizon), |unit| unit.1.into())
    }

    /// The longest horizon that is offered can seldom be tested, so this is the one before it.
    pub(crate) fn usual_horizon(log: &EventLog) -> f64 {
        let horizons = Self::horizons(log);
        horizons[horizons.len().saturating_sub(2)]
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

/// Says why a horizon cannot be forecast.
fn check_horizon(log: &EventLog, horizon: f64) -> Result<()> {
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
    Ok(())
}

/// The starts of the horizons that lie `within` a span, a whole number of them before `origin`.
/// Of very many, one is drawn from each equal stretch, so as not to fall in step with the week.
pub(crate) fn past_origins(origin: f64, horizon: f64, within: [f64; 2], seed: Seed) -> Vec<f64> {
    let nearest = ((origin - within[1]) / horizon).ceil() as usize + 1;
    let furthest = ((origin - within[0]) / horizon) as usize;
    let available = (furthest + 1).saturating_sub(nearest);
    let mut rng = seed.of("origins").rng();
    let taken = available.min(MOST_WINDOWS);
    let back = (0..taken).map(|i| nearest + rng.random_range(i * available / taken..(i + 1) * available / taken));
    back.map(|horizons| origin - horizons as f64 * horizon).collect()
}
