//! What a log is, and its handful of findings as sentences. The window and the report both open with it.

use crate::analysis::attributes::Agreement;
use crate::analysis::clusters::{Cluster, Clusters};
use crate::analysis::follow_ups::FollowUps;
use crate::analysis::timeline::whole_period;
use crate::counts::Changes;
use crate::events::{Clock, EventLog};
use crate::text::{self, DAY};
use crate::train::Fit;

const NAMED_CLUSTERS: usize = 3;
const TOLD_CHANGES: usize = 4;

/// Where to look for the grounds of a finding.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Evidence {
    /// The list of changes, or one by its place in it.
    Change(Option<usize>),
    Effect,
    Rhythm,
    /// The map of a mode.
    Groups(usize),
    /// The same, beside the kept column that its clusters agree with.
    Agreement(usize),
    FollowUps,
    /// A mode's pairs, and the first entity of one.
    Pair(usize, u32),
    Fit,
}

impl Evidence {
    pub fn topic(self) -> &'static str {
        match self {
            Self::Change(_) => "Changes",
            Self::Effect => "Effects",
            Self::Rhythm => "Rhythm",
            Self::Groups(_) | Self::Agreement(_) => "Groups",
            Self::FollowUps | Self::Pair(..) => "Follow-ups",
            Self::Fit => "Trust",
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub sentence: String,
    pub evidence: Evidence,
}

/// The answers that findings are drawn from. Those that are missing give none.
pub(crate) struct Sources<'a> {
    pub log: &'a EventLog,
    pub fit: Option<&'a Fit>,
    pub changes: Option<&'a Changes>,
    /// Each clustered mode in the user's order, with the names that the user gave its clusters.
    pub clusters: Vec<(usize, &'a Clusters, Vec<Option<&'a str>>)>,
    /// Modes, each with the kept column that its clusters agree with most.
    pub agreements: Vec<(usize, Agreement)>,
    pub rhythm: Option<&'a str>,
    pub follow_ups: Option<&'a FollowUps>,
}

/// `27,059 events, Jan 2013 – Jan 2014: about 74 a day`
pub(crate) fn about(log: &EventLog) -> String {
    let events = text::counted(log.total_events(), "event");
    let days = log.context.observed_length(whole_period(log)) / DAY;
    let pace = match log.clock != Clock::Unitless && days >= 2.0 {
        true => format!(": about {} a day", text::significant(log.total_events() as f64 / days, 2)),
        false => String::new(),
    };
    format!("{events}, {}{pace}", log.clock.period(log.start(), log.end()))
}

/// `Each is labelled by “airline” (16 labels) and “origin” (3).`
pub(crate) fn columns(log: &EventLog) -> String {
    let modes = log.displayed_modes().enumerate().map(|(place, (_, mode))| {
        let count = if place == 0 { text::counted(mode.labels.len(), "label") } else { text::count(mode.labels.len()) };
        format!("“{}” ({count})", text::shortened(&mode.name, 32))
    });
    format!("Each is labelled by {}.", joined(modes.collect()))
}

/// `a, b and c`
fn joined(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

impl Sources<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let mut all = Vec::new();
        all.extend(self.changes());
        all.extend(self.groups());
        all.extend(self.agreements.iter().map(|(mode, found)| (found.summary.clone(), Evidence::Agreement(*mode))));
        all.extend(self.follow_ups());
        all.extend(self.rhythm.map(|rhythm| (rhythm.into(), Evidence::Rhythm)));
        all.extend(self.fit.map(|fit| (fit.verdict(), Evidence::Fit)));
        all.into_iter().map(|(sentence, evidence)| Finding { sentence, evidence }).collect()
    }

    fn changes(&self) -> Vec<(String, Evidence)> {
        let Some(found) = self.changes else { return Vec::new() };
        let first = found.changes.iter().enumerate().take(TOLD_CHANGES);
        let mut told: Vec<_> =
            first.map(|(place, change)| (change.summary.clone(), Evidence::Change(Some(place)))).collect();
        told.extend(told.is_empty().then(|| (found.summary.clone(), Evidence::Change(None))));
        let clearest = found.effects.first().filter(|effect| !(effect.low..=effect.high).contains(&1.0));
        told.extend(clearest.map(|effect| (effect.summary.clone(), Evidence::Effect)));
        told
    }

    fn groups(&self) -> Vec<(String, Evidence)> {
        let name = |mode: usize| text::shortened(&self.log.modes[mode].name, 32);
        let clear = self.clusters.iter().filter(|(_, clusters, _)| !clusters.no_clear_groups && clusters.k() > 1);
        let told = clear.map(|&(mode, clusters, ref names)| {
            let labels = &self.log.modes[mode].labels;
            let group = |(name, group): (&Option<&str>, &Cluster)| match name {
                Some(name) => format!("“{name}”"),
                None => format!("one around {}", text::shortened(&labels[group.members[0] as usize], 32)),
            };
            let first = names.iter().zip(&clusters.groups).take(NAMED_CLUSTERS).map(group).collect();
            let lead = if names.len() > NAMED_CLUSTERS { ", such as" } else { ":" };
            let count = text::counted(names.len(), "group");
            (
                format!("The labels of “{}” fall into {count}{lead} {}.", name(mode), joined(first)),
                Evidence::Groups(mode),
            )
        });
        let mut told: Vec<_> = told.collect();
        if let Some((first, ..)) = self.clusters.first().filter(|_| told.is_empty()) {
            told.push((
                "No column's labels fall into clear groups, but the map still shows which are alike.".into(),
                Evidence::Groups(*first),
            ));
        }
        told
    }

    fn follow_ups(&self) -> Vec<(String, Evidence)> {
        let Some(found) = self.follow_ups else { return Vec::new() };
        let firsts = found.modes.iter().filter_map(|mode| Some((mode.index, mode.pairs.first()?)));
        let strongest = firsts.max_by(|a, b| a.1.beyond_chance().total_cmp(&b.1.beyond_chance()));
        let pair = strongest.filter(|_| !found.scales.is_empty()).map(|(mode, pair)| {
            let [from, to] = [&pair.from, &pair.to].map(|label| text::shortened(label, 48));
            let [_, lift, delay] = pair.figures(self.log.clock);
            let sentence = format!("“{to}” tends to follow “{from}”: {lift} as common as usual within {delay}.");
            (sentence, Evidence::Pair(mode, pair.entities[0]))
        });
        let share = found.doubt.as_ref().unwrap_or(&found.summary).clone();
        [(share, Evidence::FollowUps)].into_iter().chain(pair).collect()
    }
}
