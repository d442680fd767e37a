//! A fit in progress: a plain stepper that the command line, the tests and the window all drive.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::awake::with_threads_awake;
use super::fit::Attribution;
use super::plan::Plan;
use super::scored::{Scored, unusable};
use super::trainer::Round::{Decoys, Levels};
use super::trainer::{Rounds, Trainer};
use super::{Fit, Model, Settings};
use crate::error::Result;
use crate::events::EventLog;
use crate::math::stats::mean;
use crate::model::{Factors, FittedModel, LARGE_LOG, Precision, count_table};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;

const STEPS_PER_ADVANCE: usize = 10;
/// Slow steps are taken fewer at a time, so that a pause comes at once. The steps stay the same.
const ADVANCE_TIME: Duration = Duration::from_millis(10);
const POINTS_PER_EPOCH: usize = 10;
const LAST_PASS_EPOCHS: usize = 3;
/// The extended model's curve of held-out scores has a point every so many epochs, and a large log's half as many.
const EPOCHS_PER_SCORE: usize = 2;
/// An update takes an epoch for each sixth by which the training events have grown.
const EPOCHS_PER_GROWTH: f64 = 6.0;
/// An update that multiplies or divides the training events by more than this starts afresh.
const MOST_GROWTH: f64 = 2.0;

/// The rounds of each kind of training. The levels are fitted once more at the very end.
struct Timetable {
    fresh: Rounds,
    resumed: Rounds,
}

impl Timetable {
    const UPDATED: Rounds = &[(0.0, Decoys), (0.0, Levels)];
    const LAST_PASS: Rounds = &[(0.0, Levels)];

    /// A round of levels takes a pass over all events, so a large log gets fewer. Its levels are plain from the first.
    fn of(plan: &Plan) -> Self {
        match plan.all.len() {
            ..LARGE_LOG => Self {
                fresh: &[(0.0, Levels), (0.04, Decoys), (0.12, Decoys), (0.12, Levels), (0.36, Decoys), (0.36, Levels)],
                resumed: &[(0.0, Levels), (0.0, Decoys), (0.0, Levels), (0.3, Decoys), (0.3, Levels)],
            },
            _ => {
                let rounds = &[(0.0, Levels), (0.04, Decoys), (0.12, Decoys), (0.36, Decoys)];
                Self { fresh: rounds, resumed: rounds }
            }
        }
    }
}

/// Points of (epoch, nats per event).
#[derive(Debug, Clone, Default)]
pub(crate) struct Curves {
    pub elbo: Vec<[f64; 2]>,
    /// Estimates, from a fixed sample where there are many events or entries.
    pub held_out: Vec<[f64; 2]>,
    /// The one of those whose model is kept.
    pub kept: Option<[f64; 2]>,
    /// The count table's score, estimated the same way.
    pub count_table: Option<f64>,
}

impl Curves {
    /// The mean bound of each epoch.
    pub fn elbo_by_epoch(&self) -> Vec<f64> {
        let epochs = self.elbo.chunk_by(|a, b| a[0].ceil() == b[0].ceil());
        epochs.map(|points| points.iter().map(|point| point[1]).sum::<f64>() / points.len() as f64).collect()
    }
}

pub(crate) struct Training {
    plan: Plan,
    table: Option<FittedModel>,
    trainer: Trainer,
    /// Goes on over all events once `trainer` is through, for the model that does.
    last_pass: Option<Trainer>,
    /// For a small update: the model before it, from whose levels a short last pass goes on.
    updated: Option<FittedModel>,
    /// For further training of a whole extended model: that fit, which Stop gives back.
    resumed: Option<Fit>,
    /// The best epoch's score and parameters. With nothing held out, the latest usable epoch's.
    best: (f64, Vec<f64>),
    /// Whether an epoch has ended and is yet to be scored.
    score_is_due: bool,
    bounds: Vec<f64>,
    curves: Curves,
}

/// Trains to the end.
pub(crate) fn fit(log: Arc<EventLog>, settings: &Settings, progress: &Progress) -> Result<Fit> {
    Training::new(log, settings, progress)?.complete(progress)
}

/// The maps of a model that is trained to the end, with no score. Stop cancels it.
pub(crate) fn factors(log: Arc<EventLog>, settings: &Settings, progress: &Progress) -> Result<Vec<Factors>> {
    let progress = &progress.until_stopped();
    let mut training = Training::new(log, settings, progress)?;
    while training.advance(progress)? {}
    Ok(match training.last_pass {
        Some(_) => training.factors(),
        None => training.trainer.objective.factors(&training.best.1),
    })
}

impl Training {
    pub fn new(log: Arc<EventLog>, settings: &Settings, progress: &Progress) -> Result<Self> {
        let mut plan = Plan::new(log, settings)?;
        plan.choose_rank(progress)?;
        Self::afresh(plan, progress)
    }

    fn afresh(plan: Plan, progress: &Progress) -> Result<Self> {
        progress.check()?;
        let objective = plan.objective();
        progress.check()?;
        let start = objective.start(progress)?;
        let trainer = Trainer::new(objective, start, plan.schedule(), 0);
        Self::in_full(plan, trainer, Curves::default(), progress)
    }

    /// Trains a model that has not settled yet.
    fn in_full(plan: Plan, trainer: Trainer, curves: Curves, progress: &Progress) -> Result<Self> {
        let mut trainer = trainer.with_rounds(Timetable::of(&plan).fresh);
        if plan.settings.epochs.is_none() && trainer.schedule.settles() {
            trainer = trainer.until_converged(plan.training.len());
        }
        Self::begin(plan, trainer, curves, progress)
    }

    /// Goes on from the model as it stood at its held-out score, so that the next score is as honest.
    pub fn resume(fit: &Fit, progress: &Progress) -> Result<Self> {
        let plan = Plan::of(fit)?;
        let objective = plan.objective();
        let schedule = plan.schedule();
        let steps = fit.steps.next_multiple_of(objective.steps_per_epoch());
        let mut training = if objective.layout().len() != fit.parameters.len() {
            // An extended model of format 1 comes with no parameters.
            Self::afresh(plan, progress)?
        } else if fit.is_sketch {
            let trainer = Trainer::new(objective, fit.parameters.clone(), schedule, steps);
            return Self::in_full(plan, trainer, fit.curves.clone(), progress);
        } else {
            let trainer = Trainer::new(objective, fit.parameters.clone(), schedule.gentler(schedule.epochs), steps)
                .with_rounds(Timetable::of(&plan).resumed);
            let mut training = Self::begin(plan, trainer, fit.curves.clone(), progress)?;
            training.best.0 = training.monitor(progress)?.unwrap_or(f64::NEG_INFINITY);
            training
        };
        training.resumed = Some(fit.clone());
        Ok(training)
    }

    /// Gives a sketch its levels, its last pass and its score, with no more training.
    pub fn score(sketch: &Fit, progress: &Progress) -> Result<Fit> {
        let mut training = Self::resume(sketch, progress)?;
        training.trainer.take_rounds(progress)?;
        training.whole_fit(progress)
    }

    /// Fits a `log` that is a fit's own with more rows. It goes on from the model as it stood at its
    /// held-out score, and starts afresh where that is too little to go on from.
    pub fn update(fit: &Fit, log: Arc<EventLog>, progress: &Progress) -> Result<Self> {
        let plan = Plan::new(log, &fit.settings)?;
        let growth = plan.training.len() as f64 / fit.boundary.events as f64;
        let is_comparable = plan.log.weight == fit.log.weight && (1.0 / MOST_GROWTH..=MOST_GROWTH).contains(&growth);
        if fit.model.history().is_none() || !is_comparable {
            return Self::afresh(plan, progress);
        }
        let earlier = Plan::of(fit)?.objective();
        let mut objective = plan.objective();
        let start = (earlier.layout().len() == fit.parameters.len())
            .then(|| earlier.widen(&fit.parameters, &plan.training))
            .flatten()
            .filter(|(_, start)| start.len() == objective.layout().len());
        let Some((_, start)) = start else { return Self::afresh(plan, progress) };
        let steps = fit.steps.next_multiple_of(objective.steps_per_epoch());
        let epochs = (EPOCHS_PER_GROWTH * (growth - 1.0)).ceil().max(1.0) as usize;
        let schedule = plan.schedule().gentler(epochs);
        // Levels go by the numbers of entities and entries, so after late rows they may have to be fitted anew.
        if !plan.log.is_numbered_like(&fit.log) {
            let schedule = plan.schedule().gentler(epochs.max(LAST_PASS_EPOCHS));
            let trainer = Trainer::new(objective, start, schedule, steps).with_rounds(Timetable::of(&plan).resumed);
            return Self::begin(plan, trainer, fit.curves.clone(), progress);
        }
        objective.take_levels(fit.at_score());
        let trainer = Trainer::new(objective, start, schedule, steps).with_rounds(Timetable::UPDATED);
        let mut training = Self::begin(plan, trainer, fit.curves.clone(), progress)?;
        // After more growth, the earlier levels of the last events are no longer the best to start from.
        training.updated = (epochs == 1).then(|| fit.model.clone());
        Ok(training)
    }

    fn begin(plan: Plan, trainer: Trainer, mut curves: Curves, progress: &Progress) -> Result<Self> {
        let table = plan.held_out.is_some().then(|| count_table(&plan.training, &plan.tally));
        if let Some((held_out, table)) = plan.held_out.as_ref().zip(table.as_ref()) {
            curves.count_table = held_out.monitor(table, progress)?;
        }
        let best = (f64::NEG_INFINITY, trainer.parameters.clone());
        Ok(Self {
            plan,
            table,
            trainer,
            last_pass: None,
            updated: None,
            resumed: None,
            best,
            score_is_due: false,
            bounds: Vec::new(),
            curves,
        })
    }

    /// Takes a few steps, and says whether there are more. A call that was cancelled can be made again.
    pub fn advance(&mut self, progress: &Progress) -> Result<bool> {
        with_threads_awake(|| {
            let started = Instant::now();
            for _ in (0..STEPS_PER_ADVANCE).take_while(|&step| step == 0 || started.elapsed() < ADVANCE_TIME) {
                progress.report(self.fraction())?;
                match &mut self.last_pass {
                    Some(pass) if !pass.is_over() => _ = pass.take_rounds(progress).map(|()| pass.step())?,
                    None if self.score_is_due => self.after_step(progress)?,
                    None if !self.trainer.is_over() => self.step(progress)?,
                    _ => return Ok(false),
                }
            }
            Ok(true)
        })
    }

    pub fn complete(mut self, progress: &Progress) -> Result<Fit> {
        let stepping = progress.until_stopped();
        // A small log's last pass is left to run beside the scoring, which keeps one thread busy.
        let is_left = |training: &Self| training.last_pass.is_some() && training.plan.all.len() < LARGE_LOG;
        while !progress.is_stopped() && !is_left(&self) {
            match self.advance(&stepping) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) if error.is_cancelled() && progress.is_stopped() => progress.check()?,
                Err(error) => return Err(error),
            }
        }
        self.finish(progress)
    }

    fn step(&mut self, progress: &Progress) -> Result<()> {
        self.trainer.take_rounds(progress)?;
        self.bounds.extend(self.trainer.step());
        let steps = self.trainer.steps;
        let per_epoch = self.trainer.objective.steps_per_epoch();
        let ends_epoch = steps.is_multiple_of(per_epoch);
        let point_due = ends_epoch || self.bounds.len() >= (per_epoch / POINTS_PER_EPOCH).clamp(STEPS_PER_ADVANCE, 200);
        if point_due && !self.bounds.is_empty() {
            self.curves.elbo.push([self.trainer.epoch(), mean(&self.bounds) / self.plan.training.len() as f64]);
            self.bounds.clear();
        }
        // The paper's models choose among their epochs, so they score each.
        let between_scores = EPOCHS_PER_SCORE << u8::from(self.plan.all.len() >= LARGE_LOG);
        let is_skipped =
            self.trainer.schedule.settles() && !self.trainer.is_over() && steps / per_epoch % between_scores != 1;
        self.score_is_due = ends_epoch && !is_skipped && !self.trainer.has_diverged();
        self.after_step(progress)
    }

    fn after_step(&mut self, progress: &Progress) -> Result<()> {
        if self.score_is_due {
            self.close_epoch(progress)?;
            self.score_is_due = false;
        }
        if self.trainer.is_over() {
            self.last_pass = self.start_last_pass();
        }
        Ok(())
    }

    fn monitor(&self, progress: &Progress) -> Result<Option<f64>> {
        let Some(held_out) = &self.plan.held_out else { return Ok(None) };
        let model = self.trainer.objective.fitted(&self.trainer.parameters, Precision::Quick, progress)?;
        model.map_or(Ok(None), |model| held_out.monitor(&model, progress))
    }

    fn close_epoch(&mut self, progress: &Progress) -> Result<()> {
        let score = self.monitor(progress)?;
        self.curves.held_out.extend(score.map(|score| [self.trainer.epoch(), score]));
        // An earlier epoch of a settling schedule could win only by luck, and with a noisier map.
        let settled = self.trainer.is_over() && self.trainer.schedule.settles();
        if self.plan.held_out.is_none() || score.is_some_and(|score| settled || score > self.best.0) {
            self.best.0 = score.unwrap_or(f64::NEG_INFINITY);
            self.best.1.clone_from(&self.trainer.parameters);
            self.curves.kept = self.curves.held_out.last().copied();
        }
        Ok(())
    }

    fn start_last_pass(&self) -> Option<Trainer> {
        let all = Some(&self.plan.all).filter(|all| all.len() > self.plan.training.len())?;
        let (mut objective, start) = self.trainer.objective.widen(&self.best.1, all)?;
        if let Some(earlier) = &self.updated {
            objective.take_levels(earlier);
            return Some(Trainer::new(objective, start, self.trainer.schedule.gentler(1), 0));
        }
        Some(
            Trainer::new(objective, start, self.trainer.schedule.gentler(LAST_PASS_EPOCHS), 0)
                .with_rounds(Timetable::LAST_PASS),
        )
    }

    /// The share of the steps that are done.
    pub fn fraction(&self) -> f64 {
        0.9 * self.trainer.done() + 0.1 * self.last_pass.as_ref().map_or(0.0, Trainer::done)
    }

    pub fn curves(&self) -> &Curves {
        &self.curves
    }

    /// The factors as they stand.
    pub fn factors(&self) -> Vec<Factors> {
        let trainer = self.last_pass.as_ref().unwrap_or(&self.trainer);
        trainer.objective.factors(&trainer.parameters)
    }

    /// Scores the best model so far, and keeps it. Once the `progress` is stopped, the extended model comes at once: as
    /// the whole fit that it was resumed from, or else as a sketch.
    pub fn finish(mut self, progress: &Progress) -> Result<Fit> {
        if self.plan.settings.model != Model::Extended {
            return self.whole_fit(progress);
        }
        let until_stopped = progress.until_stopped();
        match until_stopped.check().and_then(|()| self.whole_fit(&until_stopped)) {
            Err(error) if error.is_cancelled() && progress.is_stopped() => progress.check()?,
            done => return done,
        }
        self.resumed.take().map_or_else(|| self.sketch(progress), Ok)
    }

    fn whole_fit(&mut self, progress: &Progress) -> Result<Fit> {
        if self.score_is_due {
            self.after_step(progress)?;
        }
        let mut notes = self.plan.cautions();
        if self.trainer.has_diverged() {
            notes.push(Note::new(
                NoteKind::Training,
                "Training ended early because its numbers were no longer finite. The last good model is kept.",
            ));
        } else if !self.trainer.is_over() {
            notes.push(Note::new(
                NoteKind::Training,
                "Training was stopped early. The best model so far is kept, and its map may not have settled.",
            ));
            if !self.trainer.steps.is_multiple_of(self.trainer.objective.steps_per_epoch()) {
                self.close_epoch(progress)?;
            }
            self.last_pass = self.start_last_pass();
        }
        let last_pass = self.last_pass.take().filter(|pass| !pass.has_diverged());
        if last_pass.is_none() {
            self.trainer.objective.refit_levels(&self.best.1, true, progress)?;
        }
        let Self { plan, table, trainer, best: (_, parameters), curves, .. } = self;
        let plan = &*plan;
        let with_follow_ups = |model: FittedModel| -> Result<_> {
            let events = plan.all.known_to(&model.sizes());
            Ok((Attribution::of(plan, &model, &events, Precision::Full, progress)?, events, model))
        };
        let widen = |mut pass: Trainer| {
            while !pass.is_over() {
                progress.check()?;
                pass.take_rounds(progress)?;
                pass.step();
            }
            if pass.has_diverged() {
                return Ok(None);
            }
            let Trainer { mut objective, parameters, .. } = pass;
            objective.refit_levels(&parameters, true, progress)?;
            objective.fitted(&parameters, Precision::Full, progress)?.map(with_follow_ups).transpose()
        };
        // Memory is read by one thread, so the last pass is finished beside it.
        let (scored, widened) = rayon::join(
            || Scored::new(plan, &mut *trainer.objective, parameters, table.take(), progress),
            || last_pass.map_or(Ok(None), widen),
        );
        let Scored { model: trained, memory, evaluation } = scored?;
        let is_flat = plan.is_flat(&trained, progress)?;
        if is_flat {
            let statement = "This fit is no better than one flat rate, so its maps and clusters mean nothing.";
            notes.push(Note::new(NoteKind::Caution, statement).with_remedy("Try the extended model."));
        }
        if evaluation.is_none() && plan.held_out.is_some() {
            notes.push(Note::new(
                NoteKind::Training,
                "The model's rates overflow on the held-out period, so there is no held-out score.",
            ));
        }
        let ((Attribution { follow_ups, together }, events, model), before_last_pass) = match widened? {
            Some(widened) => (widened, Some(trained)),
            None => (with_follow_ups(trained)?, None),
        };
        Ok(Fit {
            follow_ups,
            together,
            is_flat,
            settings: plan.settings.clone(),
            log: plan.log.clone(),
            events,
            all_events: plan.all.clone(),
            boundary: plan.boundary,
            model,
            before_last_pass,
            memory: memory.map(Arc::new),
            parameters: parameters.clone(),
            steps: trainer.earlier_steps + trainer.steps,
            curves: curves.clone(),
            evaluation,
            is_sketch: false,
            notes,
        })
    }

    /// The map as it stands, with none of the work that takes a pass over all events.
    fn sketch(self, progress: &Progress) -> Result<Fit> {
        let Trainer { objective, parameters, earlier_steps, steps, .. } = self.trainer;
        let model = objective.fitted(&parameters, Precision::Quick, progress)?.ok_or_else(unusable)?;
        let mut notes = self.plan.cautions();
        let statement = "Training was stopped early, so this is only a sketch: its map may not have settled, and it has no score yet.";
        notes.push(Note::new(NoteKind::Training, statement).with_remedy("Score it, or train it further."));
        let events = self.plan.all.known_to(&model.sizes());
        let Attribution { follow_ups, together } =
            Attribution::of(&self.plan, &model, &events, Precision::Quick, progress)?;
        Ok(Fit {
            follow_ups,
            together,
            is_flat: false,
            settings: self.plan.settings,
            log: self.plan.log,
            events,
            all_events: self.plan.all,
            boundary: self.plan.boundary,
            model,
            before_last_pass: None,
            memory: None,
            parameters,
            steps: earlier_steps + steps,
            curves: Curves { kept: None, ..self.curves },
            evaluation: None,
            is_sketch: true,
            notes,
        })
    }
}
