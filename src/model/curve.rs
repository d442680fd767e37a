//! The intensity of a selection over time. The timeline draws it, and the score integrates it.

use std::ops::Range;

use rayon::prelude::*;

use super::triggering::Reach;
use super::{Cover, Effort, Intensity, SCALES, StepRate};
use crate::error::Result;
use crate::events::{Selection, Tensor, Window};
use crate::progress::Progress;

/// A running total is kept at every this many events.
const CHECKPOINT: usize = 16;

/// A rate or an expected count, in its two parts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Split {
    pub background: f64,
    pub follow_ups: f64,
}

impl Split {
    pub fn total(self) -> f64 {
        self.background + self.follow_ups
    }
}

impl std::ops::Sub for Split {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { background: self.background - other.background, follow_ups: self.follow_ups - other.follow_ups }
    }
}

pub(crate) struct Curve {
    /// The background's rate in each slot of the model's timetable.
    pub profile: Vec<f64>,
    pub background: StepRate,
    follow_ups: Option<FollowUps>,
}

struct FollowUps {
    parents: Tensor,
    window: Window,
    decays: [f64; SCALES],
    reach: Reach,
    /// The whole influence of all events before each checkpoint.
    spent: Vec<f64>,
}

impl FollowUps {
    /// The expected children of `events` by the time `end`.
    fn children(&self, events: Range<usize>, end: f64) -> f64 {
        let of = |event: usize| {
            let (lasted, reach) =
                (self.window.influence(self.parents.times(), event, end), self.reach.of(&self.parents, event));
            let used = (0..SCALES).filter(|&scale| reach[scale] > 0.0);
            used.map(|scale| reach[scale] * (1.0 - (-(lasted / self.decays[scale]).min(40.0)).exp())).sum::<f64>()
        };
        events.map(of).sum()
    }

    /// The events whose influence is still felt at `time`.
    fn active(&self, time: f64) -> Range<usize> {
        let before = self.parents.times().partition_point(|&parent| parent < time);
        self.window.first_parent(self.parents.times(), before, time)..before
    }
}

impl Curve {
    pub fn new(
        intensity: &Intensity,
        parents: &Tensor,
        selection: &Selection,
        cover: &Cover,
        effort: Effort,
        progress: &Progress,
    ) -> Result<Self> {
        let profile = intensity.profile(&parents.entries, selection, cover, effort, progress)?;
        let mut curve = Self { background: intensity.timetable.rate(&profile), profile, follow_ups: None };
        let Some(triggering) = &intensity.triggering else { return Ok(curve) };
        let reach = Reach::new(triggering, parents, selection, cover, effort, progress)?;
        let (window, decays) = (triggering.window, triggering.decays);
        let mut follow_ups = FollowUps { parents: parents.clone(), window, decays, reach, spent: vec![0.0] };
        let stretches: Vec<f64> = (0..parents.len() / CHECKPOINT)
            .into_par_iter()
            .map(|i| follow_ups.children(i * CHECKPOINT..(i + 1) * CHECKPOINT, f64::INFINITY))
            .collect();
        follow_ups.spent.extend(stretches.iter().scan(0.0, |sum, children| {
            *sum += children;
            Some(*sum)
        }));
        curve.follow_ups = Some(follow_ups);
        Ok(curve)
    }

    /// The children that an event would have in the selection, for each scale, were there no window.
    pub fn reach(&self, event: usize) -> [f64; SCALES] {
        self.follow_ups.as_ref().map_or([0.0; SCALES], |part| part.reach.of(&part.parents, event))
    }

    /// The rate just before `time`, which tests integrate numerically to check [`Curve::cumulative`].
    #[cfg(test)]
    pub fn rate(&self, time: f64) -> Split {
        let follow_ups = self.follow_ups.as_ref().map_or(0.0, |part| {
            let terms = part.active(time).flat_map(|event| {
                let delay = time - part.parents.times()[event];
                self.reach(event)
                    .into_iter()
                    .zip(part.decays)
                    .map(move |(mass, decay)| mass / decay * (-delay / decay).exp())
            });
            terms.sum()
        });
        Split { background: self.background.at(time), follow_ups }
    }

    /// The integral of the rate up to `time`. Only differences of it have a meaning.
    pub fn cumulative(&self, time: f64) -> Split {
        let follow_ups = self.follow_ups.as_ref().map_or(0.0, |part| {
            let active = part.active(time);
            let checkpoint = active.start / CHECKPOINT;
            part.spent[checkpoint] + part.children(checkpoint * CHECKPOINT..active.end, time)
        });
        Split { background: self.background.cumulative(time), follow_ups }
    }

    /// The expected events between each two neighbouring `edges`.
    pub fn expected(&self, edges: &[f64]) -> Vec<Split> {
        let totals: Vec<Split> = edges.iter().map(|&edge| self.cumulative(edge)).collect();
        totals.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }
}
