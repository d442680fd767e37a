//! The log-likelihood of held-out events.

use serde::{Deserialize, Serialize};

use super::{FittedModel, Precision, Scope, Support, sample_runs};
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::math::stats::variance;
use crate::progress::Progress;

const QUICK_EVENTS: usize = 10_000;

/// The rules by which held-out events are scored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[non_exhaustive]
pub enum Protocol {
    /// Every combination of known entities counts, and training events can be parents.
    #[default]
    Standard,
    /// The paper's: only entries with held-out events count, which flatters every model.
    Paper,
}

/// A log-likelihood, with rates per hour.
#[derive(Debug, Clone)]
pub(crate) struct Score {
    /// The events and the log-likelihood of each of up to five consecutive parts.
    pub segments: Vec<(usize, f64)>,
}

impl Score {
    pub const SEGMENTS: usize = 5;

    pub fn events(&self) -> usize {
        self.segments.iter().map(|segment| segment.0).sum()
    }

    pub fn total(&self) -> f64 {
        self.segments.iter().map(|segment| segment.1).sum()
    }

    pub fn per_event(&self) -> f64 {
        self.total() / self.events() as f64
    }

    /// The gain over another model in nats per event, and its standard error over the segments.
    pub fn gain_over(&self, other: &Self) -> (f64, f64) {
        let gains: Vec<f64> =
            self.segments.iter().zip(&other.segments).map(|(a, b)| (a.1 - b.1) / a.0 as f64).collect();
        (self.per_event() - other.per_event(), (variance(&gains) / gains.len() as f64).sqrt())
    }
}

/// The held-out events that can be scored, and what a protocol scores them against.
#[derive(Debug, Clone)]
pub(crate) struct HeldOut {
    /// The scored events, after those that are only parents.
    events: Tensor,
    first: usize,
    period: (f64, f64),
    support: Support,
}

impl HeldOut {
    /// `None` if no event from `boundary` on names only entities that are within `sizes`.
    pub fn new(all: &Tensor, boundary: usize, sizes: &[usize], protocol: Protocol) -> Option<Self> {
        let first = if protocol == Protocol::Standard { boundary } else { 0 };
        let events = all.slice(boundary - first..all.len()).known_to(sizes);
        if events.len() == first {
            return None;
        }
        let (period, support) = match protocol {
            Protocol::Standard => ((all.times()[boundary - 1], all.end()), Support::All),
            Protocol::Paper => ((events.start(), events.end()), Support::Entries(events.distinct_entries().into())),
        };
        Some(Self { events, first, period, support })
    }

    /// The score that is reported; `None` if it is not finite.
    pub fn score(&self, model: &FittedModel, progress: &Progress) -> Result<Option<Score>> {
        self.score_on(model, &self.support, Precision::Full, progress)
    }

    /// An estimate in nats per event, by which to follow training and choose an epoch. A model is
    /// judged here on no more entries than it was trained to explain.
    pub fn monitor(&self, model: &FittedModel, progress: &Progress) -> Result<Option<f64>> {
        let support = if matches!(self.support, Support::All) { model.support() } else { &self.support };
        Ok(self.score_on(model, support, Precision::Quick, progress)?.map(|score| score.per_event()))
    }

    fn score_on(
        &self,
        model: &FittedModel,
        support: &Support,
        precision: Precision,
        progress: &Progress,
    ) -> Result<Option<Score>> {
        let first = self.first.min(model.history_length());
        let events = &self.events.slice(self.first - first..self.events.len());
        let count = events.len() - first;
        let selection = &Selection::all(events.modes());
        let curve = model.curve_in(Scope { events, selection, support, precision }, progress)?;
        let (parts, most) =
            if precision == Precision::Full { (Score::SEGMENTS.min(count), usize::MAX) } else { (1, QUICK_EVENTS) };
        let mut segments = Vec::new();
        let mut start = self.period.0;
        for part in 0..parts {
            let range = first + part * count / parts..first + (part + 1) * count / parts;
            let end = if part + 1 == parts { self.period.1 } else { events.times()[range.end - 1] };
            let runs = sample_runs(range.clone(), most);
            let logs = model.causes(events, &runs, progress, |sum: &mut f64, causes| *sum += causes.total().ln())?;
            let weight = range.len() as f64 / runs.iter().map(ExactSizeIterator::len).sum::<usize>() as f64;
            let integral = (curve.cumulative(end) - curve.cumulative(start)).total();
            segments.push((range.len(), weight * logs.iter().sum::<f64>() - integral));
            start = end;
        }
        Ok(Some(Score { segments }).filter(|score| score.total().abs() < 1e100))
    }
}
