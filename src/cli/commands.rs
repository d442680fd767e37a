//! The commands that read a log or a project.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::arguments::{Compare, Export, Fit, Log, Saved, Timeline};
use super::output::{answer, print, with_bar};
use crate::analysis::compare::{self, Comparison};
use crate::error::{Error, Result};
use crate::import::{self, Import, Source};
use crate::project::check_writable;
use crate::{Model, Project, Settings, text};

fn read(call: &Log) -> Result<Import> {
    Ok(with_bar("Reading", |progress| import::read(&Source::Path(call.file.clone()), &call.reading, progress))?)
}

fn describe(project: &Project, json: bool) -> Result<()> {
    answer(json, || project.summary(), || project.text())
}

pub(super) fn inspect(call: &Log) -> Result<()> {
    let Import { log, report, .. } = read(call)?;
    answer(call.json, || report.json(&log), || report.text(&log))
}

pub(super) fn fit(call: &Fit) -> Result<()> {
    call.fitting.start_threads()?;
    if let Some(output) = &call.output {
        check_writable(output)?;
        if output.canonicalize().is_ok_and(|output| call.log.file.canonicalize().is_ok_and(|log| log == output)) {
            return Err(Error::new(format!(
                "{} is the log itself. Save the project under another name.",
                output.display()
            )));
        }
    }
    let settings = Settings { model: call.model, rank: call.rank, restarts: call.restarts, ..call.fitting.settings() };
    let import = read(&call.log)?;
    let project = with_bar("Training", |progress| Project::train(import, &settings, progress))?;
    // The results are printed even if they could not be saved.
    let saved = call.output.as_ref().map_or(Ok(()), |output| project.save(output));
    describe(&project, call.log.json).and(saved)
}

pub(super) fn show(call: &Saved) -> Result<()> {
    describe(&Project::open(&call.project)?, call.json)
}

pub(super) fn compare(call: &Compare) -> Result<()> {
    call.fitting.start_threads()?;
    let Import { log, report, .. } = read(&call.log)?;
    let (models, settings) =
        (if call.model.is_empty() { &Model::ALL[..] } else { &call.model }, call.fitting.settings());
    let compared = with_bar("Comparing", |progress| {
        compare::compare(Arc::new(log), &settings, models, &call.rank, progress, |_| {})
    });
    let mut comparison = compared.map_err(|error| error.in_file(&report.file))?;
    comparison.notes.splice(0..0, report.alarm());
    comparison.notes.extend(report.notes);
    answer(call.log.json, || &comparison, || comparison_text(&comparison))
}

fn comparison_text(comparison: &Comparison) -> String {
    let nats = |score: Option<f64>| score.map_or_else(|| "–".into(), text::nats);
    let mut out =
        format!("Held-out score on {}, in nats per event\n\n", text::counted(comparison.events_scored, "event"));
    _ = writeln!(out, "{:<12} {:>4} {:>10} {:>8}", "Model", "Rank", "Score", "Time");
    _ = writeln!(out, "{:<12} {:>4} {:>10}", "Count table", "", nats(comparison.count_table_per_event));
    for result in &comparison.results {
        let (model, score, time) =
            (result.model.title(), nats(result.heldout_per_event), text::duration(result.seconds));
        _ = writeln!(out, "{model:<12} {:>4} {score:>10} {time:>8}  {}", result.rank, result.verdict());
    }
    comparison.notes.iter().fold(out, |out, note| format!("{out}\n- {note}"))
}

pub(super) fn export(call: &Export) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    with_bar("Exporting", |progress| project.export(&call.folder, progress))?;
    let folder = call.folder.display().to_string();
    answer(
        call.saved.json,
        || json!({ "folder": folder }),
        || format!("Wrote the tables, the figures and report.html to {folder}"),
    )
}

pub(super) fn timeline(call: &Timeline) -> Result<()> {
    let project = Project::open(&call.saved.project)?;
    let (selection, events) = (project.selection(&call.entry)?, &project.fit.events);
    let time = |written: &Option<String>, default: f64| {
        written.as_ref().map_or(Ok(default), |written| events.scale.clock.parse(written).map_err(Error::new))
    };
    let log = &project.fit.log;
    let range = [time(&call.from, log.start())?, time(&call.to, log.end() + log.resolution)?];
    let step = (range[1] - range[0]) / f64::from(call.points);
    if !(range[0].abs().max(range[1].abs()) * 1e-14..1e20).contains(&step) || step == 0.0 {
        let [from, to] = range.map(|time| log.clock.iso(time));
        return Err(Error::new(format!(
            "There is no room for {} points from {from} to {to}. --to must come after --from.",
            call.points
        )));
    }
    let table =
        with_bar("Summing", |progress| project.timeline_table(&selection, range, call.points as usize, progress))?;
    let csv = table.into_bytes();
    if call.saved.json { answer(true, || json!({ "points": rows_as_json(&csv) }), String::new) } else { print(&csv) }
}

fn rows_as_json(csv: &[u8]) -> Vec<Map<String, Value>> {
    let mut reader = csv::Reader::from_reader(csv);
    let header = reader.headers().cloned().unwrap_or_default();
    let value = |cell: &str| cell.parse().map_or_else(|_| cell.into(), Value::Number);
    reader.records().flatten().map(|row| header.iter().map(String::from).zip(row.iter().map(value)).collect()).collect()
}
