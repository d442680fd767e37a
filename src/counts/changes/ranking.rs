//! The owner's order, and what is so common in a log that one line says it.

use std::collections::BTreeMap;

use super::{ChangeKind, Happening};
use crate::counts::table::{Table, Terms};
use crate::text;

/// A series with more episodes one way than this has them all the time.
const MOST_EPISODES: usize = 8;
/// So does a column in which more labels than this start or stop apart, and only so many of its changes are listed.
const MOST_TURNOVER: usize = 20;
const LARGEST: usize = 3;

/// Sorts the happenings and thins out the common ones. Gives a line on each kind that it thinned.
pub(super) fn rank(table: &Table, happenings: &mut Vec<Happening>) -> Vec<String> {
    happenings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut notes = Vec::new();
    for (column, name) in table.columns.iter().map(|column| text::quoted(column.name)).enumerate() {
        let is_of = |happening: &Happening| happening.finding.members[0].iter().any(|term| term.0 == column);
        let is_turnover =
            |happening: &&Happening| happening.finding.is_total() && happening.finding.members[0].len() == 1;
        let turnover = happenings.iter().filter(is_turnover).filter(|happening| is_of(happening)).count();
        if turnover > MOST_TURNOVER {
            let mut seen = 0;
            happenings.retain(|happening| {
                let is_ordinary = is_of(happening) && happening.finding.kind != ChangeKind::Rename;
                seen += usize::from(is_ordinary);
                !is_ordinary || seen <= LARGEST
            });
            notes.push(format!("The labels of {name} come and go all the time. Of their {} changes, only the {LARGEST} largest are listed.", text::count(seen)));
        }
    }

    let mut episodes: BTreeMap<(Vec<Terms>, bool), usize> = BTreeMap::new();
    let has_storms = happenings.iter().filter(|happening| happening.finding.is_storm).count() >= LARGEST;
    happenings.retain(|happening| has_storms || !happening.finding.is_storm);
    happenings.retain(|Happening { finding, .. }| {
        let seen = episodes.entry((finding.members.clone(), finding.rises)).or_default();
        *seen += usize::from(finding.kind == ChangeKind::Episode);
        finding.kind != ChangeKind::Episode || *seen <= MOST_EPISODES
    });
    for (rises, moves) in [(true, "rises"), (false, "falls")] {
        let of_whole = episodes.get(&(vec![Terms::new()], rises)).is_some_and(|&count| count > MOST_EPISODES);
        if of_whole || rises && has_storms {
            notes.push(format!("Brief {moves} of the whole log are common, and only the largest are listed."));
        }
    }

    // The second change of a kind is less news than the first.
    let mut kinds: BTreeMap<(Vec<usize>, bool, bool), f64> = BTreeMap::new();
    for Happening { finding, weight, .. } in happenings.iter_mut() {
        let columns = finding.members[0].iter().map(|term| term.0).collect();
        let seen = kinds.entry((columns, finding.is_passing(), finding.kind == ChangeKind::Rename)).or_default();
        *seen += 1.0;
        *weight /= *seen;
    }
    happenings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    notes
}
