//! Asking for a path, and writing to it.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::Context;
use rfd::{AsyncFileDialog, FileHandle};

use eventlens::explore::{Explorer, Report, RowList};
use eventlens::figure::Figure;
use eventlens::{Error, ErrorKind, Format, Progress, Project, Replace, Result};

use super::action::Action;
use super::data::Data;
use super::job::Job;
use super::session::{Focus, Session};

/// Where the system has no file dialog, asking for one is answered like Cancel, but sooner than
/// anyone could press it.
const QUICKER_THAN_A_PERSON: Duration = Duration::from_millis(250);

/// What a path is wanted for.
#[derive(Clone)]
pub(crate) enum Purpose {
    Open,
    OpenFolder,
    /// With what to do once the project is safe.
    Project(Option<Box<Action>>),
    Tables,
    Report,
    Holidays,
    Series,
    /// Events to check against the project.
    Newer,
    /// A table of times and labels, whose rates are wanted.
    Queries,
    /// The answers to such a table, from the project's events and those of some newer files.
    Rates {
        queries: PathBuf,
        history: Vec<PathBuf>,
    },
    /// The rows of a list, in its order.
    Rows(Arc<RowList>),
    Picture {
        figure: Arc<Figure>,
        size: [u32; 2],
        extension: &'static str,
    },
}

impl Purpose {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open logs or a project",
            Self::OpenFolder => "Open a folder of logs",
            Self::Project(_) => "Save the project",
            Self::Tables => "Export tables and figures to a folder",
            Self::Report => "Save the report",
            Self::Holidays => "Choose a file of dates with names",
            Self::Series => "Choose a file of times with numbers",
            Self::Newer => "Choose files of newer events",
            Self::Queries => "Choose a table of times and labels",
            Self::Rates { .. } => "Save their rates",
            Self::Rows(..) => "Save the rows",
            Self::Picture { .. } => "Save the plot",
        }
    }

    /// Whether the file is to be read, and not written.
    pub fn reads(&self) -> bool {
        matches!(self, Self::Open | Self::OpenFolder | Self::Holidays | Self::Series | Self::Newer | Self::Queries)
    }

    fn extension(&self) -> Option<&'static str> {
        match self {
            Self::Open
            | Self::OpenFolder
            | Self::Tables
            | Self::Holidays
            | Self::Series
            | Self::Newer
            | Self::Queries => None,
            Self::Rows(..) | Self::Rates { .. } => Some("csv"),
            Self::Project(_) => Some("eventlens"),
            Self::Report => Some("html"),
            Self::Picture { extension, .. } => Some(extension),
        }
    }

    /// A name for the file, from the name of the log's.
    pub fn file_name(&self, log_file: &str) -> String {
        let stem = match self {
            Self::Picture { figure, .. } => {
                let words = figure.title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
                words.take(8).collect::<Vec<_>>().join("-").to_lowercase()
            }
            Self::Rows(..) => format!("{}-rows", log_file.split('.').next().unwrap_or_default()),
            Self::Rates { queries, .. } => format!("{}-rates", queries.file_stem().unwrap_or_default().display()),
            _ => log_file.split('.').next().unwrap_or_default().into(),
        };
        self.extension().map(|extension| format!("{stem}.{extension}")).unwrap_or_default()
    }

    /// Adds the extension, unless that would replace a file which the user has not agreed to lose.
    pub fn completed(&self, path: PathBuf) -> PathBuf {
        let missing = self.extension().filter(|_| path.extension().is_none());
        missing.map(|extension| path.with_extension(extension)).filter(|full| !full.exists()).unwrap_or(path)
    }

    /// What may be replaced at a path that the user has just chosen. A file dialog has asked about the file, but not
    /// about those in a folder, nor about a project's having changed.
    pub fn consent(&self) -> Replace {
        if matches!(self, Self::Project(_) | Self::Tables) { Replace::Ours } else { Replace::Anything }
    }

    pub fn write(&self, outgoing: &Outgoing, path: &Path, replace: Replace, progress: &Progress) -> Result<()> {
        let dataset = outgoing.data.dataset.clone().protecting(&outgoing.checked);
        let bytes = |bytes: &[u8]| dataset.write_file(path, replace, |out| out.write_all(bytes).map_err(Error::output));
        match self {
            Self::Picture { figure, size, extension: "png" } => bytes(&figure.png(*size)?),
            Self::Picture { figure, size, .. } => bytes(figure.svg(*size).as_bytes()),
            Self::Rows(rows) => dataset.write_file(path, replace, |out| rows.write_csv(out)),
            Self::Rates { queries, history } => {
                dataset.protecting(std::slice::from_ref(queries)).write_file(path, replace, |out| {
                    outgoing.project()?.rates(queries, history, progress)?.write(Format::Csv, out)
                })
            }
            Self::Tables => outgoing.project()?.export_with(path, replace, progress),
            Self::Report => {
                let (explorer, project) = (Explorer::new(&dataset, &outgoing.focus.measure)?, outgoing.project().ok());
                let mut report = Report::new(&explorer);
                (report.project, report.selection, report.look) =
                    (project.as_ref(), outgoing.focus.selection.clone(), outgoing.focus.look);
                report.write(path, replace, progress)
            }
            _ => outgoing.project()?.save_with(path, replace),
        }
    }
}

/// What a session has, for a job to write.
pub(crate) struct Outgoing {
    data: Arc<Data>,
    project: Option<Arc<Project>>,
    focus: Focus,
    checked: Vec<PathBuf>,
}

impl Outgoing {
    pub fn of(session: &Session) -> Self {
        Self {
            data: session.data.clone(),
            project: session.last_project().cloned(),
            focus: session.focus.clone(),
            checked: session.checked_files(),
        }
    }

    /// With the way that it is shown.
    pub fn project(&self) -> Result<Project> {
        let project = self
            .project
            .as_deref()
            .ok_or_else(|| Error::new(ErrorKind::Model, "There is no model to write. Train one first."))?;
        let mut project = project.clone().protecting(&self.checked);
        project.set_view(self.focus.view(&self.data));
        Ok(project)
    }
}

pub(crate) enum Answer {
    Chosen(PathBuf),
    /// Several logs, to be read as one.
    Several(Vec<PathBuf>),
    Cancelled,
    NoDialog,
}

/// Shows the system's dialog. It must be made on the UI thread, but waiting there would freeze the window.
pub(crate) fn ask(ctx: &Context, purpose: &Purpose, file_name: &str, folder: Option<&Path>) -> Job<Answer> {
    let mut dialog = AsyncFileDialog::new().set_title(purpose.title());
    if let Some(folder) = folder {
        dialog = dialog.set_directory(folder);
    }
    let asked = Instant::now();
    let answer: Choosing = match purpose {
        Purpose::Open | Purpose::Newer => Box::pin(dialog.pick_files()),
        Purpose::Holidays | Purpose::Series | Purpose::Queries => one(dialog.pick_file()),
        Purpose::OpenFolder | Purpose::Tables => one(dialog.pick_folder()),
        _ => one(dialog.set_file_name(file_name).save_file()),
    };
    Job::spawn(ctx, move |_| {
        Ok(match &pollster::block_on(answer).unwrap_or_default()[..] {
            [] if asked.elapsed() < QUICKER_THAN_A_PERSON => Answer::NoDialog,
            [] => Answer::Cancelled,
            [file] => Answer::Chosen(file.path().into()),
            files => Answer::Several(files.iter().map(|file| file.path().into()).collect()),
        })
    })
}

type Choosing = Pin<Box<dyn Future<Output = Option<Vec<FileHandle>>> + Send>>;

fn one(choice: impl Future<Output = Option<FileHandle>> + Send + 'static) -> Choosing {
    Box::pin(async { choice.await.map(|file| vec![file]) })
}
