//! The library's public face: a log with its fitted model and clusters, the questions that it answers, and its exports.

mod as_source;
mod changes;
mod check;
mod clustering;
mod context;
mod dataset;
mod entity_set;
mod events;
pub mod explore;
mod export;
mod file;
mod file_names;
mod labels;
mod newer;
mod picture;
mod query;
mod rates;
mod report;
mod result_tables;
mod rows;
mod simulate;
mod summary;
mod table;
mod tables;
mod timeline;
mod update;
mod why;
mod wording;

use std::ops::Range;
use std::sync::Arc;

pub use dataset::Dataset;
pub use events::{Event, Events};
pub(crate) use file_names::FileNames;
pub use picture::Picture;
pub use query::Query;
pub use rates::{Rate, Rates};
pub use rows::Format;
pub use simulate::simulate;
pub use summary::{ClusterSummary, EntitySummary, FollowUpSummary, ModeSummary, Summary};
pub use table::{Cells, Table};
pub use timeline::{Timeline, TimelinePoint};
pub use update::Update;

use crate::analysis::clusters::Clusters;
use crate::error::Result;
use crate::events::{EventLog, Time};
use crate::import::{ReadOptions, Report, Source};
use crate::model::Factors;
use crate::progress::Progress;
use crate::store::disk::Origin;
use crate::train::{Fit, Settings, Training};

/// An event log, the model fitted to it, and the clusters of its entities.
#[derive(Debug, Clone)]
pub struct Project {
    pub(crate) fit: Arc<Fit>,
    pub(crate) report: Report,
    pub(crate) options: ReadOptions,
    pub(crate) origin: Origin,
    /// How many fits the maps are the mean of.
    pub(crate) restarts: usize,
    pub(crate) maps: Vec<Arc<Factors>>,
    /// `None` for a mode with too few entities, or with no factors.
    pub(crate) clusters: Vec<Option<Clusters>>,
    pictures: clustering::Pictures,
    appearance: explore::Appearance,
}

impl Project {
    /// Reads an event log, fits a model to it and clusters each mode.
    ///
    /// A [`Dataset`] does the same in two steps, each of which can be watched and cancelled.
    pub fn fit(source: impl Into<Source>, options: &ReadOptions, settings: &Settings) -> Result<Self> {
        let progress = Progress::new();
        Dataset::read(source, options, &progress)?.fit(settings, &progress)
    }

    /// Fits a model to a log that is in memory, and clusters each mode.
    pub fn fit_log(log: EventLog, settings: &Settings) -> Result<Self> {
        Dataset::from(log).fit(settings, &Progress::new())
    }

    /// Clusters a fit of a dataset, after refitting it as often as its settings ask.
    pub(crate) fn new(fit: Fit, dataset: &Dataset, progress: &Progress) -> Result<Self> {
        let restarts = fit.settings.restarts;
        let unclustered = Self {
            fit: Arc::new(fit),
            report: dataset.report.clone(),
            options: dataset.options.clone(),
            origin: dataset.origin.clone(),
            restarts,
            maps: Vec::new(),
            clusters: Vec::new(),
            pictures: Default::default(),
            appearance: Default::default(),
        };
        unclustered.with_restarts(restarts, progress)
    }

    /// Goes on training this model with its own settings. Clusters keep their names, and change only on evidence.
    pub fn train_further(&self, progress: &Progress) -> Result<Self> {
        progress.track(|progress| {
            let first = progress.part(0, self.fit.settings.restarts);
            self.trained_further(Training::resume(&self.fit, &first)?.complete(&first)?, progress)
        })
    }

    /// This project with the fit that further training gave. If that was stopped and gave this one back, nothing changes.
    pub(crate) fn trained_further(&self, fit: Fit, progress: &Progress) -> Result<Self> {
        if Arc::ptr_eq(&fit.model.factors, &self.fit.model.factors) {
            return Ok(self.clone());
        }
        self.with_fit(fit, self.fit.settings.restarts, progress)
    }

    /// Whether training was [stopped](Progress::stop), so that there are maps and clusters but no score yet.
    pub fn is_sketch(&self) -> bool {
        self.fit.is_sketch
    }

    /// A [sketch](Self::is_sketch) with its held-out score, its timelines and its share of follow-ups, and with no more
    /// training than it takes to place every label. Any other project comes back as it is.
    pub fn with_score(&self, progress: &Progress) -> Result<Self> {
        if !self.is_sketch() {
            return Ok(self.clone());
        }
        progress.track(|progress| self.with_fit(Training::score(&self.fit, progress)?, 1, progress))
    }

    /// The events, to fit again with other settings.
    pub fn dataset(&self) -> Dataset {
        Dataset {
            log: self.fit.log.clone(),
            report: self.report.clone(),
            options: self.options.clone(),
            origin: self.origin.clone(),
        }
    }

    /// The settings that the model was fitted with.
    pub fn settings(&self) -> &Settings {
        &self.fit.settings
    }

    /// The names of the modes, in the order in which they were chosen.
    pub fn modes(&self) -> Vec<&str> {
        self.fit.log.displayed_modes().map(|(_, mode)| mode.name.as_str()).collect()
    }

    /// From the first event to the end of the last one's step of the clock.
    pub fn period(&self) -> Range<Time> {
        self.dataset().period()
    }

    /// The names of the columns that were carried along with the events.
    pub fn kept_columns(&self) -> Vec<&str> {
        self.fit.log.kept.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// Reads a time of this log, such as `2024-03-02T16:00`, `2 March 2024` or one as its file writes them.
    /// A date is its midnight. Where the log has no dates, it is a number or a duration.
    pub fn time(&self, written: &str) -> Result<Time> {
        self.dataset().time(written)
    }

    /// The call of `eventlens fit` that makes this project again from its file, quoted for this system's shell.
    pub fn command_line(&self) -> String {
        self.command_line_naming(str::to_owned)
    }

    /// The same with each path as `name` gives it.
    fn command_line_naming(&self, name: impl Fn(&str) -> String) -> String {
        let settings = Settings { restarts: self.restarts, ..self.fit.settings.clone() };
        let Report { file, arguments, .. } = &self.report;
        let files = if arguments.is_empty() { std::slice::from_ref(file) } else { arguments };
        let options = ReadOptions {
            holidays: self.options.holidays.as_deref().map(&name),
            series: self.options.series.iter().map(|file| name(&file.to_string_lossy()).into()).collect(),
            ..self.options.clone()
        };
        let words = ["eventlens", "fit"]
            .map(String::from)
            .into_iter()
            .chain(files.iter().map(|file| name(file)))
            .chain(options.to_args())
            .chain(settings.to_args());
        crate::shell::command_line(words)
    }

    fn mode_index(&self, name: &str) -> Result<usize> {
        self.fit.log.mode_named(name)
    }
}

/// What `eventlens fit` and `eventlens show` print.
impl std::fmt::Display for Project {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.text())
    }
}
