//! The M step of everything that moves with time. A round fits each part given the others.

use std::sync::Arc;

use rayon::prelude::*;

use super::decomposition::Decomposition;
use super::entities::Backfit;
use super::exposure::{self, EntityExposure};
use super::track::{Evidence, Rules, Track};
use super::{History, calendar, grid, heaps, rhythm};
use crate::error::Result;
use crate::events::{Clock, Tensor};
use crate::math::staircase::Staircase;
use crate::model::background::{EntityLevel, EntityLevels, TimeLevels, counts_by_entry};
use crate::progress::Progress;

const CELLS: usize = 2000;
/// The longest chain of follow-ups: in hours, and as a part of the log where time has no unit.
const LONGEST_CHAIN_HOURS: f64 = 48.0;
const LONGEST_CHAIN_SHARE: f64 = 1.0 / 40.0;

#[derive(Debug, Clone)]
pub(in crate::model) struct Estimate {
    pub history: Arc<History>,
    /// The pace times the whole log's level. Its mean is 1.
    pub time_levels: TimeLevels,
    /// The cycle with no shape.
    plain: TimeLevels,
    /// How many events its heaps and its calendar were fitted to.
    fitted_events: usize,
    calendar: Staircase,
    /// The factor on the whole log's rate that the entities' levels come to.
    mix: Staircase,
}

/// The whole log's level, as one fit of it came out.
struct Whole {
    level: Staircase,
    /// The factor by which this fit moved it.
    moved: Staircase,
    in_short_episodes: f64,
}

impl Estimate {
    /// Nothing moves.
    pub fn flat(events: &Tensor, plain: TimeLevels) -> Self {
        let one = Staircase::flat(1.0);
        let pace = plain.times(&observed(events));
        let history = History {
            pace: pace.clone(),
            whole: one.clone(),
            entities: EntityLevels::default(),
            in_short_episodes: 0.0,
            follow_up_margins: [0.0; 2],
        };
        Self { history: history.into(), time_levels: pace, plain, fitted_events: 0, calendar: one.clone(), mix: one }
    }

    /// The estimate that an earlier fit of the first of these `events` ended with, as near as its history tells.
    pub fn taken_from(&self, history: &History, events: &Tensor) -> Self {
        let History { pace, whole, entities, .. } = history;
        let entry_counts = counts_by_entry(events, std::iter::repeat(1.0));
        Self {
            history: history.clone().into(),
            time_levels: pace.times(whole),
            mix: exposure::mix(events, &entry_counts, entities),
            ..self.clone()
        }
    }

    /// The factor that time puts on an event's background, and the event's slot.
    #[inline]
    pub fn at(&self, events: &Tensor, event: usize) -> (f64, usize) {
        let time = events.times()[event];
        let (level, slot) = self.time_levels.at(time);
        let entities = &self.history.entities;
        let own = if entities.is_empty() { 1.0 } else { entities.at(events.entities(event), time) };
        ((level * own).max(1e-30), slot)
    }

    /// The pace alone over the fitted period, and after it the pace at the level of the last tenth of its events.
    pub fn held_steady(&self, events: &Tensor) -> TimeLevels {
        let recent = [events.times()[9 * (events.len() - 1) / 10], events.end()];
        let pace = self.history.pace.clone().into_rate();
        let level =
            self.history.whole.times(&self.mix).integral(recent, |time| pace.cumulative(time)) / pace.between(recent);
        self.history.pace.times(&Staircase {
            breaks: vec![events.end()],
            levels: vec![1.0, if level.is_normal() { level } else { 1.0 }],
        })
    }

    /// The next estimate, from each event's chance of being background under this one. Without chances,
    /// all events count. The `last` round also brings the chances up to date.
    pub fn refit(&self, events: &Tensor, chances: Option<&mut [f32]>, last: bool, progress: &Progress) -> Result<Self> {
        let rules = Rules {
            period: [events.start(), events.end().next_up()],
            resolution: events.scale.resolution,
            penalty: (events.len() as f64).ln() + 3.0,
            longest_chain: match events.scale.clock {
                Clock::Unitless => LONGEST_CHAIN_SHARE * events.span(),
                _ => LONGEST_CHAIN_HOURS,
            },
            is_raw: chances.is_none(),
        };
        let mut all = if rules.is_raw { vec![1.0; events.len()] } else { Vec::new() };
        let chances = chances.unwrap_or(&mut all);
        let former = &*self.history;
        let observed = observed(events);

        let (mut plain, mut calendar) = (self.plain.clone(), self.calendar.clone());
        let fitted_events = events.len();
        if self.fitted_events != fitted_events {
            (plain.heaps, calendar) = rayon::join(|| heaps::fit(events).map(Arc::new), || calendar::factors(events));
        }
        progress.check()?;
        let known = calendar.times(&observed);
        let level = former.whole.times(&self.mix).times(&known);
        let mut pace = rhythm::fit(events, chances, &plain, &level, rules.penalty).times(&known);
        let to_mean_one = events.observed_span() / pace.clone().into_rate().between(rules.period);
        pace.periods = pace.periods.scaled(to_mean_one);
        progress.check()?;

        let grid = grid::edges(events, CELLS, &[]);
        let mut whole = Whole::fit(events, chances, &former.whole, &pace, &self.mix, &grid, rules);
        progress.check()?;
        // With the old chances, a rise that was read as follow-ups would count twice, and entities would fall to offset it.
        let moved = whole.moved.clone();
        if !rules.is_raw {
            reweigh(chances, |event| moved.at(events.times()[event]));
        }
        progress.check()?;
        let mut backfit = Backfit::new(
            EntityExposure::new(events, chances, &pace, &whole.level),
            &whole.level,
            &former.entities,
            &self.mix,
            rules,
        );
        let (levels, in_short_episodes) = backfit.run(progress)?;
        let EntityExposure { entry_counts, shared, .. } = &backfit.exposures;
        let mix = exposure::mix(events, entry_counts, &EntityLevels::new(levels.clone(), shared, rules.period));
        drop(backfit);
        if mix != self.mix {
            let former = whole.level.times(&self.mix).combined(&mix, |total, mix| total / mix);
            whole = Whole::fit(events, chances, &former, &pace, &mix, &grid, rules);
        }
        progress.check()?;

        let time_levels = pace.times(&whole.level);
        let shared = time_levels.clone().into_rate();
        // The search set each mean against the whole log's level as it stood before the entities took their part of it.
        let at_mean_one = |own: EntityLevel| {
            let factor =
                shared.between(rules.period) / own.level.integral(rules.period, |time| shared.cumulative(time));
            EntityLevel { level: own.level.scaled(if factor.is_normal() { factor } else { 1.0 }), ..own }
        };
        let entities = EntityLevels::new(levels.into_iter().map(at_mean_one).collect(), &shared, rules.period);
        let in_short_episodes = whole.in_short_episodes.max(in_short_episodes);
        let history = History { pace, whole: whole.level, entities, in_short_episodes, follow_up_margins: [0.0; 2] };
        let next = Self { history: history.into(), time_levels, plain, fitted_events, calendar, mix };
        if last {
            let factor = |estimate: &Self, event: usize| {
                estimate.at(events, event).0 / estimate.history.entities.mean(events.entities(event))
            };
            reweigh(chances, |event| factor(&next, event) / (factor(self, event) * moved.at(events.times()[event])));
        }
        Ok(next)
    }
}

impl Whole {
    /// The `chances` are those under the `former` level.
    fn fit(
        events: &Tensor,
        chances: &[f32],
        former: &Staircase,
        pace: &TimeLevels,
        mix: &Staircase,
        grid: &[f64],
        rules: Rules,
    ) -> Self {
        let rate = pace.times(mix).into_rate();
        let cumulative = |time: f64| rate.cumulative(time);
        let former = former.clone().scaled(rate.between(rules.period) / former.integral(rules.period, cumulative));
        let evidence = Evidence::new(events.times(), chances, &former);
        let track = Track::new(&evidence, &cumulative, rules);
        let decomposition = Decomposition::new(&track, &track.fit(grid));

        let pace = pace.clone().into_rate();
        let paced = |time: f64| pace.cumulative(time);
        let to_mean_one = events.observed_span() / decomposition.level.integral(rules.period, paced);
        Self {
            in_short_episodes: decomposition.in_short_episodes(&track),
            moved: decomposition.level.combined(&former, |level, former| level.max(1e-12) / former.max(1e-12)),
            level: decomposition.level.scaled(to_mean_one),
        }
    }
}

/// Brings each event's chance of being background up to date, once its background has moved by some `factor`.
fn reweigh(chances: &mut [f32], factor: impl Fn(usize) -> f64 + Sync) {
    chances.par_iter_mut().enumerate().for_each(|(event, chance)| {
        let background = f64::from(*chance) * factor(event);
        *chance = (background / (background + 1.0 - f64::from(*chance)).max(1e-300)) as f32;
    });
}

fn observed(events: &Tensor) -> Staircase {
    Staircase::on(events.schema.unobserved.iter().copied(), 0.0, 1.0)
}
