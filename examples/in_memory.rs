//! Makes up a log of alarms in memory, fits it, and prints which machines behave alike.
//!
//!     cargo run --release --example in_memory

use eventlens::{LogBuilder, Project, Settings, Time};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn main() -> eventlens::Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut builder = LogBuilder::new(["machine", "alarm"]);
    let mut seconds = "2024-03-01".parse::<Time>()?.seconds();
    for _ in 0..5000 {
        seconds += f64::from(random.random_range(1..1200));
        // Presses and ovens each have their own troubles.
        let (kind, alarms) = match random.random() {
            true => ("Press", ["Jam", "Low oil", "Guard open", "Power dip"]),
            false => ("Oven", ["Too hot", "Too cold", "Door open", "Power dip"]),
        };
        let machine = format!("{kind} {}", random.random_range(1..=8));
        builder.push(Time::from_unix(seconds), [&machine, alarms[random.random_range(0..4)]])?;
    }

    let project = Project::fit_log(builder.build()?, &Settings::default())?;
    for machine in &project.summary().modes[0].entities {
        println!("{:<8} cluster {}", machine.name, machine.cluster);
    }
    Ok(())
}
