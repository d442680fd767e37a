//! A background's levels and their records.

use super::{Saved, v3};
use crate::math::staircase::Staircase;
use crate::model::History;
use crate::model::parts::{Cycle, EntityLevel, EntityLevels, Heaps, Slots, TimeLevels};

same_fields! { Staircase, Staircase { breaks, levels } }
same_fields! { Cycle, Cycle { cells, cell_length, phase } }
same_variants! { Slots, Slots { ByCell(slots), ByPeriod } }
same_fields! { TimeLevels, TimeLevels { periods, cycle, slots, shapes, period_shapes, heaps } }
same_fields! { EntityLevel, EntityLevel { mode, entity, level } }

// Format 2 also held the changes that a model had found. They are now counted from the rows.
impl Saved<v3::History> for History {
    fn record(&self) -> v3::History {
        v3::History {
            pace: self.pace.record(),
            whole: self.whole.record(),
            entities: self.entities.record(),
            shifts: Vec::new(),
            influences: Vec::new(),
            hours_moved: Vec::new(),
            follow_up_doubt: self.follow_up_margins,
        }
    }

    fn restore(record: v3::History) -> Self {
        Self {
            pace: Saved::restore(record.pace),
            whole: Saved::restore(record.whole),
            entities: Saved::restore(record.entities),
            in_short_episodes: 0.0,
            follow_up_margins: record.follow_up_doubt,
        }
    }
}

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
