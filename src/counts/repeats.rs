//! Rows that come together, such as the lines of an invoice or a call that is logged six times.

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::measure::Amounts;
use super::table::{Span, Table, length};
use crate::events::Entries;
use crate::math::stats::quantile;
use crate::text::MINUTE;

/// Waits count as repeats while they are this many times as common as chance would make them.
const EXCESS: f64 = 2.5;
/// With a smaller share of repeats, leaving them out would gain nothing.
const LEAST_REPEATS: f64 = 0.1;
/// Waits are counted by halves of an octave, from this part of an entry's mean wait.
const SHORTEST_WAIT: f64 = 1.0 / 4096.0;
const WAIT_CLASSES: usize = 20;
const ROUNDS: usize = 3;
/// About so many rows show whether a log has chains.
const SAMPLE: usize = 200_000;
/// A lot is ordinary up to a few times the size that the log has had a few times.
const FEW: usize = 5;

/// For each row, the first row of its chain: of the rows with the same labels that follow each other far sooner than
/// chance would have it. `None` if the log has few such repeats, or is a table of totals.
pub(super) fn chains(table: &Table) -> Option<Vec<u32>> {
    let modes = &table.columns[..table.modes];
    if modes.is_empty() || table.counts.is_some() {
        return None;
    }
    // Most large logs have no chains, which some of their entries show as well as all would.
    let parts = (table.times.len() / SAMPLE).next_power_of_two() as u64;
    if parts > 2 {
        let mixed = |hash: u64, id: u32| (hash ^ u64::from(id)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32);
        let is_drawn =
            |&row: &u32| modes.iter().fold(1, |hash, mode| mixed(hash, mode.ids[row as usize])) & (parts - 1) == 0;
        let drawn: Vec<u32> = table.all().par_iter().copied().filter(is_drawn).collect();
        // A few busy entries may all be missed.
        if drawn.len() > SAMPLE / 4 {
            chains_among(table, &drawn)?;
        }
    }
    chains_among(table, table.all())
}

/// The same for the rows of some entries, by their places among those.
fn chains_among(table: &Table, chosen: &[u32]) -> Option<Vec<u32>> {
    let (modes, rows) = (&table.columns[..table.modes], chosen.len());
    let ids = chosen.iter().flat_map(|&row| modes.iter().map(move |mode| mode.ids[row as usize])).collect();
    let (entries, entry) = Entries::number(modes.len(), ids);
    let mut last = vec![f64::NEG_INFINITY; entries.len()];
    let wait = |(&entry, &row): (&u32, &u32)| {
        let time = table.time(row);
        ((time - std::mem::replace(&mut last[entry as usize], time) + table.resolution) / length(table.period)) as f32
    };
    let waits: Vec<f32> = entry.iter().zip(chosen).map(wait).collect();
    let mut is_first = vec![true; rows];
    // Chance is the rate of an entry's chains, and each round knows that better.
    for _ in 0..ROUNDS {
        let mut sizes = vec![0_u32; entries.len()];
        entry.iter().zip(&is_first).for_each(|(&entry, &is_first)| sizes[entry as usize] += u32::from(is_first));
        let firsts = f64::from(sizes.iter().sum::<u32>()) / rows as f64;
        let class = |(&entry, &wait): (&u32, &f32)| {
            let scaled = f64::from(wait) * f64::from(sizes[entry as usize]) / SHORTEST_WAIT;
            ((scaled * scaled) as u64).checked_ilog2().map_or(0, |class| class + 1).min(WAIT_CLASSES as u32) as u8
        };
        let classes: Vec<u8> = entry.iter().zip(&waits).map(class).collect();
        let mut shares = [0.0; WAIT_CLASSES + 1];
        classes.iter().for_each(|&class| shares[usize::from(class)] += 1.0 / rows as f64);
        let excess = |class: usize| {
            shares[..=class].iter().sum::<f64>() - EXCESS * firsts * SHORTEST_WAIT * 2_f64.powf(class as f64 / 2.0)
        };
        let longest = (0..WAIT_CLASSES).max_by(|&a, &b| excess(a).total_cmp(&excess(b)))?;
        (excess(longest) > LEAST_REPEATS).then_some(())?;
        is_first = classes.iter().map(|&class| usize::from(class) > longest).collect();
    }
    // An entry that was seldom there has a long mean wait, but its repeats are no slower than the others'.
    let repeats = waits.iter().zip(&is_first).filter(|wait| !wait.1).step_by(rows.div_ceil(SAMPLE));
    let slowest = (2.0 * quantile(repeats.map(|wait| f64::from(*wait.0)), 0.95)) as f32;
    is_first.iter_mut().zip(&waits).for_each(|(is_first, &wait)| *is_first |= wait > slowest);
    let mut firsts = vec![0; entries.len()];
    let first = |(row, (&entry, is_first)): (u32, (&u32, bool))| {
        if is_first {
            firsts[entry as usize] = row;
        }
        firsts[entry as usize]
    };
    Some((0..).zip(entry.iter().zip(is_first)).map(first).collect())
}

/// 1 for the first row of each chain, and else 0. Chains hide a change in their scatter, and this declusters them.
pub(super) fn without_repeats(table: &Table) -> Option<Vec<f64>> {
    let chains = table.cache.chains.get_or_init(|| chains(table)).as_ref()?;
    Some((0..).zip(chains).map(|(row, &first)| f64::from(row == first)).collect())
}

/// The lots of a log: what comes in one instant, or in one chain.
pub(super) struct Lots {
    instant: f64,
    /// A larger one is news in itself.
    largest: f64,
    /// The size of each row's chain, up to what is ordinary. Empty where there are no chains.
    chains: Vec<f32>,
}

impl Lots {
    pub fn of(table: &Table, amounts: &Amounts) -> Self {
        let instant = (length(table.period) / table.times.len().max(1) as f64).min(MINUTE).max(table.resolution);
        let mut lots = Self { instant, largest: 0.0, chains: Vec::new() };
        if let Some(firsts) =
            table.cache.chains.get_or_init(|| chains(table)).as_ref().filter(|_| amounts.is_over_time())
        {
            let mut sizes = vec![0.0; firsts.len()];
            (0..).zip(firsts).for_each(|(row, &first)| sizes[first as usize] += amounts.amount(row) as f32);
            let ordinary = *sizes.clone().select_nth_unstable_by(FEW.min(firsts.len()) - 1, |a, b| b.total_cmp(a)).1;
            lots.chains = firsts.iter().map(|&first| sizes[first as usize].min(ordinary)).collect();
        }
        // A lot is what an instant has beyond the one before it, so that a busy hour is none.
        let mut before = (f64::NEG_INFINITY, 0.0);
        let mut largest = [0.0; FEW];
        for rows in lots.instants(table, table.all()) {
            let now = (table.time(rows[0]), amounts.of(rows).amount);
            let lot = now.1 - if now.0 - before.0 < 2.0 * instant { before.1 } else { 0.0 };
            before = now;
            if lot > largest[0] {
                largest[0] = lot;
                largest.sort_by(f64::total_cmp);
            }
        }
        lots.largest = 3.0 * largest[0];
        lots
    }

    fn instants<'a>(&self, table: &'a Table, mut rows: &'a [u32]) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let instant = 0.999 * self.instant;
        std::iter::from_fn(move || {
            let end = table.time(*rows.first()?) + instant;
            rows.split_off(..rows.iter().take_while(|&&row| table.time(row) <= end).count())
        })
    }

    /// The size of the lot that a typical event of these rows came in, as far as such lots are ordinary.
    /// It is the variance of their sum over its mean, if lots come independently.
    pub fn dispersion(&self, table: &Table, amounts: &Amounts, rows: &[u32], span: Span) -> f64 {
        let rows = table.within(rows, span);
        let total = amounts.of(rows).amount;
        let sizes = self.instants(table, rows).map(|rows| amounts.of(rows).amount);
        let squares: f64 = sizes.map(|size| size * size.min(self.largest)).sum();
        let of_chains: f64 =
            rows.iter().filter_map(|&row| Some(amounts.amount(row) * f64::from(*self.chains.get(row as usize)?))).sum();
        let of_instants = squares / total - total * self.instant / length(span).max(self.instant);
        if total > 0.0 { of_instants.max(of_chains / total) } else { 0.0 }
    }
}

/// How many standard errors a rise is, if each combination of labels moves by itself. A storm that moves many
/// scores high, and a chain of follow-ups within one scores about 1.
pub(super) fn breadth(table: &Table, amounts: &Amounts, rows: &[u32], span: Span, usual: &[Span]) -> f64 {
    let mut excess: HashMap<Vec<u32>, f64> = HashMap::new();
    let scale = length(span) / usual.iter().copied().map(length).sum::<f64>();
    for (span, weight) in usual.iter().map(|&span| (span, -scale)).chain([(span, 1.0)]) {
        for &row in table.within(rows, span) {
            let labels = table.columns[..table.modes].iter().map(|mode| mode.ids[row as usize]).collect();
            *excess.entry(labels).or_default() += weight * amounts.amount(row);
        }
    }
    let mut excess: Vec<f64> = excess.into_values().collect();
    excess.sort_by(f64::total_cmp);
    excess.iter().sum::<f64>() / excess.iter().map(|excess| excess * excess).sum::<f64>().sqrt().max(1e-300)
}
