//! The term for events that come unprovoked: an entry's own rates, times levels that all entries share.

mod affinity;
mod combinations;
mod correction;
mod cycle;
mod entity_levels;
mod entry_rates;
mod exposure;
mod moving;
mod time_levels;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use self::affinity::{Affinity, Nearness};
pub(super) use self::affinity::{product_pairs, product_slopes};
use self::combinations::Combinations;
pub(crate) use self::correction::Correction;
pub(super) use self::correction::{background_counts, counts_by_entry};
pub(crate) use self::cycle::{Cycle, Heaps};
pub(crate) use self::entity_levels::{EntityLevel, EntityLevels};
pub(crate) use self::entry_rates::EntryRates;
pub(super) use self::entry_rates::{EntryBatch, hourly_shape};
pub(super) use self::exposure::Exposure;
use self::moving::{MovingCurve, Remaining};
pub(crate) use self::time_levels::{Slots, StepRate, TimeLevels};
use super::Factors;
use super::FittedModel;
use super::levels::History;
use super::term::{EventRates, Precision, Scope, Support, Term, TermCurve};
use super::triggering::Triggering;
use crate::error::Result;
use crate::events::{Selection, Tensor};
use crate::math::lanes::{add_scaled, dot};
use crate::progress::Progress;

/// Looking ahead keeps the entry correction if entries have so many background events on average. With fewer,
/// it mostly recalls which of them happened to be busy once, and memory does that better.
const STEADY_ENTRY: f64 = 10.0;

#[derive(Debug, Clone)]
pub(crate) struct Background {
    pub factors: Arc<[Factors]>,
    pub entry_rates: EntryRates,
    pub time_levels: TimeLevels,
    /// How many entries had events in training.
    pub trained_entries: usize,
    /// The background events of each trained entry. Empty if the entry rates do not use them.
    pub entry_counts: Arc<Vec<f32>>,
    /// A factor on every entry's rate in each slot. Empty if there is none.
    pub slot_levels: Vec<f64>,
    /// How the rates moved, for a model that follows that. The time levels then include the whole log's.
    pub levels: Option<Arc<History>>,
}

impl FittedModel {
    /// For a model with levels: its background at the pace of the rhythm and the calendar alone, and its follow-ups.
    pub(super) fn steady_terms(&self) -> Option<(Background, Triggering)> {
        self.history()?;
        Some((self.steady_background()?, self.term::<Triggering>()?.clone()))
    }

    /// The extended model's background at the pace of the rhythm and the calendar alone.
    pub(super) fn steady_background(&self) -> Option<Background> {
        let mut steady = self.term::<Background>()?.clone();
        let EntryRates::Extended { correction, .. } = &mut steady.entry_rates else { return None };
        match steady.levels.take() {
            Some(levels) => {
                let events: f64 = steady.entry_counts.iter().map(|&count| f64::from(count)).sum();
                correction.take_if(|_| events < STEADY_ENTRY * steady.trained_entries as f64);
                steady.time_levels = levels.pace.clone();
            }
            // A sketch has no levels, and a model of format 1 has a trend in their place.
            None => steady.time_levels.periods.levels.fill(1.0),
        }
        Some(steady)
    }
}

impl Background {
    /// With no levels but those of `time_levels`.
    pub(super) fn new(
        factors: Arc<[Factors]>,
        entry_rates: EntryRates,
        time_levels: TimeLevels,
        trained_entries: usize,
    ) -> Self {
        Self {
            factors,
            entry_rates,
            time_levels,
            trained_entries,
            entry_counts: Arc::default(),
            slot_levels: Vec::new(),
            levels: None,
        }
    }

    /// The levels of single entities, if any has one.
    fn entity_levels(&self) -> Option<&EntityLevels> {
        self.levels.as_ref().map(|levels| &levels.entities).filter(|entities| !entities.is_empty())
    }

    pub(super) fn entry_count(&self, entry: u32) -> f64 {
        self.entry_counts.get(entry as usize).map_or(0.0, |&count| count.into())
    }

    /// Works out the rate of each entry of a batch in each slot.
    pub(super) fn fill(&self, batch: &mut EntryBatch) {
        self.entry_rates.fill(&self.factors, self.time_levels.slot_count(), batch);
        for (slot, level) in self.slot_levels.iter().enumerate() {
            batch.rates.column_mut(slot).iter_mut().for_each(|rate| *rate *= level);
        }
        if let EntryRates::Extended { correction: Some(correction), .. } = &self.entry_rates {
            let factors = correction.factors(&self.uncorrected_counts(batch, &correction.exposure), &batch.counts);
            batch.rates.scale_rows(&factors);
        }
    }

    /// The events that each entry of a batch expects of the fitted period, whose `exposure` this is.
    fn uncorrected_counts(&self, batch: &EntryBatch, exposure: &[f64]) -> Vec<f64> {
        let mut expected = Vec::new();
        batch.rates.row_sums(exposure, &mut expected);
        if let Some(levels) = self.entity_levels() {
            let entries = batch.rows.chunks_exact(self.factors.len());
            expected.iter_mut().zip(entries).for_each(|(expected, entities)| *expected *= levels.mean(entities));
        }
        expected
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
        if let Some(levels) = self.entity_levels() {
            return Ok(Box::new(MovingCurve::new(self, levels, scope, progress)?));
        }
        let slot_rates = self.slot_rates(scope, progress)?;
        let rate = self.time_levels.rate(&slot_rates);
        Ok(Box::new(BackgroundCurve { rate }))
    }

    fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        period: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let no_levels = EntityLevels::default();
        let remaining = Remaining::new(&self.time_levels, self.entity_levels().unwrap_or(&no_levels), period);
        let selection = &Selection::all(events.modes());
        let scope = Scope { events, selection, support: &Support::Entries(entries.into()), precision: Precision::Full };
        let parts =
            Combinations::new(self, scope).map(progress, |batch, _| remaining.expected(batch, events.modes()))?;
        Ok(parts.concat())
    }

    fn history_length(&self) -> usize {
        0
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
        let time = self.events.times()[event];
        let (level, slot) = self.background.time_levels.at(time);
        let own = self.background.entity_levels().map_or(1.0, |levels| levels.at(self.events.entities(event), time));
        level * own * self.batch.rates[(event - self.first, slot)]
    }
}

struct BackgroundCurve {
    rate: StepRate,
}

impl TermCurve for BackgroundCurve {
    fn rate(&self, time: f64) -> f64 {
        self.rate.at(time)
    }

    fn cumulative(&self, time: f64) -> f64 {
        self.rate.cumulative(time)
    }
}
