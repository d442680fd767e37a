//! The entities whose part of the background moves with time, each with its staircase.

use super::StepRate;
use crate::events::MAX_MODES;
use crate::math::staircase::{Staircase, product_at, together};

#[derive(Debug, Clone)]
pub(crate) struct EntityLevel {
    pub mode: usize,
    pub entity: u32,
    /// Its mean over the fitted period is 1.
    pub level: Staircase,
}

/// An entry's background is multiplied by the level of each of its entities.
#[derive(Debug, Clone)]
pub(crate) struct EntityLevels {
    pub list: Vec<EntityLevel>,
    /// All their breaks, in order. They cut time into segments, of which the first is numbered 0.
    pub breaks: Vec<f64>,
    /// The share of the fitted period's exposure that lies before each segment.
    elapsed: Vec<f64>,
    /// For each mode and entity, as far as the last that moves: its place in the list.
    places: [Vec<Option<u32>>; MAX_MODES],
    /// The same staircases, with the number of its segment in the place of each break.
    by_segment: Vec<Staircase>,
}

impl Default for EntityLevels {
    fn default() -> Self {
        Self::with_elapsed(Vec::new(), |_| 0.0)
    }
}

impl EntityLevels {
    /// `shared` is the rate of all entries over the fitted `period`.
    pub fn new(list: Vec<EntityLevel>, shared: &StepRate, [start, end]: [f64; 2]) -> Self {
        let whole = shared.between([start, end]).max(f64::MIN_POSITIVE);
        Self::with_elapsed(list, |time| shared.between([start, time.clamp(start, end)]) / whole)
    }

    /// The share of the fitted period's exposure that lies before each break.
    pub fn elapsed(&self) -> Staircase {
        Staircase { breaks: self.breaks.clone(), levels: self.elapsed.clone() }
    }

    pub fn with_elapsed(list: Vec<EntityLevel>, elapsed: impl Fn(f64) -> f64) -> Self {
        let mut breaks: Vec<f64> = list.iter().flat_map(|entity| &entity.level.breaks).copied().collect();
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();
        let segment = |time: &f64| breaks.partition_point(|other| other <= time) as f64;
        let by_segment = list.iter().map(|EntityLevel { level, .. }| Staircase {
            breaks: level.breaks.iter().map(segment).collect(),
            levels: level.levels.clone(),
        });
        let mut places: [Vec<Option<u32>>; MAX_MODES] = Default::default();
        for (EntityLevel { mode, entity, .. }, place) in list.iter().zip(0..) {
            let places = &mut places[*mode];
            places.resize(places.len().max(*entity as usize + 1), None);
            places[*entity as usize] = Some(place);
        }
        Self {
            by_segment: by_segment.collect(),
            elapsed: [0.0].into_iter().chain(breaks.iter().map(|&time| elapsed(time))).collect(),
            places,
            breaks,
            list,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn of(&self, mode: usize, entity: u32) -> Option<&Staircase> {
        self.place(mode, entity).map(|place| &self.list[place].level)
    }

    #[inline]
    fn place(&self, mode: usize, entity: u32) -> Option<usize> {
        Some((*self.places[mode].get(entity as usize)?)? as usize)
    }

    /// The product of an entry's levels at a time.
    #[inline]
    pub fn at(&self, entities: &[u32], time: f64) -> f64 {
        let moving = entities.iter().enumerate().filter_map(|(mode, &entity)| self.of(mode, entity));
        moving.map(|level| level.at(time)).product()
    }

    /// Visits each segment at which an entry's level moves, the first included, with the size of the move.
    #[inline]
    pub fn moves(&self, entities: &[u32], mut visit: impl FnMut(usize, f64)) {
        let Some(any) = self.by_segment.first() else { return visit(0, 1.0) };
        let mut moving = [any; MAX_MODES];
        let mut count = 0;
        for place in entities.iter().enumerate().filter_map(|(mode, &entity)| self.place(mode, entity)) {
            moving[count] = &self.by_segment[place];
            count += 1;
        }
        let mut before = 0.0;
        together(&moving[..count], |segment, stairs| {
            let level = product_at(&moving[..count], stairs);
            visit(segment.max(0.0) as usize, level - before);
            before = level;
        });
    }

    /// An entry's mean level over the fitted period. It is far from 1 where its entities come and go together.
    #[inline]
    pub fn mean(&self, entities: &[u32]) -> f64 {
        if self.is_empty() {
            return 1.0;
        }
        let mut mean = 0.0;
        self.moves(entities, |segment, size| mean += size * (1.0 - self.elapsed[segment]));
        mean.max(1e-12)
    }
}
