//! A simulated future: the model run forward from any moment of a log.

mod branching;

use self::branching::{Branching, OffspringMatrix, Outlook, growth};
use super::{Curve, FittedModel, HeldLevel};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Selection, Tensor};
use crate::math::random::Seed;
use crate::progress::Progress;
use crate::text;

/// Closer to 1 than this, the size of a chain of follow-ups is anyone's guess.
const MOST_GROWTH: f64 = 0.98;

/// A horizon in equal steps of the model's time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Steps {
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

/// Draws the counts of a selection in each step of a horizon.
pub(crate) struct Future {
    inside: Curve,
    /// The curve of all entries, where the selection is only a part and the rest can matter to it.
    whole: Option<Curve>,
    steps: Steps,
    branching: Branching,
}

impl FittedModel {
    /// The mean follow-ups are those of the last events up to the time `known_until`.
    pub fn future(
        &self,
        events: &Tensor,
        known_until: f64,
        selection: &Selection,
        steps: Steps,
        progress: &Progress,
    ) -> Result<Future> {
        let events = events.known_to(&self.sizes());
        let inside = self.curve(&events, selection, progress)?;
        let has_rest = !selection.is_all() && self.has_follow_ups();
        let whole = has_rest.then(|| self.curve(&events, &Selection::all(events.modes()), progress)).transpose()?;
        let known = events.times().partition_point(|&time| time <= known_until);
        let offspring: OffspringMatrix = [true, false].map(|selected| {
            let parents = (0..known).filter(|&event| selection.contains(events.entities(event)) == selected);
            let within = inside.mean_offspring(parents.clone());
            let all = whole.as_ref().map_or_else(|| within.clone(), |whole| whole.mean_offspring(parents));
            let outside = all.iter().zip(&within).map(|(all, &within)| all.without(within)).collect();
            [within, outside]
        });
        let growth = growth(&offspring);
        if growth.is_nan() || growth >= MOST_GROWTH {
            let children = text::number(growth);
            let cause = format!(
                "This model gives each event {children} follow-ups on average, so its forecasts would run away."
            );
            return Err(Error::of(ErrorKind::Model, cause).with_remedy("Train another model, or use a shorter window."));
        }
        Ok(Future { inside, whole, steps, branching: Branching::new(&offspring, steps.length) })
    }
}

impl Future {
    /// The counts in each step from `origin` on, for each of so many paths.
    pub fn paths(&self, origin: f64, level: HeldLevel, paths: usize, seed: Seed) -> Vec<Vec<f64>> {
        let edges: Vec<f64> = (0..=self.steps.count).map(|edge| origin + edge as f64 * self.steps.length).collect();
        let background = self.by_type(|curve| curve.foreseen(&edges, level));
        let outlook = Outlook { background, waiting: self.by_type(|curve| curve.pending(origin)) };
        let mut rng = seed.rng();
        (0..paths).map(|_| self.branching.path(&outlook, &mut rng).collect()).collect()
    }

    /// Some expected counts, inside the selection and outside it.
    fn by_type(&self, counts: impl Fn(&Curve) -> Vec<f64>) -> [Vec<f64>; 2] {
        let inside = counts(&self.inside);
        let all = self.whole.as_ref().map_or_else(|| inside.clone(), counts);
        let outside = all.iter().zip(&inside).map(|(all, inside)| (all - inside).max(0.0)).collect();
        [inside, outside]
    }
}
