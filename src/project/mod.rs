//! A log with its fitted model and clusters: what the user keeps and shares.

mod export;
mod file;
mod questions;
mod report;
mod summary;
mod tables;

use std::path::Path;
use std::sync::Arc;

pub(crate) use file::{check_writable, is_project, write_atomically};
pub use summary::{EntitySummary, FollowUpSummary, ModeSummary, Summary};
pub(crate) use tables::{Table, safe_cell};

use crate::analysis::clusters::Clusters;
use crate::analysis::stability::average_aligned;
use crate::error::{Error, Result};
use crate::events::Selection;
use crate::import::{self, Import, ReadOptions, Report, Source};
use crate::math::random::Seed;
use crate::model::Factors;
use crate::progress::Progress;
use crate::train::{self, Fit, Settings};

/// An event log, the model fitted to it, and the clusters of its entities.
#[derive(Debug, Clone)]
pub struct Project {
    pub(crate) fit: Arc<Fit>,
    pub(crate) report: Report,
    pub(crate) options: ReadOptions,
    /// How many fits the maps are the mean of.
    pub(crate) restarts: usize,
    pub(crate) maps: Vec<Arc<Factors>>,
    /// `None` for a mode with too few entities, or with no factors.
    pub(crate) clusters: Vec<Option<Clusters>>,
}

impl Project {
    /// Reads an event log, fits a model to it and clusters each mode.
    pub fn fit(path: impl AsRef<Path>, options: &ReadOptions, settings: &Settings) -> Result<Self> {
        let progress = Progress::default();
        Self::train(import::read(&Source::Path(path.as_ref().into()), options, &progress)?, settings, &progress)
    }

    pub(crate) fn train(import: Import, settings: &Settings, progress: &Progress) -> Result<Self> {
        let Import { log, report, options } = import;
        let fit = train::fit(Arc::new(log), settings, &progress.part(0, settings.restarts));
        Self::new(fit.map_err(|error| error.in_file(&report.file))?, report, options, progress)
    }

    /// Clusters a fit, after refitting it as often as its settings ask.
    pub(crate) fn new(fit: Fit, report: Report, options: ReadOptions, progress: &Progress) -> Result<Self> {
        let restarts = fit.settings.restarts;
        let bare = Self { fit: Arc::new(fit), report, options, restarts, maps: Vec::new(), clusters: Vec::new() };
        bare.steadied(restarts, progress)
    }

    /// The project with the mean maps of `restarts` fits, and clusters marked by how well they come
    /// back in each. A cluster keeps the user's name if its busiest member had one.
    pub(crate) fn steadied(&self, restarts: usize, progress: &Progress) -> Result<Self> {
        let (log, settings) = (&self.fit.log, &self.fit.settings);
        let mut fits = vec![self.fit.intensity.factors.clone()];
        for restart in 1..restarts {
            let seed = rand::RngExt::random(&mut Seed::new(settings.seed).of("restart").at(restart).rng());
            let refit =
                train::fit(log.clone(), &Settings { seed, ..settings.clone() }, &progress.part(restart, restarts))?;
            fits.push(refit.outcome.intensity.factors);
        }
        let mut project = Self { restarts, maps: Vec::new(), clusters: Vec::new(), ..self.clone() };
        for (index, mode) in log.modes.iter().enumerate() {
            let cluster = |map: &Factors| Clusters::new(Arc::new(map.clone()), &mode.counts, progress);
            let same_entities = |map: &&Factors| map.entities == fits[0][index].entities;
            let maps: Vec<&Factors> = fits.iter().map(|fit| &fit[index]).filter(same_entities).collect();
            let map = if let [only] = maps[..] { only.clone() } else { average_aligned(&maps, &mode.counts) };
            let mut clusters = cluster(&map)?;
            if let Some(clusters) = clusters.as_mut().filter(|_| maps.len() > 1) {
                let refits = maps.iter().filter_map(|map| cluster(map).transpose());
                clusters.compare_with(refits.map(|refit| Ok(refit?.of_entity.into())).collect::<Result<_>>()?);
            }
            if let Some((clusters, Some(before))) = clusters.as_mut().zip(self.clusters.get(index)) {
                for (name, busiest) in
                    before.groups.iter().rev().filter_map(|old| Some((old.name.clone()?, old.members[0])))
                {
                    clusters.rename(clusters.of_entity[busiest as usize].into(), name);
                }
            }
            project.maps.push(Arc::new(map));
            project.clusters.push(clusters);
        }
        Ok(project)
    }

    /// The call of `eventlens fit` that makes this project again.
    pub(crate) fn command_line(&self) -> String {
        let settings = Settings { restarts: self.restarts, ..self.fit.settings.clone() };
        let head = ["eventlens".to_owned(), "fit".to_owned(), self.report.file.clone()];
        let words = head.into_iter().chain(self.options.to_args()).chain(settings.to_args());
        let quoted = words.map(|word| shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into));
        quoted.collect::<Vec<_>>().join(" ")
    }

    /// The entries named by `MODE=LABEL` terms. Terms for one mode add up, and a mode left out is summed over.
    pub(crate) fn selection(&self, terms: &[impl AsRef<str>]) -> Result<Selection> {
        let modes = &self.fit.log.modes;
        let mut chosen = vec![Vec::new(); modes.len()];
        for term in terms.iter().map(AsRef::as_ref) {
            let splits = term.match_indices('=').map(|(at, _)| (&term[..at], &term[at + 1..]));
            let named = |name: &str| position(modes.iter().map(|mode| &mode.name), name);
            let Some((mode, label)) = splits.into_iter().find_map(|(name, label)| Some((named(name)?, label))) else {
                let names: Vec<&str> = self.fit.log.displayed_modes().map(|(_, mode)| mode.name.as_str()).collect();
                return Err(Error::new(format!(
                    "\"{term}\" names no mode. Write MODE=LABEL, with one of: {}.",
                    names.join(", ")
                )));
            };
            let name = &modes[mode].name;
            let entity = position(modes[mode].labels.iter(), label).ok_or_else(|| {
                Error::new(format!(
                    "\"{name}\" has no label \"{label}\". `eventlens show PROJECT --json` lists them all."
                ))
            })?;
            if entity >= self.maps[mode].entities {
                return Err(Error::new(format!(
                    "\"{label}\" first appears among the held-out events, so this model does not know it. Fit with --holdout 0."
                )));
            }
            chosen[mode].push(entity as u32);
        }
        let named = chosen.iter().enumerate().filter(|(_, entities)| !entities.is_empty());
        Ok(named.fold(Selection::all(modes.len()), |selection, (mode, entities)| selection.with(mode, entities)))
    }
}

/// Where `wanted` is among `names`: as spelled or, failing that, in any letter case.
fn position<'a>(mut names: impl Iterator<Item = &'a String> + Clone, wanted: &str) -> Option<usize> {
    let folded = wanted.trim().to_lowercase();
    names.clone().position(|name| name == wanted).or_else(|| names.position(|name| name.to_lowercase() == folded))
}
