//! The E step of a fitted model: what each event's rate is made of.

use std::ops::Range;

use rayon::prelude::*;

use super::FittedModel;
use super::term::{EventRates, Parent, ScaleRate};
use crate::error::Result;
use crate::events::Tensor;
use crate::progress::Progress;

const RUN_LENGTH: usize = 128;
const RUNS_PER_TASK: usize = 8;

/// A term's reader, with the term's place among the model's delay scales.
struct Reader<'a> {
    rates: Box<dyn EventRates + 'a>,
    scales: Range<usize>,
}

/// The parts of the rate at an event. Each part over the total is the chance of that cause.
pub(crate) struct Causes<'a> {
    pub event: usize,
    pub background: f64,
    pub follow_ups: f64,
    readers: Vec<Reader<'a>>,
    parents: Vec<Parent>,
    scales: Vec<ScaleRate>,
}

impl<'a> Causes<'a> {
    fn new(model: &'a FittedModel, events: &'a Tensor) -> Self {
        let mut readers = Vec::new();
        let mut scales = 0;
        for term in model.terms() {
            readers.push(Reader { rates: term.at_events(events), scales: scales..scales + term.decay_times().len() });
            scales += term.decay_times().len();
        }
        let scales = vec![ScaleRate::default(); scales];
        Self { event: 0, background: 0.0, follow_ups: 0.0, readers, parents: Vec::new(), scales }
    }

    fn move_to(&mut self, event: usize) {
        self.event = event;
        self.background = 0.0;
        self.follow_ups = 0.0;
        for reader in &mut self.readers {
            let part = if reader.scales.is_empty() { &mut self.background } else { &mut self.follow_ups };
            *part += reader.rates.rate(event);
        }
    }

    pub fn total(&self) -> f64 {
        (self.background + self.follow_ups).max(f64::MIN_POSITIVE)
    }

    /// The follow-up rate at each of the model's delay scales.
    pub fn by_scale(&mut self) -> &[ScaleRate] {
        self.readers.iter().for_each(|reader| reader.rates.by_scale(&mut self.scales[reader.scales.clone()]));
        &self.scales
    }

    /// The possible parents, each listed once for each of the model's delay scales.
    pub fn parents(&mut self) -> &[Parent] {
        self.parents.clear();
        for reader in self.readers.iter().filter(|reader| !reader.scales.is_empty()) {
            let first = self.parents.len();
            reader.rates.parents(&mut self.parents);
            self.parents[first..].iter_mut().for_each(|parent| parent.scale += reader.scales.start);
        }
        &self.parents
    }

    /// Each possible parent with its chance over all scales, earliest first.
    pub fn parent_chances(&mut self) -> impl Iterator<Item = (usize, f64)> {
        let total = self.total();
        self.parents();
        self.parents.sort_by_key(|parent| parent.event);
        let same_parent = self.parents.chunk_by(|a, b| a.event == b.event);
        same_parent.map(move |parts| (parts[0].event, parts.iter().map(|part| part.rate).sum::<f64>() / total))
    }
}

/// Runs that cover `events` or, if there are more than `most`, about that many, evenly spread.
pub(crate) fn sample_runs(events: Range<usize>, most: usize) -> Vec<Range<usize>> {
    let length = if events.len() <= most { RUN_LENGTH } else { RUN_LENGTH / 4 };
    let step = (length as f64 * events.len() as f64 / most as f64).max(length as f64);
    let end = events.end;
    events.step_by(step as usize).map(|first| first..end.min(first + length)).collect()
}

impl FittedModel {
    /// Visits the causes of each event in `runs`. Gives one `T` for each stretch of them, in order.
    pub fn causes<T: Default + Send>(
        &self,
        events: &Tensor,
        runs: &[Range<usize>],
        progress: &Progress,
        visit: impl Fn(&mut T, &mut Causes) + Sync,
    ) -> Result<Vec<T>> {
        let task = |causes: &mut Causes, runs: &[Range<usize>]| {
            progress.check()?;
            let mut result = T::default();
            for run in runs {
                causes.readers.iter_mut().for_each(|reader| reader.rates.load(run.clone()));
                for event in run.clone() {
                    causes.move_to(event);
                    visit(&mut result, causes);
                }
            }
            Ok(result)
        };
        runs.par_chunks(RUNS_PER_TASK).map_init(|| Causes::new(self, events), task).collect()
    }
}
