//! The entities that have one map and one clustering: those of a mode, or of two modes that are two roles.

use foldhash::HashMap;
use ndarray::{Array2, Axis};

use crate::model::Factors;
use crate::train::{Fit, Model};

pub(super) struct EntitySet<'a> {
    /// Each mode, with the number in the set of each entity that the model knows there.
    pub roles: Vec<(usize, Vec<usize>)>,
    pub labels: Vec<&'a str>,
    /// The events in all roles.
    pub counts: Vec<u32>,
}

impl<'a> EntitySet<'a> {
    /// Only the extended model gives an entity one factor for both of its roles.
    pub fn all(fit: &'a Fit) -> Vec<Self> {
        let same: Vec<usize> =
            fit.log.same.filter(|_| fit.settings.model == Model::Extended).into_iter().flatten().collect();
        let alone = (0..fit.log.modes.len()).filter(|mode| !same.contains(mode)).map(|mode| Self::of(fit, [mode]));
        alone.chain((!same.is_empty()).then(|| Self::of(fit, same.iter().copied()))).collect()
    }

    pub fn of(fit: &'a Fit, modes: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self { roles: Vec::new(), labels: Vec::new(), counts: Vec::new() };
        for index in modes {
            let mode = &fit.log.modes[index];
            let known: HashMap<&str, usize> = set.labels.iter().copied().zip(0..).collect();
            let number = |(label, &count): (&'a String, &u32)| {
                let number = known.get(label.as_str()).copied().unwrap_or(set.labels.len());
                if number == set.labels.len() {
                    set.labels.push(label);
                    set.counts.push(0);
                }
                set.counts[number] += count;
                number
            };
            let entities = mode.labels.iter().zip(&mode.counts).take(fit.model.factors[index].entities());
            let numbers = entities.map(number).collect();
            set.roles.push((index, numbers));
        }
        set
    }

    pub fn modes(&self) -> impl Iterator<Item = usize> {
        self.roles.iter().map(|role| role.0)
    }

    /// Each entity's number in a later set, if it is there.
    pub fn numbers_in(&self, later: &EntitySet) -> Vec<Option<usize>> {
        let numbers: HashMap<&str, usize> = later.labels.iter().copied().zip(0..).collect();
        self.labels.iter().map(|label| numbers.get(label).copied()).collect()
    }

    /// The set's map, from the map of each mode. `None` if those are of other entities.
    pub fn join(&self, of_mode: impl Fn(usize) -> Factors) -> Option<Factors> {
        let maps: Vec<Factors> = self.modes().map(of_mode).collect();
        if maps.iter().zip(&self.roles).any(|(map, (_, numbers))| map.entities() != numbers.len()) {
            return None;
        }
        let joined = |table: fn(&Factors) -> Option<&Array2<f64>>| {
            let mut joined = Array2::zeros((self.labels.len(), maps[0].rank()));
            for (map, (_, numbers)) in maps.iter().zip(&self.roles) {
                table(map)?.outer_iter().zip(numbers).for_each(|(row, &number)| joined.row_mut(number).assign(&row));
            }
            Some(joined)
        };
        Some(Factors { means: joined(|map| Some(&map.means))?, deviations: joined(|map| map.deviations.as_ref()) })
    }
}

/// The map of the entities with these `numbers`.
pub(super) fn part_of(map: &Factors, numbers: &[usize]) -> Factors {
    let part = |table: &Array2<f64>| table.select(Axis(0), numbers).as_standard_layout().into_owned();
    Factors { means: part(&map.means), deviations: map.deviations.as_ref().map(part) }
}
