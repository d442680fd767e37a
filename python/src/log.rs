//! A dataset, and the questions that need no model.

use eventlens::{CheckOptions, Dataset, Face, ForecastOptions, NoteKind, Result, Settings, is_project};
use pyo3::prelude::*;

use crate::answer::{Answer, Found};
use crate::arguments::{Input, Period, Subject, Training, choice, invalid, reading, until, whole};
use crate::model::Model;
use crate::work::Watch;

#[pyclass(frozen, module = "eventlens._core")]
pub struct Log(pub Dataset);

// Each method takes the arguments of its twin in Python.
#[expect(clippy::too_many_arguments)]
#[pymethods]
impl Log {
    #[staticmethod]
    fn read(
        watch: Watch,
        inputs: Vec<Input>,
        flags: Vec<String>,
        series: Vec<Input>,
        series_time: Option<String>,
    ) -> PyResult<Self> {
        watch.run(|progress| {
            let mut dataset = match &inputs[..] {
                [Input::Path(path)] if is_project(path) && flags.is_empty() => Dataset::open(path)?,
                [Input::Path(path)] if is_project(path) => {
                    let problem = format!("{} is a project, whose log has been read already.", path.display());
                    return Err(invalid(problem).with_remedy("Leave out the arguments for reading."));
                }
                _ => Dataset::read_all(Input::sources(inputs)?, &reading(flags)?, progress)?,
            };
            for table in series {
                dataset = dataset.with_series(table.source()?, series_time.as_deref())?;
            }
            Ok(Self(dataset))
        })
    }

    fn text(&self, watch: Watch) -> PyResult<String> {
        watch.run(|_| Ok(self.0.worded(Face::Python)))
    }

    fn json(&self, watch: Watch) -> PyResult<String> {
        watch.run(|_| Ok(serde_json::to_string(&self.0.inspection()).expect("every key is text")))
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes().iter().map(|note| note.worded(Face::Python)).collect()
    }

    /// The notes on rows that were left out.
    fn losses(&self) -> Vec<String> {
        let losses = self.0.notes().iter().filter(|note| note.kind() == NoteKind::Skipped);
        losses.map(|note| note.worded(Face::Python)).collect()
    }

    fn changes(&self, watch: Watch, subject: Subject, period: Period) -> PyResult<Answer> {
        watch.run(|progress| {
            let changes = subject.of(self.0.query())?.progress(progress).changes_during(period.within(&self.0)?)?;
            Ok(Answer(Found::Changes(changes, self.0.clone(), subject)))
        })
    }

    fn why(
        &self,
        watch: Watch,
        subject: Subject,
        during: String,
        against: Option<String>,
        against_terms: Vec<String>,
    ) -> PyResult<Answer> {
        watch.run(|progress| {
            let (query, during) = (subject.of(self.0.query())?.progress(progress), self.0.span(&during)?);
            let why = match (against.map(|written| self.0.span(&written)).transpose()?, &against_terms[..]) {
                (None, []) => query.why(during),
                (Some(against), []) => query.why_against(during, &query, against),
                (against, terms) => {
                    query.why_against(during.clone(), &self.0.query().matching(terms)?, against.unwrap_or(during))
                }
            };
            Ok(Answer(Found::Why(why?)))
        })
    }

    fn totals(&self, watch: Watch, subject: Subject, by: Vec<String>, period: Period) -> PyResult<Answer> {
        watch.run(|_| Ok(Answer(Found::Totals(subject.of(self.0.query())?.totals(&by, period.within(&self.0)?)?))))
    }

    fn forecast(
        &self,
        watch: Watch,
        subject: Subject,
        horizon: String,
        step: Option<String>,
        by: Option<String>,
        top: Option<i128>,
        level: f64,
    ) -> PyResult<Answer> {
        watch.run(|progress| {
            let mut options = ForecastOptions::new(horizon.parse()?);
            options.step = step.map(|step| step.parse()).transpose()?;
            options.top = top.map(|top| whole("top", top)).transpose()?;
            (options.by, options.level) = (by, level);
            let forecast = subject.of(self.0.query())?.progress(progress).forecast_with(&options)?;
            Ok(Answer(Found::Forecast(forecast, self.0.clone(), subject)))
        })
    }

    fn check(
        &self,
        watch: Watch,
        subject: Subject,
        newer: Vec<Input>,
        last: Option<String>,
        end: Option<String>,
        direction: Option<String>,
        at_least: f64,
        mute: Vec<String>,
        level: f64,
    ) -> PyResult<Answer> {
        watch.run(|progress| {
            let mut options = CheckOptions::default();
            options.direction = direction.map(|direction| choice("direction", &direction)).transpose()?;
            (options.measure, options.mute) = (subject.measure(), mute);
            (options.at_least, options.level) = (at_least, Some(level));
            let end = until(&self.0, end)?;
            let check = match last {
                Some(last) => self.0.check_last(last.parse()?, end, &options, progress),
                None => self.0.check(Input::sources(newer)?, end, &options, progress),
            };
            Ok(Answer(Found::Check(check?)))
        })
    }

    /// A `rank` of `None` leaves the default, unless the data are to choose it.
    fn fit(
        &self,
        watch: Watch,
        training: Training,
        model: String,
        rank: Option<i128>,
        chooses_rank: bool,
        restarts: i128,
    ) -> PyResult<Model> {
        watch.run(|progress| {
            let mut settings = training.settings()?;
            (settings.model, settings.restarts) = (choice("model", &model)?, whole("restarts", restarts)?);
            settings.auto_rank |= chooses_rank;
            if let Some(rank) = rank {
                (settings.rank, settings.auto_rank) = (whole("rank", rank)?, false);
            }
            self.0.fit(&settings, progress).map(Model)
        })
    }

    fn compare(&self, watch: Watch, training: Training, models: Vec<String>, ranks: Vec<i128>) -> PyResult<Answer> {
        watch.run(|progress| {
            let models: Vec<_> = models.iter().map(|model| choice("models", model)).collect::<Result<_>>()?;
            let models = if models.is_empty() { &eventlens::Model::ALL[..] } else { &models };
            let ranks: Vec<_> = ranks.into_iter().map(|rank| whole("ranks", rank)).collect::<Result<_>>()?;
            let ranks = if ranks.is_empty() { vec![Settings::default().rank] } else { ranks };
            Ok(Answer(Found::Comparison(self.0.compare(&training.settings()?, models, &ranks, progress)?)))
        })
    }
}
