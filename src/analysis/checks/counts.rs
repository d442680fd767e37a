//! Observed against expected counts, by time and by entry.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::{Grade, Verdict};
use crate::error::Result;
use crate::events::{Clock, Tensor};

use crate::math::stats::poisson_surprise;
use crate::model::{Curve, FittedModel};
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, WEEK};

/// Of a longer period, whole turns of the cycle are sampled.
const MOST_WINDOWS: usize = 40_000;
const STRETCHES: usize = 20;
const MOST_ENTRIES: usize = 200;
/// Pearson's test leaves out cells that expect fewer events.
const LEAST_EXPECTED: f64 = 2.0;
const SIGNIFICANCE: f64 = 0.01;
/// Counts that are typically off by less than this, beyond chance, are close.
const CLOSE: f64 = 0.2;

/// Observed against expected counts in some cells.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CountCheck {
    /// What the cells are, such as `hour of week`.
    pub by: String,
    /// The result.
    pub verdict: Verdict,
    /// The root mean square of the relative error that chance does not explain, weighted by events.
    pub excess_error: f64,
    /// The cells.
    pub cells: Vec<CountCell>,
}

/// One cell of a [`CountCheck`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CountCell {
    /// `Mon 08:00`, or an entry's labels.
    pub label: String,
    /// Its events.
    pub observed: usize,
    /// The integral of its intensity, scaled so that all cells together expect what they have.
    pub expected: f64,
}

/// A model and the period on which its counts are checked.
pub(super) struct Trial<'a> {
    pub model: &'a FittedModel,
    /// What the model is given. Memory also learns from the events that name a new label, as it did when it was scored.
    pub history: &'a Tensor,
    /// Those that are counted.
    pub events: &'a Tensor,
    /// The events before this one were trained on, and are only parents here. 0 if all are checked.
    pub first: usize,
}

impl Trial<'_> {
    pub fn period(&self) -> [f64; 2] {
        [self.events.times()[self.first.saturating_sub(1)], self.events.end()]
    }

    pub fn by_time(&self, curve: &Curve) -> CountCheck {
        let scale = self.events.scale;
        let [start, end] = self.period();
        let shows = |cell: f64, cycle: f64| {
            scale.clock != Clock::Unitless && scale.resolution * HOUR <= cell && (end - start) * HOUR >= cycle
        };
        let day = |day: usize| {
            if scale.clock == Clock::Calendar { text::WEEKDAYS[day].into() } else { format!("Day {}", day + 1) }
        };
        let (by, width, labels): (_, _, Vec<String>) = if shows(HOUR, WEEK) {
            ("hour of week", 1.0, (0..168).map(|hour| format!("{} {:02}:00", day(hour / 24), hour % 24)).collect())
        } else if shows(HOUR, DAY) {
            ("hour of day", 1.0, (0..24).map(|hour| format!("{hour:02}:00")).collect())
        } else if shows(DAY, WEEK) {
            ("day of week", 24.0, (0..7).map(day).collect())
        } else {
            let width = (end - start) / STRETCHES as f64;
            let label =
                |cell: usize| scale.clock.moment(scale.to_recorded(start + cell as f64 * width), width * scale.unit());
            return self.in_cycle(curve, "stretch of time", start, width, (0..STRETCHES).map(label).collect());
        };
        let monday = if scale.clock == Clock::Calendar { text::MONDAY } else { 0.0 };
        let into_cycle = (scale.to_recorded(start) - monday).rem_euclid(labels.len() as f64 * width * HOUR) / HOUR;
        self.in_cycle(curve, by, start - into_cycle, width, labels)
    }

    /// Cells of equal `width` that come round from `origin` on.
    fn in_cycle(&self, curve: &Curve, by: &str, origin: f64, width: f64, labels: Vec<String>) -> CountCheck {
        let [start, end] = self.period();
        let count = labels.len();
        let turns = (((end - origin) / (width * count as f64)).ceil() as usize).max(1);
        let taken = turns.min(MOST_WINDOWS / count);
        let mut cells: Vec<CountCell> =
            labels.into_iter().map(|label| CountCell { label, observed: 0, expected: 0.0 }).collect();
        for turn in (0..taken).map(|i| (i as f64 * turns as f64 / taken as f64).floor()) {
            let edge = |cell: usize| (origin + (turn * count as f64 + cell as f64) * width).clamp(start, end);
            let edges: Vec<f64> = (0..=count).map(edge).collect();
            for ((cell, expected), span) in cells.iter_mut().zip(curve.expected(&edges)).zip(edges.windows(2)) {
                cell.observed += self.events.between(span[0], span[1]).len();
                cell.expected += expected.total().max(0.0);
            }
        }
        self.judge(by, cells)
    }

    /// The entries are those busiest in training, so that luck in the checked period does not pick them.
    pub fn by_entry(&self, name: impl Fn(&[u32]) -> String + Sync, progress: &Progress) -> Result<CountCheck> {
        let events = self.events;
        let count = |events: &[u32]| {
            let mut counts = vec![0u32; self.events.entries.len()];
            events.iter().for_each(|&entry| counts[entry as usize] += 1);
            counts
        };
        let observed = count(&events.entry()[self.first..]);
        let trained = if self.first == 0 { observed.clone() } else { count(&events.entry()[..self.first]) };
        let mut busiest: Vec<u32> = (0..trained.len() as u32).filter(|&entry| trained[entry as usize] > 0).collect();
        let rank = |&entry: &u32| (std::cmp::Reverse(trained[entry as usize]), entry);
        if busiest.len() > MOST_ENTRIES {
            busiest.select_nth_unstable_by_key(MOST_ENTRIES, rank);
            busiest.truncate(MOST_ENTRIES);
        }
        busiest.sort_unstable_by_key(rank);

        let expected = self.model.expected_by_entry(self.history, &busiest, self.period(), progress)?;
        let cell = |(&entry, expected): (&u32, f64)| CountCell {
            label: name(events.entries.get(entry)),
            observed: observed[entry as usize] as usize,
            expected,
        };
        Ok(self.judge("entry", busiest.iter().zip(expected).map(cell).collect()))
    }

    /// Count less integral is a martingale whose variance is the integral, follow-ups or none. So
    /// Pearson's test applies, once it allows for the noise in the counts that the model learned from.
    fn judge(&self, by: &str, mut cells: Vec<CountCell>) -> CountCheck {
        let (observed, expected) =
            cells.iter().fold((0, 0.0), |sum, cell| (sum.0 + cell.observed, sum.1 + cell.expected));
        for cell in &mut cells {
            cell.expected =
                Some(cell.expected / expected * observed as f64).filter(|count| count.is_finite()).unwrap_or(0.0);
        }
        let noise = if self.first == 0 { 1.0 } else { self.events.len() as f64 / self.first as f64 };
        let tested: Vec<&CountCell> =
            cells.iter().filter(|cell| cell.expected.max(cell.observed as f64 / 4.0) >= LEAST_EXPECTED).collect();
        let pearson: f64 =
            tested.iter().map(|cell| (cell.observed as f64 - cell.expected).powi(2) / cell.expected.max(1.0)).sum();
        let freedom = tested.len() as f64 - 1.0;
        let events = tested.iter().map(|cell| cell.expected).sum::<f64>();
        let excess_error = ((pearson - noise * freedom.max(1.0)).max(0.0) / events.max(1.0)).sqrt();
        let surprise = |cell: &CountCell| poisson_surprise(cell.observed as f64, cell.expected).abs();
        let worst = tested.iter().max_by(|a, b| surprise(a).total_cmp(&surprise(b)));
        let verdict = match ChiSquared::new(freedom).ok().zip(worst) {
            None => Verdict::new(Grade::Unknown, format!("There are too few events to check the counts by {by}.")),
            Some((chance, _)) if chance.sf(pearson / noise) >= SIGNIFICANCE => {
                Verdict::new(Grade::Good, format!("Counts by {by} differ from the model by no more than chance."))
            }
            Some((_, worst)) => Verdict::new(
                if excess_error <= CLOSE { Grade::Fair } else { Grade::Poor },
                format!(
                    "Counts by {by} are typically {} off, beyond chance. Furthest is {}: {} against {}.",
                    text::percent(excess_error),
                    text::shortened(&worst.label, 60),
                    text::count(worst.observed),
                    text::significant(worst.expected, 2),
                ),
            ),
        };
        CountCheck { by: by.into(), verdict, excess_error, cells }
    }
}
