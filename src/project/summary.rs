//! A project's results, for programs and for people.

use std::fmt::Write;

use rayon::prelude::*;
use serde::Serialize;

use super::Project;
use crate::analysis::attributes::Agreement;
use crate::analysis::follow_ups::{self, DISTINCT_DELAYS, LEAST_SHARE};
use crate::analysis::map::busiest_first;
use crate::analysis::stability::Stability;
use crate::counts::{Effect, Table};
use crate::model::Score;
use crate::note::Note;
use crate::progress::Progress;
use crate::text;
use crate::train::Model;

/// The headline facts keep to the clearest few.
const MOST_EFFECTS: usize = 4;

/// The results of a fit. As JSON, this is what `eventlens fit --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The model that was fitted.
    pub model: Model,
    /// The dimensions of each factor.
    pub rank: usize,
    /// The events that trained the model behind the held-out score.
    pub events_train: usize,
    /// The held-out events that were scored.
    pub events_scored: usize,
    /// The held-out events that were not: those that name an entity which training never saw, and the later
    /// ones of a very large log.
    pub events_unscored: usize,
    /// The log-likelihood of the scored events, with rates per hour.
    pub heldout_loglik: Option<f64>,
    /// The same for each event. Higher is better.
    pub heldout_per_event: Option<f64>,
    /// The score of a plain table of counts, which a model should beat.
    pub count_table_per_event: Option<f64>,
    /// The score of the model's fading memory alone, without a map.
    pub recent_counts_per_event: Option<f64>,
    /// The score over all held-out events, in which a label not seen before stands for any such label.
    pub heldout_all_per_event: Option<f64>,
    /// The share of the held-out events that `heldout_per_event` is of.
    pub scored_share: Option<f64>,
    /// The scores in words.
    pub verdict: String,
    /// The evidence lower bound in each epoch, in nats per training event.
    pub elbo: Vec<f64>,
    /// The share of the events that follow up on another. It is 0, and `followups` is empty, where the model has
    /// none or the clock cannot show them.
    pub followup_share: f64,
    /// The least that this share could be, for a model whose levels move.
    pub followup_low: Option<f64>,
    /// The most that it could be.
    pub followup_high: Option<f64>,
    /// That share by time scale, slowest first.
    pub followups: Vec<FollowUpSummary>,
    /// The share of the events that come together with another, within one step of the clock, such as the lines of
    /// one invoice. They are no follow-ups.
    pub together_share: f64,
    /// What holidays, days of the month, the season and outside series do to the rate.
    pub effects: Vec<Effect>,
    /// The modes, in the order in which they were chosen.
    pub modes: Vec<ModeSummary>,
    /// What to know before believing the rest.
    pub notes: Vec<String>,
}

/// One time scale of follow-ups.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FollowUpSummary {
    /// The share of all events that follow another at this scale.
    pub share: f64,
    /// Their mean delay; in the log's own unit if its times have none.
    pub decay_seconds: f64,
}

/// One column of labels.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModeSummary {
    /// The column's name.
    pub name: String,
    /// The number of clusters; 1 for a mode that is too small to cluster.
    pub k: usize,
    /// Whether gaps part the clusters, wider than a cloud with no groups would leave. If not, they are regions.
    pub clear_groups: bool,
    /// False where the map shows only noise, so that neither it nor its clusters mean anything.
    pub meaningful_map: bool,
    /// What the map and its clusters come to, in words.
    pub summary: String,
    /// The kept columns that the clusters agree with, the closest first.
    pub agrees_with: Vec<Agreement>,
    /// The entities that the model knows, busiest first.
    pub entities: Vec<EntitySummary>,
    /// The clusters, in the order of their numbers; none for a mode that is too small to cluster.
    pub clusters: Vec<ClusterSummary>,
    /// Above rank 2, what the entities' positions are and how faithful, in a line.
    pub picture: Option<String>,
}

/// A group of entities that behave alike.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClusterSummary {
    /// The name that it was given, or else its busiest members.
    pub name: String,
    /// Its members' events in the whole log.
    pub events: usize,
    /// How many entities it has.
    pub members: usize,
    /// What sets it apart from the rest of its mode, in a few words; empty if nothing does.
    pub description: String,
}

/// One label, and its place on the map.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EntitySummary {
    /// The label.
    pub name: String,
    /// Its events in the whole log.
    pub events: usize,
    /// Its cluster, numbered from 1 by events.
    pub cluster: usize,
    /// Its latent factor.
    pub factors: Vec<f64>,
    /// Where the map draws it, across and up. Rank 0 has no map.
    pub position: Option<[f64; 2]>,
    /// Whether it has too few events to help place the clusters.
    pub rare: bool,
    /// With restarts, the share of them that keep it with its cluster.
    pub stability: Option<f32>,
}

impl Project {
    /// The scores, follow-ups, factors and clusters.
    pub fn summary(&self) -> Summary {
        let (fit, evaluation) = (&self.fit, self.fit.evaluation.as_ref());
        let events_scored = evaluation.map_or(0, |evaluation| evaluation.score.events());
        let memory = evaluation.and_then(|evaluation| evaluation.memory.as_ref());
        let unit = fit.events.scale.unit();
        Summary {
            model: fit.settings.model,
            rank: fit.settings.rank,
            events_train: fit.boundary.events,
            events_scored,
            events_unscored: fit.log.event_count() - fit.boundary.events - events_scored,
            heldout_loglik: evaluation.map(|evaluation| evaluation.score.total()),
            heldout_per_event: evaluation.map(|evaluation| evaluation.score.per_event()),
            count_table_per_event: evaluation.map(|evaluation| evaluation.count_table.per_event()),
            recent_counts_per_event: memory.map(|memory| memory.recent_counts.per_event()),
            heldout_all_per_event: memory.map(|memory| memory.all.per_event()),
            scored_share: evaluation
                .map(|_| events_scored as f64 / (fit.log.event_count() - fit.boundary.events) as f64),
            verdict: fit.verdict(),
            elbo: fit.curves.elbo_by_epoch(),
            followup_share: fit.follow_up_share(),
            followup_low: fit.follow_up_range().map(|range| range[0]),
            followup_high: fit.follow_up_range().map(|range| range[1]),
            together_share: fit.together,
            effects: Effect::all(&Table::of(&fit.log)),
            followups: (fit.follow_ups.iter())
                .map(|scale| FollowUpSummary { share: scale.share, decay_seconds: scale.decay * unit })
                .collect(),
            modes: fit.log.display_order.par_iter().map(|&mode| self.mode_summary(mode)).collect(),
            notes: self
                .report
                .alarm()
                .into_iter()
                .chain(Note::for_scripts(&fit.notes))
                .chain(self.report.worded_notes())
                .collect(),
        }
    }

    /// The entities on a mode's map, busiest first.
    pub(super) fn busiest_first(&self, mode: usize) -> impl Iterator<Item = usize> {
        busiest_first(&self.fit.log.modes[mode].counts[..self.maps[mode].entities()]).into_iter().map(|id| id as usize)
    }

    pub(super) fn agreements(&self, mode: usize) -> Vec<Agreement> {
        self.clusters[mode].iter().flat_map(|clusters| Agreement::all(&self.fit.log, mode, clusters)).collect()
    }

    fn mode_summary(&self, index: usize) -> ModeSummary {
        let (mode, clusters) = (&self.fit.log.modes[index], self.clusters[index].as_ref());
        let map = self.map(index, &Progress::new()).expect("nothing can cancel it");
        let entity = |entity: usize| EntitySummary {
            name: mode.labels[entity].clone(),
            events: self.fit.log.events_of(index, entity),
            cluster: 1 + clusters.map_or(0, |clusters| usize::from(clusters.of_entity[entity])),
            factors: self.maps[index].of(entity).to_vec(),
            position: map.place(entity as u32),
            rare: clusters.is_some_and(|clusters| mode.counts[entity] < clusters.rare_below),
            stability: clusters.and_then(|clusters| Some(clusters.stability.as_ref()?.entities[entity])),
        };
        let cluster = |(number, description): (usize, String)| {
            let clusters = clusters?;
            let group = &clusters.groups[number];
            let name = clusters.name(number, mode);
            Some(ClusterSummary {
                name,
                events: self.fit.log.events_among(index, &group.members),
                members: group.members.len(),
                description,
            })
        };
        ModeSummary {
            name: mode.name.clone(),
            k: clusters.map_or(1, |clusters| clusters.k()),
            clear_groups: clusters.is_some_and(|clusters| !clusters.no_clear_groups),
            meaningful_map: self.fit.has_meaningful_map(index),
            summary: self.cluster_summary(index),
            agrees_with: self.agreements(index),
            entities: self.busiest_first(index).map(entity).collect(),
            clusters: self.cluster_traits(index).into_iter().enumerate().filter_map(cluster).collect(),
            picture: Some(map.caption()).filter(|caption| !caption.is_empty()),
        }
    }

    /// The headline facts, each with its caption.
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let (fit, log) = (&self.fit, &self.fit.log);
        let modes: Vec<String> = log
            .displayed_modes()
            .map(|(_, mode)| format!("{} ({})", mode.name, text::count(mode.labels.len())))
            .collect();
        let (model, epochs) = (fit.settings.model.title(), text::counted(fit.curves.elbo_by_epoch().len(), "epoch"));
        let mut facts = vec![
            ("Events", format!("{}, {}", text::count(log.total_events()), log.clock.period(log.start(), log.end()))),
            ("Time", self.report.time_columns.join(" + ")),
            ("Modes", modes.join(" × ")),
            (
                "Model",
                format!(
                    "{model}, rank {}{}, {epochs} on {}",
                    fit.settings.rank,
                    if fit.settings.chooses_rank() { " (chosen from the data)" } else { "" },
                    text::counted(fit.boundary.events, "event")
                ),
            ),
        ];
        if let Some(evaluation) = &fit.evaluation {
            let (score, events) = (&evaluation.score, text::counted(evaluation.score.events(), "event"));
            let mut line = format!(
                "{} nats per event, {} over {events}",
                text::nats(score.per_event()),
                text::nats(score.total())
            );
            if evaluation.unscored > 0 {
                _ = write!(line, " ({} more name a new entity)", text::count(evaluation.unscored));
            }
            let per_event = |score: &Score| format!("{} nats per event", text::nats(score.per_event()));
            facts.push(("Held out", line));
            if let Some(memory) = &evaluation.memory {
                facts.extend((evaluation.unscored > 0).then(|| ("All held out", per_event(&memory.all))));
                facts.push(("Recent counts", per_event(&memory.recent_counts)));
            }
            facts.push(("Count table", per_event(&evaluation.count_table)));
        }
        facts.push(("Verdict", fit.verdict()));
        let alike = fit.follow_ups.chunk_by(|slow, fast| slow.decay < DISTINCT_DELAYS * fast.decay);
        let in_words = alike.filter_map(|scales| {
            let share: f64 = scales.iter().map(|scale| scale.share).sum();
            let delay = scales.iter().map(|scale| scale.share * scale.decay).sum::<f64>() / share;
            (share >= LEAST_SHARE)
                .then(|| format!("{} after {} on average", text::percent(share), fit.events.scale.duration(delay)))
        });
        let scales: Vec<String> = in_words.collect();
        if !fit.follow_ups.is_empty() {
            let line = match fit.follow_up_range() {
                _ if scales.is_empty() => "next to none".into(),
                _ if follow_ups::doubt(fit).is_some() => format!("not known; the model reads {}", scales.join(", ")),
                Some(_) => format!(
                    "{}{}: {}",
                    text::percent(fit.follow_up_share()),
                    follow_ups::range_in_words(fit),
                    scales.join(", ")
                ),
                None => scales.join(", "),
            };
            facts.push(("Follow-ups", line));
            facts.extend(follow_ups::together_in_words(fit).map(|together| ("Together", together)));
            facts.extend(follow_ups::doubt(fit).map(|doubt| ("Doubt", doubt)));
        }
        if let Ok(changes) = self.changes() {
            let weightiest = changes.changes.first().map(|change| format!(" {}", change.summary));
            facts.push((
                "Changes",
                changes.summary.replace(", the weightiest first.", ". The weightiest:")
                    + &weightiest.unwrap_or_default(),
            ));
            facts.extend(changes.notes.into_iter().map(|note| ("Note", note)));
            facts.extend(changes.effects.into_iter().take(MOST_EFFECTS).map(|effect| ("Effect", effect.summary)));
        }
        facts
    }

    /// What a mode's clusters come to, in a line.
    pub(super) fn cluster_headline(&self, mode: usize) -> String {
        match &self.clusters[mode] {
            None if self.maps[mode].rank() == 0 => "not clustered, since rank 0 has no map".into(),
            None => "too few entities to cluster".into(),
            Some(_) if !self.fit.has_meaningful_map(mode) => "the map means nothing, and nor do its clusters".into(),
            Some(clusters) if clusters.no_clear_groups => {
                format!("{} of similar labels, with no gaps between them", text::counted(clusters.k(), "region"))
            }
            Some(clusters) => text::counted(clusters.k(), "cluster"),
        }
    }

    /// The same in sentences that stand alone.
    pub(crate) fn cluster_summary(&self, mode: usize) -> String {
        let name = text::shortened(&self.fit.log.modes[mode].name, 32);
        match &self.clusters[mode] {
            None if self.maps[mode].rank() == 0 => format!("“{name}” has no map at rank 0."),
            None => format!("“{name}” has too few labels to cluster."),
            Some(_) if self.fit.is_flat => {
                format!("The map of “{name}” means nothing: this fit is no better than one flat rate.")
            }
            Some(_) if !self.fit.has_meaningful_map(mode) => {
                format!("The map of “{name}” means nothing: the model finds no difference in how its labels behave.")
            }
            Some(clusters) if clusters.no_clear_groups => format!(
                "The labels of “{name}” shade into each other, so their map is cut into {}. A region gathers similar \
                 labels to compare or select, but its border is no divide.",
                text::counted(clusters.k(), "region")
            ),
            Some(clusters) if clusters.k() != clusters.best_k => format!(
                "The labels of “{name}” fall into {}, and are shown as {}.",
                text::counted(clusters.best_k, "group"),
                text::counted(clusters.k(), "cluster")
            ),
            Some(clusters) => format!("The labels of “{name}” fall into {}.", text::counted(clusters.k(), "group")),
        }
    }

    /// The short report that `fit` and `show` print.
    pub(crate) fn text(&self) -> String {
        let mut out = self.report.alarm().map_or_else(String::new, |alarm| format!("{alarm}\n\n"));
        _ = writeln!(out, "{}", self.report.file);
        let traits = || (0..self.maps.len()).map(|mode| self.cluster_traits(mode)).collect::<Vec<_>>();
        let (facts, traits) = rayon::join(|| self.facts(), traits);
        facts.iter().for_each(|(caption, fact)| _ = writeln!(out, "  {caption:<13} {fact}"));
        for (index, mode) in self.fit.log.displayed_modes() {
            _ = writeln!(out, "\n{}: {}", mode.name, self.cluster_headline(index));
            self.agreements(index).iter().for_each(|agreement| _ = writeln!(out, "  {}", agreement.summary));
            let Some(clusters) = &self.clusters[index] else { continue };
            for (number, (group, traits)) in clusters.groups.iter().zip(&traits[index]).enumerate() {
                let (events, members) = (
                    text::count(self.fit.log.events_among(index, &group.members)),
                    text::counted(group.members.len(), "member"),
                );
                let mark =
                    clusters.stability.as_ref().map(|marks| format!(" [{}]", Stability::word(marks.clusters[number])));
                let name = clusters.name(number, mode);
                _ = writeln!(
                    out,
                    "  {:>2} {events:>10} events {members:>14}  {name}{}",
                    number + 1,
                    mark.unwrap_or_default()
                );
                if !traits.is_empty() {
                    _ = writeln!(out, "{:39}{traits}", "");
                }
            }
        }
        let notes: Vec<String> = Note::for_scripts(&self.fit.notes)
            .chain(self.report.worded_notes())
            .map(|note| format!("  - {note}\n"))
            .collect();
        if !notes.is_empty() {
            out += &format!("\nNotes\n{}", notes.concat());
        }
        out
    }
}
