//! Runs of bins that lie far from what is usual, where chance is the series' own scatter at that length.

use std::ops::Range;

use crate::counts::baseline::{Baseline, Series};
use crate::counts::table::Term;
use crate::math::count::Count;
use crate::math::stats::{poisson_surprise, quantile, running_totals};

/// The lengths of the runs, in bins and then in blocks.
const BINS: [usize; 4] = [1, 2, 4, 10];
const BLOCKS: [usize; 6] = [1, 2, 3, 5, 8, 14];
/// A length needs so many runs side by side to show its scatter. Below the second number it is also taken to scatter
/// no less than the length before it.
const LEAST_RUNS: [usize; 2] = [5, 30];
const ROUNDS: usize = 8;
/// The deviation of a holiday's count, as a part of what was expected of it.
const HOLIDAY_DEVIATION: f64 = 0.5;

/// What a run would hold at the lower and at the higher of the levels that it is set against.
#[derive(Debug, Clone, Copy)]
pub(in crate::counts) struct Usual {
    pub range: [f64; 2],
    /// The factor on the variance that comes from the error of those levels.
    pub inflation: f64,
}

#[derive(Debug, Clone)]
pub(in crate::counts) struct Run {
    pub bins: Range<usize>,
    pub observed: f64,
    pub expected: Count,
    /// Minus the log of the chance of a count so far out, and the least that is a finding.
    pub surprise: f64,
    pub bar: f64,
    /// The same against the calm runs alone.
    pub surprise_if_calm: f64,
    /// Of a run that lies ahead, how many separate runs in the past rose as far.
    pub precedents: usize,
}

/// The variance of a run over its mean: a constant where events come in clumps, and growing with the mean where
/// something like the weather moves them all. The larger of the two is taken.
#[derive(Debug, Clone, Copy, Default)]
struct Scatter {
    dispersion: f64,
    squared_variation: f64,
}

struct Sample {
    start: usize,
    observed: f64,
    /// The nearest of the usual counts.
    mean: f64,
    inflation: f64,
}

/// The sums that give a [`Scatter`], with each run weighted so that neither empty hours nor busy ones decide alone.
#[derive(Clone, Copy, Default)]
struct Moments([f64; 4]);

impl Moments {
    fn with<'a>(self, samples: impl IntoIterator<Item = &'a Sample>, typical: f64) -> Self {
        let Self(mut sums) = self;
        for Sample { observed, mean, .. } in samples {
            let (square, weight) = ((observed - mean).powi(2), 1.0 / (mean + typical));
            let terms = [square, *mean, (square - mean) * weight, mean * mean * weight];
            (0..4).for_each(|sum| sums[sum] += terms[sum] * weight);
        }
        Self(sums)
    }

    fn scatter(self) -> Scatter {
        let Self(sums) = self;
        Scatter { dispersion: sums[0] / sums[1].max(1e-300), squared_variation: sums[2] / sums[3].max(1e-300) }
    }
}

impl Scatter {
    fn dispersion_at(self, mean: f64) -> f64 {
        self.dispersion.max(1.0 + self.squared_variation.max(0.0) * mean)
    }
}

/// The surprise that is left once the scatter is known only from so many values, as under Student's t. The scatter
/// is not taken to be more than four standard errors too low, or a short past could never show anything.
pub(in crate::counts) fn studentised(surprise: f64, freedom: f64) -> f64 {
    (0.5 * freedom * (2.0 * surprise / freedom).ln_1p()).max(surprise / (1.0 + 4.0 * (2.0 / freedom).sqrt()))
}

/// The runs of a scan that stand out, at least from the calm ones.
#[derive(Default)]
pub(in crate::counts) struct Runs {
    pub outlying: Vec<Run>,
    /// For each length in the grid's bins, the variance over the mean with no run left out.
    pub dispersions: Vec<(usize, f64)>,
}

impl Runs {
    /// Tests the runs within `tested`, with the scatter of those within `learned`. Where the series only scatters,
    /// one of them passes its bar with the chance `alarms`.
    pub fn scan(
        baseline: &Baseline,
        series: &Series,
        usual: impl Fn(Range<usize>) -> Option<Usual>,
        [learned, tested]: [Range<usize>; 2],
        terms: &[Term],
        alarms: f64,
    ) -> Self {
        // The whole log is one series, and can afford runs that start at more times.
        let overlap = if terms.is_empty() { 8 } else { 2 };
        let block = baseline.grid.per_block / series.width;
        let mut lengths: Vec<usize> =
            BINS.into_iter().filter(|&bins| 2 * bins <= block).chain(BLOCKS.map(|n| n * block)).collect();
        lengths.extend((learned != tested).then_some(tested.len()));
        lengths.retain(|&length| length <= tested.len() && (length == 1 || length * LEAST_RUNS[0] <= learned.len()));
        lengths.sort();
        lengths.dedup();
        let totals = running_totals(series.counts.iter().copied());
        let (mut runs, mut shorter) = (Self::default(), Scatter::default());
        for &length in &lengths {
            let stride = (length / overlap).clamp(1, block);
            let samples = |bins: &Range<usize>| -> Vec<Sample> {
                let starts = (bins.start..(bins.end + 1).saturating_sub(length)).rev().step_by(stride);
                let sample = |start: usize| {
                    let Usual { range: [low, high], inflation } = usual(start..start + length)?;
                    let observed = (totals[start + length] - totals[start]).max(0.0);
                    (low > 0.0).then(|| Sample { start, observed, mean: observed.clamp(low, high), inflation })
                };
                let mut samples = Vec::with_capacity(starts.len());
                samples.extend(starts.filter_map(sample));
                samples
            };
            // Runs that nearly coincide are less than two tests.
            let tests = |samples: &[Sample]| {
                samples.len().max(1) as f64 * (stride as f64 / (length / 2).clamp(1, block) as f64).sqrt()
            };
            let bar = |samples: &[Sample]| (2.0 * lengths.len() as f64 * tests(samples) / alarms).ln();
            let past = samples(&learned);
            let least = if learned.len() < LEAST_RUNS[1] * length { shorter } else { Scatter::default() };
            // A long run's scatter is known from the few of its length, and borne out by the many blocks.
            let freedom = (learned.len() as f64 / ((length * length.min(block)) as f64).sqrt()).max(2.0);
            let test = Test { baseline, width: series.width, length, least, freedom };
            let [calm, ordinary, all] = test.scatters(&past, bar(&past), learned == tested);
            shorter = Scatter { squared_variation: 0.0, dispersion: ordinary.dispersion.max(least.dispersion) };
            runs.dispersions.push((length * series.width, all.dispersion));
            let ahead = (learned != tested).then(|| samples(&tested));
            let now = ahead.as_ref().unwrap_or(&past);
            let bar = bar(now);
            for sample in now {
                let surprise_if_calm = test.surprise(sample, calm, bar / 2.0);
                if surprise_if_calm > bar / 2.0 {
                    let surprise = test.surprise(sample, ordinary, 0.0);
                    let expected = test.expected(sample, if surprise > bar { ordinary } else { calm });
                    let bins = sample.start..sample.start + length;
                    let rise = |sample: &Sample| poisson_surprise(sample.observed, sample.mean);
                    let earlier = ahead.iter().flat_map(|_| &past).filter(|other| other.observed > other.mean + 1.0);
                    let mut starts: Vec<usize> =
                        earlier.filter(|other| rise(other) >= rise(sample)).map(|other| other.start).collect();
                    starts.dedup_by(|next, last| *last - *next < length.max(block));
                    let precedents = starts.len();
                    runs.outlying.push(Run {
                        bins,
                        observed: sample.observed,
                        expected,
                        surprise,
                        bar,
                        surprise_if_calm,
                        precedents,
                    });
                }
            }
        }
        runs
    }
}

/// The test of the runs of one length.
struct Test<'a> {
    baseline: &'a Baseline<'a>,
    width: usize,
    length: usize,
    least: Scatter,
    freedom: f64,
}

impl Test<'_> {
    fn expected(&self, &Sample { start, mean, inflation, .. }: &Sample, scatter: Scatter) -> Count {
        let holiday = self.baseline.holiday_share(start * self.width..(start + self.length) * self.width);
        let dispersion = scatter.dispersion_at(mean).max(self.least.dispersion) * inflation;
        Count { mean, variance: mean * dispersion + (HOLIDAY_DEVIATION * holiday * mean).powi(2) }
    }

    /// 0 if it is plainly under `wanted`.
    #[inline(always)]
    fn surprise(&self, sample: &Sample, scatter: Scatter, wanted: f64) -> f64 {
        let square = (sample.observed - sample.mean).powi(2);
        let square = square * if sample.observed > sample.mean { 0.5 } else { 1.0 };
        if square < (wanted - 3.0) * sample.mean {
            0.0
        } else {
            self.exact_surprise(sample, scatter, square / sample.mean + 3.0, wanted)
        }
    }

    /// The same, given the `most` that it would be for a Poisson count.
    fn exact_surprise(&self, sample: &Sample, scatter: Scatter, most: f64, wanted: f64) -> f64 {
        let expected = self.expected(sample, scatter);
        let dispersion = expected.variance / expected.mean;
        if most / dispersion * (1.0 + dispersion.ln()) + 3.0 < wanted {
            return 0.0;
        }
        studentised(expected.surprise(sample.observed), self.freedom)
    }

    /// The scatter of the calm runs, of all that are no findings, and of all.
    ///
    /// The second is a forward search from the first: each round takes in the runs that the last one makes ordinary.
    /// So a heavy tail raises the bar, and a few storms that stand apart do not hide one another.
    fn scatters<'s>(&self, samples: &'s [Sample], bar: f64, is_tested: bool) -> [Scatter; 3] {
        let typical = samples.iter().map(|sample| sample.mean).sum::<f64>() / samples.len().max(1) as f64;
        let square = |sample: &Sample| (sample.observed - sample.mean).powi(2) / (sample.mean + 0.2 * typical);
        let some = samples.iter().step_by(samples.len().div_ceil(500).max(1) | 1);
        let dispersion = quantile(some.map(square), 0.68).max(1.0);
        let calm = Scatter { dispersion, squared_variation: (dispersion - 1.0) / typical.max(1.0) };
        // The run that is about to be judged has no say in the scatter.
        let squares = samples.iter().map(|sample| (square(sample), sample));
        let furthest = squares.reduce(|best, next| if next.0 < best.0 { best } else { next }).filter(|_| is_tested);
        let mut outlying: Vec<&Sample> =
            samples.iter().filter(|sample| self.surprise(sample, calm, bar) > bar).collect();
        let clear_of = |outlying: &[&Sample]| {
            let mut starts: Vec<usize> =
                outlying.iter().chain(furthest.iter().map(|best| &best.1)).map(|other| other.start).collect();
            starts.sort_unstable();
            // Starts fall, so the nearest of those that are left out is the last of their list.
            move |sample: &&Sample| {
                while starts.pop_if(|other| *other >= sample.start + self.length).is_some() {}
                starts.last().is_none_or(|other| other.abs_diff(sample.start) >= self.length)
            }
        };
        let (mut is_clear, mut doubtful) = (clear_of(&outlying), Vec::new());
        let is_sure = |sample: &&'s Sample| {
            is_clear(sample) || {
                doubtful.push(*sample);
                false
            }
        };
        let sure = Moments::default().with(samples.iter().filter(is_sure), typical);
        let mut ordinary = sure.scatter();
        for _ in 1..ROUNDS {
            let before = outlying.len();
            outlying.retain(|sample| self.surprise(sample, ordinary, bar) > bar);
            if outlying.len() == before {
                break;
            }
            ordinary = sure.with(doubtful.iter().copied().filter(clear_of(&outlying)), typical).scatter();
        }
        [calm, ordinary, sure.with(doubtful, typical).scatter()]
    }
}
