//! Times `why` on a made-up log of ten columns that is in memory.
//!
//! `cargo bench --bench why -- [ROWS]`

use std::time::Instant;

use eventlens::{Dataset, LogBuilder, Measure, Time};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const START: f64 = 1_704_067_200.0;
const MONTH: f64 = 28.0 * 86_400.0;
/// The labels of each column but the last two, which hold numbers.
const SIZES: [f64; 8] = [3.0, 5.0, 8.0, 12.0, 30.0, 100.0, 1000.0, 20_000.0];
const RUNS: usize = 5;

/// Two months. In the second, three combinations take longer and have more rows.
fn log(rows: usize) -> eventlens::Result<Dataset> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut builder = LogBuilder::new(["a", "b", "c"]).keeping(["d", "e", "f", "g", "h", "weight", "delay"]);
    for _ in 0..rows {
        let labels = SIZES.map(|size| (rng.random::<f64>().powi(2) * size) as usize);
        let is_planted = labels[3] == 4 || labels[..2] == [1, 2] || labels[1] == 0 && labels[4] == 3;
        let is_later = rng.random_bool(if is_planted { 0.7 } else { 0.5 });
        let time = START + ((f64::from(is_later) + rng.random::<f64>()) * MONTH).floor();
        let delay = -rng.random::<f64>().ln() * if is_planted && is_later { 20.0 } else { 10.0 } - 3.0;
        let numbers = [format!("{:.1}", 1000.0 * rng.random::<f64>()), format!("{delay:.2}")];
        builder.push(Time::from_unix(time), labels.map(|label| format!("L{label}")).iter().chain(&numbers))?;
    }
    Ok(builder.build()?.into())
}

fn main() -> eventlens::Result<()> {
    let rows = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1_000_000);
    let dataset = log(rows)?;
    let middle = Time::from_unix(START + MONTH);
    let delay = || "delay".to_string();
    println!("| Measure | Median of {RUNS} | Drivers |\n|---|---|---|");
    for measure in [Measure::Events, Measure::Sum(delay()), Measure::Mean(delay()), Measure::Share("delay>=15".into())]
    {
        let query = dataset.query().measure(measure.clone());
        let (mut seconds, mut drivers) = (Vec::new(), 0);
        for _ in 0..RUNS {
            let started = Instant::now();
            drivers = query.why_against(middle.., &query, ..middle)?.drivers.len();
            seconds.push(started.elapsed().as_secs_f64());
        }
        seconds.sort_by(f64::total_cmp);
        println!("| {measure:?} | {:.2} s | {drivers} |", seconds[RUNS / 2]);
    }
    Ok(())
}
