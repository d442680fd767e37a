//! Training on a worker thread, and what the window sees of it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use eframe::egui::Context;

use super::amendment::Amendment;
use super::job::Job;
use super::roster::Data;
use super::session::{Annotations, Snapshot};
use crate::analysis::map::Map;
use crate::error::{Error, Result};
use crate::events::EventLog;
use crate::model::Factors;
use crate::progress::Progress;
use crate::project::Project;
use crate::train::{Curves, Fit, Settings, Training};

const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(50);
/// Snapshots take at most one part in this many of the worker's time.
const SNAPSHOT_RARITY: u32 = 20;

/// A finished model, and what the window needs beside it.
pub(crate) struct Trained {
    pub data: Arc<Data>,
    /// Without the user's names.
    pub project: Arc<Project>,
    pub maps: Vec<Arc<Map>>,
    /// Those that the project came with.
    pub annotations: Annotations,
}

impl Trained {
    /// Lays the maps out, which takes a moment above rank 2.
    pub fn new(data: Arc<Data>, mut project: Project, progress: &Progress) -> Result<Self> {
        let annotations = Annotations::take_from(&mut project);
        let maps = (0..project.maps.len()).map(|mode| project.map(mode, progress)).collect::<Result<_>>()?;
        Ok(Self { data, project: Arc::new(project), maps, annotations })
    }
}

/// The pictures of a model in training, turned to lie as the `previous` ones do.
fn maps(log: &EventLog, factors: impl Iterator<Item = Arc<Factors>>, previous: &[Arc<Map>]) -> Vec<Arc<Map>> {
    let map =
        |(mode, factors): (usize, _)| Map::new(factors, &log.modes[mode].counts, previous.get(mode).map(|map| &**map));
    factors.enumerate().map(map).map(Arc::new).collect()
}

pub(crate) enum Start {
    Afresh(Settings),
    /// Afresh, on events that are changed first.
    Amended(Amendment, Settings),
    From(Arc<Fit>),
    /// From a project, with the events of newer files too.
    Updated(Snapshot, Arc<Vec<PathBuf>>),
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
    pub curves: Arc<Curves>,
    pub maps: Vec<Arc<Map>>,
}

/// Dropping it ends the worker, even a paused one.
pub(crate) struct Run {
    pub order: Order,
    /// Whether it trains on other events than the window shows, so that its maps cannot be drawn.
    pub is_amending: bool,
    pub live: Live,
    job: Job<Trained>,
    orders: Sender<Order>,
    /// Set by Pause and Stop, which do not wait for an epoch's held-out score.
    interrupt: Arc<AtomicBool>,
    shared: Arc<Mutex<Live>>,
}

impl Run {
    /// The new clusters inherit the names of the `earlier` ones.
    pub fn start(ctx: &Context, data: Arc<Data>, start: Start, maps: Vec<Arc<Map>>, earlier: Option<Snapshot>) -> Self {
        let (orders, inbox) = channel();
        let live = Live { maps, ..Live::default() };
        let shared = Arc::new(Mutex::new(live.clone()));
        let interrupt = Arc::new(AtomicBool::new(false));
        let is_amending = matches!(start, Start::Amended(..) | Start::Updated(..));
        let worker = Worker {
            earlier,
            ctx: ctx.clone(),
            data,
            inbox,
            interrupt: interrupt.clone(),
            live: live.clone(),
            shared: shared.clone(),
        };
        Self {
            order: Order::Go,
            live,
            is_amending,
            job: Job::spawn(ctx, move |progress| worker.train(start, progress)),
            orders,
            interrupt,
            shared,
        }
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

    pub fn poll(&mut self) -> Option<Result<Trained>> {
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
    earlier: Option<Snapshot>,
    ctx: Context,
    data: Arc<Data>,
    inbox: Receiver<Order>,
    interrupt: Arc<AtomicBool>,
    live: Live,
    shared: Arc<Mutex<Live>>,
}

impl Worker {
    fn train(mut self, start: Start, progress: &Progress) -> Result<Trained> {
        let mut training = match start {
            Start::Afresh(settings) => Training::new(self.data.log.clone(), &settings, progress)?,
            Start::Amended(amendment, settings) => {
                self.data = Data::of(amendment.apply(self.data.dataset())?);
                Training::new(self.data.log.clone(), &settings, progress)?
            }
            Start::Updated(snapshot, files) => {
                self.publish(Stage::Finishing);
                let project = snapshot.annotated().update(files.iter(), progress)?.project;
                return Trained::new(Data::of(project.dataset()), project, progress);
            }
            Start::From(fit) => Training::resume(&fit, progress)?,
        };
        let mut snapshot_due = Instant::now();
        let stepping = progress.interrupted_by(self.interrupt.clone());
        while self.may_go_on()? {
            let began = Instant::now();
            let advanced = training.advance(&stepping);
            self.live.worked += began.elapsed();
            if advanced.as_ref().is_err_and(Error::is_cancelled) {
                progress.check()?;
                continue;
            }
            if !advanced? {
                break;
            }
            if Instant::now() >= snapshot_due {
                let began = Instant::now();
                self.snapshot(&training);
                self.publish(Stage::Stepping);
                snapshot_due = Instant::now() + SNAPSHOT_INTERVAL.max(began.elapsed() * SNAPSHOT_RARITY);
            }
        }
        self.publish(Stage::Finishing);
        self.snapshot(&training);
        let mut project = Project::new(training.finish(progress)?, &self.data.dataset(), progress)?;
        self.earlier.iter().for_each(|earlier| earlier.hand_names_to(&mut project));
        Trained::new(self.data, project, progress)
    }

    /// Sleeps for as long as the run is paused.
    fn may_go_on(&mut self) -> Result<bool> {
        let mut order = self.inbox.try_iter().last().unwrap_or(Order::Go);
        while order == Order::Pause {
            self.publish(Stage::Resting);
            order = self.inbox.recv().map_err(|_| Error::cancelled())?;
            self.publish(Stage::Stepping);
        }
        Ok(order == Order::Go)
    }

    fn snapshot(&mut self, training: &Training) {
        self.live.fraction = training.fraction();
        self.live.curves = Arc::new(training.curves().clone());
        self.live.maps = maps(&self.data.log, training.factors().into_iter().map(Arc::new), &self.live.maps);
    }

    fn publish(&mut self, stage: Stage) {
        self.live.stage = stage;
        *self.shared.lock().unwrap_or_else(PoisonError::into_inner) = self.live.clone();
        self.ctx.request_repaint();
    }
}

/// The window lets the data choose the rank, where scripts rely on two factors.
pub(crate) fn usual_settings() -> Settings {
    Settings { auto_rank: true, ..Settings::default() }
}
