//! A part of the tensor: some entities of each mode, and every combination of them.

use std::sync::Arc;

/// A set of entities for each mode, where `None` stands for all.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Selection {
    modes: Vec<Option<Arc<[bool]>>>,
}

impl Selection {
    pub fn all(modes: usize) -> Self {
        Self { modes: vec![None; modes] }
    }

    /// The one entry with these entities.
    pub fn only(entities: &[u32]) -> Self {
        entities.iter().enumerate().fold(Self::all(entities.len()), |all, (mode, &entity)| all.with(mode, &[entity]))
    }

    /// Keeps only these entities of a mode.
    pub fn with(mut self, mode: usize, entities: &[u32]) -> Self {
        let mut chosen = vec![false; entities.iter().max().map_or(0, |&last| last as usize + 1)];
        entities.iter().for_each(|&entity| chosen[entity as usize] = true);
        self.modes[mode] = Some(chosen.into());
        self
    }

    pub fn is_all(&self) -> bool {
        self.modes.iter().all(Option::is_none)
    }

    pub fn has_all_of(&self, mode: usize) -> bool {
        self.modes[mode].is_none()
    }

    #[inline]
    pub fn has(&self, mode: usize, entity: u32) -> bool {
        self.modes[mode].as_ref().is_none_or(|chosen| chosen.get(entity as usize) == Some(&true))
    }

    /// Whether the entry with these entities is selected.
    #[inline]
    pub fn contains(&self, entities: &[u32]) -> bool {
        entities.iter().enumerate().all(|(mode, &entity)| self.has(mode, entity))
    }

    /// The selected entities among the first `size` of a mode.
    pub fn members(&self, mode: usize, size: usize) -> Vec<u32> {
        (0..size as u32).filter(|&entity| self.has(mode, entity)).collect()
    }
}
