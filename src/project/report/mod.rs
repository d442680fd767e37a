//! The report: one HTML page that needs no script, no network and no Eventlens.

mod counts;
mod model;
mod page;

use std::path::Path;

use self::page::Page;
pub(super) use self::page::is_untouched;
use super::explore::{Explorer, Look, Selection};
use super::{FileNames, Project};
use crate::counts::Measure;
use crate::error::Result;
use crate::note::NoteKind;
use crate::progress::Progress;
use crate::store::disk::{self, Found, Replace};
use crate::text;

/// One page for a manager: the cards, the first changes, the maps and the forecast, with the rest folded away.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The rows and their measure.
    pub explorer: &'a Explorer,
    /// A model of the same rows, which adds the maps and the follow-ups.
    pub project: Option<&'a Project>,
    /// A comparison to put after the cards.
    pub selection: Selection,
    /// How the maps are drawn.
    pub look: Look,
}

impl<'a> Report<'a> {
    /// Of the rows alone.
    pub fn new(explorer: &'a Explorer) -> Self {
        Self { explorer, project: None, selection: Selection::default(), look: Look::default() }
    }

    /// Writes the page. It names labels, and files without their folders.
    pub fn write(&self, path: impl AsRef<Path>, replace: Replace, progress: &Progress) -> Result<()> {
        let (path, dataset) = (path.as_ref(), self.explorer.dataset());
        let origin =
            self.project.map_or_else(|| dataset.origin.clone().and_files_of(&dataset.options), Project::inputs);
        let identify = || match path.extension() {
            _ if is_untouched(path) => Found::Ours,
            Some(extension) if extension == "html" => Found::Altered,
            _ => Found::Foreign,
        };
        disk::check(path, &origin, replace, identify)?;
        let html = self.html(progress)?;
        disk::check(path, &origin, replace, identify)?;
        disk::write(path, &origin, disk::bytes(html.as_bytes()))
    }

    /// The page as text.
    pub fn html(&self, progress: &Progress) -> Result<String> {
        let (explorer, dataset) = (self.explorer, self.explorer.dataset());
        let names = FileNames::of_dataset(dataset);
        let mut page = Page::new(&names.within(&dataset.report.file));
        page.lead(&dataset.headline());
        page.aside(&dataset.description());
        dataset.report.alarm().iter().for_each(|alarm| page.alarm(&names.within(alarm)));

        let part = |index| progress.part(index, 4);
        let model = self.project.map(|project| model::Sections::new(project, &names, &part(0))).transpose()?;
        let mut cards =
            vec![explorer.peak_card(), Some(explorer.change_card(&part(1))?), explorer.outlook_card(&part(2))?];
        if let Some(model) = &model {
            cards.extend([model.project.groups_card(&part(2))?, model.project.follow_ups_card(&model.follow_ups)]);
        }
        page.cards(cards.iter().flatten());
        model.iter().for_each(|model| model.trust(&mut page));

        if !self.selection.is_all() {
            counts::comparison(&mut page, explorer, &self.selection, &part(2))?;
        }
        counts::changes(&mut page, explorer, &part(2))?;
        model.iter().try_for_each(|model| model.maps(&mut page, &self.look, &part(3)))?;
        counts::forecast(&mut page, explorer, &part(3))?;

        page.heading("In more detail");
        counts::details(&mut page, explorer, &part(3))?;
        model.iter().for_each(|model| model.details(&mut page));
        page.fold("How the file was read", |page| {
            let report = &dataset.report;
            let events = text::counted(dataset.log.total_events(), "event");
            let [read, filtered, skipped] = dataset.reading().rows.map(text::count);
            page.paragraph(&format!("{read} rows gave {events}, with {filtered} filtered out and {skipped} skipped."));
            // A label may look like a path, and must stay as it is.
            let notes = report.notes.iter().zip(report.worded_notes());
            page.list(
                notes.map(|(note, words)| if note.kind() == NoteKind::Labels { words } else { names.within(&words) }),
            );
        });
        page.aside(concat!(
            "Made with Eventlens ",
            env!("CARGO_PKG_VERSION"),
            ", after Shandian Zhe and Yishuai Du, “Stochastic Nonparametric Event-Tensor Decomposition”, NeurIPS 2018."
        ));
        progress.report(1.0)?;
        Ok(page.into_html())
    }
}

impl Project {
    /// Writes the report alone: one HTML page that needs no script, no network and no Eventlens.
    ///
    /// It names labels, and files without their folders. It replaces only a report that has not been edited.
    pub fn write_report(&self, path: impl AsRef<Path>, progress: &Progress) -> Result<()> {
        self.write_report_with(path, Replace::Ours, progress)
    }

    /// The same as [`Project::write_report`], with a choice of what it may replace.
    pub fn write_report_with(&self, path: impl AsRef<Path>, replace: Replace, progress: &Progress) -> Result<()> {
        let explorer = Explorer::new(&self.dataset(), &Measure::Events)?;
        Report { project: Some(self), ..Report::new(&explorer) }.write(path, replace, progress)
    }
}
