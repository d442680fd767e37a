//! Checked settings, worked out against a log. The only place that asks which model it has.

use std::sync::Arc;

use super::optimiser::Rule;
use super::trainer::Schedule;
use super::{Boundary, Fit, Model, Settings};
use crate::error::Result;
use crate::events::{EventLog, Tally, Tensor, Window};
use crate::math::random::Seed;
use crate::model::{CountMap, Cp, Extended, FittedModel, HeldOut, Objective, Protocol, Published, Start};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text;

/// CPT-PTF's steps of time.
const TIME_STEPS: usize = 5;

/// Per training event, about a hundredth of the slope that one event in a batch gives its entities.
const FAINT_PULL: f64 = 2e-5;

/// In nats per event: about the error of a quick score.
const LEAST_GAIN_OVER_FLAT: f64 = 0.01;

pub(super) struct Plan {
    pub log: Arc<EventLog>,
    pub settings: Settings,
    pub all: Tensor,
    pub boundary: Boundary,
    pub training: Tensor,
    /// With the held-out events that the score is of.
    pub until_scored: Tensor,
    pub tally: Tally,
    pub window: Window,
    pub held_out: Option<HeldOut>,
    /// Those by which the rank was chosen.
    count_maps: Option<Arc<[CountMap]>>,
}

impl Plan {
    pub fn new(log: Arc<EventLog>, settings: &Settings) -> Result<Self> {
        settings.check(&log)?;
        let boundary = Boundary::of(&log, settings);
        let all = Tensor::spread(&log, boundary.events, Seed::new(settings.seed));
        Ok(Self::on(log, settings, all, boundary))
    }

    /// The plan that a fit followed, with its very events and boundary.
    pub fn of(fit: &Fit) -> Result<Self> {
        fit.settings.check(&fit.log)?;
        Ok(Self::on(fit.log.clone(), &fit.settings, fit.all_events.clone(), fit.boundary))
    }

    fn on(log: Arc<EventLog>, settings: &Settings, all: Tensor, boundary: Boundary) -> Self {
        let training = all.slice(0..boundary.events);
        let tally = training.tally();
        let window = Window {
            length: settings
                .window
                .map_or_else(|| Window::default_length(&training), |length| length / all.scale.unit()),
            max_parents: settings.max_parents.unwrap_or(if settings.model == Model::RfpHp { 300 } else { 64 }),
        };
        // Of the training events, the score needs only those that can be parents.
        let parents = boundary.events.min(window.max_parents.max(1));
        let until_scored = boundary.until_scored(&all, settings.protocol);
        let scored = all.slice(boundary.events - parents..until_scored.len());
        let held_out = HeldOut::new(&scored, parents, &tally.sizes(), settings.protocol);
        Self {
            log,
            settings: settings.clone(),
            all,
            boundary,
            training,
            until_scored,
            tally,
            window,
            held_out,
            count_maps: None,
        }
    }

    /// Sets the rank to the most directions that the training counts of any mode use, if the settings leave it open.
    pub fn choose_rank(&mut self, progress: &Progress) -> Result<()> {
        if !self.settings.chooses_rank() {
            return Ok(());
        }
        // Training soon needs the index of entries, which only one thread can build.
        let (maps, ()) = rayon::join(
            || CountMap::all(&self.training, &self.tally, self.settings.rank, true, progress),
            || self.all.entries.index(),
        );
        let maps = self.count_maps.insert(maps?.into());
        let chosen = maps.iter().map(|map| map.rank).fold(Settings::PLAIN_RANK, usize::max);
        match self.settings.rank {
            Settings::PLAIN_RANK => self.settings.rank = chosen,
            given => self.settings.auto_rank = given == chosen,
        }
        Ok(())
    }

    /// Whether a model of the paper's explains its training events no better than one rate for all their entries.
    /// Chance alone gives half a nat for each entity.
    pub fn is_flat(&self, model: &FittedModel, progress: &Progress) -> Result<bool> {
        let sizes = self.tally.sizes();
        let own = HeldOut::new(&self.training, 1, &sizes, Protocol::Standard);
        let Some(own) = own.filter(|_| self.settings.model != Model::Extended) else { return Ok(false) };
        let events = self.training.len() as f64;
        let flat = (events / (self.tally.entries.len() as f64 * self.training.observed_span())).ln() - 1.0;
        let by_chance = 0.5 * sizes.iter().sum::<usize>() as f64 / events;
        Ok(own.monitor(model, progress)?.is_none_or(|score| score - flat < by_chance.max(LEAST_GAIN_OVER_FLAT)))
    }

    pub fn objective(&self) -> Box<dyn Objective> {
        let events = self.training.clone();
        let rank = self.settings.rank;
        let seed = Seed::new(self.settings.seed);
        let start = if self.settings.protocol == Protocol::Paper { Start::Random } else { Start::FromCounts };
        match self.settings.model {
            Model::Extended => Box::new(
                Extended::new(events, &self.tally, rank, self.window, seed).starting_from(self.count_maps.clone()),
            ),
            Model::RfpHp => Box::new(Published::new(events, &self.tally, rank, Some(self.window), start, seed)),
            Model::GpPtf => Box::new(Published::new(events, &self.tally, rank, None, start, seed)),
            Model::CpPtf => Box::new(Cp::new(events, &self.tally, rank, None, start, seed)),
            Model::CptPtf => Box::new(Cp::new(events, &self.tally, rank, Some(TIME_STEPS), start, seed)),
        }
    }

    pub fn schedule(&self) -> Schedule {
        let (rule, epochs) = match self.settings.model {
            Model::Extended => (Rule::Adam { rate: 0.03, floor: FAINT_PULL * self.training.len() as f64 }, 25),
            _ => (Rule::AdaDelta, 100),
        };
        Schedule { rule, epochs: self.settings.epochs.unwrap_or(epochs) }
    }

    /// It does not where the events come as totals, or where more share one step than can be an event's parents.
    pub fn clock_shows_follow_ups(&self) -> bool {
        let are_totals = self.log.weight != 1.0 || self.log.event_count() >= 2 * self.log.rows.with_events();
        !are_totals && !self.window.is_finer_than_clock(&self.training)
    }

    /// What the user should know before believing the result.
    pub fn cautions(&self) -> Vec<Note> {
        // A log of times alone has one mode, and needs it.
        let lone = self.log.displayed_modes().filter(|(_, mode)| mode.labels.len() == 1 && self.log.modes.len() > 1);
        let mut notes: Vec<String> = lone
            .map(|(_, mode)| {
                format!(
                    "\"{}\" has only one entity, so it has no map or clusters. Leave it out of the modes.",
                    mode.name
                )
            })
            .collect();
        let model = self.settings.model;
        let weight = self.log.weight;
        if weight != 1.0 {
            let [events, total] = [self.log.event_count(), self.log.total_events()].map(text::count);
            notes.push(format!(
                "The model was fitted to a sample of {events} events, each of which stands for {} of the {total} that \
                 the table counts. Rates and timelines are scaled back; scores and the list of events are of the sample.",
                if weight > 1.0 { text::count(weight as usize) } else { text::number(weight) }
            ));
        }
        if matches!(model, Model::Extended | Model::RfpHp) && !self.clock_shows_follow_ups() {
            notes.push(format!(
                "So many events share each step of the clock ({}) that it cannot show which follow which. No share \
                 of follow-ups is given.",
                self.all.scale.duration(self.all.scale.resolution),
            ));
        }
        let held_out = self.all.len() - self.training.len();
        if held_out > 0 && self.held_out.is_none() {
            notes.push(
                "Every held-out event names an entity that training never saw, so there is no held-out score.".into(),
            );
        }
        if model == Model::Extended {
            return as_cautions(notes);
        }
        let filled =
            self.tally.entries.len() as f64 / self.tally.sizes().iter().map(|&size| size as f64).product::<f64>();
        if self.held_out.is_some() && self.settings.protocol == Protocol::Standard && filled < 0.9 {
            notes.push(format!(
                "The paper's models learn only from the {} of combinations that have events, and expect events in \
                 the empty ones too. The held-out score counts that against them; their timelines sum over the \
                 entries that they were trained on.",
                text::percent(filled),
            ));
        }
        let late = self.log.modes.iter().zip(self.tally.sizes()).map(|(mode, known)| mode.labels.len() - known).sum();
        if late > 0 {
            let late = text::counted(late, "entity");
            notes.push(format!("The maps lack {late} first seen among the held-out events. Hold out 0 to place all."));
        }
        as_cautions(notes)
    }
}

fn as_cautions(statements: Vec<String>) -> Vec<Note> {
    statements.into_iter().map(|statement| Note::new(NoteKind::Caution, statement)).collect()
}
