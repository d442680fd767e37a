//! A model that can be watched as it learns, and what there is to ask of it afterwards.

use std::sync::Arc;

use super::Atlas;
use crate::analysis::checks::Checks;
use crate::analysis::compare::{self, Compared, Comparison};
use crate::analysis::follow_ups::FollowUps;
use crate::analysis::map::Map;
use crate::error::Result;
use crate::figure::{self, Figure};
use crate::note::Note;
use crate::progress::Progress;
use crate::project::{Dataset, Project};
use crate::train::{Curves, Model, Settings, Training};

/// While a model trains, only this many of the busiest labels are drawn, since they all move.
const MOST_MOVING: usize = 20_000;

/// A fit in progress, which its caller steps. Run to its end, it gives what [`Dataset::fit`] does.
pub struct Fitting {
    training: Training,
    dataset: Dataset,
    /// The project that is trained further, if any.
    earlier: Option<Project>,
    /// The last pictures, by the log's own order of modes.
    atlases: Vec<Atlas>,
}

fn figures(curves: &Curves) -> Vec<Figure> {
    let elbo = (!curves.elbo.is_empty()).then(|| figure::elbo(curves));
    elbo.into_iter().chain((!curves.held_out.is_empty()).then(|| figure::held_out(curves))).collect()
}

impl Dataset {
    /// Refuses settings with which this log cannot be fitted.
    pub fn check_settings(&self, settings: &Settings) -> Result<()> {
        settings.check(&self.log)
    }

    /// Prepares a fit, and takes no step yet.
    pub fn start_fit(&self, settings: &Settings, progress: &Progress) -> Result<Fitting> {
        let training = Training::new(self.log.clone(), settings, progress)?;
        Ok(Fitting { training, dataset: self.clone(), earlier: None, atlases: Vec::new() })
    }

    /// [`Dataset::compare`] for every model, which hands over each result as it comes.
    pub fn compare_each(
        &self,
        settings: &Settings,
        ranks: &[usize],
        progress: &Progress,
        on_result: impl FnMut(&Compared),
    ) -> Result<Comparison> {
        compare::compare(self.log.clone(), settings, &Model::ALL, ranks, progress, on_result)
    }
}

impl Fitting {
    /// Takes a few steps, and says whether there are more. A call that was cancelled can be made again.
    pub fn advance(&mut self, progress: &Progress) -> Result<bool> {
        self.training.advance(progress)
    }

    /// The share of the steps that are done.
    pub fn fraction(&self) -> f64 {
        self.training.fraction()
    }

    /// The ELBO and the held-out score so far, once they have points.
    pub fn curves(&self) -> Vec<Figure> {
        figures(self.training.curves())
    }

    /// Each mode's map as it stands, turned to lie as it did at the last call.
    pub fn atlases(&mut self) -> Vec<Atlas> {
        let log = &self.dataset.log;
        let atlas = |(mode, factors): (usize, _)| {
            let earlier: Option<&Atlas> = self.atlases.get(mode);
            let map = Arc::new(Map::new(Arc::new(factors), &log.modes[mode].counts, earlier.map(|atlas| &*atlas.map)));
            earlier.cloned().unwrap_or_else(|| Atlas::plain(log, mode, map.clone())).moved(map, MOST_MOVING)
        };
        self.atlases = self.training.factors().into_iter().enumerate().map(atlas).collect();
        self.atlases.clone()
    }

    /// Keeps the best model so far, and clusters it. It may be called before the last step.
    /// Further training that is [stopped](Progress::stop) gives back the project that it started from.
    pub fn finish(self, progress: &Progress) -> Result<Project> {
        let fit = self.training.finish(progress)?;
        match self.earlier {
            Some(earlier) => earlier.trained_further(fit, progress),
            None => Project::new(fit, &self.dataset, progress),
        }
    }
}

impl Project {
    /// Prepares to go on training this model with its own settings.
    pub fn start_further(&self, progress: &Progress) -> Result<Fitting> {
        Ok(Fitting {
            training: Training::resume(&self.fit, progress)?,
            dataset: self.dataset(),
            earlier: Some(self.clone()),
            atlases: Vec::new(),
        })
    }

    /// Takes over an earlier project's names and colours, mode by mode. A mode with names keeps its number of clusters,
    /// so that they do not run together.
    pub fn succeed(&mut self, earlier: &Project) {
        for grouping in earlier.modes().into_iter().filter_map(|mode| earlier.grouping(mode)) {
            if grouping.groups.iter().any(|group| group.is_named) {
                // The mode may be gone, or too small for so many.
                _ = self.set_cluster_count(&grouping.mode, grouping.groups.len());
            }
        }
        self.inherit_names(earlier);
    }

    /// How many fits the maps are the mean of.
    pub fn restarts(&self) -> usize {
        self.restarts
    }

    /// The ELBO and, if events were held out, their score, epoch by epoch.
    pub fn curves(&self) -> Vec<Figure> {
        figures(&self.fit.curves)
    }

    /// The held-out scores in words.
    pub fn verdict(&self) -> String {
        self.fit.verdict()
    }

    /// The remarks on how training went.
    pub fn training_notes(&self) -> &[Note] {
        &self.fit.notes
    }

    /// The part of [`Project::findings`] on what tends to follow what.
    pub fn follow_ups(&self, progress: &Progress) -> Result<FollowUps> {
        FollowUps::new(&self.fit, progress)
    }

    /// The part of [`Project::findings`] on whether the model fits.
    pub fn checks(&self, progress: &Progress) -> Result<Checks> {
        Checks::new(&self.fit, progress)
    }
}
