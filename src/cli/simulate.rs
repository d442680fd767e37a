//! The `simulate` command. Entities and clusters are numbered from 1.

use serde_json::{Value, json};

use super::arguments::Simulate;
use super::output::answer;
use crate::error::Result;
use crate::model::Simulation;
use crate::project::{Table, check_writable, write_atomically};
use crate::text;

pub(super) fn run(call: &Simulate) -> Result<()> {
    call.truth.iter().try_for_each(|truth| check_writable(truth))?;
    let simulation = Simulation::new(call.seed);
    let mut log = Table::new(["time"].into_iter().chain(Simulation::MODES));
    for (time, entities) in simulation.events().take(call.events as usize) {
        log.row([format!("{time:.9}")].into_iter().chain(entities.iter().map(|entity| (entity + 1).to_string())));
    }
    write_atomically(&call.output, &log.into_bytes())?;
    if let Some(path) = &call.truth {
        let as_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        write_atomically(
            path,
            &if as_json { truth_json(&simulation).to_string().into() } else { truth_csv(&simulation) },
        )?;
    }
    let (events, file) = (call.events as usize, call.output.display().to_string());
    answer(
        call.json,
        || json!({ "events": events, "file": file }),
        || format!("Wrote {} to {file}", text::counted(events, "event")),
    )
}

fn truth_csv(simulation: &Simulation) -> Vec<u8> {
    let mut table = Table::new(["mode", "entity", "cluster", "factor_1", "factor_2"]);
    for (mode, factors) in Simulation::MODES.iter().zip(&simulation.factors) {
        for (entity, factor) in factors.iter().enumerate() {
            let numbers = [entity + 1, Simulation::cluster(entity) + 1].map(|number| number.to_string());
            table.row([mode.to_string()].into_iter().chain(numbers).chain(factor.map(|x| x.to_string())));
        }
    }
    table.into_bytes()
}

/// In the shape of `fit`'s `modes`.
fn truth_json(simulation: &Simulation) -> Value {
    let entity = |(entity, factor)| json!({ "name": usize::to_string(&(entity + 1)), "cluster": Simulation::cluster(entity) + 1, "factors": factor });
    let modes = Simulation::MODES.iter().zip(&simulation.factors).map(|(name, factors)| {
        json!({ "name": name, "entities": factors.iter().enumerate().map(entity).collect::<Vec<_>>() })
    });
    json!({ "modes": modes.collect::<Vec<_>>() })
}
