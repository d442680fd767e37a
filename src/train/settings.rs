//! What the user chooses about a fit.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::events::EventLog;
use crate::message::{Setting, phrase};
use crate::model::Protocol;
use crate::text;

const MIN_EVENTS: usize = 30;
const MIN_TRAINING_EVENTS: usize = 20;

/// The models that can be fitted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Model {
    /// RFP-HP with trend, rhythm, three time scales of follow-ups and uncertain factors.
    #[default]
    Extended,
    /// The paper's model, as published.
    RfpHp,
    /// The paper's baseline with Gaussian process rates and no follow-ups.
    GpPtf,
    /// The paper's baseline with multilinear log rates.
    CpPtf,
    /// CP-PTF with a factor for each step of time.
    CptPtf,
}

impl Model {
    /// Every model, ours first.
    pub const ALL: [Self; 5] = [Self::Extended, Self::RfpHp, Self::GpPtf, Self::CpPtf, Self::CptPtf];

    /// Its name in a table: `Extended`, `RFP-HP`.
    pub fn title(self) -> String {
        if self == Self::Extended { "Extended".into() } else { text::spelling(self).to_uppercase() }
    }

    /// What it is, in a line.
    pub fn description(self) -> String {
        self.to_possible_value().and_then(|value| value.get_help().map(ToString::to_string)).unwrap_or_default()
    }
}

/// How many of the last events are kept from training, to score the model on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Holdout {
    /// A share of the events, from 0 up to but not including 1.
    Share(f64),
    /// A number of events.
    Count(usize),
}

impl FromStr for Holdout {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let share = written.trim().parse().ok().filter(|share| (0.0..1.0).contains(share));
        (written.trim().parse().ok().map(Self::Count).or(share.map(Self::Share))).ok_or_else(|| {
            Error::of(ErrorKind::InvalidSetting, format!("\"{written}\" is no hold-out."))
                .with_remedy("Give a share such as 0.2, a count such as 10000, or 0.")
        })
    }
}

impl fmt::Display for Holdout {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Share(share) => share.fmt(out),
            Self::Count(count) => count.fmt(out),
        }
    }
}

/// How to fit a model. The defaults suit nearly every log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The model to fit.
    pub model: Model,
    /// The dimensions of each entity's factor. Only the extended model has a rank 0.
    pub rank: usize,
    /// Whether the data choose the extended model's rank, as long as `rank` is left at 2. A fitted project's `rank` is
    /// then the one chosen. Turn this off for exactly two dimensions.
    pub auto_rank: bool,
    /// The same seed gives the same result, at any number of threads.
    pub seed: u64,
    /// How long to train: by default the extended model until it has converged, and the others for 100 epochs.
    pub epochs: Option<usize>,
    /// The events to score on.
    pub holdout: Holdout,
    /// The longest delay of a follow-up, in seconds or in the log's own unit.
    pub window: Option<f64>,
    /// How many earlier events can be an event's parent: by default 64, or 300 in RFP-HP.
    pub max_parents: Option<usize>,
    /// The rules of the held-out score.
    pub protocol: Protocol,
    /// How many fits, each with its own seed, are averaged into the maps and clusters.
    pub restarts: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: Model::default(),
            rank: Self::PLAIN_RANK,
            auto_rank: true,
            seed: 0,
            epochs: None,
            holdout: Holdout::Share(0.2),
            window: None,
            max_parents: None,
            protocol: Protocol::default(),
            restarts: 1,
        }
    }
}

impl Settings {
    pub(crate) const MAX_RANK: usize = 16;
    /// That of a plain scatterplot, and the least that the data choose.
    pub(super) const PLAIN_RANK: usize = 2;

    /// The paper's models have no way to leave a dimension unused, so they keep to `rank`.
    pub fn chooses_rank(&self) -> bool {
        self.auto_rank && self.model == Model::Extended
    }

    /// Refuses what cannot be fitted, before anything is allocated for it.
    pub(crate) fn check(&self, log: &EventLog) -> Result<()> {
        let lowest_rank = usize::from(self.model != Model::Extended);
        let counts = [
            ("rank", Setting::Rank, Some(self.rank), lowest_rank..=Self::MAX_RANK),
            ("number of epochs", Setting::Epochs, self.epochs, 1..=100_000),
            ("number of parents", Setting::MaxParents, self.max_parents, 1..=10_000),
            ("number of restarts", Setting::Restarts, Some(self.restarts), 1..=100),
        ];
        for (name, setting, value, range) in counts {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                let model = self.model.title();
                let low = range.start();
                let high = text::count(*range.end());
                let bounds = format!(" must be from {low} to {high} for {model}, not {value}.");
                return Err(Error::of(ErrorKind::InvalidSetting, phrase!["The ", name, setting.aside(), bounds]));
            }
        }
        let events = log.event_count();
        let trained = super::Boundary::of(log, self).events;
        let invalid = |problem| Error::of(ErrorKind::InvalidSetting, problem);
        let too_few = |problem| Error::of(ErrorKind::TooFewEvents, problem);
        let hold_out_less = phrase!["Hold out less", Setting::Holdout.aside(), "."];
        let refusal = if self.window.is_some_and(|window| !(1e-12..1e20).contains(&window)) {
            invalid(phrase!["The window", Setting::Window.aside(), " must be a length above 0, such as 1h."])
        } else if matches!(self.holdout, Holdout::Share(share) if !(0.0..1.0).contains(&share)) {
            invalid(phrase!["The held-out share", Setting::Holdout.aside(), " must be at least 0 and below 1."])
        } else if events < MIN_EVENTS {
            too_few(format!("The log has only {}, too few to fit a model.", text::counted(events, "event")))
                .with_remedy(format!("It takes {MIN_EVENTS}, and hundreds for a useful map."))
        } else if log.start() == log.end() {
            too_few(format!("All events have the same time, {}, so there are no rates to fit.", log.moment(0)))
                .with_remedy("Choose another time column.")
        } else if log.resolution > 2.0 * (log.end() - log.start()) {
            let span = log.clock.duration(log.end() - log.start());
            let longer = format!(" is far longer than the log, which spans {span}.");
            invalid(phrase!["The clock's step", Setting::Resolution.aside(), longer]).with_remedy("Give a finer one.")
        } else if trained < MIN_TRAINING_EVENTS {
            let events = text::counted(events, "event");
            too_few(format!(
                "Holding out {} of {events} leaves fewer than {MIN_TRAINING_EVENTS} to train on.",
                self.holdout
            ))
            .with_remedy(hold_out_less)
        } else if log.start() == log.times[trained - 1] {
            too_few(format!("All training events have the same time, {}.", log.moment(0))).with_remedy(hold_out_less)
        } else {
            return Ok(());
        };
        Err(refusal)
    }

    /// The flags that ask for these settings.
    pub(crate) fn to_args(&self) -> Vec<String> {
        let is_rank_given = |settings: &Self| match settings.model {
            Model::Extended => !settings.auto_rank,
            _ => settings.rank != Self::PLAIN_RANK,
        };
        let values = |settings: &Self| {
            [
                ("--model", Some(text::spelling(settings.model))),
                ("--rank", is_rank_given(settings).then(|| settings.rank.to_string())),
                ("--seed", Some(settings.seed.to_string())),
                ("--epochs", settings.epochs.map(|epochs| epochs.to_string())),
                ("--holdout", Some(settings.holdout.to_string())),
                ("--window", settings.window.map(|window| window.to_string())),
                ("--max-parents", settings.max_parents.map(|parents| parents.to_string())),
                ("--protocol", Some(text::spelling(settings.protocol))),
                ("--restarts", Some(settings.restarts.to_string())),
            ]
        };
        let changed = values(self).into_iter().zip(values(&Self::default())).filter(|(ours, default)| ours != default);
        changed.filter_map(|((flag, value), _)| Some([flag.into(), value?])).flatten().collect()
    }
}
