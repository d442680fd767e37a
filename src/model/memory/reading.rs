//! What the counts say about one entry at one moment, before any weight is applied.

use super::counts::{CHANNELS, FadingCounts, KeyCounts, Labels};
use super::ladder::{ByScale, SCALES};

/// The scales whose counts give an entry's share of a key's events.
pub(super) const PARTNER_SCALES: [usize; 3] = [11, 13, 15];
/// The scales whose counts give a label's share of all events.
const SHARE_SCALES: [usize; 5] = [7, 9, 11, 13, 15];
/// A share is shrunk as if this many events had come from a broader one.
const PRIOR_EVENTS: f64 = 0.5;

/// The ways to draw the labels that a key leaves open: a scale of a channel each, then mode by mode.
pub(crate) const DRAWS: usize = CHANNELS * PARTNER_SCALES.len() + 1;
/// The draw that takes each open label on its own, by its share of all events.
pub(super) const BY_MODE: usize = 0;
/// The sources of a key's rate: its last event alone, and then its channels.
pub(crate) const SOURCES: usize = 1 + CHANNELS;
/// The fading shares of a label: a scale of a channel each.
pub(crate) const SHARES: usize = CHANNELS * SHARE_SCALES.len();

/// The channel and the scale of each draw after [`BY_MODE`].
#[inline]
pub(super) fn partner_draws(channels: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let count = PARTNER_SCALES.len();
    (0..channels * count).map(move |draw| (1 + draw, draw / count, PARTNER_SCALES[draw % count]))
}

/// The chances that a draw among a key's `events` copies one of some `partners`, and that it goes mode by mode instead.
#[inline(always)]
pub(super) fn draw_chances(partners: f64, events: f64) -> [f64; 2] {
    let per_event = 1.0 / (events + PRIOR_EVENTS);
    [partners * per_event, PRIOR_EVENTS * per_event]
}

/// One key's part of a [`Reading`].
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct KeyReading<T = f64> {
    pub state: usize,
    /// Fading counts, as rates in paced time.
    pub sources: [ByScale<T>; SOURCES],
    /// The chance that each draw copies the entry from an earlier event of the key.
    pub copied: [T; DRAWS],
    /// The chance that it draws mode by mode instead.
    pub open: [T; DRAWS],
}

impl KeyReading {
    /// `partners` counts the key's events that are of interest, as of its last one.
    #[inline]
    pub fn new(key: &KeyCounts, channels: usize, decay: ByScale, partners: &[ByScale; CHANNELS]) -> Self {
        let mut reading = Self { state: key.state, ..Self::default() };
        reading.sources[0] = decay;
        for channel in 0..channels {
            reading.sources[1 + channel] = key.counts[channel] * decay;
        }
        reading.open[BY_MODE] = 1.0;
        for (draw, channel, scale) in partner_draws(channels) {
            [reading.copied[draw], reading.open[draw]] =
                draw_chances(partners[channel].0[scale], key.counts[channel].0[scale]);
        }
        reading
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Reading {
    /// For each table. A key that no event has touched has no rate.
    pub keys: Vec<KeyReading>,
    /// For each mode.
    pub shares: Vec<[f64; SHARES]>,
    /// Whether some label has not been seen before.
    pub has_new_label: bool,
}

impl FadingCounts {
    /// The shares of some labels of a mode, from their `counts` as of the last event. `new` is 1 if they
    /// take in the labels not seen before, and else 0.
    pub fn shares(&self, mode: usize, counts: &[ByScale; CHANNELS], new: f64) -> [f64; SHARES] {
        let totals = self.totals().counts;
        let new_labels = &self.new_labels[mode].0;
        let ever = |counts: &[ByScale; CHANNELS]| counts.iter().map(|count| count.0[SCALES - 1]).sum::<f64>();
        let ever_new = new_labels[SCALES - 1] + 1.0;
        let broad = (ever(counts) + new * ever_new) / (ever(&totals) + ever_new);
        let mut shares = [0.0; SHARES];
        for (channel, shares) in shares.chunks_exact_mut(SHARE_SCALES.len()).take(self.channels()).enumerate() {
            for (share, scale) in shares.iter_mut().zip(SHARE_SCALES) {
                *share = (counts[channel].0[scale] + new * new_labels[scale] + PRIOR_EVENTS * broad)
                    / (totals[channel].0[scale] + new_labels[scale] + PRIOR_EVENTS);
            }
        }
        shares
    }

    /// A key's counts at a later `time`.
    pub fn counts_at(&self, key: &KeyCounts, time: f64) -> [ByScale; CHANNELS] {
        let decay = self.ladder.decay(time - key.time);
        key.counts.map(|counts| counts * decay)
    }

    /// Reads an entry at a paced `time`, which is no earlier than the last event. A label not seen
    /// before stands for all such labels, if `may_be_new` says so of its mode.
    pub fn read(&self, time: f64, labels: &Labels, may_be_new: impl Fn(usize) -> bool, reading: &mut Reading) {
        let entry = self.of_entries().find(labels).map(|key| self.of_entries().get(key));
        let to_rate = self.warm_up() * self.ladder.rates;
        let last = self.period.map_or(time, |period| period[1]);
        reading.keys.clear();
        reading.shares.clear();
        reading.has_new_label = false;
        for (index, table) in self.tables.iter().enumerate() {
            let key = table.find(labels).map(|key| table.get(key));
            if (1..=self.modes()).contains(&index) {
                let counts = key.map_or_else(Default::default, |key| self.counts_at(&key, last));
                reading.has_new_label |= key.is_none();
                reading.shares.push(self.shares(index - 1, &counts, f64::from(key.is_none() && may_be_new(index - 1))));
            }
            reading.keys.push(key.map_or_else(KeyReading::default, |key| {
                let partners = entry.map_or_else(Default::default, |entry| self.counts_at(&entry, key.time));
                let decay = self.ladder.decay(time - key.time) * to_rate;
                KeyReading::new(&key, self.channels(), decay, &partners)
            }));
        }
    }
}
