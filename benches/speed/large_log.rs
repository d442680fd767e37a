//! A made-up log of any length: three modes and four planted groups.

use std::f64::consts::TAU;
use std::io::{BufWriter, Write};
use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// With the items and the actions, these make 100,000 entities.
pub const USERS: usize = 80_000;
const ITEMS: usize = 19_950;
const ACTIONS: usize = 50;
/// Entity `i` of each mode belongs to group `i % GROUPS`.
pub const GROUPS: usize = 4;
const DAY: f64 = 86_400.0;

/// A year of events with a daily cycle. Most keep within a group, and a fifth repeat a recent user.
pub fn write(path: &Path, events: usize, users: usize) -> std::io::Result<()> {
    let (mut out, mut rng) = (BufWriter::new(std::fs::File::create(path)?), Xoshiro256PlusPlus::seed_from_u64(1));
    writeln!(out, "time,user,item,action")?;
    let (mut time, mut recent_users) = (0.0, [0; 8]);
    for event in 0..events {
        let rate = events as f64 / (365.0 * DAY) * (1.0 - 0.6 * (TAU * time / DAY).cos());
        time += rng.sample::<f64, _>(rand_distr::Exp1) / rate;
        let group = rng.random_range(0..GROUPS);
        let mut entities = [users, ITEMS, ACTIONS].map(|size| {
            let any = (size as f64 * rng.random::<f64>().powi(2)) as usize;
            if rng.random_bool(0.9) { (any - any % GROUPS + group) % size } else { any }
        });
        if rng.random_bool(0.2) {
            entities[0] = recent_users[rng.random_range(0..recent_users.len())];
        }
        recent_users[event % recent_users.len()] = entities[0];
        let stamp = jiff::civil::date(2025, 1, 1).at(0, 0, 0, 0) + jiff::SignedDuration::from_secs(time as i64);
        writeln!(out, "{stamp},u{},i{},a{}", entities[0], entities[1], entities[2])?;
    }
    out.flush()
}
