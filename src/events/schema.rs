//! What a model must know of a log to make sense of events: its clock, columns and labels.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Context, Entries, EventLog, Tensor, TimeScale};
use crate::error::{Error, ErrorKind, Result};
use crate::math::random::Seed;

/// The numbering of entities and entries, and the scale of time. A model may know only the first
/// entities of each mode.
#[derive(Debug)]
pub(crate) struct Schema {
    pub scale: TimeScale,
    /// Sorted by name.
    pub modes: Vec<ModeSchema>,
    /// Two modes that draw on one set of entities.
    pub same: Option<[usize; 2]>,
    pub entries: Arc<Entries>,
    /// In recorded time.
    pub context: Arc<Context>,
    /// The spans that were not observed, in the models' time.
    pub unobserved: Arc<[[f64; 2]]>,
}

#[derive(Debug, Clone)]
pub(crate) struct ModeSchema {
    pub name: String,
    pub labels: Vec<String>,
}

impl Schema {
    pub fn of(log: &EventLog) -> Self {
        let modes = log.modes.iter().map(|mode| ModeSchema { name: mode.name.clone(), labels: mode.labels.clone() });
        Self { same: log.same, ..Self::new(TimeScale::of(log), modes.collect(), log.entries.clone(), &log.context) }
    }

    fn new(scale: TimeScale, modes: Vec<ModeSchema>, entries: Arc<Entries>, context: &Context) -> Self {
        let unobserved = context.unobserved.iter().map(|span| span.map(|time| scale.to_model(time))).collect();
        Self { scale, modes, same: None, entries, context: Arc::new(context.clone()), unobserved }
    }

    /// The parts of a period of the models' time that were observed.
    pub fn observed(&self, [start, end]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
        let starts = std::iter::once(start).chain(self.unobserved.iter().map(move |span| span[1].max(start)));
        let ends = self.unobserved.iter().map(move |span| span[0].min(end)).chain([end]);
        starts.zip(ends).filter(|(start, end)| start < end).map(<[f64; 2]>::from)
    }

    pub fn observed_length(&self, period: [f64; 2]) -> f64 {
        self.observed(period).map(|[start, end]| end - start).sum()
    }

    /// Another log's events in this numbering and on this scale of time. Labels and entries that are
    /// new are numbered after the known ones, in the schema of the result.
    pub fn encode(&self, log: &EventLog, seed: Seed) -> Result<Tensor> {
        let same_name = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
        let same_modes = self.modes.len() == log.modes.len()
            && self.modes.iter().zip(&log.modes).all(|(ours, theirs)| same_name(&ours.name, &theirs.name));
        if !same_modes || log.clock != self.scale.clock {
            let names: Vec<&str> = self.modes.iter().map(|mode| mode.name.as_str()).collect();
            let remedy = format!("They need its kind of time, and the modes {}.", names.join(", "));
            return Err(Error::of(ErrorKind::Model, "These events are not of the kind that the model was fitted to.")
                .with_remedy(remedy));
        }
        let mut modes = self.modes.clone();
        let entity_numbers: Vec<Vec<u32>> =
            modes.iter_mut().zip(&log.modes).map(|(ours, theirs)| ours.number(&theirs.labels)).collect();

        let known = self.entries.len();
        let mut rows: Vec<u32> = (0..known as u32).flat_map(|entry| self.entries.get(entry)).copied().collect();
        for entry in 0..log.entries.len() as u32 {
            rows.extend(entity_numbers.iter().zip(log.entries.get(entry)).map(|(numbers, &id)| numbers[id as usize]));
        }
        let (entries, entry_numbers) = Entries::number(modes.len(), rows);
        let schema = Self { same: self.same, ..Self::new(self.scale, modes, Arc::new(entries), &log.context) };
        let entry_of = |event: u32| entry_numbers[known + log.entry[event as usize] as usize];
        Ok(Tensor::spread_in(schema, &log.times, entry_of, 0, seed))
    }
}

impl ModeSchema {
    /// The number of each of `labels`, after adding those that are new.
    fn number(&mut self, labels: &[String]) -> Vec<u32> {
        let known: HashMap<&str, u32> = self.labels.iter().map(String::as_str).zip(0..).collect();
        let found: Vec<Option<u32>> = labels.iter().map(|label| known.get(label.as_str()).copied()).collect();
        let number = |(label, found): (&String, Option<u32>)| {
            found.unwrap_or_else(|| {
                self.labels.push(label.clone());
                self.labels.len() as u32 - 1
            })
        };
        labels.iter().zip(found).map(number).collect()
    }
}
