//! The days and hours with far more or fewer events than the background expects.

mod grid;
mod scan;

use rayon::prelude::*;
use serde::Serialize;

use self::grid::Grid;
use self::scan::{Run, Totals};

use super::changes::is_clock_change;
use crate::error::Result;
use crate::events::Selection;
use crate::progress::Progress;
use crate::text;
use crate::train::Fit;

const MOST_LISTED: usize = 15;
/// The finer grid is searched in runs too: no single hour of an outage need stand out.
const RUN_LENGTHS: [usize; 5] = [1, 2, 4, 8, 12];
const MOST_CONTRIBUTORS: usize = 3;
/// An entity is named if it accounts for this part of the difference.
const LEAST_CONTRIBUTION: f64 = 0.1;

/// The unusual times at one grain, such as days.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnusualTimes {
    /// `Days`, `Hours`, or what else suits the log.
    pub grain: String,
    /// How many such windows the log has.
    pub windows: usize,
    /// How many times stood out, which may be more than are listed.
    pub found: usize,
    /// The most unusual first.
    pub times: Vec<UnusualTime>,
}

/// A stretch of time with far more or fewer events than usual.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnusualTime {
    /// Its start: ISO 8601 without a zone, or a number where the log has no dates.
    pub start: String,
    /// Its end, likewise.
    pub end: String,
    /// The stretch in words.
    pub when: String,
    /// The events in it.
    pub observed: usize,
    /// The events that the background expects, with their usual follow-ups.
    pub expected: f64,
    /// How far it stands out, in standard deviations of ordinary windows; negative for too few events.
    pub score: f64,
    /// The entities that account for most of the difference, the largest part first.
    pub contributors: Vec<Contributor>,
    /// In recorded time.
    #[serde(skip)]
    pub(crate) span: [f64; 2],
}

/// An entity's part in an unusual time.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Contributor {
    /// Its mode's name.
    pub mode: String,
    /// Its label.
    pub entity: String,
    /// Its events in that time.
    pub observed: usize,
    /// Its usual share of the expected events.
    pub expected: f64,
}

impl UnusualTimes {
    /// What to say when there is no list at all.
    pub(crate) const TOO_SHORT: &str = "The log is too short, for its clock, to tell what is usual.";

    /// One list for each grain, the coarser first; none if the log is too short to tell.
    pub(crate) fn find(fit: &Fit, selection: &Selection, progress: &Progress) -> Result<Vec<Self>> {
        let events = &fit.events;
        let curve = fit.curve_of(&fit.model.without_episodes(), selection, progress)?;
        let selected = || selection.events(events);
        let offspring = curve.mean_offspring(selected());
        let usual = match selection.is_all() && events.len() == fit.log.event_count() {
            true => {
                fit.log.modes.iter().map(|mode| mode.counts.iter().map(|&count| count as usize).collect()).collect()
            }
            false => count_entities(fit, selected()),
        };
        let list = |(index, grid): (usize, Grid)| {
            progress.check()?;
            let mut observed = vec![0.0; grid.windows() + 1];
            selected().for_each(|event| observed[grid.window_of(event) + 1] += 1.0);
            (1..observed.len()).for_each(|window| observed[window] += observed[window - 1]);
            let background = |edge: usize| curve.cumulative_background(grid.model_edge(edge));
            let first = background(0);
            let last = grid.windows();
            let to_all_events = observed[last] / (background(last) - first).max(1e-100);
            let expected = (0..=last).map(|edge| (background(edge) - first) * to_all_events).collect();
            let totals = Totals { observed, expected };

            let is_fine = index > 0;
            let width = grid.width / events.scale.unit();
            let children = |length: usize| offspring.iter().map(|scale| scale.within(length as f64 * width)).sum();
            let mut runs = totals.scan(if is_fine { &RUN_LENGTHS } else { &[1] }, children);
            runs.retain(|run| !is_artefact(fit, &grid, run, totals.of(&run.windows)));
            // Two busy days in a row are two findings, but an outage is one however long it lasts.
            runs.dedup_by(|next, run| (is_fine || run.score < 0.0) && absorb(run, next));
            // Scores that differ only by rounding stay in the order of time.
            runs.sort_by(|a, b| (b.score.abs() as f32).total_cmp(&(a.score.abs() as f32)));
            let times = runs.iter().take(MOST_LISTED).map(|run| {
                let inside =
                    grid.events_in(run.windows.clone()).filter(|&event| selection.contains(events.entities(event)));
                let (observed, expected) = totals.of(&run.windows);
                let span = [grid.edge(run.windows.start), grid.edge(run.windows.end)];
                let [start, end] = span.map(|time| fit.log.clock.iso(time));
                let contributors = contributors(fit, &count_entities(fit, inside), &usual, observed, expected);
                let when = grid.describe(&run.windows);
                let observed = observed as usize;
                UnusualTime { start, end, when, observed, expected, score: run.score, contributors, span }
            });
            Ok(Self { times: times.collect(), found: runs.len(), windows: grid.windows(), grain: grid.name })
        };
        Grid::choose(fit).into_par_iter().enumerate().map(list).collect()
    }

    /// `3 of 480 stand out.`
    pub(crate) fn summary(&self) -> String {
        let searched = text::count(self.windows);
        match self.found {
            0 => format!("Nothing stands out among {searched}."),
            1 => format!("1 stands out among {searched}."),
            found if found > self.times.len() => {
                format!("{} stand out among {searched}. These are the first {}.", text::count(found), self.times.len())
            }
            found => format!("{found} stand out among {searched}."),
        }
    }
}

impl UnusualTime {
    /// `887 events, 402 expected`
    pub(crate) fn counts(&self) -> String {
        format!("{}, {} expected", text::counted(self.observed, "event"), text::significant(self.expected, 2))
    }

    /// `Disabled vehicle (+310), Northfield (+52)`
    pub(crate) fn accounted_for(&self) -> String {
        let parts = self.contributors.iter().map(|part| {
            let difference = (part.observed as f64 - part.expected).round();
            let sign = if difference > 0.0 { "+" } else { "" };
            format!("{} ({sign}{})", text::shortened(&part.entity, 40), text::number(difference))
        });
        Some(parts.collect::<Vec<_>>().join(", "))
            .filter(|list| !list.is_empty())
            .unwrap_or("No entity in particular".into())
    }
}

/// Whether a run stands out only because the log was cut off within it, or because the clocks changed.
fn is_artefact(fit: &Fit, grid: &Grid, run: &Run, (observed, expected): (f64, f64)) -> bool {
    let span = [run.windows.start, run.windows.end].map(|edge| grid.edge(edge));
    let is_cut_off = span[1] <= grid.day_of(0)[1] || span[0] >= grid.day_of(grid.windows() - 1)[0];
    (is_cut_off && observed < expected) || is_clock_change(fit.log.clock, span, observed / expected)
}

/// Joins `next` on to `run` if they touch and stand out the same way.
fn absorb(run: &mut Run, next: &Run) -> bool {
    let joins = run.windows.end == next.windows.start && run.score * next.score > 0.0;
    if joins {
        run.windows.end = next.windows.end;
        run.score = run.score.abs().max(next.score.abs()).copysign(run.score);
    }
    joins
}

/// The events of each entity of each mode.
fn count_entities(fit: &Fit, events: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut counts: Vec<Vec<usize>> = fit.log.modes.iter().map(|mode| vec![0; mode.labels.len()]).collect();
    for event in events {
        counts.iter_mut().zip(fit.events.entities(event)).for_each(|(counts, &entity)| counts[entity as usize] += 1);
    }
    counts
}

fn contributors(
    fit: &Fit,
    counts: &[Vec<usize>],
    usual: &[Vec<usize>],
    observed: f64,
    expected: f64,
) -> Vec<Contributor> {
    let mut parts = Vec::new();
    for (mode, column) in fit.log.displayed_modes() {
        let all: usize = usual[mode].iter().sum();
        // An entity that is the whole selection explains nothing.
        for (entity, &events) in usual[mode].iter().enumerate().filter(|&(_, &events)| events < all) {
            let seen = counts[mode][entity];
            let due = expected * events as f64 / all as f64;
            let part = (seen as f64 - due) / (observed - expected);
            if part >= LEAST_CONTRIBUTION {
                let mode = column.name.clone();
                let entity = column.labels[entity].clone();
                parts.push((part, Contributor { mode, entity, observed: seen, expected: due }));
            }
        }
    }
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    parts.into_iter().take(MOST_CONTRIBUTORS).map(|(_, contributor)| contributor).collect()
}
