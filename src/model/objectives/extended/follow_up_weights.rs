//! How much of the rate is follow-ups, settled by the exact likelihood once training has found their shape.
//!
//! Stochastic steps shrink a scale that explains nothing only slowly. Here it must outweigh a penalty, or go.

use std::ops::Range;

use ndarray::{Array1, Array2};

use super::closing::Closing;
use super::free_background::{BLOCK, Block, FittedRates};
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::math::linear::{InverseRoot, as_matrix, to_array};
use crate::model::background::{Background, EntityLevels};
use crate::model::triggering::{SCALES, Triggering};
use crate::model::{FittedModel, sample_runs};
use crate::progress::Progress;

const MOST_EVENTS: usize = 60_000;
/// The background, and then each scale.
const PARTS: usize = 1 + SCALES;
/// The weight of a scale that has gone. It is above 0, so that the model keeps its shape.
const GONE: f64 = 1e-9;
const NINETY_PERCENT: f64 = 1.645;

pub(super) struct FollowUpWeights {
    pub background: f64,
    pub scales: [f64; SCALES],
    /// How much lower and how much higher their share could be.
    pub margins: [f64; 2],
}

/// The parts of the rate at some events, and their integrals.
struct Sample {
    rates: Vec<[f64; PARTS]>,
    integrals: [f64; PARTS],
    /// The part of each that lies in the hours in which the log is closed.
    while_closed: [f64; PARTS],
    blocks: Vec<Block>,
}

impl FollowUpWeights {
    pub fn fit(model: &FittedModel, events: &Tensor, closing: &Closing, progress: &Progress) -> Result<Self> {
        let mut sample = Sample::new(model, events, closing, progress)?;
        let penalty = (sample.rates.len() as f64).ln();
        let (unpruned, mut best) = sample.maximise([1.0; PARTS]);
        let mut weights = unpruned;
        loop {
            let without = |part: usize| {
                sample.maximise(std::array::from_fn(|other| if other == part { 0.0 } else { weights[other] }))
            };
            let tried =
                (1..PARTS).filter(|&part| weights[part] > 0.0 && sample.might_go(&weights, part, penalty)).map(without);
            let Some(simpler) = tried.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|simpler| simpler.1 > best - penalty)
            else {
                break;
            };
            (weights, best) = simpler;
        }
        // A scale earns its place without this allowance, or it would win by keeping the hours better than the rhythm.
        if sample.while_closed != [0.0; PARTS] {
            sample.integrals = std::array::from_fn(|part| sample.integrals[part] - sample.while_closed[part]);
            weights = sample.maximise(weights).0;
        }
        let share = sample.share(&weights);
        let margin = NINETY_PERCENT * sample.error(&unpruned);
        let steady = EntityLevels::default();
        let levels = model.history().map_or(&steady, |history| &history.entities);
        let low = sample.fitted(&weights, events, levels).least_share().min(share) - margin;
        let in_episodes = model.history().map_or(0.0, |history| history.in_short_episodes / events.len() as f64);
        let high = sample.share(&unpruned).max(share) + margin + in_episodes * (1.0 - share);
        let scales = std::array::from_fn(|scale| weights[1 + scale].max(GONE));
        Ok(Self { background: weights[0], scales, margins: [share - low.max(0.0), high.min(1.0) - share] })
    }
}

impl Sample {
    fn new(model: &FittedModel, events: &Tensor, closing: &Closing, progress: &Progress) -> Result<Self> {
        let background = model.term::<Background>().expect("the extended model has a background");
        let triggering = model.term::<Triggering>().expect("the extended model has follow-ups");
        let runs = sample_runs(0..events.len(), MOST_EVENTS);
        let rates = model.causes(events, &runs, progress, |rates: &mut Vec<[f64; PARTS]>, causes| {
            let total = causes.total();
            let mut parts = [0.0; PARTS];
            // An event must not vouch for its own entry's correction.
            parts[0] = (causes.background / total
                * background.without_one(events.entry()[causes.event], causes.background / total))
            .max(1e-12);
            parts[1..].iter_mut().zip(causes.by_scale()).for_each(|(part, scale)| *part = scale.rate / total);
            rates.push(parts);
        })?;
        let alone = FittedModel::new(model.schema.clone(), model.factors.clone(), model.support().clone())
            .with(background.clone());
        let curve = alone.curve(events, &Selection::all(events.modes()), progress)?;
        let times = events.times();
        let blocks =
            runs.iter().flat_map(|run| run.clone().step_by(BLOCK).map(|first| first..run.end.min(first + BLOCK)));
        let block = |events: Range<usize>| {
            let span = [times[events.start.saturating_sub(1)], times[events.end - 1]];
            let [before, after] = span.map(|time| curve.cumulative_background(time));
            Block { events, span, integral: (after - before).max(1e-9) }
        };
        let blocks: Vec<Block> = blocks.map(block).collect();
        let mut integrals = [1e-9; PARTS];
        integrals[0] = blocks.iter().map(|block| block.integral).sum();
        let mut while_closed = [0.0; PARTS];
        // Over the very spans that the background is, or the luck of the sample would favour one of the two.
        for run in runs {
            let span = [times[run.start.saturating_sub(1)], times[run.end - 1]];
            for parent in run.start.saturating_sub(triggering.window.max_parents)..run.end {
                let lasts = triggering.window.influence(times, parent, events.observed_until(parent));
                let [from, to] = span.map(|time| (time - times[parent]).min(lasts).max(0.0));
                if from == to {
                    continue;
                }
                let closed = closing.next_after(times[parent]).map(|delays| delays.map(|delay| delay.clamp(from, to)));
                for (scale, (mass, decay)) in triggering.masses.iter().zip(triggering.decays).enumerate() {
                    let arriving =
                        |[from, to]: [f64; 2]| -mass * (-from / decay).exp() * ((from - to) / decay).exp_m1();
                    integrals[1 + scale] += arriving([from, to]);
                    while_closed[1 + scale] += closed.map_or(0.0, arriving);
                }
            }
        }
        Ok(Self { rates: rates.concat(), integrals, while_closed, blocks })
    }

    fn share(&self, weights: &[f64; PARTS]) -> f64 {
        1.0 - weights[0] * self.integrals[0] / total(weights, &self.integrals)
    }

    fn log_likelihood(&self, weights: &[f64; PARTS]) -> f64 {
        let logs = self.rates.chunks(8).map(|few| few.iter().map(|rates| total(weights, rates)).product::<f64>().ln());
        logs.sum::<f64>() - total(weights, &self.integrals)
    }

    /// False for a part that is plainly worth its penalty: some events would have next to no rate without it.
    fn might_go(&self, weights: &[f64; PARTS], part: usize, penalty: f64) -> bool {
        let sure = self.rates.iter().filter(|rates| weights[part] * rates[part] > 0.95 * total(weights, rates));
        (sure.count() as f64) < 10.0 * penalty
    }

    /// The best weights and their log-likelihood, by Newton's method. A weight of 0 stays so.
    fn maximise(&self, mut weights: [f64; PARTS]) -> ([f64; PARTS], f64) {
        let mut best = self.log_likelihood(&weights);
        for _ in 0..25 {
            // In units of each weight, with a faint barrier that keeps it above 0.
            let mut slope: [f64; PARTS] = std::array::from_fn(|part| 0.01 - weights[part] * self.integrals[part]);
            let mut curvature = [[0.0; PARTS]; PARTS];
            for rates in &self.rates {
                let per_total = total(&weights, rates).recip();
                let chances: [f64; PARTS] = std::array::from_fn(|part| weights[part] * rates[part] * per_total);
                for ((slope, row), chance) in slope.iter_mut().zip(&mut curvature).zip(chances) {
                    *slope += chance;
                    *row = std::array::from_fn(|other| row[other] + chance * chances[other]);
                }
            }
            let mut root = InverseRoot::new(PARTS);
            if root.factor(as_matrix(&Array2::from(curvature.to_vec())), 0.01).is_none() {
                break;
            }
            let root = to_array(root.inverse.as_ref());
            let step = root.t().dot(&root.dot(&Array1::from(slope.to_vec())));
            let length = step.iter().map(|&step| if step < -0.9 { -0.9 / step } else { 1.0 }).fold(1.0, f64::min);
            let tried = [1.0, 0.3, 0.05].into_iter().map(|part| {
                let moved = std::array::from_fn(|index| weights[index] * (1.0 + part * length * step[index]));
                (moved, self.log_likelihood(&moved))
            });
            let Some((moved, value)) = tried.into_iter().find(|tried| tried.1 > best) else { break };
            let has_settled = value - best < 0.01 && length == 1.0;
            (weights, best) = (moved, value);
            if has_settled {
                break;
            }
        }
        (weights, best)
    }

    /// The standard error of the share, with the follow-ups' shape held.
    fn error(&self, weights: &[f64; PARTS]) -> f64 {
        let share = self.share(weights).clamp(1e-9, 1.0 - 1e-9);
        let score = |rates: &[f64; PARTS]| {
            let background = weights[0] * rates[0] / total(weights, rates);
            (1.0 - background) / share - background / (1.0 - share)
        };
        let given_the_count = self.rates.iter().map(|rates| score(rates).powi(2)).sum::<f64>().max(1.0).recip();
        // The count is itself a matter of luck, and more follow-ups raise it.
        (given_the_count + share * share / self.rates.len().max(1) as f64).sqrt()
    }

    fn fitted<'a>(&self, weights: &[f64; PARTS], events: &'a Tensor, levels: &'a EntityLevels) -> FittedRates<'a> {
        let chances = |rates: &[f64; PARTS]| {
            let per_total = total(weights, rates).recip();
            let chance = |part: usize| weights[part] * rates[part] * per_total;
            (chance(0), std::array::from_fn(|scale| chance(1 + scale)))
        };
        let weighed = |block: &Block| Block { integral: weights[0] * block.integral, ..block.clone() };
        FittedRates {
            events,
            levels,
            blocks: self.blocks.iter().map(weighed).collect(),
            chances: self.rates.iter().map(chances).collect(),
            children: std::array::from_fn(|scale| weights[1 + scale] * self.integrals[1 + scale]),
        }
    }
}

#[inline]
fn total(weights: &[f64; PARTS], parts: &[f64; PARTS]) -> f64 {
    weights.iter().zip(parts).map(|(weight, part)| weight * part).sum()
}
