//! How the background moved: levels with steps for the whole log and for each entity, the rhythm, and
//! the calendar. `docs/changes.md` gives the mathematics.

mod bursts;
mod calendar;
mod drift;
mod effects;
mod entities;
mod estimate;
mod field;
mod grid;
mod habit;
mod heaps;
mod rhythm;
mod story;
mod track;

use std::sync::Arc;

pub(super) use self::estimate::Estimate;
use super::FittedModel;
use super::background::{Background, EntityLevel, EntityLevels, TimeLevels};
use crate::math::staircase::Staircase;

/// Below this part of the level beside it, a level counts as none.
pub(crate) const SILENT: f64 = 0.05;
/// In hours. A longer episode of the whole log, or of an entity, is the usual state of its time.
const LONGEST_UNUSUAL: [f64; 2] = [14.0 * 24.0, 7.0 * 24.0];

/// What a model found of how the rates moved. Times and rates are in the model's unit.
#[derive(Debug, Clone)]
pub(crate) struct History {
    /// The rhythm times the calendar. Its mean is 1, and it is 0 where nothing was observed.
    pub pace: TimeLevels,
    /// The level that all entries share.
    pub whole: Staircase,
    pub entities: EntityLevels,
    pub shifts: Vec<Shift>,
    pub influences: Vec<Influence>,
    /// When the whole shape of the day moved by an hour.
    pub hours_moved: Vec<f64>,
    /// How much lower and how much higher the share of follow-ups could be.
    pub follow_up_doubt: [f64; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ShiftKind {
    Step,
    Drift,
    Episode,
}

/// One move of one level.
#[derive(Debug, Clone)]
pub(crate) struct Shift {
    /// Modes and entities: none for the whole log, one for an entity, and one of each mode for an entry.
    pub who: Vec<(usize, u32)>,
    pub kind: ShiftKind,
    /// Both ends of a step are the same.
    pub span: [f64; 2],
    /// The earliest and the latest that it could have started.
    pub doubt: [f64; 2],
    /// The rate of all its events, follow-ups included, before and after. For an episode: as usual, and as it was.
    pub rates: [f64; 2],
    /// The factor on its own level. An entity's is measured against the whole log's.
    pub factor: f64,
    /// The log-likelihood that it gains.
    pub gain: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Holiday,
    DayOfMonth,
    Season,
    Series,
}

/// A factor on the rate that comes with the calendar or with an outside series.
#[derive(Debug, Clone)]
pub(crate) struct Influence {
    pub name: String,
    pub cause: Cause,
    pub log_ratio: f64,
    /// The standard error of that.
    pub error: f64,
    /// Modes and entities that feel it more than the rest, the clearest first.
    pub felt_most_by: Vec<(usize, u32)>,
}

impl History {
    /// An entity's last level over its mean.
    pub fn present_level(&self, mode: usize, entity: u32) -> f64 {
        self.entities.of(mode, entity).map_or(1.0, Staircase::last)
    }

    /// The level of an entity against the whole log's, or with `None` that of the whole log, with the bursts
    /// and lulls that were too short to be part of it.
    pub fn level_with_bursts(&self, entity: Option<(usize, u32)>) -> Staircase {
        let fitted = entity.map_or(Some(&self.whole), |(mode, entity)| self.entities.of(mode, entity));
        let fitted = fitted.cloned().unwrap_or_else(|| Staircase::flat(1.0));
        let episodes =
            self.shifts.iter().filter(|shift| shift.kind == ShiftKind::Episode && shift.who == entity.as_slice());
        let bursts = episodes.filter(|shift| !fitted.breaks.contains(&shift.span[0]));
        bursts.fold(fitted.clone(), |level, burst| level.times(&Staircase::on([burst.span], burst.factor, 1.0)))
    }

    /// A level without its short episodes, and without the short peaks of its long ones.
    fn usual(&self, level: &Staircase, who: &[(usize, u32)]) -> Staircase {
        let is_short = |[from, to]: [f64; 2]| to - from <= LONGEST_UNUSUAL[who.len()];
        let episodes = self.shifts.iter().filter(|shift| shift.kind == ShiftKind::Episode && shift.who == who);
        let without_short = self.without(level, who, |shift| is_short(shift.span));
        episodes.filter(|shift| !is_short(shift.span)).fold(without_short, |level, episode| {
            let length = |piece: &([f64; 2], f64)| piece.0[1] - piece.0[0];
            let longest = level.pieces(episode.span).max_by(|a, b| length(a).total_cmp(&length(b)));
            let Some((_, mostly)) = longest else { return level };
            let is_peak = |&(span, own): &([f64; 2], f64)| is_short(span) && (own > mostly) == (episode.factor > 1.0);
            let peaks = Staircase::on(level.pieces(episode.span).filter(is_peak).map(|piece| piece.0), 1.0, 0.0);
            level.combined(&peaks, |own, is_peak| if is_peak > 0.0 { mostly } else { own })
        })
    }

    /// A level without those of its episodes that pass a test.
    fn without(&self, level: &Staircase, who: &[(usize, u32)], goes: impl Fn(&Shift) -> bool) -> Staircase {
        let episodes = self.shifts.iter().filter(|shift| shift.kind == ShiftKind::Episode && shift.who == who);
        episodes.filter(|shift| goes(shift)).fold(level.clone(), |level, episode| {
            let before = level.at(episode.span[0].next_down());
            level.combined(
                &Staircase::on([episode.span], 1.0, 0.0),
                |own, inside| if inside > 0.0 { before } else { own },
            )
        })
    }
}

impl FittedModel {
    /// `None` for a model whose background does not move.
    pub fn history(&self) -> Option<&History> {
        self.term::<Background>()?.levels.as_deref()
    }

    /// The same model as if its short episodes had not happened, against which they stand out.
    pub fn without_episodes(&self) -> Self {
        let Some((background, history)) = self.term::<Background>().zip(self.history()) else { return self.clone() };
        let usual = |EntityLevel { mode, entity, level }: &EntityLevel| EntityLevel {
            mode: *mode,
            entity: *entity,
            level: history.usual(level, &[(*mode, *entity)]),
        };
        let elapsed = history.entities.elapsed();
        let entities =
            EntityLevels::with_elapsed(history.entities.list.iter().map(usual).collect(), |time| elapsed.at(time));
        self.with_replaced(Background {
            time_levels: history.pace.times(&history.usual(&history.whole, &[])),
            levels: Some(Arc::new(History { entities, ..history.clone() })),
            ..background.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_episode_is_usual_but_its_peak_is_not() {
        let level =
            Staircase { breaks: vec![100.0, 140.0, 400.0, 900.0, 920.0], levels: vec![1.0, 10.0, 2.0, 1.0, 5.0, 1.0] };
        let episode = |span: [f64; 2]| Shift {
            who: vec![(0, 0)],
            kind: ShiftKind::Episode,
            span,
            doubt: [span[0]; 2],
            rates: [1.0, 4.0],
            factor: 4.0,
            gain: 100.0,
        };
        let history = History {
            pace: TimeLevels::constant(),
            whole: Staircase::flat(1.0),
            entities: EntityLevels::default(),
            shifts: vec![episode([100.0, 400.0]), episode([900.0, 920.0])],
            influences: Vec::new(),
            hours_moved: Vec::new(),
            follow_up_doubt: [0.0; 2],
        };
        let usual = history.usual(&level, &[(0, 0)]);
        assert_eq!([50.0, 120.0, 300.0, 500.0, 910.0].map(|time| usual.at(time)), [1.0, 2.0, 2.0, 1.0, 1.0]);
    }
}
