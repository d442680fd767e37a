//! How the map is drawn: where its dots lie, and what their colours and sizes stand for.

use std::sync::Arc;

use super::Session;
use crate::analysis::attributes::{Agreement, Attribute, Values};
use crate::analysis::map::Map;
use crate::gui::job::Same;
use crate::gui::questions::{AgreementsOf, AxesOf, GroundOf, ValuesOf};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Placement {
    /// As the project lays it out.
    #[default]
    Behaviour,
    /// Two factors, numbered from 0.
    Axes([usize; 2]),
    Ground,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Look {
    pub placement: Placement,
    /// By cluster if `None`.
    pub colour: Option<Attribute>,
    /// By events if `None`.
    pub size: Option<Attribute>,
}

impl Session {
    /// The dimensions of the finished model's factors.
    pub fn rank(&self) -> usize {
        self.project().map_or(0, |project| project.maps[self.focus.mode].rank())
    }

    /// The shown mode's entities on the ground, once it is known that kept columns place them.
    pub fn ground(&self) -> Option<Arc<Map>> {
        let map = self.map().filter(|_| self.project().is_some() && !self.log().kept.columns.is_empty())?;
        let question = GroundOf { log: Same::of(self.log()), mode: self.focus.mode, map: Same::of(map) };
        (*self.results.get(&question)?.ok()?).clone()
    }

    /// The map as the user chose to lay it out, or else as it is.
    pub fn placed_map(&self) -> Option<Arc<Map>> {
        let chosen = match self.focus.look.placement {
            Placement::Behaviour => None,
            Placement::Axes(axes) => {
                self.project().filter(|_| axes.iter().all(|&axis| axis < self.rank())).and_then(|project| {
                    let mode = self.focus.mode;
                    let question =
                        AxesOf { log: Same::of(self.log()), mode, factors: Same::of(&project.maps[mode]), axes };
                    self.results.get(&question)?.ok()
                })
            }
            Placement::Ground => self.ground(),
        };
        chosen.or_else(|| self.map().cloned())
    }

    /// An attribute of the shown mode's entities, once it is worked out.
    pub fn values(&self, attribute: Attribute) -> Option<Arc<Values>> {
        let fit = &self.project().filter(|project| Attribute::all(&project.fit).contains(&attribute))?.fit;
        self.results.get(&ValuesOf { fit: Same::of(fit), mode: self.focus.mode, attribute })?.ok()
    }

    /// The look that shows an agreement.
    pub fn look_for(&self, agreement: &Agreement) -> Look {
        let column = self.log().kept.columns.iter().position(|column| agreement.columns == [column.name.as_str()]);
        let placement = if column.is_some() { Placement::Behaviour } else { Placement::Ground };
        Look { placement, colour: column.map(Attribute::Kept), size: None }
    }

    /// The kept columns that a mode's clusters agree with, once they are known.
    pub fn agreements(&self, mode: usize) -> Option<Arc<Vec<Agreement>>> {
        let Some(clusters) = self.clusters(mode).filter(|_| !self.log().kept.columns.is_empty()) else {
            return Some(Arc::default());
        };
        let question = AgreementsOf { log: Same::of(self.log()), mode, clusters: Same::of(clusters) };
        Some(self.results.get(&question)?.unwrap_or_default())
    }
}
