//! Everything that a project can be shared as, in one folder.

mod folder;

use std::path::Path;

use self::folder::Folder;
use super::explore::{Explorer, Layout, Look, Report};
use super::{FileNames, Format, Project};
use crate::counts::{Changes, Measure, Strip, Table};
use crate::error::{Error, Result};
use crate::figure::{self, Figure};
use crate::progress::Progress;
use crate::store::disk::{self, Replace};

const MAP_SIZE: [u32; 2] = [920, 620];
const PLOT_SIZE: [u32; 2] = [920, 360];
const MOST_STRIPS: usize = 30;

/// Each table, and a column by which to know it after a spreadsheet has saved it again.
const TABLES: [(&str, &str); 6] = [
    ("events.csv", "followup_chance"),
    ("factors.csv", "cluster_name"),
    ("entries.csv", "background_rate"),
    ("training.csv", "nats_per_event"),
    ("changes.csv", "before_per_day"),
    ("effects.csv", "ratio"),
];
const REPORT: &str = "report.html";

impl Project {
    /// Writes tidy CSV tables, the figures as SVG and PNG, and `report.html` into a folder, which is
    /// made if need be.
    ///
    /// An earlier export in that folder is replaced as a whole or, if this one fails, not at all. Other files are left
    /// alone. It is refused if a file that the user has changed or put there is in the way.
    pub fn export_to(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.export_with(folder, Replace::Ours, &Progress::new())
    }

    /// The same as [`Project::export_to`], with a choice of what it may replace, for another thread to watch and cancel.
    pub fn export_with(&self, folder: impl AsRef<Path>, replace: Replace, progress: &Progress) -> Result<()> {
        let names = FileNames::of(self);
        let log = names.within(&self.report.file);
        let mut folder = Folder::claim(folder.as_ref(), self.export_names(), log, self.inputs(), replace)?;
        progress.track(|progress| {
            let explorer = Explorer::new(&self.dataset(), &Measure::Events)?;
            let changes = explorer.changes(&progress.part(0, 3))?;
            self.export_tables(&mut folder, &names, &changes, &progress.part(1, 3))?;
            self.export_figures(&mut folder, &explorer, &changes, &progress.part(2, 3))?;
            folder.commit()
        })
    }

    /// Every file that an export of this project may hold.
    fn export_names(&self) -> Vec<String> {
        let fixed = ["timeline", "changes", "effects", "elbo", "held-out"].map(String::from);
        let of_modes = self.mode_stems().flat_map(|stem| ["map", "ground", "bic"].map(|kind| format!("{kind}-{stem}")));
        let figures = fixed.into_iter().chain(of_modes).flat_map(|name| [format!("{name}.svg"), format!("{name}.png")]);
        TABLES.iter().map(|table| table.0).chain([REPORT]).map(String::from).chain(figures).collect()
    }

    /// What stands for each mode in the names of its figures.
    fn mode_stems(&self) -> impl Iterator<Item = String> {
        (1..).zip(self.fit.log.displayed_modes()).map(|(number, (_, mode))| {
            // A column's name can hold anything, and two can differ only in what a file name cannot.
            let safe: String = mode.name.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
            format!("{number}-{safe}")
        })
    }

    fn export_tables(
        &self,
        folder: &mut Folder,
        names: &FileNames,
        changes: &Changes,
        progress: &Progress,
    ) -> Result<()> {
        folder.add("factors.csv", |out| self.write_factors(out).map_err(Error::output))?;
        folder.add("entries.csv", |out| self.write_entries(out, progress))?;
        folder.add("training.csv", |out| self.write_curves(out).map_err(Error::output))?;
        folder.add("changes.csv", |out| changes.write_changes(out).map_err(Error::output))?;
        folder.add("effects.csv", |out| changes.effects_table().write(Format::Csv, out))?;
        let events = self.query().progress(progress).events(..);
        folder.add("events.csv", |out| events.write_naming(Some(names), Format::Csv, out))
    }

    fn export_figures(
        &self,
        folder: &mut Folder,
        explorer: &Explorer,
        found: &Changes,
        progress: &Progress,
    ) -> Result<()> {
        let mut write = |name: &str, bytes: &[u8]| progress.check().and_then(|()| folder.add(name, disk::bytes(bytes)));
        let mut draw = |name: &str, figure: &Figure, size| {
            write(&format!("{name}.svg"), figure.svg(size).as_bytes())?;
            write(&format!("{name}.png"), &figure.png(size)?)
        };
        let (log, period) = (&self.fit.log, self.period());
        let intensity = self.intensity(&[], progress)?;
        let mut timeline = explorer.time_series(&[], [period.start, period.end], 600, intensity.as_ref(), &[]).figure;
        timeline.marks.splice(0..0, figure::flagged(found, |_| true, log.period_of_rows()).iter().map(figure::flag));
        draw("timeline", &timeline, PLOT_SIZE)?;
        let of_rows = |rows: usize| [PLOT_SIZE[0], 104 + 20 * rows as u32];
        if !found.changes.is_empty() {
            let strips = Strip::all(&Table::of(log), &found.changes, found.changes.iter(), MOST_STRIPS);
            draw("changes", &figure::changes::strip_chart(log, &strips), of_rows(strips.len()))?;
        }
        if !found.effects.is_empty() {
            draw("effects", &figure::effects(&found.effects), of_rows(found.effects.len()))?;
        }
        ["elbo", "held-out"].iter().zip(self.curves()).try_for_each(|(name, curve)| draw(name, &curve, PLOT_SIZE))?;
        for (stem, (index, mode)) in self.mode_stems().zip(log.displayed_modes()) {
            let has_map = self.maps[index].rank() > 0 && self.maps[index].entities() > 1;
            let ground = (has_map && self.has_ground(&mode.name)).then_some(("ground", Layout::Ground));
            for (kind, layout) in has_map.then_some(("map", Layout::Behaviour)).into_iter().chain(ground) {
                let atlas = self.atlas(&mode.name, &Look { layout, ..Look::default() }, progress)?;
                draw(&format!("{kind}-{stem}"), &atlas.figure(), MAP_SIZE)?;
            }
            self.clusters[index]
                .iter()
                .try_for_each(|clusters| draw(&format!("bic-{stem}"), &figure::bic(clusters), PLOT_SIZE))?;
        }
        progress.report(0.5)?;
        let mut report = Report::new(explorer);
        report.project = Some(self);
        write(REPORT, report.html(&progress.part(1, 2))?.as_bytes())
    }
}
