//! The `simulate` command. Entities and clusters are numbered from 1.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::arguments::Simulate;
use super::output::{answer, unless_closed};
use crate::error::{Error, Result};
use crate::model::Simulation;
use crate::project::{Cell, RowWriter, check_writable, write_atomically, write_atomically_with};
use crate::text;

pub(super) fn run(call: &Simulate) -> Result<()> {
    call.truth.iter().try_for_each(|truth| check_writable(truth))?;
    let simulation = Simulation::new(call.seed);
    let events = call.events as usize;
    unless_closed(write_atomically_with(&call.output, |out| {
        write_log(&simulation, events, out).map_err(Error::output)
    }))?;
    match &call.truth {
        Some(path) if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) => {
            write_atomically(path, truth_json(&simulation).to_string().as_bytes())?;
        }
        Some(path) => write_atomically_with(path, |out| write_truth(&simulation, out).map_err(Error::output))?,
        None => {}
    }
    let file = call.output.display().to_string();
    answer(
        call.json,
        || json!({ "events": events, "file": file }),
        || format!("Wrote {} to {file}", text::counted(events, "event")),
    )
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
