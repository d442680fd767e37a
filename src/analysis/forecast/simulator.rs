//! The forecasts of a model without memory: simulated futures, as bands that are tried on the past.

use rayon::prelude::*;

use super::band::{Band, LEAST_WINDOWS, calibrate};
use super::{Backtest, Forecast, Length, check_horizon, past_origins};
use crate::error::Result;
use crate::events::{Clock, EventLog, Selection, Tensor};
use crate::math::random::Seed;
use crate::model::{FittedModel, Future, HeldLevel, Steps};
use crate::progress::Progress;

use crate::text::{DAY, HOUR, MINUTE, WEEK};
use crate::train::Fit;

const MOST_STEPS: f64 = 31.0;
const PATHS: usize = 3999;
const PATHS_IN_THE_PAST: usize = 199;

/// A forecast of the past, with the counts that then came.
struct Hindcast {
    pub total: (Band, f64),
    pub steps: Vec<(Band, f64)>,
}

struct Simulator<'a> {
    future: Future,
    /// All that really came, even of entities that the model does not know.
    events: &'a Tensor,
    selection: &'a Selection,
    steps: Steps,
}

impl<'a> Simulator<'a> {
    pub fn new(
        model: &FittedModel,
        events: &'a Tensor,
        known_until: f64,
        selection: &'a Selection,
        steps: Steps,
        progress: &Progress,
    ) -> Result<Self> {
        Ok(Self { future: model.future(events, known_until, selection, steps, progress)?, events, selection, steps })
    }

    /// The band of the total, and that of each step.
    pub fn bands(&self, origin: f64, level: HeldLevel, paths: usize, seed: Seed) -> (Band, Vec<Band>) {
        let paths = self.future.paths(origin, level, paths, seed);
        let of_step = |step: usize| Band::of(paths.iter().map(|path| path[step]).collect());
        (Band::of(paths.iter().map(|path| path.iter().sum()).collect()), (0..self.steps.count).map(of_step).collect())
    }

    /// Forecasts from each of `origins`.
    pub fn replay(&self, origins: &[f64], level: HeldLevel, seed: Seed, progress: &Progress) -> Result<Vec<Hindcast>> {
        let count = |[start, end]: [f64; 2]| {
            let within = self.events.between(start, end);
            within.filter(|&event| self.selection.contains(self.events.entities(event))).count() as f64
        };
        let hindcast = |(index, &origin): (usize, &f64)| {
            progress.check()?;
            let (total, steps) = self.bands(origin, level, PATHS_IN_THE_PAST, seed.at(index));
            let steps: Vec<(Band, f64)> = steps.into_iter().zip(self.steps.spans(origin).map(count)).collect();
            Ok(Hindcast { total: (total, steps.iter().map(|step| step.1).sum()), steps })
        };
        origins.par_iter().enumerate().map(hindcast).collect()
    }
}

/// The factors by which the bands of the total and of the steps are widened.
#[derive(Debug, Clone, Copy)]
struct Widening {
    total: f64,
    steps: f64,
}

pub(super) fn forecast(fit: &Fit, selection: &Selection, horizon: f64, progress: &Progress) -> Result<Forecast> {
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
    let earlier = held_out_from.map(|from| Simulator::new(fit.at_score(), events, from, selection, steps, progress));
    let earlier = earlier.transpose()?;
    let past_model = if earlier.is_some() { fit.at_score() } else { &fit.model };
    let past = earlier.as_ref().unwrap_or(&now);

    // A period's own level was fitted to the very counts in question, so take the one before it.
    let first_with_a_past = past_model.first_level_change().unwrap_or(events.start());
    let origins = past_origins(origin, steps.horizon(), [first_with_a_past, held_out_from.unwrap_or(origin)], seed);
    let training = past.replay(&origins, HeldLevel::Previous, seed.of("training"), progress)?;
    let widening = (training.len() >= LEAST_WINDOWS).then(|| Widening {
        total: calibrate(training.iter().map(|hindcast| &hindcast.total)),
        steps: calibrate(training.iter().flat_map(|hindcast| &hindcast.steps)),
    });
    let applied = widening.unwrap_or(Widening { total: 1.0, steps: 1.0 });
    progress.report(0.7)?;

    let origins = past_origins(origin, steps.horizon(), [held_out_from.unwrap_or(origin), origin], seed);
    let backtest = Backtest::new(&past.replay(&origins, HeldLevel::Present, seed.of("test"), progress)?, applied);
    let step = |(span, band): ([f64; 2], Band)| {
        (span.map(|time| scale.to_recorded(time)), (band.mean, band.range(applied.steps)))
    };
    let start = log.end() + log.resolution;
    let total = (total.mean, total.range(applied.total));
    let steps = steps.spans(origin).zip(bands).map(step);
    let widening = widening.map(|widening| widening.total);
    Ok(Forecast::of(log, Length::Seconds(horizon), [start, start + horizon], total, steps, widening, backtest))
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

/// Cuts a horizon into round steps, or says why it cannot be forecast. A step is long enough to
/// hold one of the `selected` events on average, since a shorter one's range says nothing.
fn steps(log: &EventLog, horizon: f64, selected: usize) -> Result<Steps> {
    check_horizon(log, horizon)?;
    let span = log.end() + log.resolution - log.start();
    let finest = (horizon / MOST_STEPS).max(log.resolution).max(span / selected as f64);
    let round = [1.0, 5.0, MINUTE, 5.0 * MINUTE, 15.0 * MINUTE, HOUR, 3.0 * HOUR, 6.0 * HOUR, DAY, WEEK];
    let divides = |step: &f64| *step >= finest && (horizon / step).fract() == 0.0 && log.clock != Clock::Unitless;
    let count =
        round.into_iter().find(divides).map_or((horizon / finest).clamp(1.0, 20.0), |step| horizon / step) as usize;
    Ok(Steps { count, length: horizon / count as f64 / log.clock.rate_unit() })
}
