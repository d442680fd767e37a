//! An open log, and the window's state about it.
//!
//! The events, the model and the [`Results`] worked out from them never change: an [`Edit`] puts others in their place.
//! The [`Focus`] is small, and changes only through an edit too. So undoing is putting the earlier ones back.

mod edit;
mod focus;
mod history;
mod selected;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::Context;
use eventlens::explore::{Atlas, Explorer, Grouping, Pick};
use eventlens::{Error, Project, Result, Settings, Source};

pub(crate) use self::edit::{Edit, STABILITY_FITS};
pub(crate) use self::focus::{Focus, Tab};
use self::history::History;
pub(crate) use self::selected::Chosen;
use super::data::{Data, Mode};
use super::job::{Cached, Job, Same};
use super::questions::{AtlasOf, ExplorerOf};
use super::results::Results;
use super::training::{Outcome, Run, Start, Trained};
use crate::samples::Planted;

pub(crate) const MAX_PINS: usize = 4;

/// The events, the mode, and the pick in it.
type PickInMode = (Same<Data>, usize, Option<Pick>);

pub(crate) struct Session {
    ctx: Context,
    pub data: Arc<Data>,
    /// Where the events came from, unless that was a project.
    pub source: Option<Source>,
    /// The true clusters of a made-up log.
    pub planted: Option<Planted>,
    /// For the next fit.
    pub settings: Settings,
    pub run: Option<Run>,
    pub stability_test: Option<Job<Outcome>>,
    /// Scores the model that a stopped run left, and gives the state that it started from too.
    scoring: Option<Job<(Arc<Trained>, Arc<Trained>)>>,
    /// The sketch whose scoring failed, which is not tried again.
    unscored: Option<Same<Project>>,
    /// Why the last run or test of stability failed.
    pub failure: Option<Error>,
    /// The project's file, and what it holds.
    pub saved: Option<(PathBuf, Arc<Project>)>,
    /// Whether something else has written to that file since.
    pub has_changed_on_disk: bool,
    /// Whether it was opened from the file that keeps unsaved work.
    pub is_rescued: bool,
    trained: Option<Arc<Trained>>,
    /// The model from before the columns were changed, whose names the next one inherits.
    predecessor: Option<Arc<Project>>,
    pub results: Results,
    pub focus: Focus,
    chosen: RefCell<Cached<PickInMode, Arc<Chosen>>>,
    history: History,
}

impl Session {
    pub fn new(ctx: &Context, data: Arc<Data>, source: Option<Source>, settings: Settings) -> Self {
        Self {
            ctx: ctx.clone(),
            focus: Focus::new(&data),
            data,
            source,
            planted: None,
            settings,
            run: None,
            stability_test: None,
            scoring: None,
            unscored: None,
            failure: None,
            saved: None,
            has_changed_on_disk: false,
            is_rescued: false,
            trained: None,
            predecessor: None,
            results: Results::new(ctx),
            chosen: RefCell::default(),
            history: History::default(),
        }
    }

    /// On a project that was read from a file, as it was shown when it was saved.
    pub fn of_project(ctx: &Context, path: PathBuf, data: Arc<Data>, trained: Arc<Trained>) -> Self {
        let mut settings = trained.project.settings().clone();
        if settings.chooses_rank() {
            // The rank that was chosen would count as given in the next fit.
            settings.rank = Settings::default().rank;
        }
        let mut session = Self::new(ctx, data, None, settings);
        session.focus.restore(trained.project.view(), &session.data);
        session.saved = Some((path, trained.project.clone()));
        session.trained = Some(trained);
        session
    }

    pub fn mode(&self) -> &Mode {
        &self.data.modes[self.focus.mode]
    }

    pub fn labels(&self) -> &[String] {
        self.data.labels(self.focus.mode)
    }

    /// The rows with the chosen measure, once they are prepared.
    pub fn explorer(&self) -> Option<Result<Same<Explorer>>> {
        let question = ExplorerOf { data: Same::of(&self.data), measure: self.focus.measure.clone() };
        Some(self.results.get(&question)?.map(Same))
    }

    /// The finished model. There is none to explore while another is trained.
    pub fn trained(&self) -> Option<&Arc<Trained>> {
        self.trained.as_ref().filter(|_| self.run.is_none())
    }

    /// The same as the key of a question that names and k do not bear on.
    pub fn fit(&self) -> Option<Same<Project>> {
        self.trained().map(|trained| Same::of(&trained.fit))
    }

    pub fn project(&self) -> Option<&Arc<Project>> {
        self.trained().map(|trained| &trained.project)
    }

    /// The model that a run under way will replace, or else the present one.
    pub fn last_project(&self) -> Option<&Arc<Project>> {
        self.trained.as_ref().map(|trained| &trained.project)
    }

    /// The newer files that are being checked, which no output may replace.
    pub fn checked_files(&self) -> Vec<PathBuf> {
        self.focus.newer.as_ref().map_or_else(Vec::new, |files| files.0.to_vec())
    }

    pub fn look_at_disk(&mut self) {
        self.has_changed_on_disk =
            self.saved.as_ref().is_some_and(|(path, _)| self.data.dataset.has_changed_on_disk(path));
    }

    pub fn has_unsaved_project(&self) -> bool {
        let is_saved = |project| self.saved.as_ref().is_some_and(|(_, saved)| Arc::ptr_eq(saved, project));
        self.last_project().is_some_and(|project| !is_saved(project))
    }

    /// Whether the model from before a change of columns is unsaved, and would be lost with the steps of undo.
    pub fn has_unsaved_predecessor(&self) -> bool {
        self.trained.is_none() && self.predecessor.is_some()
    }

    /// The clusters of the mode that is shown.
    pub fn grouping(&self) -> Option<&Grouping> {
        self.trained()?.groupings[self.focus.mode].as_ref()
    }

    /// The shown mode's map as it moves in training, or as the user chose to see it.
    pub fn atlas(&self) -> Option<Result<Arc<Atlas>>> {
        if let Some(run) = &self.run {
            return run.live.atlases.iter().find(|atlas| atlas.mode() == self.mode().name).cloned().map(Ok);
        }
        self.results.get(&AtlasOf {
            project: Same::of(self.project()?),
            mode: self.mode().name.clone(),
            look: self.focus.look,
        })
    }

    pub fn shown_times(&self) -> [f64; 2] {
        self.focus.times.unwrap_or(self.data.period)
    }

    pub fn train(&mut self, start: Start) {
        // Training has the stage, unless it only follows from a change to the events.
        if matches!(start, Start::Afresh(_) | Start::Further(_)) {
            self.step(|session| session.focus.tab = Tab::Map);
        }
        (self.stability_test, self.scoring, self.failure) = (None, None, None);
        let earlier = self.last_project().or(self.predecessor.as_ref()).cloned();
        self.run = Some(Run::start(&self.ctx, self.data.clone(), start, earlier));
    }

    /// Takes in what the workers have done.
    pub fn poll(&mut self) {
        let ended = self.run.as_mut().and_then(Run::poll).inspect(|_| self.run = None);
        match ended.or_else(|| Job::finish(&mut self.stability_test)) {
            Some(Ok(outcome)) => self.adopt(outcome),
            Some(Err(error)) => self.failure = Some(error),
            None => {}
        }
        self.score_sketch();
        self.note_gradual_change();
    }

    pub fn is_scoring(&self) -> bool {
        self.scoring.is_some()
    }

    /// Puts a scored model in the place of a sketch, as no step of its own, so that the user's work goes on.
    fn score_sketch(&mut self) {
        match Job::finish(&mut self.scoring) {
            Some(Ok((sketch, scored))) => self.replace_sketch(&sketch, &scored),
            Some(Err(error)) => (self.unscored, self.failure) = (self.fit(), Some(error)),
            None => {}
        }
        let is_due = self.scoring.is_none() && self.unscored != self.fit();
        if let Some(sketch) = self.trained().filter(|trained| is_due && trained.project.is_sketch()).cloned() {
            self.scoring = Some(Job::spawn(&self.ctx, move |progress| {
                let scored = Trained::new(sketch.project.with_score(progress)?, progress)?;
                Ok((sketch, scored))
            }));
        }
    }

    /// Shows the same file as it was read in another way. Undoing brings the model back.
    pub fn reread(&mut self, data: Arc<Data>) {
        (self.run, self.stability_test) = (None, None);
        self.predecessor = self.last_project().cloned().or(self.predecessor.take());
        self.saved = None;
        self.step_to_model(|session| {
            session.focus = Focus::new(&data);
            (session.data, session.trained) = (data, None);
        });
    }

    fn adopt(&mut self, (data, trained): Outcome) {
        let change = |session: &mut Self| {
            session.focus.leave_model();
            if !Arc::ptr_eq(&session.data, &data) {
                session.focus.carry_over(&data);
            }
            (session.data, session.trained) = (data.clone(), trained.clone());
            session.show_times(session.focus.times);
        };
        // Undoing a first fit would only take the model away.
        if self.trained.is_none() && self.predecessor.is_none() && trained.is_some() {
            change(self);
            self.history = History::default();
        } else {
            self.step_to_model(change);
        }
    }
}
