//! The busiest and the quietest hours of a log's day.

use crate::events::{Clock, EventLog};
use crate::text::{self, DAY, HOUR};

const HOURS: usize = 3;
const LEAST_RATIO: f64 = 1.5;
/// In standard deviations of a sign test.
const LEAST_SURPRISE: f64 = 3.0;

/// A sentence, if the hours that lead and trail on every other day also do so on the days between.
pub(crate) fn rhythm(log: &EventLog) -> Option<String> {
    if log.clock != Clock::Calendar || log.resolution > HOUR {
        return None;
    }
    let by_hour = |times: &[f64]| {
        let mut hours = [0usize; 24];
        times.iter().for_each(|time| hours[(time / HOUR).floor().rem_euclid(24.0) as usize] += 1);
        hours
    };
    let days: Vec<_> = log.times.chunk_by(|a, b| (a / DAY).floor() == (b / DAY).floor()).map(by_hour).collect();
    let from = |day: &[usize; 24], hour: usize| (hour..hour + HOURS).map(|hour| day[hour % 24]).sum::<usize>();
    let ends = |step: usize| {
        let totals: Vec<usize> =
            (0..24).map(|hour| days.iter().step_by(step).map(|day| from(day, hour)).sum()).collect();
        (0..24).max_by_key(|&hour| totals[hour]).zip((0..24).min_by_key(|&hour| totals[hour]))
    };
    let (peak, trough) = ends(2)?;
    let signs = days.iter().skip(1).step_by(2).map(|day| f64::from(from(day, peak).cmp(&from(day, trough)) as i8));
    let surprise = signs.clone().sum::<f64>() / signs.map(f64::abs).sum::<f64>().max(1.0).sqrt();
    let (peak, trough) = ends(1)?;
    let [most, least] = [peak, trough].map(|hour| days.iter().map(|day| from(day, hour)).sum::<usize>() as f64);
    let share = |events: f64| text::percent(events / log.event_count() as f64);
    (surprise >= LEAST_SURPRISE && most >= LEAST_RATIO * least).then(|| {
        let [peak, trough] = [peak, trough].map(hours_from);
        format!(
            "Busiest from {peak}, with {} of the events, and quietest from {trough}, with {}.",
            share(most),
            share(least)
        )
    })
}

/// `16:00 to 19:00`
fn hours_from(hour: usize) -> String {
    format!("{hour:02}:00 to {:02}:00", (hour + HOURS) % 24)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::events::{LabelColumn, Recorded};
    use crate::math::random::Seed;

    #[test]
    fn a_daily_peak_is_told_and_one_days_burst_is_not() {
        let with = |extra: &dyn Fn(f64) -> f64| {
            let mut rng = Seed::new(1).rng();
            let mut times: Vec<f64> = (0..1000).map(|_| rng.random_range(0.0..60.0) * DAY).collect();
            times.extend((0..600).map(|i| extra(f64::from(i))));
            let columns = vec![LabelColumn { name: "kind".into(), labels: vec!["a".into()], ids: vec![0; 1600] }];
            let recorded = Recorded { clock: Clock::Calendar, times, lines: vec![2; 1600], columns, resolution: None };
            rhythm(&EventLog::new(recorded).unwrap())
        };
        assert!(with(&|i| i % 60.0 * DAY + 9.0 * HOUR + 18.0 * i).unwrap().starts_with("Busiest from 09:00 to 12:00"));
        assert_eq!(with(&|i| 9.0 * HOUR + 18.0 * i), None);
    }
}
