//! Questions about ids, amounts at the ends of the floats, and spans of a second or a century.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

const START: f64 = 1_709_251_200.0;
const DAY: f64 = 86_400.0;

impl Desk {
    /// Writes `steady.csv`: 3,000 rows at random times from 1 March 2024, of five kinds, with further `cells` by time.
    fn write_steady(&self, seconds: f64, header: &str, cells: impl Fn(f64, &mut Xoshiro256PlusPlus) -> String) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let mut text = format!("time,kind,{header}\n");
        for _ in 0..3000 {
            let since = seconds * random.random::<f64>();
            let time = jiff::Timestamp::from_microsecond(((START + since) * 1e6) as i64).unwrap();
            text += &format!("{time},k{},{}\n", random.random_range(0..5), cells(since, random));
        }
        std::fs::write(self.path("steady.csv"), text).unwrap();
    }

    /// Asks about `steady.csv`, in which there is nothing to find.
    #[track_caller]
    fn finds_nothing(&self, flags: &str, during: &str, last: &str) {
        let answer = |command: &str| self.json(&format!("{command} steady.csv {flags}"));
        let why = answer(&format!("why --during {during}"));
        assert!(why["before"].is_number() && why["after"].is_number(), "{flags}: {why}");
        assert!(!why["summary"].as_str().unwrap().contains("spread over"), "{flags}: {}", why["summary"]);
        let lists =
            [&why["drivers"], &answer("changes")["changes"], &answer(&format!("check --last {last}"))["alerts"]];
        assert!(lists.iter().all(|list| list.as_array().unwrap().is_empty()), "{flags}: {lists:?}");
    }
}

#[test]
fn a_column_of_ids_drives_nothing() {
    let desk = Desk::new();
    desk.write_steady(60.0 * DAY, "request", |_, random| format!("{:x}", random.random::<u64>()));
    for flags in ["--modes kind,request", "--modes kind --keep request"] {
        desk.finds_nothing(flags, "2024-03-20", "1d");
    }
}

#[test]
fn amounts_near_the_ends_of_the_floats_are_measured_or_refused() {
    let desk = Desk::new();
    desk.write_steady(60.0 * DAY, "huge,large,small,tiny", |_, random| {
        [f64::MAX, 1e99, 1e-90, 1e-300].map(|most| format!("{:e}", most * random.random::<f64>())).join(",")
    });
    for measure in ["--sum large", "--mean small", "--ratio large/small"] {
        desk.finds_nothing(&format!("--modes kind {measure}"), "2024-03-20", "1d");
    }
    desk.refuses("changes steady.csv --sum huge", 1, "which is too large");
    desk.refuses("totals steady.csv --by kind --ratio large/tiny", 1, "too small");
}

#[test]
fn a_log_or_a_span_may_last_a_second_or_a_century() {
    let desk = Desk::new();
    let none = |_, _: &mut _| "none".to_owned();
    desk.write_steady(1.0, "other", none);
    desk.finds_nothing("--modes kind", "2024-03-01T00:00:00.2..2024-03-01T00:00:00.4", "100ms");
    desk.write_steady(36_525.0 * DAY, "other", none);
    desk.finds_nothing("--modes kind", "2050-01-01T00:00:00..2050-01-01T00:00:01", "1y");
    desk.finds_nothing("--modes kind", "1990-01-01..2090-01-01", "10y");
}

#[test]
fn days_of_blank_cells_are_no_fall_in_a_share() {
    let desk = Desk::new();
    desk.write_steady(30.0 * DAY, "delay", |since, random| {
        let is_cancelled = (14.0..16.0).contains(&(since / DAY));
        if is_cancelled { String::new() } else { random.random_range(0..40).to_string() }
    });
    assert_eq!(desk.json("changes steady.csv --modes kind --share delay>=15")["changes"], serde_json::json!([]));
}
