//! Times what each view of the window works out when the selection changes, on a made-up log that is in memory.
//!
//! `cargo bench --bench selection -- [ROWS]`

use std::hint::black_box;
use std::time::Instant;

use eventlens::explore::{Explorer, Pick, Selection};
use eventlens::{Dataset, LogBuilder, Measure, Progress, Time};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const START: f64 = 1_704_067_200.0;
const DAY: f64 = 86_400.0;
/// The labels of each column but the last, which holds numbers.
const SIZES: [f64; 6] = [4.0, 30.0, 1000.0, 6.0, 12.0, 100.0];
const RUNS: usize = 7;

/// A year, in whose 200th day one combination has more rows.
fn log(rows: usize) -> eventlens::Result<Dataset> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut builder = LogBuilder::new(["a", "b", "c"]).keeping(["d", "e", "f", "delay"]);
    for _ in 0..rows {
        let labels = SIZES.map(|size| (rng.random::<f64>().powi(2) * size) as usize);
        let day = if labels[..2] == [1, 2] && rng.random_bool(0.1) { 200 } else { rng.random_range(0..364) };
        let time = START + ((f64::from(day) + rng.random::<f64>()) * DAY).floor();
        let delay = format!("{:.1}", -10.0 * rng.random::<f64>().ln());
        builder.push(Time::from_unix(time), labels.map(|label| format!("L{label}")).iter().chain([&delay]))?;
    }
    Ok(builder.build()?.into())
}

/// The median, in milliseconds.
fn timed<T>(work: impl Fn() -> T) -> f64 {
    let run = |_| {
        let started = Instant::now();
        black_box(work());
        started.elapsed().as_secs_f64() * 1e3
    };
    let mut runs: Vec<f64> = (0..RUNS).map(run).collect();
    runs.sort_by(f64::total_cmp);
    runs[RUNS / 2]
}

fn main() -> eventlens::Result<()> {
    let rows = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1_000_000);
    let (dataset, progress) = (log(rows)?, Progress::new());
    let days = |from: f64, to: f64| Time::from_unix(START + from * DAY)..Time::from_unix(START + to * DAY);
    let selections = [
        ("A day", Selection::default().during(days(200.0, 201.0))),
        ("A month", Selection::default().during(days(190.0, 218.0))),
        ("A label", Selection::of([Pick::label("b", "L2")])),
        ("A cluster of 300 labels", Selection::of([Pick::labels("c", (0..300).map(|label| format!("L{label}")))])),
        ("A label in a month", Selection::of([Pick::label("a", "L1")]).during(days(190.0, 218.0))),
    ];
    let period = [dataset.period().start, dataset.period().end];
    println!(
        "In ms, the median of {RUNS}.\n\n| Measure | Selection | Timeline | Bars | Rows | Sentences |\n|---|---|---|---|---|---|"
    );
    for (name, measure) in [("Count", Measure::Events), ("Share", Measure::Share("delay>=15".into()))] {
        let explorer = Explorer::new(&dataset, &measure)?;
        for (which, selection) in &selections {
            explorer.explain(selection, &progress)?;
            let times = [
                timed(|| explorer.time_series(&selection.picks, period, 600, None, &[])),
                timed(|| explorer.contrast(selection)),
                timed(|| explorer.rows(selection)),
                timed(|| explorer.explain(selection, &progress)),
            ];
            println!("| {name} | {which} | {} |", times.map(|time| format!("{time:.0}")).join(" | "));
        }
    }
    Ok(())
}
