//! A file on its way in: the state of the import screen.

use std::path::Path;
use std::sync::Arc;

use eframe::egui::Context;

use eventlens::explore::Preview;
use eventlens::{Dataset, ReadOptions, Result, Settings, Source};

use super::data::Data;
use super::files::Purpose;
use super::job::Job;
use crate::samples::Planted;

/// The columns that fit on a small screen.
const NARROW: usize = 5;

/// What to do as soon as the file is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    Show,
    Train,
}

pub(crate) struct Opening {
    pub source: Source,
    pub options: ReadOptions,
    pub settings: Settings,
    pub next: Option<Next>,
    pub planted: Option<Planted>,
    /// Whether it is the session's own file, read in another way.
    pub is_rereading: bool,
    /// The frame in which it began, which tells its screen from another file's.
    pub began: u64,
    /// Stays while newer options are tried, so that the screen does not flicker.
    pub preview: Option<Preview>,
    /// In a wide table the guessed columns come first, where they can be seen. Later choices move none.
    pub column_order: Vec<usize>,
    /// `None` while the file is being read with `options`.
    pub outcome: Option<Result<Arc<Data>>>,
    previewing: Option<Job<Preview>>,
    reading: Option<Job<Arc<Data>>>,
}

impl Opening {
    pub fn new(ctx: &Context, source: Source, options: ReadOptions, settings: Settings, next: Option<Next>) -> Self {
        let mut opening = Self {
            source,
            options,
            settings,
            next,
            planted: None,
            is_rereading: false,
            began: ctx.cumulative_pass_nr(),
            preview: None,
            column_order: Vec::new(),
            outcome: None,
            previewing: None,
            reading: None,
        };
        opening.read(ctx);
        opening
    }

    /// Reads the file afresh with the present options.
    pub fn read(&mut self, ctx: &Context) {
        let source = self.source.clone();
        let options = self.options.clone();
        self.previewing = Some(Job::spawn(ctx, move |progress| source.preview(&options, progress)));
        let source = self.source.clone();
        let options = self.options.clone();
        self.reading = Some(Job::spawn(ctx, move |progress| Ok(Data::of(Dataset::read(source, &options, progress)?))));
        self.outcome = None;
    }

    /// Adds a file of holidays or a series to the options.
    pub fn attach(&mut self, ctx: &Context, purpose: &Purpose, path: &Path) {
        match purpose {
            Purpose::Holidays => self.options.holidays = Some(path.display().to_string()),
            _ if self.options.series.iter().any(|series| series == path) => return,
            _ => self.options.series.push(path.into()),
        }
        self.read(ctx);
    }

    pub fn poll(&mut self) {
        // If there is no preview, the reading fails too, and says why.
        if let Some(preview) = Job::finish(&mut self.previewing) {
            self.preview = preview.ok();
            if let Some(Preview { columns, time, modes, .. }) =
                self.preview.as_ref().filter(|new| new.columns.len() != self.column_order.len())
            {
                self.column_order = (0..columns.len()).collect();
                if columns.len() > NARROW {
                    self.column_order
                        .sort_by_key(|&i| (!time.contains(&columns[i].name), !modes.contains(&columns[i].name)));
                }
            }
        }
        if let Some(outcome) = Job::finish(&mut self.reading) {
            // An early click on Train must not carry the user past what they need to see.
            if !outcome.as_ref().is_ok_and(|data| data.reading.alarm.is_none()) {
                self.next = None;
            }
            self.outcome = Some(outcome);
        }
    }

    pub fn data(&self) -> Option<&Arc<Data>> {
        self.outcome.as_ref()?.as_ref().ok()
    }

    pub fn fraction(&self) -> f32 {
        self.reading.as_ref().map_or(1.0, Job::fraction)
    }
}
