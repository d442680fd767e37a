//! Events that come together, such as the lines of one invoice.
//!
//! Tied times are spread over their step of the clock, so the model fits them as very quick follow-ups. Their order is
//! made up, though, and none follows another.

use super::Triggering;
use crate::error::Result;
use crate::events::Tensor;
use crate::model::FittedModel;
use crate::model::term::{EventRates, Scope, Term, TermCurve};
use crate::progress::Progress;

/// Whether a scale with this decay time mostly links events within one step of the clock.
pub(crate) fn is_simultaneous(decay: f64, resolution: f64) -> bool {
    decay < resolution / 2.0
}

/// A triggering that has no delay scales to show, and so counts as background.
#[derive(Debug)]
struct Simultaneous(Triggering);

impl Term for Simultaneous {
    fn at_events<'a>(&'a self, events: &'a Tensor) -> Box<dyn EventRates + 'a> {
        self.0.at_events(events)
    }

    fn curve(&self, scope: Scope, progress: &Progress) -> Result<Box<dyn TermCurve>> {
        self.0.curve(scope, progress)
    }
}

impl FittedModel {
    /// The same rate, with the events that come together moved from the follow-ups to the background.
    pub fn with_simultaneous_apart(&self) -> Self {
        let Some(triggering) = self.term::<Triggering>() else { return self.clone() };
        let part = |wanted: bool| {
            let mut part = triggering.clone();
            let is_kept = part.decays.map(|decay| is_simultaneous(decay, self.schema.scale.resolution) == wanted);
            part.set_scales(super::times(part.masses, is_kept.map(f64::from)), part.decays);
            part
        };
        self.with_replaced(part(false)).with(Simultaneous(part(true)))
    }
}
