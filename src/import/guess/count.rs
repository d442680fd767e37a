//! A column that says how many events a row stands for.

use super::Profile;
use crate::import::filter;

/// A cell as a number of events.
fn whole_count(text: &str) -> Option<usize> {
    filter::number(text, false).filter(|count| *count >= 0.0 && count.fract() == 0.0).map(|count| count as usize)
}

/// The first column that is not `taken` and looks like counts. It is only ever suggested.
pub fn count_column(profiles: &[Profile], taken: &[usize]) -> Option<usize> {
    (0..profiles.len()).filter(|column| !taken.contains(column)).find(|&column| {
        let profile = &profiles[column];
        let counts: Vec<usize> = profile.examples.iter().filter_map(|text| whole_count(text)).collect();
        profile.name.says_count()
            && 10 * counts.len() > 9 * profile.examples.len()
            && counts.iter().any(|&count| count > 1)
    })
}
