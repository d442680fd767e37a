//! The forecasts of a model with memory.

use rayon::prelude::*;

use super::band::LEAST_WINDOWS;
use super::length::{calendar_steps, usual_step};
use super::{Backtest, EntityForecast, Forecast, ForecastOptions, check_horizon, past_origins};
use crate::error::{Error, ErrorKind, Result};
use crate::events::Selection;
use crate::math::count::Count;
use crate::math::random::Seed;
use crate::model::{FittedModel, Frame, Outlook, Part, Parts};
use crate::progress::Progress;
use crate::train::Fit;

/// The past's single steps are thinned to about this many.
const MOST_PAST_STEPS: usize = 2000;
/// A part with fewer events keeps the model's own range.
const LEAST_EVENTS: usize = 50;
/// The model's own range is trusted as much as ten trials: what those lose in interval score by the
/// square of a log factor.
const TRUST: f64 = 55.0;

/// A count as it was foreseen, and as it came.
type Trial = (Count, f64);

/// The factor on the deviation under which the ranges of these trials have the best interval score.
fn widening(trials: &[Trial]) -> f64 {
    let loss = |factor: f64| {
        let scores = trials.iter().map(|&(count, came)| {
            let [low, high] = count.widened(factor).range();
            (high - low + 20.0 * (low - came).max(came - high).max(0.0)) / (count.variance + 1.0).sqrt()
        });
        scores.sum::<f64>() + TRUST * factor.ln().powi(2)
    };
    let factors = (-4..=14).map(|power| 1.1f64.powi(power));
    factors.map(|factor| (factor, loss(factor))).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |best| best.0)
}

/// Forecasts from earlier moments. The first span of each is the whole horizon.
pub(crate) struct Past<'a> {
    parts: &'a Parts<'a>,
    frames: Vec<(Frame, Vec<[f64; 2]>)>,
}

impl<'a> Past<'a> {
    /// Moves `spans`, whose first is the whole horizon, back to fall `within` a period.
    pub fn new(outlook: &Outlook, parts: &'a Parts<'a>, spans: &[[f64; 2]], within: [f64; 2], seed: Seed) -> Self {
        let [origin, end] = spans[0];
        let mut origins = past_origins(origin, end - origin, within, seed);
        origins.retain(|&earlier| outlook.saw([earlier, earlier + end - origin]));
        let stride = (origins.len() * (spans.len() - 1)).div_ceil(MOST_PAST_STEPS).max(1);
        let frame = |(number, &earlier): (usize, &f64)| {
            let kept = spans[..1].iter().chain(spans.iter().skip(1 + number % stride).step_by(stride));
            let spans: Vec<[f64; 2]> = kept.map(|span| span.map(|time| time - origin + earlier)).collect();
            (parts.frame(earlier, &spans), spans)
        };
        Self { parts, frames: origins.par_iter().enumerate().map(frame).collect() }
    }

    /// A part's trials: those of its totals, and those of its steps.
    fn trials(&self, part: &Part) -> [Vec<Trial>; 2] {
        let mut trials = [Vec::new(), Vec::new()];
        for (frame, spans) in &self.frames {
            for (place, (count, &span)) in self.parts.expect(frame, part).into_iter().zip(spans).enumerate() {
                trials[place.min(1)].push((count, self.parts.within(part, span).len() as f64));
            }
        }
        trials
    }

    /// The factors on the deviations of a part's total and of its steps. `None` with too few trials.
    pub fn widening(&self, part: &Part) -> Option<[f64; 2]> {
        (self.frames.len() >= LEAST_WINDOWS).then(|| match part.events().len() {
            ..LEAST_EVENTS => [1.0; 2],
            _ => self.trials(part).map(|trials| widening(&trials)),
        })
    }
}

/// The memory of a fit's first `known` events, under one of its models.
fn outlook(fit: &Fit, model: &FittedModel, known: usize) -> Result<Outlook> {
    model.outlook(&fit.all_events, known, fit.all_events.len()).ok_or_else(no_memory)
}

pub(crate) fn no_memory() -> Error {
    Error::of(ErrorKind::Model, "This needs the extended model, and the project has one of the paper's.")
        .with_remedy("Fit the log again with the default model.")
}

pub(super) fn forecast(
    fit: &Fit,
    selection: &Selection,
    options: &ForecastOptions,
    progress: &Progress,
) -> Result<Forecast> {
    let log = &fit.log;
    let events = &fit.all_events;
    let by = options.by.as_deref().map(|name| log.mode_named(name)).transpose()?;
    // An event recorded at the last time may have come at any moment of that step of the clock.
    let start = log.end() + log.resolution;
    let end = options.horizon.after(log.clock, start)?;
    check_horizon(log, end - start)?;
    let selected = selection.events(events).count();
    let steps =
        calendar_steps(log, [start, end], options.step.unwrap_or_else(|| usual_step(log, end - start, selected)))?;
    let spans: Vec<[f64; 2]> =
        [[start, end]].iter().chain(&steps).map(|span| span.map(|time| events.scale.to_model(time))).collect();
    // Where ties are left alone, the last events lie at the very start.
    let origin = spans[0][0].next_up();
    let seed = Seed::new(fit.settings.seed).of("forecast");

    let narrowed = |also: Option<usize>| -> Vec<usize> {
        (0..events.modes()).filter(|&mode| !selection.has_all_of(mode) || also == Some(mode)).collect()
    };
    let (outlook, backtest) = rayon::join(
        || outlook(fit, &fit.model, events.len()),
        || backtest(fit, selection, &narrowed(None), &spans, seed),
    );
    let (outlook, backtest) = (outlook?, backtest?);
    progress.report(0.6)?;
    let stopped = |mode, entity| fit.level_if_stopped(mode, entity);
    let parts = outlook.parts(&narrowed(None), stopped);
    let part = parts.part(selection);
    let past = [outlook.settled_from(), spans[0][0]];
    let widening = Past::new(&outlook, &parts, &spans, past, seed).widening(&part);
    let [for_total, for_steps] = widening.unwrap_or([1.0; 2]);
    let counts = parts.expect(&parts.frame(origin, &spans), &part);

    progress.report(0.8)?;
    let to_total = counts[0].mean / counts[1..].iter().map(|count| count.mean).sum::<f64>().max(1e-300);
    let estimate = |count: Count| (count.mean, count.range());
    let steps = steps
        .into_iter()
        .zip(&counts[1..])
        .map(|(span, count)| (span, estimate(count.scaled(to_total).widened(for_steps))));
    let total = estimate(counts[0].widened(for_total));
    let mut forecast =
        Forecast::of(log, options.horizon, [start, end], total, steps, widening.map(|both| both[0]), backtest);

    let Some(mode) = by else { return Ok(forecast) };
    let parts = outlook.parts(&narrowed(by), stopped);
    let frame = parts.frame(origin, &spans[..1]);
    let past = Past::new(&outlook, &parts, &spans[..1], past, seed);
    let expect = |(entity, part): (u32, Part)| (entity, parts.expect(&frame, &part)[0], part);
    let mut entities: Vec<_> = parts.by_entity(selection, mode).into_iter().map(expect).collect();
    entities.sort_by(|a, b| b.1.mean.total_cmp(&a.1.mean));
    entities.truncate(options.top.unwrap_or(usize::MAX));
    let row = |&(entity, count, ref part): &(u32, Count, Part)| {
        progress.check()?;
        let [low, high] = count.widened(past.widening(part).map_or(1.0, |both| both[0])).range().map(|end| end as u64);
        let label = log.modes[mode].labels[entity as usize].clone();
        Ok(EntityForecast { label, expected: count.mean, low, high, entity })
    };
    forecast.by = entities.par_iter().map(row).collect::<Result<_>>()?;
    Ok(forecast)
}

/// Forecasts the held-out period with a pace, weights and a widening that have seen none of it.
fn backtest(
    fit: &Fit,
    selection: &Selection,
    modes: &[usize],
    spans: &[[f64; 2]],
    seed: Seed,
) -> Result<Option<Backtest>> {
    let was_trained = (0..fit.boundary.events).any(|event| selection.contains(fit.all_events.entities(event)));
    let Some(from) = fit.held_out_from().filter(|_| was_trained) else { return Ok(None) };
    let outlook = outlook(fit, fit.at_score(), fit.boundary.events)?;
    let parts = outlook.parts(modes, |_, _| None);
    let part = parts.part(selection);
    let past = |within| Past::new(&outlook, &parts, spans, within, seed);
    let [for_total, for_steps] = past([outlook.settled_from(), from]).widening(&part).unwrap_or([1.0; 2]);
    let [totals, steps] = past([from, spans[0][0]]).trials(&part);
    let held = |trials: &[Trial], factor: f64| {
        let holds = |&&(count, came): &&Trial| {
            let [low, high] = count.widened(factor).range();
            (low..=high).contains(&came)
        };
        trials.iter().filter(holds).count()
    };
    Ok((!totals.is_empty()).then(|| Backtest {
        windows: totals.len(),
        held: held(&totals, for_total),
        coverage: held(&totals, for_total) as f64 / totals.len() as f64,
        coverage_unwidened: held(&totals, 1.0) as f64 / totals.len() as f64,
        step_coverage: held(&steps, for_steps) as f64 / steps.len().max(1) as f64,
    }))
}
