//! Numbers for labels, such that an entity has the same one in both of its roles.

use foldhash::HashMap;

use super::counts::Labels;
use super::pending::Members;
use crate::events::{Schema, Selection};

pub(super) struct Identities {
    /// The second of the two modes that share entities, and the number of each of its entities.
    renumbered: Option<(usize, Vec<u32>)>,
}

impl Identities {
    pub fn new(schema: &Schema, roles: Option<[usize; 2]>) -> Self {
        let renumber = |[first, second]: [usize; 2]| {
            let firsts = &schema.modes[first].labels;
            let numbers: HashMap<&str, u32> = firsts.iter().map(String::as_str).zip(0..).collect();
            let seconds = schema.modes[second].labels.iter().zip(firsts.len() as u32..);
            (second, seconds.map(|(label, own)| numbers.get(label.as_str()).copied().unwrap_or(own)).collect())
        };
        Self { renumbered: roles.map(renumber) }
    }

    #[inline]
    pub fn label(&self, mode: usize, entity: u32) -> u32 {
        match &self.renumbered {
            Some((second, numbers)) if *second == mode => numbers[entity as usize],
            _ => entity,
        }
    }

    #[inline]
    pub fn labels(&self, entities: &[u32]) -> Labels {
        std::array::from_fn(|mode| entities.get(mode).map_or(0, |&entity| self.label(mode, entity)))
    }

    /// Every label of a schema in each of its modes, and in its other role too.
    pub fn everyone(&self, schema: &Schema) -> Members {
        vec![vec![true; schema.modes.iter().map(|mode| mode.labels.len()).sum()]; schema.modes.len()]
    }

    /// The selected among the first `sizes` entities of each mode.
    pub fn members(&self, selection: &Selection, sizes: &[usize]) -> Members {
        let of_mode = |(mode, &size): (usize, &usize)| {
            let mut members = Vec::new();
            for label in selection.members(mode, size).into_iter().map(|entity| self.label(mode, entity) as usize) {
                members.resize(members.len().max(label + 1), false);
                members[label] = true;
            }
            members
        };
        sizes.iter().enumerate().map(of_mode).collect()
    }
}
