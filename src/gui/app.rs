//! The window's state, and what it does between frames.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Context, Ui, ViewportCommand};

use eventlens::{Error, ErrorKind, Project, Settings, Source};

use super::action::{Action, Actions};
use super::commands::Command;
use super::data::Data;
use super::files::{Answer, Outgoing, Purpose};
use super::job::Job;
use super::opening::{Next, Opening};
use super::session::{Edit, Session};
use super::training::Trained;
use super::views::{self, Views};
use super::{commands, theme};

const RECENT_KEY: &str = "recent files";
const RESCUED: &str = "Unsaved work.eventlens";
const MAX_RECENT: usize = 8;
const NOTICE_SECONDS: f64 = 5.0;
const DISK_CHECK_SECONDS: f64 = 1.0;

pub(crate) struct App {
    pub ctx: Context,
    pub session: Option<Session>,
    /// Covers the session, which comes back if the import is cancelled.
    pub opening: Option<Opening>,
    pub loading: Option<Job<Loaded>>,
    pub browsing: Option<(Job<Answer>, Purpose)>,
    pub writings: Vec<Writing>,
    pub dialog: Option<Dialog>,
    pub notice: Option<Notice>,
    pub recent: Vec<PathBuf>,
    pub has_file_dialog: bool,
    /// Where unsaved work goes if the system ends the window without letting it ask.
    pub rescue_folder: Option<PathBuf>,
    /// The window closes as soon as all files are written.
    pub is_quitting: bool,
    pub views: Views,
    title: String,
    next_disk_check: f64,
}

/// What a path turned out to be.
pub(crate) enum Loaded {
    Log(PathBuf),
    Project(PathBuf, Arc<Data>, Arc<Trained>),
}

pub(crate) struct Writing {
    pub purpose: Purpose,
    pub path: PathBuf,
    /// What the session had when the writing began.
    pub data: Arc<Data>,
    pub project: Option<Arc<Project>>,
    pub job: Job<()>,
}

pub(crate) enum Dialog {
    Unsaved {
        loss: &'static str,
        action: Action,
    },
    /// Stands in for the system's file dialog.
    Path {
        purpose: Purpose,
        typed: String,
    },
    /// A file is in the way of a save or an export.
    Replace {
        problem: String,
        purpose: Purpose,
        path: PathBuf,
    },
    Help,
}

pub(crate) enum Notice {
    Done {
        message: String,
        until: f64,
    },
    /// Stays until it is dismissed.
    Failed(Error),
}

impl Notice {
    pub fn done(ctx: &Context, message: String) -> Self {
        Self::Done { message, until: ctx.input(|input| input.time) + NOTICE_SECONDS }
    }
}

impl App {
    pub fn new(ctx: &Context, storage: Option<&dyn eframe::Storage>) -> Self {
        theme::install(ctx);
        Self {
            ctx: ctx.clone(),
            session: None,
            opening: None,
            loading: None,
            browsing: None,
            writings: Vec::new(),
            dialog: None,
            notice: None,
            recent: storage.and_then(|storage| eframe::get_value(storage, RECENT_KEY)).unwrap_or_default(),
            has_file_dialog: true,
            rescue_folder: None,
            is_quitting: false,
            views: Views::default(),
            title: String::new(),
            next_disk_check: 0.0,
        }
    }

    pub fn is_saving(&self) -> bool {
        self.writings.iter().any(|writing| matches!(writing.purpose, Purpose::Project(_)))
    }

    /// Whether a log that is dropped on the window is taken for newer events of the open project.
    pub fn checks_drops(&self) -> bool {
        self.opening.is_none() && self.session.as_ref().and_then(Session::project).is_some()
    }

    pub(super) fn on_drop(&self, paths: Vec<PathBuf>) -> Action {
        match self.checks_drops() && !paths.iter().any(|path| eventlens::is_project(path)) {
            true => Edit::Check(paths).into(),
            false => Action::opening(paths),
        }
    }

    pub(super) fn replace_session(&mut self, session: Option<Session>) {
        self.drop_rescued();
        self.session = session;
        self.opening = None;
        self.loading = None;
        self.views = Views::default();
    }

    fn remember(&mut self, path: PathBuf) {
        self.recent.retain(|other| *other != path);
        self.recent.insert(0, path);
        self.recent.truncate(MAX_RECENT);
    }

    fn poll_loading(&mut self) {
        match Job::finish(&mut self.loading) {
            Some(Ok(Loaded::Log(path))) => {
                self.opening =
                    Some(Opening::new(&self.ctx, Source::Path(path), Default::default(), Settings::default(), None));
            }
            Some(Ok(Loaded::Project(path, data, trained))) => {
                let mut session = Session::of_project(&self.ctx, path.clone(), data, trained);
                // Rescued work is unsaved work again, which the user saves elsewhere or gives up.
                if self.rescued().as_ref() == Some(&path) {
                    session.saved = None;
                    session.is_rescued = true;
                } else {
                    self.remember(path);
                }
                self.replace_session(Some(session));
            }
            Some(Err(error)) => self.notice = Some(Notice::Failed(error)),
            None => {}
        }
    }

    fn poll_opening(&mut self) {
        self.opening.iter_mut().for_each(Opening::poll);
        let Some(opening) = self.opening.take_if(|opening| opening.next.is_some() && opening.data().is_some()) else {
            return;
        };
        let Opening { outcome: Some(Ok(data)), next: Some(next), source, settings, planted, is_rereading, .. } =
            opening
        else {
            return;
        };
        if let Source::Path(path) = &source {
            self.remember(path.clone());
        }
        match self.session.as_mut().filter(|_| is_rereading) {
            Some(session) => session.reread(data),
            None => {
                let mut session = Session::new(&self.ctx, data, Some(source), settings);
                session.planted = planted;
                self.replace_session(Some(session));
            }
        }
        if next == Next::Train {
            self.apply(Command::Train.into());
        }
    }

    fn poll_browsing(&mut self) {
        let Some(answer) = self.browsing.as_ref().and_then(|(job, _)| job.poll()) else { return };
        let Some((_, purpose)) = self.browsing.take() else { return };
        match answer {
            Ok(Answer::Chosen(path)) => self.apply(Action::Use(purpose, path)),
            Ok(Answer::Several(paths)) if matches!(purpose, Purpose::Newer) => self.apply(Edit::Check(paths).into()),
            Ok(Answer::Several(paths)) => self.apply(Action::OpenAll(paths)),
            Ok(Answer::Cancelled) => {}
            Ok(Answer::NoDialog) | Err(_) => {
                self.has_file_dialog = false;
                self.apply(Action::Browse(purpose));
            }
        }
    }

    fn poll_writings(&mut self) {
        while let Some((i, result)) =
            self.writings.iter().enumerate().find_map(|(i, writing)| Some((i, writing.job.poll()?)))
        {
            let Writing { purpose, path, data, project, .. } = self.writings.remove(i);
            if let Err(error) = result {
                match error.kind() {
                    ErrorKind::WouldReplace => {
                        self.dialog = Some(Dialog::Replace { problem: error.problem(), purpose, path })
                    }
                    _ => self.notice = Some(Notice::Failed(error)),
                }
                self.is_quitting = false;
                continue;
            }
            self.notice = Some(Notice::done(&self.ctx, format!("Saved {}", path.display())));
            let (Purpose::Project(next), Some(project)) = (purpose, project) else { continue };
            self.remember(path.clone());
            // Another log may have been opened meanwhile.
            if let Some(session) = self.session.as_mut().filter(|session| Arc::ptr_eq(&session.data, &data)) {
                session.saved = Some((path, project));
                session.look_at_disk();
                next.into_iter().for_each(|next| self.apply(*next));
            }
        }
    }

    /// Looks for a change to the project's file, in frames that are drawn anyway, so that an idle window stays idle.
    fn watch_project_file(&mut self) {
        let now = self.ctx.input(|input| input.time);
        if now >= self.next_disk_check && !self.is_saving() {
            self.next_disk_check = now + DISK_CHECK_SECONDS;
            self.session.iter_mut().for_each(Session::look_at_disk);
        }
    }

    /// Holds the window open over unsaved work, and until files are whole.
    fn mind_closing(&mut self) {
        if self.ctx.input(|input| input.viewport().close_requested()) {
            if !self.is_quitting {
                self.apply(Command::Quit.into());
            }
            if !self.is_quitting || !self.writings.is_empty() {
                self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
                // The question may have come from the task bar, with the window out of sight.
                self.ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            }
        } else if self.is_quitting && self.writings.is_empty() {
            self.ctx.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    /// Saves work that the user was not asked about, as when macOS quits from the Dock or logs out.
    pub(super) fn rescue(&self) -> Option<()> {
        let session = self.session.as_ref().filter(|session| !self.is_quitting && session.has_unsaved_project())?;
        let folder = self.rescue_folder.as_ref()?;
        std::fs::create_dir_all(folder).ok()?;
        Outgoing::of(session).project().ok()?.save(folder.join(RESCUED)).ok()
    }

    /// Removes the rescued file once the user has opened it, and then saved it or given it up.
    fn drop_rescued(&self) {
        if self.session.as_ref().is_some_and(|session| session.is_rescued) {
            self.rescued().into_iter().for_each(|path| _ = std::fs::remove_file(path));
        }
    }

    /// The project that [`Self::rescue`] last saved, if it is still there.
    pub fn rescued(&self) -> Option<PathBuf> {
        Some(self.rescue_folder.as_ref()?.join(RESCUED)).filter(|path| path.is_file())
    }

    fn retitle(&mut self) {
        let title = self.session.as_ref().map_or("Eventlens".into(), |session| {
            let saved =
                session.saved.as_ref().and_then(|(path, _)| path.file_name()).map(|name| name.to_string_lossy());
            let mark = if session.has_unsaved_project() { " •" } else { "" };
            format!("{}{mark} – Eventlens", saved.unwrap_or_else(|| session.data.dataset.name().into()))
        });
        if title != self.title {
            self.title.clone_from(&title);
            self.ctx.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, _: &Context, _: &mut eframe::Frame) {
        self.poll_browsing();
        self.poll_loading();
        self.poll_opening();
        self.session.iter_mut().for_each(Session::poll);
        self.poll_writings();
        self.watch_project_file();
        self.mind_closing();
        self.retitle();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let mut actions = Actions::default();
        if self.dialog.is_none() {
            commands::shortcuts(ui, &mut actions);
            let dropped: Vec<_> =
                ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
            if !dropped.is_empty() {
                actions.push(self.on_drop(dropped));
            }
        }
        let mut views = std::mem::take(&mut self.views);
        views.show(ui, self, &mut actions);
        self.views = views;
        views::dialogs::show(ui, self, &mut actions);
        for action in actions.0 {
            self.apply(action);
            ui.ctx().request_repaint();
        }
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        if self.is_quitting {
            self.drop_rescued();
        }
        self.rescue();
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, RECENT_KEY, &self.recent);
    }
}
