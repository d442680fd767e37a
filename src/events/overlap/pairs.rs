//! Whether two files with alike rows are exports of the same events, or of different ones, as of two servers.
//!
//! They are taken to overlap, unless the stretch of time that both cover shows otherwise: they disagree on most of
//! its rows, and chance accounts for those that are alike.

use foldhash::{HashMap, HashSet};
use statrs::distribution::{DiscreteCDF, Poisson};

use super::keys::{Basis, Keys};
use super::{Group, Part};
use crate::events::{Rows, resolution};

/// A file is compared with at most this many new files before it that have the same row. Overlap carries on through them.
const NEIGHBOURS: usize = 32;
/// Shares of a file's rows are estimated from this many.
const SAMPLE: usize = 1000;
/// Rhythms and bursts put rows into one step of the clock this much more often than an even spread would.
const CROWDING: f64 = 4.0;
/// More alike rows than chance gives this often are no coincidence.
const SIGNIFICANCE: f64 = 0.01;

/// The places of the parts that the one at `place` is compared with.
pub(super) fn earlier(parts: &[Part], place: usize, held: usize) -> impl Iterator<Item = usize> + use<> {
    let first_new = parts.partition_point(|part| part.file < held);
    (0..first_new).chain(place.saturating_sub(NEIGHBOURS).max(first_new)..place)
}

/// Sums over the groups in which two files meet, with `a` and `b` rows.
#[derive(Default)]
struct Meetings {
    /// Σ min(a, b)
    matched: usize,
    /// Σ max(a, b)
    larger: usize,
    /// Σ a, where a = b
    agreed: usize,
    /// Σ ab
    pairs: u64,
    /// The different times, and the last of them.
    times: usize,
    last: Option<f64>,
}

/// For an earlier file and a later one that have alike rows, whether they overlap.
pub(super) struct Pairs(HashMap<[usize; 2], bool>);

impl Pairs {
    pub fn new<'a>(
        rows: &Rows,
        held: usize,
        resolution: Option<f64>,
        keys: &Keys,
        groups: impl Iterator<Item = &'a Group>,
    ) -> Self {
        let mut all: HashMap<[usize; 2], Meetings> = HashMap::default();
        for group in groups {
            let time = rows.times[group[0] as usize];
            let parts = rows.by_file(group);
            for (place, part) in parts.iter().enumerate().filter(|(_, part)| part.file >= held) {
                for other in earlier(&parts, place, held).map(|other| &parts[other]) {
                    let [a, b] = [other.rows.len(), part.rows.len()];
                    let sums = all.entry([other.file, part.file]).or_default();
                    sums.matched += a.min(b);
                    sums.larger += a.max(b);
                    sums.agreed += if a == b { a } else { 0 };
                    sums.pairs += a as u64 * b as u64;
                    sums.times += usize::from(sums.last.replace(time) != Some(time));
                }
            }
        }
        if all.is_empty() {
            return Self(HashMap::default());
        }
        let mut by_file = vec![Vec::new(); rows.files.len()];
        (0..rows.len()).for_each(|row| by_file[rows.file(row)].push(row as u32));
        let step = resolution.filter(|&step| step > 0.0).unwrap_or_else(|| resolution::detect(&rows.times, rows.clock));
        let mut judge = Judge { rows, held, step, keys, by_file, kinds: HashMap::default() };
        Self(all.into_iter().map(|(files, meetings)| (files, judge.overlap(files, &meetings))).collect())
    }

    pub fn overlap(&self, earlier: usize, later: usize) -> bool {
        self.0[&[earlier, later]]
    }
}

struct Judge<'a> {
    rows: &'a Rows,
    held: usize,
    step: f64,
    keys: &'a Keys<'a>,
    /// Each file's rows.
    by_file: Vec<Vec<u32>>,
    kinds: HashMap<(usize, Basis), Kinds>,
}

/// A file's rows, apart from their times.
struct Kinds {
    keys: HashSet<u64>,
    /// The chance that two are alike. It is 0 where each has an id.
    likeness: f64,
}

impl Judge<'_> {
    fn overlap(&mut self, files: [usize; 2], meetings: &Meetings) -> bool {
        let time = |row: &u32| self.rows.times[*row as usize];
        let [a, b] = files.map(|file| &self.by_file[file]);
        let from = time(&a[0]).max(time(&b[0]));
        let to = time(&a[a.len() - 1]).min(time(&b[b.len() - 1]));
        let shared = [a, b]
            .map(|own| &own[own.partition_point(|row| time(row) < from)..own.partition_point(|row| time(row) <= to)]);
        let sizes = shared.map(<[u32]>::len);
        let smaller = usize::from(sizes[1] <= sizes[0]);
        // With a coarse clock, all that a small source has is in a large one by chance. An export is that thin only in
        // its first and last step, and a held file where others had its rows before.
        let is_thin = files[smaller] >= self.held && meetings.times > 2 && 2 * meetings.matched < meetings.larger;
        if 2 * meetings.agreed >= sizes[smaller] || (meetings.matched == sizes[smaller] && !is_thin) {
            return true;
        }
        let basis = self.keys.basis(files.into_iter());
        for file in files {
            self.kinds
                .entry((file, basis.clone()))
                .or_insert_with(|| Kinds::of(&self.by_file[file], self.keys, &basis));
        }
        let kinds = files.map(|file| &self.kinds[&(file, basis.clone())]);
        // An export may lack a whole label, such as a site that is late. That is no disagreement.
        let comparable = |side: usize| {
            let is_known = |row: &usize| kinds[1 - side].keys.contains(&self.keys.of(*row, &basis));
            sample(shared[side]).filter(is_known).count() as f64 / sample(shared[side]).len() as f64
                * sizes[side] as f64
        };
        let steps = if to > from { (to - from) / self.step + 1.0 } else { 1.0 };
        let by_chance = CROWDING * kinds[0].likeness.max(kinds[1].likeness) * sizes[0] as f64 * sizes[1] as f64 / steps;
        Poisson::new(by_chance).ok().is_none_or(|chance| chance.sf(meetings.pairs - 1) < SIGNIFICANCE)
            || 2.0 * meetings.agreed as f64 >= comparable(0).min(comparable(1)).max(1.0)
    }
}

fn sample(rows: &[u32]) -> impl ExactSizeIterator<Item = usize> {
    rows.iter().step_by(rows.len().div_ceil(SAMPLE)).map(|&row| row as usize)
}

impl Kinds {
    fn of(rows: &[u32], keys: &Keys, basis: &Basis) -> Self {
        let mut sampled: Vec<u64> = sample(rows).map(|row| keys.of(row, basis)).collect();
        sampled.sort_unstable();
        let pairs = |rows: usize| (rows * (rows - 1)) as f64;
        let alike: f64 = sampled.chunk_by(|a, b| a == b).map(|alike| pairs(alike.len())).sum();
        Self {
            keys: rows.iter().map(|&row| keys.of(row as usize, basis)).collect(),
            likeness: alike / pairs(sampled.len()).max(1.0),
        }
    }
}
