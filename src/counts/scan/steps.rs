//! The blocks at which a series moves to a new level.

use std::ops::Range;

use super::runs::studentised;
use crate::counts::baseline::Series;
use crate::counts::measure::Sum;
use crate::math::stats::running_totals;

/// In nats. A cut that gains less is not even proposed.
const LEAST_GAIN: f64 = 4.0;
/// The batches on the shorter side of a step, whose scatter it is set against.
const BATCHES: usize = 10;
/// The sums on either side of a step, whose differences show how the level wanders there.
const NEIGHBOURS: usize = 12;

pub(super) struct Steps<'a> {
    pub series: &'a Series,
    counts: Vec<f64>,
    exposure: Vec<f64>,
    /// The fewest blocks that are a level of their own.
    pub shortest: usize,
}

/// The evidence for a step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evidence {
    pub surprise: f64,
    pub dispersion: f64,
}

/// A week of days, and less in a very short log.
pub(super) fn shortest_level(blocks: usize) -> usize {
    (blocks / 4).clamp(2, 7)
}

impl<'a> Steps<'a> {
    pub fn new(series: &'a Series) -> Self {
        let [counts, exposure] =
            [&series.counts, &series.exposure].map(|values| running_totals(values.iter().copied()));
        Self { series, counts, exposure, shortest: shortest_level(series.counts.len()) }
    }

    #[inline]
    pub fn sum(&self, Range { start, end }: Range<usize>) -> Sum {
        Sum {
            amount: (self.counts[end] - self.counts[start]).max(0.0),
            base: self.exposure[end] - self.exposure[start],
        }
    }

    fn gain(&self, [from, cut, to]: [usize; 3]) -> f64 {
        self.sum(from..cut).gain(self.sum(cut..to))
    }

    fn best_cut(&self, from: usize, to: usize) -> Option<(usize, f64)> {
        let whole = self.sum(from..to);
        let mut best: Option<(usize, f64)> = None;
        for cut in from + self.shortest..(to + 1).saturating_sub(self.shortest) {
            // Pearson's statistic bounds the gain, and takes no logarithm.
            let before = self.sum(from..cut);
            let mean = before.base * whole.value();
            let bound = (before.amount - mean).powi(2) * whole.amount / (mean * (whole.amount - mean));
            if bound > best.map_or(0.0, |best| best.1) {
                let gain = self.gain([from, cut, to]);
                best = best.filter(|best| best.1 >= gain).or(Some((cut, gain)));
            }
        }
        best
    }

    /// The quantiles of a cut's place at 2%, a half and 98%, under a flat prior.
    pub fn posterior(&self, [from, cut, to]: [usize; 3], dispersion: f64) -> [usize; 3] {
        let best = self.gain([from, cut, to]);
        let chances = (from + 1..to).map(|other| ((self.gain([from, other, to]) - best) / dispersion).min(0.0).exp());
        let totals = running_totals(chances);
        [0.02, 0.5, 0.98].map(|part| from + totals.partition_point(|&total| total < part * totals[totals.len() - 1]))
    }

    /// The edges of the levels, the series' own ends among them. Binary segmentation proposes cuts, and the weakest
    /// is dropped until all pass the `bar`.
    pub fn levels(&self, bar: f64) -> Vec<usize> {
        let blocks = self.series.counts.len();
        let mut edges = vec![0, blocks];
        let mut dispersion = None;
        let mut open = vec![(0, blocks)];
        while let Some((from, to)) = open.pop() {
            let Some((cut, gain)) = self.best_cut(from, to).filter(|best| best.1 > LEAST_GAIN) else { continue };
            if gain > LEAST_GAIN * *dispersion.get_or_insert_with(|| self.series.dispersion_of_neighbours(0..blocks, 1))
            {
                edges.push(cut);
                open.extend([(from, cut), (cut, to)]);
            }
        }
        edges.sort();
        let mut surprises = vec![f64::INFINITY; edges.len()];
        let mut stale = 1..edges.len() - 1;
        loop {
            for cut in stale.clone() {
                edges[cut] = self.best_cut(edges[cut - 1], edges[cut + 1]).map_or(edges[cut], |best| best.0);
            }
            for cut in (stale.start - 1).max(1)..(stale.end + 1).min(edges.len() - 1) {
                surprises[cut] = self.evidence([edges[cut - 1], edges[cut], edges[cut + 1]]).surprise;
            }
            let weakest = (1..edges.len() - 1).min_by(|&a, &b| surprises[a].total_cmp(&surprises[b]));
            let Some(weakest) = weakest.filter(|&cut| surprises[cut] < bar) else { return edges };
            edges.remove(weakest);
            surprises.remove(weakest);
            stale = (weakest - 1).max(1)..(weakest + 1).min(edges.len() - 1);
        }
    }

    /// The gain of a cut over the largest of four dispersions: of the blocks on either side, of their batch means,
    /// of the differences between still longer sums nearby, and the long-run one of an autoregression.
    pub fn evidence(&self, [from, cut, to]: [usize; 3]) -> Evidence {
        let sides = [from..cut, cut..to];
        let shorter = (cut - from).min(to - cut);
        let of_blocks = sides.clone().map(|side| self.dispersion(side, 1));
        let pooled = |estimates: [(f64, f64); 2]| {
            let weights = [0, 1].map(|side| estimates[side].1 * self.sum(sides[side].clone()).value());
            (estimates[0].0 * weights[0] + estimates[1].0 * weights[1]) / (weights[0] + weights[1]).max(1e-300)
        };
        let of_batches = pooled(sides.clone().map(|side| self.dispersion(side, shorter.div_ceil(BATCHES))));
        let blocks = self.series.counts.len();
        let run = (shorter / 2).min(blocks / (2 * NEIGHBOURS)).max(1);
        let near = [cut - (cut / run).min(NEIGHBOURS) * run..cut, cut..blocks.min(cut + NEIGHBOURS * run)];
        let of_runs =
            pooled(near.map(|side| (self.series.dispersion_of_neighbours(side.clone(), run), side.len() as f64)));
        // What is left of a drift is correlated too, so this is allowed only so much.
        let correlation = self.correlation(&sides);
        let of_spells =
            pooled(of_blocks) * ((1.0 + correlation) / (1.0 - correlation)).min((shorter as f64 / 5.0).max(3.0));
        let dispersion =
            [of_blocks[0].0, of_blocks[1].0, of_batches, of_runs, of_spells].into_iter().fold(1.0, f64::max);
        Evidence { surprise: studentised(self.gain([from, cut, to]) / dispersion, blocks as f64), dispersion }
    }

    /// The correlation of neighbouring blocks' residuals about their sides' means, less its standard error.
    fn correlation(&self, sides: &[Range<usize>; 2]) -> f64 {
        let (mut products, mut squares, mut count) = (0.0, 1e-300, 1.0_f64);
        for side in sides {
            let (value, mut last) = (self.sum(side.clone()).value(), 0.0);
            for block in side.clone().map(|block| self.sum(block..block + 1)).filter(|block| block.base * value > 0.0) {
                let residual = (block.amount - block.base * value) / (block.base * value + 1.0).sqrt();
                (products, squares, count) = (products + residual * last, squares + residual * residual, count + 1.0);
                last = residual;
            }
        }
        (products / squares - count.sqrt().recip()).clamp(0.0, 0.99)
    }

    /// Pearson's dispersion of the batches of one side about their mean, and its degrees of freedom.
    fn dispersion(&self, side: Range<usize>, batch: usize) -> (f64, f64) {
        let value = self.sum(side.clone()).value();
        let batches = side.clone().step_by(batch).map(|start| self.sum(start..side.end.min(start + batch)));
        // A batch that expects next to nothing would count a single event as a wild one.
        let least = 0.2 * value * self.sum(side.clone()).base * batch as f64 / side.len() as f64;
        let (mut squares, mut weights, mut count) = (0.0, 0.0, 0.0);
        for batch in batches.filter(|batch| batch.base * value > 0.0) {
            let mean = batch.base * value;
            squares += (batch.amount - mean).powi(2) / (mean + least);
            weights += mean / (mean + least);
            count += 1.0;
        }
        if count > 1.0 { (squares / weights * count / (count - 1.0), count - 1.0) } else { (0.0, 0.0) }
    }
}
