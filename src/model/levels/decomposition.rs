//! Splits a stepped level into episodes, drifts and lasting steps. The flanks of an episode then share one level, and
//! a run of steps becomes a slope.

use std::ops::Range;

use super::SILENT;
use super::drift;
use super::track::{Piece, Track};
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

/// A span with one usual level.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub span: [f64; 2],
    /// The parts of it that are in no episode, with their background count and exposure.
    pub parts: Vec<[f64; 2]>,
    count: f64,
    exposure: f64,
    drift: Option<Staircase>,
}

impl Stretch {
    pub fn level(&self) -> f64 {
        self.count / self.exposure
    }

    fn length(&self) -> f64 {
        self.span[1] - self.span[0]
    }

    fn joined(stretches: &[Self]) -> Self {
        Self {
            span: [stretches[0].span[0], stretches[stretches.len() - 1].span[1]],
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
}

pub(super) struct Decomposition {
    stretches: Vec<Stretch>,
    episodes: Vec<Episode>,
    pub level: Staircase,
}

impl Decomposition {
    pub fn new(track: &Track, pieces: &[Piece]) -> Self {
        let stretch = |(number, piece): (usize, &Piece)| {
            let span = track.span(pieces, number..number + 1);
            let exposure = track.part(span).exposure.max(1e-9);
            Stretch { span, parts: vec![span], count: piece.level * exposure, exposure, drift: None }
        };
        let all: Vec<Stretch> = pieces.iter().enumerate().map(stretch).collect();
        let mut decomposition = Self { stretches: all.clone(), episodes: Vec::new(), level: Staircase::flat(1.0) };
        let typical = typical_level(&all);
        while let Some(run) = decomposition.next_episode(typical, track) {
            decomposition.take_episode(run, track.rules.penalty);
        }
        decomposition.find_drifts(track);

        let mut usual = Staircase::flat(1.0);
        for (number, stretch) in decomposition.stretches.iter().enumerate() {
            let level = stretch.drift.clone().unwrap_or_else(|| Staircase::flat(stretch.level()));
            for ([start, _], level) in level.pieces(stretch.span) {
                usual.push(if number == 0 && start == stretch.span[0] { f64::NEG_INFINITY } else { start }, level);
            }
        }
        let mut in_episodes = Staircase::flat(0.0);
        for piece in &all {
            let is_inside = |episode: &Episode| (episode.own.span[0]..episode.own.span[1]).contains(&piece.span[0]);
            in_episodes
                .push(piece.span[0], if decomposition.episodes.iter().any(is_inside) { piece.level() } else { 0.0 });
        }
        decomposition.level = usual.combined(&in_episodes, |usual, own| if own > 0.0 { own } else { usual });
        decomposition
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
            let returns = before.contrast(after) < track.rules.penalty / 2.0
                || (high / low).ln() < RETURN * (level / nearest).ln().abs()
                || length < BRIEF * before.length().min(after.length());
            let is_homeward = (level / typical).ln().abs() < (nearest / typical).ln().abs();
            (returns && (length < longest || level < SILENT * nearest)).then_some((is_homeward, length, run))
        });
        rated.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|best| best.2)
    }

    fn take_episode(&mut self, run: Range<usize>, penalty: f64) {
        let first = run.start;
        let own = Stretch::joined(&self.stretches.drain(run).collect::<Vec<_>>());
        let flanks = Stretch::joined(&self.stretches[first - 1..=first]);
        if self.stretches[first - 1].contrast(&self.stretches[first]) < penalty {
            self.stretches.splice(first - 1..=first, [flanks.clone()]);
        } else {
            self.stretches[first - 1].span[1] = own.span[1];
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

    /// The events that its short rises added.
    pub fn in_short_episodes(&self, track: &Track) -> f64 {
        let is_short = |episode: &&Episode| episode.rises() && episode.own.length() <= track.rules.longest_chain;
        let short = self.episodes.iter().filter(is_short);
        short
            .map(|Episode { own, flanks }| {
                track.part(own.span).events.len() as f64 * (1.0 - flanks.level() / own.level())
            })
            .sum()
    }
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
