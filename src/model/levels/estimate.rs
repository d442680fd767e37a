//! The M step of everything that moves with time. A round fits each part given the others.

use std::sync::Arc;

use rayon::prelude::*;

use super::effects::Effects;
use super::entities::Sweep;
use super::field::{self, Field};
use super::story::{Story, Yardstick};
use super::track::{Evidence, Rules, Track};
use super::{History, SILENT, Shift, ShiftKind, bursts, calendar, grid, heaps, rhythm};
use crate::error::Result;
use crate::events::Tensor;
use crate::math::staircase::Staircase;
use crate::model::background::{EntityLevel, EntityLevels, TimeLevels, counts_by_entry};
use crate::progress::Progress;

const CELLS: usize = 2000;
/// In hours. The calendar is given the chance to explain an episode that is shorter.
const LONG_EPISODE: f64 = 72.0;

#[derive(Debug, Clone)]
pub(in crate::model) struct Estimate {
    pub history: Arc<History>,
    /// The pace times the whole log's level. Its mean is 1.
    pub time_levels: TimeLevels,
    /// The cycle with no shape.
    plain: TimeLevels,
    /// How many events its heaps were found in.
    heaped: usize,
    calendar: Staircase,
    /// The factor on the whole log's rate that the entities' levels come to.
    mix: Staircase,
    /// The whole log's level without its short episodes, and the times at which that jumps.
    lasting: (Staircase, Vec<f64>),
}

/// The whole log's level, as one fit of it came out.
struct Whole {
    level: Staircase,
    usual: Staircase,
    /// The factor by which this fit moved it.
    moved: Staircase,
    lasting: (Staircase, Vec<f64>),
    shifts: Vec<Shift>,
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
            shifts: Vec::new(),
            influences: Vec::new(),
            hours_moved: Vec::new(),
            follow_up_doubt: [0.0; 2],
        };
        Self {
            history: history.into(),
            time_levels: pace,
            plain,
            heaped: 0,
            calendar: one.clone(),
            mix: one.clone(),
            lasting: (one, Vec::new()),
        }
    }

    /// The estimate that an earlier fit of the first of these `events` ended with, as near as its history tells.
    pub fn taken_from(&self, history: &History, events: &Tensor) -> Self {
        let History { pace, whole, entities, .. } = history;
        let lasting = history.without(whole, &[], |shift| !is_lasting(shift.span, shift.factor));
        let entry_counts = counts_by_entry(events, std::iter::repeat(1.0));
        Self {
            history: history.clone().into(),
            time_levels: pace.times(whole),
            mix: field::mix(events, &entry_counts, entities),
            lasting: (lasting.clone(), lasting.breaks),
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
    /// all events count. The `last` round also looks for what is only reported, and brings the chances up to date.
    pub fn refit(&self, events: &Tensor, chances: Option<&mut [f32]>, last: bool, progress: &Progress) -> Result<Self> {
        let rules = Rules {
            period: [events.start(), events.end().next_up()],
            resolution: events.scale.resolution,
            price: (events.len() as f64).ln() + 3.0,
            is_raw: chances.is_none(),
        };
        let mut all = if rules.is_raw { vec![1.0; events.len()] } else { Vec::new() };
        let chances = chances.unwrap_or(&mut all);
        let former = &*self.history;
        let observed = observed(events);

        let mut plain = self.plain.clone();
        let heaped = events.len();
        if self.heaped != heaped {
            plain.heaps = heaps::fit(events).map(Arc::new);
        }
        progress.check()?;
        let level = former.whole.times(&self.mix).times(&self.calendar).times(&observed);
        let rhythm = rhythm::fit(events, chances, &plain, &level, rules.price);
        progress.check()?;
        let rate = rhythm.levels.times(&self.lasting.0.times(&self.mix).times(&observed)).into_rate();
        let effects = Effects::fit(calendar::regressors(events, &rate), events, &rate, &self.lasting.1);
        let calendar = effects.factor();
        let mut pace = rhythm.levels.times(&calendar.times(&observed));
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
        let mut sweep = Sweep::new(
            Field::new(events, chances, &pace, &whole.level),
            &whole.level,
            &former.entities,
            &self.mix,
            rules,
        );
        let (levels, mut shifts) = sweep.run(&pace, [&whole.level, &whole.usual], progress)?;
        let Field { entry_counts, shared, .. } = &sweep.field;
        let mix = field::mix(events, entry_counts, &EntityLevels::new(levels.clone(), shared, rules.period));
        drop(sweep);
        if mix != self.mix {
            let former = whole.level.times(&self.mix).combined(&mix, |total, mix| total / mix);
            whole = Whole::fit(events, chances, &former, &pace, &mix, &grid, rules);
        }
        shifts.append(&mut whole.shifts);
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
        let influences = if last { effects.influences(events) } else { Vec::new() };
        let history = History {
            pace,
            whole: whole.level,
            entities,
            shifts,
            influences,
            hours_moved: rhythm.hours_moved,
            follow_up_doubt: [0.0; 2],
        };
        let mut next =
            Self { history: history.into(), time_levels, plain, heaped, calendar, mix, lasting: whole.lasting };
        if last {
            let factor = |estimate: &Self, event: usize| {
                estimate.at(events, event).0 / estimate.history.entities.mean(events.entities(event))
            };
            reweigh(chances, |event| factor(&next, event) / (factor(self, event) * moved.at(events.times()[event])));
            progress.check()?;
            let bursts = next.scan(events, chances, progress)?;
            Arc::make_mut(&mut next.history).shifts.extend(bursts);
        }
        // A span with no exposure at all has no rate to tell.
        let is_told = |shift: &Shift| {
            shift.rates.iter().chain([&shift.factor, &shift.gain]).all(|number| (0.0..1e100).contains(number))
        };
        Arc::make_mut(&mut next.history).shifts.retain(is_told);
        Ok(next)
    }

    fn scan(&self, events: &Tensor, chances: &[f32], progress: &Progress) -> Result<Vec<Shift>> {
        let History { pace, whole, entities, .. } = &*self.history;
        let mut field = Field::new(events, chances, pace, whole);
        entities.list.iter().for_each(|own| _ = field.place((own.mode, own.entity), &own.level));
        let mut found = bursts::scan(&field, entities, &self.mix, progress)?;
        // A rise is seldom even, so its quieter part is no lull.
        let is_within = |lull: &Shift, rise: &Shift| {
            let middle = lull.span[0].midpoint(lull.span[1]);
            rise.kind == ShiftKind::Episode
                && rise.who == lull.who
                && rise.factor * lull.factor > 1.0
                && (rise.span[0]..rise.span[1]).contains(&middle)
        };
        found.retain(|run| run.factor > 1.0 || !self.history.shifts.iter().any(|shift| is_within(run, shift)));
        Ok(found)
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
        let story = Story::new(&track, &track.fit(grid));

        let pace = pace.clone().into_rate();
        let paced = |time: f64| pace.cumulative(time);
        let observed_length = |span| events.schema.observed_length(span);
        let yardstick = Yardstick {
            cumulative: &paced,
            usual_cumulative: &paced,
            mean_level: &|_| 1.0,
            is_restless: &|_| false,
            observed_length: &observed_length,
        };
        let to_mean_one = events.observed_span() / story.level.integral(rules.period, paced);
        Self {
            shifts: story.shifts(&[], &track, &yardstick),
            moved: story.level.combined(&former, |level, former| level.max(1e-12) / former.max(1e-12)),
            lasting: story.keeping(is_lasting),
            level: story.level.scaled(to_mean_one),
            usual: story.usual.scaled(to_mean_one),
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

/// Whether an episode with this factor is beyond what the calendar may explain.
fn is_lasting([from, to]: [f64; 2], factor: f64) -> bool {
    to - from > LONG_EPISODE || factor < SILENT
}
