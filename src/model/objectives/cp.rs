//! CP-PTF and CPT-PTF: Poisson rates whose logarithm is a sum of products of factors.

use std::ops::Range;

use super::batches::Shuffled;
use super::published::ENTRY_BATCH;
use super::{Layout, standard_normal_prior};
use crate::error::Result;
use crate::events::{Tally, Tensor};
use crate::math::random::Seed;
use crate::model::background::{Background, EntryRates};
use crate::model::background::{Cycle, Slots, TimeLevels};
use crate::model::factors::PointFactors;
use crate::model::{Factors, FittedModel, Gradient, Objective, Precision, Start};
use crate::progress::Progress;

/// The rate of a Gamma(1, ·) prior on the walk's precision, without which it would grow for ever.
const PRECISION_PRIOR_RATE: f64 = 0.01;

pub(crate) struct Cp {
    events: Tensor,
    time_levels: TimeLevels,
    /// The events of each entry in each step of time.
    counts: Vec<u32>,
    /// How much of each step was observed.
    step_lengths: Vec<f64>,
    batches: Shuffled,
    seed: Seed,
    layout: Layout,
    factors: PointFactors,
    constant: usize,
    /// Steps × rank; empty for CP-PTF, whose weights are all 1.
    time_factors: Range<usize>,
    log_precision: Range<usize>,
}

impl Cp {
    /// CP-PTF or, with `time_steps`, CPT-PTF.
    pub fn new(
        events: Tensor,
        tally: &Tally,
        rank: usize,
        time_steps: Option<usize>,
        start: Start,
        seed: Seed,
    ) -> Self {
        let steps = time_steps.unwrap_or(1);
        let breaks = (1..steps).map(|step| events.start() + events.span() * step as f64 / steps as f64).collect();
        let time_levels = TimeLevels::new(breaks, Cycle::NONE, Slots::ByPeriod);
        let mut counts = vec![0; tally.entries.len() * steps];
        for (&entry, &time) in events.entry().iter().zip(events.times()) {
            counts[entry as usize * steps + time_levels.period(time)] += 1;
        }
        let mut layout = Layout::default();
        Self {
            factors: PointFactors::new(&mut layout, &tally.sizes(), rank, start),
            constant: layout.add("constant", 1).start,
            time_factors: layout.add("time factors", time_steps.unwrap_or(0) * rank),
            log_precision: layout.add("log precision", usize::from(time_steps.is_some())),
            batches: Shuffled::new(tally.entries.len(), ENTRY_BATCH, seed),
            step_lengths: time_levels
                .periods
                .pieces([events.start(), events.end()])
                .map(|(span, _)| events.schema.observed_length(span))
                .collect(),
            events,
            time_levels,
            counts,
            seed,
            layout,
        }
    }

    /// The log density of the time factors' random walk and of its precision. Adds its gradient.
    fn walk_prior(&self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let Some(&log_precision) = parameters[self.log_precision.clone()].first() else { return 0.0 };
        let rank = self.factors.rank;
        let precision = log_precision.exp();
        let first = self.time_factors.start..self.time_factors.start + rank;
        let start_density = standard_normal_prior(&parameters[first.clone()], &mut gradient[first.clone()]);
        let mut moves = 1.0;
        let mut spread = PRECISION_PRIOR_RATE;
        for later in first.end..self.time_factors.end {
            let change = parameters[later] - parameters[later - rank];
            gradient[later] -= precision * change;
            gradient[later - rank] += precision * change;
            moves += 0.5;
            spread += 0.5 * change * change;
        }
        gradient[self.log_precision.start] += moves - precision * spread;
        start_density + moves * log_precision - precision * spread
    }
}

impl Objective for Cp {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn steps_per_epoch(&self) -> usize {
        self.batches.batches
    }

    fn start(&self, progress: &Progress) -> Result<Vec<f64>> {
        let mut parameters = vec![0.0; self.layout.len()];
        self.factors.start(&mut parameters, &self.events, self.seed, progress)?;
        parameters[self.constant] = -self.events.observed_span().ln();
        parameters[self.time_factors.clone()].fill(1.0);
        Ok(parameters)
    }

    fn evaluate(&mut self, parameters: &[f64], step: usize, gradient: &mut Gradient) -> f64 {
        let gradient = gradient.touch_all();
        let factors = &self.factors;
        let priors = standard_normal_prior(&parameters[factors.block.clone()], &mut gradient[factors.block.clone()])
            + self.walk_prior(parameters, gradient);
        let rank = factors.rank;
        let steps = self.time_levels.slot_count();
        let step_lengths = &self.step_lengths;
        let (batch, weight) = self.batches.batch(step);
        let mut likelihood = 0.0;
        for &entry in batch {
            let entities = self.events.entries.get(entry);
            for (slot, &count) in self.counts[entry as usize * steps..][..steps].iter().enumerate() {
                // Where the numbers of a term's product lie: one for each mode, time included.
                let places = |r: usize| {
                    let modes = entities.iter().enumerate().map(move |(mode, &id)| factors.row(mode, id).start + r);
                    modes.chain(self.time_factors.clone().nth(slot * rank + r))
                };
                let product =
                    |r, except| places(r).filter(|&i| Some(i) != except).map(|i| parameters[i]).product::<f64>();
                let log_rate = parameters[self.constant] + (0..rank).map(|r| product(r, None)).sum::<f64>();
                let expected = step_lengths[slot] * log_rate.exp();
                likelihood += f64::from(count) * log_rate - expected;
                let slope = weight * (f64::from(count) - expected);
                gradient[self.constant] += slope;
                for r in 0..rank {
                    places(r).for_each(|place| gradient[place] += slope * product(r, Some(place)));
                }
            }
        }
        priors + weight * likelihood
    }

    fn factors(&self, parameters: &[f64]) -> Vec<Factors> {
        self.factors.read(parameters)
    }

    fn fitted(&self, parameters: &[f64], _: Precision, _: &Progress) -> Result<Option<FittedModel>> {
        let mut weights = parameters[self.time_factors.clone()].to_vec();
        weights.resize(self.time_levels.slot_count() * self.factors.rank, 1.0);
        let rates = EntryRates::Cp { constant: parameters[self.constant], weights };
        let entries = self.counts.len() / self.time_levels.slot_count();
        let background = Background::new(self.factors(parameters).into(), rates, self.time_levels.clone(), entries);
        Ok(Some(super::on_trained_entries(&self.events, background)))
    }
}
