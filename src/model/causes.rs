//! The E step of a fitted model: what each event's rate is made of.

use std::ops::Range;

use rayon::prelude::*;

use super::background::Profiles;
use super::triggering::Run;
use super::{Intensity, SCALES};
use crate::error::Result;
use crate::events::Tensor;
use crate::progress::Progress;

const RUN_LENGTH: usize = 128;
const RUNS_PER_TASK: usize = 8;

/// The parts of the rate at an event. Each part over the total is the chance of that cause.
pub(crate) struct Causes<'a> {
    pub event: usize,
    pub background: f64,
    pub follow_ups: [f64; SCALES],
    run: &'a Run,
}

impl Causes<'_> {
    pub fn total(&self) -> f64 {
        (self.background + self.follow_ups.iter().sum::<f64>()).max(f64::MIN_POSITIVE)
    }

    /// The possible parents, each with its part of the rate at each scale.
    pub fn parents(&self) -> impl Iterator<Item = (usize, [f64; SCALES])> {
        self.run.parents()
    }
}

/// Runs that cover `events` or, if there are more than `most`, about that many, evenly spread.
pub(crate) fn sample_runs(events: Range<usize>, most: usize) -> Vec<Range<usize>> {
    let (length, end) = (if events.len() <= most { RUN_LENGTH } else { RUN_LENGTH / 4 }, events.end);
    let step = (length as f64 * events.len() as f64 / most as f64).max(length as f64);
    events.step_by(step as usize).map(|first| first..end.min(first + length)).collect()
}

/// Visits the causes of each event in `runs`. Gives one `T` for each stretch of them, in order.
pub(crate) fn explain<T: Default + Send>(
    intensity: &Intensity,
    events: &Tensor,
    runs: &[Range<usize>],
    progress: &Progress,
    visit: impl Fn(&mut T, &Causes) + Sync,
) -> Result<Vec<T>> {
    let (times, timetable, triggering) = (events.times(), &intensity.timetable, intensity.triggering.as_ref());
    let task = |(batch, run): &mut (Profiles, Run), runs: &[Range<usize>]| {
        progress.check()?;
        let mut result = T::default();
        for range in runs {
            batch.clear();
            range
                .clone()
                .for_each(|event| batch.push(events.entities(event), intensity.entry_count(events.entry()[event])));
            intensity.fill(batch);
            if let Some(triggering) = triggering {
                run.gather(triggering, events, range.clone(), |_, entity| entity as usize);
            }
            for (row, event) in range.clone().enumerate() {
                let (period, cell) = (timetable.period(times[event]), timetable.cycle.cell(times[event]));
                let background = timetable.level(period, cell) * batch.rates[(row, timetable.slot(period, cell))];
                let follow_ups = triggering.map_or([0.0; SCALES], |triggering| run.rates(triggering, times, event));
                visit(&mut result, &Causes { event, background, follow_ups, run });
            }
        }
        Ok(result)
    };
    runs.par_chunks(RUNS_PER_TASK).map_init(Default::default, task).collect()
}
