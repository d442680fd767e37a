//! How many events are to come: memory, summed over the modes that are not asked about.
//!
//! The weights that best say which entry is next are not those that best say how many events are, so
//! they are fitted anew to the counts in question. Means and variances then follow without simulation.

mod fading;
mod hours;
mod parts;
mod response;
mod silence;
mod weights;

use self::fading::Fading;
use self::hours::WeekCounts;
pub(crate) use self::parts::{Frame, Part, Parts};
use self::response::Response;
use self::silence::silences;
use super::memory::{ByScale, Ladder, SCALES};
use super::{FittedModel, Pace};
use crate::events::Tensor;
use crate::math::count::Count;

/// Weights are fitted to an even sample of this many events.
const SAMPLED_EVENTS: usize = 20_000;

/// The memory of a whole log.
pub(crate) struct Outlook {
    events: Tensor,
    /// Everything is fitted to the first so many events.
    known: usize,
    /// It stands still in the `gaps`.
    pace: Pace,
    /// The spans that were not observed, or in which nothing was recorded for far too long.
    gaps: Vec<[f64; 2]>,
    ladder: Ladder,
    all: Fading,
    hours: WeekCounts,
    response: Response,
    /// The paced rate of the events that memory does not bring.
    inflow: f64,
}

fn paced_times(pace: &Pace, times: &[f64]) -> Vec<f64> {
    let mut last = f64::NEG_INFINITY;
    let in_order = |&time: &f64| {
        last = last.max(pace.cumulative(time));
        last
    };
    times.iter().map(in_order).collect()
}

impl FittedModel {
    /// Fits memory to the first `known` of a log's `events`. Long silences among the first `trusted`
    /// are taken as not observed. `None` for the paper's models.
    pub fn outlook(&self, events: &Tensor, known: usize, trusted: usize) -> Option<Outlook> {
        let times = events.times();
        let mut gaps = events.schema.unobserved.to_vec();
        let mut pace = self.pace(events, times[known - 1], &gaps)?;
        let mut paced = paced_times(&pace, times);
        let silences = silences(&times[..trusted], &paced[..trusted]);
        if !silences.is_empty() {
            gaps.retain(|gap| !silences.iter().any(|silence| silence[0] <= gap[0] && gap[1] <= silence[1]));
            gaps.extend(silences);
            gaps.sort_by(|a, b| a[0].total_cmp(&b[0]));
            pace = self.pace(events, times[known - 1], &gaps)?;
            paced = paced_times(&pace, times);
        }
        let span = (paced[known - 1] - paced[0]).max(events.scale.resolution).max(1e-9);
        let ladder = Ladder::new((events.scale.resolution / 2.0).clamp(0.005 * span / known as f64, span / 16.0), span);
        let mut outlook = Outlook {
            events: events.clone(),
            known,
            pace,
            gaps,
            ladder,
            all: Fading::new(ladder, paced),
            hours: WeekCounts::new(events.scale, times[..known].iter().copied()),
            response: Response::new(&ladder, ByScale::default()),
            inflow: 0.0,
        };
        outlook.fit();
        Some(outlook)
    }
}

impl Outlook {
    /// The events that weights are fitted to. The first have too little past.
    fn fitted(&self) -> std::ops::Range<usize> {
        (self.known / 10).max(1)..self.known
    }

    fn sampled(&self) -> std::iter::StepBy<std::ops::Range<usize>> {
        self.fitted().step_by(self.fitted().len().div_ceil(SAMPLED_EVENTS).max(1))
    }

    fn warm_up(&self, paced: f64) -> ByScale {
        self.ladder.warm_up(paced - self.all.times[0])
    }

    /// The rate that one fading count at each scale stands for.
    fn per_count(&self, paced: f64) -> ByScale {
        self.warm_up(paced) * self.ladder.rates
    }

    /// The sample's part of the integral of all fading counts, as rates, and of the time that it stands for.
    fn exposure(&self) -> (ByScale, f64) {
        let times = &self.all.times;
        let mut integral = ByScale::default();
        let mut counted = self.fitted().start;
        let mut counts = self.all.of_first(counted, times[counted - 1]);
        let stride = self.known.div_ceil(1000);
        while counted < self.known {
            let next = self.known.min(counted + stride);
            let later = self.all.of_first(next, times[next - 1]);
            integral +=
                (counts + (next - counted) as f64 - later) * self.warm_up((times[counted - 1] + times[next - 1]) / 2.0);
            (counted, counts) = (next, later);
        }
        let share = self.sampled().len() as f64 / self.fitted().len() as f64;
        let length = (times[self.known - 1] - times[self.fitted().start - 1]).max(self.ladder.shortest);
        (integral * share, length * share)
    }

    fn fit(&mut self) {
        let rates = self.sampled().flat_map(|event| {
            let time = self.all.times[event];
            (self.all.of_first(event, time) * self.per_count(time)).0.into_iter().chain([1.0])
        });
        let (integrals, length) = self.exposure();
        let weights = weights::likeliest(&rates.collect::<Vec<_>>(), &[&integrals.0[..], &[length]].concat());
        self.response = Response::new(&self.ladder, ByScale(std::array::from_fn(|scale| weights[scale])));
        self.inflow = weights[SCALES];
    }

    /// The count of all events in a `span` of paced time from now, given the warmed-up `counts` now.
    fn total(&self, counts: ByScale, span: [f64; 2]) -> Count {
        let passage = self.response.passage(span);
        let steady = self.inflow * passage.per_inflow;
        let mean = (counts * passage.per_count).sum() + steady;
        // The steady part is known only as well as the events that it was fitted to tell.
        Count { mean, variance: passage.dispersion * (mean + steady * steady / self.fitted().len() as f64) }
    }

    pub fn events(&self) -> &Tensor {
        &self.events
    }

    /// A model time in paced time.
    pub fn paced(&self, time: f64) -> f64 {
        self.pace.cumulative(time)
    }

    /// From this time on, memory has past enough for its forecasts to be tried.
    pub fn settled_from(&self) -> f64 {
        self.events.times()[self.fitted().start - 1]
    }

    /// Whether nine tenths of a span were observed.
    pub fn saw(&self, [start, end]: [f64; 2]) -> bool {
        let missed = self.gaps.iter().map(|gap| (gap[1].min(end) - gap[0].max(start)).max(0.0));
        missed.sum::<f64>() <= 0.1 * (end - start)
    }
}
