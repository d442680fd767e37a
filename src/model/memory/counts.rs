//! Fading counts of the events so far, by every key that memory looks at.
//!
//! A key is the labels of an event in some of the modes. Its counts are brought up to date only
//! when an event touches it, so an event costs the same however many keys there are.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::ladder::{ByScale, Ladder, SCALES};
use crate::events::MAX_MODES;

/// One label for each mode. Places past the last mode hold 0.
pub(super) type Labels = [u32; MAX_MODES];

/// Every event.
pub(super) const ALL: usize = 0;
/// The events whose entry had none before. They tell how freely a key takes new partners.
pub(super) const FIRSTS: usize = 1;
/// Every event with its two roles swapped, where two modes share their entities.
pub(super) const REPLIES: usize = 2;
/// A channel is a kind of event that is counted apart.
pub(super) const CHANNELS: usize = 3;

/// A key's level is the number of these that its slowest count exceeds.
const LEVEL_BOUNDS: [f64; 4] = [1.5, 4.5, 16.0, 64.0];
/// A key's state is its level and the channel that last touched it. Each state has weights of its own.
pub(crate) const STATES: usize = (LEVEL_BOUNDS.len() + 1) * CHANNELS;

/// Which modes make up a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ModeSet(u32);

impl ModeSet {
    /// None, then each mode alone, then all but one, and last all. No set comes twice.
    pub fn list(modes: usize) -> Vec<Self> {
        let all = (1 << modes) - 1;
        let alone = (0..modes).map(|mode| 1 << mode);
        let mut sets = vec![Self(0)];
        for set in alone.clone().chain(alone.map(|one| all ^ one)).chain([all]).map(Self) {
            if !sets.contains(&set) {
                sets.push(set);
            }
        }
        sets
    }

    #[inline]
    pub fn has(self, mode: usize) -> bool {
        self.0 >> mode & 1 == 1
    }

    pub fn modes(self) -> impl Iterator<Item = usize> {
        (0..MAX_MODES).filter(move |&mode| self.has(mode))
    }

    #[inline]
    fn keep(self, labels: &Labels) -> Labels {
        std::array::from_fn(|mode| if self.has(mode) { labels[mode] } else { 0 })
    }
}

/// A key's counts as they stood at its last event.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct KeyCounts {
    pub time: f64,
    pub state: usize,
    pub counts: [ByScale; CHANNELS],
}

/// What one event in a channel adds to each channel.
pub(super) fn increments(channel: usize) -> [f64; CHANNELS] {
    std::array::from_fn(|other| f64::from(other == channel || (other, channel) == (ALL, FIRSTS)))
}

#[derive(Debug, Clone, Copy)]
struct Key {
    time: f64,
    /// Its place among the table's counts. A key of one event needs none, and most of a sparse log's are such.
    slot: Option<u32>,
    state: u8,
}

/// The keys of one set of modes.
#[derive(Debug, Clone)]
pub(super) struct Table {
    pub set: ModeSet,
    modes: usize,
    channels: usize,
    index: HashTable<u32>,
    labels: Vec<u32>,
    keys: Vec<Key>,
    counts: Vec<ByScale>,
}

fn hash(labels: &[u32]) -> u64 {
    FixedState::default().hash_one(labels)
}

impl Table {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// A key's labels, with 0 in the modes outside its set.
    #[inline]
    pub fn labels(&self, key: usize) -> &[u32] {
        &self.labels[key * self.modes..][..self.modes]
    }

    /// The key of an event with these labels, if it has been touched.
    #[inline]
    pub fn find(&self, labels: &Labels) -> Option<usize> {
        let kept = &self.set.keep(labels)[..self.modes];
        self.index.find(hash(kept), |&key| self.labels(key as usize).iter().eq(kept)).map(|&key| key as usize)
    }

    /// The same for the labels of another table's key.
    #[inline]
    pub fn key_of(&self, labels: &[u32]) -> Option<usize> {
        self.find(&std::array::from_fn(|mode| labels.get(mode).copied().unwrap_or(0)))
    }

    /// Of a key's last event.
    pub fn time(&self, key: usize) -> f64 {
        self.keys[key].time
    }

    #[inline]
    pub fn get(&self, key: usize) -> KeyCounts {
        let Key { time, slot, state } = self.keys[key];
        let mut counts = [ByScale::default(); CHANNELS];
        match slot {
            Some(slot) => counts[..self.channels].copy_from_slice(&self.counts[slot as usize..][..self.channels]),
            None => counts = increments(state as usize % CHANNELS).map(ByScale::all),
        }
        KeyCounts { time, state: state.into(), counts }
    }

    fn insert(&mut self, labels: &Labels, time: f64, channel: usize) -> usize {
        let key = self.keys.len();
        self.labels.extend_from_slice(&self.set.keep(labels)[..self.modes]);
        self.keys.push(Key { time, slot: None, state: channel as u8 });
        let hash_of = |&key: &u32| hash(&self.labels[key as usize * self.modes..][..self.modes]);
        self.index.insert_unique(hash_of(&(key as u32)), key as u32, hash_of);
        key
    }

    #[inline]
    fn put(&mut self, key: usize, new: &KeyCounts) {
        let slot = self.keys[key].slot.unwrap_or_else(|| {
            self.counts.resize(self.counts.len() + self.channels, ByScale::default());
            (self.counts.len() - self.channels) as u32
        });
        self.counts[slot as usize..][..self.channels].copy_from_slice(&new.counts[..self.channels]);
        self.keys[key] = Key { time: new.time, slot: Some(slot), state: new.state as u8 };
    }
}

/// An event's change to one key.
pub(super) struct Touch<'a> {
    pub table: usize,
    pub key: usize,
    /// Of the event as it is counted, so swapped for a reply.
    pub labels: &'a Labels,
    pub channel: usize,
    /// The key at its last event, and the decay since.
    pub before: Option<(&'a KeyCounts, &'a ByScale)>,
    pub after: &'a KeyCounts,
}

#[derive(Debug, Clone)]
pub(super) struct FadingCounts {
    pub ladder: Ladder,
    /// In the order of [`ModeSet::list`].
    pub tables: Vec<Table>,
    /// The two modes that share their entities.
    roles: Option<[usize; 2]>,
    /// For each mode, the events that brought a label not seen before, as of the last event.
    pub new_labels: Vec<ByScale>,
    /// The paced times of the first and the last event.
    pub period: Option<[f64; 2]>,
}

impl FadingCounts {
    pub fn new(modes: usize, roles: Option<[usize; 2]>, ladder: Ladder) -> Self {
        let channels = if roles.is_some() { CHANNELS } else { REPLIES };
        let table = |set| Table {
            set,
            modes,
            channels,
            index: HashTable::new(),
            labels: Vec::new(),
            keys: Vec::new(),
            counts: Vec::new(),
        };
        let tables = ModeSet::list(modes).into_iter().map(table).collect();
        Self { ladder, tables, roles, new_labels: vec![ByScale::default(); modes], period: None }
    }

    pub fn modes(&self) -> usize {
        self.new_labels.len()
    }

    pub fn channels(&self) -> usize {
        self.tables[0].channels
    }

    /// The table whose keys are the labels of one mode.
    pub fn of_mode(&self, mode: usize) -> &Table {
        &self.tables[1 + mode]
    }

    /// The table whose keys are whole entries.
    pub fn of_entries(&self) -> &Table {
        &self.tables[self.tables.len() - 1]
    }

    /// The counts of all events together.
    pub fn totals(&self) -> KeyCounts {
        if self.period.is_some() { self.tables[0].get(0) } else { KeyCounts::default() }
    }

    pub fn warm_up(&self) -> ByScale {
        self.ladder.warm_up(self.period.map_or(0.0, |[first, last]| last - first))
    }

    /// Counts an event at a paced `time`, and shows each change to `watch`.
    #[inline]
    pub fn add(&mut self, time: f64, labels: &Labels, mut watch: impl FnMut(&Touch)) {
        let [first, last] = self.period.unwrap_or([time; 2]);
        self.period = Some([first, time]);
        let decay = self.ladder.decay(time - last);
        let entries = self.of_entries();
        let is_first = entries.find(labels).is_none_or(|key| entries.get(key).counts[ALL].0[SCALES - 1] == 0.0);
        for mode in 0..self.modes() {
            let is_new = is_first && self.of_mode(mode).find(labels).is_none();
            self.new_labels[mode] = self.new_labels[mode].faded(decay) + f64::from(is_new);
        }
        if let Some([one, other]) = self.roles {
            let mut swapped = *labels;
            swapped.swap(one, other);
            self.touch(time, &swapped, REPLIES, &mut watch);
        }
        self.touch(time, labels, if is_first { FIRSTS } else { ALL }, &mut watch);
    }

    #[inline]
    fn touch(&mut self, time: f64, labels: &Labels, channel: usize, watch: &mut impl FnMut(&Touch)) {
        let added = increments(channel);
        for (index, table) in self.tables.iter_mut().enumerate() {
            let Some(key) = table.find(labels) else {
                let key = table.insert(labels, time, channel);
                watch(&Touch { table: index, key, labels, channel, before: None, after: &table.get(key) });
                continue;
            };
            let before = table.get(key);
            let decay = self.ladder.decay(time - before.time);
            let mut after = KeyCounts { time, ..KeyCounts::default() };
            for (counted, &added) in added[..table.channels].iter().enumerate() {
                after.counts[counted] = before.counts[counted].faded(decay) + added;
            }
            let slowest = after.counts[ALL].0[SCALES - 1] + after.counts[REPLIES].0[SCALES - 1];
            after.state = LEVEL_BOUNDS.iter().filter(|&&bound| slowest > bound).count() * CHANNELS + channel;
            table.put(key, &after);
            watch(&Touch { table: index, key, labels, channel, before: Some((&before, &decay)), after: &after });
        }
    }
}
