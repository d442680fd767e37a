//! A trained model with its log and its scores.

use std::borrow::Cow;
use std::sync::Arc;

use super::plan::Plan;
use super::{Boundary, Curves, Settings};
use crate::error::Result;
use crate::events::{EventLog, Selection, Tensor};
use crate::model::{
    Curve, FittedModel, Memory, Precision, Question, Scope, Score, Split, Support, by_pattern, is_simultaneous,
    sample_runs, selection_of,
};
use crate::note::Note;
use crate::progress::Progress;
use crate::text;

/// The follow-up shares of a larger log come from a sample of this size.
const SHARE_EVENTS: usize = 200_000;
const QUICK_SHARE_EVENTS: usize = 10_000;
/// In nats per event. Less shows as 0.000, however sure a large log makes it.
const LEAST_GAIN: f64 = 0.0005;

/// With a smaller share, events that come together are not told apart.
const LEAST_TOGETHER: f64 = 0.005;

#[derive(Debug, Clone)]
pub(crate) struct Fit {
    pub log: Arc<EventLog>,
    /// The log's events as the models see them.
    pub all_events: Tensor,
    /// Those of them whose entities the model knows.
    pub events: Tensor,
    pub settings: Settings,
    pub boundary: Boundary,
    pub model: FittedModel,
    /// For a model that went on over the held-out events: the model as it stood before.
    pub before_last_pass: Option<FittedModel>,
    /// How the extended model looks ahead. It has none under the paper's protocol, or in some older projects.
    pub memory: Option<Arc<Memory>>,
    /// The parameters behind the held-out score, from which training can go on.
    pub parameters: Vec<f64>,
    pub steps: usize,
    pub curves: Curves,
    pub evaluation: Option<Evaluation>,
    /// Whether training was stopped, so that the model has no levels and no score yet.
    pub is_sketch: bool,
    /// Slowest first. Empty where the clock cannot show follow-ups.
    pub follow_ups: Vec<FollowUpScale>,
    /// The share of the events that come together with another, within one step of the clock. They are no follow-ups.
    pub together: f64,
    /// Whether the model is no better than one flat rate, so that its maps mean nothing.
    pub is_flat: bool,
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone)]
pub(crate) struct Evaluation {
    pub score: Score,
    pub count_table: Score,
    /// Held-out events that name an entity which training never saw.
    pub unscored: usize,
    /// For a model with memory.
    pub memory: Option<MemoryScores>,
}

#[derive(Debug, Clone)]
pub(crate) struct MemoryScores {
    /// The same memory without a map, on the scored events.
    pub recent_counts: Score,
    /// The model on all held-out events. A label not seen before stands for any such label.
    pub all: Score,
}

/// What the E step gives to one time scale.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FollowUpScale {
    pub share: f64,
    /// The mean delay, which is τ wherever the window is long enough to show it.
    pub decay: f64,
}

impl Fit {
    /// The model that the held-out score is of, which has seen no held-out event.
    pub fn at_score(&self) -> &FittedModel {
        self.before_last_pass.as_ref().unwrap_or(&self.model)
    }

    /// The model as its causes are reported, with the events that come together as background.
    pub fn reported_model(&self) -> Cow<'_, FittedModel> {
        if self.together > 0.0 { Cow::Owned(self.model.with_simultaneous_apart()) } else { Cow::Borrowed(&self.model) }
    }

    /// The held-out score of the model alone, as the paper's models are scored.
    pub fn score_without_memory(&self, progress: &Progress) -> Result<Option<Score>> {
        match &self.evaluation {
            Some(Evaluation { memory: Some(_), .. }) => {
                Plan::of(self)?.held_out.map_or(Ok(None), |held_out| held_out.score(self.at_score(), progress))
            }
            evaluation => Ok(evaluation.as_ref().map(|evaluation| evaluation.score.clone())),
        }
    }

    /// Whether a mode's map shows anything but noise.
    pub fn has_meaningful_map(&self, mode: usize) -> bool {
        let factors = &self.model.factors[mode];
        factors.rank() > 0 && !self.is_flat && !factors.is_noise(&self.log.modes[mode].counts)
    }

    /// The model whose rate at any time uses only earlier events, and that has seen no held-out one.
    pub fn predictor_at_score(&self) -> Option<FittedModel> {
        self.at_score().looking_ahead(self.memory.as_ref()?, &self.all_events)
    }

    /// The answer to each question from the `events` strictly before it. A model without memory gives
    /// its fitted rate, which is 0 for a label that it does not know.
    pub fn rates(&self, events: &Tensor, questions: &[Question], progress: &Progress) -> Result<Vec<f64>> {
        let ahead = self.memory.as_ref().map(|memory| self.model.rates_ahead(memory, events, questions, progress));
        if let Some(rates) = ahead.transpose()?.flatten() {
            return Ok(rates);
        }
        let sizes = self.model.sizes();
        let events = &events.known_to(&sizes);
        by_pattern(questions, |pattern, times| {
            if pattern.iter().zip(&sizes).any(|(entity, &size)| entity.is_some_and(|entity| entity as usize >= size)) {
                return Ok(vec![0.0; times.len()]);
            }
            let support = if pattern.contains(&None) { self.model.support() } else { &Support::All };
            let scope = Scope { events, selection: &selection_of(pattern), support, precision: Precision::Full };
            let curve = self.model.curve_in(scope, progress)?;
            Ok(times.iter().map(|&time| curve.rate(time).total()).collect())
        })
    }

    /// The model time at which the held-out period starts.
    #[cfg(test)]
    pub fn held_out_from(&self) -> Option<f64> {
        self.boundary.time.map(|_| self.events.times()[self.boundary.events - 1])
    }

    pub fn curve(&self, selection: &Selection, progress: &Progress) -> Result<Curve> {
        let model = self.reported_model();
        // One entry alone is shown whether or not the model was trained on it.
        let sizes = model.sizes();
        let single = sizes.iter().enumerate().all(|(mode, &size)| selection.members(mode, size).len() == 1);
        let support = if single { &Support::All } else { model.support() };
        model.curve_in(Scope { events: &self.events, selection, support, precision: Precision::Full }, progress)
    }

    /// Whether what the model reads as follow-ups may be reported as such.
    pub fn shows_follow_ups(&self) -> bool {
        !self.follow_ups.is_empty()
    }

    /// Whether the model has follow-ups, but the clock cannot show that they are real.
    pub fn hides_follow_ups(&self) -> bool {
        self.model.has_follow_ups() && !self.shows_follow_ups()
    }

    /// What the model expects, as it is reported: in the log's own events, and with no follow-ups that are hidden.
    pub fn reported(&self, expected: Split) -> Split {
        // These are differences of large totals, which rounding can take just below zero.
        let [background, follow_ups] =
            [expected.background, expected.follow_ups].map(|count| count.max(0.0) * self.log.weight);
        match self.hides_follow_ups() {
            true => Split { background: background + follow_ups, follow_ups: 0.0 },
            false => Split { background, follow_ups },
        }
    }

    pub fn follow_up_share(&self) -> f64 {
        self.follow_ups.iter().fold(0.0, |sum, scale| sum + scale.share)
    }

    /// The least and the greatest share of follow-ups that the events allow, for a model that can tell.
    pub fn follow_up_range(&self) -> Option<[f64; 2]> {
        let [below, above] = self.model.history().filter(|_| !self.hides_follow_ups())?.follow_up_margins;
        Some([-below, above].map(|margin| (self.follow_up_share() + margin).clamp(0.0, 1.0)))
    }

    /// How the model does against its baselines, and on how much of the held-out period.
    pub fn verdict(&self) -> String {
        match &self.evaluation {
            Some(evaluation) => evaluation.verdict(self.log.event_count() - self.boundary.events),
            None if self.is_sketch => {
                "Training was stopped early, so this is only a sketch, with no held-out score yet.".into()
            }
            None => "There is no held-out score to check this fit by.".into(),
        }
    }
}

impl Evaluation {
    fn verdict(&self, held_out: usize) -> String {
        let against_table = against_table(&self.score, &self.count_table);
        let Some(memory) = &self.memory else { return against_table };
        format!("{against_table} {} {}", self.against_memory(memory), self.coverage(held_out))
    }

    /// The share of the held-out events that were scored, of those that were tried.
    pub fn scored_share(&self) -> f64 {
        self.score.events() as f64 / (self.score.events() + self.unscored) as f64
    }

    fn coverage(&self, held_out: usize) -> String {
        let tried = self.score.events() + self.unscored;
        let first = if tried < held_out { format!("first {} ", text::count(tried)) } else { String::new() };
        match self.scored_share() {
            _ if self.unscored == 0 && tried < held_out => format!("The {first}held-out events were scored."),
            _ if self.unscored == 0 => "All held-out events were scored.".into(),
            share if share >= 0.9995 => format!("Over 99.9% of the {first}held-out events were scored."),
            share => format!(
                "{}{} of the {first}held-out events were scored; the rest name a new label.",
                if share < 0.5 { "Only " } else { "" },
                text::percent(share)
            ),
        }
    }

    fn against_memory(&self, memory: &MemoryScores) -> String {
        let (gain, error) = self.score.gain_over(&memory.recent_counts);
        let size = format!("{} ± {}", text::nats(gain.abs()), text::nats(error));
        match gain {
            _ if gain < LEAST_GAIN => "The map adds nothing to prediction: recent counts alone do as well.".into(),
            _ if gain <= 2.0 * error || error == 0.0 => {
                format!("The map adds nothing clear to prediction: it gains {size} over recent counts alone.")
            }
            _ => format!("The map adds {size} to recent counts alone."),
        }
    }
}

/// How a score does against the count table's, in words.
pub(crate) fn against_table(score: &Score, count_table: &Score) -> String {
    let (gain, error) = score.gain_over(count_table);
    let size = format!("{} ± {} nats per event", text::nats(gain.abs()), text::nats(error));
    match gain {
        _ if gain.abs() < LEAST_GAIN => "Does not beat the count table: the two score the same.".into(),
        _ if gain < 0.0 => format!("Does not beat the count table: it is worse by {size}."),
        _ if gain <= 2.0 * error || error == 0.0 => {
            format!("Does not clearly beat the count table: it gains {size}.")
        }
        _ => format!("Beats the count table by {size}."),
    }
}

/// The events that the E step gives to earlier ones.
pub(super) struct Attribution {
    pub follow_ups: Vec<FollowUpScale>,
    pub together: f64,
}

impl Attribution {
    pub fn of(
        plan: &Plan,
        model: &FittedModel,
        events: &Tensor,
        precision: Precision,
        progress: &Progress,
    ) -> Result<Self> {
        if !model.has_follow_ups() || !plan.clock_shows_follow_ups() {
            return Ok(Self { follow_ups: Vec::new(), together: 0.0 });
        }
        let decay_times = model.decay_times();
        let runs =
            sample_runs(0..events.len(), if precision == Precision::Full { SHARE_EVENTS } else { QUICK_SHARE_EVENTS });
        // For each scale: its follow-ups, and the sum of their delays.
        let parts = model.causes(events, &runs, progress, |sums: &mut Vec<[f64; 2]>, causes| {
            let total = causes.total();
            sums.resize(decay_times.len(), [0.0; 2]);
            for ([count, delays], scale) in sums.iter_mut().zip(causes.by_scale()) {
                *count += scale.rate / total;
                *delays += scale.weighted_delay / total;
            }
        })?;
        let visited: usize = runs.iter().map(ExactSizeIterator::len).sum();
        let longest = model.window().map_or(f64::INFINITY, |window| window.length);
        let scale = |scale: usize| {
            let [count, delays] = [0, 1].map(|sum| parts.iter().map(|part| part[scale][sum]).sum::<f64>());
            let decay = if count > 0.0 { delays / count } else { decay_times[scale].min(longest) };
            FollowUpScale { share: count / visited as f64, decay }
        };
        let mut follow_ups: Vec<_> = (0..decay_times.len()).map(scale).collect();
        let simultaneous =
            (0..decay_times.len()).filter(|&scale| is_simultaneous(decay_times[scale], events.scale.resolution));
        let mut together = 0.0;
        if simultaneous.clone().map(|scale| follow_ups[scale].share).sum::<f64>() >= LEAST_TOGETHER {
            together = simultaneous.map(|scale| std::mem::take(&mut follow_ups[scale].share)).sum::<f64>().min(1.0);
        }
        follow_ups.sort_by(|a, b| b.decay.total_cmp(&a.decay));
        Ok(Self { follow_ups, together })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sure_and_visible_gain_beats_the_table() {
        let score = |gains: [f64; 2]| Score { segments: gains.map(|gain| (1000, 1000.0 * gain)).into() };
        for (gains, words) in [
            ([0.10, 0.12], "Beats the count table by 0.110 ± "),
            ([0.30, -0.10], "Does not clearly beat"),
            ([-0.10, -0.12], "it is worse by 0.110 ± "),
            ([0.00010, 0.00011], "the two score the same"),
        ] {
            let verdict = against_table(&score(gains), &score([0.0; 2]));
            assert!(verdict.contains(words), "{verdict}");
        }
    }

    #[test]
    fn the_verdict_says_what_the_map_adds_and_what_was_scored() {
        let score = |gains: [f64; 2]| Score { segments: gains.map(|gain| (100, 100.0 * gain)).into() };
        for (counts, unscored, words) in [
            ([0.9, 0.9], 0, "The map adds 0.100 ± 0.000 to recent counts alone. All held-out"),
            ([0.6, 1.3], 50, "nothing clear to prediction: it gains 0.050 ± 0.350 over recent counts alone. 80% of"),
            ([1.1, 1.0], 1800, "adds nothing to prediction: recent counts alone do as well. Only 10% of"),
        ] {
            let memory = Some(MemoryScores { recent_counts: score(counts), all: score([0.0; 2]) });
            let verdict = Evaluation { score: score([1.0, 1.0001]), count_table: score([0.0; 2]), unscored, memory }
                .verdict(200 + unscored);
            assert!(verdict.contains(words), "{verdict}");
        }
    }
}
