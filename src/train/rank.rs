//! How many dimensions a log needs.
//!
//! The factors' prior is a test of relevance: along a dimension that explains nothing, every entity falls
//! back to the prior's mean. So a short fit with dimensions to spare shows how many are in use. It never
//! sees the held-out events.

use ndarray::{Array2, Axis};

use super::awake::with_threads_awake;
use super::plan::Plan;
use super::trainer::{Schedule, Trainer};
use crate::error::Result;
use crate::math::linear::{Singular, as_matrix};
use crate::model::Factors;
use crate::progress::Progress;

const MOST: usize = 8;
/// A map has two axes, even if one of them stays empty.
const FEWEST: usize = 2;
const PILOT_EPOCHS: usize = 5;
const STEPS_AT_ONCE: usize = 10;
/// A direction is in use if entities differ along it by this many times their posterior variance.
const LEAST_SIGNAL: f64 = 1.0;
/// It must also have this share of the second direction's signal. With many events, spare directions
/// fill with the quirks of single pairs, which blur who is next to whom.
const LEAST_SHARE: f64 = 0.25;

/// Sets the plan's rank to the most that any mode uses.
pub(super) fn choose(plan: &mut Plan, progress: &Progress) -> Result<()> {
    plan.settings.rank = MOST;
    let mut objective = plan.objective();
    let start = objective.start(progress)?;
    // Without levels, spare dimensions would be spent on who was there at the same time.
    objective.refit_levels(&start, false, progress)?;
    let mut pilot = Trainer::new(objective, start, Schedule { epochs: PILOT_EPOCHS, ..plan.schedule() }, 0);
    while !pilot.is_over() && !progress.is_stopped() {
        with_threads_awake(|| (0..STEPS_AT_ONCE).try_for_each(|_| progress.check().map(|()| _ = pilot.step())))?;
    }
    let maps = pilot.objective.factors(&pilot.parameters);
    let used = maps.iter().zip(&plan.tally.entities).map(|(map, counts)| dimensions_in_use(map, counts));
    plan.settings.rank = used.fold(FEWEST, usize::max);
    Ok(())
}

/// Each entity counts by its events, since the rare ones stay at the prior in every dimension.
fn dimensions_in_use(map: &Factors, counts: &[u32]) -> usize {
    let Some(deviations) = &map.deviations else { return 0 };
    let total: f64 = counts.iter().map(|&count| f64::from(count)).sum();
    let weights: ndarray::Array1<f64> = counts.iter().map(|&count| f64::from(count) / total).collect();
    let noise = weights.dot(&deviations.pow2()).sqrt();
    let signal: Array2<f64> = (&map.means - &weights.dot(&map.means)) / noise * weights.sqrt().insert_axis(Axis(1));
    let strengths = Singular::of(as_matrix(&signal.t().dot(&signal).as_standard_layout().into_owned()));
    let strengths = strengths.map(|found| found.values).unwrap_or_default();
    let bar = strengths.get(1).map_or(0.0, |second| LEAST_SHARE * second).max(LEAST_SIGNAL);
    strengths.iter().filter(|&&strength| strength > bar).count()
}
