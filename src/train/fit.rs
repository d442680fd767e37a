//! A trained model with its log and its scores.

use std::sync::Arc;

use super::{Curves, Settings};
use crate::error::Result;
use crate::events::{EventLog, Selection, Tensor};
use crate::model::{Curve, Effort, Intensity, SCALES, Score, explain, sample_runs};
use crate::progress::Progress;
use crate::text;

/// The follow-up shares of a larger log come from a sample of this size.
const SHARE_EVENTS: usize = 500_000;
/// In nats per event. Less shows as 0.000, however sure a large log makes it.
const LEAST_GAIN: f64 = 0.0005;

/// Reads as its [`Outcome`].
#[derive(Debug)]
pub(crate) struct Fit {
    pub log: Arc<EventLog>,
    /// The events whose entities the model knows.
    pub events: Tensor,
    pub outcome: Outcome,
}

/// All of a fit that cannot be worked out again from its log.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub settings: Settings,
    pub events_train: usize,
    pub intensity: Intensity,
    pub before_last_pass: Option<Intensity>,
    /// The parameters behind the held-out score, and the steps that were taken.
    pub parameters: Vec<f64>,
    pub steps: usize,
    pub curves: Curves,
    pub evaluation: Option<Evaluation>,
    /// Slowest first.
    pub follow_ups: Vec<FollowUpScale>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Evaluation {
    pub score: Score,
    pub count_table: Score,
    /// Held-out events that name an entity which training never saw.
    pub unscored: usize,
}

/// What the E step gives to one time scale.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FollowUpScale {
    pub share: f64,
    /// The mean delay, which is τ wherever the window is long enough to show it.
    pub decay: f64,
}

impl std::ops::Deref for Fit {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.outcome
    }
}

impl Fit {
    /// The model that the held-out score is of, which has seen no held-out event.
    pub fn at_score(&self) -> &Intensity {
        self.before_last_pass.as_ref().unwrap_or(&self.intensity)
    }

    /// The model time at which the held-out period starts.
    pub fn held_out_from(&self) -> Option<f64> {
        (self.events_train < self.log.event_count()).then(|| self.events.times()[self.events_train - 1])
    }

    pub fn curve(&self, selection: &Selection, progress: &Progress) -> Result<Curve> {
        // One entry alone is shown whether or not the model was trained on it.
        let sizes = self.intensity.sizes();
        let single = sizes.iter().enumerate().all(|(mode, &size)| selection.members(mode, size).len() == 1);
        let cover = if single { crate::model::Cover::All } else { self.intensity.own_cover() };
        Curve::new(&self.intensity, &self.events, selection, &cover, Effort::Exact, progress)
    }

    /// How the model does against the count table, in a sentence.
    pub fn verdict(&self) -> String {
        self.evaluation
            .as_ref()
            .map_or_else(|| "There is no held-out score to check this fit by.".into(), Evaluation::verdict)
    }
}

impl Evaluation {
    pub fn verdict(&self) -> String {
        let (gain, error) = self.score.gain_over(&self.count_table);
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
}

pub(super) fn follow_up_scales(
    intensity: &Intensity,
    events: &Tensor,
    progress: &Progress,
) -> Result<Vec<FollowUpScale>> {
    let Some(triggering) = &intensity.triggering else { return Ok(Vec::new()) };
    let (runs, times) = (sample_runs(0..events.len(), SHARE_EVENTS), events.times());
    let parts = explain(intensity, events, &runs, progress, |sums: &mut [[f64; SCALES]; 2], causes| {
        let (total, mut delays) = (causes.total(), [0.0; SCALES]);
        for (parent, rates) in causes.parents() {
            delays.iter_mut().zip(rates).for_each(|(sum, rate)| *sum += rate * (times[causes.event] - times[parent]));
        }
        for (scale, delay) in delays.into_iter().enumerate() {
            sums[0][scale] += causes.follow_ups[scale] / total;
            sums[1][scale] += delay / total;
        }
    })?;
    let visited: usize = runs.iter().map(ExactSizeIterator::len).sum();
    let scale = |scale: usize| {
        let [count, delays] = [0, 1].map(|sum| parts.iter().map(|part| part[sum][scale]).sum::<f64>());
        let decay = if count > 0.0 { delays / count } else { triggering.decays[scale].min(triggering.window.length) };
        FollowUpScale { share: count / visited as f64, decay }
    };
    let mut scales: Vec<_> = triggering.used_scales().map(scale).collect();
    scales.sort_by(|a, b| b.decay.total_cmp(&a.decay));
    Ok(scales)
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
            let verdict = Evaluation { score: score(gains), count_table: score([0.0; 2]), unscored: 0 }.verdict();
            assert!(verdict.contains(words), "{verdict}");
        }
    }
}
