//! A project: a log with its fitted model.

use std::path::PathBuf;

use eventlens::{Face, Note, Project};
use pyo3::prelude::*;

use crate::answer::{Answer, Figure, Found};
use crate::arguments::{Input, Period, Subject, replace, until, whole};
use crate::arrow_out::Table;
use crate::log::Log;
use crate::work::Watch;

#[pyclass(frozen, module = "eventlens._core")]
pub struct Model(pub Project);

fn worded(notes: &[Note]) -> Vec<String> {
    notes.iter().map(|note| note.worded(Face::Python)).collect()
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(watch: Watch, path: PathBuf) -> PyResult<Self> {
        watch.run(|_| Project::open(path).map(Self))
    }

    fn save(&self, watch: Watch, path: PathBuf, force: bool) -> PyResult<()> {
        watch.run(|_| self.0.save_with(path, replace(force)))
    }

    fn export(&self, watch: Watch, folder: PathBuf, force: bool) -> PyResult<()> {
        watch.run(|progress| self.0.export_with(folder, replace(force), progress))
    }

    fn log(&self) -> Log {
        Log(self.0.dataset())
    }

    fn modes(&self) -> Vec<&str> {
        self.0.modes()
    }

    fn text(&self, watch: Watch) -> PyResult<String> {
        watch.run(|_| Ok(self.0.to_string()))
    }

    fn json(&self, watch: Watch) -> PyResult<String> {
        watch.run(|_| Ok(serde_json::to_string(&self.0.summary()).expect("every key is text")))
    }

    fn factors(&self, watch: Watch, mode: String) -> PyResult<Table> {
        watch.run(|_| self.0.factors(&mode).map(Table::from))
    }

    fn map(&self, watch: Watch, mode: String) -> PyResult<Figure> {
        watch.run(|progress| self.0.map_figure(&mode, progress).map(Figure))
    }

    fn neighbours(&self, watch: Watch, mode: String, label: String, most: i128) -> PyResult<Vec<&str>> {
        watch.run(|_| self.0.neighbours(&mode, &label, whole("most", most)?))
    }

    fn with_clusters(
        &self,
        watch: Watch,
        mode: String,
        count: Option<i128>,
        names: Vec<(i128, String)>,
    ) -> PyResult<Self> {
        watch.run(|_| {
            let mut project = self.0.clone();
            count.map(|count| project.set_cluster_count(&mode, whole("count", count)?)).transpose()?;
            for (cluster, name) in names {
                project.rename_cluster(&mode, whole("names", cluster)?, &name)?;
            }
            Ok(Self(project))
        })
    }

    fn timeline(&self, watch: Watch, subject: Subject, period: Period, points: i128) -> PyResult<Answer> {
        watch.run(|progress| {
            let query = subject.of(self.0.query())?.progress(progress);
            Ok(Answer(Found::Timeline(query.timeline(period.within(&self.0.dataset())?, whole("points", points)?)?)))
        })
    }

    fn events(&self, watch: Watch, subject: Subject, period: Period) -> PyResult<Table> {
        watch.run(|progress| {
            let query = subject.of(self.0.query())?.progress(progress);
            query.events(period.within(&self.0.dataset())?).table().map(Table::from)
        })
    }

    fn explain(&self, watch: Watch, subject: Subject) -> PyResult<Answer> {
        watch.run(|progress| Ok(Answer(Found::Findings(subject.of(self.0.query())?.progress(progress).findings()?))))
    }

    /// With the notes on the rows that were left out.
    fn rates(&self, watch: Watch, queries: Input, history: Vec<Input>) -> PyResult<(Table, Vec<String>)> {
        watch.run(|progress| {
            let rates = self.0.rates(queries.source()?, Input::sources(history)?, progress)?;
            Ok((rates.table().into(), worded(&rates.notes)))
        })
    }

    /// With the new events, those already held and the revised totals, and the notes.
    fn update(
        &self,
        watch: Watch,
        newer: Vec<Input>,
        end: Option<String>,
    ) -> PyResult<(Self, [usize; 3], Vec<String>)> {
        watch.run(|progress| {
            let update = self.0.update_until(Input::sources(newer)?, until(&self.0.dataset(), end)?, progress)?;
            let counts = [update.new_events, update.already_held, update.revised_totals];
            Ok((Self(update.project), counts, worded(&update.notes)))
        })
    }
}
