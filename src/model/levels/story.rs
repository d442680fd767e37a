//! Reads the pieces of a level as a person would: episodes that come and go, drifts, and steps that stay.

use std::ops::Range;

use super::drift::{self, Drift};
use super::track::{Piece, Track};
use super::{SILENT, Shift, ShiftKind};
use crate::math::segmentation::poisson_gain;
use crate::math::staircase::Staircase;

const MOST_EPISODE_PIECES: usize = 6;
/// An episode ends within this part of its size from where it began, or else is this short beside its flanks.
const RETURN: f64 = 0.5;
const BRIEF: f64 = 0.1;
/// An episode within another is told apart if it takes less than this part of it.
const INNER_SHARE: f64 = 0.2;
/// An episode that lasts more than this part of the log is two steps, unless it is a silence.
const LONGEST_EPISODE: f64 = 0.5;
/// An entity's rate on each side of a step goes by the whole log's over this part of the period. A moment may be a freak.
const REACH: f64 = 0.04;

/// A span with one usual level.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub span: [f64; 2],
    doubt: [f64; 2],
    /// The parts of it that are in no episode, with their background count and exposure.
    pub parts: Vec<[f64; 2]>,
    count: f64,
    exposure: f64,
    drift: Option<Drift>,
}

impl Stretch {
    pub fn level(&self) -> f64 {
        self.count / self.exposure
    }

    fn length(&self) -> f64 {
        self.span[1] - self.span[0]
    }

    fn level_at(&self, time: f64) -> f64 {
        self.drift.as_ref().map_or_else(|| self.level(), |drift| drift.level.at(time))
    }

    fn joined(stretches: &[Self]) -> Self {
        Self {
            span: [stretches[0].span[0], stretches[stretches.len() - 1].span[1]],
            doubt: stretches[0].doubt,
            parts: stretches.iter().flat_map(|stretch| &stretch.parts).copied().collect(),
            count: stretches.iter().map(|stretch| stretch.count).sum(),
            exposure: stretches.iter().map(|stretch| stretch.exposure).sum(),
            drift: None,
        }
    }

    /// What two levels gain over one.
    fn contrast(&self, other: &Self) -> f64 {
        let mean = (self.count + other.count) / (self.exposure + other.exposure);
        poisson_gain(self.count, mean * self.exposure) + poisson_gain(other.count, mean * other.exposure)
    }
}

struct Episode {
    own: Stretch,
    flanks: Stretch,
}

impl Episode {
    fn rises(&self) -> bool {
        self.own.level() > self.flanks.level()
    }

    /// How many of the events that brief rises add to it are only as usual, to judge by its flanks. A stormy summer
    /// must not be set against the fair days of spring alone. The `rises` come in order of their starts.
    fn usual_in_brief_rises(&self, rises: &[Rise], cumulative: &dyn Fn(f64) -> f64) -> f64 {
        let [mut inside, mut around] = [0.0; 2];
        let mut counted_until = f64::NEG_INFINITY;
        for rise in rises.iter().filter(|rise| rise.span[1] - rise.span[0] <= INNER_SHARE * self.own.length()) {
            if rise.span[0] < counted_until {
                continue;
            }
            counted_until = rise.span[1];
            let is_in = |[start, end]: [f64; 2]| start <= rise.span[0] && rise.span[1] <= end;
            if is_in(self.own.span) {
                inside += rise.added;
            } else if is_in(self.flanks.span) {
                around += rise.added;
            }
        }
        let own = over(cumulative, self.own.span);
        (around * own / (over(cumulative, self.flanks.span) - own).max(1e-300)).min(inside).max(0.0)
    }
}

/// An episode that goes up, with the events that it adds.
struct Rise {
    span: [f64; 2],
    added: f64,
}

fn over(cumulative: &dyn Fn(f64) -> f64, span: [f64; 2]) -> f64 {
    cumulative(span[1]) - cumulative(span[0])
}

pub(super) struct Story {
    stretches: Vec<Stretch>,
    episodes: Vec<Episode>,
    /// The level as it was, and as it would have been without the episodes.
    pub level: Staircase,
    pub usual: Staircase,
}

/// What turns a story's counts into rates: the cumulative exposure that its events would follow with no
/// level of their own, that exposure's usual cumulative, and its mean level over a span.
pub(super) struct Yardstick<'a> {
    pub cumulative: &'a dyn Fn(f64) -> f64,
    pub usual_cumulative: &'a dyn Fn(f64) -> f64,
    pub mean_level: &'a dyn Fn([f64; 2]) -> f64,
    /// Whether the exposure moves so often within a span that it has no usual level there.
    pub is_restless: &'a dyn Fn([f64; 2]) -> bool,
    pub observed_length: &'a dyn Fn([f64; 2]) -> f64,
}

impl Story {
    pub fn new(track: &Track, pieces: &[Piece]) -> Self {
        let stretch = |(number, piece): (usize, &Piece)| {
            let span = track.span(pieces, number..number + 1);
            let exposure = track.part(span).exposure.max(1e-9);
            Stretch {
                span,
                doubt: piece.doubt,
                parts: vec![span],
                count: piece.level * exposure,
                exposure,
                drift: None,
            }
        };
        let all: Vec<Stretch> = pieces.iter().enumerate().map(stretch).collect();
        let flat = Staircase::flat(1.0);
        let mut story = Self { stretches: all.clone(), episodes: Vec::new(), level: flat.clone(), usual: flat };
        let typical = typical_level(&all);
        while let Some(run) = story.next_episode(typical, track) {
            story.take_episode(run, track.rules.price);
        }
        story.find_drifts(track);

        for (number, stretch) in story.stretches.iter().enumerate() {
            let level =
                stretch.drift.as_ref().map_or_else(|| Staircase::flat(stretch.level()), |drift| drift.level.clone());
            for ([start, _], level) in level.pieces(stretch.span) {
                story
                    .usual
                    .push(if number == 0 && start == stretch.span[0] { f64::NEG_INFINITY } else { start }, level);
            }
        }
        let mut in_episodes = Staircase::flat(0.0);
        for piece in &all {
            let is_inside = |episode: &Episode| (episode.own.span[0]..episode.own.span[1]).contains(&piece.span[0]);
            in_episodes.push(piece.span[0], if story.episodes.iter().any(is_inside) { piece.level() } else { 0.0 });
        }
        story.level = story.usual.combined(&in_episodes, |usual, own| if own > 0.0 { own } else { usual });
        story
    }

    /// The run of stretches that best reads as an episode: away from the typical level, and short.
    fn next_episode(&self, typical: f64, track: &Track) -> Option<Range<usize>> {
        let stretches = &self.stretches;
        let longest = LONGEST_EPISODE * (track.rules.period[1] - track.rules.period[0]);
        let runs = (1..stretches.len())
            .flat_map(|first| (first + 1..stretches.len()).take(MOST_EPISODE_PIECES).map(move |end| first..end));
        let rated = runs.filter_map(|run| {
            let [before, after] = [&stretches[run.start - 1], &stretches[run.end]];
            let inside = &stretches[run.clone()];
            let [low, high] = [f64::min, f64::max].map(|pick| pick(before.level(), after.level()));
            let rises = inside.iter().all(|stretch| stretch.level() > high);
            if !rises && !inside.iter().all(|stretch| stretch.level() < low) {
                return None;
            }
            let level = inside.iter().map(|stretch| stretch.count).sum::<f64>()
                / inside.iter().map(|stretch| stretch.exposure).sum::<f64>();
            let nearest = if rises { high } else { low };
            let length = after.span[0] - before.span[1];
            let returns = before.contrast(after) < track.rules.price / 2.0
                || (high / low).ln() < RETURN * (level / nearest).ln().abs()
                || length < BRIEF * before.length().min(after.length());
            let is_homeward = (level / typical).ln().abs() < (nearest / typical).ln().abs();
            (returns && (length < longest || level < SILENT * nearest)).then_some((is_homeward, length, run))
        });
        rated.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|best| best.2)
    }

    fn take_episode(&mut self, run: Range<usize>, price: f64) {
        let first = run.start;
        let own = Stretch::joined(&self.stretches.drain(run).collect::<Vec<_>>());
        let flanks = Stretch::joined(&self.stretches[first - 1..=first]);
        if self.stretches[first - 1].contrast(&self.stretches[first]) < price {
            self.stretches.splice(first - 1..=first, [flanks.clone()]);
        } else {
            self.stretches[first - 1].span[1] = own.span[1];
            self.stretches[first].doubt[0] = own.doubt[0];
        }
        let mut episode = Episode { own, flanks };
        let rises = episode.rises();
        let [start, end] = episode.own.span;
        // A peak and its shoulders are one episode, but a gap within a lull is still a gap.
        let is_absorbed = |inner: &mut Episode| {
            let is_inside = start <= inner.own.span[0] && inner.own.span[1] <= end;
            let is_gap = inner.own.level() < SILENT * inner.flanks.level();
            is_inside && inner.rises() == rises && !is_gap && inner.own.length() > INNER_SHARE * (end - start)
        };
        for inner in self.episodes.extract_if(.., is_absorbed) {
            episode.own.count += inner.own.count;
            episode.own.exposure += inner.own.exposure;
        }
        self.episodes.push(episode);
    }

    fn find_drifts(&mut self, track: &Track) {
        let stretches = std::mem::take(&mut self.stretches);
        // A start or a stop is never part of a drift.
        let direction = |step: usize| {
            let ratio = stretches[step].level() / stretches[step - 1].level();
            if (SILENT..1.0 / SILENT).contains(&ratio) { ratio.ln().signum() } else { 0.0 }
        };
        let mut first = 0;
        while first < stretches.len() {
            let goes_on = |&step: &usize| direction(step) != 0.0 && direction(step) == direction(first + 1);
            let end = first + 1 + (first + 1..stretches.len()).take_while(goes_on).count();
            self.add_run(track, &stretches[first..end]);
            first = end;
        }
    }

    /// Adds a run that only rises or only falls: as a drift, or else cut at its largest step.
    fn add_run(&mut self, track: &Track, run: &[Stretch]) {
        if let [only] = run {
            return self.stretches.push(only.clone());
        }
        if let Some(drift) = drift::fit(track, run) {
            return self.stretches.push(Stretch { drift: Some(drift), ..Stretch::joined(run) });
        }
        let size = |step: usize| (run[step].level() / run[step - 1].level()).ln().abs();
        let largest = (1..run.len()).max_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or(1);
        self.add_run(track, &run[..largest]);
        self.add_run(track, &run[largest..]);
    }

    /// The level with only the episodes that pass a test, and the times at which it jumps.
    pub fn keeping(&self, is_kept: impl Fn([f64; 2], f64) -> bool) -> (Staircase, Vec<f64>) {
        let kept = self
            .episodes
            .iter()
            .filter(|episode| is_kept(episode.own.span, episode.own.level() / episode.flanks.level()));
        let mut level = self.usual.clone();
        let mut jumps: Vec<f64> = self.stretches[1..].iter().map(|stretch| stretch.span[0]).collect();
        for Episode { own, .. } in kept.rev() {
            level = level.combined(
                &Staircase::on([own.span], own.level(), 0.0),
                |usual, own| if own > 0.0 { own } else { usual },
            );
            jumps.extend(own.span);
        }
        jumps.sort_by(f64::total_cmp);
        (level, jumps)
    }

    /// Each move of the level, with its rates as the events themselves show them.
    pub fn shifts(&self, who: &[(usize, u32)], track: &Track, yardstick: &Yardstick) -> Vec<Shift> {
        let events = |span: [f64; 2]| track.part(span).events.len() as f64;
        let all_events = |stretch: &Stretch| stretch.parts.iter().map(|&part| events(part)).sum::<f64>();
        // A stretch's events for each unit of the usual level and of the yardstick.
        let density = |stretch: &Stretch| {
            let exposure: f64 = stretch.parts.iter().map(|&part| self.usual.integral(part, yardstick.cumulative)).sum();
            all_events(stretch) / exposure.max(1e-300)
        };
        let shift =
            |kind, span, doubt, rates, factor, gain| Shift { who: who.into(), kind, span, doubt, rates, factor, gain };
        let reach = REACH * (track.rules.period[1] - track.rules.period[0]);
        let mut shifts = Vec::new();
        for pair in self.stretches.windows(2) {
            let [before, after] = [&pair[0], &pair[1]];
            let time = after.span[0];
            let levels = [before.level_at(time.next_down()), after.level_at(time)];
            let mut densities = [density(before), density(after)];
            // Chains of follow-ups blur the counts, so where both sides agree on their length, the levels tell more.
            let chain = (all_events(before) + all_events(after)) / (before.count + after.count);
            let blur = ((1.0 / before.count + 1.0 / after.count) * (chain - 1.0).max(0.0)).sqrt();
            if (densities[1] / densities[0]).ln().abs() < 2.5 * blur && before.count.min(after.count) > 10.0 {
                densities =
                    [(densities[0] * before.count + densities[1] * after.count) / (before.count + after.count); 2];
            }
            let [earliest, latest] = after.doubt;
            let sides = [[earliest - reach, earliest], [latest, latest + reach]];
            let rates = [0, 1].map(|side| densities[side] * levels[side] * (yardstick.mean_level)(sides[side]));
            shifts.push(shift(
                ShiftKind::Step,
                [time; 2],
                after.doubt,
                rates,
                levels[1] / levels[0],
                before.contrast(after),
            ));
        }
        for (stretch, Drift { span, level }) in
            self.stretches.iter().filter_map(|stretch| Some((stretch, stretch.drift.as_ref()?)))
        {
            let levels = ends_of(level);
            let rates = [0, 1].map(|side| {
                density(stretch) * levels[side] * (yardstick.mean_level)([span[side] - reach, span[side] + reach])
            });
            let gains = level.pieces(stretch.span).map(|(span, level)| {
                let exposure = track.part(span).exposure;
                poisson_gain(level * exposure, stretch.level() * exposure)
            });
            shifts.push(shift(ShiftKind::Drift, *span, [span[0]; 2], rates, levels[1] / levels[0], gains.sum()));
        }
        let usual = |Episode { own, flanks }: &Episode| {
            let is_nested =
                self.episodes.iter().any(|outer| outer.own.span[0] < own.span[0] && own.span[1] < outer.own.span[1]);
            let otherwise =
                if (yardstick.is_restless)(own.span) { yardstick.cumulative } else { yardstick.usual_cumulative };
            if is_nested {
                let exposure: f64 = flanks.parts.iter().map(|&part| over(yardstick.cumulative, part)).sum();
                all_events(flanks) / exposure.max(1e-300) * over(otherwise, own.span)
            } else {
                density(flanks) * self.usual.integral(own.span, otherwise)
            }
        };
        let rise =
            |episode: &Episode| Rise { span: episode.own.span, added: events(episode.own.span) - usual(episode) };
        let mut rises: Vec<Rise> = self.episodes.iter().filter(|episode| episode.rises()).map(rise).collect();
        rises.sort_by(|a, b| a.span[0].total_cmp(&b.span[0]));
        for episode @ Episode { own, flanks } in &self.episodes {
            let usual = usual(episode) + episode.usual_in_brief_rises(&rises, yardstick.cumulative);
            let length = (yardstick.observed_length)(own.span).max(1e-300);
            let rates = [usual / length, events(own.span) / length];
            shifts.push(shift(
                ShiftKind::Episode,
                own.span,
                own.doubt,
                rates,
                own.level() / flanks.level(),
                own.contrast(flanks),
            ));
        }
        shifts
    }
}

/// The levels at the very ends of a drift, half a stair beyond its first and last.
fn ends_of(drift: &Staircase) -> [f64; 2] {
    let levels = &drift.levels;
    let last = levels.len() - 1;
    [(0, 1), (last, last - 1)].map(|(end, inner)| levels[end] * (levels[end] / levels[inner]).sqrt())
}

/// The level that half of the time lies below.
fn typical_level(stretches: &[Stretch]) -> f64 {
    let mut by_level: Vec<&Stretch> = stretches.iter().collect();
    by_level.sort_by(|a, b| a.level().total_cmp(&b.level()));
    let mut left = stretches.iter().map(Stretch::length).sum::<f64>() / 2.0;
    let middle = by_level.into_iter().find(|stretch| {
        left -= stretch.length();
        left <= 0.0
    });
    middle.map_or(1.0, Stretch::level)
}
