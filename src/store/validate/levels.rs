//! How a background moves with time.

use super::{Flaw, amounts, in_order, is_share, require, v3};

/// Far more than any model has. Its tables hold a number for each slot of each period, cell and step.
const MAX_TABLE: usize = 1 << 25;

fn is_staircase(stairs: &v3::Staircase) -> bool {
    in_order(&stairs.breaks) && amounts(&stairs.levels, stairs.breaks.len() + 1)
}

/// `None` if the levels are malformed.
pub(super) fn slot_count(levels: &v3::TimeLevels) -> Option<usize> {
    let v3::TimeLevels { periods, cycle, slots, shapes, period_shapes, heaps } = levels;
    let are_heaps = |heaps: &v3::Heaps| {
        heaps.phase.abs() < 1e6
            && is_staircase(&heaps.density)
            && heaps.density.breaks.iter().all(|&hour| 0.0 < hour && hour < 24.0)
    };
    let is_whole = is_staircase(periods)
        && cycle.cells > 0
        && shapes.iter().all(|shape| amounts(shape, cycle.cells))
        && period_shapes.len() == periods.levels.len()
        && period_shapes.iter().all(|&shape| shape < shapes.len())
        && (1e-6..1e6).contains(&cycle.cell_length)
        && cycle.phase.abs() < 1e6
        && heaps.as_ref().is_none_or(are_heaps);
    let count = match slots {
        _ if !is_whole => return None,
        v3::Slots::ByPeriod => periods.levels.len(),
        v3::Slots::ByCell(slots) => {
            slots.iter().max().filter(|&&last| slots.len() == cycle.cells && last < cycle.cells)? + 1
        }
    };
    ((periods.levels.len() + shapes.len() * cycle.cells).saturating_mul(count) <= MAX_TABLE).then_some(count)
}

pub(super) fn history(history: &v3::History, slots: usize, sizes: &[usize]) -> Result<(), Flaw> {
    let v3::History { pace, whole, entities, follow_up_doubt, .. } = history;
    let is_known = |&(mode, entity): &(usize, u32)| sizes.get(mode).is_some_and(|&size| (entity as usize) < size);
    let steps: usize = entities.list.iter().map(|own| own.level.breaks.len()).sum();
    require(
        slot_count(pace) == Some(slots)
            && matches!(pace.slots, v3::Slots::ByCell(_))
            && is_staircase(whole)
            && is_staircase(&entities.elapsed)
            && (steps + whole.breaks.len()).saturating_mul(slots) <= MAX_TABLE
            && entities.list.iter().all(|own| is_known(&(own.mode, own.entity)) && is_staircase(&own.level)),
        "its levels are malformed",
    )?;
    require(follow_up_doubt.iter().copied().all(is_share), "its share of follow-ups is malformed")
}
