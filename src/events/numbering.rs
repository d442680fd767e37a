//! Each event's entry, which only a model needs.

use std::sync::{Arc, OnceLock};

use super::{Entries, Shared};

/// It is worked out when it is first asked for, so that questions of counts do not pay for it.
#[derive(Debug)]
pub(crate) struct Numbering {
    /// For each mode, each event's entity.
    entities: Vec<Shared<u32>>,
    numbered: OnceLock<(Arc<Entries>, Vec<u32>)>,
}

impl Numbering {
    pub fn of(entities: Vec<Shared<u32>>) -> Self {
        Self { entities, numbered: OnceLock::new() }
    }

    /// One that was worked out before.
    pub fn known(entries: Entries, entry: Vec<u32>) -> Self {
        Self { entities: Vec::new(), numbered: (Arc::new(entries), entry).into() }
    }

    #[inline]
    pub(super) fn get(&self) -> &(Arc<Entries>, Vec<u32>) {
        self.numbered.get_or_init(|| {
            let (events, modes) = (self.entities[0].len(), self.entities.len());
            let mut rows = vec![0; events * modes];
            for (mode, ids) in self.entities.iter().enumerate() {
                rows[mode..].iter_mut().step_by(modes).zip(ids).for_each(|(entity, &id)| *entity = id);
            }
            let (entries, entry) = Entries::number(modes, rows);
            (Arc::new(entries), entry)
        })
    }
}
