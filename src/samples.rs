//! The logs that are compiled in.

use crate::import::Source;
use crate::train::{Holdout, Settings};

#[derive(Debug)]
pub(crate) struct Sample {
    pub title: &'static str,
    pub description: &'static str,
    file: &'static str,
    bytes: &'static [u8],
    holds_out: bool,
}

pub(crate) static SAMPLES: [Sample; 2] = [
    Sample {
        title: "Flight delays",
        description: "Departures from New York in 2013 that left an hour or more late",
        file: "flight-delays.csv",
        bytes: include_bytes!("../sample-data/flight-delays.csv"),
        holds_out: true,
    },
    Sample {
        title: "Simulation",
        description: "A small made-up log with planted clusters",
        file: "simulation.csv",
        bytes: include_bytes!("../sample-data/simulation.csv"),
        holds_out: false,
    },
];

impl Sample {
    pub fn source(&self) -> Source {
        Source::Memory { name: self.file.into(), bytes: self.bytes.into() }
    }

    pub fn settings(&self) -> Settings {
        let usual = Settings::default();
        if self.holds_out {
            Settings { auto_rank: true, ..usual }
        } else {
            Settings { holdout: Holdout::Count(0), ..usual }
        }
    }
}
