//! The term for events that come unprovoked: an entry's own rates, times levels that all entries share.

mod combinations;
mod correction;
mod entry_rates;
mod time_levels;

use std::ops::Range;
use std::sync::Arc;

use self::combinations::Combinations;
pub(crate) use self::correction::Correction;
pub(super) use self::correction::background_counts;
pub(crate) use self::entry_rates::EntryRates;
pub(super) use self::entry_rates::{EntryBatch, hourly_shape, scale_rows};
pub(crate) use self::time_levels::{Cycle, Slots, StepRate, TimeLevels};
use super::Factors;
use super::term::{EventRates, HeldLevel, Precision, Scope, Support, Term, TermCurve};
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::math::lanes::{add_scaled, dot};
use crate::progress::Progress;

#[derive(Debug, Clone)]
pub(crate) struct Background {
    pub factors: Arc<[Factors]>,
    pub entry_rates: EntryRates,
    pub time_levels: TimeLevels,
    /// How many entries had events in training.
    pub trained_entries: usize,
    /// The background events of each trained entry. Empty if the entry rates do not use them.
    pub entry_counts: Vec<f32>,
}

impl Background {
    pub(super) fn entry_count(&self, entry: u32) -> f64 {
        self.entry_counts.get(entry as usize).map_or(0.0, |&count| count.into())
    }

    /// Works out the rate of each entry of a batch in each slot.
    pub(super) fn fill(&self, batch: &mut EntryBatch) {
        self.entry_rates.fill(&self.factors, self.time_levels.slot_count(), batch);
    }

    /// The total rate of a scope in each slot.
    pub(super) fn slot_rates(&self, scope: Scope, progress: &Progress) -> Result<Vec<f64>> {
        let slots = self.time_levels.slot_count();
        let parts = Combinations::new(self, scope).map(progress, |batch, weights| {
            (0..slots).map(|slot| dot(weights, batch.rates.column(slot))).collect::<Vec<f64>>()
        })?;
        let mut rates = vec![0.0; slots];
        parts.iter().for_each(|part| add_scaled(&mut rates, 1.0, part));
        Ok(rates)
    }
}

impl Term for Background {
    fn at_events<'a>(&'a self, events: &'a Tensor) -> Box<dyn EventRates + 'a> {
        Box::new(BackgroundRates { background: self, events, first: 0, batch: EntryBatch::default() })
    }

    fn curve(&self, scope: Scope, progress: &Progress) -> Result<Box<dyn TermCurve>> {
        let slot_rates = self.slot_rates(scope, progress)?;
        let rate = self.time_levels.rate(&slot_rates);
        Ok(Box::new(BackgroundCurve { time_levels: self.time_levels.clone(), slot_rates, rate }))
    }

    fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        [start, end]: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let mut exposure = Vec::new();
        self.time_levels.exposure(&self.time_levels.durations(start, end), &mut exposure);
        let selection = &Selection::all(events.modes());
        let scope = Scope { events, selection, support: &Support::Entries(entries.into()), precision: Precision::Full };
        let parts = Combinations::new(self, scope).map(progress, |batch, _| {
            let mut expected = Vec::new();
            batch.rates.row_sums(&exposure, &mut expected);
            expected
        })?;
        Ok(parts.concat())
    }

    fn history_length(&self) -> usize {
        0
    }

    fn first_level_change(&self) -> Option<f64> {
        self.time_levels.breaks.first().copied()
    }
}

struct BackgroundRates<'a> {
    background: &'a Background,
    events: &'a Tensor,
    /// The event in the batch's first row.
    first: usize,
    batch: EntryBatch,
}

impl EventRates for BackgroundRates<'_> {
    fn load(&mut self, run: Range<usize>) {
        self.first = run.start;
        self.batch.clear();
        for event in run {
            self.batch.push(self.events.entities(event), self.background.entry_count(self.events.entry()[event]));
        }
        self.background.fill(&mut self.batch);
    }

    fn rate(&mut self, event: usize) -> f64 {
        let levels = &self.background.time_levels;
        let time = self.events.times()[event];
        let period = levels.period(time);
        let cell = levels.cycle.cell(time);
        levels.level(period, cell) * self.batch.rates[(event - self.first, levels.slot(period, cell))]
    }
}

struct BackgroundCurve {
    time_levels: TimeLevels,
    slot_rates: Vec<f64>,
    rate: StepRate,
}

impl TermCurve for BackgroundCurve {
    fn rate(&self, time: f64) -> f64 {
        self.rate.at(time)
    }

    fn cumulative(&self, time: f64) -> f64 {
        self.rate.cumulative(time)
    }

    fn foreseen(&self, edges: &[f64], level: HeldLevel) -> Vec<f64> {
        let period = self.time_levels.period(edges[0]).saturating_sub(usize::from(level == HeldLevel::Previous));
        // The last period never ends, so dropping the later ones holds this level for ever.
        let mut held = self.time_levels.clone();
        held.breaks.truncate(period);
        held.period_levels.truncate(period + 1);
        let rate = held.rate(&self.slot_rates);
        edges.windows(2).map(|span| rate.cumulative(span[1]) - rate.cumulative(span[0])).collect()
    }
}
