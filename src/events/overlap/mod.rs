//! The rows that several files share.
//!
//! Rows of one time are alike if they agree in every column that their files have in common. Alike rows of two files
//! are the same rows if the files [overlap](pairs), and are otherwise different events.

mod keys;
mod pairs;

use self::keys::Keys;
use self::pairs::Pairs;
use super::Rows;

/// What becomes of a row when files are put together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Taken,
    /// Another file has the same row.
    Repeated,
    /// It is a total that a later file has revised.
    Revised,
}

/// Alike rows of one time, file after file.
type Group = [u32];

impl Rows {
    /// The fate of each of these rows, which are in time order. The first `held` files were put together before,
    /// so they repeat nothing.
    pub fn fates(&self, held: usize, resolution: Option<f64>) -> Vec<Fate> {
        let mut fates = vec![Fate::Taken; self.len()];
        let keys = Keys::new(self);
        let (members, ends) = self.groups(held, &keys);
        let groups = || ends.windows(2).map(|ends| &members[ends[0]..ends[1]]);
        let pairs = Pairs::new(self, held, resolution, &keys, groups());
        let is_stale: Vec<bool> = match keys.are_totals {
            true => {
                let known: foldhash::HashSet<u64> = self.files[..held].iter().map(|file| file.fingerprint).collect();
                self.files.iter().map(|file| known.contains(&file.fingerprint)).collect()
            }
            false => Vec::new(),
        };
        for group in groups() {
            let parts = self.by_file(group);
            match keys.are_totals {
                true => revise(&parts, held, &pairs, &keys, &is_stale, &mut fates),
                false => take_surplus(&parts, held, &pairs, &mut fates),
            }
        }
        fates
    }

    /// The groups that have rows of several files, not all held: their rows end to end, and where each ends.
    fn groups(&self, held: usize, keys: &Keys) -> (Vec<u32>, Vec<usize>) {
        let (mut members, mut ends) = (Vec::new(), vec![0]);
        let mut keyed: Vec<(u64, usize, u32)> = Vec::new();
        let mut next = 0;
        for ties in self.times.chunk_by(|a, b| a == b) {
            let rows = next..next + ties.len();
            next = rows.end;
            let files = rows.clone().map(|row| self.file(row));
            if files.clone().all(|file| file < held) || files.clone().all(|file| file == self.file(rows.start)) {
                continue;
            }
            let basis = keys.basis(files);
            keyed.clear();
            keyed.extend(rows.map(|row| (keys.of(row, &basis), self.file(row), row as u32)));
            keyed.sort_unstable();
            for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
                let last_file = alike[alike.len() - 1].1;
                if alike[0].1 < last_file && last_file >= held {
                    members.extend(alike.iter().map(|member| member.2));
                    ends.push(members.len());
                }
            }
        }
        (members, ends)
    }

    fn by_file<'a>(&self, group: &'a Group) -> Vec<Part<'a>> {
        let file = |row: u32| self.file(row as usize);
        group.chunk_by(|&a, &b| file(a) == file(b)).map(|rows| Part { file: file(rows[0]), rows }).collect()
    }
}

/// One file's rows of a group.
struct Part<'a> {
    file: usize,
    rows: &'a [u32],
}

fn mark(rows: &[u32], fate: Fate, fates: &mut [Fate]) {
    rows.iter().for_each(|&row| fates[row as usize] = fate);
}

/// Each file adds only the rows that it has more of than the files that it overlaps.
fn take_surplus(parts: &[Part], held: usize, pairs: &Pairs, fates: &mut [Fate]) {
    let mut taken: Vec<usize> = parts.iter().map(|part| part.rows.len()).collect();
    for (place, part) in parts.iter().enumerate().filter(|(_, part)| part.file >= held) {
        let earlier = pairs::earlier(parts, place, held).filter(|&other| pairs.overlap(parts[other].file, part.file));
        let (sum, most) =
            earlier.fold((0, 0), |(sum, most), other| (sum + taken[other], parts[other].rows.len().max(most)));
        let repeated = sum.max(most).min(part.rows.len());
        mark(&part.rows[..repeated], Fate::Repeated, fates);
        taken[place] -= repeated;
    }
}

/// The last file has the last word on a total, unless it `is_stale`: it was taken in before, and may since have
/// been revised.
fn revise(parts: &[Part], held: usize, pairs: &Pairs, keys: &Keys, is_stale: &[bool], fates: &mut [Fate]) {
    for (place, part) in parts.iter().enumerate().rev().filter(|(_, part)| part.file >= held) {
        if fates[part.rows[0] as usize] != Fate::Taken {
            continue;
        }
        let earlier = pairs::earlier(parts, place, held).map(|other| &parts[other]);
        let (old, new): (Vec<&Part>, Vec<&Part>) =
            earlier.filter(|other| pairs.overlap(other.file, part.file)).partition(|other| other.file < held);
        for other in new {
            let fate = if keys.includes(part.rows, other.rows) { Fate::Repeated } else { Fate::Revised };
            mark(other.rows, fate, fates);
        }
        let old: Vec<u32> = old.iter().flat_map(|other| other.rows).copied().collect();
        if keys.includes(&old, part.rows) || (is_stale[part.file] && !old.is_empty()) {
            mark(part.rows, Fate::Repeated, fates);
        } else {
            mark(&old, Fate::Revised, fates);
        }
    }
}
