//! RFP-HP as published, and GP-PTF, which is the same without triggering.

mod excitation;
#[cfg(test)]
mod tests;

use excitation::Excitation;

use super::Layout;
use super::batches::Shuffled;
use crate::error::Result;
use crate::events::{Tally, Tensor, Window};
use crate::math::columns::Columns;
use crate::math::random::Seed;
use crate::model::background::TimeLevels;
use crate::model::background::{Background, EntryRates};
use crate::model::factors::{PointFactors, join};
use crate::model::gp::{Form, GpGradient, Points, SparseGp};
use crate::model::{Factors, FittedModel, Gradient, Objective, Precision, Start};
use crate::progress::Progress;

const PSEUDO_INPUTS: usize = 100;
const EVENT_BATCH: usize = 100;
pub(super) const ENTRY_BATCH: usize = 200;

pub(crate) struct Published {
    events: Tensor,
    entry_counts: Vec<u32>,
    /// `m₀ = log(N / (M T))`
    constant: f64,
    seed: Seed,
    layout: Layout,
    factors: PointFactors,
    gp: SparseGp,
    excitation: Option<Excitation>,
    /// Of events with triggering. Without it an entry's events are all alike, and batches are of entries.
    batches: Shuffled,
    points: Points,
    slopes: GpGradient,
}

impl Published {
    /// RFP-HP or, with no window, GP-PTF.
    pub fn new(events: Tensor, tally: &Tally, rank: usize, window: Option<Window>, start: Start, seed: Seed) -> Self {
        let mut layout = Layout::default();
        let entries = tally.entries.len();
        let (items, batch) = if window.is_some() { (events.len(), EVENT_BATCH) } else { (entries, ENTRY_BATCH) };
        Self {
            factors: PointFactors::new(&mut layout, &tally.sizes(), rank, start),
            gp: SparseGp::new(&mut layout, Form::Plain, PSEUDO_INPUTS.min(entries), events.modes() * rank),
            excitation: window.map(|window| Excitation::new(&mut layout, window, tally, rank, seed)),
            batches: Shuffled::new(items, batch, seed),
            constant: (events.len() as f64 / (entries as f64 * events.observed_span())).ln(),
            entry_counts: tally.entries.to_vec(),
            points: Points::default(),
            slopes: GpGradient::default(),
            events,
            seed,
            layout,
        }
    }
}

impl Objective for Published {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn steps_per_epoch(&self) -> usize {
        self.batches.batches
    }

    fn start(&self, progress: &Progress) -> Result<Vec<f64>> {
        let mut parameters = vec![0.0; self.layout.len()];
        self.factors.start(&mut parameters, &self.events, self.seed, progress)?;
        let entries = (0..self.entry_counts.len() as u32).step_by(self.entry_counts.len().div_ceil(5000));
        let mut points = Columns::default();
        join(&self.factors(&parameters), entries.map(|entry| self.events.entries.get(entry)), &mut points);
        self.gp.start(&mut parameters, &points, self.seed);
        self.excitation.iter().for_each(|excitation| excitation.start(&mut parameters));
        Ok(parameters)
    }

    fn evaluate(&mut self, parameters: &[f64], step: usize, gradient: &mut Gradient) -> f64 {
        let Self { events, factors, points, excitation, .. } = self;
        let Some(divergence) = self.gp.update(parameters) else { return f64::NAN };
        let gradient = gradient.touch_all();
        let rank = factors.rank;
        let (batch, weight) = self.batches.batch(step);
        let of_events = excitation.is_some();
        let entry_of = |item: u32| if of_events { events.entry()[item as usize] } else { item };
        let rows =
            |item| events.entries.get(entry_of(item)).iter().enumerate().map(|(mode, &id)| factors.row(mode, id));

        points.x.reset(batch.len(), events.modes() * rank);
        for (point, &item) in batch.iter().enumerate() {
            rows(item).enumerate().for_each(|(mode, row)| points.x.set_row(point, mode * rank, &parameters[row]));
        }
        points.predict(Some(&self.gp.gp));
        excitation.iter_mut().for_each(|excitation| excitation.begin(parameters, factors, events, step));

        let mut likelihood = 0.0;
        for (point, &item) in batch.iter().enumerate() {
            let count = f64::from(self.entry_counts[entry_of(item) as usize]);
            let log_background = self.constant + points.mean(point);
            let expected = events.observed_span() * (self.constant + points.log_expectation(point)).exp();
            // An event answers for 1/n of its entry's integral.
            let (value, d_mean, expected) = match excitation {
                Some(excitation) => {
                    let (value, background_chance) =
                        excitation.event(events, item as usize, log_background.exp(), weight);
                    (value, background_chance, expected / count)
                }
                None => (count * log_background, count, expected),
            };
            likelihood += value - expected;
            points.set_slopes(point, weight * d_mean, -weight * expected);
        }

        self.slopes.reset(&self.gp.gp);
        points.backpropagate(Some(&self.gp.gp), &mut self.slopes);
        for (point, &item) in batch.iter().enumerate() {
            rows(item)
                .enumerate()
                .for_each(|(mode, row)| points.d_x.add_row_to(point, mode * rank, &mut gradient[row]));
        }
        excitation.iter_mut().for_each(|excitation| excitation.finish(factors, events, gradient));
        let block = self.gp.block();
        self.gp.backpropagate(parameters, &mut self.slopes, &mut gradient[block]);
        weight * likelihood - divergence
    }

    fn factors(&self, parameters: &[f64]) -> Vec<Factors> {
        self.factors.read(parameters)
    }

    fn fitted(&self, parameters: &[f64], _: Precision, _: &Progress) -> Result<Option<FittedModel>> {
        let Some(gp) = self.gp.posterior(parameters) else { return Ok(None) };
        let rates = EntryRates::Gp { constant: self.constant, gp };
        let background =
            Background::new(self.factors(parameters).into(), rates, TimeLevels::constant(), self.entry_counts.len());
        let model = super::on_trained_entries(&self.events, background);
        Ok(Some(match &self.excitation {
            Some(excitation) => model.with(excitation.fitted(parameters, &self.factors)),
            None => model,
        }))
    }
}
