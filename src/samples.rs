//! The logs that the start screen offers.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::sync::Arc;

use eventlens::text::DAY;
use eventlens::{Holdout, ReadOptions, Settings, Source, Time};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub(crate) struct Sample {
    pub title: &'static str,
    pub description: &'static str,
    file: &'static str,
    bytes: fn() -> Arc<[u8]>,
    /// The modes, and the column of messages, where they are not left to be guessed.
    columns: Option<(&'static [&'static str], &'static str)>,
    pub planted: Option<Planted>,
}

/// The true clusters of a made-up log, which are the same in each of its modes.
#[derive(Clone, Copy)]
pub(crate) struct Planted {
    pub names: &'static [&'static str],
    /// A label's place among those.
    pub group_of: fn(&str) -> u8,
}

pub(crate) static SAMPLES: [Sample; 3] = [
    Sample {
        title: "Flight delays",
        description: "Departures from New York in 2013 that left an hour or more late",
        file: "flight-delays.csv",
        bytes: || include_bytes!("../sample-data/flight-delays.csv")[..].into(),
        columns: None,
        planted: None,
    },
    Sample {
        title: "A release goes wrong",
        description: "A made-up service log, with messages, a status and a latency. Which release, and where?",
        file: "made-up-service.csv",
        bytes: || service_log().into_bytes().into(),
        columns: Some((&["endpoint", "region", "template"], "message")),
        planted: None,
    },
    Sample {
        title: "Simulation",
        description: "The paper's own experiment: a small made-up log with two planted clusters",
        file: "simulation.csv",
        bytes: || include_bytes!("../sample-data/simulation.csv")[..].into(),
        columns: None,
        planted: Some(Planted {
            names: &["1 to 5", "6 to 10"],
            group_of: |label| label.parse().is_ok_and(|id: u8| id > 5).into(),
        }),
    },
];

impl Sample {
    pub fn source(&self) -> Source {
        Source::Memory { name: self.file.into(), bytes: (self.bytes)() }
    }

    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        if let Some((modes, messages)) = self.columns {
            options.modes = modes.iter().map(|&mode| mode.into()).collect();
            options.templates = Some(messages.into());
        }
        options
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        // The paper trains on all of its few events.
        if self.planted.is_some() {
            settings.holdout = Holdout::Count(0);
        }
        settings
    }
}

/// Monday 3 March 2025.
const START: f64 = 1_740_960_000.0;
const DAYS: f64 = 28.0;
const RELEASES: [&str; 4] = ["v2.6.0", "v2.7.0", "v2.8.0", "v2.8.1"];
/// Each with its part of the requests, its busiest hour, and the days on which the later releases reach it.
const REGIONS: [(&str, f64, f64, [f64; 3]); 4] = [
    ("us-east", 1.0, 17.0, [5.5, 17.4, 24.5]),
    ("eu-west", 0.9, 13.0, [6.5, 18.5, 21.375]),
    ("us-west", 0.6, 20.0, [7.5, 22.4, 25.5]),
    ("ap-south", 0.5, 8.0, [8.5, 23.4, 26.5]),
];
/// The release and the region in which it goes wrong.
const FAULT: (&str, &str) = ("v2.8.0", "eu-west");
/// Each service's endpoints, its usual messages, and its usual latency.
const SERVICES: [([&str; 7], [&str; 3], f64); 3] = [
    (
        ["/search", "/suggest", "/products", "/reviews", "/categories", "/offers", "/images"],
        ["served # results from cache", "index lookup returned # results", "cache miss for key # refilled"],
        40.0,
    ),
    (
        ["/cart", "/checkout", "/payment", "/orders", "/shipping", "/coupons", "/refunds"],
        ["order # saved", "stock reserved for item #", "card authorised with reference #"],
        120.0,
    ),
    (
        ["/login", "/profile", "/sessions", "/password", "/addresses", "/consent", "/logout"],
        ["session # opened", "token refreshed for user #", "profile of user # loaded"],
        70.0,
    ),
];

/// Four weeks of requests to a shop. One release exhausts its connections in one region, and what fails is tried again.
fn service_log() -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut rows: Vec<(f64, String)> = Vec::new();
    for (region, part, busiest, arrivals) in REGIONS {
        for _ in 0..(10_000.0 * part) as usize {
            let mut day = rng.random_range(0.0..DAYS);
            if rng.random::<f64>() > 0.6 + 0.4 * (TAU * (day - busiest / 24.0)).cos() {
                continue;
            }
            let (endpoints, messages, usual) = SERVICES[[0, 0, 0, 1, 1, 2][rng.random_range(0..6)]];
            let endpoint = endpoints[(rng.random::<f64>().powf(1.5) * 7.0) as usize];
            let release = RELEASES[arrivals.iter().filter(|&&arrival| arrival <= day).count()];
            let is_faulty = (release, region) == FAULT;
            while day < DAYS {
                let (status, message, slowness) = match rng.random::<f64>() {
                    ..0.4 if is_faulty => (503, "connection pool exhausted with # requests waiting", 12.0),
                    0.99.. => (500, "upstream call failed with code #", 3.0),
                    0.97.. => (404, "nothing found for id #", 0.5),
                    _ => (200, messages[rng.random_range(0..3)], if is_faulty { 2.0 } else { 1.0 }),
                };
                let latency = (usual * slowness * (0.4 - 0.6 * (1.0 - rng.random::<f64>()).ln())).round();
                let message = message.replace('#', &rng.random_range(10..1000).to_string());
                rows.push((day, format!("{region},{endpoint},{release},{status},{latency},{message}")));
                if status < 500 || rng.random_bool(0.2) {
                    break;
                }
                day += rng.random_range(10.0..60.0) / DAY;
            }
        }
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.iter().fold(
        "time,region,endpoint,release,status,latency_ms,message\n".into(),
        |mut text: String, (day, row)| {
            _ = writeln!(text, "{},{row}", Time::from_unix((START + day * DAY).floor()));
            text
        },
    )
}
