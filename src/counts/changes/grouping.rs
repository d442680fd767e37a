//! Joining the labels that move at one moment, where that is more than their column's ordinary coming and going.

use statrs::distribution::{DiscreteCDF, Poisson};

use super::confirm::{NEAR, is_borne_out};
use super::{ChangeKind, Happening};
use crate::counts::measure::Amounts;
use crate::counts::scan::Finding;
use crate::counts::table::{Span, Table, Terms, length, overlap};

/// Labels are not joined if they would move together by chance more often than this.
const COINCIDENCE: f64 = 0.05;
/// What a handover takes from some labels it gives to others, to within this factor.
const CONSERVED: f64 = 2.0;
/// Both names may be in use for so many blocks.
const TRANSITION: f64 = 4.0;
/// The share of their letter pairs that two spellings of one name have in common.
const SAME_NAME: f64 = 0.8;
/// The part of their rows that two sets share if they are one thing.
const SHARED: f64 = 0.2;

pub(super) struct Grouping<'a> {
    pub table: &'a Table<'a>,
    pub amounts: &'a Amounts<'a>,
    /// The length of a block.
    pub block: f64,
}

/// What two combinations of the same columns have in common, if they differ in one label: its column, and the rest.
fn family(a: &Terms, b: &Terms) -> Option<(usize, Terms)> {
    let is_alike = a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0);
    let shared: Terms = a.iter().copied().filter(|term| b.contains(term)).collect();
    let column = a.iter().find(|term| !b.contains(term))?.0;
    (is_alike && shared.len() + 1 == a.len()).then_some((column, shared))
}

fn family_of(a: &Finding, b: &Finding) -> Option<(usize, Terms)> {
    a.members.iter().find_map(|a| b.members.iter().find_map(|b| family(a, b)))
}

fn is_alike(a: &Finding, b: &Finding) -> bool {
    a.rises == b.rises && a.kind == b.kind
}

fn is_together(a: &Finding, b: &Finding) -> bool {
    is_alike(a, b)
        && match length(a.span) > 0.0 {
            true => overlap(a.span, b.span) >= 0.6 * length(a.span).max(length(b.span)),
            false => overlap(a.onset, b.onset) >= 0.0,
        }
}

/// Dice's coefficient of two names' letter pairs. Numbers that are alike are no spellings of one name.
fn likeness(a: &str, b: &str) -> f64 {
    let pairs = |name: &str| {
        let letters: Vec<char> = name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
        letters.windows(2).map(|pair| [pair[0], pair[1]]).collect::<Vec<_>>()
    };
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    let (ours, mut theirs) = (pairs(a), pairs(b));
    let all = ours.len() + theirs.len();
    let shared =
        ours.iter().filter_map(|pair| theirs.iter().position(|other| other == pair).map(|at| theirs.swap_remove(at)));
    if digits(a) == digits(b) { 2.0 * shared.count() as f64 / all.max(1) as f64 } else { 0.0 }
}

impl Grouping<'_> {
    pub fn joined(&self, mut happenings: Vec<Happening>) -> Vec<Happening> {
        happenings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let name = |finding: &Finding| match &finding.members[..] {
            [terms] if terms.len() == 1 => Some(self.table.label(terms[0])),
            _ => None,
        };
        // One entity in two roles, such as a station where trips start and end, is one.
        happenings = self.gathered(happenings, |seed, others| {
            let is_twin =
                |other: &Finding| name(seed).is_some() && name(seed) == name(other) && is_together(seed, other);
            (0..others.len()).filter(|&other| is_twin(&others[other].finding)).collect()
        });
        happenings = self.handed_over(happenings, |old, new, _| {
            let [old, new] = [old, new].map(|finding| &finding.members[0]);
            let differing = old.iter().zip(new).find(|(old, new)| old != new);
            differing.is_some_and(|(&old, &new)| likeness(self.table.label(old), self.table.label(new)) >= SAME_NAME)
        });
        let all: Vec<Finding> = happenings.iter().map(|happening| happening.finding.clone()).collect();
        happenings = self.gathered(happenings, |seed, others| self.crowd(seed, others, &all));
        happenings = self.gathered(happenings, |seed, others| {
            let is_kin = |other: &Finding| is_together(seed, other) && self.share_rows(seed, other);
            (0..others.len()).filter(|&other| is_kin(&others[other].finding)).collect()
        });
        self.handed_over(happenings, |old, new, all| {
            let moments = |of: &Finding| {
                let kin = all
                    .iter()
                    .map(|other| &other.finding)
                    .filter(|other| other.rises == of.rises && !other.is_passing());
                let other_side = if of.rises { old } else { new };
                kin.filter(|other| {
                    other.members.len() * 2 >= of.members.len() && family_of(other, other_side) == family_of(old, new)
                })
                .count()
            };
            let window = (length(old.onset).max(length(new.onset)) + (old.span[0] - new.span[0]).abs())
                / length(self.table.period);
            (moments(old).max(moments(new)) as f64 - 0.7) * window < COINCIDENCE
        })
    }

    /// Whether many rows of one are the other's too, and far more than of the log at large: a line's stations and its faults.
    fn share_rows(&self, a: &Finding, b: &Finding) -> bool {
        let [ours, theirs] = [a, b].map(|finding| self.table.rows_of_any(&finding.members));
        let shared = ours.iter().filter(|row| theirs.binary_search(row).is_ok()).count() as f64;
        let by_chance = ours.len() as f64 * theirs.len() as f64 / self.table.times.len() as f64;
        shared > SHARED * ours.len().min(theirs.len()) as f64 && SHARED * shared > by_chance
    }

    /// The places among `others` of the kin that move with the `seed`, if they are more than chance would have.
    fn crowd(&self, seed: &Finding, others: &[Happening], all: &[Finding]) -> Vec<usize> {
        let together = |other: &Finding| is_together(seed, other).then(|| family_of(seed, other)).flatten();
        let families: Vec<_> = others.iter().map(|other| together(&other.finding)).collect();
        let size = |family: &&(usize, Terms)| families.iter().flatten().filter(|other| other == family).count();
        let Some(largest) = families.iter().flatten().max_by_key(size) else { return Vec::new() };
        let crowd: Vec<usize> = (0..others.len()).filter(|&other| families[other].as_ref() == Some(largest)).collect();
        let kin = all.iter().filter(|other| is_alike(seed, other) && family_of(seed, other).as_ref() == Some(largest));
        let windows: Vec<f64> = kin.map(|other| length(seed.onset) + length(other.onset)).collect();
        let by_chance = windows.iter().sum::<f64>() / length(self.table.period);
        let chance = Poisson::new(by_chance).map_or(0.0, |count| count.sf(crowd.len() as u64 - 1));
        if chance * (windows.len() as f64 / crowd.len() as f64) < 2.0 * COINCIDENCE { crowd } else { Vec::new() }
    }

    /// Lets each happening, the weightiest first, take in those that `pick` gives it, if the rows bear the whole out.
    fn gathered(
        &self,
        mut left: Vec<Happening>,
        pick: impl Fn(&Finding, &[Happening]) -> Vec<usize>,
    ) -> Vec<Happening> {
        let mut done = Vec::new();
        while !left.is_empty() {
            let seed = left.remove(0);
            let mut picked =
                if seed.finding.kind == ChangeKind::Rename { Vec::new() } else { pick(&seed.finding, &left) };
            // Labels that had started days before did not start with it, however unsure their dates are.
            let lead = |other: &Finding| seed.finding.way() * (seed.finding.span[0] - other.span[0]);
            picked.retain(|&other| !seed.finding.is_total() || lead(&left[other].finding) <= 2.0 * self.block);
            let mut joint = Happening { drivers: Vec::new(), ..seed.clone() };
            for other in picked.iter().map(|&other| &left[other]) {
                let new = other.finding.members.iter().filter(|terms| !seed.finding.members.contains(terms));
                joint.finding.members.extend(new.cloned());
                joint.weight += other.weight;
                joint.continuing &= other.continuing;
                let (ours, theirs) = (&mut joint.finding, &other.finding);
                if ours.is_total() && ours.way() * (ours.span[0] - theirs.span[0]) > 0.0 {
                    (ours.span, ours.counted, ours.compared) =
                        (theirs.span, theirs.counted.clone(), theirs.compared.clone());
                }
            }
            if picked.is_empty() || !is_borne_out(self.table, self.amounts, self.block, &mut joint.finding) {
                done.push(seed);
                continue;
            }
            picked.iter().rev().for_each(|&other| _ = left.remove(other));
            done.push(joint);
        }
        done.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        done
    }

    /// Joins a fall and a rise of kin that are at one time and of one size, and both total.
    fn handed_over(
        &self,
        mut all: Vec<Happening>,
        is_likely: impl Fn(&Finding, &Finding, &[Happening]) -> bool,
    ) -> Vec<Happening> {
        let mut place = 0;
        while place < all.len() {
            let seed = &all[place].finding;
            let imbalance = |other: &Finding| {
                let [old, new] = if seed.rises { [other, seed] } else { [seed, other] };
                let is_possible = old.kind == ChangeKind::Stop && new.kind == ChangeKind::Start;
                if !is_possible
                    || overlap(old.onset, new.onset) < -TRANSITION * self.block
                    || family_of(old, new).is_none()
                {
                    return None;
                }
                let imbalance = (-self.moved_share(old, old.span[0]) / self.moved_share(new, new.span[0])).ln().abs();
                (imbalance < CONSERVED.ln() && is_likely(old, new, &all)).then_some(imbalance)
            };
            let matches = (place + 1..all.len()).filter_map(|other| Some((other, imbalance(&all[other].finding)?)));
            if let Some((other, _)) = matches.min_by(|a, b| a.1.total_cmp(&b.1)) {
                let mut both = [all.remove(other), all[place].clone()];
                both.sort_by_key(|happening| happening.finding.rises);
                let [mut old, mut new] = both;
                self.add_roles(&mut old.finding, &new.finding);
                self.add_roles(&mut new.finding, &old.finding);
                let times = [old.finding.span[0], new.finding.span[0]];
                let (first, time) = (times[0].min(times[1]), times[0].max(times[1]));
                let [compared, counted] = [self.around(first)[0], self.around(time)[1]].map(|span| vec![span]);
                let members = [&old.finding.members[..], &new.finding.members[..]].concat();
                let finding = Finding {
                    members,
                    kind: ChangeKind::Rename,
                    span: [time; 2],
                    compared,
                    counted,
                    ..new.finding.clone()
                };
                all[place] = Happening {
                    leaving: old.finding.members.len(),
                    ..Happening::new(finding, old.weight + new.weight)
                };
            }
            place += 1;
        }
        all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        all
    }

    /// Gives one entity each role that the `other` has, so that the two are counted alike.
    fn add_roles(&self, finding: &mut Finding, other: &Finding) {
        let [terms] = &finding.members[..] else { return };
        let &[term] = &terms[..] else { return };
        for &(column, _) in other.members.iter().flatten().filter(|other| other.0 != term.0) {
            let label = self.table.columns[column].labels.iter().position(|label| label == self.table.label(term));
            finding
                .members
                .extend(label.map(|label| vec![(column, label as u32)]).filter(|role| !finding.members.contains(role)));
        }
    }

    fn around(&self, time: f64) -> [Span; 2] {
        [[time - NEAR * self.block, time], [time, time + NEAR * self.block]].map(|span| self.table.clipped(span))
    }

    /// How much of the whole log a finding's rows gain at a time.
    fn moved_share(&self, finding: &Finding, time: f64) -> f64 {
        let rows = self.table.rows_of_any(&finding.members);
        let amount = |rows: &[u32], span: Span| self.amounts.over(self.table, rows, &[span]).amount;
        let [before, after] = self.around(time).map(|span| amount(&rows, span) / amount(self.table.all(), span));
        after - before
    }
}
