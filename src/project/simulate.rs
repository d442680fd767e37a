//! Logs from the paper's simulation. Entities and clusters are numbered from 1.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::rows::{Cell, RowWriter};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Simulation;
use crate::store::disk::{self, Found, Origin, Replace};

/// Draws a log from the paper's simulation, and writes it as CSV. The same seed gives the same log.
///
/// The true factors and clusters go to `truth`: as JSON if its name ends in `.json`, and otherwise as CSV.
pub fn simulate(events: usize, seed: u64, log: &Path, truth: Option<&Path>, replace: Replace) -> Result<()> {
    let (origin, simulation) = (Origin::default(), Simulation::new(seed));
    disk::check(log, &origin, replace, || Found::ours_if(is_simulated_log(log, &simulation)))?;
    let truth = truth.map(|path| truth_for(path, &simulation).map(|truth| (path, truth)));
    let truth = truth.transpose().map_err(Error::output)?;
    if let Some((path, truth)) = &truth {
        if disk::is_same_target(path, log) {
            let problem = format!("The log and the truth would both be written to {}.", path.display());
            return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Give the truth another name."));
        }
        disk::check(path, &origin, replace, || Found::ours_if(differs_only_in_numbers(path, truth)))?;
    }
    let written = disk::write(log, &origin, |out| write_log(&simulation, events, out).map_err(Error::output));
    written.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })?;
    truth.iter().try_for_each(|(path, truth)| disk::write(path, &origin, disk::bytes(truth)))
}

/// Whether every line is as `simulate` writes one, with whatever seed: our header, and then rising times to nine
/// decimals, each with an entity of each mode.
fn is_simulated_log(path: &Path, simulation: &Simulation) -> bool {
    let mut header = Vec::new();
    let (Ok(file), Ok(())) = (File::open(path), write_log(simulation, 0, &mut header)) else { return false };
    let mut file = BufReader::new(file);
    let mut start = vec![0; header.len()];
    let mut latest = 0.0;
    let mut is_event = |line: &str| {
        let (written, entities) = line.split_once(',')?;
        let time = written.parse::<f64>().ok().filter(|&time| time >= latest && format!("{time:.9}") == written)?;
        latest = time;
        let entities = entities.split(',').map(|entity| entity.parse().ok()).collect::<Option<Vec<usize>>>()?;
        let mut both = entities.iter().zip(&simulation.factors);
        Some(entities.len() == Simulation::MODES.len() && both.all(|(entity, all)| (1..=all.len()).contains(entity)))
    };
    file.read_exact(&mut start).is_ok()
        && start == header
        && file.lines().all(|line| line.is_ok_and(|line| is_event(&line) == Some(true)))
}

/// The truth of one seed differs from that of another in nothing else.
fn differs_only_in_numbers(path: &Path, truth: &[u8]) -> bool {
    let words = |text: &[u8]| text.iter().filter(|byte| !b"0123456789.-e".contains(byte)).copied().collect::<Vec<_>>();
    let mut found = Vec::new();
    File::open(path).and_then(|file| file.take(2 * truth.len() as u64).read_to_end(&mut found)).is_ok()
        && words(&found) == words(truth)
}

fn truth_for(path: &Path, simulation: &Simulation) -> io::Result<Vec<u8>> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return Ok(truth_json(simulation).to_string().into());
    }
    let mut table = Vec::new();
    write_truth(simulation, &mut table)?;
    Ok(table)
}

fn write_log(simulation: &Simulation, events: usize, out: impl Write) -> io::Result<()> {
    let mut table = RowWriter::csv(out, &[&["time"][..], &Simulation::MODES].concat())?;
    for (time, entities) in simulation.events().take(events) {
        let time = format!("{time:.9}");
        let numbers = entities.iter().map(|&entity| Cell::Count(entity as usize + 1));
        table.row([Cell::Text(&time)].into_iter().chain(numbers))?;
    }
    table.finish()
}

fn write_truth(simulation: &Simulation, out: impl Write) -> io::Result<()> {
    let mut table = RowWriter::csv(out, &["mode", "entity", "cluster", "factor_1", "factor_2"])?;
    for (mode, factors) in Simulation::MODES.iter().zip(&simulation.factors) {
        for (entity, factor) in factors.iter().enumerate() {
            let named = [Cell::Text(mode), Cell::Count(entity + 1), Cell::Count(Simulation::cluster(entity) + 1)];
            table.row(named.into_iter().chain(factor.map(Cell::Number)))?;
        }
    }
    table.finish()
}

/// In the shape of `fit`'s `modes`.
fn truth_json(simulation: &Simulation) -> Value {
    let entity = |(entity, factor)| json!({ "name": usize::to_string(&(entity + 1)), "cluster": Simulation::cluster(entity) + 1, "factors": factor });
    let modes = Simulation::MODES.iter().zip(&simulation.factors).map(|(name, factors)| {
        json!({ "name": name, "entities": factors.iter().enumerate().map(entity).collect::<Vec<_>>() })
    });
    json!({ "modes": modes.collect::<Vec<_>>() })
}
