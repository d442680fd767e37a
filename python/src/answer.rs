//! A result of any question, and its figure.

use eventlens::{Changes, Check, Comparison, Dataset, Findings, Forecast, Picture, Timeline, Totals, Why};
use pyo3::prelude::*;

use crate::arguments::Subject;
use crate::arrow_out::Table;
use crate::work::Watch;

pub enum Found {
    /// With what was asked, which the figure needs.
    Changes(Changes, Dataset, Subject),
    Forecast(Forecast, Dataset, Subject),
    Why(Why),
    Totals(Totals),
    Check(Check),
    Timeline(Timeline),
    Findings(Findings),
    Comparison(Comparison),
}

#[pyclass(frozen, module = "eventlens._core")]
pub struct Answer(pub Found);

#[pymethods]
impl Answer {
    /// What the command prints, unless that is a table.
    fn text(&self) -> Option<String> {
        Some(match &self.0 {
            Found::Changes(changes, ..) => changes.to_string(),
            Found::Forecast(forecast, ..) => forecast.to_string(),
            Found::Why(why) => why.to_string(),
            Found::Check(check) => check.to_string(),
            Found::Findings(findings) => findings.to_string(),
            Found::Comparison(comparison) => comparison.to_string(),
            Found::Totals(_) | Found::Timeline(_) => return None,
        })
    }

    fn json(&self) -> String {
        let json = match &self.0 {
            Found::Changes(changes, ..) => serde_json::to_string(changes),
            Found::Forecast(forecast, ..) => serde_json::to_string(forecast),
            Found::Why(why) => serde_json::to_string(why),
            Found::Totals(totals) => serde_json::to_string(totals),
            Found::Check(check) => serde_json::to_string(check),
            Found::Timeline(timeline) => serde_json::to_string(timeline),
            Found::Findings(findings) => serde_json::to_string(findings),
            Found::Comparison(comparison) => serde_json::to_string(comparison),
        };
        json.expect("every key is text")
    }

    /// Each with its name, the main one first.
    fn tables(&self) -> Vec<(&'static str, Table)> {
        let tables = match &self.0 {
            Found::Changes(it, ..) => {
                vec![("changes", it.table()), ("members", it.members_table()), ("effects", it.effects_table())]
            }
            Found::Forecast(it, ..) => vec![("forecast", it.table()), ("steps", it.steps_table())],
            Found::Why(it) => vec![("drivers", it.table()), ("labels", it.labels_table())],
            Found::Totals(it) => vec![("totals", it.table())],
            Found::Check(it) => vec![
                ("alerts", it.table()),
                ("members", it.members_table()),
                ("steps", it.steps_table()),
                ("new_labels", it.new_labels_table()),
            ],
            Found::Timeline(it) => vec![("timeline", it.table())],
            Found::Findings(it) => vec![("pairs", it.table()), ("unusual", it.unusual_table())],
            Found::Comparison(it) => vec![("models", it.table())],
        };
        tables.into_iter().map(|(name, table)| (name, table.into())).collect()
    }

    fn figure(&self, watch: Watch) -> PyResult<Option<Figure>> {
        let picture = watch.run(|_| {
            Ok(Some(match &self.0 {
                Found::Changes(changes, dataset, subject) => changes.figure(&subject.of(dataset.query())?),
                Found::Forecast(forecast, dataset, subject) => forecast.figure(&subject.of(dataset.query())?)?,
                Found::Why(why) => why.figure(),
                Found::Totals(totals) => totals.figure(),
                Found::Check(check) => check.figure(),
                Found::Timeline(timeline) => timeline.figure(),
                Found::Findings(findings) => return Ok(findings.figure()),
                Found::Comparison(comparison) => comparison.figure(),
            }))
        })?;
        Ok(picture.map(Figure))
    }
}

#[pyclass(frozen, module = "eventlens._core")]
pub struct Figure(pub Picture);

#[pymethods]
impl Figure {
    fn svg(&self, watch: Watch) -> PyResult<String> {
        watch.run(|_| Ok(self.0.svg()))
    }

    fn png(&self, watch: Watch) -> PyResult<Vec<u8>> {
        watch.run(|_| self.0.png())
    }
}
