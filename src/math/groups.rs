//! The places of equal keys, gathered by a counting sort.

pub struct Groups {
    starts: Vec<usize>,
    places: Vec<u32>,
}

impl Groups {
    /// Each key is below `count`.
    pub fn new(keys: impl Iterator<Item = u32> + Clone, count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        keys.clone().for_each(|key| starts[key as usize + 1] += 1);
        (1..=count).for_each(|key| starts[key] += starts[key - 1]);
        let mut next = starts.clone();
        let mut places = vec![0; starts[count]];
        for (place, key) in (0..).zip(keys) {
            places[next[key as usize]] = place;
            next[key as usize] += 1;
        }
        Self { starts, places }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// In order.
    pub fn of(&self, key: u32) -> &[u32] {
        &self.places[self.starts[key as usize]..self.starts[key as usize + 1]]
    }
}
