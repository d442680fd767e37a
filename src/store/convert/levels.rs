//! A background's levels and their records.

use super::{Saved, v3};
use crate::math::staircase::Staircase;
use crate::model::parts::{Cycle, EntityLevel, EntityLevels, Heaps, Slots, TimeLevels};
use crate::model::{Cause, History, Influence, Shift, ShiftKind};

same_fields! { Staircase, Staircase { breaks, levels } }
same_fields! { Cycle, Cycle { cells, cell_length, phase } }
same_variants! { Slots, Slots { ByCell(slots), ByPeriod } }
same_fields! { TimeLevels, TimeLevels { periods, cycle, slots, shapes, period_shapes, heaps } }
same_fields! { EntityLevel, EntityLevel { mode, entity, level } }
same_variants! { ShiftKind, ShiftKind { Step, Drift, Episode } }
same_fields! { Shift, Shift { who, kind, span, doubt, rates, factor, gain } }
same_variants! { Cause, Cause { Holiday, DayOfMonth, Season, Series } }
same_fields! { Influence, Influence { name, cause, log_ratio, error, felt_most_by } }
same_fields! { History, History { pace, whole, entities, shifts, influences, hours_moved, follow_up_doubt } }

impl Saved<v3::Heaps> for Heaps {
    fn record(&self) -> v3::Heaps {
        v3::Heaps { phase: self.phase, density: self.density.record() }
    }

    fn restore(record: v3::Heaps) -> Self {
        Self::new(record.phase, Saved::restore(record.density))
    }
}

impl Saved<v3::EntityLevels> for EntityLevels {
    fn record(&self) -> v3::EntityLevels {
        v3::EntityLevels { list: self.list.record(), elapsed: self.elapsed().record() }
    }

    fn restore(record: v3::EntityLevels) -> Self {
        let elapsed = Staircase::restore(record.elapsed);
        Self::with_elapsed(Saved::restore(record.list), |time| elapsed.at(time))
    }
}
