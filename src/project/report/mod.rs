//! The report: one HTML page that needs no script, no network and no Eventlens.

mod changes;
mod overview;
mod page;
mod questions;

use std::path::Path;

pub(super) use self::page::is_untouched;
use self::page::{HALF, Page, WIDE};
use super::export::{Gallery, MAP_SIZE};
use super::overview::Evidence;
use super::{FileNames, Project};
use crate::analysis::clusters::Clusters;
use crate::analysis::findings::Findings;
use crate::analysis::profile::{Profile, lift};
use crate::analysis::stability::Stability;
use crate::counts::{LabelFilter, Table, UnusualTimes};
use crate::error::Result;
use crate::figure::Ink;
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::store::disk::{self, Found, Replace};
use crate::text;

const LISTED_MEMBERS: usize = 60;
const LISTED_PARTNERS: usize = 3;

impl Project {
    /// Writes the report alone: one HTML page that needs no script, no network and no Eventlens.
    ///
    /// It names labels, and files without their folders. It replaces only a report that has not been edited.
    pub fn write_report(&self, path: impl AsRef<Path>, progress: &Progress) -> Result<()> {
        self.write_report_with(path, Replace::Ours, progress)
    }

    /// The same as [`Project::write_report`], with a choice of what it may replace.
    pub fn write_report_with(&self, path: impl AsRef<Path>, replace: Replace, progress: &Progress) -> Result<()> {
        let (path, origin) = (path.as_ref(), self.inputs());
        let identify = || match path.extension() {
            _ if is_untouched(path) => Found::Ours,
            Some(extension) if extension == "html" => Found::Altered,
            _ => Found::Foreign,
        };
        disk::check(path, &origin, replace, identify)?;
        let html = progress.track(|progress| self.report_html(&Gallery::new(self, progress)?, progress))?;
        disk::check(path, &origin, replace, identify)?;
        disk::write(path, &origin, disk::bytes(html.as_bytes()))
    }

    pub(super) fn report_html(&self, gallery: &Gallery, progress: &Progress) -> Result<String> {
        let names = FileNames::of(self);
        let mut page = Page::new(&names.within(&self.report.file));
        self.report.alarm().iter().for_each(|alarm| page.alarm(&names.within(alarm)));
        let unusual = UnusualTimes::among(&Table::of(&self.fit.log), &gallery.changes.found, &LabelFilter::default());
        let found = Findings::new(&self.fit, unusual, &progress.part(0, 2))?;
        overview::write(&mut page, self, &found, &gallery.changes.found);
        Note::for_scripts(&self.fit.notes).for_each(|note| page.alarm(&names.within(&note)));
        page.figure(&gallery.timeline, WIDE);
        changes::write(&mut page, &gallery.changes);

        for ((index, mode), pictures) in self.fit.log.displayed_modes().zip(&gallery.modes) {
            page.heading(
                &overview::anchor(Evidence::Groups(index)),
                &format!("{}: {}", mode.name, self.cluster_headline(index)),
            );
            if let Some(map) = &pictures.map {
                page.aside("Entities that behave alike lie close together. Only distances matter, and a dot's area follows its events.");
                page.figure(map, MAP_SIZE);
            }
            if let Some(ground) = &pictures.ground {
                page.figure(ground, MAP_SIZE);
            }
            self.agreements(index).iter().for_each(|agreement| page.paragraph(&agreement.summary));
            if let Some(clusters) = &self.clusters[index] {
                self.cluster_table(&mut page, index, clusters, progress)?;
            }
            pictures.bic.iter().for_each(|bic| page.figure(bic, HALF));
        }

        questions::write(&mut page, self, &found, &progress.part(1, 2))?;

        page.heading("training", "Training");
        page.facts(&self.facts());
        gallery.training.iter().for_each(|(_, figure)| page.figure(figure, HALF));
        page.subheading("Settings");
        page.facts(&self.settings_facts());
        page.code(&self.command_line_naming(|path| names.name(path).into()));
        page.subheading("How the file was read");
        let report = &self.report;
        let events = text::counted(self.fit.log.total_events(), "event");
        let [read, filtered, skipped] =
            [report.rows_read, report.rows_filtered, report.rows_skipped()].map(text::count);
        page.paragraph(&format!("{read} rows gave {events}, with {filtered} filtered out and {skipped} skipped."));
        // A label may look like a path, and must stay as it is.
        let notes = report.notes.iter().zip(report.worded_notes());
        page.list(
            notes.map(|(note, words)| if note.kind() == NoteKind::Labels { words } else { names.within(&words) }),
        );
        page.aside(concat!(
            "Made with Eventlens ",
            env!("CARGO_PKG_VERSION"),
            ", after Shandian Zhe and Yishuai Du, “Stochastic Nonparametric Event-Tensor Decomposition”, NeurIPS 2018."
        ));
        Ok(page.into_html())
    }

    fn settings_facts(&self) -> Vec<(&'static str, String)> {
        let fit = &self.fit;
        let scale = self.fit.events.scale;
        let held_out = text::counted(fit.log.event_count() - fit.boundary.events, "event");
        let mut facts = vec![
            ("Seed", fit.settings.seed.to_string()),
            ("Maps", format!("from {}", text::counted(self.restarts, "fit"))),
            ("Held out", format!("the last {held_out}, scored by the {:?} protocol", fit.settings.protocol)),
            ("Clock's step", scale.duration(scale.resolution)),
        ];
        facts.extend(fit.model.window().map(|window| {
            let length = scale.duration(window.length);
            let parents = window.max_parents;
            ("Window", format!("{length}, or {} if that is sooner", text::counted(parents, "event")))
        }));
        facts
    }

    fn cluster_table(&self, page: &mut Page, index: usize, clusters: &Clusters, progress: &Progress) -> Result<()> {
        let log = &self.fit.log;
        let mode = &self.fit.log.modes[index];
        let traits = self.cluster_traits(index);
        let row = |(number, group): (usize, &crate::analysis::clusters::Cluster)| {
            let mark =
                clusters.stability.as_ref().map(|marks| format!(" ({})", Stability::word(marks.clusters[number])));
            let name = format!("{}. {}{}", number + 1, clusters.name(number, mode), mark.unwrap_or_default());
            let member = |&entity: &u32| {
                let rare = mode.counts[entity as usize] < clusters.rare_below;
                format!("{}{}", text::shortened(&mode.labels[entity as usize], 80), if rare { "*" } else { "" })
            };
            let mut members: Vec<String> = group.members.iter().take(LISTED_MEMBERS).map(member).collect();
            members.extend(
                (group.members.len() > LISTED_MEMBERS)
                    .then(|| format!("and {} more", text::count(group.members.len() - LISTED_MEMBERS))),
            );
            let profile = Profile::new(log, index, &group.members, progress)?;
            let partners = profile.partners.iter().take(LISTED_PARTNERS).map(|partner| {
                let label = &log.modes[partner.mode].labels[partner.entity as usize];
                let events = partner.events;
                format!("{}× usual with {label} ({}).", lift(events), text::counted(events.observed, "event"))
            });
            let described = Some(traits[number].clone()).filter(|words| !words.is_empty());
            let apart: Vec<String> = described.into_iter().chain(profile.rhythm()).chain(partners).collect();
            Ok((
                Some(Ink::Cluster(number)),
                vec![name, text::count(self.fit.log.unsampled(group.events)), members.join(" · "), apart.join("\n")],
            ))
        };
        let rows: Vec<_> = clusters.groups.iter().enumerate().map(row).collect::<Result<_>>()?;
        page.table(&["Cluster", "#Events", "Members, busiest first", "What sets it apart"], rows);
        if mode.counts.iter().take(clusters.of_entity.len()).any(|&count| count < clusters.rare_below) {
            page.aside(&format!("* Under {} events, so its place is uncertain.", clusters.rare_below));
        }
        Ok(())
    }
}
