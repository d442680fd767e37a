//! Everything that a project can be shared as, in one folder.

mod folder;

use std::path::Path;

use self::folder::Folder;
use super::{FileNames, Format, Project};
use crate::analysis::attributes::Places;
use crate::analysis::timeline::{Series, whole_period};
use crate::counts::{Changes, Strip, Table};
use crate::error::{Error, Result};
use crate::events::Selection;
use crate::figure::{self, Figure};
use crate::progress::Progress;
use crate::store::disk::{self, Replace};

pub(super) const MAP_SIZE: [u32; 2] = [920, 620];
const PLOT_SIZE: [u32; 2] = [920, 360];
const MOST_STRIPS: usize = 30;

/// A project's main figures.
pub(super) struct Gallery {
    pub timeline: Figure,
    pub changes: ChangeFigures,
    /// With their file names.
    pub training: Vec<(&'static str, Figure)>,
    /// In the user's order.
    pub modes: Vec<ModeFigures>,
}

pub(super) struct ModeFigures {
    pub map: Option<Figure>,
    /// The same clusters at their latitudes and longitudes.
    pub ground: Option<Figure>,
    pub bic: Option<Figure>,
}

/// Each figure has its size, which follows its rows.
pub(super) struct ChangeFigures {
    pub found: Changes,
    pub strips: Option<(Figure, [u32; 2])>,
    pub effects: Option<(Figure, [u32; 2])>,
}

impl ChangeFigures {
    fn new(project: &Project, found: Changes) -> Self {
        let size = |rows: usize| [PLOT_SIZE[0], 104 + 20 * rows as u32];
        let rows = Strip::all(&Table::of(&project.fit.log), &found.changes, found.changes.iter(), MOST_STRIPS);
        let strips = (figure::changes::strip_chart(&project.fit.log, &rows, |_| true), size(rows.len()));
        let effects = (figure::changes::effects(&found.effects), size(found.effects.len()));
        Self {
            strips: (!found.changes.is_empty()).then_some(strips),
            effects: (!found.effects.is_empty()).then_some(effects),
            found,
        }
    }
}

impl Gallery {
    pub fn new(project: &Project, progress: &Progress) -> Result<Self> {
        let log = &project.fit.log;
        let curves = &project.fit.curves;
        let all = Selection::all(log.modes.len());
        let mut timeline = figure::whole_timeline("All events", &Series::new(&project.fit, &all, progress)?);
        let found = project.query().progress(progress).changes()?;
        let flagged = figure::changes::flagged(&found, &Default::default(), whole_period(log));
        timeline.marks.splice(0..0, flagged.iter().map(figure::changes::flag));
        let changes = ChangeFigures::new(project, found);
        let mut training = vec![("elbo", figure::elbo(curves))];
        training.extend((!curves.held_out.is_empty()).then(|| ("held-out", figure::held_out(curves))));
        let modes = log.displayed_modes().map(|(index, mode)| {
            let map = &project.maps[index];
            let clusters = project.clusters[index].as_ref();
            let has_map = map.rank() > 0 && map.entities() > 1;
            let map = has_map.then(|| project.map(index, progress)).transpose()?;
            let ground = map.as_ref().and_then(|map| Some(map.on_the_ground(&Places::find(log, index)?.points)));
            Ok(ModeFigures {
                map: map.map(|map| figure::map(mode, &map, clusters)),
                ground: ground.map(|map| figure::map(mode, &map, clusters)),
                bic: clusters.map(figure::bic),
            })
        });
        Ok(Self { timeline, changes, training, modes: modes.collect::<Result<_>>()? })
    }
}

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
            let gallery = Gallery::new(self, &progress.part(0, 3))?;
            self.export_tables(&mut folder, &names, &gallery.changes.found, &progress.part(1, 3))?;
            self.export_figures(&mut folder, &gallery, &progress.part(2, 3))?;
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

    fn export_figures(&self, folder: &mut Folder, gallery: &Gallery, progress: &Progress) -> Result<()> {
        let mut write = |name: &str, bytes: &[u8]| progress.check().and_then(|()| folder.add(name, disk::bytes(bytes)));
        let mut draw = |name: &str, figure: &Figure, size| {
            write(&format!("{name}.svg"), figure.svg(size).as_bytes())?;
            write(&format!("{name}.png"), &figure.png(size)?)
        };
        draw("timeline", &gallery.timeline, PLOT_SIZE)?;
        for (name, figure) in [("changes", &gallery.changes.strips), ("effects", &gallery.changes.effects)] {
            figure.iter().try_for_each(|(figure, size)| draw(name, figure, *size))?;
        }
        gallery.training.iter().try_for_each(|(name, figure)| draw(name, figure, PLOT_SIZE))?;
        for (stem, figures) in self.mode_stems().zip(&gallery.modes) {
            figures.map.iter().try_for_each(|map| draw(&format!("map-{stem}"), map, MAP_SIZE))?;
            figures.ground.iter().try_for_each(|map| draw(&format!("ground-{stem}"), map, MAP_SIZE))?;
            figures.bic.iter().try_for_each(|bic| draw(&format!("bic-{stem}"), bic, PLOT_SIZE))?;
        }
        progress.report(0.5)?;
        write(REPORT, self.report_html(gallery, &progress.part(1, 2))?.as_bytes())
    }
}
