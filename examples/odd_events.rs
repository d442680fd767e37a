//! Fits a log under a progress line, and lists its ten most surprising events.
//!
//!     cargo run --release --example odd_events [FILE]

use std::time::Duration;

use eventlens::{Dataset, Event, Progress, ReadOptions, Settings};

fn main() -> eventlens::Result<()> {
    let file = std::env::args().nth(1).unwrap_or("sample-data/flight-delays.csv".into());
    let progress = Progress::new();
    let dataset = Dataset::read(file, &ReadOptions::default(), &progress)?;

    // Calling `progress.cancel()` from here would end the fit with `ErrorKind::Cancelled`.
    let project = std::thread::scope(|scope| {
        let fitting = scope.spawn(|| dataset.fit(&Settings::default(), &progress));
        while !fitting.is_finished() {
            eprint!("\rFitting: {:3.0}%", 100.0 * progress.fraction());
            std::thread::sleep(Duration::from_millis(100));
        }
        eprintln!();
        fitting.join().expect("fitting does not panic")
    })?;

    let mut events: Vec<Event> = project.query().events(..).collect::<Result<_, _>>()?;
    let surprise = |event: &Event| event.surprise.unwrap_or(0.0);
    events.sort_by(|a, b| surprise(b).total_cmp(&surprise(a)));
    for event in events.iter().take(10) {
        println!("{:4.1} nats  line {:<6} {}  {}", surprise(event), event.line, event.time, event.labels.join(" × "));
    }
    Ok(())
}
