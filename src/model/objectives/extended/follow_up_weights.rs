//! How much of the rate is follow-ups, settled by the exact likelihood once training has found their shape.
//!
//! Stochastic steps shrink a scale that explains nothing only slowly. Here it must outweigh a penalty, or go. Each scale
//! also competes with a pool of its own parents and their [decoys](super::decoys). If nothing follows anything the two are
//! exchangeable, so the pool is the better guide, and what it explains is background.

use faer::Mat;

use super::closing::Closing;
use super::decoys::{Block, Decoys};
use super::free_background::FittedRates;
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::math::lanes::{add_scaled, dot};
use crate::math::linear::{InverseRoot, product};
use crate::model::background::{Background, EntityLevels};
use crate::model::triggering::{SCALES, Triggering};
use crate::model::{FittedModel, Precision, Scope, Support};
use crate::progress::Progress;

const MOST_EVENTS: usize = 60_000;
const QUICK_EVENTS: usize = 16_000;
// The parts of the rate: the background, each scale's true parents, and each scale's pool.
const TRUE: usize = 1;
const POOLED: usize = TRUE + SCALES;
const PARTS: usize = POOLED + SCALES;
/// The weight of a scale that has gone. It is above 0, so that the model keeps its shape.
const GONE: f64 = 1e-9;
const NINETY_PERCENT: f64 = 1.645;
/// In nats: a one-sided likelihood-ratio test at about 1%.
const SIGNIFICANT_GAIN: f64 = 3.0;
/// In nats. A part that is worth less goes without a look at the others.
const NEGLIGIBLE_LOSS: f64 = 0.5;

type Weights = [f64; PARTS];

pub(super) struct FollowUpWeights {
    pub background: f64,
    pub scales: [f64; SCALES],
    /// How much lower and how much higher their share could be.
    pub margins: [f64; 2],
}

/// The parts of the rate at some events, and their integrals.
struct Sample {
    rates: [Vec<f64>; PARTS],
    integrals: Weights,
    /// The part of each that lies in the hours in which the log is closed.
    while_closed: Weights,
    blocks: Vec<Block>,
}

impl FollowUpWeights {
    pub fn fit(model: &FittedModel, events: &Tensor, closing: &Closing, progress: &Progress) -> Result<Self> {
        let mut sample = Sample::new(model, events, closing, Precision::Full, progress)?;
        let mut weights = sample.pruned((sample.len() as f64).ln());
        let with_every_scale =
            std::array::from_fn(|part| if part < POOLED { weights[part].max(0.01) } else { weights[part] });
        let unpruned = sample.maximise(with_every_scale).0;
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
        Ok(Self {
            background: sample.background_weight(&weights),
            scales: std::array::from_fn(|scale| weights[TRUE + scale].max(GONE)),
            margins: [share - low.max(0.0), high.min(1.0) - share],
        })
    }
}

/// The factor on each scale's mass that its true parents earn, at a quick look.
pub(super) fn earned_weights(
    model: &FittedModel,
    events: &Tensor,
    closing: &Closing,
    progress: &Progress,
) -> Result<[f64; SCALES]> {
    let weights = Sample::new(model, events, closing, Precision::Quick, progress)?.pruned(SIGNIFICANT_GAIN);
    Ok(std::array::from_fn(|scale| weights[TRUE + scale]))
}

/// The weights of the true parents alone.
fn of_true_parents(weights: &Weights) -> Weights {
    std::array::from_fn(|part| if (TRUE..POOLED).contains(&part) { weights[part] } else { 0.0 })
}

impl Sample {
    fn new(
        model: &FittedModel,
        events: &Tensor,
        closing: &Closing,
        precision: Precision,
        progress: &Progress,
    ) -> Result<Self> {
        let background = model.term::<Background>().expect("the extended model has a background");
        let triggering = model.term::<Triggering>().expect("the extended model has follow-ups");
        let alone =
            FittedModel::new(model.schema.clone(), model.factors.clone(), Support::All).with(background.clone());
        let scope = Scope { events, selection: &Selection::all(events.modes()), support: &Support::All, precision };
        let curve = alone.curve_in(scope, progress)?;
        let blocks =
            Block::sample(events, if precision == Precision::Full { MOST_EVENTS } else { QUICK_EVENTS }, &curve);
        let runs = blocks.chunk_by(|a, b| a.events.end == b.events.start).flat_map(|blocks| blocks.chunks(4));
        let runs: Vec<_> = runs.map(|blocks| blocks[0].events.start..blocks[blocks.len() - 1].events.end).collect();
        // For each event: the whole rate, and then its parts.
        let own = model.causes(events, &runs, progress, |own: &mut Vec<(f64, [f64; POOLED])>, causes| {
            let total = causes.total();
            let mut parts = [0.0; POOLED];
            // An event must not vouch for its own entry's correction.
            let left_out = background.without_one(events.entry()[causes.event], causes.background / total);
            parts[0] = (causes.background * left_out).max(1e-12 * total);
            parts[TRUE..].iter_mut().zip(causes.by_scale()).for_each(|(part, scale)| *part = scale.rate);
            own.push((total, parts));
        })?;
        let parents = Decoys { events, triggering, background: &curve, closing }.of_blocks(&blocks, progress)?;

        let mut sample =
            Self { rates: Default::default(), integrals: [1e-9; PARTS], while_closed: [0.0; PARTS], blocks };
        sample.integrals[0] = sample.blocks.iter().map(|block| block.integral).sum();
        let mut own = own.into_iter().flatten();
        for parents in parents {
            for (decoys, (total, parts)) in parents.decoy_rates.iter().zip(&mut own) {
                let pooled = (0..SCALES).map(|scale| parents.pooling * (parts[TRUE + scale] + decoys[scale]));
                for (rates, rate) in sample.rates.iter_mut().zip(parts.into_iter().chain(pooled)) {
                    // The bounds keep products of these finite, and free of slow subnormal numbers.
                    rates.push(if rate > 1e-30 * total { (rate / total).min(1e12) } else { 0.0 });
                }
            }
            for (sums, own, decoys) in [
                (&mut sample.integrals, parents.own.all, parents.decoys.all),
                (&mut sample.while_closed, parents.own.while_closed, parents.decoys.while_closed),
            ] {
                for scale in 0..SCALES {
                    sums[TRUE + scale] += own[scale];
                    sums[POOLED + scale] += parents.pooling * (own[scale] + decoys[scale]);
                }
            }
        }
        Ok(sample)
    }

    fn len(&self) -> usize {
        self.rates[0].len()
    }

    /// The rate at each event.
    fn totals(&self, weights: &Weights) -> Vec<f64> {
        let mut totals = vec![0.0; self.len()];
        let parts = weights.iter().zip(&self.rates).filter(|part| *part.0 > 0.0);
        parts.for_each(|(&weight, rates)| add_scaled(&mut totals, weight, rates));
        totals
    }

    fn share(&self, weights: &Weights) -> f64 {
        dot(&of_true_parents(weights), &self.integrals) / dot(weights, &self.integrals)
    }

    /// The factor on the background with which it takes over the events of the pools.
    fn background_weight(&self, weights: &Weights) -> f64 {
        weights[0] + dot(&weights[POOLED..], &self.integrals[POOLED..]) / self.integrals[0]
    }

    fn log_likelihood(&self, weights: &Weights) -> f64 {
        let totals = self.totals(weights);
        totals.chunks(8).map(|few| few.iter().product::<f64>().ln()).sum::<f64>() - dot(weights, &self.integrals)
    }

    /// The best weights of the scales that outweigh a `penalty` and beat their pools, and of the pools that matter.
    fn pruned(&self, penalty: f64) -> Weights {
        let without =
            |weights: &Weights, part: usize| std::array::from_fn(|other| weights[other] * f64::from(other != part));
        let plain = self.maximise(std::array::from_fn(|part| f64::from(part < POOLED)));
        let mut fit = self.eliminate(plain, TRUE..POOLED, penalty, without);
        // A pool joins only if the likelihood rises towards it.
        let inverses: Vec<f64> = self.totals(&fit.0).into_iter().map(f64::recip).collect();
        let rises = |part: usize| dot(&self.rates[part], &inverses) > self.integrals[part];
        let mut pooled = fit.0;
        for scale in (0..SCALES).filter(|&scale| fit.0[TRUE + scale] > 0.0 && rises(POOLED + scale)) {
            pooled[TRUE + scale] /= 2.0;
            pooled[POOLED + scale] = pooled[TRUE + scale];
        }
        if pooled != fit.0 {
            fit = self.maximise(pooled);
        }
        let given_to_its_pool = |weights: &Weights, part: usize| {
            let mut moved: Weights = without(weights, part);
            moved[part + SCALES] += weights[part];
            moved
        };
        fit = self.eliminate(fit, TRUE..POOLED, SIGNIFICANT_GAIN, given_to_its_pool);
        // The pool of a scale that has gone is only more background.
        let pools = (POOLED..PARTS).filter(|&part| fit.0[part - SCALES] > 0.0);
        self.eliminate(fit, pools, SIGNIFICANT_GAIN, without).0
    }

    /// Backward elimination from a `fit`, of those of some `parts` whose loss costs less than a `penalty`.
    fn eliminate(
        &self,
        mut fit: (Weights, f64),
        parts: impl Iterator<Item = usize>,
        penalty: f64,
        without: impl Fn(&Weights, usize) -> Weights,
    ) -> (Weights, f64) {
        let mut parts: Vec<usize> = parts.collect();
        loop {
            let (weights, best) = fit;
            let totals = self.totals(&weights);
            parts.retain(|&part| weights[part] > 0.0);
            parts.sort_by(|&a, &b| (weights[a] * self.integrals[a]).total_cmp(&(weights[b] * self.integrals[b])));
            let mut simpler: Option<(Weights, f64)> = None;
            for &part in parts.iter().filter(|&&part| self.might_go(part, weights[part], &totals, penalty)) {
                let tried = self.maximise(without(&weights, part));
                simpler = simpler.filter(|simpler| simpler.1 >= tried.1).or(Some(tried));
                if tried.1 > best - NEGLIGIBLE_LOSS {
                    break;
                }
            }
            let Some(simpler) = simpler.filter(|simpler| simpler.1 > best - penalty) else { return fit };
            fit = simpler;
        }
    }

    /// False for a part that is plainly worth its penalty: some events would have next to no rate without it.
    fn might_go(&self, part: usize, weight: f64, totals: &[f64], penalty: f64) -> bool {
        let sure = self.rates[part].iter().zip(totals).filter(|&(rate, total)| weight * rate > 0.95 * total);
        (sure.count() as f64) < 10.0 * penalty
    }

    /// The best weights and their log-likelihood, by Newton's method. A weight of 0 stays so.
    fn maximise(&self, mut weights: Weights) -> (Weights, f64) {
        // There may be no decoys at all.
        (POOLED..PARTS).for_each(|part| weights[part] *= f64::from(self.integrals[part] > 1e-9));
        let parts: Vec<usize> = (0..PARTS).filter(|&part| weights[part] > 0.0).collect();
        let mut chances = vec![vec![0.0; self.len()]; parts.len()];
        let mut best = self.log_likelihood(&weights);
        for _ in 0..25 {
            let inverses: Vec<f64> = self.totals(&weights).into_iter().map(f64::recip).collect();
            for (chances, &part) in chances.iter_mut().zip(&parts) {
                let terms = chances.iter_mut().zip(&self.rates[part]).zip(&inverses);
                terms.for_each(|((chance, rate), inverse)| *chance = weights[part] * rate * inverse);
            }
            // In units of each weight, with a faint barrier that keeps it above 0.
            let slope = |part: usize| 0.01 + weights[part] * (dot(&self.rates[part], &inverses) - self.integrals[part]);
            let slopes = Mat::from_fn(parts.len(), 1, |row, _| slope(parts[row]));
            // Only the lower triangle is read.
            let curvature =
                Mat::from_fn(parts.len(), parts.len(), |a, b| if a < b { 0.0 } else { dot(&chances[a], &chances[b]) });
            let mut root = InverseRoot::new(parts.len());
            if root.factor(curvature.as_ref(), 0.01).is_none() {
                break;
            }
            let step = product(root.inverse.transpose(), product(root.inverse.as_ref(), slopes.as_ref()).as_ref());
            let step = step.col_as_slice(0);
            let length = step.iter().map(|&step| if step < -0.9 { -0.9 / step } else { 1.0 }).fold(1.0, f64::min);
            let mut tried = [1.0, 0.3, 0.05].into_iter().map(|share| {
                let mut moved = weights;
                parts.iter().zip(step).for_each(|(&part, step)| moved[part] *= 1.0 + share * length * step);
                (moved, self.log_likelihood(&moved))
            });
            let Some((moved, value)) = tried.find(|tried| tried.1 > best) else { break };
            let has_settled = value - best < 0.01 && length == 1.0;
            (weights, best) = (moved, value);
            if has_settled {
                break;
            }
        }
        (weights, best)
    }

    /// The standard error of the share, with the follow-ups' shape held.
    fn error(&self, weights: &Weights) -> f64 {
        let share = self.share(weights).clamp(1e-9, 1.0 - 1e-9);
        let score = |(follow_ups, total): (f64, f64)| (follow_ups / total - share) / (share * (1.0 - share));
        let scores = self.totals(&of_true_parents(weights)).into_iter().zip(self.totals(weights)).map(score);
        let given_the_count = scores.map(|score| score * score).sum::<f64>().max(1.0).recip();
        // The count is itself a matter of luck, and more follow-ups raise it.
        (given_the_count + share * share / self.len().max(1) as f64).sqrt()
    }

    fn fitted<'a>(&self, weights: &Weights, events: &'a Tensor, levels: &'a EntityLevels) -> FittedRates<'a> {
        let chances = |(event, total): (usize, f64)| {
            let scales: [f64; SCALES] =
                std::array::from_fn(|scale| weights[TRUE + scale] * self.rates[TRUE + scale][event] / total);
            ((1.0 - scales.iter().sum::<f64>()).max(1e-15), scales)
        };
        let background = self.background_weight(weights);
        let weighed = |block: &Block| Block { integral: background * block.integral, ..block.clone() };
        FittedRates {
            events,
            levels,
            blocks: self.blocks.iter().map(weighed).collect(),
            chances: self.totals(weights).into_iter().enumerate().map(chances).collect(),
            children: std::array::from_fn(|scale| weights[TRUE + scale] * self.integrals[TRUE + scale]),
        }
    }
}
