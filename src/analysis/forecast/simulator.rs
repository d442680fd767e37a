//! Runs a fitted model forward from any moment of its log.

use rayon::prelude::*;

use super::band::Band;
use super::branching::{Branching, Broods, INSIDE, OUTSIDE, Outlook, TYPES, growth};
use crate::analysis::offspring::Brood;
use crate::error::{Error, Result};
use crate::events::{Selection, Tensor};
use crate::math::random::Seed;
use crate::model::{Curve, Effort, Intensity, SCALES};
use crate::progress::Progress;
use crate::text;

/// Closer to 1 than this, the size of a chain of follow-ups is anyone's guess.
const MOST_GROWTH: f64 = 0.98;
const PATHS_IN_THE_PAST: usize = 199;

/// A horizon in equal steps of the model's time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Steps {
    pub count: usize,
    pub length: f64,
}

impl Steps {
    pub fn horizon(self) -> f64 {
        self.count as f64 * self.length
    }

    /// When each step starts and ends.
    pub fn spans(self, origin: f64) -> impl Iterator<Item = [f64; 2]> {
        (0..self.count).map(move |step| [step, step + 1].map(|edge| origin + edge as f64 * self.length))
    }
}

/// A forecast of the past, with the counts that then came.
pub(super) struct Outcome {
    pub total: (Band, f64),
    pub steps: Vec<(Band, f64)>,
}

pub(super) struct Simulator<'a> {
    intensity: &'a Intensity,
    events: Tensor,
    selection: &'a Selection,
    inside: Curve,
    /// The curve of all entries, where the selection is only a part and the rest can matter to it.
    whole: Option<Curve>,
    steps: Steps,
    branching: Branching,
}

impl<'a> Simulator<'a> {
    /// The mean follow-ups are those of the last events up to the time `known_until`.
    pub fn new(
        intensity: &'a Intensity,
        events: &Tensor,
        known_until: f64,
        selection: &'a Selection,
        steps: Steps,
        progress: &Progress,
    ) -> Result<Self> {
        let events = events.known_to(&intensity.sizes());
        let curve =
            |of: &Selection| Curve::new(intensity, &events, of, &intensity.own_cover(), Effort::Exact, progress);
        let has_rest = !selection.is_all() && intensity.triggering.is_some();
        let (inside, whole) =
            (curve(selection)?, has_rest.then(|| curve(&Selection::all(events.modes()))).transpose()?);
        let known = events.times().partition_point(|&time| time <= known_until);
        let broods: Broods = [true, false].map(|selected| {
            let parents = (0..known).filter(|&event| selection.contains(events.entities(event)) == selected);
            [INSIDE, OUTSIDE].map(|kind| {
                Brood::mean(intensity, &events, parents.clone(), |event| reach(&inside, &whole, event)[kind])
            })
        });
        let growth = growth(&broods);
        if growth.is_nan() || growth >= MOST_GROWTH {
            return Err(Error::new(format!(
                "This model gives each event {} follow-ups on average, so its forecasts would run away. Train another model, or use a shorter window.",
                text::number(growth)
            )));
        }
        Ok(Self {
            intensity,
            events,
            selection,
            inside,
            whole,
            steps,
            branching: Branching::new(&broods, steps.length),
        })
    }

    /// The band of the total, and that of each step, with the background at the level of `period`.
    pub fn bands(&self, origin: f64, period: usize, paths: usize, seed: Seed) -> (Band, Vec<Band>) {
        let outlook = Outlook { background: self.background(origin, period), waiting: self.waiting(origin) };
        let mut rng = seed.rng();
        let paths: Vec<Vec<f64>> = (0..paths).map(|_| self.branching.path(&outlook, &mut rng).collect()).collect();
        let of_step = |step: usize| Band::of(paths.iter().map(|path| path[step]).collect());
        (Band::of(paths.iter().map(|path| path.iter().sum()).collect()), (0..self.steps.count).map(of_step).collect())
    }

    /// Forecasts from each of `origins`, at the level of the period that `period_at` gives for it.
    pub fn replay(
        &self,
        origins: &[f64],
        period_at: impl Fn(f64) -> usize + Sync,
        seed: Seed,
        progress: &Progress,
    ) -> Result<Vec<Outcome>> {
        let count = |[start, end]: [f64; 2]| {
            self.events
                .between(start, end)
                .filter(|&event| self.selection.contains(self.events.entities(event)))
                .count() as f64
        };
        let outcome = |(index, &origin): (usize, &f64)| {
            progress.check()?;
            let (total, steps) = self.bands(origin, period_at(origin), PATHS_IN_THE_PAST, seed.at(index));
            let steps: Vec<(Band, f64)> = steps.into_iter().zip(self.steps.spans(origin).map(count)).collect();
            Ok(Outcome { total: (total, steps.iter().map(|step| step.1).sum()), steps })
        };
        origins.par_iter().enumerate().map(outcome).collect()
    }

    fn background(&self, origin: f64, period: usize) -> Vec<[f64; TYPES]> {
        // The last period of a timetable never ends, so cutting it off here holds this level for ever.
        let mut timetable = self.intensity.timetable.clone();
        timetable.breaks.truncate(period);
        timetable.period_levels.truncate(period + 1);
        let rates =
            [&self.inside, self.whole.as_ref().unwrap_or(&self.inside)].map(|curve| timetable.rate(&curve.profile));
        let in_step = |[start, end]: [f64; 2]| {
            let [inside, whole] = rates.each_ref().map(|rate| rate.cumulative(end) - rate.cumulative(start));
            [inside, whole - inside]
        };
        self.steps.spans(origin).map(in_step).collect()
    }

    /// Uses nothing from `origin` on: later events are taken to crowd a parent out at the recent pace.
    fn waiting(&self, origin: f64) -> [[f64; SCALES]; TYPES] {
        let mut waiting = [[0.0; SCALES]; TYPES];
        let Some(triggering) = &self.intensity.triggering else { return waiting };
        let (times, window) = (self.events.times(), triggering.window);
        let before = times.partition_point(|&time| time < origin);
        let first = window.first_parent(times, before, origin);
        for event in first..before {
            let (age, gap) = (
                origin - times[event],
                (origin - times[before.saturating_sub(window.max_parents)]) / before.min(window.max_parents) as f64,
            );
            let lasts = window.length.min(age + gap * (window.max_parents - (before - event - 1)) as f64);
            for (waiting, reach) in waiting.iter_mut().zip(reach(&self.inside, &self.whole, event)) {
                for (scale, decay) in triggering.decays.into_iter().enumerate() {
                    waiting[scale] += reach[scale] * ((-age / decay).exp() - (-lasts / decay).exp());
                }
            }
        }
        waiting
    }
}

/// An event's children of each type, were there no window.
fn reach(inside: &Curve, whole: &Option<Curve>, event: usize) -> [[f64; SCALES]; TYPES] {
    let within = inside.reach(event);
    let all = whole.as_ref().map_or(within, |whole| whole.reach(event));
    [within, std::array::from_fn(|scale| (all[scale] - within[scale]).max(0.0))]
}
