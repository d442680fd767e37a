//! The levels of single entities, each given all the others.
//!
//! The clearest goes first, so that a change goes to one entity and not to all that meet it.

use rayon::prelude::*;

use super::decomposition::Decomposition;
use super::exposure::{CellSums, Entity, EntityExposure, Placed, moves};
use super::habit::{Habit, Hours};
use super::track::{Evidence, Piece, Rules, Track};
use crate::error::Result;
use crate::math::staircase::Staircase;
use crate::math::stats::running_totals;
use crate::model::background::{EntityLevel, EntityLevels};
use crate::progress::Progress;

/// The search stops once so many steps have been found, since each costs every later sum.
const MOST_STEPS: usize = 20_000;
const LEAST_EVENTS: usize = 4;
/// An entity is looked at closely if a rough look gains this part of the penalty.
const SCREEN: f64 = 0.6;
/// An entity with more than this part of the events pulls the whole log's level along, and is fitted again.
const LARGE_SHARE: f64 = 0.02;
const REFITS: usize = 2;
/// An entity's exposure is taken to have moved by at most this factor since the chances were found.
const MOST_MOVED: f64 = 20.0;

/// The search, in which the whole log's level gives back what an entity's own turns out to explain.
pub(super) struct Backfit<'a> {
    pub exposures: EntityExposure<'a>,
    rules: Rules,
    /// For each cell: the piece of the whole log's level that it lies in, the factor on that level, and its expected events.
    piece_of: Vec<usize>,
    factors: Vec<f64>,
    expected: Vec<f64>,
    /// The entities' levels under which the chances were found.
    former: &'a EntityLevels,
    formerly_placed: Placed,
}

impl<'a> Backfit<'a> {
    pub fn new(
        mut exposures: EntityExposure<'a>,
        whole: &Staircase,
        former: &'a EntityLevels,
        mix: &Staircase,
        rules: Rules,
    ) -> Self {
        former.list.iter().for_each(|own| _ = exposures.place((own.mode, own.entity), &own.level));
        let formerly_placed = std::mem::take(&mut exposures.placed);
        let total: f64 = exposures.entry_counts.iter().map(|&count| f64::from(count)).sum();
        // The search starts from no entity levels, so the shared level takes over what they came to.
        let piece_of: Vec<usize> =
            exposures.grid.windows(2).map(|ends| whole.stair(ends[0].midpoint(ends[1]))).collect();
        let mean_mix = |span: [f64; 2]| {
            mix.integral(span, |time| exposures.shared.cumulative(time)) / exposures.shared.between(span).max(1e-300)
        };
        let by_piece: Vec<f64> = whole
            .pieces([f64::MIN, f64::MAX])
            .map(|(span, _)| mean_mix(span.map(|time| time.clamp(rules.period[0], rules.period[1]))))
            .collect();
        let factors: Vec<f64> = piece_of.iter().map(|&piece| by_piece[piece].max(1e-9)).collect();
        let expected = (0..exposures.cells()).map(|cell| total * factors[cell] * exposures.share_of(cell)).collect();
        Self { exposures, rules, piece_of, factors, expected, former, formerly_placed }
    }

    /// The entities that have steps, and the events that their short episodes added. Those of different modes may be the
    /// same events, so the largest sum of one mode counts.
    pub fn run(&mut self, progress: &Progress) -> Result<(Vec<EntityLevel>, f64)> {
        let flat = Staircase::flat(1.0);
        let former = self.former;
        let former = |(mode, entity): Entity| former.of(mode, entity).unwrap_or(&flat);
        let screening_statistic = |who: Entity| {
            let screening_statistic = progress
                .check()
                .map(|()| self.exposures.screening_statistic(who, former(who), self.rules.penalty, SCREEN));
            screening_statistic.map(|screening_statistic| Some((who, screening_statistic?))).transpose()
        };
        let mut candidates: Vec<(Entity, f64)> = self
            .exposures
            .entities(LEAST_EVENTS)
            .into_par_iter()
            .with_max_len(8)
            .filter_map(screening_statistic)
            .collect::<Result<_>>()?;
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut levels = Vec::new();
        let mut by_mode = vec![0.0; self.exposures.events.modes()];
        let mut steps = 0;
        for (who, _) in candidates {
            progress.check()?;
            let Some((level, added)) = self.fit(who, former(who)) else { continue };
            steps += level.breaks.len();
            levels.push(EntityLevel { mode: who.0, entity: who.1, level });
            by_mode[who.0] += added;
            if steps > MOST_STEPS {
                break;
            }
        }
        Ok((levels, by_mode.into_iter().fold(0.0, f64::max)))
    }

    fn exposure(&self, who: Entity, habit: Option<&[f64]>, evidence: Option<&Evidence>) -> Vec<f64> {
        let mut exposure = self.exposures.exposure(who, &self.exposures.placed);
        evidence.into_iter().for_each(|evidence| self.exposures.restore_deserted(&mut exposure, evidence));
        let factors =
            self.factors.iter().enumerate().map(|(cell, factor)| factor * habit.map_or(1.0, |habit| habit[cell]));
        exposure.into_iter().zip(factors).map(|(events, factor)| events * factor).collect()
    }

    /// The level, of mean 1, that gives an entity its `former` background, although its exposure has moved from `then`
    /// to `now`. Its follow-ups are held in units of that level, and would else grow and shrink with the exposure.
    fn in_present_terms(&self, former: &Staircase, [then, now]: [&[f64]; 2]) -> Staircase {
        let ratio =
            |(then, now): (&f64, &f64)| if *now > 0.0 { (then / now).clamp(1.0 / MOST_MOVED, MOST_MOVED) } else { 1.0 };
        let breaks = self.exposures.grid[1..self.exposures.cells()].to_vec();
        let level = former.times(&Staircase { breaks, levels: then.iter().zip(now).map(ratio).collect() });
        let totals = running_totals(now.iter().copied());
        let sum = level
            .integral(self.rules.period, |time| EntityExposure::between_edges(&totals, self.exposures.position(time)));
        level.scaled(totals[now.len()] / sum.max(1e-300))
    }

    fn fit(&mut self, who: Entity, former: &Staircase) -> Option<(Staircase, f64)> {
        let (times, chances) = self.exposures.gather(self.exposures.events_of[who.0].of(who.1));
        let by_cell = |(hours, habit): (&Hours, Habit)| -> Vec<f64> {
            self.exposures.grid.windows(2).map(|ends| hours.mean(&habit, [ends[0], ends[1]])).collect()
        };
        let habit =
            self.exposures.hours.as_ref().and_then(|hours| Some((hours, hours.habit(&times, &chances)?))).map(by_cell);
        let plain = self.exposure(who, habit.as_deref(), None);
        let mut then = self.exposures.exposure(who, &self.formerly_placed);
        then.iter_mut().zip(habit.iter().flatten()).for_each(|(events, habit)| *events *= habit);
        let mut evidence = Evidence::new(&times, &chances, &self.in_present_terms(former, [&then, &plain]));

        let is_large = evidence.total() > LARGE_SHARE * self.expected.iter().sum::<f64>();
        let mut own = scaled_to(plain.clone(), evidence.total());
        let mut pieces: Vec<Piece> = Vec::new();
        let mut found = None;
        for refit in 0..=if is_large { REFITS } else { 0 } {
            let exposure = self.exposure(who, habit.as_deref(), Some(&evidence));
            if !self.rules.is_raw && exposure != plain {
                evidence = Evidence::new(&times, &chances, &self.in_present_terms(former, [&then, &exposure]));
            }
            let totals = running_totals(exposure.iter().copied());
            let exposures = &self.exposures;
            let cumulative = |time: f64| EntityExposure::between_edges(&totals, exposures.position(time));
            let track = Track::new(&evidence, &cumulative, self.rules);
            match refit {
                0 => pieces = track.fit(&exposures.grid),
                _ => track.settle(&mut pieces),
            }
            if refit == 0 && pieces.len() == 1 {
                return None;
            }
            let decomposition = Decomposition::new(&track, &pieces);
            let added = decomposition.in_short_episodes(&track);
            let factor = self.exposures.place(who, &decomposition.level);
            self.give_back(who, &exposure, &mut own);
            found = Some((decomposition.level.scaled(factor), added));
        }
        found.filter(|found| !found.0.breaks.is_empty())
    }

    /// Replaces an entity's `own` expected events by those under its new level, and keeps each piece's total.
    fn give_back(&mut self, who: Entity, exposure: &[f64], own: &mut [f64]) {
        let mut sums = CellSums::new(self.exposures.cells());
        moves(&[&self.exposures.placed[&who]], |position, size| sums.add(position, size));
        let moved = scaled_to(
            sums.into_means().zip(exposure).map(|(level, events)| level * events).collect(),
            own.iter().sum(),
        );
        let mut first = 0;
        for piece in self.piece_of.chunk_by(|a, b| a == b) {
            let cells = first..first + piece.len();
            first = cells.end;
            let before: f64 = self.expected[cells.clone()].iter().sum();
            for cell in cells.clone() {
                self.expected[cell] = (self.expected[cell] - own[cell]).max(0.02 * self.expected[cell]) + moved[cell];
            }
            let factor = before / self.expected[cells.clone()].iter().sum::<f64>();
            for cell in cells {
                let factor = if factor.is_normal() { factor } else { 1.0 };
                self.expected[cell] *= factor;
                self.factors[cell] *= factor;
                own[cell] = moved[cell] * factor;
            }
        }
    }
}

fn scaled_to(values: Vec<f64>, total: f64) -> Vec<f64> {
    let factor = total / values.iter().sum::<f64>().max(1e-300);
    values.into_iter().map(|value| value * factor).collect()
}
