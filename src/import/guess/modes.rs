//! The columns of labels that are most worth a map.

use super::Profile;
use crate::import::time::Shape;
use crate::text::quoted;

/// A third mode thins the counts, so it must have at least this merit.
const GOOD_THIRD: f64 = 0.15;
/// With more labels in effect than this, a third mode's rank falls in proportion.
const THIRD_LABELS: f64 = 25.0;
/// One column is taken to determine another only on the word of this many repeated labels.
const REPEATS_TO_TELL: usize = 20;

/// Up to three columns that are not `taken`, in the order of the file. They pass `is_affordable` together.
pub fn modes(profiles: &[Profile], taken: &[usize], is_affordable: impl Fn(&[usize]) -> bool) -> Vec<usize> {
    let mut candidates: Vec<usize> = (0..profiles.len())
        .filter(|column| !taken.contains(column) && profiles[*column].unsuitable.is_none())
        .collect();
    let ranks: Vec<f64> = profiles.iter().map(|profile| merit(profile) * legibility(profile)).collect();
    candidates.sort_by(|&a, &b| ranks[b].total_cmp(&ranks[a]));
    let fits = |chosen: &[usize], column: usize, allow_nested: bool| {
        // A district says little beside its town, and a code nothing beside its name.
        let repeats = |&old: &usize| match nesting(&profiles[old], &profiles[column]) {
            [down, up] if allow_nested => down && up,
            [down, up] => down || up,
        };
        !chosen.contains(&column) && !chosen.iter().any(repeats) && is_affordable(&[chosen, &[column]].concat())
    };
    let mut chosen: Vec<usize> = Vec::new();
    for allow_nested in [false, true] {
        for &column in &candidates {
            if chosen.len() < 2 && fits(&chosen, column, allow_nested) {
                chosen.push(column);
            }
        }
    }
    // As the third, the kind of rider comes before the number of the bicycle.
    let as_third = |column: usize| ranks[column] * (THIRD_LABELS / profiles[column].entropy.exp2()).min(1.0);
    candidates.retain(|&column| merit(&profiles[column]) >= GOOD_THIRD);
    candidates.sort_by(|&a, &b| as_third(b).total_cmp(&as_third(a)));
    chosen.extend(candidates.into_iter().find(|&column| fits(&chosen, column, false)));
    chosen.sort_unstable();
    chosen
}

/// Templates are labels however long they are. They stand in for their messages, unless those are labels as they stand.
pub fn mind_templates(profiles: &mut [Profile], [messages, templates]: [usize; 2]) {
    if profiles[messages].unsuitable.is_none() && profiles[messages].distinct <= profiles[templates].distinct {
        return;
    }
    profiles[messages].unsuitable.get_or_insert(Profile::TEXT);
    let profile = &mut profiles[templates];
    profile.is_template = true;
    profile.unsuitable.take_if(|objection| *objection != Profile::CONSTANT);
}

/// Why a column is not among the `chosen` modes.
pub fn why_not(profiles: &[Profile], names: &[String], chosen: &[usize], column: usize) -> String {
    let repeated = || chosen.iter().find(|&&mode| nesting(&profiles[mode], &profiles[column]).contains(&true));
    match profiles[column].unsuitable {
        Some(objection) => objection.into(),
        None if let Some(&mode) = repeated() => format!("goes with {}", quoted(&names[mode])),
        None if chosen.len() == 3 => "three modes are enough".into(),
        None if profiles[column].top_share > 0.8 => "nearly always the same".into(),
        None => "says less than the others".into(),
    }
}

/// Whether the first column determines the second, and the second the first.
fn nesting(first: &Profile, second: &Profile) -> [bool; 2] {
    [determines(&first.ids, &second.ids), determines(&second.ids, &first.ids)]
}

/// Names make a more legible map than numbers, and what a program said more than either.
fn legibility(profile: &Profile) -> f64 {
    match profile.shape {
        _ if profile.is_template => 2.0,
        Shape::Number => 0.55,
        _ if profile.is_numbered() && !profile.name.says_entity() => 0.75,
        _ => 1.0,
    }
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
