//! What the events so far hold in store within a selection, kept up to date event by event.

use super::counts::{CHANNELS, FadingCounts, KeyCounts, Labels, Touch, increments};
use super::ladder::ByScale;
use super::reading::{DRAWS, KeyReading, partner_draws};
use super::weights::{KeyRate, StateWeights, Weights};
use crate::events::MAX_MODES;

/// For each mode, whether each label is selected. Labels past the end are not.
pub(super) type Members = Vec<Vec<bool>>;

/// Sums over the keys of one table, as of the last event.
#[derive(Clone, Default)]
struct TableSums {
    /// The events in store that copy a selected entry.
    copied: ByScale,
    /// Those of selected keys that draw their open labels mode by mode.
    open: ByScale,
    /// All of them, selected or not.
    all: ByScale,
    /// For each key and draw, the count of its selected events as of its last one.
    partners: Vec<[f64; DRAWS]>,
}

pub(super) struct Pending<'a> {
    weights: &'a Weights,
    members: &'a Members,
    /// For each table, its modes.
    modes: Vec<Vec<usize>>,
    channels: usize,
    tables: Vec<TableSums>,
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
    pub fn new(weights: &'a Weights, members: &'a Members, counts: &FadingCounts) -> Self {
        let mut pending = Self {
            weights,
            members,
            modes: counts.tables.iter().map(|table| table.set.modes().collect()).collect(),
            channels: counts.channels(),
            tables: vec![TableSums::default(); counts.tables.len()],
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

    fn count_partners(&mut self, counts: &FadingCounts) {
        let whole = self.tables.len() - 1;
        let entries = counts.of_entries();
        for (index, table) in counts.tables[..whole].iter().enumerate() {
            let mut partners = vec![[0.0; DRAWS]; table.len()];
            for entry in (0..entries.len()).filter(|&entry| self.selects(whole, entries.labels(entry))) {
                let mut labels = Labels::default();
                labels[..counts.modes()].copy_from_slice(entries.labels(entry));
                let Some(key) = table.find(&labels) else { continue };
                let faded = counts.counts_at(&entries.get(entry), table.get(key).time);
                for (draw, channel, scale) in partner_draws(self.channels) {
                    partners[key][draw] += faded[channel].0[scale];
                }
            }
            self.tables[index].partners = partners;
        }
    }

    /// Whether the labels in a table's modes are all selected.
    #[inline]
    fn selects(&self, table: usize, labels: &[u32]) -> bool {
        self.modes[table].iter().all(|&mode| self.members[mode].get(labels[mode] as usize) == Some(&true))
    }

    #[inline]
    fn add_key(&mut self, table: usize, key: usize, is_selected: bool, held: &KeyCounts, factor: ByScale) {
        let is_whole = table + 1 == self.tables.len();
        let sums = &mut self.tables[table];
        let weights: &StateWeights = &self.weights.sets[table].states[held.state];
        let mut rate = weights.sources[0];
        (0..self.channels).for_each(|channel| rate += weights.sources[1 + channel] * held.counts[channel]);
        sums.all += rate * factor;
        if is_selected && is_whole {
            sums.copied += rate * factor;
        } else if is_selected {
            let partners = |draw: usize, _, _| sums.partners[key][draw];
            let KeyRate { rate, copied, open } = weights.apply(&KeyReading::new(held, self.channels, factor, partners));
            sums.copied += rate * copied;
            sums.open += rate * open;
        }
    }

    /// Lets time pass up to the next event, which must then be shown to [`Pending::watch`].
    pub fn fade(&mut self, decay: ByScale) {
        for sums in &mut self.tables {
            [sums.copied, sums.open, sums.all] = [sums.copied, sums.open, sums.all].map(|sum| sum.faded(decay));
        }
        self.selected.iter_mut().flatten().for_each(|counts| *counts = counts.faded(decay));
    }

    #[inline]
    pub fn watch(&mut self, touch: &Touch) {
        let whole = self.tables.len() - 1;
        let is_selected = self.selects(touch.table, touch.labels);
        if let Some((before, &decay)) = touch.before {
            self.add_key(touch.table, touch.key, is_selected, before, decay * -1.0);
        }
        let added = increments(touch.channel);
        if touch.table < whole {
            let entry_is_selected = f64::from(self.selects(whole, touch.labels));
            let partners = &mut self.tables[touch.table].partners;
            partners.resize(partners.len().max(touch.key + 1), [0.0; DRAWS]);
            for (draw, channel, scale) in partner_draws(self.channels).filter(|_| is_selected) {
                let kept = touch.before.map_or(0.0, |(_, decay)| decay.0[scale]);
                partners[touch.key][draw] = partners[touch.key][draw] * kept + entry_is_selected * added[channel];
            }
        }
        if is_selected && (1..=self.selected.len()).contains(&touch.table) {
            self.selected[touch.table - 1].iter_mut().zip(added).for_each(|(counts, added)| *counts = *counts + added);
        }
        self.add_key(touch.table, touch.key, is_selected, touch.after, ByScale::all(1.0));
    }

    /// The events in store at each scale, selected or not, before the warm-up.
    pub fn of_all_keys(&self) -> ByScale {
        self.tables.iter().fold(ByScale::all(0.0f64), |sum, sums| sum + sums.all).map(|sum| sum.max(0.0))
    }

    /// The same for those of a table's selected keys that draw their open labels mode by mode.
    pub fn open(&self, table: usize) -> ByScale {
        self.tables[table].open.map(|sum| sum.max(0.0))
    }

    pub fn in_store(&self, counts: &FadingCounts) -> InStore {
        let mut shares = [Default::default(); MAX_MODES];
        for (mode, selected) in self.selected.iter().enumerate() {
            shares[mode] = counts.shares(mode, selected, 0.0);
        }
        let mut selected = ByScale::default();
        let mut all = ByScale::default();
        for ((sums, weights), table) in self.tables.iter().zip(&self.weights.sets).zip(&counts.tables) {
            selected += sums.copied + sums.open * weights.by_mode(table.set, &shares);
            all += sums.all;
        }
        let warm_up = counts.warm_up();
        InStore { selected: selected.faded(warm_up), all: all.faded(warm_up) }
    }
}
