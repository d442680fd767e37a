//! What the user can ask for, and the one place where it is done.

use std::path::PathBuf;

use eframe::egui::ViewportCommand;
use eframe::egui::text_edit::TextEditState;

use eventlens::{Progress, Project, ReadOptions, Replace, Result, Settings, Source};

use super::amendment::Amendment;
use super::app::{App, Dialog, Loaded, Notice, Writing};
use super::commands::Command;
use super::data::Data;
use super::files::{self, Outgoing, Purpose};
use super::job::Job;
use super::opening::{Next, Opening};
use super::session::{Edit, Session};
use super::training::{Start, Trained};
use crate::samples::Sample;

#[derive(Clone)]
pub(crate) enum Action {
    Command(Command),
    Edit(Edit),
    Open(PathBuf),
    /// Several logs as one.
    OpenAll(Vec<PathBuf>),
    OpenSample(&'static Sample),
    /// Asks for a path.
    Browse(Purpose),
    Use(Purpose, PathBuf),
    /// Writes although that replaces what the user was warned of.
    Overwrite(Purpose, PathBuf),
    ReadWith(Box<ReadOptions>),
    /// Leaves the import screen once the file is read.
    Accept(Next),
    CancelOpening,
    CancelExports,
    /// Saves the project, and then does something that would have lost it.
    SaveAnd(Box<Action>),
    /// Does something although it loses work.
    Anyway(Box<Action>),
    TypePath(String),
    CloseDialog,
    DismissNotice,
    Copy {
        text: String,
        what: String,
    },
}

/// What the views ask for in one frame.
#[derive(Default)]
pub(crate) struct Actions(pub Vec<Action>);

impl Actions {
    pub fn push(&mut self, action: impl Into<Action>) {
        self.0.push(action.into());
    }
}

impl Action {
    /// Opens one file, or several logs as one.
    pub fn opening(mut paths: Vec<PathBuf>) -> Self {
        if paths.len() == 1 { Self::Open(paths.remove(0)) } else { Self::OpenAll(paths) }
    }
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl From<Command> for Action {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

impl App {
    pub fn apply(&mut self, action: Action) {
        if matches!(action, Action::Command(command) if command.obstacle(self).is_some()) {
            return;
        }
        match self.loss(&action) {
            Some(loss) => self.dialog = Some(Dialog::Unsaved { loss, action }),
            None => self.perform(action),
        }
    }

    /// What an action would cost the user, if anything.
    pub(super) fn loss(&self, action: &Action) -> Option<&'static str> {
        let session = self.session.as_ref()?;
        match action {
            Action::Command(Command::Close) if self.opening.is_some() => None,
            Action::Open(_)
            | Action::OpenAll(_)
            | Action::OpenSample(_)
            | Action::Command(Command::Close | Command::Quit) => {
                let running = session.run.as_ref().map(|_| "A model is still training, and will be lost.");
                let unsaved = session
                    .has_unsaved_project()
                    .then_some("The model and any names that you gave have not been saved.");
                let earlier = session
                    .has_unsaved_predecessor()
                    .then_some("The model from before the change of columns will be lost.");
                running.or(unsaved).or(earlier)
            }
            _ => None,
        }
    }

    fn perform(&mut self, action: Action) {
        let ctx = self.ctx.clone();
        match action {
            Action::Command(command) => self.run_command(command),
            Action::Edit(edit) => self.session.iter_mut().for_each(|session| session.edit(edit.clone())),
            Action::Open(path) => {
                self.opening = None;
                self.notice = None;
                self.loading = Some(Job::spawn(&ctx, move |progress| load(path, progress)));
            }
            Action::OpenAll(paths) => {
                self.loading = None;
                self.notice = None;
                self.opening =
                    Some(Opening::new(&ctx, Source::Paths(paths), Default::default(), Settings::default(), None));
            }
            Action::OpenSample(sample) => {
                self.loading = None;
                self.notice = None;
                let mut opening =
                    Opening::new(&ctx, sample.source(), sample.options(), sample.settings(), Some(Next::Show));
                opening.planted = sample.planted;
                self.opening = Some(opening);
            }
            Action::Browse(purpose) => self.browse(purpose),
            Action::Use(purpose, path) => {
                self.dialog = None;
                match purpose {
                    Purpose::Open | Purpose::OpenFolder => self.apply(Action::Open(path)),
                    Purpose::Holidays | Purpose::Series if self.opening.is_some() => {
                        self.opening.iter_mut().for_each(|opening| opening.attach(&ctx, &purpose, &path))
                    }
                    Purpose::Holidays => {
                        self.apply(Edit::Amend(Amendment::Holidays(Some(path.display().to_string()))).into())
                    }
                    Purpose::Series => self.apply(Edit::Amend(Amendment::Series(Some(path))).into()),
                    Purpose::Newer => self.apply(Edit::Check(vec![path]).into()),
                    Purpose::Queries => {
                        let history = self.session.as_ref().map_or_else(Vec::new, Session::checked_files);
                        self.browse(Purpose::Rates { queries: path, history });
                    }
                    _ => self.write(purpose.completed(path), purpose.consent(), purpose),
                }
            }
            Action::Overwrite(purpose, path) => {
                self.dialog = None;
                self.write(path, Replace::Anything, purpose);
            }
            Action::ReadWith(options) => {
                if let Some(opening) = &mut self.opening {
                    opening.options = *options;
                    opening.read(&ctx);
                }
            }
            Action::Accept(next) => self.opening.iter_mut().for_each(|opening| opening.next = Some(next)),
            Action::CancelOpening => {
                self.opening = None;
                self.loading = None;
            }
            Action::CancelExports => self.writings.retain(|writing| matches!(writing.purpose, Purpose::Project(_))),
            Action::SaveAnd(next) => {
                self.dialog = None;
                self.save(Some(next));
            }
            Action::Anyway(action) => {
                self.dialog = None;
                self.perform(*action);
            }
            Action::TypePath(path) => {
                if let Some(Dialog::Path { typed, .. }) = &mut self.dialog {
                    *typed = path;
                }
            }
            Action::CloseDialog => self.dialog = None,
            Action::DismissNotice => self.notice = None,
            Action::Copy { text, what } => {
                ctx.copy_text(text);
                self.notice = Some(Notice::done(&ctx, format!("Copied {what}.")));
            }
        }
    }

    fn run_command(&mut self, command: Command) {
        let ctx = self.ctx.clone();
        match command {
            Command::Open => self.browse(Purpose::Open),
            Command::OpenFolder => self.browse(Purpose::OpenFolder),
            Command::Save => self.save(None),
            Command::SaveAs => self.browse(Purpose::Project(None)),
            Command::CheckNewer => self.browse(Purpose::Newer),
            Command::ExportRates => self.browse(Purpose::Queries),
            Command::ExportReport => self.browse(Purpose::Report),
            Command::ExportTables => self.browse(Purpose::Tables),
            Command::Close if self.opening.is_some() => self.opening = None,
            Command::Close => self.replace_session(None),
            Command::Quit => self.is_quitting = true,
            Command::Theme(theme) => ctx.set_theme(theme),
            Command::Help => self.dialog = Some(Dialog::Help),
            Command::Undo => self.session.iter_mut().for_each(Session::undo),
            Command::Redo => self.session.iter_mut().for_each(Session::redo),
            Command::Find => self.views.search.wants_focus = true,
            Command::ResetViews => {
                self.views.map.reset();
                self.perform(Edit::ShowTimes(None).into());
            }
            _ => self.run_on_session(command),
        }
        if self.is_quitting {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn run_on_session(&mut self, command: Command) {
        let Some(session) = &mut self.session else { return };
        let ctx = &self.ctx;
        match (command, session.project().cloned()) {
            (Command::ChangeColumns, _) => {
                let (options, settings) = (session.data.dataset.options().clone(), session.settings.clone());
                self.opening = session.source.clone().map(|source| Opening::new(ctx, source, options, settings, None));
                self.opening.iter_mut().for_each(|opening| opening.is_rereading = true);
            }
            (Command::Train, _) => match session.data.dataset.check_settings(&session.settings) {
                Ok(()) => session.train(Start::Afresh(session.settings.clone())),
                Err(refusal) => session.failure = Some(refusal),
            },
            (Command::TrainFurther, Some(project)) => session.train(Start::Further(project)),
            (Command::CopyCommandLine, Some(project)) => {
                self.perform(Action::Copy { text: project.command_line(), what: "the command line".into() });
            }
            _ => session.edit_for(command).into_iter().for_each(|edit| session.edit(edit)),
        }
    }

    fn browse(&mut self, purpose: Purpose) {
        let file_name = purpose.file_name(self.session.as_ref().map_or("", |session| session.data.dataset.name()));
        // A dialog that starts in a missing folder fails as if the system had none.
        let folder = self.recent.iter().filter_map(|path| path.parent()).find(|folder| folder.is_dir());
        if !self.has_file_dialog {
            let typed = folder.map(|folder| folder.join(&file_name).display().to_string()).unwrap_or(file_name);
            // Otherwise the caret would stay where the last path left it.
            TextEditState::default().store(&self.ctx, super::widgets::input_id("Path"));
            self.dialog = Some(Dialog::Path { purpose, typed });
        } else if self.browsing.is_none() {
            self.browsing = Some((files::ask(&self.ctx, &purpose, &file_name, folder), purpose));
        }
    }

    fn save(&mut self, next: Option<Box<Action>>) {
        match self.session.as_ref().and_then(|session| session.saved.as_ref()) {
            Some((path, _)) => self.write(path.clone(), Replace::Ours, Purpose::Project(next)),
            None => self.browse(Purpose::Project(next)),
        }
    }

    fn write(&mut self, path: PathBuf, replace: Replace, purpose: Purpose) {
        let Some(session) = &self.session else { return };
        let (outgoing, project) = (Outgoing::of(session), session.last_project().cloned());
        let job = Job::spawn(&self.ctx, {
            let (purpose, path) = (purpose.clone(), path.clone());
            move |progress| purpose.write(&outgoing, &path, replace, progress)
        });
        self.writings.push(Writing { purpose, path, data: session.data.clone(), project, job });
    }
}

fn load(path: PathBuf, progress: &Progress) -> Result<Loaded> {
    let path = std::path::absolute(&path).unwrap_or(path);
    if !eventlens::is_project(&path) {
        return Ok(Loaded::Log(path));
    }
    let project = Project::open(&path)?;
    Ok(Loaded::Project(path, Data::of(project.dataset()), Trained::new(project, progress)?))
}
