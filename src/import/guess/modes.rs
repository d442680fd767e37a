//! The columns of labels that are most worth a map.

use super::Profile;
use crate::import::time::Shape;

/// A third mode thins the counts, so it must have at least this merit.
const GOOD_THIRD: f64 = 0.3;
/// One column is taken to determine another only on the word of this many repeated labels.
const REPEATS_TO_TELL: usize = 20;

/// Up to three columns that are not `taken`, in the order of the file. They pass `is_affordable` together.
pub fn modes(profiles: &[Profile], taken: &[usize], is_affordable: impl Fn(&[usize]) -> bool) -> Vec<usize> {
    let free = || (0..profiles.len()).filter(|column| !taken.contains(column));
    let mut candidates: Vec<usize> = free().filter(|&column| profiles[column].unsuitable.is_none()).collect();
    // Names make a more legible map than numbers.
    let rank =
        |column: usize| merit(&profiles[column]) * if profiles[column].shape == Shape::Number { 0.55 } else { 1.0 };
    candidates.sort_by(|&a, &b| rank(b).total_cmp(&rank(a)));
    let mut chosen: Vec<usize> = Vec::new();
    // A district says little beside its town, and a code nothing beside its name.
    for allow_nested in [false, true] {
        for &column in &candidates {
            let new = &profiles[column];
            let wanted = chosen.len() < 2 || (chosen.len() == 2 && !allow_nested && merit(new) >= GOOD_THIRD);
            let repeats = |&old: &usize| {
                let down = determines(&profiles[old].ids, &new.ids);
                let up = determines(&new.ids, &profiles[old].ids);
                old == column || (down && up) || ((down || up) && !allow_nested)
            };
            if wanted && !chosen.iter().any(repeats) && is_affordable(&[&chosen[..], &[column]].concat()) {
                chosen.push(column);
            }
        }
    }
    chosen.sort_unstable();
    chosen
}

/// Highest for a full column of tens to hundreds of labels, none of which has nearly all rows.
fn merit(profile: &Profile) -> f64 {
    let variety = 0.4 + 0.6 * (profile.distinct as f64 / 10.0).min(1.0);
    let repetition = 1.0 - profile.distinct_share().powi(2) * if profile.filled < 50 { 0.0 } else { 0.9 };
    let balance = (5.0 * (1.0 - profile.top_share)).min(1.0);
    variety * repetition * balance * profile.filled_share().powi(4)
}

/// Whether a row's label in `from` all but settles its label in `to`.
pub(super) fn determines(from: &[Option<u32>], to: &[Option<u32>]) -> bool {
    let mut last = vec![None; from.iter().flatten().max().map_or(0, |&last| last as usize + 1)];
    let mut repeats = 0;
    let mut changes = 0;
    for (from, to) in from.iter().zip(to).filter_map(|(from, to)| from.zip(*to)) {
        if let Some(before) = last[from as usize].replace(to) {
            repeats += 1;
            changes += usize::from(before != to);
        }
    }
    // In a file that is sorted by `to`, it seldom changes whatever `from` is.
    let switches = to.windows(2).filter(|pair| pair[0] != pair[1]).count();
    repeats >= REPEATS_TO_TELL && (changes == 0 || (50 * changes < repeats && 20 * changes < switches))
}
