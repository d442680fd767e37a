//! The commands that read a log or a project.

use std::path::Path;

use serde_json::json;

use super::arguments::{Compare, Export, Fit, Log, Rank, Saved, Simulate, Stretch, Timeline};
use super::output::{answer, note, stream, with_bar};
use eventlens::{Dataset, Lock, Model, Project, Result, Source, text};

fn read(call: &Log) -> Result<Dataset> {
    with_bar("Reading", |progress| Dataset::read_all(&call.files, &call.reading, progress))
}

pub(super) fn describe(project: &Project, json: bool) -> Result<()> {
    answer(json, || project.summary(), || project.to_string())
}

/// Takes the right to save a project, and says so if that means waiting.
pub(super) fn lock(project: &Path) -> Result<Lock> {
    Lock::acquire(project, || note(&format!("Waiting for another update of {} to end.", project.display())))
}

pub(super) fn inspect(call: &Log) -> Result<()> {
    let dataset = read(call)?;
    answer(call.json, || dataset.inspection(), || dataset.to_string())
}

pub(super) fn fit(call: &Fit) -> Result<()> {
    call.fitting.start_threads()?;
    let replace = call.writing.replace();
    if let Some(output) = &call.output {
        Source::all(&call.log.files).check_save(&call.log.reading, output, replace)?;
    }
    let mut settings = call.fitting.settings();
    (settings.model, settings.restarts) = (call.model, call.restarts);
    match call.rank {
        Rank::Auto => settings.auto_rank = true,
        Rank::Given(rank) => (settings.rank, settings.auto_rank) = (rank, false),
    }
    let dataset = read(&call.log)?;
    let project = with_bar("Training", |progress| dataset.fit(&settings, progress))?;
    // The results are printed even if they could not be saved.
    let saved = call.output.as_ref().map_or(Ok(()), |output| project.save_under(&lock(output)?, replace));
    describe(&project, call.log.json).and(saved)
}

pub(super) fn show(call: &Saved) -> Result<()> {
    describe(&Project::open(&call.project)?, call.json)
}

pub(super) fn compare(call: &Compare) -> Result<()> {
    call.fitting.start_threads()?;
    let dataset = read(&call.log)?;
    let models = if call.model.is_empty() { &Model::ALL[..] } else { &call.model };
    let settings = call.fitting.settings();
    let comparison = with_bar("Comparing", |progress| dataset.compare(&settings, models, &call.rank, progress))?;
    answer(call.log.json, || &comparison, || comparison.to_string())
}

pub(super) fn export(call: &Export) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    with_bar("Exporting", |progress| project.export_with(&call.folder, call.writing.replace(), progress))?;
    let folder = call.folder.display().to_string();
    answer(
        call.saved.json,
        || json!({ "folder": folder }),
        || format!("Wrote the tables, the figures and report.html to {folder}"),
    )
}

pub(super) fn timeline(call: &Timeline) -> Result<()> {
    let stretch = &call.stretch;
    let project = Project::open(&stretch.saved.project)?;
    let query = project.query().matching(&stretch.entry)?;
    let period = stretch.period.within(&project.dataset())?;
    let timeline = with_bar("Summing", |progress| query.progress(progress).timeline(period, call.points as usize))?;
    stream(stretch.saved.json, |format, out| timeline.write(format, out))
}

pub(super) fn events(call: &Stretch) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    let events = project.query().matching(&call.entry)?.events(call.period.within(&project.dataset())?);
    stream(call.saved.json, |format, out| events.write(format, out))
}

pub(super) fn simulate(call: &Simulate) -> Result<()> {
    let (events, file) = (call.events as usize, call.output.display().to_string());
    eventlens::simulate(events, call.seed, &call.output, call.truth.as_deref(), call.writing.replace())?;
    answer(
        call.json,
        || json!({ "events": events, "file": file }),
        || format!("Wrote {} to {file}", text::counted(events, "event")),
    )
}
