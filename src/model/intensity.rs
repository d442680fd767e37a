//! A fitted model of any kind.

use super::background::{Background, Profiles};
use super::combinations::Combinations;
use super::timetable::Timetable;
use super::{Cover, Factors, Triggering};
use crate::error::Result;
use crate::events::{Entries, Selection, Tensor};
use crate::math::lanes::{add_scaled, dot};
use crate::progress::Progress;

/// How closely sums over very many things are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// From fixed samples, for the curve that moves while a model trains.
    Quick,
    /// For every figure that is reported.
    Exact,
}

/// The rate `λ_i(t)` of every entry at every time.
#[derive(Debug, Clone)]
pub(crate) struct Intensity {
    pub factors: Vec<Factors>,
    pub background: Background,
    pub timetable: Timetable,
    pub triggering: Option<Triggering>,
    /// How many entries had events in training.
    pub trained_entries: usize,
    /// The events of each of those that the background is built on, where it is.
    pub entry_counts: Vec<f32>,
}

impl Intensity {
    /// The number of entities that it knows in each mode.
    pub fn sizes(&self) -> Vec<usize> {
        self.factors.iter().map(|mode| mode.entities).collect()
    }

    /// The entries that it was trained to explain. The paper's models never see an empty one.
    pub fn own_cover(&self) -> Cover {
        match self.background {
            Background::Table { .. } | Background::Extended { .. } => Cover::All,
            Background::Cp { .. } | Background::Gp { .. } => Cover::Entries((0..self.trained_entries as u32).collect()),
        }
    }

    /// The total background rate of a selection in each slot of the timetable.
    pub fn profile(
        &self,
        entries: &Entries,
        selection: &Selection,
        cover: &Cover,
        effort: Effort,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let slots = self.timetable.slot_count();
        let parts = Combinations::new(self, entries, selection, cover, effort).map(progress, |batch, weights| {
            (0..slots).map(|slot| dot(weights, batch.rates.column(slot))).collect::<Vec<f64>>()
        })?;
        let mut profile = vec![0.0; slots];
        parts.iter().for_each(|part| add_scaled(&mut profile, 1.0, part));
        Ok(profile)
    }

    /// The background rate of each of these entries, on average over the period of `events`.
    pub fn mean_backgrounds(&self, events: &Tensor, entries: &[u32], progress: &Progress) -> Result<Vec<f64>> {
        let mut exposure = Vec::new();
        self.timetable.exposure(&self.timetable.cover(events.start(), events.end()), &mut exposure);
        let (all, cover) = (Selection::all(events.modes()), Cover::Entries(entries.into()));
        let parts =
            Combinations::new(self, &events.entries, &all, &cover, Effort::Exact).map(progress, |batch, _| {
                let mut expected = Vec::new();
                batch.rates.row_sums(&exposure, &mut expected);
                expected
            })?;
        Ok(parts.iter().flatten().map(|expected| expected / events.span()).collect())
    }

    pub(super) fn entry_count(&self, entry: u32) -> f64 {
        self.entry_counts.get(entry as usize).map_or(0.0, |&count| count.into())
    }

    pub(super) fn fill(&self, batch: &mut Profiles) {
        self.background.fill(&self.factors, self.timetable.slot_count(), batch);
    }
}
