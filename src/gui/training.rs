//! Training on a worker thread, and what the window sees of it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use eframe::egui::Context;
use eventlens::explore::{Atlas, Fitting, Grouping, Look};
use eventlens::figure::Figure;
use eventlens::{Error, ErrorKind, Progress, Project, Result, Settings};

use super::amendment::Amendment;
use super::data::Data;
use super::job::Job;

const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(50);
/// Snapshots take at most one part in this many of the worker's time.
const SNAPSHOT_RARITY: u32 = 20;

/// A finished model.
pub(crate) struct Trained {
    /// As it came from training. Answers that names and k do not bear on are kept by it.
    pub fit: Arc<Project>,
    /// With the user's names and numbers of clusters.
    pub project: Arc<Project>,
    /// For each mode.
    pub groupings: Vec<Option<Grouping>>,
}

impl Trained {
    /// Lays the maps out, which takes a moment above rank 2.
    pub fn new(project: Project, progress: &Progress) -> Result<Arc<Self>> {
        project.modes().into_iter().try_for_each(|mode| project.atlas(mode, &Look::default(), progress).map(drop))?;
        let project = Arc::new(project);
        Ok(Self::of(project.clone(), project))
    }

    fn of(fit: Arc<Project>, project: Arc<Project>) -> Arc<Self> {
        let groupings = project.modes().into_iter().map(|mode| project.grouping(mode)).collect();
        Arc::new(Self { fit, project, groupings })
    }

    /// The same model with other names or numbers of clusters. `None` if the change is refused.
    pub fn annotated(&self, change: impl FnOnce(&mut Project) -> Result<()>) -> Option<Arc<Self>> {
        let mut project = Project::clone(&self.project);
        change(&mut project).ok()?;
        project.keep_colours_of(&self.project);
        Some(Self::of(self.fit.clone(), project.into()))
    }
}

/// Events, and the model of them if there is one.
pub(crate) type Outcome = (Arc<Data>, Option<Arc<Trained>>);

pub(crate) enum Start {
    Afresh(Settings),
    /// Changes the events, and trains on them if there are settings.
    Amended(Amendment, Option<Settings>),
    Further(Arc<Project>),
    /// From a project, with the events of newer files too.
    Updated(Arc<Project>, Arc<Vec<PathBuf>>),
}

/// What the user last asked of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Go,
    Pause,
    Stop,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    Preparing,
    Stepping,
    Resting,
    Finishing,
}

/// The latest news of a run.
#[derive(Clone, Default)]
pub(crate) struct Live {
    pub stage: Stage,
    pub fraction: f64,
    /// Without pauses.
    pub worked: Duration,
    pub curves: Arc<[Figure]>,
    pub atlases: Vec<Arc<Atlas>>,
}

/// Dropping it ends the worker, even a paused one.
pub(crate) struct Run {
    pub order: Order,
    /// Whether it trains on other events than the window shows.
    pub is_amending: bool,
    pub live: Live,
    job: Job<Outcome>,
    orders: Sender<Order>,
    /// Set by Pause and Stop, which do not wait for an epoch's held-out score.
    interrupt: Arc<AtomicBool>,
    shared: Arc<Mutex<Live>>,
}

impl Run {
    /// The new clusters inherit the names and the colours of the `earlier` ones.
    pub fn start(ctx: &Context, data: Arc<Data>, start: Start, earlier: Option<Arc<Project>>) -> Self {
        let (orders, inbox) = channel();
        let (shared, interrupt) = (Arc::<Mutex<Live>>::default(), Arc::<AtomicBool>::default());
        let is_amending = matches!(start, Start::Amended(..) | Start::Updated(..));
        let live = Live::default();
        let worker = Worker {
            earlier,
            ctx: ctx.clone(),
            data,
            inbox,
            interrupt: interrupt.clone(),
            live,
            shared: shared.clone(),
        };
        let job = Job::spawn(ctx, move |progress| worker.train(start, progress));
        Self { order: Order::Go, live: Live::default(), is_amending, job, orders, interrupt, shared }
    }

    pub fn tell(&mut self, order: Order) {
        if self.order != Order::Stop {
            self.order = order;
            if order == Order::Stop {
                // The worker may be past its last step, where it reads no more orders.
                self.job.stop();
            }
            self.interrupt.store(order != Order::Go, Relaxed);
            _ = self.orders.send(order);
        }
    }

    pub fn poll(&mut self) -> Option<Result<Outcome>> {
        self.live = self.shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.job.poll()
    }

    /// Of the work after the last step, which takes long if it is to fit again.
    pub fn finishing_fraction(&self) -> f32 {
        self.job.fraction()
    }

    pub fn seconds_left(&self) -> Option<f64> {
        let Live { fraction, worked, .. } = self.live;
        (fraction > 0.02).then(|| worked.as_secs_f64() * (1.0 - fraction) / fraction)
    }
}

struct Worker {
    earlier: Option<Arc<Project>>,
    ctx: Context,
    data: Arc<Data>,
    inbox: Receiver<Order>,
    interrupt: Arc<AtomicBool>,
    live: Live,
    shared: Arc<Mutex<Live>>,
}

impl Worker {
    fn train(mut self, start: Start, progress: &Progress) -> Result<Outcome> {
        // Further training keeps names by itself.
        self.earlier.take_if(|_| matches!(start, Start::Further(_)));
        let mut fitting = match start {
            Start::Afresh(settings) => self.data.dataset.start_fit(&settings, progress)?,
            Start::Amended(amendment, settings) => {
                self.data = Data::of(amendment.apply(self.data.dataset.clone())?);
                let Some(settings) = settings else { return Ok((self.data, None)) };
                self.data.dataset.start_fit(&settings, progress)?
            }
            Start::Updated(earlier, files) => {
                self.publish(Stage::Finishing);
                let project = earlier.update(files.iter(), progress)?.project;
                return Ok((Data::of(project.dataset()), Some(Trained::new(project, progress)?)));
            }
            Start::Further(project) => project.start_further(progress)?,
        };
        let mut snapshot_due = Instant::now();
        let stepping = progress.interrupted_by(self.interrupt.clone());
        while self.may_go_on()? {
            let began = Instant::now();
            let advanced = fitting.advance(&stepping);
            self.live.worked += began.elapsed();
            match advanced {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) if error.kind() == ErrorKind::Cancelled && !progress.is_cancelled() => continue,
                Err(error) => return Err(error),
            }
            if Instant::now() >= snapshot_due {
                let began = Instant::now();
                self.snapshot(&mut fitting, Stage::Stepping);
                snapshot_due = Instant::now() + SNAPSHOT_INTERVAL.max(began.elapsed() * SNAPSHOT_RARITY);
            }
        }
        self.snapshot(&mut fitting, Stage::Finishing);
        let mut project = fitting.finish(progress)?;
        self.earlier.iter().for_each(|earlier| project.succeed(earlier));
        Ok((self.data, Some(Trained::new(project, progress)?)))
    }

    /// Sleeps for as long as the run is paused.
    fn may_go_on(&mut self) -> Result<bool> {
        let mut order = self.inbox.try_iter().last().unwrap_or(Order::Go);
        while order == Order::Pause {
            self.publish(Stage::Resting);
            order = self.inbox.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "Cancelled."))?;
            self.publish(Stage::Stepping);
        }
        Ok(order == Order::Go)
    }

    fn snapshot(&mut self, fitting: &mut Fitting, stage: Stage) {
        self.live.fraction = fitting.fraction();
        self.live.curves = fitting.curves().into();
        self.live.atlases = fitting.atlases().into_iter().map(Arc::new).collect();
        self.publish(stage);
    }

    fn publish(&mut self, stage: Stage) {
        self.live.stage = stage;
        *self.shared.lock().unwrap_or_else(PoisonError::into_inner) = self.live.clone();
        self.ctx.request_repaint();
    }
}
