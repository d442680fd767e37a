//! Asking for a path, and writing to it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::Context;
use rfd::{AsyncFileDialog, FileHandle};

use super::action::Action;
use super::job::Job;
use super::rows::RowsIn;
use super::table::Sort;
use crate::error::Result;
use crate::figure::Figure;
use crate::progress::Progress;
use crate::project::{Format, Project};
use crate::store::disk::{self, Found, Origin, Replace};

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
    Rows(RowsIn, Sort),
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

    pub fn write(
        &self,
        project: Option<Project>,
        origin: Origin,
        path: &Path,
        replace: Replace,
        progress: &Progress,
    ) -> Result<()> {
        let plain = |origin: &Origin, fill: &dyn Fn(&mut dyn Write) -> Result<()>| {
            disk::check(path, origin, replace, || Found::Foreign)?;
            disk::write(path, origin, fill)
        };
        match (self, project.map(|project| project.with_origin(origin.clone()))) {
            (Self::Picture { figure, size, extension: "png" }, _) => {
                plain(&origin, &|out| disk::bytes(&figure.png(*size)?)(out))
            }
            (Self::Picture { figure, size, .. }, _) => {
                plain(&origin, &|out| disk::bytes(figure.svg(*size).as_bytes())(out))
            }
            (Self::Rows(rows, sort), _) => plain(&origin, &|out| rows.write(*sort, out, progress)),
            (Self::Rates { queries, history }, Some(project)) => plain(&origin.and([queries]).and(history), &|out| {
                project.rates(queries, history, progress)?.write(Format::Csv, out)
            }),
            (Self::Project(_), Some(project)) => project.save_with(path, replace),
            (Self::Tables, Some(project)) => project.export_with(path, replace, progress),
            (Self::Report, Some(project)) => project.write_report_with(path, replace, progress),
            _ => Err(crate::Error::of(crate::ErrorKind::Model, "There is no model to write. Train one first.")),
        }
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
