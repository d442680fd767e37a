//! How many children an event has within a selection.

use rayon::prelude::*;

use super::pairs::ParentEntries;
use super::{LOG_NORM, LOG_WEIGHT, SCALES, Transition, Triggering, kernel_sums, times};
use crate::error::Result;
use crate::events::Tensor;
use crate::model::{Precision, Scope, Support};
use crate::progress::Progress;

/// [`Triggering::offspring`] summed over the entries of a selection, for any parent.
pub(crate) enum OffspringSums {
    /// Over all combinations the sum is a product of one sum for each mode; `None` is a sum of 1.
    Product { masses: [f64; SCALES], modes: Vec<Option<Vec<[f64; SCALES]>>> },
    /// Over a list of entries, the kernel's sum for each parent entry.
    Kernel { masses: [f64; SCALES], sums: Vec<f64> },
    /// The same where the scales differ in more than their mass.
    Table(Vec<[f64; SCALES]>),
}

impl OffspringSums {
    /// Valid for the scope's events.
    pub fn new(triggering: &Triggering, scope: Scope, progress: &Progress) -> Result<Self> {
        let Scope { events: parents, selection, support, precision } = scope;
        let Support::Entries(entries) = support else {
            let sums = triggering.modes.iter().enumerate().map(|(mode, transition)| {
                let sums_to_one = triggering.normalised && selection.has_all_of(mode);
                let members = selection.members(mode, transition.entities());
                (!sums_to_one).then(|| mode_sums(transition, &members, precision, progress)).transpose()
            });
            return Ok(Self::Product { masses: triggering.masses, modes: sums.collect::<Result<_>>()? });
        };
        let rows = entries.iter().map(|&entry| parents.entries.get(entry));
        let children: Vec<&[u32]> = rows.filter(|entities| selection.contains(entities)).collect();
        if triggering.normalised {
            Self::by_entry_and_scale(triggering, parents, &children, progress)
        } else {
            Self::by_entry(triggering, parents, &children, precision, progress)
        }
    }

    /// With no weights and one sharpness, the product over the modes is one kernel on the joined factors.
    fn by_entry(
        triggering: &Triggering,
        parents: &Tensor,
        children: &[&[u32]],
        precision: Precision,
        progress: &Progress,
    ) -> Result<Self> {
        let width = triggering.modes.len() * triggering.modes[0].rank;
        let joined = |rows: &mut dyn Iterator<Item = &[u32]>| -> Vec<f64> {
            let pairs = rows.flat_map(|entities| triggering.modes.iter().zip(entities));
            pairs.flat_map(|(mode, &entity)| mode.factor(entity as usize)).copied().collect()
        };
        let entries = parents.distinct_entries();
        let targets = joined(&mut entries.iter().map(|&entry| parents.entries.get(entry)));
        let positions = joined(&mut children.iter().copied());
        let sources: Vec<_> = positions.chunks_exact(width).map(|position| (1.0, position)).collect();
        let target = |i: usize| &targets[i * width..][..width];
        let found = kernel_sums(&sources, triggering.modes[0].sharpness, entries.len(), target, precision, progress)?;
        let mut sums = vec![0.0; parents.entries.len()];
        entries.iter().zip(found).for_each(|(&entry, sum)| sums[entry as usize] = sum);
        Ok(Self::Kernel { masses: triggering.masses, sums })
    }

    fn by_entry_and_scale(
        triggering: &Triggering,
        parents: &Tensor,
        children: &[&[u32]],
        progress: &Progress,
    ) -> Result<Self> {
        let mut sums = vec![[0.0; SCALES]; parents.entries.len()];
        let entries = parents.distinct_entries();
        let of_some = |entries: &[u32]| {
            progress.check()?;
            let mut batch = ParentEntries::new(triggering, parents, entries);
            let mut sums = vec![[0.0; SCALES]; entries.len()];
            for child in children {
                for (sum, more) in sums.iter_mut().zip(batch.offspring(triggering, child)) {
                    *sum = std::array::from_fn(|scale| sum[scale] + more[scale]);
                }
            }
            Ok(sums)
        };
        let found = entries.par_chunks(256).map(of_some).collect::<Result<Vec<_>>>()?.concat();
        entries.iter().zip(found).for_each(|(&entry, sum)| sums[entry as usize] = sum);
        Ok(Self::Table(sums))
    }

    #[inline]
    pub fn of(&self, parents: &Tensor, event: usize) -> [f64; SCALES] {
        match self {
            Self::Product { masses, modes } => (modes.iter().enumerate())
                .filter_map(|(mode, sums)| Some(sums.as_ref()?[parents.entities(event)[mode] as usize]))
                .fold(*masses, times),
            Self::Kernel { masses, sums } => masses.map(|mass| mass * sums[parents.entry()[event] as usize]),
            Self::Table(sums) => sums[parents.entry()[event] as usize],
        }
    }
}

/// `Σ_{b ∈ members} P_h(b | a)` for every entity `a`.
fn mode_sums(
    mode: &Transition,
    members: &[u32],
    precision: Precision,
    progress: &Progress,
) -> Result<Vec<[f64; SCALES]>> {
    let source = |&member: &u32| (mode.extra(member as usize, LOG_WEIGHT).exp(), mode.factor(member as usize));
    let sources: Vec<_> = members.iter().map(source).collect();
    let sums =
        kernel_sums(&sources, mode.sharpness, mode.entities(), |entity| mode.factor(entity), precision, progress)?;
    let mixed = sums.into_iter().enumerate().map(|(parent, sum)| {
        mode.mix(members.binary_search(&(parent as u32)).is_ok(), sum / mode.extra(parent, LOG_NORM).exp())
    });
    Ok(mixed.collect())
}
