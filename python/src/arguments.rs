//! Python's arguments as the library's options.

use std::error::Error as _;
use std::ops::Bound as End;
use std::path::PathBuf;

use clap::error::ContextKind;
use clap::{Args, Command, FromArgMatches, ValueEnum};
use eventlens::{
    Dataset, Error, ErrorKind, Measure, Query, ReadOptions, Replace, Result, Settings, Source, Time, text,
};
use pyo3::prelude::*;

use crate::arrow_in::Stream;
use crate::log::Log;

pub fn invalid(problem: String) -> Error {
    Error::new(ErrorKind::InvalidSetting, problem)
}

/// Whatever goes where a path does.
#[derive(FromPyObject)]
pub enum Input {
    Log(Py<Log>),
    Path(PathBuf),
    /// With the name that messages give it.
    Table(Stream, String),
}

impl Input {
    pub fn source(self) -> Result<Source> {
        Ok(match self {
            Self::Log(log) => (&log.get().0).into(),
            Self::Path(path) => path.into(),
            Self::Table(stream, name) => stream.columns()?.named(name).into(),
        })
    }

    pub fn sources(inputs: Vec<Self>) -> Result<Vec<Source>> {
        inputs.into_iter().map(Self::source).collect()
    }
}

/// Options for reading, from the flags that they stand for. So both faces take the same values.
pub fn reading(flags: Vec<String>) -> Result<ReadOptions> {
    let matches = ReadOptions::augment_args(Command::new("read").no_binary_name(true)).try_get_matches_from(flags);
    matches.and_then(|matches| ReadOptions::from_arg_matches(&matches)).map_err(|wrong| {
        let part = |kind| wrong.get(kind).map(ToString::to_string).unwrap_or_default();
        let name =
            part(ContextKind::InvalidArg).split(' ').next().unwrap_or_default().trim_matches('-').replace('-', "_");
        let error = invalid(format!("`{name}=` cannot be {}.", text::quoted(&part(ContextKind::InvalidValue))));
        match (part(ContextKind::ValidValue), wrong.source()) {
            (choices, _) if !choices.is_empty() => error.with_remedy(format!("Choose one of: {choices}.")),
            (_, Some(cause)) => error.with_remedy(format!("{cause}.")),
            _ => error,
        }
    })
}

/// One of a few words.
pub fn choice<T: ValueEnum>(name: &str, written: &str) -> Result<T> {
    T::from_str(written, true).map_err(|_| {
        let choices: Vec<_> = T::value_variants().iter().filter_map(T::to_possible_value).collect();
        let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
        invalid(format!("`{name}=` cannot be {}.", text::quoted(written)))
            .with_remedy(format!("Choose one of: {}.", choices.join(", ")))
    })
}

/// A whole number that is not negative.
pub fn whole<T: TryFrom<i128>>(name: &str, number: i128) -> Result<T> {
    T::try_from(number).map_err(|_| invalid(format!("`{name}=` cannot be {number}.")).with_remedy("Give 0 or more."))
}

pub fn replace(force: bool) -> Replace {
    if force { Replace::Anything } else { Replace::Ours }
}

/// Which rows a question is about, and what it measures: `_arguments.Subject`.
#[derive(Clone, Default, FromPyObject)]
pub struct Subject {
    terms: Vec<String>,
    sum: Option<String>,
    mean: Option<String>,
    share: Option<String>,
    ratio: Option<(String, String)>,
}

impl Subject {
    pub fn measure(&self) -> Measure {
        let Self { sum, mean, share, ratio, .. } = self.clone();
        let given = [sum.map(Measure::Sum), mean.map(Measure::Mean), share.map(Measure::Share)];
        given
            .into_iter()
            .flatten()
            .chain(ratio.map(|(over, under)| Measure::Ratio(over, under)))
            .next()
            .unwrap_or_default()
    }

    pub fn of<'a, Asked>(&self, all: Query<'a, Asked>) -> Result<Query<'a, Asked>> {
        all.measure(self.measure()).matching(&self.terms)
    }
}

/// A start, and an end that is left out.
#[derive(FromPyObject)]
pub struct Period(Option<String>, Option<String>);

impl Period {
    pub fn within(&self, dataset: &Dataset) -> Result<(End<Time>, End<Time>)> {
        let [start, end] =
            [&self.0, &self.1].map(|end| end.as_deref().map(|written| dataset.time(written)).transpose());
        match (start?, end?) {
            (Some(start), Some(end)) if end <= start => {
                Err(invalid(format!("There is no time from {start} to {end}.")).with_remedy("Give a later `end=`."))
            }
            (start, end) => {
                Ok((start.map_or(End::Unbounded, End::Included), end.map_or(End::Unbounded, End::Excluded)))
            }
        }
    }
}

/// The end of a time as it is written.
pub fn until(dataset: &Dataset, written: Option<String>) -> Result<Option<Time>> {
    written.map(|written| dataset.end_of(&written)).transpose()
}

/// The settings that `fit` and `compare` share: `_arguments.Training`. `None` leaves the default.
#[derive(FromPyObject)]
pub struct Training {
    seed: i128,
    epochs: Option<i128>,
    holdout: Option<String>,
    window: Option<String>,
    max_parents: Option<i128>,
    protocol: Option<String>,
}

impl Training {
    pub fn settings(self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.seed = whole("seed", self.seed)?;
        settings.epochs = self.epochs.map(|epochs| whole("epochs", epochs)).transpose()?;
        settings.holdout = self.holdout.map_or(Ok(settings.holdout), |holdout| holdout.parse())?;
        settings.window = self.window.map(|window| text::parse_duration(&window).map_err(invalid)).transpose()?;
        settings.max_parents = self.max_parents.map(|most| whole("max_parents", most)).transpose()?;
        settings.protocol = self.protocol.map_or(Ok(settings.protocol), |protocol| choice("protocol", &protocol))?;
        Ok(settings)
    }
}
