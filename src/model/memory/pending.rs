//! What the events so far hold in store within a selection, kept up to date event by event.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::counts::{CHANNELS, FadingCounts, KeyCounts, Touch, increments};
use super::ladder::ByScale;
use super::reading::{BY_MODE, PARTNER_SCALES, draw_chances, partner_draws};
use super::weights::Weights;
use crate::events::MAX_MODES;
use crate::math::lanes::vectorised;

/// For each mode, whether each label is selected. Labels past the end are not.
pub(super) type Members = Vec<Vec<bool>>;

/// Sums over the keys of one table under one set of weights, as of the last event.
#[derive(Clone, Copy, Default)]
struct TableSums {
    /// The events in store that copy a selected entry.
    copied: ByScale,
    /// Those of selected keys that draw their open labels mode by mode.
    open: ByScale,
    /// All of them, selected or not.
    all: ByScale,
}

/// Follows memory with the map and memory alone at once, since they differ only in their weights.
pub(super) struct Pending<'a> {
    weights: [&'a Weights; 2],
    members: &'a Members,
    /// For each table, its modes.
    modes: Vec<Vec<usize>>,
    channels: usize,
    tables: Vec<[TableSums; 2]>,
    /// For each table but the last, each key and each draw that copies: the key's selected events as of its last one.
    partners: Vec<Vec<f64>>,
    /// For each mode, the counts of its selected labels.
    selected: Vec<[ByScale; CHANNELS]>,
}

/// The events in store at each scale, as of the last event. They come as it fades.
pub(super) struct InStore {
    pub selected: ByScale,
    /// With the labels not seen before.
    pub all: ByScale,
}

impl<'a> Pending<'a> {
    pub fn new(weights: [&'a Weights; 2], members: &'a Members, counts: &FadingCounts) -> Self {
        let mut pending = Self {
            weights,
            members,
            modes: counts.tables.iter().map(|table| table.set.modes().collect()).collect(),
            channels: counts.channels(),
            tables: vec![Default::default(); counts.tables.len()],
            partners: vec![Vec::new(); counts.tables.len() - 1],
            selected: vec![Default::default(); counts.modes()],
        };
        let Some([_, last]) = counts.period else { return pending };
        pending.count_partners(counts);
        for (index, table) in counts.tables.iter().enumerate() {
            for key in 0..table.len() {
                let held = table.get(key);
                let decay = counts.ladder.decay(last - held.time);
                let is_selected = pending.selects(index, table.labels(key));
                pending.add_key(index, key, is_selected, &held, decay);
                if is_selected && (1..=counts.modes()).contains(&index) {
                    let sums = pending.selected[index - 1].iter_mut();
                    sums.zip(held.counts).for_each(|(sum, counts)| *sum += counts * decay);
                }
            }
        }
        pending
    }

    /// How many partners' counts a key has.
    #[inline(always)]
    fn copying_draws(&self) -> usize {
        self.channels * PARTNER_SCALES.len()
    }

    fn count_partners(&mut self, counts: &FadingCounts) {
        let (whole, entries, draws) = (self.partners.len(), counts.of_entries(), self.copying_draws());
        let selected: Vec<usize> =
            (0..entries.len()).filter(|&entry| self.selects(whole, entries.labels(entry))).collect();
        for (partners, table) in self.partners.iter_mut().zip(&counts.tables) {
            partners.resize(table.len() * draws, 0.0);
            // Found in a loop of their own, so that the misses overlap.
            let keys: Vec<_> = selected.iter().map(|&entry| table.key_of(entries.labels(entry))).collect();
            for (&entry, key) in selected.iter().zip(keys) {
                let Some(key) = key else { continue };
                let held = entries.get(entry);
                let decay = counts.ladder.decay(table.time(key) - held.time);
                for (sum, (_, channel, scale)) in partners[key * draws..].iter_mut().zip(partner_draws(self.channels)) {
                    *sum += held.counts[channel].0[scale] * decay.0[scale];
                }
            }
        }
    }

    /// Whether the labels in a table's modes are all selected.
    #[inline]
    fn selects(&self, table: usize, labels: &[u32]) -> bool {
        self.modes[table].iter().all(|&mode| self.members[mode].get(labels[mode] as usize) == Some(&true))
    }

    #[inline]
    fn add_key(&mut self, table: usize, key: usize, is_selected: bool, held: &KeyCounts, factor: ByScale) {
        vectorised!(add_key(self, [table, key], is_selected, held, &factor));
    }

    /// Lets time pass up to the next event, which must then be shown to [`Pending::watch`].
    pub fn fade(&mut self, decay: ByScale) {
        vectorised!(fade(self, &decay));
    }

    #[inline]
    pub fn watch(&mut self, touch: &Touch) {
        let (whole, draws) = (self.partners.len(), self.copying_draws());
        let is_selected = self.selects(touch.table, touch.labels);
        if let Some((before, &decay)) = touch.before {
            self.add_key(touch.table, touch.key, is_selected, before, decay * -1.0);
        }
        let added = increments(touch.channel);
        if touch.table < whole && is_selected {
            let entry_is_selected = f64::from(self.selects(whole, touch.labels));
            let partners = &mut self.partners[touch.table];
            partners.resize(partners.len().max((touch.key + 1) * draws), 0.0);
            for (sum, (_, channel, scale)) in partners[touch.key * draws..].iter_mut().zip(partner_draws(self.channels))
            {
                let kept = touch.before.map_or(0.0, |(_, decay)| decay.0[scale]);
                *sum = *sum * kept + entry_is_selected * added[channel];
            }
        }
        if is_selected && (1..=self.selected.len()).contains(&touch.table) {
            self.selected[touch.table - 1].iter_mut().zip(added).for_each(|(counts, added)| *counts = *counts + added);
        }
        self.add_key(touch.table, touch.key, is_selected, touch.after, ByScale::all(1.0));
    }

    /// The events in store at each scale, selected or not, before the warm-up.
    pub fn of_all_keys(&self) -> [ByScale; 2] {
        let sum = |side: usize| self.tables.iter().fold(ByScale::all(0.0f64), |sum, sums| sum + sums[side].all);
        [0, 1].map(|side| sum(side).map(|sum| sum.max(0.0)))
    }

    /// The same for those of a table's selected keys that draw their open labels mode by mode.
    pub fn open(&self, table: usize) -> [ByScale; 2] {
        self.tables[table].map(|sums| sums.open.map(|sum| sum.max(0.0)))
    }

    pub fn in_store(&self, counts: &FadingCounts) -> [InStore; 2] {
        let mut shares = [Default::default(); MAX_MODES];
        for (mode, selected) in self.selected.iter().enumerate() {
            shares[mode] = counts.shares(mode, selected, 0.0);
        }
        let warm_up = counts.warm_up();
        [0, 1].map(|side| {
            let [mut selected, mut all] = [ByScale::default(); 2];
            for ((sums, weights), table) in self.tables.iter().zip(&self.weights[side].sets).zip(&counts.tables) {
                selected += sums[side].copied + sums[side].open * weights.by_mode(table.set, &shares);
                all += sums[side].all;
            }
            InStore { selected: selected.faded(warm_up), all: all.faded(warm_up) }
        })
    }
}

#[simd]
fn add_key<S: Simd>(
    _: S,
    pending: &mut Pending,
    [table, key]: [usize; 2],
    is_selected: bool,
    held: &KeyCounts,
    factor: &ByScale,
) {
    let (channels, draws) = (pending.channels, pending.copying_draws());
    for (sums, weights) in pending.tables[table].iter_mut().zip(pending.weights) {
        let weights = &weights.sets[table].states[held.state];
        let mut rate = weights.sources[0];
        for channel in 0..channels {
            rate += weights.sources[1 + channel] * held.counts[channel];
        }
        let rate = rate * *factor;
        sums.all += rate;
        match pending.partners.get(table) {
            _ if !is_selected => {}
            // A whole entry leaves no label open.
            None => sums.copied += rate,
            Some(partners) => {
                let (mut copied, mut open) = (ByScale::default(), weights.draws[BY_MODE]);
                for (&partners, (draw, channel, scale)) in partners[key * draws..].iter().zip(partner_draws(channels)) {
                    let chances = draw_chances(partners, held.counts[channel].0[scale]);
                    copied += weights.draws[draw] * chances[0];
                    open += weights.draws[draw] * chances[1];
                }
                sums.copied += rate * copied;
                sums.open += rate * open;
            }
        }
    }
}

#[simd]
fn fade<S: Simd>(_: S, pending: &mut Pending, decay: &ByScale) {
    for TableSums { copied, open, all } in pending.tables.as_flattened_mut() {
        for sum in [copied, open, all] {
            *sum = sum.faded(*decay);
        }
    }
    for counts in pending.selected.as_flattened_mut() {
        *counts = counts.faded(*decay);
    }
}
