//! The follow-ups that an average event has within a selection.

use crate::events::Tensor;
use crate::model::{Intensity, SCALES};

/// An average is taken over this many of the latest events.
const RECENT_EVENTS: usize = 20_000;

/// An event's follow-ups at one time scale, as far as the window lets them come.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Brood {
    pub children: f64,
    pub mean_delay: f64,
}

impl Brood {
    /// The mean over the last of `parents`. `reach` gives an event's children were there no window.
    pub fn mean(
        intensity: &Intensity,
        events: &Tensor,
        parents: impl DoubleEndedIterator<Item = usize>,
        reach: impl Fn(usize) -> [f64; SCALES],
    ) -> [Self; SCALES] {
        let Some(triggering) = &intensity.triggering else { return Default::default() };
        let (mut children, mut delays, mut count) = ([0.0; SCALES], [0.0; SCALES], 0.0f64);
        for event in parents.rev().take(RECENT_EVENTS) {
            let lasts = triggering.window.influence(events.times(), event, f64::INFINITY);
            for (scale, (mass, decay)) in reach(event).into_iter().zip(triggering.decays).enumerate() {
                let (span, arrived) = (lasts / decay, -(-lasts / decay).exp_m1());
                children[scale] += mass * arrived;
                delays[scale] += mass * decay * (arrived - span * (-span).exp()).max(0.0);
            }
            count += 1.0;
        }
        std::array::from_fn(|scale| match children[scale] {
            sum if sum > 0.0 => Self { children: sum / count, mean_delay: delays[scale] / sum },
            _ => Self::default(),
        })
    }

    /// The children that fall in their parent's own stretch of time, if it is `width` long.
    pub fn within(&self, width: f64) -> f64 {
        let delays = width / self.mean_delay;
        self.children * (1.0 + (-delays).exp_m1() / delays)
    }
}
